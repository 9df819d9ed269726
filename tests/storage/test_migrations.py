"""Runs of every released format open completely."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pycldf
import pytest
from lingpy.read.phylip import read_dst
from simulation import write_tsv
from support.faults import interrupt_at_change
from support.files import read_rows, snapshot_directory
from support.paths import FIXTURES

from cldfbench_dualcwe import (
    WordSpace,
    add,
    borrowings,
    cognates,
    evaluate,
    explain,
    load_run,
    relate,
    report,
    tree,
)
from cldfbench_dualcwe.cognacy.cognates import Origin
from cldfbench_dualcwe.phylo.newick import parse_newick
from cldfbench_dualcwe.pipeline.artifact_table import build_artifact_table
from cldfbench_dualcwe.pipeline.updates import save_run
from cldfbench_dualcwe.storage.description import FORMAT_VERSION
from cldfbench_dualcwe.storage.directory import require_replaceable_directory
from cldfbench_dualcwe.storage.migrations.dispatch import read_description


def unpack_run(name, directory):
    shutil.unpack_archive(FIXTURES / f"{name}.zip", directory)
    return load_run(directory / name)


def read_table(run, name):
    return read_rows(run.path / "cldf" / f"{name}.csv")


def parse_clades(newick):
    parsed, labels = parse_newick(newick)[0]
    ranges = parsed.compute_tip_ranges()
    return {
        frozenset(labels[tip] for tip in ranges.get_tips(node)): (round(length, 5), str(support))
        for node, (length, support) in enumerate(zip(parsed.branch_lengths, parsed.support))
    }


def write_additional_language(simulation, directory):
    rows = [row for row in simulation.rows if row.language == "A7"]
    return write_tsv(rows, directory / "more.tsv")


def assert_run_matches_exports(run):
    taxa, matrix = read_dst(str(run.path / "lingpy" / "distances.dst"), taxlen=0)
    assert taxa == run.language_ids
    assert np.allclose(matrix, run.distances, atol=6e-6)
    for row in read_table(run, "trees"):
        exported = (run.path / "cldf" / f"{row['ID']}.nwk").read_text()
        assert parse_clades(run.newick(row["ID"])) == parse_clades(exported)
    form_ids, loans = run.wordlist.forms.id, run.loans
    cognate_rows = read_table(run, "cognates")
    assert [
        (row["Form_ID"], row["Cognateset_ID"], row["Alignment"].strip()) for row in cognate_rows
    ] == [
        (form_id, str(label), alignment)
        for form_id, label, alignment in zip(form_ids, run.cognates.label, run.cognates.alignment)
        if label
    ]
    loan_rows = read_table(run, "borrowings")
    assert [(row["Target_Form_ID"], row["Source_Form_ID"]) for row in loan_rows] == [
        (form_ids[index], form_ids[loans.source[index]] if loans.source[index] >= 0 else "")
        for index in np.flatnonzero(loans.is_loan)
    ]


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-corrected"])
def test_formats_1_and_2_open_and_upgrade(name, tmp_path, simulation):
    run = unpack_run(name, tmp_path)
    assert_run_matches_exports(run)
    assert bool(run.changes) == (name == "format-1")
    assert run.recipe.base == "default"
    word = run.wordlist.forms.segments[0]
    assert WordSpace(run).nearest_words(word, 1)[0].segments == word
    extended = add(run, write_additional_language(simulation, tmp_path), tmp_path / "extended")
    assert extended.nearest_languages("more-A7")[0][0].endswith("A6")
    assert len(report(run).files) == 3
    assert read_description(run.path)["format_version"] < 3

    assert evaluate(run).bcubed_f > 0.8
    assert read_description(run.path)["format_version"] == FORMAT_VERSION
    upgraded = load_run(run.path)
    assert_run_matches_exports(upgraded)
    assert np.array_equal(upgraded.cognates.label, run.cognates.label)
    assert pycldf.Dataset.from_metadata(run.path / "cldf" / "cldf-metadata.json").validate()
    assert not (run.path / "model" / "forms.safetensors").exists()
    assert (run.path / "figures" / "tree.svg").exists()
    assert not borrowings(run).notes
    assert len(cognates(run).found.label) == len(run.cognates.label)
    tree(run, run.language_ids[0], formats=[])
    assert not (run.path / "figures" / "tree.svg").exists()


def test_format_2_keeps_seeds_and_scores(tmp_path):
    run = unpack_run("format-2", tmp_path)
    before = {name: read_table(run, name) for name in ("scores", "seeds", "distances")}
    assert (run.cognates.origin == Origin.AUTOMATIC).all()
    borrowings(run)
    for name, rows in before.items():  # the tables may gain columns
        assert [{key: row[key] for key in rows[0]} for row in read_table(run, name)] == rows
    require_replaceable_directory(run.path, force=True)


def test_format_2_keeps_corrections_and_loans(tmp_path):
    """0.2.0 scored automatic sets, and then imported corrections that agree with the experts."""
    run = unpack_run("format-2-corrected", tmp_path)
    files, origins = snapshot_directory(run.path), run.cognates.origin
    assert origins.tolist() == [Origin.NONE] + [Origin.USER] * (len(origins) - 1)
    assert run.cognates.parts[1] == "7 8"
    assert run.loans.is_loan.sum() == 7
    scores = {row["Score"]: row["Value"] for row in read_table(run, "scores")}
    assert scores["bcubed_f"] != "1.00000"
    assert run.evaluation.scores.bcubed_f == 1
    assert snapshot_directory(run.path) == files
    before = {name: read_table(run, name) for name in ("families", "rankings", "disagreements")}
    expected_rows = [row for row in read_table(run, "comparison") if "bcubed" not in row["Score"]]
    borrowings(run, donors="A0")
    assert {name: read_table(run, name) for name in before} == before
    assert [[*row.values()][1:] for row in read_table(run, "comparison")] == [
        [*row.values()][1:] for row in expected_rows
    ]
    assert np.array_equal(load_run(run.path).cognates.origin, origins)


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3", "format-3-msa"])
def test_older_formats_reroot_and_explain(name, tmp_path):
    run = unpack_run(name, tmp_path)
    rerooted = tree(run, run.language_ids[0], formats=[]).run
    assert rerooted.tree.parents[0] == rerooted.tree.root
    assert explain(run.path, run.language_ids[-2:]).summary
    assert read_table(run, "evidence")
    assert_run_matches_exports(load_run(run.path))


@pytest.mark.parametrize("name", ["format-3", "format-3-msa"])
def test_format_3_keeps_evidence_and_patterns(name, tmp_path):
    run = unpack_run(name, tmp_path)
    assert_run_matches_exports(run)
    strengths = sorted(float(row["Strength"]) for row in read_table(run, "evidence"))
    assert strengths
    assert np.allclose(np.sort(run.branch_evidence.strengths), strengths, atol=0.006)
    assert len(run.cognates.patterns.site_counts) == len(read_table(run, "correspondences"))


def test_format_3_keeps_likelihood_searches(tmp_path):
    run = unpack_run("format-3-msa", tmp_path)
    assert "IQ-TREE" in run.provenance.tree_search.describe()
    assert "IQ-TREE" in run.cognates.tree_search.describe()
    assert run.trees["tree"].length_unit == "changes_per_character"
    assert relate(run, "A0", "A6").p_value < 0.001


def test_format_3_keeps_outgroup_and_annotations(tmp_path, simulation):
    run = unpack_run("format-3", tmp_path)
    assert run.root.outgroup == ["A6"]
    assert run.seed_statistics
    assert run.evaluation.scores.gqd == 0
    assert run.annotations.cognate_ids[0] == 9001
    assert run.annotations.get_column("NOTE")[0] == "checked"
    extended = add(run, write_additional_language(simulation, tmp_path), tmp_path / "extended")
    assert extended.nearest_languages("more-A7")[0][0] == "A6"
    assert extended.cognates.label[0] == 9001


def test_format_4_loads_every_artifact(tmp_path):
    runs = [unpack_run(name, tmp_path) for name in ("format-4", "format-4-extended")]
    for run in runs:
        assert_run_matches_exports(run)
        table = build_artifact_table(run.recipe, run.provenance)
        assert all(table[name].get_value(run) is not None for name in run.artifact_versions)
    assert len({name for run in runs for name in run.artifact_versions}) == 35


def test_format_4_keeps_corrections_protoforms_and_dates(tmp_path, simulation):
    run = unpack_run("format-4", tmp_path)
    assert run.root.outgroup == ["A6"]
    assert run.constraint.file_name == "accepted.nwk"
    assert run.annotations.get_column("NOTE")[0] == "checked"
    names = ("protoforms", "sound-changes", "ages", "calibrations", "scores", "seeds")
    before = {name: read_table(run, name) for name in names}
    assert before["protoforms"]
    assert before["ages"]
    save_run(replace(run, path=tmp_path / "copy"), force=False)
    for name, rows in before.items():  # the tables may gain columns
        exported = read_rows(tmp_path / "copy" / "cldf" / f"{name}.csv")
        assert [
            {key: row[key] for key in old} for row, old in zip(exported, rows, strict=True)
        ] == rows
    extended = add(run, write_additional_language(simulation, tmp_path), tmp_path / "extended")
    assert extended.cognates.label[0] == 9001


def test_format_4_keeps_changes_and_unsegmented_language(tmp_path):
    run = unpack_run("format-4-extended", tmp_path)
    assert run.provenance.family_column == "Family"
    assert {change.languages[0] for change in run.changes} == {"four-A4"}
    assert set(run.taxon_ids) - set(run.language_ids) == {"A3"}
    assert explain(run, ["A0", "A1"]).summary


@pytest.mark.parametrize("name", ["format-2-corrected", "format-3"])
@pytest.mark.parametrize("change_index", range(1, 90, 11))
def test_interrupted_upgrade_is_repaired(name, change_index, tmp_path):
    run = unpack_run(name, tmp_path)
    with suppress(KeyboardInterrupt), interrupt_at_change(run.path, change_index):
        tree(run, run.language_ids[0], formats=[])
    report(run.path, ())
    repaired = load_run(run.path)
    assert np.array_equal(repaired.annotations.cognate_ids, run.annotations.cognate_ids)
    assert_run_matches_exports(repaired)
    require_replaceable_directory(run.path, force=True)
