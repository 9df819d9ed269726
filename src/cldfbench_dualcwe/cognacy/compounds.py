"""Classification of morphemes as roots or affixes, by their frequency within a language."""

import numpy as np
from numpy.typing import NDArray

from ..alignment.tokens import Tokens
from ..config.cognacy import COMPOUND_PARAMETERS, CompoundParameters


def detect_affixes(
    tokens: Tokens,
    language_indices: NDArray[np.integer],
    *,
    parameters: CompoundParameters = COMPOUND_PARAMETERS,
) -> NDArray[np.bool_]:
    """Return a mask of the morphemes that are too frequent in their language to be roots.

    `language_indices` has one entry per word, and the result one per morpheme.
    """
    morpheme_languages = np.repeat(language_indices, tokens.count_morphemes())
    hashes = tokens.split_morphemes().to_segments().compute_hashes()
    _, type_indices, type_counts = np.unique(
        hashes + morpheme_languages.astype(np.uint64), return_inverse=True, return_counts=True
    )
    language_totals = np.bincount(morpheme_languages)[morpheme_languages]
    max_root_counts = np.maximum(
        parameters.max_root_fraction * language_totals, parameters.max_root_count
    )
    return type_counts[type_indices] > max_root_counts


def has_many_compounds(
    morpheme_counts: NDArray[np.integer],
    is_affix: NDArray[np.bool_],
    *,
    parameters: CompoundParameters = COMPOUND_PARAMETERS,
) -> bool:
    """Return whether at least `min_compound_fraction` of the words have several roots.

    `morpheme_counts` has one entry per word, and `is_affix` one per morpheme.
    """
    word_starts = np.cumsum(morpheme_counts) - morpheme_counts
    root_counts = np.add.reduceat(~is_affix, word_starts, dtype=np.int32)
    return bool((root_counts > 1).mean() >= parameters.min_compound_fraction)


def find_affix_labels(
    morpheme_labels: NDArray[np.int64], is_affix: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Find the morpheme sets in which more than half of the members are affixes."""
    labels, set_indices = np.unique(morpheme_labels, return_inverse=True)
    return labels[2 * np.bincount(set_indices, is_affix) > np.bincount(set_indices)]
