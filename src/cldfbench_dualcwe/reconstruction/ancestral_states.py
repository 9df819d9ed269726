"""Marginal ancestral states, and the probability that each one is an innovation.

The model is F81: along a branch, a character retains its state or draws a new one. Its rate grows
with its number of states, so a concept with many cognate sets is weaker evidence than one with few.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.reconstruction import ANCESTRAL_STATE_PARAMETERS, AncestralStateParameters
from ..phylo.pruning import (
    NO_CHILD,
    TransitionModel,
    compute_outside_probabilities,
    compute_partial_likelihoods,
    create_f81_model,
    multiply_distributions,
)
from ..phylo.tree import Tree
from ..util.arrays import Matrix
from ..util.jit import compile_kernel, compile_subroutine
from .induced_tree import (
    InducedTree,
    TreeArrays,
    allocate_induced_tree,
    build_induced_tree,
    convert_tree_to_arrays,
)

NONE = -1
MIN_LENGTH = 1e-9  # prevents division by zero
# Each observation adds at most one tip row, one clade row and two alternative clades. Each
# character adds at most two more alternative clades for each of the root's two children.
MAX_ROWS_PER_OBSERVATION = 4
MAX_ROWS_PER_CHARACTER = 4


class Observations(NamedTuple):
    """Observed states, sorted by character and then by the left-to-right order of the tips.

    State IDs are contiguous within each character, and no two characters share one.
    """

    characters: NDArray[np.int64]
    languages: NDArray[np.int64]  # one with several states may have inherited any of them
    states: NDArray[np.int64]


class AncestralStates(NamedTuple):
    """A table with a row for each observation, each clade and each alternative clade.

    A character has a clade for each node with data below both children. An alternative clade joins
    one child of that node with the node's sister: a nearest-neighbour interchange. Below the root,
    where that would only move the root, it joins the child with a child of the sister.
    """

    characters: NDArray[np.int32]
    nodes: NDArray[np.int32]
    first_children: NDArray[np.int32]  # the two nodes that form the clade; NONE for an observation
    second_children: NDArray[np.int32]
    is_alternative: NDArray[np.bool_]
    states: NDArray[np.int32]  # the most probable state
    previous_states: NDArray[np.int32]  # the most probable other state of the parent, or NONE
    parent_rows: NDArray[np.int32]  # the row of the nearest ancestor that has one, or NONE
    innovation_probabilities: NDArray[np.float32]  # that the state arose since that ancestor
    # The fraction of the path from that ancestor that is the node's own branch. It is 0 if the
    # direction of the change is undetermined.
    branch_fractions: NDArray[np.float32]

    def select_rows(self, rows: NDArray[Any]) -> AncestralStates:
        """Select `rows`. The values of `parent_rows` still index the original table."""
        return AncestralStates._make(column[rows] for column in self)


class _Workspace(NamedTuple):
    """Working memory for the largest character. The states include the unobserved one."""

    row_by_node: NDArray[np.int64]
    model: TransitionModel
    distributions: NDArray[np.float64]  # reshaped to (3, node_count, state_count)
    scratch: Matrix[np.float64]  # (2, state_count)


def reconstruct_ancestral_states(
    tree: Tree,
    observations: Observations,
    *,
    is_root: NDArray[np.bool_],
    recurrence: float,
    parameters: AncestralStateParameters = ANCESTRAL_STATE_PARAMETERS,
) -> AncestralStates:
    """Reconstruct each character on a binary tree by Felsenstein's pruning algorithm.

    `is_root` has the shape (node_count,) and marks the nodes that are treated as roots.
    `recurrence` is the probability that a change leads to one given state.
    """
    observation_count = len(observations.characters)
    character_starts = np.flatnonzero(np.diff(observations.characters, prepend=-1))
    offsets = np.append(character_starts, observation_count)
    min_states = np.minimum.reduceat(observations.states, character_starts).astype(np.int64)
    state_counts = np.maximum.reduceat(observations.states, character_starts) - min_states + 1
    branch_lengths = tree.branch_lengths.clip(0).astype(float)
    branch_lengths += parameters.branch_length_offset * branch_lengths.mean() + MIN_LENGTH
    table = _allocate_table(
        MAX_ROWS_PER_OBSERVATION * observation_count + MAX_ROWS_PER_CHARACTER * len(offsets)
    )
    row_count = _reconstruct_characters(
        convert_tree_to_arrays(tree, branch_lengths),
        is_root,
        Observations._make(column.astype(np.int64) for column in observations),
        offsets,
        min_states,
        state_counts,
        recurrence,
        parameters,
        allocate_induced_tree(len(tree)),
        _allocate_workspace(len(tree), np.diff(offsets), state_counts),
        table,
    )
    return AncestralStates._make(column[:row_count].copy() for column in table)


def _allocate_table(capacity: int) -> AncestralStates:
    dtypes = {
        "is_alternative": np.bool_,
        "innovation_probabilities": np.float32,
        "branch_fractions": np.float32,
    }
    return AncestralStates._make(
        np.empty(capacity, dtypes.get(name, np.int32)) for name in AncestralStates._fields
    )


def _allocate_workspace(
    node_count: int, observation_counts: NDArray[np.intp], state_counts: NDArray[np.int64]
) -> _Workspace:
    max_state_count = state_counts.max(initial=0) + 1
    max_cell_count = (2 * observation_counts * (state_counts + 1)).max(initial=0)
    return _Workspace(
        row_by_node=np.empty(node_count, np.int64),
        model=create_f81_model(np.empty(max_state_count), np.empty(node_count)),
        distributions=np.empty(3 * max_cell_count),
        scratch=np.empty((2, max_state_count)),
    )


@compile_kernel(can_allocate=False, error_model="numpy")
def _reconstruct_characters(
    tree: TreeArrays,
    is_root: NDArray[np.bool_],
    observations: Observations,
    offsets: NDArray[np.intp],
    min_states: NDArray[np.int64],
    state_counts: NDArray[np.int64],
    recurrence: float,
    parameters: AncestralStateParameters,
    induced: InducedTree,
    workspace: _Workspace,
    table: AncestralStates,
) -> int:
    """Fill `table`, and return its row count. `offsets` delimits each character's observations."""
    row_count = 0
    row_by_node = workspace.row_by_node
    prior_buffer, retention_probabilities, no_matrices = workspace.model
    for character_index in range(len(offsets) - 1):
        start, end = offsets[character_index], offsets[character_index + 1]
        tips = observations.languages[start:end]
        states = observations.states[start:end]
        node_count = build_induced_tree(tree, tips, induced)
        if node_count == 1:
            continue
        min_state = min_states[character_index]
        state_count = state_counts[character_index]

        # One extra state represents all unobserved states.
        prior = prior_buffer[: state_count + 1]
        for state in range(state_count):
            prior[state] = min(recurrence, 1 / (state_count + 1))
        prior[state_count] = 1 - state_count * prior[0]
        total_length = MIN_LENGTH
        for node in range(node_count - 1):
            total_length += induced.branch_lengths[node]
        change_count = state_count - parameters.change_count_offset
        for node in range(node_count):
            retention_probabilities[node] = np.exp(
                -change_count * induced.branch_lengths[node] / total_length
            )
        model = TransitionModel(prior, retention_probabilities, no_matrices)

        cell_count = node_count * len(prior)
        for cell in range(cell_count):
            workspace.distributions[cell] = 0
        distributions = workspace.distributions[: 3 * cell_count].reshape(3, node_count, len(prior))
        partials, messages, outside = distributions[0], distributions[1], distributions[2]
        parent_distribution = workspace.scratch[0][: len(prior)]
        alternative_partials = workspace.scratch[1][: len(prior)]
        for position in range(len(tips)):
            partials[induced.index_by_source_node[tips[position]], states[position] - min_state] = 1
        children = induced.children[:node_count]
        compute_partial_likelihoods(children, model, partials, messages)
        compute_outside_probabilities(
            children, model, messages, outside, parent_distribution, False
        )

        first_row = row_count
        row_count = _append_clade_rows(
            tree, is_root, induced, model, partials, messages, outside, parent_distribution,
            alternative_partials, min_state, parameters, row_by_node, table, row_count,
        )  # fmt: skip
        for position in range(len(tips)):
            parent = induced.parents[induced.index_by_source_node[tips[position]]]
            table.nodes[row_count] = tips[position]
            table.first_children[row_count] = table.second_children[row_count] = NONE
            table.is_alternative[row_count] = False
            table.states[row_count] = states[position]
            table.previous_states[row_count] = NONE
            table.parent_rows[row_count] = row_by_node[parent]
            table.innovation_probabilities[row_count] = table.branch_fractions[row_count] = 1
            row_count += 1
        for row in range(first_row, row_count):
            table.characters[row] = observations.characters[start]
    return row_count


@compile_subroutine(inline="always")
def _append_clade_rows(
    tree: TreeArrays,
    is_root: NDArray[np.bool_],
    induced: InducedTree,
    model: TransitionModel,
    partials: Matrix[np.float64],
    messages: Matrix[np.float64],
    outside: Matrix[np.float64],
    parent_distribution: NDArray[np.float64],
    alternative_partials: NDArray[np.float64],
    min_state: int,
    parameters: AncestralStateParameters,
    row_by_node: NDArray[np.int64],
    table: AncestralStates,
    row: int,
) -> int:
    """Write one character's clades and alternative clades from `row` on; return the next row.

    Fills `row_by_node` with the row of each internal node of `induced`.
    """
    children = induced.children
    source_nodes = induced.source_nodes
    root = len(partials) - 1
    for node in range(root, -1, -1):
        if children[node, 0] == NO_CHILD:
            continue
        row_by_node[node] = row
        parent = sister = root
        alternative_count = 0
        if node < root:
            parent = induced.parents[node]
            sister = children[parent, 0] + children[parent, 1] - node
            # An interchange needs nodes that are also adjacent in the source tree.
            is_adjacent = tree.parents[source_nodes[node]] == source_nodes[parent]
            is_sister_adjacent = induced.source_branches[sister] == source_nodes[sister]
            if is_adjacent and parent < root:
                alternative_count = 2
            elif is_adjacent and is_sister_adjacent and is_root[source_nodes[root]]:
                alternative_count = 0 if children[sister, 0] == NO_CHILD else 4

        # Topology 0 is the tree's own. Below the root, the outgroups are the two other lineages.
        for topology in range(alternative_count + 1):
            first, second = children[node, 0], children[node, 1]
            first_outgroup, second_outgroup = children[sister, 0], children[sister, 1]
            clade_partials = partials[node]
            context = parent_distribution
            if node == root:
                context = outside[root]
            elif topology == 0:
                multiply_distributions(outside[parent], messages[sister], context)
            else:
                first = children[node, topology % 2]
                first_outgroup = children[node, 1 - topology % 2]
                second = sister
                multiply_distributions(outside[parent], messages[first_outgroup], context)
                if parent == root:
                    second = children[sister, (topology - 1) // 2]
                    second_outgroup = children[sister, 1 - (topology - 1) // 2]
                    multiply_distributions(context, messages[second_outgroup], context)
                clade_partials = alternative_partials
                multiply_distributions(messages[first], messages[second], clade_partials)
            state, previous_state, innovation_probability = _estimate_innovation(
                clade_partials, context, model.prior, model.retention_probabilities[node]
            )

            branch_fraction = 1.0
            if node == root:
                previous_state = NONE
            else:
                source_length = tree.branch_lengths[source_nodes[node]]
                branch_fraction = source_length / induced.branch_lengths[node]
            if parent == root and previous_state != NONE:
                # Only branch lengths polarize this change. The clade is distinctive only if both
                # outgroups attest the previous state: a single one may itself have innovated.
                innovation_probability = min(
                    parameters.max_root_innovation_probability,
                    parameters.root_innovation_scale * innovation_probability,
                )
                if first_outgroup == NO_CHILD or parameters.min_attested_likelihood >= min(
                    partials[first_outgroup, previous_state],
                    partials[second_outgroup, previous_state],
                ):
                    branch_fraction = 0.0

            table.nodes[row] = source_nodes[node]
            table.first_children[row] = induced.source_branches[first]
            table.second_children[row] = induced.source_branches[second]
            table.is_alternative[row] = topology > 0
            table.states[row] = min_state + state
            table.previous_states[row] = (
                NONE if previous_state == NONE else min_state + previous_state
            )
            table.parent_rows[row] = NONE if node == root else row_by_node[parent]
            table.innovation_probabilities[row] = innovation_probability
            table.branch_fractions[row] = branch_fraction
            row += 1
    return row


@compile_subroutine(inline="always")
def _estimate_innovation(
    partials: NDArray[np.float64],
    parent_distribution: NDArray[np.float64],
    prior: NDArray[np.float64],
    retention: float,
) -> tuple[int, int, float]:
    """Return a node's best observed state, its parent's best other one, and P(innovation).

    `parent_distribution` is conditioned on the data outside the node's clade. The last state is
    the unobserved one.
    """
    observed_count = len(partials) - 1
    best_state = 0
    best_joint = total = 0.0
    for state in range(len(partials)):
        outside = retention * parent_distribution[state] + (1 - retention) * prior[state]
        joint = partials[state] * outside
        total += joint
        if joint > best_joint and state < observed_count:
            best_state = state
            best_joint = joint
    previous_state = NONE
    for state in range(observed_count):
        if state != best_state and (
            previous_state == NONE
            or parent_distribution[state] > parent_distribution[previous_state]
        ):
            previous_state = state
    change_probability = (1 - parent_distribution[best_state]) * (1 - retention) * prior[best_state]
    return best_state, previous_state, change_probability * partials[best_state] / total
