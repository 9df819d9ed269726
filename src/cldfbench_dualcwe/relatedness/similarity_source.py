"""A finer classification of the decision on two groups, with its certainty.

Inheritance shows most in the most stable concepts, and borrowing in the others.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..config.relatedness import CONTACT_TEST_PARAMETERS, ContactTestParameters
from .decision import Relatedness

type SimilaritySource = Literal["chance", "inheritance", "contact", "unclear"]


class SourceClassification(NamedTuple):
    source: SimilaritySource
    is_clear: bool


def classify_similarity_source(
    decision: Relatedness,
    cosines: NDArray[np.floating],
    is_stable: NDArray[np.bool_],
    *,
    p_value: float,
    stable_p_value: float,
    significance: float,
    parameters: ContactTestParameters = CONTACT_TEST_PARAMETERS,
) -> SourceClassification:
    """Classify by a two-sample z-test of the cosines in stable concepts against the others.

    `cosines` and `is_stable` have one value for each shared concept. `p_value` is that of the
    permutation test, and `stable_p_value` that of the test on the stable concepts alone.
    """
    if decision == "chance":
        is_clear = p_value > parameters.clear_chance_factor * significance
        return SourceClassification("chance", is_clear=is_clear)

    stable_cosines = cosines[is_stable]
    other_cosines = cosines[~is_stable]
    # Near 0 if stable concepts are less similar than the others, and near 1 if they are more so.
    quantile = 0.5
    if min(len(stable_cosines), len(other_cosines)) >= parameters.min_concept_count:
        variance = sum(item.var(ddof=1) / len(item) for item in (stable_cosines, other_cosines))
        difference = stable_cosines.mean() - other_cosines.mean()
        quantile = float(ndtr(difference / (np.sqrt(variance) + 1e-9)))

    is_stable_significant = stable_p_value <= significance
    if decision == "related":
        exceeds_contact = (
            len(stable_cosines) >= parameters.min_concept_count
            and stable_cosines.mean() > parameters.max_contact_cosine
        )
        is_clear = bool(exceeds_contact) or quantile > 1 - parameters.strong_alpha
        return SourceClassification("inheritance", is_clear=is_clear and is_stable_significant)
    contact_alpha = parameters.strong_alpha if is_stable_significant else parameters.weak_alpha
    if quantile < contact_alpha:
        is_clear = quantile < parameters.strong_alpha and not is_stable_significant
        return SourceClassification("contact", is_clear=is_clear)
    return SourceClassification("unclear", is_clear=False)
