"""The user's annotations and the datasets' own cognate sets, across commands."""

import json
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pycldf
import pytest
from simulation import write_tsv
from support.files import read_rows
from support.paths import GERMANIC

from cldfbench_dualcwe import Selection, UserError, add, borrowings, cognates, load_run, train
from cldfbench_dualcwe.cognacy.b_cubed import compute_b_cubed
from cldfbench_dualcwe.cognacy.cognates import Origin
from cldfbench_dualcwe.readers.datasets import read_dataset

WITHOUT_DUTCH = Selection(exclude_languages=["Dutch"])
ANNOTATED_COLUMNS = ("COGID", "NOTE", "LOAN")


class AnnotatedRun(NamedTuple):
    path: Path
    rows: list[dict[str, str]]  # the imported wordlist


def read_wordlist_rows(run_directory):
    return read_rows(run_directory / "lingpy/wordlist.tsv", "\t")


def write_wordlist_rows(rows, path):
    header = list(dict.fromkeys(column for row in rows for column in row))
    lines = [header, *([row.get(column, "") for column in header] for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")
    return path


def extract_annotations(rows):
    """Return the annotated columns of the rows that are not marked in CHECK, by form ID."""
    return {
        row["FORM_ID"].removeprefix("Germanic-"): [row.get(name, "") for name in ANNOTATED_COLUMNS]
        for row in rows
        if not row.get("CHECK")
    }


def read_annotations(run_directory):
    return extract_annotations(read_wordlist_rows(run_directory))


def index_by_language(rows, concept):
    return {
        row["DOCULECT"].removeprefix("Germanic-"): row for row in rows if row["CONCEPT"] == concept
    }


def open_cldf(run_directory):
    return pycldf.Dataset.from_metadata(run_directory / "cldf/cldf-metadata.json")


@pytest.fixture
def annotated_run(tmp_path):
    """A run without Dutch, with annotations that automatic detection would not produce."""
    path = train(GERMANIC, tmp_path / "six", selection=WITHOUT_DUTCH, replicates=0).path
    cognates(path)
    rows = read_wordlist_rows(path)
    index_by_language(rows, "hand")["English"].update(COGID="9001", NOTE="singleton", LOAN="Norse")
    for row in index_by_language(rows, "fish").values():
        row["ALIGNMENT"] = "- " + row["ALIGNMENT"]
    cognates(path, corrections=write_wordlist_rows(rows, tmp_path / "edited.tsv"), confirm=True)
    return AnnotatedRun(path=path, rows=[row | {"CHECK": ""} for row in rows])


@pytest.fixture
def family_rows(simulation):
    return [row for row in simulation.rows if row.language.startswith("A")]


def test_annotations_survive_command_sequence(annotated_run, tmp_path):
    expected = extract_annotations(annotated_run.rows)
    cognates(annotated_run.path)
    borrowings(annotated_run.path)
    assert read_annotations(annotated_run.path) == expected

    extended_path = add(annotated_run.path, GERMANIC, tmp_path / "seven").path
    cognates(extended_path)
    rows = read_wordlist_rows(extended_path)
    assert extract_annotations(rows) == expected
    assert {row["DOCULECT"] for row in rows if row["CHECK"]} == {"Germanic-Dutch"}
    hand = index_by_language(rows, "hand")
    assert hand["Dutch"]["COGID"] == hand["German"]["COGID"]
    assert hand["German"]["COGID"] != hand["English"]["COGID"]
    fish = index_by_language(rows, "fish")
    assert all(row["ALIGNMENT"].split()[0] == "-" for row in fish.values())

    hand["Dutch"].update(COGID="9001", NOTE="with English")
    corrections = write_wordlist_rows([hand["Dutch"]], tmp_path / "one-row.tsv")
    cognates(extended_path, corrections=corrections)
    expected |= extract_annotations([hand["Dutch"] | {"CHECK": ""}])
    retrained_path = add(extended_path, GERMANIC, tmp_path / "retrained", retrain=True).path
    assert read_annotations(retrained_path) == expected
    train(GERMANIC, retrained_path, seed=2, replicates=0, force=True)
    assert read_annotations(retrained_path) == expected
    assert open_cldf(retrained_path).validate()


def test_discarding_annotations_requires_option(annotated_run, tmp_path):
    path = annotated_run.path
    with pytest.raises(UserError, match="--discard-judgements"):
        train(GERMANIC, path, selection=Selection(exclude_languages=["English"]), force=True)
    other_run = train(GERMANIC, tmp_path / "other", selection=WITHOUT_DUTCH, recipe="ldn")
    with pytest.raises(UserError, match="--discard-judgements"):
        add(other_run, GERMANIC, path, force=True)
    assert read_annotations(path) == extract_annotations(annotated_run.rows)

    assert (cognates(path, discard_judgements=True).found.origin == Origin.AUTOMATIC).all()
    assert load_run(path).annotations is None
    assert "NOTE" not in read_wordlist_rows(path)[0]


def test_negative_and_zero_cogid(annotated_run, tmp_path):
    """A negative COGID flags a loan, and 0 withdraws the annotation."""
    rows = read_wordlist_rows(annotated_run.path)
    hand = index_by_language(rows, "hand")
    cognate_id = hand["German"]["COGID"]
    hand["Danish"]["COGID"] = "0"
    hand["Swedish"]["COGID"] = f"-{cognate_id}"
    corrections = write_wordlist_rows(rows, tmp_path / "edited.tsv")
    cognates(annotated_run.path, corrections=corrections)

    hand = index_by_language(read_wordlist_rows(annotated_run.path), "hand")
    assert hand["Swedish"]["COGID"] == cognate_id
    assert hand["Swedish"]["LOAN"] == "true"
    assert hand["Swedish"]["CHECK"] == ""
    assert hand["Danish"]["CHECK"] == "yes"


def test_edit_detection_ignores_line_endings_and_system_files(annotated_run):
    path = annotated_run.path
    for name in ("lingpy/wordlist.tsv", "model/run.json", "cldf/cognates.csv"):
        content = (path / name).read_bytes()
        line_endings = (b"\r\n", b"\n") if b"\r\n" in content else (b"\n", b"\r\n")
        (path / name).write_bytes(content.replace(*line_endings))
    for name in ("desktop.ini", "cldf/._forms.csv"):
        (path / name).write_text("x")
    assert not any("edited" in note for note in cognates(path).notes)
    assert train(GERMANIC, path, replicates=0, force=True).annotations


def test_metadata_references_replacement_of_edited_table(annotated_run):
    path = annotated_run.path
    (path / "cldf/cognates.csv").write_text("edited")
    for command in (cognates, borrowings):
        command(path)
        tables = json.loads((path / "cldf/cldf-metadata.json").read_bytes())["tables"]
        urls = {table["url"] for table in tables if "cognates" in table["url"]}
        assert urls - {"cognatesets.csv"} == {"cognates-2.csv"}
    assert open_cldf(path).validate()


def test_metadata_title_survives_commands(annotated_run):
    metadata_path = annotated_run.path / "cldf/cldf-metadata.json"
    metadata = json.loads(metadata_path.read_bytes()) | {"dc:title": "Custom"}
    metadata_path.write_text(json.dumps(metadata))
    for command in (borrowings, cognates):
        assert not any("edited" in note for note in command(annotated_run.path).notes)
    dataset = open_cldf(annotated_run.path)
    assert dataset.properties["dc:title"] == "Custom"
    assert "BorrowingTable" in dataset
    train(GERMANIC, annotated_run.path, replicates=0, force=True)
    assert json.loads(metadata_path.read_bytes())["dc:title"] == "Custom"


@pytest.mark.parametrize(
    "column, cells",
    [
        ("LOAN", ["Spanish", "", "FALSE"]),
        ("BORROWING", ["1", "0", "0.25"]),
        ("BORROWED", ["yes", "no", "?"]),
        ("COGID", ["-1", "1", "-"]),
    ],
)
def test_loan_flag_columns(tmp_path, column, cells):
    rows = [
        {"DOCULECT": language, "CONCEPT": "stone", "TOKENS": "k a", column: cell}
        for language, cell in zip("ABC", cells)
    ]
    forms = read_dataset(write_wordlist_rows(rows, tmp_path / "words.tsv")).forms
    assert forms.loan.tolist() == [True, False, False]
    assert forms.cognate_set.tolist() == (["1", "1", ""] if column == "COGID" else [""] * 3)


def test_exported_wordlist_contains_annotated_sets(annotated_run):
    forms = read_dataset(annotated_run.path / "lingpy/wordlist.tsv").forms
    assert forms.cognate_set[forms.loan].tolist() == ["9001"]


def test_borrowing_table_flags_loans(annotated_run):
    path = annotated_run.path
    is_loan = borrowings(path, donors=["Danish"]).found.is_loan
    form_id = load_run(path).wordlist.forms.id[np.flatnonzero(~is_loan)[0]]
    (path / "cldf/borrowings.csv").write_text(f"ID,Target_Form_ID\n1,{form_id}\n")
    forms = read_dataset(path / "cldf").forms
    assert forms.id[forms.loan].tolist() == [form_id]


def test_expert_sets_include_added_language(family_rows, tmp_path):
    source = write_tsv(family_rows, tmp_path / "words.tsv")
    base_run = train(source, tmp_path / "seven", selection=Selection(exclude_languages=["A7"]))
    run = add(base_run, source, tmp_path / "eight")
    detected = cognates(run, expert=True).found
    set_count = len(set(detected.label))
    assert (detected.origin == Origin.DATASET).all()
    assert set_count == len({row.cognate_set for row in family_rows})
    assert len(set(zip(detected.label, run.wordlist.forms.cognate_set))) == set_count


def test_expert_sets_merge_across_datasets(family_rows, tmp_path):
    first_rows = [row for row in family_rows if row.language in ("A0", "A2")]
    second_rows = [row for row in family_rows if row.language in ("A1", "A3")]
    sources = [
        write_tsv(first_rows, tmp_path / "a.tsv"),
        write_tsv(second_rows, tmp_path / "b.tsv"),
    ]
    labels = cognates(train(sources, tmp_path / "run"), expert=True).found.label
    true_labels = np.array([row.cognate_set for row in first_rows + second_rows])
    assert compute_b_cubed(labels, true_labels).f_score > 0.98


def test_expert_tree_excludes_unannotated_language(family_rows, tmp_path):
    rows = [row._replace(cognate_set=0) if row.language == "A3" else row for row in family_rows]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    assert any("A3" in note for note in cognates(run, expert=True).notes)
    for name in ("cldf/cognate-tree.nwk", "nexus/cognate-tree.nex", "nexus/characters.phy"):
        text = (run.path / name).read_text()
        assert "A3" not in text
        assert "A7" in text
    assert {row["DOCULECT"] for row in read_wordlist_rows(run.path) if row["CHECK"]} == {"A3"}


def test_expert_rejects_input_without_sets(family_rows, tmp_path):
    rows = [row._replace(cognate_set=0) for row in family_rows]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    with pytest.raises(UserError, match="has none"):
        cognates(run, expert=True)


def test_expert_morpheme_sets(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "mannburmish", tmp_path / "run")
    detected = cognates(run, expert=True).found
    achang_sets, bela_sets = (cell.split() for cell in detected.parts[:2])
    assert detected.is_morpheme_based
    assert len(achang_sets) == 2
    assert bela_sets == achang_sets[:1]


def test_characters_follow_edited_column(data_directory, tmp_path):
    path = train(data_directory / "datasets" / "allenbai", tmp_path / "run", replicates=0).path
    assert cognates(path).found.is_morpheme_based

    rows = read_wordlist_rows(path)
    rows[0]["COGID"] = "99999"
    word_corrections = write_wordlist_rows(rows, tmp_path / "words.tsv")
    assert not cognates(path, corrections=word_corrections).found.is_morpheme_based
    assert not cognates(path).found.is_morpheme_based

    rows[0]["COGIDS"] = " ".join("99999" for _ in rows[0]["COGIDS"].split())
    morpheme_corrections = write_wordlist_rows(rows, tmp_path / "morphemes.tsv")
    assert cognates(path, corrections=morpheme_corrections).found.is_morpheme_based


def test_annotations_improve_held_out_concepts(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "dunnielex", tmp_path / "run", replicates=0)
    forms = run.wordlist.forms
    labels_before = cognates(run, align=False).found.label
    is_annotated = forms.concept % 2 == 0
    rows = [
        row | {"COGID": row["EXPERT_COGID"]}
        for row in compress(read_wordlist_rows(run.path), is_annotated)
    ]
    corrections = write_wordlist_rows(rows, tmp_path / "half.tsv")
    cognates(run, corrections=corrections, confirm=True)
    labels_after = cognates(run, align=False).found.label

    true_labels = np.unique(forms.cognate_set, return_inverse=True)[1] * 1000 + forms.concept
    before = compute_b_cubed(labels_before[~is_annotated], true_labels[~is_annotated])
    after = compute_b_cubed(labels_after[~is_annotated], true_labels[~is_annotated])
    assert after.f_score > before.f_score
