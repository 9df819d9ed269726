"""Z-scores for the similarity of the words for each concept, within a cluster of languages."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import WORD_SCORING_PARAMETERS, WordScoringParameters
from ..util.arrays import Matrix, renumber_values
from ..util.jit import compile_kernel
from ..util.parallel import get_thread_count, limit_blas_threads
from ..util.progress import show_progress
from .pair_scores import CANNOT_LINK_CODE, MUST_LINK_CODE, SCORE_UNIT
from .raw_scores import RawScores, compute_raw_scores
from .word_table import EmbeddedWords, build_word_table

# Scores of annotated pairs. One cannot-link pair must outweigh all others in a mean over two sets.
MUST_LINK_SCORE = 4e4
CANNOT_LINK_SCORE = -4e15
# On the smaller score matrices, threads would only contend for the interpreter lock.
MIN_WORDS_FOR_THREADS = 80
MAX_CONCURRENT_CLUSTER_WORDS = 250_000  # a larger cluster is searched alone, to save memory

# Receives the word indices of one concept and their square matrix of scores.
type ScoreConsumer = Callable[[NDArray[np.intp], NDArray[np.float32]], None]
# For several analyses of the same `EmbeddedWords`, by the words and the options that were scored.
type ScoreCache = dict[tuple, RawScores]


def process_clusters(
    function: Callable[[NDArray[np.intp]], None],
    cluster_rows: Sequence[NDArray[np.intp]],
    *,
    description: str,
) -> None:
    """Call `function` on the word indices of each cluster, in two threads.

    One cluster's serial steps then overlap with the parallel ones of another.
    """
    ordered = sorted(cluster_rows, key=len, reverse=True)
    large_count = sum(len(rows) > MAX_CONCURRENT_CLUSTER_WORDS for rows in ordered)

    def iter_results() -> Iterator[None]:
        yield from map(function, ordered[:large_count])
        yield from pool.map(function, ordered[large_count:])

    with limit_blas_threads(), ThreadPoolExecutor(min(2, get_thread_count())) as pool:
        list(show_progress(iter_results(), description, total=len(ordered)))


def score_concepts(
    words: EmbeddedWords,
    word_indices: NDArray[np.intp],
    consume_scores: ScoreConsumer,
    *,
    language_bonus: Matrix[np.float32],
    is_focal_language: NDArray[np.bool_] | None = None,
    parameters: WordScoringParameters = WORD_SCORING_PARAMETERS,
    cache: ScoreCache | None = None,
    source_words: NDArray[np.intp] | None = None,
) -> None:
    """Score the words at `word_indices`, and call `consume_scores` per concept, from any thread.

    A concept with a single word is skipped. A score is a z-score relative to word pairs for
    different concepts, plus the `language_bonus` of its two languages. `language_bonus` is square,
    and `is_focal_language` is a mask; both are indexed by the sorted languages of the selected
    words. With the mask, pairs without a focal language get a very low score.

    If `words` are morphemes, `source_words` has the word of each. Two morphemes of one word then
    score 0, unless both are annotated.
    """
    language_indices = renumber_values(words.language_indices[word_indices]).indices
    concept_indices = renumber_values(words.concept_indices[word_indices]).indices
    lengths = words.lengths[word_indices]
    log_length_ratios = np.log(lengths.mean() / lengths)
    sources = word_indices if source_words is None else source_words[word_indices]
    word_counts = np.bincount(concept_indices)
    word_offsets = [0, *np.cumsum(word_counts).tolist()]
    score_offsets = [0, *np.cumsum(word_counts * (word_counts - 1) // 2).tolist()]

    def emit_score_matrix(concept: int) -> None:
        start, end = word_offsets[concept : concept + 2]
        matrix = np.empty((end - start, end - start), np.float32)
        _fill_score_matrix(
            raw.scores[score_offsets[concept] :],
            raw.null.mean,
            raw.null.standard_deviation,
            language_bonus,
            language_indices[start:end],
            sources[start:end],
            log_length_ratios[start:end],
            parameters.short_word_bonus,
            matrix,
        )
        consume_scores(word_indices[start:end], matrix)

    if cache is None or is_focal_language is not None or words.annotated_labels[word_indices].any():
        cache = {}
    key = word_indices.tobytes(), replace(parameters, short_word_bonus=0)
    with ThreadPoolExecutor(get_thread_count()) as pool:
        raw = cache[key] = cache.get(key) or compute_raw_scores(
            build_word_table(
                words,
                word_indices,
                language_indices=language_indices,
                concept_indices=concept_indices,
            ),
            parameters,
            is_focal_language=is_focal_language,
            pool=pool,
        )
        is_large = word_counts >= MIN_WORDS_FOR_THREADS
        large_results = pool.map(emit_score_matrix, np.flatnonzero(is_large).tolist())
        for concept in np.flatnonzero(~is_large & (word_counts > 1)).tolist():
            emit_score_matrix(concept)
        list(large_results)


@compile_kernel(can_allocate=False, error_model="numpy")
def _fill_score_matrix(
    raw_scores: NDArray[np.int16],
    null_mean: float,
    null_standard_deviation: float,
    language_bonus: Matrix[np.float32],
    language_indices: NDArray[np.intp],
    source_words: NDArray[np.intp],
    log_length_ratios: NDArray[np.float64],
    short_word_bonus: float,
    matrix: Matrix[np.float32],
) -> None:
    """Standardize a lower triangle of raw scores, add the bonuses, and fill the square `matrix`."""
    scale = 1 / null_standard_deviation
    for row in range(len(matrix)):
        row_scores = raw_scores[row * (row - 1) // 2 :]
        row_bonus, row_ratio = language_bonus[language_indices[row]], log_length_ratios[row]
        matrix[row, row] = 0
        for column in range(row):
            code = row_scores[column]
            score = (code * SCORE_UNIT - null_mean) * scale
            score += short_word_bonus * max(row_ratio, log_length_ratios[column])
            score += row_bonus[np.uint64(language_indices[column])]
            score = 0.0 if source_words[row] == source_words[column] else score
            score = MUST_LINK_SCORE if code == MUST_LINK_CODE else score
            score = CANNOT_LINK_SCORE if code == CANNOT_LINK_CODE else score
            matrix[row, column] = matrix[column, row] = score
