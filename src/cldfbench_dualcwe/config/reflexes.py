"""Parameters of reflex prediction."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SiteKernelParameters:
    """Weights in the kernel between two alignment sites, relative to their shared segments."""

    profile_weight: float = 1.2  # of similar segments in any of the source languages
    interaction_weight: float = 0.6  # of the square of the shared segments
    neighbor_weight: float = 0.1  # of the adjacent sites, compared language by language
    context_weight: float = 0.3  # of the adjacent segments, pooled over the languages
    nucleus_weight: float = 0.15  # of the nearest vowels and of the initial segment
    context_offset: float = 0.04  # lets a context count where the segments differ
    ridge: float = 2.0


@dataclass(frozen=True)
class ReflexParameters:
    """Parameters of reflex prediction. The pretrained network depends on the first group."""

    kernel: SiteKernelParameters = SiteKernelParameters()
    feature_scale: float = 2.0  # feature distance over which phonetic similarity falls to 1/e
    identity_weight: float = 0.4  # the part of the similarity that only equal segments have
    insertion_cost: float = 1.5  # in log odds, for a segment that no source word has
    deletion_cost: float = 1.0
    max_source_count: int = 20  # words of a cognate set that are aligned
    detailed_source_count: int = 6  # those that the network also sees one by one
    candidate_count: int = 12  # reflexes that are scored at each site

    max_kernel_site_count: int = 3000  # the regression takes cubic time in this number
    beam_width: int = 16
    sample_count: int = 128  # words drawn from the model to estimate the expected distance
    batch_size: int = 64  # cognate sets that are predicted together
    max_language_count: int = 100  # those that share the most cognate sets with the target
    max_segment_count: int = 4000  # distinct segments in those languages
    min_shared_set_count: int = 5  # with the target, for a language to be a source in `predict`
    alternative_count: int = 3
    min_alternative_probability: float = 0.02


@dataclass(frozen=True)
class IrregularityParameters:
    """Parameters of the search for attested words that are far from their prediction."""

    fold_count: int = 10
    min_distance: float = 0.5  # normalized edit distance from the prediction
    max_tail_probability: float = 0.02  # of at least that distance, under the model


REFLEX_PARAMETERS = ReflexParameters()
IRREGULARITY_PARAMETERS = IrregularityParameters()
