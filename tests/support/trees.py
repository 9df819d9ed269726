"""Random trees, and brute-force oracles for their properties."""

import numpy as np

from cldfbench_dualcwe.phylo.tree import Tree


def generate_random_tree(rng, tip_count, max_children=2):
    """Build a tree by joining random subtrees, with branch lengths uniform in [0.05, 1)."""
    parents = [-1] * tip_count
    subtree_roots = list(range(tip_count))
    while len(subtree_roots) > 1:
        child_count = min(len(subtree_roots), rng.integers(2, max_children + 1))
        for _ in range(child_count):
            child = subtree_roots.pop(rng.integers(len(subtree_roots)))
            parents[child] = len(parents)
        subtree_roots.append(len(parents))
        parents.append(-1)
    branch_lengths = np.append(rng.uniform(0.05, 1, len(parents) - 1), 0)
    return Tree.from_parents(np.array(parents), branch_lengths, tip_count)


def compute_path_lengths(tree):
    """Compute the patristic distances, of shape (tip_count, tip_count)."""
    clade_masks = tree.sum_over_clades(np.eye(tree.tip_count))[:-1]
    is_separated = clade_masks[:, :, None] != clade_masks[:, None, :]
    return np.einsum("k,kij->ij", tree.branch_lengths[:-1], is_separated)


def get_splits(tree):
    """Return the non-trivial splits as 0/1 tuples in which the first tip has 0."""
    clade_masks = tree.sum_over_clades(np.eye(tree.tip_count, dtype=int))
    return {tuple(mask ^ mask[0]) for mask in clade_masks if 1 < mask.sum() < tree.tip_count - 1}
