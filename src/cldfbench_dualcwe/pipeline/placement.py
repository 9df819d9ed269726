"""Phylogenetic placement of a run's new languages, with an update of the branch support."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phylo.bionj import build_bionj_tree
from ..phylo.distance_trees import join_cluster_trees
from ..phylo.placement import place_new_tips
from ..phylo.resampling import ClusterDistances
from ..phylo.rooting import root_by_mad
from ..phylo.splits import Split, SplitCounter, Splits, compute_clade_hashes, generate_tip_hashes
from ..phylo.support import count_within_cluster_splits
from ..phylo.tree import Tree
from ..run import Run
from ..util.arrays import split_indices_by_group

PLACEMENT_RANDOM_STREAM = 2  # combined with the run's seed


class PlacementResult(NamedTuple):
    tree: Tree
    frequent_splits: Splits


def place_new_languages(
    run: Run,
    *,
    base_run: Run,
    is_retained: NDArray[np.bool_],
    extended_clusters: list[ClusterDistances],
) -> PlacementResult:
    """Insert the new languages of `run` into the unconstrained tree of `base_run`.

    `is_retained` is a mask over the languages of `base_run`. `extended_clusters` are the clusters
    that gained a language: their branches define new splits, so their support is resampled. All
    other branches keep their support.
    """
    language_count = len(run.distances)
    backbone = base_run.unconstrained_record.tree.prune_to_nodes(np.flatnonzero(is_retained))
    tree = place_new_tips(backbone, _build_guide_tree(run), run.distances)

    split_counter = SplitCounter(language_count, base_run.provenance.replicate_count)
    rng = np.random.default_rng([base_run.provenance.seed, PLACEMENT_RANDOM_STREAM])
    is_resampled = np.zeros(language_count, bool)
    for cluster in extended_clusters:
        count_within_cluster_splits(split_counter, cluster, rng)
        is_resampled[cluster.language_indices] = True

    # A replicate has only one cluster's languages, so it cannot test that cluster's monophyly.
    tip_hashes = generate_tip_hashes(language_count)
    cluster_hashes = [tip_hashes[cluster.language_indices].sum() for cluster in extended_clusters]
    is_whole_cluster = np.isin(compute_clade_hashes(tree, rooted=True), cluster_hashes)
    new_support = np.where(is_whole_cluster, np.nan, split_counter.annotate_support(tree).support)
    has_resampled_tip = tree.sum_over_clades(is_resampled.astype(int)) > 0
    support = np.where(has_resampled_tip, new_support, tree.support)

    splits = _select_unchanged_splits(base_run, is_retained=is_retained, is_resampled=is_resampled)
    return PlacementResult(
        tree=replace(tree, support=support),
        frequent_splits=Splits.from_splits([*splits, *split_counter.get_frequent_splits()]),
    )


def _build_guide_tree(run: Run) -> Tree:
    """Build a MAD-rooted BIONJ tree of all languages, by cluster if the recipe says so."""
    distances = run.distances
    if run.recipe.tree == "clustered":
        clusters = split_indices_by_group(run.distance_result.cluster_labels)
    else:
        clusters = [np.arange(len(distances))]
    subtrees = [build_bionj_tree(distances[np.ix_(members, members)]) for members in clusters]
    preferred_pairs = run.distance_result.links.select_preferred_pairs()
    return root_by_mad(join_cluster_trees(clusters, subtrees, distances, preferred_pairs)).tree


def _select_unchanged_splits(
    base_run: Run, *, is_retained: NDArray[np.bool_], is_resampled: NDArray[np.bool_]
) -> list[Split]:
    """Select the base run's frequent splits outside the resampled clusters, with new indices."""
    new_indices = np.where(is_retained, np.cumsum(is_retained) - 1, -1)
    splits = []
    for split in base_run.frequent_splits or ():
        side = new_indices[split.side][is_retained[split.side]]
        if len(side) > 1 and not is_resampled[side].any():
            splits.append(Split(frequency=split.frequency, side=side))
    return splits
