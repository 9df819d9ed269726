"""The recipe phmm."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from simulation import simulate_families
from support.simulated_runs import train_on_rows
from support.trees import get_splits

from cldfbench_dualcwe import Selection, add, get_recipe, identify, load_run, relate, train
from cldfbench_dualcwe.alignment.pair_hmm.model import SOUND_CLASSES
from cldfbench_dualcwe.phylo.newick import parse_newick


@pytest.fixture(scope="module")
def phmm_run(dataset, tmp_path_factory):
    return train(dataset, tmp_path_factory.mktemp("runs") / "phmm", recipe="phmm")


@pytest.fixture
def unrelated_rows():
    return simulate_families(2, family_count=5, family_size=1, concept_count=60).rows


def test_phmm_recovers_simulated_tree(phmm_run, simulation):
    true_tree, labels = parse_newick(simulation.newick)[0]
    tips = np.array([labels.index(language_id) for language_id in phmm_run.language_ids])
    assert get_splits(phmm_run.tree) == get_splits(true_tree.prune_to_nodes(tips))
    assert sorted(map(len, phmm_run.groups)) == [8, 8, 8]


def test_phmm_learns_simulated_sound_changes(phmm_run):
    match_odds = phmm_run.method.model.compute_odds().match

    def get_match_odds(class_pairs):
        return [match_odds[*map(SOUND_CLASSES.index, pair)] for pair in class_pairs.split()]

    simulated_changes = get_match_odds("pf td kx bv sz lr ei ou")
    other_pairs = get_match_odds("pr tv kd bz sl mN eo iu")
    assert np.median(simulated_changes) > max(other_pairs)
    losses = phmm_run.provenance.losses
    assert losses[-1] < losses[0]


def test_phmm_is_deterministic(phmm_run, dataset, tmp_path):
    repeated = train(dataset, tmp_path / "repeated", recipe="phmm")
    assert repeated.newick() == phmm_run.newick()
    assert np.array_equal(repeated.distances, phmm_run.distances)


def test_later_commands_use_saved_phmm(phmm_run, dataset, tmp_path):
    selection = Selection(exclude_languages=["A0"])
    partial = train(dataset, tmp_path / "partial", recipe="phmm", selection=selection, replicates=0)
    assert identify(partial.path, dataset).languages[0].relatives[0].id == "A1"
    assert relate(load_run(partial.path), "A1", "A7").p_value < 0.01

    extended = add(partial.path, dataset, tmp_path / "extended")
    assert extended.changes[0].beside == ["A1"]
    assert np.array_equal(extended.distances[:-1, :-1], partial.distances)

    retrained = add(partial.path, dataset, tmp_path / "retrained", retrain=True)
    assert np.allclose(
        np.sort(squareform(retrained.distances)), np.sort(squareform(phmm_run.distances)), atol=1e-4
    )


def test_phmm_skips_training_on_unrelated_languages(unrelated_rows, tmp_path):
    run = train_on_rows(unrelated_rows, tmp_path, recipe="phmm")
    assert not run.provenance.losses
    assert Counter(map(len, run.groups)) == {1: 5}
    assert run.tree.is_no_claim[5:].all()


def test_phmm_distance_of_duplicate_wordlists(unrelated_rows, tmp_path):
    duplicates = [row._replace(language="A1") for row in unrelated_rows if row.language == "A0"]
    recipe = replace(get_recipe("phmm"), hmm_steps=3)
    run = train_on_rows(unrelated_rows + duplicates, tmp_path, recipe=recipe)
    assert run.nearest_languages("A0", 1) == [("A1", pytest.approx(0, abs=1e-5))]
