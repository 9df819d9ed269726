"""An edited wordlist: its cells, their merge bases, and the messages that name its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..readers.annotations import read_named_columns, read_wordlist_header
from ..readers.tables import Table
from ..util.formatting import format_truncated_list
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    COGNATE_COLUMN,
    MARKS_COLUMN,
    MORPHEME_ALIGNMENT_COLUMN,
    Cells,
    parse_cognate_id,
)
from ..wordlist.irregular import extract_marked_tokens, find_marked_rows
from ..wordlist.segments import normalize_boundaries
from .cells import UNMERGED_COLUMNS, normalize_columns, reuse_equal_cells
from .hashing import hash_text
from .merge_base import COLUMN_TAGS, MERGE_BASE_COLUMN, MergeBases, parse_merge_bases
from .words import WORD_COLUMNS

KNOWN_COLUMNS = (*WORD_COLUMNS, *UNMERGED_COLUMNS, *COLUMN_TAGS.keys() - {MARKS_COLUMN})
KEY_COLUMNS = (MERGE_BASE_COLUMN, "FORM_ID", "DOCULECT")
MAX_NAMED_ROWS = 8


@dataclass(frozen=True, kw_only=True)
class EditedFile:
    path: Path
    file_id: int = 0  # the hash of its path, by which a file that is edited further is recognized
    is_in_run: bool = False  # whether it lies in the run's directory
    table: Table
    cells: dict[str, Cells]  # the merged columns that the file has, normalized
    bases: MergeBases

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def is_former_export(self) -> NDArray[np.bool_]:
        """Mark the rows that have generated cells but no base, as exported by release 0.3.0."""
        has_generated_cells = bool(self.table.columns.keys() & {"CONFIDENCE", "BORROWING_SCORE"})
        return ~self.bases.is_known & (has_generated_cells and not self.bases.is_known.any())

    def get_raw_cells(self, name: str) -> Cells:
        """Return a column as read, or empty strings if the file lacks it."""
        return np.array(self.table.columns.get(name) or [""] * len(self), object)

    def describe_rows(self, rows: Iterable[int], details: Sequence[str] = ()) -> str:
        """List rows as in "line 5 (English 'hand')", each followed by its entry of `details`."""
        rows = list(rows)
        descriptions = [""] * len(rows)
        for index, row in enumerate(rows[:MAX_NAMED_ROWS]):
            language, concept, form_id = (
                column[row] if (column := self.table.columns.get(name)) else ""
                for name in ("DOCULECT", "CONCEPT", "FORM_ID")
            )
            name = f"{language} '{concept}'" if language and concept else form_id
            detail = details[index] if details else ""
            line = self.table.locate_row(row).rpartition(", ")[2]
            descriptions[index] = f"{line} ({': '.join(filter(None, [name, detail]))})"
        return format_truncated_list(descriptions, MAX_NAMED_ROWS).replace(" ()", "")


def read_edited_file(path: Path, run_directory: Path, stored_names: Iterable[str]) -> EditedFile:
    """Read a file. `stored_names` are the columns that the run has."""
    names = read_wordlist_header(path, KEY_COLUMNS, [*stored_names, *KNOWN_COLUMNS])
    if not ({MERGE_BASE_COLUMN, "FORM_ID"} & {*names} or {"DOCULECT", "CONCEPT"} <= {*names}):
        raise UserError(
            f"{path} has no column FORM_ID, and not DOCULECT and CONCEPT either. "
            "Edit a copy of the run's lingpy/wordlist.tsv."
        )
    file = read_wordlist_cells(path, names)
    if not len(file):
        raise UserError(f"{path} has no rows.")
    _validate_cognate_ids(file.table)
    is_in_run = path.resolve().is_relative_to(run_directory.resolve())
    location = path.resolve().relative_to(run_directory.resolve()) if is_in_run else path.resolve()
    return replace(file, file_id=hash_text(ascii(location.as_posix())), is_in_run=is_in_run)


def read_wordlist_cells(path: Path, names: list[str]) -> EditedFile:
    table = read_named_columns(path, names)
    bases = parse_merge_bases(table.columns.get(MERGE_BASE_COLUMN) or [""] * len(table))
    for name in table.columns.keys() & {"ID", MERGE_BASE_COLUMN}:
        table.columns[name] = [""] * len(table)  # frees cells that are not read again
    columns = dict(table.columns)
    if "TOKENS" in columns:
        columns["TOKENS"] = normalize_boundaries(columns["TOKENS"])
    cells = {
        name: reuse_equal_cells(np.array(column.tolist(), object), columns.get(name))
        for name, column in normalize_columns(columns).items()
    }
    _collect_alignment_marks(cells, table, bases)
    return EditedFile(path=path, table=table, cells=cells, bases=bases)


def _validate_cognate_ids(table: Table) -> None:
    cells = table.columns.get(COGNATE_COLUMN, [])
    for cell in dict.fromkeys(cells):
        if parse_cognate_id(cell) is None:
            location = table.locate_row(cells.index(cell))
            raise UserError(f"{location}: COGID {cell!r} is not an integer.")


def _collect_alignment_marks(cells: dict[str, Cells], table: Table, bases: MergeBases) -> None:
    """Take a row's marks from its alignment, if they were changed there and not in TOKENS."""
    base_hashes = bases.get_cell_hashes(MARKS_COLUMN)
    for name in table.columns.keys() & {ALIGNMENT_COLUMN, MORPHEME_ALIGNMENT_COLUMN}:
        alignments = table.columns[name]
        rows = set(find_marked_rows(alignments))
        if name == ALIGNMENT_COLUMN and "TOKENS" in cells:  # marks are exported in both
            rows.update(np.flatnonzero(base_hashes).tolist())
        for row in rows:
            marks = cells.setdefault(MARKS_COLUMN, np.full(len(table), None, object))
            if alignments[row] and (
                marks[row] is None or hash_text(marks[row]) == base_hashes[row]
            ):
                marks[row] = extract_marked_tokens(alignments[row])
