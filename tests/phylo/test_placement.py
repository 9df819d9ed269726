"""Placement of new tips in a fixed tree."""

import numpy as np
import pytest
from support.trees import compute_path_lengths, generate_random_tree, get_splits

from cldfbench_dualcwe.phylo.placement import place_new_tips


@pytest.mark.parametrize("seed", range(8))
def test_placement_recovers_full_tree(seed):
    full_tree = generate_random_tree(np.random.default_rng(seed), 20)
    backbone = full_tree.prune_to_nodes(np.arange(12))
    result = place_new_tips(backbone, full_tree, compute_path_lengths(full_tree))
    assert get_splits(result) == get_splits(full_tree)
    assert np.allclose(compute_path_lengths(result)[:12, :12], compute_path_lengths(backbone))


@pytest.mark.parametrize("seed", range(8))
def test_placement_preserves_backbone_with_random_guide(seed):
    rng = np.random.default_rng(seed)
    backbone = generate_random_tree(rng, 2 + seed)
    guide_tree = generate_random_tree(rng, 16)
    result = place_new_tips(backbone, guide_tree, compute_path_lengths(guide_tree))
    pruned = result.prune_to_nodes(np.arange(backbone.tip_count))
    assert np.allclose(compute_path_lengths(pruned), compute_path_lengths(backbone))
    child_counts = np.bincount(result.parents[:-1])
    assert (child_counts[16:] == 2).all()
