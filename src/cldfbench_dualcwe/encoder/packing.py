"""Sequence packing: several words share each fixed-width row, which minimizes padding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..util.sequences import Sequences

MIN_ROW_WIDTH = 16


@dataclass(frozen=True)
class Packing:
    """The contents of each slot. Both arrays have the shape (row_count, row_width)."""

    token_indices: NDArray[np.int64]  # into `Sequences.values`; 0 for padding
    word_indices: NDArray[np.int64]  # the number of words for padding


def pack_sequences(sequences: Sequences) -> Packing:
    """Pack `sequences` by first-fit decreasing. Sequences of one length get one row each."""
    lengths = sequences.lengths
    max_length = int(lengths.max())
    if lengths.min() == max_length:
        tokens = np.arange(len(sequences.values)).reshape(-1, max_length)
        return Packing(token_indices=tokens, word_indices=tokens // max_length)

    row_width = max(MIN_ROW_WIDTH, max_length)
    length_order = np.argsort(lengths, kind="stable")
    remaining_counts = np.bincount(lengths).tolist()  # by length
    length_ends = np.cumsum(remaining_counts).tolist()  # positions in `length_order`
    first_slots = np.empty(len(lengths), np.int64)
    row_count = 0
    while any(remaining_counts):
        # Repeat one row layout for as long as enough words of its lengths remain.
        layout = _choose_row_layout(remaining_counts, row_width)
        repeat_count = min(remaining_counts[length] // count for length, count in layout.items())
        offsets = (row_count + np.arange(repeat_count)[:, None]) * row_width
        for length, count in layout.items():
            start = length_ends[length] - remaining_counts[length]
            words = length_order[start : start + repeat_count * count]
            first_slots[words] = (offsets + length * np.arange(count)).ravel()
            offsets = offsets + length * count
            remaining_counts[length] -= repeat_count * count
        row_count += repeat_count

    slots = np.repeat(first_slots, lengths) + sequences.get_positions()
    token_indices = np.zeros(row_count * row_width, np.int64)
    token_indices[slots] = np.arange(len(slots))
    word_indices = np.full(row_count * row_width, len(lengths))
    word_indices[slots] = sequences.get_sequence_indices()
    return Packing(
        token_indices=token_indices.reshape(row_count, row_width),
        word_indices=word_indices.reshape(row_count, row_width),
    )


def _choose_row_layout(remaining_counts: list[int], row_width: int) -> dict[int, int]:
    """Fill one row greedily with the longest words that fit. Returns their counts by length."""
    layout = {}
    capacity = row_width
    for length in range(len(remaining_counts) - 1, 0, -1):
        if count := min(remaining_counts[length], capacity // length):
            layout[length] = count
            capacity -= count * length
    return layout
