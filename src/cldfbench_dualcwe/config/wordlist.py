"""Tuned constants for mapping glosses to Concepticon and for merging datasets."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class GlossMappingParameters:
    """Thresholds for mapping glosses to Concepticon IDs with pysem."""

    # A mapping with a lower certainty is listed but not applied.
    min_certainty: float = 0.65
    # The fraction of glosses that pysem must know for their language to count as detected.
    min_known_fraction: float = 0.25
    # pysem's similarity for an identical gloss, and for one that is identical without its notes.
    exact_similarity: int = 17
    main_part_similarity: int = 9
    # The number of matches to consider, and the number to list in glosses.tsv.
    max_matches: int = 50
    max_candidates: int = 3
    # An inexact match has the certainty `inexact_scale * certainty ** inexact_exponent`.
    inexact_scale: float = 0.9
    inexact_exponent: int = 6


@dataclass(frozen=True, kw_only=True)
class MergeParameters:
    """The overlap at which two unpublished datasets with one ID are versions of each other.

    Both fractions are relative to the smaller dataset.
    """

    min_shared_word_fraction: float = 0.5
    min_shared_language_fraction: float = 0.5


GLOSS_MAPPING_PARAMETERS = GlossMappingParameters()
MERGE_PARAMETERS = MergeParameters()
