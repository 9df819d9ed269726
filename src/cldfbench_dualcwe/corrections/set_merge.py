"""Applying the edits of COGID, COGIDS, the alignments and PATTERNS, which concern whole sets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Origin
from ..cognacy.partition import SetAssignment
from ..errors import UserError
from ..util.formatting import format_truncated_list
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    ALIGNMENT_COLUMNS,
    COGNATE_COLUMN,
    MORPHEME_SETS_COLUMN,
    PATTERN_SEPARATOR,
    PATTERNS_COLUMN,
    Annotations,
    Cells,
    parse_cognate_id,
    parse_morpheme_sets,
)
from .cell_merge import CellMerger, ColumnVersions, Mask
from .proto_forms import iter_proto_columns, keep_proto_cells_in_sets
from .set_labels import Members, translate_labels

type Rows = NDArray[np.intp]


@dataclass(kw_only=True)
class SetMerger:
    """Updates `annotations` and `sets` in place. Both include the file's new words."""

    merger: CellMerger
    versions: dict[str, ColumnVersions]
    edited_rows: dict[str, Rows]  # by column name
    word_rows: Rows  # the rows that stand for a word
    annotations: Annotations
    columns: dict[str, Cells]  # those of `annotations`
    anchors: dict[str, Cells]  # likewise
    sets: SetAssignment
    concept_indices: NDArray[np.integer]
    had_sets: bool  # before this import
    notes: list[str] = field(default_factory=list)

    def apply_edits(self, confirmed_rows: Rows) -> None:
        old_labels = self.sets.labels.copy()
        if COGNATE_COLUMN in self.versions:
            self._apply_word_sets(confirmed_rows)
        if MORPHEME_SETS_COLUMN in self.versions:
            self._apply_morpheme_sets(confirmed_rows)
        # An alignment is meaningless in another set.
        is_moved = self._find_moved_forms(old_labels)
        for columns in (self.columns, self.anchors):
            for name in columns.keys() & {ALIGNMENT_COLUMN, PATTERNS_COLUMN}:
                columns[name][is_moved] = ""
        keep_proto_cells_in_sets(self.annotations, old_labels, self.sets.labels)
        if ALIGNMENT_COLUMN in self.versions and len(confirmed_rows):
            self._anchor_confirmed_alignments(confirmed_rows)
        for name in self.edited_rows.keys() & ALIGNMENT_COLUMNS:
            self._apply_alignments(name)
        if PATTERNS_COLUMN in self.edited_rows:
            self._apply_patterns()
        for column in iter_proto_columns(self.annotations):
            forms = np.flatnonzero(self.columns[column.format_name()] != "")
            if column.morpheme_number:
                self._anchor_morpheme_sets(_parse_labels(self.sets.morpheme_cells[forms]))
            else:
                self._anchor_word_sets(self.sets.labels[forms])

    def _find_moved_forms(self, old_labels: NDArray[np.int64]) -> Mask:
        """Mark the forms that have changed their set, which is not so if it was only renumbered."""
        labels = self.sets.labels
        is_moved = labels != old_labels
        for old, new in set(zip(old_labels[is_moved].tolist(), labels[is_moved].tolist())):
            if np.array_equal(old_labels == old, labels == new):
                is_moved[labels == new] = False
        return is_moved

    def _get_cells(self, columns: dict[str, Cells], name: str) -> Cells:
        return columns.setdefault(name, np.full(len(self.sets.labels), "", object))

    def _map_to_forms[T: np.generic](self, values: NDArray[T], default: object = 0) -> NDArray[T]:
        """Convert one value per row to one per form."""
        by_form = np.full(len(self.sets.labels), default, values.dtype)
        by_form[self.merger.form_indices[self.word_rows]] = values[self.word_rows]
        return by_form

    def _build_form_mask(self, rows: Rows | None) -> Mask:
        mask = np.zeros(len(self.sets.labels), bool)
        mask[self.merger.form_indices[rows if rows is not None else []]] = True
        return mask

    def _find_freely_numbered(self, name: str) -> Mask:
        """Mark the forms whose row was exported before the run had sets in the column `name`."""
        file = self.merger.file
        if file.bases.is_known.any():
            is_free = not self.versions[name].base_hashes.any()
        else:
            is_free = not (self.had_sets or file.is_former_export.any())
        return np.full(len(self.sets.labels), is_free)

    def _apply_word_sets(self, confirmed_rows: Rows) -> None:
        sets = self.sets
        column = self.versions[COGNATE_COLUMN]
        label_by_cell = {cell: parse_cognate_id(cell) for cell in set(column.values)}
        is_edited = self._build_form_mask(self.edited_rows.get(COGNATE_COLUMN))
        is_confirmed = self._build_form_mask(confirmed_rows)
        members = Members(
            current_labels=sets.labels.copy(),
            file_labels=self._map_to_forms(
                np.array([label_by_cell[cell] for cell in column.values])
            ),
            concept_indices=self.concept_indices,
            is_edited=is_edited,
            is_outdated=self._map_to_forms(self.merger.build_outdated_mask(COGNATE_COLUMN)),
            is_movable=sets.origins == Origin.AUTOMATIC,
            is_requested=is_confirmed,
            is_numbered_freely=self._find_freely_numbered(COGNATE_COLUMN),
        )
        translation = translate_labels(members)
        self._require_known_labels(members, translation.unwitnessed_members)
        self._describe_renumbering(COGNATE_COLUMN, translation.renumbered)
        is_judged = is_edited | is_confirmed
        sets.labels[:] = translation.labels
        sets.origins[is_judged] = np.where(sets.labels[is_judged], Origin.USER, Origin.NONE)
        sets.confidence[is_judged] = np.nan
        self.annotations.cognate_ids[is_judged] = sets.labels[is_judged]
        if COGNATE_COLUMN in self.anchors:
            anchors = self.anchors[COGNATE_COLUMN]
            anchors[is_judged] = ""
            anchors[anchors != ""] = sets.labels[anchors != ""].astype(str)
        self._anchor_word_sets(np.array(translation.affected_labels, np.int64))

    def _require_known_labels(self, members: Members, unwitnessed_forms: list[int]) -> None:
        """Refuse a label that names a set outside the file, if the run has renumbered its sets."""
        column = self.versions[COGNATE_COLUMN]
        has_base = self._map_to_forms(self.merger.has_base & (column.base_hashes > 0))
        is_stable = has_base & self._map_to_forms(column.base_hashes == column.current_hashes)
        is_renumbered = ~np.isin(self.concept_indices, self.concept_indices[is_stable])
        is_absent = ~self._build_form_mask(self.word_rows)
        is_ambiguous = has_base & is_renumbered & (members.file_labels <= len(is_absent))
        is_ambiguous &= np.isin(self.concept_indices, self.concept_indices[is_absent])
        is_ambiguous &= ~self._map_to_forms(column.is_annotated)
        if forms := [index for index in unwitnessed_forms if is_ambiguous[index]]:
            rows = self.word_rows[np.isin(self.merger.form_indices[self.word_rows], forms)]
            raise UserError(
                f"{self.merger.file.path}: the COGID in {self.merger.file.describe_rows(rows)} "
                "is in no other row, and the run has renumbered its sets since the export. "
                "Keep all rows of the concept in the file."
            )

    def _describe_renumbering(self, name: str, renumbered: dict[int, int]) -> None:
        if renumbered:
            changes = format_truncated_list(
                [f"{old} is now {new}" for old, new in renumbered.items()]
            )
            self.notes.append(f"Another set of the run had your new {name}, so {changes}.")

    def _anchor_word_sets(self, labels: NDArray[np.int64]) -> None:
        is_anchored = np.isin(self.sets.labels, labels[labels > 0]) & (
            self.annotations.cognate_ids == 0
        )
        if is_anchored.any():
            cells = self._get_cells(self.anchors, COGNATE_COLUMN)
            cells[is_anchored] = self.sets.labels[is_anchored].astype(str)

    def _apply_morpheme_sets(self, confirmed_rows: Rows) -> None:
        name = MORPHEME_SETS_COLUMN
        is_edited = self._build_form_mask(self.edited_rows.get(name))
        is_confirmed = self._build_form_mask(confirmed_rows)
        if not (is_edited | is_confirmed).any():
            return
        current_cells = self.sets.morpheme_cells
        file_cells = self._map_to_forms(self.versions[name].values, "")
        is_withdrawn = is_edited & (file_cells == "")
        # The file's segmentation holds in an edited row, and the run's in any other.
        is_parallel = np.array(
            [len(a.split()) == len(b.split()) for a, b in zip(file_cells, current_cells)]
        )
        blanks = np.array(
            [
                " ".join("0" * len(cell.split()))
                for cell in np.where(is_edited, file_cells, current_cells)
            ],
            object,
        )
        current = parse_morpheme_sets(
            np.where(is_parallel | ~is_edited, current_cells, blanks).tolist()
        )
        in_file = parse_morpheme_sets(
            np.where(is_parallel | is_edited, file_cells, blanks).tolist()
        )
        forms = np.repeat(np.arange(len(current_cells)), current.counts)
        is_judged = self.annotations.build_column_mask(name)
        is_changed = is_edited[forms] & (in_file.set_ids != current.set_ids)
        translation = translate_labels(
            Members(
                current_labels=current.set_ids,
                file_labels=in_file.set_ids,
                concept_indices=self.concept_indices[forms],
                is_edited=is_changed,
                is_outdated=self._map_to_forms(self.merger.build_outdated_mask(name))[forms],
                is_movable=~is_judged[forms] & (self.sets.origins[forms] != Origin.DATASET),
                is_requested=(is_confirmed | is_edited)[forms],
                is_numbered_freely=self._find_freely_numbered(name)[forms],
            )
        )
        self._describe_renumbering(name, translation.renumbered)
        labels = translation.labels.astype(str).tolist()
        offsets = [0, *np.cumsum(current.counts).tolist()]
        current_cells[:] = [" ".join(labels[start:end]) for start, end in pairwise(offsets)]
        is_judged = is_edited | is_confirmed
        self._get_cells(self.columns, name)[is_judged] = current_cells[is_judged]
        self._get_cells(self.anchors, name)[is_withdrawn] = ""
        self._anchor_morpheme_sets(set(translation.affected_labels))

    def _anchor_morpheme_sets(self, labels: set[int]) -> None:
        anchors = self._get_cells(self.anchors, MORPHEME_SETS_COLUMN)
        names = set(map(str, labels - {0}))
        for index, cell in enumerate(self.sets.morpheme_cells if names else ()):
            if not names.isdisjoint(cell.split()):
                anchors[index] = cell

    def _find_compatible_rows(self, name: str, rows: Rows) -> list[int]:
        """Find the unedited rows that share a set with `rows`, and are aligned to its width."""
        form_indices = self.merger.form_indices
        alignments = self.versions[name].values

        def iter_widths(row: int) -> Iterator[tuple[int, int]]:
            if name == ALIGNMENT_COLUMN:
                yield self.sets.labels[form_indices[row]], len(alignments[row].split())
            else:
                labels = map(int, self.sets.morpheme_cells[form_indices[row]].split())
                yield from zip(labels, (len(part.split()) for part in alignments[row].split(" + ")))

        widths = dict(item for row in rows.tolist() for item in iter_widths(row))
        is_outdated = self.merger.build_outdated_mask(name)
        return [
            row
            for row in np.setdiff1d(self.word_rows[~is_outdated[self.word_rows]], rows).tolist()
            if {widths[label] == width for label, width in iter_widths(row) if label in widths}
            == {True}
        ]

    def _anchor_confirmed_alignments(self, rows: Rows) -> None:
        anchors = self._get_cells(self.anchors, ALIGNMENT_COLUMN)
        rows = rows[anchors[self.merger.form_indices[rows]] == ""]
        anchors[self.merger.form_indices[rows]] = self.versions[ALIGNMENT_COLUMN].values[rows]

    def _apply_alignments(self, name: str) -> None:
        """Store the edited alignments, and anchor the others that the user saw them with."""
        rows = self.edited_rows[name]
        values = self.versions[name].values
        form_indices = self.merger.form_indices
        cells = self._get_cells(self.columns, name)
        anchors = self._get_cells(self.anchors, name)
        cells[form_indices[rows]] = values[rows]
        anchors[form_indices[rows]] = ""
        rows = rows[values[rows] != ""]
        if name == ALIGNMENT_COLUMN:
            edited_labels = self.sets.labels[form_indices[rows]]
            self._anchor_word_sets(edited_labels)
            anchors[np.isin(self.sets.labels, edited_labels)] = ""
        else:
            self._anchor_morpheme_sets(_parse_labels(self.sets.morpheme_cells[form_indices[rows]]))
        for row in self._find_compatible_rows(name, rows):
            (cells if cells[form_indices[row]] else anchors)[form_indices[row]] = values[row]

    def _apply_patterns(self) -> None:
        """Store each edited cell with its alignment, and anchor the pattern IDs that it uses."""
        column = self.versions[PATTERNS_COLUMN]
        form_indices = self.merger.form_indices
        alignments = self.versions[ALIGNMENT_COLUMN].values
        rows = self.edited_rows[PATTERNS_COLUMN]
        # EDICTOR copies the patterns of a set to a word that joins it.
        is_unedited = np.isin(np.arange(len(column.values)), np.setdiff1d(self.word_rows, rows))
        labels = self.sets.labels[form_indices]
        set_hashes = set(zip(labels[is_unedited].tolist(), column.hashes[is_unedited].tolist()))
        rows = rows[[(labels[row], column.hashes[row]) not in set_hashes for row in rows]]

        cells = self._get_cells(self.columns, PATTERNS_COLUMN)
        cells[np.isin(self.sets.labels, labels[rows])] = ""
        used_ids = set()
        for row in rows.tolist():
            if column.values[row]:
                cells[form_indices[row]] = (
                    f"{alignments[row]}{PATTERN_SEPARATOR}{column.values[row]}"
                )
                used_ids.update(column.values[row].split())
        self._anchor_word_sets(labels[rows])
        anchors = self._get_cells(self.anchors, PATTERNS_COLUMN)
        used_ids -= {"0", "+"}
        _, first_rows = np.unique(labels[is_unedited], return_index=True)
        for row in np.flatnonzero(is_unedited)[first_rows].tolist():
            if not used_ids.isdisjoint(column.values[row].split()):
                anchors[form_indices[row]] = (
                    f"{alignments[row]}{PATTERN_SEPARATOR}{column.values[row]}"
                )


def _parse_labels(morpheme_cells: Cells) -> set[int]:
    return set(map(int, " ".join(morpheme_cells).split()))
