"""Calibrations: the user's knowledge of the ages of clades and of old languages."""

from dataclasses import dataclass

from ..util.formatting import format_truncated_list
from .model import Wordlist

MAX_NAMES_IN_LABEL = 3


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """A range in years before 2000 for a clade or, if `languages` has one ID, for that language."""

    languages: list[str]
    min_age: float | None
    max_age: float | None
    name: str  # the user's name for the clade, or ""
    ancestor_of: list[str]  # IDs of descendants, if the language is declared an ancestor

    def format_label(self, wordlist: Wordlist) -> str:
        """Return `name`, or else the names of the first languages."""
        members = set(self.languages)
        names = [language.name for language in wordlist.languages if language.id in members]
        return self.name or format_truncated_list(names, MAX_NAMES_IN_LABEL)
