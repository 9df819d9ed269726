import openpyxl
import pytest
from odf import opendocument, style, table, text
from support.files import list_wordlist_entries
from support.wordlists import EXPECTED_ENTRIES, LONG_ROWS, WIDE_ROWS, load_wordlist, write_table

from cldfbench_dualcwe import UserError


def add_wordlist_sheet(path, name):
    workbook = openpyxl.load_workbook(path)
    sheet = workbook.create_sheet(name)
    for row in WIDE_ROWS:
        sheet.append(row)
    workbook.save(path)


def test_sheet_selection(tmp_path):
    path = write_table([["About", "this file"]], tmp_path / "w.xlsx")
    add_wordlist_sheet(path, "Words")
    assert list_wordlist_entries(load_wordlist(path)) == EXPECTED_ENTRIES
    add_wordlist_sheet(path, "More")
    assert list_wordlist_entries(load_wordlist(path / "More")) == EXPECTED_ENTRIES
    with pytest.raises(UserError, match="Name one sheet"):
        load_wordlist(path)


def test_invalid_workbook(tmp_path):
    path = tmp_path / "w.xlsx"
    path.write_text("plain text")
    with pytest.raises(UserError, match="not a readable spreadsheet"):
        load_wordlist(path)


def test_synonyms_in_merged_and_multiline_cells(tmp_path):
    rows = [["Gloss", "IPA"], ["stone", "ka\ntu"], [None, "pi"], ["moon", "se"], ["dog", "ko"]]
    path = write_table(rows, tmp_path / "Abui.xlsx")
    workbook = openpyxl.load_workbook(path)
    workbook.active.merge_cells("A2:A3")
    workbook.save(path)
    entries = list_wordlist_entries(load_wordlist(path))
    assert [segments for _, gloss, segments in entries if gloss == "stone"] == ["k a", "p i", "t u"]


def write_workbook(path, rows, *, merged_ranges=(), has_hidden_sheet=False):
    """Write XLSX or ODS. A range is (row, column, row count, column count), from 0."""
    if path.suffix == ".xlsx":
        write_table(rows, path)
        if has_hidden_sheet:
            add_wordlist_sheet(path, "Old")
        workbook = openpyxl.load_workbook(path)
        for sheet in workbook.worksheets[1:]:
            sheet.sheet_state = "hidden"
        for row, column, height, width in merged_ranges:
            workbook.active.merge_cells(None, row + 1, column + 1, row + height, column + width)
        workbook.save(path)
        return path
    document = opendocument.OpenDocumentSpreadsheet()
    hidden_style = style.Style(name="hidden", family="table")
    hidden_style.addElement(style.TableProperties(display="false"))
    document.automaticstyles.addElement(hidden_style)
    sheets = [(table.Table(name="Words"), rows)]
    sheets += [(table.Table(name="Old", stylename="hidden"), WIDE_ROWS)] * has_hidden_sheet
    spans = {(row, column): size for row, column, *size in merged_ranges}
    for sheet, sheet_rows in sheets:
        document.spreadsheet.addElement(sheet)
        for row_index, row in enumerate(sheet_rows):
            sheet.addElement(row_element := table.TableRow())
            for column_index, value in enumerate(row):
                row_element.addElement(create_ods_cell(value, spans.get((row_index, column_index))))
    document.save(path)
    return path


def create_ods_cell(value, span):
    if value is None:
        return table.CoveredTableCell()
    if value.startswith("="):
        return table.TableCell(formula=f"of:{value}")
    cell = table.TableCell(valuetype="string")
    if value.startswith("#"):  # as LibreOffice writes an error
        cell = table.TableCell(valuetype="string", stringvalue="", formula="of:=NA()")
    if span:
        cell.setAttribute("numberrowsspanned", span[0])
        cell.setAttribute("numbercolumnsspanned", span[1])
    cell.addElement(text.P(text=value))
    return cell


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_merged_cell_expansion_skips_headings(tmp_path, suffix):
    rows = [
        ["Wordlist", None, None],
        ["Gloss", "Abui", "Kui"],
        ["Nature", None, None],
        ["stone", "ka", None],
        ["moon", "se", "so"],
        [None, "pi", "po"],
    ]
    merged_ranges = [(0, 0, 1, 3), (2, 0, 1, 3), (3, 1, 1, 2), (4, 0, 2, 1)]
    path = write_workbook(tmp_path / f"w{suffix}", rows, merged_ranges=merged_ranges)
    assert list_wordlist_entries(load_wordlist(path)) == [
        *[("Abui", "moon", "p i"), ("Abui", "moon", "s e"), ("Abui", "stone", "k a")],
        *[("Kui", "moon", "p o"), ("Kui", "moon", "s o"), ("Kui", "stone", "k a")],
    ]


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_hidden_sheet_is_read_only_by_name(tmp_path, suffix):
    path = write_workbook(tmp_path / f"w{suffix}", WIDE_ROWS[:3], has_hidden_sheet=True)
    assert len(load_wordlist(path).concepts) == 2
    assert len(load_wordlist(path / "Old").concepts) == 3


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
@pytest.mark.parametrize(
    "rows",
    [
        [*WIDE_ROWS, ["dog", "#N/A", "=B2"]],
        [*LONG_ROWS, ["#N/A", "dog", "ko"], ["Kui", "dog", "=C2"]],
    ],
    ids=["wide", "long"],
)
def test_errors_and_formulas_without_value_are_reported(tmp_path, suffix, rows):
    wordlist = load_wordlist(write_workbook(tmp_path / f"w{suffix}", rows))
    assert list_wordlist_entries(wordlist) == EXPECTED_ENTRIES
    error, formula = (omission for omission in wordlist.omissions if omission.kind == "value")
    assert error.item == "#N/A"
    assert "formula without a value" in formula.reason
    assert formula.name.endswith(f"line {len(rows)}")
