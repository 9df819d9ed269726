"""Needleman-Wunsch alignment of two words, as kernels that are inlined into their callers.

Scores are odds, not log odds. Multiplying them leaves one logarithm for each word pair.
"""

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import PairScoreWeights
from ..util.arrays import Matrix
from ..util.jit import compile_subroutine

# Later segments of a word are not aligned, which keeps the odds within floating-point range.
MAX_ALIGNED_LENGTH = 24

type WordRange = tuple[int, int]  # the offset of a word's first segment, and its length


def create_odds_matrix(weights: PairScoreWeights) -> Matrix[np.float64]:
    """Create the dynamic programming matrix, whose first row and column serve every alignment."""
    matrix = np.empty((MAX_ALIGNED_LENGTH + 1, MAX_ALIGNED_LENGTH + 1))
    matrix[0] = matrix[:, 0] = weights.terminal_gap_odds ** np.arange(MAX_ALIGNED_LENGTH + 1)
    return matrix


@compile_subroutine(fastmath=True, inline="always")
def align_words(
    segments: NDArray[np.uint32],
    first_word: WordRange,
    second_word: WordRange,
    odds: Matrix[np.float64],
    weights: PairScoreWeights,
    matrix: Matrix[np.float64],
) -> float:
    """Return the odds of the best alignment, and leave those of all prefix pairs in `matrix`."""
    first_start, first_length = first_word
    second_start, second_length = second_word
    # Unsigned indices spare numba's check for negative ones.
    row_count = np.uint64(first_length)
    column_count = np.uint64(second_length)
    one = np.uint64(1)
    for row in range(row_count):
        first_segment = segments[np.uint64(first_start) + row]
        insertion_odds = weights.terminal_gap_odds if row + one == row_count else weights.gap_odds
        best_odds = matrix[row + one, 0]
        for column in range(column_count):
            is_last_column = column + one == column_count
            deletion_odds = weights.terminal_gap_odds if is_last_column else weights.gap_odds
            second_segment = segments[np.uint64(second_start) + column]
            match = matrix[row, column] * odds[first_segment, second_segment]
            deletion = matrix[row, column + one] * deletion_odds
            best_odds = max(max(match, deletion), best_odds * insertion_odds)
            matrix[row + one, column + one] = best_odds
    return matrix[row_count, column_count]


@compile_subroutine(inline="always")
def trace_matches(
    segments: NDArray[np.uint32],
    first_word: WordRange,
    second_word: WordRange,
    odds: Matrix[np.float64],
    weights: PairScoreWeights,
    matrix: Matrix[np.float64],
    matches: Matrix[np.uint32],
    match_count: int,
) -> int:
    """Trace back the alignment in `matrix`, and append its segment pairs to `matches`.

    `matches` has shape (capacity, 2), with `match_count` rows in use. Returns the new count.
    """
    first_start, first_length = first_word
    second_start, second_length = second_word
    row = np.uint64(first_length)
    column = np.uint64(second_length)
    one = np.uint64(1)
    while row and column:
        first_segment = segments[first_start + row - one]
        second_segment = segments[second_start + column - one]
        deletion_odds = weights.terminal_gap_odds if column == second_length else weights.gap_odds
        insertion_odds = weights.terminal_gap_odds if row == first_length else weights.gap_odds
        match = matrix[row - one, column - one] * odds[first_segment, second_segment]
        deletion = matrix[row - one, column] * deletion_odds
        insertion = matrix[row, column - one] * insertion_odds
        if match >= deletion and match >= insertion:
            matches[np.uint64(match_count), 0] = first_segment
            matches[np.uint64(match_count), 1] = second_segment
            match_count += 1
            row -= one
            column -= one
        elif deletion >= insertion:
            row -= one
        else:
            column -= one
    return match_count
