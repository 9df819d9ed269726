"""The three-way merge of `cognates --from`, for files that have their merge bases."""

import shutil
import unicodedata

import numpy as np
import pytest
from support.editing import Copy
from support.files import snapshot_directory

from cldfbench_dualcwe import UserError, borrowings, cognates
from cldfbench_dualcwe.cognacy.cognates import Origin
from cldfbench_dualcwe.contact.loans import Loans
from cldfbench_dualcwe.corrections.cells import hash_column
from cldfbench_dualcwe.corrections.hashing import hash_cells
from cldfbench_dualcwe.corrections.proto_forms import get_edited_protoforms
from cldfbench_dualcwe.export.proto_rows import ProtoRows
from cldfbench_dualcwe.pipeline.updates import update_run


def store_loans(project, form_indices):
    run = project.load()
    is_loan = np.isin(np.arange(len(run.wordlist.forms)), form_indices)
    source = np.where(is_loan, len(is_loan) - 1, -1)
    update_run(
        run, loans=Loans(score=is_loan * 0.9, is_loan=is_loan, cluster=is_loan * 1, source=source)
    )


def test_hash_ignores_what_editors_change():
    original = hash_cells(["é a", "12", "", '"x"'])
    assert (
        original.tolist()
        == hash_cells([unicodedata.normalize("NFD", " é\xa0 a "), "12.0", " ", "x"]).tolist()
    )
    assert original[2] == 0
    assert len(set(original.tolist()) | set(hash_cells(["éa", "12.5", "y"]).tolist())) == 7


def test_pattern_hash_ignores_trailing_zeros():
    cells = ["10 0 3", "", "0", "10", "100", "0 10", "10 3"]
    padded = ["10 + 3 0  +", "0 0 ", "", "10 0", "100 0", "+ 10 0", "10 3"]
    hashes = hash_column("PATTERNS", cells).tolist()
    assert hash_column("PATTERNS", padded).tolist() == hashes
    assert hashes == hash_cells([cell if cell != "0" else "" for cell in cells]).tolist()


def test_unedited_file_changes_nothing(project):
    before = snapshot_directory(project.run)
    copy = project.export()
    copy.rows.reverse()
    assert "0 changed, 0 confirmed" in project.import_copy(copy)
    assert snapshot_directory(project.run) == before


def test_only_changed_and_confirmed_cells_are_credited(project):
    before, copy = project.export(), project.export()
    copy["A0", 1]["COGID"] = "9001"
    copy["A1", 2]["CHECK"] = "ok"
    copy["A1", 3]["CHECK"] = ""
    assert "1 changed, 2 confirmed" in project.import_copy(copy)
    assert "judged by the authors for 3 words" in (project.run / "methods.md").read_text("utf-8")
    after = project.export()
    assert after.get_column("COGID") == copy.get_column("COGID")
    assert after.get_column("CONFIDENCE").count("") == 3
    assert after["A2", 1]["CONFIDENCE"] == before["A2", 1]["CONFIDENCE"]
    assert "0 changed, 5 confirmed" in project.import_copy(after.select_concept(5), confirm=True)


def test_split_and_merge_survive_detection(project):
    copy = project.export()
    leaver, *others = copy.find_large_set()
    joiner = next(row for row in copy.rows if row["CONCEPT"] != leaver["CONCEPT"])
    leaver["COGID"], joiner["COGID"] = "9001", leaver["COGID"]
    project.import_copy(copy)
    cognates(project.run)
    after = project.export()
    assert after.get_column("COGID") == copy.get_column("COGID")
    assert after.get_column("CHECK").count("") == 2
    assert all(row["CONFIDENCE"] for row in after.rows if row["CHECK"])


def test_own_numbering_of_export_without_sets(project):
    project.train()
    copy = project.export()
    for row in copy.select_concept(0).rows[:2] + copy.select_concept(1).rows[:1]:
        row["COGID"] = "1"
    cognates(project.run)
    project.import_copy(copy)
    assert [label == "1" for label in project.export().get_column("COGID")] == list(
        map(bool, copy.get_column("COGID"))
    )


def test_likelihood_tree_stays_until_sets_change(project):
    if not shutil.which("iqtree2"):
        pytest.skip("needs iqtree2")
    cognates(project.run, likelihood=True)
    copy = project.export()
    copy["A0", 1]["NOTE"] = "mine"
    project.import_copy(copy)
    assert project.load().trees["cognate-tree"].method == "likelihood"
    copy["A0", 1]["COGID"] = "9001"
    assert "--likelihood" in project.import_copy(copy)


def test_one_concept_keeps_expert_sets_and_options(project):
    cognates(project.run, expert=True, ascertainment=True)
    copy = project.export()
    row = copy.find_large_set()[0]
    row["COGID"] = "9001"
    project.import_copy(Copy([row]))
    for _ in range(2):
        found = project.load().cognates
        assert found.has_ascertainment_columns
        assert (found.origin != Origin.DATASET).sum() == 1
        assert project.export().get_column("COGID") == copy.get_column("COGID")
        cognates(project.run, expert=True, ascertainment=True)


def test_outdated_detections_do_not_become_flags(project):
    store_loans(project, [0, 1])
    copy = project.export()
    store_loans(project, [1, 2])
    former_export = copy.drop_columns("MERGE_BASE")
    assert "BORROWED in line 2" in project.import_copy(former_export)
    assert project.load().annotations is None
    copy.rows[1]["BORROWED"] = "no"
    copy.rows[3]["BORROWED"] = "yes"
    copy.rows[4]["BORROWING"] = "1"
    copy.rows[5]["COGID"] = "-" + copy.rows[5]["COGID"]
    project.import_copy(copy)
    assert project.export().get_column("LOAN")[:7] == ["", "false", "", "true", "1", "true", ""]
    assert not project.load().annotations.cognate_ids.any()


def test_first_round_does_not_revert_second(project):
    first = project.export()
    first["A0", 1].update(COGID="9001", NOTE="first")
    project.import_copy(first)
    second = project.export()
    second["A0", 1].update(COGID="9002", NOTE="")
    second["A1", 2]["COGID"] = "9003"
    project.import_copy(second)
    expected = project.export().rows
    assert "Edited again since" in project.import_copy(first)
    assert project.export().rows == expected


def test_copies_merge_by_cell_and_stop_on_conflict(project):
    first, second, third = (project.export() for _ in range(3))
    first["A0", 1].update(COGID="9001", NOTE="first")
    second["A0", 1]["SOURCE"] = "second"
    second["A1", 2]["COGID"] = "9001"
    third["A0", 1]["NOTE"] = "third"
    third["A0", 3]["NOTE"] = "undisputed"
    project.import_copy(first)
    assert "9001 is now" in project.import_copy(second)
    merged = project.export()
    assert [merged["A0", 1][name] for name in ("COGID", "NOTE", "SOURCE")] == [
        "9001",
        "first",
        "second",
    ]
    assert len(merged.list_set(merged["A1", 2])) == 1

    with pytest.raises(UserError, match="line 3 .A0 'gloss 1': NOTE 'third' in the file, 'first'"):
        project.import_copy(third)
    assert project.export().rows == merged.rows
    for preference, expected in [("run", "first"), ("file", "third")]:
        project.import_copy(third, prefer=preference)
        assert [project.export()["A0", concept]["NOTE"] for concept in (1, 3)] == [
            expected,
            "undisputed",
        ]


def test_same_file_can_be_edited_further(project):
    copy = project.export()
    copy["A0", 1].update(COGID="9001", NOTE="first")
    copy["A0", 2]["NOTE"] = "undone later"
    project.import_copy(copy, "mine.tsv")
    copy["A0", 1]["NOTE"] = "second"
    copy["A0", 2]["NOTE"] = ""
    copy["A1", 1]["COGID"] = "9001"
    project.import_copy(copy, "mine.tsv")
    after = project.export()
    assert after.get_column("NOTE") == copy.get_column("NOTE")
    assert after.get_column("COGID") == copy.get_column("COGID")


def test_export_restores_discarded_annotations(project):
    copy = project.export()
    copy["A0", 1].update(COGID="9001", NOTE="mine")
    project.import_copy(copy)
    annotated = project.export()
    cognates(project.run, discard_judgements=True)
    assert "1 changed" in project.import_copy(annotated)
    assert [project.export()["A0", 1][name] for name in ("COGID", "NOTE")] == ["9001", "mine"]


def test_word_edits_retrain_and_keep_annotations(project):
    distances = project.load().distances
    copy = project.export()
    copy["A4", 9].update(COGID="9001", NOTE="kept")
    copy["A0", 0].update(TOKENS="p a p a", NOTE="respelled")
    copy["A1", 1]["FORM"] = "fixed"
    copy.rows.append(copy["A2", 2] | {"CONCEPT": "gloss 21", "TOKENS": "m u m u", "NOTE": "copied"})
    copy.rows.append({"DOCULECT": "A3", "CONCEPT": "new concept", "TOKENS": "k i", "COGID": "0"})
    copy["A3", 3]["CONCEPT"] = "gloss 4"
    copy["A3", 5]["DOCULECT"] = "A4"
    copy.rows.remove(copy["A0", 6])
    in_run = "run/lingpy/wordlist.tsv"
    assert "retrained" in project.import_copy(copy, in_run, delete_missing=True)

    names = ("DOCULECT", "CONCEPT", "TOKENS", "NOTE")
    after = project.export("wordlist-2.tsv")
    assert after.select_columns(*names).rows == copy.select_columns(*names).rows
    assert (after["A1", 1]["FORM"], after["A4", 9]["COGID"]) == ("fixed", "9001")
    assert not np.array_equal(project.load().distances, distances)
    assert "changes nothing" in project.import_copy(copy, in_run, delete_missing=True)
    project.train()  # on the input, which has none of these edits
    assert (
        project.export("wordlist-2.tsv").select_columns(*names).rows
        == after.select_columns(*names).rows
    )


def test_missing_rows_are_reported_and_kept(project):
    copy = project.export()
    del copy.rows[3]
    assert "1 word (A0 'gloss 3'" in project.import_copy(copy)
    other = project.export()
    other.rows[3]["NOTE"] = "edited meanwhile"
    project.import_copy(other)
    with pytest.raises(UserError, match="lacks words that were edited"):
        project.import_copy(copy, delete_missing=True)


@pytest.mark.parametrize(
    "cells, message",
    [
        ({"DOCULECT": "Typo"}, "'Typo' is no language"),
        ({"TOKENS": ""}, "one is empty in line 2"),
        ({"TOKENS": "? ?"}, "no known sound"),
        ({"FORM": "#NAME?"}, "error value in line 2"),
    ],
)
def test_invalid_word_edit_changes_nothing(project, cells, message):
    before = snapshot_directory(project.run)
    copy = project.export()
    copy.rows[0].update(cells)
    with pytest.raises(UserError, match=message):
        project.import_copy(copy)
    assert snapshot_directory(project.run) == before


def test_irregular_mark_creates_exception(project):
    copy = project.export()
    row = copy.find_large_set()[0]
    segment = row["TOKENS"].split()[0]
    for name in ("TOKENS", "ALIGNMENT"):
        row[name] = row[name].replace(segment, f"!{segment}/Ø", 1)
    assert "retrained" not in project.import_copy(copy)
    cognates(project.run)
    after = project.export()
    marked = after.rows[copy.rows.index(row)]
    assert (marked["TOKENS"], marked["ALIGNMENT"]) == (row["TOKENS"], row["ALIGNMENT"])
    assert marked["IRREGULAR"].startswith(segment)
    marked["ALIGNMENT"] = marked["ALIGNMENT"].replace(f"!{segment}/Ø", segment)
    project.import_copy(after)
    assert "!" not in (project.run / "lingpy/wordlist.tsv").read_text("utf-8")


def test_edited_alignment_and_patterns_last(project):
    copy = project.export()
    members = copy.find_large_set()
    for row in members:
        row["ALIGNMENT"] += " -"
        row["PATTERNS"] = " ".join(["777", "1", *row["PATTERNS"].split()[2:], "0"])
    project.import_copy(copy)
    cognates(project.run)
    after = project.export().list_set(members[0])
    names = ("ALIGNMENT", "PATTERNS")
    assert Copy(after).select_columns(*names).rows == Copy(members).select_columns(*names).rows
    assert "\n777," in (project.run / "cldf/correspondences.csv").read_text("utf-8")


def test_unusable_alignment_is_reported(project):
    copy = project.export()
    copy["A0", 1]["ALIGNMENT"] = "x y z"
    assert "ALIGNMENT is not used" in project.import_copy(copy)


def test_proto_rows_are_no_words_and_keep_edits(project, monkeypatch):
    def list_proto_rows(run):
        return run.cognates and ProtoRows(
            ["Proto"], run.cognates.label[1:2], tokens=["p a"], alignments=[""]
        )

    monkeypatch.setattr("cldfbench_dualcwe.export.lingpy_wordlist.list_proto_rows", list_proto_rows)
    borrowings(project.run)
    copy = project.export()
    assert "changes nothing" in project.import_copy(copy)
    copy["Proto", 1].update(TOKENS="b a", NOTE="voiced")
    project.import_copy(copy)
    run = project.train()
    assert len(run.wordlist.forms) == len(copy.rows) - 1
    assert get_edited_protoforms(run.annotations, run.cognates, "Proto") == {
        run.cognates.label[1]: "b a"
    }
    assert project.export().get_column("NOTE") == copy.get_column("NOTE")
    copy.write(project.source)
    assert "Proto" not in project.train(discard_judgements=True).language_ids
