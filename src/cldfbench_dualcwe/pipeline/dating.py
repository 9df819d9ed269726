"""The steps of `date`: a relaxed clock for each calibrated family, and the dated tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.distances import DistanceParameters
from ..config.recipe import DEFAULT_RECIPE
from ..distances.comparers import resolve_synonyms
from ..distances.within_cluster import compute_cluster_distances
from ..errors import UserError
from ..methods.pretrained import get_centered_encoder
from ..phylo.clades import find_mrca
from ..phylo.clock.branches import estimate_branches
from ..phylo.clock.dates import Dates
from ..phylo.clock.estimation import (
    AgeEstimates,
    DatingProblem,
    cross_validate_calibrations,
    estimate_ages,
)
from ..phylo.tree import Tree
from ..run import DATED_TREE, MAIN_TREE, Run, TreeRecord
from ..wordlist.calibrations import Calibration
from .calibration import CalibratedFamily, RowLocator, assign_calibrations


class DatedRun(NamedTuple):
    dates: Dates
    tree: TreeRecord


def date_families(
    run: Run, calibrations: Sequence[Calibration], locate_row: RowLocator
) -> DatedRun:
    """Date each family that has a calibration, by itself."""
    families = assign_calibrations(run, calibrations, locate_row)
    problems = create_dating_problems(run, families)
    estimates = list(map(estimate_ages, problems))
    predictions = np.full((len(calibrations), 3), np.nan)
    for family, problem in zip(families, problems):
        for index, prediction in zip(family.row_indices, cross_validate_calibrations(problem)):
            predictions[index] = prediction or np.nan
    return _assemble_result(run, families, estimates, predictions)


def recompute_dates(run: Run) -> dict[str, Any] | None:
    """Compute the artifacts `dates` and `dated`, or None if the calibrations do not fit."""
    if not run.calibrations or _get_calibration_error(run):
        return None
    result = date_families(run, run.calibrations, _locate_stored_row)
    return {"dates": result.dates, DATED_TREE: result.tree}


def describe_removed_dates(before: Run, after: Run) -> list[str]:
    """Explain why a change of the tree has removed the dates, if it has."""
    if not before.dates or after.dates:
        return []
    error = _get_calibration_error(after)
    return [f"The dates are removed, since the calibrations do not fit the new tree. {error}"]


def _get_calibration_error(run: Run) -> str:
    try:
        assign_calibrations(run, run.calibrations or (), _locate_stored_row)
    except UserError as error:
        return str(error)
    return ""


def _locate_stored_row(index: int) -> str:
    return f"Calibration {index + 1}"


def create_dating_problems(run: Run, families: Sequence[CalibratedFamily]) -> list[DatingProblem]:
    """Estimate each family's branch lengths.

    The distances are always those of the default recipe, since the clock is made for their scale.
    """
    parameters = DistanceParameters.from_recipe(DEFAULT_RECIPE)
    words = run.create_lexicon().transcribe_words()
    encoder = get_centered_encoder(run.method, words, "auto")
    comparable_words = resolve_synonyms(encoder.prepare_words(words), parameters)
    is_root_allowed = _find_allowed_roots(run)
    problems = []
    for family in families:
        members = family.nodes[: family.tree.tip_count]
        cluster = compute_cluster_distances(
            comparable_words, members, run.distance_result.scoring, parameters
        )
        rng = np.random.default_rng(run.provenance.seed)
        problems.append(
            DatingProblem(
                branches=estimate_branches(family.tree, cluster, rng),
                calibrations=family.calibrations,
                is_root_allowed=is_root_allowed[family.nodes],
                seed=run.provenance.seed,
            )
        )
    return problems


def _find_allowed_roots(run: Run) -> NDArray[np.bool_]:
    """Mark the nodes of the run's tree on whose branch the root of their family may lie."""
    tree = run.tree
    is_root_known = run.root.rooting == "outgroup" and not tree.get_no_claim_mask()[tree.root]
    is_allowed = np.full(len(tree), not is_root_known)
    if run.constraint:
        is_allowed[:-1] &= run.constraint.build_backbone(run.wordlist).find_allowed_roots(tree)
    return is_allowed


def _find_imposed_clades(run: Run) -> NDArray[np.bool_]:
    """Mark the nodes of the run's tree that the user has declared to be clades."""
    tree = run.tree
    is_imposed = (tree.parents == tree.root) & (run.root.rooting == "outgroup")
    if run.constraint:
        backbone = run.constraint.build_backbone(run.wordlist)
        listed_counts = tree.sum_over_clades(backbone.is_listed.astype(int))
        for clade in backbone.clades:
            node = find_mrca(tree, np.isin(np.arange(tree.tip_count), clade))
            is_imposed[node] |= listed_counts[node] == len(clade)  # else the outgroup overrides it
    return is_imposed


def _assemble_result(
    run: Run,
    families: Sequence[CalibratedFamily],
    estimates: Sequence[AgeEstimates],
    predictions: NDArray[np.float64],
) -> DatedRun:
    """Join the families into one tree. `predictions` has the columns of `AgePrediction`.

    Several families hang from one no-claim root. It has no age, and lies at the age of the oldest
    family only so that the living languages are aligned.
    """
    source_nodes = np.sort(np.concatenate([family.nodes for family in families]))
    node_count = len(source_nodes) + (len(families) > 1)
    parents = np.full(node_count, node_count - 1)
    support, ages, min_ages, max_ages, root_probabilities = np.full((5, node_count), np.nan)
    is_imposed = np.zeros(node_count, bool)
    is_imposed[: len(source_nodes)] = _find_imposed_clades(run)[source_nodes]
    calibration_nodes = np.empty(len(predictions), np.intp)
    for family, estimate in zip(families, estimates):
        nodes = source_nodes.searchsorted(family.nodes)
        parents[nodes[:-1]] = nodes[family.tree.parents[:-1]]
        support[nodes] = family.tree.support
        ages[nodes] = estimate.ages
        min_ages[nodes] = estimate.min_ages
        max_ages[nodes] = estimate.max_ages
        root_probabilities[nodes[-1]] = estimate.root_probability
        calibration_nodes[family.row_indices] = nodes[[row.node for row in family.calibrations]]
    parents[-1] = -1
    support[-1] = np.nan

    heights = np.nan_to_num(ages, nan=np.nanmax(ages))
    language_indices = source_nodes[source_nodes < run.tree.tip_count]
    tree = Tree(
        parents=parents,
        branch_lengths=heights[parents] - heights,
        support=support,
        tip_count=len(language_indices),
        is_no_claim=np.isnan(ages),
    )
    predicted_ages, predicted_min_ages, predicted_max_ages = predictions.T.copy()
    return DatedRun(
        dates=Dates(
            ages=ages,
            min_ages=min_ages,
            max_ages=max_ages,
            root_probabilities=root_probabilities,
            is_imposed=is_imposed,
            calibration_nodes=calibration_nodes,
            predicted_ages=predicted_ages,
            predicted_min_ages=predicted_min_ages,
            predicted_max_ages=predicted_max_ages,
        ),
        tree=replace(
            run.trees[MAIN_TREE],
            tree=tree,
            language_indices=language_indices,
            method="relaxed_clock",
            length_unit="years",
        ),
    )
