"""Branch support from replicate trees, which are inferred in the same way as the main tree."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import DISTANCE_TREE_PARAMETERS, DistanceTreeParameters
from ..util.parallel import starmap_in_threads
from ..util.progress import show_progress
from .bionj import build_bionj_tree
from .linkage import build_similarity_tree, cut_linkage
from .resampling import ClusterDistances, SimilarityResampler
from .rooting import root_by_mad, root_cluster_tree
from .splits import SplitCounter, generate_tip_hashes
from .tree import Tree

MIN_LANGUAGES_FOR_SUPPORT = 3


class ReplicateTree(NamedTuple):
    tree: Tree
    language_indices: NDArray[np.integer]  # of each tip


class PartitionResampler(NamedTuple):
    """A resampler of the mean similarities between parts, each of which lies within one cluster."""

    labels: NDArray[np.intp]  # the part of each language
    resampler: SimilarityResampler

    @classmethod
    def from_clusters(
        cls,
        resampler: SimilarityResampler,
        cluster_labels: NDArray[np.integer],
        linkage_matrix: NDArray[np.float64] | None,
        parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS,
    ) -> PartitionResampler:
        """Merge close relatives into parts, by the result of `compute_linkage_if_large`.

        If `linkage_matrix` is None, each language is one part.
        """
        language_count = len(cluster_labels)
        if linkage_matrix is None or not len(resampler.influence):
            return cls(labels=np.arange(language_count), resampler=resampler)
        relative_labels = cut_linkage(linkage_matrix, parameters.close_relative_similarity)
        part_keys = relative_labels + cluster_labels.astype(np.int64) * language_count
        labels = np.unique_inverse(part_keys).inverse_indices
        return cls(labels=labels, resampler=resampler.average_over_partition(labels))


def count_within_cluster_splits(
    counter: SplitCounter,
    cluster_distances: ClusterDistances,
    rng: np.random.Generator,
    parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS,
) -> None:
    """Add the BIONJ trees of one cluster's replicates to `counter`.

    Each replicate is rooted separately, so support includes the uncertainty of the cluster's root.
    """
    language_indices = cluster_distances.language_indices
    if len(language_indices) < MIN_LANGUAGES_FOR_SUPPORT:
        return

    def build_replicate_tree(
        distances: NDArray[np.floating], order: NDArray[np.intp]
    ) -> ReplicateTree:
        distances = distances.take(order, axis=0).take(order, axis=1)
        tree = build_bionj_tree(distances)
        if len(order) == counter.language_count:
            tree = root_by_mad(tree).tree
        else:
            tree = root_cluster_tree(tree, distances, parameters)
        return ReplicateTree(tree=tree, language_indices=language_indices[order])

    # Each replicate permutes the languages, so that ties are broken at random.
    arguments = (
        (distances, rng.permutation(len(distances)))
        for distances in cluster_distances.draw_replicates(counter.replicate_count, rng)
    )
    is_large = len(language_indices) > parameters.large_language_count
    map_arguments: Callable = starmap_in_threads if is_large else starmap
    replicates = map_arguments(build_replicate_tree, arguments)
    for replicate in show_progress(
        replicates, "Resampling concepts", total=counter.replicate_count
    ):
        counter.add_tree(replicate.tree, replicate.language_indices)


def count_between_cluster_splits(
    counter: SplitCounter,
    clusters: Sequence[NDArray[np.integer]],
    partition_resampler: PartitionResampler,
    rng: np.random.Generator,
) -> None:
    """Add each cluster to `counter` once for each replicate whose UPGMA tree has it as a clade."""
    labels = partition_resampler.labels
    part_hashes = generate_tip_hashes(int(labels.max()) + 1)
    cluster_hashes = np.array(
        [part_hashes[np.unique(labels[cluster])].sum() for cluster in clusters]
    )
    for similarity in partition_resampler.resampler.draw_replicates(counter.replicate_count, rng):
        clade_hashes = build_similarity_tree(similarity).sum_over_clades(part_hashes)
        for cluster_index in np.flatnonzero(np.isin(cluster_hashes, clade_hashes)).tolist():
            counter.add_clade(clusters[cluster_index])
