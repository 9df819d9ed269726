"""Joint estimation of clusters, distances and concept stability from comparable words.

Every sample has a fixed seed, so the same word vectors always give the same distances.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..config.distances import DistanceParameters
from ..config.recipe import Recipe
from ..config.relatedness import RelatednessParameters
from ..distances.comparers import ComparableWords, resolve_synonyms
from ..distances.language_similarity import build_cluster_distances, compare_languages
from ..distances.neighbors import find_word_pair_evidence, rank_nearest_languages
from ..distances.results import ClusterLinks, DistanceEstimate, DistanceResult
from ..distances.retention import estimate_concept_weights, fit_retention_model
from ..distances.scoring import MeanScoring
from ..distances.similarity_sums import fit_above_chance_scoring
from ..distances.stability import compute_distance_histograms, estimate_stability, is_widespread
from ..distances.within_cluster import compare_clusters_in_threads, compute_within_cluster_conflict
from ..phylo.condensed import condense_matrix
from ..phylo.linkage import compute_linkage_if_large
from ..phylo.resampling import ClusterDistances, get_concept_group_count
from ..phylo.support import PartitionResampler
from ..util.arrays import split_indices_by_group
from ..util.garbage_collection import release_freed_memory
from .clustering import cluster_related_languages, estimate_pretrained_similarity
from .permutation import PermutationTest


class _ClusteredDistances(NamedTuple):
    """The distances of all languages, and the by-products of computing them."""

    distances: NDArray[np.float32]
    cluster_labels: NDArray[np.int32]
    links: ClusterLinks
    clusters: list[ClusterDistances]
    between_clusters: PartitionResampler
    shared_concept_counts: NDArray[np.integer]
    concept_variances: NDArray[np.float64]


def estimate_distances(
    prepare_words: Callable[[], ComparableWords],
    permutation_test: PermutationTest,
    recipe: Recipe,
    *,
    resample: bool,
    known_families: NDArray[np.integer] | None = None,
) -> DistanceEstimate:
    """Estimate distances, clusters, concept stability and word pair evidence.

    `prepare_words` is called twice, because averaging synonyms overwrites the first copy of the
    vectors. Without `resample`, the estimate may be unable to draw replicates. See
    `merge_clusters` for `known_families`.
    """
    parameters = DistanceParameters.from_recipe(recipe)
    words = resolve_synonyms(prepare_words(), parameters)
    scoring = _fit_scoring(words, parameters)
    clustered = _compute_clustered_distances(
        words, scoring, permutation_test, recipe, resample=resample, known_families=known_families
    )
    is_ranked = is_widespread(words.slots.coverage, len(clustered.distances))
    return DistanceEstimate(
        distances=clustered.distances,
        links=clustered.links,
        compute_result=partial(
            _compute_result,
            prepare_words,
            clustered,
            scoring=scoring,
            histograms=compute_distance_histograms(words, is_ranked),
            parameters=parameters,
        ),
        clusters=clustered.clusters,
        between_clusters=clustered.between_clusters,
    )


def _compute_result(
    prepare_words: Callable[[], ComparableWords],
    clustered: _ClusteredDistances,
    *,
    scoring: MeanScoring,
    histograms: NDArray[np.float64],
    parameters: DistanceParameters,
) -> DistanceResult:
    """Add concept stability, conflict scores and word pair evidence to the distances."""
    release_freed_memory()
    words = prepare_words()
    distances = clustered.distances
    cluster_labels = clustered.cluster_labels
    retention_model = fit_retention_model(
        words,
        scoring.scale,
        get_distance_rows=lambda rows: distances[rows].copy(),
        cluster_labels=cluster_labels,
    )
    stability = estimate_stability(
        retention_model,
        coverage=words.slots.coverage,
        concept_variances=clustered.concept_variances,
        distances=distances,
        cluster_labels=cluster_labels,
        prefer_variance=not parameters.is_above_chance,
    )
    conflict = compute_within_cluster_conflict(distances, cluster_labels)
    neighbors = rank_nearest_languages(distances, cluster_labels)
    return DistanceResult(
        distances=distances,
        shared_concept_counts=clustered.shared_concept_counts,
        cluster_labels=cluster_labels,
        delta_scores=conflict.delta_scores,
        q_residuals=conflict.q_residuals,
        stability=stability,
        histograms=histograms * (stability.rank > 0)[:, None],
        evidence=find_word_pair_evidence(words, neighbors, scoring.concept_weights),
        scoring=scoring,
        links=clustered.links,
    )


def _fit_scoring(words: ComparableWords, parameters: DistanceParameters) -> MeanScoring:
    concept_weights = np.ones(words.slots.concept_count)
    if not parameters.is_above_chance:
        return MeanScoring(concept_weights)
    if parameters.weights_concepts:
        concept_weights = estimate_concept_weights(words, parameters)
    return fit_above_chance_scoring(words.slots, words.comparer, concept_weights, parameters)


def _compute_clustered_distances(
    words: ComparableWords,
    scoring: MeanScoring,
    permutation_test: PermutationTest,
    recipe: Recipe,
    *,
    resample: bool,
    known_families: NDArray[np.integer] | None,
) -> _ClusteredDistances:
    """Compare all languages and cluster them, and then compare those of each tree again."""
    parameters = DistanceParameters.from_recipe(recipe)
    has_tree_per_cluster = recipe.tree == "clustered"
    language_count = words.slots.language_count
    all_languages = np.arange(language_count)
    partition_count = get_concept_group_count(language_count) if resample or recipe.bagging else 0
    comparison = compare_languages(
        words.slots, words.comparer, scoring, partition_count=partition_count
    )
    similarities = comparison.similarities
    shared_concept_counts = comparison.shared_concept_counts
    concept_variances = comparison.concept_variances

    if parameters.is_above_chance:
        above_chance = similarities
        linkage_matrix = compute_linkage_if_large(similarities)
    else:
        above_chance = condense_matrix(estimate_pretrained_similarity(permutation_test, parameters))
        linkage_matrix = None
    cluster_labels, links = cluster_related_languages(
        above_chance,
        permutation_test,
        RelatednessParameters.from_recipe(recipe),
        linkage_matrix=linkage_matrix,
        known_families=known_families,
    )
    del above_chance
    between_clusters = PartitionResampler.from_clusters(
        comparison.create_resampler(),
        cluster_labels,
        linkage_matrix if has_tree_per_cluster else None,
    )

    if recipe.tree == "bionj" and not parameters.refines_clusters:
        clusters = [build_cluster_distances(comparison, scoring, all_languages)]
        distances = clusters[0].distances
    else:
        del comparison  # its influences are the largest array in memory
        member_sets = [all_languages]
        if has_tree_per_cluster:
            member_sets = split_indices_by_group(cluster_labels)
        clusters = compare_clusters_in_threads(words, member_sets, scoring, parameters)
        distances = squareform(scoring.to_distance(similarities))
        for cluster in clusters:
            members = cluster.language_indices
            distances[np.ix_(members, members)] = cluster.distances

    return _ClusteredDistances(
        distances=distances,
        cluster_labels=cluster_labels,
        links=links,
        clusters=clusters,
        between_clusters=between_clusters,
        shared_concept_counts=shared_concept_counts,
        concept_variances=concept_variances,
    )
