"""Word similarity: the comparer interface, cosines, and the closest synonyms of two slots."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..config.distances import SIMILARITY_PARAMETERS, DistanceParameters
from ..util.arrays import Matrix, split_indices_by_group
from ..util.jit import compile_kernel
from .slots import SlotIndex
from .vectors import CHUNK_SIZE, normalize_rows, sum_rows_by_label

type WordSelector = slice | NDArray[np.integer]

MAX_WORD_PAIRS_PER_BATCH = 500_000
MAX_ENUMERATED_WORD_PAIRS = 2000  # two slots with more word pairs are compared as a block


class WordComparer(Protocol):
    """Computes word similarities, which are at most 1."""

    def compare_block(self, rows: WordSelector, columns: WordSelector) -> NDArray[np.float32]:
        """Compute the similarity of every word in `rows` with every word in `columns`."""

    def compare_pairs(
        self, first_words: NDArray[np.integer], second_words: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Compute the similarity of `first_words[i]` and `second_words[i]` for each i."""

    def select_words(self, word_indices: NDArray[np.integer]) -> WordComparer:
        """Return a comparer whose word i is this one's word `word_indices[i]`."""


@dataclass(frozen=True)
class CosineComparer:
    """Compares words by the cosine of their vectors."""

    vectors: NDArray[np.float32]  # unit vectors of shape (word_count, width)

    def compare_block(self, rows: WordSelector, columns: WordSelector) -> NDArray[np.float32]:
        return self.vectors[rows] @ self.vectors[columns].T

    def compare_pairs(
        self, first_words: NDArray[np.integer], second_words: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        cosines = np.empty(len(first_words), np.float32)
        _compute_dot_products(
            self.vectors, first_words.astype(np.int64), second_words.astype(np.int64), cosines
        )
        return cosines

    def select_words(self, word_indices: NDArray[np.integer]) -> CosineComparer:
        return CosineComparer(self.vectors[word_indices])


@compile_kernel(can_allocate=False, fastmath=True)
def _compute_dot_products(
    vectors: Matrix[np.float32],
    first_words: NDArray[np.int64],
    second_words: NDArray[np.int64],
    products: NDArray[np.float32],
) -> None:
    for pair in range(len(first_words)):
        total = np.float32(0)
        for k in range(vectors.shape[1]):
            total += vectors[first_words[pair], k] * vectors[second_words[pair], k]
        products[pair] = total


@dataclass(frozen=True)
class ComparableWords:
    """Words with their slots and a comparer."""

    slots: SlotIndex
    comparer: WordComparer
    form_indices: NDArray[np.integer]  # each word's row in the wordlist's forms

    @property
    def vectors(self) -> NDArray[np.float32]:
        """The word vectors, which only a `CosineComparer` has."""
        assert isinstance(self.comparer, CosineComparer)
        return self.comparer.vectors

    def select_languages(self, language_indices: NDArray[np.integer]) -> ComparableWords:
        """Select the words of some languages. Language `language_indices[i]` gets the index i."""
        if np.array_equal(language_indices, np.arange(self.slots.language_count)):
            return self
        table = self.slots.slot_table[language_indices].T
        slot_concepts, slot_languages = np.nonzero(table >= 0)
        selected = self.slots.gather_words(table[slot_concepts, slot_languages])
        slots = SlotIndex(
            language_indices=slot_languages.astype(np.int32),
            concept_indices=slot_concepts,
            word_offsets=selected.offsets,
            language_count=len(language_indices),
            concept_count=self.slots.concept_count,
        )
        return ComparableWords(
            slots=slots,
            comparer=self.comparer.select_words(selected.word_indices),
            form_indices=self.form_indices[selected.word_indices],
        )

    def average_synonyms(self) -> ComparableWords:
        """Replace the synonyms of each slot by the unit vector of their mean.

        Its cosines with unrelated words have the same variance for any number of synonyms.
        This overwrites `self.vectors`, since a second array would set the peak memory.
        """
        slots = self.slots
        vectors = self.vectors
        for start in range(0, len(slots), CHUNK_SIZE):
            word_counts = slots.word_counts[start : start + CHUNK_SIZE]
            slot_count = len(word_counts)
            stop = start + slot_count
            word_vectors = vectors[slots.word_offsets[start] : slots.word_offsets[stop]]
            word_slots = np.repeat(np.arange(slot_count), word_counts)
            sums = sum_rows_by_label(word_vectors, word_slots, slot_count)
            vectors[start:stop] = normalize_rows(sums)
        return ComparableWords(
            slots=slots.collapse_synonyms(),
            comparer=CosineComparer(vectors[: len(slots)]),
            form_indices=self.form_indices[slots.word_offsets[:-1]],
        )


def resolve_synonyms(words: ComparableWords, parameters: DistanceParameters) -> ComparableWords:
    """Average the synonyms if `parameters` say so, which overwrites the vectors of `words`."""
    return words.average_synonyms() if parameters.averages_synonyms else words


class ClosestSynonyms(NamedTuple):
    """The most similar pair of words for each pair of slots."""

    word_indices: NDArray[np.int64]  # (2, pair_count)
    similarities: NDArray[np.float32]  # (pair_count,)


def find_closest_synonyms(
    slots: SlotIndex,
    comparer: WordComparer,
    first_slots: NDArray[np.integer],
    second_slots: NDArray[np.integer],
) -> ClosestSynonyms:
    """Find the most similar words of `first_slots[i]` and `second_slots[i]` for each i."""
    # Most slots have one word, so only the others are enumerated.
    word_indices = np.stack([slots.word_offsets[first_slots], slots.word_offsets[second_slots]])
    similarities = comparer.compare_pairs(*word_indices)
    word_pair_counts = slots.word_counts[first_slots] * slots.word_counts[second_slots]

    for pair in np.flatnonzero(word_pair_counts > MAX_ENUMERATED_WORD_PAIRS):
        match = _find_closest_in_blocks(slots, comparer, first_slots[pair], second_slots[pair])
        word_indices[:, pair] = match.first_word, match.second_word
        similarities[pair] = match.similarity

    small_pairs = np.flatnonzero(
        (word_pair_counts > 1) & (word_pair_counts <= MAX_ENUMERATED_WORD_PAIRS)
    )
    for batch in split_indices_by_group(
        np.cumsum(word_pair_counts[small_pairs]) // MAX_WORD_PAIRS_PER_BATCH
    ):
        pairs = small_pairs[batch]
        word_indices[:, pairs], similarities[pairs] = _find_closest_by_enumeration(
            slots, comparer, first_slots[pairs], second_slots[pairs]
        )
    return ClosestSynonyms(word_indices=word_indices, similarities=similarities)


class _WordMatch(NamedTuple):
    first_word: int
    second_word: int
    similarity: float


def _find_closest_in_blocks(
    slots: SlotIndex, comparer: WordComparer, first_slot: int, second_slot: int
) -> _WordMatch:
    """Compare two slots with many synonyms, in blocks of bounded size."""
    first_start, first_stop = slots.word_offsets[first_slot : first_slot + 2]
    columns = slice(slots.word_offsets[second_slot], slots.word_offsets[second_slot + 1])
    rows_per_block = MAX_WORD_PAIRS_PER_BATCH // slots.word_counts[second_slot] + 1
    matches = []
    for start in range(first_start, first_stop, rows_per_block):
        rows = slice(start, min(start + rows_per_block, first_stop))
        block = comparer.compare_block(rows, columns)
        row, column = divmod(int(block.argmax()), block.shape[1])
        matches.append(_WordMatch(start + row, columns.start + column, block[row, column]))
    return max(matches, key=lambda match: match.similarity)


def _find_closest_by_enumeration(
    slots: SlotIndex,
    comparer: WordComparer,
    first_slots: NDArray[np.integer],
    second_slots: NDArray[np.integer],
) -> ClosestSynonyms:
    """Enumerate all word pairs of each pair of slots, and select the first maximum."""
    first_words, first_offsets = slots.gather_words(first_slots)
    second_words, second_offsets = slots.gather_words(
        np.repeat(second_slots, np.diff(first_offsets))
    )
    first_words = np.repeat(first_words, np.diff(second_offsets))
    pair_offsets = second_offsets[first_offsets]

    similarities = comparer.compare_pairs(first_words, second_words)
    maxima = np.maximum.reduceat(similarities, pair_offsets[:-1])
    maximum_indices = np.flatnonzero(similarities == np.repeat(maxima, np.diff(pair_offsets)))
    closest = maximum_indices[np.searchsorted(maximum_indices, pair_offsets[:-1])]
    return ClosestSynonyms(
        word_indices=np.stack([first_words[closest], second_words[closest]]), similarities=maxima
    )


def sample_null_similarities(slots: SlotIndex, comparer: WordComparer) -> NDArray[np.float32]:
    """Sample the null distribution: the similarities of random slots of different concepts."""
    # Synonyms raise the cost of each pair of slots, so fewer pairs are drawn.
    word_count = slots.word_offsets[-1]
    pair_count = SIMILARITY_PARAMETERS.null_pair_count * len(slots) // word_count
    first_slots, second_slots = np.random.default_rng(0).integers(len(slots), size=(2, pair_count))
    is_null = slots.concept_indices[first_slots] != slots.concept_indices[second_slots]
    closest = find_closest_synonyms(slots, comparer, first_slots[is_null], second_slots[is_null])
    return closest.similarities if len(closest.similarities) else np.zeros(1, np.float32)
