"""The majority-rule consensus, and moved clades."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support.newick import parse_sorted_tree
from support.trees import compute_path_lengths, generate_random_tree, get_splits

from cldfbench_dualcwe.phylo.comparison import build_consensus_tree, find_moved_clades
from cldfbench_dualcwe.phylo.rooting import root_by_mad, root_on_branch


@pytest.mark.parametrize("seed", range(8))
def test_consensus_contains_majority_splits(seed):
    rng = np.random.default_rng(seed)
    tip_count = 2 + seed
    repeated_tree = generate_random_tree(rng, tip_count)
    trees = [generate_random_tree(rng, tip_count) for _ in range(3)]
    rerooted_trees = [root_on_branch(repeated_tree, tip) for tip in (0, 1)]
    trees = trees[seed % 4 :] + rerooted_trees
    counts = Counter(split for tree in trees for split in get_splits(tree))
    frequencies = {
        split: count / len(trees) for split, count in counts.items() if 2 * count > len(trees)
    }
    input_support = 0.8 if tip_count > 2 else np.nan
    supported_trees = [replace(tree, support=np.full(len(tree), input_support)) for tree in trees]

    consensus = root_by_mad(build_consensus_tree(supported_trees)).tree
    assert get_splits(consensus) == set(frequencies)
    clade_masks = consensus.sum_over_clades(np.eye(tip_count, dtype=int))
    for mask, support in zip(clade_masks, consensus.support):
        frequency = frequencies.get(tuple(mask ^ mask[0]), np.nan)
        assert support == pytest.approx(0.8 * frequency, nan_ok=True)
    unanimous_paths = compute_path_lengths(build_consensus_tree(rerooted_trees))
    assert np.allclose(unanimous_paths, compute_path_lengths(repeated_tree))


def test_find_moved_clades_reports_only_regrafted_clade():
    old = parse_sorted_tree("((((a,b),(c,d)),((e,f),(g,h))),(((i,j),k),(l,m)));")
    new = parse_sorted_tree("(((c,d),((e,f),(g,h))),((((i,(a,b)),j),k),(l,m)));")
    assert [clade.tips.tolist() for clade in find_moved_clades(old, new)] == [[0, 1]]
    assert find_moved_clades(old, old) == []
