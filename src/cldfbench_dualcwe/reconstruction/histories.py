"""The most probable state of every site at every node, given the proto-forms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from ..alignment.tokens import BOUNDARY, GAP
from ..config.sound_change import SoundChangeModelParameters
from ..phylo.tree import Tree
from .conditions import Neighbors
from .inventory import ABSENT, FIRST_SEGMENT, WORD_EDGE
from .lattice import Lattice
from .model import KnownStates, SoundChangeModel
from .naturalness import NaturalnessPrior
from .protoforms import keep_largest
from .sites import CognateSites, Indices, find_adjacent_indices


@dataclass(frozen=True)
class Transitions:
    """What became of each segment on each branch, and of each juncture between two segments.

    A juncture has the source GAP, and as its target the inserted segment or GAP. Morphemes that
    were gained or lost whole are left out.
    """

    nodes: Indices
    sites: Indices
    sources: Indices
    targets: Indices
    neighbors: Neighbors  # at the upper end of the branch


def infer_transitions(
    sites: CognateSites,
    tree: Tree,
    prior: NaturalnessPrior,
    *,
    set_nodes: Indices,
    proto_states: Indices,
    parameters: SoundChangeModelParameters,
) -> Transitions:
    """Fit the model with each set's proto-form fixed at its node, and decode the other nodes."""
    nodes, entry_sites, sources, targets = _decode_branches(
        sites, tree, prior, set_nodes=set_nodes, proto_states=proto_states, parameters=parameters
    )
    words = np.cumsum(np.diff(nodes * len(sites) + sites.site_sets[entry_sites], prepend=-1) != 0)
    neighbors = _find_neighbors(sites, entry_sites, words, sources)

    changes = np.flatnonzero((sources >= FIRST_SEGMENT) & (targets != ABSENT))
    junctures = _list_junctures(sites, entry_sites, words, sources, targets, neighbors)
    all_rows = np.append(changes, junctures.rows)
    return Transitions(
        nodes=nodes[all_rows],
        sites=entry_sites[all_rows],
        sources=np.append(sources[changes], np.full(len(junctures.rows), GAP)),
        targets=np.append(targets[changes], junctures.targets),
        neighbors=Neighbors(*map(np.append, neighbors.select_rows(changes), junctures.neighbors)),
    )


class _BranchStates(NamedTuple):
    """The states at both ends of each branch, sorted by node and site."""

    nodes: Indices
    sites: Indices
    sources: Indices
    targets: Indices


def _decode_branches(
    sites: CognateSites,
    tree: Tree,
    prior: NaturalnessPrior,
    *,
    set_nodes: Indices,
    proto_states: Indices,
    parameters: SoundChangeModelParameters,
) -> _BranchStates:
    site_indices, top_nodes = np.arange(len(sites)), set_nodes[sites.site_sets]
    shared_states = keep_largest(sites.canonical_fractions, 1) + csr_array(
        (np.ones(len(sites)), (site_indices, proto_states)), sites.state_fractions.shape
    )
    lattice = Lattice(tree, sites, top_nodes, shared_states)
    known = KnownStates(lattice.find_entries(top_nodes, site_indices), proto_states)
    states = lattice.decode_states(
        SoundChangeModel(lattice, sites, prior, parameters)
        .fit_transitions(known, parameters.history_iteration_count)
        .fitted
    )
    entries = np.flatnonzero(~lattice.is_top)
    return _BranchStates(
        nodes=lattice.entry_nodes[entries],
        sites=lattice.entry_sites[entries],
        sources=states[lattice.entry_parents[entries]],
        targets=states[entries],
    )


def _find_neighbors(
    sites: CognateSites, entry_sites: Indices, words: Indices, states: Indices
) -> Neighbors:
    """Find the adjacent segments within a morpheme. Tones are skipped."""
    classes = sites.inventory.classes
    is_segment = (classes.vowel | classes.consonant)[states]
    morphemes = words + np.cumsum(sites.follows_boundary[entry_sites])

    def find_state(is_eligible: np.ndarray, step: int) -> Indices:
        in_word = find_adjacent_indices(is_eligible, words, step=step)
        state = np.where(morphemes[in_word] == morphemes, states[in_word], BOUNDARY)
        return np.where(in_word < 0, WORD_EDGE, state)

    return Neighbors(
        find_state(is_segment, -1), find_state(is_segment, 1), find_state(classes.vowel[states], 1)
    )


@dataclass(frozen=True)
class _Junctures:
    rows: Indices  # the inserted segment; or else a segment next to the juncture
    targets: Indices
    neighbors: Neighbors


def _list_junctures(
    sites: CognateSites,
    entry_sites: Indices,
    words: Indices,
    sources: Indices,
    targets: Indices,
    neighbors: Neighbors,
) -> _Junctures:
    """List the juncture after each segment, and before the first segment of each morpheme."""
    classes = sites.inventory.classes
    is_spoken = classes.vowel | classes.consonant
    morphemes = words + np.cumsum(sites.follows_boundary[entry_sites])
    segments = np.flatnonzero(is_spoken[sources] & (targets != ABSENT))
    initials = segments[neighbors.left[segments] < FIRST_SEGMENT]
    rows = np.append(segments, initials)
    left = np.append(sources[segments], neighbors.left[initials])
    right = np.append(neighbors.right[segments], sources[initials])

    # Junctures are looked up by the segment before them, or else by the one after them.
    after_segment, before_segment = np.full((2, len(sources) + 1), -1)
    after_segment[segments] = np.arange(len(segments))
    before_segment[initials] = len(segments) + np.arange(len(initials))
    inserted = np.flatnonzero((sources == GAP) & is_spoken[targets])
    before, after = (
        find_adjacent_indices(is_spoken[sources], morphemes, step=step)[inserted]
        for step in (-1, 1)
    )
    junctures = np.where(before >= 0, after_segment[before], before_segment[after])
    junctures, first = np.unique(junctures, return_index=True)
    inserted, junctures = inserted[first][junctures >= 0], junctures[junctures >= 0]
    juncture_targets = np.full(len(rows), GAP)
    juncture_targets[junctures], rows[junctures] = targets[inserted], inserted
    return _Junctures(rows, juncture_targets, Neighbors(left, right, right))
