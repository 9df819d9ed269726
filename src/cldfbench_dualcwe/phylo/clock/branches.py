"""Branch lengths that grow in proportion to time, and their sampling variances."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...config.clock import CLOCK_PARAMETERS, ClockParameters
from ..branch_lengths import fit_branch_lengths
from ..resampling import ClusterDistances
from ..tree import Tree

MIN_LENGTH = 1e-6  # keeps the variances positive if all wordlists are identical
# Bounds the effective count of changes on a branch whose length does not vary in the replicates.
MIN_RELATIVE_VARIANCE = 1e-3


class BranchEstimates(NamedTuple):
    """Each child of the root has the values of both branches of the root together."""

    tree: Tree  # binary, with the estimated lengths
    lengths: NDArray[np.float64]  # (node_count,)
    # A length times this value has the relative variance of a Poisson count.
    counts_per_unit: NDArray[np.float64]
    pseudocount: float  # a length that is small compared with the mean


def estimate_branches(
    tree: Tree,
    cluster: ClusterDistances,
    rng: np.random.Generator,
    parameters: ClockParameters = CLOCK_PARAMETERS,
) -> BranchEstimates:
    """Fit the branch lengths of a binary `tree` to corrected distances, and to their replicates."""
    root_children = tree.find_root_children()

    def fit_tree(distances: NDArray[np.floating]) -> Tree:
        corrected = np.expm1(parameters.curvature * distances.astype(float)) / parameters.curvature
        fitted = fit_branch_lengths(tree, corrected)
        return replace(fitted, branch_lengths=np.maximum(fitted.branch_lengths, MIN_LENGTH))

    def join_root_branches(fitted: Tree) -> NDArray[np.float64]:
        lengths = fitted.branch_lengths.copy()
        lengths[root_children] = lengths[root_children].sum()
        return lengths

    fitted_tree = fit_tree(cluster.distances)
    lengths = join_root_branches(fitted_tree)
    replicates = np.array(
        [
            join_root_branches(fit_tree(distances))
            for distances in cluster.draw_replicates(parameters.replicate_count, rng)
        ]
    )
    # A factor that all branches of a replicate share changes the rate, and no age.
    replicates *= lengths.sum() / replicates.sum(axis=1, keepdims=True)
    means = replicates.mean(axis=0)
    variances = np.maximum(replicates.var(axis=0, ddof=1), MIN_RELATIVE_VARIANCE * means**2)

    # A branch of length 0 has almost no variance, so it gets the ratio of the whole tree.
    pseudocount = float(parameters.length_pseudocount * lengths.mean())
    pseudo_variance = pseudocount * variances.sum() / lengths.sum()
    return BranchEstimates(
        tree=fitted_tree,
        lengths=lengths,
        counts_per_unit=(means + pseudocount) / (variances + pseudo_variance),
        pseudocount=pseudocount,
    )
