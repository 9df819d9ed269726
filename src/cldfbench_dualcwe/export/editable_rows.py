"""The parts of lingpy/wordlist.tsv that serve its import: merge bases, and proto-form rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Cognates, Origin
from ..corrections.cells import hash_column, normalize_columns
from ..corrections.hashing import Hashes, combine_hashes, hash_cells
from ..corrections.history import NO_REVISION_ID
from ..corrections.merge_base import (
    CUSTOM_FLAG,
    FLAGGED_COLUMNS,
    MERGE_BASE_COLUMN,
    UNCHECKED_FLAG,
    format_merge_bases,
)
from ..corrections.proto_forms import list_proto_cells
from ..corrections.words import WORD_COLUMNS
from ..run import Run
from ..util.string_column import StringColumn
from ..wordlist.annotations import LOAN_COLUMN
from .delimited import escape_tsv_cells
from .proto_rows import ProtoRows

type Columns = Mapping[str, StringColumn]


def compute_word_keys(columns: Columns) -> Hashes:
    cells = normalize_columns({name: columns[name] for name in WORD_COLUMNS})
    return combine_hashes(hash_cells(cells[name]) for name in WORD_COLUMNS)


def build_merge_bases(run: Run, columns: Columns, word_keys: Hashes) -> StringColumn:
    flags = np.zeros(len(word_keys), np.int64)
    if run.cognates:
        flags += UNCHECKED_FLAG * (run.cognates.origin != Origin.AUTOMATIC)
    if annotations := run.annotations:
        for bit, name in enumerate(FLAGGED_COLUMNS):
            flags |= annotations.build_column_mask(name).astype(np.int64) << bit
        for name in annotations.get_custom_columns().keys() - {LOAN_COLUMN}:
            flags |= CUSTOM_FLAG * annotations.build_column_mask(name)
    cells = normalize_columns(columns)
    return format_merge_bases(
        word_keys,
        {name: hash_column(name, cells[name]) for name in cells if name not in WORD_COLUMNS},
        flags=flags,
        revision_id=_get_revision_id(run),
    )


def _get_revision_id(run: Run) -> int:
    return run.edit_history.revision_id if run.edit_history else NO_REVISION_ID


def append_proto_rows(
    run: Run, columns: Columns, word_keys: Hashes, rows: ProtoRows
) -> dict[str, StringColumn]:
    """Append the proto-forms, with the user's edits of them, to the words' `columns`."""
    assert run.cognates
    row_count = len(rows.doculects)
    form_indices, morpheme_numbers = _find_representatives(run.cognates, rows)
    labels = list(map(str, rows.labels.tolist()))
    cells = {name: [""] * row_count for name in columns} | {
        "ID": [str(len(word_keys) + row + 1) for row in range(row_count)],
        "DOCULECT": rows.doculects,
        "FORM": [f"*{tokens.replace(' ', '')}" for tokens in rows.tokens],
        "TOKENS": list(rows.tokens),
        "FORM_ID": [f"*{doculect}-{label}" for doculect, label in zip(rows.doculects, labels)],
    }
    cells |= {
        name: ["0"] * row_count for name in columns.keys() & {"COGID", "EXPERT_COGID", "BORID"}
    }
    cells["COGIDS" if rows.is_morpheme_based else "COGID"] = labels
    alignment_name = "MORPHEME_ALIGNMENT" if rows.is_morpheme_based else "ALIGNMENT"
    cells |= {
        name: list(rows.tokens) for name in columns.keys() & {"ALIGNMENT", "MORPHEME_ALIGNMENT"}
    }
    if alignment_name in columns:
        cells[alignment_name] = [a or tokens for a, tokens in zip(rows.alignments, rows.tokens)]
    copied_names = ["CONCEPT", "CONCEPTICON_ID", *["PATTERNS"] * (not rows.is_morpheme_based)]
    for name in columns.keys() & copied_names:
        cells[name] = columns[name].select_rows(form_indices).tolist()

    row_by_set = {key: row for row, key in enumerate(zip(rows.doculects, rows.labels.tolist()))}
    for cell in list_proto_cells(run.annotations, run.cognates):
        row = row_by_set.get((cell.column.doculect, cell.label))
        if row is not None and bool(cell.column.morpheme_number) == rows.is_morpheme_based:
            cells.setdefault(cell.column.name, [""] * row_count)[row] = cell.value
            form_indices[row] = cell.form_index
            morpheme_numbers[row] = cell.column.morpheme_number
    escaped = {name: escape_tsv_cells(values) for name, values in cells.items()}
    escaped[MERGE_BASE_COLUMN] = format_merge_bases(
        word_keys[form_indices],
        {name: hash_column(name, values) for name, values in normalize_columns(escaped).items()},
        flags=np.zeros(row_count, np.int64),
        revision_id=_get_revision_id(run),
        morpheme_numbers=morpheme_numbers,
    )
    empty = StringColumn.from_strings([""]).select_rows(np.zeros(len(word_keys), np.intp))
    return {name: _append_cells(columns.get(name, empty), escaped[name]) for name in escaped}


def _append_cells(first: StringColumn, second: StringColumn) -> StringColumn:
    return StringColumn(
        data=first.data + second.data,
        offsets=np.append(first.offsets[:-1], second.offsets + len(first.data)),
        entry_indices=np.append(first.entry_indices, second.entry_indices + len(first.offsets) - 1),
    )


class _Representatives(NamedTuple):
    form_indices: NDArray[np.int64]
    morpheme_numbers: NDArray[np.int64]  # from 1; 0 for a set of whole words


def _find_representatives(cognates: Cognates, rows: ProtoRows) -> _Representatives:
    """Find the first word of each row's set."""
    labels = cognates.morpheme_labels if rows.is_morpheme_based else cognates.label
    distinct_labels, first_members = np.unique(labels, return_index=True)
    members = first_members[np.searchsorted(distinct_labels, rows.labels)].astype(np.int64)
    if not rows.is_morpheme_based:
        return _Representatives(members, np.zeros_like(members))
    ends = np.cumsum(cognates.morpheme_counts)
    form_indices = np.searchsorted(ends, members, "right")
    first_morphemes = (ends - cognates.morpheme_counts)[form_indices]
    return _Representatives(form_indices, members - first_morphemes + 1)
