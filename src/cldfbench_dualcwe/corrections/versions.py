"""Assembly of the three versions of each column: the file's, the base and the run's."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..util.string_column import StringColumn
from ..wordlist.annotations import (
    ALIGNMENT_COLUMNS,
    COGNATE_COLUMN,
    LOAN_COLUMN,
    MARKS_COLUMN,
    MORPHEME_SETS_COLUMN,
    PATTERNS_COLUMN,
    Annotations,
    Cells,
)
from ..wordlist.loan_flags import is_loan_cognate_id, parse_loan_denials, parse_loan_flags
from .cell_merge import VOLATILE_COLUMNS, ColumnVersions, Mask, Outcome
from .cells import BORROWING_COLUMN, hash_column, normalize_columns, reuse_equal_cells
from .edited_file import EditedFile
from .hashing import hash_cells
from .merge_base import DETECTED_LOAN_COLUMN, MORPHEME_TAG
from .proto_forms import ProtoColumn
from .row_matching import RowMatches
from .words import WORD_COLUMNS, Word

# In the row of a proto-form, these only say which set it belongs to, or follow from the set.
PROTO_KEY_COLUMNS = (
    *("DOCULECT", "CONCEPT", COGNATE_COLUMN, MORPHEME_SETS_COLUMN, PATTERNS_COLUMN),
    *(MARKS_COLUMN, DETECTED_LOAN_COLUMN),
)


@dataclass(frozen=True, kw_only=True)
class VersionBuilder:
    file: EditedFile
    matches: RowMatches
    is_proto: Mask
    exported: Mapping[str, StringColumn]  # the run's columns by name, without the proto-forms
    words: list[Word]
    annotations: Annotations
    is_added: Mask  # by form
    was_imported: bool  # whether the run has imported a file from this path before

    def iter_versions(self) -> Iterator[ColumnVersions]:
        yield from self._iter_word_versions()
        for name, values in self.file.cells.items():
            if name not in (*WORD_COLUMNS, LOAN_COLUMN, DETECTED_LOAN_COLUMN):
                yield self._qualify_former_export(self._build_versions(name, values))
        yield self._build_loan_versions()
        yield from self._iter_proto_versions()

    @cached_property
    def _current_columns(self) -> dict[str, StringColumn]:
        return normalize_columns(self.exported)

    @cached_property
    def _is_matched(self) -> Mask:
        return (self.matches.form_indices >= 0) & ~self.is_proto

    def _select_by_row[T: np.generic](self, values: NDArray[T], default: object) -> NDArray[T]:
        """Take the value of each row's form, or `default` for a row without one."""
        form_indices = self.matches.form_indices
        return np.where(
            form_indices >= 0, values[form_indices.clip(0)], np.array(default, values.dtype)
        )

    def _get_current_cells(self, column: StringColumn | None) -> Cells:
        if column is None:
            return np.full(len(self.file), "", object)
        return self._select_by_row(np.array(column.tolist(), object), "")

    def _build_versions(self, name: str, values: Cells) -> ColumnVersions:
        """`values` may be None where the file says nothing."""
        is_stated = np.not_equal(values, np.array(None))
        values = np.where(is_stated, values, "")
        current_values = self._get_current_cells(self._current_columns.get(name))
        current_values = reuse_equal_cells(current_values, values)
        hashes = hash_column(name, values)
        base_hashes = self.file.bases.get_cell_hashes(name)
        if name in (*VOLATILE_COLUMNS, DETECTED_LOAN_COLUMN):
            # In a copied row, these still describe the word that it was copied from.
            is_copy = self.file.bases.is_known & ~self.matches.has_base
            is_stated &= ~is_copy | (hashes != base_hashes)
        return ColumnVersions(
            name=name,
            values=values,
            is_stated=is_stated & ~self.is_proto,
            hashes=hashes,
            base_hashes=base_hashes,
            current_values=current_values,
            current_hashes=hash_column(name, current_values),
            is_annotated=self._select_by_row(self.annotations.build_column_mask(name), False),
            was_annotated=self.file.bases.build_annotated_mask(name),
        )

    def _iter_word_versions(self) -> Iterator[ColumnVersions]:
        matches = self.matches
        is_new = matches.form_indices < 0
        is_added = is_new | self._select_by_row(self.is_added, False)
        for position, name in enumerate(WORD_COLUMNS):
            if name not in self.file.cells:
                continue
            values = np.array([word[position] for word in matches.words], object)
            current_cells = np.array([word[position] for word in self.words], object)
            current_values = self._select_by_row(current_cells, "")
            base_values = np.array([word[position] for word in matches.base_words], object)
            if ((values == current_values) & (values == base_values)).all():
                continue
            yield ColumnVersions(
                name=name,
                values=values,
                is_stated=~self.is_proto,
                hashes=hash_cells(values),
                base_hashes=hash_cells(base_values),
                current_values=current_values,
                current_hashes=hash_cells(current_values),
                is_annotated=~is_new,  # the run's word is never generated
                was_annotated=np.zeros(len(self.file), bool),
                is_doubtful=~(is_new | (is_added & self.file.bases.is_known.any())),
                doubtful_outcome=Outcome.UNVERIFIED,
            )

    def _is_unchanged(self, name: str) -> Mask:
        """Compare a generated column of numbers with the run's."""
        current_cells = self._get_current_cells(self.exported.get(name))
        return np.array(
            [
                first == second or _parse_number(first) == _parse_number(second)
                for first, second in zip(self.file.get_raw_cells(name), current_cells)
            ]
        )

    def _qualify_former_export(self, column: ColumnVersions) -> ColumnVersions:
        """Judge by the generated columns whether an export without bases is the run's latest."""
        if not self.file.is_former_export.any():
            return column
        is_equal = column.hashes == column.current_hashes
        is_renumbered = 2 * is_equal[self._is_matched].sum() < self._is_matched.sum()
        is_outdated = ~self._is_unchanged("CONFIDENCE") & self._is_matched
        if column.name == PATTERNS_COLUMN:
            is_doubtful = is_renumbered or self.was_imported or bool(is_outdated.any())
            return replace(column, is_doubtful=is_doubtful, doubtful_outcome=Outcome.IGNORED)
        is_outdated &= not self.was_imported
        if column.name == COGNATE_COLUMN and is_renumbered:
            column = replace(column, is_stated=column.is_stated & ~_find_renumbered_rows(column))
        if column.name == MORPHEME_SETS_COLUMN:
            is_outdated |= is_renumbered
        if column.name in (COGNATE_COLUMN, MORPHEME_SETS_COLUMN, *ALIGNMENT_COLUMNS):
            return replace(column, is_doubtful=is_outdated)
        return column

    def _build_loan_versions(self) -> ColumnVersions:
        """Fold the other loan flags into LOAN: BORROWING, BORROWED and a negative COGID."""
        file = self.file
        values = file.cells.get(LOAN_COLUMN, np.full(len(file), None, object))
        loan = self._build_versions(LOAN_COLUMN, values)
        implied = np.full(len(file), "", object)
        if DETECTED_LOAN_COLUMN in file.cells:
            is_borrowed = parse_loan_flags(file.cells[DETECTED_LOAN_COLUMN])
            is_edited = self.find_edited_detections(is_reliable=True)
            implied[is_edited] = np.where(is_borrowed[is_edited], "true", "false")
        implied[list(map(is_loan_cognate_id, file.get_raw_cells(COGNATE_COLUMN)))] = "true"
        borrowing = file.get_raw_cells(BORROWING_COLUMN)
        implied = np.where(
            parse_loan_flags(borrowing) | parse_loan_denials(borrowing), borrowing, implied
        )

        is_loan_edited = (
            loan.is_stated
            & (loan.values != "")
            & (
                loan.hashes
                != np.where(self.matches.has_base, loan.base_hashes, loan.current_hashes)
            )
        )
        is_redundant = (loan.current_values != "") & (
            parse_loan_flags(loan.current_values) == parse_loan_flags(implied)
        )
        is_implied = (implied != "") & ~is_loan_edited
        implied = np.where(is_redundant, loan.current_values, implied)
        if not is_implied.any():
            return loan
        return self._build_versions(LOAN_COLUMN, np.where(is_implied, implied, values))

    def find_edited_detections(self, *, is_reliable: bool) -> Mask:
        """Mark the changed cells of BORROWED that are surely edits, or else the others."""
        if DETECTED_LOAN_COLUMN not in self.file.cells:
            return np.zeros(len(self.file), bool)
        column = self._build_versions(DETECTED_LOAN_COLUMN, self.file.cells[DETECTED_LOAN_COLUMN])
        has_base = self.matches.has_base
        is_different = column.hashes != np.where(
            has_base, column.base_hashes, column.current_hashes
        )
        is_current = not self.file.is_former_export.any() or (
            "BORROWING_SCORE" in self.file.table.columns
            and bool(self._is_unchanged("BORROWING_SCORE")[self._is_matched].all())
        )
        return is_different & column.is_stated & ((has_base | is_current) == is_reliable)

    def _iter_proto_versions(self) -> Iterator[ColumnVersions]:
        file = self.file
        rows = np.flatnonzero(self.is_proto & self.matches.has_base)
        doculects = file.get_raw_cells("DOCULECT")
        morpheme_numbers = file.bases.get_field(MORPHEME_TAG)
        for doculect, number in sorted(set(zip(doculects[rows], morpheme_numbers[rows].tolist()))):
            is_stated = self.is_proto & (doculects == doculect) & (morpheme_numbers == number)
            for name in (name for name in file.cells if name not in PROTO_KEY_COLUMNS):
                stored_name = ProtoColumn(doculect, number, name).format_name()
                current_values = self._select_by_row(self.annotations.get_column(stored_name), "")
                values = np.where(is_stated, file.cells[name], "")
                yield ColumnVersions(
                    name=stored_name,
                    values=values,
                    is_stated=is_stated & self.matches.has_base,
                    hashes=hash_column(name, values),
                    base_hashes=file.bases.get_cell_hashes(name),
                    current_values=current_values,
                    current_hashes=hash_column(name, current_values),
                    is_annotated=current_values != "",
                    was_annotated=np.zeros(len(file), bool),
                )


def _parse_number(cell: str) -> float | str:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return cell


def _find_renumbered_rows(column: ColumnVersions) -> Mask:
    """Mark the rows that agree with the run, once each label is paired with its likeliest one."""
    pairs = list(zip(column.hashes.tolist(), column.current_hashes.tolist()))
    current_by_label: dict[int, int] = {}
    paired_labels = set()
    for (label, current), _ in Counter(pairs).most_common():
        if label and current and label not in current_by_label and current not in paired_labels:
            current_by_label[label] = current
            paired_labels.add(current)
    return np.array([current_by_label.get(label) == current for label, current in pairs])
