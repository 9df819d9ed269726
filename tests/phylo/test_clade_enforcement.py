import numpy as np
import pytest
from support.trees import generate_random_tree

from cldfbench_dualcwe.phylo.clades import enforce_clade, find_clade_node


def get_induced_clades(tree, tips):
    """Return the clades of the subtree that `tips` induce, as bit masks."""
    return set(tree.prune_to_nodes(tips).sum_over_clades(2 ** np.arange(len(tips))))


@pytest.mark.parametrize("seed", range(20))
def test_enforce_clade_preserves_induced_subtrees(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, 9)
    is_member = rng.permutation(9) < rng.integers(2, 9)
    constrained_tree = enforce_clade(tree, is_member)
    assert find_clade_node(constrained_tree, is_member) is not None
    assert len(constrained_tree) == len(tree)
    for tips in (np.flatnonzero(is_member), np.flatnonzero(~is_member)):
        assert get_induced_clades(constrained_tree, tips) == get_induced_clades(tree, tips)
