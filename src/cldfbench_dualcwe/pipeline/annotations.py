"""Carrying the user's work from a run to its successor, in `add` and `train --force`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..cognacy.partition import SetAssignment
from ..corrections.input_columns import read_input_columns
from ..corrections.transfer import Transfer, transfer_edits
from ..corrections.words import describe_words
from ..errors import UserError
from ..readers.datasets import Locators
from ..readers.spreadsheets import list_sheets
from ..run import Run
from ..util.formatting import format_count
from ..wordlist.annotations import COGNATE_COLUMN, Annotations
from ..wordlist.model import Wordlist
from .cognate_detection import CognateOptions, attach_cognates, inherit_options
from .loading import load_annotated_run, load_run

DATA_LOSS_HINT = "Choose another --output, or delete them with --discard-judgements."


@dataclass(frozen=True)
class Inheritance:
    """What a new run takes over from the run `previous`."""

    previous: Run
    transfer: Transfer

    def select_input_columns(self) -> Annotations | None:
        columns = self.previous.input_columns
        return columns and columns.select_rows(self.transfer.source_rows)

    def attach_to(self, run: Run, device: str) -> Run:
        """Attach it to an unsaved run, with sets for the words that the user has not annotated."""
        transfer = self.transfer
        run = replace(
            run,
            annotations=transfer.annotations,
            edit_history=transfer.history,
            notes=(*run.notes, *transfer.notes),
        )
        if not (transfer.annotations and (cognates := self.previous.cognates)):
            return run
        options = inherit_options(CognateOptions(device=device), cognates, run.wordlist)
        sets = SetAssignment.from_cognates(cognates).select_rows(transfer.source_rows)
        return attach_cognates(run, options, previous=sets)


def load_replaced_run(path: Path, *, discard_annotations: bool) -> Run | None:
    """Load the run at `path`, if any. One that is damaged is an error only if it is annotated."""
    if not discard_annotations and (run := load_annotated_run(path)):
        return run
    with suppress(UserError, OSError):
        run = load_run(path)
        return replace(run, annotations=None, edit_history=None) if discard_annotations else run
    return None


def inherit_edits(
    previous: Run,
    wordlist: Wordlist,
    *,
    retained_mask: NDArray[np.bool_] | None = None,
    allow_loss: bool = False,
    hint: str = DATA_LOSS_HINT,
) -> Inheritance:
    """Map the user's work in `previous` to `wordlist`, which begins with its `retained_mask`.

    Raises a `UserError` if `wordlist` lacks a word that the user has annotated or corrected.
    """
    transfer = transfer_edits(
        previous.wordlist,
        wordlist,
        annotations=previous.annotations,
        history=previous.edit_history,
        retained_rows=None if retained_mask is None else np.flatnonzero(retained_mask),
    )
    if lost_words := transfer.lost_words:
        forms = format_count(len(lost_words), "form")
        if not allow_loss:
            raise UserError(
                f"{previous.path} holds your judgements of {forms} that the new run would not "
                f"have, or would have changed otherwise: {describe_words(lost_words)}. {hint}"
            )
        transfer.notes.append(
            f"Discarded your judgements of {forms}: {describe_words(lost_words)}."
        )
    return Inheritance(previous=previous, transfer=transfer)


def require_no_annotation_loss(path: Path, inheritance: Inheritance) -> None:
    """Raise a `UserError` if the run at `path` has edits that `inheritance` lacks.

    `add` takes annotations from its base run only, and not from the run that it replaces.
    """
    if not (replaced_run := load_annotated_run(path)):
        return
    wordlist = inheritance.transfer.wordlist
    replaced = inherit_edits(replaced_run, wordlist).transfer
    assert replaced.annotations
    inherited = inheritance.transfer.annotations or Annotations.create_empty(len(wordlist.forms))

    def is_lost(annotations: Annotations, name: str) -> bool:
        if name == COGNATE_COLUMN:
            is_different = annotations.cognate_ids != inherited.cognate_ids
        else:
            is_different = annotations.get_column(name) != inherited.get_column(name)
        return bool((is_different & annotations.build_column_mask(name)).any())

    names = [COGNATE_COLUMN, *replaced.annotations.columns]
    if replaced.wordlist is not wordlist or any(is_lost(replaced.annotations, n) for n in names):
        raise UserError(f"{path} holds judgements of yours that would be lost. {DATA_LOSS_HINT}")


def attach_input_columns(run: Run, datasets: Locators, previous: Annotations | None = None) -> Run:
    """Attach the alignments and notes of those `datasets` that are local tables."""
    locators: Sequence[str | Path] = [datasets] if isinstance(datasets, str | Path) else datasets
    paths = [
        path
        for path in (Path(locator).expanduser() for locator in locators)
        if path.is_file()
        and path.suffix.lower() not in (".json", ".py")
        and len(list_sheets(path)) < 2
    ]
    return replace(run, input_columns=read_input_columns(paths, run.wordlist, previous))
