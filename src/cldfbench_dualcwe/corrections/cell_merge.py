"""The three-way comparison of a file's cells with their base and with the run."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..readers.error_cells import ERROR_VALUE
from ..wordlist.annotations import ALIGNMENT_COLUMNS, PATTERNS_COLUMN, Cells
from .edited_file import EditedFile
from .hashing import Hashes, hash_column_name
from .history import EditHistory, LogEntry
from .merge_base import REVISION_TAG

# The exported cells of these columns change without an edit, as other words are aligned to them.
VOLATILE_COLUMNS = (*ALIGNMENT_COLUMNS, PATTERNS_COLUMN)

type Mask = NDArray[np.bool_]
type Preference = Literal["file", "run"]  # the side that wins a conflict


class Outcome(Enum):
    APPLIED = auto()
    REPLACES = auto()  # applied over an annotation that the file's author may not have seen
    REPEATED = auto()  # it was imported before, and still holds
    SUPERSEDED = auto()  # it was imported before, and has been edited again since
    CONFLICT = auto()
    OVERRULED = auto()  # a conflict in which the run is preferred
    UNVERIFIED = auto()  # without a base, it may be outdated rather than edited
    IGNORED = auto()  # likewise, and it cannot be applied on request either
    UNDONE = auto()  # imported from this path before, and now as exported again


@dataclass(frozen=True, kw_only=True)
class ColumnVersions:
    """The three versions of a column, with one entry per row of the file."""

    name: str
    values: Cells  # in the file
    is_stated: Mask  # false where the file has no cell for the row
    hashes: Hashes
    base_hashes: Hashes  # valid for the rows that have a base
    current_values: Cells  # as the run would export them now
    current_hashes: Hashes
    is_annotated: Mask  # whether the current value is the user's
    was_annotated: Mask  # whether the base was
    # For the rows without a base: whether a difference from the run may have another cause than
    # an edit, and what is done then.
    is_doubtful: Mask | bool = False
    doubtful_outcome: Outcome = Outcome.CONFLICT


class MergedCell(NamedTuple):
    row: int
    column: ColumnVersions


@dataclass
class CellMerger:
    """Classifies the differing cells, column by column. `form_indices` is by row."""

    file: EditedFile
    form_indices: NDArray[np.intp]
    has_base: Mask
    history: EditHistory
    preference: Preference | None
    cells: dict[Outcome, list[MergedCell]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        revisions = self.history.find_revisions(self.file.bases.get_field(REVISION_TAG))
        self.is_foreign = self.has_base & (revisions < 0)  # exported by another run
        self.base_revisions = np.where(self.has_base, revisions.clip(0), 0)
        self.is_continued_file = False  # whether it still has an edit that was imported from it
        self.was_imported = bool((self.history.get_log_field("file") == self.file.file_id).any())
        self._changed_since_export: dict[str, Mask] = {}

    def compare_column(self, column: ColumnVersions) -> None:
        entries_by_form = self._group_entries(column.name)
        has_entries = np.isin(self.form_indices, list(entries_by_form))
        base_hashes = np.where(self.has_base, column.base_hashes, column.current_hashes)
        is_edited = column.hashes != base_hashes
        # The annotations in another run's export are edits from this run's point of view.
        is_unknown = (self.base_revisions == 0) & ~column.is_annotated & ~has_entries
        is_edited |= self.has_base & column.was_annotated & (self.is_foreign | is_unknown)
        is_changed = np.zeros(len(self.file), bool)
        is_relevant = column.is_stated & (self.form_indices >= 0) & (is_edited | has_entries)
        for row in np.flatnonzero(is_relevant).tolist():
            entries = entries_by_form.get(int(self.form_indices[row]), [])
            unseen = [entry for entry in entries if entry.revision > self.base_revisions[row]]
            is_changed[row] = bool(unseen) and unseen[-1].value != column.hashes[row]
            if not is_edited[row]:
                outcome = (
                    Outcome.UNDONE if is_changed[row] and self._is_own(unseen[-1], row) else None
                )
            elif self.has_base[row]:
                outcome = self._classify_edit(column, row, unseen)
            else:
                outcome = self._classify_difference(column, row, entries)
            if outcome:
                self.cells[self._apply_preference(outcome)].append(MergedCell(row, column))
        self._changed_since_export[column.name] = is_changed

    def _group_entries(self, name: str) -> dict[int, list[LogEntry]]:
        entries_by_form = defaultdict(list)
        is_in_column = self.history.get_log_field("column") == hash_column_name(name)
        for entry in map(LogEntry._make, self.history.log[is_in_column].tolist()):
            entries_by_form[entry.form_index].append(entry)
        return entries_by_form

    def _is_own(self, entry: LogEntry, row: int) -> bool:
        """Test whether `entry` was imported from this path, when it held the same export."""
        return entry.file == self.file.file_id and entry.base_revision == self.base_revisions[row]

    def _classify_edit(self, column: ColumnVersions, row: int, unseen: list[LogEntry]) -> Outcome:
        """Classify a cell that differs from its base. `unseen` are its edits since the export."""
        value = column.hashes[row]
        if not unseen:
            current = column.current_hashes[row]
            is_diverged = column.is_annotated[row] and column.name not in VOLATILE_COLUMNS
            if is_diverged and current == value:
                return Outcome.REPEATED
            is_diverged = is_diverged and current != column.base_hashes[row]
            return Outcome.CONFLICT if is_diverged else Outcome.APPLIED
        self.is_continued_file |= any(
            entry.value == value and self._is_own(entry, row) for entry in unseen
        )
        if unseen[-1].value == value:
            return Outcome.REPEATED
        if self._is_own(unseen[-1], row):
            return Outcome.APPLIED
        if any(entry.value == value for entry in unseen):
            return Outcome.SUPERSEDED
        return Outcome.CONFLICT

    def _classify_difference(
        self, column: ColumnVersions, row: int, entries: list[LogEntry]
    ) -> Outcome | None:
        """Classify a cell without a base that differs from the run."""
        value = column.hashes[row]
        if entries and entries[-1].value == value:
            return Outcome.REPEATED
        is_own = bool(entries) and self._is_own(entries[-1], row)
        is_exported = self.file.is_former_export[row] or self.file.bases.is_known.any()
        is_blank = not value and (column.values[row] == "" or self.file.bases.is_known.any())
        if is_blank and (not column.is_annotated[row] or (is_exported and entries and not is_own)):
            return None
        if value and any(value in (entry.value, entry.replaced_value) for entry in entries):
            return Outcome.SUPERSEDED if is_exported else Outcome.CONFLICT
        if is_blank and not is_own:
            return Outcome.UNVERIFIED
        if np.broadcast_to(column.is_doubtful, len(self.file))[row]:
            return column.doubtful_outcome
        if not column.is_annotated[row] or is_own:
            return Outcome.APPLIED
        # A row with a CONFIDENCE was exported before its word was annotated.
        was_automatic = self.file.table.columns.get("CONFIDENCE", {row: ""})[row]
        return Outcome.CONFLICT if was_automatic else Outcome.REPLACES

    def _apply_preference(self, outcome: Outcome) -> Outcome:
        if self.preference == "file" and outcome in (Outcome.CONFLICT, Outcome.UNVERIFIED):
            return Outcome.APPLIED
        if self.preference == "run" and outcome in (Outcome.CONFLICT, Outcome.REPLACES):
            return Outcome.OVERRULED
        return outcome

    def resolve_edits(self) -> list[MergedCell]:
        """Return the cells to apply, after all columns. Raises a `UserError` on a conflict."""
        # Otherwise, the path may hold another copy of the export, in which nothing was undone.
        if self.is_continued_file or self.file.is_in_run or self.preference == "file":
            self.cells[Outcome.APPLIED] += self.cells.pop(Outcome.UNDONE, [])
        if conflicts := self.cells[Outcome.CONFLICT]:
            raise UserError(
                f"{self.file.path} conflicts with the run in {self.describe_cells(conflicts)}. "
                "Nothing was imported. Make the cells agree, or choose with --prefer file or "
                "--prefer run."
            )
        edits = self.cells[Outcome.APPLIED] + self.cells[Outcome.REPLACES]
        if errors := [
            cell for cell in edits if ERROR_VALUE.fullmatch(cell.column.values[cell.row])
        ]:
            raise UserError(
                f"{self.file.path} has a spreadsheet's error value in "
                f"{self.describe_cells(errors)}. Nothing was imported."
            )
        return edits

    def build_outdated_mask(self, name: str) -> Mask:
        """Mark the rows whose cell in the column `name` was edited elsewhere since the export."""
        return self._changed_since_export.get(name, np.zeros(len(self.file), bool))

    def create_log_entries(self, edits: list[MergedCell]) -> list[LogEntry]:
        name_hashes = {name: hash_column_name(name) for name in self._changed_since_export}
        return [
            LogEntry(
                form_index=self.form_indices[row],
                column=name_hashes[column.name],
                value=column.hashes[row],
                replaced_value=column.current_hashes[row],
                revision=self.history.revision + 1,
                base_revision=self.base_revisions[row],
                file=self.file.file_id,
            )
            for row, column in edits
        ]

    def describe_cells(self, cells: list[MergedCell]) -> str:
        cells = sorted(cells, key=lambda cell: cell.row)
        details = [
            f"{column.name.rpartition('\t')[2].lstrip('!')} {column.values[row]!r} in the file, "
            f"{column.current_values[row]!r} in the run"
            for row, column in cells
        ]
        return self.file.describe_rows([cell.row for cell in cells], details)
