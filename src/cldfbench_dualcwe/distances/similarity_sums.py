"""The inner loop of all distances: scaled word similarities, summed over concepts.

Between words for the same concept, the sums give language similarities. Between words for different
concepts, they give chance levels.
"""

import numpy as np
from numpy.typing import NDArray

from ..config.distances import SIMILARITY_PARAMETERS, DistanceParameters
from ..util.arrays import Matrix
from ..util.jit import compile_kernel
from ..util.parallel import limit_blas_threads
from .comparers import WordComparer
from .scoring import AboveChanceScoring, ClippedLinearScale, MeanScoring
from .slots import SlotIndex

BLOCK_SIZE = 128  # a block has at least this many rows, and about its square in pairs of slots
# The columns of an array of raw moments.
MOMENT_COUNT = 3
SAMPLE_SIZE, SUM, SUM_OF_SQUARES = range(MOMENT_COUNT)


def accumulate_similarities(
    sums: NDArray[np.float32],
    slots: SlotIndex,
    comparer: WordComparer,
    scoring: MeanScoring,
    *,
    concept_indices: NDArray[np.intp],
    row_languages: slice,
    first_column_language: int,
    row_offsets: NDArray[np.intp],
) -> NDArray[np.float64]:
    """Add the weighted, scaled similarities of the closest synonyms of each concept to `sums`.

    Each language i in `row_languages` is compared with every language j > i from
    `first_column_language` on, and the pair's index in `sums` is `row_offsets[i] + j`.
    Returns the raw moments of the unscaled similarities, of shape (len(concept_indices), 3).
    """
    moments = np.zeros((len(concept_indices), MOMENT_COUNT))
    language_bounds = np.array([row_languages.start, row_languages.stop, first_column_language])
    for concept, concept_moments in zip(concept_indices.tolist(), moments):
        first_slot, end_slot = slots.concept_offsets[concept : concept + 2].tolist()
        languages = slots.language_indices[first_slot:end_slot]
        word_offsets = slots.word_offsets[first_slot : end_slot + 1]
        first_row, end_row, first_column = languages.searchsorted(language_bounds).tolist()
        end_row = min(end_row, len(languages) - 1)
        column_count = len(languages) - max(first_row, first_column)
        if column_count < 1:
            continue
        rows_per_block = max(BLOCK_SIZE, BLOCK_SIZE**2 // column_count)
        for row_start in range(first_row, end_row, rows_per_block):
            row_stop = min(row_start + rows_per_block, end_row)
            column_start = max(row_start + 1, first_column)
            block = comparer.compare_block(
                slice(word_offsets[row_start], word_offsets[row_stop]),
                slice(word_offsets[column_start], word_offsets[-1]),
            )
            _accumulate_block(
                sums,
                block,
                row_bounds=word_offsets[row_start : row_stop + 1] - word_offsets[row_start],
                column_bounds=word_offsets[column_start:] - word_offsets[column_start],
                row_offsets=row_offsets[languages[row_start:row_stop]],
                column_offsets=languages[column_start:],
                diagonal=row_start + 1 - column_start,
                low=scoring.scale.low,
                high=scoring.scale.high,
                floor=scoring.scale.floor,
                weight=float(scoring.concept_weights[concept]),
                moments=concept_moments,
            )
    return moments


def estimate_chance_levels(
    slots: SlotIndex,
    comparer: WordComparer,
    scale: ClippedLinearScale,
    concept_weights: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Estimate each language's mean scaled similarity to random words for other concepts."""
    sample_size = SIMILARITY_PARAMETERS.null_slot_count
    sums = np.zeros(slots.language_count * sample_size, np.float32)
    total_weights = np.zeros(slots.language_count)
    column_offsets = np.arange(sample_size, dtype=slots.language_indices.dtype)
    rng = np.random.default_rng(0)
    for concept in np.flatnonzero(concept_weights):
        first_slot, end_slot = slots.concept_offsets[concept : concept + 2]
        slot_count = end_slot - first_slot
        if not 0 < slot_count < len(slots):
            continue
        sampled_slots = rng.integers(len(slots) - slot_count, size=sample_size)
        sampled_slots += (sampled_slots >= first_slot) * slot_count  # skip the concept's own slots
        sampled = slots.gather_words(sampled_slots)
        word_offsets = slots.word_offsets[first_slot : end_slot + 1]
        languages = slots.language_indices[first_slot:end_slot]
        weight = float(concept_weights[concept])
        _accumulate_block(
            sums,
            comparer.compare_block(slice(word_offsets[0], word_offsets[-1]), sampled.word_indices),
            row_bounds=word_offsets - word_offsets[0],
            column_bounds=sampled.offsets,
            row_offsets=languages * np.int64(sample_size),
            column_offsets=column_offsets,
            diagonal=-len(word_offsets),  # no column is skipped
            low=scale.low,
            high=scale.high,
            floor=scale.floor,
            weight=weight,
            moments=np.zeros(MOMENT_COUNT),
        )
        total_weights[languages] += weight
    return sums.reshape(-1, sample_size).mean(axis=1) / np.maximum(total_weights, 1e-9)


def fit_above_chance_scoring(
    slots: SlotIndex,
    comparer: WordComparer,
    concept_weights: NDArray[np.float64],
    parameters: DistanceParameters,
) -> AboveChanceScoring:
    """Create a scoring with the estimated chance levels of all languages in `slots`."""
    scale = ClippedLinearScale.from_parameters(parameters)
    with limit_blas_threads():
        chance_levels = estimate_chance_levels(slots, comparer, scale, concept_weights)
    chance_levels = np.maximum(chance_levels, SIMILARITY_PARAMETERS.min_chance_level)
    return AboveChanceScoring.from_parameters(
        parameters,
        concept_weights=concept_weights,
        chance_levels=chance_levels,
        mean_chance_level=float(chance_levels.mean()),
    )


@compile_kernel(fastmath=True)
def _accumulate_block(
    sums: NDArray[np.float32],
    block: Matrix[np.float32],
    row_bounds: NDArray[np.intp],
    column_bounds: NDArray[np.intp],
    row_offsets: NDArray[np.intp],
    column_offsets: NDArray[np.int32],
    diagonal: int,
    low: float,
    high: float,
    floor: float,
    weight: float,
    moments: NDArray[np.float64],
) -> None:
    """Reduce a block of word similarities to the maximum per pair of slots, scale it and add it.

    `row_bounds` and `column_bounds` divide `block`, which is overwritten, into slots. Row slot i
    is paired with the column slots j from `diagonal + i` on, and is added to
    `sums[row_offsets[i] + column_offsets[j]]`. `low`, `high` and `floor` define the scale.
    """
    shift = np.float32(low)
    slope = np.float32(weight / (high - low))
    min_value = np.float32(weight * floor)
    max_value = np.float32(weight)
    column_count = len(column_bounds) - 1

    # Unsigned indices spare numba the test for negative ones, which halves the time.
    synonym_slots = np.empty(block.shape[1], np.uint32)
    first_words = np.empty_like(synonym_slots)
    synonym_words = np.empty_like(synonym_slots)
    synonym_count = 0
    for j in range(column_count):
        first_words[j] = column_bounds[j]
        for word in range(column_bounds[j] + 1, column_bounds[j + 1]):
            synonym_words[synonym_count] = word
            synonym_slots[synonym_count] = j
            synonym_count += 1

    slot_maxima = np.empty(len(column_bounds), np.float32)
    for i in range(len(row_bounds) - 1):
        first_column = min(max(diagonal + i, 0), column_count)
        row = block[row_bounds[i]]
        for synonym_row in range(row_bounds[i] + 1, row_bounds[i + 1]):
            for word in range(len(row)):
                row[word] = max(row[word], block[synonym_row, word])
        if synonym_count:
            for j in range(column_count):
                slot_maxima[j] = row[first_words[j]]
            for k in range(synonym_count):
                slot = synonym_slots[k]
                slot_maxima[slot] = max(slot_maxima[slot], row[synonym_words[k]])
        values = (slot_maxima if synonym_count else row)[first_column:column_count]
        value_offsets = column_offsets[first_column:column_count]
        total = np.float32(0)
        sum_of_squares = np.float32(0)
        for j in range(len(values)):
            total += values[j]
            sum_of_squares += values[j] * values[j]
            values[j] = min(max((values[j] - shift) * slope, min_value), max_value)
        row_offset = row_offsets[i]
        for j in range(len(values)):
            sums[np.uint64(row_offset + value_offsets[j])] += values[j]
        moments[SAMPLE_SIZE] += len(values)
        moments[SUM] += total
        moments[SUM_OF_SQUARES] += sum_of_squares
