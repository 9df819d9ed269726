"""Features of a candidate reflex given the reflexes that were chosen before it in the word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...alignment.tokens import GAP, SegmentKind
from .evidence import Evidence
from .features import Features, scale_counts, stack_features
from .inventory import WORD_EDGE, Inventory, Word
from .reflex_table import EMPTY_REFLEX, ReflexTable
from .sites import MISSING, concatenate_words

CLASS_COUNT = len(SegmentKind) + 1  # the word edge is a class of its own
AGREEMENT_DECAY = 0.7  # per site


class _LastSegments(NamedTuple):
    penultimate: NDArray[np.integer]
    last: NDArray[np.integer]


class Prefixes(NamedTuple):
    """The states of partial words. The first axis of each array is the hypothesis."""

    reflexes: NDArray[np.intp]  # (hypothesis, position); EMPTY_REFLEX where none is chosen yet
    last_segments: NDArray[np.integer]
    penultimate_segments: NDArray[np.integer]
    last_vowels: NDArray[np.integer]
    agreements: Features  # (hypothesis, source): decayed count of reflexes equal to the source's

    def select_rows(self, rows: NDArray[np.intp]) -> Prefixes:
        return Prefixes._make(values[rows] for values in self)


class Phonotactics:
    """N-gram statistics of the target's words, as ratios to the frequency of the last item."""

    def __init__(self, words: Sequence[Word], inventory: Inventory) -> None:
        size = len(inventory)
        self.classes = np.where(np.arange(size) == WORD_EDGE, CLASS_COUNT - 1, inventory.kinds)
        padded = concatenate_words([(WORD_EDGE, WORD_EDGE, *word, WORD_EDGE) for word in words])
        indices = np.flatnonzero(padded.get_positions() >= 2)
        first, second, third = (padded.values[indices - shift] for shift in (2, 1, 0))
        self.trigram_keys = np.sort(self._encode_trigrams(first, second, third))
        self.bigram_counts = _count_tuples((second, third), (size, size))
        self.bigram_ratios = _compute_ratios(self.bigram_counts)
        similarities = inventory.similarities**2
        self.smoothed_ratios = _compute_ratios(similarities @ self.bigram_counts @ similarities)
        classes = tuple(self.classes[segments] for segments in (first, second, third))
        class_counts = _count_tuples(classes, (CLASS_COUNT,) * 3)
        self.class_ratios = _compute_ratios(class_counts.reshape(-1, CLASS_COUNT)).reshape(
            class_counts.shape
        )
        vowels = padded.values[
            np.isin(self.classes, (SegmentKind.VOWEL, CLASS_COUNT - 1))[padded.values]
        ]
        self.vowel_ratios = _compute_ratios(_count_tuples((vowels[:-1], vowels[1:]), (size, size)))

    def count_trigrams(self, first: NDArray, second: NDArray, third: NDArray) -> NDArray[np.intp]:
        keys = self._encode_trigrams(first, second, third)
        return self.trigram_keys.searchsorted(keys, "right") - self.trigram_keys.searchsorted(keys)

    def _encode_trigrams(self, first: NDArray, second: NDArray, third: NDArray) -> NDArray:
        return (first.astype(np.int64) * len(self.classes) + second) * len(self.classes) + third


class PrefixModel:
    """Extends the prefixes of a batch of words site by site, and describes their candidates."""

    def __init__(self, evidence: Evidence, table: ReflexTable, phonotactics: Phonotactics) -> None:
        self.evidence = evidence
        self.table = table
        self.phonotactics = phonotactics
        self.sites = sites = evidence.description.sites

        # The distribution of the first segment after each site, looking past empty reflexes.
        firsts = np.zeros((len(sites), len(table.inventory)), np.float32)
        rows = np.arange(len(sites))[:, None]
        np.add.at(firsts, (rows, table.first_segments[evidence.candidates]), evidence.priors)
        firsts[:, GAP] = 0
        following = np.zeros_like(firsts)
        ends = sites.starts + sites.widths - 1
        following[ends, WORD_EDGE] = 1
        for distance in range(1, sites.widths.max()):
            later = ends[sites.widths > distance] - distance + 1
            following[later - 1] = firsts[later] + evidence.priors[later, :1] * following[later]
        self.lookaheads = [
            following @ ratios.T
            for ratios in (phonotactics.bigram_ratios, phonotactics.smoothed_ratios)
        ]
        following_classes = following @ np.eye(CLASS_COUNT)[phonotactics.classes]
        self.class_lookahead = np.einsum(
            "sc,abc->sab", following_classes, phonotactics.class_ratios
        )

        # The most similar earlier site of the word, which reduplication and harmony repeat.
        profiles = evidence.description.profiles.current
        self.repeated_positions = np.zeros(len(sites), np.intp)
        self.repetition_scores = np.zeros(len(sites), np.float32)
        for start, width in zip(sites.starts, sites.widths):
            roots = np.sqrt(profiles[start : start + width, GAP + 1 :])
            overlaps = np.tril(roots @ roots.T, -1)
            self.repeated_positions[start : start + width] = overlaps.argmax(1)
            self.repetition_scores[start : start + width] = overlaps.max(1)

    def create_prefixes(self, count: int) -> Prefixes:
        edges = np.full(count, WORD_EDGE)
        return Prefixes(
            reflexes=np.full((count, self.sites.widths.max()), EMPTY_REFLEX),
            last_segments=edges,
            penultimate_segments=edges,
            last_vowels=edges,
            agreements=np.zeros((count, self.evidence.source_reflexes.shape[1]), np.float32),
        )

    def extend_prefixes(
        self, prefixes: Prefixes, sites: NDArray[np.intp], reflexes: NDArray[np.intp]
    ) -> Prefixes:
        """Append one reflex to each prefix, at the site with the same index in `sites`."""
        history = prefixes.reflexes.copy()
        history[np.arange(len(sites)), self.sites.positions[sites]] = reflexes
        penultimate, last = self._shift_segments(prefixes, reflexes[:, None])
        vowels = self.table.vowels[reflexes]
        is_equal = self.evidence.source_reflexes[sites] == reflexes[:, None]
        return Prefixes(
            reflexes=history,
            last_segments=last[:, 0],
            penultimate_segments=penultimate[:, 0],
            last_vowels=np.where(vowels == GAP, prefixes.last_vowels, vowels),
            agreements=AGREEMENT_DECAY * prefixes.agreements + is_equal,
        )

    def compute_features(self, prefixes: Prefixes, sites: NDArray[np.intp]) -> Features:
        """Describe the candidates after each prefix: (hypothesis, candidate, feature)."""
        table, phonotactics, classes = self.table, self.phonotactics, self.phonotactics.classes
        candidates = self.evidence.candidates[sites]
        is_filled = candidates != EMPTY_REFLEX
        first = table.first_segments[candidates]
        vowels = table.vowels[candidates]
        last = prefixes.last_segments[:, None]
        penultimate = prefixes.penultimate_segments[:, None]
        last_vowels = prefixes.last_vowels[:, None]
        new_penultimate, new_last = self._shift_segments(prefixes, candidates)

        rows = np.arange(len(sites))
        previous_sites = sites - (self.sites.positions[sites] > 0)
        previous = prefixes.reflexes[rows, self.sites.positions[previous_sites], None]
        was_empty = previous == EMPTY_REFLEX
        was_chosen = self.evidence.candidates[previous_sites] == previous
        repeated = prefixes.reflexes[rows, self.repeated_positions[sites], None]
        repetition_scores = self.repetition_scores[sites, None]

        source_reflexes = self.evidence.source_reflexes[sites]
        is_present = source_reflexes != MISSING
        is_copy = (source_reflexes[:, :, None] == candidates[:, None]).astype(np.float32)
        has_same_gap = (self.evidence.source_reflexes[previous_sites] == EMPTY_REFLEX) == was_empty
        votes = []
        for weights in (np.exp(2 * prefixes.agreements), has_same_gap + np.float32(0.01)):
            weights = weights * is_present / (weights * is_present).sum(1, keepdims=True)
            votes += [(weights[:, None] @ is_copy)[:, 0]]
            votes += [votes[-1][:, :1]]
        sites = sites[:, None]
        return stack_features(
            np.log(phonotactics.bigram_ratios[last, first]) * is_filled,
            np.log(phonotactics.smoothed_ratios[last, first]) * is_filled,
            np.log(phonotactics.class_ratios[classes[penultimate], classes[last], classes[first]])
            * is_filled,
            np.log(phonotactics.vowel_ratios[last_vowels, vowels]) * (vowels != GAP),
            scale_counts(phonotactics.bigram_counts[last, first]),
            scale_counts(phonotactics.count_trigrams(penultimate, last, first)),
            scale_counts(phonotactics.bigram_counts[penultimate, last]),
            *(np.log(lookahead[sites, new_last]) for lookahead in self.lookaheads),
            np.log(self.class_lookahead[sites, classes[new_penultimate], classes[new_last]]),
            first == last,
            vowels == last_vowels,
            classes[first] == classes[last],
            last == WORD_EDGE,
            last_vowels == WORD_EDGE,
            was_empty,
            table.lengths[previous] > 1,
            (self.evidence.priors[previous_sites] * was_chosen).sum(1, keepdims=True),
            (prefixes.agreements * is_present).max(1, keepdims=True) / 2,
            repetition_scores,
            repetition_scores * (candidates == repeated),
            *votes,
        )

    def _shift_segments(self, prefixes: Prefixes, reflexes: NDArray[np.intp]) -> _LastSegments:
        """Return the last two segments after appending `reflexes`: (hypothesis, candidate)."""
        lengths = self.table.lengths[reflexes]
        last = prefixes.last_segments[:, None]
        kept = np.where(lengths == 1, last, prefixes.penultimate_segments[:, None])
        return _LastSegments(
            np.where(lengths > 1, self.table.penultimate_segments[reflexes], kept),
            np.where(lengths > 0, self.table.last_segments[reflexes], last),
        )


def _count_tuples(indices: tuple[NDArray, ...], shape: tuple[int, ...]) -> Features:
    counts = np.bincount(np.ravel_multi_index(indices, shape), minlength=np.prod(shape))
    return counts.reshape(shape).astype(np.float32)


def _compute_ratios(counts: Features) -> Features:
    """Divide the counts by those expected under independence, with a pseudocount of 0.5."""
    expected_counts = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    return (counts + 0.5) / (expected_counts + 0.5)
