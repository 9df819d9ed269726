"""Parameters of loan detection. Scores are z-scores relative to the null sample."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from .alignment import PairScoreOptions, WordScoringParameters
from .cognacy import LinkageWeights
from .recipe import Recipe


class CandidateThresholds(NamedTuple):
    """Conditions on a word pair of related languages, in the form that kernels accept."""

    min_score: float = 3.0
    clear_score: float = 3.5  # of the inherited words with which candidates are compared
    max_relative_fraction: float = 0.6  # of the recipient's closer relatives with a similar word
    max_other_fraction: float = 0.5  # likewise, of the other branches
    # Between these scores, a word's weight as a similar word rises from 0 to 1.
    dissimilar_score: float = 1.5
    similar_score: float = 3.0


@dataclass(frozen=True)
class BorrowingTestParameters:
    """The candidates that count in the test for borrowing between two related languages."""

    min_score: float = 3.5
    max_relative_fraction: float = 0.35
    max_other_fraction: float = 0.25
    min_candidate_count: int = 3
    chance_rate: float = 0.005  # lookalikes per concept
    min_squared_excess: float = 0.05  # languages without sound changes give no evidence


@dataclass(frozen=True)
class InternalLoanModel:
    """A logistic regression for a candidate, fitted to the loans that experts mark in iecor."""

    weights: tuple[float, ...] = (
        -8.28,  # intercept
        1.483,  # the pair's score above the threshold
        1.24,  # log length of the shorter word
        -0.583,  # log fraction of the recipient's closer relatives with a similar word
        -0.191,  # their number
        0.211,  # their highest score
        -5.474,  # fraction of the other branches with a similar word
        0.415,  # log size of the donor's branch
        -10.117,  # similarity of the languages in stable concepts
        1.46,  # log of their similarity in all concepts
        1.745,  # log(1 + rate of their other candidates / rate_unit)
    )
    max_margin: float = 4.3
    clear_margin: float = 2.3  # plus twice the similarity: where a candidate counts half
    max_length: int = 24
    max_relative_count: float = 6.0
    relative_score_range: tuple[float, float] = (2.0, 5.0)
    min_similarity: float = 0.05
    concept_pseudocount: int = 50
    rate_unit: float = 0.0045


@dataclass(frozen=True)
class InternalSearchOptions:
    """Conditions under which loans between related languages are reported."""

    max_stable_similarity: float  # closer relatives may well have inherited identical words
    excess_ratio: float  # on the baseline of the candidate count
    min_evidence: float  # -log10 of the product of the two p-values
    logit_bonus: float


@dataclass(frozen=True)
class DirectionParameters:
    """The fractions of two families with a shared word from which its direction is stated."""

    min_donor_language_count: int = 3
    min_donor_fraction: float = 0.7
    max_recipient_fraction: float = 0.3


@dataclass(frozen=True)
class ContactEvidenceParameters:
    """When the similarity of two families is attributed to contact, and not to descent."""

    # Their closest language pairs must be less similar in stable concepts than in the others.
    linked_z_score: float = 1.64
    # A link rests on basic vocabulary, so families with only cultural loans have none.
    unlinked_z_score: float = 3.0
    min_unlinked_similarity: float = 0.05
    closest_pair_quantile: float = 0.9
    max_pair_count: int = 200
    # Otherwise, descent may give two languages this multiple of their families' mean similarity.
    max_inherited_ratio: float = 2.0


@dataclass(frozen=True)
class LoanDetectionParameters:
    """Parameters of the search for loans between families and within them."""

    threshold: float  # the score of a loan, before the margins below
    word_scoring: WordScoringParameters = WordScoringParameters()
    # In an open search of a large family, dissimilar words are not aligned.
    large_family_language_count: int = 120
    large_family_options: PairScoreOptions = PairScoreOptions(
        min_aligned_cosine=0.12, null_sample_interval=64
    )
    score_slope: float = 2.0  # logit of a loan's score for each unit above its threshold
    stable_concept_count: int = 40
    run_weight_factor: float = 1e-3  # of the run's concept weights beside global retention rates

    # Between families.
    contact_evidence: ContactEvidenceParameters = ContactEvidenceParameters()
    linkage: LinkageWeights = LinkageWeights()
    linkage_threshold: float = 2.0  # at which words form a set
    other_set_factor: float = 0.5  # on the score of two words in different sets
    similarity_weight: float = 0.5  # of its logit: similar unrelated languages need less evidence
    min_similarity: float = 0.02  # similarities are clipped to this range before the logit
    max_similarity: float = 0.9
    contact_margin: float = -0.5  # for two languages that are certainly in contact
    donor_margin: float = 1.3  # with a named donor, no set corroborates a single word pair
    # Of the many language pairs without contact, some would pass the threshold by chance.
    no_contact_margin: float = 4.0
    # Contact is certain at contact_similarity + contact_uncertainty / sqrt(shared concepts + 1).
    contact_similarity: float = 0.02
    contact_uncertainty: float = 1.0
    no_contact_fraction: float = 0.6  # of that similarity, below which the full margin applies
    direction: DirectionParameters = DirectionParameters()
    # In a large run, the languages on each side of a link that are most similar to the other side.
    contact_zone_size: int = 15

    # Within a family.
    candidates: CandidateThresholds = CandidateThresholds()
    borrowing_test: BorrowingTestParameters = BorrowingTestParameters()
    model: InternalLoanModel = InternalLoanModel()
    closer_relative_margin: float = 0.08  # similarity by which a relative is clearly closer
    redundancy_exponent: int = 6  # of the similarity, for down-weighting clusters of dialects
    uncorrected_language_count: int = 30  # in larger families, the level falls in proportion
    min_named_donor_score: float = 2.0  # with the donor's own word, if a relative's is the match
    # A search among all language pairs makes many more tests than one with a named donor.
    open_search: InternalSearchOptions = InternalSearchOptions(
        max_stable_similarity=0.5, excess_ratio=2.0, min_evidence=4.0, logit_bonus=0.0
    )
    named_donor_search: InternalSearchOptions = InternalSearchOptions(
        max_stable_similarity=1.0, excess_ratio=1.0, min_evidence=1.0, logit_bonus=2.0
    )

    @classmethod
    def from_recipe(cls, recipe: Recipe) -> Self:
        return cls(threshold=recipe.loan_threshold)
