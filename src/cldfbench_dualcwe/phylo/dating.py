"""Ultrametric trees by penalised likelihood (Sanderson 2002), with the model of ape's chronopl.

A branch of length x, duration t and rate r has the log likelihood x log(r t) - r t - log x!.
The penalty is the squared difference between the rates of each branch and its parent, plus the
variance of the rates at the root. As in ape, rates lie between 0 and 1.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import gammaln
lazy from scipy.sparse.linalg import splu

from ..config.phylo import DATING_PARAMETERS, DatingParameters
from .tree import Tree


class DatingResult(NamedTuple):
    tree: Tree  # with the root at age 1 and all tips at age 0
    rates: NDArray[np.float64]  # of the branch above each node but the root
    objective: float  # the penalised log likelihood, for the input tree scaled to depth 1


class _NewtonStep(NamedTuple):
    variables: NDArray[np.float64]
    decrement: float  # the squared Newton decrement; 0 if the line search failed


class _Derivatives(NamedTuple):
    gradient: NDArray[np.float64]
    hessian: csc_array


def date_tree(
    tree: Tree, smoothing: float, parameters: DatingParameters = DATING_PARAMETERS
) -> DatingResult:
    """Estimate relative node ages by Newton's method with a log barrier.

    `smoothing` is the weight of the penalty. The root must have two children, and no branch length
    may be negative.
    """
    problem = _DatingProblem(tree, smoothing, parameters)
    variables = problem.initialize_variables()
    for barrier_weight in parameters.barrier_weights:
        for _ in range(parameters.max_newton_steps):
            step = problem.take_newton_step(variables, barrier_weight)
            variables = step.variables
            if step.decrement < parameters.tolerance * barrier_weight * len(tree):
                break
    objective = -problem.compute_loss(variables, 0) - gammaln(problem.branch_lengths + 1).sum()
    return DatingResult(
        tree=replace(tree, branch_lengths=np.append(problem.get_durations(variables), 0)),
        rates=problem.get_rates(variables),
        objective=float(objective),
    )


class _DatingProblem:
    """The negative penalised log likelihood as a function of rates and ages.

    The variable 2 v is the rate of the branch above node v, and 2 v + 1 is the age of v. Children
    precede parents, so the LU factorization has almost no fill-in and takes linear time.
    """

    def __init__(self, tree: Tree, smoothing: float, parameters: DatingParameters) -> None:
        self.tree = tree
        self.parameters = parameters
        self.branch_lengths = tree.branch_lengths[:-1] / (tree.compute_depths().max() or 1)

        # The indices of the variables of each branch.
        nodes = np.arange(tree.root)
        parents = tree.parents[:-1]
        self.rate_indices = 2 * nodes
        self.age_indices = 2 * nodes + 1
        self.parent_age_indices = 2 * parents + 1

        # Each rate is penalised against its parent's rate, and each basal rate against the other.
        # The variance of two rates is half their squared difference: a quarter for each of them.
        root_children = tree.find_root_children()
        self.neighbor_rate_indices = 2 * parents
        self.neighbor_rate_indices[root_children] = 2 * root_children[::-1]
        self.penalty_weights = np.full(len(nodes), smoothing, float)
        self.penalty_weights[root_children] = smoothing / 4

        # The ages of the tips and both variables of the root are fixed.
        self.is_free = np.ones(2 * len(tree), bool)
        self.is_free[1 : 2 * tree.tip_count : 2] = False
        self.is_free[-2:] = False

    def initialize_variables(self) -> NDArray[np.float64]:
        """Start from one rate, and from ages proportional to the longest path to a tip."""
        min_duration = self.parameters.barrier_weights[0]
        ages = [0.0] * len(self.tree)
        for node, parent in enumerate(self.tree.parents[:-1].tolist()):
            ages[parent] = max(ages[parent], ages[node] + self.branch_lengths[node] + min_duration)
        rates = np.full(len(ages), self.parameters.initial_rate)
        return np.stack([rates, np.array(ages) / ages[-1]], axis=1).ravel()

    def get_rates(self, variables: NDArray[np.float64]) -> NDArray[np.float64]:
        return variables[self.rate_indices]

    def get_durations(self, variables: NDArray[np.float64]) -> NDArray[np.float64]:
        return variables[self.parent_age_indices] - variables[self.age_indices]

    def compute_loss(self, variables: NDArray[np.float64], barrier_weight: float) -> float:
        """Compute the loss without its constant term. It is infinite outside the constraints."""
        rates = self.get_rates(variables)
        durations = self.get_durations(variables)
        if min(rates.min(), durations.min(), 1 - rates.max()) <= 0:
            return np.inf
        expected_lengths = rates * durations
        branch_losses = (
            expected_lengths
            - (self.branch_lengths + barrier_weight) * np.log(expected_lengths)
            - barrier_weight * np.log1p(-rates)
        )
        penalty = self.penalty_weights @ (rates - variables[self.neighbor_rate_indices]) ** 2
        return float(branch_losses.sum() + penalty)

    def take_newton_step(
        self, variables: NDArray[np.float64], barrier_weight: float
    ) -> _NewtonStep:
        """Take a Newton step, with a backtracking line search under the Armijo condition."""
        gradient, hessian = self._compute_derivatives(variables, barrier_weight)
        factorization = splu(hessian, "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
        direction = factorization.solve(-gradient)
        decrement = -float(gradient @ direction)
        loss = self.compute_loss(variables, barrier_weight)
        for step_size in 0.5 ** np.arange(self.parameters.max_backtracking_steps):
            candidate = variables + step_size * direction
            min_decrease = self.parameters.armijo_coefficient * step_size * decrement
            if self.compute_loss(candidate, barrier_weight) < loss - min_decrease:
                return _NewtonStep(variables=candidate, decrement=decrement)
        return _NewtonStep(variables=variables, decrement=0.0)

    def _compute_derivatives(
        self, variables: NDArray[np.float64], barrier_weight: float
    ) -> _Derivatives:
        """Compute the gradient of the loss, and a positive definite approximate Hessian."""
        rates = self.get_rates(variables)
        durations = self.get_durations(variables)
        lengths = self.branch_lengths + barrier_weight

        penalty_slopes = 2 * self.penalty_weights * (rates - variables[self.neighbor_rate_indices])
        rate_slopes = durations - lengths / rates + barrier_weight / (1 - rates) + penalty_slopes
        duration_slopes = rates - lengths / durations
        gradient = self._sum_per_variable(
            rate=rate_slopes,
            neighbor_rate=-penalty_slopes,
            parent_age=duration_slopes,
            age=-duration_slopes,
        )

        penalty_curvatures = 2 * self.penalty_weights
        rate_curvatures = lengths / rates**2 + barrier_weight / (1 - rates) ** 2
        duration_curvatures = lengths / durations**2
        diagonal = self._sum_per_variable(
            rate=rate_curvatures + penalty_curvatures,
            neighbor_rate=penalty_curvatures,
            parent_age=duration_curvatures,
            age=duration_curvatures,
        )
        # The exact mixed derivative is 1. The cap keeps the matrix positive definite.
        mixed_derivatives = np.minimum(1, lengths / (rates * durations))
        off_diagonal = [
            (self.rate_indices, self.neighbor_rate_indices, -penalty_curvatures),
            (self.rate_indices, self.parent_age_indices, mixed_derivatives),
            (self.rate_indices, self.age_indices, -mixed_derivatives),
            (self.age_indices, self.parent_age_indices, -duration_curvatures),
        ]
        rows, columns, values = map(np.concatenate, zip(*off_diagonal))
        return _Derivatives(
            gradient=gradient * self.is_free,
            hessian=self._assemble_hessian(diagonal, rows=rows, columns=columns, values=values),
        )

    def _sum_per_variable(
        self,
        *,
        rate: NDArray[np.float64],
        neighbor_rate: NDArray[np.float64],
        parent_age: NDArray[np.float64],
        age: NDArray[np.float64],
    ) -> NDArray[np.floating]:
        """Add up the terms that each branch contributes to its four variables."""
        indices = np.concatenate(
            [
                self.rate_indices,
                self.neighbor_rate_indices,
                self.parent_age_indices,
                self.age_indices,
            ]
        )
        terms = np.concatenate([rate, neighbor_rate, parent_age, age])
        return np.bincount(indices, weights=terms, minlength=len(self.is_free))  # type: ignore[return-value]

    def _assemble_hessian(
        self,
        diagonal: NDArray[np.floating],
        *,
        rows: NDArray[np.intp],
        columns: NDArray[np.intp],
        values: NDArray[np.float64],
    ) -> csc_array:
        """Build a symmetric sparse matrix in which fixed variables have identity rows."""
        is_free_entry = self.is_free[rows] & self.is_free[columns]
        rows = rows[is_free_entry]
        columns = columns[is_free_entry]
        values = values[is_free_entry]
        diagonal_indices = np.arange(len(diagonal))
        entries = np.concatenate([values, values, np.where(self.is_free, diagonal, 1)])
        all_rows = np.concatenate([rows, columns, diagonal_indices])
        all_columns = np.concatenate([columns, rows, diagonal_indices])
        return csc_array((entries, (all_rows, all_columns)), shape=(len(diagonal), len(diagonal)))
