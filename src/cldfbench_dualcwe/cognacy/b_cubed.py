"""B-cubed scores for the agreement between two partitions of words into sets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class BCubed(NamedTuple):
    precision: float
    recall: float
    f_score: float


def compute_b_cubed(
    predicted_labels: NDArray[np.integer], reference_labels: NDArray[np.integer]
) -> BCubed:
    """Compute B-cubed precision, recall and F-score. Both arrays have shape (word_count,)."""
    intersection_sizes = _compute_set_sizes(predicted_labels, reference_labels)
    precision = float((intersection_sizes / _compute_set_sizes(predicted_labels)).mean())
    recall = float((intersection_sizes / _compute_set_sizes(reference_labels)).mean())
    f_score = 2 * precision * recall / (precision + recall)
    return BCubed(precision=precision, recall=recall, f_score=f_score)


def _compute_set_sizes(*partitions: NDArray[np.integer]) -> NDArray[np.intp]:
    """Count, for each word, the words that share its label in every one of `partitions`."""
    _, set_indices, sizes = np.unique(
        np.stack(partitions), axis=1, return_inverse=True, return_counts=True
    )
    return sizes[set_indices.ravel()]
