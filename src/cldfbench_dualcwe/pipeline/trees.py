"""Rooting a run's trees, and deriving its other trees from the main one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..phylo.comparison import build_consensus_tree
from ..phylo.conflict import find_conflicting_splits
from ..phylo.constraints import Backbone, enforce_backbone, move_root_to_backbone
from ..phylo.distance_trees import derive_trees
from ..phylo.root_probabilities import (
    CladeProbabilities,
    LexicalDistances,
    compute_clade_probabilities,
    estimate_root,
)
from ..phylo.rooting import RootedTree, choose_root, root_by_mad
from ..phylo.splits import Splits, mark_no_claim_nodes
from ..phylo.tree import Tree
from ..run import MAIN_TREE, UNCONSTRAINED_TREE, Root, Run, TreeRecord
from ..wordlist.index import LanguageGroup, resolve_language_group
from ..wordlist.model import Wordlist


def resolve_outgroup(wordlist: Wordlist, outgroup: LanguageGroup) -> list[str]:
    """Convert the value of --outgroup to language IDs."""
    language_indices = resolve_language_group(wordlist, outgroup, "--outgroup")
    if len(language_indices) == len(wordlist.languages):
        raise UserError("The outgroup cannot be all languages.")
    return [wordlist.languages[index].id for index in language_indices]


def root_tree(run: Run, tree: Tree, language_indices: NDArray[np.intp] | None = None) -> RootedTree:
    """Root a tree on the run's outgroup or, if that does not divide its tips, automatically.

    `language_indices` has the language of each tip; by default the tips are all languages.
    """
    is_outgroup = np.isin(run.language_ids, run.root.outgroup)
    if language_indices is not None:
        is_outgroup = np.isin(run.taxon_ids, run.root.outgroup)[language_indices]
    rooted = choose_root(tree, is_outgroup & ~is_outgroup.all())
    if rooted.rooting == "mad" and _has_root_model(run):
        return rooted._replace(tree=estimate_root(tree).root_tree(tree), rooting="most_probable")
    return rooted


def _has_root_model(run: Run) -> bool:
    """The model was fitted to single families with distances above chance. Others use MAD."""
    return run.recipe.scoring == "above_chance" and not run.distance_result.cluster_labels.any()


def average_over_roots(
    run: Run, tree: Tree, compute_distances: LexicalDistances | None = None
) -> CladeProbabilities:
    """Average over the roots of each family that the outgroup and the constraint allow.

    `tree` has all languages of the run. `compute_distances` is as in `compute_clade_probabilities`.
    """
    clusters = run.distance_result.cluster_labels
    is_no_claim = mark_no_claim_nodes(tree, clusters).get_no_claim_mask()
    is_family_root = ~is_no_claim & np.append(is_no_claim[tree.parents[:-1]], True)
    is_allowed = np.ones(len(tree), bool)
    if run.constraint:
        is_allowed[:-1] = run.constraint.build_backbone(run.wordlist).find_allowed_roots(tree)
    is_outgroup = np.isin(run.language_ids, run.root.outgroup)
    is_rooted = np.isin(clusters, np.intersect1d(clusters[is_outgroup], clusters[~is_outgroup]))
    is_allowed &= tree.sum_over_clades(is_rooted.astype(int)) == 0
    return compute_clade_probabilities(
        tree, np.flatnonzero(is_family_root), is_allowed, compute_distances
    )


def create_tree_record(
    run: Run,
    tree: Tree,
    *,
    clusters: NDArray[np.integer],
    is_likelihood: bool,
    language_indices: NDArray[np.intp] | None = None,
) -> TreeRecord:
    """Root a tree like the run's, and mark the nodes that join `clusters` (one label per tip)."""
    rooted = root_tree(run, tree, language_indices)
    return TreeRecord.from_inference(
        mark_no_claim_nodes(rooted.tree, clusters),
        rooting=rooted.rooting,
        is_likelihood=is_likelihood,
        language_indices=language_indices,
    )


def attach_main_tree(
    run: Run, tree: Tree, frequent_splits: Splits | None, root_splits: Splits | None = None
) -> Run:
    """Replace all trees of a run by `tree`, rooted, and the trees that are derived from it."""
    run = replace(run, frequent_splits=frequent_splits, root_splits=root_splits)
    values = _root_main_tree(run, tree, include_upgma=run.provenance.has_upgma)
    run = replace(run, root=values.pop("root"), trees=values)
    return replace(run, conflicting_split_indices=find_main_tree_conflicts(run))


def attach_seed_trees(run: Run, records: Sequence[TreeRecord]) -> Run:
    """Add the rooted trees of several seeds, the run's own first, and their consensus."""
    run = replace(run, provenance=replace(run.provenance, seed_count=len(records)))
    seed_trees = dict(zip(run.provenance.seed_tree_ids, records))
    consensus = _build_consensus(run, records)
    return replace(run, trees={**run.trees, "consensus": consensus, **seed_trees})


def reroot_main_tree(run: Run) -> dict[str, Any]:
    """Compute `root`, the main tree and its derived trees for the outgroup and the constraint."""
    tree = run.unconstrained_record.tree.clear_no_claim_mask()
    return _root_main_tree(run, tree, include_upgma=False)


def _root_main_tree(run: Run, tree: Tree, *, include_upgma: bool) -> dict[str, Any]:
    rooted = unconstrained = root_tree(run, tree)
    if run.constraint:
        rooted = _constrain_tree(run, rooted.tree, run.constraint.build_backbone(run.wordlist))
    cluster_labels = run.distance_result.cluster_labels
    support = None
    # A root between unrelated clusters has no meaningful support.
    if run.root_splits and run.provenance.replicate_count and not cluster_labels.any():
        support = run.root_splits.get_root_frequency(rooted.tree)
    root = Root(
        outgroup=run.root.outgroup,
        rooting=rooted.rooting,
        mad_score=rooted.mad.score,
        mad_ambiguity=rooted.mad.ambiguity,
        support=support,
        probability=_compute_root_probability(rooted.tree) if _has_root_model(run) else None,
    )
    trees = derive_trees(
        rooted,
        smoothing=run.recipe.smoothing,
        upgma_distances=run.distances if include_upgma else None,
    )
    if run.constraint:
        trees[UNCONSTRAINED_TREE] = unconstrained.tree
    trees = {tree_id: mark_no_claim_nodes(tree, cluster_labels) for tree_id, tree in trees.items()}
    if _has_root_model(run):  # with several families, the replicates already vary each root
        support_values = rooted.tree.support * average_over_roots(run, rooted.tree).existence
        for tree_id in (MAIN_TREE, "ultrametric"):
            trees[tree_id] = replace(trees[tree_id], support=support_values)
    return {"root": root} | {
        tree_id: TreeRecord.from_inference(
            derived_tree,
            rooting=unconstrained.rooting if tree_id == UNCONSTRAINED_TREE else rooted.rooting,
            is_likelihood=run.provenance.tree_search is not None,
        ).apply_derivation(tree_id)
        for tree_id, derived_tree in trees.items()
    }


def _compute_root_probability(tree: Tree) -> float:
    return float(estimate_root(tree).probabilities[tree.find_root_children()].sum())


def _constrain_tree(run: Run, tree: Tree, backbone: Backbone) -> RootedTree:
    """Give a rooted tree the clades of `backbone`. An outgroup overrides the backbone's root."""
    is_outgroup = np.isin(run.language_ids, run.root.outgroup)
    if is_outgroup.any():
        backbone = backbone.root_on_outgroup(is_outgroup)
        return root_tree(run, enforce_backbone(tree, backbone, run.frequent_splits))
    if backbone.find_missing_clades(tree, rooted=True):
        tree = enforce_backbone(
            move_root_to_backbone(tree, backbone), backbone, run.frequent_splits
        )
    rooted = root_tree(run, tree)
    if not backbone.find_missing_clades(rooted.tree, rooted=True):
        return rooted
    is_allowed = backbone.find_allowed_roots(tree)
    if _has_root_model(run):
        tree = estimate_root(tree, is_allowed).root_tree(tree)
    else:
        tree = root_by_mad(tree, is_allowed).tree
    return rooted._replace(tree=tree, rooting="constraint")


def reroot_tree(run: Run, tree_id: str) -> TreeRecord | None:
    """Root one of the run's separately inferred trees again, if the run has it."""
    if (record := run.trees.get(tree_id)) is None:
        return None
    rooted = root_tree(run, record.tree.clear_no_claim_mask(), record.language_indices)
    tree = rooted.tree
    if record.tree.tip_clusters is not None:
        tree = mark_no_claim_nodes(tree, record.tree.tip_clusters)
    return replace(record, tree=tree, rooting=rooted.rooting)


def reroot_seed_trees(run: Run) -> dict[str, TreeRecord] | None:
    """Root the per-seed trees again, and rebuild their consensus. None for a single seed."""
    records = {
        tree_id: record
        for tree_id in run.provenance.seed_tree_ids
        if (record := reroot_tree(run, tree_id))
    }
    return records | {"consensus": _build_consensus(run, [*records.values()])} if records else None


def _build_consensus(run: Run, records: Sequence[TreeRecord]) -> TreeRecord:
    record = create_tree_record(
        run,
        build_consensus_tree([record.tree for record in records]),
        clusters=run.distance_result.cluster_labels,
        is_likelihood=run.provenance.tree_search is not None,
    )
    return record.apply_derivation("consensus")


def find_main_tree_conflicts(run: Run) -> NDArray[np.intp] | None:
    if not run.frequent_splits:
        return None
    return find_conflicting_splits(run.tree, run.frequent_splits)
