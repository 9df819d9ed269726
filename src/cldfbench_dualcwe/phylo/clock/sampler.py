"""A Metropolis-Hastings sampler for the relaxed clock.

The topology is fixed, except that the root may move from branch to branch.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...util.jit import compile_kernel, compile_subroutine
from .density import (
    EXPONENT,
    IMPOSSIBLE,
    RATE_SHAPE,
    TREE_LENGTH,
    ChainState,
    ClockModel,
    LocalDensity,
    compute_local_density,
    compute_shape_normalizer,
    compute_tree_prior_ratio,
)

CLADE_MOVE_PROBABILITY = 0.3  # for each node and sweep
GLOBAL_MOVES_PER_SWEEP = 2
SHAPE_STEP = 0.5
# Step sizes on the log scale are log-uniform in this range, so that none needs tuning.
MIN_STEP = 0.015
MAX_STEP = 0.4


class Workspace(NamedTuple):
    """The nodes that a move affects, and their values before it. All have shape (node_count,)."""

    nodes: NDArray[np.int64]
    ages: NDArray[np.float64]
    clock_times: NDArray[np.float64]
    log_rates: NDArray[np.float64]


@compile_kernel(fastmath=True, error_model="numpy")
def run_chain(
    model: ClockModel,
    state: ChainState,
    workspace: Workspace,
    seed: int,
    clade_ages: NDArray[np.float32],
    root_branches: NDArray[np.int64],
) -> None:
    """Advance `state`, and record one sample for each sweep.

    `clade_ages`, of shape (sweep_count, node_count), receives the age of the most recent common
    ancestor of each clade of the input tree. `root_branches` receives the branch of the root.
    """
    np.random.seed(seed)
    root = len(state.ages) - 1
    for sweep in range(len(clade_ages)):
        for node in range(root + 1):
            _move_node(model, state, workspace, node)
            if node < root and np.random.random() < CLADE_MOVE_PROBABILITY:
                _move_clade(model, state, workspace, node, 0.0)
        for _ in range(GLOBAL_MOVES_PER_SWEEP):
            _move_clade(model, state, workspace, root, 0.0)
            _move_root(model, state, workspace)
        _move_clade(model, state, workspace, root, _draw_step())
        _move_shape(model, state, workspace)

        # A node that the root has passed lies below another branch than in the input tree. The
        # input tree's clade then has tips on both sides of the root.
        for node in range(root + 1):
            has_passed = state.branches[node] != model.input_branches[node]
            clade_ages[sweep, node] = state.ages[root if has_passed else node]
        root_branches[sweep] = state.branches[state.children[root, 0]]


@compile_subroutine(fastmath=True, error_model="numpy")
def _draw_step() -> float:
    scale = MIN_STEP * math.exp(np.random.random() * math.log(MAX_STEP / MIN_STEP))
    return scale * (4 * np.random.random() - 2)


@compile_subroutine(fastmath=True, error_model="numpy")
def _accept_move(
    model: ClockModel,
    state: ChainState,
    before: LocalDensity,
    after: LocalDensity,
    log_ratio: float,
) -> bool:
    """Apply the Metropolis-Hastings test, and update the tree length if it passes.

    `log_ratio` has the Jacobian, and any terms that are in neither density nor the tree prior.
    """
    if after.log_density <= IMPOSSIBLE:
        return False
    added_duration = after.duration - before.duration
    log_ratio += after.log_density - before.log_density
    log_ratio += compute_tree_prior_ratio(model, state, added_duration)
    if log_ratio < 0 and np.random.random() >= math.exp(log_ratio):
        return False
    state.scalars[TREE_LENGTH] += added_duration
    return True


@compile_subroutine(fastmath=True, error_model="numpy")
def _set_age(model: ClockModel, state: ChainState, node: int, age: float) -> None:
    state.ages[node] = age
    state.clock_times[node] = math.pow(age / model.reference_age, state.scalars[EXPONENT])


@compile_subroutine(fastmath=True, error_model="numpy")
def _collect_clade(state: ChainState, nodes: NDArray[np.int64], node: int, limit: int) -> int:
    """Write up to `limit` nodes of a clade to `nodes` in breadth-first order, and count them."""
    nodes[0] = node
    count = 1
    position = 0
    while position < count < limit:
        if state.children[nodes[position], 0] >= 0:
            nodes[count] = state.children[nodes[position], 0]
            nodes[count + 1] = state.children[nodes[position], 1]
            count += 2
        position += 1
    return count


@compile_subroutine(fastmath=True, error_model="numpy")
def _move_node(model: ClockModel, state: ChainState, workspace: Workspace, node: int) -> None:
    """Propose a new age for one node."""
    if model.min_ages[node] == model.max_ages[node]:
        return
    age = state.ages[node]
    clock_time = state.clock_times[node]
    count = _collect_clade(state, workspace.nodes, node, 3)
    lower = model.min_ages[node]
    for position in range(1, count):
        lower = max(lower, state.ages[workspace.nodes[position]])
    if state.parents[node] < 0:
        log_jacobian = _draw_step()
        new_age = age * math.exp(log_jacobian)
    else:
        log_jacobian = 0.0
        upper = min(model.max_ages[node], state.ages[state.parents[node]])
        new_age = age + (upper - lower) * (np.random.random() - 0.5)
    if new_age <= lower:
        return

    before = compute_local_density(model, state, workspace.nodes, count)
    _set_age(model, state, node, new_age)
    after = compute_local_density(model, state, workspace.nodes, count)
    if not _accept_move(model, state, before, after, log_jacobian):
        state.ages[node] = age
        state.clock_times[node] = clock_time


@compile_subroutine(fastmath=True, error_model="numpy")
def _move_clade(
    model: ClockModel, state: ChainState, workspace: Workspace, top: int, exponent_step: float
) -> None:
    """Propose to scale the rates below `top`, or the ages, or both so that the effects cancel.

    For the root, a non-zero `exponent_step` instead scales the exponent, and transforms the ages so
    that their clock times stay the same. Half of the proposals leave calibrated nodes unchanged.
    """
    nodes = workspace.nodes
    count = _collect_clade(state, nodes, top, len(nodes))
    before = compute_local_density(model, state, nodes, count)
    exponent = state.scalars[EXPONENT]
    age_step = 0.0
    rate_step = 0.0
    if exponent_step == 0:
        kind = np.random.random()
        if kind < 0.3 or count == 1:
            rate_step = _draw_step()
        else:
            age_step = _draw_step()
            rate_step = -age_step * exponent if kind < 0.8 else 0.0
    state.scalars[EXPONENT] = exponent * math.exp(exponent_step)
    power = math.exp(-exponent_step)
    log_ratio = -exponent_step * (2 * math.log(exponent) + exponent_step) / 2 / model.exponent_sd**2

    moves_calibrated = np.random.random() < 0.5
    for position in range(count):
        node = nodes[position]
        age = workspace.ages[node] = state.ages[node]
        workspace.clock_times[node] = state.clock_times[node]
        workspace.log_rates[node] = state.log_rates[node]
        state.log_rates[node] += rate_step
        if age == 0 or (age_step == 0 and exponent_step == 0):
            continue
        is_fixed = state.children[node, 0] < 0 or model.min_ages[node] == model.max_ages[node]
        if not is_fixed and (moves_calibrated or not model.is_calibrated[node]):
            log_factor = age_step + (power - 1) * math.log(age / model.reference_age)
            age *= math.exp(log_factor)
            log_ratio += log_factor - exponent_step
        _set_age(model, state, node, age)

    if not _accept_move(
        model, state, before, compute_local_density(model, state, nodes, count), log_ratio
    ):
        state.scalars[EXPONENT] = exponent
        for position in range(count):
            node = nodes[position]
            state.ages[node] = workspace.ages[node]
            state.clock_times[node] = workspace.clock_times[node]
            state.log_rates[node] = workspace.log_rates[node]


@compile_subroutine(fastmath=True, error_model="numpy")
def _move_shape(model: ClockModel, state: ChainState, workspace: Workspace) -> None:
    """Propose a new shape for the gamma distribution of the branch rates."""
    shape = state.scalars[RATE_SHAPE]
    new_shape = shape * math.exp(SHAPE_STEP * (2 * np.random.random() - 1))
    if not model.min_rate_shape <= new_shape <= model.max_rate_shape:
        return
    nodes = workspace.nodes
    count = _collect_clade(state, nodes, len(nodes) - 1, len(nodes))
    before = compute_local_density(model, state, nodes, count)
    log_ratio = -compute_shape_normalizer(model, state)
    state.scalars[RATE_SHAPE] = new_shape
    log_ratio += compute_shape_normalizer(model, state)
    if not _accept_move(
        model, state, before, compute_local_density(model, state, nodes, count), log_ratio
    ):
        state.scalars[RATE_SHAPE] = shape


@compile_subroutine(fastmath=True, error_model="numpy")
def _move_root(model: ClockModel, state: ChainState, workspace: Workspace) -> None:
    """Propose to move the root past one of its children, onto the branch of a grandchild.

    The child keeps its relative position between the root and the older of its own children.
    """
    root = len(state.ages) - 1
    side = int(2 * np.random.random())
    child_side = int(2 * np.random.random())
    child = state.children[root, side]
    if state.children[child, 0] < 0:
        return
    sibling = state.children[root, 1 - side]
    grandchild = state.children[child, child_side]
    other_age = state.ages[state.children[child, 1 - child_side]]
    root_age = state.ages[root]
    age = state.ages[child]
    span = root_age - max(state.ages[grandchild], other_age)
    new_span = root_age - max(state.ages[sibling], other_age)
    weight = model.root_weights[state.branches[child]]
    new_weight = model.root_weights[state.branches[grandchild]]
    if min(span, new_span, new_weight) <= 0:
        return

    nodes = workspace.nodes
    count = _collect_clade(state, nodes, root, 7)
    before = compute_local_density(model, state, nodes, count)
    log_ratio = math.log(new_span * new_weight / (span * weight))
    _exchange_clades(state, side, child_side)
    _set_age(model, state, child, root_age - (root_age - age) * new_span / span)
    after = compute_local_density(model, state, nodes, count)
    if not _accept_move(model, state, before, after, log_ratio):
        _exchange_clades(state, side, child_side)
        _set_age(model, state, child, age)


@compile_subroutine()
def _exchange_clades(state: ChainState, side: int, child_side: int) -> None:
    """Swap a child of the root's child `side` with the root's other child. It is an involution."""
    root = len(state.ages) - 1
    child = state.children[root, side]
    sibling = state.children[root, 1 - side]
    grandchild = state.children[child, child_side]
    state.children[child, child_side] = sibling
    state.children[root, 1 - side] = grandchild
    state.parents[sibling] = child
    state.parents[grandchild] = root
    state.branches[child] = state.branches[grandchild]
