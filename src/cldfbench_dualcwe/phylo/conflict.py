"""Measures of conflicting signal: quartet scores and incompatible splits."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import SUPPORT_PARAMETERS, SupportParameters
from .splits import Splits
from .tree import Tree

MIN_QUARTET_RANGE = 1e-5  # a quartet whose three sums differ by less has the delta score 0


class QuartetScores(NamedTuple):
    """The means over each language's quartets. Both are 0 for additive distances."""

    delta: NDArray[np.floating]  # Holland et al. (2002)
    q_residual: NDArray[np.floating]  # Gray et al. (2010)


def compute_quartet_scores(
    distances: NDArray[np.floating], parameters: SupportParameters = SUPPORT_PARAMETERS
) -> QuartetScores:
    """Compute each language's delta score and Q-residual from square `distances`.

    Quartets are sampled if a language has more than `quartet_sample_size`. The scores are NaN for
    fewer than four languages, or if all distances are 0.
    """
    language_count = len(distances)
    if language_count < 4 or not distances.any():
        return QuartetScores(
            delta=np.full(language_count, np.nan), q_residual=np.full(language_count, np.nan)
        )
    # The quartets {a, b, c, d}. The arrays broadcast to (language_count, quartet_count).
    offsets = _sample_triples(language_count - 1, parameters.quartet_sample_size)
    a = np.arange(language_count)[:, None]
    b, c, d = ((a + 1 + offset) % language_count for offset in offsets.T)

    normalized = distances * (language_count * (language_count - 1) / distances.sum())
    pair_sums = [
        normalized[a, b] + normalized[c, d],
        normalized[a, c] + normalized[b, d],
        normalized[a, d] + normalized[b, c],
    ]
    min_sums = np.minimum.reduce(pair_sums)
    max_sums = np.maximum.reduce(pair_sums)
    # By the four-point condition, the two largest sums are equal for additive distances.
    residuals = max_sums - (sum(pair_sums) - min_sums - max_sums)
    ranges = max_sums - min_sums
    delta = np.divide(
        residuals, ranges, out=np.zeros_like(residuals), where=ranges > MIN_QUARTET_RANGE
    )
    return QuartetScores(delta=delta.clip(0, 1).mean(1), q_residual=(residuals**2).mean(1))


def _sample_triples(item_count: int, sample_size: int) -> NDArray[np.intp]:
    """Return all triples of distinct items, or a fixed sample of at most `sample_size`."""
    if math.comb(item_count, 3) <= sample_size:
        return np.array([*combinations(range(item_count), 3)])
    triples = np.random.default_rng(0).integers(item_count, size=(3, sample_size))
    first, second, third = triples
    return triples.T[(first != second) & (first != third) & (second != third)]


def find_conflicting_splits(tree: Tree, splits: Splits) -> NDArray[np.intp]:
    """For each node, find the most frequent split that is incompatible with its branch.

    Returns indices into `splits`, and -1 for a node that conflicts with none.
    """
    tip_order, starts, ends = tree.compute_tip_ranges()
    tip_positions = tip_order.argsort()
    split_indices = np.full(len(tree), -1)
    remaining_nodes = np.arange(tree.tip_count, len(tree))
    for split_index, split in enumerate(splits):
        positions = np.sort(tip_positions[split.side])
        first, last = positions[0], positions[-1]
        # Only a clade that starts or ends within the range of the side can conflict with it.
        remaining_starts = starts[remaining_nodes]
        remaining_ends = ends[remaining_nodes]
        starts_within = (first < remaining_starts) & (remaining_starts <= last)
        ends_within = (first < remaining_ends) & (remaining_ends <= last)
        nodes = remaining_nodes[starts_within | ends_within]

        shared_counts = positions.searchsorted(ends[nodes]) - positions.searchsorted(starts[nodes])
        clade_sizes = ends[nodes] - starts[nodes]
        union_sizes = clade_sizes + len(positions) - shared_counts
        is_incompatible = (
            (shared_counts > 0) & (shared_counts < clade_sizes) & (union_sizes < tree.tip_count)
        )
        if is_incompatible.any():
            split_indices[nodes[is_incompatible]] = split_index
            remaining_nodes = remaining_nodes[split_indices[remaining_nodes] < 0]
    return split_indices
