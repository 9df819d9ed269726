"""Preprocessing of the lines of a table without metadata, for a strict CSV parser.

Spreadsheet programs quote the cells that need it. LingPy and EDICTOR never quote, so in their
files a quotation mark is data. Both kinds of file also have lines that are not rows. Each input
line yields exactly one output line, so that error messages can give line numbers.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import chain, islice, tee
from typing import NamedTuple

from ..wordlist.identifiers import normalize_nfc

# A spreadsheet's error value, such as #N/A or #REF!, is not a comment.
COMMENT_START = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|@\w+:")
ROW_NUMBER_HEADER = re.compile(r"# ?[\t,;|]")
BLOCK_START = re.compile(r"<(\w+)[^>]*>\s*$")
QUOTED_CELL = re.compile(r' *"((?:[^"]|"")*)" *')


class _ParsedRow(NamedTuple):
    cells: list[str]
    line_count: int


class LineFilter:
    """Iterates over lines in NFC, with comments and LingPy's metadata and blocks blanked."""

    def __init__(self, lines: Iterable[str], *, expects_header: bool = False) -> None:
        self._expects_header = expects_header
        [self._lines] = tee(lines, 1)  # copying a tee iterator gives lookahead
        self._unclosed_tags: set[str] = set()

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            if line[0] in "#@<" and (line_count := self._count_comment_lines(line)):
                yield from self._skip_lines(line_count - 1)
                yield "\n"
            else:
                yield normalize_nfc(line)

    def iter_csv_lines(self, delimiter: str, column_count: int) -> Iterator[str]:
        """Yield the remaining lines with standard CSV quoting."""
        self._expects_header = False
        for line in self:
            if '"' in line and (row := self._parse_row(line, delimiter, column_count)):
                quoted_cells = ('"' + cell.replace('"', '""') + '"' for cell in row.cells)
                yield delimiter.join(quoted_cells) + "\n"
                yield from self._skip_lines(row.line_count - 1)
            else:
                yield line

    def _skip_lines(self, line_count: int) -> list[str]:
        """Consume lines, and return a blank line for each."""
        return ["\n" for _ in islice(self._lines, line_count)]

    def _count_comment_lines(self, line: str) -> int:
        """Count the lines of the comment or block that starts at `line`; 0 if none does."""
        if self._expects_header and ROW_NUMBER_HEADER.match(line):
            return 0
        if not (block_start := BLOCK_START.match(line)):
            return 1 if COMMENT_START.match(line) else 0
        tag = block_start[1]
        if tag not in self._unclosed_tags:
            for line_count, next_line in enumerate(copy(self._lines), 2):
                if next_line.startswith(f"</{tag}>"):
                    return line_count
            self._unclosed_tags.add(tag)
        return 0

    def _parse_row(self, line: str, delimiter: str, column_count: int) -> _ParsedRow | None:
        """Parse the row that starts at `line`. Returns None if it has an unclosed quote."""
        lines = chain([line], map(normalize_nfc, copy(self._lines)))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            if delimiter != "\t" and _parse_line_leniently(line, delimiter)[-1].endswith("\n"):
                return None
            return _ParsedRow(cells=split_line(line, delimiter), line_count=1)
        # A tab between quotation marks is a delimiter, unless that would give too many cells.
        is_tab_data = reader.line_num == 1 and len(cells) == column_count <= line.count("\t")
        if delimiter == "\t" and not is_tab_data and "\t" in "".join(cells):
            return _ParsedRow(cells=split_line(line, delimiter), line_count=1)
        single_line_cells = list(map(_join_cell_lines, cells))
        return _ParsedRow(cells=single_line_cells, line_count=reader.line_num)


def _join_cell_lines(cell: str) -> str:
    """Put a cell on one line. Its lines are synonyms, unless they hold single segments."""
    lines = cell.splitlines()
    if len(lines) < 2 or all(len(token) == 1 for token in cell.split()):
        return " ".join(lines)
    return "; ".join(filter(str.strip, lines))


def _parse_line_leniently(line: str, delimiter: str) -> list[str]:
    """Parse one line as non-strict CSV. After an unclosed quote, the last cell ends in "\\n"."""
    lines = [line.rstrip("\r\n") + "\n"]
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def split_line(line: str, delimiter: str) -> list[str]:
    """Split one line into unquoted cells without surrounding whitespace."""
    if delimiter != "\t":
        return [cell.strip() for cell in _parse_line_leniently(line, delimiter)]
    return [_unquote_cell(cell).strip() for cell in line.rstrip("\r\n").split("\t")]


def _unquote_cell(cell: str) -> str:
    match = QUOTED_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell
