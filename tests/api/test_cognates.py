"""The files that `cognates` exports, and the import of corrections."""

import shutil

import pycldf
import pytest
from commonnexus import Nexus
from lingpy.evaluate.acd import bcubes
from simulation import write_tsv
from support.lingpy_wordlists import read_wordlist_rows, write_wordlist_rows

from cldfbench_dualcwe import UserError, cognates, evaluate, to_lingpy, train


def open_cldf_dataset(run_directory):
    return pycldf.Dataset.from_metadata(run_directory / "cldf" / "cldf-metadata.json")


@pytest.fixture(scope="module")
def cognate_run_directory(run, tmp_path_factory):
    directory = shutil.copytree(run.path, tmp_path_factory.mktemp("cognates") / "run")
    cognates(directory)
    return directory


def test_b_cubed_matches_lingpy(cognate_run_directory):
    scores = evaluate(cognate_run_directory)
    expected = bcubes(to_lingpy(cognate_run_directory), "expert_cogid", "cogid", pprint=False)
    actual = (scores.bcubed_precision, scores.bcubed_recall, scores.bcubed_f)
    assert actual == pytest.approx(expected)
    assert scores.bcubed_f > 0.96


def test_cognate_table_matches_wordlist(cognate_run_directory, run):
    dataset = open_cldf_dataset(cognate_run_directory)
    assert dataset.validate()
    assert len(list(dataset["TreeTable"])) == 3
    table = list(dataset["CognateTable"])
    expected_labels = [row["COGID"] for row in read_wordlist_rows(cognate_run_directory)]
    assert [row["Form_ID"] for row in table] == list(run.wordlist.forms.id)
    assert [row["Cognateset_ID"] for row in table] == expected_labels


def test_wordlist_alignments_and_confidence(cognate_run_directory):
    width_by_label = {}
    for row in read_wordlist_rows(cognate_run_directory):
        cells = row["ALIGNMENT"].split()
        assert [cell for cell in cells if cell != "-"] == row["TOKENS"].split()
        assert width_by_label.setdefault(row["COGID"], len(cells)) == len(cells)
        assert 0 <= float(row["CONFIDENCE"]) <= 1


def test_nexus_characters_with_ascertainment(simulation, tmp_path):
    rows = [
        row
        for row in simulation.rows
        if row.language.startswith("A") and (row.language, row.concept) != ("A0", 0)
    ]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    labels = cognates(run, align=False, ascertainment=True).found.label
    nexus = Nexus.from_file(run.path / "nexus" / "characters.nex")
    matrix = nexus.characters.get_matrix()
    states = {language: list(row.values()) for language, row in matrix.items()}
    assert len(states["A0"]) == len(set(labels)) + 120
    assert len(nexus.SETS.commands["CHARSET"]) == 120
    assert list(matrix["A0"])[:2] == ["c_gloss_0_0", f"c_gloss_0_{min(labels)}"]
    assert states["A0"][:2] == [None, None]
    assert states["A1"][:2] == ["0", "1"]
    assert states["A1"].count("1") == 120
    assert states["A0"].count("1") == 119


def test_corrections_import_preserves_edited_file(run_cli, cognate_run_directory, tmp_path):
    directory = shutil.copytree(cognate_run_directory, tmp_path / "run")
    rows = read_wordlist_rows(directory)
    for row in rows:
        row["COGID"] = row["EXPERT_COGID"]
    edited_path = write_wordlist_rows(rows[:0:-1], directory / "lingpy" / "wordlist.tsv")
    edited_content = edited_path.read_bytes()

    result = run_cli("cognates", directory, "--from", edited_path, "--confirm")
    assert result.status == 0
    assert "The new one is lingpy/wordlist-2.tsv" in result.stdout
    assert "CHECK: 1 form" in result.stdout
    assert evaluate(directory).bcubed_f == 1
    dataset = open_cldf_dataset(directory)
    assert dataset.validate()
    assert len(list(dataset["CognateTable"])) == len(rows)

    assert run_cli("borrowings", directory).status == 0
    assert edited_path.read_bytes() == edited_content
    assert {"COGID", "BORID"} <= set(read_wordlist_rows(directory, "wordlist-2.tsv")[0])


def test_corrections_reject_invalid_cogid(cognate_run_directory, tmp_path):
    rows = read_wordlist_rows(cognate_run_directory)
    rows[3]["COGID"] = "x"
    path = write_wordlist_rows(rows, tmp_path / "invalid.tsv")
    with pytest.raises(UserError, match="line 5: COGID 'x'"):
        cognates(cognate_run_directory, corrections=path)


def test_corrections_reject_other_run(cognate_run_directory, tmp_path):
    rows = read_wordlist_rows(cognate_run_directory)
    for row, next_row in zip(rows, rows[1:]):
        row["TOKENS"] = next_row["TOKENS"]
    for row in rows:
        del row["MERGE_BASE"]  # with it, these would be edits
    path = write_wordlist_rows(rows, tmp_path / "other.tsv")
    with pytest.raises(UserError, match="another run"):
        cognates(cognate_run_directory, corrections=path)
