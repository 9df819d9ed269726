"""The column MERGE_BASE, in which each exported row carries the hashes of its own cells.

It is the base of the three-way merge. Since the row carries it, the base is known for any copy of
any export, however it was sorted or cut, and the run stores nothing for it.

A cell is a sequence of fields, each a letter and five base-32 digits. An empty value has no field.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..util.string_column import TERMINATOR_BYTE, StringColumn
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    COGNATE_COLUMN,
    LOAN_COLUMN,
    MARKS_COLUMN,
    MORPHEME_ALIGNMENT_COLUMN,
    MORPHEME_SETS_COLUMN,
    PATTERNS_COLUMN,
    PROTO_TAG,
)
from .hashing import HASH_BITS, Hashes, hash_column_name

MERGE_BASE_COLUMN = "MERGE_BASE"
DETECTED_LOAN_COLUMN = "BORROWED"
DIGITS = np.frombuffer(b"0123456789abcdefghijklmnopqrstuv", np.uint8)
DIGIT_PAIRS = np.stack([DIGITS.repeat(32), np.tile(DIGITS, 32)], 1).view(np.uint16)[:, 0]
DIGIT_SHIFTS = np.arange(20, -1, -5, dtype=np.int32)
FIELD_WIDTH = 1 + len(DIGIT_SHIFTS)
# The first two fields identify the word. After PROTO_TAG, they identify a word of the set.
WORD_TAG, WORD_CONTINUATION_TAG = "w", "v"
REVISION_TAG = "r"
FLAGS_TAG = "u"
MORPHEME_TAG = "n"  # for the proto-form of a morpheme set: the morpheme's number in that word
# A custom column has two fields: the hash of its name, and that of its value.
NAME_TAG, VALUE_TAG = "x", "y"
COLUMN_TAGS = {
    COGNATE_COLUMN: "c",
    MORPHEME_SETS_COLUMN: "s",
    ALIGNMENT_COLUMN: "a",
    MORPHEME_ALIGNMENT_COLUMN: "m",
    PATTERNS_COLUMN: "t",
    MARKS_COLUMN: "i",
    LOAN_COLUMN: "l",
    DETECTED_LOAN_COLUMN: "b",
}
# Each of these has one bit in the flags, which is set if the cell was the user's annotation.
FLAGGED_COLUMNS = tuple(COLUMN_TAGS)
UNCHECKED_FLAG = 1 << len(FLAGGED_COLUMNS)  # CHECK was exported empty
CUSTOM_FLAG = UNCHECKED_FLAG << 1  # a custom column had the user's annotation
VALID_CELL = re.compile(r"[wp][0-9a-v]{5}v[0-9a-v]{5}(?:[a-z][0-9a-v]{5})*")


def format_merge_bases(
    word_keys: Hashes,
    cell_hashes: Mapping[str, Hashes],
    *,
    flags: Hashes,
    revision_id: int,
    morpheme_numbers: NDArray[np.int64] | None = None,
) -> StringColumn:
    """Format one cell per row. `cell_hashes` has the other columns than the word's, by name.

    With `morpheme_numbers`, the rows are proto-forms; the number is 0 for a set of whole words.
    """
    fields = [
        (WORD_TAG if morpheme_numbers is None else PROTO_TAG, word_keys >> HASH_BITS),
        (WORD_CONTINUATION_TAG, word_keys & ((1 << HASH_BITS) - 1)),
        (REVISION_TAG, np.full(len(word_keys), revision_id)),
        (FLAGS_TAG, flags),
    ]
    if morpheme_numbers is not None:
        fields.append((MORPHEME_TAG, morpheme_numbers))
    for name, hashes in cell_hashes.items():
        if name not in COLUMN_TAGS:
            fields.append((NAME_TAG, hash_column_name(name) * (hashes > 0)))
        fields.append((COLUMN_TAGS.get(name, VALUE_TAG), hashes))
    masks = [(values > 0) | (index < 2) for index, (_, values) in enumerate(fields)]
    offsets = np.append(0, np.cumsum(FIELD_WIDTH * np.sum(masks, 0) + 1))
    data = np.full(offsets[-1] + FIELD_WIDTH, TERMINATOR_BYTE, np.uint8)
    cursors = offsets[:-1].copy()
    # A field may begin at any byte, so the items of this view overlap.
    windows = sliding_window_view(data, FIELD_WIDTH, writeable=True).view(f"V{FIELD_WIDTH}")[:, 0]
    for (tag, values), mask in zip(fields, masks):
        windows[cursors[mask]] = _format_fields(tag, values[mask])
        cursors += FIELD_WIDTH * mask
    return StringColumn(
        data=data[:-FIELD_WIDTH].tobytes(), offsets=offsets, entry_indices=np.arange(len(word_keys))
    )


def _format_fields(tag: str, values: Hashes) -> NDArray[np.void]:
    characters = np.full((len(values), FIELD_WIDTH), ord(tag), np.uint8)
    characters[:, 1] = DIGITS.take(values >> 20)
    characters.view(np.uint16)[:, 1] = DIGIT_PAIRS.take(values >> 10 & 1023)
    characters.view(np.uint16)[:, 2] = DIGIT_PAIRS.take(values & 1023)
    return characters.view(f"V{FIELD_WIDTH}")[:, 0]


@dataclass(frozen=True, kw_only=True)
class MergeBases:
    """The parsed column. `rows`, `tags` and `values` have one entry per field."""

    is_known: NDArray[np.bool_]  # (row_count,): whether the row has a base
    rows: NDArray[np.int32]
    tags: NDArray[np.uint8]
    values: NDArray[np.int32]

    def get_field(self, tag: str) -> Hashes:
        return self._assign_fields_to_rows(np.flatnonzero(self.tags == ord(tag)))

    def get_cell_hashes(self, name: str) -> Hashes:
        """Return the hash that each row's cell in the column `name` had when it was exported."""
        if name in COLUMN_TAGS:
            return self.get_field(COLUMN_TAGS[name])
        is_name = (self.tags[:-1] == ord(NAME_TAG)) & (self.values[:-1] == hash_column_name(name))
        return self._assign_fields_to_rows(np.flatnonzero(is_name) + 1)

    def get_word_keys(self) -> Hashes:
        high_bits = self.get_field(WORD_TAG) | self.get_field(PROTO_TAG)
        return high_bits << HASH_BITS | self.get_field(WORD_CONTINUATION_TAG)

    def build_proto_mask(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.is_known)), self.rows[self.tags == ord(PROTO_TAG)])

    def build_annotated_mask(self, name: str) -> NDArray[np.bool_]:
        """Mark the rows whose exported cell in the column `name` was the user's annotation."""
        if name not in FLAGGED_COLUMNS:
            return (self.get_cell_hashes(name) > 0) & (self.get_field(FLAGS_TAG) & CUSTOM_FLAG > 0)
        return self.get_field(FLAGS_TAG) & (1 << FLAGGED_COLUMNS.index(name)) > 0

    def _assign_fields_to_rows(self, field_indices: NDArray[np.intp]) -> Hashes:
        values = np.zeros(len(self.is_known), np.int64)
        values[self.rows[field_indices]] = self.values[field_indices]
        return values


def parse_merge_bases(cells: Sequence[str]) -> MergeBases:
    """Parse the column. A malformed cell counts as empty."""
    cells = [cell if VALID_CELL.fullmatch(cell) else "" for cell in map(str.lower, cells)]
    field_counts = np.fromiter(map(len, cells), np.intp, len(cells)) // FIELD_WIDTH
    fields = np.frombuffer("".join(cells).encode(), np.uint8).reshape(-1, FIELD_WIDTH)
    digit_values = np.zeros(256, np.int32)
    digit_values[DIGITS] = np.arange(len(DIGITS))
    values = np.zeros(len(fields), np.int32)
    for digits, shift in zip(fields.T[1:], DIGIT_SHIFTS):
        values |= digit_values[digits] << shift
    return MergeBases(
        is_known=field_counts > 0,
        rows=np.repeat(np.arange(len(cells), dtype=np.int32), field_counts),
        tags=fields[:, 0].copy(),
        values=values,
    )
