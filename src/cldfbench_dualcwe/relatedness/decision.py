"""The decision on two groups of languages that `train`, `add`, `identify` and `relate` share.

Descent shows most in the most stable concepts, and contact in the others. So only similarity that
the stable concepts carry by themselves counts as relatedness.
"""

from typing import Literal

from ..config.relatedness import RelatednessParameters
from .permutation import StratifiedResult

# "similar" is above chance, by descent or by contact.
type Relatedness = Literal["related", "similar", "chance"]


def decide_relatedness(
    result: StratifiedResult,
    parameters: RelatednessParameters,
    *,
    similarity: float,
    candidate_count: int,
    is_known_family: bool = False,
) -> Relatedness:
    """Decide on two groups, with a Bonferroni correction for the best of `candidate_count`.

    `similarity` is the mean similarity above chance of their languages. If the user has put both
    groups in one family (`is_known_family`), any similarity above chance counts as descent.
    """
    alpha = parameters.significance / max(candidate_count, 1)
    if result.overall.p_value > alpha:
        return "chance"
    is_related = is_known_family or _shows_descent(result, parameters, similarity, alpha)
    return "related" if is_related else "similar"


def _shows_descent(
    result: StratifiedResult, parameters: RelatednessParameters, similarity: float, alpha: float
) -> bool:
    is_small = result.smaller_size <= parameters.max_small_cluster_size
    is_effect_sufficient = (
        is_small
        or similarity >= parameters.cluster_similarity
        or result.overall.excess_cosine >= parameters.clear_excess_cosine
    )
    if not (stable := result.stable):
        return is_effect_sufficient
    excess = stable.excess_cosine
    contact_excess = min(parameters.min_stable_ratio * similarity, parameters.max_contact_excess)
    is_clear = excess >= parameters.clear_stable_excess or (
        excess >= parameters.clear_stable_ratio * similarity
        and stable.p_value <= parameters.clear_stable_p_value
    )
    return (
        is_effect_sufficient
        and stable.p_value <= alpha
        and excess >= max(parameters.min_stable_excess, contact_excess)
        and (is_small or is_clear)
    )
