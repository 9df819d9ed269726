"""Parsing of delimited text files. Every input table is read through `TableFile`."""

import csv
import io
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from csvw.dsv_dialects import Dialect

from ..errors import UserError
from ..util.garbage_collection import disable_gc
from ..util.progress import show_progress
from ..wordlist.limits import MAX_CELL_LENGTH
from .files import check_table_size, open_binary, require_text_file
from .headers import (
    DELIMITERS,
    MAX_HEADER_SEARCH_LINES,
    ColumnAliases,
    HeaderLine,
    find_column_indices,
    find_header_line,
    normalize_rows,
)
from .line_filter import LineFilter, split_line

CHUNK_ROWS = 500  # small enough for a chunk to stay in the CPU cache
MAX_INTERNED_CELLS = 50_000
# Most cells in the columns with these keys are distinct, so interning them would save nothing.
HIGH_CARDINALITY_KEYS = ("id", "form", "segments", "cognate_set")
NUMBER_PATTERN = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")


class TableSchema(NamedTuple):
    """The description of a table in CSVW metadata."""

    dialect: Dialect
    column_names: list[str]  # used if the file has no header


class _RowStream(NamedTuple):
    header: list[str]
    header_line_number: int
    rows: Iterator[list[str]]
    reader: Any  # a `csv.reader`, whose `line_num` is the last line of the current row


@dataclass(frozen=True, kw_only=True)
class TableFile:
    """The table below the first line that has an alias of each required column."""

    path: Path
    required_aliases: Sequence[Sequence[str]]
    schema: TableSchema | None = None
    header_line: HeaderLine | None = None  # if known, it replaces the search by aliases

    def read_header(self) -> list[str]:
        """Return the column names, or an empty list if no line qualifies as the header."""
        with self._open_rows() as stream:
            return stream.header if stream else []

    def read_columns(self, columns: ColumnAliases | None = None) -> Table | None:
        """Read `columns`, or all columns with their indices as keys. None if there is no header."""
        with open_binary(self.path) as file:
            check_table_size(self.path, file)
        label = f"Reading {self.path.name}"
        with (
            self._open_rows() as stream,
            show_progress(None, label, unit=" rows", unit_scale=True) as progress_bar,
        ):
            if not stream:
                return None
            column_indices = self._select_columns(stream, columns)
            cells: dict[str, list[str]] = {key: [] for key in column_indices}
            # Intern equal cells, since a reference column repeats a few values a million times.
            intern_results = lru_cache(MAX_INTERNED_CELLS)
            strip_functions = {
                key: str.strip if key in HIGH_CARDINALITY_KEYS else intern_results(str.strip)
                for key in column_indices
            }
            try:
                while chunk := list(islice(stream.rows, CHUNK_ROWS)):
                    chunk = normalize_rows(chunk, stream.header, str(self.path))
                    for key, index in column_indices.items():
                        cells[key] += map(strip_functions[key], map(itemgetter(index), chunk))
                    progress_bar.update(len(chunk))
            except csv.Error, UserError:
                self.locate_row(sys.maxsize)  # raises the same error with its line number
                raise
        return Table(
            file=self,
            header=stream.header,
            header_line_number=stream.header_line_number,
            columns=cells,
        )

    def locate_row(self, row_index: int) -> str:
        """Format the path and first line number of a data row, for an error message.

        Reads the file again, and raises the `UserError` of any earlier malformed row.
        """
        with self._open_rows() as stream:
            assert stream
            last_line_number = stream.header_line_number
            row_count = 0
            try:
                for row in stream.rows:
                    first_line_number = stream.reader.line_num - "".join(row).count("\n")
                    location = f"{self.path}, line {first_line_number}"
                    row_count += len(normalize_rows([row], stream.header, location))
                    if row_count == row_index + 1:
                        return location
                    last_line_number = stream.reader.line_num
            except csv.Error as error:
                line_number = self._find_next_nonblank_line(last_line_number)
                raise UserError(
                    f"{self.path}, line {line_number}: {_describe_csv_error(error)}"
                ) from error
        return str(self.path)

    def _select_columns(self, stream: _RowStream, columns: ColumnAliases | None) -> dict[str, int]:
        if columns is None:
            return {str(index): index for index in range(len(stream.header))}
        return find_column_indices(
            stream.header,
            columns,
            prefer_exact_names=self.schema is not None,
            location=f"{self.path}, line {stream.header_line_number}",
        )

    @contextmanager
    def _open_rows(self) -> Iterator[_RowStream | None]:
        encoding = self.schema.dialect.python_encoding if self.schema else "utf-8"
        with open_binary(self.path) as binary_file:
            file = io.TextIOWrapper(
                binary_file, "utf-8-sig" if encoding == "utf-8" else encoding, newline=""
            )
            if self.schema:
                yield self._parse_schema_table(file, self.schema)
            else:
                yield self._parse_plain_table(file)

    def _parse_plain_table(self, file: Iterable[str]) -> _RowStream | None:
        lines = LineFilter(file, expects_header=True)
        if header_line := self.header_line:
            deque(islice(lines, header_line.line_number), maxlen=0)
        elif not (header_line := find_header_line(lines, self.required_aliases)):
            return None
        header = split_line(header_line.text, header_line.delimiter)
        body_lines = lines.iter_csv_lines(header_line.delimiter, len(header))
        # Blank lines replace the consumed ones, so that `line_num` is correct.
        padded_lines = chain(repeat("\n", header_line.line_number), body_lines)
        reader = csv.reader(padded_lines, delimiter=header_line.delimiter, strict=True)
        return _RowStream(
            header=header,
            header_line_number=header_line.line_number,
            rows=filter(any, reader),
            reader=reader,
        )

    def _parse_schema_table(self, file: Iterator[str], schema: TableSchema) -> _RowStream:
        dialect = schema.dialect
        first_lines = list(islice(file, MAX_HEADER_SEARCH_LINES))
        skipped_count = dialect.skipRows
        # A table that was saved by a spreadsheet program may have a title or another delimiter.
        delimiters = dialect.delimiter + DELIMITERS
        if dialect.header and (
            line := find_header_line(first_lines, self.required_aliases, delimiters=delimiters)
        ):
            skipped_count = line.line_number - 1
            dialect = dialect.updated(delimiter=line.delimiter)
        options = dialect.as_python_formatting_parameters() | {"strict": True}
        padded_lines = chain(repeat("\n", skipped_count), first_lines[skipped_count:], file)
        reader = csv.reader(padded_lines, **options)
        rows: Iterator[list[str]] = filter(any, reader)
        if dialect.commentPrefix:
            rows = (row for row in rows if not row[0].startswith(dialect.commentPrefix))
        if dialect.header:
            header_rows = list(islice(rows, max(dialect.headerRowCount, 1)))
            header = header_rows[0] if header_rows else []
        else:
            header = [""] * dialect.skipColumns + schema.column_names
        return _RowStream(
            header=header, header_line_number=reader.line_num, rows=rows, reader=reader
        )

    def _find_next_nonblank_line(self, line_number: int) -> int:
        with open_binary(self.path) as file:
            later_lines = islice(enumerate(file, 1), line_number, None)
            return next((number for number, line in later_lines if line.strip()), line_number + 1)


@dataclass(frozen=True, kw_only=True)
class Table:
    file: TableFile
    header: list[str]
    header_line_number: int
    columns: dict[str, list[str]]  # stripped cells by key, for the columns that the file has

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def get_rows(self) -> list[dict[str, str]]:
        """Return one dictionary per row. Use this for small tables only."""
        return [dict(zip(self.columns, cells)) for cells in zip(*self.columns.values())]

    def locate_row(self, row_index: int) -> str:
        return self.file.locate_row(row_index)

    def parse_number(self, key: str, row_index: int, column_name: str) -> float:
        """Parse a cell with a decimal point or comma. An error message cites `column_name`."""
        cell = self.columns[key][row_index]
        if not NUMBER_PATTERN.fullmatch(cell):
            location = self.locate_row(row_index)
            raise UserError(f"{location}: {column_name} {cell!r} is not a number.")
        return float(cell.replace(",", "."))


@disable_gc()
def read_table(
    path: Path, columns: ColumnAliases, required: Sequence[str], schema: TableSchema | None = None
) -> Table | None:
    """Read those of `columns` that the file has.

    Returns None if there is no `schema` and no line names the columns whose keys are `required`.
    """
    if not schema:
        require_text_file(path)
    required_aliases = [columns[key] for key in required if columns[key]]
    file = TableFile(path=path, required_aliases=required_aliases, schema=schema)
    return file.read_columns(columns)


def read_first_lines(path: Path) -> dict[int, str]:
    """Read the non-blank lines among which a header is searched, by line number."""
    require_text_file(path)
    with open_binary(path) as file:
        lines = LineFilter(io.TextIOWrapper(file, "utf-8-sig", newline=""), expects_header=True)
        nonblank_lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        return dict(islice(nonblank_lines, MAX_HEADER_SEARCH_LINES))


def read_lines(path: Path) -> list[str]:
    """Read the lines of a text file, with comments blanked."""
    require_text_file(path)
    with open_binary(path) as file:
        check_table_size(path, file)
        file.seek(0)
        return list(LineFilter(io.TextIOWrapper(file, "utf-8-sig")))


def _describe_csv_error(error: csv.Error) -> str:
    if "field limit" in str(error):  # the csv module raises one exception type for all errors
        return f"a cell has over {MAX_CELL_LENGTH:,} characters, or an unclosed quotation mark."
    return 'a quotation mark is not closed at the end of its cell. Escape " as "".'
