"""How clearly the words for one concept belong to their clusters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.cognacy import LinkageWeights
from ..util.arrays import Matrix
from ..util.jit import compile_kernel
from .linkage import compute_linkage_score


class ClusterMargins(NamedTuple):
    """One entry per word."""

    # How far it is above the threshold with its cluster, or below it with another, if that is less.
    margins: NDArray[np.float32]
    # For its cluster, the highest mean score of a word whose language lacks the cluster, or 0.
    near_miss_scores: NDArray[np.float32]


def compute_margins(
    representatives: NDArray[np.intp],
    scores: Matrix[np.float32],
    language_indices: NDArray[np.integer],
    *,
    threshold: float,
    weights: LinkageWeights,
) -> ClusterMargins:
    """`representatives` is the result of `cluster_words` for the other arguments."""
    result = ClusterMargins(*np.empty((2, len(scores)), np.float32))
    _fill_margins(
        scores,
        language_indices.astype(np.int32, copy=False),
        representatives,
        float(threshold),
        weights,
        np.empty((3, len(scores)), np.float32),
        *result,
    )
    return result


@compile_kernel(can_allocate=False, fastmath={"arcp", "nnan", "nsz"}, error_model="numpy")
def _fill_margins(
    scores: Matrix[np.float32],
    language_indices: NDArray[np.int32],
    representatives: NDArray[np.intp],
    threshold: float,
    weights: LinkageWeights,
    buffers: Matrix[np.float32],
    margins: NDArray[np.float32],
    near_miss_scores: NDArray[np.float32],
) -> None:
    """For each cluster, sum the rows of its members, and link every word to the other members."""
    word_count = len(representatives)
    sums, maxima, overlaps = buffers[0], buffers[1], buffers[2]
    for word in range(word_count):
        margins[word] = np.inf
    for cluster in range(word_count):
        if representatives[cluster] != cluster:
            near_miss_scores[cluster] = near_miss_scores[representatives[cluster]]
            continue
        size = 0
        for word in range(word_count):
            sums[word], maxima[word], overlaps[word] = 0, -np.inf, 0
        for member in range(cluster, word_count):
            if representatives[member] == cluster:
                size += 1
                row, language = scores[member], language_indices[member]
                own_sum, own_maximum, own_overlap = sums[member], maxima[member], overlaps[member]
                for word in range(word_count):
                    sums[word] += row[word]
                    maxima[word] = max(maxima[word], row[word])
                    overlaps[word] += np.float32(language_indices[word] == language)
                sums[member], maxima[member], overlaps[member] = own_sum, own_maximum, own_overlap

        best_sum = np.float32(0)
        for word in range(word_count):
            is_member = representatives[word] == cluster
            other_count = size - 1.0 if is_member else size
            coverage = (other_count - 1) / word_count
            mean = sums[word] / max(other_count, 1.0)
            maximum = max(maxima[word], mean)
            score = compute_linkage_score(
                mean, maximum, overlaps[word], 1.0, 0.0, coverage, weights
            )
            margin = score - threshold if is_member else threshold - score
            margins[word] = min(margins[word], np.float32(margin if other_count else np.inf))
            best_sum = max(
                best_sum, np.float32(0) if is_member | (overlaps[word] > 0) else sums[word]
            )
        near_miss_scores[cluster] = best_sum / size
