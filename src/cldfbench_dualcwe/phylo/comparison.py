"""Comparison of trees with the same tips: consensus, differing splits and moved clades."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import SUPPORT_PARAMETERS, SupportParameters
from .splits import compute_clade_hashes
from .tree import TipRanges, Tree


class SplitDifference(NamedTuple):
    """A split that only one of two trees has."""

    is_lost: bool  # True if the first tree has it
    tips: NDArray[np.intp]  # its clade in that tree
    support: float


class MovedClade(NamedTuple):
    """A clade of two trees, with the tips of its sister in each of them."""

    tips: NDArray[np.intp]
    old_sisters: NDArray[np.intp]
    new_sisters: NDArray[np.intp]


class _Neighborhood(NamedTuple):
    sister_tips: NDArray[np.intp]
    grandparent_tips: NDArray[np.intp]  # the parent's tips, if the parent is the root
    parent_support: float


def build_consensus_tree(trees: Sequence[Tree]) -> Tree:
    """Build the majority-rule consensus of unrooted splits, with mean lengths and mean support.

    A split has the support 0 in a tree that lacks it. If the trees have no support, the result
    has none. The result is rooted on the branch of tip 0.
    """
    tip_count = trees[0].tip_count
    if tip_count <= 2:
        return trees[0]
    split_counts = Counter[int]()
    length_sums = defaultdict[int, float](float)
    mean_support = defaultdict[int, float](float)
    first_occurrences: dict[int, tuple[TipRanges, int]] = {}
    for tree in trees:
        split_hashes = compute_clade_hashes(tree, rooted=False)[:-1].tolist()
        # The two branches of the root are one split. One of them may be a no-claim branch with
        # the support 0, so the higher support is used.
        split_counts.update(set(split_hashes))
        support_by_hash = dict(sorted(zip(split_hashes, tree.support[:-1].tolist())))
        for split_hash, support in support_by_hash.items():
            mean_support[split_hash] += support / len(trees)
        tip_ranges = tree.compute_tip_ranges()
        for node, split_hash in enumerate(split_hashes):
            length_sums[split_hash] += tree.branch_lengths[node]
            first_occurrences.setdefault(split_hash, (tip_ranges, node))

    def get_clade(split_hash: int) -> NDArray[np.intp]:
        """Return the side without tip 0. These sides of compatible splits are nested."""
        tip_ranges, node = first_occurrences[split_hash]
        tips = tip_ranges.get_tips(node)
        if 0 not in tips:
            return tips
        return np.delete(
            tip_ranges.tip_order, np.s_[tip_ranges.starts[node] : tip_ranges.ends[node]]
        )

    tip_hashes = compute_clade_hashes(trees[0], rooted=False)[:tip_count].tolist()
    majority_hashes = {key for key, count in split_counts.items() if 2 * count > len(trees)}
    internal_hashes = sorted(
        majority_hashes - set(tip_hashes), key=lambda key: (len(get_clade(key)), key)
    )
    node_hashes = tip_hashes + internal_hashes

    # Two more nodes follow: the common ancestor of all tips but tip 0, and the root.
    ingroup_node = len(node_hashes)
    root = ingroup_node + 1
    parents = np.full(root + 1, -1)
    highest_ancestors = np.arange(tip_count)
    for node, split_hash in enumerate(internal_hashes, tip_count):
        tips = get_clade(split_hash)
        parents[highest_ancestors[tips]] = node
        highest_ancestors[tips] = node
    parents[highest_ancestors[1:]] = ingroup_node
    parents[[0, ingroup_node]] = root

    branch_lengths = np.zeros(len(parents))
    branch_lengths[:ingroup_node] = [length_sums[key] / split_counts[key] for key in node_hashes]
    node_support = np.full(len(parents), np.nan)
    node_support[tip_count:ingroup_node] = [mean_support[key] for key in internal_hashes]
    return replace(Tree.from_parents(parents, branch_lengths, tip_count), support=node_support)


def find_split_differences(first: Tree, second: Tree) -> list[SplitDifference]:
    """Find the unrooted splits that only one tree has, in order of descending support.

    No-claim branches are ignored.
    """
    differences = {}
    for tree, other_tree in ((first, second), (second, first)):
        split_hashes = compute_clade_hashes(tree, rooted=False)
        is_shared = np.isin(split_hashes, compute_clade_hashes(other_tree, rooted=False))
        tip_ranges = tree.compute_tip_ranges()
        for node in np.flatnonzero(~is_shared & ~tree.get_no_claim_mask()):
            differences[split_hashes[node]] = SplitDifference(
                is_lost=tree is first,
                tips=np.sort(tip_ranges.get_tips(node)),
                support=float(tree.support[node]),
            )
    return sorted(differences.values(), key=lambda difference: -np.nan_to_num(difference.support))


def find_moved_clades(
    old: Tree, new: Tree, parameters: SupportParameters = SUPPORT_PARAMETERS
) -> list[MovedClade]:
    """Find the clades of both trees that have changed their position, largest first.

    A clade has moved if its sister in each tree is disjoint from its grandparent's clade in the
    other. A move between two positions that both have low support is ignored as noise.
    """
    new_hashes = compute_clade_hashes(new, rooted=True)[:-1].tolist()
    new_node_by_hash = {clade_hash: node for node, clade_hash in enumerate(new_hashes)}
    old_ranges = old.compute_tip_ranges()
    new_ranges = new.compute_tip_ranges()
    threshold = parameters.high_support_threshold
    moved_clades = []
    for node, clade_hash in enumerate(compute_clade_hashes(old, rooted=True)[:-1].tolist()):
        if clade_hash not in new_node_by_hash:
            continue
        before = _get_neighborhood(old, old_ranges, node)
        after = _get_neighborhood(new, new_ranges, new_node_by_hash[clade_hash])
        is_local = (
            np.isin(after.sister_tips, before.grandparent_tips).any()
            or np.isin(before.sister_tips, after.grandparent_tips).any()
        )
        is_unsupported = before.parent_support < threshold and after.parent_support < threshold
        if not is_local and not is_unsupported:
            moved_clades.append(
                MovedClade(
                    tips=np.sort(old_ranges.get_tips(node)),
                    old_sisters=before.sister_tips,
                    new_sisters=after.sister_tips,
                )
            )
    return sorted(moved_clades, key=lambda clade: -len(clade.tips))


def _get_neighborhood(tree: Tree, tip_ranges: TipRanges, node: int) -> _Neighborhood:
    parent = tree.parents[node]
    grandparent = parent if parent == tree.root else tree.parents[parent]
    return _Neighborhood(
        sister_tips=np.setdiff1d(tip_ranges.get_tips(parent), tip_ranges.get_tips(node)),
        grandparent_tips=tip_ranges.get_tips(grandparent),
        parent_support=tree.support[parent],
    )
