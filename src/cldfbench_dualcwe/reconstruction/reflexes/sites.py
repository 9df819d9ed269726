"""Alignment sites of the source words of cognate sets, and the target's reflex at each site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...alignment.multiple import align_by_log_odds, build_log_odds
from ...alignment.substitution_odds import compute_phonetic_odds, estimate_odds
from ...alignment.tokens import GAP, SegmentKind
from ...config.alignment import MULTIPLE_ALIGNMENT_PARAMETERS
from ...config.reflexes import ReflexParameters
from ...util.jit import compile_kernel
from ...util.sequences import Sequences
from .inventory import WORD_EDGE, Inventory, Word

MISSING = -1

type CognateSet = Mapping[int, Word]  # by language index


@dataclass(frozen=True)
class Sites:
    """The concatenated columns of alignments. Each begins and ends with a `WORD_EDGE` site."""

    segments: NDArray[np.int64]  # (site_count, language_count); MISSING where there is no word
    widths: NDArray[np.int64]  # (set_count,)

    def __len__(self) -> int:
        return len(self.segments)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def set_indices(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        return np.arange(len(self)) - self.starts[self.set_indices]

    def find_neighbors(self, is_eligible: NDArray[np.bool_], step: int) -> NDArray[np.int64]:
        """Find each word's nearest eligible segment before (`step` -1) or after (1) each site.

        `is_eligible` is indexed by segment. The result is `WORD_EDGE` where there is none.
        """
        segments = self.segments[::-step]
        is_stop = is_eligible[segments] | (segments == WORD_EDGE) | (segments == MISSING)
        rows = np.maximum.accumulate(is_stop * np.arange(len(self))[:, None])
        neighbors = np.roll(np.take_along_axis(segments, rows, 0), 1, 0)
        is_outer = np.isin(np.arange(len(self)), np.cumsum(self.widths[::-step]) % len(self))
        neighbors[is_outer] = WORD_EDGE
        return neighbors[::-step]

    def compute_profiles(
        self, segments: NDArray[np.int64], language_weights: NDArray[np.float32], size: int
    ) -> NDArray[np.float32]:
        """Compute the weighted distribution of `segments` at each site: (site_count, size)."""
        rows, languages = np.nonzero(self.segments != MISSING)
        cells = rows * size + segments[rows, languages]
        sums = np.bincount(cells, language_weights[languages], len(self) * size).reshape(-1, size)
        return (sums / sums.sum(1, keepdims=True)).astype(np.float32)


def concatenate_words(words: Sequence[Word]) -> Sequences:
    values = np.fromiter(chain.from_iterable(words), np.int32)
    return Sequences.from_lengths(values, np.array([len(word) for word in words], np.int64))


def align_sites(
    cognate_sets: Sequence[CognateSet],
    language_count: int,
    inventory: Inventory,
    log_odds: NDArray[np.float32],
) -> Sites:
    """Align each cognate set. None may be empty."""
    words = concatenate_words([word for members in cognate_sets for word in members.values()])
    languages = np.fromiter(chain.from_iterable(cognate_sets), np.int64)
    set_indices = np.repeat(np.arange(len(cognate_sets)), list(map(len, cognate_sets)))
    parameters = MULTIPLE_ALIGNMENT_PARAMETERS
    gap_weights = np.where(inventory.kinds >= SegmentKind.TONE, parameters.tone_gap_weight, 1)
    columns = align_by_log_odds(
        words, set_indices, log_odds=log_odds, gap_costs=parameters.scores.gap_cost * gap_weights
    )
    word_indices = words.get_sequence_indices()
    widths = np.zeros(len(cognate_sets), np.int64)
    np.maximum.at(widths, set_indices[word_indices], columns + 3)
    starts = np.cumsum(widths) - widths

    fill_values = np.full((len(cognate_sets), language_count), MISSING)
    fill_values[set_indices, languages] = GAP
    segments = np.repeat(fill_values, widths, 0)
    segments[starts[set_indices], languages] = WORD_EDGE
    segments[(starts + widths - 1)[set_indices], languages] = WORD_EDGE
    segments[starts[set_indices[word_indices]] + columns + 1, languages[word_indices]] = (
        words.values
    )
    return Sites(segments, widths)


def learn_log_odds(
    cognate_sets: Sequence[CognateSet], language_count: int, inventory: Inventory
) -> NDArray[np.float32]:
    """Learn the log odds that two segments share a site, by Viterbi training."""
    parameters = MULTIPLE_ALIGNMENT_PARAMETERS
    words = concatenate_words([word for members in cognate_sets for word in members.values()])
    segment_counts = np.bincount(words.values, minlength=len(inventory)) + 0.1
    frequencies = segment_counts / segment_counts.sum()
    odds = phonetic_odds = compute_phonetic_odds(
        inventory.features.astype(np.int8), frequencies, parameters.substitution_odds
    )
    for _ in range(parameters.substitution_odds.learning_iteration_count):
        log_odds = build_log_odds(odds, inventory.kinds, parameters)
        sites = align_sites(cognate_sets, language_count, inventory, log_odds)
        counts = sites.compute_profiles(
            sites.segments, np.ones(language_count, np.float32), len(inventory)
        )
        counts *= (sites.segments != MISSING).sum(1, keepdims=True)
        counts[:, inventory.kinds == SegmentKind.MARKER] = 0
        weighted_counts = counts / np.maximum(counts.sum(1, keepdims=True) - 1, 1)
        pair_counts = (weighted_counts.T @ counts - np.diag(weighted_counts.sum(0))).clip(0)
        odds = estimate_odds(
            pair_counts / 2,
            phonetic_odds=phonetic_odds,
            frequencies=frequencies,
            parameters=parameters.substitution_odds,
        )
    return build_log_odds(odds, inventory.kinds, parameters)


def assign_reflexes(
    sites: Sites,
    target_words: Sequence[Word],
    *,
    language_weights: NDArray[np.float32],
    inventory: Inventory,
    log_odds: NDArray[np.float32],
    parameters: ReflexParameters,
) -> list[Word]:
    """Split each set's target word into one reflex for each site, of any length including 0.

    The target does not influence the sites, which therefore look as they do in a query.
    """
    profiles = sites.compute_profiles(sites.segments, language_weights, len(inventory))
    occupancies = 1 - profiles[:, GAP]
    profiles[:, GAP] = 0
    # A mixture of odds lets a segment match a site where only a minority of words is similar.
    mean_odds = profiles @ np.exp(log_odds) / occupancies[:, None]
    words = concatenate_words(target_words)
    site_indices = _align_to_sites(
        words.values,
        words.lengths,
        sites.widths,
        np.log(mean_odds + 1e-9).astype(np.float32),
        parameters.deletion_cost * occupancies,
        inventory.kinds == SegmentKind.VOWEL,
        parameters.insertion_cost,
    )
    reflexes: list[Word] = [()] * len(sites)
    for site, segment in zip(site_indices.tolist(), words.values.tolist()):
        reflexes[site] += (segment,)
    return reflexes


@compile_kernel()
def _align_to_sites(
    segments: NDArray[np.int32],
    lengths: NDArray[np.int64],
    widths: NDArray[np.int64],
    match_scores: NDArray[np.float32],
    deletion_costs: NDArray[np.float32],
    is_vowel: NDArray[np.bool_],
    insertion_cost: float,
) -> NDArray[np.int64]:
    """Return the site of each segment, by Needleman-Wunsch.

    An inserted segment joins the previous site, or the next one if it is the onset of a nucleus.
    """
    site_indices = np.empty(len(segments), np.int64)
    scores = np.empty((lengths.max() + 1, widths.max()))
    word_start = site_start = 0
    for word in range(len(lengths)):
        length = lengths[word]
        column_count = widths[word] - 2
        for row in range(length + 1):
            for column in range(column_count + 1):
                site = site_start + column
                best = -np.inf if row or column else 0.0
                if row:
                    best = scores[row - 1, column] - insertion_cost
                if column:
                    best = max(best, scores[row, column - 1] - deletion_costs[site])
                if row and column:
                    match_score = match_scores[site, segments[word_start + row - 1]]
                    best = max(best, scores[row - 1, column - 1] + match_score)
                scores[row, column] = best

        row, column = length, column_count
        while row:
            index = word_start + row - 1
            site = site_start + column
            if scores[row, column] == scores[row - 1, column] - insertion_cost:
                is_onset = (
                    column > 0
                    and 1 < row < length
                    and is_vowel[segments[index + 1]]
                    and not is_vowel[segments[index - 1]]
                )
                site_indices[index] = site + (is_onset or column == column_count)
                row -= 1
            elif scores[row, column] == scores[row, column - 1] - deletion_costs[site]:
                column -= 1
            else:
                site_indices[index] = site
                row -= 1
                column -= 1
        word_start += length
        site_start += widths[word]
    return site_indices
