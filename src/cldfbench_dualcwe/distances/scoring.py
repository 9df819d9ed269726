"""Scorings, which turn word similarities into language similarities and those into distances."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..config.distances import SIMILARITY_PARAMETERS, DistanceParameters
from ..phylo.condensed import RowBlock


class ClippedLinearScale(NamedTuple):
    """Maps `low` to 0 and `high` to 1, and clips the result to the range from `floor` to 1."""

    low: float = 0.0
    high: float = 1.0
    floor: float = -1.0

    @classmethod
    def from_parameters(cls, parameters: DistanceParameters) -> Self:
        """Create the scale of the scoring above chance."""
        return cls(low=parameters.scale_low, high=parameters.scale_high, floor=0.0)

    def scale_similarities(self, similarities: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.clip((similarities - self.low) / (self.high - self.low), self.floor, 1)


class PairScores(NamedTuple):
    """Arrays with one value for each pair of languages."""

    similarities: NDArray[np.floating]
    divisors: NDArray[np.floating]  # what the weighted sum over concepts has been divided by


@dataclass(frozen=True)
class MeanScoring:
    """Similarity is the weighted mean over shared concepts, and distance is 1 minus similarity."""

    concept_weights: NDArray[np.float64]  # a weight of 0 excludes the concept
    scale: ClippedLinearScale = ClippedLinearScale()

    def score_pairs(
        self, means: NDArray[np.floating], total_weights: NDArray[np.floating], block: RowBlock
    ) -> PairScores:
        """Score the language pairs of `block`.

        `means` are their weighted mean word similarities after scaling, and `total_weights` the
        sums of the weights of their shared concepts.
        """
        return PairScores(similarities=means, divisors=total_weights)

    def to_distance(self, similarities: NDArray[np.floating]) -> NDArray[np.float32]:
        return np.maximum(1 - similarities, 0)

    def to_similarity(self, distances: NDArray[np.floating]) -> NDArray[np.float32]:
        return np.subtract(1, distances)

    def select_subset(
        self,
        language_indices: NDArray[np.integer],
        concept_indices: NDArray[np.integer] | slice = slice(None),
    ) -> Self:
        """Select and reorder languages and concepts."""
        return replace(self, concept_weights=self.concept_weights[concept_indices])

    def to_arrays(self) -> dict[str, NDArray[np.float64]]:
        """Return the arrays from which `load_scoring` restores the scoring."""
        return {"weights": self.concept_weights}


@dataclass(frozen=True, kw_only=True)
class AboveChanceScoring(MeanScoring):
    """Similarity is the mean's excess over chance.

    Distance is logarithmic: 0 for identical wordlists and 1 at chance level.
    """

    # For each language, the mean scaled similarity of its words to words for other concepts.
    chance_levels: NDArray[np.float64]
    mean_chance_level: float
    shrinkage: float  # pseudo-count of shared concepts at chance level
    distance_offset: float  # keeps the logarithm from amplifying noise near chance level

    @classmethod
    def from_parameters(
        cls,
        parameters: DistanceParameters,
        *,
        concept_weights: NDArray[np.float64],
        chance_levels: NDArray[np.float64],
        mean_chance_level: float,
    ) -> Self:
        return cls(
            concept_weights=concept_weights,
            scale=ClippedLinearScale.from_parameters(parameters),
            chance_levels=chance_levels,
            mean_chance_level=mean_chance_level,
            shrinkage=parameters.shrinkage,
            distance_offset=parameters.distance_offset,
        )

    def score_pairs(
        self, means: NDArray[np.floating], total_weights: NDArray[np.floating], block: RowBlock
    ) -> PairScores:
        # A pair's chance level is the product of both languages' levels over the mean level.
        factors = (self.chance_levels / np.sqrt(self.mean_chance_level)).astype(np.float32)
        pair_levels = np.outer(factors[block.rows], factors[block.rows.start :])[block.is_pair]
        pair_levels = pair_levels.clip(max=SIMILARITY_PARAMETERS.max_pair_chance_level)
        divisors = (total_weights + np.float32(self.shrinkage)) * (1 - pair_levels)
        similarities = (means - pair_levels) * (total_weights / divisors)
        return PairScores(similarities=similarities, divisors=divisors)

    def to_distance(self, similarities: NDArray[np.floating]) -> NDArray[np.float32]:
        return compute_log_distances(similarities, self.distance_offset)

    def to_similarity(self, distances: NDArray[np.floating]) -> NDArray[np.float32]:
        offset = self.distance_offset
        return (1 + offset) * np.power(offset / (1 + offset), distances) - offset

    def select_subset(
        self,
        language_indices: NDArray[np.integer],
        concept_indices: NDArray[np.integer] | slice = slice(None),
    ) -> Self:
        return replace(
            self,
            concept_weights=self.concept_weights[concept_indices],
            chance_levels=self.chance_levels[language_indices],
        )

    def to_arrays(self) -> dict[str, NDArray[np.float64]]:
        return super().to_arrays() | {
            "chance": self.chance_levels,
            "mean_chance": np.array([self.mean_chance_level]),
        }


def compute_log_distances(similarities: NDArray[np.floating], offset: float) -> NDArray[np.float32]:
    """Compute log((similarity + offset) / (1 + offset)), scaled so that similarity 0 gives 1."""
    distances = np.clip(similarities, -offset / 2, 1)
    distances += offset
    distances /= 1 + offset
    np.log(distances, out=distances)
    distances /= np.float32(np.log(offset / (1 + offset)))
    return np.abs(distances, out=distances)


def load_scoring(arrays: Mapping[str, NDArray], parameters: DistanceParameters) -> MeanScoring:
    """Restore a scoring from the result of its `to_arrays`."""
    if not parameters.is_above_chance:
        return MeanScoring(arrays["weights"])
    return AboveChanceScoring.from_parameters(
        parameters,
        concept_weights=arrays["weights"],
        chance_levels=arrays["chance"],
        mean_chance_level=arrays["mean_chance"].item(),
    )
