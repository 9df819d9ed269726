"""The probability that a cognate set is confined to a clade, although cognates may be missed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..config.subgrouping import ExclusivityModel
from ..reconstruction.ancestral_states import NONE, AncestralStates
from .state_index import CladeCounts, StateIndex


class FormReliability(NamedTuple):
    """What may mislead the evidence, with one entry per form."""

    is_flagged_loan: NDArray[np.bool_]  # by the input or the user
    is_loan: NDArray[np.bool_]  # flagged or detected
    loan_scores: NDArray[np.float64]  # the probability of a loan that was not claimed
    is_annotated: NDArray[np.bool_]  # the cognate set is the user's or the dataset's
    confidence: NDArray[np.float64]  # in the cognate set; NaN if it was not detected
    near_miss_scores: NDArray[np.float32]  # as in `Cognates`; NaN if unknown


def compute_child_means(
    counts: CladeCounts, index: StateIndex, values: NDArray[np.generic]
) -> NDArray[np.float64]:
    """Average one value per form over the set's forms in each child. Shape (2, row_count)."""
    sums = np.append(0, np.cumsum(values[index.form_indices], dtype=float))
    return np.array(
        [
            (sums[keys.ends] - sums[keys.starts]) / keys.lengths.clip(1)
            for keys in counts.child_ranges
        ]
    )


def compute_exclusivity_features(
    clades: AncestralStates,
    index: StateIndex,
    counts: CladeCounts,
    forms: FormReliability,
    model: ExclusivityModel,
) -> NDArray[np.float64]:
    """Compute the predictors of `model`, in the shape (row_count, weight_count)."""
    # The less confident child determines whether the two have the same word.
    confidence = compute_child_means(counts, index, np.nan_to_num(forms.confidence, nan=1)).min(0)
    near_misses = np.nan_to_num(forms.near_miss_scores, nan=model.default_near_miss_score)
    near_misses = near_misses.clip(0, model.max_near_miss_score)
    previous_counts = index.count_tips(clades.previous_states.clip(0), index.tree.root)
    previous_fractions = (previous_counts / counts.outside_totals.clip(1)).clip(0, 1)
    previous_fractions *= clades.previous_states != NONE
    return np.stack(
        [
            np.ones(len(confidence)),
            compute_child_means(counts, index, near_misses).max(0),
            logit(confidence.clip(1 - model.max_confidence, model.max_confidence)),
            previous_fractions**4 / counts.inside_counts.clip(1),
        ],
        axis=1,
    )


def estimate_exclusivity(
    clades: AncestralStates,
    index: StateIndex,
    counts: CladeCounts,
    forms: FormReliability,
    model: ExclusivityModel,
) -> NDArray[np.float64]:
    """Estimate for each row that both children share the set, and that no other language has it.

    An annotated set is taken as correct, and is discounted only for its members outside.
    """
    features = compute_exclusivity_features(clades, index, counts, forms, model)
    is_annotated = compute_child_means(counts, index, forms.is_annotated).min(0) >= 0.5
    probabilities = np.interp(expit(features @ model.weights), (0, 1), model.probability_range)
    probabilities[counts.outside_counts > 0] *= model.outlier_discount
    return np.where(is_annotated, 1, probabilities) * counts.inside_fractions**2
