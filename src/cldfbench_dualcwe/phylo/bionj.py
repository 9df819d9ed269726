"""BIONJ (Gascuel 1997), exact and in about quadratic time."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..util.arrays import Matrix
from ..util.jit import compile_kernel
from .tree import Tree

UNKNOWN_BOUND = -1e30  # a lower bound that forces its row to be searched


def build_bionj_tree(distances: NDArray[np.floating]) -> Tree:
    """Run BIONJ, and clip negative branch lengths to 0. The root is arbitrary."""
    tree = run_bionj(distances)
    return replace(tree, branch_lengths=np.maximum(tree.branch_lengths, 0))


def run_bionj(distances: NDArray[np.floating]) -> Tree:
    """Infer a binary tree from symmetric `distances` of shape (tip_count, tip_count).

    The root is arbitrary. Branch lengths are as estimated, so some may be negative.
    """
    tip_count = len(distances)
    if distances.shape != (tip_count, tip_count) or not tip_count:
        raise ValueError(f"distances must be square and non-empty, not of shape {distances.shape}")
    if not np.isfinite(distances).all():
        raise ValueError("distances must be finite")
    parents = np.full(2 * tip_count - 1, -1)
    branch_lengths = np.zeros(2 * tip_count - 1)
    if tip_count > 1:
        matrix = np.array(distances, np.float32, order="C")
        row_sums = matrix.sum(1, dtype=np.float64) - matrix.diagonal()
        row_nodes = np.arange(tip_count)
        divergences = np.empty(tip_count)
        lower_bounds = np.full(tip_count, UNKNOWN_BOUND)
        _join_neighbors(
            matrix, row_sums, row_nodes, divergences, lower_bounds, parents, branch_lengths
        )
    return Tree.from_parents(parents, branch_lengths, tip_count)


@compile_kernel(can_allocate=False, error_model="numpy")
def _join_neighbors(
    matrix: Matrix[np.float32],
    row_sums: NDArray[np.float64],
    row_nodes: NDArray[np.intp],
    divergences: NDArray[np.float64],
    lower_bounds: NDArray[np.float64],
    parents: NDArray[np.intp],
    branch_lengths: NDArray[np.float64],
) -> None:
    """Join pairs of rows until two remain, and fill `parents` and `branch_lengths`.

    `matrix` has the distances below its diagonal and their variances above it. The pair to join
    minimizes matrix[i, j] - divergences[i] - divergences[j]. lower_bounds[i] bounds
    matrix[i, j] - divergences[j] over j < i; each join lowers it by the largest increase of any
    divergence. A row is searched only if its bound could improve on the best pair.
    """
    tip_count = len(matrix)
    for i in range(tip_count):
        divergences[i] = row_sums[i] / max(tip_count - 2, 1)
    for row_count in range(tip_count, 2, -1):
        # Search the row with the lowest bound first, so that most other rows can be skipped.
        first_row = 1
        for i in range(2, row_count):
            if lower_bounds[i] - divergences[i] < lower_bounds[first_row] - divergences[first_row]:
                first_row = i
        best_criterion = np.inf
        a, b = 0, 1  # the rows to join; a < b
        for iteration in range(row_count):
            i = iteration if iteration else first_row
            if lower_bounds[i] - divergences[i] < best_criterion:
                row = matrix[i]
                row_minimum = np.inf
                best_column = 0
                for j in range(i):
                    if row[j] - divergences[j] < row_minimum:
                        row_minimum = row[j] - divergences[j]
                        best_column = j
                lower_bounds[i] = row_minimum
                if row_minimum - divergences[i] < best_criterion:
                    best_criterion = row_minimum - divergences[i]
                    a, b = best_column, i

        length_a = 0.5 * (matrix[b, a] + divergences[a] - divergences[b])
        length_b = matrix[b, a] - length_a
        new_node = 2 * tip_count - row_count
        parents[row_nodes[a]] = parents[row_nodes[b]] = new_node
        branch_lengths[row_nodes[a]] = length_a
        branch_lengths[row_nodes[b]] = length_b

        # The weight of a (Gascuel's lambda) minimizes the variance of the reduced matrix.
        variance = matrix[a, b]
        weight = 0.5
        if variance > 0:
            variance_difference = 0.0
            for k in range(row_count):
                if k != a and k != b:
                    variance_difference += (
                        matrix[min(b, k), max(b, k)] - matrix[min(a, k), max(a, k)]
                    )
            weight = 0.5 + variance_difference / (2 * (row_count - 2) * variance)
            weight = min(1.0, max(0.0, weight))

        # The new node replaces row a.
        row_nodes[a] = new_node
        row_sums[a] = 0.0
        max_increase = -np.inf
        for k in range(row_count):
            if k != a and k != b:
                min_a, max_a = min(a, k), max(a, k)
                min_b, max_b = min(b, k), max(b, k)
                distance_a = matrix[max_a, min_a]
                distance_b = matrix[max_b, min_b]
                matrix[max_a, min_a] = weight * (distance_a - length_a) + (1 - weight) * (
                    distance_b - length_b
                )
                matrix[min_a, max_a] = (
                    weight * matrix[min_a, max_a]
                    + (1 - weight) * matrix[min_b, max_b]
                    - weight * (1 - weight) * variance
                )
                row_sums[k] += np.float64(matrix[max_a, min_a]) - distance_a - distance_b
                row_sums[a] += matrix[max_a, min_a]
                divergence = row_sums[k] / max(row_count - 3, 1)
                max_increase = max(max_increase, divergence - divergences[k])
                divergences[k] = divergence
        divergences[a] = row_sums[a] / max(row_count - 3, 1)

        # The last row replaces row b.
        last_row = row_count - 1
        if b != last_row:
            for k in range(last_row):
                if k != b:
                    matrix[max(b, k), min(b, k)] = matrix[last_row, k]
                    matrix[min(b, k), max(b, k)] = matrix[k, last_row]
            row_nodes[b] = row_nodes[last_row]
            row_sums[b] = row_sums[last_row]
            divergences[b] = divergences[last_row]

        for k in range(last_row):
            lower_bounds[k] -= max_increase
            if k > a:
                lower_bounds[k] = min(lower_bounds[k], matrix[k, a] - divergences[a])
            if k > b:
                lower_bounds[k] = min(lower_bounds[k], matrix[k, b] - divergences[b])
        lower_bounds[a] = lower_bounds[b] = UNKNOWN_BOUND

    parents[row_nodes[0]] = parents[row_nodes[1]] = 2 * tip_count - 2
    branch_lengths[row_nodes[0]] = branch_lengths[row_nodes[1]] = matrix[1, 0] / 2
