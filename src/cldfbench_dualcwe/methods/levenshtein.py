"""The normalized Levenshtein distance (LDN) between words in ASJP sound classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from rapidfuzz import distance, process

from ..distances.comparers import ComparableWords, WordSelector
from ..distances.slots import index_word_slots
from ..wordlist.segments import get_asjp_class
from ..wordlist.words import Words
from .base import Method


class Levenshtein(Method):
    """A method without training."""

    def prepare_words(self, words: Words) -> ComparableWords:
        # Each sound class becomes one printable character.
        class_names = [get_asjp_class(grapheme) for grapheme in words.graphemes]
        code_points = np.unique(class_names, return_inverse=True)[1] + ord("!")
        sequences = words.sequences
        text = "".join(map(chr, code_points[sequences.values].tolist()))
        spans = zip(sequences.starts.tolist(), sequences.lengths.tolist())
        strings = np.array([text[start : start + length] for start, length in spans], object)
        return ComparableWords(
            slots=index_word_slots(words),
            comparer=LevenshteinComparer(strings),
            form_indices=words.form_indices,
        )


@dataclass(frozen=True)
class LevenshteinComparer:
    """Similarity is 1 minus the Levenshtein distance over the length of the longer word."""

    strings: NDArray[np.object_]

    def compare_block(self, rows: WordSelector, columns: WordSelector) -> NDArray[np.float32]:
        return process.cdist(
            self.strings[rows].tolist(),
            self.strings[columns].tolist(),
            scorer=distance.Levenshtein.normalized_similarity,
            dtype=np.float32,
        )

    def compare_pairs(
        self, first_words: NDArray[np.integer], second_words: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        return process.cpdist(
            self.strings[first_words].tolist(),
            self.strings[second_words].tolist(),
            scorer=distance.Levenshtein.normalized_similarity,
            dtype=np.float32,
        )

    def select_words(self, word_indices: NDArray[np.integer]) -> LevenshteinComparer:
        return LevenshteinComparer(self.strings[word_indices])
