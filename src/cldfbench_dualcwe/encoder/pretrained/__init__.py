"""The pretrained encoder, and statistics that were measured with it. See SOURCES.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ...wordlist.model import Concept

PRETRAINED_DIRECTORY = Path(__file__).parent
FALLBACK_ROW = -1


class ConceptMeans(NamedTuple):
    means: NDArray[np.float32]  # (concept_count, width)
    squared_errors: NDArray[np.floating]  # (concept_count,)


@dataclass(frozen=True)
class WorldStatistics:
    """The mean word vector of each concept over the world's languages.

    Each cluster of related languages has equal weight. The last row is the fallback for concepts
    that have no row.
    """

    centre: NDArray[np.floating]  # (width,) the mean of all word vectors
    concept_means: NDArray[np.floating]  # (row_count, width), of centred vectors
    squared_errors: NDArray[np.floating]  # the expected squared error of each mean, with a margin
    cluster_counts: NDArray[np.integer]  # the number of clusters that attest each concept
    row_by_concepticon_id: dict[str, int]

    def get_cluster_counts(self, concepts: Sequence[Concept]) -> NDArray[np.integer]:
        return self.cluster_counts[self._get_rows(concepts)]

    def get_concept_means(self, concepts: Sequence[Concept]) -> ConceptMeans:
        rows = self._get_rows(concepts)
        return ConceptMeans(
            means=self.concept_means[rows].astype(np.float32),
            squared_errors=self.squared_errors[rows],
        )

    def _get_rows(self, concepts: Sequence[Concept]) -> list[int]:
        return [
            self.row_by_concepticon_id.get(concept.concepticon_id, FALLBACK_ROW)
            for concept in concepts
        ]


def load_weights() -> dict[str, NDArray[np.floating]]:
    """Load the state dict of the pretrained encoder."""
    return load_file(PRETRAINED_DIRECTORY / "encoder.safetensors")


def load_retention_rates() -> dict[str, float]:
    """Load the retention rate of each concept, by Concepticon ID."""
    arrays = load_file(PRETRAINED_DIRECTORY / "retention.safetensors")
    return dict(zip(map(str, arrays["concepticon_id"].tolist()), arrays["retention"].tolist()))


@cache
def load_world_statistics() -> WorldStatistics:
    arrays = load_file(PRETRAINED_DIRECTORY / "world.safetensors")
    concepticon_ids = map(str, arrays["concepticon_id"].tolist())
    return WorldStatistics(
        centre=arrays["centre"],
        concept_means=arrays["mean"],
        squared_errors=arrays["error"],
        cluster_counts=arrays["groups"],
        row_by_concepticon_id={key: row for row, key in enumerate(concepticon_ids)},
    )
