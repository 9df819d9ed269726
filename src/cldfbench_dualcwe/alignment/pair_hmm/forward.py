"""The forward and backward algorithms: the odds of two words, summed over all alignments.

The kernels multiply odds instead of adding logarithms, which leaves one logarithm per word pair.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...util.jit import compile_kernel
from ...util.sequences import Sequences
from .model import END, FROM_GAP, FROM_MATCH, GAP, MATCH, OTHER_GAP, Odds

MAX_STRING_LENGTH = 32  # longer words are truncated, which keeps the odds within float range
LANE_COUNT = 64  # SIMD lanes: strings of equal length that are compared with a string at once
STATE_COUNT = 3  # without END
# The forward table has the odds of ending in each state, and those of entering each state next.
ENDING, ENTERING = range(2)


class StringTable(NamedTuple):
    """Distinct strings of sound classes, shortest first."""

    classes: NDArray[np.uint8]  # (string_count, max_length), padded with 0
    lengths: NDArray[np.int64]


class InternedWords(NamedTuple):
    strings: StringTable
    string_indices: NDArray[np.intp]  # by word


def intern_words(words: Sequences) -> InternedWords:
    """Deduplicate sequences of sound classes into a `StringTable`."""
    _, first_words, hash_indices = np.unique(
        words.compute_hashes(), return_index=True, return_inverse=True
    )
    order = np.argsort(words.lengths[first_words], kind="stable")
    distinct = words.select_rows(first_words[order])
    classes = np.zeros((len(distinct), distinct.lengths.max()), np.uint8)
    classes[distinct.get_sequence_indices(), distinct.get_positions()] = distinct.values
    strings = StringTable(
        classes=classes[:, :MAX_STRING_LENGTH].copy(),
        lengths=np.minimum(distinct.lengths, MAX_STRING_LENGTH).astype(np.int64),
    )
    return InternedWords(strings=strings, string_indices=order.argsort()[hash_indices])


@compile_kernel(fastmath=True, inline="always")
def _apply_transitions(
    transitions: NDArray[np.float64], match: float, gap: float, other_gap: float
) -> tuple[float, float, float]:
    """From the odds of ending in each state, compute those of entering each state next."""
    return (
        match * transitions[FROM_MATCH, MATCH] + (gap + other_gap) * transitions[FROM_GAP, MATCH],
        match * transitions[FROM_MATCH, GAP]
        + gap * transitions[FROM_GAP, GAP]
        + other_gap * transitions[FROM_GAP, OTHER_GAP],
        match * transitions[FROM_MATCH, OTHER_GAP]
        + other_gap * transitions[FROM_GAP, GAP]
        + gap * transitions[FROM_GAP, OTHER_GAP],
    )


@compile_kernel(fastmath=True, inline="always")
def _fill_forward_table(
    strings: StringTable, first: int, second: int, odds: Odds, forward: NDArray[np.float64]
) -> float:
    """Fill `forward[i, j]` for the prefixes of lengths i and j, and return the total odds."""
    match = 1.0
    gap = 0.0
    other_gap = 0.0
    for i in range(strings.lengths[first] + 1):
        for j in range(strings.lengths[second] + 1):
            if i or j:
                x = strings.classes[first, max(i - 1, 0)]
                y = strings.classes[second, max(j - 1, 0)]
                match = (
                    forward[i - 1, j - 1, ENTERING, MATCH] * odds.match[x, y] if i and j else 0.0
                )
                gap = forward[i - 1, j, ENTERING, GAP] * odds.gap[x] if i else 0.0
                other_gap = forward[i, j - 1, ENTERING, OTHER_GAP] * odds.gap[y] if j else 0.0
            forward[i, j, ENDING, MATCH] = match
            forward[i, j, ENDING, GAP] = gap
            forward[i, j, ENDING, OTHER_GAP] = other_gap
            entering = _apply_transitions(odds.transitions, match, gap, other_gap)
            forward[i, j, ENTERING, MATCH] = entering[MATCH]
            forward[i, j, ENTERING, GAP] = entering[GAP]
            forward[i, j, ENTERING, OTHER_GAP] = entering[OTHER_GAP]
    transitions = odds.transitions
    return match * transitions[FROM_MATCH, END] + (gap + other_gap) * transitions[FROM_GAP, END]


@compile_kernel(fastmath=True)
def compute_pair_log_odds(
    strings: StringTable,
    first_strings: NDArray[np.intp],
    second_strings: NDArray[np.intp],
    odds: Odds,
) -> NDArray[np.float64]:
    """Compute the log odds of `first_strings[i]` and `second_strings[i]` for each i."""
    forward = np.empty((MAX_STRING_LENGTH + 1, MAX_STRING_LENGTH + 1, 2, STATE_COUNT))
    log_odds = np.empty(len(first_strings))
    for pair in range(len(first_strings)):
        log_odds[pair] = np.log(
            _fill_forward_table(strings, first_strings[pair], second_strings[pair], odds, forward)
        )
    return log_odds


@compile_kernel(fastmath=True, error_model="numpy")
def accumulate_expected_counts(
    strings: StringTable,
    first_strings: NDArray[np.intp],
    second_strings: NDArray[np.intp],
    pair_weights: NDArray[np.float64],
    odds: Odds,
    counts: Odds,
) -> None:
    """Add the weighted expected counts of emissions and transitions to `counts` (forward-backward).

    They are also the gradient of the pairs' weighted log odds with respect to the log of `odds`.
    """
    forward = np.empty((MAX_STRING_LENGTH + 1, MAX_STRING_LENGTH + 1, 2, STATE_COUNT))
    backward = np.empty((MAX_STRING_LENGTH + 1, MAX_STRING_LENGTH + 1, STATE_COUNT))
    for pair in range(len(first_strings)):
        first = first_strings[pair]
        second = second_strings[pair]
        first_length = strings.lengths[first]
        second_length = strings.lengths[second]
        scale = pair_weights[pair] / _fill_forward_table(strings, first, second, odds, forward)
        for i in range(first_length, -1, -1):
            for j in range(second_length, -1, -1):
                x = strings.classes[first, min(i, first_length - 1)]
                y = strings.classes[second, min(j, second_length - 1)]
                has_x = i < first_length
                has_y = j < second_length
                match = backward[i + 1, j + 1, MATCH] * odds.match[x, y] if has_x and has_y else 0.0
                gap = backward[i + 1, j, GAP] * odds.gap[x] if has_x else 0.0
                other_gap = backward[i, j + 1, OTHER_GAP] * odds.gap[y] if has_y else 0.0
                end = 0.0 if has_x or has_y else scale
                counts.match[x, y] += forward[i, j, ENTERING, MATCH] * match
                counts.gap[x] += forward[i, j, ENTERING, GAP] * gap
                counts.gap[y] += forward[i, j, ENTERING, OTHER_GAP] * other_gap
                for state in range(STATE_COUNT):
                    row = min(state, FROM_GAP)
                    # In the transition matrix, GAP and OTHER_GAP are relative to `state`.
                    suffix_odds = (
                        (match, other_gap, gap, end)
                        if state == OTHER_GAP
                        else (match, gap, other_gap, end)
                    )
                    total = 0.0
                    for target in range(STATE_COUNT + 1):
                        term = odds.transitions[row, target] * suffix_odds[target]
                        counts.transitions[row, target] += forward[i, j, ENDING, state] * term
                        total += term
                    backward[i, j, state] = total


@compile_kernel(fastmath=True)
def compute_block_odds(
    strings: StringTable, rows: NDArray[np.intp], columns: NDArray[np.intp], odds: Odds
) -> NDArray[np.float64]:
    """Compute the odds of every string in `rows` with every string in `columns`, which is sorted.

    The innermost loop runs over column strings of equal length, so that it is vectorized.
    """
    classes = strings.classes
    lengths = strings.lengths
    transitions = odds.transitions.copy()
    class_count = len(odds.gap)
    block = np.empty((len(rows), len(columns)))
    # Emission odds by position in the lanes' strings. Position 0 precedes the first segment.
    match_odds = np.zeros((class_count, MAX_STRING_LENGTH + 1, LANE_COUNT))
    gap_odds = np.zeros((MAX_STRING_LENGTH + 1, LANE_COUNT))
    # The odds of entering MATCH and GAP in the next row, and OTHER_GAP at the next position.
    to_match = np.empty((MAX_STRING_LENGTH + 1, LANE_COUNT))
    to_gap = np.empty((MAX_STRING_LENGTH + 1, LANE_COUNT))
    to_other_gap = np.empty(LANE_COUNT)
    diagonal = np.empty(LANE_COUNT)
    totals = np.empty(LANE_COUNT)
    start = 0
    while start < len(columns):
        length = lengths[columns[start]]
        max_lane_count = min(LANE_COUNT, len(columns) - start)
        lane_count = 0
        while lane_count < max_lane_count and lengths[columns[start + lane_count]] == length:
            for j in range(length):
                y = classes[columns[start + lane_count], j]
                gap_odds[j + 1, lane_count] = odds.gap[y]
                for x in range(class_count):
                    match_odds[x, j + 1, lane_count] = odds.match[x, y]
            lane_count += 1
        for row in range(len(rows)):
            for i in range(lengths[rows[row]] + 1):
                x = classes[rows[row], max(i - 1, 0)]
                row_gap_odds = odds.gap[x]
                for j in range(length + 1):
                    for k in range(lane_count):
                        match = diagonal[k] * match_odds[x, j, k] if i and j else 1.0 * (i + j == 0)
                        gap = to_gap[j, k] * row_gap_odds if i else 0.0
                        other_gap = to_other_gap[k] * gap_odds[j, k] if j else 0.0
                        diagonal[k] = to_match[j, k]
                        to_match[j, k], to_gap[j, k], to_other_gap[k] = _apply_transitions(
                            transitions, match, gap, other_gap
                        )
                        totals[k] = (
                            match * transitions[FROM_MATCH, END]
                            + (gap + other_gap) * transitions[FROM_GAP, END]
                        )
            for k in range(lane_count):
                block[row, start + k] = totals[k]
        start += lane_count
    return block
