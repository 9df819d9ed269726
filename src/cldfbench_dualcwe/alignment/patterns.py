"""Correspondence patterns: clusters of alignment sites with compatible reflexes."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import (
    CORRESPONDENCE_PARAMETERS,
    CorrespondenceParameters,
    SiteClusteringThresholds,
)
from ..util.arrays import Matrix, renumber_values, sort_distinct, split_indices_by_group
from ..util.jit import compile_kernel
from ..util.parallel import create_thread_pool
from .pattern_edits import PatternEdits, apply_pattern_edits
from .sites import Reflexes
from .tokens import GAP, SegmentKind

MAX_PATTERN_COUNT = 2000  # per kind of segment and cluster of languages
UNKNOWN_SEGMENT = -1
NO_PATTERN = -1  # within the kernel, which numbers patterns from 0


@dataclass(frozen=True)
class Patterns:
    """Correspondence patterns, numbered from 1 in descending order of frequency."""

    # One entry per site that has a pattern, sorted by cognate set and column.
    site_labels: NDArray[np.integer]
    site_columns: NDArray[np.integer]
    site_patterns: NDArray[np.integer]
    site_positions: NDArray[np.integer]  # values of Position
    # One entry per pattern and language, sorted by pattern.
    reflex_patterns: NDArray[np.integer]
    reflex_languages: NDArray[np.integer]
    reflex_segments: NDArray[np.integer]  # the majority reflex
    reflex_counts: NDArray[np.integer]  # the sites at which the language has that reflex
    reflex_totals: NDArray[np.integer]  # the sites at which it has any
    # One entry per segment that deviates from its pattern, sorted by form.
    exception_forms: NDArray[np.integer]
    exception_patterns: NDArray[np.integer]
    exception_segments: NDArray[np.integer]
    exception_expected_segments: NDArray[np.integer]
    segment_names: NDArray[np.object_]
    # Empty, unless the user has assigned patterns: then the ID that each has in exported files.
    edited_ids: NDArray[np.integer] = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def exported_ids(self) -> NDArray[np.integer]:
        """The ID of each pattern in exported files, with pattern 1 at index 0."""
        return self.edited_ids if len(self.edited_ids) else np.arange(len(self.site_counts)) + 1

    @property
    def site_counts(self) -> NDArray[np.intp]:
        """The number of sites of each pattern, with pattern 1 at index 0."""
        return np.bincount(self.site_patterns)[1:]


def find_patterns(
    reflexes: Reflexes,
    clusters: NDArray[np.integer],
    *,
    edits: PatternEdits | None = None,
    parameters: CorrespondenceParameters = CORRESPONDENCE_PARAMETERS,
) -> Patterns:
    """Cluster the sites into patterns, and find their majority reflexes and their exceptions.

    `clusters` has shape (language_count,), and no cognate set may span two clusters. A pattern
    occurs in at least two cognate sets, unless `edits` assigns it. A segment that `edits` marks
    as irregular is an exception, and does not count as a reflex.
    """
    sites = reflexes.sites
    is_marked = np.zeros(len(reflexes.segments), bool)
    if edits and edits.marked_cells:
        cell_keys = (
            reflexes.form_indices.astype(np.int64) << 32 | sites.columns[reflexes.site_indices]
        )
        is_marked = np.isin(cell_keys, [form << 32 | column for form, column in edits.marked_cells])
    is_first_synonym = reflexes.is_first_synonym() & ~is_marked
    site_patterns = _assign_patterns(reflexes, clusters, is_first_synonym, parameters.clustering)
    site_patterns = _renumber_by_frequency(site_patterns, sites.labels)
    edited_ids = np.zeros(0, np.int64)
    if edits and edits.assigned_ids:
        pattern_ids = np.append(apply_pattern_edits(site_patterns, sites, edits), 0)
        edited_ids, site_patterns = np.unique(pattern_ids, return_inverse=True)
        edited_ids, site_patterns = edited_ids[1:], site_patterns[:-1]

    # A slot is a (pattern, language) pair, and a variant is a (slot, segment) pair.
    language_count = len(clusters)
    segment_count = len(reflexes.segment_names)
    rows = np.flatnonzero(site_patterns[reflexes.site_indices])
    slot_keys = site_patterns[reflexes.site_indices[rows]] * language_count
    slot_keys += reflexes.language_indices[rows]
    variant_keys, row_variants = np.unique(
        slot_keys * segment_count + reflexes.segments[rows], return_inverse=True
    )
    variant_slots, variant_segments = np.divmod(variant_keys, segment_count)
    variant_counts = np.bincount(row_variants, is_first_synonym[rows]).astype(int)

    # In a tie for the majority, a segment takes precedence over a gap.
    order = np.lexsort((variant_segments == GAP, -variant_counts, variant_slots))
    slots, slot_starts = np.unique(variant_slots[order], return_index=True)
    majority_variants = order[slot_starts]

    expected_variants = majority_variants[np.searchsorted(slots, variant_slots)]
    is_exceptional_variant = (
        (variant_counts <= 1)
        & (variant_counts[expected_variants] >= parameters.min_regular_count)
        & (variant_segments != GAP)
        & (variant_segments[expected_variants] != GAP)
    )
    exceptions = np.flatnonzero(is_exceptional_variant[row_variants] | is_marked[rows])
    exceptions = exceptions[np.argsort(reflexes.form_indices[rows[exceptions]], kind="stable")]
    exception_rows = rows[exceptions]

    has_pattern = site_patterns > 0
    return Patterns(
        site_labels=sites.labels[has_pattern],
        site_columns=sites.columns[has_pattern],
        site_patterns=site_patterns[has_pattern],
        site_positions=sites.positions[has_pattern],
        reflex_patterns=slots // language_count,
        reflex_languages=slots % language_count,
        reflex_segments=variant_segments[majority_variants],
        reflex_counts=variant_counts[majority_variants],
        reflex_totals=np.add.reduceat(variant_counts, slot_starts),
        exception_forms=reflexes.form_indices[exception_rows],
        exception_patterns=site_patterns[reflexes.site_indices[exception_rows]],
        exception_segments=reflexes.segments[exception_rows],
        exception_expected_segments=variant_segments[expected_variants[row_variants[exceptions]]],
        segment_names=reflexes.segment_names,
        edited_ids=edited_ids,
    )


def _assign_patterns(
    reflexes: Reflexes,
    clusters: NDArray[np.integer],
    is_first_synonym: NDArray[np.bool_],
    thresholds: SiteClusteringThresholds,
) -> NDArray[np.int64]:
    """Assign a pattern ID, or 0, to each site, separately per language cluster and segment kind."""
    site_count = len(reflexes.sites.labels)
    site_patterns = np.zeros(site_count, np.int64)
    if not site_count:
        return site_patterns
    reflex_offsets = np.searchsorted(reflexes.site_indices, np.arange(site_count + 1))
    reflex_counts = np.diff(reflex_offsets)
    site_clusters = clusters[reflexes.language_indices[reflex_offsets[:-1]]]
    batches = split_indices_by_group(site_clusters * len(SegmentKind) + reflexes.sites.kinds)
    indices_within_cluster = np.empty(len(clusters), np.int32)
    for members in split_indices_by_group(clusters):
        indices_within_cluster[members] = np.arange(len(members))
    local_languages = indices_within_cluster[reflexes.language_indices]

    def cluster_batch(batch_index: int, site_indices: NDArray[np.intp]) -> None:
        site_indices = site_indices[np.argsort(-reflex_counts[site_indices], kind="stable")]
        language_count = np.count_nonzero(clusters == site_clusters[site_indices[0]])
        capacity = min(len(site_indices), MAX_PATTERN_COUNT)
        assignments = np.empty(len(site_indices), np.int64)
        _cluster_sites(
            site_indices,
            reflex_offsets,
            is_first_synonym,
            local_languages,
            reflexes.segments,
            thresholds,
            log_sizes=np.log(np.arange(len(site_indices) + 1).clip(1)),
            majority_segments=np.full((language_count, capacity), UNKNOWN_SEGMENT, np.int32),
            majority_counters=np.zeros((language_count, capacity), np.int32),
            pattern_sizes=np.zeros(capacity, np.int32),
            fits=np.empty(capacity, np.int32),
            assignments=assignments,
        )
        pattern_ids = assignments + 1 + batch_index * MAX_PATTERN_COUNT
        site_patterns[site_indices] = np.where(assignments == NO_PATTERN, 0, pattern_ids)

    with create_thread_pool() as pool:
        list(pool.map(cluster_batch, range(len(batches)), batches))
    return site_patterns


def _renumber_by_frequency(
    site_patterns: NDArray[np.int64], site_labels: NDArray[np.integer]
) -> NDArray[np.int64]:
    """Renumber the patterns from 1 by frequency. One that occurs in a single set becomes 0."""
    # The appended 0 guarantees that index 0 means "no pattern".
    pattern_ids, indices = renumber_values(np.append(site_patterns, 0))
    site_indices = indices[:-1]
    pattern_set_pairs = sort_distinct(site_indices.astype(np.int64) << 32 | site_labels)
    set_counts = np.bincount(pattern_set_pairs >> 32, minlength=len(pattern_ids))
    is_recurrent = (set_counts > 1) & (pattern_ids > 0)
    ranks = np.argsort(-np.bincount(indices) * is_recurrent, kind="stable").argsort()
    return ((ranks + 1) * is_recurrent)[site_indices]


@compile_kernel(can_allocate=False, error_model="numpy")
def _cluster_sites(
    site_indices: NDArray[np.intp],
    reflex_offsets: NDArray[np.intp],
    is_first_synonym: NDArray[np.bool_],
    language_indices: NDArray[np.int32],
    segments: NDArray[np.int32],
    thresholds: SiteClusteringThresholds,
    log_sizes: NDArray[np.float64],
    majority_segments: Matrix[np.int32],
    majority_counters: Matrix[np.int32],
    pattern_sizes: NDArray[np.int32],
    fits: NDArray[np.int32],
    assignments: NDArray[np.int64],
) -> None:
    """Cluster the sites greedily in three passes, and write their patterns to `assignments`.

    In the first pass, each site joins the pattern that it fits best or starts a new one. The
    second pass reassigns every site, and the third reassigns singletons under relaxed thresholds.
    `majority_segments` has shape (language_count, capacity), and is maintained during the first
    pass by the Boyer-Moore majority vote algorithm. The three arrays after it are working memory.
    """
    site_count = len(site_indices)
    capacity = majority_segments.shape[1]
    pattern_count = 0
    for iteration in range(3 * site_count):
        index = iteration % site_count
        is_reassignment = iteration >= site_count
        relaxation = thresholds.singleton_relaxation * (iteration >= 2 * site_count)
        if is_reassignment and assignments[index] != NO_PATTERN:
            if iteration >= 2 * site_count and pattern_sizes[assignments[index]] > 1:
                continue
            pattern_sizes[assignments[index]] -= 1

        start = reflex_offsets[site_indices[index]]
        end = reflex_offsets[site_indices[index] + 1]
        conflict_score = np.int32(relaxation - thresholds.conflict_penalty)
        for pattern in range(pattern_count):
            fits[pattern] = 0
        for reflex in range(start, end):
            if is_first_synonym[reflex]:
                expected = majority_segments[language_indices[reflex]]
                segment = segments[reflex]
                match_score = np.int32(segment != GAP)
                for pattern in range(pattern_count):
                    is_unknown = expected[pattern] == UNKNOWN_SEGMENT
                    mismatch_score = np.int32(0) if is_unknown else conflict_score
                    fits[pattern] += match_score if expected[pattern] == segment else mismatch_score

        best_pattern = NO_PATTERN
        best_score = 0.0
        min_fit = thresholds.min_fit - relaxation
        for pattern in range(pattern_count):
            if fits[pattern] >= min_fit and pattern_sizes[pattern] > relaxation:
                score = fits[pattern] + log_sizes[pattern_sizes[pattern]]
                if score > best_score:
                    best_pattern = pattern
                    best_score = score
        if best_pattern == NO_PATTERN and is_reassignment:
            best_pattern = assignments[index]
        elif best_pattern == NO_PATTERN and pattern_count < capacity:
            best_pattern = pattern_count
            pattern_count += 1
        assignments[index] = best_pattern
        if best_pattern == NO_PATTERN:
            continue

        pattern_sizes[best_pattern] += 1
        if is_reassignment:
            continue
        for reflex in range(start, end):
            if is_first_synonym[reflex]:
                language = language_indices[reflex]
                if not majority_counters[language, best_pattern]:
                    majority_segments[language, best_pattern] = segments[reflex]
                is_majority = majority_segments[language, best_pattern] == segments[reflex]
                majority_counters[language, best_pattern] += 1 if is_majority else -1
