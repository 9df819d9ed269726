"""The trees on which the model of sound change runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..phylo.tree import Tree
from .inventory import Mask
from .sites import CognateSites, Indices


class DerivedTree(NamedTuple):
    """A tree with some of the nodes of another."""

    tree: Tree
    source_nodes: Indices  # by node: the same node in the full tree


def normalize_lengths(tree: Tree) -> Tree:
    """Scale branch lengths so that the mean distance from the root to a tip is 1."""
    tree = replace(tree, branch_lengths=np.nan_to_num(tree.branch_lengths).clip(0))
    height = tree.compute_depths()[: tree.tip_count].mean()
    return replace(tree, branch_lengths=tree.branch_lengths / (height or 1))


def build_backbone(tree: Tree, *, min_length: float, kept_nodes: list[int]) -> DerivedTree:
    """Collapse the internal branches under `min_length`, except those above `kept_nodes`.

    A similarity tree groups conservative languages, and its root tends to lie on the branch of the
    most innovative one, which would then weigh as much as all others. So the shorter branch at a
    bifurcating root is collapsed too.
    """
    is_kept = tree.branch_lengths > min_length
    inner_children = [node for node in tree.find_root_children() if node >= tree.tip_count]
    if inner_children:
        is_kept[min(inner_children, key=tree.branch_lengths.__getitem__)] = False
    is_kept[[*range(tree.tip_count), *kept_nodes, tree.root]] = True
    parents = tree.parents.copy()
    depths = tree.compute_depths()
    for node in reversed(range(tree.root)):
        if not is_kept[parents[node]]:
            parents[node] = parents[parents[node]]
    new_parents = np.append((np.cumsum(is_kept) - 1)[parents[is_kept][:-1]], -1)
    lengths = (depths - depths[parents])[is_kept]
    return DerivedTree(
        Tree.from_parents(new_parents, lengths, tree.tip_count), np.flatnonzero(is_kept)
    )


def extract_clade(tree: Tree, node: int) -> DerivedTree:
    """Return the subtree below `node`."""
    ranges = tree.compute_tip_ranges()
    is_below = (ranges.starts >= ranges.starts[node]) & (ranges.ends <= ranges.ends[node])
    nodes = np.flatnonzero(is_below[: node + 1])
    parents = np.append(np.searchsorted(nodes, tree.parents[nodes[:-1]]), -1)
    tip_count = int(np.sum(nodes < tree.tip_count))
    return DerivedTree(Tree.from_parents(parents, tree.branch_lengths[nodes], tip_count), nodes)


def add_stem(tree: Tree) -> Tree:
    """Put a new root above the root, for the changes between an ancestor and all descendants."""
    parents = np.append(tree.parents[:-1], [len(tree), -1])
    return Tree.from_parents(parents, np.append(tree.branch_lengths[:-1], [1, 0]), tree.tip_count)


def mark_branches_with_relatives(tree: Tree, cluster_labels: Indices) -> Mask:
    """Mark the nodes that have some cluster of tips both below and outside them, and a stem."""
    is_member = cluster_labels[:, None] == np.unique(cluster_labels)
    counts = tree.sum_over_clades(is_member.astype(int))
    is_split = ((counts > 0) & (counts < counts[tree.root])).any(axis=1)
    return is_split | ((counts.sum(axis=1) == tree.tip_count) & (counts.max(axis=1) > 1))


def find_top_nodes(tree: Tree, sites: CognateSites) -> Indices:
    """Find the most recent common ancestor of each set's languages; never a tip."""
    ranges = tree.compute_tip_ranges()
    positions = np.argsort(ranges.tip_order)[sites.word_tips]
    first_words = np.searchsorted(sites.word_sets, np.arange(len(sites.set_labels)))
    last_positions = np.maximum.reduceat(positions, first_words)
    nodes = tree.parents[ranges.tip_order[np.minimum.reduceat(positions, first_words)]]
    while (is_too_low := ranges.ends[nodes] <= last_positions).any():
        nodes[is_too_low] = tree.parents[nodes[is_too_low]]
    return nodes
