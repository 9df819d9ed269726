"""Parameters of the model of sound change, from which proto-forms and sound laws come."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class NaturalnessParameters:
    """Additive terms of the log rate of a change, before any data of the family is seen."""

    # Symmetric terms.
    substitution: float = -0.25
    consonant_vowel: float = -3.0
    glide_high_vowel: float = 2.0
    per_consonant_feature: float = -0.25
    per_vowel_feature: float = -0.35
    other_place: float = -1.0
    other_manner: float = -0.5
    glottal: float = 0.5
    target_frequency_exponent: float = 0.3

    # Directional terms: added to a change, and subtracted from its reverse.
    debuccalization: float = 1.5
    spirantization: float = 0.7
    sonorization: float = 0.4
    glide_fortition: float = 0.5
    vocalization: float = 0.7
    dorsal_fronting: float = 0.7
    dental_stopping: float = 0.7
    rhotic_uvularization: float = 2.0
    place_simplification: float = 0.3
    secondary_articulation_loss: float = 0.5
    denasalization: float = 0.3
    voicing: float = 0.2
    shortening: float = 0.2
    monophthongization: float = 0.2
    raising: float = 0.3
    centralization: float = 0.5
    vowel_fronting: float = 0.3
    palatalization: float = 0.7  # before a front vowel or palatal glide
    velar_assibilation: float = 2.0  # in the same environment
    positional_voicing: float = 0.5  # voicing between vowels, devoicing at the end

    # Reversals that are hardly ever attested.
    sibilant_to_velar_stop: float = -5.0
    glottal_to_oral: float = -1.0

    # Loss and insertion of a segment, and of a whole affix.
    loss: float = -0.8
    glottal_loss: float = 1.0
    glide_loss: float = 0.5
    final_loss: float = 1.2
    insertion: float = -4.0
    glide_insertion: float = 1.0
    edge_insertion: float = 1.0
    affix_loss: float = -1.8
    affix_gain: float = 1.0  # added to `insertion`

    # Log weight of a state at the root, relative to a segment of `reference_frequency`.
    reference_frequency: float = 0.05
    root_frequency_exponent: float = 0.5
    root_gap: float = 1.0


@dataclass(frozen=True, kw_only=True)
class SoundChangeModelParameters:
    """The tree and the EM estimate of each branch's transition probabilities."""

    naturalness: NaturalnessParameters = NaturalnessParameters()

    # Lengths are relative to the mean distance from the root to a tip.
    min_backbone_branch_length: float = 0.25
    tip_length_offset: float = 0.7
    rate_scale: float = 0.8

    # More iterations let the root drift towards one conservative language.
    iteration_count: int = 2
    history_iteration_count: int = 6  # with the proto-forms fixed
    transition_pseudocount: float = 10.0
    rate_pseudocount: float = 5.0
    irregular_fraction: float = 0.15

    max_shared_candidates: int = 6  # states of a site that every internal node may have
    min_unattested_support: float = 0.15  # for a candidate that no reflex of the site preserves

    # Calibration of the reported segment probabilities.
    prior_weight: float = 0.2  # of the posterior under the prior, beside the fitted one
    posterior_exponent: float = 0.45
    unseen_state_probability: float = 0.08
    min_runner_up_ratio: float = 0.7


@dataclass(frozen=True, kw_only=True)
class SupervisionParameters:
    """The logistic regression that learns from given proto-forms."""

    l2_penalty: float = 0.15
    posterior_floor: float = 0.4  # spread over all states, so that the regression may choose any
    # With so many given forms, the regression and the posterior have equal weight.
    form_pseudocount: float = 2.0
    max_iterations: int = 60


@dataclass(frozen=True, kw_only=True)
class SoundLawParameters:
    """The search for conditions, and the thresholds for a law. Costs are in nats."""

    min_set_count: int = 3
    min_regularity: float = 0.5
    max_chance_probability: float = 1e-3
    class_cost: float = 2.5
    segment_cost: float = 3.0
    negation_cost: float = 1.0
    next_vowel_cost: float = 1.5
    max_listed_segments: int = 4
    min_witness_fraction: float = 0.15  # of the languages outside a branch that have the source

    # An apparent merger of two segments in complementary distribution is read as a split.
    min_complementarity: float = 0.5  # the fraction of the entropy that the condition explains
    min_split_naturalness: float = 0.25  # its log rate against that of the merger
    min_split_count: int = 4
    split_probability: float = 0.85


@dataclass(frozen=True, kw_only=True)
class DirectionParameters:
    """Weights of the logistic model behind `direction_probability`."""

    intercept: float = -1.4
    posterior: float = 0.6
    distribution: float = 0.5
    naturalness: float = 0.4
    is_conditioned: float = 0.3
    log_count: float = 0.2
    given_forms: float = 1.5  # set by hand
    notational_scale: float = 0.4
    min_arrow_probability: float = 0.75  # below it, a law is printed as a correspondence


@dataclass(frozen=True, kw_only=True)
class ReconstructionParameters:
    model: SoundChangeModelParameters = SoundChangeModelParameters()
    supervision: SupervisionParameters = SupervisionParameters()
    laws: SoundLawParameters = SoundLawParameters()
    direction: DirectionParameters = DirectionParameters()


RECONSTRUCTION_PARAMETERS = ReconstructionParameters()
