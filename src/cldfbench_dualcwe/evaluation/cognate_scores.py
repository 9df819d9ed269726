"""B-cubed scores of a run's cognate sets against the expert sets of its input."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..cognacy.b_cubed import compute_b_cubed
from ..wordlist.model import Wordlist
from .scores import Evaluation, Scores

B_CUBED_FIELDS = ("bcubed_precision", "bcubed_recall", "bcubed_f")
STORED_SCORE_TOLERANCE = 1e-5  # format 2 stored scores with five decimals


def add_cognate_scores(
    scores: Scores, wordlist: Wordlist, cognate_labels: NDArray[np.integer] | None
) -> Scores:
    """Set the B-cubed fields, computed within concepts on the forms that have both labels.

    `cognate_labels` has shape (form_count,), with 0 for a form in no set.
    """
    forms = wordlist.forms
    unscored = scores.copy_fields(Scores(), B_CUBED_FIELDS)
    if cognate_labels is None:
        return unscored
    is_scored = (forms.cognate_set != "") & (cognate_labels > 0)
    if not is_scored.any():
        return unscored

    def split_sets_by_concept(labels: NDArray) -> NDArray[np.intp]:
        _, set_indices = np.unique(labels[is_scored], return_inverse=True)
        return set_indices * len(wordlist.concepts) + forms.concept[is_scored]

    b_cubed = compute_b_cubed(
        split_sets_by_concept(cognate_labels), split_sets_by_concept(forms.cognate_set)
    )
    return replace(
        scores,
        bcubed_precision=b_cubed.precision,
        bcubed_recall=b_cubed.recall,
        bcubed_f=b_cubed.f_score,
    )


def update_cognate_scores(
    evaluation: Evaluation | None, wordlist: Wordlist, cognate_labels: NDArray[np.integer] | None
) -> Evaluation | None:
    """Recompute the B-cubed scores, and return `evaluation` itself if they are unchanged.

    If they changed, the B-cubed rows of the stored comparison are stale and are removed.
    """
    if evaluation is None:
        return None
    scores = add_cognate_scores(evaluation.scores, wordlist, cognate_labels)
    if np.allclose(
        _get_b_cubed_values(evaluation.scores),
        _get_b_cubed_values(scores),
        rtol=0,
        atol=STORED_SCORE_TOLERANCE,
        equal_nan=True,
    ):
        return evaluation
    side_by_side = {
        name: {key: value for key, value in metrics.items() if key not in B_CUBED_FIELDS}
        for name, metrics in evaluation.side_by_side.items()
    }
    return replace(evaluation, scores=scores, side_by_side=side_by_side)


def _get_b_cubed_values(scores: Scores) -> NDArray[np.float64]:
    """Return precision, recall and F-score, with NaN for None."""
    return np.array([getattr(scores, name) for name in B_CUBED_FIELDS], float)
