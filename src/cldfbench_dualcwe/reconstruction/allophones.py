"""Complementary distribution: a supposed merger that is better read as a conditioned split."""

import numpy as np

from ..util.arrays import split_indices_by_group
from .conditions import compute_log_evidence
from .inventory import FIRST_SEGMENT
from .laws import LawSearch, RegularChange
from .naturalness import NaturalnessPrior
from .sites import Indices


def find_allophones(laws: LawSearch, proto_states: Indices, prior: NaturalnessPrior) -> Indices:
    """Return the proto-segments, with each conditioned variant replaced by its phoneme.

    If a branch has *tʃ > k, but only before front vowels, where it never inherits a *k, then the
    proto-language had *k, and the other branches have palatalized it. This reading is taken if the
    split is the more natural change. If the merger is not even a law, because most *tʃ have not
    merged, the split need only be about as natural.
    """
    transitions, sites, search = laws.transitions, laws.sites, laws.conditions
    parameters, phonemes = search.parameters, proto_states.copy()
    state_count, is_in_use = len(sites.inventory), np.ones(len(sites.inventory), bool)
    rows = np.flatnonzero(
        (transitions.sources == proto_states[transitions.sites])
        & (np.minimum(transitions.sources, transitions.targets) >= FIRST_SEGMENT)
    )
    keys = (transitions.nodes * state_count + transitions.sources) * state_count
    groups: dict[tuple[int, int, int], Indices] = {}
    for group in split_indices_by_group((keys + transitions.targets)[rows]):
        if len(group) >= parameters.min_split_count:
            row = rows[group[0]]
            key = transitions.nodes[row], transitions.sources[row], transitions.targets[row]
            groups[key] = rows[group]
    for (node, source, target), merged in groups.items():
        retained = groups.get((node, target, target), merged[:0])
        if source == target or len(retained) < len(merged) / 2:
            continue
        environments = sites.environments[transitions.sites[merged]]
        naturalness = prior.compute_log_rate_ratio(target, source, environments)
        if naturalness <= -parameters.min_split_naturalness:
            continue
        both = np.append(merged, retained)
        table = search.tabulate_contexts(
            transitions.neighbors.select_rows(both), is_vowel=sites.inventory.classes.vowel[source]
        )
        fit = search.find_condition(table, np.arange(len(both)) < len(merged), is_in_use=is_in_use)
        entropy = -compute_log_evidence(len(merged), len(both))
        if not fit or fit.gain < parameters.min_complementarity * entropy:
            continue
        if naturalness > parameters.min_split_naturalness or not _is_explained(
            merged, laws.find_source_changes(node, source)
        ):
            phonemes[transitions.sites[merged[fit.is_inside[: len(merged)]]]] = target
    return phonemes


def _is_explained(rows: Indices, changes: list[RegularChange]) -> bool:
    """Test whether `changes` account for most of these rows of the transitions."""
    count = sum(int(np.isin(rows, change.supporting_rows).sum()) for change in changes)
    return 2 * count > len(rows)
