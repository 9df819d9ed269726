"""Delta scores and Q-residuals."""

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.phylo.conflict import compute_quartet_scores


@pytest.mark.parametrize("tip_count", [4, 9, 30])
def test_quartet_scores_vanish_for_additive_distances(tip_count):
    tree = generate_random_tree(np.random.default_rng(tip_count), tip_count)
    scores = compute_quartet_scores(compute_path_lengths(tree))
    assert np.allclose(scores.delta, 0)
    assert np.allclose(scores.q_residual, 0)


def test_quartet_scores_match_worked_example():
    """The mean distance is 2, and the three sums are 2, 4 and 6."""
    scores = compute_quartet_scores(squareform([1.0, 2, 3, 3, 2, 1]))
    assert np.allclose(scores.delta, 0.5)
    assert np.allclose(scores.q_residual, 1)
