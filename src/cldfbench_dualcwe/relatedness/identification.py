"""Identification of query languages among reference languages, without the matrix of all pairs.

The queries follow the reference languages, from the index `reference_count` on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.distances import DistanceParameters
from ..config.relatedness import RelatednessParameters
from ..distances.comparers import ComparableWords
from ..distances.scoring import AboveChanceScoring, MeanScoring
from ..distances.similarity_sums import accumulate_similarities, fit_above_chance_scoring
from ..distances.within_cluster import compute_cluster_distances
from ..phylo.bionj import build_bionj_tree
from ..phylo.condensed import RowBlock
from ..phylo.rooting import root_by_mad
from .decision import Relatedness, decide_relatedness
from .extension import extend_scoring
from .permutation import PermutationResult, PermutationTest


class QueryComparison(NamedTuple):
    """Arrays of shape (query_count, reference_count)."""

    similarities: NDArray[np.floating]  # above chance
    shared_concept_counts: NDArray[np.float32]

    def select_candidates(self, candidate_count: int) -> NDArray[np.intp]:
        """Select each query's most similar languages. Those without a shared concept come last."""
        keys = np.where(self.shared_concept_counts > 0, -self.similarities, np.inf)
        return np.argsort(keys, axis=1, kind="stable")[:, :candidate_count]


class Candidate(NamedTuple):
    """A reference language that has been tested against a query."""

    language_index: int
    similarity: float
    test_result: PermutationResult
    decision: Relatedness  # after correcting for the number of reference languages

    @property
    def is_related(self) -> bool:
        return self.decision == "related"


def fit_query_scoring(
    scoring: MeanScoring,
    words: ComparableWords,
    reference_count: int,
    *,
    distance_parameters: DistanceParameters,
    parameters: RelatednessParameters,
) -> AboveChanceScoring:
    """Extend the references' `scoring` to the queries, as a scoring above chance in any case."""
    extended = extend_scoring(
        scoring, words, reference_count, max_reference_count=parameters.chance_reference_count
    )
    if isinstance(extended, AboveChanceScoring):
        return extended
    return fit_above_chance_scoring(
        words.slots, words.comparer, extended.concept_weights, distance_parameters
    )


def compare_queries(
    words: ComparableWords, scoring: MeanScoring, reference_count: int
) -> QueryComparison:
    """Score each query against each reference language."""
    slots = words.slots
    language_count = slots.language_count
    query_count = language_count - reference_count
    concept_indices = np.flatnonzero(slots.coverage)
    sums = np.zeros((language_count, query_count), np.float32)
    accumulate_similarities(
        sums.ravel(),
        slots,
        words.comparer,
        scoring,
        concept_indices=concept_indices,
        row_languages=slice(0, reference_count),
        first_column_language=reference_count,
        row_offsets=np.arange(language_count) * query_count - reference_count,
    )

    # With the queries first, their pairs form the leading row block, which a scoring can take.
    queries_first = np.roll(np.arange(language_count), -reference_count)
    indicators = slots.is_attested[:, concept_indices].astype(np.float32)
    query_weights = indicators[reference_count:] * scoring.concept_weights[concept_indices]
    total_weights = np.maximum(query_weights @ indicators[queries_first].T, 1e-9)
    means = sums[queries_first].T / total_weights
    block = RowBlock(
        rows=slice(0, query_count), pairs=slice(None), is_pair=np.ones(total_weights.shape, bool)
    )
    reordered_scoring = scoring.select_subset(queries_first)
    scores = reordered_scoring.score_pairs(means.ravel(), total_weights.ravel(), block)
    return QueryComparison(
        similarities=scores.similarities.reshape(total_weights.shape)[:, query_count:],
        shared_concept_counts=indicators[reference_count:] @ indicators[:reference_count].T,
    )


def rank_candidates(
    permutation_test: PermutationTest,
    parameters: RelatednessParameters,
    *,
    query_language: int,
    candidate_languages: NDArray[np.intp],
    similarities: NDArray[np.floating],
) -> list[Candidate]:
    """Test a query against each candidate. Related ones come first, and then the most similar.

    `similarities` has shape (reference_count,). The p-values are corrected for all reference
    languages, since the candidates are the best of those.
    """
    query_profile = permutation_test.build_profile(np.array([query_language]))
    correction_factor = len(similarities) * parameters.contact_correction
    candidates = []
    for language in candidate_languages.tolist():
        profile = permutation_test.build_profile(np.array([language]))
        result = permutation_test.compare_by_stability(query_profile, profile)
        similarity = float(similarities[language])
        decision = decide_relatedness(
            result, parameters, similarity=similarity, candidate_count=correction_factor
        )
        candidates.append(
            Candidate(
                language_index=language,
                similarity=similarity,
                test_result=result.overall,
                decision=decision,
            )
        )

    def compute_score(candidate: Candidate) -> float:
        return candidate.similarity + parameters.z_score_weight * candidate.test_result.z_score

    return sorted(candidates, key=lambda item: (not item.is_related, -compute_score(item)))


def find_sister_languages(
    words: ComparableWords,
    scoring: MeanScoring,
    parameters: DistanceParameters,
    *,
    query_language: int,
    related_languages: NDArray[np.intp],
) -> NDArray[np.intp]:
    """Find the query's sister clade in a MAD-rooted BIONJ tree of it and `related_languages`.

    With fewer than three related languages, all of them are returned.
    """
    if len(related_languages) < 3:
        return related_languages
    members = np.append(related_languages, query_language)
    distances = compute_cluster_distances(words, members, scoring, parameters).distances
    tree = root_by_mad(build_bionj_tree(distances)).tree
    query_tip = len(related_languages)
    clade_tips = tree.compute_tip_ranges().get_tips(tree.parents[query_tip])
    return related_languages[np.setdiff1d(clade_tips, [query_tip])]
