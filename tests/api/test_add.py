"""Extending a run with new languages, concepts and dataset versions."""

import numpy as np
import pycldf
import pytest
from simulation import WordRow, get_glottocode, simulate_families, write_cldf, write_tsv
from support.files import read_rows, snapshot_directory
from support.recipes import TINY_PAPER_RECIPE
from support.trees import compute_path_lengths

from cldfbench_dualcwe import Selection, UserError, add, evaluate, load_run, train

HELD_OUT_LANGUAGES = ["A3", "B0", "B1"]
parametrize_recipes = pytest.mark.parametrize(
    "recipe", ["default", "ldn", TINY_PAPER_RECIPE], ids=["default", "ldn", "paper"]
)


def copy_language(rows, source, target):
    return [row._replace(language=target) for row in rows if row.language == source]


@parametrize_recipes
def test_add_places_languages_and_preserves_results(recipe, dataset, simulation, tmp_path):
    selection = Selection(exclude_languages=HELD_OUT_LANGUAGES)
    base_run = train(dataset, tmp_path / "base", recipe=recipe, selection=selection)
    before = snapshot_directory(base_run.path)
    new_run = add(base_run.path, dataset, tmp_path / "new")
    assert snapshot_directory(base_run.path) == before

    new_ids = [f"toy-{language}" for language in HELD_OUT_LANGUAGES]
    assert new_run.language_ids == base_run.language_ids + new_ids
    assert np.array_equal(new_run.distances[:21, :21], base_run.distances)
    path_lengths = compute_path_lengths(new_run.tree)
    assert np.allclose(path_lengths[:21, :21], compute_path_lengths(base_run.tree))
    assert np.array_equal(new_run.wordlist.forms.id[:2520], base_run.wordlist.forms.id)
    assert new_run.nearest_languages("toy-A3")[0][0] == "A2"
    assert all(change.is_above_chance for change in new_run.changes)
    assert not new_run.wordlist.omissions
    assert load_run(new_run.path).changes == new_run.changes

    reference = simulation.newick
    for language in HELD_OUT_LANGUAGES:
        reference = reference.replace(language, get_glottocode(language))
    (tmp_path / "reference.nwk").write_text(reference)
    scores = evaluate(new_run, tmp_path / "reference.nwk")
    assert scores.tips == 24
    assert scores.gqd < 0.02


@parametrize_recipes
@pytest.mark.parametrize("retrain", [False, True])
def test_add_new_segments_and_concepts(recipe, retrain, dataset, simulation, tmp_path):
    base_run = train(dataset, tmp_path / "base", recipe=recipe)
    rows = [
        row._replace(language=language)
        for row in simulation.rows
        if row.language == "C5"
        for language in ("X1", "X2")
    ]
    rows += [WordRow("X1", 500, "ǃ ɬ ɯ", 0), WordRow("X2", 500, "ǃ ɬ y", 0)]
    source = write_tsv(rows, tmp_path / "field.tsv")
    new_run = add(base_run, source, tmp_path / "new", retrain=retrain)
    assert new_run.shared_concepts()[-1, -2] == 121
    assert "ǃ" in new_run.segment_features
    nearest_ids = {language_id for language_id, _ in new_run.nearest_languages("field-X1", 2)}
    assert nearest_ids == {"field-X2", "C5"}
    has_trained = len(new_run.provenance.losses) > len(base_run.provenance.losses)
    assert has_trained == (retrain and recipe != "ldn")
    assert pycldf.Dataset.from_metadata(new_run.path / "cldf" / "cldf-metadata.json").validate()


def test_add_duplicate_language_reproduces_distances(run, simulation, tmp_path):
    source = write_tsv(copy_language(simulation.rows, "C5", "X1"), tmp_path / "copy.tsv")
    new_run = add(run, source, tmp_path / "new")
    original = run.language_ids.index("C5")
    others = np.delete(np.arange(24), original)
    similarity = new_run.distance_result.scoring.to_similarity(new_run.distances)
    assert np.allclose(similarity[24, others], similarity[original, others], atol=0.01)


def test_add_reports_changes(run_cli, run, simulation, tmp_path):
    isolate = simulate_families(9, family_count=1, family_size=1, concept_count=120)
    rows = copy_language(simulation.rows, "B4", "B4") + copy_language(isolate.rows, "A0", "Z1")
    source = write_tsv(rows, tmp_path / "f.tsv")
    result = run_cli("add", run.path, source, "--output", tmp_path / "new")
    assert result.status == 0
    assert "Added f-B4: near B4" in result.stdout
    assert "Added f-Z1: no relative above chance" in result.stdout

    changes = read_rows(tmp_path / "new" / "cldf" / "changes.csv")
    assert changes[0]["Languages"] == "f-B4"
    assert changes[0]["Beside"] == "B4"
    assert changes[0]["Above_Chance"] == "true"
    gloss, word_pair = changes[0]["Evidence"].split("; ")[0].split(": ")
    concept = int(gloss.removeprefix("gloss "))
    assert word_pair.split(" ~ ") == 2 * [rows[concept].segments]
    assert [change["Above_Chance"] for change in changes[3:]] == 3 * ["false"]


def test_add_identical_data_copies_run(run_cli, run, dataset, tmp_path):
    result = run_cli("add", run.path, dataset, "--output", tmp_path / "new")
    assert "has this data already" in result.stdout
    expected = snapshot_directory(run.path)
    assert expected
    assert snapshot_directory(tmp_path / "new") == expected


def test_add_newer_version_replaces_languages_and_keeps_ids(run, simulation, tmp_path):
    swapped_ids = {"A0": "C0", "C0": "A0"}
    rows = [
        row._replace(language=swapped_ids.get(row.language, row.language))
        for row in simulation.rows
        if row.language != "B7"
    ]
    new_run = add(run, write_cldf(rows, tmp_path / "toy"), tmp_path / "new")
    assert new_run.language_ids == [language for language in run.language_ids if language != "B7"]
    assert new_run.wordlist.concepts == run.wordlist.concepts
    assert len(new_run.wordlist.inputs) == 1
    assert new_run.wordlist.inputs[0].checksum != run.wordlist.inputs[0].checksum
    changes = {(change.kind, *change.languages) for change in new_run.changes}
    assert {("removed", "B7"), ("replaced", "A1"), ("moved", "A0"), ("moved", "C0")} <= changes


def write_collection(rows, directory):
    """Write an aggregated dataset in which each family comes from its own source dataset."""
    write_cldf(rows, directory)
    dataset = pycldf.Dataset.from_metadata(directory / "cldf" / "Wordlist-metadata.json")
    languages = list(dataset["LanguageTable"])
    forms = list(dataset["FormTable"])
    dataset.add_columns("LanguageTable", "Dataset")
    for row in languages:
        row.update(Dataset=f"set{row['ID'][0]}", ID=f"set{row['ID'][0]}-{row['ID']}")
    for row in forms:
        row["Language_ID"] = f"set{row['Language_ID'][0]}-{row['Language_ID']}"
    dataset.write(LanguageTable=languages, FormTable=forms)
    return directory


def test_add_source_dataset_replaces_varieties_in_collection(simulation, tmp_path):
    collection = write_collection(simulation.rows, tmp_path / "collection")
    rows = [row for row in simulation.rows if row.language[0] == "B" and row.language != "B7"]
    source_dataset = write_cldf(rows, tmp_path / "setB")
    base_run = train(collection, tmp_path / "base")
    new_run = add(base_run, source_dataset, tmp_path / "new")
    expected_ids = [language for language in base_run.language_ids if language != "setB-B7"]
    assert sorted(new_run.language_ids) == expected_ids
    assert np.array_equal(new_run.distances[:8, 8:16], base_run.distances[:8, 16:])
    assert [dataset.id for dataset in new_run.wordlist.inputs] == ["collection", "setB"]
    pair_concepts = new_run.wordlist.forms.concept[new_run.distance_result.evidence.form_indices]
    assert (pair_concepts[:, 0] == pair_concepts[:, 1]).all()

    joint_run = train([source_dataset, collection], tmp_path / "joint", recipe="ldn")
    assert sorted(joint_run.language_ids) == sorted(new_run.language_ids)


def test_add_inherits_concept_selection(dataset, simulation, tmp_path):
    base_run = train(dataset, tmp_path / "base", recipe="ldn", selection=Selection(top_concepts=40))
    new_run = add(base_run, write_tsv(simulation.rows[:240], tmp_path / "f.tsv"), tmp_path / "new")
    assert new_run.wordlist.concepts == base_run.wordlist.concepts


@pytest.mark.parametrize("relative_output", [".", "inside"])
def test_add_rejects_output_inside_base_run(run_copy, dataset, relative_output):
    with pytest.raises(UserError, match="never changed"):
        add(run_copy, dataset, run_copy / relative_output, force=True)
