"""Detection of a table's header line and delimiter, and validation of rows against the header."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from ..errors import UserError
from .line_filter import split_line

DELIMITERS = "\t,;|"
MAX_HEADER_SEARCH_LINES = 200

# For each key, the header names that its column may have, in order of preference.
type ColumnAliases = Mapping[str, Sequence[str]]


class HeaderLine(NamedTuple):
    line_number: int
    text: str
    delimiter: str


def normalize_header(name: str) -> str:
    """Reduce a column name to lower-case letters and digits."""
    return re.sub(r"[\W_]", "", name).lower()


def find_header_line(
    lines: Iterable[str],
    required_aliases: Sequence[Sequence[str]],
    *,
    delimiters: str = DELIMITERS,
) -> HeaderLine | None:
    """Find the first line with an alias of each required column."""
    nonblank_lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for line_number, line in islice(nonblank_lines, MAX_HEADER_SEARCH_LINES):
        for delimiter in sorted(delimiters, key=line.count, reverse=True):
            names = set(map(normalize_header, split_line(line, delimiter)))
            if all(
                names.intersection(map(normalize_header, aliases)) for aliases in required_aliases
            ):
                return HeaderLine(line_number=line_number, text=line, delimiter=delimiter)
    return None


def find_column_indices(
    header: Sequence[str], columns: ColumnAliases, *, prefer_exact_names: bool, location: str
) -> dict[str, int]:
    """Find the index of each of `columns` that the header has.

    Raises a `UserError` that cites `location` if a matching name occurs twice.
    """
    normalizers = (str, normalize_header) if prefer_exact_names else (normalize_header,)
    column_indices = {}
    for key, aliases in columns.items():
        for normalize in normalizers:
            names = list(map(normalize, header))
            if name := next((alias for alias in map(normalize, aliases) if alias in names), None):
                if names.count(name) > 1:
                    raise UserError(f"{location}: two columns are named {name}. Rename one.")
                column_indices[key] = names.index(name)
                break
    return column_indices


def normalize_rows(rows: list[list[str]], header: list[str], location: str) -> list[list[str]]:
    """Resize rows to the header's width, and remove blank rows and repetitions of the header."""

    def is_data_column(column_index: int) -> bool:
        distinct_cells = set(map(itemgetter(column_index), rows))
        cells = map(str.lower, map(str.strip, distinct_cells))
        return {"", header[column_index].strip().lower()}.isdisjoint(cells)

    # Fast path: one column without blank or header cells proves that all rows are data.
    # The second column is tried first, since it usually has few distinct values.
    probe_indices = (1, 0) if len(header) > 1 else (0,)
    if set(map(len, rows)) == {len(header)} and any(map(is_data_column, probe_indices)):
        return rows
    names = list(map(normalize_header, header))
    resized_rows = (_resize_row(row, len(header), location) for row in rows if "".join(row).strip())
    return [
        row for row in resized_rows if not all(map(str.__eq__, map(normalize_header, row), names))
    ]


def _resize_row(row: list[str], column_count: int, location: str) -> list[str]:
    """Pad a short row, or truncate the empty surplus cells of a long one."""
    surplus_count = len(row) - column_count
    if surplus_count <= 0:
        return row + [""] * -surplus_count
    # A leading space indicates that an unquoted cell such as `Greek, Ancient` shifted the row.
    leading_space_count = sum(cell.startswith(" ") for cell in row)
    if "".join(row[column_count:]).strip() or 0 < leading_space_count <= surplus_count:
        raise UserError(
            f"{location}: more cells than the header has columns ({len(row)} > {column_count}). "
            "A cell that contains the delimiter must be quoted."
        )
    return row[:column_count]
