"""Tokenized words, including their tones, morpheme boundaries and unknown segments."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..util.sequences import Sequences

# EDICTOR encloses the columns that are excluded from comparison in brackets.
MARKERS = ("-", "+", "(", ")")
GAP, BOUNDARY, OPENING_BRACKET, CLOSING_BRACKET = range(len(MARKERS))


class SegmentKind(IntEnum):
    CONSONANT = 0
    VOWEL = 1
    TONE = 2
    MARKER = 3


@dataclass(frozen=True)
class Tokens:
    """Words as sequences of token indices.

    A token is a string as transcribed, and its segment is what it denotes: the tokens `a/b` and
    `b` have the same segment. The first tokens and the first segments are the `MARKERS`.
    """

    sequences: Sequences
    token_names: NDArray[np.object_]  # (token_count,)
    token_segments: NDArray[np.int32]  # (token_count,)
    segment_names: NDArray[np.object_]  # (segment_count,)
    segment_kinds: NDArray[np.int64]  # (segment_count,), values of SegmentKind
    segment_features: NDArray[np.int8]  # (segment_count, feature_count)

    def to_segments(self) -> Sequences:
        """Convert the words to sequences of segment indices."""
        return replace(self.sequences, values=self.token_segments[self.sequences.values])

    def format_rows(self) -> list[str]:
        """Format each word as its tokens, separated by spaces."""
        return self.sequences.format_strings(self.token_names)

    def find_first_tones(self) -> NDArray[np.int32]:
        """Find the segment index of each word's first tone, or 0 for a word without tones."""
        words = self.to_segments()
        tone_indices = np.flatnonzero(self.segment_kinds[words.values] == SegmentKind.TONE)
        word_indices, first_occurrences = np.unique(
            words.get_sequence_indices()[tone_indices], return_index=True
        )
        tones = np.zeros(len(words), np.int32)
        tones[word_indices] = words.values[tone_indices[first_occurrences]]
        return tones

    def count_morphemes(self) -> NDArray[np.int32]:
        """Count the morphemes of each word."""
        is_boundary = self.sequences.values == BOUNDARY
        return np.add.reduceat(is_boundary, self.sequences.starts, dtype=np.int32) + 1

    def compute_morpheme_indices(self) -> NDArray[np.intp]:
        """Compute the index of each token's morpheme among the morphemes of all words.

        A boundary belongs to the morpheme before it.
        """
        is_morpheme_start = np.append(False, self.sequences.values[:-1] == BOUNDARY)
        is_morpheme_start[self.sequences.starts] = True
        return np.cumsum(is_morpheme_start) - 1

    def split_morphemes(self) -> Tokens:
        """Split the words at their boundaries into one sequence per morpheme."""
        is_kept = self.sequences.values != BOUNDARY
        lengths = np.bincount(self.compute_morpheme_indices()[is_kept])
        morphemes = Sequences.from_lengths(self.sequences.values[is_kept], lengths)
        return replace(self, sequences=morphemes)
