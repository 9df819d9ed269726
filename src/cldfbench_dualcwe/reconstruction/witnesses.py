"""What the languages outside a branch attest."""

from typing import NamedTuple

import numpy as np

from ..alignment.tokens import GAP
from ..phylo.tree import Tree
from .inventory import ABSENT
from .sites import CognateSites, Indices, expand_ranges


class OutsideStates(NamedTuple):
    """One value for each language outside a branch at each requested site."""

    site_positions: Indices  # among the requested sites
    states: Indices


class Witnesses:
    """Looks up the canonical states at a site. An absent morpheme counts as a gap."""

    def __init__(self, sites: CognateSites, tree: Tree) -> None:
        observations, self._ranges = sites.observations, tree.compute_tip_ranges()
        self._positions = np.argsort(self._ranges.tip_order)[sites.word_tips[observations.words]]
        states = sites.canonical_states[observations.states]
        self._states = np.where(states == ABSENT, GAP, states)
        self._counts = np.bincount(observations.sites)
        self._starts = np.cumsum(self._counts) - self._counts

    def find_outside_states(self, node: int, sites: Indices) -> OutsideStates:
        rows = expand_ranges(self._starts[sites], self._counts[sites])
        positions = self._positions[rows]
        is_outside = (positions < self._ranges.starts[node]) | (
            positions >= self._ranges.ends[node]
        )
        site_positions = np.repeat(np.arange(len(sites)), self._counts[sites])
        return OutsideStates(site_positions[is_outside], self._states[rows[is_outside]])
