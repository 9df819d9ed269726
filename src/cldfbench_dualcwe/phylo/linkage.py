"""Average-linkage clustering (UPGMA) of condensed distances and similarities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
lazy from scipy.cluster.hierarchy import fcluster, linkage

from ..config.phylo import DISTANCE_TREE_PARAMETERS, DistanceTreeParameters
from .tree import Tree


def build_upgma_tree(condensed_distances: NDArray[np.floating]) -> Tree:
    """Build the UPGMA tree, which assumes a constant rate of change and is ultrametric."""
    return _convert_linkage_to_tree(linkage(condensed_distances, "average"))


def build_similarity_tree(similarity: NDArray[np.floating]) -> Tree:
    """Build the UPGMA tree of condensed similarities."""
    return _convert_linkage_to_tree(_compute_linkage(similarity))


def cluster_by_similarity(similarity: NDArray[np.floating], threshold: float) -> NDArray[np.int32]:
    """Merge clusters while their mean condensed `similarity` is at least `threshold`.

    Returns the cluster label of each language, from 0.
    """
    return cut_linkage(_compute_linkage(similarity), threshold)


def compute_linkage_if_large(
    similarity: NDArray[np.floating], parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS
) -> NDArray[np.float64] | None:
    """Compute SciPy's linkage matrix if there are more than `large_language_count` languages.

    Callers then use it to treat close relatives as one unit.
    """
    max_pair_count = parameters.large_language_count * (parameters.large_language_count - 1) // 2
    return _compute_linkage(similarity) if len(similarity) > max_pair_count else None


def cut_linkage(linkage_matrix: NDArray[np.float64], threshold: float) -> NDArray[np.int32]:
    """Return the cluster labels, from 0, at the mean similarity `threshold`."""
    return fcluster(linkage_matrix, 1 - threshold, "distance") - 1


def compute_cluster_means(
    matrix: NDArray[np.floating], clusters: Sequence[NDArray[np.integer]]
) -> NDArray[np.floating]:
    """Average a symmetric `matrix` over each pair of `clusters`, which list row indices.

    The result has the shape (cluster_count, cluster_count).
    """
    sizes = np.array(list(map(len, clusters)))
    weights = np.repeat(1 / sizes, sizes).astype(matrix.dtype)
    offsets = np.append(0, sizes.cumsum())
    averaging_matrix = csr_array(
        (weights, np.concatenate(clusters), offsets), shape=(len(clusters), len(matrix))
    )
    return averaging_matrix @ (averaging_matrix @ matrix).T


def _compute_linkage(similarity: NDArray[np.floating]) -> NDArray[np.float64]:
    distances = np.subtract(1, similarity, dtype=np.float64)  # SciPy would copy any other dtype
    return linkage(distances.clip(min=0, out=distances), "average")


def _convert_linkage_to_tree(linkage_matrix: NDArray[np.float64]) -> Tree:
    children = linkage_matrix[:, :2].astype(int)
    merge_distances = linkage_matrix[:, 2]
    tip_count = len(linkage_matrix) + 1
    parents = np.full(2 * tip_count - 1, -1)
    parents[children] = tip_count + np.arange(tip_count - 1)[:, None]
    heights = np.append(np.zeros(tip_count), merge_distances / 2)
    return Tree.from_parents(parents, heights[parents] - heights, tip_count)
