"""Agglomerative clustering of the words for one concept, by a blend of average and single linkage.

`scores` is always a symmetric matrix of shape (word_count, word_count).
"""

import numpy as np
from numpy.typing import NDArray

from ..config.cognacy import LinkageWeights
from ..util.arrays import Array3D, Matrix
from ..util.jit import compile_kernel, compile_subroutine

NO_PARTNER = -1
# Statistics of the word pairs of two clusters. OVERLAP counts the pairs within one language.
MEAN, MAXIMUM, OVERLAP = range(3)


def cluster_words(
    scores: NDArray[np.floating],
    language_indices: NDArray[np.integer],
    *,
    threshold: float,
    weights: LinkageWeights,
) -> NDArray[np.intp]:
    """Merge the best pair of clusters while its linkage score exceeds `threshold`.

    Returns, for each word, the index of the first word in its cluster.
    """
    word_count = len(scores)
    representatives = np.arange(word_count)
    _merge_clusters(
        scores.astype(np.float32, copy=False),
        language_indices.astype(np.int32, copy=False),
        float(threshold),
        weights,
        np.empty((3, word_count, word_count), np.float32),
        np.empty((4, word_count)),
        np.empty((4, word_count), np.intp),
        representatives,
    )
    return representatives


@compile_subroutine(inline="always")
def compute_linkage_score(
    mean_score: float,
    max_score: float,
    overlap_count: float,
    min_size: float,
    min_log_size: float,
    max_coverage: float,
    weights: LinkageWeights,
) -> float:
    """Score the merger of two clusters. A cluster's coverage is (size - 1) / word_count."""
    score = mean_score + weights.single_linkage_weight * (max_score - mean_score)
    score += weights.coverage_bonus * max_coverage - weights.size_penalty * min_log_size
    return score - weights.overlap_penalty * min(overlap_count / min_size, 1.0)


@compile_kernel(can_allocate=False, fastmath={"arcp", "nnan", "nsz"}, error_model="numpy")
def _merge_clusters(
    scores: Matrix[np.float32],
    language_indices: NDArray[np.int32],
    threshold: float,
    weights: LinkageWeights,
    statistics: Array3D[np.float32],
    float_buffers: Matrix[np.float64],
    index_buffers: Matrix[np.intp],
    representatives: NDArray[np.intp],
) -> None:
    """Cluster with a lazily updated nearest-neighbour cache, writing to `representatives`.

    Each cluster caches its best partner among the clusters with a lower index. When that partner
    changes, the cached score remains as an upper bound until it is the highest of all.

    A merger updates only one row of `statistics`, so that its loops can be vectorized. Any other
    row catches up with the log of mergers when it is next read.
    """
    word_count = len(representatives)
    sizes, log_sizes = float_buffers[0], float_buffers[1]
    best_scores, row_scores = float_buffers[2], float_buffers[3]
    partners, merger_targets = index_buffers[0], index_buffers[1]
    # By cluster: its last merger as a target, and the first merger that its row lacks.
    last_mergers, first_unseen_mergers = index_buffers[2], index_buffers[3]
    for word in range(word_count):
        sizes[word] = 1
        log_sizes[word] = first_unseen_mergers[word] = 0
        for other in range(word_count):
            statistics[MEAN, word, other] = statistics[MAXIMUM, word, other] = scores[word, other]
            statistics[OVERLAP, word, other] = language_indices[other] == language_indices[word]

    merger_count = iteration = 0
    while True:
        source = row = iteration  # the first iterations fill the cache
        iteration += 1
        if source >= word_count:
            source, best_score = -1, threshold
            for other in range(word_count):
                if best_scores[other] > best_score:
                    source, best_score = other, best_scores[other]
            if source < 0:
                break
            row = source if partners[source] == NO_PARTNER else partners[source]
        for cluster in (row, source):
            for merger in range(first_unseen_mergers[cluster], merger_count):
                other = merger_targets[merger]
                if last_mergers[other] == merger:
                    for statistic in range(3):
                        statistics[statistic, cluster, other] = statistics[
                            statistic, other, cluster
                        ]
            first_unseen_mergers[cluster] = merger_count

        means, maxima = statistics[MEAN, row], statistics[MAXIMUM, row]
        overlaps = statistics[OVERLAP, row]
        size, scored_count = sizes[row], row
        if row != source:
            source_size = sizes[source]
            for other in range(word_count):
                total = source_size * statistics[MEAN, source, other] + size * means[other]
                means[other] = total / (size + source_size)
                maxima[other] = max(maxima[other], statistics[MAXIMUM, source, other])
                overlaps[other] += statistics[OVERLAP, source, other]
            size, scored_count = size + source_size, word_count
            representatives[source] = merger_targets[merger_count] = row
            sizes[row], log_sizes[row] = size, np.log(size)
            sizes[source], best_scores[source], last_mergers[source] = 0, -np.inf, -1
            last_mergers[row] = merger_count
            merger_count += 1
            first_unseen_mergers[row] = merger_count

        log_size = log_sizes[row]
        for other in range(scored_count):
            score = compute_linkage_score(
                means[other],
                maxima[other],
                overlaps[other],
                max(min(size, sizes[other]), 1.0),
                min(log_size, log_sizes[other]),
                (max(size, sizes[other]) - 1) / word_count,
                weights,
            )
            row_scores[other] = score if sizes[other] else -np.inf
        partner, best_score = NO_PARTNER, -np.inf
        for other in range(row):
            if row_scores[other] > best_score:
                partner, best_score = other, row_scores[other]
        partners[row], best_scores[row] = partner, best_score
        for other in range(row + 1, scored_count):
            index = np.uint64(other)  # spares numba's check for a negative one
            is_stale = (partners[index] == source) | (partners[index] == row)
            partner = NO_PARTNER if is_stale else partners[index]
            partners[index] = row if row_scores[index] > best_scores[index] else partner
            best_scores[index] = max(row_scores[index], best_scores[index])

    # Every word points to a lower index, so one ascending pass compresses all paths.
    for word in range(word_count):
        representatives[word] = representatives[representatives[word]]
