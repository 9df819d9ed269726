"""The order in which the trees of clusters are joined."""

import numpy as np
import pytest

from cldfbench_dualcwe.phylo.bionj import build_bionj_tree
from cldfbench_dualcwe.phylo.distance_trees import join_cluster_trees

DISTANCES = np.array([[0, 0.92, 0.95], [0.92, 0, 1], [0.95, 1, 0]])


@pytest.mark.parametrize(("preferred_pairs", "sister"), [([], 1), ([[0, 2]], 2)])
def test_preferred_pair_joins_first_at_its_own_distance(preferred_pairs, sister):
    tree = join_cluster_trees(
        list(np.arange(3)[:, None]),
        [build_bionj_tree(np.zeros((1, 1)))] * 3,
        DISTANCES,
        np.array(preferred_pairs, int).reshape(-1, 2),
    )
    assert tree.parents[0] == tree.parents[sister]
    assert tree.branch_lengths[0] == pytest.approx(DISTANCES[0, sister] / 2)
