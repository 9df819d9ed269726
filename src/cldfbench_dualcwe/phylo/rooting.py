"""Rooting on a branch, on an outgroup, or by minimal ancestor deviation (MAD).

The root has two children, before and after rooting. MAD follows Tria, Landan and Dagan (2017).
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import DISTANCE_TREE_PARAMETERS, DistanceTreeParameters
from ..util.jit import compile_kernel
from .branch_lengths import compute_clade_sums
from .tree import Tree, sort_topologically

# Only runs of format 1 have the last two values.
type Rooting = Literal[
    "most_probable", "mad", "outgroup", "near_outgroup", "constraint", "midpoint", "weakest_link"
]

MIN_TIP_DISTANCE = 1e-9  # closer tips count as identical, and have no ancestor deviation
MIN_CURVATURE = 1e-300  # prevents division by zero
MIN_SIMILARITY = 1e-6  # keeps the normalized cut defined for languages at chance level


class MadResult(NamedTuple):
    tree: Tree
    score: float  # the root mean square of the ancestor deviations; 0 under a strict clock
    ambiguity: float  # `score` divided by the score of the next best branch; 1 for a tie


class OutgroupRooting(NamedTuple):
    tree: Tree
    is_monophyletic: bool  # whether the root separates the outgroup from all other tips


class RootedTree(NamedTuple):
    tree: Tree
    rooting: Rooting
    mad: MadResult  # computed even if an outgroup determines the root


class AncestorDeviations(NamedTuple):
    """The best root on the branch above each node but the root."""

    scores: NDArray[np.float64]
    heights: NDArray[np.float64]  # the distance from the node


def choose_root(tree: Tree, is_outgroup: NDArray[np.bool_]) -> RootedTree:
    """Root on the tips in the mask `is_outgroup`, or by MAD if there are none."""
    mad = root_by_mad(tree)
    if not is_outgroup.any():
        return RootedTree(tree=mad.tree, rooting="mad", mad=mad)
    result = root_on_outgroup(tree, is_outgroup)
    rooting: Rooting = "outgroup" if result.is_monophyletic else "near_outgroup"
    return RootedTree(tree=result.tree, rooting=rooting, mad=mad)


def root_on_branch(tree: Tree, node: int, height: float | None = None) -> Tree:
    """Root on the branch above `node`, at the distance `height` from it or else at the midpoint."""
    root = tree.root
    path = [node]  # up to a child of the root
    while tree.parents[path[-1]] != root:
        path.append(int(tree.parents[path[-1]]))
    opposite_child = next(int(child) for child in tree.find_root_children() if child != path[-1])

    # Merge the two branches of the old root, and reverse the edges of the path.
    parents = tree.parents.copy()
    branch_lengths = tree.branch_lengths.copy()
    support = tree.support.copy()
    edge_lengths = tree.branch_lengths[path]
    edge_lengths[-1] += tree.branch_lengths[opposite_child]
    upper_nodes = [*path[1:], opposite_child]
    parents[upper_nodes] = path
    branch_lengths[upper_nodes] = edge_lengths
    support[upper_nodes] = tree.support[path]

    sister = upper_nodes[0]
    parents[node] = parents[sister] = root
    branch_lengths[node] = edge_lengths[0] / 2 if height is None else height
    branch_lengths[sister] = edge_lengths[0] - branch_lengths[node]
    result = sort_topologically(parents, branch_lengths, tree.tip_count)
    return replace(result.tree, support=support[result.source_nodes])


def root_on_outgroup(tree: Tree, is_outgroup: NDArray[np.bool_]) -> OutgroupRooting:
    """Root on the branch that separates the outgroup with the fewest misplaced tips."""
    outgroup_counts = tree.sum_over_clades(is_outgroup.astype(np.int64))[:-1]
    ingroup_counts = tree.count_clade_tips()[:-1] - outgroup_counts
    misplaced_counts = ingroup_counts + is_outgroup.sum() - outgroup_counts
    misplaced_counts = np.minimum(misplaced_counts, tree.tip_count - misplaced_counts)
    # Ties go to the longest unrooted branch, so that the result is independent of the old root.
    branch_lengths = tree.branch_lengths[:-1].copy()
    root_children = tree.find_root_children()
    branch_lengths[root_children] = branch_lengths[root_children].sum()
    node = int(np.lexsort((-branch_lengths, misplaced_counts))[0])
    return OutgroupRooting(
        tree=root_on_branch(tree, node), is_monophyletic=bool(misplaced_counts[node] == 0)
    )


def root_by_mad(tree: Tree, is_allowed: NDArray[np.bool_] | None = None) -> MadResult:
    """Root by minimal ancestor deviation, in quadratic time. No branch length may be negative.

    `is_allowed` restricts the candidate branches, and has one entry for each node but the root.
    """
    scores, heights = compute_ancestor_deviations(tree)
    if is_allowed is not None:
        scores[~is_allowed] = np.inf
    # The two branches of the root are one unrooted branch, so only the better one counts.
    root_children = tree.find_root_children()
    scores[root_children[scores[root_children].argmax()]] = np.inf
    best, second_best = np.argsort(scores, kind="stable")[:2]
    ambiguity = scores[best] / scores[second_best] if scores[second_best] > 0 else 1.0
    return MadResult(
        tree=root_on_branch(tree, int(best), heights[best]),
        score=float(scores[best]),
        ambiguity=float(ambiguity),
    )


def root_cluster_tree(
    tree: Tree,
    distances: NDArray[np.floating],
    parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS,
) -> Tree:
    """Root one cluster's tree by minimizing the product of MAD score and normalized cut.

    The other clusters are at chance level, so they cannot serve as an outgroup. MAD alone is
    biased towards fast-changing subgroups, and the cut alone towards the centre of the tree.
    """
    deviations = compute_ancestor_deviations(tree)
    decay = parameters.within_cluster_decay
    similarity = np.maximum(np.exp(distances * np.float32(-decay)) - np.exp(-decay), MIN_SIMILARITY)
    np.fill_diagonal(similarity, 0)
    sums = compute_clade_sums(tree, similarity)
    volumes = sums.total[:-1]
    normalized_cuts = (volumes - sums.within[:-1]) / (volumes * (sums.total[tree.root] - volumes))
    best = int((deviations.scores * normalized_cuts).argmin())
    return root_on_branch(tree, best, deviations.heights[best])


def compute_ancestor_deviations(tree: Tree) -> AncestorDeviations:
    """Minimize the root mean square of the ancestor deviations along each branch.

    Tips b and c at the distance d deviate by (d(a, b) - d(a, c)) / d at their ancestor a. Moving
    the root along a branch moves only the ancestors of the pairs that the branch separates. So at
    the height x above a node, the sum of squares is that at the node + 4 x (slope + x curvature).
    """
    tip_order, starts, ends = tree.compute_tip_ranges()
    depths = tree.compute_depths()
    slopes, curvatures = np.zeros((2, len(tree)))
    tip_sums = np.zeros((2, tree.tip_count))
    root_squares, pair_count = _accumulate_pair_terms(
        tree.parents, starts, ends, depths, depths[tip_order], *tip_sums, slopes, curvatures
    )
    branch_lengths = tree.branch_lengths
    branch_increments = 4 * branch_lengths * (slopes + branch_lengths * curvatures)
    node_squares = root_squares - replace(tree, branch_lengths=branch_increments).compute_depths()
    heights = np.clip(-slopes / (2 * np.maximum(curvatures, MIN_CURVATURE)), 0, branch_lengths)
    min_squares = node_squares + 4 * heights * (slopes + heights * curvatures)
    scores = np.sqrt(np.maximum(min_squares[:-1], 0) / max(pair_count, 1))
    return AncestorDeviations(scores=scores, heights=heights[:-1])


@compile_kernel(fastmath=True, error_model="numpy")
def _accumulate_pair_terms(
    parents: NDArray[np.intp],
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    depths: NDArray[np.float64],
    tip_depths: NDArray[np.float64],
    inverse_sums: NDArray[np.float64],
    inverse_square_sums: NDArray[np.float64],
    slopes: NDArray[np.float64],
    curvatures: NDArray[np.float64],
) -> tuple[float, float]:
    """Fill `slopes` and `curvatures`; return the current root's sum of squares and pair count.

    Over the tips b below node v and the tips c elsewhere, the curvature is the sum of 1 / d^2,
    and the slope is the sum of (2 d(v, b) - d) / d^2. In preorder, each tip accumulates its sums
    of 1 / d and 1 / d^2 in `inverse_sums` and `inverse_square_sums`. Tips are in tree order.
    """
    square_sum = pair_count = 0.0
    for node in range(len(parents) - 2, -1, -1):
        parent = parents[node]
        clade_size = ends[node] - starts[node]
        for tip in range(starts[node], ends[node]):
            parent_distance = tip_depths[tip] - depths[parent]
            inverse_sum = inverse_square_sum = 0.0
            for position in range(starts[parent], ends[parent] - clade_size):
                sister_tip = position if position < starts[node] else position + clade_size
                distance = parent_distance + tip_depths[sister_tip] - depths[parent]
                if distance > MIN_TIP_DISTANCE:
                    inverse_sum += 1 / distance
                    inverse_square_sum += 1 / distance**2
                    square_sum += (2 * parent_distance / distance - 1) ** 2
                    pair_count += 1
            inverse_sums[tip] += inverse_sum
            inverse_square_sums[tip] += inverse_square_sum
            node_distance = tip_depths[tip] - depths[node]
            slopes[node] += 2 * node_distance * inverse_square_sums[tip] - inverse_sums[tip]
            curvatures[node] += inverse_square_sums[tip]
    return square_sum / 2, pair_count / 2  # each pair was visited from both of its tips
