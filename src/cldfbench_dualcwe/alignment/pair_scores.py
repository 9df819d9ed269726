"""The kernel that scores word pairs under the sound correspondences of their two languages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import PairScoreOptions, PairScoreWeights
from ..util.arrays import Matrix
from ..util.jit import compile_kernel, compile_subroutine
from .pairwise import MAX_ALIGNED_LENGTH, align_words, create_odds_matrix, trace_matches
from .word_pairs import ANNOTATED_COSINE, WordPairs, list_word_pairs
from .word_table import MAX_TONE_COUNT, WordTable

# Raw scores are stored in fixed point, since a large family has hundreds of millions.
SCORE_UNIT = 2.0**-12
CANNOT_LINK_CODE, MIN_RAW_SCORE, MAX_RAW_SCORE, MUST_LINK_CODE = -32768, -32767, 32766, 32767
# The range of float32, in which the logarithm is taken.
MIN_ODDS = 1e-37
MAX_ODDS = 1e37
# The entries of `null_moments`.
NULL_COUNT, NULL_SUM, NULL_SUM_OF_SQUARES = range(3)


class PairBuffers(NamedTuple):
    """The working memory of one thread, which is overwritten for each language pair."""

    matrix: Matrix[np.float64]  # for dynamic programming
    odds: Matrix[np.float64]  # by the local segment indices of the two languages
    increments: Matrix[np.float64]  # what one match adds to the odds of its two segments
    matches: Matrix[np.uint32]  # (capacity, 2): aligned segments of the likely cognates
    match_ranges: Matrix[np.uint32]  # (concept_count, 2): a start and an end in `matches`
    tone_pairs: Matrix[np.uint8]  # (concept_count, 2): tones of the likely cognates, or 0
    tone_counts: Matrix[np.float64]  # their contingency table; row and column 0 are the margins
    aligned_pairs: NDArray[np.uint32]  # the indices of the word pairs to align
    pair_odds: NDArray[np.float32]  # the odds of their alignments
    pair_scores: NDArray[np.float64]  # by word pair


def allocate_buffers(table: WordTable, pairs: WordPairs, weights: PairScoreWeights) -> PairBuffers:
    concept_count = table.slot_starts.shape[1]
    max_inventory_size = table.inventories.shape[1]
    return PairBuffers(
        matrix=create_odds_matrix(weights),
        odds=np.empty((max_inventory_size, max_inventory_size)),
        increments=np.empty((max_inventory_size, max_inventory_size)),
        matches=np.empty((concept_count * MAX_ALIGNED_LENGTH, 2), np.uint32),
        match_ranges=np.zeros((concept_count, 2), np.uint32),
        tone_pairs=np.zeros((concept_count, 2), np.uint8),
        tone_counts=np.zeros((MAX_TONE_COUNT, MAX_TONE_COUNT)),
        aligned_pairs=np.empty(len(pairs.cosines), np.uint32),
        pair_odds=np.empty(len(pairs.cosines), np.float32),
        pair_scores=np.empty(len(pairs.cosines)),
    )


@compile_subroutine(inline="always")
def _update_tone_counts(
    tone_counts: Matrix[np.float64], tone_pairs: Matrix[np.uint8], concept: int, increment: int
) -> None:
    first_tone, second_tone = tone_pairs[concept, 0], tone_pairs[concept, 1]
    if first_tone:
        tone_counts[first_tone, second_tone] += increment
        tone_counts[first_tone, 0] += increment
        tone_counts[0, second_tone] += increment
        tone_counts[0, 0] += increment


@compile_subroutine(inline="always")
def _compute_tone_log_odds(
    tone_counts: Matrix[np.float64], first_tone: int, second_tone: int, own_tones: NDArray[np.uint8]
) -> float:
    """Compute log(observed / expected) with add-one smoothing, leaving out `own_tones`."""
    is_first, is_second = own_tones[0] == first_tone, own_tones[1] == second_tone
    expected = (tone_counts[first_tone, 0] - is_first) * (tone_counts[0, second_tone] - is_second)
    expected /= max(tone_counts[0, 0] - (own_tones[0] > 0), 1)
    observed = tone_counts[first_tone, second_tone] - (is_first & is_second)
    return np.log(np.float32((observed + 1) / (expected + 1)))


@compile_kernel(can_allocate=False, fastmath=True, error_model="numpy")
def score_word_pairs(
    table: WordTable,
    language_pairs: Matrix[np.intp],
    prior_odds: Matrix[np.float64],
    weights: PairScoreWeights,
    options: PairScoreOptions,
    pairs: WordPairs,
    buffers: PairBuffers,
    match_counts: Matrix[np.float64],
    scores: NDArray[np.int16],
    null_moments: NDArray[np.float64],
) -> None:
    """Learn the correspondences of each language pair, and score its words for each concept.

    `language_pairs` has shape (pair_count, 2), with the higher index first. Scoring is
    leave-one-out: a concept's own contribution to the correspondences is removed first. `scores`
    is laid out as `WordTable` describes. `null_moments` accumulates the count, sum and sum of
    squares of the null sample, which consists of word pairs for different concepts.

    If `match_counts` is not empty, nothing is scored. The aligned segment pairs of the likely
    cognates are added to it instead, by cluster-wide index. A kernel of its own for that would
    compile the alignment a second time.
    """
    matrix, odds, increments = buffers.matrix, buffers.odds, buffers.increments
    matches, match_ranges = buffers.matches, buffers.match_ranges
    tone_pairs, tone_counts = buffers.tone_pairs, buffers.tone_counts
    aligned_pairs, pair_odds, pair_scores = (
        buffers.aligned_pairs,
        buffers.pair_odds,
        buffers.pair_scores,
    )
    first_words, second_words, concepts, cosines, likely_cognates, _ = pairs
    segments, starts, lengths, tones = table.segments, table.starts, table.lengths, table.tones
    is_counting = len(match_counts) > 0
    is_learning = options.learns_pair_odds | is_counting
    min_training_cosine = weights.min_training_cosine if is_learning else 2.0 * ANNOTATED_COSINE

    for pair_index in range(len(language_pairs)):
        first_language = language_pairs[pair_index, 0]
        second_language = language_pairs[pair_index, 1]
        same_concept_count, pair_count, cognate_count = list_word_pairs(
            table,
            first_language,
            second_language,
            options.null_sample_interval,
            min_training_cosine,
            pairs,
        )
        first_inventory = table.inventories[first_language]
        second_inventory = table.inventories[second_language]
        row_count = table.inventory_sizes[first_language]
        column_count = table.inventory_sizes[second_language]
        for row in range(row_count):
            prior_row = prior_odds[first_inventory[row]]
            for column in range(column_count):
                odds[row, column] = prior_row[second_inventory[column]]

        match_count = 0
        for index in range(cognate_count):
            pair = likely_cognates[index]
            first_word, second_word, concept = first_words[pair], second_words[pair], concepts[pair]
            first_range = starts[first_word], lengths[first_word]
            second_range = starts[second_word], lengths[second_word]
            align_words(segments, first_range, second_range, odds, weights, matrix)
            match_ranges[concept, 0] = match_count
            match_count = trace_matches(
                segments, first_range, second_range, odds, weights, matrix, matches, match_count
            )
            match_ranges[concept, 1] = match_count
            if tones[first_word] and tones[second_word]:
                tone_pairs[concept, 0] = tones[first_word]
                tone_pairs[concept, 1] = tones[second_word]
                _update_tone_counts(tone_counts, tone_pairs, concept, 1)
        if is_counting:
            for match in range(match_count):
                row, column = matches[match, 0], matches[match, 1]
                match_counts[first_inventory[row], second_inventory[column]] += 1
            continue

        # The odds are observed over expected counts, shrunk towards the prior odds.
        second_frequencies = table.frequencies[second_language]
        for row in range(row_count if match_count else np.uint32(0)):
            row_total = match_count * table.frequencies[first_language, row]
            for column in range(column_count):
                increment = 1 / (row_total * second_frequencies[column] + weights.prior_pseudocount)
                increments[row, column] = increment
                odds[row, column] *= weights.prior_pseudocount * increment
        for match in range(match_count):
            segment_pair = matches[match, 0], matches[match, 1]
            odds[segment_pair] += increments[segment_pair]

        aligned_count = np.uint64(0)
        for pair in range(pair_count):
            pair_scores[pair] = cosines[pair] + weights.unaligned_score
            is_aligned = (cosines[pair] >= options.min_aligned_cosine) | (
                pair >= same_concept_count
            )
            aligned_pairs[aligned_count] = pair
            aligned_count += np.uint64(is_aligned & (abs(cosines[pair]) < ANNOTATED_COSINE))
        for index in range(aligned_count):
            pair = aligned_pairs[index]
            first_word, second_word, concept = first_words[pair], second_words[pair], concepts[pair]
            for match in range(match_ranges[concept, 0], match_ranges[concept, 1]):
                segment_pair = matches[match, 0], matches[match, 1]
                odds[segment_pair] -= increments[segment_pair]
            first_range = starts[first_word], lengths[first_word]
            second_range = starts[second_word], lengths[second_word]
            best_odds = align_words(segments, first_range, second_range, odds, weights, matrix)
            pair_odds[index] = min(max(best_odds, MIN_ODDS), MAX_ODDS)
            for match in range(match_ranges[concept, 0], match_ranges[concept, 1]):
                segment_pair = matches[match, 0], matches[match, 1]
                odds[segment_pair] += increments[segment_pair]
        for index in range(aligned_count):
            pair = aligned_pairs[index]
            total_length = np.float32(lengths[first_words[pair]] + lengths[second_words[pair]])
            scaled_log_odds = np.log(pair_odds[index]) / np.sqrt(total_length)
            pair_scores[pair] = cosines[pair] + weights.alignment_weight * scaled_log_odds

        for pair in range(pair_count):
            first_word, second_word, score = (
                first_words[pair],
                second_words[pair],
                pair_scores[pair],
            )
            if tones[first_word] and tones[second_word]:
                score += weights.tone_weight * _compute_tone_log_odds(
                    tone_counts, tones[first_word], tones[second_word], tone_pairs[concepts[pair]]
                )
            if pair < same_concept_count:
                code = int(min(max(np.rint(score / SCORE_UNIT), MIN_RAW_SCORE), MAX_RAW_SCORE))
                code = MUST_LINK_CODE if cosines[pair] == ANNOTATED_COSINE else code
                code = CANNOT_LINK_CODE if cosines[pair] == -ANNOTATED_COSINE else code
                scores[table.score_row_offsets[first_word] + table.score_columns[second_word]] = (
                    code
                )
            else:
                null_moments[NULL_COUNT] += 1
                null_moments[NULL_SUM] += score
                null_moments[NULL_SUM_OF_SQUARES] += score * score

        # Leave the buffers empty for the next language pair.
        for index in range(cognate_count):
            concept = concepts[likely_cognates[index]]
            _update_tone_counts(tone_counts, tone_pairs, concept, -1)
            match_ranges[concept, 0] = match_ranges[concept, 1] = 0
            tone_pairs[concept, 0] = tone_pairs[concept, 1] = 0
