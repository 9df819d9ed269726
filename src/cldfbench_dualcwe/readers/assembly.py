"""Validation and indexing of parsed columns, shared by all wordlist readers."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..wordlist.identifiers import normalize_nfc, sanitize_ids
from ..wordlist.limits import MAX_TEXT_LENGTH, check_language_count
from ..wordlist.loan_flags import parse_loan_flags
from ..wordlist.model import Concept, Forms, InputDataset, Language, Omission, Wordlist

GLOTTOCODE_PATTERN = re.compile(r"[a-z0-9]{4}[1-9][0-9]{3}")
BLANK_REFERENCE = -1
DANGLING_REFERENCE = -2
MAX_QUOTED_ID_LENGTH = 80
ID_HINT = " To number the forms by row instead, rename the column or pass --column ignore=ID."
# A language row has each column without a role under this prefix and the column's name.
ATTRIBUTE_PREFIX = "attribute "
MAX_ATTRIBUTE_LENGTH = 200  # a longer value is a description, not a category

# Formats the path and line number of an item, given its kind and its index.
# The kind is "language", "concept" or "form".
type ItemLocator = Callable[[str, int], str]


class _ResolvedReferences[T: (Language, Concept)](NamedTuple):
    items: tuple[T, ...]  # with sanitized IDs, and sorted by them
    indices: NDArray[np.int32]  # into `items` for each form, or BLANK_REFERENCE


def compute_checksum(paths: Iterable[Path]) -> str:
    """Compute the SHA-256 digest of the concatenated files."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return f"sha256:{digest.hexdigest()}"


def infer_dataset_name(directory: Path) -> str:
    directory = directory.resolve()
    return (directory.parent if directory.name == "cldf" else directory).name


def parse_language(row: Mapping[str, str], input_id: str) -> Language:
    glottocode = row.get("glottocode", "").lower()
    return Language(
        id=row["id"],
        name=normalize_nfc(row.get("name") or row["id"]),
        input=input_id,
        dataset=row.get("dataset") or input_id,
        glottocode=glottocode if GLOTTOCODE_PATTERN.fullmatch(glottocode) else "",
        family=normalize_nfc(row.get("family", "")),
        latitude=_parse_coordinate(row.get("latitude", ""), max_degrees=90),
        longitude=_parse_coordinate(row.get("longitude", ""), max_degrees=180),
        attributes=tuple(
            (key.removeprefix(ATTRIBUTE_PREFIX), normalize_nfc(value))
            for key, value in row.items()
            if key.startswith(ATTRIBUTE_PREFIX) and 0 < len(value) <= MAX_ATTRIBUTE_LENGTH
        ),
    )


def _parse_coordinate(cell: str, *, max_degrees: int) -> float | None:
    """Return None for an invalid coordinate, which is no error since only maps use it."""
    try:
        degrees = float(unicodedata.normalize("NFKC", cell).replace(",", "."))
    except ValueError:
        return None
    return degrees if abs(degrees) <= max_degrees else None


def parse_concept(row: Mapping[str, str]) -> Concept:
    return Concept(
        id=row["id"],
        name=normalize_nfc(row.get("name") or row["id"]),
        concepticon_id=parse_concepticon_id(row.get("concepticon", "")),
    )


def parse_concepticon_id(cell: str) -> str:
    """Return the ID in a cell, or "". Spreadsheets append ".0", and some datasets use 0 as null."""
    match = re.fullmatch(r"0*([1-9][0-9]*)([.,]0+)?", cell)
    return match[1] if match else ""


def assemble_wordlist(
    columns: Mapping[str, Sequence[str]],
    *,
    languages: Sequence[Language],
    concepts: Sequence[Concept],
    source: InputDataset,
    omissions: Sequence[Omission],
    path: Path,
    locate_item: ItemLocator,
) -> Wordlist:
    """Validate the form `columns`, and convert their references to indices.

    Languages and concepts are sorted by ID. Error messages cite `path` or `locate_item`.
    """
    if not columns["id"]:
        raise UserError(f"{path} has no forms.")
    check_language_count(path, len(languages), len(concepts))
    _validate_items(languages, "language", locate_item)
    _validate_items(concepts, "concept", locate_item)
    locate_form = partial(locate_item, "form")
    _require_unique_ids(columns["id"], "form", locate_form, ID_HINT if source.layout else "")
    _check_cell_lengths(columns["id"], locate_form)
    _check_cell_lengths(columns["cognate_set"], locate_form)
    language_references = _resolve_references(
        columns["language"], languages, kind="language", locate_form=locate_form
    )
    concept_references = _resolve_references(
        columns["concept"], concepts, kind="concept", locate_form=locate_form
    )
    forms = Forms(
        id=_create_object_array(columns["id"]),
        language=language_references.indices,
        concept=concept_references.indices,
        form=_create_object_array(columns["form"]),
        segments=_create_object_array(columns["segments"]),
        loan=parse_loan_flags(columns["loan"]),
        cognate_set=_create_object_array(columns["cognate_set"]),
        morpheme_sets=_create_object_array(
            columns.get("morpheme_sets") or [""] * len(columns["id"])
        ),
    )
    wordlist = Wordlist(
        languages=language_references.items,
        concepts=concept_references.items,
        forms=forms,
        inputs=(source,),
        omissions=tuple(omissions),
    )
    is_blank = (forms.language == BLANK_REFERENCE) | (forms.concept == BLANK_REFERENCE)
    is_too_long = _find_long_cells(columns["form"]) | _find_long_cells(columns["segments"])
    wordlist = wordlist.drop_forms(is_blank, "no language or no concept given")
    return wordlist.drop_forms(is_too_long[~is_blank], f"over {MAX_TEXT_LENGTH:,} characters")


def _create_object_array(cells: Sequence[str]) -> NDArray[np.object_]:
    return np.fromiter(cells, object, len(cells))


def _find_long_cells(cells: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the cells with over MAX_TEXT_LENGTH characters."""
    if max(map(len, cells), default=0) <= MAX_TEXT_LENGTH:
        return np.zeros(len(cells), bool)
    return np.fromiter(map(len, cells), np.int32, len(cells)) > MAX_TEXT_LENGTH


def _validate_items(
    items: Sequence[Language | Concept], kind: str, locate_item: ItemLocator
) -> None:
    locate_row = partial(locate_item, kind)
    _require_unique_ids([normalize_nfc(item.id) for item in items], kind, locate_row)
    longest_fields = [
        max((value for value in vars(item).values() if isinstance(value, str)), key=len)
        for item in items
    ]
    _check_cell_lengths(longest_fields, locate_row)


def _check_cell_lengths(cells: Sequence[str], locate_row: Callable[[int], str]) -> None:
    if (long_rows := np.flatnonzero(_find_long_cells(cells))).size:
        location = locate_row(int(long_rows[0]))
        raise UserError(f"{location}: a cell has over {MAX_TEXT_LENGTH:,} characters.")


def _require_unique_ids(
    ids: Sequence[str], kind: str, locate_row: Callable[[int], str], hint: str = ""
) -> None:
    unique_ids = set(ids)
    if "" in unique_ids:
        raise UserError(f"{locate_row(ids.index(''))}: the {kind} has no ID.{hint}")
    if len(unique_ids) == len(ids):
        return
    seen_ids: set[str] = set()
    for row_index, item_id in enumerate(ids):
        if item_id in seen_ids:
            raise UserError(
                f"{locate_row(row_index)}: the {kind} ID "
                f"{item_id[:MAX_QUOTED_ID_LENGTH]!r} occurs twice.{hint}"
            )
        seen_ids.add(item_id)


def _resolve_references[T: (Language, Concept)](
    references: Sequence[str], items: Sequence[T], *, kind: str, locate_form: Callable[[int], str]
) -> _ResolvedReferences[T]:
    """Convert each form's reference to an index. Raises a `UserError` for a dangling one."""
    original_ids = [normalize_nfc(item.id) for item in items]
    sanitized_ids = sanitize_ids(original_ids)
    order = sorted(range(len(items)), key=sanitized_ids.__getitem__)
    index_by_id = {original_ids[old_index]: new_index for new_index, old_index in enumerate(order)}
    index_by_id[""] = BLANK_REFERENCE
    index_by_reference = {
        reference: index_by_id.get(normalize_nfc(reference), DANGLING_REFERENCE)
        for reference in set(references)
    }
    indices = np.fromiter(map(index_by_reference.__getitem__, references), np.int32)
    if (dangling_rows := np.flatnonzero(indices == DANGLING_REFERENCE)).size:
        row_index = int(dangling_rows[0])
        raise UserError(
            f"{locate_form(row_index)}: the form refers to the {kind} "
            f"{references[row_index][:MAX_QUOTED_ID_LENGTH]!r}, which is not in the {kind} table."
        )
    sorted_items = tuple(replace(items[index], id=sanitized_ids[index]) for index in order)
    return _ResolvedReferences(items=sorted_items, indices=indices)
