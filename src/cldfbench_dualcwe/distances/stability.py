"""Concept stability: rankings by retention or variance, and histograms of word distances."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.distances import STABILITY_PARAMETERS, StabilityParameters
from .comparers import ComparableWords, find_closest_synonyms
from .retention import IntervalEstimate, RetentionModel

HISTOGRAM_BIN_WIDTH = 0.05
HISTOGRAM_BIN_COUNT = 40  # a cosine distance is at most 2


class RankingMeasure(NamedTuple):
    name: str  # "Retention" or "Variance"
    values: NDArray[np.float64]  # by concept


@dataclass(frozen=True)
class Stability:
    """Arrays of shape (concept_count,), with NaN where there is no estimate."""

    language_counts: NDArray[np.intp]
    variance: NDArray[np.float64]  # of the distances between the words; the paper's measure
    retention: NDArray[np.float64]
    retention_low: NDArray[np.float64]  # with retention_high, a 95% interval
    retention_high: NDArray[np.float64]
    rank: NDArray[np.float64]  # 1 is the most stable; tied concepts have the same rank
    is_by_retention: bool  # whether `rank` follows `retention` instead of `variance`

    def sort_ranked_concepts(self) -> NDArray[np.intp]:
        """Return the indices of the ranked concepts, most stable first."""
        return self.rank.argsort(kind="stable")[: np.count_nonzero(self.rank > 0)]

    def select_most_stable(self, max_count: int) -> NDArray[np.intp]:
        """Select up to `max_count` of the most stable concepts, without splitting a tie.

        The concepts with the lowest rank are never selected.
        """
        order = self.sort_ranked_concepts()
        if not len(order):
            return order
        first_excluded = order[min(max_count, len(order) - 1)]
        return order[self.rank[order] < self.rank[first_excluded]]

    def get_ranking_measure(self) -> RankingMeasure:
        if self.is_by_retention:
            return RankingMeasure(name="Retention", values=self.retention)
        return RankingMeasure(name="Variance", values=self.variance)

    def select_concepts(self, concept_indices: NDArray[np.integer]) -> Stability:
        """Select and reorder concepts. The index -1 gives a concept without estimates."""

        def select_values(values: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.append(values, np.nan)[concept_indices]

        return Stability(
            language_counts=np.append(self.language_counts, 0)[concept_indices],
            variance=select_values(self.variance),
            retention=select_values(self.retention),
            retention_low=select_values(self.retention_low),
            retention_high=select_values(self.retention_high),
            rank=select_values(self.rank),
            is_by_retention=self.is_by_retention,
        )


def estimate_stability(
    retention_model: RetentionModel,
    *,
    coverage: NDArray[np.intp],
    concept_variances: NDArray[np.float64],
    distances: NDArray[np.floating],
    cluster_labels: NDArray[np.integer],
    prefer_variance: bool,
    parameters: StabilityParameters = STABILITY_PARAMETERS,
) -> Stability:
    """Estimate retention, and rank the widespread concepts.

    Only related languages show which words persist, so with too few of them nothing is ranked.
    `prefer_variance` ranks by variance instead, provided that most language pairs are unrelated.
    """
    cluster_sizes = np.bincount(cluster_labels)
    language_count = len(cluster_labels)
    related_fraction = cluster_sizes @ (cluster_sizes - 1) / (language_count * (language_count - 1))
    is_by_retention = not (
        prefer_variance and related_fraction < parameters.max_related_fraction_for_variance
    )
    unknown = np.full(len(coverage), np.nan)
    retention = IntervalEstimate(estimates=unknown, lower_bounds=unknown, upper_bounds=unknown)
    ranks = unknown
    if cluster_sizes[cluster_sizes > 1].sum() >= parameters.min_related_language_count:
        retention = retention_model.estimate_retention(distances, cluster_labels)
        if is_by_retention:
            scores = retention.estimates.round(parameters.rank_decimals)
        else:
            scores = np.sqrt(concept_variances).round(parameters.rank_decimals + 1)
        is_ranked = is_widespread(coverage, language_count, parameters)
        ranks = _rank_scores(np.where(is_ranked, scores, np.nan))
    return Stability(
        language_counts=coverage,
        variance=concept_variances,
        retention=retention.estimates,
        retention_low=retention.lower_bounds,
        retention_high=retention.upper_bounds,
        rank=ranks,
        is_by_retention=is_by_retention,
    )


def is_widespread(
    coverage: NDArray[np.integer],
    language_count: int,
    parameters: StabilityParameters = STABILITY_PARAMETERS,
) -> NDArray[np.bool_]:
    """Return a mask of the concepts that enough languages attest for a rank."""
    return coverage >= parameters.min_coverage_fraction * language_count


def _rank_scores(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Compute competition ranks, highest score first. NaN stays NaN; if all tie, all are NaN."""
    is_known = ~np.isnan(scores)
    sorted_scores = np.sort(scores[is_known])
    ranks = 1 + len(sorted_scores) - sorted_scores.searchsorted(scores, "right")
    has_distinct_scores = len(set(sorted_scores)) > 1
    return np.where(is_known & has_distinct_scores, ranks, np.nan)


def compute_distance_histograms(
    words: ComparableWords,
    concept_mask: NDArray[np.bool_],
    parameters: StabilityParameters = STABILITY_PARAMETERS,
) -> NDArray[np.float64]:
    """Compute a histogram of the word distances of each concept in `concept_mask`.

    Returns fractions of the language pairs, or of a sample if they are many, in shape
    (concept_count, HISTOGRAM_BIN_COUNT). The rows of other concepts are 0.
    """
    slots = words.slots
    coverage = slots.coverage
    concept_indices = np.flatnonzero(concept_mask & (coverage > 1))
    sample_size = int(
        np.clip(
            parameters.histogram_pair_count // max(len(concept_indices), 1),
            parameters.min_histogram_pair_count,
            parameters.max_histogram_pair_count,
        )
    )
    rng = np.random.default_rng(0)
    histograms = np.zeros((slots.concept_count, HISTOGRAM_BIN_COUNT))
    for concept in concept_indices:
        slot_count = int(coverage[concept])
        if slot_count * (slot_count - 1) // 2 <= sample_size:
            first, second = np.triu_indices(slot_count, 1)
        else:
            first = rng.integers(slot_count, size=sample_size)
            second = (first + rng.integers(1, slot_count, size=sample_size)) % slot_count
        offset = slots.concept_offsets[concept]
        closest = find_closest_synonyms(slots, words.comparer, offset + first, offset + second)
        distances = 1 - closest.similarities
        bins = np.clip((distances + 1e-6) // HISTOGRAM_BIN_WIDTH, 0, HISTOGRAM_BIN_COUNT - 1)
        bin_counts = np.bincount(bins.astype(int), minlength=HISTOGRAM_BIN_COUNT)
        histograms[concept] = bin_counts / len(bins)
    return histograms


def trim_empty_bins(histograms: NDArray[np.float64]) -> NDArray[np.float64]:
    """Drop the trailing bins that are empty for all concepts."""
    return histograms[:, : np.flatnonzero(histograms.any(axis=0)).max(initial=0) + 1]
