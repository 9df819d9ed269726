"""A rooted tree, stored as arrays that are indexed by node."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class TipRanges(NamedTuple):
    """The tips from left to right, and the contiguous range that each clade has among them."""

    tip_order: NDArray[np.intp]  # (tip_count,)
    starts: NDArray[np.intp]  # (node_count,) positions in `tip_order`
    ends: NDArray[np.intp]  # (node_count,) exclusive

    def get_tips(self, node: int | np.integer) -> NDArray[np.intp]:
        return self.tip_order[self.starts[node] : self.ends[node]]

    def find_clade_nodes(self, node: int | np.integer) -> NDArray[np.intp]:
        """Find `node` and its descendants, in ascending order."""
        return np.flatnonzero((self.starts >= self.starts[node]) & (self.ends <= self.ends[node]))


@dataclass(frozen=True)
class Tree:
    """A rooted tree in topological order.

    Nodes 0 to `tip_count` - 1 are the tips. Children precede their parents, so the root is the
    last node. `branch_lengths` and `support` describe the branch above each node.
    """

    parents: NDArray[np.intp]  # -1 for the root
    branch_lengths: NDArray[np.float64]
    support: NDArray[np.float64]  # from 0 to 1, or NaN
    tip_count: int
    # True for nodes that join clusters with no evidence of relatedness. It is set after rooting.
    is_no_claim: NDArray[np.bool_] | None = None
    # The inputs of `is_no_claim`, which must be recomputed when the root changes.
    tip_clusters: NDArray[np.integer] | None = None  # (tip_count,)
    unmasked_support: NDArray[np.float64] | None = None

    @classmethod
    def from_parents(
        cls, parents: NDArray[np.intp], branch_lengths: NDArray[np.float64], tip_count: int
    ) -> Tree:
        """Create a tree without support from nodes that are in topological order."""
        support = np.full(len(parents), np.nan)
        return cls(
            parents=parents, branch_lengths=branch_lengths, support=support, tip_count=tip_count
        )

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def root(self) -> int:
        return len(self.parents) - 1

    def get_no_claim_mask(self) -> NDArray[np.bool_]:
        """Return `is_no_claim`, or a mask that is all False if it is not set."""
        return np.zeros(len(self), bool) if self.is_no_claim is None else self.is_no_claim

    def clear_no_claim_mask(self) -> Tree:
        """Return the tree as it was before `mark_no_claim_nodes`."""
        return Tree(
            parents=self.parents,
            branch_lengths=self.branch_lengths,
            support=self.support if self.unmasked_support is None else self.unmasked_support,
            tip_count=self.tip_count,
        )

    def list_children(self) -> list[list[int]]:
        """List the children of each node, in ascending order."""
        children: list[list[int]] = [[] for _ in range(len(self))]
        for node, parent in enumerate(self.parents[:-1].tolist()):
            children[parent].append(node)
        return children

    def find_root_children(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.parents == self.root)

    def sum_over_clades(self, tip_values: NDArray[Any]) -> NDArray[Any]:
        """Sum `tip_values` of shape (tip_count, ...) over the tips below each node."""
        internal_shape = (len(self) - self.tip_count, *tip_values.shape[1:])
        values = np.concatenate([tip_values, np.zeros(internal_shape, tip_values.dtype)])
        # Scalars are added faster in a list than in an array.
        sums = values.tolist() if values.ndim == 1 else values
        for node, parent in enumerate(self.parents[:-1].tolist()):
            sums[parent] += sums[node]
        return np.asarray(sums, tip_values.dtype)

    def count_clade_tips(self) -> NDArray[np.int64]:
        """Count the tips below each node."""
        return self.sum_over_clades(np.ones(self.tip_count, np.int64))

    def compute_tip_ranges(self) -> TipRanges:
        """Order the tips so that each clade is a contiguous range, by a preorder traversal."""
        clade_sizes = self.count_clade_tips().tolist()
        parents = self.parents.tolist()
        ends = [self.tip_count] * len(self)
        unassigned_ends = [self.tip_count] * len(self)  # where a node's next child will end
        for node in reversed(range(self.root)):
            ends[node] = unassigned_ends[node] = unassigned_ends[parents[node]]
            unassigned_ends[parents[node]] -= clade_sizes[node]
        end_array = np.array(ends)
        return TipRanges(
            tip_order=np.argsort(end_array[: self.tip_count]),
            starts=end_array - clade_sizes,
            ends=end_array,
        )

    def compute_depths(self) -> NDArray[np.float64]:
        """Compute the path length from the root to each node."""
        parents = self.parents.tolist()
        branch_lengths = self.branch_lengths.tolist()
        depths = [0.0] * len(self)
        for node in reversed(range(self.root)):
            depths[node] = depths[parents[node]] + branch_lengths[node]
        return np.array(depths)

    def prune_to_nodes(self, nodes: NDArray[np.integer]) -> Tree:
        """Return the subtree that `nodes` induce, with `nodes[i]` as tip i.

        An internal node in `nodes` becomes a tip at its original depth.
        """
        source_nodes = nodes.tolist()
        # For each source node, the new nodes below it that have no parent yet.
        orphans_by_node = {node: [tip] for tip, node in enumerate(source_nodes)}
        new_parents = [-1] * len(source_nodes)
        for node, parent in enumerate(self.parents.tolist()):
            if not (orphans := orphans_by_node.pop(node, None)):
                continue
            if len(orphans) > 1:
                new_node = len(new_parents)
                for orphan in orphans:
                    new_parents[orphan] = new_node
                orphans = [new_node]
                new_parents.append(-1)
                source_nodes.append(node)
            orphans_by_node.setdefault(parent, []).extend(orphans)

        parents = np.array(new_parents)
        depths = self.compute_depths()[source_nodes]
        support = self.support[source_nodes]
        support[: len(nodes)] = support[-1] = np.nan
        return Tree(
            parents=parents,
            branch_lengths=depths - depths[parents],
            support=support,
            tip_count=len(nodes),
            is_no_claim=None if self.is_no_claim is None else self.is_no_claim[source_nodes],
        )

    def reorder_tips(self, order: NDArray[np.integer]) -> Tree:
        """Renumber the tips, so that tip `order[i]` becomes tip i."""
        source_nodes = np.append(order, np.arange(self.tip_count, len(self)))
        return Tree(
            parents=self.parents[source_nodes],
            branch_lengths=self.branch_lengths[source_nodes],
            support=self.support[source_nodes],
            tip_count=self.tip_count,
        )


class SortedTree(NamedTuple):
    tree: Tree
    source_nodes: NDArray[np.intp]  # the index that each node had before sorting


def sort_topologically(
    parents: NDArray[np.intp], branch_lengths: NDArray[np.float64], tip_count: int
) -> SortedTree:
    """Build a `Tree` from nodes that start with the tips but are otherwise in any order."""
    # The extra last entry, at index -1, is the parent of the root.
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for node, parent in enumerate(parents.tolist()):
        children[parent].append(node)
    breadth_first_order = list(children[-1])
    for node in breadth_first_order:
        breadth_first_order += children[node]
    internal_nodes = [node for node in reversed(breadth_first_order) if node >= tip_count]
    source_nodes = np.array([*range(tip_count), *internal_nodes])
    new_indices = np.full(len(parents) + 1, -1)
    new_indices[source_nodes] = np.arange(len(source_nodes))
    new_parents = new_indices[parents[source_nodes]]
    return SortedTree(
        tree=Tree.from_parents(new_parents, branch_lengths[source_nodes], tip_count),
        source_nodes=source_nodes,
    )
