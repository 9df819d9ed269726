"""Branch lengths and path lengths, against a brute-force oracle."""

import numpy as np
import pytest
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.phylo import branch_lengths


@pytest.fixture(params=range(8))
def tree(request):
    return generate_random_tree(np.random.default_rng(request.param), 14)


def test_fit_branch_lengths_recovers_additive_distances(tree):
    distances = compute_path_lengths(tree)
    fitted_tree = branch_lengths.fit_branch_lengths(tree, distances)
    assert np.allclose(compute_path_lengths(fitted_tree), distances)


def test_path_lengths_match_brute_force(tree):
    actual = branch_lengths.compute_path_lengths(tree)
    assert np.allclose(actual, compute_path_lengths(tree), atol=1e-5)
