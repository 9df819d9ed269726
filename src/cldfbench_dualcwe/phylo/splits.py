"""Splits (bipartitions of the tips): their hashes, and their frequencies in replicate trees."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import SUPPORT_PARAMETERS, SupportParameters
from .tree import Tree

MAX_HASH = 2**62
MIN_FREQUENT_SPLIT_COUNT = 2


def generate_tip_hashes(tip_count: int) -> NDArray[np.int64]:
    """Generate a fixed random integer for each tip. The hash of a set of tips is their sum."""
    return np.random.default_rng(0).integers(MAX_HASH // tip_count, size=tip_count)


def compute_clade_hashes(tree: Tree, *, rooted: bool) -> NDArray[np.int64]:
    """Hash the clade of each node or, if not `rooted`, the split of the branch above it."""
    hashes = tree.sum_over_clades(generate_tip_hashes(tree.tip_count))
    return hashes if rooted else np.minimum(hashes, hashes[tree.root] - hashes)


def mark_no_claim_nodes(tree: Tree, tip_clusters: NDArray[np.integer]) -> Tree:
    """Set `is_no_claim` for clades that span several clusters, and set their support to 0."""
    tip_order, starts, ends = tree.compute_tip_ranges()
    boundary_counts = np.append(0, np.cumsum(np.diff(tip_clusters[tip_order]) != 0))
    is_no_claim = boundary_counts[ends - 1] > boundary_counts[starts]
    return replace(
        tree,
        support=np.where(is_no_claim & (tree.support >= 0), 0, tree.support),
        is_no_claim=is_no_claim,
        tip_clusters=tip_clusters,
        unmasked_support=tree.support,
    )


class Split(NamedTuple):
    frequency: float  # the fraction of the replicates that have the split
    side: NDArray[np.integer]  # the language indices on one side


@dataclass(frozen=True)
class Splits:
    """Splits in order of descending frequency, each represented by one of its sides."""

    frequencies: NDArray[np.float64]  # (split_count,)
    language_indices: NDArray[np.int32]  # all sides, concatenated
    ends: NDArray[np.intp]  # (split_count,) exclusive end of each side in `language_indices`

    @classmethod
    def from_splits(cls, splits: Iterable[Split]) -> Splits:
        ordered_splits = sorted(splits, key=lambda split: -split.frequency)
        sides = [split.side for split in ordered_splits]
        return cls(
            frequencies=np.array([split.frequency for split in ordered_splits], float),
            language_indices=np.concatenate([np.zeros(0, np.int32), *sides]).astype(np.int32),
            ends=np.cumsum(list(map(len, sides)), dtype=int),
        )

    def __iter__(self) -> Iterator[Split]:
        sides = np.split(self.language_indices, self.ends[:-1])
        return map(Split, self.frequencies.tolist(), sides)

    def get_side(self, index: int) -> NDArray[np.int32]:
        start = self.ends[index - 1] if index else 0
        return self.language_indices[start : self.ends[index]]

    def get_root_frequency(self, tree: Tree) -> float:
        """Return the frequency of the split at the root of `tree`, or 0 if it is not listed."""
        tip_hashes = generate_tip_hashes(tree.tip_count)
        root_hashes = compute_clade_hashes(tree, rooted=True)[tree.find_root_children()]
        return sum(split.frequency for split in self if tip_hashes[split.side].sum() in root_hashes)


class _SplitTable:
    """Counts splits by hash, and stores the side of each that reaches `min_count`."""

    def __init__(self, min_count: float) -> None:
        self.counts = Counter[int]()
        self._min_count = min_count
        self._sides: dict[int, NDArray[np.integer]] = {}

    def add_split(self, split_hash: int, side: NDArray[np.integer]) -> None:
        self.counts[split_hash] += 1
        if self.counts[split_hash] >= self._min_count and split_hash not in self._sides:
            self._sides[split_hash] = side.copy()

    def to_splits(self, replicate_count: int) -> Splits:
        return Splits.from_splits(
            Split(frequency=self.counts[split_hash] / replicate_count, side=side)
            for split_hash, side in self._sides.items()
        )


class SplitCounter:
    """Counts the splits of replicate trees, each of which may have a subset of the languages."""

    def __init__(
        self,
        language_count: int,
        replicate_count: int,
        parameters: SupportParameters = SUPPORT_PARAMETERS,
    ) -> None:
        self.language_count = language_count
        self.replicate_count = replicate_count
        self._min_branch_length = parameters.min_branch_length
        self._tip_hashes = generate_tip_hashes(language_count)
        self._total_hash = int(self._tip_hashes.sum())
        min_count = max(parameters.min_split_frequency * replicate_count, MIN_FREQUENT_SPLIT_COUNT)
        self._splits = _SplitTable(min_count)
        self._root_splits = _SplitTable(min_count=1)

    def add_tree(self, tree: Tree, language_indices: NDArray[np.integer]) -> None:
        """Count the splits of a rooted tree whose tip i is the language `language_indices[i]`.

        The languages that are missing from the tree are assumed to attach at its root.
        """
        clade_hashes = tree.sum_over_clades(self._tip_hashes[language_indices])
        split_hashes = np.minimum(clade_hashes, self._total_hash - clade_hashes)
        tip_order, starts, ends = tree.compute_tip_ranges()
        ordered_languages = language_indices[tip_order]

        branch_lengths = tree.branch_lengths.copy()
        if len(language_indices) == self.language_count:
            # The two branches of the root are one unrooted branch.
            root_children = tree.find_root_children()
            branch_lengths[root_children] = branch_lengths[root_children].sum()
            child = root_children[0]
            if branch_lengths[child] > self._min_branch_length:
                side = ordered_languages[starts[child] : ends[child]]
                self._root_splits.add_split(int(split_hashes[child]), side)

        is_resolved = branch_lengths > self._min_branch_length
        nodes = np.flatnonzero(is_resolved & self._is_informative(ends - starts))
        # The dictionary counts the split of the root's two children once.
        ranges = map(slice, starts[nodes].tolist(), ends[nodes].tolist())
        for split_hash, tip_range in dict(zip(split_hashes[nodes].tolist(), ranges)).items():
            self._splits.add_split(split_hash, ordered_languages[tip_range])

    def add_clade(self, language_indices: NDArray[np.integer]) -> None:
        """Count one split that `add_tree` has not counted for the current replicate."""
        if 1 < len(language_indices) < self.language_count - 1:
            clade_hash = int(self._tip_hashes[language_indices].sum())
            split_hash = min(clade_hash, self._total_hash - clade_hash)
            self._splits.add_split(split_hash, language_indices)

    def annotate_support(self, tree: Tree) -> Tree:
        """Set the support of a tree of all languages to its split frequencies.

        Trivial splits get NaN.
        """
        if not self.replicate_count:
            return tree
        split_hashes = compute_clade_hashes(tree, rooted=False).tolist()
        counts = np.array([self._splits.counts[split_hash] for split_hash in split_hashes])
        is_informative = self._is_informative(tree.count_clade_tips())
        support = np.where(is_informative, counts / self.replicate_count, np.nan)
        return replace(tree, support=support)

    def get_frequent_splits(self) -> Splits:
        """Return the splits whose frequency is at least `min_split_frequency`."""
        return self._splits.to_splits(self.replicate_count)

    def get_root_splits(self) -> Splits:
        """Return the splits at the roots of the replicate trees that have all languages."""
        return self._root_splits.to_splits(self.replicate_count)

    def _is_informative(self, clade_sizes: NDArray[np.integer]) -> NDArray[np.bool_]:
        return (clade_sizes > 1) & (clade_sizes < self.language_count - 1)
