"""Parameters of the evaluation of trees, distances and stability rankings."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class EvaluationParameters:
    min_family_size: int = 4  # smaller families get no score
    min_family_size_for_mean_gqd: int = 10  # smaller families are left out of the mean GQD
    min_ranking_overlap: int = 4  # concepts that two rankings must share to be correlated
    disagreement_concept_count: int = 20  # the most stable concepts, whose ranks are compared
    mantel_min_language_count: int = 4  # languages with coordinates
    mantel_max_language_count: int = 6000  # larger runs are subsampled
    mantel_permutation_count: int = 999
    mantel_large_language_count: int = 3000  # above this, the reduced count applies
    mantel_reduced_permutation_count: int = 199


EVALUATION_PARAMETERS = EvaluationParameters()
