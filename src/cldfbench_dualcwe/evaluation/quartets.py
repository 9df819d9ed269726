"""Exact quartet counts between two trees of any degree, without enumerating the quartets.

For each pair of internal nodes, one from each tree, a contingency table counts the tips that lie
behind each pair of their incident branches. The quartet counts are sums over these tables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phylo.tree import Tree
from ..util.jit import compile_kernel

QUARTET_SIZE = 4
# The rows of `row_sums` and `column_sums` in the kernels.
MARGIN = 0  # the sum of the cells
SQUARES = 1  # the sum of the squared cells
COMPLEMENT_SQUARES = 2  # the sum of (the crossing margin - cell) ** 2
SUM_KIND_COUNT = 3


class QuartetCounts(NamedTuple):
    """The quartets that the reference resolves, by their topology in the evaluated tree."""

    same: int
    different: int
    unresolved: int

    @property
    def total(self) -> int:
        return self.same + self.different + self.unresolved

    @property
    def gqd(self) -> float | None:
        """The generalized quartet distance.

        An unresolved quartet counts as an error, so collapsing branches never improves it.
        """
        return (self.different + self.unresolved) / self.total if self.total else None


class ChildIndex(NamedTuple):
    """The children of the internal nodes, in compressed sparse row format."""

    offsets: NDArray[np.intp]  # (internal_node_count + 1,)
    children: NDArray[np.intp]  # (node_count - 1,)


def compare_quartets(tree: Tree, reference: Tree) -> QuartetCounts:
    """Count the reference's resolved quartets by their topology in `tree`.

    Both trees must have the same tips at the same indices, and no node with a single child.
    """
    if tree.tip_count != reference.tip_count:
        raise ValueError(
            f"tree and reference must have the same tips, but have {tree.tip_count} and "
            f"{reference.tip_count}"
        )
    if tree.tip_count < QUARTET_SIZE:
        return QuartetCounts(same=0, different=0, unresolved=0)
    child_index = _index_children(tree)
    reference_child_index = _index_children(reference)
    tip_ranges = tree.compute_tip_ranges()
    child_counts = np.diff(child_index.offsets)
    is_binary = child_counts[:-1].max(initial=2) == 2 and child_counts[-1] <= 3
    max_row_count = child_counts.max() + 1
    max_column_count = np.diff(reference_child_index.offsets).max() + 1

    # To save compilation time, the buffers are allocated here, and for a binary tree
    # `count_different=None` lets numba prune the call to `_count_different_quartets`.
    twice_same, four_times_different = _sum_over_node_pairs(
        tip_order=tip_ranges.tip_order,
        child_tip_starts=tip_ranges.starts[child_index.children],
        child_tip_ends=tip_ranges.ends[child_index.children],
        child_offsets=child_index.offsets,
        reference_parents=reference.parents,
        reference_sizes=reference.count_clade_tips(),
        reference_offsets=reference_child_index.offsets,
        reference_children=reference_child_index.children,
        overlaps=np.zeros((max_row_count, len(reference)), np.int32),
        table=np.zeros((max_row_count, max_column_count), np.int64),
        row_sums=np.zeros((SUM_KIND_COUNT, max_row_count), np.int64),
        column_sums=np.zeros((SUM_KIND_COUNT, max_column_count), np.int64),
        count_different=None if is_binary else True,
    )
    total = _count_resolved_quartets(reference)
    same = int(twice_same) // 2
    different = total - same if is_binary else int(four_times_different) // 4
    return QuartetCounts(same=same, different=different, unresolved=total - same - different)


def _index_children(tree: Tree) -> ChildIndex:
    children = np.argsort(tree.parents[:-1], kind="stable")
    offsets = np.searchsorted(tree.parents[children], np.arange(tree.tip_count, len(tree) + 1))
    return ChildIndex(offsets=offsets, children=children)


def _count_resolved_quartets(tree: Tree) -> int:
    """Count the quartets that `tree` resolves.

    A quartet ab|cd is counted at two nodes: wherever one of its pairs lies behind one branch, and
    the other two tips behind two other branches.
    """
    clade_sizes = tree.count_clade_tips().tolist()
    twice_resolved = 0
    for node, children in enumerate(tree.list_children()):
        if not children:
            continue
        branch_sizes = [clade_sizes[child] for child in children]
        branch_sizes.append(tree.tip_count - clade_sizes[node])
        same_branch_pairs = sum(size * (size - 1) // 2 for size in branch_sizes)
        for size in branch_sizes:
            inside_pairs = size * (size - 1) // 2
            outside_size = tree.tip_count - size
            outside_pairs = outside_size * (outside_size - 1) // 2
            twice_resolved += inside_pairs * (outside_pairs - same_branch_pairs + inside_pairs)
    return twice_resolved // 2


@compile_kernel()
def _sum_over_node_pairs(
    tip_order: NDArray[np.intp],
    child_tip_starts: NDArray[np.intp],
    child_tip_ends: NDArray[np.intp],
    child_offsets: NDArray[np.intp],
    reference_parents: NDArray[np.intp],
    reference_sizes: NDArray[np.intp],
    reference_offsets: NDArray[np.intp],
    reference_children: NDArray[np.intp],
    overlaps: NDArray[np.int32],
    table: NDArray[np.int64],
    row_sums: NDArray[np.int64],
    column_sums: NDArray[np.int64],
    count_different: bool | None,
) -> tuple[int, int]:
    """Return twice the number of equal quartets, and four times the number of different ones.

    The last four arrays are buffers. `overlaps[row, reference_node]` counts the tips that lie
    behind a branch of the current node and in the clade of `reference_node`. The last row and the
    last column of `table` belong to the branches towards the roots.
    """
    tip_count = len(tip_order)
    reference_node_count = len(reference_parents)
    reference_root = reference_node_count - 1
    same = different = 0
    for internal_index in range(len(child_offsets) - 1):
        child_offset = child_offsets[internal_index]
        parent_row = child_offsets[internal_index + 1] - child_offset
        row_count = parent_row + 1
        for row in range(row_count):
            for reference_node in range(reference_node_count):
                overlaps[row, reference_node] = 0
        for row in range(parent_row):
            child = child_offset + row
            for position in range(child_tip_starts[child], child_tip_ends[child]):
                overlaps[row, tip_order[position]] = 1
            for reference_node in range(reference_root):
                overlaps[row, reference_parents[reference_node]] += overlaps[row, reference_node]
            for reference_node in range(reference_node_count):
                overlaps[parent_row, reference_node] -= overlaps[row, reference_node]
        for reference_node in range(reference_node_count):
            overlaps[parent_row, reference_node] += reference_sizes[reference_node]

        for reference_node in range(tip_count, reference_node_count):
            if overlaps[parent_row, reference_node] == reference_sizes[reference_node]:
                continue  # the clades are disjoint, so no quartet is counted at this pair
            reference_offset = reference_offsets[reference_node - tip_count]
            parent_column = reference_offsets[reference_node - tip_count + 1] - reference_offset
            column_count = parent_column + 1
            for row in range(row_count):
                row_sums[MARGIN, row] = overlaps[row, reference_root]
                for column in range(parent_column):
                    reference_child = reference_children[reference_offset + column]
                    table[row, column] = overlaps[row, reference_child]
                table[row, parent_column] = row_sums[MARGIN, row] - overlaps[row, reference_node]
            for column in range(parent_column):
                reference_child = reference_children[reference_offset + column]
                column_sums[MARGIN, column] = reference_sizes[reference_child]
            column_sums[MARGIN, parent_column] = tip_count - reference_sizes[reference_node]
            same += _count_equal_quartets(
                table, row_count, column_count, row_sums, column_sums, tip_count
            )
            if count_different is not None:
                different += _count_different_quartets(
                    table, row_count, column_count, row_sums, column_sums, tip_count
                )
    return same, different


@compile_kernel()
def _count_equal_quartets(
    table: NDArray[np.int64],
    row_count: int,
    column_count: int,
    row_sums: NDArray[np.int64],
    column_sums: NDArray[np.int64],
    tip_count: int,
) -> int:
    """Count the quartets with two tips in one cell, and two in distinct other rows and columns.

    Reads the MARGIN rows of `row_sums` and `column_sums`, and fills their other rows.
    """
    total_squares = 0
    for row in range(row_count):
        row_sums[SQUARES, row] = 0
        row_sums[COMPLEMENT_SQUARES, row] = 0
    for column in range(column_count):
        column_sums[SQUARES, column] = 0
        column_sums[COMPLEMENT_SQUARES, column] = 0
        for row in range(row_count):
            cell = table[row, column]
            total_squares += cell * cell
            row_sums[SQUARES, row] += cell * cell
            column_sums[SQUARES, column] += cell * cell
            row_sums[COMPLEMENT_SQUARES, row] += (column_sums[MARGIN, column] - cell) ** 2
            column_sums[COMPLEMENT_SQUARES, column] += (row_sums[MARGIN, row] - cell) ** 2

    quartet_count = 0
    for row in range(row_count):
        for column in range(column_count):
            cell = table[row, column]
            if cell > 1:
                row_margin = row_sums[MARGIN, row]
                column_margin = column_sums[MARGIN, column]
                # Ordered pairs of tips outside this row and column, by inclusion-exclusion.
                pair_count = (tip_count - row_margin - column_margin + cell) ** 2
                pair_count -= column_sums[COMPLEMENT_SQUARES, column] - (row_margin - cell) ** 2
                pair_count -= row_sums[COMPLEMENT_SQUARES, row] - (column_margin - cell) ** 2
                pair_count += total_squares + cell * cell
                pair_count -= row_sums[SQUARES, row] + column_sums[SQUARES, column]
                quartet_count += cell * (cell - 1) // 2 * (pair_count // 2)
    return quartet_count


@compile_kernel()
def _count_different_quartets(
    table: NDArray[np.int64],
    row_count: int,
    column_count: int,
    row_sums: NDArray[np.int64],
    column_sums: NDArray[np.int64],
    tip_count: int,
) -> int:
    """Count the quartets that are ab|cd in the tree and ac|bd in the reference.

    Tip a lies in (row, column), b in (row, other_column), c in (other_row, column), and d in none
    of these rows and columns. Requires the SQUARES row that `_count_equal_quartets` fills.
    """
    quartet_count = 0
    for row in range(row_count):
        row_margin = row_sums[MARGIN, row]
        margin_product = 0
        for column in range(column_count):
            margin_product += table[row, column] * column_sums[MARGIN, column]
        for other_row in range(row_count):
            if other_row == row:
                continue
            row_product = 0
            for column in range(column_count):
                row_product += table[row, column] * table[other_row, column]
            other_rows_total = tip_count - row_margin - row_sums[MARGIN, other_row]
            for column in range(column_count):
                a_count = table[row, column]
                c_count = table[other_row, column]
                column_margin = column_sums[MARGIN, column]
                outside_count = other_rows_total - column_margin + a_count + c_count
                # The pairs (b, d): the sum over other_column of table[row, other_column] times
                # (outside_count - its margin + its cells in row and other_row).
                pair_count = (row_margin - a_count) * outside_count
                pair_count -= margin_product - a_count * column_margin
                pair_count += row_sums[SQUARES, row] - a_count * a_count
                pair_count += row_product - a_count * c_count
                quartet_count += a_count * c_count * pair_count
    return quartet_count
