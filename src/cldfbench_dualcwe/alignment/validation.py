"""Validation of user-supplied alignments against the words that they align."""

import numpy as np
from numpy.typing import NDArray

from ..util.sequences import Sequences
from ..util.string_column import StringColumn
from ..util.tokenization import tokenize_strings
from ..wordlist.identifiers import normalize_nfc
from .tokens import CLOSING_BRACKET, GAP, MARKERS, OPENING_BRACKET

ALIGNMENT_ONLY_TOKENS = [MARKERS[marker] for marker in (GAP, OPENING_BRACKET, CLOSING_BRACKET)]


def find_valid_alignments(
    alignments: NDArray[np.object_], words: NDArray[np.object_], labels: NDArray[np.integer]
) -> NDArray[np.intp]:
    """Find the indices of the alignments that match their word and the width of their set.

    The arrays have one entry per word, and an empty string is a missing alignment. An alignment
    matches if it equals its word without gaps and brackets. The width of a set is the most frequent
    one among its matching alignments; in a tie, the earliest.
    """
    rows = np.flatnonzero(alignments != "")
    # The first len(rows) sequences are the alignments, and the others are their words.
    strings = StringColumn.from_strings(np.append(alignments[rows], words[rows]))
    tokens, token_names = tokenize_strings(strings, ALIGNMENT_ONLY_TOKENS)
    _, normalized_ids = np.unique(list(map(normalize_nfc, token_names)), return_inverse=True)
    is_segment = tokens.values >= len(ALIGNMENT_ONLY_TOKENS)
    ungapped = Sequences.from_lengths(
        normalized_ids[tokens.values[is_segment]], tokens.sum_per_sequence(is_segment)
    )

    matching = np.flatnonzero(ungapped.lengths[: len(rows)] == ungapped.lengths[len(rows) :])
    actual = ungapped.select_rows(matching)
    expected = ungapped.select_rows(matching + len(rows))
    matching = matching[actual.sum_per_sequence(actual.values != expected.values) == 0]

    row_keys = labels[rows[matching]].astype(np.int64) << 32 | tokens.lengths[matching]
    keys, first_indices, counts = np.unique(row_keys, return_index=True, return_counts=True)
    keys = keys[np.lexsort((first_indices, -counts, keys >> 32))]
    is_first_of_set = np.diff(keys >> 32, prepend=-1) != 0
    return rows[matching[np.isin(row_keys, keys[is_first_of_set])]]
