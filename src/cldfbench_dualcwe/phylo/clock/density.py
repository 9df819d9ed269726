"""The posterior density of the relaxed clock, as numba subroutines.

The likelihood is approximate: it uses the branch lengths and their sampling variances, and not the
words. A length is an effective count of changes, which is Poisson given the rate. The rate is the
product of a gamma variate for each branch, which is integrated out and makes the count negative
binomial, and of a Brownian motion along the tree.

The prior of the ages is a Yule process in which old languages are sampled like fossils, with
log-uniform rates of birth and of sampling. Without the sampling term, each old language would be
evidence for a low birth rate, and many of them would make a family several times too old.

The two branches of the root are one observation, so that the root can move.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...util.jit import compile_subroutine

# Indices into `ChainState.scalars`.
EXPONENT = 0
RATE_SHAPE = 1
TREE_LENGTH = 2
IMPOSSIBLE = -1e300  # the log density outside the support; finite because of fastmath
MIN_EXPECTED_COUNT = 1e-12


class ClockModel(NamedTuple):
    """The data and priors of one family. Arrays have the shape (node_count,)."""

    # By branch. A branch has the index of the node below it in the input tree.
    change_counts: NDArray[np.float64]
    counts_per_unit: NDArray[np.float64]  # the effective count of a branch of length 1
    drift_precisions: NDArray[np.float64]  # of the difference in log rate between its ends
    root_weights: NDArray[np.float64]  # the prior weight of a root on it; 0 forbids that
    # By node.
    input_branches: NDArray[np.int64]  # the branch above it in the input tree
    min_ages: NDArray[np.float64]
    max_ages: NDArray[np.float64]
    is_calibrated: NDArray[np.bool_]
    reference_age: float  # the age whose clock time is 1 under every exponent
    event_count: float  # of the tree prior: splits, and weighted samplings of old languages
    exponent_sd: float
    min_rate_shape: float
    max_rate_shape: float


class ChainState(NamedTuple):
    """The mutable state of a Markov chain. The root is always the last node."""

    parents: NDArray[np.int64]
    children: NDArray[np.int64]  # (node_count, 2); -1 for a tip
    branches: NDArray[np.int64]  # the index of the branch above each node
    ages: NDArray[np.float64]
    clock_times: NDArray[np.float64]  # (age / reference_age) ** exponent
    log_rates: NDArray[np.float64]
    scalars: NDArray[np.float64]


class LocalDensity(NamedTuple):
    """Sums over some nodes and the branches above them."""

    log_density: float
    duration: float


@compile_subroutine(fastmath=True, error_model="numpy")
def compute_local_density(
    model: ClockModel, state: ChainState, nodes: NDArray[np.int64], node_count: int
) -> LocalDensity:
    """Sum the terms of the first `node_count` of `nodes`, except for the tree prior.

    If they include the root, it must be the first, and they must include both of its children.
    """
    root = len(state.ages) - 1
    shape = state.scalars[RATE_SHAPE]
    log_density = 0.0
    total_duration = 0.0
    for position in range(node_count):
        node = nodes[position]
        if not model.min_ages[node] <= state.ages[node] <= model.max_ages[node]:
            return LocalDensity(IMPOSSIBLE, 0.0)
        if node == root:
            continue
        neighbor = state.parents[node]
        duration = state.ages[neighbor] - state.ages[node]
        if duration < 0:
            return LocalDensity(IMPOSSIBLE, 0.0)
        total_duration += duration
        clock_time = state.clock_times[neighbor] - state.clock_times[node]
        if neighbor == root:
            if nodes[0] == root and node == state.children[root, 1]:
                continue  # its sibling counts the joint branch
            neighbor = state.children[root, 0] + state.children[root, 1] - node
            clock_time += state.clock_times[root] - state.clock_times[neighbor]

        branch = state.branches[node]
        rate = math.exp((state.log_rates[node] + state.log_rates[neighbor]) / 2)
        expected = max(model.counts_per_unit[branch] * rate * clock_time, MIN_EXPECTED_COUNT)
        count = model.change_counts[branch]
        log_density += count * math.log(expected) - (count + shape) * math.log(expected + shape)
        drift = state.log_rates[node] - state.log_rates[neighbor]
        log_density -= model.drift_precisions[branch] * drift * drift / 2
    return LocalDensity(log_density, total_duration)


@compile_subroutine(fastmath=True, error_model="numpy")
def compute_shape_normalizer(model: ClockModel, state: ChainState) -> float:
    """Sum the terms of the negative binomial density that depend on the shape alone."""
    root = len(state.ages) - 1
    shape = state.scalars[RATE_SHAPE]
    total = (root - 1) * (shape * math.log(shape) - math.lgamma(shape))
    for node in range(root):
        if node != state.children[root, 1]:
            total += math.lgamma(model.change_counts[state.branches[node]] + shape)
    return total


@compile_subroutine(fastmath=True, error_model="numpy")
def compute_tree_prior_ratio(model: ClockModel, state: ChainState, added_duration: float) -> float:
    """Compute the log prior ratio for a longer tree, with both rates integrated out."""
    return -model.event_count * math.log1p(added_duration / state.scalars[TREE_LENGTH])
