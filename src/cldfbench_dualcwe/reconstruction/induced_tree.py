"""The subtree that the languages with data for one character induce."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phylo.pruning import NO_CHILD
from ..phylo.tree import Tree
from ..util.arrays import Matrix
from ..util.jit import compile_subroutine


class TreeArrays(NamedTuple):
    """A binary tree in a form that numba kernels accept. All shapes are (node_count,)."""

    parents: NDArray[np.int64]
    branch_lengths: NDArray[np.float64]
    starts: NDArray[np.int64]  # as in `TipRanges`
    ends: NDArray[np.int64]


class InducedTree(NamedTuple):
    """Reusable buffers for a subtree without unary nodes, in postorder."""

    source_nodes: NDArray[np.int64]  # the index of each node in the source tree
    parents: NDArray[np.int64]
    children: Matrix[np.int64]  # (capacity, 2); NO_CHILD for a tip
    branch_lengths: NDArray[np.float64]  # the length of the source path to the parent
    source_branches: NDArray[np.int64]  # the source node of the highest branch on that path
    index_by_source_node: NDArray[np.int64]  # valid only for the nodes in `source_nodes`
    stack: NDArray[np.int64]  # left children whose right sister is not complete


def convert_tree_to_arrays(tree: Tree, branch_lengths: NDArray[np.float64]) -> TreeArrays:
    tip_ranges = tree.compute_tip_ranges()
    return TreeArrays(
        parents=tree.parents.astype(np.int64),
        branch_lengths=branch_lengths,
        starts=tip_ranges.starts.astype(np.int64),
        ends=tip_ranges.ends.astype(np.int64),
    )


def allocate_induced_tree(capacity: int) -> InducedTree:
    return InducedTree(
        source_nodes=np.empty(capacity, np.int64),
        parents=np.empty(capacity, np.int64),
        children=np.empty((capacity, 2), np.int64),
        branch_lengths=np.empty(capacity),
        source_branches=np.empty(capacity, np.int64),
        index_by_source_node=np.empty(capacity, np.int64),
        stack=np.empty(capacity, np.int64),
    )


@compile_subroutine(inline="always")
def build_induced_tree(tree: TreeArrays, tips: NDArray[np.int64], induced: InducedTree) -> int:
    """Fill `induced` with the subtree of `tips`, and return its node count.

    `tips` must be ordered from left to right. Repeated tips count once.
    """
    parents, branch_lengths, starts, ends = tree
    range_start = starts[tips[0]]
    range_end = ends[tips[-1]]
    node_count = 0
    stack_size = 0
    for position in range(len(tips)):
        next_start = starts[tips[position + 1]] if position + 1 < len(tips) else len(parents)
        source_node = tips[position]
        left = right = NO_CHILD
        is_complete = next_start > starts[source_node]
        while is_complete:
            node = node_count
            node_count += 1
            induced.index_by_source_node[source_node] = node
            induced.source_nodes[node] = source_node
            induced.children[node, 0] = left
            induced.children[node, 1] = right
            if left != NO_CHILD:
                induced.parents[left] = induced.parents[right] = node
            induced.branch_lengths[node] = 0.0

            # Ascend to an ancestor that has its left child on the stack, or that has a later tip.
            is_complete = False
            while starts[source_node] > range_start or ends[source_node] < range_end:
                induced.source_branches[node] = source_node
                induced.branch_lengths[node] += branch_lengths[source_node]
                source_node = parents[source_node]
                if stack_size:
                    top = induced.stack[stack_size - 1]
                    if parents[induced.source_branches[top]] == source_node:
                        left, right = top, node
                        stack_size -= 1
                        is_complete = True
                        break
                if next_start < ends[source_node]:
                    induced.stack[stack_size] = node
                    stack_size += 1
                    break
    return node_count
