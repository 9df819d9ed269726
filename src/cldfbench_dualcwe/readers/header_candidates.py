"""The first lines of a table without metadata, as candidates for its header."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..wordlist.limits import MAX_CELL_LENGTH
from .files import wrap_read_errors
from .headers import DELIMITERS, HeaderLine, normalize_header
from .line_filter import split_line
from .tables import TableFile, read_first_lines


@dataclass(frozen=True, kw_only=True)
class HeaderCandidate:
    """One line, split by one delimiter."""

    path: Path
    line: HeaderLine
    rows: list[list[str]]  # all first lines that have a value, split by the same delimiter
    row_index: int

    @property
    def cells(self) -> list[str]:
        return self.rows[self.row_index]

    @cached_property
    def names(self) -> list[str]:
        return list(map(normalize_header, self.cells))

    @property
    def width(self) -> int:
        return count_distinct_values(self.cells)

    @property
    def file(self) -> TableFile:
        return TableFile(path=self.path, required_aliases=(), header_line=self.line)

    def find_column(self, aliases: Iterable[str]) -> int | None:
        """Return the index of the column that has the first matching alias."""
        names = filter(None, map(normalize_header, aliases))
        return next((self.names.index(name) for name in names if name in self.names), None)

    def has_column(self, aliases: Iterable[str]) -> bool:
        return self.find_column(aliases) is not None

    def get_cells_below(self, column_index: int) -> list[str]:
        return _get_column(self.rows[self.row_index + 1 :], column_index)

    def get_cells_above(self, column_index: int) -> list[str]:
        return _get_column(self.rows[: self.row_index], column_index)


def count_distinct_values(cells: list[str]) -> int:
    return len(set(cells) - {""})


def _get_column(rows: list[list[str]], column_index: int) -> list[str]:
    return [row[column_index] if column_index < len(row) else "" for row in rows]


def list_header_candidates(path: Path) -> list[HeaderCandidate]:
    """List the first lines in order, once for each delimiter that many of them contain.

    Of the candidates for one line, the delimiter that most lines contain comes first.
    """
    lines = {
        number: text
        for number, text in read_first_lines(path).items()
        if len(text) <= MAX_CELL_LENGTH
    }
    line_counts = {
        delimiter: sum(delimiter in line for line in lines.values()) for delimiter in DELIMITERS
    }
    candidates = []
    for delimiter in sorted(DELIMITERS, key=line_counts.__getitem__, reverse=True):
        if 2 * line_counts[delimiter] >= max(line_counts.values()):
            rows: list[list[str]] = []
            with wrap_read_errors(path):
                split_lines = [split_line(text, delimiter) for text in lines.values()]
            for (line_number, text), cells in zip(lines.items(), split_lines):
                if any(cells):
                    line = HeaderLine(line_number=line_number, text=text, delimiter=delimiter)
                    candidates.append(
                        HeaderCandidate(path=path, line=line, rows=rows, row_index=len(rows))
                    )
                    rows.append(cells)
    return sorted(candidates, key=lambda candidate: candidate.line.line_number)


def find_first_full_line(candidates: list[HeaderCandidate]) -> HeaderCandidate | None:
    """Find the first line with at least half as many distinct values as the table's median row."""
    if not candidates:
        return None
    # A table's delimiter splits every line, whereas commas between synonyms split only some.
    main_candidate = max(
        {candidate.line.delimiter: candidate for candidate in candidates}.values(),
        key=lambda candidate: sum(len(row) > 1 for row in candidate.rows),
    )
    widths = sorted(map(count_distinct_values, main_candidate.rows))
    min_width = max(2, widths[len(widths) // 2] / 2)
    return next(
        (
            candidate
            for candidate in candidates
            if candidate.rows is main_candidate.rows and candidate.width >= min_width
        ),
        None,
    )
