"""Parameters of the evidence for and against clades. Strengths range from 0 to 1."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExclusivityModel:
    """A logistic regression, fitted to the experts' cognate sets of 20 families."""

    weights: tuple[float, ...] = (
        1.6,  # intercept
        -2.24,  # the score of the most similar word in a language that lacks the set
        0.74,  # the logit of the confidence in the set
        -2.47,  # a few languages seldom replace a word that all their relatives retain
    )
    probability_range: tuple[float, float] = (0.45, 0.97)  # to which the sigmoid is scaled
    outlier_discount: float = 0.5  # if a language outside the clade is in the set
    max_near_miss_score: float = 2.2
    default_near_miss_score: float = 1.5  # for sets from a run of an older format
    max_confidence: float = 0.98


@dataclass(frozen=True)
class SubgroupingParameters:
    """Parameters of lexical evidence, phonological evidence and the verdict on a clade."""

    # The status of an item, by the probability that its state arose on the clade's branch.
    min_innovation_probability: float = 0.6
    max_retention_probability: float = 0.35
    max_items_per_side: int = 100  # for a branch, and as many against it

    min_lexical_root_odds: float = 2.0  # against the run's root, from which `explain` names it

    # Cognate sets.
    exclusivity: ExclusivityModel = ExclusivityModel()
    lexical_recurrence: float = 0.03  # two languages seldom adopt one new word independently
    min_lexical_strength: float = 0.05
    uninformative_discount: float = 0.25  # for retentions, loans and homoplastic sets
    max_outlier_ratio: float = 0.1  # languages outside the clade per one inside, for an innovation
    min_retention_fit: float = 0.3  # above it, a retention could be mistaken for an innovation
    max_homoplastic_count: int = 8  # sets per branch, and as many loans
    min_homoplastic_strength: float = 0.025

    # Sound changes.
    saturation_set_count: float = 4.0  # at which a law's strength reaches 1 - 1/e of its limit
    gap_discount: float = 0.6  # an inserted or deleted segment is often an affix
    notational_discount: float = 0.15  # for a probable difference of transcription

    # The weighted sign test. A weight is a sum of strengths. Each threshold lies where the fraction
    # of branches that contradict Glottolog changes most, in 20 families.
    min_informative_strength: float = 0.1
    critical_z_score: float = 2.0
    min_clade_weight: float = 1.0
    # Many doubtful items may all be retentions, so a clade also needs this weight of likely ones.
    min_likely_weight: float = 1.0
    min_likely_strength: float = 0.5
    # A word of only two languages counts less there, as two old languages retain many alike.
    pair_likely_factor: float = 0.65
    disputed_weight_ratio: float = 0.5  # of the alternative's weight to the clade's


SUBGROUPING_PARAMETERS = SubgroupingParameters()
