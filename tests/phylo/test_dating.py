"""Penalised likelihood, and the recovery of trees with a strict clock."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.phylo.dating import date_tree
from cldfbench_dualcwe.phylo.linkage import build_upgma_tree
from cldfbench_dualcwe.phylo.rooting import root_by_mad, root_on_branch


@pytest.fixture(params=range(8))
def clock_tree(request):
    tip_count = 3 + 5 * request.param
    pair_count = tip_count * (tip_count - 1) // 2
    return build_upgma_tree(np.random.default_rng(request.param).uniform(0.2, 1, pair_count))


def test_mad_recovers_clock_root(clock_tree):
    result = root_by_mad(root_on_branch(clock_tree, 0))
    assert result.score < 1e-6
    assert np.allclose(np.sort(result.tree.compute_depths()), np.sort(clock_tree.compute_depths()))


def test_dating_recovers_clock_ages(clock_tree):
    depths = clock_tree.compute_depths()
    dated_depths = date_tree(clock_tree, 10).tree.compute_depths()
    assert np.allclose(dated_depths, depths / depths.max(), atol=1e-3)


def test_upgma_recovers_clock_tree(clock_tree):
    distances = compute_path_lengths(clock_tree)
    assert np.allclose(compute_path_lengths(build_upgma_tree(squareform(distances))), distances)


@pytest.mark.parametrize("zero_fraction", [0, 0.5, 1])
@pytest.mark.parametrize("tip_count", [2, 3, 60])
def test_dating_returns_ultrametric_tree(tip_count, zero_fraction):
    rng = np.random.default_rng(tip_count)
    tree = generate_random_tree(rng, tip_count)
    is_nonzero = rng.random(len(tree)) >= zero_fraction
    tree = replace(tree, branch_lengths=tree.branch_lengths * is_nonzero)
    result = date_tree(root_by_mad(tree).tree, 10)
    assert np.allclose(result.tree.compute_depths()[:tip_count], 1)
    assert (result.tree.branch_lengths[:-1] > 0).all()
    assert np.isfinite(result.objective)
