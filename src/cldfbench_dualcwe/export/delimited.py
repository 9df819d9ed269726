"""Vectorized formatting and writing of CSV and TSV tables, with protection against formulas."""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..util.string_column import TERMINATOR_BYTE, StringColumn, join_columns

DECIMAL_PLACES = 5
MAX_UNZIPPED_ROWS = 200_000
ROWS_PER_CHUNK = 20_000
FORMULA_PREFIXES = "=+-@"
CSV_SPECIAL_CHARACTERS = '",\r\n'
# The tab, and every character at which LingPy's `str.splitlines` ends a line.
TSV_SPECIAL_CHARACTERS = "\t\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
TSV_SPECIAL_PATTERN = re.compile(f"[{TSV_SPECIAL_CHARACTERS}]+")

type Cells = Sequence[str] | NDArray | StringColumn


def escape_formulas(cells: Iterable[str]) -> StringColumn:
    """Prefix a space to the cells that a spreadsheet would evaluate. pycldf and LingPy trim it."""
    return _prefix_space(StringColumn.from_strings(cells), FORMULA_PREFIXES)


def _prefix_space(column: StringColumn, first_characters: str) -> StringColumn:
    """Prefix a space to the entries that begin with one of `first_characters`."""
    entries = column.find_entries_starting_with(first_characters)
    if not len(entries):
        return column
    data = np.insert(np.frombuffer(column.data, np.uint8), column.offsets[entries], ord(" "))
    shifts = np.bincount(entries + 1, minlength=len(column.offsets)).cumsum()
    return replace(column, data=data.tobytes(), offsets=column.offsets + shifts)


def escape_tsv_cells(cells: Cells) -> StringColumn:
    """Escape formulas, and replace tabs and line breaks with spaces, as TSV has no quoting."""
    column = escape_formulas(cells)
    column = column.map_entries(
        column.find_entries_containing(TSV_SPECIAL_CHARACTERS),
        lambda cell: TSV_SPECIAL_PATTERN.sub(" ", cell),
    )
    # To a spreadsheet, a leading quotation mark opens a cell that continues across tabs.
    return _prefix_space(column, '"')


def format_integers(values: NDArray[np.integer]) -> StringColumn:
    return format_integer_lists(values, np.ones(len(values), np.intp))


def format_integer_lists(values: NDArray[np.integer], counts: NDArray[np.integer]) -> StringColumn:
    """Format each row as the next `counts[row]` of the non-negative `values`, between spaces."""
    width = len(str(values.max(initial=0)))
    characters = np.full((len(values), width + 1), ord(" "), np.uint8)
    characters[np.cumsum(counts)[counts > 0] - 1, width] = TERMINATOR_BYTE
    quotients = values.astype(np.min_scalar_type(10**width))
    for position in reversed(range(width)):
        is_leading_zero = (quotients == 0) & (position < width - 1)
        remainders, quotients = quotients, quotients // 10
        characters[:, position] = (ord("0") + remainders - 10 * quotients) * ~is_leading_zero
    data = bytes([TERMINATOR_BYTE]) + characters.tobytes().translate(None, b"\0")
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == TERMINATOR_BYTE) + 1
    return StringColumn(data, np.append(0, ends), np.cumsum(counts > 0) * (counts > 0))


def format_decimals(
    values: Iterable[float | None], decimal_places: int = DECIMAL_PLACES
) -> StringColumn:
    """Format numbers in fixed-point notation, with an empty cell for None and NaN."""
    numbers = np.array(values if isinstance(values, np.ndarray) else list(values), float)
    distinct_values, value_indices = np.unique(numbers.round(decimal_places), return_inverse=True)
    strings = [
        "" if math.isnan(value) else f"{value:z.{decimal_places}f}"
        for value in distinct_values.tolist()
    ]
    return StringColumn.from_strings(strings).select_rows(value_indices)


def quantize_distances(distances: NDArray[np.floating]) -> NDArray[np.int32]:
    """Round distances to integer multiples of their last decimal place."""
    return np.rint(distances * np.float64(10**DECIMAL_PLACES)).astype(np.int32)


def build_distance_lookup(
    max_distance: float | np.floating, *, prefix: str = ""
) -> NDArray[np.bytes_]:
    """Build a table from each quantized distance up to `max_distance` to its fixed-width text.

    Formatting millions of distances one at a time would be too slow.
    """
    entry_count = int(quantize_distances(np.asarray(max_distance))) + 1
    template = np.frombuffer(f"{prefix}{0:.{DECIMAL_PLACES}f}".encode(), np.uint8)
    quotients = np.arange(entry_count, dtype=np.uint32)
    characters = np.tile(template, (entry_count, 1))
    for position in np.flatnonzero(template == ord("0"))[::-1]:
        quotients, digits = np.divmod(quotients, np.uint32(10))
        characters[:, position] += digits.astype(np.uint8)
    return characters.view(f"S{len(template)}").ravel()


@contextmanager
def open_table_file(path: Path, *, row_count: int, allow_zip: bool = True) -> Iterator[IO[bytes]]:
    """Open `path` for writing, inside `<path>.zip` if `row_count` exceeds MAX_UNZIPPED_ROWS."""
    if not allow_zip or row_count <= MAX_UNZIPPED_ROWS:
        with path.open("wb") as file:
            yield file
        return
    archive_path = path.with_name(path.name + ".zip")
    with (
        zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(path.name, "w", force_zip64=True) as file,
    ):
        yield file


def write_csv(path: Path, columns: Mapping[str, Cells], *, allow_zip: bool = True) -> None:
    """Write columns by header, with the quoting and line endings of the `csv` module."""
    row_count = len(next(iter(columns.values())))
    quoted_columns = {name: _quote_cells(cells) for name, cells in columns.items()}
    with open_table_file(path, row_count=row_count, allow_zip=allow_zip) as file:
        _write_rows(file, quoted_columns, delimiter=",", line_ending="\r\n")


def write_tsv(path: Path, columns: Mapping[str, Cells]) -> None:
    """Write columns by header, without quoting. Free text must pass `escape_tsv_cells` first."""
    with path.open("wb") as file:
        _write_rows(file, columns, delimiter="\t", line_ending="\n")


def write_chunks(file: IO[bytes], chunks: Iterable[NDArray[np.uint8]]) -> None:
    """Compress and write each chunk in a thread while `chunks` produces the next one."""
    with ThreadPoolExecutor(1) as pool:
        pending_write: Future[int] | None = None
        for chunk in chunks:
            if pending_write:
                pending_write.result()
            pending_write = pool.submit(file.write, chunk.data)
        if pending_write:
            pending_write.result()


def _quote_cells(cells: Cells) -> StringColumn:
    column = StringColumn.from_strings(cells)
    return column.map_entries(
        column.find_entries_containing(CSV_SPECIAL_CHARACTERS),
        lambda cell: '"' + cell.replace('"', '""') + '"',
    )


def _write_rows(
    file: IO[bytes], columns: Mapping[str, Cells], *, delimiter: str, line_ending: str
) -> None:
    string_columns = list(map(StringColumn.from_strings, columns.values()))
    delimiters = delimiter * (len(string_columns) - 1)

    def format_chunk(first_row: int) -> NDArray[np.uint8]:
        rows = slice(first_row, first_row + ROWS_PER_CHUNK)
        chunk_columns = [column.select_rows(rows) for column in string_columns]
        return join_columns(chunk_columns, delimiters, line_ending)

    file.write((delimiter.join(columns) + line_ending).encode())
    write_chunks(file, map(format_chunk, range(0, len(string_columns[0]), ROWS_PER_CHUNK)))
