"""The relaxed clock on given branch lengths."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import nbinom

from cldfbench_dualcwe.config.clock import CLOCK_PARAMETERS
from cldfbench_dualcwe.phylo.clock.bounds import NodeCalibration
from cldfbench_dualcwe.phylo.clock.branches import BranchEstimates
from cldfbench_dualcwe.phylo.clock.estimation import (
    DatingProblem,
    cross_validate_calibrations,
    estimate_ages,
)
from cldfbench_dualcwe.phylo.newick import parse_newick

COUNTS_PER_UNIT = 50
PSEUDOCOUNT = 0.02
BALANCED_TREE = "(((a:.1,b:.1):.1,(c:.1,d:.1):.1):.2,((e:.1,f:.1):.1,(g:.1,h:.1):.1):.2);"
ROOT = 14


def create_problem(newick_text, calibrations, **parameters):
    [(tree, _)] = parse_newick(newick_text)
    lengths = tree.branch_lengths.copy()
    lengths[tree.find_root_children()] = lengths[tree.find_root_children()].sum()
    branches = BranchEstimates(
        tree=tree,
        lengths=lengths,
        counts_per_unit=np.full(len(tree), float(COUNTS_PER_UNIT)),
        pseudocount=PSEUDOCOUNT,
    )
    return DatingProblem(
        branches=branches,
        calibrations=calibrations,
        is_root_allowed=np.ones(len(tree), bool),
        parameters=replace(CLOCK_PARAMETERS, **{"max_sweep_count": 3000, **parameters}),
    )


def test_sampler_matches_importance_sampling():
    """Integrate the posterior of three tips independently, with an old tip and a moving root."""
    calibrations = [NodeCalibration(4, 800, 1600), NodeCalibration(0, 100, 400)]
    parameters = {"max_sweep_count": 40_000, "exponent_sd": 0.3}
    problem = create_problem("((a:.1,b:.3):.1,c:.3);", calibrations, **parameters)
    parameters = problem.parameters

    rng = np.random.default_rng(0)
    size = 300_000
    lengths = np.array([0.1, 0.3, 0.4])
    is_first_split = np.eye(3, dtype=bool)[rng.integers(3, size=size)]
    tip_ages = np.outer(rng.uniform(100, 400, size), [1, 0, 0])
    root_ages = rng.uniform(800, 1600, (size, 1))
    inner_ages = rng.uniform(0, 1600, (size, 1))
    exponents = rng.lognormal(0, parameters.exponent_sd, (size, 1))
    log_shapes = np.log([parameters.min_rate_shape, parameters.max_rate_shape])
    shapes = np.exp(rng.uniform(*log_shapes, (size, 1)))
    drift_sds = parameters.rate_drift_sd * np.sqrt((lengths + PSEUDOCOUNT) / 0.3)
    log_rates = rng.uniform(-4, 2, (size, 1)) + rng.normal(0, drift_sds, (size, 3)) / 2

    def measure_paths(exponent):
        root, inner, tips = (
            (ages / 1000) ** exponent for ages in (root_ages, inner_ages, tip_ages)
        )
        return np.where(is_first_split, 2 * root - inner, inner) - tips

    is_valid = (inner_ages < root_ages)[:, 0] & (is_first_split | (inner_ages > tip_ages)).all(1)
    means = COUNTS_PER_UNIT * np.exp(log_rates) * np.abs(measure_paths(exponents))
    counts = np.round(COUNTS_PER_UNIT * lengths)
    weights = nbinom.pmf(counts, shapes, shapes / (shapes + means)).prod(1) * is_valid
    weights *= measure_paths(1).sum(1) ** -(2 + parameters.old_tip_weight) * np.where(
        is_first_split[:, 2], parameters.root_odds, 1
    )
    clade_ages = np.where(is_first_split[:, 2], inner_ages[:, 0], root_ages[:, 0])

    result = estimate_ages(problem)
    expected_probability = np.average(is_first_split[:, 2], weights=weights)
    assert result.root_probability == pytest.approx(expected_probability, abs=0.02)
    for node, ages in [(0, tip_ages[:, 0]), (3, clade_ages), (4, root_ages[:, 0])]:
        expected = np.quantile(ages, [0.5, 0.025, 0.975], weights=weights, method="inverted_cdf")
        actual = [result.ages[node], result.min_ages[node], result.max_ages[node]]
        assert actual == pytest.approx(expected.tolist(), abs=20)


def test_exact_calibration_is_kept():
    result = estimate_ages(create_problem(BALANCED_TREE, [NodeCalibration(ROOT, 4000, 4000)]))
    assert result.min_ages[ROOT] == result.max_ages[ROOT] == 4000
    assert result.ages[8:12] == pytest.approx(1000, rel=0.25)
    assert not result.max_ages[:8].any()


def test_intervals_widen_with_calibration_range():
    narrow, wide = (
        estimate_ages(create_problem(BALANCED_TREE, [NodeCalibration(ROOT, *bounds)]))
        for bounds in [(3900, 4100), (1500, 10_000)]
    )
    assert (wide.min_ages[8:] < narrow.min_ages[8:]).all()
    assert (wide.max_ages[8:] > narrow.max_ages[8:]).all()


def test_old_tip_without_temporal_signal_gives_wide_interval():
    """The old language has as long a branch as its living sister."""
    result = estimate_ages(create_problem(BALANCED_TREE, [NodeCalibration(0, 300, 300)]))
    assert result.max_ages[ROOT] > 8 * result.min_ages[ROOT]


def test_root_stays_on_allowed_branches():
    problem = create_problem("((a:.3,b:.3):.01,c:.3);", [NodeCalibration(4, 1000, 1000)])
    assert estimate_ages(problem).root_probability < 0.9
    locked = replace(problem, is_root_allowed=np.array([False, False, True, True, False]))
    assert estimate_ages(locked).root_probability == 1


def test_ancestor_has_age_of_its_parent():
    calibrations = [NodeCalibration(0, 900, 1100, is_ancestor=True)]
    problem = create_problem(BALANCED_TREE, calibrations)
    result = estimate_ages(problem)
    assert 900 < result.ages[0] < 1100
    assert result.ages[0] == result.ages[problem.branches.tree.parents[0]]


def test_cross_validation_ignores_omitted_range():
    calibrations = [NodeCalibration(ROOT, 3900, 4100), NodeCalibration(8, 20, 30)]
    root, clade = cross_validate_calibrations(create_problem(BALANCED_TREE, calibrations))
    assert clade.min_age > 30
    assert clade.min_age < 1000 < clade.max_age
    assert root.max_age < 3900
    assert cross_validate_calibrations(create_problem(BALANCED_TREE, calibrations[:1])) == [None]
