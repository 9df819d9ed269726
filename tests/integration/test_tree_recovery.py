"""Recovery of simulated trees, and invariance of distances and trees."""

import random
from dataclasses import replace

import numpy as np
import pytest
from simulation import simulate_families, simulate_world, write_tsv
from support.paths import GERMANIC
from support.simulated_runs import parametrize_recipes, train_on_rows
from support.trees import compute_path_lengths, get_splits

from cldfbench_dualcwe import evaluate, get_recipe, train
from cldfbench_dualcwe.phylo.bionj import run_bionj


@pytest.mark.parametrize("seed", range(3))
def test_train_recovers_simulated_world(seed, tmp_path):
    world = simulate_world(80, seed=seed, concept_count=300, largest_family_fraction=0.3)
    source = world.write_cldf(tmp_path / "world")
    scores = evaluate(train(source, tmp_path / "run"), source / "truth.nwk", save=False)
    assert scores.family_f1 == 1
    # Many random branches are too short to be detected. A random tree would score 0.67.
    assert scores.gqd < 0.06
    assert scores.family_gqd < 0.2
    assert scores.geography_r > 0
    assert scores.mantel_p == 0.001


@pytest.mark.parametrize("seed", range(4))
def test_distances_invariant_to_names_order_and_markers(simulation, tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows = [row for row in simulation.rows if row.language[1] in "012" and rng.random() < 0.5]
    names = sorted({row.language for row in rows})
    new_names = {name: f"L{index}" for name, index in zip(names, rng.permutation(len(names)))}
    new_concepts = rng.permutation(120)
    altered_rows = [
        (new_names[row.language], new_concepts[row.concept], f"+ {row.segments}+ ⁵⁵ _", 0)
        for row in rows
    ]
    altered_rows = [altered_rows[index] for index in rng.permutation(len(rows))]
    original = train_on_rows(rows, tmp_path, "original", recipe="ldn")
    altered = train_on_rows(altered_rows, tmp_path, "altered", recipe="ldn")

    order = [altered.language_ids.index(new_names[name]) for name in original.language_ids]
    matrix_order = np.ix_(order, order)
    assert np.allclose(original.distances, altered.distances[matrix_order], atol=1e-5)
    assert np.allclose(
        compute_path_lengths(original.tree),
        compute_path_lengths(altered.tree)[matrix_order],
        atol=0.01,
    )
    assert np.array_equal(original.distances, original.distances.T)
    assert not original.distances.diagonal().any()
    assert 0 <= original.distances.min() <= original.distances.max() <= 1


@parametrize_recipes
def test_tree_invariant_to_names_order_and_replicates(recipe, tmp_path):
    rng = random.Random(0)
    families = simulate_families(2, family_count=2, family_size=16, concept_count=40)
    rows = [row for row in families.rows if rng.random() < 0.8]
    names = sorted({row.language for row in rows})
    new_names = {name: f"L{index}" for name, index in zip(names, rng.sample(range(32), 32))}
    original = train_on_rows(rows, tmp_path, "original", recipe=recipe)
    renamed_rows = [row._replace(language=new_names[row.language]) for row in rows]
    source = write_tsv(rng.sample(renamed_rows, len(rows)), tmp_path / "altered.tsv")
    source.write_text(source.read_text("utf-8").replace("gloss 1", "word 1"), "utf-8")
    altered = train(source, tmp_path / "altered", recipe=recipe, replicates=0)

    order = [altered.language_ids.index(new_names[name]) for name in original.language_ids]
    assert np.allclose(original.distances, altered.distances[np.ix_(order, order)], atol=1e-6)
    assert get_splits(original.tree) == get_splits(altered.tree.prune_to_nodes(np.array(order)))


@pytest.mark.parametrize("bagging", [False, True])
def test_tree_invariant_to_seed_without_training(bagging, tmp_path):
    recipe = replace(get_recipe("default"), adapt_steps=0, bagging=bagging)
    rows = simulate_families(2, family_count=1, family_size=32, concept_count=25).rows
    source = write_tsv(rows, tmp_path / "words.tsv")
    first = train(source, tmp_path / "first", recipe=recipe, seed=0, replicates=0)
    second = train(source, tmp_path / "second", recipe=recipe, seed=7, replicates=7)
    assert np.array_equal(first.distances, second.distances)
    assert get_splits(first.tree) == get_splits(second.tree)


def test_tree_matches_bionj_of_distances(tmp_path):
    run = train(GERMANIC, tmp_path / "run")
    assert get_splits(run.tree) == get_splits(run_bionj(run.distances))
    assert np.abs(compute_path_lengths(run.tree) - run.distances).max() < 0.05
