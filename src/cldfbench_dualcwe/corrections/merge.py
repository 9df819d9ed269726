"""The merge of an edited wordlist into a run's words, annotations and sets."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Origin
from ..cognacy.partition import SetAssignment
from ..errors import UserError
from ..util.garbage_collection import disable_gc
from ..util.string_column import StringColumn
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    ANALYZED_COLUMNS,
    COGNATE_COLUMN,
    LOAN_COLUMN,
    MARKS_COLUMN,
    MORPHEME_SETS_COLUMN,
    PATTERNS_COLUMN,
    Annotations,
)
from ..wordlist.model import Wordlist
from .cell_merge import CellMerger, MergedCell, Preference
from .cells import CHECK_COLUMN
from .edited_file import EditedFile
from .history import EditHistory, FormerWord
from .merge_base import FLAGS_TAG, UNCHECKED_FLAG
from .proto_forms import keep_proto_cells_in_sets
from .row_matching import ABSENT_WORD, NEW_WORD, match_rows
from .set_merge import SetMerger
from .summary import describe_merge
from .versions import VersionBuilder
from .word_edits import adapt_annotations, edit_words
from .words import WORD_COLUMNS, Word, describe_words, list_words

UNCHECKED_VALUES = ("yes", "true", "?")


@dataclass(frozen=True, kw_only=True)
class MergeOptions:
    confirm: bool = False  # the sets of all rows in the file
    delete_missing: bool = False  # the words that the export had and the file lacks
    preference: Preference | None = None
    had_sets: bool = True  # false if the run's sets were detected only for this import


@dataclass(frozen=True, kw_only=True)
class EditableState:
    """The parts of a run that an import can change."""

    wordlist: Wordlist
    annotations: Annotations
    history: EditHistory
    sets: SetAssignment
    input_columns: Annotations | None


@dataclass(frozen=True, kw_only=True)
class MergeResult:
    state: EditableState | None  # None if the file changes nothing
    notes: list[str]
    edited_columns: set[str]


@disable_gc()
def merge_file(
    file: EditedFile,
    state: EditableState,
    exported: Mapping[str, StringColumn],
    options: MergeOptions,
) -> MergeResult:
    """Apply the cells of `file` that differ from their base. `exported` has the run's own cells.

    Raises a `UserError`, naming the rows, if an edit conflicts with the run.
    """
    return _FileMerger(file, state, exported, options).merge_rows()


class _FileMerger:
    def __init__(
        self,
        file: EditedFile,
        state: EditableState,
        exported: Mapping[str, StringColumn],
        options: MergeOptions,
    ) -> None:
        self.file = file
        self.state = state
        self.options = options
        self.words = list_words(state.wordlist)
        is_unmarked_proto = [cell.startswith("*") for cell in file.get_raw_cells("FORM_ID")]
        self.is_proto = np.where(
            file.bases.is_known, file.bases.build_proto_mask(), is_unmarked_proto
        )
        self.matches = match_rows(
            file,
            self.is_proto,
            wordlist=state.wordlist,
            words=self.words,
            history=state.history,
            is_trusted=options.preference == "file",
        )
        self.form_indices = self.matches.form_indices.copy()
        is_new = self.form_indices == NEW_WORD
        # Without bases, an unknown word may be one that the input no longer has.
        can_add = file.bases.is_known.any() or options.preference == "file"
        self.new_rows = np.flatnonzero(is_new & can_add)
        self.form_indices[self.new_rows] = len(self.words) + np.arange(len(self.new_rows))
        self.word_rows = np.flatnonzero((self.form_indices >= 0) & ~self.is_proto)
        self.merger = CellMerger(
            file, self.form_indices, self.matches.has_base, state.history, options.preference
        )
        self.builder = VersionBuilder(
            file=file,
            matches=self.matches,
            is_proto=self.is_proto,
            exported=exported,
            words=self.words,
            annotations=state.annotations,
            is_added=state.history.is_added,
            was_imported=self.merger.was_imported,
        )
        self.versions = {column.name: column for column in self.builder.iter_versions()}

    def merge_rows(self) -> MergeResult:
        self._require_present_words()
        for column in self.versions.values():
            self.merger.compare_column(column)
        edits = self.merger.resolve_edits()
        rows_by_name = defaultdict(list)
        for row, column in edits:
            rows_by_name[column.name].append(row)
        edited_rows = {name: np.array(rows) for name, rows in rows_by_name.items()}
        confirmed_rows = self._find_confirmed_rows(edited_rows)
        missing_forms = self._find_missing_forms()
        deleted_forms = self._select_deleted_forms(missing_forms)
        notes = describe_merge(
            self.merger,
            edited_rows=edited_rows,
            confirmed_count=len(confirmed_rows),
            new_rows=self.new_rows,
            skipped_rows=np.flatnonzero(self.form_indices == NEW_WORD),
            stale_loan_rows=np.flatnonzero(self.builder.find_edited_detections(is_reliable=False)),
            missing_words=[
                self.words[index] for index in np.setdiff1d(missing_forms, deleted_forms)
            ],
            deleted_words=[self.words[index] for index in deleted_forms],
        )
        state = None
        if edits or len(confirmed_rows) or len(deleted_forms):
            state = self._apply_edits(edits, edited_rows, confirmed_rows, deleted_forms, notes)
        return MergeResult(state=state, notes=notes, edited_columns=set(edited_rows))

    def _require_present_words(self) -> None:
        """Refuse the edits of rows whose word the run does not have."""
        is_edited = self.matches.is_word_edited.copy()
        for column in self.versions.values():
            is_edited |= (
                column.is_stated & self.matches.has_base & (column.hashes != column.base_hashes)
            )
        rows = np.flatnonzero(is_edited & (self.form_indices == ABSENT_WORD))
        if len(rows) and self.options.preference != "run":
            raise UserError(
                f"{self.file.path} has edits of words that the run does not have, in "
                f"{self.file.describe_rows(rows)}. Nothing was imported. Skip them with --prefer "
                "run, or clear their FORM_ID and MERGE_BASE to add them as new words."
            )

    def _find_confirmed_rows(self, edited_rows: Mapping[str, NDArray[np.intp]]) -> NDArray[np.intp]:
        """Find the rows whose unchanged set becomes the user's, by option or by the cell CHECK."""
        file = self.file
        is_confirmed = np.full(len(file), self.options.confirm)
        if CHECK_COLUMN in file.table.columns:
            cells = np.array(list(map(str.lower, file.table.columns[CHECK_COLUMN])), object)
            was_checked = self.matches.has_base & (
                file.bases.get_field(FLAGS_TAG) & UNCHECKED_FLAG == 0
            )
            is_confirmed |= ~np.isin(cells, UNCHECKED_VALUES) & (was_checked | (cells != ""))
        if not is_confirmed.any():
            return np.zeros(0, np.intp)
        if not (column := self.versions.get(COGNATE_COLUMN)):
            raise UserError(f"{file.path} has no column COGID, and so no sets to confirm.")
        is_confirmed &= (column.hashes > 0) & ~column.is_annotated
        is_confirmed &= ~self.merger.build_outdated_mask(COGNATE_COLUMN)
        is_confirmed[edited_rows.get(COGNATE_COLUMN, [])] = False
        return self.word_rows[is_confirmed[self.word_rows]]

    def _find_missing_forms(self) -> NDArray[np.intp]:
        """Find the forms that the file lacks, although they existed when it was exported."""
        is_missing = ~np.isin(np.arange(len(self.words)), self.form_indices[self.word_rows])
        is_missing &= self.state.history.first_revisions <= self._get_export_revision()
        return np.flatnonzero(is_missing)

    def _get_export_revision(self) -> int:
        has_base = self.matches.has_base
        return int(self.merger.base_revisions[has_base].min()) if has_base.any() else 0

    def _select_deleted_forms(self, missing_forms: NDArray[np.intp]) -> NDArray[np.intp]:
        """Select the forms to delete. One that was edited since the export is a conflict."""
        if not self.options.delete_missing:
            return missing_forms[:0]
        history = self.state.history
        is_unseen = history.get_log_field("revision") > self._get_export_revision()
        is_unseen &= history.get_log_field("file") != self.file.file_id
        is_conflict = np.isin(missing_forms, history.get_log_field("form_index")[is_unseen])
        if is_conflict.any() and not self.options.preference:
            words = describe_words(self.words[index] for index in missing_forms[is_conflict])
            raise UserError(
                f"{self.file.path} lacks words that were edited since its export: {words}. "
                "Nothing was imported. Choose with --prefer file or --prefer run."
            )
        return missing_forms[~is_conflict | (self.options.preference == "file")]

    def _apply_edits(
        self,
        edits: list[MergedCell],
        edited_rows: dict[str, NDArray[np.intp]],
        confirmed_rows: NDArray[np.intp],
        deleted_forms: NDArray[np.intp],
        notes: list[str],
    ) -> EditableState:
        form_count = len(self.words)
        rows = np.append(np.arange(form_count), np.full(len(self.new_rows), -1))
        annotations = self.state.annotations.select_rows(rows)
        columns, anchors = dict(annotations.columns), dict(annotations.anchors)
        annotations = replace(annotations, columns=columns, anchors=anchors)
        sets = self.state.sets.select_rows(rows)
        words = self._merge_words(edits)
        changed = {index: word for index, word in words.items() if index < form_count}
        for index, word in changed.items():
            if word.tokens != self.words[index].tokens:
                adapt_annotations(annotations, index, word.tokens)
                if annotations.get_constant_cells(MORPHEME_SETS_COLUMN)[index] == "":
                    sets.morpheme_cells[index] = ""
        self._store_plain_cells(edited_rows, columns, len(rows), words)

        is_deleted = np.isin(np.arange(len(rows)), deleted_forms)
        wordlist = self.state.wordlist
        if words or is_deleted.any():
            added = [words[index] for index in range(form_count, len(rows))]
            wordlist = edit_words(
                wordlist, changed=changed, added=added, is_deleted=is_deleted[:form_count]
            )
        concept_indices = np.full(len(rows), -1)
        concept_indices[~is_deleted] = wordlist.forms.concept
        self._release_moved_words(concept_indices[:form_count], annotations, sets)
        if PATTERNS_COLUMN in edited_rows and ALIGNMENT_COLUMN not in self.versions:
            raise UserError(
                f"{self.file.path} has edited PATTERNS, but no column ALIGNMENT for them."
            )
        set_merger = SetMerger(
            merger=self.merger,
            versions=self.versions,
            edited_rows=edited_rows,
            word_rows=self.word_rows,
            annotations=annotations,
            columns=columns,
            anchors=anchors,
            sets=sets,
            concept_indices=concept_indices,
            had_sets=self.options.had_sets,
        )
        set_merger.apply_edits(confirmed_rows)
        notes += set_merger.notes
        keep_proto_cells_in_sets(annotations, sets.labels, sets.labels * ~is_deleted)

        history = self._extend_history(
            edits, rows, [*changed, *deleted_forms.tolist()], confirmed_rows
        )
        if MORPHEME_SETS_COLUMN in edited_rows or COGNATE_COLUMN in edited_rows:
            annotations = replace(annotations, is_by_word=MORPHEME_SETS_COLUMN not in edited_rows)
        retained_rows = np.flatnonzero(~is_deleted)
        input_columns = self.state.input_columns
        if input_columns and wordlist is not self.state.wordlist:
            input_columns = input_columns.select_rows(rows[retained_rows])
        return EditableState(
            wordlist=wordlist,
            annotations=annotations.select_rows(retained_rows),
            history=history.select_rows(retained_rows),
            sets=sets.select_rows(retained_rows),
            input_columns=input_columns,
        )

    def _merge_words(self, edits: list[MergedCell]) -> dict[int, Word]:
        """Build the changed and the new words, by form index."""
        words = {int(self.form_indices[row]): self.matches.words[row] for row in self.new_rows}
        rows = dict(zip(words, self.new_rows.tolist()))
        for row, column in edits:
            if column.name in WORD_COLUMNS and (index := int(self.form_indices[row])) < len(
                self.words
            ):
                field = Word._fields[WORD_COLUMNS.index(column.name)]
                words[index] = words.get(index, self.words[index])._replace(
                    **{field: column.values[row]}
                )
                rows[index] = row
        if incomplete := [
            rows[i]
            for i, word in words.items()
            if not (word.language and word.concept and word.tokens)
        ]:
            raise UserError(
                f"{self.file.path}: a word needs DOCULECT, CONCEPT and TOKENS, and one is empty in "
                f"{self.file.describe_rows(sorted(incomplete))}. Nothing was imported."
            )
        return words

    def _store_plain_cells(
        self,
        edited_rows: Mapping[str, NDArray[np.intp]],
        columns: dict[str, NDArray[np.object_]],
        form_count: int,
        words: Mapping[int, Word],
    ) -> None:
        """Store the edits that concern only their own word."""
        for name, rows in edited_rows.items():
            if name in (*WORD_COLUMNS, COGNATE_COLUMN, *ANALYZED_COLUMNS) and name != MARKS_COLUMN:
                continue
            cells = columns.setdefault(name, np.full(form_count, "", object))
            for row, index in zip(rows.tolist(), self.form_indices[rows].tolist()):
                cells[index] = self.versions[name].values[row]
                if not cells[index] and index < len(self.words):
                    cells[index] = self._get_cleared_cell(name, index, words)

    def _get_cleared_cell(self, name: str, index: int, words: Mapping[int, Word]) -> str:
        """Get the annotation for a cleared cell. An empty one would restore the input's value."""
        if name == MARKS_COLUMN:
            return words.get(index, self.words[index]).tokens
        if name == LOAN_COLUMN:
            return "false" * bool(self.state.wordlist.forms.loan[index])
        input_columns = self.state.input_columns
        return " " * bool(input_columns and input_columns.get_column(name)[index])

    def _release_moved_words(
        self,
        concept_indices: NDArray[np.integer],
        annotations: Annotations,
        sets: SetAssignment,
    ) -> None:
        """Leave it to detection to place a word that has another concept and no judged set."""
        is_moved = (concept_indices != self.state.wordlist.forms.concept) & (concept_indices >= 0)
        for index in np.flatnonzero(is_moved & (annotations.cognate_ids[: len(is_moved)] == 0)):
            sets.labels[index] = 0
            sets.origins[index] = Origin.NONE
            sets.morpheme_cells[index] = annotations.get_column(MORPHEME_SETS_COLUMN)[index]
            for cells in annotations.anchors.values():
                cells[index] = ""

    def _extend_history(
        self,
        edits: list[MergedCell],
        rows: NDArray[np.intp],
        replaced_forms: list[int],
        confirmed_rows: NDArray[np.intp],
    ) -> EditHistory:
        previous = self.state.history
        entries = self.merger.create_log_entries(edits)
        content = repr(
            [
                [tuple(map(int, entry[:3])) for entry in entries],
                replaced_forms,
                confirmed_rows.tolist(),
            ]
        )
        history = previous.add_revision(content).select_rows(rows)
        history.is_added[len(self.words) :] = True
        corrected_forms = {word.form_index for word in previous.former_words if word.is_in_input}
        former_words = tuple(
            FormerWord(
                word=self.words[index],
                form_index=index,
                is_in_input=index not in corrected_forms and not previous.is_added[index],
            )
            for index in replaced_forms
        )
        return replace(
            history.append_entries(entries), former_words=history.former_words + former_words
        )
