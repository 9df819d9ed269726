"""Phylogenetic placement of new tips in a fixed tree."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .tree import TipRanges, Tree, sort_topologically

# Added to the mismatch count of a complementary match, so that a direct match wins a tie.
COMPLEMENT_PENALTY = 0.5


class _Attachment(NamedTuple):
    """The position of a new tip on the branch above `node`."""

    node: int
    height: float  # the distance from `node` to the attachment point
    pendant_length: float  # the distance from the attachment point to the tip


def place_new_tips(tree: Tree, guide_tree: Tree, distances: NDArray[np.floating]) -> Tree:
    """Add the extra tips of `guide_tree` to a binary tree, preserving its topology and paths.

    The tips of `tree` are the first tips of `guide_tree`, and `distances` is square over all of
    them. Each new tip attaches to the branch whose split best matches its sisters in `guide_tree`.
    """
    builder = _TreeBuilder(tree, guide_tree.tip_count)
    guide_ranges = guide_tree.compute_tip_ranges()
    for tip in range(tree.tip_count, guide_tree.tip_count):
        # Find the smallest clade around the tip that contains a tip that is already placed.
        ancestor = guide_tree.parents[tip]
        while guide_ranges.get_tips(ancestor).min() >= tip:
            ancestor = guide_tree.parents[ancestor]
        node = builder.find_best_branch(guide_ranges.get_tips(ancestor))
        builder.insert_tip(tip, builder.estimate_attachment(node, distances[tip]))
    return builder.build_tree()


class _TreeBuilder:
    """A mutable tree with capacity for `tip_count` tips. Unused nodes have the tip range -1.

    The nodes are the old tips, the new tips, the old internal nodes, and then the new ones.
    """

    def __init__(self, tree: Tree, tip_count: int) -> None:
        self.tip_count = tip_count
        new_tip_count = tip_count - tree.tip_count
        self.next_internal_node = len(tree) + new_tip_count
        nodes = np.arange(len(tree))
        nodes[tree.tip_count :] += new_tip_count

        node_count = 2 * tip_count - 1
        self.parents = np.full(node_count, -1)
        self.parents[nodes[:-1]] = nodes[tree.parents[:-1]]
        self.depths = np.zeros(node_count)
        self.depths[nodes] = tree.compute_depths()
        self.support = np.full(node_count, np.nan)
        self.support[nodes] = tree.support

        old_ranges = tree.compute_tip_ranges()
        starts, ends = np.full((2, node_count), -1)
        starts[nodes] = old_ranges.starts
        ends[nodes] = old_ranges.ends
        self.tip_ranges = TipRanges(tip_order=old_ranges.tip_order, starts=starts, ends=ends)

    def find_best_branch(self, sister_tips: NDArray[np.intp]) -> int:
        """Find the node whose clade has the smallest symmetric difference to `sister_tips`."""
        tip_order, starts, ends = self.tip_ranges
        cumulative_counts = np.append(0, np.cumsum(np.isin(tip_order, sister_tips)))
        shared_counts = cumulative_counts[ends] - cumulative_counts[starts]
        mismatch_counts = ends - starts + cumulative_counts[-1] - 2 * shared_counts
        # The trees may be rooted differently, so the complement of a clade also matches.
        complement_counts = len(tip_order) - mismatch_counts + COMPLEMENT_PENALTY
        costs = np.minimum(mismatch_counts, complement_counts)
        return int(np.where(starts >= 0, costs, np.inf).argmin())

    def estimate_attachment(self, node: int, tip_distances: NDArray[np.floating]) -> _Attachment:
        """Locate a new tip on the branch above `node`, from its distances to the other tips.

        The clade of `node` gives an estimate of pendant_length + height, and its sister clade gives
        an estimate of pendant_length - height.
        """
        depths = self.depths
        parent = self.parents[node]
        clade_tips = self.tip_ranges.get_tips(node)
        length_sum = (tip_distances[clade_tips] - depths[clade_tips]).mean() + depths[node]
        height = length_sum / 2
        if parent >= 0:
            sister_tips = np.setdiff1d(self.tip_ranges.get_tips(parent), clade_tips)
            sister_offset = (tip_distances[sister_tips] - depths[sister_tips]).mean()
            length_difference = sister_offset + 2 * depths[parent] - depths[node]
            height = min((length_sum - length_difference) / 2, depths[node] - depths[parent])
        height = max(height, 0)
        return _Attachment(node=node, height=height, pendant_length=max(length_sum - height, 0))

    def insert_tip(self, tip: int, attachment: _Attachment) -> None:
        """Insert `tip` as the right sister of `attachment.node`."""
        node = attachment.node
        new_parent = self.next_internal_node
        self.next_internal_node += 1
        self.parents[new_parent] = self.parents[node]
        self.parents[node] = self.parents[tip] = new_parent
        self.depths[new_parent] = self.depths[node] - attachment.height
        self.depths[tip] = self.depths[new_parent] + attachment.pendant_length

        tip_order, starts, ends = self.tip_ranges
        position = ends[node]
        is_ancestor = (starts >= 0) & (starts <= starts[node]) & (ends >= position)
        is_ancestor[node] = False
        ends += is_ancestor | (ends > position)
        starts += starts >= position
        starts[new_parent] = starts[node]
        starts[tip] = position
        ends[new_parent] = ends[tip] = position + 1
        self.tip_ranges = self.tip_ranges._replace(tip_order=np.insert(tip_order, position, tip))

    def build_tree(self) -> Tree:
        branch_lengths = np.where(self.parents >= 0, self.depths - self.depths[self.parents], 0)
        result = sort_topologically(self.parents, np.maximum(branch_lengths, 0), self.tip_count)
        return replace(result.tree, support=self.support[result.source_nodes])
