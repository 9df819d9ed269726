"""Parameters of the relaxed clock that dates a tree in years."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ClockParameters:
    """The model's priors and the sampler's effort."""

    # A distance d becomes expm1(curvature * d) / curvature. This is the gamma correction for rate
    # variation among concepts; it also discounts the quickly saturating effect of sound change.
    curvature: float = 2.0
    # Change accumulates as age ** exponent. The log of the exponent is normal, with mean 0.
    exponent_sd: float = 0.12
    # Each branch has a gamma-distributed rate of its own, whose shape is log-uniform in this range.
    # The upper bound is low because branch lengths from distances understate the rate variation.
    min_rate_shape: float = 0.5
    max_rate_shape: float = 5.0
    # The log rate also drifts by Brownian motion, with this SD from the root to a tip.
    rate_drift_sd: float = 0.25
    # How much the sampling of an old language counts in the tree prior. A constant sampling rate
    # implies 1, but written records are concentrated in recent times.
    old_tip_weight: float = 0.6
    root_odds: float = 4.0  # the prior weight of the run's root, if any other branch has 1
    # Added to each branch length when variances are estimated, as a fraction of the mean length.
    length_pseudocount: float = 0.1
    replicate_count: int = 60  # of the concepts, for the sampling variance of the branch lengths

    max_age: float = 25_000  # in years; no relationship that words can show is older
    # The root is poorly determined if its interval spans this factor, or comes near `max_age`.
    max_interval_ratio: float = 4.0
    max_determined_age: float = 20_000

    # A chain has `sweep_budget` divided by the number of languages as sweeps, within these bounds.
    sweep_budget: int = 600_000
    min_sweep_count: int = 4000
    max_sweep_count: int = 10_000
    # Likewise for each omitted calibration, but all of a family's share the budget.
    cross_validation_sweep_budget: int = 2_500_000
    min_cross_validation_sweep_count: int = 300
    max_cross_validation_sweep_count: int = 1500
    burn_in_fraction: float = 0.15
    interval_mass: float = 0.95


CLOCK_PARAMETERS = ClockParameters()
