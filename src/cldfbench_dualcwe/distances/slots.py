"""An index of (language, concept) slots. A slot holds a word and its synonyms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..wordlist.words import Words


class SlotWords(NamedTuple):
    """The words of several slots. Slot i has `word_indices[offsets[i] : offsets[i + 1]]`."""

    word_indices: NDArray[np.intp]
    offsets: NDArray[np.intp]


class SharedSlots(NamedTuple):
    """One row for each concept that a pair of languages shares, sorted by pair."""

    pair_indices: NDArray[np.intp]
    concept_indices: NDArray[np.intp]
    first_slots: NDArray[np.int32]
    second_slots: NDArray[np.int32]


@dataclass(frozen=True)
class SlotIndex:
    """The attested slots, sorted by concept and then by language."""

    language_indices: NDArray[np.int32]  # (slot_count,)
    concept_indices: NDArray[np.integer]  # (slot_count,)
    word_offsets: NDArray[np.intp]  # slot i has the words word_offsets[i] to word_offsets[i + 1]
    language_count: int
    concept_count: int

    def __len__(self) -> int:
        return len(self.language_indices)

    @cached_property
    def word_counts(self) -> NDArray[np.intp]:
        """The number of synonyms in each slot."""
        return np.diff(self.word_offsets)

    @cached_property
    def concept_offsets(self) -> NDArray[np.intp]:
        """Concept k has the slots `concept_offsets[k]` to `concept_offsets[k + 1]`."""
        return np.searchsorted(self.concept_indices, np.arange(self.concept_count + 1))

    @cached_property
    def slot_table(self) -> NDArray[np.int32]:
        """Slot indices of shape (language_count, concept_count); -1 where there is no word."""
        table = np.full((self.language_count, self.concept_count), -1, np.int32)
        table[self.language_indices, self.concept_indices] = np.arange(len(self))
        return table

    @cached_property
    def is_attested(self) -> NDArray[np.bool_]:
        """A mask of shape (language_count, concept_count)."""
        return self.slot_table >= 0

    @property
    def coverage(self) -> NDArray[np.intp]:
        """The number of languages that attest each concept."""
        return np.diff(self.concept_offsets)

    def sort_concepts_by_coverage(self) -> NDArray[np.intp]:
        """Return all concept indices, best attested first."""
        return np.argsort(-self.coverage, kind="stable")

    def select_best_attested(
        self, min_concept_count: int, order: NDArray[np.intp] | None = None
    ) -> NDArray[np.bool_]:
        """Greedily select concepts until each language has `min_concept_count`, or all of its own.

        Concepts are tried in `order`, by default best attested first. Returns a concept mask.
        """
        if order is None:
            order = self.sort_concepts_by_coverage()
        is_selected = np.zeros(self.concept_count, bool)
        concept_counts = np.zeros(self.language_count, int)
        offsets = self.concept_offsets
        for concept in order:
            languages = self.language_indices[offsets[concept] : offsets[concept + 1]]
            concept_counts[languages] += 1
            is_selected[concept] = (concept_counts[languages] <= min_concept_count).any()
        return is_selected

    def select_core_concepts(
        self, max_word_count: int, min_concept_count: int
    ) -> NDArray[np.bool_]:
        """Select the best-attested concepts up to a total of `max_word_count` words.

        More are added until each language has `min_concept_count`. Returns a concept mask.
        """
        order = self.sort_concepts_by_coverage()
        word_counts = np.bincount(self.concept_indices, self.word_counts, self.concept_count)
        is_selected = self.select_best_attested(min_concept_count, order)
        is_selected[order[np.cumsum(word_counts[order]) <= max_word_count]] = True
        return is_selected

    def gather_words(self, slots: NDArray[np.integer]) -> SlotWords:
        """Concatenate the word indices of `slots`."""
        word_counts = self.word_counts[slots]
        offsets = np.append(0, np.cumsum(word_counts))
        shifts = self.word_offsets[slots] - offsets[:-1]
        word_indices = np.repeat(shifts, word_counts) + np.arange(offsets[-1])
        return SlotWords(word_indices=word_indices, offsets=offsets)

    def sample_words(
        self, slots: NDArray[np.integer], rng: np.random.Generator
    ) -> NDArray[np.intp]:
        """Draw one synonym from each of `slots`, which may have any shape."""
        return self.word_offsets[slots] + rng.integers(self.word_counts[slots])

    def find_shared_slots(
        self, first_languages: NDArray[np.integer], second_languages: NDArray[np.integer]
    ) -> SharedSlots:
        """Find the concepts attested in both languages of each pair.

        `first_languages` and `second_languages` are language indices of shape (pair_count,).
        """
        is_shared = self.is_attested[first_languages] & self.is_attested[second_languages]
        # NumPy finds the nonzero entries of a flat mask several times as fast.
        pair_indices, concept_indices = np.divmod(np.flatnonzero(is_shared), self.concept_count)
        return SharedSlots(
            pair_indices=pair_indices,
            concept_indices=concept_indices,
            first_slots=self.slot_table[first_languages[pair_indices], concept_indices],
            second_slots=self.slot_table[second_languages[pair_indices], concept_indices],
        )

    def collapse_synonyms(self) -> SlotIndex:
        """Return the same slots with exactly one word in each."""
        return replace(self, word_offsets=np.arange(len(self) + 1))


def build_slot_index(
    language_indices: NDArray[np.integer],
    concept_indices: NDArray[np.integer],
    *,
    language_count: int,
    concept_count: int,
) -> SlotIndex:
    """Index words that are sorted by concept and then by language.

    `language_indices` and `concept_indices` have shape (word_count,).
    """
    slot_keys = concept_indices.astype(np.int64) * language_count + language_indices
    first_words = np.flatnonzero(np.diff(slot_keys, prepend=-1))
    return SlotIndex(
        language_indices=language_indices[first_words].astype(np.int32),
        concept_indices=concept_indices[first_words],
        word_offsets=np.append(first_words, len(language_indices)),
        language_count=language_count,
        concept_count=concept_count,
    )


def index_word_slots(words: Words) -> SlotIndex:
    return build_slot_index(
        words.language_indices,
        words.concept_indices,
        language_count=words.language_count,
        concept_count=words.concept_count,
    )
