"""Two rounds of editing in EDICTOR itself, with real keys and clicks."""

import threading
from http.server import HTTPServer

import pytest
from simulation import write_tsv
from support.editing import Project
lazy from edictor.server import Handler

from cldfbench_dualcwe import cognates

COMPARED_COLUMNS = ("DOCULECT", "CONCEPT", "TOKENS", "NOTE")


class Editor:
    def __init__(self, page, url):
        self.page = page
        self.url = url

    def open_file(self, name):
        columns = "DOCULECT|CONCEPT|TOKENS|COGID|ALIGNMENT|CHECK|NOTE"
        self.page.goto(f"{self.url}/edictor.html?file={name}&basics={columns}&preview=10")
        self.page.wait_for_selector("#L_1")

    def type_cell(self, row_id, column, text):
        self.page.click(f"#L_{row_id} td.{column}")
        self.page.keyboard.press("ControlOrMeta+A")
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def choose_row_action(self, row_id, label):
        self.page.click(f"#L_{row_id} td.ID")
        self.page.locator("#editmode button", has_text=label).click()

    def open_patterns(self):
        self.page.locator("a.dropdown-toggle", has_text="Edit").first.click()
        self.page.click("#toggle_patterns")
        self.page.locator("#patterns button", has_text="SUBMIT").first.click()

    def save_file(self):
        with self.page.expect_response("**/download.py"):
            self.page.click("#save-python")


@pytest.fixture
def project(simulation, tmp_path):
    project = Project(tmp_path)
    rows = [row for row in simulation.rows if "A0" <= row.language < "A5" and row.concept < 22]
    write_tsv(sorted(rows, key=lambda row: row.concept), project.source)
    cognates(project.train())
    return project


@pytest.fixture
def editor(browser, project, monkeypatch):
    """A page that can reach only an EDICTOR server for the run's lingpy/ directory."""
    monkeypatch.chdir(project.run / "lingpy")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        page = browser.new_page(viewport={"width": 1600, "height": 1200})
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        yield Editor(page, url)
        page.close()
        server.shutdown()


def read_saved_rows(project, name):
    """Read a saved file, without the settings that EDICTOR appends as comments."""
    return [row for row in project.export(name).rows if not row["ID"].startswith("#")]


def select_cells(rows, names):
    return sorted(tuple(row[name] for name in names) for row in rows)


def test_two_editing_rounds_merge(project, editor):
    page = editor.page
    editor.open_file("wordlist.tsv")
    page.click("#add_column")
    page.keyboard.type("NOTE")
    page.keyboard.press("Enter")
    editor.type_cell(2, "COGID", "9001")
    editor.type_cell(2, "NOTE", 'a "loan" & more')
    editor.type_cell(3, "CHECK", "ok")
    editor.open_patterns()
    page.locator("#patterns_table td[data-segment]").first.click(button="right")
    page.locator("#patterns_table td[id^=PATTERN_]").nth(3).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("555")
    page.keyboard.press("Enter")
    editor.save_file()
    first_rows = read_saved_rows(project, "wordlist.tsv")
    notes = cognates(project.run, corrections="wordlist.tsv").notes
    assert "1 changed, 1 confirmed" in notes[0]
    exported = project.export("wordlist-2.tsv").rows
    names = (*COMPARED_COLUMNS, "COGID")
    assert select_cells(exported, names) == select_cells(first_rows, names)

    def select_pattern_edits(rows):
        edited_rows = [row for row in rows if "555" in row["PATTERNS"].split()]
        return select_cells(edited_rows, ("TOKENS", "ALIGNMENT", "PATTERNS"))

    assert select_pattern_edits(exported) == select_pattern_edits(first_rows) != []
    [marked] = [row for row in exported if "!" in row["TOKENS"]]
    assert "!" in marked["ALIGNMENT"] and marked["IRREGULAR"]

    editor.open_file("wordlist-2.tsv")
    editor.type_cell(4, "COGID", "9001")
    editor.type_cell(2, "NOTE", "second round")
    editor.type_cell(6, "TOKENS", "p a p a")
    editor.choose_row_action(7, "DELETE ROW")
    editor.choose_row_action(8, "ADD ROW AFTER")
    page.locator("#editmode button", has_text="SUBMIT").click()
    editor.type_cell(len(exported) + 1, "TOKENS", "m u m u")
    editor.save_file()
    second_rows = read_saved_rows(project, "wordlist-2.tsv")
    cognates(project.run, corrections="wordlist-2.tsv", delete_missing=True)
    assert "changes nothing" in cognates(project.run, corrections="wordlist.tsv").notes[-1]
    project.train()

    exported = project.export("wordlist-3.tsv").rows
    assert select_cells(exported, COMPARED_COLUMNS) == select_cells(second_rows, COMPARED_COLUMNS)
    assert [row["ID"] for row in exported if row["COGID"] == "9001"] == ["2", "4"]
    assert select_pattern_edits(exported) == select_pattern_edits(first_rows)
    assert len(list((project.run / "lingpy").glob("wordlist*-20*.tsv"))) == 2
