"""Backbone constraints: clades that a tree must have once it is pruned to the listed tips."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import DISTANCE_TREE_PARAMETERS, DistanceTreeParameters
from .branch_lengths import compute_path_lengths, fit_branch_lengths
from .clades import enforce_clade
from .rooting import root_by_mad
from .splits import Splits, compute_clade_hashes, generate_tip_hashes
from .tree import Tree


class Backbone(NamedTuple):
    """Nested or disjoint clades of the listed tips. The other tips may attach anywhere."""

    is_listed: NDArray[np.bool_]  # (tip_count,)
    clades: list[NDArray[np.intp]]  # tip indices

    def root_on_outgroup(self, is_outgroup: NDArray[np.bool_]) -> Backbone:
        """Replace the clades that join the outgroup with other tips by their complements."""
        listed_outgroup = np.flatnonzero(is_outgroup & self.is_listed)
        if not len(listed_outgroup):
            return self
        listed_tips = np.flatnonzero(self.is_listed)
        clades = [
            np.setdiff1d(listed_tips, clade)
            if listed_outgroup[0] in clade and not is_outgroup[clade].all()
            else clade
            for clade in self.clades
        ]
        return self._replace(clades=clades)

    def find_missing_clades(self, tree: Tree, *, rooted: bool) -> list[NDArray[np.intp]]:
        """List the clades that `tree` lacks or, if not `rooted`, lacks under every root."""
        tip_hashes = generate_tip_hashes(tree.tip_count) * self.is_listed
        node_hashes = tree.sum_over_clades(tip_hashes)
        present_hashes = set(node_hashes.tolist())
        if not rooted:
            present_hashes.update((node_hashes[tree.root] - node_hashes).tolist())
        return [clade for clade in self.clades if tip_hashes[clade].sum() not in present_hashes]

    def find_allowed_roots(self, tree: Tree) -> NDArray[np.bool_]:
        """Mark the nodes whose branch lies within the fewest clades, as a mask without the root.

        A clade that is no split of `tree` is represented by the most similar side of a split.
        """
        tip_order, starts, ends = tree.compute_tip_ranges()
        node_count = len(tree)
        # Each node has two sides: its clade, and then the complement.
        side_sizes = np.append(ends - starts, tree.tip_count - (ends - starts))

        def count_per_side(is_counted: NDArray[np.bool_]) -> NDArray[np.intp]:
            cumulative_counts = np.append(0, np.cumsum(is_counted[tip_order]))
            counts = cumulative_counts[ends] - cumulative_counts[starts]
            return np.append(counts, cumulative_counts[-1] - counts)

        listed_counts = count_per_side(self.is_listed)
        increments = np.zeros(node_count)  # each applies to a node and all its descendants
        for clade in self.clades:
            member_counts = count_per_side(np.bincount(clade, minlength=tree.tip_count) > 0)
            mismatch_counts = listed_counts + len(clade) - 2 * member_counts
            best_side = int(np.argmin(mismatch_counts * (tree.tip_count + 1) + side_sizes))
            is_complement, node = divmod(best_side, node_count)
            if is_complement:
                increments[node] -= 1
            else:
                increments[tree.parents == node] += 1
        violation_counts = replace(tree, branch_lengths=increments).compute_depths()[:-1]
        return violation_counts == violation_counts.min()


def move_root_to_backbone(tree: Tree, backbone: Backbone) -> Tree:
    """Root by MAD among the branches that agree best with the root of `backbone`.

    A backbone whose tips are all on one side of the root says nothing about it.
    """
    listed_counts = tree.sum_over_clades(backbone.is_listed.astype(int))
    if not listed_counts[tree.find_root_children()].all():
        return tree
    return root_by_mad(tree, backbone.find_allowed_roots(tree)).tree


def enforce_backbone(
    tree: Tree,
    backbone: Backbone,
    frequent_splits: Splits | None,
    parameters: DistanceTreeParameters = DISTANCE_TREE_PARAMETERS,
) -> Tree:
    """Prune and regraft subtrees of a rooted binary tree until it has the clades of `backbone`.

    Branch lengths are refitted to the path lengths of `tree`. A new split gets its frequency in
    `frequent_splits` as support, or else 0.
    """
    if not backbone.find_missing_clades(tree, rooted=True):
        return tree
    result = tree
    tip_hashes = generate_tip_hashes(tree.tip_count) * backbone.is_listed
    node_hashes = result.sum_over_clades(tip_hashes)
    # Enforcing a clade preserves those that contain it or are disjoint from it.
    for clade in sorted(backbone.clades, key=len, reverse=True):
        if tip_hashes[clade].sum() not in node_hashes:
            result = enforce_clade(result, _select_moved_tips(result, backbone, clade))
            node_hashes = result.sum_over_clades(tip_hashes)
    result = fit_branch_lengths(result, compute_path_lengths(tree))

    # A branch against the data is estimated at length 0, and would be drawn as a polytomy.
    split_hashes = compute_clade_hashes(result, rooted=False)
    is_new = ~np.isin(split_hashes, compute_clade_hashes(tree, rooted=False))
    min_length = parameters.min_imposed_length_fraction * tree.branch_lengths[:-1].mean()
    return replace(
        result,
        branch_lengths=np.maximum(result.branch_lengths, is_new * min_length),
        support=_look_up_support(split_hashes, tree, frequent_splits),
    )


def _select_moved_tips(
    tree: Tree, backbone: Backbone, clade: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Mark `clade`, the unlisted tips nested in its parts, and their minor unlisted sisters."""
    tip_order, starts, ends = tree.compute_tip_ranges()
    member_counts = tree.sum_over_clades(np.bincount(clade, minlength=tree.tip_count))
    is_pure = member_counts == tree.sum_over_clades(backbone.is_listed.astype(int))
    has_two_parts = np.bincount(tree.parents[:-1], member_counts[:-1] > 0) > 1
    is_moved = is_pure & (has_two_parts | (ends - starts <= 2 * member_counts))
    boundaries = np.zeros(tree.tip_count + 1, int)
    np.add.at(boundaries, starts[is_moved], 1)
    np.add.at(boundaries, ends[is_moved], -1)
    return (boundaries.cumsum()[:-1] > 0)[tip_order.argsort()]


def _look_up_support(
    split_hashes: NDArray[np.int64], tree: Tree, frequent_splits: Splits | None
) -> NDArray[np.float64]:
    """Find the support of each split in `tree` or else in `frequent_splits`."""
    tip_hashes = generate_tip_hashes(tree.tip_count)
    total_hash = int(tip_hashes.sum())
    support_by_hash = {}
    for split in frequent_splits or ():
        side_hash = int(tip_hashes[split.side].sum())
        support_by_hash[min(side_hash, total_hash - side_hash)] = split.frequency
    support_by_hash.update(zip(compute_clade_hashes(tree, rooted=False).tolist(), tree.support))
    default = 0.0 if (tree.support >= 0).any() else np.nan
    return np.array([support_by_hash.get(key, default) for key in split_hashes.tolist()])
