"""Pruning over site-specific states, against enumeration."""

from itertools import product

import numpy as np
import pytest
from support.reconstruction import build_family_data

from cldfbench_dualcwe.reconstruction.backbone import find_top_nodes
from cldfbench_dualcwe.reconstruction.lattice import Lattice
from cldfbench_dualcwe.reconstruction.site_extraction import extract_sites

PARENTS = [5, 5, 6, 6, 6, 7, 7, -1]


@pytest.mark.parametrize("seed", range(3))
def test_marginals_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    words = [
        (int(tip), label, " ".join(rng.choice(list("ptk"), 2)))
        for label in range(6)
        for tip in rng.choice(5, rng.integers(2, 6), replace=False)
    ]
    data = build_family_data(words, PARENTS, is_aligned=True)
    sites, _ = extract_sites(
        data.aligned, labels=data.labels, tips=data.tips, form_indices=data.form_indices
    )
    top_nodes = find_top_nodes(data.tree, sites)[sites.site_sets]
    lattice = Lattice(data.tree, sites, top_nodes, sites.state_fractions)
    transitions = [rng.random(len(branch.cell_rows)) for branch in lattice.branches]
    log_weights = rng.normal(size=len(lattice.slot_states))
    transition_by_slots = {
        (branch.row_parent_slots[row], branch.slots.start + slot): transition
        for branch, values in zip(lattice.branches, transitions)
        for row, slot, transition in zip(branch.cell_rows, branch.cell_slots, values)
    }

    expected = np.zeros(len(log_weights))
    for site in range(len(sites)):
        entries = np.flatnonzero(lattice.entry_sites == site)
        totals = np.zeros(len(log_weights))
        for slots in product(*(range(*lattice.entry_slots[e : e + 2]) for e in entries)):
            slot_by_entry = dict(zip(entries, slots))
            weight = np.exp(log_weights[list(slots)].sum())
            for entry in entries[~lattice.is_top[entries]]:
                parent_slot = slot_by_entry[lattice.entry_parents[entry]]
                weight *= transition_by_slots[parent_slot, slot_by_entry[entry]]
            totals[list(slots)] += weight
        expected += totals * len(entries) / totals.sum()
    assert np.allclose(lattice.compute_marginals(transitions, log_weights).slots, expected)


def test_top_nodes_are_common_ancestors():
    words = [(0, 1, "a"), (1, 1, "a"), (2, 2, "a"), (4, 2, "a"), (1, 3, "a"), (3, 3, "a")]
    data = build_family_data(words, PARENTS, is_aligned=True)
    sites, _ = extract_sites(
        data.aligned, labels=data.labels, tips=data.tips, form_indices=data.form_indices
    )
    assert find_top_nodes(data.tree, sites).tolist() == [5, 6, 7]
