"""The pairs of words that show a sound law most clearly."""

import numpy as np

from ..phylo.tree import Tree
from .histories import Transitions
from .laws import RegularChange
from .sites import CognateSites, Indices, expand_ranges

EXAMPLE_COUNT = 3
MAX_EXAMINED_SITES = 30


class ExampleSelector:
    """Prefers words that otherwise stay close to their proto-form."""

    def __init__(self, sites: CognateSites, tree: Tree, proto_states: Indices) -> None:
        self.sites, self.ranges, reflexes = sites, tree.compute_tip_ranges(), sites.reflexes
        self.word_positions = np.argsort(self.ranges.tip_order)[sites.word_tips]
        self.reflex_offsets = np.searchsorted(reflexes.sites, np.arange(len(sites) + 1))
        is_changed = sites.canonical_states[reflexes.states] != proto_states[reflexes.sites]
        self.word_costs = np.bincount(reflexes.words, is_changed) / np.bincount(reflexes.words)

    def select_examples(
        self, change: RegularChange, transitions: Transitions
    ) -> tuple[tuple[int, int], ...]:
        """Return forms inside and outside the branch, from different sets. -1 stands for none."""
        sites, site_indices = self.sites, transitions.sites[change.supporting_rows]
        _, first_sites = np.unique(sites.site_sets[site_indices], return_index=True)
        site_indices = site_indices[first_sites[:MAX_EXAMINED_SITES]]
        counts = self.reflex_offsets[site_indices + 1] - self.reflex_offsets[site_indices]
        rows = expand_ranges(self.reflex_offsets[site_indices], counts)
        words, states = sites.reflexes.words[rows], sites.reflexes.states[rows]
        positions = self.word_positions[words]
        is_inside = (positions >= self.ranges.starts[change.node]) & (
            positions < self.ranges.ends[change.node]
        )
        # A word's cost is at most 1, so one with the expected segment always comes first.
        expected = sites.canonical_states[np.where(is_inside, change.target, change.source)]
        costs = self.word_costs[words] + 2 * (sites.canonical_states[states] != expected)
        groups, starts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
        inner, outer = (
            np.lexsort((costs, is_other_side, groups))[starts]
            for is_other_side in (~is_inside, is_inside)
        )
        has_outer = ~is_inside[outer] & (costs[outer] < 2)
        best = np.argsort(costs[inner] + np.where(has_outer, costs[outer], 2), kind="stable")
        inner_forms = sites.word_forms[words[inner]]
        outer_forms = np.where(has_outer, sites.word_forms[words[outer]], -1)
        best = best[:EXAMPLE_COUNT]
        return tuple(zip(inner_forms[best].tolist(), outer_forms[best].tolist()))
