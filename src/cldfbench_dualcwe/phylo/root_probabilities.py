"""The probability of each branch of a family's tree as its root, by a log-linear model.

A root is probable if the tips are about equally far from it, if the two sides are dissimilar, and
if they are of similar size. Close relatives share their weight, so many dialects count as one.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..config.phylo import LEXICAL_ROOT_PARAMETERS, ROOT_PARAMETERS, RootParameters
from .branch_lengths import compute_clade_sums, compute_path_lengths, fit_branch_lengths
from .rooting import MIN_TIP_DISTANCE, root_on_branch
from .tree import Tree

MIN_CUT = 1e-12


class RootEstimate(NamedTuple):
    """The root on the branch above each node but the last. The root's two branches count once."""

    probabilities: NDArray[np.float64]
    heights: NDArray[np.float64]  # the distance from the node

    def root_tree(self, tree: Tree) -> Tree:
        node = int(self.probabilities.argmax())
        return root_on_branch(tree, node, self.heights[node])


class DepthVariances(NamedTuple):
    """The least variance of the root-to-tip distances on the branch above each node."""

    variances: NDArray[np.float64]
    heights: NDArray[np.float64]  # the distance from the node at which it is reached


# Maps tips, in ascending order, to the square matrix of their distances by shared cognates.
type LexicalDistances = Callable[[NDArray[np.intp]], NDArray[np.float32]]


class CladeProbabilities(NamedTuple):
    """Averages over the possible roots of a tree, by node."""

    existence: NDArray[np.float64]  # that the root is not inside the clade
    # That a change on the node's branch leads to the clade. A root on that branch counts half.
    polarity: NDArray[np.float64]


def estimate_root(
    tree: Tree,
    is_allowed: NDArray[np.bool_] | None = None,
    parameters: RootParameters = ROOT_PARAMETERS,
) -> RootEstimate:
    """Score the branches of a binary tree, or those in the mask `is_allowed`, in quadratic time."""
    tip_count = tree.tip_count
    similarity = compute_path_lengths(tree)
    scale = max(similarity.sum(dtype=float) / (tip_count * (tip_count - 1)), MIN_TIP_DISTANCE)
    similarity *= np.float32(-parameters.similarity_decay / scale)
    np.exp(similarity, out=similarity)
    weights = 1 / similarity.sum(1, dtype=float)
    weights /= weights.sum()
    similarity *= weights[:, None].astype(np.float32)
    similarity *= weights.astype(np.float32)
    np.fill_diagonal(similarity, 0)

    clade_weights = tree.sum_over_clades(weights)[:-1]
    balances = clade_weights * (1 - clade_weights)
    sums = compute_clade_sums(tree, similarity)
    cuts = np.maximum((sums.total - sums.within)[:-1] / balances, MIN_CUT)
    variances, heights = _compute_depth_variances(tree, weights)
    scores = (
        parameters.variance_weight * np.log(variances / scale**2 + parameters.min_variance)
        + parameters.cut_weight * np.log(cuts)
        + parameters.balance_weight * np.log(balances)
    )
    root_children = tree.find_root_children()
    if is_allowed is not None:
        scores[~is_allowed] = -np.inf
    scores[root_children[scores[root_children].argmin()]] = -np.inf
    return RootEstimate(probabilities=softmax(scores), heights=heights)


def compute_lexical_root_probabilities(
    tree: Tree, distances: NDArray[np.float32], is_allowed: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    """Score the branches as `estimate_root` does, with their lengths fitted to lexical `distances`.

    Word similarity also falls with sound change, whose rate varies more than that of replacement.
    """
    lexical_tree = fit_branch_lengths(tree, distances)
    return estimate_root(lexical_tree, is_allowed, LEXICAL_ROOT_PARAMETERS).probabilities


def _compute_depth_variances(tree: Tree, weights: NDArray[np.float64]) -> DepthVariances:
    """Minimize the weighted variance of the root-to-tip distances along each branch.

    `weights` has one entry per tip and sums to 1.
    """
    lengths = tree.branch_lengths
    depths = tree.compute_depths()
    tip_depths = depths[: tree.tip_count]

    def sum_from_root(increments: NDArray[np.float64]) -> NDArray[np.float64]:
        return replace(tree, branch_lengths=increments).compute_depths()

    # Weighted sums of the distances from each node: to its own tips, to all, and to all squared.
    clade_weights = tree.sum_over_clades(weights)
    inner_sums = tree.sum_over_clades(weights * tip_depths) - clade_weights * depths
    means = weights @ tip_depths + sum_from_root(lengths * (1 - 2 * clade_weights))
    slopes = 2 * inner_sums - means
    mean_squares = weights @ tip_depths**2 - sum_from_root(lengths * (lengths + 2 * slopes))

    clade_weights, inner_sums, means = clade_weights[:-1], inner_sums[:-1], means[:-1]
    depth_differences = (means - inner_sums) / (1 - clade_weights) - inner_sums / clade_weights
    heights = np.clip(depth_differences / 2, 0, lengths[:-1])
    mean_squares = mean_squares[:-1] + heights * (heights + 2 * slopes[:-1])
    variances = np.maximum(mean_squares - (means + heights * (2 * clade_weights - 1)) ** 2, 0)
    return DepthVariances(variances=variances, heights=heights)


def compute_clade_probabilities(
    tree: Tree,
    family_roots: NDArray[np.intp],
    is_allowed: NDArray[np.bool_],
    compute_distances: LexicalDistances | None = None,
) -> CladeProbabilities:
    """Average over the roots of each subtree in `family_roots`. Other nodes get probability 1.

    `is_allowed` has shape (node_count,) and marks the branches to which a root may move. With
    `compute_distances`, the roots are scored by those distances, and not by the branch lengths.
    """
    _, starts, ends = tree.compute_tip_ranges()
    existence, on_branch = np.ones(len(tree)), np.zeros(len(tree))
    for root in family_roots[family_roots >= tree.tip_count].tolist():
        nodes = np.flatnonzero((starts >= starts[root]) & (ends <= ends[root]))
        parents = np.append(nodes.searchsorted(tree.parents[nodes[:-1]]), -1)
        subtree = Tree.from_parents(parents, tree.branch_lengths[nodes], ends[root] - starts[root])
        is_root_child = parents[:-1] == subtree.root
        is_candidate = is_allowed[nodes[:-1]] | is_root_child
        if compute_distances:
            distances = compute_distances(nodes[: subtree.tip_count])
            probabilities = compute_lexical_root_probabilities(subtree, distances, is_candidate)
        else:
            probabilities = estimate_root(subtree, is_candidate).probabilities
        inside = np.zeros(len(nodes))
        for node, parent in enumerate(parents[:-1].tolist()):
            inside[parent] += inside[node] + probabilities[node]
        existence[nodes[:-1]] = np.maximum(1 - inside[:-1], 0)
        probabilities[is_root_child] = probabilities[is_root_child].sum()
        on_branch[nodes[:-1]] = probabilities
    return CladeProbabilities(existence=existence, polarity=existence - on_branch / 2)
