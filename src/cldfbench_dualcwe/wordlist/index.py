"""Lookup of languages and concepts by ID, name, Glottocode, column value or Concepticon ID."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..errors import UserError
from ..util.formatting import format_list
from .identifiers import normalize_nfc
from .model import Language, Wordlist

# IDs, names, Glottocodes or column values, as a sequence or as one comma-separated string.
type LanguageGroup = str | Sequence[str]
type _LookupTable = dict[str, list[int]]

LIST_SEPARATOR = ";"  # between the items of a cell, as in "Germanic;North Germanic"


class NameIndex:
    """Maps names to item indices.

    Each item has a tuple of keys. An exact match takes precedence over a case-insensitive one,
    and then an earlier key over a later one.
    """

    def __init__(self, keys_per_item: Iterable[Sequence[str]]) -> None:
        key_columns = list(zip(*keys_per_item))
        self._exact_tables = [_build_lookup_table(keys) for keys in key_columns]
        self._casefolded_tables = [
            _build_lookup_table(map(str.casefold, keys)) for keys in key_columns
        ]

    def find_matches(self, name: str) -> list[int]:
        name = normalize_nfc(name.strip())
        for tables, key in [(self._exact_tables, name), (self._casefolded_tables, name.casefold())]:
            for table in tables:
                if matches := table.get(key):
                    return matches
        return []

    def find_unique_match(self, name: str) -> int:
        """Return the index of the language that `name` matches, or raise a `UserError`."""
        matches = self.find_matches(name)
        if len(matches) != 1:
            raise UserError(f"{name!r} names {len(matches)} languages of this run, not one.")
        return matches[0]

    def resolve_names(self, names: Sequence[str], option: str) -> list[int]:
        """Return the sorted indices that `names` match. A name may be a comma-separated list.

        Raises a `UserError` that cites the command-line `option` if a name has no match.
        """
        indices: set[int] = set()
        for entry in names:
            for name in [entry] if self.find_matches(entry) else entry.split(","):
                if not (matches := self.find_matches(name)):
                    raise UserError(f"{option} names {name!r}, which is not in this run.")
                indices.update(matches)
        return sorted(indices)


def _build_lookup_table(keys: Iterable[str]) -> _LookupTable:
    table: _LookupTable = defaultdict(list)
    for index, key in enumerate(keys):
        if key:
            table[key].append(index)
    return table


def _list_language_keys(language: Language) -> list[str]:
    return [language.id, language.origin.local_id, language.glottocode, language.name]


def build_language_index(wordlist: Wordlist) -> NameIndex:
    return NameIndex(map(_list_language_keys, wordlist.languages))


class GroupIndex(NameIndex):
    """Maps a language's keys or family, and else VALUE or COLUMN=VALUE, to language indices."""

    def __init__(self, wordlist: Wordlist, *, reject_ambiguous: bool = False) -> None:
        """Without `reject_ambiguous`, a value of several columns matches in the first of them."""
        super().__init__([*_list_language_keys(item), item.family] for item in wordlist.languages)
        self._wordlist = wordlist
        self._reject_ambiguous = reject_ambiguous

    def find_matches(self, name: str) -> list[int]:
        if matches := super().find_matches(name):
            return matches
        matches_by_column = self._matches_by_value.get(normalize_nfc(name.strip()).casefold(), {})
        if self._reject_ambiguous and len(set(map(tuple, matches_by_column.values()))) > 1:
            alternatives = [f"{column}={name.strip()}" for column in matches_by_column]
            raise UserError(f"{name!r} is ambiguous. Write {format_list(alternatives, 'or')}.")
        return next(iter(matches_by_column.values()), [])

    @cached_property
    def _matches_by_value(self) -> dict[str, _LookupTable]:
        """Map each casefolded VALUE and COLUMN=VALUE to its languages, by column name."""
        tables: dict[str, _LookupTable] = defaultdict(lambda: defaultdict(list))
        for column, cells in list_language_columns(self._wordlist).items():
            for index, cell in enumerate(cells):
                values = {item.strip().casefold() for item in (cell, *cell.split(LIST_SEPARATOR))}
                for value in values - {""}:
                    tables[value][column].append(index)
                    tables[f"{column.casefold()}={value}"][column].append(index)
        return tables


def resolve_language_group(wordlist: Wordlist, group: LanguageGroup, option: str) -> list[int]:
    """Return the sorted language indices of `group`. A column value matches all that have it."""
    index = GroupIndex(wordlist, reject_ambiguous=True)
    return index.resolve_names([group] if isinstance(group, str) else group, option)


def list_language_columns(wordlist: Wordlist) -> dict[str, list[str]]:
    """Return each language's value, or "", in each column that can group languages."""
    languages = wordlist.languages
    columns = {
        "Family": [language.family for language in languages],
        "Dataset": [language.dataset for language in languages],
        "Glottocode": [language.glottocode for language in languages],
    }
    for index, language in enumerate(languages):
        for name, value in language.attributes:
            if name not in columns:
                columns[name] = [""] * len(languages)
            columns[name][index] = normalize_nfc(value)
    return columns


def get_language_column(wordlist: Wordlist, name: str) -> list[str] | None:
    """Find a column of `list_language_columns`, preferably with the exact case of `name`."""
    columns = list_language_columns(wordlist)
    matches = NameIndex([column] for column in columns).find_matches(name)
    return [*columns.values()][matches[0]] if matches else None


def build_concept_index(wordlist: Wordlist) -> NameIndex:
    # If concepts are mapped, a number is always a Concepticon ID and never a dataset's local ID.
    is_mapped = any(concept.concepticon_id for concept in wordlist.concepts)
    return NameIndex(
        [
            concept.concepticon_id,
            "" if is_mapped and concept.id.isdigit() else concept.id,
            concept.name,
        ]
        for concept in wordlist.concepts
    )
