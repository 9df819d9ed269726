"""Resolution of polytomies."""

import numpy as np
import pytest
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.phylo.clades import resolve_polytomies


@pytest.mark.parametrize("seed", range(5))
def test_resolve_polytomies_preserves_path_lengths(seed):
    tree = generate_random_tree(np.random.default_rng(seed), 12, max_children=5)
    binary_tree = resolve_polytomies(tree)
    assert len(binary_tree) == 23
    assert np.allclose(compute_path_lengths(binary_tree), compute_path_lengths(tree))
