"""Replicates of language similarities and distances under resampling of the concepts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import RESAMPLING_PARAMETERS, ResamplingParameters
from ..util.parallel import create_thread_pool
from .bionj import run_bionj
from .branch_lengths import compute_path_lengths
from .condensed import condense_matrix

# Takes a replicate count and a generator, and yields that many square distance matrices.
type DistanceResampler = Callable[[int, np.random.Generator], Iterator[NDArray[np.floating]]]

PAIRS_PER_PRODUCT = 65_536
PAIRS_PER_BINCOUNT = 2_000_000
MAX_VALUES_PER_BATCH = 4_000_000
MIN_LANGUAGES_FOR_SHRINKAGE = 4  # a smaller tree fits any distances


def get_default_replicate_count(
    language_count: int, parameters: ResamplingParameters = RESAMPLING_PARAMETERS
) -> int:
    if language_count <= parameters.max_languages_with_default_replicates:
        return parameters.default_replicate_count
    if language_count <= parameters.max_resampled_languages:
        return parameters.reduced_replicate_count
    return 0


def get_concept_group_count(
    language_count: int, parameters: ResamplingParameters = RESAMPLING_PARAMETERS
) -> int:
    """Return the number of groups in which concepts are resampled, which memory limits."""
    min_count = parameters.min_group_count
    if language_count > parameters.max_languages_with_min_groups:
        min_count = parameters.reduced_min_group_count
    affordable_count = parameters.target_group_value_count // language_count**2
    return int(np.clip(affordable_count, min_count, parameters.max_group_count))


def draw_concept_weights(
    replicate_count: int,
    group_count: int,
    rng: np.random.Generator,
    parameters: ResamplingParameters = RESAMPLING_PARAMETERS,
) -> NDArray[np.float32]:
    """Draw positive gamma weights with mean 1, of shape (replicate_count, group_count)."""
    variance = parameters.variance_inflation
    weights = rng.gamma(1 / variance, variance, (replicate_count, group_count))
    return weights.astype(np.float32) + np.float32(parameters.min_concept_weight)


def iter_weighted_sums(
    weights: NDArray[np.floating], group_values: NDArray[Any]
) -> Iterator[NDArray[np.float32]]:
    """Yield the rows of `weights @ group_values`, computed in batches of bounded size.

    The shapes are (replicate_count, group_count) and (group_count, pair_count).
    """
    pair_count = group_values.shape[1]
    batch_size = max(1, MAX_VALUES_PER_BATCH // max(pair_count, 1))
    for first_row in range(0, len(weights), batch_size):
        batch_weights = weights[first_row : first_row + batch_size]
        sums = np.empty((len(batch_weights), pair_count), np.float32)
        for first_pair in range(0, pair_count, PAIRS_PER_PRODUCT):
            pairs = slice(first_pair, first_pair + PAIRS_PER_PRODUCT)
            sums[:, pairs] = batch_weights @ group_values[:, pairs].astype(np.float32, copy=False)
        yield from sums


@dataclass(frozen=True)
class SimilarityResampler:
    """A linearized delete-half jackknife over concept groups, with the variance of a bootstrap.

    Each replicate retains a random half of the groups. To first order, that adds the influence of
    the retained groups and subtracts the influence of the others.
    """

    similarity: NDArray[np.floating]  # condensed, (pair_count,)
    influence: NDArray[Any]  # (group_count, pair_count)
    influence_scale: float = 1.0  # the similarity that one unit of `influence` represents
    parameters: ResamplingParameters = RESAMPLING_PARAMETERS

    def draw_replicates(
        self, count: int, rng: np.random.Generator
    ) -> Iterator[NDArray[np.floating]]:
        """Yield `count` replicates of the condensed similarities."""
        signs = rng.choice(np.array([-1, 1], np.float32), (count, len(self.influence)))
        scale = np.float32(self.influence_scale * np.sqrt(self.parameters.variance_inflation))
        for deviations in iter_weighted_sums(signs * scale, self.influence):
            yield deviations + self.similarity

    def average_over_partition(self, labels: NDArray[np.integer]) -> SimilarityResampler:
        """Return a resampler of the mean similarities between the parts of a partition.

        `labels` has the part of each language, from 0.
        """
        part_count = int(labels.max()) + 1
        part_sizes = np.bincount(labels)
        labels = labels.astype(np.int32)
        # For each language pair, its flat index in a (part_count, part_count) matrix.
        flat_indices = np.concatenate(
            [labels[row] * part_count + labels[row + 1 :] for row in range(len(labels))]
        )

        def compute_part_means(pair_values: NDArray[Any]) -> NDArray[np.float32]:
            flat_sums = np.zeros(part_count**2)
            for first_pair in range(0, len(flat_indices), PAIRS_PER_BINCOUNT):
                pairs = slice(first_pair, first_pair + PAIRS_PER_BINCOUNT)
                flat_sums += np.bincount(flat_indices[pairs], pair_values[pairs], part_count**2)
            sums = flat_sums.reshape(part_count, part_count)
            means = condense_matrix((sums + sums.T) / np.outer(part_sizes, part_sizes))
            return means.astype(np.float32)

        with create_thread_pool() as pool:
            similarity, *influence = pool.map(
                compute_part_means, [self.similarity, *self.influence]
            )
        return replace(self, similarity=similarity, influence=np.array(influence))


@dataclass(frozen=True)
class ClusterDistances:
    """The distances within one cluster of languages that gets a BIONJ tree, and their resampler."""

    language_indices: NDArray[np.integer]  # in the order of the matrix rows
    distances: NDArray[np.floating]  # (language_count, language_count)
    draw_replicates: DistanceResampler

    def shrink_distances(
        self,
        shared_concept_counts: NDArray[np.number],
        *,
        adjust: bool = True,
        parameters: ResamplingParameters = RESAMPLING_PARAMETERS,
    ) -> ClusterDistances:
        """Add noise to the replicates of pairs with low mutual coverage.

        With `adjust`, their distances are also shrunk towards the path lengths in the BIONJ tree.
        `shared_concept_counts` has the shape of `distances`.
        """
        language_count = len(self.language_indices)
        if language_count < MIN_LANGUAGES_FOR_SHRINKAGE:
            return self
        threshold = parameters.low_coverage_threshold
        rows, columns = np.nonzero(np.triu(shared_concept_counts < threshold, 1))
        if not len(rows):
            return self

        # The shrinkage weight falls from 1 without shared concepts to 0 at the threshold.
        counts = shared_concept_counts[rows, columns].astype(np.float32)
        prior_count = parameters.prior_concept_count
        shrinkage_weights = 1 - counts / (counts + prior_count) * (1 + prior_count / threshold)
        observed = self.distances[rows, columns]
        distances = self.distances
        if adjust:
            distances = distances.copy()
            for _ in range(parameters.shrinkage_iterations):
                expected = compute_path_lengths(run_bionj(distances))[rows, columns]
                residuals = expected.clip(0, observed.max()) - observed
                shrunk = observed + shrinkage_weights * residuals
                distances[rows, columns] = distances[columns, rows] = shrunk
        estimates = distances[rows, columns]
        observed_weights = 1 - shrinkage_weights if adjust else np.ones_like(shrinkage_weights)
        noise_scales = shrinkage_weights * distances[~np.eye(language_count, dtype=bool)].std()

        def draw_noisy_replicates(
            count: int, rng: np.random.Generator
        ) -> Iterator[NDArray[np.floating]]:
            for matrix in self.draw_replicates(count, rng):
                # The errors are correlated, since many of these pairs lack the same concepts.
                language_effects = rng.normal(size=language_count)
                noise = rng.normal() + language_effects[rows] * language_effects[columns]
                noise += rng.normal(size=len(rows))
                deviations = observed_weights * (matrix[rows, columns] - observed)
                values = np.maximum(estimates + deviations + noise_scales * noise, 0)
                matrix[rows, columns] = matrix[columns, rows] = values
                yield matrix

        return replace(self, distances=distances, draw_replicates=draw_noisy_replicates)
