"""BIONJ, delta scores and penalised likelihood, against the R package ape."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.special import gammaln
from support.newick import parse_sorted_tree
from support.trees import compute_path_lengths, generate_random_tree, get_splits

from cldfbench_dualcwe.phylo.bionj import run_bionj
from cldfbench_dualcwe.phylo.conflict import compute_quartet_scores
from cldfbench_dualcwe.phylo.dating import date_tree
from cldfbench_dualcwe.phylo.newick import format_newick

pytestmark = pytest.mark.usefixtures("ape")
SMOOTHING = 10


def run_r(script, directory):
    return subprocess.check_output(["Rscript", "-"], input=script, cwd=directory, text=True)


def generate_noisy_distances(tip_count, *, noise_dimensions):
    rng = np.random.default_rng(tip_count)
    additive_distances = compute_path_lengths(generate_random_tree(rng, tip_count))
    return additive_distances + squareform(pdist(rng.random((tip_count, noise_dimensions))))


def compute_chronopl_objective(tree, durations, rates):
    lengths = tree.branch_lengths[:-1]
    parents = tree.parents[:-1]
    is_basal = parents == tree.root
    means = rates * durations
    log_likelihood = (lengths * np.log(means) - means - gammaln(lengths + 1)).sum()
    rate_changes = rates[~is_basal] - rates[parents[~is_basal]]
    return log_likelihood - SMOOTHING * (rate_changes @ rate_changes + rates[is_basal].var(ddof=1))


@pytest.mark.parametrize("tip_count", [5, 40, 300])
def test_bionj_matches_ape(tmp_path, tip_count):
    distances = generate_noisy_distances(tip_count, noise_dimensions=6)
    np.savetxt(tmp_path / "d.txt", distances)
    script = (
        'd <- as.matrix(read.table("d.txt")); dimnames(d) <- rep(list(1000 + 1:nrow(d)), 2);'
        "cat(ape::write.tree(ape::bionj(d)))"
    )
    expected = parse_sorted_tree(run_r(script, tmp_path))
    actual = run_bionj(distances)
    assert get_splits(actual) == get_splits(expected)
    # With four nodes left, two joins tie exactly and give slightly different branch lengths.
    assert np.median(np.abs(compute_path_lengths(actual) - compute_path_lengths(expected))) < 0.02


@pytest.mark.parametrize("tip_count, tolerance", [(4, 1e-9), (9, 1e-9), (30, 0.04)])
def test_delta_scores_match_ape(tmp_path, tip_count, tolerance):
    distances = generate_noisy_distances(tip_count, noise_dimensions=4)
    np.savetxt(tmp_path / "d.txt", distances)
    script = 'cat(ape::delta.plot(as.dist(read.table("d.txt")), plot = FALSE)$delta.bar)'
    expected = np.array(run_r(script, tmp_path).split(), float)
    assert np.allclose(compute_quartet_scores(distances).delta, expected, atol=tolerance + 1e-6)


@pytest.mark.parametrize("tip_count", [4, 10, 40, 120])
def test_dating_reaches_ape_objective(tmp_path, tip_count):
    tree = generate_random_tree(np.random.default_rng(tip_count), tip_count)
    scaled_lengths = tree.branch_lengths / tree.compute_depths().max()
    tree = replace(tree, branch_lengths=scaled_lengths.round(6))
    newick = format_newick(tree, [f"t{tip}" for tip in range(tip_count)])
    script = (
        f'library(ape); cat(attr(chronopl(read.tree(text = "{newick}"), {SMOOTHING}), "ploglik"))'
    )
    ape_objective = float(run_r(script, tmp_path))
    result = date_tree(tree, SMOOTHING)
    objective = compute_chronopl_objective(tree, result.tree.branch_lengths[:-1], result.rates)
    assert objective == pytest.approx(result.objective, abs=1e-4)
    assert (result.rates < 1).all()
    assert objective >= ape_objective - 1e-5
    if tip_count == 4:  # ape does not converge on the larger trees
        assert objective == pytest.approx(ape_objective, abs=0.01)
