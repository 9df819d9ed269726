"""Evaluation of runs and tree files, and the evaluation that a run stores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..evaluation.branches import compare_with_first_subject
from ..evaluation.cognate_scores import add_cognate_scores, update_cognate_scores
from ..evaluation.geography import run_mantel_test
from ..evaluation.glottolog import read_classification
from ..evaluation.quartets import QUARTET_SIZE
from ..evaluation.rank_correlation import Ranking, compute_rank_deviations, correlate_rankings
from ..evaluation.scores import RANKING_FIELDS, TREE_FIELDS, Comparison, Evaluation, Scores
from ..evaluation.subjects import (
    Subject,
    create_subject_names,
    match_reference_nodes,
    resolve_tip_ids,
)
from ..evaluation.tree_scores import add_tree_scores
from ..phylo.tree_files import read_tree
from ..run import Run

MANTEL_SEED = 0


class SubjectResult(NamedTuple):
    comparison: Comparison  # on the languages that all subjects have
    evaluation: Evaluation | None  # on all of a run's languages, if requested


def evaluate_subjects(
    sources: Sequence[Run | Path],
    *,
    reference_path: Path | None,
    is_reference_required: bool,
    glottocodes: Mapping[str, str],
    rankings: Mapping[str, Ranking],
    include_evaluations: bool,
) -> dict[str, SubjectResult]:
    """Score runs and tree files on their common languages. Results are in the order of `sources`.

    Raises `UserError` if there is nothing to score, or if `is_reference_required` and neither the
    tree nor the cognate sets can be scored. With `include_evaluations`, each run's result has the
    evaluation to store in it.
    """
    subjects = resolve_tip_ids(list(map(create_subject, sources)), glottocodes)
    names = create_subject_names(subjects)
    unique_branches = compare_with_first_subject(dict(zip(names, subjects)))
    has_comparable_branches = any(
        unique.branches is not None for unique in unique_branches[names[0]].values()
    )
    classification = read_classification(reference_path) if reference_path else None
    reference_labels = classification.labels if classification else []
    matches = match_reference_nodes(subjects, reference_labels, glottocodes)
    common_nodes = set.intersection(*map(set, matches))
    unscored_reason = _explain_unscored_tree(reference_path, len(common_nodes), len(subjects))
    notes = (f"The tree is not scored. {unscored_reason}",) if unscored_reason else ()

    comparisons = {}
    scores_to_store = {}
    for name, source, subject, tip_by_node in zip(names, sources, subjects, matches):
        run_scores = _score_run(source, rankings) if isinstance(source, Run) else Scores()
        if unscored_reason:
            has_result = has_comparable_branches or run_scores != Scores()
            if not has_result or (is_reference_required and run_scores.bcubed_f is None):
                raise UserError(unscored_reason)
        common_tip_by_node = {
            node: tip for node, tip in tip_by_node.items() if node in common_nodes
        }
        scores = add_tree_scores(run_scores, subject, classification, common_tip_by_node)
        comparison = Comparison(**vars(scores), not_in=unique_branches[name])
        comparisons[name] = replace(comparison, notes=notes)
        if include_evaluations and isinstance(source, Run):
            if len(common_tip_by_node) < len(tip_by_node):
                scores = add_tree_scores(run_scores, subject, classification, tip_by_node)
            scores_to_store[name] = scores

    side_by_side = {}
    if len(subjects) > 1:
        side_by_side = {name: comparisons[name].get_comparison_metrics() for name in names}
    reference_name = reference_path.resolve().name if reference_path else ""
    evaluations = {
        name: Evaluation(scores=scores, reference=reference_name, side_by_side=side_by_side)
        for name, scores in scores_to_store.items()
    }
    return {
        name: SubjectResult(comparison=comparisons[name], evaluation=evaluations.get(name))
        for name in names
    }


def create_subject(source: Run | Path) -> Subject:
    """Extract the trees and languages of a run, or read a file with one tree."""
    if not isinstance(source, Run):
        labelled_tree = read_tree(source)
        return Subject(path=source, tree=labelled_tree.tree, tip_ids=labelled_tree.tip_labels)
    consensus = source.trees.get("consensus")
    seed_tree_ids = source.provenance.seed_tree_ids if consensus else []
    return Subject(
        path=source.path,
        tree=source.tree,
        tip_ids=source.language_ids,
        languages=source.wordlist.languages,
        distances=source.distances,
        seed_trees={tree_id: source.trees[tree_id].tree for tree_id in seed_tree_ids},
        consensus_tree=consensus.tree if consensus else None,
    )


def rescore_cognates(run: Run) -> Evaluation | None:
    """Return the run's evaluation with the B-cubed scores of its current cognate sets."""
    cognate_labels = run.cognates.label if run.cognates else None
    return update_cognate_scores(run.evaluation, run.wordlist, cognate_labels)


def merge_evaluations(old: Evaluation | None, new: Evaluation) -> Evaluation:
    """Keep the tree scores, ranking scores and comparison of `old` where `new` has none."""
    if old is None:
        return new
    scores = new.scores
    reference = new.reference
    if old.scores.tips and not new.scores.tips:
        scores = scores.copy_fields(old.scores, TREE_FIELDS)
        reference = old.reference
    if not new.scores.rankings:
        scores = scores.copy_fields(old.scores, RANKING_FIELDS)
    return Evaluation(
        scores=scores, reference=reference, side_by_side=new.side_by_side or old.side_by_side
    )


def _score_run(run: Run, rankings: Mapping[str, Ranking]) -> Scores:
    """Compute the scores that need no classification: geography, stability and cognates."""
    scores = _score_stability(run, rankings) if rankings else Scores()
    rng = np.random.default_rng(MANTEL_SEED)
    if mantel := run_mantel_test(run.distances, run.wordlist.get_coordinates(), rng):
        scores = replace(
            scores,
            geography_languages=mantel.language_count,
            geography_r=mantel.correlation,
            mantel_p=mantel.p_value,
            mantel_permutations=mantel.permutation_count,
        )
    return add_cognate_scores(scores, run.wordlist, run.cognates.label if run.cognates else None)


def _score_stability(run: Run, references: Mapping[str, Ranking]) -> Scores:
    ranking = {}
    concept_names = {}
    # Of several concepts with one Concepticon ID, the most stable is assigned last.
    for concept_index in run.stability.sort_ranked_concepts()[::-1]:
        concept = run.wordlist.concepts[concept_index]
        if concept.concepticon_id:
            ranking[concept.concepticon_id] = float(run.stability.rank[concept_index])
            concept_names[concept.concepticon_id] = concept.name
    agreements = [
        correlate_rankings(ranking, reference, reference_name=name)
        for name, reference in references.items()
    ]
    disagreements = compute_rank_deviations(ranking, references, concept_names=concept_names)
    return Scores(rankings=tuple(agreements), disagreements=tuple(disagreements))


def _explain_unscored_tree(
    reference_path: Path | None, common_count: int, subject_count: int
) -> str | None:
    """Return why no tree can be scored on `common_count` matched languages, or None if one can."""
    if common_count >= QUARTET_SIZE:
        return None
    if reference_path is None:
        return "No Glottolog: pass --reference, or run cldfbench catconfig."
    scope = reference_path if subject_count == 1 else f"{reference_path} and in every tree"
    return (
        f"Scoring needs {QUARTET_SIZE} or more languages that are in {scope}, and finds "
        f"{common_count}. They are matched by Glottocode; for a tree file, --languages supplies "
        "these."
    )
