"""Felsenstein's pruning algorithm, against enumeration of all state assignments."""

from itertools import product

import numpy as np
import pytest
from support.trees import generate_random_tree

from cldfbench_dualcwe.phylo.pruning import (
    compute_marginals,
    create_f81_model,
    create_matrix_model,
)

STATE_COUNT = 3


def enumerate_marginals(tree, tip_likelihoods, prior, matrices):
    assignments = np.array([*product(range(STATE_COUNT), repeat=len(tree))])
    probabilities = prior[assignments[:, tree.root]]
    for node, parent in enumerate(tree.parents[:-1]):
        probabilities *= matrices[node, assignments[:, parent], assignments[:, node]]
    for tip, likelihoods in enumerate(tip_likelihoods):
        probabilities *= likelihoods[assignments[:, tip]]
    joint = np.array([np.bincount(states, probabilities) for states in assignments.T])
    return joint / probabilities.sum()


def generate_tip_likelihoods(rng, tip_count):
    """Generate observed states, with an uncertain first tip and a missing last tip."""
    likelihoods = np.eye(STATE_COUNT)[rng.integers(STATE_COUNT, size=tip_count)]
    likelihoods[-1] = 1
    likelihoods[0] = rng.random(STATE_COUNT)
    return likelihoods


@pytest.mark.parametrize("tip_count", range(1, 6))
def test_matrix_marginals_match_enumeration(tip_count):
    rng = np.random.default_rng(tip_count)
    tree = generate_random_tree(rng, tip_count)
    likelihoods = generate_tip_likelihoods(rng, tip_count)
    prior = rng.dirichlet(np.ones(STATE_COUNT))
    matrices = rng.dirichlet(np.ones(STATE_COUNT), (len(tree), STATE_COUNT))
    marginals = compute_marginals(tree, likelihoods, create_matrix_model(prior, matrices))
    assert np.allclose(marginals, enumerate_marginals(tree, likelihoods, prior, matrices))


@pytest.mark.parametrize("tip_count", range(1, 6))
def test_f81_marginals_match_enumeration(tip_count):
    rng = np.random.default_rng(tip_count)
    tree = generate_random_tree(rng, tip_count)
    likelihoods = generate_tip_likelihoods(rng, tip_count)
    prior = rng.dirichlet(np.ones(STATE_COUNT))
    retention = np.exp(-tree.branch_lengths)
    weights = retention[:, None, None]
    matrices = weights * np.eye(STATE_COUNT) + (1 - weights) * prior
    marginals = compute_marginals(tree, likelihoods, create_f81_model(prior, retention))
    assert np.allclose(marginals, enumerate_marginals(tree, likelihoods, prior, matrices))


def test_marginals_equal_prior_without_data():
    tree = generate_random_tree(np.random.default_rng(0), 10)
    prior = np.array([0.2, 0.3, 0.5])
    model = create_f81_model(prior, np.exp(-tree.branch_lengths))
    assert np.allclose(compute_marginals(tree, np.ones((10, STATE_COUNT)), model), prior)


def test_marginals_avoid_underflow_on_large_tree():
    rng = np.random.default_rng(0)
    tree = generate_random_tree(rng, 3000)
    model = create_f81_model(np.full(STATE_COUNT, 1 / STATE_COUNT), np.exp(-tree.branch_lengths))
    marginals = compute_marginals(tree, generate_tip_likelihoods(rng, 3000), model)
    assert np.allclose(marginals.sum(1), 1)


def test_marginals_reject_polytomy():
    tree = generate_random_tree(np.random.default_rng(0), 12, max_children=5)
    model = create_f81_model(np.full(2, 0.5), np.full(len(tree), 0.5))
    with pytest.raises(ValueError, match="binary"):
        compute_marginals(tree, np.ones((12, 2)), model)


def test_marginals_reject_mismatched_model():
    tree = generate_random_tree(np.random.default_rng(0), 4)
    model = create_f81_model(np.full(2, 0.5), np.full(3, 0.5))
    with pytest.raises(ValueError, match="7 branches and 2 states"):
        compute_marginals(tree, np.ones((4, 2)), model)
