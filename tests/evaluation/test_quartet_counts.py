"""Quartet counts and the generalized quartet distance."""

from itertools import combinations

import numpy as np
import pytest
from support.newick import parse_sorted_tree
from support.trees import compute_path_lengths, generate_random_tree

from cldfbench_dualcwe.evaluation.quartets import compare_quartets


def iter_quartet_topologies(tree):
    """Yield each quartet's topology by the four-point condition, or None if it is unresolved."""
    distances = compute_path_lengths(tree)
    for a, b, c, d in combinations(range(tree.tip_count), 4):
        sums = distances[a, [b, c, d]] + distances[[c, b, b], [d, d, c]]
        yield None if np.ptp(sums) < 1e-9 else sums.argmin()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("max_children", [2, 5])
def test_quartet_counts_match_enumeration(seed, max_children):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, 12, max_children)
    reference = generate_random_tree(rng, 12, 4)
    topologies = zip(iter_quartet_topologies(tree), iter_quartet_topologies(reference))
    pairs = [(actual, expected) for actual, expected in topologies if expected is not None]
    same_count = sum(actual == expected for actual, expected in pairs)
    unresolved_count = sum(actual is None for actual, _ in pairs)
    counts = compare_quartets(tree, reference)
    assert counts.same == same_count
    assert counts.unresolved == unresolved_count
    assert counts.different == len(pairs) - same_count - unresolved_count


def test_gqd_penalizes_unresolved_quartets():
    reference = parse_sorted_tree("((a,b),(c,d),e);")
    conflicting = compare_quartets(parse_sorted_tree("((a,c),(b,d),e);"), reference)
    star = compare_quartets(parse_sorted_tree("(a,b,c,d,e);"), reference)
    assert star.gqd == 1
    assert star.unresolved == 5
    assert conflicting.gqd <= 1
    assert conflicting.unresolved == 0
