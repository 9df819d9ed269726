"""The user's edits of proto-forms. Each is stored as an annotation of one word of its set."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Cognates
from ..wordlist.annotations import PROTO_PREFIX, Annotations

WHOLE_WORD = 0  # as a morpheme number


class ProtoColumn(NamedTuple):
    """The parts of the name under which a cell of a proto-form is stored."""

    doculect: str
    morpheme_number: int  # from 1, within the word that holds the cell; or WHOLE_WORD
    name: str  # of the column in the wordlist

    def format_name(self) -> str:
        return f"{PROTO_PREFIX}{self.doculect}\t{self.morpheme_number}\t{self.name}"


class ProtoCell(NamedTuple):
    column: ProtoColumn
    form_index: int
    label: int  # of the set, in COGID or in COGIDS
    value: str


def iter_proto_columns(annotations: Annotations) -> Iterator[ProtoColumn]:
    for stored_name in annotations.columns:
        if stored_name.startswith(PROTO_PREFIX) and "\t" in stored_name:
            doculect, number, name = stored_name.removeprefix(PROTO_PREFIX).split("\t")
            yield ProtoColumn(doculect, int(number), name)


def list_proto_cells(annotations: Annotations | None, cognates: Cognates) -> list[ProtoCell]:
    if annotations is None:
        return []
    starts = np.cumsum(cognates.morpheme_counts) - cognates.morpheme_counts
    proto_cells = []
    for column in iter_proto_columns(annotations):
        cells = annotations.columns[column.format_name()]
        number = column.morpheme_number
        for index in np.flatnonzero((cells != "") & (number <= cognates.morpheme_counts)).tolist():
            label = (
                cognates.morpheme_labels[starts[index] + number - 1]
                if number
                else cognates.label[index]
            )
            proto_cells.append(ProtoCell(column, index, int(label), cells[index]))
    return proto_cells


def get_edited_protoforms(
    annotations: Annotations | None, cognates: Cognates, doculect: str, *, by_morpheme: bool = False
) -> dict[int, str]:
    """Return the TOKENS that the user has given the proto-language `doculect`, by set label."""
    return {
        cell.label: cell.value
        for cell in list_proto_cells(annotations, cognates)
        if (cell.column.doculect, cell.column.name) == (doculect, "TOKENS")
        and bool(cell.column.morpheme_number) == by_morpheme
    }


def keep_proto_cells_in_sets(
    annotations: Annotations, old_labels: NDArray[np.int64], new_labels: NDArray[np.int64]
) -> None:
    """Pass the proto-form of a word that leaves its set on to a word that stays, in place."""
    for column in iter_proto_columns(annotations):
        if column.morpheme_number != WHOLE_WORD:
            continue
        cells = annotations.columns[column.format_name()]
        for index in np.flatnonzero((cells != "") & (old_labels != new_labels)).tolist():
            label = old_labels[index]
            if (remaining := np.flatnonzero((old_labels == label) & (new_labels == label))).size:
                cells[remaining[0]] = cells[remaining[0]] or cells[index]
                cells[index] = ""
