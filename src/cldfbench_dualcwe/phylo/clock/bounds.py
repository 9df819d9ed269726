"""Calibrations as bounds on the ages of a tree's nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...wordlist.calibrations import Calibration
from ..tree import Tree


class NodeCalibration(NamedTuple):
    """A uniform prior for the age of a node, in years."""

    node: int
    min_age: float = 0.0
    max_age: float = np.inf
    is_ancestor: bool = False  # for a tip: whether its parent has the same age

    @classmethod
    def from_calibration(cls, calibration: Calibration, node: int) -> NodeCalibration:
        return cls(
            node=node,
            min_age=calibration.min_age or 0.0,
            max_age=np.inf if calibration.max_age is None else calibration.max_age,
            is_ancestor=bool(calibration.ancestor_of),
        )


class AgeBounds(NamedTuple):
    """Arrays of shape (node_count,). A tip without a calibration has the bounds 0 and 0."""

    min_ages: NDArray[np.float64]
    max_ages: NDArray[np.float64]


class Contradiction(NamedTuple):
    """Two calibrations, by index, of which `inner` has to be the younger but cannot be."""

    inner: int
    outer: int


def get_calibrated_node(tree: Tree, calibration: NodeCalibration) -> int:
    """Return the node whose age is sampled: for an ancestor, that is its parent."""
    return int(tree.parents[calibration.node]) if calibration.is_ancestor else calibration.node


def build_age_bounds(tree: Tree, calibrations: Sequence[NodeCalibration]) -> AgeBounds:
    """Intersect the calibrations of each node. The tip of an ancestor is fixed at its `min_age`."""
    min_ages = np.zeros(len(tree))
    max_ages = np.full(len(tree), np.inf)
    is_living = np.arange(len(tree)) < tree.tip_count
    for calibration in calibrations:
        node = get_calibrated_node(tree, calibration)
        min_ages[node] = max(min_ages[node], calibration.min_age)
        max_ages[node] = min(max_ages[node], calibration.max_age)
        is_living[calibration.node] = False
        if calibration.is_ancestor:
            min_ages[calibration.node] = max_ages[calibration.node] = calibration.min_age
    max_ages[is_living] = 0
    return AgeBounds(min_ages=min_ages, max_ages=max_ages)


def propagate_age_bounds(tree: Tree, bounds: AgeBounds) -> AgeBounds:
    """Tighten `bounds`, so that no node can be older than its parent or younger than a child."""
    min_ages = bounds.min_ages.copy()
    max_ages = bounds.max_ages.copy()
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        min_ages[parent] = max(min_ages[parent], min_ages[node])
    for node in reversed(range(tree.root)):
        max_ages[node] = min(max_ages[node], max_ages[tree.parents[node]])
    return AgeBounds(min_ages=min_ages, max_ages=max_ages)


def find_contradiction(tree: Tree, calibrations: Sequence[NodeCalibration]) -> Contradiction | None:
    """Find two calibrations that no tree with positive branch durations can satisfy."""
    indices_by_node: dict[int, list[int]] = {}
    for index, calibration in enumerate(calibrations):
        indices_by_node.setdefault(get_calibrated_node(tree, calibration), []).append(index)
    for inner, calibration in enumerate(calibrations):
        node = start = get_calibrated_node(tree, calibration)
        while node >= 0:
            for outer in indices_by_node.get(node, []):
                slack = calibrations[outer].max_age - calibration.min_age
                if slack < 0 or (slack == 0 and node != start):
                    return Contradiction(inner=inner, outer=outer)
            node = int(tree.parents[node])
    return None


def can_set_time_scale(calibrations: Sequence[NodeCalibration]) -> bool:
    """Test for a lower bound above 0, and an upper bound on anything but a living language."""
    return any(calibration.min_age > 0 for calibration in calibrations) and any(
        0 < calibration.max_age < np.inf for calibration in calibrations
    )
