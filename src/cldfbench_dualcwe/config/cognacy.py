"""Parameters of cognate detection. Scores are z-scores relative to the null sample."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from .alignment import PairScoreOptions, WordScoringParameters
from .recipe import Recipe


class LinkageWeights(NamedTuple):
    """Terms of the linkage score of two clusters of words, in the form that kernels accept."""

    single_linkage_weight: float = 0.45  # of the best pair; the mean pair has the remainder
    overlap_penalty: float = 1.6  # a language seldom has two cognate words for one concept
    coverage_bonus: float = 1.55  # an isolated word likely belongs to a widespread set
    size_penalty: float = 0.13  # merging two large sets needs more evidence


@dataclass(frozen=True)
class CognateDetectionParameters:
    """Parameters of the clustering of words into cognate sets."""

    threshold: float  # linkage score above which two clusters merge
    linkage: LinkageWeights = LinkageWeights()
    # Short words have few segments to accumulate evidence.
    word_scoring: WordScoringParameters = WordScoringParameters(short_word_bonus=1.0)
    confidence_slope: float = 2.0  # logit of the confidence for each unit of margin

    # The bonus of a language pair, from the logit of its similarity.
    base_bonus: float = -0.38
    synonym_bonus: float = 1.0  # for two words of one language
    pair_similarity_weight: float = 0.45  # of the pair's deviation from the cluster's mean
    mean_similarity_weight: float = 0.1  # of that mean
    min_similarity: float = 0.02  # similarities are clipped to this range before the logit
    max_similarity: float = 0.9
    single_language_similarity: float = 0.5  # the mean of a cluster without pairs

    # Fitting the threshold to annotated sets.
    min_annotated_concept_count: int = 10
    max_threshold_shift: float = 0.6
    threshold_shift_count: int = 7  # evenly spaced shifts at which the words are clustered
    interpolated_shift_count: int = 41  # points at which the fitted parabola is evaluated
    shrinkage_concept_count: int = 20  # annotated concepts at which the shift is halved

    # In large clusters, word pairs dominate the run time, and each word has many informative pairs.
    large_cluster_language_count: int = 120
    large_cluster_word_options: PairScoreOptions = PairScoreOptions(
        min_aligned_cosine=0.12, null_sample_interval=64
    )
    large_cluster_morpheme_options: PairScoreOptions = PairScoreOptions(
        min_aligned_cosine=0.12, null_sample_interval=64, learns_pair_odds=False
    )

    @classmethod
    def from_recipe(cls, recipe: Recipe) -> Self:
        return cls(threshold=recipe.cognate_threshold)


@dataclass(frozen=True)
class CompoundParameters:
    """Parameters that distinguish roots from affixes."""

    # An affix exceeds both: this fraction of its language's morpheme tokens, and this count.
    max_root_fraction: float = 0.02
    max_root_count: int = 2
    min_compound_fraction: float = 0.2  # of all forms, for characters from morpheme sets


COMPOUND_PARAMETERS = CompoundParameters()
