"""An index of the character states at the tips of a tree, for range queries by clade.

Tips are numbered by their position from left to right, so a clade is a range of positions. A key
is `state * tip_count + position`, or likewise for a character, so two binary searches in a sorted
array of keys find the tips of a clade that have a state.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phylo.tree import TipRanges, Tree
from ..reconstruction.ancestral_states import NONE, AncestralStates, Observations

LOW_32_BITS = 0xFFFFFFFF
NO_EXAMPLE = 1 << 62  # sorts after every example key

type Nodes = NDArray[np.integer] | int


class KeyRanges(NamedTuple):
    """Half-open ranges of indices into a sorted array of keys."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]

    @property
    def lengths(self) -> NDArray[np.intp]:
        return self.ends - self.starts


@dataclass(frozen=True)
class CladeCounts:
    """Numbers of languages, with one entry per pair of a clade and a state."""

    inside_counts: NDArray[np.intp]  # in the clade, with the state
    inside_totals: NDArray[np.intp]  # in the clade, attesting the character
    outside_counts: NDArray[np.intp]
    outside_totals: NDArray[np.intp]
    # The geometric mean, over the clade's two children, of the fraction that has the state.
    coverage: NDArray[np.float64]
    child_ranges: tuple[KeyRanges, KeyRanges]  # the state keys below each child

    @property
    def inside_fractions(self) -> NDArray[np.float64]:
        return self.inside_counts / (self.inside_counts + self.outside_counts)


@dataclass(frozen=True)
class StateIndex:
    tree: Tree
    tip_ranges: TipRanges
    observations: Observations
    state_values: NDArray[np.int64]  # by state: its cognate set or segment
    state_keys: NDArray[np.int64]  # sorted
    form_indices: NDArray[np.integer]  # by state key
    # By state key: `depth rank << 32 | form index`. A tip near the root gives the best example.
    example_keys: NDArray[np.int64]
    character_keys: NDArray[np.int64]  # sorted

    def count_keys(
        self, keys: NDArray[np.int64], ids: NDArray[np.integer], nodes: Nodes
    ) -> NDArray[np.intp]:
        """Count the tips below each node that have a key for the state or character in `ids`."""
        return self._find_ranges(keys, ids, nodes).lengths

    def count_tips(self, states: NDArray[np.integer], nodes: Nodes) -> NDArray[np.intp]:
        """Count the tips below each node that have the state."""
        return self.count_keys(self.state_keys, states, nodes)

    def count_by_clade(self, clades: AncestralStates) -> CladeCounts:
        """Count the languages inside and outside the clade of each row of `clades`."""
        nodes = (clades.first_children, clades.second_children, self.tree.root)
        first, second, total = (self._find_ranges(self.state_keys, clades.states, n) for n in nodes)
        first_counts, second_counts, counts = first.lengths, second.lengths, total.lengths
        first_totals, second_totals, totals = (
            self.count_keys(self.character_keys, clades.characters, node) for node in nodes
        )
        return CladeCounts(
            inside_counts=first_counts + second_counts,
            inside_totals=first_totals + second_totals,
            outside_counts=counts - first_counts - second_counts,
            outside_totals=totals - first_totals - second_totals,
            coverage=np.sqrt(first_counts / first_totals * second_counts / second_totals),
            child_ranges=(first, second),
        )

    def find_inner_examples(self, states: NDArray[np.integer], nodes: Nodes) -> NDArray[np.int64]:
        """Find a form with the state in a language below each node, or `NONE`."""
        ranges = self._find_ranges(self.state_keys, states, nodes)
        return _decode_form_indices(self._find_min_example_keys(ranges))

    def find_outer_examples(
        self, states: NDArray[np.integer], clades: AncestralStates
    ) -> NDArray[np.int64]:
        """Find a form with the state in the nearest relatives of each clade, or `NONE`."""
        parents = self.tree.parents
        nodes = np.where(clades.is_alternative, parents[clades.nodes], clades.nodes)
        inner = self._find_ranges(self.state_keys, states, nodes)
        inner_counts = inner.lengths

        # Ascend to the lowest ancestor below which a further tip has the state.
        ancestors = nodes.copy()
        rows = np.flatnonzero(self.count_tips(states, self.tree.root) > inner_counts)
        while len(rows):
            ancestors[rows] = parents[ancestors[rows]]
            rows = rows[self.count_tips(states[rows], ancestors[rows]) == inner_counts[rows]]

        outer = self._find_ranges(self.state_keys, states, ancestors)
        left_keys = self._find_min_example_keys(KeyRanges(starts=outer.starts, ends=inner.starts))
        right_keys = self._find_min_example_keys(KeyRanges(starts=inner.ends, ends=outer.ends))
        return _decode_form_indices(np.minimum(left_keys, right_keys))

    def _find_min_example_keys(self, ranges: KeyRanges) -> NDArray[np.int64]:
        """Find the least example key in each range, or `NO_EXAMPLE` in an empty one."""
        # In ascending order, `reduceat` would also reduce everything between two ranges.
        order = np.argsort(-ranges.starts)
        boundaries = np.stack([ranges.starts[order], ranges.ends[order]], 1).ravel()
        padded_keys = np.append(self.example_keys, NO_EXAMPLE)
        min_keys = np.empty(len(order), np.int64)
        min_keys[order] = np.minimum.reduceat(padded_keys, boundaries)[::2]
        return np.where(ranges.lengths > 0, min_keys, NO_EXAMPLE)

    def _find_ranges(
        self, keys: NDArray[np.int64], ids: NDArray[np.integer], nodes: Nodes
    ) -> KeyRanges:
        offsets = ids.astype(np.int64) * self.tree.tip_count
        return KeyRanges(
            starts=keys.searchsorted(offsets + self.tip_ranges.starts[nodes]),
            ends=keys.searchsorted(offsets + self.tip_ranges.ends[nodes]),
        )


def build_state_index(
    tree: Tree,
    *,
    characters: NDArray[np.integer],
    values: NDArray[np.integer],
    language_indices: NDArray[np.integer],
    form_indices: NDArray[np.integer],
) -> StateIndex:
    """Index observations, given as parallel arrays. A state is a (character, value) pair.

    If a language has a state in several forms, the first one counts.
    """
    tip_ranges = tree.compute_tip_ranges()
    positions = tip_ranges.starts[language_indices]
    characters = characters.astype(np.int64)
    character_values, states = np.unique(characters << 32 | values, return_inverse=True)
    state_keys, rows = np.unique(states * tree.tip_count + positions, return_index=True)

    character_keys = characters[rows] * tree.tip_count + positions[rows]
    order = character_keys.argsort(kind="stable")
    character_keys = character_keys[order]
    sorted_rows = rows[order]
    depth_ranks = tree.compute_depths()[: tree.tip_count].argsort().argsort()
    return StateIndex(
        tree=tree,
        tip_ranges=tip_ranges,
        observations=Observations(
            characters=characters[sorted_rows],
            languages=language_indices[sorted_rows],
            states=states[sorted_rows],
        ),
        state_values=character_values & LOW_32_BITS,
        state_keys=state_keys,
        form_indices=form_indices[rows],
        example_keys=depth_ranks[language_indices[rows]] << 32 | form_indices[rows],
        character_keys=character_keys[np.diff(character_keys, prepend=-1) > 0],
    )


def _decode_form_indices(example_keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.where(example_keys == NO_EXAMPLE, NONE, example_keys & LOW_32_BITS)
