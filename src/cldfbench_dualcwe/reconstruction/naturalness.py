"""The prior rate of each sound change, from phonetic similarity and known directions."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial.distance import cdist

from ..alignment.tokens import GAP
from ..config.sound_change import NaturalnessParameters
from .inventory import ABSENT, FIRST_SEGMENT, Mask, SegmentClasses, SegmentInventory


class Neighbor(IntEnum):
    """The class of an adjacent segment. An environment is `left * len(Neighbor) + right`."""

    EDGE = 0
    CONSONANT = 1
    VOWEL = 2
    FRONT_VOWEL = 3  # or a palatal glide; on the right only


ENVIRONMENT_COUNT = (Neighbor.VOWEL + 1) * len(Neighbor)


class ChangeType(IntEnum):
    NONE = 0
    SUBSTITUTION = 1  # or an insertion
    LOSS = 2
    AFFIX_LOSS = 3


class NaturalnessPrior:
    """Rates of change between the states of an inventory, in each environment."""

    def __init__(
        self,
        inventory: SegmentInventory,
        frequencies: NDArray[np.float64],
        parameters: NaturalnessParameters,
    ) -> None:
        self.parameters, self.classes = parameters, inventory.classes
        classes = self.classes
        self.log_frequencies = np.log(frequencies / parameters.reference_frequency)
        self.log_frequencies[:FIRST_SEGMENT] = 0
        self.log_rates = (
            _compute_symmetric_terms(inventory, parameters)
            + _compute_directional_terms(classes, parameters)
            + parameters.target_frequency_exponent * self.log_frequencies
        ).astype(np.float32)
        self._add_gap_terms()
        np.fill_diagonal(self.log_rates, -np.inf)
        is_plain = (classes.dorsal | classes.anterior) & ~classes.palatal
        self._palatalization = parameters.palatalization * _orient_pairs(is_plain, classes.palatal)
        self._palatalization += parameters.velar_assibilation * np.outer(
            classes.dorsal & classes.stop, classes.sibilant
        )
        is_voiceless = classes.obstruent & ~classes.voiced
        self._voicing = _orient_pairs(is_voiceless, classes.consonant & classes.voiced)
        # By environment, source and target, with a zero diagonal.
        rates = self.rates = np.stack(list(map(self._compute_rates, range(ENVIRONMENT_COUNT))))
        # By ChangeType other than NONE, environment and source.
        self.type_rates = np.stack(
            [rates[..., FIRST_SEGMENT:].sum(2), rates[..., GAP], rates[..., ABSENT]]
        )

    def _add_gap_terms(self) -> None:
        parameters, classes, log_rates = self.parameters, self.classes, self.log_rates
        insertion = (
            parameters.insertion + parameters.target_frequency_exponent * self.log_frequencies
        )
        log_rates[GAP] = insertion + parameters.glide_insertion * classes.glide
        log_rates[ABSENT] = insertion + parameters.affix_gain
        log_rates[:, :FIRST_SEGMENT] = -np.inf
        log_rates[:, GAP] = (
            parameters.loss
            + parameters.glottal_loss * classes.glottal
            + parameters.glide_loss * classes.glide
        )
        log_rates[:, ABSENT] = parameters.affix_loss
        log_rates[GAP, ABSENT] = log_rates[ABSENT, GAP] = 0

    def _compute_rates(self, environment: int) -> NDArray[np.float32]:
        parameters = self.parameters
        left, right = divmod(environment, len(Neighbor))
        log_rates = self.log_rates.copy()
        if right == Neighbor.FRONT_VOWEL:
            log_rates += self._palatalization
        if left == Neighbor.VOWEL and right >= Neighbor.VOWEL:
            log_rates += parameters.positional_voicing * self._voicing
        if right == Neighbor.EDGE:
            log_rates -= parameters.positional_voicing * self._voicing
            log_rates[FIRST_SEGMENT:, GAP] += parameters.final_loss
        edge_count = (left == Neighbor.EDGE) + (right == Neighbor.EDGE)
        log_rates[[GAP, ABSENT], FIRST_SEGMENT:] += parameters.edge_insertion * edge_count
        return np.exp(log_rates)

    def compute_log_rate_ratio(
        self, source: int, target: int, environments: NDArray[np.intp]
    ) -> float:
        """Compare a substitution with its reverse, on average over `environments`."""
        log_ratios = np.log(self.rates[:, source, target] / self.rates[:, target, source])
        frequency_term = self.log_frequencies[target] - self.log_frequencies[source]
        frequency_term *= self.parameters.target_frequency_exponent
        return float(log_ratios[environments].mean(dtype=float) - frequency_term)

    def compute_root_weights(self) -> NDArray[np.float64]:
        """Return the unnormalized prior probability of each state at the root."""
        log_weights = self.parameters.root_frequency_exponent * self.log_frequencies
        log_weights[:FIRST_SEGMENT] = self.parameters.root_gap
        return np.exp(log_weights)


def classify_changes(
    sources: NDArray[np.integer], targets: NDArray[np.integer]
) -> NDArray[np.int8]:
    """Return the ChangeType of each pair of states."""
    return np.select(
        [sources == targets, targets == GAP, targets == ABSENT],
        [ChangeType.NONE, ChangeType.LOSS, ChangeType.AFFIX_LOSS],
        ChangeType.SUBSTITUTION,
    ).astype(np.int8)


def _mark_pairs(first: Mask, second: Mask) -> Mask:
    """Mark the pairs with one state in each class, in either order."""
    pairs = np.outer(first, second)
    return pairs | pairs.T


def _orient_pairs(sources: Mask, targets: Mask) -> NDArray[np.int8]:
    """Return 1 for a change from `sources` to `targets`, and -1 for its reverse."""
    pairs = np.outer(sources, targets).astype(np.int8)
    return pairs - pairs.T


def _compute_symmetric_terms(
    inventory: SegmentInventory, parameters: NaturalnessParameters
) -> NDArray[np.float64]:
    classes = inventory.classes
    feature_distances = cdist(inventory.features, inventory.features, "cityblock") / 2
    is_oral = classes.consonant & ~classes.glottal
    manners = np.argmax(
        [
            classes.stop,
            classes.affricate,
            classes.fricative,
            classes.nasal,
            classes.liquid,
            classes.glide,
        ],
        axis=0,
    )
    is_other_place = _mark_pairs(classes.labial, classes.coronal | classes.dorsal) | _mark_pairs(
        classes.anterior, classes.dorsal
    )
    is_consonant_vowel = _mark_pairs(classes.consonant, classes.vowel)
    terms = (
        np.where(is_consonant_vowel, parameters.consonant_vowel, parameters.substitution)
        + parameters.glide_high_vowel * _mark_pairs(classes.glide, classes.high_vowel)
        + parameters.per_consonant_feature
        * feature_distances
        * np.outer(classes.consonant, classes.consonant)
        + parameters.per_vowel_feature * feature_distances * np.outer(classes.vowel, classes.vowel)
        + parameters.other_place * is_other_place
        + parameters.other_manner * (np.outer(is_oral, is_oral) & (manners[:, None] != manners))
        + parameters.glottal * _mark_pairs(is_oral, classes.glottal)
    )
    terms[_mark_pairs(classes.tone, ~classes.tone)] = 3 * parameters.consonant_vowel
    return terms


def _compute_directional_terms(
    classes: SegmentClasses, parameters: NaturalnessParameters
) -> NDArray[np.float64]:
    is_oral = classes.consonant & ~classes.glottal
    is_voiced_fricative = classes.fricative & classes.voiced
    # Each row is a weight, a source class and a target class.
    directions = [
        (parameters.debuccalization, is_oral, classes.glottal),
        (parameters.spirantization, classes.stop, classes.affricate | classes.fricative),
        (parameters.spirantization, classes.affricate, classes.fricative),
        (parameters.sonorization, classes.obstruent, classes.liquid),
        (parameters.sonorization, classes.obstruent & ~is_voiced_fricative, classes.glide),
        (
            parameters.glide_fortition,
            classes.glide,
            (classes.affricate | classes.fricative) & classes.voiced,
        ),
        (parameters.vocalization, classes.liquid | classes.nasal, classes.glide | classes.vowel),
        (parameters.dorsal_fronting, classes.dorsal, classes.coronal),
        (
            parameters.rhotic_uvularization,
            classes.coronal & classes.liquid,
            classes.uvular & ~classes.stop,
        ),
        (parameters.dental_stopping, classes.dental_fricative, classes.anterior & classes.stop),
        (parameters.place_simplification, classes.retroflex, classes.coronal & ~classes.retroflex),
        (
            parameters.place_simplification,
            classes.uvular & classes.stop,
            classes.dorsal & ~classes.uvular,
        ),
        (
            parameters.secondary_articulation_loss,
            classes.secondary_articulation,
            classes.consonant & ~classes.secondary_articulation,
        ),
        (parameters.denasalization, classes.nasal, is_oral & ~classes.nasal),
        (
            parameters.voicing,
            classes.obstruent & ~classes.voiced,
            classes.obstruent & classes.voiced,
        ),
        (parameters.shortening, classes.long, classes.segment & ~classes.long),
        (parameters.monophthongization, classes.diphthong, classes.vowel & ~classes.diphthong),
        (parameters.raising, classes.low_vowel, classes.vowel & ~classes.low_vowel),
        (
            parameters.raising,
            classes.vowel & ~classes.low_vowel & ~classes.high_vowel,
            classes.high_vowel,
        ),
        (parameters.centralization, classes.vowel & ~classes.central_vowel, classes.central_vowel),
        (parameters.vowel_fronting, classes.back_vowel, classes.front_vowel),
    ]
    weights, sources, targets = map(np.array, zip(*directions))
    terms = (sources.T * weights) @ targets
    return (
        terms
        - terms.T
        + parameters.sibilant_to_velar_stop
        * np.outer(classes.sibilant, classes.dorsal & classes.stop)
        + parameters.glottal_to_oral * np.outer(classes.glottal, is_oral)
    )
