"""Reading of one value per language from a column of the user's table."""

from collections import defaultdict
from pathlib import Path

from ..errors import UserError
from ..wordlist.identifiers import normalize_nfc
from ..wordlist.index import NameIndex, build_language_index
from ..wordlist.model import Wordlist
from .tables import read_table

LANGUAGE_HEADERS = ("Name", "Language", "Doculect", "Variety", "Language_ID", "ID", "Glottocode")


def read_language_values(path: Path, column: str, wordlist: Wordlist) -> list[str]:
    """Read each language's value in `column`, or "". Rows of other languages are ignored."""
    aliases = {header: [header] for header in LANGUAGE_HEADERS} | {"value": [column]}
    table = read_table(path, aliases, ["value"])
    if table is None:
        raise UserError(f"{path} has no column {column}.")
    index = build_language_index(wordlist)
    candidates = [
        _group_values_by_language(table.columns[header], table.columns["value"], index)
        for header in LANGUAGE_HEADERS
        if header in table.columns
    ]
    if not candidates:
        raise UserError(
            f"{path} needs a column for the language: one of {', '.join(LANGUAGE_HEADERS)}."
        )
    # An ID may be a row number and a name may repeat, so use the column that gives the most
    # languages exactly one value.
    values_by_language = max(
        candidates, key=lambda candidate: sum(len(values) == 1 for values in candidate.values())
    )
    if not values_by_language:
        raise UserError(f"{path} gives no language of this run a value in the column {column}.")
    result = [""] * len(wordlist.languages)
    for language_index, values in values_by_language.items():
        if len(values) > 1:
            name = wordlist.languages[language_index].name
            examples = " and ".join(sorted(values)[:2])
            raise UserError(f"{path} gives {name} two values in the column {column}: {examples}.")
        [result[language_index]] = values
    return result


def _group_values_by_language(
    names: list[str], values: list[str], index: NameIndex
) -> dict[int, set[str]]:
    values_by_language = defaultdict(set)
    for name, value in zip(names, values):
        if value:
            for language_index in index.find_matches(name):
                values_by_language[language_index].add(normalize_nfc(value))
    return values_by_language
