"""The table of cognate sets and sound changes for and against the branches of a tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..config.subgrouping import SUBGROUPING_PARAMETERS, SubgroupingParameters
from ..reconstruction.ancestral_states import NONE, AncestralStates

EXAMPLE_COUNT = 3


class Status(IntEnum):
    INNOVATION = 0
    UNCLEAR = 1  # the data do not distinguish an innovation from a retention
    RETENTION = 2
    LOAN = 3
    HOMOPLASTIC = 4  # in part of the clade and outside it, without a single origin on the tree


@dataclass(frozen=True)
class BranchEvidence:
    """Items of evidence: cognate sets and sound changes, each of which unites a clade.

    An item supports the branch above its node if that is the clade, and otherwise conflicts with
    it. The first axis of every field but the last two is the item. Missing values are `NONE`.
    """

    nodes: NDArray[np.integer]
    is_supporting: NDArray[np.bool_]
    alternative_clades: NDArray[np.integer]  # (item_count, 2): the nodes whose tips form it
    statuses: NDArray[np.integer]  # values of Status
    strengths: NDArray[np.float32]  # from 0 to 1
    labels: NDArray[np.integer]  # the cognate set; 0 for a sound change
    change_indices: NDArray[np.integer]  # into `change_names`, for a sound change
    # (item_count, 4). For a set: the languages of the clade that have it and that attest its
    # concept, then the same for the related languages outside. For a sound change: the sets that
    # show it and those that meet its condition, then two missing values.
    counts: NDArray[np.integer]
    # (item_count, EXAMPLE_COUNT, 2): a form inside the clade and one outside. For a set, the outer
    # form is the word that it replaced or, if it is not an innovation, a member of the set.
    examples: NDArray[np.integer]
    change_names: NDArray[np.object_]  # such as `k > tʃ / _ i`
    # Of shape (1,). False while the sound laws of a large run are deferred, and in older formats.
    has_sound_laws: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, bool))

    def __len__(self) -> int:
        return len(self.nodes)

    def select_items(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> BranchEvidence:
        return replace(self, **{name: getattr(self, name)[rows] for name in ITEM_FIELDS})

    def select_node(self, node: int) -> BranchEvidence:
        """Select the items of one branch. The items must be sorted by node."""
        start, end = self.nodes.searchsorted([node, node + 1])
        return self.select_items(np.arange(start, end))


ITEM_FIELDS = [item.name for item in fields(BranchEvidence)][:-2]


def create_missing_values(*shape: int) -> NDArray[np.int32]:
    return np.full(shape, NONE, np.int32)


def get_alternative_clades(clades: AncestralStates) -> NDArray[np.integer]:
    """Return the `alternative_clades` column for items that unite `clades`."""
    children = np.stack([clades.first_children, clades.second_children], 1)
    return np.where(clades.is_alternative[:, None], children, NONE)


def select_strongest_per_key(
    keys: NDArray[np.integer], strengths: NDArray[np.floating], max_count: int
) -> NDArray[np.intp]:
    """Select the `max_count` strongest rows of each key, sorted by key and descending strength."""
    order = np.lexsort((-strengths, keys))
    sorted_keys = keys[order]
    ranks = np.arange(len(keys)) - sorted_keys.searchsorted(sorted_keys)
    return order[ranks < max_count]


def merge_evidence(
    parts: Sequence[BranchEvidence],
    change_names: NDArray[np.object_],
    *,
    parameters: SubgroupingParameters = SUBGROUPING_PARAMETERS,
) -> BranchEvidence:
    """Concatenate `parts`, and keep the strongest items for and against each branch.

    The result is sorted by node, then with supporting items first, then by descending strength.
    """
    columns: dict[str, NDArray] = {}
    for name in ITEM_FIELDS:
        column = np.concatenate([getattr(part, name) for part in parts])
        columns[name] = column.astype(np.int32) if column.dtype.kind == "i" else column
    evidence = BranchEvidence(**columns, change_names=change_names)

    side_keys = 2 * evidence.nodes.astype(np.int64) + ~evidence.is_supporting
    # A set may conflict with a branch in several ways, of which the strongest is kept.
    unique_keys = -1 - np.arange(len(evidence))
    item_keys = np.where(evidence.labels > 0, side_keys << 32 | evidence.labels, unique_keys)
    rows = select_strongest_per_key(item_keys, evidence.strengths, 1)
    strongest = select_strongest_per_key(
        side_keys[rows], evidence.strengths[rows], parameters.max_items_per_side
    )
    return evidence.select_items(rows[strongest])


def add_conflicting_evidence(
    clade_evidence: BranchEvidence, tree_evidence: BranchEvidence, conflicting_nodes: ArrayLike
) -> BranchEvidence:
    """Combine the support for a clade that a tree lacks with that for the conflicting branches.

    `conflicting_nodes` are nodes of the tree of `tree_evidence`. Their supporting items, except
    retentions, become items against the clade. All items of the result have node 0.
    """
    supporting = clade_evidence.select_items(clade_evidence.is_supporting)
    conflicting = tree_evidence.select_items(
        np.isin(tree_evidence.nodes, conflicting_nodes)
        & tree_evidence.is_supporting
        & (tree_evidence.statuses != Status.RETENTION)
    )
    shifted_indices = conflicting.change_indices + len(supporting.change_names)
    conflicting = replace(
        conflicting,
        is_supporting=~conflicting.is_supporting,
        alternative_clades=np.stack([conflicting.nodes, conflicting.nodes], 1),
        change_indices=np.where(conflicting.change_indices == NONE, NONE, shifted_indices),
    )
    parts = [replace(part, nodes=np.zeros_like(part.nodes)) for part in (supporting, conflicting)]
    return merge_evidence(parts, np.append(supporting.change_names, conflicting.change_names))
