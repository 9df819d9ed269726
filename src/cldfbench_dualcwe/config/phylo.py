"""Parameters of tree inference, resampling, branch support and dating."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DistanceTreeParameters:
    """Parameters of the trees that are built from distance matrices."""

    bagging_replicate_count: int = 100
    # Rates of the exponential decay of similarity with distance.
    between_cluster_decay: float = 1.0
    within_cluster_decay: float = 3.5
    # Linked clusters with this p-value in stable concepts are the likeliest deep relatives. They
    # join earlier, by a bonus on their similarity.
    max_preferred_link_p_value: float = 0.001
    preferred_link_bonus: float = 0.06
    # Above this many languages, resampling uses threads and merges close relatives.
    large_language_count: int = 300
    # The mean similarity from which it merges them: they never separate, and each costs time.
    close_relative_similarity: float = 0.2
    # The least length of a branch that a constraint imposes, relative to the mean branch length.
    min_imposed_length_fraction: float = 0.1


@dataclass(frozen=True)
class RootParameters:
    """The log-linear model of the root, fitted to Glottolog's triplets in 62 families."""

    similarity_decay: float = 6.0  # per mean distance between tips
    # Each weight multiplies a logarithm.
    variance_weight: float = -1.5  # of the root-to-tip distances
    cut_weight: float = -1.9  # the mean similarity between the two sides
    balance_weight: float = 1.6  # the product of the two sides' weights
    min_variance: float = 1e-4


@dataclass(frozen=True)
class ResamplingParameters:
    """Parameters of the resampling of concepts."""

    # Relative to the bootstrap. Concepts are not independent: one sound change or one contact
    # event affects many words.
    variance_inflation: float = 2.1
    min_concept_weight: float = 1e-4

    default_replicate_count: int = 100
    reduced_replicate_count: int = 20
    max_languages_with_default_replicates: int = 1000
    max_resampled_languages: int = 6000

    # Concepts are resampled in groups. Each group stores one value for each language pair.
    target_group_value_count: int = 4_000_000
    max_group_count: int = 256
    min_group_count: int = 16
    reduced_min_group_count: int = 8
    max_languages_with_min_groups: int = 3000

    # The distance of a pair with fewer shared concepts is shrunk towards its path length.
    low_coverage_threshold: int = 40
    # With this many shared concepts, the distance and the path length have about equal weight.
    prior_concept_count: int = 10
    shrinkage_iterations: int = 3


@dataclass(frozen=True)
class SupportParameters:
    """Thresholds for counting and interpreting branch support."""

    min_branch_length: float = 1e-5  # a shorter branch is an arbitrarily resolved tie
    min_split_frequency: float = 0.05  # rarer splits are counted, but their tips are not stored
    high_support_threshold: float = 0.7
    quartet_sample_size: int = 1000  # per language, for delta scores and Q-residuals


@dataclass(frozen=True)
class DatingParameters:
    """Parameters of the interior-point optimizer for penalised likelihood."""

    # The log barrier keeps durations above 0 and rates below 1. Each optimum initializes the next.
    barrier_weights: tuple[float, ...] = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8)
    max_newton_steps: int = 100  # for each barrier weight
    tolerance: float = 0.01  # on the Newton decrement, per node and unit of barrier weight
    initial_rate: float = 0.5
    max_backtracking_steps: int = 40
    armijo_coefficient: float = 0.1


DISTANCE_TREE_PARAMETERS = DistanceTreeParameters()
ROOT_PARAMETERS = RootParameters()
# Fitted in the same way, for branch lengths from shared cognates.
LEXICAL_ROOT_PARAMETERS = RootParameters(variance_weight=-0.7, cut_weight=-1.15, balance_weight=2.2)
RESAMPLING_PARAMETERS = ResamplingParameters()
SUPPORT_PARAMETERS = SupportParameters()
DATING_PARAMETERS = DatingParameters()
