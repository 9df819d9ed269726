"""Loan detection: finding the shared words that inheritance does not explain."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.special import expit, logit
lazy from scipy.sparse.csgraph import connected_components

from ..alignment.word_scores import ScoreCache, process_clusters, score_concepts
from ..alignment.word_table import EmbeddedWords
from ..cognacy.linkage import cluster_words
from ..config.contact import LoanDetectionParameters
from ..util.arrays import sort_distinct, split_indices_by_group
from ..util.progress import show_progress
from .direction import find_donor_words
from .internal_loans import FamilySearch
from .loans import NO_SOURCE, AreaContext, LanguageContext, Loans

MIN_FAMILY_SIZE = 3  # an internal loan needs a recipient, a closer relative and a donor


def detect_loanwords(
    words: EmbeddedWords,
    languages: LanguageContext,
    parameters: LoanDetectionParameters,
    contact_zones: Sequence[NDArray[np.intp]] = (),
    score_cache: ScoreCache | None = None,
) -> Loans:
    """Search for loans within each area or, if donors are named, from them into each area.

    `contact_zones` are further sets of languages, which are searched only between families.
    """
    search = _LoanSearch(words, languages, parameters, score_cache)
    donor_words = np.flatnonzero(languages.is_donor[words.language_indices])
    word_areas = languages.areas[words.language_indices]
    process_clusters(
        lambda rows: search.search_area(sort_distinct(np.append(rows, donor_words))),
        [rows for rows in split_indices_by_group(word_areas) if word_areas[rows[0]] >= 0],
        description="Finding loans",
    )
    for zone in show_progress(contact_zones, "Finding loans between families"):
        search.search_area(np.flatnonzero(np.isin(words.language_indices, zone)), is_internal=False)
    scores, partners = search.best_scores, search.partners
    is_loan = scores > 0.5
    clusters = _cluster_loans(is_loan, partners)
    sources = partners
    if not search.has_donors:
        # Among relatives, a source that is no loan itself gives the direction.
        sources = np.where(search.is_internal & ~is_loan[partners], partners, NO_SOURCE)
        donor_words = find_donor_words(words, clusters, languages.families, parameters.direction)
        is_directed = (donor_words != NO_SOURCE) & ~search.is_internal
        word_families = languages.families[words.language_indices]
        is_original = is_directed & (word_families[donor_words] == word_families)
        scores = scores * ~is_original
        is_loan &= ~is_original
        sources = np.where(is_directed, donor_words, sources)
    return Loans(
        score=scores,
        is_loan=is_loan,
        cluster=clusters,
        source=np.where(is_loan, sources, NO_SOURCE),
        is_open_search=np.array([not search.has_donors]),
    )


def _cluster_loans(is_loan: NDArray[np.bool_], partners: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the connected components of loans and their partners from 1. Other words get 0."""
    loan_indices = np.flatnonzero(is_loan)
    edges = (loan_indices, partners[loan_indices])
    graph = coo_array((np.ones(len(loan_indices)), edges), (len(is_loan), len(is_loan)))
    _, components = connected_components(graph, directed=False)
    labels = (components + 1) * np.isin(components, components[loan_indices])
    _, consecutive_labels = np.unique(np.append(0, labels), return_inverse=True)
    return consecutive_labels[1:]


class _LoanSearch:
    """Tracks the highest loan score of each word, and the partner word that produced it."""

    def __init__(
        self,
        words: EmbeddedWords,
        languages: LanguageContext,
        parameters: LoanDetectionParameters,
        score_cache: ScoreCache | None,
    ) -> None:
        self.score_cache = score_cache
        self.words = words
        self.languages = languages
        self.parameters = parameters
        self.has_donors = bool(languages.is_donor.any())
        self.best_scores = np.zeros(len(words))
        self.partners = np.arange(len(words))
        self.is_internal = np.zeros(len(words), bool)  # whether the score is for a relative's word

    def search_area(self, word_indices: NDArray[np.intp], *, is_internal: bool = True) -> None:
        """Search the words at `word_indices` between families and, if `is_internal`, within."""
        parameters = self.parameters
        members = sort_distinct(self.words.language_indices[word_indices])
        area = self.languages.select_languages(members)
        searches = {
            area.families[rows[0]]: FamilySearch(
                self.words, members[rows], self.languages, parameters
            )
            for rows in split_indices_by_group(area.families)
            if is_internal
            and len(rows) >= MIN_FAMILY_SIZE
            and area.is_donor[rows].any() == self.has_donors
        }
        min_scores = self._compute_external_thresholds(area)
        if not searches and np.isinf(min_scores).all():
            return
        similarity = area.similarity.clip(parameters.min_similarity, parameters.max_similarity)
        bonus = parameters.similarity_weight * logit(similarity)

        has_several_families = area.families.min() < area.families.max()

        def search_concept(rows: NDArray[np.intp], scores: NDArray[np.float32]) -> None:
            language_indices = np.searchsorted(members, self.words.language_indices[rows])
            word_families = area.families[language_indices]
            is_mixed = has_several_families and word_families.min() < word_families.max()
            if is_mixed:
                pairs = np.ix_(language_indices, language_indices)
                self._score_external_loans(
                    rows,
                    scores + bonus[pairs],
                    min_scores=min_scores[pairs],
                    is_donor=area.is_donor[language_indices],
                )
            for family, search in searches.items():
                positions = np.flatnonzero(word_families == family)
                is_whole_concept = len(positions) == len(rows)
                search.add_concept(
                    rows[positions],
                    scores if is_whole_concept else scores[np.ix_(positions, positions)],
                )

        # The words of families without a donor need only be compared with those of the donors.
        is_focal = area.is_donor | np.isin(area.families, list(searches))
        scoring = parameters.word_scoring
        if (
            np.bincount(area.families).max() >= parameters.large_family_language_count
            and not self.has_donors
        ):
            scoring = replace(scoring, options=parameters.large_family_options)
        score_concepts(
            self.words,
            word_indices,
            search_concept,
            language_bonus=np.zeros(area.similarity.shape, np.float32),
            is_focal_language=is_focal if self.has_donors else None,
            parameters=scoring,
            cache=self.score_cache,
        )
        for search in searches.values():
            loans, sources, probabilities = search.score_candidates()
            self._update_best_scores(
                loans, partners=sources, scores=probabilities, is_internal=True
            )

    def _compute_external_thresholds(self, area: AreaContext) -> NDArray[np.float64]:
        """Compute the score that a loan needs, by language pair.

        It is infinite within a family, and between families without a sign of contact.
        """
        parameters = self.parameters
        family_indices = np.ix_(area.families, area.families)
        excess = area.similarity - area.family_pairs.max_inherited_similarity[family_indices]
        uncertainty = parameters.contact_uncertainty / np.sqrt(area.shared_concept_counts + 1)
        contact_ratios = excess / (parameters.contact_similarity + uncertainty)
        contact_margin = parameters.donor_margin if self.has_donors else parameters.contact_margin
        margins = np.interp(
            contact_ratios,
            [parameters.no_contact_fraction, 1],
            [parameters.no_contact_margin, contact_margin],
        )
        min_scores = parameters.threshold + margins
        min_scores[area.families[:, None] == area.families] = np.inf
        lacks_contact = contact_ratios < parameters.no_contact_fraction
        min_scores[lacks_contact & ~area.family_pairs.is_contact[family_indices]] = np.inf
        return min_scores

    def _score_external_loans(
        self,
        rows: NDArray[np.intp],
        scores: NDArray[np.floating],
        *,
        min_scores: NDArray[np.float64],
        is_donor: NDArray[np.bool_],
    ) -> None:
        """Score the words for one concept as loans between families."""
        parameters = self.parameters
        loan_scores = expit(parameters.score_slope * (scores - min_scores))
        if self.has_donors:
            loan_scores *= is_donor & ~is_donor[:, None]
            partners = loan_scores.argmax(1)
        else:
            partners = cluster_words(
                scores,
                self.words.language_indices[rows],
                threshold=parameters.linkage_threshold,
                weights=parameters.linkage,
            )
            is_same_set = partners[:, None] == partners
            discounted_scores = loan_scores * parameters.other_set_factor
            loan_scores = np.where(is_same_set, loan_scores, discounted_scores)
        self._update_best_scores(rows, partners=rows[partners], scores=loan_scores.max(1))

    def _update_best_scores(
        self,
        word_indices: NDArray[np.integer],
        *,
        partners: NDArray[np.integer],
        scores: NDArray[np.float64],
        is_internal: bool = False,
    ) -> None:
        is_better = scores > self.best_scores[word_indices]
        self.best_scores[word_indices[is_better]] = scores[is_better]
        self.partners[word_indices[is_better]] = partners[is_better]
        self.is_internal[word_indices[is_better]] = is_internal
