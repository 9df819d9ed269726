"""Helpers that read, edit and compare files and wordlists."""

import csv
import unicodedata


def read_rows(path, delimiter=","):
    """Read a table as one dict per row. TSV files have no quoting."""
    quoting = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter, quoting=quoting))


def edit_file(path, transform):
    """Replace the text of `path` with `transform(text)`, without translating line endings."""
    path.write_bytes(transform(path.read_bytes().decode()).encode())


def snapshot_directory(directory):
    """Return the bytes of every file below `directory`, by relative path."""
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def list_wordlist_entries(wordlist):
    """List each form's language ID, concept name and NFC segments, in sorted order."""
    forms = wordlist.forms
    return sorted(
        (
            wordlist.languages[language_index].id,
            wordlist.concepts[concept_index].name,
            unicodedata.normalize("NFC", segments),
        )
        for language_index, concept_index, segments in zip(
            forms.language, forms.concept, forms.segments
        )
    )
