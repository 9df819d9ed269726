"""Finding the word of the run that each row of an edited wordlist stands for."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..wordlist.identifiers import normalize_text
from ..wordlist.model import Wordlist
from .edited_file import EditedFile
from .hashing import Hashes, combine_hashes, hash_cells
from .history import DELETED, EditHistory
from .words import UNMATCHED, WORD_COLUMNS, NameResolver, Word, WordMatcher

NEW_WORD = -1
ABSENT_WORD = -2  # the row was exported for a word that the run does not have


@dataclass(frozen=True, kw_only=True)
class RowMatches:
    """One entry per row of the file."""

    form_indices: NDArray[np.intp]  # or NEW_WORD, or ABSENT_WORD
    words: list[Word]  # as in the file, with the run's names for languages and concepts
    base_words: list[Word]  # as exported, likewise; the row's own word if that is unknown
    has_base: NDArray[np.bool_]  # false also for a copied row that has become a new word
    is_word_edited: NDArray[np.bool_]  # as far as the row's base shows


def match_rows(
    file: EditedFile,
    is_proto: NDArray[np.bool_],
    *,
    wordlist: Wordlist,
    words: list[Word],
    history: EditHistory,
    is_trusted: bool,
) -> RowMatches:
    """Match rows by their base if they have one, and else by their cells.

    `words` are those of `wordlist`. A row in `is_proto` is matched to the word that its base names.
    Unless `is_trusted`, a file that seems to be from another run is refused.
    """
    matcher = _RowMatcher(file, is_proto, wordlist, words, history)
    matches = matcher.match_all_rows()
    if not is_trusted:
        matcher.require_same_run()
    return matches


def _compute_keys(words: list[Word]) -> Hashes:
    return combine_hashes(hash_cells([word[index] for word in words]) for index in range(4))


class _RowMatcher:
    def __init__(
        self,
        file: EditedFile,
        is_proto: NDArray[np.bool_],
        wordlist: Wordlist,
        words: list[Word],
        history: EditHistory,
    ) -> None:
        self.file = file
        self.is_proto = is_proto
        self.wordlist = wordlist
        self.history = history
        self.resolver = NameResolver(wordlist)
        self.positions = [index for index, name in enumerate(WORD_COLUMNS) if name in file.cells]
        blank = [""] * len(file)
        columns = (map(normalize_text, file.cells.get(name, blank)) for name in WORD_COLUMNS)
        self.raw_words = list(map(Word, *columns))
        self.matcher = WordMatcher(list(map(self.resolver.resolve_word, self.raw_words)), words)
        self.base_words = list(self.matcher.words)
        self.has_base = file.bases.is_known.copy()
        self.base_keys = file.bases.get_word_keys()
        self.is_word_edited = np.zeros(len(file), bool)
        self.is_deleted = np.zeros(len(file), bool)

    def match_all_rows(self) -> RowMatches:
        matcher = self.matcher
        if self.has_base.any():
            self._match_by_base()
        is_open = ~self.is_proto & ~self.is_deleted
        if (is_open & (matcher.matches == UNMATCHED)).any():
            self._match_by_cells(is_open)
        if (is_open & (matcher.matches == UNMATCHED) & ~self.has_base).any():
            self._match_by_form_id(is_open & ~self.has_base)
            self._match_added_words(is_open & ~self.has_base)
        is_absent = self.has_base | self.is_deleted | self.is_proto
        form_indices = np.where(matcher.matches >= 0, matcher.matches, NEW_WORD - is_absent)
        return RowMatches(
            form_indices=form_indices,
            words=list(matcher.words),
            base_words=self.base_words,
            has_base=self.has_base,
            is_word_edited=self.is_word_edited,
        )

    def require_same_run(self) -> None:
        """Refuse a file in which most rows have unknown words, unless those are plainly new."""
        matcher = self.matcher
        is_word = ~self.is_proto
        is_agreeing = is_word & (matcher.matches >= 0)
        for row in np.flatnonzero(is_agreeing & ~self.has_base).tolist():
            word, target = matcher.words[row], matcher.targets[matcher.matches[row]]
            is_agreeing[row] = all(word[index] == target[index] for index in self.positions)
        if self.has_base.any():
            is_plausible = is_agreeing.any() or not is_word.any()
        else:
            is_addition = "FORM_ID" not in self.file.table.columns and len(self.positions) >= 3
            is_plausible = is_addition or 2 * is_agreeing.sum() >= is_word.sum()
        if not is_plausible:
            raise UserError(
                f"Only {is_agreeing.sum():,} of the {len(self.file):,} rows of {self.file.path} "
                "match words of this run. Is it from another run? If not, add --prefer file."
            )

    @cached_property
    def form_ids(self) -> list[str]:
        """The FORM_ID of each row, without the ".0" that spreadsheets append to numbers."""
        if self.file.table.columns.get("FORM_ID") == self.run_form_ids:
            return self.run_form_ids
        known_ids = set(self.run_form_ids)
        form_ids = map(normalize_text, self.file.get_raw_cells("FORM_ID"))
        return [name if name in known_ids else name.removesuffix(".0") for name in form_ids]

    @cached_property
    def run_form_ids(self) -> list[str]:
        return list(map(normalize_text, self.wordlist.forms.id))

    def _match_by_base(self) -> None:
        matcher = self.matcher
        run_keys = _compute_keys(list(matcher.targets)).tolist()
        keys = self.base_keys.tolist()
        is_word = self.has_base & ~self.is_proto
        if len(self.positions) == len(WORD_COLUMNS):
            self.is_word_edited = is_word & (_compute_keys(self.raw_words) != self.base_keys)
        if keys == run_keys and is_word.all() and self.form_ids == self.run_form_ids:
            matcher.matches[:] = np.arange(len(keys))
            matcher.is_target_matched[:] = True
        else:
            # Of a row and its copy, the unchanged one is the word. FORM_ID separates duplicates.
            id_keys = list(zip(keys, self.form_ids))
            run_id_keys = list(zip(run_keys, self.run_form_ids))
            for mask in (is_word & ~self.is_word_edited, is_word):
                matcher.match_keys(id_keys, run_id_keys, mask=mask)
                matcher.match_keys(keys, run_keys, mask=mask)
        is_partial = len(self.positions) < len(WORD_COLUMNS)
        for row in np.flatnonzero((self.is_word_edited | is_partial) & (matcher.matches >= 0)):
            self.base_words[row] = matcher.targets[matcher.matches[row]]
        if (pending_rows := np.flatnonzero(self.has_base & (matcher.matches == UNMATCHED))).size:
            self._match_earlier_words(pending_rows, run_keys)

    def _match_earlier_words(self, rows: NDArray[np.intp], run_keys: list[int]) -> None:
        """Match the rows whose word has changed since the export, copied rows, and proto-forms."""
        matcher = self.matcher
        known = {
            key: (word, index) for index, (key, word) in enumerate(zip(run_keys, matcher.targets))
        }
        earlier = [(former.word, former.form_index) for former in self.history.former_words]
        local_ids = {item.id: item.origin.local_id for item in self.wordlist.languages}
        earlier += [
            (word._replace(language=local_ids[word.language]), index)
            for index, word in enumerate(matcher.targets)
            if local_ids[word.language] != word.language
        ]
        if earlier:
            known = (
                dict(zip(_compute_keys([word for word, _ in earlier]).tolist(), earlier)) | known
            )
        for row in sorted(rows.tolist(), key=self.is_word_edited.__getitem__):
            if int(self.base_keys[row]) not in known:
                continue
            word, form_index = known[int(self.base_keys[row])]
            if form_index == DELETED:
                self.is_deleted[row] = True
            elif self.is_proto[row]:
                matcher.matches[row] = form_index
            elif matcher.is_target_matched[form_index]:
                self._convert_copied_row(row, form_index)
            else:
                matcher.add_match(row, form_index)
                self.base_words[row] = self.resolver.resolve_word(word)

    def _convert_copied_row(self, row: int, form_index: int) -> None:
        """Make a new word of a row that was copied from another and then changed."""
        rows = np.flatnonzero((self.matcher.matches == form_index) & ~self.is_proto)
        if not self.is_word_edited[row] or self.is_word_edited[rows[0]]:
            raise UserError(
                f"{self.file.path}: {self.file.describe_rows(sorted([rows[0], row]))} are the same "
                "word. Delete one, or clear FORM_ID and MERGE_BASE in a row for a new word."
            )
        self.has_base[row] = self.is_word_edited[row] = False

    def _match_by_cells(self, mask: NDArray[np.bool_]) -> None:
        matcher = self.matcher

        def select_cells(word: Word) -> tuple[str, ...]:
            return tuple(word[position] for position in self.positions)

        keys = list(map(select_cells, matcher.words))
        run_keys = list(map(select_cells, matcher.targets))
        if self.positions and "FORM_ID" in self.file.table.columns:
            is_word_named = self.positions[-1] >= 2
            is_trusted = ~self.history.has_reused_id | is_word_named
            run_ids = [
                name if trusted else None for name, trusted in zip(self.run_form_ids, is_trusted)
            ]
            matcher.match_keys(
                list(zip(keys, self.form_ids)), list(zip(run_keys, run_ids)), mask=mask
            )
        if self.positions[:2] == [0, 1]:
            is_slot_only = len(self.positions) == 2
            matcher.match_keys(keys, run_keys, mask=mask, require_unique=is_slot_only)
            former_words = {
                select_cells(former.word): former for former in self.history.former_words
            }
            for row in np.flatnonzero(mask & (matcher.matches == UNMATCHED)).tolist():
                if is_slot_only or not (former := former_words.get(keys[row])):
                    continue
                if former.form_index == DELETED:
                    self.is_deleted[row] = not former.is_in_input or self.file.is_former_export[row]
                elif not matcher.is_target_matched[former.form_index]:
                    matcher.add_match(row, former.form_index)
        # The input may have been corrected since the export.
        if len(self.positions) == len(WORD_COLUMNS):
            matcher.match_corrections(mask & self.has_base & ~self.is_word_edited)
            has_form_id = np.array([form_id not in ("", "0") for form_id in self.form_ids])
            matcher.match_corrections(mask & ~self.has_base & has_form_id & ~self._find_copies())

    def _find_copies(self) -> NDArray[np.bool_]:
        """Mark the rows whose FORM_ID is also that of a matched row."""
        matched_ids = set(compress(self.form_ids, self.matcher.matches >= 0))
        return np.array([form_id in matched_ids for form_id in self.form_ids])

    def _match_by_form_id(self, mask: NDArray[np.bool_]) -> None:
        """Match by FORM_ID alone, unless the IDs are known to have moved to other words."""
        matcher = self.matcher
        matched_rows = np.flatnonzero((matcher.matches >= 0) & ~self.is_proto).tolist()
        if any(
            self.form_ids[row] not in ("", "0", self.run_form_ids[matcher.matches[row]])
            for row in matched_rows
        ):
            return
        is_pending = mask & (matcher.matches == UNMATCHED)
        index_by_id = {form_id: index for index, form_id in enumerate(self.run_form_ids)}
        for row in np.flatnonzero(is_pending).tolist():
            if (form_index := index_by_id.get(self.form_ids[row])) is None:
                continue
            word, target = matcher.words[row], matcher.targets[form_index]
            changed_count = sum(word[index] != target[index] for index in self.positions)
            if matcher.is_target_matched[form_index]:
                if not changed_count:
                    location = self.file.table.locate_row(row)
                    raise UserError(f"{location}: FORM_ID {self.form_ids[row]!r} occurs twice.")
            elif self.history.has_reused_id[form_index]:
                raise UserError(
                    f"{self.file.path}: the FORM_ID in {self.file.describe_rows([row])} belonged "
                    "to another word in an earlier version of the run. Keep the column MERGE_BASE, "
                    "or the columns DOCULECT, CONCEPT and TOKENS, in the file."
                )
            elif changed_count <= len(self.positions) // 2:
                matcher.add_match(row, form_index)

    def _match_added_words(self, mask: NDArray[np.bool_]) -> None:
        """Match the new rows that an earlier import of this file added, and that have changed."""
        history = self.history
        is_from_file = history.get_log_field("file") == self.file.file_id
        is_candidate = np.zeros_like(history.is_added)
        is_candidate[history.get_log_field("form_index")[is_from_file]] = True
        is_excluded = ~(is_candidate & history.is_added) & ~self.matcher.is_target_matched
        self.matcher.is_target_matched |= is_excluded
        self.matcher.match_corrections(mask)
        self.matcher.is_target_matched &= ~is_excluded
