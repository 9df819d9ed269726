"""Felsenstein's pruning over the few states that each site can have at each node.

A family has hundreds of segments, but a site only a handful. The lattice lists them explicitly,
so the cost does not grow with the square of the inventory. Its levels, each sorted by node:

- an *entry* is a site at a node;
- a *slot* is one state of an entry;
- a *row* is an entry with one slot of its parent entry;
- a *cell* is a row with one slot of the row's entry, and so one transition along a branch.

Rows and cells are the most numerous, and are stored and processed by branch, within the CPU cache.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from ..phylo.tree import Tree
from ..util.arrays import find_group_maxima, sort_distinct
from .sites import CognateSites, Indices, expand_ranges

type Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Marginals:
    """Posterior probabilities."""

    slots: Floats
    cells: list[Floats]  # by node


class Branch(NamedTuple):
    """The rows and cells of the branch above one node."""

    entries: slice
    slots: slice
    row_parent_slots: NDArray[np.int32]
    cell_rows: NDArray[np.int32]
    cell_slots: NDArray[np.int32]  # relative to `slots.start`

    def gather_parent_values(self, slot_values: NDArray) -> NDArray:
        """Return the value of each cell's parent slot."""
        return slot_values.take(self.row_parent_slots).take(self.cell_rows)


class Lattice:
    """The states of every site on the subtree that joins its languages to its top node."""

    def __init__(
        self, tree: Tree, sites: CognateSites, top_nodes: Indices, shared_states: csr_array
    ) -> None:
        """A node may have the states attested below it, and the site's `shared_states`.

        `top_nodes` is by site, and `shared_states` of shape (site_count, state_count).
        """
        self.tree, self.site_count, self.state_count = tree, len(sites), len(sites.inventory)
        keys = self._list_slots(sites, top_nodes, shared_states)
        slot_entry_keys, self.slot_states = np.divmod(keys, self.state_count)
        is_first = np.diff(slot_entry_keys, prepend=-1) != 0
        self.entry_slots = np.append(np.flatnonzero(is_first), len(keys))
        self.slot_entries = np.cumsum(is_first) - 1
        self._entry_keys = slot_entry_keys[is_first]
        self.entry_nodes, self.entry_sites = np.divmod(self._entry_keys, self.site_count)
        self.is_top = self.entry_nodes == top_nodes[self.entry_sites]
        parents = self.find_entries(tree.parents[self.entry_nodes], self.entry_sites)
        self.entry_parents = np.where(self.is_top, -1, parents)

        node_entries = np.searchsorted(self.entry_nodes, np.arange(len(tree) + 1)).tolist()
        self.entry_sizes = np.diff(self.entry_slots)
        self.branches = [self._build_branch(slice(*pair)) for pair in pairwise(node_entries)]

    def _build_branch(self, entries: slice) -> Branch:
        slots = slice(*self.entry_slots[[entries.start, entries.stop]].tolist())
        parents = self.entry_parents[entries]
        row_counts = np.where(parents < 0, 0, self.entry_sizes[parents])
        cell_counts = np.repeat(self.entry_sizes[entries], row_counts)
        first_slots = np.repeat(self.entry_slots[entries] - slots.start, row_counts)
        return Branch(
            entries=entries,
            slots=slots,
            row_parent_slots=expand_ranges(self.entry_slots[parents], row_counts).astype(np.int32),
            cell_rows=np.repeat(np.arange(len(cell_counts), dtype=np.int32), cell_counts),
            cell_slots=expand_ranges(first_slots, cell_counts).astype(np.int32),
        )

    def _list_slots(
        self, sites: CognateSites, top_nodes: Indices, shared_states: csr_array
    ) -> Indices:
        """Return the sorted keys `(node * site_count + site) * state_count + state`."""
        observations, state_count = sites.observations, self.state_count
        tips = sites.word_tips[observations.words]
        order = np.argsort(tips, kind="stable")
        offsets = np.searchsorted(tips[order], np.arange(1, self.tree.tip_count))
        keys = np.split((observations.sites * state_count + observations.states)[order], offsets)
        starts, counts = shared_states.indptr, np.diff(shared_states.indptr)
        for children in self.tree.list_children()[self.tree.tip_count :]:
            below = np.concatenate(
                [keys[child][top_nodes[keys[child] // state_count] != child] for child in children]
            )
            present, states = np.divmod(below, state_count)
            below = present * state_count + sites.canonical_states[states]
            present = sort_distinct(present)
            shared = np.repeat(present * state_count, counts[present])
            shared += shared_states.indices[expand_ranges(starts[present], counts[present])]
            keys.append(sort_distinct(np.append(below, shared)))
        stride = self.site_count * state_count
        return np.concatenate([node * stride + part for node, part in enumerate(keys)])

    def find_entries(self, nodes: Indices, sites: Indices) -> Indices:
        """Return the entry of each site at each node. It is meaningless where there is none."""
        return np.searchsorted(self._entry_keys, nodes * self.site_count + sites)

    def gather_entries(self, slot_values: Floats, entries: Indices) -> csr_array:
        """Return the values of `entries` as a matrix of shape (len(entries), state_count)."""
        sizes = self.entry_sizes[entries]
        slots = expand_ranges(self.entry_slots[entries], sizes)
        return csr_array(
            (slot_values[slots], self.slot_states[slots], np.append(0, np.cumsum(sizes))),
            (len(entries), self.state_count),
        )

    def compute_marginals(self, transitions: list[Floats], slot_log_weights: Floats) -> Marginals:
        """Run the upward and the downward pass.

        `transitions` is by node and cell. `slot_log_weights` holds root priors and known states.
        """
        slots, cells = slot_log_weights.copy(), []
        for branch, branch_transitions in zip(self.branches, transitions):
            likelihoods = slots[branch.slots] = self._normalize_entries(slots[branch.slots], branch)
            terms = branch_transitions * likelihoods.take(branch.cell_slots) + 1e-200
            messages = np.bincount(branch.cell_rows, terms)
            cells.append(terms / messages.take(branch.cell_rows))  # given the parent's state
            slots[branch.row_parent_slots] += np.log(messages)

        slots *= self.is_top[self.slot_entries]
        for branch, joint in zip(reversed(self.branches), reversed(cells)):
            joint *= branch.gather_parent_values(slots)
            node_slots = slots[branch.slots]
            node_slots += np.bincount(branch.cell_slots, joint, len(node_slots))
        return Marginals(slots, cells)

    def _normalize_entries(self, log_likelihoods: Floats, branch: Branch) -> Floats:
        """Apply the softmax function to the slots of each entry of a node."""
        maxima = np.full(branch.entries.stop - branch.entries.start, -np.inf)
        if len(maxima) == len(log_likelihoods):  # as at every tip
            return np.ones(len(maxima))
        entries = self.slot_entries[branch.slots] - branch.entries.start
        np.maximum.at(maxima, entries, log_likelihoods)
        likelihoods = np.exp(log_likelihoods - maxima.take(entries))
        return likelihoods / np.bincount(entries, likelihoods).take(entries)

    def decode_states(self, marginals: Marginals) -> Indices:
        """Choose a state for each entry from the top down, given the choice for its parent."""
        is_chosen = np.zeros(len(self.slot_states), bool)
        top_entries = np.flatnonzero(self.is_top)
        sizes = self.entry_sizes[top_entries]
        top_slots = expand_ranges(self.entry_slots[top_entries], sizes)
        offsets = np.append(0, np.cumsum(sizes))
        is_chosen[top_slots[find_group_maxima(marginals.slots[top_slots], offsets)]] = True
        for branch, joint in zip(reversed(self.branches), reversed(marginals.cells)):
            cells = np.flatnonzero(branch.gather_parent_values(is_chosen))
            sizes = self.entry_sizes[branch.entries][~self.is_top[branch.entries]]
            best_cells = cells[find_group_maxima(joint[cells], np.append(0, np.cumsum(sizes)))]
            is_chosen[branch.slots][branch.cell_slots[best_cells]] = True
        return self.slot_states[is_chosen]
