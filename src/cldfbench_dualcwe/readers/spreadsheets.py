"""Conversion of spreadsheets to TSV. The path WORKBOOK/NAME denotes one sheet."""

import csv
import io
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

lazy from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from ..errors import UserError
from .workbook_xml import CellRange, SheetDetails, read_sheet_details

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class _Sheet(NamedTuple):
    data: bytes  # as TSV
    is_visible: bool


def find_workbook(path: Path) -> Path | None:
    """Return the workbook file if `path` denotes a workbook or one of its sheets."""
    for candidate in (path, path.parent):
        if candidate.suffix.lower() in WORKBOOK_SUFFIXES and candidate.is_file():
            return candidate
    return None


def list_sheets(path: Path) -> list[Path]:
    """List the visible sheets if `path` is a workbook with several, and else `path` alone."""
    if find_workbook(path) != path:
        return [path]
    names = _list_visible_names(_load_sheets(path))
    return [path / name for name in names] if len(names) > 1 else [path]


def read_sheet_as_tsv(path: Path, workbook: Path) -> bytes:
    """Read the sheet that `path` denotes. If `path` is the workbook, only one may be visible."""
    sheets = _load_sheets(workbook)
    names = _list_visible_names(sheets)
    if path != workbook and path.name in sheets:
        return sheets[path.name].data
    if path == workbook and (len(names) == 1 or not sheets):
        return sheets[names[0]].data if names else b""
    raise UserError(
        f"Name one sheet, as in {workbook / '…'}. The workbook has {', '.join(names or sheets)}."
    )


def _list_visible_names(sheets: dict[str, _Sheet]) -> list[str]:
    return [name for name, sheet in sheets.items() if sheet.is_visible]


def _load_sheets(workbook: Path) -> dict[str, _Sheet]:
    return _parse_workbook(workbook, workbook.read_bytes())


@lru_cache(1)  # a table is opened several times
def _parse_workbook(path: Path, data: bytes) -> dict[str, _Sheet]:
    """Convert each non-empty sheet to TSV, by sheet name."""
    is_ods = path.suffix.lower() == ".ods"  # calamine does not report its merged cells
    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            details_by_name = read_sheet_details(data)
            for metadata in workbook.sheets_metadata:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=not is_ods)
                if sheet.height:
                    details = details_by_name[sheet.name]
                    if not is_ods:
                        details.merged_ranges = sheet.merged_cell_ranges
                    sheets[sheet.name] = _Sheet(
                        data=_format_sheet(sheet, details),
                        is_visible=metadata.visible == SheetVisibleEnum.Visible,
                    )
    except (CalamineError, ParseError, BadZipFile, KeyError, ValueError) as error:
        raise UserError(f"{path} is not a readable spreadsheet: {error}.") from error
    return sheets


def _format_sheet(sheet: CalamineSheet, details: SheetDetails) -> bytes:
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_format_cell, row)) for row in values]
    for (row_index, column_index), error_value in details.error_values.items():
        rows += [[] for _ in range(row_index + 1 - len(rows))]
        rows[row_index] += [""] * (column_index + 1 - len(rows[row_index]))
        rows[row_index][column_index] = error_value
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    _fill_merged_cells(rows, details.merged_ranges)
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode()


def _fill_merged_cells(rows: list[list[str]], merged_ranges: list[CellRange]) -> None:
    """Copy each merged value to all its cells, unless it is a title or a section heading."""
    value_counts = [sum(map(bool, row)) for row in rows]
    for (first_row, first_column), (last_row, last_column) in merged_ranges:
        if first_row >= len(rows) or first_column >= len(rows[0]):
            continue
        value = rows[first_row][first_column]
        if value_counts[first_row] == 1 and last_column > first_column:
            continue
        end_column = min(last_column + 1, len(rows[0]))
        for row in rows[first_row : last_row + 1]:
            row[first_column:end_column] = [value] * (end_column - first_column)


def _format_cell(value: object) -> str:
    """Format a cell on one line. Line breaks become semicolons, since they separate synonyms."""
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "; ".join(filter(None, str(value).replace("\t", " ").splitlines()))
