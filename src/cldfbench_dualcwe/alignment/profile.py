"""Kernels for progressive profile alignment with iterative refinement."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import ProfileScores
from ..util.arrays import Matrix
from ..util.jit import compile_kernel, compile_subroutine
from .tokens import BOUNDARY

# Traceback moves. An insertion is a segment of the word that needs a new column, and a deletion is
# a column of the profile in which the word has a gap.
MATCH, INSERTION, DELETION = range(3)


class WordSets(NamedTuple):
    """Words grouped by set. Each set begins with its fixed words, which are already aligned."""

    segments: NDArray[np.int32]  # concatenated over all words
    morpheme_labels: NDArray[np.int64]  # by segment: the cognate set of its morpheme, or 0
    starts: NDArray[np.int64]  # (word_count,)
    lengths: NDArray[np.int64]  # (word_count,)
    is_fixed: NDArray[np.bool_]  # (word_count,)
    set_offsets: NDArray[np.intp]  # (set_count + 1,), into the words


class Profile(NamedTuple):
    """The columns of one alignment, by an ID that is unaffected by the insertion of others."""

    scores: Matrix[np.float32]  # (capacity, segment_count): log odds summed over the column
    gap_weights: NDArray[np.float32]  # summed over the column
    member_counts: NDArray[np.int32]  # the number of segments in the column
    morpheme_labels: NDArray[np.int64]  # that of the column's first segment
    is_boundary: NDArray[np.bool_]
    column_order: NDArray[np.int32]  # the column IDs from left to right


class AlignmentBuffers(NamedTuple):
    """Working memory for aligning one word with a profile."""

    row: NDArray[np.float32]  # (2 * capacity + 2,)
    moves: NDArray[np.uint8]  # ((max_word_length + 1) * (capacity + 1),)
    columns: NDArray[np.int32]  # (capacity,)


@compile_kernel(can_allocate=False, fastmath=True, error_model="numpy")
def align_word_sets(
    words: WordSets,
    log_odds: Matrix[np.float32],
    gap_weights: NDArray[np.float32],
    scores: ProfileScores,
    pass_count: int,
    profile: Profile,
    buffers: AlignmentBuffers,
    columns: NDArray[np.int32],
    widths: NDArray[np.int32],
) -> None:
    """Align each set, writing each segment's column and each word's alignment width.

    The first pass adds the words to the profile one by one. Each further pass removes each word
    and aligns it again. `profile` and `buffers` are working memory. `gap_weights` is by segment.
    """
    starts = words.starts
    lengths = words.lengths
    set_offsets = words.set_offsets
    column_scores = profile.scores
    member_counts = profile.member_counts
    column_order = profile.column_order
    row_buffer, moves, column_buffer = buffers

    for set_index in range(len(set_offsets) - 1):
        first_word = set_offsets[set_index]
        word_count = set_offsets[set_index + 1] - first_word
        if word_count == 1:
            widths[first_word] = lengths[first_word]
            for position in range(lengths[first_word]):
                columns[starts[first_word] + position] = position
            continue
        width = 0
        next_column_id = 0
        for iteration in range(word_count * (pass_count if word_count > 2 else 1)):
            word = first_word + iteration % word_count
            start = starts[word]
            end = start + lengths[word]
            is_realignment = iteration >= word_count
            if is_realignment and words.is_fixed[word]:
                continue
            if is_realignment:
                _update_profile(words, word, columns, log_odds, gap_weights, profile, -1)
                previous_width = width
                width = 0
                for position in range(previous_width):  # drop the columns that are now empty
                    column_order[width] = column_order[position]
                    width += member_counts[column_order[position]] > 0

            if iteration and not words.is_fixed[word]:
                profile_size = min(iteration, word_count - 1)
                _fill_moves(
                    words,
                    word,
                    gap_weights,
                    scores,
                    profile,
                    width,
                    profile_size,
                    row_buffer,
                    moves,
                )
                _trace_moves(start, lengths[word], width, moves, columns)
            else:
                for index in range(start, end):
                    columns[index] = index - start if iteration else -1
            width, next_column_id = _assign_column_ids(
                start, end, columns, column_order, width, next_column_id, column_buffer
            )

            for index in range(start, end):
                if columns[index] < 0:
                    new_column = columns[index] = ~columns[index]
                    for segment in range(column_scores.shape[1]):
                        column_scores[new_column, segment] = 0
                    profile.gap_weights[new_column] = 0
                    member_counts[new_column] = 0
                    profile.morpheme_labels[new_column] = words.morpheme_labels[index]
                    profile.is_boundary[new_column] = words.segments[index] == BOUNDARY
            _update_profile(words, word, columns, log_odds, gap_weights, profile, 1)

        # Convert the column IDs to positions.
        for position in range(width):
            column_buffer[column_order[position]] = position
        for word in range(first_word, first_word + word_count):
            widths[word] = width
            for index in range(starts[word], starts[word] + lengths[word]):
                columns[index] = column_buffer[columns[index]]


@compile_subroutine(inline="always")
def _update_profile(
    words: WordSets,
    word: int,
    columns: NDArray[np.int32],
    log_odds: Matrix[np.float32],
    gap_weights: NDArray[np.float32],
    profile: Profile,
    sign: int,
) -> None:
    """Add a word's segments to their columns if `sign` is 1, or remove them if it is -1."""
    column_scores = profile.scores
    factor = np.float32(sign)
    for index in range(words.starts[word], words.starts[word] + words.lengths[word]):
        column = np.uint64(columns[index])
        segment = np.uint64(words.segments[index])
        profile.member_counts[column] += sign
        profile.gap_weights[column] += factor * gap_weights[segment]
        for other_segment in range(np.uint64(column_scores.shape[1])):
            column_scores[column, other_segment] += factor * log_odds[segment, other_segment]


@compile_subroutine(inline="always")
def _fill_moves(
    words: WordSets,
    word: int,
    gap_weights: NDArray[np.float32],
    scores: ProfileScores,
    profile: Profile,
    width: int,
    profile_size: int,
    row_buffer: NDArray[np.float32],
    moves: NDArray[np.uint8],
) -> None:
    """Fill the traceback matrix of a word against the profile, by Needleman-Wunsch.

    The profile has `profile_size` words and `width` columns. `moves` is a flattened matrix of
    shape (word length, width). `row_buffer` holds one row of scores, followed by the cost of
    inserting a column at each position.
    """
    segments = words.segments
    start = words.starts[word]
    length = words.lengths[word]
    column_order = profile.column_order
    word_weight = 1 / profile_size
    cost_offset = width + 1

    row_buffer[0] = 0
    row_buffer[cost_offset] = scores.edge_gap_cost
    for position in range(width):
        column = column_order[position]
        leading_gap_cost = scores.edge_gap_cost * word_weight * profile.gap_weights[column]
        row_buffer[position + 1] = row_buffer[position] - leading_gap_cost
        is_edge = (
            position + 1 == width
            or profile.is_boundary[column]
            or profile.is_boundary[column_order[position + 1]]
        )
        row_buffer[cost_offset + position + 1] = (
            scores.edge_gap_cost if is_edge else scores.gap_cost
        )

    for row in range(length):
        segment = segments[start + row]
        morpheme_label = words.morpheme_labels[start + row]
        is_edge = row + 1 == length or segment == BOUNDARY or segments[start + row + 1] == BOUNDARY
        deletion_cost = word_weight * (scores.edge_gap_cost if is_edge else scores.gap_cost)
        diagonal_score = row_buffer[0]
        row_buffer[0] -= scores.edge_gap_cost * gap_weights[segment]
        for position in range(width):
            column = column_order[position]
            best_score = diagonal_score + word_weight * profile.scores[column, segment]
            best_move = MATCH
            if morpheme_label and morpheme_label == profile.morpheme_labels[column]:
                bonus = scores.same_morpheme_bonus * word_weight
                best_score += bonus * profile.member_counts[column]
            insertion_cost = row_buffer[cost_offset + position + 1]
            insertion_score = row_buffer[position + 1] - insertion_cost * gap_weights[segment]
            deletion_score = row_buffer[position] - deletion_cost * profile.gap_weights[column]
            if insertion_score > best_score:
                best_score = insertion_score
                best_move = INSERTION
            if deletion_score >= best_score:
                best_score = deletion_score
                best_move = DELETION
            diagonal_score = row_buffer[position + 1]
            row_buffer[position + 1] = best_score
            moves[row * width + position] = best_move


@compile_subroutine(inline="always")
def _trace_moves(
    start: int, length: int, width: int, moves: NDArray[np.uint8], columns: NDArray[np.int32]
) -> None:
    """Trace back `moves`, and write each segment's position in the profile to `columns`.

    An inserted segment gets the bitwise complement of the position that it precedes.
    """
    row = length
    position = width
    while row:
        move = moves[(row - 1) * width + position - 1] if position else INSERTION
        if move != DELETION:
            row -= 1
            columns[start + row] = position - 1 if move == MATCH else ~position
        position -= move != INSERTION


@compile_subroutine(inline="always")
def _assign_column_ids(
    start: int,
    end: int,
    columns: NDArray[np.int32],
    column_order: NDArray[np.int32],
    width: int,
    next_column_id: int,
    previous_order: NDArray[np.int32],
) -> tuple[int, int]:
    """Convert the positions in `columns[start:end]` to IDs, and insert the new columns in order.

    The ID of a new column stays complemented. `previous_order` is working memory. Returns the new
    width and the next unused ID.
    """
    for position in range(width):
        previous_order[position] = column_order[position]
    copied_count = 0
    new_width = 0
    for index in range(start, end + 1):
        is_new = index < end and columns[index] < 0
        if index == end:
            copy_limit = width
        elif is_new:
            copy_limit = ~columns[index]
        else:
            copy_limit = columns[index] + 1
        while copied_count < copy_limit:
            column_order[new_width] = previous_order[copied_count]
            copied_count += 1
            new_width += 1
        if is_new:
            column_order[new_width] = next_column_id
            columns[index] = ~next_column_id
            next_column_id += 1
            new_width += 1
        elif index < end:
            columns[index] = previous_order[columns[index]]
    return new_width, next_column_id
