"""The alignments, patterns and notes of an input table that has cognate sets."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..readers.annotations import read_wordlist_header
from ..readers.column_aliases import DEFAULT_ALIASES
from ..readers.headers import normalize_header
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    COGNATE_COLUMN,
    MARKS_COLUMN,
    MORPHEME_SETS_COLUMN,
    PATTERN_SEPARATOR,
    PATTERNS_COLUMN,
    Annotations,
    Cells,
)
from ..wordlist.identifiers import normalize_text, sanitize_id
from ..wordlist.model import Wordlist
from .cells import UNMERGED_COLUMNS, hash_column
from .edited_file import KNOWN_COLUMNS, EditedFile, read_wordlist_cells
from .words import UNMATCHED, NameResolver, WordMatcher, list_words

KEY_COLUMNS = ("DOCULECT", "CONCEPT", "TOKENS")
# The wordlist itself has the content of these columns.
USED_NAMES = {
    normalize_header(name)
    for names in (*DEFAULT_ALIASES.values(), UNMERGED_COLUMNS)
    for name in names
}


def read_input_columns(
    paths: Iterable[Path], wordlist: Wordlist, previous: Annotations | None = None
) -> Annotations | None:
    """Read the other columns of those `paths` that are LingPy wordlists with cognate sets.

    They are laid over `previous`, which has the cells that earlier inputs gave to `wordlist`.
    """
    for path in paths:
        names = read_wordlist_header(path, ["DOCULECT"], KNOWN_COLUMNS)
        kept_names = [name for name in names if normalize_header(name) not in USED_NAMES]
        has_sets = COGNATE_COLUMN in names or MORPHEME_SETS_COLUMN in names
        is_unique = len(set(map(normalize_header, names))) == len(names)
        if kept_names and has_sets and is_unique and set(KEY_COLUMNS) <= set(names):
            file = read_wordlist_cells(path, names)
            previous = _merge_file(file, kept_names, wordlist, previous)
    return previous


def _merge_file(
    file: EditedFile, names: list[str], wordlist: Wordlist, previous: Annotations | None
) -> Annotations:
    resolver = NameResolver(wordlist)
    keys = [
        (
            resolver.resolve_language(sanitize_id(language)),
            resolver.resolve_concept(concept),
            normalize_text(tokens),
        )
        for language, concept, tokens in zip(*(file.cells[name] for name in KEY_COLUMNS))
    ]
    words = list_words(wordlist)
    matcher = WordMatcher(words, [words[0]] * len(keys))
    matcher.match_keys([(word.language, word.concept, word.tokens) for word in words], keys)
    rows = matcher.matches
    previous = previous or Annotations.create_empty(len(rows))

    def select_cells(cells: Cells, earlier_cells: Cells) -> Cells:
        return np.where(rows == UNMATCHED, earlier_cells, cells[rows])

    columns = {name: file.cells[name] for name in [*names, MARKS_COLUMN] if name != PATTERNS_COLUMN}
    anchors = {}
    if PATTERNS_COLUMN in names and ALIGNMENT_COLUMN in names:
        pattern_ids = file.cells[PATTERNS_COLUMN]
        cells = file.cells[ALIGNMENT_COLUMN] + PATTERN_SEPARATOR + pattern_ids
        is_edited = hash_column(PATTERNS_COLUMN, pattern_ids) != file.bases.get_cell_hashes(
            PATTERNS_COLUMN
        )
        is_edited |= file.bases.build_annotated_mask(PATTERNS_COLUMN)
        if (is_edited := is_edited & ~file.is_former_export).any():
            columns[PATTERNS_COLUMN] = np.where(is_edited, cells, "")
            anchors[PATTERNS_COLUMN] = np.where(is_edited, "", cells)
    return Annotations(
        cognate_ids=previous.cognate_ids,
        columns={
            **previous.columns,
            **{
                name: select_cells(cells, previous.get_column(name))
                for name, cells in columns.items()
            },
        },
        anchors={
            **previous.anchors,
            **{
                name: select_cells(cells, previous.get_anchors(name))
                for name, cells in anchors.items()
            },
        },
    )
