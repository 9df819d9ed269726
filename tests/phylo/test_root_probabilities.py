"""The probabilities of roots, and the averages of clades over them."""

from dataclasses import replace

import numpy as np
import pytest

from cldfbench_dualcwe.phylo.bionj import build_bionj_tree
from cldfbench_dualcwe.phylo.root_probabilities import compute_clade_probabilities, estimate_root
from cldfbench_dualcwe.phylo.rooting import root_on_branch
from cldfbench_dualcwe.phylo.splits import compute_clade_hashes
from cldfbench_dualcwe.phylo.tree import Tree


def generate_tree(seed, tip_count=9):
    points = np.random.default_rng(seed).random((tip_count, 12))
    return build_bionj_tree(np.abs(points[:, None] - points).sum(2).astype(np.float32))


def get_split_probabilities(tree):
    hashes = compute_clade_hashes(tree, rooted=False)[:-1]
    indices = np.unique(hashes, return_inverse=True)[1]
    return np.bincount(indices, estimate_root(tree).probabilities)


@pytest.mark.parametrize("seed", range(3))
def test_probabilities_ignore_previous_root_and_scale(seed):
    tree = generate_tree(seed)
    expected = get_split_probabilities(tree)
    assert expected.sum() == pytest.approx(1)
    for node in range(tree.root):
        rerooted = root_on_branch(tree, node)
        rerooted = replace(rerooted, branch_lengths=7 * rerooted.branch_lengths)
        assert get_split_probabilities(rerooted) == pytest.approx(expected, abs=1e-4)


def test_strict_clock_recovers_root():
    tree = Tree.from_parents(
        np.array([5, 5, 6, 7, 7, 6, 8, 8, -1]), np.array([1, 1, 2, 1, 1, 1, 1, 2, 0.0]), 5
    )
    misrooted = root_on_branch(tree, 0)
    estimate = estimate_root(misrooted)
    assert estimate.probabilities.max() > 0.95
    assert estimate.root_tree(misrooted).compute_depths()[:5] == pytest.approx(3)


@pytest.mark.parametrize("tip_length", [0, 1])
def test_star_tree_has_no_probable_root(tip_length):
    tree = generate_tree(0)
    tree = replace(tree, branch_lengths=tip_length * (np.arange(len(tree)) < 9).astype(float))
    assert estimate_root(tree).probabilities.max() < 0.3


def test_clade_existence_matches_enumeration_of_roots():
    tree = generate_tree(1)
    hashes = compute_clade_hashes(tree, rooted=True)
    expected = sum(
        probability * np.isin(hashes, compute_clade_hashes(root_on_branch(tree, node), rooted=True))
        for node, probability in enumerate(estimate_root(tree).probabilities)
    )
    actual = compute_clade_probabilities(tree, np.array([tree.root]), np.ones(len(tree), bool))
    assert actual.existence == pytest.approx(expected)


def test_fixed_root_leaves_only_its_branch_unpolarized():
    tree = generate_tree(2)
    actual = compute_clade_probabilities(tree, np.array([tree.root]), np.zeros(len(tree), bool))
    assert actual.existence == pytest.approx(1)
    assert actual.polarity == pytest.approx(np.where(tree.parents == tree.root, 0.5, 1))
