"""The test of whether one language has borrowed from a related one.

A single candidate proves nothing, because two distant branches may retain a word that the others
have replaced. Borrowing shows in two ways. There are more candidates than inheritance explains.
And they lack the sound changes that separate the two languages, so they are more
similar than the inherited words.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, pdtrc

from ..config.contact import BorrowingTestParameters
from .candidates import Candidates, NeighborRanking

MIN_P_VALUE = 1e-300


def compute_borrowing_evidence(
    candidates: Candidates,
    pair_keys: NDArray[np.intp],
    *,
    score_excesses: NDArray[np.floating],
    shared_concept_counts: NDArray[np.integer],
    ranking: NeighborRanking,
    excess_ratio: float,
    parameters: BorrowingTestParameters,
) -> NDArray[np.float64]:
    """Return -log10 of the product of both tests' p-values, indexed [recipient, donor].

    `pair_keys` is each candidate's flat index in that matrix. The count is tested against
    `excess_ratio` times its baseline.
    """
    shape = shared_concept_counts.shape
    is_counted = (
        (candidates.scores > parameters.min_score)
        & (candidates.relative_fractions < parameters.max_relative_fraction)
        & (candidates.other_fractions < parameters.max_other_fraction)
    )

    pair_keys, score_excesses = pair_keys[is_counted], score_excesses[is_counted]

    def sum_by_pair(values: NDArray) -> NDArray[np.floating]:
        return np.bincount(pair_keys, values, shared_concept_counts.size).reshape(shape)

    counts = sum_by_pair(np.ones(len(pair_keys)))
    is_tested = counts >= parameters.min_candidate_count
    pairs = np.nonzero(is_tested)
    rates = counts / shared_concept_counts.clip(1)
    baselines = _compute_baseline_rates(rates, ranking, is_tested)[pairs]
    expected_counts = shared_concept_counts[pairs] * (
        excess_ratio * baselines + parameters.chance_rate
    )
    count_p_values = pdtrc(counts[pairs] - 1, expected_counts + 1).clip(MIN_P_VALUE)
    norms = np.sqrt(sum_by_pair(score_excesses**2)[pairs] + parameters.min_squared_excess)
    sound_log_p_values = log_ndtr(-sum_by_pair(score_excesses)[pairs] / norms)
    evidence = np.zeros(shape)
    evidence[pairs] = -(np.log(count_p_values) + sound_log_p_values) / np.log(10)
    return evidence


def _compute_baseline_rates(
    rates: NDArray[np.floating], ranking: NeighborRanking, is_tested: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Estimate the candidates per concept under inheritance, as the higher of two means.

    One is the rate of the recipient's closer relatives with the donor, and the other that of the
    recipient with the branches other than the donor's. If either is undefined, the result is 1.
    """
    ranks, closer_counts = ranking.ranks, ranking.closer_counts
    baselines = np.ones(rates.shape)
    for recipient in np.flatnonzero(is_tested.any(1)).tolist():
        donors = np.flatnonzero(is_tested[recipient])
        is_relative = ranks[recipient] < closer_counts[recipient, donors, None]
        is_other = ~is_relative & (ranks[donors] >= closer_counts[donors, recipient, None])
        is_relative[:, recipient] = False
        # A pair can have candidates only if its recipient has a closer relative.
        weights = ranking.weights * np.array(
            [is_relative & (closer_counts.T[donors] > 0), is_other & (closer_counts[recipient] > 0)]
        )
        totals = weights.sum(2)
        sums = np.array([(weights[0] * rates.T[donors]).sum(1), weights[1] @ rates[recipient]])
        means = np.divide(sums, totals, out=np.ones(sums.shape), where=totals > 0)
        baselines[recipient, donors] = means.max(0)
    return baselines
