"""Backbone constraints, against sets of tips."""

import numpy as np
import pytest
from support.trees import compute_path_lengths, generate_random_tree, get_splits

from cldfbench_dualcwe.phylo.constraints import Backbone, enforce_backbone, move_root_to_backbone
from cldfbench_dualcwe.phylo.newick import parse_newick
from cldfbench_dualcwe.phylo.rooting import root_on_branch

TIP_COUNT = 14


def list_clades(tree, tips):
    """Return the clades of `tree` as sets of `tips[i]`, without the tips that are None."""
    masks = tree.sum_over_clades(np.eye(tree.tip_count, dtype=int))
    return {frozenset(tips[tip] for tip in np.flatnonzero(mask)) - {None} for mask in masks}


def create_backbone(tree, tips):
    clades = [clade for clade in list_clades(tree, tips) if 1 < len(clade) < len(tips)]
    return Backbone(
        is_listed=np.isin(np.arange(TIP_COUNT), tips),
        clades=[np.array(sorted(clade)) for clade in clades],
    )


def has_backbone(tree, backbone):
    tips = [tip if is_listed else None for tip, is_listed in enumerate(backbone.is_listed)]
    return set(map(frozenset, backbone.clades)) <= list_clades(tree, tips)


@pytest.mark.parametrize("seed", range(40))
def test_random_backbone_is_enforced(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, TIP_COUNT)
    tips = rng.permutation(TIP_COUNT)[: rng.integers(4, TIP_COUNT + 1)].tolist()
    backbone = create_backbone(generate_random_tree(rng, len(tips), max_children=3), tips)
    result = enforce_backbone(tree, backbone, None)
    assert has_backbone(result, backbone)
    assert len(result) == 2 * TIP_COUNT - 1
    assert (result.branch_lengths >= 0).all()
    allowed_nodes = np.flatnonzero(backbone.find_allowed_roots(result)).tolist()
    assert allowed_nodes == [
        node for node in range(result.root) if has_backbone(root_on_branch(result, node), backbone)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_backbone_with_another_root_changes_no_branch(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, TIP_COUNT)
    rerooted = root_on_branch(tree, rng.integers(tree.root))
    backbone = create_backbone(rerooted, list(range(TIP_COUNT)))
    result = enforce_backbone(move_root_to_backbone(tree, backbone), backbone, None)
    assert has_backbone(result, backbone)
    assert get_splits(result) == get_splits(tree)
    assert compute_path_lengths(result) == pytest.approx(compute_path_lengths(tree))


@pytest.mark.parametrize("seed", range(10))
def test_moving_one_tip_preserves_other_topology(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, TIP_COUNT)
    backbone = Backbone(is_listed=np.ones(TIP_COUNT, bool), clades=[np.array([0, 1])])
    other_tips = np.arange(2, TIP_COUNT)
    result = enforce_backbone(tree, backbone, None)
    assert get_splits(result.prune_to_nodes(other_tips)) == get_splits(
        tree.prune_to_nodes(other_tips)
    )


def test_unlisted_sister_placement_after_move():
    [labelled] = parse_newick("((((a:1,x:1):1,(y:1,(z:1,w:1):1):1):1,c:1):1,((b:1,d:1):1,e:1):1);")
    labels = labelled.tip_labels
    backbone = Backbone(
        is_listed=np.isin(labels, [*"abcde"]), clades=[np.flatnonzero(np.isin(labels, [*"abde"]))]
    )
    clades = list_clades(enforce_backbone(labelled.tree, backbone, None), labels)
    assert {frozenset("axbde"), frozenset("yzwc")} <= clades
