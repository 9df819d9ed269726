"""Sound laws: the regular part of the changes on each branch, with conditions and order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import bdtrc

from ..alignment.tokens import BOUNDARY, GAP
from ..phylo.tree import Tree
from ..util.arrays import split_indices_by_group
from .conditions import ConditionFit, ConditionSearch, match_condition
from .histories import Transitions
from .inventory import WORD_EDGE, Mask
from .lattice import Floats
from .results import Condition
from .sites import CognateSites, Indices
from .witnesses import OutsideStates, Witnesses


@dataclass(frozen=True)
class RegularChange:
    """A sound law in terms of states and of rows of the transitions."""

    node: int
    source: int
    target: int
    condition: Condition
    supporting_rows: Indices
    exception_rows: Indices


class _SetCounts(NamedTuple):
    supporting: int  # cognate sets with the change
    total: int  # those, and the sets with an exception


class LawSearch:
    """Finds the sound laws of one history, on the branches of the nodes that `has_laws` marks."""

    def __init__(
        self,
        transitions: Transitions,
        sites: CognateSites,
        tree: Tree,
        *,
        conditions: ConditionSearch,
        has_laws: Mask,
    ) -> None:
        self.transitions, self.sites, self.conditions = transitions, sites, conditions
        self._witnesses = Witnesses(sites, tree)
        self._node_rows = {
            int(transitions.nodes[rows[0]]): rows
            for rows in split_indices_by_group(transitions.nodes)
            if len(rows) and has_laws[transitions.nodes[rows[0]]]
        }

    def find_all_changes(self) -> list[RegularChange]:
        """Return the laws from the root down; those of one source in their order of application."""
        changes: list[RegularChange] = []
        for branch in map(self._create_branch_search, reversed(self._node_rows)):
            for source in branch.list_changing_sources():
                changes += branch.iter_changes(source)
        return changes

    def find_source_changes(self, node: int, source: int) -> list[RegularChange]:
        if node not in self._node_rows:
            return []
        return list(self._create_branch_search(node).iter_changes(source))

    def _create_branch_search(self, node: int) -> _BranchSearch:
        return _BranchSearch(
            self.transitions, self.sites, self._node_rows[node], self.conditions, self._witnesses
        )


class _BranchSearch:
    """Builds a decision list for each source segment of one branch.

    Its row indices refer to the branch's own arrays.
    """

    def __init__(
        self,
        transitions: Transitions,
        sites: CognateSites,
        rows: Indices,
        search: ConditionSearch,
        witnesses: Witnesses,
    ) -> None:
        self.sites, self.search, self.witnesses = sites, search, witnesses
        self.parameters, self.transition_rows = search.parameters, rows
        self.node = int(transitions.nodes[rows[0]])
        self.sources, self.targets = transitions.sources[rows], transitions.targets[rows]
        self.site_indices = transitions.sites[rows]
        self.set_indices = sites.site_sets[self.site_indices]
        self.neighbors = transitions.neighbors.select_rows(rows)
        self.source_kinds = sites.inventory.kinds[self.sources]
        self.is_in_use = np.bincount(self.sources, minlength=len(sites.inventory)) > 0
        self.is_in_use[[WORD_EDGE, BOUNDARY]] = True

    def list_changing_sources(self) -> list[int]:
        """List the sources that have some other target often enough for a law."""
        state_count = len(self.sites.inventory)
        keys = (self.sources * state_count + self.targets)[self.sources != self.targets]
        keys, counts = np.unique(keys, return_counts=True)
        return np.unique(keys[counts >= self.parameters.min_set_count] // state_count).tolist()

    def iter_changes(self, source: int) -> Iterator[RegularChange]:
        """Yield the laws for one source, best first. Each law removes the rows that it covers."""
        rows = np.flatnonzero(self.sources == source)
        is_control = self.source_kinds == self.sites.inventory.kinds[source]
        is_control &= (self.sources != source) | (source == GAP)
        control_counts = np.bincount(self.targets[is_control], minlength=len(self.is_in_use))
        chances = _estimate_rate(control_counts, np.count_nonzero(is_control))
        while len(rows):
            targets = self.targets[rows]
            fits = self._fit_laws(rows, source, chances)
            if not fits:
                return
            target = max(fits, key=lambda key: fits[key].gain)
            fit, is_changed = fits[target], targets == target
            yield RegularChange(
                node=self.node,
                source=source,
                target=target,
                condition=fit.condition,
                supporting_rows=self.transition_rows[rows[fit.is_inside & is_changed]],
                exception_rows=self.transition_rows[rows[fit.is_inside & ~is_changed]],
            )
            rows = rows[~fit.is_inside]

    def _fit_laws(self, rows: Indices, source: int, chances: Floats) -> dict[int, ConditionFit]:
        """For each target, find a significant conditioned law, or else an unconditioned one.

        `chances` has the rate at which the branch's other sources have each target.
        """
        parameters, targets, fits = self.parameters, self.targets[rows], {}
        counts = np.bincount(targets, minlength=len(chances))
        counts[source] = 0
        # No law can do better than one that covers the changed rows alone.
        [frequent] = (counts >= parameters.min_set_count).nonzero()
        best_p_values = chances[frequent] ** counts[frequent]
        may_have_condition = best_p_values <= self._get_max_p_value(parameters.class_cost)
        if may_have_condition.any():
            table = self.search.tabulate_contexts(
                self.neighbors.select_rows(rows),
                is_vowel=self.sites.inventory.classes.vowel[source],
            )
        set_count = _count_distinct(self.set_indices[rows])
        unconditioned = ConditionFit(Condition(), np.ones(len(rows), bool), gain=0, cost=0)
        for target, is_searched in zip(frequent.tolist(), may_have_condition.tolist()):
            is_changed, candidates = targets == target, []
            if is_searched:
                candidates += [
                    self.search.find_condition(table, is_changed, is_in_use=self.is_in_use)
                ]
            if counts[target] > parameters.min_regularity * set_count:
                candidates += [unconditioned]
            for fit in filter(None, candidates):
                count, total = self._count_sets(rows[fit.is_inside], is_changed[fit.is_inside])
                if (
                    count >= parameters.min_set_count
                    and count > parameters.min_regularity * total
                    and bdtrc(count - 1, total, chances[target]) <= self._get_max_p_value(fit.cost)
                    and self._is_attested(fit, source, target)
                ):
                    fits[target] = fit
                    break
        return fits

    def _get_max_p_value(self, cost: float) -> float:
        """Correct the threshold for the number of conditions that cost as much."""
        return self.parameters.max_chance_probability * math.exp(-cost)

    def _is_attested(self, fit: ConditionFit, source: int, target: int) -> bool:
        """Test the law again, on the sites at which languages outside the branch have the source.

        An inferred source may be a mere guess from the target, and is then no evidence.
        """
        if source == GAP:
            return True
        positions, states = self._outside_segments
        if not len(states):
            return True
        row_count = len(self.sources)
        is_witness = states == self.sites.canonical_states[source]
        is_attested = (
            np.bincount(positions[is_witness], minlength=row_count) > self._min_witness_counts
        )
        is_comparable = self.source_kinds == self.sites.inventory.kinds[source]
        is_target = self.targets == target
        rows = np.flatnonzero(is_comparable & is_attested)
        neighbors = self.neighbors.select_rows(rows)
        rows = rows[match_condition(fit.condition, neighbors, self.sites.inventory.names)]
        count, total = self._count_sets(rows, is_target[rows])
        is_hit = is_target[is_comparable & ~is_attested]
        chance = _estimate_rate(np.count_nonzero(is_hit), len(is_hit))
        return count > 0 and bdtrc(count - 1, total, chance) <= self._get_max_p_value(fit.cost)

    def _count_sets(self, rows: Indices, is_changed: Mask) -> _SetCounts:
        sets = self.set_indices[rows]
        count = _count_distinct(sets[is_changed])
        return _SetCounts(count, count + _count_distinct(sets[~is_changed]))

    @cached_property
    def _min_witness_counts(self) -> NDArray[np.floating]:
        counts = np.bincount(self._outside_segments.site_positions, minlength=len(self.sources))
        return self.parameters.min_witness_fraction * counts

    @cached_property
    def _outside_segments(self) -> OutsideStates:
        rows = np.flatnonzero(self.sources != GAP)
        positions, states = self.witnesses.find_outside_states(self.node, self.site_indices[rows])
        return OutsideStates(rows[positions[states != GAP]], states[states != GAP])


def _count_distinct(values: Indices) -> int:
    values = np.sort(values)
    return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))


def _estimate_rate(hit_counts: ArrayLike, total: int | np.integer) -> Floats:
    """Estimate rates by Laplace's rule of succession."""
    return np.add(hit_counts, 1) / (total + 2)
