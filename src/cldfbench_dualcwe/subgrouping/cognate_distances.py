"""Distances between languages that are proportional to their number of replaced words."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


def compute_cognate_distances(
    language_indices: NDArray[np.integer],
    concept_indices: NDArray[np.integer],
    labels: NDArray[np.integer],
    *,
    language_count: int,
) -> NDArray[np.float32]:
    """Compute -log of the fraction of shared concepts for which two languages have a cognate.

    The arrays have one entry per word, and may be empty. The result is square by language.
    """

    def build_incidence(rows: NDArray[np.integer], columns: NDArray[np.integer]) -> csr_array:
        shape = (rows.max(initial=language_count - 1) + 1, columns.max(initial=0) + 1)
        return (csr_array((np.ones(len(rows)), (rows, columns)), shape) > 0).astype(np.float32)

    def count_shared(columns: NDArray[np.integer]) -> NDArray[np.float32]:
        incidence = build_incidence(language_indices, columns)
        return (incidence @ incidence.T).toarray()

    concept_keys = concept_indices.astype(np.int64) << 32
    sets = np.unique_inverse(concept_keys | labels).inverse_indices
    cognate_counts = count_shared(sets)

    # Synonyms may share several sets, and their concept must count once.
    slots = np.unique_all(concept_keys | language_indices)
    has_synonyms = slots.counts[slots.inverse_indices] > 1
    slot_sets = build_incidence(slots.inverse_indices[has_synonyms], sets[has_synonyms])
    overlaps = (slot_sets @ slot_sets.T).tocoo()
    slot_languages = language_indices[slots.indices]
    pairs = (slot_languages[overlaps.row], slot_languages[overlaps.col])
    np.subtract.at(cognate_counts, pairs, overlaps.data - 1)

    # The pseudocounts keep the distances finite.
    distances = -np.log((cognate_counts + 0.5) / (count_shared(concept_indices) + 1))
    np.fill_diagonal(distances, 0)
    return distances
