"""Discriminative training: logistic regression of likely cognates against random word pairs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax
lazy from scipy.optimize import minimize  # slow to load, and most runs do not need it

from ...config.methods import PAIR_HMM_PARAMETERS, PairHMMParameters
from ...util.sequences import Sequences
from .forward import StringTable, accumulate_expected_counts, compute_pair_log_odds
from .model import CLASS_COUNT, FROM_MATCH, GAP, OTHER_GAP, VOWEL_CLASSES, Odds, PairHMMModel

# The layout of the parameter vector: offsets to the log probabilities of the initial model,
# followed by the slope and the bias of the regression.
MATCH_OFFSETS = slice(0, CLASS_COUNT**2)
GAP_OFFSETS = slice(MATCH_OFFSETS.stop, MATCH_OFFSETS.stop + CLASS_COUNT)
TRANSITION_OFFSETS = slice(GAP_OFFSETS.stop, GAP_OFFSETS.stop + 2 * 4)
REGRESSION = slice(TRANSITION_OFFSETS.stop, TRANSITION_OFFSETS.stop + 2)
PARAMETER_COUNT = REGRESSION.stop


class LossAndGradient(NamedTuple):
    loss: float
    gradient: NDArray[np.float64]  # (PARAMETER_COUNT,)


class TrainedModel(NamedTuple):
    model: PairHMMModel
    losses: list[float]  # after each step


@dataclass(frozen=True, kw_only=True)
class PairHMMTrainer:
    """The training objective for labelled pairs of strings, with a Gaussian prior."""

    initial_model: PairHMMModel
    strings: StringTable
    first_strings: NDArray[np.intp]
    second_strings: NDArray[np.intp]
    is_related: NDArray[np.bool_]
    parameters: PairHMMParameters = PAIR_HMM_PARAMETERS

    def build_model(self, vector: NDArray[np.float64]) -> PairHMMModel:
        """Build the model for a parameter vector of shape (PARAMETER_COUNT,)."""
        initial = self.initial_model
        match_offsets = _tie_matches(vector[MATCH_OFFSETS].reshape(CLASS_COUNT, CLASS_COUNT))
        transition_offsets = _tie_transitions(
            vector[TRANSITION_OFFSETS].reshape(initial.transitions.shape)
        )
        return PairHMMModel(
            match_emissions=softmax(np.log(initial.match_emissions) + match_offsets),
            gap_emissions=softmax(np.log(initial.gap_emissions) + vector[GAP_OFFSETS]),
            transitions=softmax(np.log(initial.transitions) + transition_offsets, axis=1),
            null_frequencies=initial.null_frequencies,
            regression=vector[REGRESSION],
        )

    def compute_loss(self, vector: NDArray[np.float64]) -> LossAndGradient:
        """Compute the negative log posterior per pair, and its gradient at `vector`."""
        model = self.build_model(vector)
        slope, bias = model.regression
        odds = model.compute_odds()
        log_odds = compute_pair_log_odds(
            self.strings, self.first_strings, self.second_strings, odds
        )
        logits = slope * log_odds + bias
        residuals = expit(logits) - self.is_related
        counts = Odds(*map(np.zeros_like, odds))
        accumulate_expected_counts(
            self.strings, self.first_strings, self.second_strings, slope * residuals, odds, counts
        )

        # Backpropagate through the softmax of each distribution.
        match_gradient = counts.match - model.match_emissions * counts.match.sum()
        gap_gradient = counts.gap - model.gap_emissions * counts.gap.sum()
        row_totals = counts.transitions.sum(axis=1, keepdims=True)
        transition_gradient = counts.transitions - model.transitions * row_totals
        gradient = np.empty(PARAMETER_COUNT)
        gradient[MATCH_OFFSETS] = _tie_matches(match_gradient).ravel()
        gradient[GAP_OFFSETS] = gap_gradient
        gradient[TRANSITION_OFFSETS] = _tie_transitions(transition_gradient).ravel()
        gradient[REGRESSION] = residuals @ log_odds, residuals.sum()

        prior_gradient = vector / self.parameters.prior_standard_deviation**2
        prior_gradient[REGRESSION] = 0
        log_likelihood = log_expit(np.where(self.is_related, logits, -logits)).sum()
        loss = prior_gradient @ vector / 2 - log_likelihood
        pair_count = len(logits)
        return LossAndGradient(
            loss=loss / pair_count, gradient=(gradient + prior_gradient) / pair_count
        )

    def train_model(self, max_step_count: int) -> TrainedModel:
        """Minimize the loss by L-BFGS, starting from the initial model."""
        losses: list[float] = []
        initial_vector = np.zeros(PARAMETER_COUNT)
        initial_vector[REGRESSION] = self.initial_model.regression
        solution = minimize(
            self.compute_loss,
            initial_vector,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": max_step_count},
            callback=lambda intermediate_result: losses.append(round(intermediate_result.fun, 4)),
        )
        return TrainedModel(model=self.build_model(solution.x), losses=list(map(float, losses)))


def _tie_matches(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Make match offsets, or their gradients, symmetric in the two words."""
    return (values + values.T) / 2


def _tie_transitions(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Make transition offsets, or their gradients, equal for opening a gap in either word."""
    tied = values.copy()
    tied[FROM_MATCH, [GAP, OTHER_GAP]] = values[FROM_MATCH, [GAP, OTHER_GAP]].mean()
    return tied


def create_initial_model(
    words: Sequences, parameters: PairHMMParameters = PAIR_HMM_PARAMETERS
) -> PairHMMModel:
    """Create a model from the class frequencies of `words`, with add-one smoothing.

    Most matches are identities, and vowels rarely match consonants.
    """
    class_counts = np.bincount(words.values, minlength=CLASS_COUNT) + 1.0
    frequencies = class_counts / class_counts.sum()
    is_vowel = np.arange(CLASS_COUNT) < len(VOWEL_CLASSES)
    factors = np.where(is_vowel[:, None] == is_vowel, 1, parameters.vowel_consonant_factor)
    random_matches = np.outer(frequencies, frequencies) * factors
    identity = parameters.identical_match_probability
    match_emissions = (
        identity * np.diag(frequencies) + (1 - identity) * random_matches / random_matches.sum()
    )
    return PairHMMModel(
        match_emissions=match_emissions,
        gap_emissions=frequencies,
        transitions=np.array([parameters.match_transitions, parameters.gap_transitions]),
        null_frequencies=np.append(class_counts, len(words)) / (class_counts.sum() + len(words)),
        regression=np.array([parameters.regression_slope, parameters.regression_bias]),
    )
