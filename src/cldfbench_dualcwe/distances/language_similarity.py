"""The similarity of all pairs of languages: a mean over shared concepts, plain or above chance."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..config.distances import SIMILARITY_PARAMETERS, DistanceParameters
from ..phylo.condensed import RowBlock, get_pair_items, get_row_offsets, iter_row_blocks
from ..phylo.resampling import ClusterDistances, SimilarityResampler
from ..util.arrays import Matrix
from ..util.garbage_collection import release_freed_memory
from ..util.jit import compile_kernel
from ..util.parallel import create_thread_pool, get_thread_count
from ..util.progress import show_progress
from .comparers import WordComparer
from .scoring import MeanScoring
from .similarity_sums import MOMENT_COUNT, accumulate_similarities, fit_above_chance_scoring
from .slots import SlotIndex

MIN_LANGUAGES_FOR_THREADS = 300
MAX_PAIRS_PER_TASK = 2_000_000
INFLUENCE_SCALE = 2.0**-14
INT16_MAX = 32767


@dataclass(frozen=True)
class LanguageComparison:
    """Values for language pairs are condensed, as in SciPy: the upper triangle, row by row."""

    similarities: NDArray[np.float32]
    shared_concept_counts: NDArray[np.integer]
    concept_variances: NDArray[np.float64]  # of the distances between each concept's words
    # Shape (partition_count, pair_count): how far each partition of the concepts shifts the
    # similarity, in multiples of INFLUENCE_SCALE. NumPy converts int16 much faster than float16.
    influences: NDArray[np.int16]

    def create_resampler(self) -> SimilarityResampler:
        return SimilarityResampler(self.similarities, self.influences, INFLUENCE_SCALE)


def compare_languages(
    slots: SlotIndex,
    comparer: WordComparer,
    scoring: MeanScoring,
    *,
    partition_count: int = 0,
    first_new_language: int = 0,
) -> LanguageComparison:
    """Score all language pairs, or only those with a language from `first_new_language` on.

    A positive `partition_count` also records the influence of that many partitions of the
    concepts, which resampling needs.
    """
    partitions = partition_concepts(slots, scoring.concept_weights, partition_count or 1)
    pair_count = slots.language_count * (slots.language_count - 1) // 2
    count_dtype = np.int16 if slots.concept_count <= INT16_MAX else np.int32
    comparison = LanguageComparison(
        similarities=np.zeros(pair_count, np.float32),
        shared_concept_counts=np.empty(pair_count, count_dtype),
        concept_variances=np.empty(slots.concept_count),
        influences=np.empty((min(partition_count, len(partitions)), pair_count), np.int16),
    )
    with create_thread_pool() as pool:
        _fill_sums(
            comparison,
            slots,
            comparer,
            scoring,
            partitions=partitions,
            first_new_language=first_new_language,
            pool=pool,
        )
        _convert_sums_to_scores(comparison, slots, scoring, partitions=partitions, pool=pool)
    if slots.language_count >= MIN_LANGUAGES_FOR_THREADS:
        release_freed_memory()  # imputation and clustering set the peak memory
    if not first_new_language:
        comparison.similarities[:] = impute_missing_similarities(
            comparison.similarities, comparison.shared_concept_counts
        )
    return comparison


def estimate_coarse_similarity(
    slots: SlotIndex,
    comparer: WordComparer,
    concept_mask: NDArray[np.bool_],
    parameters: DistanceParameters,
) -> NDArray[np.float32]:
    """Compute the square matrix of similarities above chance, from the masked concepts alone."""
    scoring = fit_above_chance_scoring(slots, comparer, concept_mask.astype(float), parameters)
    return squareform(compare_languages(slots, comparer, scoring).similarities)


def partition_concepts(
    slots: SlotIndex, concept_weights: NDArray[np.float64], max_partition_count: int
) -> list[NDArray[np.intp]]:
    """Partition the concepts round-robin, so that the partitions have about equal coverage.

    Concepts with weight 0 or with fewer than two languages are left out.
    """
    order = slots.sort_concepts_by_coverage()
    order = order[(slots.coverage[order] > 1) & (concept_weights[order] > 0)]
    partition_count = max(min(max_partition_count, len(order)), 1)
    return [order[start::partition_count].copy() for start in range(partition_count)]


def _fill_sums(
    comparison: LanguageComparison,
    slots: SlotIndex,
    comparer: WordComparer,
    scoring: MeanScoring,
    *,
    partitions: list[NDArray[np.intp]],
    first_new_language: int,
    pool: Executor,
) -> None:
    """Fill the concept variances, and put weighted sums into `similarities` and `influences`."""
    language_count = slots.language_count
    row_offsets = get_row_offsets(language_count)

    def sum_rows(start: int, stop: int) -> NDArray[np.float64]:
        pairs = slice(row_offsets[start], row_offsets[stop])
        local_offsets = row_offsets - pairs.start - np.arange(language_count + 1) - 1
        moments = np.zeros((slots.concept_count, MOMENT_COUNT))
        for partition, concept_indices in enumerate(partitions):
            sums = np.zeros(pairs.stop - pairs.start, np.float32)
            moments[concept_indices] = accumulate_similarities(
                sums,
                slots,
                comparer,
                scoring,
                concept_indices=concept_indices,
                row_languages=slice(start, stop),
                first_column_language=first_new_language,
                row_offsets=local_offsets,
            )
            comparison.similarities[pairs] += sums
            if len(comparison.influences):
                sums /= _get_quantization_step(scoring.concept_weights[concept_indices])
                comparison.influences[partition, pairs] = np.rint(sums, out=sums)
        return moments

    bounds = _split_rows_into_tasks(language_count, first_new_language)
    task_moments = pool.map(sum_rows, bounds[:-1], bounds[1:])
    moments: NDArray[np.float64] = reduce(
        np.add, show_progress(task_moments, "Comparing languages", total=len(bounds) - 1)
    )
    sample_sizes, totals, sums_of_squares = moments.T
    sample_sizes = np.where(sample_sizes > 0, sample_sizes, np.nan)
    variances = sums_of_squares / sample_sizes - (totals / sample_sizes) ** 2
    comparison.concept_variances[:] = np.maximum(variances, 0)


def _split_rows_into_tasks(language_count: int, first_new_language: int) -> list[int]:
    """Return the bounds of row ranges with equal numbers of pairs, which fit the CPU cache."""
    first_columns = np.maximum(np.arange(language_count) + 1, first_new_language)
    cumulative_pair_counts = np.cumsum(language_count - first_columns)
    pair_count = cumulative_pair_counts[-1]
    task_count = 1
    if language_count >= MIN_LANGUAGES_FOR_THREADS:
        thread_count = get_thread_count()
        task_count = thread_count * max(2, -(-pair_count // (thread_count * MAX_PAIRS_PER_TASK)))
    quantiles = np.linspace(0, pair_count, task_count + 1)[1:-1]
    return np.unique([0, *cumulative_pair_counts.searchsorted(quantiles), language_count]).tolist()


def _get_quantization_step(concept_weights: NDArray[np.float64]) -> np.float32:
    """Return a power of two in whose multiples any sum with `concept_weights` fits int16."""
    return np.float32(2.0 ** np.ceil(np.log2(max(concept_weights.sum(), 1e-9) / INT16_MAX)))


def _convert_sums_to_scores(
    comparison: LanguageComparison,
    slots: SlotIndex,
    scoring: MeanScoring,
    *,
    partitions: list[NDArray[np.intp]],
    pool: Executor,
) -> None:
    """Turn the sums of `_fill_sums` into similarities and influences, and count shared concepts.

    This works in place and block by block, since a copy of the matrix may not fit into memory.
    """
    concept_indices = np.concatenate(partitions)
    is_attested = slots.is_attested.T[concept_indices]
    concept_weights = scoring.concept_weights[concept_indices].astype(np.float32)
    partition_offsets = np.cumsum([0, *map(len, partitions)])
    steps = [_get_quantization_step(scoring.concept_weights[part]) for part in partitions]

    def convert_block(block: RowBlock) -> None:
        rows, pairs, is_pair = block
        used_concepts = np.flatnonzero(is_attested[:, rows].any(axis=1))
        column_indicators = is_attested[used_concepts, rows.start :].astype(np.float32)
        row_indicators = column_indicators[:, : len(is_pair)].T
        comparison.shared_concept_counts[pairs] = (row_indicators @ column_indicators)[is_pair]

        row_weights = row_indicators * concept_weights[used_concepts]
        partition_weights = [
            (row_weights[:, start:stop] @ column_indicators[start:stop])[is_pair]
            for start, stop in pairwise(used_concepts.searchsorted(partition_offsets))
        ]
        total_weights = np.maximum(reduce(np.add, partition_weights), np.float32(1e-9))
        means = comparison.similarities[pairs] / total_weights
        scores = scoring.score_pairs(means, total_weights, block)
        comparison.similarities[pairs] = scores.similarities

        can_vary = comparison.shared_concept_counts[pairs] > 1
        factors = can_vary / (scores.divisors * np.float32(INFLUENCE_SCALE))
        for values, weights, step in zip(comparison.influences[:, pairs], partition_weights, steps):
            residuals = (values * step - means * weights) * factors
            np.rint(residuals, out=residuals)
            values[:] = residuals.clip(-INT16_MAX, INT16_MAX, out=residuals)

    list(pool.map(convert_block, iter_row_blocks(slots.language_count)))


def build_cluster_distances(
    comparison: LanguageComparison,
    scoring: MeanScoring,
    members: NDArray[np.intp],
    *,
    adjust: bool = False,
) -> ClusterDistances:
    """Turn a comparison of the languages `members` into distances that can be resampled.

    See `ClusterDistances.shrink_distances` for `adjust`.
    """
    resampler = comparison.create_resampler()

    def to_distance_matrix(similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        return squareform(scoring.to_distance(similarities))

    def draw_replicates(
        replicate_count: int, rng: np.random.Generator
    ) -> Iterator[NDArray[np.float32]]:
        return map(to_distance_matrix, resampler.draw_replicates(replicate_count, rng))

    cluster = ClusterDistances(
        language_indices=members,
        distances=to_distance_matrix(comparison.similarities),
        draw_replicates=draw_replicates,
    )
    return cluster.shrink_distances(squareform(comparison.shared_concept_counts), adjust=adjust)


def impute_missing_similarities(
    similarities: NDArray[np.float32], shared_concept_counts: NDArray[np.integer]
) -> NDArray[np.float32]:
    """Impute the pairs without a shared concept by their widest path through a third language.

    Such a pair gets the lower of the path's two similarities, or the lowest of all similarities if
    there is no path. Both arrays are condensed.
    """
    if shared_concept_counts.all() or not shared_concept_counts.any():
        return similarities
    missing_pairs = np.flatnonzero(shared_concept_counts == 0)
    imputed = similarities.copy()
    imputed[missing_pairs] = np.inf
    min_similarity = imputed.min()
    imputed[missing_pairs] = min_similarity
    matrix = squareform(imputed)
    np.fill_diagonal(matrix, min_similarity)
    path_widths = np.empty(len(missing_pairs), np.float32)
    languages = get_pair_items(missing_pairs, len(matrix))
    _find_widest_paths(matrix, languages.first, languages.second, path_widths)
    imputed[missing_pairs] = np.minimum(path_widths, SIMILARITY_PARAMETERS.max_imputed_similarity)
    return imputed


@compile_kernel(can_allocate=False, fastmath=True)
def _find_widest_paths(
    matrix: Matrix[np.float32],
    first_languages: NDArray[np.intp],
    second_languages: NDArray[np.intp],
    path_widths: NDArray[np.float32],
) -> None:
    for pair in range(len(first_languages)):
        first = first_languages[pair]
        second = second_languages[pair]
        max_width = np.float32(-1)
        for third in range(len(matrix)):
            max_width = max(max_width, min(matrix[first, third], matrix[second, third]))
        path_widths[pair] = max_width
