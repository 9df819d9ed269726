"""The intermediate result of reading a wordlist without metadata."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..util.formatting import format_truncated_list
from ..wordlist.labels import truncate_label
from ..wordlist.model import Omission
from .column_aliases import FALLBACK_CONCEPT_ALIAS, list_word_aliases
from .headers import ColumnAliases, normalize_header

MAX_LISTED_COLUMNS = 30
MAX_LISTED_NAME_LENGTH = 40
MAX_LISTED_ITEMS = 3


class RawWordlist(NamedTuple):
    """A wordlist in long format, before validation."""

    columns: dict[str, list[str]]  # by role or attribute key, with one cell per form
    locate_row: Callable[[int], str]  # formats the path and line number of a form
    omissions: list[Omission]
    layout: str  # a noun phrase, such as "one row for each word"

    def describe_layout(self, file_name: str) -> str:
        """Say in one line how the table was read, with its first languages and concepts."""
        languages, concepts = (
            format_names(list(dict.fromkeys(self.columns[role])), MAX_LISTED_ITEMS)
            for role in ("language", "concept")
        )
        return f"Read {file_name} as {self.layout}. Languages: {languages}. Concepts: {concepts}."


def format_names(names: list[str], max_count: int) -> str:
    labels = [truncate_label(name, MAX_LISTED_NAME_LENGTH) for name in names if name.strip()]
    return format_truncated_list(labels, max_count)


def describe_header(header: list[str]) -> str:
    names = format_names(header, MAX_LISTED_COLUMNS)
    return f"Its columns are {names}." if names else "It has no header."


def create_missing_column_error(path: Path, aliases: ColumnAliases, header: list[str]) -> UserError:
    """Create the error for a table that lacks a language, concept or form column."""
    required_aliases = {
        "language": aliases["language"],
        "concept": [*aliases["concept"], FALLBACK_CONCEPT_ALIAS],
        "form": list_word_aliases(aliases),
    }
    present_names = set(map(normalize_header, header))
    missing_roles = [
        role
        for role, names in required_aliases.items()
        if present_names.isdisjoint(map(normalize_header, names))
    ]
    options = " ".join(f"--column {role}=HEADER" for role in missing_roles)
    wide_hint = (
        " If each row is one concept or one language, name only the column that says which."
        if {"language", "concept"} <= set(missing_roles)
        else ""
    )
    return UserError(
        f"Cannot read {path} as a wordlist: it has no column for the "
        f"{' or the '.join(missing_roles) or 'words'}. {describe_header(header)} "
        f"Rename one, or pass {options or '--column'}.{wide_hint}"
    )
