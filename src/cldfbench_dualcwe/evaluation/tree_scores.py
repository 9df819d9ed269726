"""The fields of `Scores` that compare a tree with a reference classification."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..phylo.newick import LabelledTree
from ..phylo.tree import Tree
from .quartets import QUARTET_SIZE
from .scores import FamilyScore, Metrics, Scores
from .subjects import Subject
from .tree_fit import FamilyFit, ReferenceMatch, measure_tree_fit


def add_tree_scores(
    scores: Scores,
    subject: Subject,
    classification: LabelledTree | None,
    tip_by_node: Mapping[int, int],
) -> Scores:
    """Set the tree fields of `scores`. `tip_by_node` maps reference nodes to the tips to score."""
    if classification is None or len(tip_by_node) < QUARTET_SIZE:
        return replace(scores, unscored=tuple(sorted(subject.tip_ids)))
    match = ReferenceMatch(
        reference=classification.tree,
        reference_nodes=np.array(list(tip_by_node)),
        tips=np.array(list(tip_by_node.values())),
    )
    fit = measure_tree_fit(subject.tree, match, distances=subject.distances)
    return replace(
        scores,
        tips=len(match.tips),
        gqd=fit.quartets.gqd,
        family_f1=fit.family_f1,
        family_gqd=fit.family_gqd,
        family_gqd_reinferred=fit.family_gqd_reinferred,
        quartets=fit.quartets.total,
        quartets_different=fit.quartets.different,
        quartets_unresolved=fit.quartets.unresolved,
        unscored=tuple(sorted(np.delete(np.array(subject.tip_ids, object), match.tips))),
        families=tuple(
            _create_family_score(subject, family, classification.labels) for family in fit.families
        ),
        seeds=_score_seed_trees(subject, match),
    )


def _create_family_score(
    subject: Subject, family: FamilyFit, reference_labels: Sequence[str]
) -> FamilyScore:
    name = ""
    if subject.languages:
        name_counts = Counter(subject.languages[tip].family for tip in family.member_tips)
        [(name, _)] = name_counts.most_common(1)
    false_negatives = np.setdiff1d(family.member_tips, family.clade_tips)
    false_positives = np.setdiff1d(family.clade_tips, family.member_tips)
    return FamilyScore(
        family=reference_labels[family.reference_node],
        name=name,
        tips=len(family.member_tips),
        f1=family.f1,
        gqd=family.gqd,
        gqd_reinferred=family.gqd_reinferred,
        missing=tuple(sorted(subject.tip_ids[tip] for tip in false_negatives)),
        intruders=tuple(sorted(subject.tip_ids[tip] for tip in false_positives)),
    )


def _score_seed_trees(subject: Subject, match: ReferenceMatch) -> dict[str, Metrics]:
    """Score each seed's tree and the consensus, with the mean and SD over the seeds."""
    if subject.consensus_tree is None:
        return {}

    def score_tree(tree: Tree) -> Metrics:
        fit = measure_tree_fit(tree, match)
        return {"gqd": fit.quartets.gqd, "family_f1": fit.family_f1, "family_gqd": fit.family_gqd}

    seed_metrics = {tree_id: score_tree(tree) for tree_id, tree in subject.seed_trees.items()}
    consensus_metrics = score_tree(subject.consensus_tree)
    means: Metrics = dict.fromkeys(consensus_metrics)
    standard_deviations: Metrics = dict.fromkeys(consensus_metrics)
    for key in consensus_metrics:
        values = [value for metrics in seed_metrics.values() if (value := metrics[key]) is not None]
        if len(values) == len(seed_metrics):
            means[key] = statistics.mean(values)
            standard_deviations[key] = statistics.stdev(values)
    return seed_metrics | {"mean": means, "sd": standard_deviations, "consensus": consensus_metrics}
