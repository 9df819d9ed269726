"""Newick formatting and parsing."""

import numpy as np
import pytest

from cldfbench_dualcwe.phylo.newick import format_newick, parse_newick
from cldfbench_dualcwe.phylo.tree import Tree


def test_newick_round_trip_beyond_recursion_limit():
    tip_count = 5000
    # A caterpillar tree.
    internal_nodes = tip_count + np.arange(tip_count - 1)
    parents = np.concatenate([[tip_count], internal_nodes, internal_nodes[1:], [-1]])
    tree = Tree.from_parents(parents, np.ones(len(parents)), tip_count)
    labelled = parse_newick(format_newick(tree, [f"t{tip}" for tip in range(tip_count)]))[0]
    tip_depths = sorted(labelled.tree.compute_depths()[:tip_count])
    assert tip_depths[-3:] == [tip_count - 2, tip_count - 1, tip_count - 1]
    assert len(set(labelled.tip_labels)) == tip_count


def test_parse_newick_handles_quotes_and_comments():
    labelled = parse_newick("[x] ('it''s (a)':1.5[&a=1],\n b c)root;")[0]
    assert labelled.labels == ["it's (a)", "b c", "root"]
    assert labelled.tree.branch_lengths[0] == 1.5


@pytest.mark.parametrize("text", ["", "(a,b)", "(a,b));", "((a,b);", "a,b;", "(a:x,b);", "('a,b);"])
def test_parse_newick_rejects_malformed_text(text):
    with pytest.raises(ValueError):
        parse_newick(text)
