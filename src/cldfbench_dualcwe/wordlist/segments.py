"""Segment strings: graphemes, sound classes and morpheme boundaries."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
lazy from linse.models import MODELS  # loads every sound class model, and few recipes need one
lazy from linse.subsequence import substrings

from ..util.string_column import StringColumn
from .respelling import RAISED_DOTS

FEATURE_COUNT = 39
SYMBOL_TABLE_SIZE = 4096
# Boundaries, gaps, brackets, stress marks, the dot that groups segments, and null symbols.
MARKER_PATTERN = re.compile("[-+_#◦·→←∼¯.=()ˈˌØ∅]")
BOUNDARY_PATTERN = re.compile("[+_#◦]")
# EDICTOR's notation for a sound that the user marked as irregular, such as `!æ/Ø`.
IRREGULAR_SEGMENT = re.compile("!(.+)/[Ø∅]")
# A raised dot is a length mark at the end of a segment, and else a boundary marker.
LENGTH_DOT = re.compile(rf"(?<=[\w\u0300-\u036f])[{RAISED_DOTS}]$")
# Apart from " + ", a normalized string contains none of these.
UNNORMALIZED_SUBSTRINGS = [*"+_#◦\t\n\r\xa0", "  "]
MODIFIER_CATEGORIES = ("Mn", "Lm", "Sk")

# FEATURE_COUNT values of -1, 0 or 1. It is empty for a tone, and None for an unknown grapheme.
type FeatureVector = tuple[int, ...] | None


def strip_irregular_mark(segment: str) -> str:
    match = IRREGULAR_SEGMENT.fullmatch(segment)
    return match[1] if match else segment


def split_graphemes(segment: str) -> list[str]:
    """Split a segment into NFD graphemes: none for a marker, several for a group such as `k.j`.

    In the slash notation `a/b`, only `b` counts. The irregular sound `!a/Ø` is `a`.
    """
    target = unicodedata.normalize("NFD", strip_irregular_mark(segment)).rpartition("/")[2]
    target = LENGTH_DOT.sub("ː", target)
    return [grapheme for grapheme in MARKER_PATTERN.split(target) if grapheme]


def normalize_segment(segment: str) -> str:
    """Return a segment as alignments compare it: `á/a` becomes `a`, and a marker is unchanged."""
    return unicodedata.normalize("NFC", ".".join(split_graphemes(segment))) or segment


def is_modifier(character: str) -> bool:
    """Test for a combining diacritic or a modifier letter."""
    return unicodedata.category(character) in MODIFIER_CATEGORIES


def split_letters(grapheme: str) -> list[str]:
    """Split a grapheme into base letters, each with its modifiers."""
    letters: list[str] = []
    for character in grapheme:
        if letters and (is_modifier(character) or all(map(is_modifier, letters[-1]))):
            letters[-1] += character
        else:
            letters.append(character)
    return letters


def get_asjp_class(grapheme: str) -> str:
    """Return the ASJP sound class of a grapheme, or the grapheme itself if it has none."""
    for spelling in (unicodedata.normalize("NFC", grapheme), grapheme):
        for substring in substrings(spelling):
            if substring in MODELS["asjp"]:
                return MODELS["asjp"][substring]
    return grapheme


def hash_symbols(symbols: Iterable[str]) -> NDArray[np.int64]:
    """Hash each symbol to two rows of an embedding table, with shape (symbol_count, 2).

    A symbol's embedding is the sum of both rows. Hashing needs no fixed inventory, so datasets
    with new symbols can be added. Two symbols may collide in one row, but rarely in both.
    """
    digests = b"".join(hashlib.sha256(symbol.encode()).digest()[:4] for symbol in symbols)
    return (np.frombuffer(digests, "<u2") % SYMBOL_TABLE_SIZE).astype(np.int64).reshape(-1, 2)


def normalize_boundaries(cells: Sequence[str] | NDArray[np.object_]) -> list[str]:
    """Write each morpheme boundary as one `+` between segments, as LingPy and EDICTOR require."""
    normalized = list(cells)
    for row in _find_unnormalized_entries(StringColumn.from_strings(normalized)).tolist():
        normalized[row] = _normalize_cell(normalized[row])
    return normalized


def normalize_boundary_column(column: StringColumn) -> StringColumn:
    """Apply `normalize_boundaries` to a column without decoding the unchanged entries."""
    return column.map_entries(_find_unnormalized_entries(column), _normalize_cell)


def _find_unnormalized_entries(column: StringColumn) -> NDArray[np.intp]:
    # Mask the valid boundaries with a string of equal length, which preserves the offsets.
    masked_column = replace(column, data=column.data.replace(b" + ", b" * "))
    return masked_column.find_entries_containing(UNNORMALIZED_SUBSTRINGS)


def _normalize_cell(cell: str) -> str:
    morphemes: list[list[str]] = [[]]
    for token in cell.split():
        target = token.rpartition("/")[2]
        parts = BOUNDARY_PATTERN.split(target) if BOUNDARY_PATTERN.search(target) else [token]
        morphemes[-1].append(parts[0])
        morphemes += [[part] for part in parts[1:]]
    morpheme_strings = (" ".join(filter(None, segments)) for segments in morphemes)
    return " + ".join(filter(None, morpheme_strings))
