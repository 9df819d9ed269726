"""Reading of orthography profiles."""

from pathlib import Path

from ..errors import UserError
from ..wordlist.index import NameIndex
from ..wordlist.profiles import ProfileRules
from .tables import read_table

COLUMN_ALIASES = {
    "grapheme": ["Grapheme"],
    "ipa": ["IPA"],
    "language": ["Language_ID", "Language", "Doculect"],
}
PROFILE_SUFFIXES = (".tsv", ".csv", ".txt")
# In a directory of profiles, files with these stems apply to all languages.
DEFAULT_PROFILE_STEMS = ("default", "orthography")


def read_profile_rules(path: Path, language_index: NameIndex) -> ProfileRules:
    """Read one profile, or a directory of profiles that are named after their languages."""
    rules = ProfileRules()
    if not path.is_dir():
        _add_file_rules(rules, path, language_index, default_language="")
        return rules
    files = sorted(file for file in path.glob("[!.]*") if file.suffix in PROFILE_SUFFIXES)
    if not files:
        raise UserError(f"{path} contains no orthography profile.")
    for file in files:
        language = "" if file.stem.lower() in DEFAULT_PROFILE_STEMS else file.stem
        _add_file_rules(rules, file, language_index, default_language=language)
    return rules


def _add_file_rules(
    rules: ProfileRules, path: Path, language_index: NameIndex, *, default_language: str
) -> None:
    """Add a file's rows to `rules`. A row without a language applies to `default_language`."""
    table = read_table(path, COLUMN_ALIASES, ["grapheme", "ipa"])
    if table is None:
        raise UserError(f"{path} is not an orthography profile: it needs columns Grapheme and IPA.")
    for row_index, row in enumerate(table.get_rows()):
        if not (grapheme := row["grapheme"]):
            continue
        ipa = "" if row["ipa"] == "NULL" else row["ipa"]
        if language := row.get("language") or default_language:
            matches = language_index.find_matches(language)
            mappings = [rules.by_language.setdefault(index, {}) for index in matches]
        else:
            mappings = [rules.default]
        for mapping in mappings:
            if mapping.setdefault(grapheme, ipa) != ipa:
                raise UserError(
                    f"{table.locate_row(row_index)}: the grapheme {grapheme!r} is given twice, "
                    f"as {mapping[grapheme]!r} and {ipa!r}."
                )
