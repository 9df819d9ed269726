"""The raw scores of the word pairs of a cluster of languages, and their null distribution."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import WordScoringParameters
from ..util.parallel import get_thread_count
from .pair_scores import MIN_RAW_SCORE, allocate_buffers, score_word_pairs
from .substitution_odds import compute_phonetic_odds, estimate_odds
from .word_pairs import allocate_word_pairs
from .word_table import ClusterWords, WordTable

MIN_LANGUAGE_PAIRS_FOR_THREADS = 100
TASKS_PER_THREAD = 8
LANGUAGES_PER_TILE = 4  # whose vectors stay in the CPU cache while the other languages are read


class NullDistribution(NamedTuple):
    """The distribution of the scores of word pairs for different concepts."""

    mean: float
    standard_deviation: float


class RawScores(NamedTuple):
    scores: NDArray[np.int16]  # laid out as `WordTable` describes, in multiples of `SCORE_UNIT`
    null: NullDistribution


def compute_raw_scores(
    cluster_words: ClusterWords,
    parameters: WordScoringParameters,
    *,
    is_focal_language: NDArray[np.bool_] | None,
    pool: Executor,
) -> RawScores:
    """Score all pairs. With the mask, those without a focal language get `MIN_RAW_SCORE`."""
    table = cluster_words.table
    language_pairs = np.stack(np.tril_indices(len(table.inventories)), 1)
    if is_focal_language is not None:
        language_pairs = language_pairs[is_focal_language[language_pairs].any(1)]
    prior_odds = _learn_cluster_odds(cluster_words, language_pairs, parameters)
    scores = np.full(int(table.score_columns.sum()), MIN_RAW_SCORE, np.int16)

    def score_language_pairs(pairs: NDArray[np.intp]) -> NDArray[np.float64]:
        pairs = pairs[np.lexsort((pairs[:, 1], pairs[:, 0] // LANGUAGES_PER_TILE))]
        return _call_kernel(table, pairs, prior_odds, parameters, np.empty((0, 0)), scores)

    if len(language_pairs) < MIN_LANGUAGE_PAIRS_FOR_THREADS:
        moments = score_language_pairs(language_pairs)
    else:
        tasks = np.array_split(language_pairs, TASKS_PER_THREAD * get_thread_count())
        moments = np.sum(list(pool.map(score_language_pairs, tasks)), 0)
    return RawScores(scores, _estimate_null_distribution(moments, parameters))


def _call_kernel(
    table: WordTable,
    language_pairs: NDArray[np.intp],
    odds: NDArray[np.float64],
    parameters: WordScoringParameters,
    match_counts: NDArray[np.float64],
    scores: NDArray[np.int16],
) -> NDArray[np.float64]:
    """Call `score_word_pairs` with new buffers, and return the moments of the null sample."""
    word_pairs, null_moments = allocate_word_pairs(table), np.zeros(3)
    score_word_pairs(
        table,
        language_pairs,
        odds,
        parameters.weights,
        parameters.options,
        word_pairs,
        allocate_buffers(table, word_pairs, parameters.weights),
        match_counts,
        scores,
        null_moments,
    )
    return null_moments


def _estimate_null_distribution(
    null_moments: NDArray[np.float64], parameters: WordScoringParameters
) -> NullDistribution:
    """Estimate the distribution from the null sample's moments and the prior's pseudocounts."""
    count, total, sum_of_squares = null_moments
    pseudocount = parameters.null_pseudocount
    prior_mean_square = parameters.null_prior_standard_deviation**2 + parameters.null_prior_mean**2
    mean = (total + pseudocount * parameters.null_prior_mean) / (count + pseudocount)
    mean_square = (sum_of_squares + pseudocount * prior_mean_square) / (count + pseudocount)
    return NullDistribution(mean=mean, standard_deviation=np.sqrt(mean_square - mean**2))


def _learn_cluster_odds(
    cluster_words: ClusterWords, language_pairs: NDArray[np.intp], parameters: WordScoringParameters
) -> NDArray[np.float64]:
    """Learn the cluster's substitution odds by Viterbi training, starting from phonetic odds."""
    table = cluster_words.table
    odds_parameters = parameters.substitution_odds
    phonetic_odds = compute_phonetic_odds(
        cluster_words.segment_features, cluster_words.segment_frequencies, odds_parameters
    )
    language_pairs = language_pairs[language_pairs[:, 0] != language_pairs[:, 1]]
    stride = len(language_pairs) // parameters.max_training_pair_count + 1
    training_pairs = language_pairs[::stride].copy()
    # A word occurs in many language pairs, and should count about once.
    pair_weight = min(1, len(table.inventories) / max(len(training_pairs), 1))

    odds = phonetic_odds
    for _ in range(odds_parameters.learning_iteration_count):
        counts = np.zeros_like(odds)
        _call_kernel(table, training_pairs, odds, parameters, counts, np.empty(0, np.int16))
        odds = estimate_odds(
            (counts + counts.T) * pair_weight / 2,
            phonetic_odds=phonetic_odds,
            frequencies=cluster_words.segment_frequencies,
            parameters=odds_parameters,
        )
    return odds
