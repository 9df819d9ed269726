"""Hashes of wordlist cells that ignore what editors change. 0 is the hash of an empty cell."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..readers.line_filter import QUOTED_CELL
from ..util.arrays import ReadOnlyBytes
from ..util.jit import compile_kernel
from ..util.string_column import TERMINATOR_BYTE, StringColumn

HASH_BITS = 25
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
SPACE, NEWLINE = b" \n"
# Makes each entry of a `StringColumn` one line, whose only ASCII whitespace is the space.
LINE_TRANSLATION = bytes.maketrans(
    b"\t\n\v\f\r\x1c\x1d\x1e\x1f" + bytes([TERMINATOR_BYTE]), b" " * 9 + b"\n"
)
NON_ASCII_WHITESPACE = (
    *"\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000",
    *map(chr, range(0x2000, 0x200B)),
)
INTEGER_WITH_DECIMAL = re.compile(r"\A\s*(-?\d+)\.0\s*\Z")

type Hashes = NDArray[np.int64]


def reduce_hash[T: (int, Hashes)](checksum: T) -> T:
    """Reduce a checksum to `HASH_BITS` bits. The result is 0 only for the checksum 0."""
    return (checksum % ((1 << HASH_BITS) - 1) + 1) * (checksum != 0)


def hash_cells(cells: Iterable[str]) -> Hashes:
    """Hash each cell, ignoring spacing, Unicode composition, quoting and an integer's ".0"."""
    column = StringColumn.from_strings(cells)
    column = column.map_entries(column.find_entries_containing(['"', ".0"]), _undo_formatting)
    lines = column.data.translate(LINE_TRANSLATION)
    if not lines.isascii():
        text = unicodedata.normalize("NFD", lines.decode("utf-8", "surrogateescape"))
        for character in NON_ASCII_WHITESPACE:
            text = text.replace(character, " ")
        lines = text.encode("utf-8", "surrogateescape")
    checksums = np.empty(len(column.offsets) - 1, np.uint64)
    _hash_lines(np.frombuffer(lines, np.uint8), checksums)
    return reduce_hash(checksums.view(np.int64))[column.entry_indices]


@compile_kernel(can_allocate=False)
def _hash_lines(data: ReadOnlyBytes, checksums: NDArray[np.uint64]) -> None:
    """Compute a polynomial hash of each line, without its outer and repeated spaces."""
    line, checksum, follows_space = 0, np.uint64(0), False
    for byte in data:
        code = np.uint64(1 + byte + 256 * (follows_space & (checksum != 0)))
        follows_space = byte == SPACE
        checksums[line] = checksum
        checksum = checksum if follows_space else (checksum + code) * HASH_MULTIPLIER
        checksum *= np.uint64(byte != NEWLINE)
        line += byte == NEWLINE


def _undo_formatting(cell: str) -> str:
    """Remove ".0" and all enclosing quotation marks, since reading a table removes one pair."""
    while match := QUOTED_CELL.fullmatch(cell):
        cell = match[1].replace('""', '"')
    return INTEGER_WITH_DECIMAL.sub(r"\1", cell)


def hash_text(text: str) -> int:
    return int(hash_cells([text])[0])


def hash_column_name(name: str) -> int:
    """Hash a name, ignoring the case and the punctuation, which EDICTOR changes."""
    return hash_text(re.sub(r"[^\w*!]|_", "", name).lower())


def combine_hashes(cell_hashes: Iterable[Hashes]) -> Hashes:
    """Combine the hashes of a word's cells into its key, of 2 * `HASH_BITS` bits."""
    key = np.zeros(1, np.uint64)
    for hashes in cell_hashes:
        key = (key ^ hashes.astype(np.uint64)) * HASH_MULTIPLIER
        key ^= key >> np.uint64(32)
    return (key >> np.uint64(64 - 2 * HASH_BITS)).astype(np.int64)
