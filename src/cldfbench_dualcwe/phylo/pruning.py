"""Felsenstein's pruning algorithm and marginal state posteriors on a binary tree.

`compute_marginals` takes a `Tree`. Other numba kernels can call its two passes directly. numba
does not track dependencies between files, so delete their cache after changing this module.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.arrays import Array3D, Matrix
from ..util.jit import compile_subroutine
from .tree import Tree

NO_CHILD = -1


class TransitionModel(NamedTuple):
    """The transition probabilities on the branch above each node. The root's entry is unused.

    If `matrices` is empty, the model is F81: a branch retains its state, or else draws one from
    `prior`. A branch then takes linear instead of quadratic time in the number of states.
    """

    prior: NDArray[np.float64]  # (state_count,) the distribution at the root
    retention_probabilities: NDArray[np.float64]  # (node_count,), for F81
    matrices: Array3D[np.float64]  # (node_count, parent state, child state)


def create_f81_model(
    prior: NDArray[np.float64], retention_probabilities: NDArray[np.float64]
) -> TransitionModel:
    return TransitionModel(
        prior=prior, retention_probabilities=retention_probabilities, matrices=np.empty((0, 0, 0))
    )


def create_matrix_model(
    prior: NDArray[np.float64], matrices: Array3D[np.float64]
) -> TransitionModel:
    """Create a general Markov model, which need not be reversible or stationary."""
    return TransitionModel(prior=prior, retention_probabilities=np.empty(0), matrices=matrices)


def compute_marginals(
    tree: Tree, tip_likelihoods: NDArray[np.floating], model: TransitionModel
) -> NDArray[np.float64]:
    """Compute the posterior state distribution of each node, of shape (node_count, state_count).

    `tip_likelihoods` has the shape (tip_count, state_count); a row of ones is missing data. `tree`
    must be binary, and the data must have a positive probability under `model`.
    """
    child_lists = tree.list_children()[tree.tip_count :]
    if any(len(child_list) != 2 for child_list in child_lists):
        raise ValueError("tree must be binary")
    state_count = tip_likelihoods.shape[1]
    is_f81 = not len(model.matrices)
    branch_shape = model.retention_probabilities.shape if is_f81 else model.matrices.shape
    expected_shape = (len(tree),) if is_f81 else (len(tree), state_count, state_count)
    if branch_shape != expected_shape or len(model.prior) != state_count:
        raise ValueError(f"model must have {len(tree)} branches and {state_count} states")

    children = np.full((len(tree), 2), NO_CHILD)
    children[tree.tip_count :] = np.reshape(child_lists, (-1, 2))
    partials, messages, outside = np.zeros((3, len(tree), state_count))
    partials[: tree.tip_count] = tip_likelihoods
    compute_partial_likelihoods(children, model, partials, messages)
    scratch = np.empty(state_count)
    compute_outside_probabilities(children, model, messages, outside, scratch, include_tips=True)
    posteriors = partials * outside
    return posteriors / posteriors.sum(1, keepdims=True)


@compile_subroutine(inline="always", error_model="numpy")
def compute_partial_likelihoods(
    children: Matrix[np.intp],
    model: TransitionModel,
    partials: Matrix[np.float64],
    messages: Matrix[np.float64],
) -> None:
    """Run the postorder pass. `children` is (node_count, 2), in topological order.

    On input, `partials` has the likelihoods of the tips. On output, partials[v, s] is proportional
    to the probability of the data below node v if v has the state s, and messages[v, s] to that
    probability if the parent of v has the state s.
    """
    prior = model.prior
    state_count = len(prior)
    for node in range(len(children)):
        left, right = children[node, 0], children[node, 1]
        if left != NO_CHILD:
            multiply_distributions(messages[left], messages[right], partials[node])
        if len(model.matrices):
            for parent_state in range(state_count):
                likelihood = 0.0
                for state in range(state_count):
                    likelihood += model.matrices[node, parent_state, state] * partials[node, state]
                messages[node, parent_state] = likelihood
        else:
            retention = model.retention_probabilities[node]
            redraw_likelihood = 0.0
            for state in range(state_count):
                redraw_likelihood += prior[state] * partials[node, state]
            for state in range(state_count):
                messages[node, state] = (
                    retention * partials[node, state] + (1 - retention) * redraw_likelihood
                )


@compile_subroutine(inline="always", error_model="numpy")
def compute_outside_probabilities(
    children: Matrix[np.intp],
    model: TransitionModel,
    messages: Matrix[np.float64],
    outside: Matrix[np.float64],
    parent_distribution: NDArray[np.float64],
    include_tips: bool,
) -> None:
    """Run the preorder pass, with the `messages` of `compute_partial_likelihoods`.

    On output, outside[v] is the distribution of the state of v, given the data outside its clade.
    `parent_distribution` is a scratch buffer of shape (state_count,).
    """
    prior = model.prior
    state_count = len(prior)
    root = len(children) - 1
    for state in range(state_count):
        outside[root, state] = 1
    multiply_distributions(prior, outside[root], outside[root])
    for parent in range(root, -1, -1):
        if children[parent, 0] == NO_CHILD:
            continue
        for side in range(2):
            node, sister = children[parent, side], children[parent, 1 - side]
            if children[node, 0] == NO_CHILD and not include_tips:
                continue
            multiply_distributions(outside[parent], messages[sister], parent_distribution)
            if len(model.matrices):
                for state in range(state_count):
                    probability = 0.0
                    for parent_state in range(state_count):
                        transition = model.matrices[node, parent_state, state]
                        probability += parent_distribution[parent_state] * transition
                    outside[node, state] = probability
            else:
                retention = model.retention_probabilities[node]
                for state in range(state_count):
                    outside[node, state] = (
                        retention * parent_distribution[state] + (1 - retention) * prior[state]
                    )


@compile_subroutine(error_model="numpy")
def multiply_distributions(
    first: NDArray[np.float64], second: NDArray[np.float64], output: NDArray[np.float64]
) -> None:
    """Write the elementwise product to `output`, normalized to the sum 1 to prevent underflow."""
    total = 0.0
    for state in range(len(output)):
        output[state] = first[state] * second[state]
        total += output[state]
    for state in range(len(output)):
        output[state] *= 1 / total
