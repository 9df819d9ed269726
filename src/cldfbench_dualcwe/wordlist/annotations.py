"""The user's annotations of forms: cognate sets, alignments, loan flags and custom columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..util.string_column import StringColumn
from ..util.tokenization import tokenize_strings

COGNATE_COLUMN = "COGID"
MORPHEME_SETS_COLUMN = "COGIDS"
ALIGNMENT_COLUMN = "ALIGNMENT"
MORPHEME_ALIGNMENT_COLUMN = "MORPHEME_ALIGNMENT"
PATTERNS_COLUMN = "PATTERNS"  # stored as "alignment|pattern IDs", which survives realignment
PATTERN_SEPARATOR = "|"
MARKS_COLUMN = "!TOKENS"  # the word's segments, with EDICTOR's marks for the irregular ones
LOAN_COLUMN = "LOAN"
# The cells of a set's proto-form are stored on one of its words, under names with this prefix.
PROTO_PREFIX = "*"
PROTO_TAG = "p"  # begins the MERGE_BASE of an exported proto-form
ALIGNMENT_COLUMNS = (ALIGNMENT_COLUMN, MORPHEME_ALIGNMENT_COLUMN)
# These are inputs of the analysis, whose results are exported in their place.
ANALYZED_COLUMNS = (MORPHEME_SETS_COLUMN, *ALIGNMENT_COLUMNS, PATTERNS_COLUMN, MARKS_COLUMN)
MAX_COGNATE_ID_DIGITS = 9

type Cells = NDArray[np.object_]


@dataclass(frozen=True)
class Annotations:
    """Arrays of shape (form_count,). They cannot be recomputed, so no command may discard them."""

    cognate_ids: NDArray[np.int64]  # the COGID, or 0 if the form has none
    columns: Mapping[str, Cells]  # the user's cells verbatim, by column name
    is_by_word: bool = False  # whether the user corrected whole words rather than morphemes
    # Generated cells that an edit refers to, such as the COGID of the set that a word was moved
    # into. They are held constant, but do not count as the user's.
    anchors: Mapping[str, Cells] = field(default_factory=dict)

    @classmethod
    def create_empty(cls, form_count: int) -> Self:
        return cls(cognate_ids=np.zeros(form_count, np.int64), columns={})

    def get_column(self, name: str) -> Cells:
        """Return a column, or empty strings if it is absent."""
        return self._get_cells(self.columns, name)

    def get_anchors(self, name: str) -> Cells:
        return self._get_cells(self.anchors, name)

    def get_constant_cells(self, name: str) -> Cells:
        """Return the user's cells, and the anchors where those are empty."""
        cells = self.get_column(name)
        return np.where(cells == "", self.anchors[name], cells) if name in self.anchors else cells

    def _get_cells(self, columns: Mapping[str, Cells], name: str) -> Cells:
        return columns[name] if name in columns else np.full(len(self.cognate_ids), "", object)

    def get_custom_columns(self) -> dict[str, Cells]:
        """Return the columns that are exported verbatim."""
        return {
            name: cells
            for name, cells in self.columns.items()
            if name not in ANALYZED_COLUMNS and not name.startswith(PROTO_PREFIX)
        }

    def build_column_mask(self, name: str) -> NDArray[np.bool_]:
        """Mark the forms that the user has annotated in one column."""
        if name == COGNATE_COLUMN:
            return self.cognate_ids > 0
        if name in self.columns:
            return self.columns[name] != ""
        return np.zeros(len(self.cognate_ids), bool)

    def build_annotated_mask(self) -> NDArray[np.bool_]:
        """Mark the forms that have a cognate ID or a value in any column."""
        return np.any(list(map(self.build_column_mask, [COGNATE_COLUMN, *self.columns])), axis=0)

    def select_rows(self, rows: NDArray[np.integer]) -> Annotations:
        """Copy and reindex the annotations. A row of -1 yields a form without annotations."""
        is_missing = rows < 0

        def select_cells(columns: Mapping[str, Cells]) -> dict[str, Cells]:
            return {name: np.where(is_missing, "", cells[rows]) for name, cells in columns.items()}

        return Annotations(
            cognate_ids=np.where(is_missing, 0, self.cognate_ids[rows]),
            columns=select_cells(self.columns),
            is_by_word=self.is_by_word,
            anchors=select_cells(self.anchors),
        )


def are_annotations_equal(first: Annotations | None, second: Annotations | None) -> bool:
    """Compare cognate IDs and columns. An absent column equals an empty one."""
    if first is None or second is None:
        return first is second
    return np.array_equal(first.cognate_ids, second.cognate_ids) and all(
        np.array_equal(first.get_column(name), second.get_column(name))
        for name in {*first.columns, *second.columns}
    )


class MorphemeSets(NamedTuple):
    counts: NDArray[np.integer]  # the number of set IDs of each form
    set_ids: NDArray[np.int64]  # the set IDs of all forms, concatenated


def parse_morpheme_sets(cells: list[str]) -> MorphemeSets:
    """Parse COGIDS cells. A set with a non-numeric name receives an unused integer ID."""
    if not any(cells):
        return MorphemeSets(counts=np.zeros(len(cells), np.int32), set_ids=np.zeros(0, np.int64))
    sequences, names = tokenize_strings(StringColumn.from_strings(cells))
    id_by_name = {name: set_id for name in names if (set_id := parse_cognate_id(name)) is not None}
    unused_ids = count(max(id_by_name.values(), default=0) + 1)
    id_by_name |= {name: next(unused_ids) for name in sorted(names) if name not in id_by_name}
    set_ids = np.array([id_by_name[name] for name in names], np.int64)
    return MorphemeSets(counts=sequences.lengths, set_ids=set_ids[sequences.values])


def parse_cognate_id(cell: str) -> int | None:
    """Parse a COGID, ignoring LingPy's minus sign for loans and a spreadsheet's ".0".

    Returns 0 for an empty cell, and None for one that is not an integer.
    """
    digits = cell.removeprefix("-").removesuffix(".0") or "0"
    is_valid = digits.isascii() and digits.isdecimal() and len(digits) <= MAX_COGNATE_ID_DIGITS
    return int(digits) if is_valid else None
