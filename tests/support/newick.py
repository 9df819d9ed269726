"""Trees from Newick literals."""

import numpy as np

from cldfbench_dualcwe.phylo.newick import parse_newick


def parse_sorted_tree(text):
    """Parse one tree, with its tips numbered in the sort order of their labels."""
    labelled = parse_newick(text)[0]
    return labelled.tree.prune_to_nodes(np.argsort(labelled.tip_labels))
