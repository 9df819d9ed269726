"""Mantel test of the correlation between geographic and lexical distances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from ..config.evaluation import EVALUATION_PARAMETERS, EvaluationParameters
from ..phylo.condensed import condense_matrix
from ..util.jit import compile_kernel
from ..util.parallel import create_thread_pool, get_thread_count

PERMUTATIONS_PER_CHUNK = 16
TIE_TOLERANCE = 1e-6  # for the float32 rounding error of a correlation


class MantelResult(NamedTuple):
    language_count: int
    correlation: float  # Spearman's
    p_value: float  # one-sided
    permutation_count: int


def run_mantel_test(
    distances: NDArray[np.float32],
    coordinates: NDArray[np.float64],
    rng: np.random.Generator,
    *,
    parameters: EvaluationParameters = EVALUATION_PARAMETERS,
) -> MantelResult | None:
    """Test Spearman's correlation of lexical with great-circle distance by a Mantel test.

    `distances` has shape (language_count, language_count). `coordinates` has shape
    (language_count, 2): latitude and longitude in degrees, or NaN. Pairs that share a language are
    not independent, so the test permutes languages. Returns None if too few languages have
    coordinates, or if either distance is constant.
    """
    language_indices = np.flatnonzero(~np.isnan(coordinates).any(1))
    if len(language_indices) < parameters.mantel_min_language_count:
        return None
    if len(language_indices) > parameters.mantel_max_language_count:
        sample = rng.choice(language_indices, parameters.mantel_max_language_count, replace=False)
        language_indices = np.sort(sample)
    language_count = len(language_indices)
    permutation_count = parameters.mantel_permutation_count
    if language_count > parameters.mantel_large_language_count:
        permutation_count = parameters.mantel_reduced_permutation_count

    # Chord lengths have the same ranks as great-circle distances.
    chord_lengths = pdist(_convert_to_unit_vectors(coordinates[language_indices])).astype(
        np.float32
    )
    lexical_distances = condense_matrix(distances[np.ix_(language_indices, language_indices)])
    with create_thread_pool() as pool:
        geographic_ranks, lexical_ranks = pool.map(
            _standardize_ranks, [chord_lengths, lexical_distances]
        )
        if not (geographic_ranks.any() and lexical_ranks.any()):
            return None

        def correlate_chunk(chunk: NDArray[np.uint16]) -> NDArray[np.float64]:
            return _sum_permuted_products(geographic_ranks, lexical_ranks, chunk, chunk.argsort(1))

        # The first row stays the identity, and gives the observed correlation.
        identity = np.arange(language_count, dtype=np.uint16)
        permutations = np.tile(identity, (permutation_count + 1, 1))
        permutations[1:] = rng.permuted(permutations[1:], axis=1)
        chunks = np.array_split(permutations, get_thread_count())
        correlations = np.concatenate(list(pool.map(correlate_chunk, chunks)))
    observed_correlation = correlations[0]
    return MantelResult(
        language_count=language_count,
        correlation=float(observed_correlation),
        p_value=float(np.mean(correlations >= observed_correlation - TIE_TOLERANCE)),
        permutation_count=permutation_count,
    )


def _convert_to_unit_vectors(coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert latitudes and longitudes in degrees to points of shape (n, 3) on the unit sphere."""
    latitudes, longitudes = np.radians(coordinates).T
    radii = np.cos(latitudes)
    return np.stack([radii * np.cos(longitudes), radii * np.sin(longitudes), np.sin(latitudes)], 1)


def _standardize_ranks(condensed_values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return a square matrix of midranks, whose upper triangle has mean 0 and norm 1."""
    _, value_indices, tie_counts = np.unique(
        condensed_values, return_inverse=True, return_counts=True
    )
    centered_ranks = np.cumsum(tie_counts) - (tie_counts + len(condensed_values)) / 2
    norm = np.sqrt(centered_ranks**2 @ tie_counts) or 1
    return squareform((centered_ranks / norm).astype(np.float32)[value_indices])


@compile_kernel(fastmath=True)
def _sum_permuted_products(
    permuted_matrix: NDArray[np.float32],
    fixed_matrix: NDArray[np.float32],
    permutations: NDArray[np.uint16],
    inverse_permutations: NDArray[np.intp],
) -> NDArray[np.float64]:
    """Sum the products of two matrices' lower triangles, for each permutation of the first.

    The loops are ordered so that the one row that is read at random stays in the CPU cache.
    """
    permutation_count = len(permutations)
    sums = np.zeros(permutation_count)
    for chunk_start in range(0, permutation_count, PERMUTATIONS_PER_CHUNK):
        chunk_end = min(chunk_start + PERMUTATIONS_PER_CHUNK, permutation_count)
        for language in range(len(permuted_matrix)):
            permuted_row = permuted_matrix[language]
            for permutation_index in range(chunk_start, chunk_end):
                permutation = permutations[permutation_index]
                position = inverse_permutations[permutation_index, language]
                fixed_row = fixed_matrix[position]
                row_sum = np.float32(0)
                for column in range(position):
                    row_sum += permuted_row[permutation[column]] * fixed_row[column]
                sums[permutation_index] += row_sum
    return sums
