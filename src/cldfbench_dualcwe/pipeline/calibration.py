"""Matching the user's calibrations to the nodes and families of a run's tree."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..phylo.clades import extract_subtree, find_mrca
from ..phylo.clock.bounds import NodeCalibration, can_set_time_scale, find_contradiction
from ..phylo.tree import Tree
from ..run import Run
from ..util.formatting import format_truncated_list
from ..wordlist.calibrations import Calibration

CONSTRAINT_HINT = "If you know better, impose the clade with `dualcwe.tree --constraint`."

# Formats the origin of the calibration with a given index, for an error message.
type RowLocator = Callable[[int], str]


class CalibratedFamily(NamedTuple):
    """A largest clade without a no-claim node, and its calibrations."""

    tree: Tree
    nodes: NDArray[np.intp]  # the node of the run's tree for each node of `tree`
    row_indices: list[int]  # among all calibrations
    calibrations: list[NodeCalibration]  # with the nodes of `tree`


def assign_calibrations(
    run: Run, calibrations: Sequence[Calibration], locate_row: RowLocator
) -> list[CalibratedFamily]:
    """List the families that have a calibration, or raise a `UserError` that names a row."""
    tree = run.tree
    matcher = _NodeMatcher(run, locate_row)
    node_calibrations = [matcher.match_row(index, row) for index, row in enumerate(calibrations)]
    if contradiction := find_contradiction(tree, node_calibrations):
        inner = calibrations[contradiction.inner]
        outer = calibrations[contradiction.outer]
        raise UserError(
            f"{locate_row(contradiction.inner)}: MIN_AGE {inner.min_age or 0:g} contradicts "
            f"MAX_AGE {outer.max_age:g} in {locate_row(contradiction.outer)}, since "
            f"{inner.format_label(run.wordlist)} cannot be older than "
            f"{outer.format_label(run.wordlist)} in this tree."
        )

    rows_by_root: dict[int, list[int]] = {}
    for index, calibration in enumerate(node_calibrations):
        rows_by_root.setdefault(_find_family_root(tree, calibration.node), []).append(index)
    tip_ranges = tree.compute_tip_ranges()
    families = []
    for root, row_indices in sorted(rows_by_root.items()):
        if root < tree.tip_count:
            raise UserError(
                f"{locate_row(row_indices[0])}: {run.wordlist.languages[root].name} has no "
                "relative in this run, so its age dates nothing."
            )
        nodes = tip_ranges.find_clade_nodes(root)
        rows = [node_calibrations[index] for index in row_indices]
        if not can_set_time_scale(rows):
            raise UserError(
                f"{locate_row(row_indices[0])}: the calibrations of this family determine no rate "
                "of change. They need a MIN_AGE above 0 and a MAX_AGE above 0, in any rows."
            )
        families.append(
            CalibratedFamily(
                tree=extract_subtree(tree, root).tree,
                nodes=nodes,
                row_indices=row_indices,
                calibrations=[row._replace(node=int(nodes.searchsorted(row.node))) for row in rows],
            )
        )
    return families


def _find_family_root(tree: Tree, node: int) -> int:
    is_no_claim = tree.get_no_claim_mask()
    while node != tree.root and not is_no_claim[tree.parents[node]]:
        node = int(tree.parents[node])
    return node


@dataclass(frozen=True)
class _NodeMatcher:
    run: Run
    locate_row: RowLocator

    def match_row(self, index: int, calibration: Calibration) -> NodeCalibration:
        tree = self.run.tree
        is_member = np.isin(self.run.language_ids, calibration.languages)
        node = find_mrca(tree, is_member)
        if tree.get_no_claim_mask()[node]:
            raise UserError(
                f"{self.locate_row(index)}: GROUP is no clade, since its languages are joined only "
                "by branches that claim nothing. Those get no age, even under --constraint."
            )
        clade_tips = tree.compute_tip_ranges().get_tips(node)
        if len(other_tips := np.sort(clade_tips[~is_member[clade_tips]])):
            raise UserError(
                f"{self.locate_row(index)}: GROUP is no clade, since the smallest clade with its "
                f"languages also has {self._format_names(other_tips)}. {CONSTRAINT_HINT}"
            )
        if calibration.ancestor_of:
            self._validate_descendants(index, node, calibration.ancestor_of)
        return NodeCalibration.from_calibration(calibration, node)

    def _validate_descendants(self, index: int, tip: int, descendant_ids: list[str]) -> None:
        """Require that the descendants of `tip` are in its sister clade."""
        tree = self.run.tree
        parent = tree.parents[tip]
        is_misplaced = np.isin(self.run.language_ids, descendant_ids)
        if not tree.get_no_claim_mask()[parent]:
            is_misplaced[tree.compute_tip_ranges().get_tips(parent)] = False
        if is_misplaced.any():
            raise UserError(
                f"{self.locate_row(index)}: {self._format_names([tip])} cannot be the ancestor of "
                f"{self._format_names(np.flatnonzero(is_misplaced))}, since an ancestor must be "
                f"the sister of a clade with all its descendants. {CONSTRAINT_HINT}"
            )

    def _format_names(self, language_indices: Iterable[int]) -> str:
        languages = self.run.wordlist.languages
        return format_truncated_list([languages[index].name for index in language_indices])
