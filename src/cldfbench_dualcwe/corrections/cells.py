"""The cells of a wordlist that take part in the merge, in a form that can be compared."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..util.string_column import TERMINATOR_BYTE, StringColumn, decode_strings
from ..wordlist.annotations import (
    ALIGNMENT_COLUMNS,
    COGNATE_COLUMN,
    LOAN_COLUMN,
    MARKS_COLUMN,
    MAX_COGNATE_ID_DIGITS,
    PATTERNS_COLUMN,
    Annotations,
    Cells,
    parse_cognate_id,
)
from ..wordlist.identifiers import normalize_text
from ..wordlist.irregular import find_marked_rows, strip_marks, strip_token_marks
from ..wordlist.loan_flags import parse_loan_flags
from ..wordlist.model import Wordlist
from ..wordlist.segments import normalize_boundaries
from .hashing import Hashes, hash_cells
from .merge_base import DETECTED_LOAN_COLUMN, MERGE_BASE_COLUMN

CHECK_COLUMN = "CHECK"
BORROWING_COLUMN = "BORROWING"  # EDICTOR's name for LOAN
# An edit of these columns has no effect, or is not merged as a cell.
UNMERGED_COLUMNS = (
    *("ID", "FORM_ID", "CONFIDENCE", "BORROWING_SCORE", "BORID", "GLOTTOCODE", "CONCEPTICON_ID"),
    *("EXPERT_COGID", "IRREGULAR", CHECK_COLUMN, BORROWING_COLUMN, MERGE_BASE_COLUMN),
)


def normalize_columns(columns: Mapping[str, Iterable[str]]) -> dict[str, StringColumn]:
    """Select the merged columns, and move the marks of irregular segments to their own column."""
    cells = {
        name: StringColumn.from_strings(column)
        for name, column in columns.items()
        if name not in UNMERGED_COLUMNS
    }
    if "TOKENS" in cells:
        tokens = cells["TOKENS"]
        marked_rows, entries = find_marked_rows(tokens), np.zeros(len(tokens), np.intp)
        entries[marked_rows] = 1 + np.arange(len(marked_rows))
        marks = StringColumn.from_strings(["", *(tokens[row] for row in marked_rows)])
        cells[MARKS_COLUMN] = marks.select_rows(entries)
        cells["TOKENS"] = tokens.map_entries(tokens.find_entries_containing("!"), strip_token_marks)
    for name in cells.keys() & ALIGNMENT_COLUMNS:
        cells[name] = cells[name].map_entries(cells[name].find_entries_containing("!"), strip_marks)
    return cells


def reuse_equal_cells(cells: Cells, others: Sequence[str] | Cells | None) -> Cells:
    """Return `cells`, with the objects of `others` wherever they are equal, to save memory."""
    if others is None:
        return cells
    others = np.asarray(others, object)
    return np.where(cells == others, others, cells)


def get_marked_tokens(wordlist: Wordlist, *layers: Annotations | None) -> dict[int, str]:
    """Return the segments of the forms that have or had an irregular one, by form index.

    Each of `layers` overrides the earlier ones and the wordlist's own marks.
    """
    segments = wordlist.forms.segments
    rows = find_marked_rows(wordlist.forms.get_text_column("segments"))
    marked_tokens = dict(zip(rows, normalize_boundaries(segments[rows])))
    for annotations in filter(None, layers):
        rows = np.flatnonzero(annotations.build_column_mask(MARKS_COLUMN)).tolist()
        for row, tokens in zip(rows, normalize_boundaries(segments[rows])):
            cell = annotations.columns[MARKS_COLUMN][row]
            if normalize_text(strip_token_marks(cell)) == normalize_text(strip_token_marks(tokens)):
                marked_tokens[row] = cell
    return marked_tokens


def hash_column(name: str, cells: Iterable[str]) -> Hashes:
    """Hash cells so that different spellings of one value in the column `name` are equal."""
    column = StringColumn.from_strings(cells)
    if name == DETECTED_LOAN_COLUMN:
        is_loan = parse_loan_flags(decode_strings(column.data))
        return is_loan[column.entry_indices].astype(np.int64)
    if name == COGNATE_COLUMN:
        return hash_cells(column.map_entries(_find_irregular_ids(column), _normalize_cognate_id))
    if name == PATTERNS_COLUMN:
        return hash_cells(_blank_trailing_zeros(column))
    if name == LOAN_COLUMN:  # spreadsheets turn true into TRUE
        return hash_cells(map(str.lower, decode_strings(column.data)))[column.entry_indices]
    return hash_cells(column)


def _find_irregular_ids(column: StringColumn) -> NDArray[np.intp]:
    """Find the entries that are not a short positive integer in its plain form."""
    data, offsets = np.frombuffer(column.data, np.uint8), column.offsets
    non_digit_counts = np.add.reduceat(
        (data < ord("0")) | (data > ord("9")), offsets[:-1], dtype=int
    )
    is_long = np.diff(offsets) > MAX_COGNATE_ID_DIGITS
    # Every entry ends with a terminator.
    return np.flatnonzero((non_digit_counts > 1) | (data[offsets[:-1]] == ord("0")) | is_long)


def _normalize_cognate_id(cell: str) -> str:
    return str(parse_cognate_id(cell.strip()) or "")


def _blank_trailing_zeros(column: StringColumn) -> StringColumn:
    """Undo that EDICTOR appends zeros when an alignment grows, and writes + for a boundary."""
    data = np.frombuffer(column.data.replace(b"+", b"0"), np.uint8).copy()
    is_terminator = data == TERMINATOR_BYTE
    # A token includes the delimiter that follows it.
    token_ends = np.flatnonzero(is_terminator | (data == ord(" "))) + 1
    token_lengths = np.diff(token_ends, prepend=0)
    is_zero = token_lengths - 1 <= (data[token_ends - 2] == ord("0"))
    counts = np.cumsum(~is_zero)
    last_tokens = np.flatnonzero(is_terminator[token_ends - 1])
    is_trailing = is_zero & (counts == counts[last_tokens].repeat(np.diff(last_tokens, prepend=-1)))
    data[(token_ends - 2)[is_trailing & (token_lengths == 2)]] = ord(" ")
    return replace(column, data=data.tobytes())
