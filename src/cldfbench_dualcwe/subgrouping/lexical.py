"""Cognate sets as evidence for and against the branches of a tree."""

import numpy as np
from numpy.typing import NDArray

from ..config.reconstruction import ANCESTRAL_STATE_PARAMETERS
from ..config.subgrouping import SUBGROUPING_PARAMETERS, SubgroupingParameters
from ..reconstruction.ancestral_states import NONE, AncestralStates, reconstruct_ancestral_states
from .evidence import (
    EXAMPLE_COUNT,
    BranchEvidence,
    Status,
    create_missing_values,
    get_alternative_clades,
    select_strongest_per_key,
)
from .exclusivity import FormReliability, compute_child_means, estimate_exclusivity
from .state_index import LOW_32_BITS, CladeCounts, StateIndex


def find_lexical_evidence(
    index: StateIndex,
    *,
    is_root: NDArray[np.bool_],
    polarity: NDArray[np.float64],
    forms: FormReliability,
    parameters: SubgroupingParameters = SUBGROUPING_PARAMETERS,
) -> list[BranchEvidence]:
    """Find the shared and the homoplastic cognate sets of each clade, from ancestral states.

    The characters of `index` are concepts, and its values are cognate sets. `is_root` marks the
    root node of each cluster of languages. `polarity` is as in `CladeProbabilities`.

    The strength of a possible innovation is the product of the probabilities that the set arose
    on the branch, that the root lies outside, that no cognate was missed, and that it is no loan.
    """
    clades = reconstruct_ancestral_states(
        index.tree, index.observations, is_root=is_root, recurrence=parameters.lexical_recurrence
    )
    loan_keys = index.state_keys[forms.is_loan[index.form_indices]]
    shared_sets = _find_shared_sets(
        clades,
        index,
        is_root=is_root,
        polarity=polarity,
        forms=forms,
        parameters=parameters,
    )
    return [shared_sets, _find_homoplastic_sets(clades, index, loan_keys, parameters)]


def _find_shared_sets(
    clades: AncestralStates,
    index: StateIndex,
    *,
    is_root: NDArray[np.bool_],
    polarity: NDArray[np.float64],
    forms: FormReliability,
    parameters: SubgroupingParameters,
) -> BranchEvidence:
    """Find the sets that both children of a clade have, and that few other languages have."""
    is_internal = clades.first_children != NONE
    has_outgroup = clades.parent_rows != NONE
    clades = clades.select_rows(
        np.flatnonzero(is_internal & (has_outgroup | is_root[clades.nodes]))
    )
    counts = index.count_by_clade(clades)
    innovation_probabilities = np.where(
        clades.parent_rows == NONE,
        ANCESTRAL_STATE_PARAMETERS.max_root_innovation_probability,
        clades.innovation_probabilities,
    )
    is_retention = innovation_probabilities < parameters.max_retention_probability
    # Beside the root, the ancestral states have already halved the probability.
    is_root_child = np.append(is_root, False)[index.tree.parents[clades.nodes]]
    innovation_probabilities *= polarity[clades.nodes] * np.where(is_root_child, 2, 1)

    is_innovation = innovation_probabilities >= parameters.min_innovation_probability
    is_innovation &= counts.outside_counts <= parameters.max_outlier_ratio * counts.inside_counts
    # A word that one child has borrowed does not unite the two.
    is_loan = compute_child_means(counts, index, forms.is_loan).max(0) > 0.5
    is_loan |= ~is_retention & compute_child_means(counts, index, forms.is_flagged_loan).any(0)
    is_retention &= ~is_loan
    statuses = np.select(
        [is_loan, is_retention, is_innovation],
        [Status.LOAN, Status.RETENTION, Status.INNOVATION],
        Status.UNCLEAR,
    )

    fits = counts.coverage * counts.inside_fractions**2
    strengths = np.sqrt(clades.branch_fractions) * np.where(
        is_retention | is_loan,
        parameters.uninformative_discount * fits,
        innovation_probabilities
        * (counts.coverage > 0)
        * estimate_exclusivity(clades, index, counts, forms, parameters.exclusivity)
        * (1 - compute_child_means(counts, index, forms.loan_scores).max(0)),
    )

    # A retention is reported only where it could be mistaken for an innovation of the clade.
    is_notable_retention = (
        (fits > parameters.min_retention_fit) & (strengths > 0) & ~clades.is_alternative
    )
    is_kept = np.where(
        is_retention, is_notable_retention, strengths >= parameters.min_lexical_strength
    )
    is_kept |= is_loan & (counts.coverage > 0)
    return _build_items(
        clades,
        index,
        np.flatnonzero(is_kept),
        statuses=statuses,
        strengths=strengths,
        counts=counts,
    )


def _find_homoplastic_sets(
    clades: AncestralStates,
    index: StateIndex,
    loan_keys: NDArray[np.int64],
    parameters: SubgroupingParameters,
) -> BranchEvidence:
    """Find the sets that arise within a clade and again outside it, except those at the root."""
    clades = _find_clades_with_homoplasy(clades, index)
    counts = index.count_by_clade(clades)
    inside_loan_counts = index.count_keys(loan_keys, clades.states, clades.nodes)
    total_loan_counts = index.count_keys(loan_keys, clades.states, index.tree.root)
    is_loan = 2 * inside_loan_counts > counts.inside_counts
    is_loan |= 2 * (total_loan_counts - inside_loan_counts) > counts.outside_counts

    inside_fractions = counts.inside_counts / counts.inside_totals
    coverage = np.sqrt(inside_fractions * counts.outside_counts / counts.outside_totals)
    is_partial = counts.inside_counts < counts.inside_totals
    strengths = parameters.uninformative_discount * coverage * is_partial
    rows = select_strongest_per_key(
        2 * clades.nodes + is_loan, strengths, parameters.max_homoplastic_count
    )
    min_strengths = np.where(is_loan[rows], 0, parameters.min_homoplastic_strength)
    return _build_items(
        clades,
        index,
        rows[strengths[rows] > min_strengths],
        statuses=np.where(is_loan, Status.LOAN, Status.HOMOPLASTIC),
        strengths=strengths,
        counts=counts,
        is_homoplastic=True,
    )


def _find_clades_with_homoplasy(clades: AncestralStates, index: StateIndex) -> AncestralStates:
    """Pair each clade with every state that arises below it and also occurs outside it.

    The search ascends from each origin of a state, while neither the clade nor its parent has that
    state. In the result, `states` holds the homoplastic state in place of the reconstructed one.
    """
    is_root_state = np.isin(clades.states, clades.states[clades.parent_rows == NONE])
    origins = np.flatnonzero(~clades.is_alternative & ~is_root_state)
    states = clades.states[origins]
    rows = clades.parent_rows[origins]
    keys_by_level = [np.zeros(0, np.int64)]  # row << 32 | state
    while len(rows):
        parent_rows = clades.parent_rows[rows]
        is_ascending = (
            (parent_rows != NONE)
            & (clades.states[rows] != states)
            & (clades.states[parent_rows] != states)
        )
        rows = rows[is_ascending]
        states = states[is_ascending]
        inside_counts = index.count_tips(states, clades.nodes[rows])
        is_also_outside = inside_counts < index.count_tips(states, index.tree.root)
        keys = np.unique((rows.astype(np.int64) << 32 | states)[is_also_outside])
        keys_by_level.append(keys)
        rows = clades.parent_rows[keys >> 32]
        states = keys & LOW_32_BITS
    keys = np.unique(np.concatenate(keys_by_level))
    return clades.select_rows(keys >> 32)._replace(states=keys & LOW_32_BITS)


def _build_items(
    clades: AncestralStates,
    index: StateIndex,
    rows: NDArray[np.intp],
    *,
    statuses: NDArray[np.integer],
    strengths: NDArray[np.floating],
    counts: CladeCounts,
    is_homoplastic: bool = False,
) -> BranchEvidence:
    """Build the items for `rows`, which index `clades`, `statuses`, `strengths` and `counts`."""
    clades = clades.select_rows(rows)
    statuses = statuses[rows]
    count_columns = (
        counts.inside_counts,
        counts.inside_totals,
        counts.outside_counts,
        counts.outside_totals,
    )
    return BranchEvidence(
        nodes=clades.nodes,
        is_supporting=~clades.is_alternative & (not is_homoplastic),
        alternative_clades=get_alternative_clades(clades),
        statuses=statuses,
        strengths=strengths[rows].astype(np.float32),
        labels=index.state_values[clades.states],
        change_indices=create_missing_values(len(rows)),
        counts=np.stack([column[rows] for column in count_columns], 1),
        examples=_find_examples(clades, index, statuses),
        change_names=np.zeros(0, object),
    )


def _find_examples(
    clades: AncestralStates, index: StateIndex, statuses: NDArray[np.integer]
) -> NDArray[np.int32]:
    """Find one form in each child of a clade and one outside, as `BranchEvidence.examples`."""
    inner_forms = [
        index.find_inner_examples(clades.states, children)
        for children in (clades.first_children, clades.second_children)
    ]
    may_be_innovation = statuses <= Status.UNCLEAR
    is_replacement = may_be_innovation & (clades.previous_states != NONE)
    outer_states = np.where(is_replacement, clades.previous_states, clades.states)
    outer_forms = index.find_outer_examples(outer_states, clades)

    examples = create_missing_values(len(statuses), EXAMPLE_COUNT, 2)
    inner_examples, outer_examples = np.moveaxis(examples, 2, 0)
    inner_examples[:, 0] = np.maximum(*inner_forms)  # the first example is never NONE
    inner_examples[:, 1] = np.minimum(*inner_forms)
    outer_examples[:, 0] = np.where(is_replacement | ~may_be_innovation, outer_forms, NONE)
    return examples
