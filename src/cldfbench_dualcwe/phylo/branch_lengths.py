"""Conversion between the branch lengths of a binary tree and pairwise distances."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.arrays import Matrix
from ..util.jit import compile_kernel
from .tree import Tree


class CladeSums(NamedTuple):
    """Sums of a matrix over the tips of each clade. Both have the shape (node_count,)."""

    within: NDArray[np.float64]  # over the clade's rows and the clade's columns
    total: NDArray[np.float64]  # over the clade's rows and all columns


def compute_clade_sums(tree: Tree, matrix: NDArray[np.floating]) -> CladeSums:
    """Sum a symmetric `matrix` with a zero diagonal over the clades of a binary tree."""
    tip_order, starts, ends = tree.compute_tip_ranges()
    within = np.zeros(len(tree))
    _sum_within_clades(np.ascontiguousarray(matrix), tree.parents, tip_order, starts, ends, within)
    return CladeSums(within=within, total=tree.sum_over_clades(matrix.sum(1, dtype=np.float64)))


@compile_kernel(can_allocate=False)
def _sum_within_clades(
    matrix: Matrix[np.float32],
    parents: NDArray[np.intp],
    tip_order: NDArray[np.intp],
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    sums: NDArray[np.float64],
) -> None:
    """Add to each parent the sums of its children, and the pairs that they separate."""
    for node in range(len(parents) - 1):
        parent = parents[node]
        between_sum = 0.0
        for i in range(starts[node], ends[node]):
            for j in range(ends[node], ends[parent]):
                between_sum += matrix[tip_order[i], tip_order[j]]
        sums[parent] += sums[node] + 2 * between_sum


def fit_branch_lengths(tree: Tree, distances: NDArray[np.floating]) -> Tree:
    """Estimate the branch lengths of a binary tree from mean distances between clades.

    For sister clades A and B and the remaining tips R, the mean path length from their parent to
    the tips of A is (d(A, B) + d(A, R) - d(B, R)) / 2. This is exact for additive `distances`.
    """
    sums = compute_clade_sums(tree, distances)
    clade_sizes = tree.count_clade_tips()
    heights = np.zeros(len(tree))  # the mean path length from each node to its tips
    branch_lengths = np.zeros(len(tree))
    for node, children in enumerate(tree.list_children()):
        if not children:
            continue
        between_sum = (sums.within[node] - sums.within[children].sum()) / 2
        mean_depths = np.full(2, between_sum / clade_sizes[children].prod() / 2)
        if outside_count := tree.tip_count - clade_sizes[node]:
            outside_sums = sums.total[children] - sums.within[children] - between_sum
            outside_means = outside_sums / clade_sizes[children] / outside_count
            mean_depths += (outside_means - outside_means[::-1]) / 2
        branch_lengths[children] = mean_depths - heights[children]
        heights[node] = mean_depths @ clade_sizes[children] / clade_sizes[node]

    # The root may move along its branch, but not beyond either end.
    root_children = tree.find_root_children()
    root_branch_length = max(branch_lengths[root_children].sum(), 0)
    branch_lengths[root_children] = np.clip(branch_lengths[root_children], 0, root_branch_length)
    return replace(tree, branch_lengths=np.maximum(branch_lengths, 0))


def compute_path_lengths(tree: Tree) -> NDArray[np.float32]:
    """Compute the patristic distances of a binary tree, of shape (tip_count, tip_count).

    The most recent common ancestor (MRCA) of two tips is the highest MRCA of any two adjacent
    tips between them, so a cumulative minimum finds all MRCAs.
    """
    tip_order, starts, _ = tree.compute_tip_ranges()
    depths = tree.compute_depths().astype(np.float32)
    levels = replace(tree, branch_lengths=np.ones(len(tree))).compute_depths()
    level_order = np.argsort(levels, kind="stable")
    level_ranks = level_order.argsort()

    # For each position in `tip_order`, the rank of its MRCA with the previous position.
    max_rank = len(tree) - 1
    adjacent_mrca_ranks = np.full(tree.tip_count, max_rank, np.int32)
    right_children = np.flatnonzero(starts[:-1] > starts[tree.parents[:-1]])
    adjacent_mrca_ranks[starts[right_children]] = level_ranks[tree.parents[right_children]]

    is_upper = np.arange(tree.tip_count)[:, None] < np.arange(tree.tip_count)
    mrca_depths = depths[level_order][
        np.minimum.accumulate(np.where(is_upper, adjacent_mrca_ranks, max_rank), axis=1)
    ]
    tip_depths = depths[tip_order]
    upper_triangle = np.where(is_upper, tip_depths[:, None] + tip_depths - 2 * mrca_depths, 0)
    tip_positions = starts[: tree.tip_count]
    return (upper_triangle + upper_triangle.T)[np.ix_(tip_positions, tip_positions)]
