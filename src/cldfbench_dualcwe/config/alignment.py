"""Parameters of word pair scoring, multiple alignment and correspondence patterns.

The groups that numba kernels receive are named tuples, because numba cannot read a dataclass.
"""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class SubstitutionOddsParameters:
    """Parameters of the odds that two segments are aligned in related words."""

    feature_scale: float = 2.2  # feature distance over which phonetic similarity falls to 1/e
    phonetic_pseudocount: float = 0.15  # weight of the phonetic prior, in observations
    learning_iteration_count: int = 2  # rounds of aligning a sample and re-estimating the odds


class PairScoreWeights(NamedTuple):
    """Terms of the score of a word pair, which are added to the cosine of its two vectors."""

    min_training_cosine: float = 0.32  # correspondences are learned from the pairs above it
    prior_pseudocount: float = 0.27  # weight of the cluster's odds for a language pair
    alignment_weight: float = 0.32  # of the log odds over the square root of the segment count
    tone_weight: float = 0.4  # of the log odds of the first tones of the two words
    gap_odds: float = 0.15
    terminal_gap_odds: float = 0.8  # higher, because affixes are often gained or lost
    unaligned_score: float = -0.15  # typical alignment term of dissimilar words


class PairScoreOptions(NamedTuple):
    """Options that trade accuracy for speed. The defaults are the most accurate."""

    min_aligned_cosine: float = -2.0  # pairs with a lower cosine are not aligned
    null_sample_interval: int = 8  # shared concepts for each one that enters the null sample
    learns_pair_odds: bool = True  # whether each language pair gets correspondences of its own


@dataclass(frozen=True)
class WordScoringParameters:
    """Parameters of the z-scores of word pairs."""

    weights: PairScoreWeights = PairScoreWeights()
    options: PairScoreOptions = PairScoreOptions()
    substitution_odds: SubstitutionOddsParameters = SubstitutionOddsParameters()
    max_training_pair_count: int = 300  # language pairs from which the cluster's odds are learned
    short_word_bonus: float = 0.0  # for each unit of log(mean word length / word length)
    # Pseudo-observations at the typical level stabilize the null distribution of tiny wordlists.
    null_pseudocount: int = 10
    null_prior_mean: float = -0.1
    null_prior_standard_deviation: float = 0.25


class ProfileScores(NamedTuple):
    """Scores for aligning a word with a profile, in log odds."""

    gap_cost: float = 1.5
    edge_gap_cost: float = 0.6  # whole morphemes are gained or lost more often than segments
    same_morpheme_bonus: float = 1.0  # for two segments whose morphemes are cognate


@dataclass(frozen=True)
class MultipleAlignmentParameters:
    """Parameters of the multiple alignment of cognate sets."""

    scores: ProfileScores = ProfileScores()
    substitution_odds: SubstitutionOddsParameters = SubstitutionOddsParameters()
    pass_count: int = 2  # one progressive pass, then passes that realign each word
    training_word_count: int = 5000  # size of the sample from which the odds are learned
    # Factors on the gap cost, by kind of segment. That of consonants and vowels is 1.
    tone_gap_weight: float = 0.5
    marker_gap_weight: float = 0.5
    # Added to the log odds of two segments.
    same_kind_score: float = 1.0
    different_kind_score: float = -2.0


class SiteClusteringThresholds(NamedTuple):
    """Conditions under which an alignment site joins a correspondence pattern."""

    conflict_penalty: int = 3  # agreeing languages that one conflicting language cancels
    min_fit: int = 2  # agreeing languages that must remain after the penalties
    singleton_relaxation: int = 1  # subtracted from both for a site that would stay alone


@dataclass(frozen=True)
class CorrespondenceParameters:
    """Parameters of alignment sites and correspondence patterns."""

    clustering: SiteClusteringThresholds = SiteClusteringThresholds()
    min_affix_length: int = 2  # consecutive gaps at a morpheme's edge that mean a missing affix
    # A reflex that occurs once is an exception if the majority reflex occurs this often.
    min_regular_count: int = 4
    exception_odds_ratio: float = 2.0  # on the odds that a word is in the wrong set, per exception


WORD_SCORING_PARAMETERS = WordScoringParameters()
MULTIPLE_ALIGNMENT_PARAMETERS = MultipleAlignmentParameters()
CORRESPONDENCE_PARAMETERS = CorrespondenceParameters()
