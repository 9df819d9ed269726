"""Files without merge bases: the exports of release 0.3.0, and those made by hand."""

import pytest
from support.editing import Copy

from cldfbench_dualcwe import UserError, cognates


def export_as_former_release(project):
    return project.export().drop_columns("MERGE_BASE", "CHECK")


def test_former_export_yields_only_its_edits(project):
    first = export_as_former_release(project)
    assert "changes nothing" in project.import_copy(first)
    first["A0", 1].update(COGID="9001", NOTE="first")
    assert "1 changed" in project.import_copy(first)
    second = export_as_former_release(project)
    second["A0", 1]["COGID"] = "9002"
    second["A1", 2].update(COGID="9003", NOTE="second")
    project.import_copy(second)
    assert "changes nothing" in project.import_copy(first)
    first["A1", 2]["COGID"] = "9004"
    with pytest.raises(UserError, match="conflicts with the run in line"):
        project.import_copy(first)


def test_former_export_with_other_numbers_and_row_ids(project):
    copy = export_as_former_release(project)
    for number, row in enumerate(copy.rows):
        row.update(COGID=str(int(row["COGID"]) + 1), FORM_ID=str(number + 2), NOTE=row["TOKENS"])
    project.import_copy(copy)
    assert not project.load().annotations.cognate_ids.any()
    assert project.export().get_column("NOTE") == project.export().get_column("TOKENS")


def test_changed_words_need_preference(project):
    copy = export_as_former_release(project)
    copy["A0", 1]["FORM"] = "fixed"
    assert "--prefer file" in project.import_copy(copy)
    assert project.export()["A0", 1]["FORM"] != "fixed"
    project.import_copy(copy, prefer="file")
    assert project.export()["A0", 1]["FORM"] == "fixed"


@pytest.mark.parametrize("keys", [("FORM_ID",), ("DOCULECT", "CONCEPT"), ("MERGE_BASE",)])
def test_file_with_one_row_and_few_columns(project, keys):
    copy = project.export()
    other = next(row for row in copy.rows if len(copy.list_set(row)) == 1)
    row = next(row for row in copy.rows if row["CONCEPT"] == other["CONCEPT"] and row is not other)
    row["COGID"] = other["COGID"]
    project.import_copy(Copy([row]).select_columns(*keys, "COGID"))
    assert project.export().get_column("COGID") == copy.get_column("COGID")


def test_hand_made_file_replaces_but_does_not_revert(project):
    first, second = (Copy([{"FORM_ID": "2", "COGID": label}]) for label in ("9001", "9002"))
    project.import_copy(first)
    assert "replace earlier edits" in project.import_copy(second)
    with pytest.raises(UserError, match="'9001' in the file, '9002' in the run"):
        project.import_copy(first)
    project.import_copy(Copy([{"FORM_ID": "2", "COGID": "0"}]))
    assert cognates(project.run).found.label[1] < 9000
