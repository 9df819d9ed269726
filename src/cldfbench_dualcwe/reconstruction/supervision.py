"""Learning from given proto-forms what the reflexes alone do not show.

Given forms follow their author's notation, and have segments that every descendant has lost. A
multinomial logistic regression corrects the model's posterior for both. Its weights shrink to
zero, so with few given forms the posterior stays nearly as it is.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.sparse import csr_array, hstack
lazy from scipy.special import softmax

from ..alignment.tokens import GAP
from ..config.sound_change import SupervisionParameters
from .inventory import ABSENT, FIRST_SEGMENT, WORD_EDGE, Mask
from .lattice import Floats
from .protoforms import encode_observations, keep_largest
from .site_extraction import GivenForms
from .sites import CognateSites, Indices, find_adjacent_indices


@dataclass(frozen=True)
class LostSegments:
    """Segments of a proto-form that no descendant has, next to a site."""

    site: int
    is_before: bool
    states: tuple[int, ...]
    probability: float


@dataclass(frozen=True)
class SupervisedResult:
    probabilities: csr_array  # (site_count, state_count)
    lost_segments: list[LostSegments]


def learn_from_given_forms(
    sites: CognateSites, posterior: csr_array, given: GivenForms, parameters: SupervisionParameters
) -> SupervisedResult:
    """Return the given forms with probability 1, and a prediction for the other sets."""
    is_given, best_states = given.states >= 0, posterior.argmax(axis=1)
    observations = encode_observations(sites)
    observations = csr_array(observations * observations.sum(axis=1)[:, None] ** -0.25)
    reflex_features = hstack([observations, sites.state_fractions], format="csr")

    states = np.unique(np.concatenate([[GAP, ABSENT], given.states[is_given], best_states]))
    dense = posterior[:, states].toarray()
    is_affix = dense[:, 1] > dense[:, 0]
    dense[:, 0], dense[:, 1] = dense[:, :2].sum(axis=1), 0
    offsets = np.log(dense + parameters.posterior_floor / len(states))
    offsets[:, 1] = -1e3
    targets = np.searchsorted(states, given.states[is_given])
    features = _build_features(sites, reflex_features, best_states)
    probabilities = _fit_and_predict(features, offsets, is_given, targets, parameters)
    given_count = is_given[sites.set_offsets[:-1]].sum()
    weight = given_count / (given_count + parameters.form_pseudocount)
    probabilities = weight * probabilities + (1 - weight) * dense
    probabilities[is_given] = np.eye(len(states))[targets]
    probabilities[is_affix, :2] = probabilities[is_affix, 1::-1]
    top = keep_largest(csr_array(probabilities), 4)
    corrected = csr_array((top.data, states[top.indices], top.indptr), posterior.shape)

    features = _build_features(sites, reflex_features, corrected.argmax(axis=1))
    lost_segments = [
        lost
        for is_before in (True, False)
        for lost in _predict_lost_segments(sites, features, given, is_before, parameters)
    ]
    return SupervisedResult(corrected, lost_segments)


def _build_features(sites: CognateSites, reflex_features: csr_array, states: Indices) -> csr_array:
    """Describe each site by its reflexes, its estimated state, and those of its neighbours."""
    state_count, site_indices = len(sites.inventory), np.arange(len(sites))
    before, after = (
        find_adjacent_indices(states >= FIRST_SEGMENT, sites.site_sets, step=step)
        for step in (-1, 1)
    )
    left, right = (np.append(states, WORD_EDGE)[side] for side in (before, after))
    is_last = np.diff(sites.site_sets, append=-1) != 0
    categories = [
        np.zeros_like(states),
        sites.environments,
        states,
        left,
        right,
        states * state_count + left,
        states * state_count + right,
        is_last * state_count + states,
    ]
    blocks = [reflex_features]
    for values in categories:
        columns = np.unique(values, return_inverse=True)[1]
        blocks.append(csr_array((np.full(len(sites), 0.5), (site_indices, columns))))
    for side in (before, after):
        blocks.append(csr_array(reflex_features[side] * (0.4 * (side >= 0))[:, None]))
    return hstack(blocks, format="csr")


def _predict_lost_segments(
    sites: CognateSites,
    features: csr_array,
    given: GivenForms,
    is_before: bool,
    parameters: SupervisionParameters,
) -> list[LostSegments]:
    """Classify each site by the segments lost after it, or each first site by those before it."""
    examples = given.lost_before if is_before else given.lost_after
    if not examples:
        return []
    rows = sites.set_offsets[:-1] if is_before else np.arange(len(sites))
    is_given = given.states[rows] >= 0
    sequences, counts = np.unique(np.fromiter(examples.values(), object), return_counts=True)
    # A sequence that is given once is not worth predicting.
    classes = [(), *sequences[counts > 1]]
    class_indices = {sequence: index for index, sequence in enumerate(classes)}
    targets = np.array([class_indices.get(examples.get(s), 0) for s in rows[is_given].tolist()])
    offsets = np.zeros((len(rows), len(classes)))
    offsets[:, 1:] = np.log(parameters.posterior_floor / len(classes))
    probabilities = _fit_and_predict(features[rows], offsets, is_given, targets, parameters)
    best = probabilities.argmax(axis=1)
    return [LostSegments(site, is_before, states, 1.0) for site, states in examples.items()] + [
        LostSegments(int(rows[k]), is_before, classes[best[k]], float(probabilities[k, best[k]]))
        for k in np.flatnonzero((best > 0) & ~is_given)
    ]


def _fit_and_predict(
    features: csr_array,
    offsets: Floats,
    is_training: Mask,
    targets: Indices,
    parameters: SupervisionParameters,
) -> Floats:
    """Fit `softmax(offsets + features @ weights)`, and predict every row."""
    features = features[:, np.unique(features[is_training].indices)]
    training, training_offsets = features[is_training], offsets[is_training]
    transposed, rows = csr_array(training.T), np.arange(len(targets))
    shape = (features.shape[1], offsets.shape[1])

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        residuals = softmax(training_offsets + training @ weights.reshape(shape), axis=1)
        loss = -np.log(residuals[rows, targets] + 1e-300).sum()
        residuals[rows, targets] -= 1
        gradient = (transposed @ residuals).ravel() + parameters.l2_penalty * weights
        return loss + parameters.l2_penalty / 2 * (weights @ weights), gradient

    options = {"maxiter": parameters.max_iterations, "maxcor": 5}
    solution = minimize(
        compute_loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=options
    )
    return softmax(offsets + features @ solution.x.reshape(shape), axis=1)
