"""Clusters of related languages, on data that has none or fewer than it seems."""

import pycldf
import pytest
from simulation import simulate_families, write_tsv
from support.files import read_rows
from support.simulated_runs import (
    get_clade_support,
    get_max_support,
    parametrize_recipes,
    select_first_family,
    train_on_rows,
)

from cldfbench_dualcwe import cognates, load_run, train
from cldfbench_dualcwe.encoder.pretrained import load_world_statistics


def simulate_isolates(seed, language_count, concept_count):
    """Return the rows of the unrelated languages A0, B0 and so on."""
    return simulate_families(
        seed, family_count=language_count, family_size=1, concept_count=concept_count
    ).rows


@parametrize_recipes
def test_unrelated_languages_stay_unclustered(recipe, tmp_path):
    run = train_on_rows(simulate_isolates(4, 8, 120), tmp_path, recipe=recipe, seeds=2)
    cognates(run, align=False)
    assert get_max_support(run.path) == 0
    assert len(run.groups) == 8
    assert not len(run.stability.sort_ranked_concepts())
    assert run.newick().count("support=0,no_claim=true") + run.newick().count("&no_claim") == 6
    assert not read_rows(run.path / "cldf" / "branches.csv")


def test_clusters_in_summary_and_tables(run_cli, simulation, tmp_path):
    rows = [row for row in simulation.rows if not row.language.startswith("C")]
    rows += [row for row in simulate_isolates(9, 4, 120) if row.language in ("C0", "D0")]
    run_directory = tmp_path / "run"
    result = run_cli("train", write_tsv(rows, tmp_path / "words.tsv"), "--output", run_directory)
    assert result.status == 0
    assert "2 families and 2 languages with no relative (C0, D0)" in result.stdout

    clusters = {row["ID"]: row["Group"] for row in read_rows(run_directory / "cldf/languages.csv")}
    assert clusters["C0"] == clusters["D0"] == ""
    assert {clusters["A3"], clusters["B5"]} == {"1", "2"}
    for clade, support in get_clade_support(load_run(run_directory)).items():
        if len({language[0] for language in clade}) > 1:
            assert support == 0
        if len(clade) == 8:
            assert support == 100
    assert pycldf.Dataset.from_metadata(run_directory / "cldf/cldf-metadata.json").validate()


def test_unrelated_language_with_synonyms(simulation, tmp_path):
    unrelated_rows = [row._replace(language="Z1") for row in simulate_isolates(7, 8, 120)]
    run = train_on_rows(select_first_family(simulation) + unrelated_rows, tmp_path)
    assert run.groups[1] == ["Z1"]
    assert run.distances[-1, :-1].min() > 0.88
    assert run.distances[-1, :-1].mean() == pytest.approx(1, abs=0.05)


def test_cultural_loans_create_no_cluster(run_cli, tmp_path):
    """Half of the 200 concepts outside the basic vocabulary come from one donor."""
    basic_concepticon_ids = list(map(int, load_world_statistics().row_by_concepticon_id))
    isolate_rows = simulate_isolates(6, 6, 400)
    donor_words = {row.concept: row.segments for row in isolate_rows if row.language == "A0"}
    rows = []
    for language, concept, segments, _ in isolate_rows:
        if concept < 200:
            rows.append((language, basic_concepticon_ids[concept] - 1, segments, 0))
        else:
            word = donor_words[concept] if concept % 2 else segments
            rows.append((language, 9000 + concept, word, 0))
    result = run_cli("train", write_tsv(rows, tmp_path / "words.tsv"), "--output", tmp_path / "run")
    assert "No two languages are shown to be related" in result.stdout
    assert "Most stable" not in result.stdout


def test_distant_relative_joins_cluster(tmp_path):
    """Z0 shares one word in twelve with A1."""
    rows = simulate_families(11, family_count=1, family_size=8, concept_count=400).rows
    new_words = {row.concept: row.segments for row in simulate_isolates(12, 1, 400)}
    rows += [
        ("Z0", concept, new_words[concept] if concept % 12 else segments, 0)
        for language, concept, segments, _ in rows
        if language == "A1"
    ]
    run = train_on_rows(rows, tmp_path)
    assert len(run.groups) == 1
    for clade, support in get_clade_support(run).items():
        if "Z0" in clade and "A1" not in clade:
            assert support < 95


def test_clusters_of_kessler_controls(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "kesslersignificance", tmp_path / "run")
    assert sorted(map(len, run.groups)) == [1, 1, 1, 5]
    for clade, support in get_clade_support(run).items():
        if clade & {"Navajo", "Turkish"}:
            assert support == 0


def test_clusters_of_contact_dataset(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "sabor", tmp_path / "run")
    assert run.groups[0] == ["Qeqchi", "ZinacantanTzotzil"]
    assert not len(run.stability.sort_ranked_concepts())


def test_armenian_placement(data_directory, tmp_path):
    """Armenian belongs to Indo-European, but not to Germanic."""
    run = train(data_directory / "datasets" / "iecor", tmp_path / "run")
    name_by_id = {language.id: language.name for language in run.wordlist.languages}
    assert len(run.groups) == 1
    for clade, support in get_clade_support(run).items():
        for side in (clade, set(name_by_id) - clade):
            names = {name_by_id[language_id] for language_id in side}
            has_both = "German" in names and any("Armenian" in name for name in names)
            if has_both and not {"Italian", "Russian"} & names:
                assert support < 50
