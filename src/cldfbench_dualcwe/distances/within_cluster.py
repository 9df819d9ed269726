"""Distances and conflict within a cluster of related languages.

Counting cognates is best for detecting relatedness. Subgrouping also depends on how similar the
cognates are, and on whether all related languages have a word or only two of them.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..config.distances import DistanceParameters
from ..phylo.conflict import compute_quartet_scores
from ..phylo.resampling import (
    ClusterDistances,
    draw_concept_weights,
    get_concept_group_count,
    iter_weighted_sums,
)
from ..util.arrays import Matrix, split_indices_by_group
from ..util.jit import compile_kernel
from ..util.parallel import create_thread_pool
from ..util.progress import show_progress
from .comparers import ComparableWords, CosineComparer, sample_null_similarities
from .language_similarity import (
    MIN_LANGUAGES_FOR_THREADS,
    build_cluster_distances,
    compare_languages,
    impute_missing_similarities,
    partition_concepts,
)
from .scoring import ClippedLinearScale, MeanScoring, compute_log_distances
from .vectors import whiten_by_language

MIN_RETAINED_SIMILARITY = 0.01  # keeps the logarithm of a similarity finite


class ClusterConflict(NamedTuple):
    """By language; NaN in a cluster of fewer than four."""

    delta_scores: NDArray[np.float64]
    q_residuals: NDArray[np.float64]


class _RarityWeightedSums(NamedTuple):
    """The result of one pass over all pairs of words for the same concept."""

    # (partition_count, pair_count): similarity above chance, times both words' rarities.
    pair_sums: NDArray[np.float32]
    rarities: NDArray[np.float32]  # (language_count, concept_count); 0 for an empty slot
    concept_sums: NDArray[np.float32]  # the unweighted sum of each concept's scaled similarities


def compute_within_cluster_conflict(
    distances: NDArray[np.floating], cluster_labels: NDArray[np.integer]
) -> ClusterConflict:
    """Compute each language's delta score and Q-residual over the quartets of its cluster."""
    delta_scores = np.empty(len(cluster_labels))
    q_residuals = np.empty(len(cluster_labels))
    for members in split_indices_by_group(cluster_labels):
        scores = compute_quartet_scores(distances[np.ix_(members, members)])
        delta_scores[members] = scores.delta
        q_residuals[members] = scores.q_residual
    return ClusterConflict(delta_scores=delta_scores, q_residuals=q_residuals)


def compare_clusters_in_threads(
    words: ComparableWords,
    member_sets: Sequence[NDArray[np.intp]],
    scoring: MeanScoring,
    parameters: DistanceParameters,
) -> list[ClusterDistances]:
    """Call `compute_cluster_distances` for each of `member_sets`."""
    compare = partial(compute_cluster_distances, words, scoring=scoring, parameters=parameters)
    with create_thread_pool() as pool:
        results = pool.map(compare, member_sets)
        return list(show_progress(results, "Comparing relatives", total=len(member_sets)))


def compute_cluster_distances(
    words: ComparableWords,
    members: NDArray[np.intp],
    scoring: MeanScoring,
    parameters: DistanceParameters,
) -> ClusterDistances:
    """Compare the languages `members` with each other, without the other languages of `words`."""
    if len(members) == 1:
        return ClusterDistances(
            language_indices=members,
            distances=np.zeros((1, 1), np.float32),
            draw_replicates=lambda count, rng: iter([np.zeros((1, 1))] * count),
        )
    member_words = words.select_languages(members)
    if parameters.refines_clusters:
        return _compute_refined_distances(member_words, members, parameters)
    member_scoring = scoring.select_subset(members)
    comparison = compare_languages(
        member_words.slots,
        member_words.comparer,
        member_scoring,
        partition_count=get_concept_group_count(len(members)),
    )
    return build_cluster_distances(comparison, member_scoring, members)


def _compute_refined_distances(
    words: ComparableWords, members: NDArray[np.intp], parameters: DistanceParameters
) -> ClusterDistances:
    """Compute log distances from rarity-weighted cosines, corrected for the concepts' rates.

    `words` has only the languages `members`, with one vector in each slot.
    """
    partitions = partition_concepts(
        words.slots, np.ones(words.slots.concept_count), get_concept_group_count(len(members))
    )
    partition_count = len(partitions)
    concept_indices = np.concatenate(partitions)
    partition_offsets = np.cumsum([0, *map(len, partitions)])
    sums = _sum_similarities(words, partitions, parameters)
    pair_sums = sums.pair_sums  # the closures below outlive the other arrays of `sums`
    squared_rarities = sums.rarities[:, concept_indices] ** 2
    indicators = (squared_rarities > 0).astype(np.float32)
    is_pair = ~np.tri(len(members), dtype=bool)
    shared_counts = indicators @ indicators.T
    pair_shared_counts = shared_counts[is_pair]

    def iter_similarities(partition_weights: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
        """Yield condensed similarities for each row of `partition_weights`."""
        # Each language's score with a copy of itself, on the concepts of both languages.
        self_score_sums = np.array(
            [
                (squared_rarities[:, start:stop] @ indicators[:, start:stop].T).ravel()
                for start, stop in pairwise(partition_offsets)
            ]
        )
        for totals, flat_scores in zip(
            iter_weighted_sums(partition_weights, pair_sums),
            iter_weighted_sums(partition_weights, self_score_sums),
        ):
            self_scores = flat_scores.reshape(is_pair.shape)
            norms = np.maximum(np.sqrt((self_scores * self_scores.T)[is_pair]), np.float32(1e-9))
            yield impute_missing_similarities(totals / norms, pair_shared_counts)

    [observed] = iter_similarities(np.ones((1, partition_count), np.float32))
    concept_rates = _estimate_concept_rates(
        observed, indicators, sums.concept_sums[concept_indices], parameters
    )
    # The mean rate of each pair's shared concepts, with one pseudo-concept of rate 1.
    pair_rates = (((indicators * concept_rates) @ indicators.T + 1) / (shared_counts + 1))[is_pair]
    pair_rates = pair_rates ** np.float32(parameters.rate_exponent)

    def to_distance_matrix(similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        distances = compute_log_distances(similarities, parameters.cluster_distance_offset)
        distances /= pair_rates
        return squareform(distances).clip(max=parameters.max_cluster_distance)

    def draw_replicates(
        replicate_count: int, rng: np.random.Generator
    ) -> Iterator[NDArray[np.float32]]:
        partition_weights = draw_concept_weights(replicate_count, partition_count, rng)
        return map(to_distance_matrix, iter_similarities(partition_weights))

    cluster = ClusterDistances(
        language_indices=members,
        distances=to_distance_matrix(observed),
        draw_replicates=draw_replicates,
    )
    return cluster.shrink_distances(shared_counts)


def _sum_similarities(
    words: ComparableWords, partitions: list[NDArray[np.intp]], parameters: DistanceParameters
) -> _RarityWeightedSums:
    slots = words.slots
    language_count = slots.language_count
    vectors = whiten_by_language(
        words.vectors, slots.language_indices, parameters.whitening_strength
    )
    scale = ClippedLinearScale(low=parameters.cluster_scale_low, high=1.0, floor=0.0)
    null_sample = scale.scale_similarities(sample_null_similarities(slots, CosineComparer(vectors)))
    chance_level = min(float(null_sample.mean()), parameters.max_cluster_chance_level)
    pair_count = language_count * (language_count - 1) // 2
    sums = _RarityWeightedSums(
        pair_sums=np.zeros((len(partitions), pair_count), np.float32),
        rarities=np.zeros((language_count, slots.concept_count), np.float32),
        concept_sums=np.zeros(slots.concept_count, np.float32),
    )
    concept_offsets = slots.concept_offsets

    def sum_partition(partition: int) -> None:
        _accumulate_concepts(
            vectors,
            slot_languages=slots.language_indices,
            concept_offsets=concept_offsets,
            concept_indices=partitions[partition],
            low=np.float32(scale.low),
            chance_level=np.float32(chance_level),
            rarity_exponent=np.float32(parameters.rarity_exponent),
            pair_sums=sums.pair_sums[partition],
            rarities=sums.rarities,
            concept_sums=sums.concept_sums,
        )

    if language_count < MIN_LANGUAGES_FOR_THREADS:
        for partition in range(len(partitions)):
            sum_partition(partition)
    else:
        with create_thread_pool() as pool:
            list(pool.map(sum_partition, range(len(partitions))))
    return sums


def _estimate_concept_rates(
    similarities: NDArray[np.float32],
    indicators: NDArray[np.float32],
    observed_sums: NDArray[np.float32],
    parameters: DistanceParameters,
) -> NDArray[np.float32]:
    """Estimate each concept's relative rate of change by one regularized Newton step from 1.

    At rate r, a pair of languages retains `similarity ** r`. Without this correction, two languages
    that share only stable concepts would seem closer than they are. `similarities` is condensed,
    and `indicators` of shape (language_count, concept_count) is 1 where a slot is attested.
    """

    def sum_by_concept(pair_values: NDArray[np.floating]) -> NDArray[np.float32]:
        return (indicators * (squareform(pair_values) @ indicators)).sum(axis=0)

    retained = similarities.clip(MIN_RETAINED_SIMILARITY, 1)
    expected_sums = sum_by_concept(retained)
    slopes = sum_by_concept(-retained * np.log(retained))
    normalization = expected_sums.sum() / np.maximum(observed_sums.sum(), 1e-9)
    residuals = observed_sums * normalization - expected_sums
    regularized_slopes = slopes + parameters.rate_prior * indicators.sum(axis=0) + 1
    return np.maximum(1 - residuals / regularized_slopes, parameters.min_concept_rate)


@compile_kernel(fastmath=True, error_model="numpy")
def _accumulate_concepts(
    vectors: Matrix[np.float32],
    slot_languages: NDArray[np.int32],
    concept_offsets: NDArray[np.intp],
    concept_indices: NDArray[np.intp],
    low: np.float32,
    chance_level: np.float32,
    rarity_exponent: np.float32,
    pair_sums: NDArray[np.float32],
    rarities: Matrix[np.float32],
    concept_sums: NDArray[np.float32],
) -> None:
    """Add `concept_indices` to the condensed `pair_sums`, and fill `rarities` and `concept_sums`.

    A word's rarity is its mean scaled similarity to all words for its concept, raised to the power
    of minus `rarity_exponent`.
    """
    zero = np.float32(0)
    one = np.float32(1)
    language_count = len(rarities)
    similarities = np.empty(len(pair_sums), np.float32)
    word_values = np.empty(language_count, np.float32)  # similarity sums, and then rarities
    for concept in concept_indices:
        start = concept_offsets[concept]
        slot_count = concept_offsets[concept + 1] - start
        word_values[:slot_count] = one
        word_pair = 0
        for i in range(slot_count):
            for j in range(i + 1, slot_count):
                cosine = zero
                for k in range(vectors.shape[1]):
                    cosine += vectors[start + i, k] * vectors[start + j, k]
                similarities[word_pair] = max(cosine - low, zero) / (one - low)
                word_values[i] += similarities[word_pair]
                word_values[j] += similarities[word_pair]
                word_pair += 1
        for i in range(slot_count):
            concept_sums[concept] += word_values[i] - one
            rarity = (word_values[i] / slot_count) ** -rarity_exponent
            word_values[i] = rarity
            rarities[slot_languages[start + i], concept] = rarity
        word_pair = 0
        for i in range(slot_count):
            language = np.int64(slot_languages[start + i])
            row_offset = language * (2 * language_count - language - 3) // 2 - 1
            factor = word_values[i] / (one - chance_level)
            for j in range(i + 1, slot_count):
                pair = np.uint64(row_offset + slot_languages[start + j])
                pair_sums[pair] += (
                    (similarities[word_pair] - chance_level) * factor * word_values[j]
                )
                word_pair += 1
