"""Detection of varieties whose words are identical."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..util.arrays import split_indices_by_group
from .model import Wordlist

# A word's key has its concept index in the high bits, and a hash of its segments in these.
HASH_BITS = 40


def compute_identical_fractions(
    wordlist: Wordlist, language_pairs: Sequence[tuple[int, int]]
) -> list[float]:
    """Compute for each pair the fraction of shared concepts that have an identical word."""
    forms = wordlist.forms
    rows = np.flatnonzero(np.isin(forms.language, language_pairs))
    language_indices = forms.language[rows]
    hashes = np.fromiter(map(hash, forms.segments[rows]), np.int64) & ((1 << HASH_BITS) - 1)
    word_keys = (forms.concept[rows].astype(np.int64) << HASH_BITS) | hashes
    keys_by_language = {
        language_indices[word_indices[0]]: word_keys[word_indices]
        for word_indices in split_indices_by_group(language_indices)
        if len(word_indices)
    }
    return [
        _compute_identical_fraction(keys_by_language[first], keys_by_language[second])
        for first, second in language_pairs
    ]


def _compute_identical_fraction(
    first_keys: NDArray[np.int64], second_keys: NDArray[np.int64]
) -> float:
    identical_concepts = np.unique(np.intersect1d(first_keys, second_keys) >> HASH_BITS)
    shared_concepts = np.intersect1d(first_keys >> HASH_BITS, second_keys >> HASH_BITS)
    return len(identical_concepts) / max(len(shared_concepts), 1)
