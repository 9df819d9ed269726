"""What a run remembers about its imports and its earlier words, to recognize outdated copies."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .hashing import reduce_hash
from .words import Word

DELETED = -1  # as a form index
NO_REVISION_ID = 0


class LogEntry(NamedTuple):
    """One imported edit of one cell. Names, values and paths are stored as hashes."""

    form_index: int
    column: int
    value: int  # as in the file
    replaced_value: int
    revision: int  # the revision that the import created
    base_revision: int  # the revision from which the file was exported
    file: int


class FormerWord(NamedTuple):
    word: Word
    form_index: int  # of the word that has replaced it, or DELETED
    # Whether the run's input still has it. The user's edit is then repeated on each new reading.
    is_in_input: bool


@dataclass(frozen=True, kw_only=True)
class EditHistory:
    """Revision 0 is the first training. Each import, `add` and `train --force` creates the next."""

    revision_ids: tuple[int, ...]  # of revisions 1, 2, ...; they differ between unrelated runs
    log: NDArray[np.int32]  # (entry_count, len(LogEntry._fields)), in chronological order
    former_words: tuple[FormerWord, ...]
    # The following have shape (form_count,).
    first_revisions: NDArray[np.int32]  # the revision that introduced each form
    is_added: NDArray[np.bool_]  # by the user, and not in the run's input
    has_reused_id: NDArray[np.bool_]  # its FORM_ID was that of another word before

    @classmethod
    def create_empty(cls, form_count: int) -> Self:
        return cls(
            revision_ids=(),
            log=np.zeros((0, len(LogEntry._fields)), np.int32),
            former_words=(),
            first_revisions=np.zeros(form_count, np.int32),
            is_added=np.zeros(form_count, bool),
            has_reused_id=np.zeros(form_count, bool),
        )

    @property
    def revision(self) -> int:
        return len(self.revision_ids)

    @property
    def revision_id(self) -> int:
        return self.revision_ids[-1] if self.revision_ids else NO_REVISION_ID

    @property
    def has_word_edits(self) -> bool:
        return bool(self.is_added.any()) or any(word.is_in_input for word in self.former_words)

    def get_log_field(self, name: str) -> NDArray[np.int32]:
        return self.log[:, LogEntry._fields.index(name)]

    def find_revisions(self, revision_ids: NDArray[np.integer]) -> NDArray[np.intp]:
        """Convert IDs to revisions, and to -1 if they are not from this run's history."""
        known = {value: index + 1 for index, value in enumerate(self.revision_ids)}
        known[NO_REVISION_ID] = 0
        distinct_ids, indices = np.unique(revision_ids, return_inverse=True)
        return np.array([known.get(value, -1) for value in distinct_ids.tolist()], np.intp)[indices]

    def add_revision(self, content: str) -> EditHistory:
        """Append a revision whose ID is derived from the previous one and from `content`."""
        revision_id = reduce_hash(zlib.crc32(content.encode(), self.revision_id))
        return replace(self, revision_ids=(*self.revision_ids, revision_id))

    def append_entries(self, entries: Sequence[LogEntry]) -> EditHistory:
        new_entries = np.array(entries, np.int32).reshape(-1, len(LogEntry._fields))
        return replace(self, log=np.concatenate([self.log, new_entries]))

    def forget_imports(self) -> EditHistory:
        """Drop the log, and disown the exports so far, so that importing one restores its cells."""
        disowned = replace(self, revision_ids=(NO_REVISION_ID,) * self.revision, log=self.log[:0])
        return disowned.add_revision(f"discard {self.revision_id}")

    def select_rows(self, rows: NDArray[np.integer]) -> EditHistory:
        """Reindex the forms. A row of -1 is a form that the current revision introduces."""
        is_new = rows < 0
        # The additional last element maps DELETED to itself.
        new_indices = np.full(len(self.is_added) + 1, DELETED)
        new_indices[rows[~is_new]] = np.flatnonzero(~is_new)
        log = self.log.copy()
        log[:, 0] = new_indices[log[:, 0]]
        return EditHistory(
            revision_ids=self.revision_ids,
            log=log[log[:, 0] != DELETED],
            former_words=tuple(
                word._replace(form_index=int(new_indices[word.form_index]))
                for word in self.former_words
            ),
            first_revisions=np.where(is_new, np.int32(self.revision), self.first_revisions[rows]),
            is_added=self.is_added[rows] & ~is_new,
            has_reused_id=self.has_reused_id[rows] & ~is_new,
        )
