"""Substitution odds: how much more often two segments align in related words than by chance."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..config.alignment import SubstitutionOddsParameters


def compute_phonetic_odds(
    features: NDArray[np.int8],
    frequencies: NDArray[np.float64],
    parameters: SubstitutionOddsParameters,
) -> NDArray[np.float64]:
    """Compute prior odds with a Laplacian kernel on the feature vectors of the segments.

    `features` has shape (segment_count, feature_count), and `frequencies` sums to 1. The result
    has shape (segment_count, segment_count).
    """
    # Features range from -1 to 1, so one opposite feature has a Manhattan distance of 2.
    similarity = np.exp(-cdist(features, features, "cityblock") / 2 / parameters.feature_scale)
    normalizers = np.sqrt(similarity @ frequencies)
    return similarity / np.outer(normalizers, normalizers)


def estimate_odds(
    cooccurrence_counts: NDArray[np.float64],
    *,
    phonetic_odds: NDArray[np.float64],
    frequencies: NDArray[np.float64],
    parameters: SubstitutionOddsParameters,
) -> NDArray[np.float64]:
    """Estimate the odds as observed over expected counts, shrunk towards `phonetic_odds`.

    `cooccurrence_counts` is symmetric. Rare segments keep their phonetic odds.
    """
    pseudocount = parameters.phonetic_pseudocount
    expected_counts = cooccurrence_counts.sum() * np.outer(frequencies, frequencies)
    return (cooccurrence_counts + pseudocount * phonetic_odds) / (expected_counts + pseudocount)
