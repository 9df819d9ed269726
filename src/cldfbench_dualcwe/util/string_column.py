"""Columns of strings in one UTF-8 buffer, which is faster to search and join than `str` lists."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import ReadOnlyBytes
from .jit import compile_kernel

TERMINATOR_BYTE = 0xFF  # never occurs in UTF-8
STRING_TERMINATOR = "\udcff"  # the surrogate escape of TERMINATOR_BYTE


def encode_strings(strings: Iterable[str]) -> bytes:
    """Encode `strings` as UTF-8, separated by `TERMINATOR_BYTE`."""
    text = STRING_TERMINATOR.join(strings.tolist() if isinstance(strings, np.ndarray) else strings)
    return text.encode("utf-8", "surrogateescape")


def decode_strings(data: bytes) -> list[str]:
    """Invert `encode_strings`."""
    return data.decode("utf-8", "surrogateescape").split(STRING_TERMINATOR)


@dataclass(frozen=True)
class StringColumn:
    """A dictionary-encoded column: each row refers to one entry of the buffer `data`."""

    data: bytes  # the entries, each followed by TERMINATOR_BYTE
    offsets: NDArray[np.intp]  # (entry_count + 1,) start of each entry, and the end of `data`
    entry_indices: NDArray[np.integer]  # (row_count,)

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> StringColumn:
        """Create a column with one entry per row. A `StringColumn` is returned unchanged."""
        if isinstance(strings, StringColumn):
            return strings
        strings = strings if isinstance(strings, list | np.ndarray) else list(strings)
        data = encode_strings(strings) + bytes([TERMINATOR_BYTE])
        entry_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == TERMINATOR_BYTE) + 1
        return cls(
            data=data, offsets=np.append(0, entry_ends), entry_indices=np.arange(len(strings))
        )

    def __len__(self) -> int:
        return len(self.entry_indices)

    def __getitem__(self, row: int) -> str:
        entry = self.entry_indices[row]
        return self.data[self.offsets[entry] : self.offsets[entry + 1] - 1].decode()

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def select_rows(self, rows: NDArray[Any] | slice) -> StringColumn:
        return replace(self, entry_indices=self.entry_indices[rows])

    def tolist(self) -> list[str]:
        entries = decode_strings(self.data)
        return list(map(entries.__getitem__, self.entry_indices.tolist()))

    def find_entries_containing(self, substrings: Iterable[str]) -> NDArray[np.intp]:
        """Return the indices of the entries that contain one of `substrings`."""
        present_substrings = filter(self.data.__contains__, map(str.encode, substrings))
        matches = (re.finditer(re.escape(substring), self.data) for substring in present_substrings)
        match_offsets = np.fromiter(map(re.Match.start, chain(*matches)), int)
        return np.unique(self.offsets.searchsorted(match_offsets, "right") - 1)

    def find_entries_starting_with(self, characters: str) -> NDArray[np.intp]:
        """Return the indices of the entries that start with one of the ASCII `characters`."""
        first_bytes = np.frombuffer(self.data, np.uint8)[self.offsets[:-1]]
        return np.flatnonzero(np.isin(first_bytes, list(characters.encode())))

    def map_entries(
        self, entry_indices: NDArray[np.intp], function: Callable[[str], str]
    ) -> StringColumn:
        """Replace the entries `entry_indices` with the results of `function`."""
        if not len(entry_indices):
            return self
        starts = self.offsets[entry_indices].tolist()
        ends = self.offsets[entry_indices + 1].tolist()
        replacements = StringColumn.from_strings(
            [function(self.data[start : end - 1].decode()) for start, end in zip(starts, ends)]
        )
        entry_count = len(self.offsets) - 1
        new_indices = np.arange(entry_count)
        new_indices[entry_indices] = entry_count + replacements.entry_indices
        return StringColumn(
            data=self.data + replacements.data,
            offsets=np.append(self.offsets[:-1], replacements.offsets + len(self.data)),
            entry_indices=new_indices[self.entry_indices],
        )


def join_columns(
    columns: Sequence[StringColumn], separators: str, line_ending: str
) -> NDArray[np.uint8]:
    """Serialize `columns` as lines of UTF-8.

    `separators` has one ASCII character for each pair of adjacent columns.
    """
    column_starts = [column.offsets[column.entry_indices] for column in columns]
    # Each size includes one byte for the delimiter that follows the string.
    column_sizes = [
        column.offsets[column.entry_indices + 1] - starts
        for column, starts in zip(columns, column_starts)
    ]
    line_sizes = np.sum(column_sizes, 0) + len(line_ending) - 1
    output = np.empty(line_sizes.sum(), np.uint8)
    cursors = np.cumsum(line_sizes) - line_sizes
    delimiters = f"{separators}{line_ending}".encode()
    for column, starts, sizes, delimiter in zip(columns, column_starts, column_sizes, delimiters):
        data = np.frombuffer(column.data, np.uint8)
        _copy_strings(data, starts, sizes - 1, delimiter, output, cursors)
    for offset, byte in enumerate(line_ending[1:].encode()):
        output[cursors + offset] = byte
    return output


@compile_kernel(can_allocate=False)
def _copy_strings(
    data: ReadOnlyBytes,
    starts: NDArray[np.intp],
    sizes: NDArray[np.intp],
    delimiter: int,
    output: NDArray[np.uint8],
    cursors: NDArray[np.intp],
) -> None:
    """Copy each row's string and `delimiter` to `output`, and advance the row's cursor."""
    for row in range(len(starts)):
        source = data[starts[row] :]
        target = output[cursors[row] :]
        for offset in range(sizes[row]):
            target[offset] = source[offset]
        target[sizes[row]] = delimiter
        cursors[row] += sizes[row] + 1
