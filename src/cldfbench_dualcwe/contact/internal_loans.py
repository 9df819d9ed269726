"""Loans between related languages.

A logistic model gives each candidate its probability. None is reported unless some pair of
languages passes the test for borrowing, so a family without borrowing seldom has any.
"""

from collections import defaultdict
from functools import reduce
from threading import get_ident
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..alignment.word_table import EmbeddedWords
from ..config.contact import LoanDetectionParameters
from ..util.arrays import find_group_maxima
from ..util.garbage_collection import release_freed_memory
from .borrowing_test import compute_borrowing_evidence
from .candidates import NO_WORD, Candidates, find_candidates, rank_neighbors
from .loans import LanguageContext

CANDIDATES_PER_CHUNK = 100_000  # a large family has tens of millions


class InternalLoans(NamedTuple):
    """The words that may be loans, each with its most probable source."""

    word_indices: NDArray[np.integer]
    source_indices: NDArray[np.integer]
    probabilities: NDArray[np.float64]


NO_LOANS = InternalLoans(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))


class FamilySearch:
    """Collects the candidates of one family concept by concept, and then scores them."""

    def __init__(
        self,
        words: EmbeddedWords,
        language_indices: NDArray[np.integer],
        languages: LanguageContext,
        parameters: LoanDetectionParameters,
    ) -> None:
        """`language_indices` are the family's members, in ascending order."""
        self.words = words
        self._local_languages = language_indices.searchsorted(np.arange(language_indices[-1] + 1))
        self.languages = languages.select_languages(language_indices)
        self.parameters = parameters
        # Loans inflate the similarity of their languages, but less so in stable concepts.
        self.similarity = (self.languages.similarity + self.languages.stable_similarity) / 2
        self.ranking = rank_neighbors(self.similarity, parameters)
        self.has_donors = bool(self.languages.is_donor.any())
        self.options = parameters.named_donor_search if self.has_donors else parameters.open_search
        # For each concept: its candidates, and the source word to report for each.
        self._concepts: list[tuple[Candidates, NDArray[np.intp]]] = []
        self._inherited_sums_by_thread: dict[int, NDArray[np.int64]] = defaultdict(
            lambda: np.zeros((2, *self.similarity.shape), np.int64)
        )

    def add_concept(self, rows: NDArray[np.integer], scores: NDArray[np.float32]) -> None:
        """Add the words at `rows`, with their square matrix of `scores`. This is thread-safe."""
        language_indices = self._get_languages(rows)
        candidates = find_candidates(
            scores,
            language_indices,
            ranking=self.ranking,
            thresholds=self.parameters.candidates,
            inherited_sums=self._inherited_sums_by_thread[get_ident()],
        )
        if not len(candidates.scores):
            return
        rows = rows.astype(np.int32)
        sources = reported_sources = rows[candidates.source_indices]
        if self.has_donors:
            donor_words = self._find_donor_words(candidates, scores, language_indices)
            reported_sources = np.append(rows, NO_WORD)[donor_words]
        candidates = candidates._replace(
            word_indices=rows[candidates.word_indices], source_indices=sources
        )
        self._concepts.append((candidates, reported_sources))

    def score_candidates(self) -> InternalLoans:
        """Test for borrowing, and compute the probability of each candidate if there is any."""
        if not self._concepts:
            return NO_LOANS
        self._concepts.sort(key=lambda concept: concept[0].word_indices[0])
        candidates = Candidates._make(map(np.concatenate, zip(*(c for c, _ in self._concepts))))
        sources = np.concatenate([part for _, part in self._concepts])
        self._concepts.clear()
        if len(sources) > CANDIDATES_PER_CHUNK:
            release_freed_memory()
        recipients = self._get_languages(candidates.word_indices)
        pair_keys = recipients * len(self.similarity) + self._get_languages(
            candidates.source_indices
        )
        is_eligible = (sources != NO_WORD) & (
            self.languages.stable_similarity.take(pair_keys) < self.options.max_stable_similarity
        )
        evidence = self._compute_evidence(candidates, pair_keys)
        evidence *= is_eligible
        if self.has_donors:  # each recipient is tested separately
            is_eligible &= np.isin(recipients, recipients[evidence > self.options.min_evidence])
        else:
            size_ratio = len(self.similarity) / self.parameters.uncorrected_language_count
            min_evidence = self.options.min_evidence + np.log10(max(size_ratio, 1))
            is_eligible &= (evidence > min_evidence).any()

        if not is_eligible.any():
            return NO_LOANS
        weights = self.parameters.model.weights
        clarity_sums = np.bincount(pair_keys, self._compute_clarities(candidates, pair_keys))
        logits = np.empty(len(pair_keys))
        for start in range(0, len(logits), CANDIDATES_PER_CHUNK):
            chunk = slice(start, start + CANDIDATES_PER_CHUNK)
            features = self._compute_features(
                candidates.select_rows(chunk), pair_keys[chunk], clarity_sums
            )
            logits[chunk] = weights @ features + self.options.logit_bonus
        rows = np.flatnonzero(is_eligible)
        # The candidates are sorted by word.
        offsets = np.flatnonzero(np.diff(candidates.word_indices[rows], prepend=-1, append=-1))
        rows = rows[find_group_maxima(logits[rows], offsets)]
        return InternalLoans(candidates.word_indices[rows], sources[rows], expit(logits[rows]))

    def _compute_clarities(
        self, candidates: Candidates, pair_keys: NDArray[np.intp]
    ) -> NDArray[np.floating]:
        """Compute how much each candidate counts for its language pair."""
        parameters = self.parameters
        margins = candidates.scores - parameters.threshold - parameters.model.clear_margin
        return (
            expit(
                parameters.score_slope * (margins - 2 * self.languages.similarity.take(pair_keys))
            )
            * (1 - candidates.relative_fractions / parameters.candidates.max_relative_fraction)
            * (1 - candidates.other_fractions) ** 2
        )

    def _compute_features(
        self,
        candidates: Candidates,
        pair_keys: NDArray[np.intp],
        clarity_sums: NDArray[np.floating],
    ) -> NDArray[np.float32]:
        """Compute the predictors of `InternalLoanModel`, with one column per candidate."""
        model = self.parameters.model
        similarity = self.languages.similarity.take(pair_keys)
        stable_similarity = self.languages.stable_similarity.take(pair_keys)
        margins = candidates.scores - self.parameters.threshold
        lengths = self.words.lengths[[candidates.word_indices, candidates.source_indices]].min(0)
        # A candidate does not count for itself.
        clarities = self._compute_clarities(candidates, pair_keys)
        pair_rates = (clarity_sums[pair_keys] - clarities) / (
            self.languages.shared_concept_counts.take(pair_keys) + model.concept_pseudocount
        )
        columns = [
            np.ones(len(margins)),
            margins.clip(max=model.max_margin),
            np.log(lengths.clip(1, model.max_length)),
            np.log(candidates.relative_fractions),
            candidates.relative_counts.clip(max=model.max_relative_count),
            candidates.relative_scores.clip(*model.relative_score_range),
            candidates.other_fractions,
            np.log(candidates.donor_branch_sizes + 0.5),
            stable_similarity,
            np.log(similarity.clip(model.min_similarity)),
            np.log1p(pair_rates / model.rate_unit),
        ]
        return np.stack(columns, dtype=np.float32)

    def _compute_evidence(
        self, candidates: Candidates, pair_keys: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Compute the evidence of borrowing for the language pair of each candidate."""
        weights, score_sums = reduce(np.add, self._inherited_sums_by_thread.values())
        self._inherited_sums_by_thread.clear()
        score_excesses = candidates.scores - (score_sums / weights.clip(1)).take(pair_keys)
        score_excesses *= (weights > 0).take(pair_keys)
        evidence = compute_borrowing_evidence(
            candidates,
            pair_keys,
            score_excesses=score_excesses,
            shared_concept_counts=self.languages.shared_concept_counts,
            ranking=self.ranking,
            excess_ratio=self.options.excess_ratio,
            parameters=self.parameters.borrowing_test,
        )
        return evidence.ravel()[pair_keys]

    def _find_donor_words(
        self, candidates: Candidates, scores: NDArray[np.float32], languages: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        """Find the named donor's word that each candidate's source stands for, or `NO_WORD`.

        A loan comes from an earlier stage of the donor, which a relative may preserve better.
        """
        is_donor = self.languages.is_donor
        donor_words = np.flatnonzero(is_donor[languages])
        donors = languages[donor_words]
        words, sources = candidates.word_indices[:, None], candidates.source_indices[:, None]
        recipients = languages[words]
        word_scores = scores[words, donor_words]
        is_cognate = scores[sources, donor_words] > self.parameters.candidates.min_score
        is_match = (
            (is_cognate | (sources == donor_words))
            & (word_scores > self.parameters.min_named_donor_score)
            & ~is_donor[recipients]
            & (
                self.ranking.ranks[donors, languages[sources]]
                < self.ranking.closer_counts[donors, recipients]
            )
        )
        padded_scores = np.pad(word_scores * is_match, [(0, 0), (1, 0)])
        return np.append(NO_WORD, donor_words)[padded_scores.argmax(1)]

    def _get_languages(self, word_indices: NDArray[np.integer]) -> NDArray[np.intp]:
        return self._local_languages.take(self.words.language_indices.take(word_indices))
