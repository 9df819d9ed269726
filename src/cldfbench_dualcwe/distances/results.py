"""The results of comparing a wordlist's languages, and their variation over seeds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..config.phylo import DISTANCE_TREE_PARAMETERS
from ..phylo.condensed import condense_matrix
from ..phylo.resampling import ClusterDistances
from ..phylo.support import PartitionResampler
from .neighbors import WordPairEvidence
from .scoring import MeanScoring
from .stability import Stability

MAX_SEED_COUNT = 100


@dataclass(frozen=True)
class ClusterLinks:
    """Pairs of clusters that are similar above chance, by descent or contact. Strongest first."""

    cluster_pairs: NDArray[np.int32]  # (link_count, 2) cluster labels
    similarities: NDArray[np.float64]  # the mean over their languages, above chance
    p_values: NDArray[np.float64]  # not corrected for multiple testing
    stable_p_values: NDArray[np.float64]  # on the most stable concepts; NaN if those are unknown

    @classmethod
    def create_empty(cls) -> ClusterLinks:
        return cls(np.zeros((0, 2), np.int32), np.zeros(0), np.zeros(0), np.zeros(0))

    def __len__(self) -> int:
        return len(self.cluster_pairs)

    def select_preferred_pairs(self) -> NDArray[np.int32]:
        """Select the cluster pairs that the tree joins before others."""
        max_p_value = DISTANCE_TREE_PARAMETERS.max_preferred_link_p_value
        return self.cluster_pairs[self.stable_p_values <= max_p_value]

    def sort_by_p_value(self) -> ClusterLinks:
        return self._select_rows(np.argsort(self.p_values, kind="stable"))

    def relabel_clusters(
        self, old_labels: NDArray[np.integer], new_labels: NDArray[np.integer]
    ) -> ClusterLinks:
        """Map the languages' `old_labels` to their `new_labels`, and drop all other clusters."""
        label_map = np.full(max(old_labels.max(), self.cluster_pairs.max(initial=0)) + 1, -1)
        label_map[old_labels] = new_labels
        pairs = np.sort(label_map[self.cluster_pairs]).astype(np.int32)
        return replace(self, cluster_pairs=pairs)._select_rows(np.flatnonzero(pairs[:, 0] >= 0))

    def append_links(self, other: ClusterLinks) -> ClusterLinks:
        columns = map(np.concatenate, zip(vars(self).values(), vars(other).values()))
        return ClusterLinks(*columns).sort_by_p_value()

    def _select_rows(self, rows: NDArray[np.intp]) -> ClusterLinks:
        return ClusterLinks(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class DistanceResult:
    """Distances and clusters of languages, and the stability of concepts."""

    distances: NDArray[np.float32]  # (language_count, language_count)
    shared_concept_counts: NDArray[np.integer]  # condensed
    cluster_labels: NDArray[np.int32]  # by language; cluster 0 is the largest
    delta_scores: NDArray[np.float64]  # by language, within its cluster; NaN in one of under four
    q_residuals: NDArray[np.float64]
    stability: Stability
    histograms: NDArray[np.float64]  # (concept_count, bin_count): word distances of ranked concepts
    evidence: WordPairEvidence
    scoring: MeanScoring
    links: ClusterLinks = field(default_factory=ClusterLinks.create_empty)

    def select_subset(
        self,
        language_indices: NDArray[np.integer],
        concept_indices: NDArray[np.integer],
        form_mask: NDArray[np.bool_],
    ) -> DistanceResult:
        """Select and reorder languages and concepts. `form_mask` has the forms that remain."""

        def select_submatrix(matrix: NDArray) -> NDArray:
            return matrix.take(language_indices, axis=0).take(language_indices, axis=1)

        labels = np.unique(self.cluster_labels[language_indices], return_inverse=True)[1]
        return DistanceResult(
            distances=select_submatrix(self.distances),
            shared_concept_counts=condense_matrix(
                select_submatrix(squareform(self.shared_concept_counts))
            ),
            cluster_labels=labels.astype(np.int32),
            delta_scores=self.delta_scores[language_indices],
            q_residuals=self.q_residuals[language_indices],
            stability=self.stability.select_concepts(concept_indices),
            histograms=self.histograms[concept_indices],
            evidence=self.evidence.select_forms(form_mask),
            scoring=self.scoring.select_subset(language_indices, concept_indices),
            links=self.links.relabel_clusters(self.cluster_labels[language_indices], labels),
        )


@dataclass(frozen=True)
class DistanceEstimate:
    """What a tree and its support are built from. The rest of the result is computed on request."""

    distances: NDArray[np.float32]
    links: ClusterLinks
    compute_result: Callable[[], DistanceResult]
    clusters: list[ClusterDistances]  # a partition of the languages
    between_clusters: PartitionResampler


@dataclass(frozen=True)
class SeedStatistics:
    """Means and sample standard deviations over the seeds of a run."""

    distance_mean: NDArray[np.float32]  # condensed
    distance_sd: NDArray[np.float32]
    rank_mean: NDArray[np.float64]  # of the stability ranks, by concept
    rank_sd: NDArray[np.float64]


def compute_seed_statistics(results: Iterable[DistanceResult]) -> SeedStatistics:
    """Summarize two or more results by Welford's algorithm, which holds one matrix at a time."""
    ranks = []
    for result in results:
        distances = condense_matrix(result.distances)
        ranks.append(result.stability.rank)
        if len(ranks) == 1:
            means = distances.copy()
            squared_deviations = np.zeros_like(distances)
        deviations = distances - means
        means += deviations / len(ranks)
        squared_deviations += deviations * (distances - means)
    return SeedStatistics(
        distance_mean=means,
        distance_sd=np.sqrt(np.maximum(squared_deviations, 0) / (len(ranks) - 1)),
        rank_mean=np.mean(ranks, axis=0),
        rank_sd=np.std(ranks, axis=0, ddof=1),
    )
