"""Comparison of a run's concept stability ranking with reference rankings."""

from collections.abc import Mapping

lazy from scipy.stats import rankdata, spearmanr

from ..config.evaluation import EVALUATION_PARAMETERS, EvaluationParameters
from .scores import Agreement, Disagreement

type Ranking = Mapping[str, float]  # by Concepticon ID; lower is more stable


def correlate_rankings(
    ranking: Ranking,
    reference: Ranking,
    *,
    reference_name: str,
    parameters: EvaluationParameters = EVALUATION_PARAMETERS,
) -> Agreement:
    """Compute Spearman's rank correlation on the concepts that both rankings have."""
    common_ids = [concept_id for concept_id in ranking if concept_id in reference]
    reference_values = [reference[concept_id] for concept_id in common_ids]
    correlation = p_value = None
    if len(common_ids) >= parameters.min_ranking_overlap and len(set(reference_values)) > 1:
        result = spearmanr([ranking[concept_id] for concept_id in common_ids], reference_values)
        correlation = float(result.statistic)
        p_value = float(result.pvalue)
    return Agreement(
        ranking=reference_name,
        size=len(reference),
        overlap=len(common_ids),
        r=correlation,
        p=p_value,
    )


def compute_rank_deviations(
    ranking: Ranking,
    references: Mapping[str, Ranking],
    *,
    concept_names: Mapping[str, str],
    parameters: EvaluationParameters = EVALUATION_PARAMETERS,
) -> list[Disagreement]:
    """Compute the rank deviations of the most stable concepts, as in the paper's Table 4.

    A deviation is a concept's rank in a reference, among the concepts that both rankings have,
    minus its rank in `ranking`.
    """
    reference_ranks = {}
    for name, reference in references.items():
        common_ids = [concept_id for concept_id in ranking if concept_id in reference]
        common_ranks = rankdata([reference[concept_id] for concept_id in common_ids])
        reference_ranks[name] = dict(zip(common_ids, common_ranks.tolist()))

    disagreements = []
    sorted_ids = sorted(ranking, key=ranking.__getitem__)
    for concept_id in sorted_ids[: parameters.disagreement_concept_count]:
        deviations = {
            name: ranks[concept_id] - ranking[concept_id]
            for name, ranks in reference_ranks.items()
            if concept_id in ranks
        }
        disagreements.append(
            Disagreement(
                concept=concept_names[concept_id],
                rank=int(ranking[concept_id]),
                deviations=deviations,
                mean=sum(deviations.values()) / len(deviations) if deviations else None,
            )
        )
    return disagreements
