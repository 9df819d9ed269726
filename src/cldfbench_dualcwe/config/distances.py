"""Parameters of language distances and concept stability."""

from dataclasses import dataclass
from typing import Self

from .recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class DistanceParameters:
    """How word similarities become language distances.

    The fields without a default come from the recipe; see `from_recipe` and docs/recipes.md.
    """

    is_above_chance: bool  # score the excess over chance instead of the plain mean
    averages_synonyms: bool  # compare the mean of the synonyms instead of the closest pair
    weights_concepts: bool  # weight each concept by its retention
    core_word_count: int  # maximum number of words in the core concepts
    scale_low: float  # the word similarity that is scaled to 0
    scale_high: float  # the word similarity that is scaled to 1
    shrinkage: float  # pseudo-count of shared concepts at chance level
    distance_offset: float  # offset of the logarithm that turns similarity into distance
    cluster_similarity: float  # linkage threshold of the coarse clusters for concept weights
    cognate_neighbor_count: int  # neighbors of a language in which likely cognates are sought
    min_cognate_cosine: float  # lower bound for a likely cognate pair

    # The second, finer comparison within each cluster of related languages.
    refines_clusters: bool
    cluster_scale_low: float
    cluster_distance_offset: float
    whitening_strength: float
    rarity_exponent: float
    rate_exponent: float
    rate_prior: float = 0.3  # evidence per language for a concept rate of 1
    min_concept_rate: float = 0.1
    max_cluster_chance_level: float = 0.5
    max_cluster_distance: float = 1.25

    # Concepts per language that suffice to detect its relatives and to train on.
    min_core_concept_count: int = 20
    min_concept_weight: float = 0.1  # the average concept has 1
    # Concept weights come from a sample of pairs, for which a sample of languages suffices.
    weight_sampling_threshold: int = 3000
    weight_sample_size: int = 1500

    cognate_oversampling: int = 3  # candidates drawn for each requested cognate pair
    max_cognate_cosine: float = 0.98  # more similar words are copies, which teach nothing

    @classmethod
    def from_recipe(cls, recipe: Recipe) -> Self:
        return cls(
            is_above_chance=recipe.scoring == "above_chance",
            averages_synonyms=recipe.averages_synonyms,
            weights_concepts=recipe.concept_weights,
            core_word_count=recipe.training_words,
            scale_low=recipe.likeness_low,
            scale_high=recipe.likeness_high,
            shrinkage=recipe.shrinkage,
            distance_offset=recipe.distance_offset,
            cluster_similarity=recipe.cluster_similarity,
            cognate_neighbor_count=recipe.kin_neighbours,
            min_cognate_cosine=recipe.kin_cosine,
            refines_clusters=recipe.uses_family_similarity,
            cluster_scale_low=recipe.family_low,
            cluster_distance_offset=recipe.family_offset,
            whitening_strength=recipe.whitening,
            rarity_exponent=recipe.rarity,
            rate_exponent=recipe.rate_correction,
        )


@dataclass(frozen=True, kw_only=True)
class SimilarityParameters:
    """Centering, null samples and bounds of similarities, which no recipe changes."""

    language_mean_prior: int = 20  # pseudo-count of words at the global center
    null_pair_count: int = 20_000  # random word pairs in a sample of the null distribution
    null_slot_count: int = 32  # slots of other concepts that each word is compared with
    min_chance_level: float = 1e-4  # of a language
    max_pair_chance_level: float = 0.9
    max_imputed_similarity: float = 0.99  # of two languages without a shared concept


@dataclass(frozen=True, kw_only=True)
class EvidenceParameters:
    """Which word pairs a run stores as evidence for each language's nearest neighbors."""

    neighbor_count: int = 5
    word_pair_count: int = 6  # per pair of languages
    # In the ranking, a similarity grows by this fraction per unit of its concept's weight.
    concept_weight_bonus: float = 0.05
    max_concept_weight: float = 3.0


@dataclass(frozen=True, kw_only=True)
class StabilityParameters:
    """How concept retention is estimated and ranked."""

    neighbor_count: int = 30  # nearest languages from which related pairs are sampled
    language_pair_count: int = 10_000  # target size of that sample
    retention_prior: float = 10.0  # evidence for a retention ratio of 1
    chance_prior: float = 50.0  # pseudo-count of word pairs at the chance level of all concepts
    max_chance_level: float = 0.99
    min_pair_similarity: float = 0.01
    max_covariance_pair_count: int = 300  # language pairs per cluster in the covariance matrix
    min_cluster_count: int = 8  # for the between-cluster variance to widen the interval

    min_coverage_fraction: float = 0.25  # of all languages, for a concept to be ranked
    min_related_language_count: int = 4
    # The variance of distances rises with stability only while most pairs have dissimilar words,
    # so it ranks concepts only below this fraction of related language pairs.
    max_related_fraction_for_variance: float = 1 / 3
    rank_decimals: int = 3  # retentions that agree in these decimals are tied

    histogram_pair_count: int = 1_000_000  # target over all concepts
    min_histogram_pair_count: int = 200  # per concept
    max_histogram_pair_count: int = 5000


SIMILARITY_PARAMETERS = SimilarityParameters()
EVIDENCE_PARAMETERS = EvidenceParameters()
STABILITY_PARAMETERS = StabilityParameters()
