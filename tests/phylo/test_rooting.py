"""Rooting on an outgroup and by minimal ancestor deviation."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support.newick import parse_sorted_tree
from support.paths import FIXTURES
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.phylo.newick import parse_newick
from cldfbench_dualcwe.phylo.rooting import root_by_mad, root_on_branch, root_on_outgroup

# Random trees, rooted by toytree 3.0.11. cldfviz requires toytree 2, which has no MAD.
TOYTREE_CASES = json.loads((FIXTURES / "mad-by-toytree.json").read_bytes())
FIVE_TIP_NEWICK = "(((a:1,b:1):1,c:1):1,(d:1,e:1):1);"


def compute_mad_score(tree):
    """Compute the root mean square of the ancestor deviations from their definition."""
    distances = compute_path_lengths(tree)
    depths = tree.compute_depths()
    deviations = [
        (depths[first] - depths[second]) / distances[first, second]
        for first, second in combinations(range(tree.tip_count), 2)
        if distances[first, second] > 1e-9
    ]
    return np.sqrt(np.mean(np.square(deviations)))


def test_root_on_monophyletic_outgroup():
    result = root_on_outgroup(parse_sorted_tree(FIVE_TIP_NEWICK), np.array([1, 1, 0, 0, 0], bool))
    assert result.is_monophyletic
    assert result.tree.parents[0] in result.tree.find_root_children()


def test_root_on_polyphyletic_outgroup():
    result = root_on_outgroup(parse_sorted_tree(FIVE_TIP_NEWICK), np.array([1, 0, 0, 1, 0], bool))
    assert not result.is_monophyletic


@pytest.mark.parametrize("case", TOYTREE_CASES, ids=lambda case: case["newick"].count("t"))
def test_mad_matches_toytree(case):
    labelled = parse_newick(case["newick"])[0]
    result = root_by_mad(labelled.tree)
    tip_ranges = result.tree.compute_tip_ranges()
    [height] = [
        result.tree.branch_lengths[node]
        for node in result.tree.find_root_children()
        if sorted(labelled.labels[tip] for tip in tip_ranges.get_tips(node)) == case["side"]
    ]
    assert height == pytest.approx(case["height"], abs=2e-6)
    assert result.score == pytest.approx(case["score"], abs=2e-6)
    assert result.ambiguity == pytest.approx(case["ambiguity"], abs=2e-6)


@pytest.mark.parametrize("seed", range(8))
def test_mad_minimizes_ancestor_deviation(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, 3 + 2 * seed)
    is_nonzero = rng.random(len(tree)) > 0.3 * (seed % 2)
    tree = replace(tree, branch_lengths=tree.branch_lengths * is_nonzero)
    result = root_by_mad(tree)
    assert np.allclose(compute_path_lengths(result.tree), compute_path_lengths(tree))
    assert result.score == pytest.approx(compute_mad_score(result.tree))
    assert 0 <= result.ambiguity <= 1
    for node in range(tree.root):
        rerooted = root_on_branch(tree, node, rng.random() * tree.branch_lengths[node])
        assert compute_mad_score(rerooted) > result.score - 1e-9
