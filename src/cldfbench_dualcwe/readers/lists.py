"""Reading of the language lists and concept lists of a selection."""

import math
import re
from pathlib import Path

from ..errors import UserError
from ..wordlist.index import NameIndex
from .assembly import parse_concepticon_id
from .download import download_url
from .files import wrap_read_errors
from .headers import DELIMITERS, ColumnAliases
from .line_filter import split_line
from .locators import find_catalog
from .tables import Table, read_lines, read_table

CONCEPTICON_DATA_URL = "https://raw.githubusercontent.com/concepticon/concepticon-data/v3.4.0"
CONCEPT_LIST_DIRECTORY = "concepticondata/conceptlists"
CONCEPT_LIST_NAME = re.compile(r"[A-Za-z]\w*-\d{4}-\d+[a-z]?")  # such as Swadesh-1955-100
LANGUAGE_ALIASES = ["LANGUAGE_ID", "ID", "DOCULECT", "LANGUAGE", "GLOTTOCODE", "NAME"]
CONCEPT_ALIASES = ["CONCEPTICON_ID", "CONCEPT", "PARAMETER_ID", "GLOSS", "ENGLISH", "NAME", "ID"]


def read_language_list(path: Path, index: NameIndex) -> list[str]:
    return _read_entries(path, {"entry": LANGUAGE_ALIASES}, index)


def read_concept_list(path: Path, index: NameIndex) -> list[str]:
    """Read the distinct entries, sorted by RANK if the list has that column."""
    entries = _read_entries(path, {"entry": CONCEPT_ALIASES, "rank": ["RANK"]}, index)
    return list(dict.fromkeys(parse_concepticon_id(entry) or entry for entry in entries))


def _read_entries(path: Path, columns: ColumnAliases, index: NameIndex) -> list[str]:
    """Read a table with an entry column, or a file with one entry per line.

    `index` has the names in the data, which distinguish entries from headers.
    """
    entry_by_line = {
        line_number: _parse_entry(path, line.strip(), index)
        for line_number, line in enumerate(read_lines(path), 1)
        if line.strip()
    }
    table = read_table(path, columns, required=["entry"])
    if table is None or _is_plain_list(table, entry_by_line, index):
        entries = list(entry_by_line.values())
    else:
        entries = _sort_by_rank(table)
    if not any(entries):
        raise UserError(f"{path} has no entries.")
    return list(filter(None, entries))


def _is_plain_list(table: Table, entry_by_line: dict[int, str], index: NameIndex) -> bool:
    """Test whether the apparent header of `table` is an entry, such as the concept "name"."""
    first_entry = next(iter(entry_by_line.values()))
    if first_entry.islower() and index.find_matches(first_entry):
        return True
    return any(
        index.find_matches(entry)
        for line_number, entry in entry_by_line.items()
        if line_number < table.header_line_number or len(table) == 0
    )


def _sort_by_rank(table: Table) -> list[str]:
    """Sort the entries by rank, with unranked ones last in file order."""
    entries = table.columns["entry"]
    ranks = table.columns.get("rank")

    def get_rank(row_index: int) -> float:
        if entries[row_index] and ranks and ranks[row_index]:
            return table.parse_number("rank", row_index, "RANK")
        return math.inf

    return [entries[row_index] for row_index in sorted(range(len(entries)), key=get_rank)]


def _parse_entry(path: Path, line: str, index: NameIndex) -> str:
    """Return the whole line if it is a name in `index`, and else its first cell."""
    if index.find_matches(line):
        return line
    delimiter = next((delimiter for delimiter in DELIMITERS if delimiter in line), ",")
    with wrap_read_errors(path):
        return split_line(line, delimiter)[0]


def resolve_concept_list(name: str | Path, concepticon: str | Path | None) -> Path:
    """Resolve a path, or a Concepticon list's name to a file in the catalog or in the cache."""
    path = Path(name).expanduser()
    if path.exists() or not CONCEPT_LIST_NAME.fullmatch(str(name)):
        return path
    if catalog_path := find_catalog("concepticon", concepticon):
        path = catalog_path / CONCEPT_LIST_DIRECTORY / f"{name}.tsv"
        if not path.exists():
            raise UserError(f"The Concepticon catalog at {catalog_path} has no list {name}.")
        return path
    return download_url(f"{CONCEPTICON_DATA_URL}/{CONCEPT_LIST_DIRECTORY}/{name}.tsv")
