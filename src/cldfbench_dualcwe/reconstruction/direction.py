"""The probability that a regular correspondence changed in the reported direction.

The model's own posterior is overconfident, since all words of a regular change record one event.
A logistic regression on experts' proto-forms calibrates it together with other evidence.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import expit

from ..alignment.tokens import GAP
from ..config.sound_change import DirectionParameters
from .estimates import ProtoEstimate
from .histories import Transitions
from .laws import RegularChange
from .naturalness import NaturalnessPrior
from .witnesses import Witnesses

_SMOOTHING = 0.05  # added to both sides of a ratio of fractions
_MAX_NATURALNESS = 4.0
_LOSS_NATURALNESS = 2.0  # a regular gap is far more often a loss than an insertion


class DirectionEvidence(NamedTuple):
    """The first four are log ratios of the source against the target."""

    posterior: float  # as the proto-segment
    distribution: float  # in the languages outside the branch
    naturalness: float  # of the change against its reverse
    given_forms: float  # in the given proto-forms
    is_conditioned: bool
    log_count: float


def weigh_direction(
    change: RegularChange,
    transitions: Transitions,
    estimate: ProtoEstimate,
    witnesses: Witnesses,
    prior: NaturalnessPrior,
) -> DirectionEvidence:
    sites, site_indices = estimate.sites, transitions.sites[change.supporting_rows]
    pair = [change.source, change.target]
    probabilities = estimate.gather_probabilities(site_indices, pair)
    outside_states = witnesses.find_outside_states(change.node, site_indices).states
    outside_counts = np.bincount(outside_states, minlength=len(sites.inventory))
    outside_fractions = outside_counts[sites.canonical_states[pair]] / max(len(outside_states), 1)
    is_given = estimate.is_given[sites.site_sets[site_indices]]
    if GAP in pair:
        naturalness = _LOSS_NATURALNESS if change.target == GAP else -_LOSS_NATURALNESS
    else:
        naturalness = prior.compute_log_rate_ratio(
            change.source, change.target, sites.environments[site_indices]
        )
    return DirectionEvidence(
        posterior=_compute_log_ratio(probabilities.mean(axis=0) + _SMOOTHING),
        distribution=_compute_log_ratio(outside_fractions + _SMOOTHING),
        naturalness=float(np.clip(naturalness, -_MAX_NATURALNESS, _MAX_NATURALNESS)),
        given_forms=_compute_log_ratio(probabilities[is_given].sum(axis=0) + 1),
        is_conditioned=bool(change.condition),
        log_count=float(np.log(len(site_indices))),
    )


def _compute_log_ratio(pair: np.ndarray) -> float:
    return float(np.log(pair[0] / pair[1]))


def compute_direction_probability(
    evidence: DirectionEvidence, *, is_notational: bool, parameters: DirectionParameters
) -> float:
    logit = parameters.intercept + sum(
        getattr(parameters, name) * value for name, value in evidence._asdict().items()
    )
    # A difference of transcription has no direction.
    return float(expit(logit * (parameters.notational_scale if is_notational else 1)))
