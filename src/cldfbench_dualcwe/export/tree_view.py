"""One of a run's trees as it is printed: optionally one clade, with weak branches collapsed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phylo.clades import collapse_weak_branches, extract_subtree
from ..phylo.splits import compute_clade_hashes
from ..phylo.tree import Tree
from ..run import DATED_TREE, IMPOSED_ROOTINGS, MAIN_TREE, Run
from .tree_descriptions import describe_tree

MAIN_ROOT_TREES = (MAIN_TREE, "ultrametric", DATED_TREE)  # those that `Run.root` describes


class NodeAges(NamedTuple):
    """Ages and their 95% intervals in years before 2000, by node; NaN for a no-claim node."""

    ages: NDArray[np.float64]
    min_ages: NDArray[np.float64]
    max_ages: NDArray[np.float64]

    def select_nodes(self, nodes: NDArray[np.intp]) -> NodeAges:
        return NodeAges(*(values[nodes] for values in self))


class CladeLabel(NamedTuple):
    name: str
    tips: NDArray[np.intp]


@dataclass(frozen=True, kw_only=True)
class TreeView:
    tree: Tree
    language_indices: NDArray[np.intp]  # the run's language for each tip
    caption: str
    uncollapsed_tree: Tree | None = None  # determines the order of the tips in a figure
    ages: NodeAges | None = None
    clade_labels: tuple[CladeLabel, ...] = ()
    is_root_imposed: bool = False

    def extract_clade(self, node: int) -> TreeView:
        if node == self.tree.root:
            return self
        subtree = extract_subtree(self.tree, node)
        nodes = self.tree.compute_tip_ranges().find_clade_nodes(node)
        return TreeView(
            tree=subtree.tree,
            language_indices=self.language_indices[subtree.tip_indices],
            caption=f"{self.caption} Shown is a clade of {subtree.tree.tip_count:,} of the tree's "
            f"{self.tree.tip_count:,} languages.",
            ages=self.ages and self.ages.select_nodes(nodes),
            clade_labels=tuple(
                label._replace(tips=subtree.tip_indices.searchsorted(label.tips))
                for label in self.clade_labels
                if np.isin(label.tips, subtree.tip_indices).all()
            ),
        )

    def collapse_branches(self, min_support: float) -> TreeView:
        """Collapse the branches whose support is missing, or below `min_support` in percent."""
        tree = self.tree if self.is_root_imposed else _fill_root_clade_support(self.tree, 0)
        tree = collapse_weak_branches(tree, min_support)
        caption = f"{self.caption} Branches with support under {min_support:g} are collapsed"
        if tree.get_no_claim_mask().any():
            caption += ", except those of whole families"
        is_retained = np.isin(
            compute_clade_hashes(self.tree, rooted=True), compute_clade_hashes(tree, rooted=True)
        )
        return replace(
            self,
            tree=tree,
            caption=f"{caption}.",
            uncollapsed_tree=self.tree,
            ages=self.ages and self.ages.select_nodes(np.flatnonzero(is_retained)),
        )

    def label_clade(self, name: str, node: int) -> TreeView:
        """Name the clade of `node`, replacing any name that it has."""
        tips = np.sort(self.tree.compute_tip_ranges().get_tips(node))
        others = [label for label in self.clade_labels if not np.array_equal(label.tips, tips)]
        return replace(self, clade_labels=(*others, CladeLabel(name=name, tips=tips)))

    def select_tip_values[Value](self, values: Sequence[Value]) -> list[Value]:
        """Select each tip's entry from `values`, which has one for each language of the run."""
        return [values[index] for index in self.language_indices]


def create_tree_view(run: Run, tree_id: str) -> TreeView:
    """View a whole tree. The dated tree has its ages, and the names of its calibrated clades."""
    record = run.get_tree_record(tree_id)
    tree = record.tree
    is_root_imposed = record.rooting in IMPOSED_ROOTINGS
    if tree_id in MAIN_ROOT_TREES and not is_root_imposed and run.root.confidence is not None:
        tree = _fill_root_clade_support(tree, run.root.confidence)
    view = TreeView(
        tree=tree,
        language_indices=record.language_indices,
        caption=describe_tree(run, tree_id, is_standalone=True),
        is_root_imposed=is_root_imposed,
    )
    if tree_id == DATED_TREE and (dates := run.dates):
        ages = NodeAges(ages=dates.ages, min_ages=dates.min_ages, max_ages=dates.max_ages)
        view = replace(view, ages=ages)
        for calibration, node in zip(run.calibrations or (), dates.calibration_nodes):
            if calibration.name and node >= record.tree.tip_count:
                view = view.label_clade(calibration.name, node)
    return view


def _fill_root_clade_support(tree: Tree, support: float) -> Tree:
    """Set the missing support of the clade of all tips but one to the fraction `support`.

    That clade is a trivial split, so it exists only by the position of the root. A tree without
    any support is returned unchanged, and so is one whose root makes no claim.
    """
    if tree.get_no_claim_mask()[tree.root] or np.isnan(tree.support).all():
        return tree
    is_missing = (tree.parents == tree.root) & np.isnan(tree.support)
    is_missing[: tree.tip_count] = False
    return replace(tree, support=np.where(is_missing, support, tree.support))
