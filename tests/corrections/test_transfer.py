"""The user's work in `add` and `train --force`, and in a run that is trained on an edited file."""

import os

import pytest
from support.editing import Copy
from support.files import snapshot_directory

from cldfbench_dualcwe import UserError, add, cognates, explain, train, tree


def insert_source_row(project):
    source = project.read_source()
    source.rows.insert(30, source.rows[0] | {"TOKENS": "m u m u", "FORM": "mumu"})
    source.drop_columns("ID").write(project.source)


def annotate_all_words(copy):
    for row in copy.rows:
        row["NOTE"] = f"{row['DOCULECT']}/{row['CONCEPT']}"
    return copy


def test_edits_follow_words_into_another_run(project):
    copy = annotate_all_words(project.export())
    copy["A4", 3]["COGID"] = copy["A0", 5]["COGID"]
    insert_source_row(project)
    project.run = train(
        project.source, project.directory / "other", recipe="ldn", replicates=0
    ).path
    assert "1 changed" in project.import_copy(copy)
    after = project.export()
    assert after["A4", 3]["COGID"] == after["A0", 5]["COGID"]
    assert after.rows.pop(30)["NOTE"] == ""
    assert after.get_column("NOTE") == copy.get_column("NOTE")


def test_shifted_form_id_is_refused(project):
    copy = annotate_all_words(project.export())
    insert_source_row(project)
    project.train()
    with pytest.raises(UserError, match="belonged to another word"):
        project.import_copy(copy.select_columns("FORM_ID", "NOTE"))
    project.import_copy(copy, delete_missing=True)  # the inserted word is newer than the copy
    assert project.export().get_column("NOTE").count("") == 1


def test_corrected_input_keeps_annotation_or_stops(project):
    copy = project.export()
    copy["A0", 3].update(COGID="9001", NOTE="mine")
    project.import_copy(copy)
    source = project.read_source()
    source["A0", 3]["TOKENS"] += " i"
    source.write(project.source)
    base_directory, project.run = project.run, project.directory / "added"
    assert (
        "still annotated: A0 'gloss 3'" in add(base_directory, project.source, project.run).notes[0]
    )
    copy["A0", 3]["SOURCE"] = "from the earlier copy"
    project.import_copy(copy)
    row = project.export()["A0", 3]
    assert (row["COGID"], row["NOTE"], row["SOURCE"]) == ("9001", "mine", "from the earlier copy")
    assert row["TOKENS"] == source["A0", 3]["TOKENS"]

    source.rows.remove(source["A0", 3])
    source.write(project.source)
    with pytest.raises(UserError, match="A0 'gloss 3'.*--discard-judgements"):
        add(base_directory, project.source, project.directory / "refused")


def test_force_keeps_outgroup_and_printed_trees(project):
    tree(project.run, "A1", formats=[], ids=True)
    tree(project.run, tree="cognate-tree", formats=[])
    printed = (project.run / "print/cognate-tree.nwk").read_bytes()
    run = project.train()
    assert run.root.outgroup == ["A1"]
    assert "moved to outdated/: print/cognate-tree.nex, print/cognate-tree.nwk" in run.notes[1]
    run = project.train(outgroup="A2")
    assert (project.run / "outdated/print/cognate-tree.nwk").read_bytes() == printed
    reprinted = snapshot_directory(project.run / "print")
    assert len(reprinted) == 2
    tree(run, formats=[], ids=True)
    assert snapshot_directory(project.run / "print") == reprinted


def test_force_keeps_constraint(project, tmp_path):
    (path := tmp_path / "accepted.nwk").write_text("(A0,A3);")
    tree(project.run, constraint=path, formats=[])
    run = project.train()
    assert "The constraint accepted.nwk stays." in run.notes[0]
    siblings = run.newick_node().get_node("A0").ancestor.descendants
    assert sorted(node.name for node in siblings) == ["A0", "A3"]


def test_force_keeps_backups_and_imported_wordlist(project):
    copy = project.export()
    backup = copy.write(project.run / "lingpy/wordlist-2027-01-0811-30.tsv")
    copy["A0", 1]["NOTE"] = "mine"
    edited = copy.write(project.run / "lingpy/wordlist.tsv")
    content = edited.read_bytes()
    with pytest.raises(UserError, match=r"edited or added: lingpy/wordlist.tsv\. "):
        project.train()
    cognates(project.run, corrections=edited)
    project.train()
    assert backup.exists()
    assert edited.read_bytes() == content
    assert project.export("wordlist-2.tsv")["A0", 1]["NOTE"] == "mine"


def test_training_on_edited_file_keeps_its_columns(project):
    copy = project.export()
    members = copy.find_large_set()
    for row in members:
        row.update(ALIGNMENT=row["ALIGNMENT"] + " ( - )", NOTE="suffix")
        row["PATTERNS"] = " ".join(["777", *row["PATTERNS"].split()[1:]])
    segment = members[0]["TOKENS"].split()[0]
    for name in ("TOKENS", "ALIGNMENT"):
        members[0][name] = members[0][name].replace(segment, f"!{segment}/Ø", 1)
    copy.write(project.source)
    cognates(project.train(), expert=True)
    after = project.export()
    names = ("TOKENS", "ALIGNMENT", "NOTE")
    assert after.select_columns(*names).rows == copy.select_columns(*names).rows
    row = after.rows[copy.rows.index(members[0])]
    assert row["PATTERNS"].startswith("777")
    assert "changes nothing" in project.import_copy(after)
    row["NOTE"] = ""
    project.import_copy(Copy([row]))
    assert project.export().rows[after.rows.index(row)]["NOTE"].strip() == ""


def test_explain_answers_on_read_only_run(project, monkeypatch):
    run = project.train()
    names = sorted(project.run.rglob("*"))
    with monkeypatch.context() as patch:  # permissions would not bind a superuser
        patch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
        in_memory = explain(run, "A0,A1")
    assert "read-only" in in_memory.notes[0]
    assert sorted(project.run.rglob("*")) == names
    stored = explain(run, "A0,A1")
    assert (in_memory.for_, in_memory.against) == (stored.for_, stored.against)
