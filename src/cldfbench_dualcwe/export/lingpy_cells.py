"""Parsing of a wordlist's columns into the values that LingPy's reader would give."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import chain, pairwise, starmap
from sys import intern
from typing import Any

import numpy as np

from ..util.lingpy_logging import import_lingpy
from ..util.string_column import StringColumn, decode_strings

MORPHEME_SEPARATOR = " + "

type CellParser = Callable[[str], Any]


def parse_column(parser: CellParser, column: StringColumn) -> list:
    """Parse each distinct cell once, unless the values are lists, which the user may mutate."""
    entries = list(map(str.strip, decode_strings(column.data)))
    if parser is import_lingpy().basictypes.lists:
        return _build_segment_lists(_select_entries(entries, column))
    parse_cell = partial(_parse_cell, parser)
    if isinstance(parse_cell("1"), list):
        return list(map(parse_cell, _select_entries(entries, column)))
    return _select_entries(entries if parser is str else map(cache(parse_cell), entries), column)


def _select_entries(values: Iterable, column: StringColumn) -> list:
    """Expand one value per entry of `column` to one per row."""
    return np.fromiter(values, object)[column.entry_indices].tolist()


def _parse_cell(parser: CellParser, cell: str) -> Any:
    try:
        return parser(cell)
    except ValueError:  # LingPy also keeps such a cell as a string
        return cell


def _build_segment_lists(cells: list[str]) -> list:
    """Compute `map(lingpy.basictypes.lists, cells)` several times faster, in half the memory."""
    types = import_lingpy().basictypes
    words = _create_lists(types.lists, (map(intern, cell.split()) for cell in cells))
    # Most words have one morpheme, whose segments need not be split again.
    cell_morphemes = [
        map(str.split, cell.split(MORPHEME_SEPARATOR)) if MORPHEME_SEPARATOR in cell else (word,)
        for cell, word in zip(cells, words)
    ]
    morphemes = _create_lists(types._strings, chain.from_iterable(cell_morphemes))
    attributes = vars(types.strings(""))  # never modified, and so shared
    for morpheme in morphemes:
        morpheme.__dict__ = attributes
    offsets = np.cumsum([0, *(cell.count(MORPHEME_SEPARATOR) + 1 for cell in cells)]).tolist()
    for word, rows in zip(words, starmap(slice, pairwise(offsets))):
        word._type, word.n, word.sep = str, morphemes[rows], MORPHEME_SEPARATOR
    return words


def _create_lists(list_class: type[list], contents: Iterable[Iterable[str]]) -> list[Any]:
    """Create instances of a subclass of `list`, without calling its `__init__`."""
    instances = []
    for content in contents:
        instances.append(instance := list.__new__(list_class))
        list.__init__(instance, content)
    return instances
