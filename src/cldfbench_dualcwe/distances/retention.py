"""Retention: how similar a concept's words remain between related languages."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..config.distances import STABILITY_PARAMETERS, DistanceParameters, StabilityParameters
from ..phylo.condensed import condense_matrix
from ..phylo.linkage import cluster_by_similarity
from ..util.arrays import split_indices_by_group
from .comparers import ComparableWords, find_closest_synonyms, sample_null_similarities
from .language_similarity import estimate_coarse_similarity
from .neighbors import (
    DistanceRowGetter,
    deduplicate_pairs,
    find_nearest_neighbors,
    sample_languages,
)
from .scoring import ClippedLinearScale

Z_95 = 1.96  # the normal quantile of a two-sided 95% interval


class ConceptObservations(NamedTuple):
    """One row for each concept that a sampled pair of languages shares."""

    pair_indices: NDArray[np.intp]
    concept_indices: NDArray[np.intp]
    similarities: NDArray[np.floating]


class IntervalEstimate(NamedTuple):
    """Point estimates with the bounds of their 95% intervals."""

    estimates: NDArray[np.float64]
    lower_bounds: NDArray[np.float64]
    upper_bounds: NDArray[np.float64]


@dataclass(frozen=True)
class RetentionModel:
    """A ratio estimator: a concept's similarity in related pairs, over that of all their concepts.

    With this ratio, a concept gains nothing from being attested only in closely related languages.
    """

    ratios: NDArray[np.floating]  # by concept; 1 for an average concept and for one without data
    expected_sums: NDArray[np.floating]  # by concept: the ratio's denominator, without the prior
    first_languages: NDArray[np.intp]  # by sampled pair
    second_languages: NDArray[np.intp]
    pair_weights: NDArray[np.floating]
    pair_means: NDArray[np.floating]  # the mean similarity above chance of each pair's concepts
    observations: ConceptObservations  # with similarities above chance
    parameters: StabilityParameters

    def estimate_retention(
        self, distances: NDArray[np.floating], cluster_labels: NDArray[np.integer]
    ) -> IntervalEstimate:
        """Estimate each concept's retention in a typical related pair, with a Wilson interval.

        A concept without data gets NaN.
        """
        if not self.expected_sums.any():
            unknown = np.full(len(self.ratios), np.nan)
            return IntervalEstimate(estimates=unknown, lower_bounds=unknown, upper_bounds=unknown)
        pair_indices = self.observations.pair_indices
        baseline = np.average(
            self.pair_means[pair_indices], weights=self.pair_weights[pair_indices]
        )
        has_data = self.expected_sums > 0
        expected_sums = np.where(has_data, self.expected_sums, np.nan)

        # The interval is centered on the observed value, without the shrinkage to the average.
        prior = self.parameters.retention_prior
        observed_sums = self.ratios * (self.expected_sums + prior) - prior
        observed = (baseline * observed_sums / expected_sums).clip(0, 1)

        # The effective sample size is that of a binomial proportion with the same variance.
        variance_scales = (baseline / expected_sums) ** 2
        variances = self._compute_tree_variances(distances, cluster_labels) * variance_scales
        sample_sizes = np.maximum(baseline * (1 - baseline), 1e-3) / np.maximum(variances, 1e-9)
        clusters = cluster_labels[self.first_languages][pair_indices].astype(np.int64)
        if len(np.unique(clusters)) >= self.parameters.min_cluster_count:
            # A concept's stability also differs between families, which only their variance shows.
            variances = self._compute_cluster_robust_variances(clusters) * variance_scales
            binomial_variances = np.maximum(observed * (1 - observed), 0.05)
            robust_sizes = binomial_variances / np.maximum(variances, 1e-9)
            sample_sizes = np.minimum(sample_sizes, robust_sizes)

        interval = _compute_wilson_interval(observed, sample_sizes)
        estimates = np.where(has_data, (self.ratios * baseline).clip(0, 1), np.nan)
        return IntervalEstimate(
            estimates=estimates,
            lower_bounds=np.minimum(interval.lower_bounds, estimates),
            upper_bounds=np.maximum(interval.upper_bounds, estimates),
        )

    def _compute_cluster_robust_variances(
        self, observation_clusters: NDArray[np.int64]
    ) -> NDArray[np.floating]:
        """Compute the variance of each concept's weighted sum from its residuals per cluster."""
        pair_indices, concept_indices, similarities = self.observations
        concept_count = len(self.ratios)
        keys, key_indices = np.unique(
            observation_clusters * concept_count + concept_indices, return_inverse=True
        )
        predicted = self.ratios[concept_indices] * self.pair_means[pair_indices]
        residuals = self.pair_weights[pair_indices] * (similarities - predicted)
        cluster_residuals = np.bincount(key_indices, residuals)
        return np.bincount(keys % concept_count, cluster_residuals**2, concept_count)

    def _compute_tree_variances(
        self, distances: NDArray[np.floating], cluster_labels: NDArray[np.integer]
    ) -> NDArray[np.float64]:
        """Compute the variance of each concept's weighted sum at the average replacement rate."""
        pair_indices, concept_indices, _ = self.observations
        variances = np.zeros(len(self.ratios))
        weights = csr_array(
            (self.pair_weights[pair_indices].astype(np.float32), (pair_indices, concept_indices)),
            shape=(len(self.pair_weights), len(self.ratios)),
        )
        for cluster_pairs in split_indices_by_group(cluster_labels[self.first_languages]):
            stride = -(-len(cluster_pairs) // self.parameters.max_covariance_pair_count)
            sampled_pairs = cluster_pairs[::stride]
            covariance = self._compute_pair_covariance(distances, sampled_pairs)
            sampled_weights = weights[sampled_pairs].toarray()
            concepts = np.flatnonzero(sampled_weights.any(axis=0))
            sampled_weights = sampled_weights[:, concepts]
            total_weights = weights[cluster_pairs].sum(axis=0)[concepts]
            sampled_weights *= total_weights / sampled_weights.sum(axis=0)
            variances[concepts] += (sampled_weights * (covariance @ sampled_weights)).sum(axis=0)
        return variances

    def _compute_pair_covariance(
        self, distances: NDArray[np.floating], pair_indices: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """Compute the covariance of retention between language pairs, under Poisson replacement.

        One replacement affects every pair whose path through the tree includes its branch, so two
        pairs covary by the length that their paths share.
        """
        first = self.first_languages[pair_indices]
        second = self.second_languages[pair_indices]
        retained = self.pair_means[pair_indices].clip(max=0.999)
        path_lengths = np.maximum(distances[first, second], 1e-6)
        same_side = distances[np.ix_(first, first)] + distances[np.ix_(second, second)]
        opposite_side = distances[np.ix_(first, second)]
        shared_lengths = np.abs(same_side - opposite_side - opposite_side.T) / 2
        replacements = -np.log(retained)  # expected along each path
        root_rates = np.sqrt(replacements / path_lengths)
        shared_replacements = np.minimum(
            shared_lengths * np.outer(root_rates, root_rates),
            np.minimum.outer(replacements, replacements),
        )
        return (np.outer(retained, retained) * np.expm1(shared_replacements)).astype(np.float32)


def fit_retention_model(
    words: ComparableWords,
    scale: ClippedLinearScale,
    *,
    get_distance_rows: DistanceRowGetter,
    cluster_labels: NDArray[np.integer],
    parameters: StabilityParameters = STABILITY_PARAMETERS,
) -> RetentionModel:
    """Fit the retention ratios on a fixed-seed sample of neighbors from the same cluster."""
    language_count = words.slots.language_count
    concept_count = words.slots.concept_count
    rng = np.random.default_rng(0)
    pairs_per_language = max(2, parameters.language_pair_count // language_count)
    languages = np.repeat(np.arange(language_count), pairs_per_language)
    neighbors = find_nearest_neighbors(get_distance_rows, language_count, parameters.neighbor_count)

    partners = rng.integers(language_count, size=len(languages))
    is_unrelated = cluster_labels[languages] != cluster_labels[partners]
    unrelated_pairs = deduplicate_pairs(languages[is_unrelated], partners[is_unrelated])
    chance_levels = _estimate_concept_chance_levels(words, scale, unrelated_pairs, parameters)

    partners = neighbors[languages, rng.integers(neighbors.shape[1], size=len(languages))]
    is_related = cluster_labels[languages] == cluster_labels[partners]
    related_pairs = deduplicate_pairs(languages[is_related], partners[is_related])
    first_languages, second_languages = related_pairs
    pair_count = len(first_languages)
    pair_indices, concept_indices, similarities = _observe_concepts(words, scale, related_pairs)
    similarities = (similarities - chance_levels[concept_indices]) / (
        1 - chance_levels[concept_indices]
    )
    shared_counts = np.maximum(np.bincount(pair_indices, minlength=pair_count), 1)
    pair_means = np.maximum(
        np.bincount(pair_indices, similarities, pair_count) / shared_counts,
        parameters.min_pair_similarity,
    )

    # Without these weights, the largest families would dominate the estimate.
    pair_weights = np.bincount(cluster_labels)[cluster_labels[first_languages]] ** -0.5
    if pair_count:
        pair_weights /= pair_weights.mean()
    expected_sums = np.bincount(
        concept_indices, (pair_weights * pair_means)[pair_indices], concept_count
    )
    observed_sums = np.bincount(
        concept_indices, pair_weights[pair_indices] * similarities, concept_count
    )
    prior = parameters.retention_prior
    return RetentionModel(
        ratios=(observed_sums + prior) / (expected_sums + prior),
        expected_sums=expected_sums,
        first_languages=first_languages,
        second_languages=second_languages,
        pair_weights=pair_weights,
        pair_means=pair_means,
        observations=ConceptObservations(pair_indices, concept_indices, similarities),
        parameters=parameters,
    )


def estimate_concept_weights(
    words: ComparableWords, parameters: DistanceParameters
) -> NDArray[np.float64]:
    """Weight each concept by its retention ratio.

    Retention needs clusters of related languages, for which the core concepts are accurate enough.
    """
    language_count = words.slots.language_count
    if language_count > parameters.weight_sampling_threshold:
        sample = sample_languages(language_count, parameters.weight_sample_size)
        words = words.select_languages(sample)
    is_core = words.slots.select_core_concepts(
        parameters.core_word_count, parameters.min_core_concept_count
    )
    similarity_matrix = estimate_coarse_similarity(words.slots, words.comparer, is_core, parameters)
    model = fit_retention_model(
        words,
        ClippedLinearScale.from_parameters(parameters),
        get_distance_rows=lambda rows: -similarity_matrix[rows],
        cluster_labels=cluster_by_similarity(
            condense_matrix(similarity_matrix), parameters.cluster_similarity
        ),
    )
    return np.maximum(model.ratios, parameters.min_concept_weight)


def _compute_wilson_interval(
    proportions: NDArray[np.float64], sample_sizes: NDArray[np.float64]
) -> IntervalEstimate:
    """Compute the Wilson score interval, which holds for small samples and near 0 or 1."""
    correction = Z_95**2 / sample_sizes
    centers = proportions + correction / 2
    half_widths = np.sqrt(correction * proportions * (1 - proportions) + correction**2 / 4)
    return IntervalEstimate(
        estimates=proportions,
        lower_bounds=(centers - half_widths) / (1 + correction),
        upper_bounds=(centers + half_widths) / (1 + correction),
    )


def _observe_concepts(
    words: ComparableWords, scale: ClippedLinearScale, language_pairs: NDArray[np.intp]
) -> ConceptObservations:
    """Compute the scaled similarity of each shared concept, for pairs of shape (2, pair_count)."""
    shared = words.slots.find_shared_slots(*language_pairs)
    similarities = find_closest_synonyms(
        words.slots, words.comparer, shared.first_slots, shared.second_slots
    ).similarities
    return ConceptObservations(
        pair_indices=shared.pair_indices,
        concept_indices=shared.concept_indices,
        similarities=scale.scale_similarities(similarities),
    )


def _estimate_concept_chance_levels(
    words: ComparableWords,
    scale: ClippedLinearScale,
    unrelated_pairs: NDArray[np.intp],
    parameters: StabilityParameters,
) -> NDArray[np.float64]:
    """Estimate each concept's similarity in unrelated languages, shrunk to the overall level.

    Short words and nursery words are similar between unrelated languages too.
    """
    concept_count = words.slots.concept_count
    null_sample = sample_null_similarities(words.slots, words.comparer)
    overall_level = scale.scale_similarities(null_sample).mean()
    observations = _observe_concepts(words, scale, unrelated_pairs)
    sums = np.bincount(observations.concept_indices, observations.similarities, concept_count)
    counts = np.bincount(observations.concept_indices, minlength=concept_count)
    prior = parameters.chance_prior
    return np.minimum(
        (sums + prior * overall_level) / (counts + prior), parameters.max_chance_level
    )
