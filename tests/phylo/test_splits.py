"""Split frequencies and conflicting splits, against enumeration."""

from collections import Counter

import numpy as np
import pytest
from support.trees import compute_path_lengths, generate_random_tree, get_splits

from cldfbench_dualcwe.phylo.conflict import find_conflicting_splits
from cldfbench_dualcwe.phylo.rooting import root_on_branch
from cldfbench_dualcwe.phylo.splits import SplitCounter


def count_splits(trees):
    counter = SplitCounter(trees[0].tip_count, len(trees))
    for tree in trees:
        counter.add_tree(tree, np.arange(tree.tip_count))
    return counter


def is_incompatible(first_mask, second_mask):
    """Apply the four-gamete test."""
    return len(set(zip(first_mask, second_mask))) == 4


@pytest.mark.parametrize("seed", range(8))
def test_support_and_conflicting_splits_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    tree, *replicates = (generate_random_tree(rng, 7) for _ in range(30))
    expected_counts = Counter(split for replicate in replicates for split in get_splits(replicate))
    counter = count_splits(replicates)
    support = counter.annotate_support(tree).support
    frequent_splits = counter.get_frequent_splits()
    conflicting_indices = find_conflicting_splits(tree, frequent_splits)
    for node, mask in enumerate(tree.sum_over_clades(np.eye(7, dtype=int))):
        if not 1 < mask.sum() < 6:
            continue
        assert support[node] == pytest.approx(expected_counts[tuple(mask ^ mask[0])] / 29)
        max_conflict_count = max(
            count
            for split, count in expected_counts.items()
            if is_incompatible(split, mask) and count > 1
        )
        conflict_frequency = frequent_splits.frequencies[conflicting_indices[node]]
        assert conflict_frequency == pytest.approx(max_conflict_count / 29)


@pytest.mark.parametrize("seed", range(8))
def test_rerooting_preserves_paths_and_support(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, 15)
    swapped_tree = tree.prune_to_nodes(np.array([1, 0, *range(2, 15)]))
    counter = count_splits([tree, generate_random_tree(rng, 15), swapped_tree])
    tree = counter.annotate_support(tree)
    for node in range(tree.root):
        rerooted = root_on_branch(tree, node)
        assert np.allclose(compute_path_lengths(rerooted), compute_path_lengths(tree))
        expected_support = counter.annotate_support(rerooted).support
        assert np.array_equal(rerooted.support, expected_support, equal_nan=True)
