"""What calamine does not report: merged cells and errors in ODS, and formulas without a value."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree import ElementTree

from .error_cells import ERROR_VALUE, MISSING_FORMULA_VALUE

ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
CALC_VALUE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
ODS_CELL_TAGS = (f"{ODS_TABLE}table-cell", f"{ODS_TABLE}covered-table-cell")
XLSX_FORMULA_TAG = re.compile(rb"<(\w+:)?f[ >/]")
XLSX_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
GENERIC_ERROR_VALUE = "#ERROR!"

type CellPosition = tuple[int, int]  # zero-based row and column
type CellRange = tuple[CellPosition, CellPosition]  # inclusive


@dataclass
class SheetDetails:
    merged_ranges: list[CellRange] = field(default_factory=list)
    error_values: dict[CellPosition, str] = field(default_factory=dict)


def read_sheet_details(data: bytes) -> dict[str, SheetDetails]:
    """Read the details of each sheet of an XLSX or ODS file, by name. XLS files have none."""
    details: dict[str, SheetDetails] = defaultdict(SheetDetails)
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "content.xml" in archive.namelist():
                details |= _read_ods_details(archive.read("content.xml"))
            elif "xl/workbook.xml" in archive.namelist():
                details |= _read_xlsx_details(archive)
    return details


def _read_ods_details(content: bytes) -> dict[str, SheetDetails]:
    if b"-spanned=" not in content and b":formula=" not in content:
        return {}
    return {
        table.get(f"{ODS_TABLE}name", ""): _parse_ods_table(table)
        for table in ElementTree.fromstring(content).iter(f"{ODS_TABLE}table")
    }


def _parse_ods_table(table: ElementTree.Element) -> SheetDetails:
    def get_count(element: ElementTree.Element, name: str) -> int:
        return int(element.get(f"{ODS_TABLE}number-{name}", 1))

    details = SheetDetails()
    row_index = 0
    for row in table.iter(f"{ODS_TABLE}table-row"):
        column_index = 0
        for cell in (child for child in row if child.tag in ODS_CELL_TAGS):
            position = (row_index, column_index)
            last_position = (
                row_index + get_count(cell, "rows-spanned") - 1,
                column_index + get_count(cell, "columns-spanned") - 1,
            )
            if last_position != position:
                details.merged_ranges.append((position, last_position))
            if error_value := _get_ods_error_value(cell):
                details.error_values[position] = error_value
            column_index += get_count(cell, "columns-repeated")
        row_index += get_count(row, "rows-repeated")
    return details


def _get_ods_error_value(cell: ElementTree.Element) -> str:
    if f"{ODS_TABLE}formula" not in cell.attrib:
        return ""
    text = "".join(cell.itertext()).strip()
    if ERROR_VALUE.fullmatch(text):
        return text
    if cell.get(CALC_VALUE_TYPE) == "error":
        return GENERIC_ERROR_VALUE
    # A formula whose result is empty still has a paragraph.
    return "" if len(cell) or ODS_VALUE_TYPE in cell.attrib else MISSING_FORMULA_VALUE


def _read_xlsx_details(archive: zipfile.ZipFile) -> dict[str, SheetDetails]:
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    member_by_id = {
        item.get("Id"): posixpath.normpath(posixpath.join("/xl", item.get("Target", "")))[1:]
        for item in relationships
    }
    details = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        sheet_id = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if (member := member_by_id.get(sheet_id)) and member in archive.namelist():
            error_values = _find_missing_xlsx_values(archive.read(member))
            details[sheet.get("name", "")] = SheetDetails(error_values=error_values)
    return details


def _find_missing_xlsx_values(content: bytes) -> dict[CellPosition, str]:
    if not XLSX_FORMULA_TAG.search(content):
        return {}
    error_values = {}
    for cell in ElementTree.fromstring(content).iterfind(".//{*}c"):
        # The type "str" with an empty value is a formula whose result is the empty string.
        has_value = cell.findtext("{*}v") or (
            cell.get("t") == "str" and cell.find("{*}v") is not None
        )
        reference = XLSX_REFERENCE.fullmatch(cell.get("r", ""))
        if reference and cell.find("{*}f") is not None and not has_value:
            letters = enumerate(reversed(reference[1]))
            column_number = sum(
                (ord(letter) - ord("A") + 1) * 26**power for power, letter in letters
            )
            error_values[int(reference[2]) - 1, column_number - 1] = MISSING_FORMULA_VALUE
    return error_values
