"""Node ages of one family with credible intervals, and cross-validation of its calibrations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...config.clock import CLOCK_PARAMETERS, ClockParameters
from ...util.parallel import create_thread_pool
from ..tree import Tree
from .bounds import (
    AgeBounds,
    NodeCalibration,
    build_age_bounds,
    can_set_time_scale,
    get_calibrated_node,
    propagate_age_bounds,
)
from .branches import BranchEstimates
from .density import EXPONENT, RATE_SHAPE, TREE_LENGTH, ChainState, ClockModel
from .sampler import Workspace, run_chain

# Initial ages keep this fraction of their feasible range away from both of its ends.
INITIAL_MARGIN = 0.02


class AgeEstimates(NamedTuple):
    """Posterior medians and equal-tailed intervals in years, of shape (node_count,)."""

    ages: NDArray[np.float64]
    min_ages: NDArray[np.float64]
    max_ages: NDArray[np.float64]
    root_probability: float  # of the input tree's root branch


class AgePrediction(NamedTuple):
    age: float
    min_age: float
    max_age: float


@dataclass(frozen=True, kw_only=True)
class DatingProblem:
    """One family, whose calibrations must not contradict each other."""

    branches: BranchEstimates
    calibrations: Sequence[NodeCalibration]
    # (node_count,): whether the root may move to a node's branch. It enters no calibrated clade.
    is_root_allowed: NDArray[np.bool_]
    seed: int = 0
    parameters: ClockParameters = CLOCK_PARAMETERS


def estimate_ages(problem: DatingProblem) -> AgeEstimates:
    """Sample the posterior. The calibrations must pass `can_set_time_scale`."""
    parameters = problem.parameters
    tree = problem.branches.tree
    bounds = build_age_bounds(tree, problem.calibrations)
    bounds = bounds._replace(max_ages=bounds.max_ages.clip(max=parameters.max_age))
    model = _build_model(problem, bounds)
    state = _initialize_state(problem, model, bounds)
    sweep_count = max(parameters.sweep_budget // tree.tip_count, parameters.min_sweep_count)
    sweep_count = min(sweep_count, parameters.max_sweep_count)
    clade_ages = np.empty((sweep_count, len(tree)), np.float32)
    root_branches = np.empty(sweep_count, np.int64)
    workspace = Workspace(np.empty(len(tree), np.int64), *np.empty((3, len(tree))))
    run_chain(model, state, workspace, problem.seed % 2**32, clade_ages, root_branches)

    burn_in_count = int(parameters.burn_in_fraction * sweep_count)
    tail_mass = (1 - parameters.interval_mass) / 2
    quantiles = np.quantile(clade_ages[burn_in_count:], [0.5, tail_mass, 1 - tail_mass], axis=0)
    for calibration in problem.calibrations:
        quantiles[:, calibration.node] = quantiles[:, get_calibrated_node(tree, calibration)]
    ages, min_ages, max_ages = quantiles.astype(float)
    is_input_root = root_branches[burn_in_count:] == tree.find_root_children()[0]
    return AgeEstimates(
        ages=ages,
        min_ages=min_ages,
        max_ages=max_ages,
        root_probability=float(is_input_root.mean()),
    )


def cross_validate_calibrations(problem: DatingProblem) -> list[AgePrediction | None]:
    """Predict each calibration's age from the others, or None where they set no time scale.

    Only the bounds are left out: a clade stays a clade, and an ancestor stays an ancestor.
    """
    parameters = replace(
        problem.parameters,
        sweep_budget=problem.parameters.cross_validation_sweep_budget // len(problem.calibrations),
        min_sweep_count=problem.parameters.min_cross_validation_sweep_count,
        max_sweep_count=problem.parameters.max_cross_validation_sweep_count,
    )

    def predict_age(index: int) -> AgePrediction | None:
        calibrations = list(problem.calibrations)
        omitted = calibrations[index] = calibrations[index]._replace(min_age=0.0, max_age=np.inf)
        if not can_set_time_scale(calibrations):
            return None
        result = estimate_ages(replace(problem, calibrations=calibrations, parameters=parameters))
        return AgePrediction(
            age=result.ages[omitted.node],
            min_age=result.min_ages[omitted.node],
            max_age=result.max_ages[omitted.node],
        )

    with create_thread_pool() as pool:
        return list(pool.map(predict_age, range(len(problem.calibrations))))


def _build_model(problem: DatingProblem, bounds: AgeBounds) -> ClockModel:
    branches = problem.branches
    parameters = problem.parameters
    tree = branches.tree
    root_children = tree.find_root_children()
    input_branches = np.arange(len(tree))
    input_branches[root_children] = root_children[0]

    counts_per_unit = branches.counts_per_unit.copy()
    is_calibrated = np.zeros(len(tree), bool)
    root_weights = problem.is_root_allowed.astype(float)
    for calibration in problem.calibrations:
        node = get_calibrated_node(tree, calibration)
        root_weights[tree.parents == node] = 0
        is_calibrated[node] |= bounds.min_ages[node] > 0 or calibration.max_age < np.inf
        if calibration.is_ancestor and node == tree.root:
            root_weights[:] = 0
        elif calibration.is_ancestor:
            # Its branch lasts no time, so its length reflects only the peculiarities of its source.
            counts_per_unit[calibration.node] = 0
    root_weights[root_children] = parameters.root_odds

    height = tree.compute_depths()[: tree.tip_count].mean()
    drift_variances = (branches.lengths + branches.pseudocount) / height
    stated_ages = [
        age
        for calibration in problem.calibrations
        for age in (calibration.min_age, calibration.max_age)
        if 0 < age < np.inf
    ]
    old_tip_count = sum(
        row.node < tree.tip_count and row.max_age > 0 and not row.is_ancestor
        for row in problem.calibrations
    )
    return ClockModel(
        change_counts=branches.lengths * counts_per_unit,
        counts_per_unit=counts_per_unit,
        drift_precisions=1 / (drift_variances * parameters.rate_drift_sd**2),
        input_branches=input_branches,
        min_ages=bounds.min_ages,
        max_ages=bounds.max_ages,
        is_calibrated=is_calibrated,
        reference_age=float(np.exp(np.log(stated_ages).mean())),
        event_count=tree.tip_count - 1 + parameters.old_tip_weight * old_tip_count,
        exponent_sd=parameters.exponent_sd,
        min_rate_shape=parameters.min_rate_shape,
        max_rate_shape=parameters.max_rate_shape,
        root_weights=root_weights,
    )


def _initialize_state(problem: DatingProblem, model: ClockModel, bounds: AgeBounds) -> ChainState:
    tree = problem.branches.tree
    ages = _initialize_ages(tree, model, propagate_age_bounds(tree, bounds))
    tree_length = (ages[tree.parents[:-1]] - ages[:-1]).sum()
    rate = tree.branch_lengths[:-1].sum() / tree_length * model.reference_age
    scalars = np.empty(3)
    scalars[EXPONENT] = 1
    scalars[RATE_SHAPE] = np.sqrt(model.min_rate_shape * model.max_rate_shape)
    scalars[TREE_LENGTH] = tree_length
    return ChainState(
        parents=tree.parents.astype(np.int64),
        children=np.array([pair or [-1, -1] for pair in tree.list_children()], np.int64),
        branches=model.input_branches.copy(),
        ages=ages,
        clock_times=ages / model.reference_age,
        log_rates=np.full(len(tree), np.log(rate)),
        scalars=scalars,
    )


def _initialize_ages(tree: Tree, model: ClockModel, bounds: AgeBounds) -> NDArray[np.float64]:
    """Choose ages within the propagated `bounds`, close to those of a strict clock."""
    depths = tree.compute_depths()
    heights = tree.sum_over_clades(depths[: tree.tip_count]) / tree.count_clade_tips() - depths
    is_informative = model.is_calibrated & (heights > 0) & (model.min_ages > 0)
    years_per_unit = 2 * bounds.min_ages[tree.root] / heights[tree.root]
    if is_informative.any():
        years_per_unit = np.median(model.min_ages[is_informative] / heights[is_informative])

    ages = np.empty(len(tree))
    for node in reversed(range(len(tree))):
        lower = bounds.min_ages[node]
        upper = bounds.max_ages[node]
        if node < tree.root:
            upper = min(upper, ages[tree.parents[node]])
        margin = INITIAL_MARGIN * min(upper - lower, model.reference_age)
        ages[node] = np.clip(heights[node] * years_per_unit, lower + margin, upper - margin)
    return ages
