"""Links between clusters: similarity above chance that does not show descent."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..config.relatedness import RelatednessParameters
from ..distances.results import ClusterLinks
from ..phylo.linkage import compute_cluster_means
from .decision import decide_relatedness
from .permutation import StratifiedResult


def find_links(
    clusters: Sequence[NDArray[np.intp]],
    similarity_matrix: NDArray[np.float32],
    compare_clusters: Callable[[int, int], StratifiedResult],
    parameters: RelatednessParameters,
    *,
    is_new: NDArray[np.bool_],
) -> ClusterLinks:
    """Test the most similar partners of each cluster in the mask `is_new`.

    `clusters` has the language indices of each label, and `compare_clusters` takes two labels.
    """
    means = compute_cluster_means(similarity_matrix, clusters)
    # Contact often involves only a few languages of a large family, which the means hide.
    row_maxima = np.array([similarity_matrix[members].max(axis=0) for members in clusters])
    maxima = np.array([row_maxima[:, members].max(axis=1) for members in clusters])
    is_candidate = _select_partners(means, parameters.link_similarity, parameters)
    is_candidate |= _select_partners(maxima, parameters.min_link_peak_similarity, parameters)
    is_candidate[~is_new] = False

    links = []
    for first, second in np.argwhere(np.triu(is_candidate | is_candidate.T, 1)).tolist():
        result = compare_clusters(first, second)
        similarity = float(means[first, second])
        decision = decide_relatedness(
            result, parameters, similarity=similarity, candidate_count=len(clusters) - 1
        )
        if decision != "chance":
            stable_p_value = result.stable.p_value if result.stable else np.nan
            links.append((first, second, similarity, result.overall.p_value, stable_p_value))
    columns = np.array(links, float).reshape(-1, 5)
    return ClusterLinks(
        cluster_pairs=columns[:, :2].astype(np.int32),
        similarities=columns[:, 2],
        p_values=columns[:, 3],
        stable_p_values=columns[:, 4],
    ).sort_by_p_value()


def _select_partners(
    similarities: NDArray[np.floating], min_similarity: float, parameters: RelatednessParameters
) -> NDArray[np.bool_]:
    """Mark in each row the highest values off the diagonal that reach `min_similarity`."""
    similarities = np.where(np.eye(len(similarities), dtype=bool), -np.inf, similarities)
    cutoffs = np.sort(similarities)[:, -parameters.link_candidate_count :][:, :1]
    return similarities >= np.maximum(cutoffs, min_similarity)
