"""Clusters of related languages: average linkage, with a permutation test for each merge."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..config.distances import DistanceParameters
from ..config.relatedness import RelatednessParameters
from ..distances.comparers import CosineComparer
from ..distances.language_similarity import estimate_coarse_similarity
from ..distances.results import ClusterLinks
from ..distances.vectors import normalize_rows
from ..phylo.linkage import compute_cluster_means, compute_linkage_if_large, cut_linkage
from ..util.arrays import split_indices_by_group
from ..util.parallel import limit_blas_threads
from .decision import decide_relatedness
from .links import find_links
from .permutation import ConceptProfile, PermutationTest, StratifiedResult

UNKNOWN_FAMILY = -1


class Clustering(NamedTuple):
    labels: NDArray[np.int32]  # by language; cluster 0 is the largest
    links: ClusterLinks


def estimate_pretrained_similarity(
    permutation_test: PermutationTest, parameters: DistanceParameters
) -> NDArray[np.float32]:
    """Compute the square matrix of similarities above chance from the test's own vectors.

    It serves the recipes whose scoring is not above chance.
    """
    slots = permutation_test.slots
    comparer = CosineComparer(normalize_rows(permutation_test.vectors.astype(np.float32)))
    return estimate_coarse_similarity(slots, comparer, slots.coverage > 0, parameters)


def cluster_related_languages(
    similarities: NDArray[np.float32],
    permutation_test: PermutationTest,
    parameters: RelatednessParameters,
    *,
    linkage_matrix: NDArray[np.float64] | None = None,
    known_families: NDArray[np.integer] | None = None,
) -> Clustering:
    """Cluster the languages by their condensed similarities above chance.

    Pass `compute_linkage_if_large(similarities)` as `linkage_matrix` if it is already computed.
    See `merge_clusters` for `known_families`.
    """
    if linkage_matrix is None:
        linkage_matrix = compute_linkage_if_large(similarities)
    initial_labels: NDArray[np.integer] = np.arange(permutation_test.slots.language_count)
    if linkage_matrix is not None:
        threshold = max(parameters.untested_merge_similarity, parameters.link_similarity)
        initial_labels = cut_linkage(linkage_matrix, threshold)
    if known_families is not None:
        keys = initial_labels + len(initial_labels) * (known_families + 1)
        initial_labels = np.unique_inverse(keys).inverse_indices
    with limit_blas_threads():
        return merge_clusters(
            initial_labels,
            squareform(similarities),
            permutation_test,
            parameters,
            known_families=known_families,
        )


def merge_clusters(
    cluster_labels: NDArray[np.integer],
    similarity_matrix: NDArray[np.float32],
    permutation_test: PermutationTest,
    parameters: RelatednessParameters,
    *,
    known_families: NDArray[np.integer] | None = None,
    fixed_cluster_count: int = 0,
) -> Clustering:
    """Merge related clusters, most similar first, and link those that are only similar.

    `known_families` has the user's family of each language, or UNKNOWN_FAMILY. Different families
    never merge. The clusters with labels below `fixed_cluster_count` are neither merged nor linked
    with each other.
    """
    members = split_indices_by_group(cluster_labels)
    cluster_count = len(members)
    sizes = np.bincount(cluster_labels).astype(np.float32)
    means = compute_cluster_means(similarity_matrix, members)
    families = np.full(cluster_count, UNKNOWN_FAMILY)
    if known_families is not None:
        np.maximum.at(families, cluster_labels, known_families)
    profiles: dict[int, ConceptProfile] = {}
    is_fixed = np.arange(cluster_count) < fixed_cluster_count
    is_active = np.ones(cluster_count, bool)
    is_rejected = np.eye(cluster_count, dtype=bool)
    remaining_tests = np.full(cluster_count, parameters.max_failed_test_count)

    def get_candidate_similarities(cluster: int) -> NDArray[np.float32]:
        """Return the cluster's mean similarities, with -inf where a merge is ruled out."""
        is_candidate = is_active & ~is_rejected[cluster] & ~(is_fixed & is_fixed[cluster])
        if families[cluster] != UNKNOWN_FAMILY:
            is_candidate &= (families == families[cluster]) | (families == UNKNOWN_FAMILY)
        return np.where(is_candidate & (remaining_tests[cluster] > 0), means[cluster], -np.inf)

    def compare_clusters(first: int, second: int) -> StratifiedResult:
        for cluster in (first, second):
            if cluster not in profiles:
                profiles[cluster] = permutation_test.build_profile(members[cluster])
        return permutation_test.compare_by_stability(profiles[first], profiles[second])

    # Bounds on the similarity to the best candidate. Only the highest bound is made exact.
    upper_bounds = np.full(cluster_count, np.inf)
    while upper_bounds[first := int(upper_bounds.argmax())] >= parameters.link_similarity:
        candidate_similarities = get_candidate_similarities(first)
        second = int(candidate_similarities.argmax())
        if candidate_similarities[second] < upper_bounds[first]:
            upper_bounds[first] = candidate_similarities[second]
            continue

        decision = decide_relatedness(
            compare_clusters(first, second),
            parameters,
            similarity=means[first, second],
            candidate_count=int(is_active.sum()) - 1,
            is_known_family=families[first] == families[second] != UNKNOWN_FAMILY,
        )
        if decision != "related":
            is_rejected[first, second] = is_rejected[second, first] = True
            remaining_tests[[first, second]] -= 1
            continue

        # Merge the second cluster into the first.
        weighted_sums = sizes[first] * means[first] + sizes[second] * means[second]
        sizes[first] += sizes[second]
        means[first] = means[:, first] = weighted_sums / sizes[first]
        members[first] = np.append(members[first], members[second])
        profiles[first] = profiles[first].merge_profile(profiles.pop(second))
        families[first] = max(families[first], families[second])
        is_fixed[first] |= is_fixed[second]
        is_rejected[first] = is_rejected[:, first] = np.arange(cluster_count) == first
        remaining_tests[first] = parameters.max_failed_test_count
        is_active[second] = False
        upper_bounds = np.where(is_active, np.maximum(upper_bounds, means[first]), -np.inf)
        upper_bounds[first] = np.inf

    by_size = sorted(
        np.flatnonzero(is_active).tolist(), key=lambda index: (-sizes[index], members[index].min())
    )
    labels = np.empty(len(cluster_labels), np.int32)
    for label, cluster in enumerate(by_size):
        labels[members[cluster]] = label
    links = find_links(
        [members[cluster] for cluster in by_size],
        similarity_matrix,
        lambda first, second: compare_clusters(by_size[first], by_size[second]),
        parameters,
        is_new=~is_fixed[by_size],
    )
    return Clustering(labels=labels, links=links)
