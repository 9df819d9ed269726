"""Multiple alignment of cognate sets, under sound correspondences learned from those sets."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..config.alignment import MULTIPLE_ALIGNMENT_PARAMETERS, MultipleAlignmentParameters
from ..util.arrays import split_indices_by_group
from ..util.parallel import create_thread_pool
from ..util.sequences import Sequences
from .profile import AlignmentBuffers, Profile, WordSets, align_word_sets
from .substitution_odds import compute_phonetic_odds, estimate_odds
from .tokens import BOUNDARY, CLOSING_BRACKET, GAP, MARKERS, OPENING_BRACKET, SegmentKind, Tokens

FORBIDDEN_SCORE = -1000.0
MIN_SEGMENT_COUNT = 1e-6  # keeps the frequencies of markers positive


class DistinctWords(NamedTuple):
    """Words without the duplicates within each set."""

    word_indices: NDArray[np.intp]  # by set; fixed words first, then frequent ones, then long ones
    representatives: NDArray[np.int64]  # for every word, the index of the identical distinct word


class AlignmentLayout(NamedTuple):
    columns: NDArray[np.int32]  # by segment
    widths: NDArray[np.int32]  # by word


def align_cognate_sets(
    tokens: Tokens,
    labels: NDArray[np.integer],
    *,
    clusters: NDArray[np.integer] | None = None,
    is_fixed: NDArray[np.bool_] | None = None,
    morpheme_labels: NDArray[np.int64] | None = None,
    parameters: MultipleAlignmentParameters = MULTIPLE_ALIGNMENT_PARAMETERS,
) -> Tokens:
    """Insert gaps by profile alignment, so that words with the same label have equal length.

    `labels`, `clusters` and `is_fixed` have shape (word_count,). Correspondences are learned
    separately for each cluster. Fixed words are already aligned with each other, and gain only
    whole columns of gaps. `morpheme_labels` has the cognate set of each token's morpheme, or 0.
    """
    words = tokens.to_segments()
    if clusters is None:
        clusters = np.zeros(len(words), np.int64)
    if is_fixed is None:
        is_fixed = np.zeros(len(words), bool)
    if morpheme_labels is None:
        morpheme_labels = np.zeros(len(words.values), np.int64)
    distinct = _deduplicate_words(words, labels, is_fixed)
    distinct_labels = labels[distinct.word_indices]
    first_words = distinct.word_indices[np.searchsorted(distinct_labels, distinct_labels)]
    columns = np.empty(len(words.values), np.int32)
    widths = np.empty(len(words), np.int32)

    def align_cluster(distinct_indices: NDArray[np.intp]) -> None:
        word_indices = distinct.word_indices[distinct_indices]
        value_indices = words.get_value_indices(word_indices)
        # Renumber the segments that the cluster uses. The markers keep their indices.
        used_segments, segments = np.unique(
            np.append(range(len(MARKERS)), words.values[value_indices]), return_inverse=True
        )
        word_sets = _build_word_sets(
            segments[len(MARKERS) :].astype(np.int32),
            lengths=words.lengths[word_indices],
            labels=labels[word_indices],
            is_fixed=is_fixed[word_indices],
            morpheme_labels=morpheme_labels[value_indices],
        )
        layout = _align_with_learned_odds(
            word_sets,
            kinds=tokens.segment_kinds[used_segments],
            features=tokens.segment_features[used_segments],
            parameters=parameters,
        )
        columns[value_indices] = layout.columns
        widths[word_indices] = layout.widths

    with create_thread_pool() as pool:
        list(pool.map(align_cluster, split_indices_by_group(clusters[first_words])))

    aligned_lengths = widths[distinct.representatives]
    aligned = Sequences.from_lengths(np.full(aligned_lengths.sum(), GAP, np.int32), aligned_lengths)
    token_columns = columns[words.get_value_indices(distinct.representatives)]
    token_indices = np.repeat(aligned.starts, words.lengths) + token_columns
    aligned.values[token_indices] = tokens.sequences.values
    _propagate_brackets(aligned, labels, is_fixed)
    return replace(tokens, sequences=aligned)


def align_by_log_odds(
    words: Sequences,
    labels: NDArray[np.integer],
    *,
    log_odds: NDArray[np.floating],
    gap_costs: NDArray[np.floating],
    parameters: MultipleAlignmentParameters = MULTIPLE_ALIGNMENT_PARAMETERS,
) -> NDArray[np.int32]:
    """Align the words with the same label under given scores, and return each segment's column.

    `log_odds` has shape (segment_count, segment_count), and `gap_costs` (segment_count,). The
    segment indices of `words` reserve no values for the `MARKERS`.
    """
    distinct = _deduplicate_words(words, labels, np.zeros(len(words), bool))
    distinct_words = words.select_rows(distinct.word_indices)
    word_sets = _build_word_sets(
        distinct_words.values + np.int32(len(MARKERS)),
        lengths=distinct_words.lengths,
        labels=labels[distinct.word_indices],
        is_fixed=np.zeros(len(distinct_words), bool),
        morpheme_labels=np.zeros(len(distinct_words.values), np.int64),
    )
    padding = (len(MARKERS), 0)
    padded_gap_costs = np.pad(gap_costs, padding).astype(np.float32)
    aligner = _ProfileAligner(
        word_sets, padded_gap_costs / np.float32(parameters.scores.gap_cost), parameters
    )
    layout = aligner.align_sets(
        word_sets, np.pad(log_odds, padding).astype(np.float32), parameters.pass_count
    )
    distinct_rows = np.empty(len(words), np.int64)
    distinct_rows[distinct.word_indices] = np.arange(len(distinct_words))
    return layout.columns[distinct_words.get_value_indices(distinct_rows[distinct.representatives])]


class _ProfileAligner:
    """Owns the working memory of `align_word_sets` for some word sets, or for a prefix of them."""

    def __init__(
        self,
        word_sets: WordSets,
        gap_weights: NDArray[np.float32],
        parameters: MultipleAlignmentParameters,
    ) -> None:
        set_lengths = np.add.reduceat(word_sets.lengths, word_sets.set_offsets[:-1])
        capacity = parameters.pass_count * int(set_lengths.max())
        self.gap_weights = gap_weights
        self.scores = parameters.scores
        self.profile = Profile(
            scores=np.empty((capacity, len(gap_weights)), np.float32),
            gap_weights=np.empty(capacity, np.float32),
            member_counts=np.empty(capacity, np.int32),
            morpheme_labels=np.empty(capacity, np.int64),
            is_boundary=np.empty(capacity, bool),
            column_order=np.empty(capacity, np.int32),
        )
        self.buffers = AlignmentBuffers(
            row=np.empty(2 * capacity + 2, np.float32),
            moves=np.empty((word_sets.lengths.max() + 1) * (capacity + 1), np.uint8),
            columns=np.empty(capacity, np.int32),
        )
        self.layout = AlignmentLayout(
            columns=np.empty(len(word_sets.segments), np.int32),
            widths=np.empty(len(word_sets.starts), np.int32),
        )

    def align_sets(
        self, word_sets: WordSets, log_odds: NDArray[np.float32], pass_count: int
    ) -> AlignmentLayout:
        """Align `word_sets`. The next call overwrites the result."""
        columns, widths = self.layout
        align_word_sets(
            word_sets,
            log_odds,
            self.gap_weights,
            self.scores,
            pass_count,
            self.profile,
            self.buffers,
            columns,
            widths,
        )
        return self.layout


def _build_word_sets(
    segments: NDArray[np.int32],
    *,
    lengths: NDArray[np.integer],
    labels: NDArray[np.integer],
    is_fixed: NDArray[np.bool_],
    morpheme_labels: NDArray[np.int64],
) -> WordSets:
    """Build the kernel's input from words that are sorted by `labels`."""
    lengths = lengths.astype(np.int64)
    _, set_starts = np.unique(labels, return_index=True)
    return WordSets(
        segments=segments,
        morpheme_labels=morpheme_labels,
        starts=np.cumsum(lengths) - lengths,
        lengths=lengths,
        is_fixed=is_fixed,
        set_offsets=np.append(set_starts, len(labels)),
    )


def _deduplicate_words(
    words: Sequences, labels: NDArray[np.integer], is_fixed: NDArray[np.bool_]
) -> DistinctWords:
    """Find the distinct words of each set, in the order in which they are aligned."""
    sort_keys = (words.compute_hashes(), is_fixed, labels)
    order = np.lexsort(sort_keys)
    is_first = np.append(True, np.any([np.diff(key[order]) for key in sort_keys], 0))
    word_indices = order[is_first]
    representatives = np.empty(len(words), np.int64)
    representatives[order] = word_indices[np.cumsum(is_first) - 1]
    counts = np.bincount(representatives)[word_indices]
    alignment_order = np.lexsort(
        (-words.lengths[word_indices], -counts, ~is_fixed[word_indices], labels[word_indices])
    )
    return DistinctWords(
        word_indices=word_indices[alignment_order], representatives=representatives
    )


def _align_with_learned_odds(
    word_sets: WordSets,
    *,
    kinds: NDArray[np.int64],
    features: NDArray[np.int8],
    parameters: MultipleAlignmentParameters,
) -> AlignmentLayout:
    """Learn substitution odds from the first sets by Viterbi training, then align all sets."""
    counts = np.bincount(word_sets.segments, minlength=len(kinds)) * (kinds != SegmentKind.MARKER)
    smoothed_counts = counts + MIN_SEGMENT_COUNT
    frequencies = smoothed_counts / smoothed_counts.sum()
    gap_weights = np.ones(len(kinds), np.float32)
    gap_weights[kinds == SegmentKind.TONE] = parameters.tone_gap_weight
    gap_weights[kinds == SegmentKind.MARKER] = parameters.marker_gap_weight
    gap_weights[GAP] = 0
    aligner = _ProfileAligner(word_sets, gap_weights, parameters)

    sample_set_count = np.searchsorted(word_sets.set_offsets, parameters.training_word_count)
    sample = word_sets._replace(set_offsets=word_sets.set_offsets[: sample_set_count + 1])
    odds = phonetic_odds = compute_phonetic_odds(
        features, frequencies, parameters.substitution_odds
    )
    for _ in range(parameters.substitution_odds.learning_iteration_count):
        layout = aligner.align_sets(sample, build_log_odds(odds, kinds, parameters), pass_count=1)
        odds = estimate_odds(
            _count_cooccurrences(sample, kinds, layout),
            phonetic_odds=phonetic_odds,
            frequencies=frequencies,
            parameters=parameters.substitution_odds,
        )
    log_odds = build_log_odds(odds, kinds, parameters)
    return aligner.align_sets(word_sets, log_odds, parameters.pass_count)


def build_log_odds(
    odds: NDArray[np.float64], kinds: NDArray[np.int64], parameters: MultipleAlignmentParameters
) -> NDArray[np.float32]:
    """Build the score matrix. Tones align only with tones, and boundaries only with boundaries."""
    is_same_kind = kinds[:, None] == kinds
    is_tone = kinds == SegmentKind.TONE
    is_marker = kinds == SegmentKind.MARKER
    is_exclusive = is_tone | is_marker
    kind_scores = np.where(
        is_same_kind, parameters.same_kind_score, parameters.different_kind_score
    )
    scores = np.log(odds) + kind_scores
    scores[~is_same_kind & (is_exclusive[:, None] | is_exclusive)] = FORBIDDEN_SCORE
    scores[np.ix_(is_tone, is_tone)] = parameters.same_kind_score
    scores[np.ix_(is_marker, is_marker)] = FORBIDDEN_SCORE
    scores[BOUNDARY, BOUNDARY] = parameters.same_kind_score
    scores[GAP] = 0
    return scores.astype(np.float32)


def _count_cooccurrences(
    word_sets: WordSets, kinds: NDArray[np.int64], layout: AlignmentLayout
) -> NDArray[np.float64]:
    """Count how often two segments share a column. Each counts once, however large its set is."""
    set_offsets = word_sets.set_offsets
    set_widths = layout.widths[set_offsets[:-1]]
    word_site_offsets = np.repeat(set_widths.cumsum() - set_widths, np.diff(set_offsets))
    site_offsets = np.repeat(word_site_offsets, word_sets.lengths[: set_offsets[-1]])
    segments = word_sets.segments[: len(site_offsets)]
    sites = site_offsets + layout.columns[: len(site_offsets)]
    is_counted = (kinds[segments] != SegmentKind.MARKER).astype(float)
    site_counts = csr_array((is_counted, (sites, segments)), (set_widths.sum(), len(kinds)))
    weighted_counts = site_counts * (1 / np.maximum(site_counts.sum(1) - 1, 1))[:, None]
    self_pair_counts = np.diag(weighted_counts.sum(0))
    return ((weighted_counts.T @ site_counts).toarray() - self_pair_counts).clip(0) / 2


def _propagate_brackets(
    aligned: Sequences, labels: NDArray[np.integer], is_fixed: NDArray[np.bool_]
) -> None:
    """Copy the brackets of fixed words into the gaps of the other words of their set, in place."""
    values = aligned.values
    bracket_indices = np.flatnonzero((values == OPENING_BRACKET) | (values == CLOSING_BRACKET))
    word_indices = np.searchsorted(aligned.starts, bracket_indices, "right") - 1
    columns = bracket_indices - aligned.starts[word_indices]
    for label, column, bracket in set(zip(labels[word_indices], columns, values[bracket_indices])):
        targets = aligned.starts[(labels == label) & ~is_fixed] + column
        values[targets[values[targets] == GAP]] = bracket
