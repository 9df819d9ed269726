"""The notes that tell the user what an import has changed, and what it has not."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from ..util.formatting import format_count
from ..wordlist.annotations import COGNATE_COLUMN, MARKS_COLUMN, PROTO_PREFIX
from .cell_merge import CellMerger, Outcome
from .words import WORD_COLUMNS, Word, describe_words

OUTCOME_MESSAGES = {
    Outcome.REPLACES: "These replace earlier edits of yours: {}.",
    Outcome.OVERRULED: "Not applied, since the run is preferred: {}.",
    Outcome.UNVERIFIED: "Not applied, since without MERGE_BASE they may be outdated rather than "
    "edited: {}. To apply them, add --prefer file.",
    Outcome.IGNORED: "Not applied, since the run has changed after this export: {}. "
    "Repeat any edit of these in the run's current wordlist.",
    Outcome.UNDONE: "Imported from this path before, and kept though the file no longer has them: "
    "{}. To undo them, add --prefer file.",
}

type Rows = NDArray[np.intp]


def describe_merge(
    merger: CellMerger,
    *,
    edited_rows: Mapping[str, Rows],
    confirmed_count: int,
    new_rows: Rows,
    skipped_rows: Rows,
    stale_loan_rows: Rows,
    missing_words: list[Word],
    deleted_words: list[Word],
) -> list[str]:
    file = merger.file
    changed_count = len(edited_rows.get(COGNATE_COLUMN, ()))
    notes = [
        f"Cognate sets of words: {changed_count:,} changed, {confirmed_count:,} confirmed.",
        *_describe_edits(merger, edited_rows, new_rows),
    ]
    if deleted_words:
        notes.append(
            f"Deleted {format_count(len(deleted_words), 'word')}: {describe_words(deleted_words)}."
        )
    if superseded := merger.cells[Outcome.SUPERSEDED]:
        notes.append(
            f"Edited again since, and so not applied: {merger.describe_cells(superseded)}."
        )
    for outcome, message in OUTCOME_MESSAGES.items():
        if cells := merger.cells[outcome]:
            notes.append(message.format(merger.describe_cells(cells)))
    if len(stale_loan_rows):
        rows = f"BORROWED in {file.describe_rows(stale_loan_rows)}"
        notes.append(OUTCOME_MESSAGES[Outcome.IGNORED].format(rows))
    if len(skipped_rows):
        rows = f"the unknown words in {file.describe_rows(skipped_rows)}"
        notes.append(OUTCOME_MESSAGES[Outcome.UNVERIFIED].format(rows))
    if len(missing_words) > len(file):  # an extract
        notes.append(f"Not in the file, and kept: {format_count(len(missing_words), 'word')}.")
    elif missing_words:
        notes.append(
            f"Not in the file, and kept: {format_count(len(missing_words), 'word')} "
            f"({describe_words(missing_words)}). To delete them, add --delete-missing."
        )
    return notes


def _describe_edits(
    merger: CellMerger, edited_rows: Mapping[str, Rows], new_rows: Rows
) -> Iterator[str]:
    counts: dict[str, int] = {}
    changed_rows = set()
    for name, rows in edited_rows.items():
        if name in WORD_COLUMNS:
            changed_rows.update(np.setdiff1d(rows, new_rows).tolist())
        elif name != COGNATE_COLUMN:
            label = "irregular sounds" if name == MARKS_COLUMN else name
            label = "proto-forms" if name.startswith(PROTO_PREFIX) else label
            counts[label] = counts.get(label, 0) + len(rows)
    if counts:
        items = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        yield f"Other edited cells: {items}."
    for verb, selected_rows in [("Changed", sorted(changed_rows)), ("Added", new_rows.tolist())]:
        if selected_rows:
            words = format_count(len(selected_rows), "word")
            yield f"{verb} {words}: {merger.file.describe_rows(selected_rows)}."
