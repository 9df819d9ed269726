"""Branch support and conflict, on data where a clade is absent or less certain than it seems."""

import numpy as np
import pytest
from claims import measure_support
from simulation import simulate_families, write_tsv
from support.files import read_rows
from support.paths import SHARED
from support.simulated_runs import (
    get_clade_support,
    get_max_support,
    parametrize_recipes,
    select_first_family,
    train_on_rows,
)

from cldfbench_dualcwe import add, cognates, load_run, train


@parametrize_recipes
def test_identical_languages_get_no_support(recipe, simulation, tmp_path):
    source_rows = [row for row in simulation.rows if row.language == "A0"]
    rows = [row._replace(language=f"L{index}") for index in range(8) for row in source_rows]
    run = train_on_rows(rows, tmp_path, recipe=recipe, seeds=2, upgma=True)
    cognates(run, align=False)
    assert get_max_support(run.path) == 0
    assert not len(run.stability.sort_ranked_concepts())
    assert run.root.support == 0


@pytest.mark.parametrize("recipe", ["default", "ldn"])
@pytest.mark.parametrize("shared_concept_count", [2, 10])
def test_support_with_low_mutual_coverage(recipe, shared_concept_count, run_cli, tmp_path):
    """Odd and even languages share only the least stable concepts, so they seem far apart."""
    rows = [
        row
        for row in simulate_families(5, family_count=1, family_size=16, concept_count=200).rows
        if row.concept % 2 == int(row.language[1:]) % 2 or row.concept >= 200 - shared_concept_count
    ]
    source = write_tsv(rows, tmp_path / "words.tsv")
    result = run_cli("train", source, "--recipe", recipe, "--output", tmp_path / "run")
    assert "Low mutual coverage: 64 of 120" in result.stdout

    run = load_run(tmp_path / "run")
    true_clades = {
        frozenset(f"A{index}" for index in range(start, start + size))
        for size in (2, 4, 8)
        for start in range(0, 16, size)
    }
    true_clades |= {frozenset(run.language_ids) - clade for clade in true_clades}
    if len(run.groups) == 1:
        for clade, support in get_clade_support(run).items():
            if clade not in true_clades:
                assert support < 95
    else:  # two concepts cannot show that the halves are related
        assert shared_concept_count == 2
        assert len(run.groups) == 2


def test_uninformative_added_language_gets_low_support(simulation, tmp_path):
    """The new wordlist has only 20 invariant concepts, so nothing determines its position."""
    invariant_rows = simulate_families(13, family_count=1, family_size=1, concept_count=20).rows

    def create_invariant_rows(language):
        return [(language, 500 + row.concept, row.segments, 0) for row in invariant_rows]

    rows = select_first_family(simulation)
    for index in range(8):
        rows += create_invariant_rows(f"A{index}")
    original = train_on_rows(rows, tmp_path)
    source = write_tsv(create_invariant_rows("X1"), tmp_path / "x.tsv")
    extended = add(original, source, tmp_path / "extended")
    assert len(extended.groups) == 1
    assert min(get_clade_support(original).values()) > 80
    for clade, support in get_clade_support(extended).items():
        if "x-X1" in clade and len(clade) < 5:
            assert support < 95


def test_high_support_precision_in_simulations(tmp_path):
    results = [measure_support(seed, tmp_path) for seed in range(6)]
    support, is_true = map(np.concatenate, zip(*results))
    assert (support >= 0.95).sum() > 40
    assert is_true[support >= 0.95].mean() >= 0.95


def test_hybrid_language_has_highest_conflict(simulation, tmp_path):
    words = {(row.language, row.concept): row.segments for row in simulation.rows}
    hybrid_rows = [
        ("H1", concept, words["A0" if concept % 2 else "A7", concept], 0) for concept in range(120)
    ]
    run = train_on_rows(select_first_family(simulation) + hybrid_rows, tmp_path)
    languages = read_rows(run.path / "cldf" / "languages.csv")
    for column in ("Delta", "Q_Residual"):
        assert max(languages, key=lambda row: float(row[column]))["ID"] == "H1"

    branches = read_rows(run.path / "cldf" / "branches.csv")
    weakest = min(branches, key=lambda row: int(row["Support"] or 100))
    assert 10 < int(weakest["Rival_Support"]) <= 100 - int(weakest["Support"]) + 1
    # Two splits conflict if all four intersections of their sides are non-empty.
    clade = set(weakest["Languages"].split())
    alternative = set(weakest["Rival"].split())
    for side in (clade, set(run.language_ids) - clade):
        assert side & alternative
        assert side - alternative


def test_root_support_with_distant_outgroup(simulation, tmp_path):
    unrelated_words = {row.concept: row.segments for row in simulation.rows if row.language == "B0"}
    outgroup_rows = [
        ("Z0", concept, unrelated_words[concept] if concept % 3 else segments, 0)
        for language, concept, segments, _ in simulation.rows
        if language == "A0"
    ]
    rows = select_first_family(simulation) + outgroup_rows
    run = train_on_rows(rows, tmp_path)
    assert run.tree.parents[run.language_ids.index("Z0")] == run.tree.root
    assert run.root.probability > 0.75
    wrong_root = train_on_rows(rows, tmp_path, "misrooted", outgroup="A5").root
    assert max(wrong_root.support, wrong_root.probability) < 0.1


@pytest.fixture
def train_case(data_directory, tmp_path):
    """Return a function that trains on one of the null controls derived from real data."""
    return lambda name: train(SHARED / "cases" / "claims" / f"{name}.tsv", tmp_path / name)


@pytest.mark.parametrize("name", ["identical", "unrelated"])
def test_real_null_controls_get_low_support(name, train_case):
    run = train_case(name)
    cognates(run, align=False)
    assert get_max_support(run.path) < 50


def test_real_low_coverage_language_gets_low_support(train_case):
    for clade, support in get_clade_support(train_case("thin-overlap")).items():
        if "bretonst" in clade and len(clade) < 6:
            assert support < 70


def test_real_unrelated_language_with_synonyms(train_case):
    run = train_case("stranger-with-synonyms")

    def get_distance(first, second):
        return run.distances[run.language_ids.index(first), run.language_ids.index(second)]

    assert get_distance("Poly", "italian") > get_distance("german", "russian") + 0.1
