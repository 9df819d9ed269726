"""The fit of a tree to a reference classification: quartet distance and per-family F1."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.evaluation import EVALUATION_PARAMETERS, EvaluationParameters
from ..phylo.bionj import run_bionj
from ..phylo.tree import TipRanges, Tree
from .quartets import QuartetCounts, compare_quartets


class ReferenceMatch(NamedTuple):
    """A reference tree whose root joins the families, with the node for each scored tip."""

    reference: Tree
    reference_nodes: NDArray[np.intp]  # (scored_tip_count,)
    tips: NDArray[np.intp]  # (scored_tip_count,), of the evaluated tree


class CladeMatch(NamedTuple):
    f1: float
    tips: NDArray[np.intp]


@dataclass(frozen=True, kw_only=True)
class FamilyFit:
    """The fit to one family. A GQD is None if the reference resolves no quartet in the family."""

    reference_node: int
    member_tips: NDArray[np.intp]
    clade_tips: NDArray[np.intp]  # the side of a split that matches the family best
    f1: float
    gqd: float | None
    gqd_reinferred: float | None  # of a BIONJ tree on the family's distances alone


@dataclass(frozen=True, kw_only=True)
class TreeFit:
    quartets: QuartetCounts
    families: list[FamilyFit]  # in descending order of size
    # Means over the families.
    family_f1: float | None
    family_gqd: float | None
    family_gqd_reinferred: float | None


def measure_tree_fit(
    tree: Tree,
    match: ReferenceMatch,
    *,
    distances: NDArray[np.float32] | None = None,
    parameters: EvaluationParameters = EVALUATION_PARAMETERS,
) -> TreeFit:
    """Compute the generalized quartet distance (GQD), overall and by family, and each family's F1.

    With `distances`, of shape (tip_count, tip_count), each family is also reinferred by BIONJ.
    """
    family_by_tip = find_family_nodes(match.reference)[match.reference_nodes]
    pruned_tree = tree.prune_to_nodes(match.tips)
    pruned_reference = match.reference.prune_to_nodes(match.reference_nodes)
    tip_ranges = pruned_tree.compute_tip_ranges()
    family_nodes, family_sizes = np.unique_counts(family_by_tip)
    scored_family_count = (family_sizes >= parameters.min_family_size).sum()

    families = []
    for family_node in family_nodes[np.argsort(-family_sizes, kind="stable")][:scored_family_count]:
        is_member = family_by_tip == family_node
        pruned_member_tips = np.flatnonzero(is_member)
        member_tips = match.tips[pruned_member_tips]
        family_reference = pruned_reference.prune_to_nodes(pruned_member_tips)
        family_tree = pruned_tree.prune_to_nodes(pruned_member_tips)
        gqd_reinferred = None
        if distances is not None:
            reinferred_tree = run_bionj(distances[np.ix_(member_tips, member_tips)])
            gqd_reinferred = compare_quartets(reinferred_tree, family_reference).gqd
        best_clade = _find_best_clade(is_member, tip_ranges)
        families.append(
            FamilyFit(
                reference_node=int(family_node),
                member_tips=member_tips,
                clade_tips=match.tips[best_clade.tips],
                f1=best_clade.f1,
                gqd=compare_quartets(family_tree, family_reference).gqd,
                gqd_reinferred=gqd_reinferred,
            )
        )

    min_size = parameters.min_family_size_for_mean_gqd
    large_families = [family for family in families if len(family.member_tips) >= min_size]
    return TreeFit(
        quartets=compare_quartets(pruned_tree, pruned_reference),
        families=families,
        family_f1=_average_scores(family.f1 for family in families),
        family_gqd=_average_scores(family.gqd for family in large_families),
        family_gqd_reinferred=_average_scores(family.gqd_reinferred for family in large_families),
    )


def find_family_nodes(reference: Tree) -> NDArray[np.intp]:
    """Return, for each node, its ancestor that is a child of the root."""
    family_nodes = np.arange(len(reference))
    for node in reversed(range(reference.root)):
        parent = reference.parents[node]
        if parent != reference.root:
            family_nodes[node] = family_nodes[parent]
    return family_nodes


def _find_best_clade(is_member: NDArray[np.bool_], tip_ranges: TipRanges) -> CladeMatch:
    """Find the side of a split with the highest F1 against the tip mask `is_member`."""
    tip_order = tip_ranges.tip_order
    cumulative_counts = np.append(0, np.cumsum(is_member[tip_order]))
    member_count = cumulative_counts[-1]
    inside_counts = cumulative_counts[tip_ranges.ends] - cumulative_counts[tip_ranges.starts]
    clade_sizes = tip_ranges.ends - tip_ranges.starts
    clade_f1 = 2 * inside_counts / (clade_sizes + member_count)
    complement_sizes = len(tip_order) - clade_sizes
    complement_f1 = 2 * (member_count - inside_counts) / (complement_sizes + member_count)
    f1_scores = np.stack([clade_f1, complement_f1])
    is_complement, node = np.unravel_index(f1_scores.argmax(), f1_scores.shape)
    clade_tips = tip_ranges.get_tips(int(node))
    return CladeMatch(
        f1=float(f1_scores.max()),
        tips=np.setdiff1d(tip_order, clade_tips) if is_complement else clade_tips,
    )


def _average_scores(scores: Iterable[float | None]) -> float | None:
    """Return the mean of the scores that are not None, or None if there are none."""
    defined_scores = [score for score in scores if score is not None]
    return float(np.mean(defined_scores)) if defined_scores else None
