"""Finding, extracting, enforcing, collapsing and resolving clades.

`is_member` is always a mask of shape (tip_count,).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .tree import Tree, sort_topologically


class Subtree(NamedTuple):
    tree: Tree
    tip_indices: NDArray[np.intp]  # the index of each tip in the source tree


def find_clade_node(tree: Tree, is_member: NDArray[np.bool_]) -> int | None:
    """Find the node whose tips are exactly the members, or None if they are not monophyletic."""
    member_counts = _count_members(tree, is_member)
    has_only_members = member_counts == tree.count_clade_tips()
    nodes = np.flatnonzero(has_only_members & (member_counts == member_counts[tree.root]))
    return int(nodes[0]) if len(nodes) else None


def find_conflicting_nodes(tree: Tree, is_member: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Find the clades that contain some but not all members, and also other tips."""
    member_counts = _count_members(tree, is_member)
    has_some_members = (member_counts > 0) & (member_counts < member_counts[tree.root])
    return np.flatnonzero(has_some_members & (member_counts < tree.count_clade_tips()))


def find_mrca(tree: Tree, is_member: NDArray[np.bool_]) -> int:
    """Find the most recent common ancestor of the members."""
    return int(_count_members(tree, is_member).argmax())


def find_claimed_mrca(tree: Tree, is_member: NDArray[np.bool_]) -> int:
    """Find the lowest node with the most members, excluding the no-claim nodes."""
    return int((_count_members(tree, is_member) * ~tree.get_no_claim_mask()).argmax())


def extract_subtree(tree: Tree, node: int) -> Subtree:
    """Extract the clade of `node` as a tree."""
    _, starts, ends = tree.compute_tip_ranges()
    is_descendant = (starts >= starts[node]) & (ends <= ends[node])
    return Subtree(
        tree=_select_nodes(tree, is_descendant),
        tip_indices=np.flatnonzero(is_descendant[: tree.tip_count]),
    )


def enforce_clade(tree: Tree, is_member: NDArray[np.bool_]) -> Tree:
    """Prune the members, and regraft them as one clade at the largest clade that has only members.

    The topology among the members and among the other tips is unchanged. At least one tip must
    not be a member.
    """
    member_counts = _count_members(tree, is_member)
    pure_clade_sizes = member_counts * (member_counts == tree.count_clade_tips())
    # In a tie, the clade that is closest to its sister stays.
    graft_node = int(np.lexsort((tree.branch_lengths, -pure_clade_sizes))[0])
    members = np.flatnonzero(is_member)
    other_tips = np.flatnonzero(~is_member)
    clade = tree.prune_to_nodes(members)
    backbone = tree.prune_to_nodes(np.append(other_tips, graft_node))

    # Map the nodes of both parts to the new tree. The backbone's last tip is the clade's root.
    backbone_nodes = np.append(
        other_tips, tree.tip_count + np.arange(len(backbone) - len(other_tips))
    )
    clade_root = backbone_nodes[len(other_tips)]
    clade_internal_nodes = backbone_nodes[-1] + 1 + np.arange(len(clade) - clade.tip_count - 1)
    clade_nodes = np.concatenate([members, clade_internal_nodes, [clade_root]])

    parents = np.full(len(tree), -1)
    branch_lengths = np.zeros(len(tree))
    for part, nodes in ((clade, clade_nodes), (backbone, backbone_nodes)):
        parents[nodes[:-1]] = nodes[part.parents[:-1]]
        branch_lengths[nodes[:-1]] = part.branch_lengths[:-1]
    return sort_topologically(parents, branch_lengths, tree.tip_count).tree


def collapse_weak_branches(tree: Tree, min_support_percent: float) -> Tree:
    """Collapse the branches whose rounded support is below `min_support_percent`.

    Each tip keeps its depth. The branch from a cluster to a no-claim node is never collapsed,
    since the cluster's languages would then appear unrelated to each other.
    """
    is_no_claim = tree.get_no_claim_mask()
    support_percent = np.where(is_no_claim, 0, np.round(100 * tree.support))
    is_weak = support_percent < min_support_percent  # False for NaN
    is_cluster_root = is_no_claim[tree.parents] & ~is_no_claim
    is_retained = ~is_weak | is_cluster_root
    is_retained[: tree.tip_count] = is_retained[tree.root] = True
    return _select_nodes(tree, is_retained)


def resolve_polytomies(tree: Tree) -> Tree:
    """Make `tree` binary by joining the children of each polytomy with branches of length 0."""
    parents = tree.parents.tolist()
    branch_lengths = tree.branch_lengths.tolist()
    for node, children in enumerate(tree.list_children()):
        if len(children) <= 2:
            continue
        left_child = children[0]
        for right_child in children[1:-1]:
            new_node = len(parents)
            parents[left_child] = parents[right_child] = new_node
            parents.append(node)
            branch_lengths.append(0.0)
            left_child = new_node
    return sort_topologically(np.array(parents), np.array(branch_lengths), tree.tip_count).tree


def _count_members(tree: Tree, is_member: NDArray[np.bool_]) -> NDArray[np.intp]:
    return tree.sum_over_clades(is_member.astype(int))


def _select_nodes(tree: Tree, is_retained: NDArray[np.bool_]) -> Tree:
    """Attach each retained node to its nearest retained ancestor. The last one is the root."""
    nodes = np.flatnonzero(is_retained)
    source_parents = tree.parents.tolist()
    # A removed node maps to its nearest retained ancestor. The last entry maps -1 to itself.
    new_indices = [-1] * (len(tree) + 1)
    for new_index, node in enumerate(nodes.tolist()):
        new_indices[node] = new_index
    for node in np.flatnonzero(~is_retained)[::-1].tolist():
        new_indices[node] = new_indices[source_parents[node]]
    parents = np.array(new_indices)[tree.parents[nodes]]
    depths = tree.compute_depths()[nodes]
    return Tree(
        parents=parents,
        branch_lengths=depths - depths[parents],
        support=tree.support[nodes],
        tip_count=int(is_retained[: tree.tip_count].sum()),
        is_no_claim=tree.get_no_claim_mask()[nodes],
    )
