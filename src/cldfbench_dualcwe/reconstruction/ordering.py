"""The relative chronology of the sound laws on one branch."""

import numpy as np

from ..alignment.tokens import GAP
from ..util.arrays import split_indices_by_group
from .conditions import match_condition
from .histories import Transitions
from .laws import RegularChange


def find_relative_order(
    changes: list[RegularChange], transitions: Transitions, names: list[str], min_count: int
) -> list[tuple[int, ...]]:
    """For each change, list those on its branch that must have followed it.

    A precedes B if B creates A's source and that source does not undergo A (counterfeeding), or if
    B destroys the condition of A in `min_count` words that did undergo A (counterbleeding).
    """
    successors: list[set[int]] = [set() for _ in changes]
    for indices in split_indices_by_group(np.array([change.node for change in changes], int)):
        for first in indices.tolist():
            for second in indices.tolist():
                earlier, later = changes[first], changes[second]
                if earlier.source != later.source and (
                    _is_counterfeeding(earlier, later, transitions, names, min_count)
                    or _is_counterbleeding(earlier, later, transitions, names, min_count)
                ):
                    successors[first].add(second)
    # Evidence for both orders, as in a flip of two segments, shows neither.
    return [
        tuple(sorted(second for second in seconds if first not in successors[second]))
        for first, seconds in enumerate(successors)
    ]


def _is_counterfeeding(
    earlier: RegularChange,
    later: RegularChange,
    transitions: Transitions,
    names: list[str],
    min_count: int,
) -> bool:
    if later.target != earlier.source or earlier.source == GAP:
        return False
    neighbors = transitions.neighbors.select_rows(later.supporting_rows)
    return bool(match_condition(earlier.condition, neighbors, names).sum() >= min_count)


def _is_counterbleeding(
    earlier: RegularChange,
    later: RegularChange,
    transitions: Transitions,
    names: list[str],
    min_count: int,
) -> bool:
    if not earlier.condition or earlier.condition.is_negated or later.source == GAP:
        return False
    rows, changed_sites = earlier.supporting_rows, transitions.sites[later.supporting_rows]
    sides = zip((earlier.condition.left, earlier.condition.right), transitions.neighbors, (-1, 1))
    for context, states, step in sides:
        if (
            context
            and names[later.source] in context.members
            and names[later.target] not in context.members
        ):
            is_destroyed = np.isin(transitions.sites[rows] + step, changed_sites)
            if np.sum(is_destroyed & (states[rows] == later.source)) >= min_count:
                return True
    return False
