"""Ancestral state reconstruction against an enumeration of all state assignments."""

import itertools

import numpy as np
import pytest
from support.trees import generate_random_tree

from cldfbench_dualcwe.config.reconstruction import ANCESTRAL_STATE_PARAMETERS
from cldfbench_dualcwe.phylo.clades import find_clade_node
from cldfbench_dualcwe.phylo.tree import Tree
from cldfbench_dualcwe.reconstruction.ancestral_states import NONE, reconstruct_ancestral_states
from cldfbench_dualcwe.subgrouping.state_index import build_state_index

TIP_COUNT = 7
OBSERVED_TIP_COUNT = 5
RECURRENCE = 0.1


def enumerate_joint_probabilities(tree, tip_states):
    """Map each assignment of states to all nodes to its probability.

    One further state stands for all states that no tip has.
    """
    state_count = tip_states.max() + 1
    prior = [RECURRENCE] * state_count + [1 - RECURRENCE * state_count]
    relative_lengths = tree.branch_lengths / tree.branch_lengths[:-1].sum()
    retention = np.exp(-(state_count - 0.5) * relative_lengths)
    probabilities = {}
    internal_count = len(tree) - tree.tip_count
    for internal_states in itertools.product(range(state_count + 1), repeat=internal_count):
        states = (*tip_states, *internal_states)
        transitions = [
            retention[node] * (states[node] == states[parent])
            + (1 - retention[node]) * prior[states[node]]
            for node, parent in enumerate(tree.parents[:-1])
        ]
        probabilities[states] = prior[states[tree.root]] * np.prod(transitions)
    return probabilities


@pytest.mark.parametrize("seed", range(10))
def test_ancestral_states_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    tree = generate_random_tree(rng, TIP_COUNT)
    tips = np.sort(rng.choice(TIP_COUNT, OBSERVED_TIP_COUNT, replace=False))
    _, tip_states = np.unique(rng.integers(3, size=OBSERVED_TIP_COUNT), return_inverse=True)
    index = build_state_index(
        tree,
        characters=np.zeros_like(tips),
        values=tip_states,
        language_indices=tips,
        form_indices=tips,
    )
    result = reconstruct_ancestral_states(
        tree, index.observations, is_root=tree.parents < 0, recurrence=RECURRENCE
    )

    offset = ANCESTRAL_STATE_PARAMETERS.branch_length_offset * tree.branch_lengths.mean()
    extended_tree = Tree.from_parents(tree.parents, tree.branch_lengths + offset, TIP_COUNT)
    pruned_tree = extended_tree.prune_to_nodes(tips)
    joint = enumerate_joint_probabilities(pruned_tree, tip_states)
    is_descendant = tree.sum_over_clades(np.eye(TIP_COUNT)) > 0

    rows = np.flatnonzero((result.first_children != NONE) & ~result.is_alternative)
    assert len(rows) == OBSERVED_TIP_COUNT - 1
    for row in rows:
        node = find_clade_node(pruned_tree, is_descendant[result.nodes[row], tips])
        marginals = [
            sum(probability for states, probability in joint.items() if states[node] == state)
            for state in range(tip_states.max() + 1)
        ]
        assert marginals[result.states[row]] == pytest.approx(max(marginals))
        parent = pruned_tree.parents[node]
        if 0 <= parent < pruned_tree.root:
            innovation_mass = sum(
                probability
                for states, probability in joint.items()
                if states[node] == result.states[row] != states[parent]
            )
            expected = innovation_mass / sum(joint.values())
            assert result.innovation_probabilities[row] == pytest.approx(expected, rel=1e-4)
