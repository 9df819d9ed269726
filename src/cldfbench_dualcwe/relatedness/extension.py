"""Extension of distances and clusters to new languages. Existing distances do not change.

New languages follow the existing ones, from the index `first_new_language` on.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..config.distances import DistanceParameters
from ..config.recipe import Recipe
from ..config.relatedness import RelatednessParameters
from ..distances.comparers import ComparableWords, resolve_synonyms
from ..distances.language_similarity import compare_languages, impute_missing_similarities
from ..distances.neighbors import find_word_pair_evidence, rank_nearest_languages
from ..distances.results import DistanceResult
from ..distances.scoring import AboveChanceScoring, MeanScoring
from ..distances.similarity_sums import estimate_chance_levels
from ..distances.within_cluster import compare_clusters_in_threads, compute_within_cluster_conflict
from ..phylo.condensed import condense_matrix
from ..phylo.linkage import compute_cluster_means
from ..phylo.resampling import ClusterDistances
from ..util.arrays import split_indices_by_group
from .clustering import estimate_pretrained_similarity, merge_clusters
from .permutation import PermutationTest

type Mask = NDArray[np.bool_]


class ExtendedDistances(NamedTuple):
    result: DistanceResult
    clusters: list[ClusterDistances]  # only those that have a new language
    permutation_test: PermutationTest  # covers the new languages and their nearest neighbors


class _ExtendedComparison(NamedTuple):
    scoring: MeanScoring
    similarities: NDArray[np.float32]  # condensed
    shared_concept_counts: NDArray[np.integer]  # condensed


def extend_scoring(
    scoring: MeanScoring,
    words: ComparableWords,
    first_new_language: int,
    *,
    max_reference_count: int | None = None,
) -> MeanScoring:
    """Add weights of 1 for new concepts and, if `scoring` has them, new languages' chance levels.

    The chance levels are measured against the words of the new languages and of the existing ones,
    of which at most `max_reference_count` evenly spaced ones are used.
    """
    new_concept_count = words.slots.concept_count - len(scoring.concept_weights)
    concept_weights = np.append(scoring.concept_weights, np.ones(new_concept_count))
    if not isinstance(scoring, AboveChanceScoring):
        return replace(scoring, concept_weights=concept_weights)
    stride = 1 if max_reference_count is None else first_new_language // max_reference_count + 1
    reference_languages = np.arange(0, first_new_language, stride)
    new_languages = np.arange(first_new_language, words.slots.language_count)
    sample = words.select_languages(np.append(reference_languages, new_languages))
    levels = estimate_chance_levels(sample.slots, sample.comparer, scoring.scale, concept_weights)
    return replace(
        scoring,
        concept_weights=concept_weights,
        chance_levels=np.append(scoring.chance_levels, levels[len(reference_languages) :]),
    )


def extend_distances(
    previous: DistanceResult,
    *,
    prepare_words: Callable[[Mask, Mask], ComparableWords],
    create_test: Callable[[Mask], PermutationTest],
    is_attested: Mask,
    recipe: Recipe,
    known_families: NDArray[np.integer] | None = None,
) -> ExtendedDistances:
    """Add new languages to `previous`, and assign each to an existing or a new cluster.

    `is_attested` has shape (language_count, concept_count), including the new ones.
    `prepare_words` takes a language mask and a concept mask, and `create_test` a language mask.
    See `merge_clusters` for `known_families`.
    """
    parameters = DistanceParameters.from_recipe(recipe)
    relatedness_parameters = RelatednessParameters.from_recipe(recipe)
    language_count, concept_count = is_attested.shape
    first_new_language = len(previous.distances)
    all_languages = np.ones(language_count, bool)
    is_in_new_language = is_attested[first_new_language:].any(axis=0)

    scoring, similarities, shared_concept_counts = _compare_new_languages(
        previous, resolve_synonyms(prepare_words(all_languages, is_in_new_language), parameters)
    )
    distances = _restore_existing_pairs(scoring.to_distance(similarities), previous.distances)

    # Each new language starts in a cluster of its own.
    existing_cluster_count = int(previous.cluster_labels.max()) + 1
    new_labels = existing_cluster_count + np.arange(language_count - first_new_language)
    initial_labels = np.append(previous.cluster_labels, new_labels)
    if parameters.is_above_chance:
        similarities = squareform(similarities)
        permutation_test = create_test(
            _select_testable_languages(
                similarities, initial_labels, first_new_language, relatedness_parameters
            )
        )
    else:
        permutation_test = create_test(all_languages)
        similarities = estimate_pretrained_similarity(permutation_test, parameters)
    cluster_labels, new_links = merge_clusters(
        initial_labels,
        similarities,
        permutation_test,
        relatedness_parameters,
        known_families=known_families,
        fixed_cluster_count=existing_cluster_count,
    )
    del similarities

    is_in_extended_cluster = np.isin(cluster_labels, cluster_labels[first_new_language:])
    cluster_words = resolve_synonyms(
        prepare_words(is_in_extended_cluster, np.ones(concept_count, bool)), parameters
    )
    member_sets = [
        members
        for members in split_indices_by_group(cluster_labels)
        if is_in_extended_cluster[members[0]]
    ]
    clusters = compare_clusters_in_threads(cluster_words, member_sets, scoring, parameters)
    del cluster_words
    if parameters.refines_clusters:
        for cluster in clusters:
            is_new = cluster.language_indices >= first_new_language
            new_pairs = np.ix_(cluster.language_indices[is_new], cluster.language_indices)
            distances[new_pairs] = distances.T[new_pairs] = cluster.distances[is_new]

    neighbors = rank_nearest_languages(distances, cluster_labels)
    new_evidence = find_word_pair_evidence(
        prepare_words(all_languages, is_in_new_language),
        neighbors,
        scoring.concept_weights,
        first_new_language=first_new_language,
    )
    conflict = compute_within_cluster_conflict(distances, cluster_labels)
    is_existing_concept = np.arange(concept_count) < len(previous.histograms)
    previous_concepts = np.where(is_existing_concept, np.arange(concept_count), -1)
    stability = previous.stability.select_concepts(previous_concepts)
    links = previous.links.relabel_clusters(
        previous.cluster_labels, cluster_labels[:first_new_language]
    )
    result = DistanceResult(
        distances=distances,
        shared_concept_counts=shared_concept_counts,
        cluster_labels=cluster_labels,
        delta_scores=conflict.delta_scores,
        q_residuals=conflict.q_residuals,
        stability=replace(stability, language_counts=is_attested.sum(axis=0)),
        histograms=previous.histograms[previous_concepts] * is_existing_concept[:, None],
        evidence=previous.evidence.append_pairs(new_evidence),
        scoring=scoring,
        links=links.append_links(new_links),
    )
    return ExtendedDistances(result=result, clusters=clusters, permutation_test=permutation_test)


def _compare_new_languages(previous: DistanceResult, words: ComparableWords) -> _ExtendedComparison:
    """Score the pairs with a new language, and take the other pairs from `previous`."""
    first_new_language = len(previous.distances)
    scoring = extend_scoring(previous.scoring, words, first_new_language)
    comparison = compare_languages(
        words.slots, words.comparer, scoring, first_new_language=first_new_language
    )
    shared_concept_counts = condense_matrix(
        _restore_existing_pairs(
            comparison.shared_concept_counts, squareform(previous.shared_concept_counts)
        )
    )
    similarities = condense_matrix(
        _restore_existing_pairs(comparison.similarities, scoring.to_similarity(previous.distances))
    )
    return _ExtendedComparison(
        scoring=scoring,
        similarities=impute_missing_similarities(similarities, shared_concept_counts),
        shared_concept_counts=shared_concept_counts,
    )


def _restore_existing_pairs(condensed: NDArray, existing_matrix: NDArray) -> NDArray:
    """Expand `condensed` to a square matrix whose top left block is `existing_matrix`."""
    matrix = squareform(condensed)
    existing_count = len(existing_matrix)
    matrix[:existing_count, :existing_count] = existing_matrix
    return matrix


def _select_testable_languages(
    similarity_matrix: NDArray[np.float32],
    cluster_labels: NDArray[np.integer],
    first_new_language: int,
    parameters: RelatednessParameters,
) -> Mask:
    """Select the new languages, their nearest neighbors, and the clusters to test them against."""
    new_labels = cluster_labels[first_new_language:]
    means = compute_cluster_means(similarity_matrix, split_indices_by_group(cluster_labels))
    is_candidate_cluster = (means[new_labels] >= parameters.link_similarity).any(axis=0)
    is_candidate_cluster[new_labels] = True
    peaks = similarity_matrix[first_new_language:].max(axis=0)
    is_candidate_cluster[cluster_labels[peaks >= parameters.min_link_peak_similarity]] = True
    is_testable = is_candidate_cluster[cluster_labels]
    neighbors = np.argsort(-similarity_matrix[first_new_language:], axis=1)
    is_testable[neighbors[:, : parameters.new_language_neighbor_count]] = True
    return is_testable
