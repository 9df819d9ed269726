"""The search for the condition of a sound change, by minimum description length."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import betaln

from ..config.sound_change import SoundLawParameters
from .inventory import Mask, SegmentInventory
from .lattice import Floats
from .natural_classes import list_natural_classes
from .results import Condition, Context
from .sites import Indices

MAX_SPELLED_OUT_SEGMENTS = 3  # a natural class with more members is printed by its name


class Neighbors(NamedTuple):
    """The states around each occurrence of a segment."""

    left: Indices
    right: Indices
    next_vowel: Indices

    def select_rows(self, rows: Indices | Mask) -> Neighbors:
        return Neighbors(*(side[rows] for side in self))


@dataclass(frozen=True)
class ConditionFit:
    condition: Condition
    is_inside: Mask  # by occurrence
    gain: float  # nats saved against no condition, after its cost
    cost: float


class _Side(NamedTuple):
    """One side of some occurrences. Its options are "anything", `classes`, and lists of states."""

    name: str  # a field of `Neighbors`
    states: Indices  # the distinct ones
    state_indices: Indices  # by occurrence, into `states`
    totals: Indices  # by distinct state
    classes: Indices  # the natural classes that have some of `states`, but not all
    fixed_matches: Floats  # (1 + len(classes), len(states))
    costs: Floats  # by option


class _SidePair(NamedTuple):
    """The contingency table of the left side and another."""

    side: _Side
    cells: Indices  # by occurrence, into the flattened `totals`
    totals: Indices  # (left states, other states)


class ContextTable(NamedTuple):
    """The contexts of some occurrences of a segment, which all of its changes share."""

    left: _Side
    pairs: list[_SidePair]  # with the right neighbour and, for a vowel, with the next vowel


class _Option(NamedTuple):
    side: _Side
    position: int  # among the options of the side
    matches: Floats  # by distinct state


class _Choice(NamedTuple):
    options: tuple[_Option, _Option]
    is_negated: bool
    gain: float
    cost: float


def match_condition(condition: Condition, neighbors: Neighbors, names: list[str]) -> Mask:
    """Evaluate `Condition.holds_in_context` for each occurrence. `names` is by state."""
    is_match = np.ones(len(neighbors.left), bool)
    for context, states in zip((condition.left, condition.right, condition.next_vowel), neighbors):
        if context:
            is_match &= np.fromiter(map({*context.members}.__contains__, names), bool)[states]
    return is_match != condition.is_negated


class ConditionSearch:
    """Compares conditions by the marginal likelihood of where a change does and does not occur."""

    def __init__(self, inventory: SegmentInventory, parameters: SoundLawParameters) -> None:
        self.inventory, self.parameters = inventory, parameters
        natural_classes = list_natural_classes(inventory)
        self._class_names = list(natural_classes)
        self._class_masks = np.array([*natural_classes.values()])
        # The lists of states, by the rank of a state: the first few together, then each later one
        # alone. The last column stands for all further ranks.
        size = parameters.max_listed_segments
        self._rank_matches = np.vstack([np.tri(size, size + 1), np.eye(size - 1, size + 1, 1)])
        self._list_costs = np.tile(parameters.segment_cost * self._rank_matches.sum(1), 2)

    def tabulate_contexts(self, neighbors: Neighbors, *, is_vowel: bool) -> ContextTable:
        """Count the contexts of some occurrences. Only a vowel may depend on the next vowel."""
        left, *others = map(self._tabulate_side, Neighbors._fields[: 2 + is_vowel], neighbors)
        pairs = []
        for side in others:
            cells = left.state_indices * len(side.states) + side.state_indices
            totals = np.bincount(cells, minlength=len(left.states) * len(side.states))
            pairs.append(_SidePair(side, cells, totals.reshape(len(left.states), -1)))
        return ContextTable(left, pairs)

    def _tabulate_side(self, name: str, occurrences: Indices) -> _Side:
        totals = np.bincount(occurrences)
        [states] = totals.nonzero()
        class_matches = self._class_masks.take(states, axis=1)
        [classes] = (class_matches.sum(axis=1) % len(states)).nonzero()
        fixed_matches = np.ones((1 + len(classes), len(states)))
        fixed_matches[1:] = class_matches[classes]
        costs = np.concatenate(
            [[0] + [self.parameters.class_cost] * len(classes), self._list_costs]
        )
        costs[1:] += self.parameters.next_vowel_cost * (name == "next_vowel")
        state_indices = ((totals > 0).cumsum() - 1).take(occurrences)
        return _Side(name, states, state_indices, totals[states], classes, fixed_matches, costs)

    def find_condition(
        self, table: ContextTable, is_changed: Mask, *, is_in_use: Mask
    ) -> ConditionFit | None:
        """Return the best condition under which the change is regular, if one repays its cost.

        `is_changed` is by occurrence, and `is_in_use` marks the branch's states.
        """
        [changed] = is_changed.nonzero()
        if len(changed) == len(is_changed):
            return None
        choices = filter(None, (self._choose_options(table.left, p, changed) for p in table.pairs))
        if not (choice := max(choices, key=lambda choice: choice.gain, default=None)):
            return None
        contexts: dict[str, Context] = {}
        is_inside = np.ones(len(is_changed), bool)
        for side, position, matches in choice.options:
            if not position:
                continue
            is_inside &= (matches > 0)[side.state_indices]
            name, is_member = "", np.bincount(side.states, matches, len(self.inventory)) > 0
            if position <= len(side.classes):
                class_index = side.classes[position - 1]
                name, is_member = self._class_names[class_index], self._class_masks[class_index]
            contexts[side.name] = self._describe_context(name, is_member, is_in_use)
        condition = Condition(**contexts, is_negated=choice.is_negated)
        return ConditionFit(condition, is_inside != choice.is_negated, choice.gain, choice.cost)

    def _choose_options(self, left: _Side, pair: _SidePair, changed: Indices) -> _Choice | None:
        """Score every option of the left side with every one of the other, and their negations."""
        parameters, total, count = self.parameters, len(pair.cells), len(changed)
        changed_cells = pair.cells[changed]
        cell_counts: Indices = np.bincount(changed_cells, minlength=pair.totals.size)
        min_counts = parameters.min_regularity * pair.totals.take(changed_cells)
        if not (cell_counts[changed_cells] >= min_counts).any():
            return None  # a change that is regular in no cell is regular in no union of cells
        cell_counts = cell_counts.reshape(pair.totals.shape)
        first = self._match_options(left, cell_counts.sum(axis=1), count / total)
        second = self._match_options(pair.side, cell_counts.sum(axis=0), count / total)
        counts, totals = first @ cell_counts @ second.T, first @ pair.totals @ second.T
        counts, totals = np.array([counts, count - counts]), np.array([totals, total - totals])
        is_regular = counts >= np.maximum(
            parameters.min_regularity * totals, parameters.min_set_count
        )
        is_regular &= counts * total > count * totals
        [options] = is_regular.ravel().nonzero()
        if not len(options):
            return None
        negations, rows, columns = np.unravel_index(options, counts.shape)
        counts, totals = counts.take(options), totals.take(options)
        costs = left.costs[rows] + pair.side.costs[columns] + parameters.negation_cost * negations
        gains = (
            compute_log_evidence(counts, totals)
            + compute_log_evidence(count - counts, total - totals)
            - compute_log_evidence(count, total)
            - costs
        )
        best = int(gains.argmax())
        if gains[best] <= 0:
            return None
        row, column = int(rows[best]), int(columns[best])
        return _Choice(
            options=(_Option(left, row, first[row]), _Option(pair.side, column, second[column])),
            is_negated=bool(negations[best]),
            gain=float(gains[best]),
            cost=float(costs[best]),
        )

    def _match_options(self, side: _Side, counts: Indices, rate: float) -> Floats:
        """Return the states of each option. The lists have those that most favour or block."""
        # States are ranked by how far their count is from the overall rate, in standard errors.
        scores = (counts - rate * side.totals) / np.sqrt(side.totals + 2)
        ranks = (-scores).argsort(kind="stable").argsort()
        favouring = np.where(scores > 0, ranks, len(self._rank_matches))
        blocking = np.where(scores < 0, len(ranks) - 1 - ranks, len(self._rank_matches))
        lists = [self._rank_matches.take(part, 1, mode="clip") for part in (favouring, blocking)]
        return np.concatenate([side.fixed_matches, *lists])

    def _describe_context(self, name: str, is_member: Mask, is_in_use: Mask) -> Context:
        """Spell out a list of segments, and a natural class of which the branch has few members."""
        members = tuple(compress(self.inventory.names, (is_member & is_in_use).tolist()))
        if not name or ("[" in name and len(members) <= MAX_SPELLED_OUT_SEGMENTS):
            return Context(", ".join(members), members)
        return Context(name, tuple(compress(self.inventory.names, is_member.tolist())))


def compute_log_evidence(counts: ArrayLike, totals: ArrayLike) -> Floats:
    """Return the log probability of a binary sequence under Jeffreys' prior."""
    successes = np.asarray(counts, float)
    return betaln(successes + 0.5, np.subtract(totals, successes) + 0.5) - np.log(np.pi)
