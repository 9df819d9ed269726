"""The model of sound change: each branch has transition probabilities of its own.

They start from the naturalness prior and are estimated by EM. Each site is left out of the counts
that predict it, so that only changes which recur in other words become probable.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..alignment.tokens import GAP
from ..config.sound_change import SoundChangeModelParameters
from ..util.arrays import sort_distinct
from .inventory import ABSENT
from .lattice import Floats, Lattice, Marginals
from .naturalness import ENVIRONMENT_COUNT, ChangeType, NaturalnessPrior, Neighbor, classify_changes
from .sites import CognateSites, Indices

_EXCLUDED_LOG_WEIGHT = -1e4
_POSITION_COUNT = 3  # initial, medial, final
_SOURCE_CLASS_COUNT = 5  # gap, absent morpheme, and the three kinds of segments


@dataclass(frozen=True)
class KnownStates:
    """States that are fixed for some entries of a lattice."""

    entries: Indices
    states: Indices


@dataclass(frozen=True)
class ModelFit:
    # By slot, under the naturalness prior, where each site counts as a single event.
    prior_slots: Floats
    fitted: Marginals
    transitions: list[Floats]


class SoundChangeModel:
    """Estimates the transitions of a lattice.

    Rows with the same branch, source and environment form a *context*, and cells with the same
    context and target an *event*. The prior and the pooled counts are computed once for each event.
    """

    def __init__(
        self,
        lattice: Lattice,
        sites: CognateSites,
        prior: NaturalnessPrior,
        parameters: SoundChangeModelParameters,
    ) -> None:
        self.lattice, self.parameters, state_count = lattice, parameters, lattice.state_count
        context_keys, targets = np.divmod(self._index_events(sites), state_count)
        context_keys, self._event_contexts = np.unique(context_keys, return_inverse=True)
        source_keys, environments = np.divmod(context_keys, ENVIRONMENT_COUNT)
        nodes, sources = np.divmod(source_keys, state_count)
        self._compute_event_prior(prior, nodes, environments, sources, targets)
        is_top = lattice.is_top[lattice.slot_entries]
        self.root_log_weights = is_top * np.log(prior.compute_root_weights())[lattice.slot_states]

        # Counts are pooled by (branch, source) and by (branch, class of the source, position).
        self._event_sources = np.unique(source_keys, return_inverse=True)[1][self._event_contexts]
        change_keys = self._event_sources * state_count + targets
        self._event_changes = np.unique(change_keys, return_inverse=True)[1]
        source_classes = np.select(
            [sources == GAP, sources == ABSENT], [0, 1], 2 + sites.inventory.kinds[sources]
        )
        left, right = np.divmod(environments, len(Neighbor))
        positions = np.select([right == Neighbor.EDGE, left == Neighbor.EDGE], [2, 0], 1)
        groups = nodes * _SOURCE_CLASS_COUNT + source_classes
        self._context_groups = groups * _POSITION_COUNT + positions
        self._event_groups = self._context_groups[self._event_contexts] * len(ChangeType)
        self._event_groups += classify_changes(sources[self._event_contexts], targets)

    def _index_events(self, sites: CognateSites) -> Indices:
        """Number each branch's events. Return sorted keys (node, source, environment, target)."""
        lattice, state_count = self.lattice, self.lattice.state_count
        slot_environments = sites.environments[lattice.entry_sites][lattice.slot_entries]
        slot_keys = (lattice.slot_states * ENVIRONMENT_COUNT + slot_environments) * state_count
        event_indices = np.empty(ENVIRONMENT_COUNT * state_count**2, np.int32)
        self._cell_events: list[NDArray[np.int32]] = []
        node_keys = []
        for node, branch in enumerate(lattice.branches):
            targets = lattice.slot_states[branch.slots].take(branch.cell_slots)
            cell_keys = branch.gather_parent_values(slot_keys) + targets
            keys = sort_distinct(cell_keys)
            event_indices[keys] = np.arange(len(keys))
            self._cell_events.append(event_indices.take(cell_keys))
            node_keys.append(node * len(event_indices) + keys)
        offsets = np.cumsum([0, *map(len, node_keys)]).tolist()
        self._node_events = [slice(*pair) for pair in pairwise(offsets)]
        return np.concatenate(node_keys)

    def _compute_event_prior(
        self,
        prior: NaturalnessPrior,
        nodes: Indices,
        environments: Indices,
        sources: Indices,
        targets: Indices,
    ) -> None:
        """On a branch of length t, a change has the odds t * rate against no change.

        `targets` is by event, and the other arrays are by context.
        """
        tree, contexts = self.lattice.tree, self._event_contexts
        is_tip = np.arange(len(tree)) < tree.tip_count
        lengths = tree.branch_lengths + np.where(is_tip, self.parameters.tip_length_offset, 1e-3)
        lengths = self.parameters.rate_scale * lengths[nodes]
        type_odds = np.ones((len(ChangeType), len(sources)))
        type_odds[1:] = prior.type_rates[:, environments, sources] * lengths
        normalizers = type_odds.sum(axis=0)
        rates = prior.rates[environments[contexts], sources[contexts], targets]
        odds = np.where(sources[contexts] == targets, 1, rates * lengths[contexts])
        self._event_prior = odds / normalizers[contexts]
        self._type_probabilities = type_odds / normalizers

    def list_prior_transitions(self) -> list[Floats]:
        return [
            self._event_prior[events].take(cell_events)
            for events, cell_events in zip(self._node_events, self._cell_events)
        ]

    def fit_transitions(self, known: KnownStates, iteration_count: int) -> ModelFit:
        """Estimate the transitions, with the states of some entries fixed."""
        lattice, log_weights = self.lattice, self.root_log_weights.copy()
        entry_states = np.full(len(lattice.entry_sites), -1)
        entry_states[known.entries] = known.states
        required = entry_states[lattice.slot_entries]
        log_weights[(required >= 0) & (required != lattice.slot_states)] = _EXCLUDED_LOG_WEIGHT
        transitions = self.list_prior_transitions()
        marginals = lattice.compute_marginals(transitions, log_weights)
        prior_slots = marginals.slots
        for _ in range(iteration_count):
            self._update_transitions(transitions, marginals)
            del marginals  # lowers the peak memory
            marginals = lattice.compute_marginals(transitions, log_weights)
        return ModelFit(prior_slots, marginals, transitions)

    def _update_transitions(self, transitions: list[Floats], marginals: Marginals) -> None:
        """Overwrite `transitions` with the leave-one-out estimates from `marginals`."""
        counts = np.concatenate(list(map(np.bincount, self._cell_events, marginals.cells)))
        base, pseudocount = self._rescale_prior(counts), self.parameters.transition_pseudocount
        change_counts = _sum_groups(self._event_changes, counts) + pseudocount * base
        source_counts = _sum_groups(self._event_sources, counts) + pseudocount
        irregular_fraction = self.parameters.irregular_fraction
        for node, branch in enumerate(self.lattice.branches):
            events, cell_events = self._node_events[node], self._cell_events[node].astype(np.intp)
            row_counts = branch.gather_parent_values(marginals.slots)
            regular = change_counts[events].take(cell_events) - marginals.cells[node]
            regular /= source_counts[events].take(cell_events) - row_counts
            irregular = base[events].take(cell_events)
            transitions[node] = regular + irregular_fraction * (irregular - regular)

    def _rescale_prior(self, event_counts: Floats) -> Floats:
        """Scale the prior by each branch's observed over expected count of each ChangeType.

        A branch that loses final vowels so becomes likely to lose a rare final vowel too.
        """
        groups, counts = self._context_groups, np.bincount(self._event_contexts, event_counts)
        expected = np.stack([np.bincount(groups, counts * p) for p in self._type_probabilities], 1)
        observed = np.bincount(self._event_groups, event_counts, expected.size)
        pseudocount = self.parameters.rate_pseudocount
        ratios = (observed.reshape(expected.shape) + pseudocount) / (expected + pseudocount)
        normalizers = np.einsum("ct,tc->c", ratios.take(groups, 0), self._type_probabilities)
        scaled = self._event_prior * ratios.take(self._event_groups)
        return scaled / normalizers[self._event_contexts]


def _sum_groups(groups: Indices, values: Floats) -> Floats:
    """For each value, sum all values of its group."""
    return np.bincount(groups, values)[groups]
