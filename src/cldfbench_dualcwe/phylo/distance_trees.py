"""Trees from distance matrices: bagging, joining of clusters, and derived trees.

All functions are deterministic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import DISTANCE_TREE_PARAMETERS, DistanceTreeParameters
from .bionj import run_bionj
from .branch_lengths import compute_path_lengths, fit_branch_lengths
from .condensed import condense_matrix
from .dating import date_tree
from .linkage import build_upgma_tree, compute_cluster_means
from .resampling import ClusterDistances
from .rooting import RootedTree, root_cluster_tree
from .tree import Tree, sort_topologically


class ClusterMerge(NamedTuple):
    """One step of agglomerative clustering. Clusters are numbered as in SciPy's `linkage`."""

    first: int
    second: int
    distance: float


def build_bagged_tree(
    cluster_distances: ClusterDistances,
    parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS,
) -> Tree:
    """Run BIONJ on the mean topological distances of a fixed set of replicate trees."""
    replicate_count = parameters.bagging_replicate_count
    replicates = cluster_distances.draw_replicates(replicate_count, np.random.default_rng(0))
    mean_edge_counts = reduce(np.add, map(_count_path_edges, replicates)) / replicate_count
    return fit_branch_lengths(run_bionj(mean_edge_counts), cluster_distances.distances)


def _count_path_edges(distances: NDArray[np.floating]) -> NDArray[np.float32]:
    """Count the edges between each pair of tips in the unrooted BIONJ tree of `distances`."""
    tree = run_bionj(distances)
    unit_lengths = np.where(tree.parents == tree.root, 0.5, 1)
    return compute_path_lengths(replace(tree, branch_lengths=unit_lengths))


def join_cluster_trees(
    clusters: Sequence[NDArray[np.integer]],
    trees: Sequence[Tree],
    distances: NDArray[np.floating],
    preferred_pairs: NDArray[np.integer],
    parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS,
) -> Tree:
    """Root the tree of each cluster, and join the trees by average linkage.

    `clusters[i]` has the language index of each tip of `trees[i]`. `preferred_pairs`, of shape
    (pair_count, 2), has the indices of clusters that join earlier than their distances imply.

    One BIONJ tree of all languages is less accurate: its rate correction uses all other languages,
    and unrelated ones add noise that attracts fast-changing languages to the root of their family.
    """
    if len(trees) == 1:
        return trees[0]
    tip_count = len(distances)
    parents = np.full(2 * tip_count - 1, -1)
    branch_lengths = np.zeros(2 * tip_count - 1)
    roots = []
    heights: list[float] = []
    next_node = tip_count
    for tips, tree in zip(clusters, trees):
        if len(tips) > 1:
            tree = root_cluster_tree(tree, distances[np.ix_(tips, tips)], parameters)
        nodes = np.append(tips, next_node + np.arange(len(tips) - 1))
        parents[nodes[:-1]] = nodes[tree.parents[:-1]]
        branch_lengths[nodes[:-1]] = tree.branch_lengths[:-1]
        roots.append(nodes[-1])
        heights.append(tree.compute_depths()[: tree.tip_count].mean())
        next_node += len(tips) - 1

    merges = _iter_cluster_merges(clusters, distances, preferred_pairs, parameters)
    for node, merge in enumerate(merges, next_node):
        height = max(merge.distance / 2, heights[merge.first], heights[merge.second])
        for cluster in (merge.first, merge.second):
            parents[roots[cluster]] = node
            branch_lengths[roots[cluster]] = height - heights[cluster]
        roots.append(node)
        heights.append(height)
    return sort_topologically(parents, branch_lengths, tip_count).tree


def _iter_cluster_merges(
    clusters: Sequence[NDArray[np.integer]],
    distances: NDArray[np.floating],
    preferred_pairs: NDArray[np.integer],
    parameters: DistanceTreeParameters,
) -> Iterator[ClusterMerge]:
    """Merge `clusters` by average linkage of the similarities exp(-decay * distances).

    Distances are logarithmic, so their mean would be dominated by the noise of the farthest pairs.
    """
    decay = parameters.between_cluster_decay
    similarity = distances * np.float32(-decay)
    similarity = compute_cluster_means(np.exp(similarity, out=similarity), clusters)
    np.fill_diagonal(similarity, -np.inf)
    priority = similarity.copy()
    for pairs in (preferred_pairs, preferred_pairs[:, ::-1]):
        priority[*pairs.T] += parameters.preferred_link_bonus
    sizes = list(map(len, clusters))
    cluster_ids = list(range(len(clusters)))
    for step in range(len(clusters) - 1):
        first, second = divmod(int(priority.argmax()), len(clusters))
        yield ClusterMerge(
            first=cluster_ids[first],
            second=cluster_ids[second],
            distance=-np.log(similarity[first, second]) / decay,
        )
        # The merged cluster replaces the row `first`.
        for matrix in (similarity, priority):
            matrix[first] = matrix[:, first] = np.average(
                matrix[[first, second]], axis=0, weights=[sizes[first], sizes[second]]
            )
            matrix[second] = matrix[:, second] = -np.inf
        sizes[first] += sizes[second]
        cluster_ids[first] = len(clusters) + step


def derive_trees(
    rooted: RootedTree, *, smoothing: float, upgma_distances: NDArray[np.floating] | None
) -> dict[str, Tree]:
    """Return the main tree and the trees that derive from it, by tree ID.

    "mad" is included if an outgroup or a constraint determines the root, and "upgma" if the
    square matrix `upgma_distances` is given.
    """
    trees = {"tree": rooted.tree, "ultrametric": date_tree(rooted.tree, smoothing).tree}
    if rooted.rooting in ("outgroup", "near_outgroup", "constraint"):
        trees["mad"] = rooted.mad.tree
    if upgma_distances is not None:
        trees["upgma"] = build_upgma_tree(condense_matrix(upgma_distances))
    return trees
