"""Reading of the table of calibrations, AGES."""

import re
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..wordlist.calibrations import Calibration
from ..wordlist.identifiers import normalize_nfc
from ..wordlist.index import resolve_language_group
from ..wordlist.model import Wordlist
from .tables import Table, read_table

COLUMNS = {
    "GROUP": ["GROUP"],
    "MIN_AGE": ["MIN_AGE"],
    "MAX_AGE": ["MAX_AGE"],
    "NAME": ["NAME"],
    "ANCESTOR_OF": ["ANCESTOR_OF"],
}
REQUIRED_COLUMNS = ("GROUP", "MIN_AGE", "MAX_AGE")
MAX_ROW_COUNT = 500
MAX_AGE = 20_000
# The mark could be a decimal mark or a thousands separator.
AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class CalibrationTable(NamedTuple):
    calibrations: tuple[Calibration, ...]  # one for each row
    table: Table  # locates a row for an error message


def read_calibrations(path: Path, wordlist: Wordlist) -> CalibrationTable:
    """Read and validate each row by itself. Its relation to the tree is not checked."""
    table = read_table(path, COLUMNS, REQUIRED_COLUMNS)
    if table is None:
        raise UserError(f"{path} needs the columns GROUP, MIN_AGE and MAX_AGE.")
    if not len(table):
        raise UserError(f"{path} has no calibration, and there is no universal rate to date by.")
    if len(table) > MAX_ROW_COUNT:
        raise UserError(f"{path} has {len(table):,} calibrations; the limit is {MAX_ROW_COUNT}.")
    calibrations = tuple(_parse_row(table, index, wordlist) for index in range(len(table)))
    row_by_group: dict[tuple[str, ...], int] = {}
    for index, calibration in enumerate(calibrations):
        if (first := row_by_group.setdefault(tuple(calibration.languages), index)) != index:
            raise UserError(
                f"{table.locate_row(index)}: GROUP has the same languages as in "
                f"{table.locate_row(first)}. Give one range for them."
            )
    return CalibrationTable(calibrations=calibrations, table=table)


def _parse_row(table: Table, index: int, wordlist: Wordlist) -> Calibration:
    cells = {key: column[index] for key, column in table.columns.items()}

    def resolve_ids(key: str) -> list[str]:
        if not cells.get(key):
            return []
        try:
            language_indices = resolve_language_group(wordlist, cells[key], key)
        except UserError as error:
            raise UserError(f"{table.locate_row(index)}: {error}") from error
        return [wordlist.languages[language].id for language in language_indices]

    language_ids = resolve_ids("GROUP")
    # The name of a clade, such as Romance, may include the ancestor itself.
    descendant_ids = resolve_ids("ANCESTOR_OF")
    calibration = Calibration(
        languages=language_ids,
        min_age=_parse_age(table, "MIN_AGE", index),
        max_age=_parse_age(table, "MAX_AGE", index),
        name=normalize_nfc(cells.get("NAME", "")),
        ancestor_of=[key for key in descendant_ids if [key] != language_ids],
    )
    if descendant_ids and not calibration.ancestor_of:
        raise UserError(f"{table.locate_row(index)}: ANCESTOR_OF names only the language itself.")
    if error := _get_calibration_error(calibration):
        raise UserError(f"{table.locate_row(index)}: {error}")
    return calibration


def _parse_age(table: Table, key: str, index: int) -> float | None:
    if not (cell := table.columns[key][index]):
        return None
    if AMBIGUOUS_NUMBER_PATTERN.fullmatch(cell):
        raise UserError(
            f"{table.locate_row(index)}: {key} {cell!r} is ambiguous. Give whole years, without a "
            "thousands separator."
        )
    age = table.parse_number(key, index, key)
    if not 0 <= age <= MAX_AGE:
        raise UserError(
            f"{table.locate_row(index)}: {key} must be from 0 to {MAX_AGE} years before 2000, "
            f"but is {cell}. The year 500 BCE is 2500."
        )
    return age


def _get_calibration_error(calibration: Calibration) -> str:
    min_age = calibration.min_age
    max_age = calibration.max_age
    is_clade = len(calibration.languages) > 1
    if not calibration.languages:
        return "GROUP is empty."
    if min_age is None and max_age is None:
        return "MIN_AGE and MAX_AGE are both empty."
    if min_age is not None and max_age is not None and min_age > max_age:
        return f"MIN_AGE {min_age:g} is greater than MAX_AGE {max_age:g}."
    if is_clade and calibration.ancestor_of:
        return f"ANCESTOR_OF needs a GROUP of one language, not {len(calibration.languages)}."
    if max_age == 0 and (is_clade or calibration.ancestor_of):
        return "MAX_AGE must be greater than 0 for a clade or an ancestor."
    return ""
