"""BIONJ on distances with a known tree."""

import numpy as np
import pytest
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.phylo.bionj import run_bionj


@pytest.mark.parametrize("seed", range(8))
def test_bionj_recovers_additive_tree(seed):
    tree = generate_random_tree(np.random.default_rng(seed), 2 + 9 * seed)
    distances = compute_path_lengths(tree)
    assert np.allclose(compute_path_lengths(run_bionj(distances)), distances, atol=1e-4)


def test_bionj_accepts_zero_distances():
    tree = run_bionj(np.zeros((6, 6)))
    assert len(tree) == 11
    assert not tree.branch_lengths.any()
