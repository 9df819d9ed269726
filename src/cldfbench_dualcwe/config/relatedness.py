"""Parameters of the permutation test and of the decisions that rest on it."""

from dataclasses import dataclass
from typing import Self

from .recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class PermutationTestParameters:
    """The test statistic, and the concepts that it is computed on."""

    min_concept_count: int = 4  # with fewer shared concepts, the p-value is 1
    close_match_weight: float = 3.0  # a few close matches outweigh many weak ones
    half_weight_coverage: float = 0.15  # a concept in this fraction of a group has half weight
    tested_concept_count: int = 200
    min_concepts_per_language: int = 20  # further concepts are tested until each list has these
    widespread_coverage: float = 0.25  # concepts in this fraction of the languages come first
    stable_concept_count: int = 40
    min_stable_concept_count: int = 20  # with fewer, descent is not told from contact


@dataclass(frozen=True, kw_only=True)
class RelatednessParameters:
    """When languages count as related, in clustering and in identification."""

    significance: float  # family-wise error rate of the permutation tests
    link_similarity: float  # clusters with a lower mean similarity are not tested
    cluster_similarity: float

    # Among many languages, clusters of this mean similarity merge untested, which saves most tests.
    untested_merge_similarity: float = 0.4
    # Between large clusters the test detects even a few loans. So below `cluster_similarity`,
    # two clusters of more than `max_small_cluster_size` languages need `clear_excess_cosine`.
    max_small_cluster_size: int = 2
    clear_excess_cosine: float = 0.12
    # Bounds on the excess cosine in stable concepts. A ratio is to the similarity in all words,
    # which loans raise more. Every pair needs the minimum and, up to the maximum, the ratio.
    min_stable_excess: float = 0.08
    min_stable_ratio: float = 0.7
    max_contact_excess: float = 0.25
    # Two larger clusters also need the clear excess, or else both the clear ratio and p-value.
    clear_stable_excess: float = 0.18
    clear_stable_ratio: float = 1.1
    clear_stable_p_value: float = 1e-5
    link_candidate_count: int = 3  # per cluster, by mean similarity and again by peak similarity
    min_link_peak_similarity: float = 0.15  # of the two most similar languages
    max_failed_test_count: int = 3  # per cluster
    new_language_neighbor_count: int = 10  # neighbors that stay testable for an added language

    # Identification of a query language.
    tested_candidate_count: int = 20
    reported_candidate_count: int = 5
    reported_word_pair_count: int = 12
    # Multiplies the p-value: neighbors share a few loans, which permuted concepts do not model.
    contact_correction: int = 4
    # Weight of the z-score in the ranking. The test uses basic vocabulary, so loans bias it less.
    z_score_weight: float = 0.02
    placement_language_count: int = 40  # nearest relatives in the tree that gives the sisters
    chance_reference_count: int = 300  # languages whose words give the query's chance level

    @classmethod
    def from_recipe(cls, recipe: Recipe) -> Self:
        return cls(
            significance=recipe.significance,
            link_similarity=recipe.link_similarity,
            cluster_similarity=recipe.cluster_similarity,
        )


@dataclass(frozen=True, kw_only=True)
class ContactTestParameters:
    """How inheritance is told from contact, by comparing stable with other concepts."""

    min_concept_count: int = 10  # of stable concepts, and of the others
    weak_alpha: float = 0.25  # one-sided significance levels of the difference between the two
    strong_alpha: float = 0.05
    max_contact_cosine: float = 0.25  # contact gives no higher mean cosine in stable concepts
    clear_chance_factor: int = 10  # a p-value this many times `significance` is clearly chance
    retest_correction: int = 10  # multiplies the p-value of the second test, on all concepts


@dataclass(frozen=True, kw_only=True)
class WordPairParameters:
    """Which word pairs are listed as evidence for the similarity of two groups."""

    min_similarity: float = 0.35
    max_language_count: int = 60  # a larger group is subsampled
    concept_mean_weight: int = 3  # of the concept's mean similarity, in the ranking


PERMUTATION_TEST_PARAMETERS = PermutationTestParameters()
CONTACT_TEST_PARAMETERS = ContactTestParameters()
WORD_PAIR_PARAMETERS = WordPairParameters()
