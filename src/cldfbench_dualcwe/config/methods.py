"""Parameters of the word comparison methods that no recipe changes."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class MethodParameters:
    """Sample sizes for training, and replicate counts."""

    # Adapting the pretrained encoder takes few steps, for which this many languages provide
    # more than enough likely cognates.
    max_adaptation_language_count: int = 600
    hmm_training_pair_count: int = 10_000  # synonym pairs; as many random pairs are added
    # Each replicate of the MSA method is a likelihood search, so larger datasets get fewer.
    msa_small_language_count: int = 25
    msa_small_replicate_count: int = 100
    msa_large_replicate_count: int = 20


@dataclass(frozen=True, kw_only=True)
class PairHMMParameters:
    """The pair HMM's initial values, which are also the mean of its prior."""

    identical_match_probability: float = 0.6  # that a match has the same class twice
    vowel_consonant_factor: float = 0.05  # relative frequency of a vowel matching a consonant
    # To a match, a gap, a gap in the other word and the end.
    match_transitions: tuple[float, ...] = (0.7, 0.07, 0.07, 0.16)
    gap_transitions: tuple[float, ...] = (0.4, 0.35, 0.02, 0.23)
    regression_slope: float = 0.5
    regression_bias: float = 0.0
    prior_standard_deviation: float = 0.5  # of the logarithm of each probability


METHOD_PARAMETERS = MethodParameters()
PAIR_HMM_PARAMETERS = PairHMMParameters()
