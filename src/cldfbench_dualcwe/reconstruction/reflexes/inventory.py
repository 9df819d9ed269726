"""The segments of a dataset, with phonetic features that include tones and tone marks."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ...alignment.tokenization import tokenize_transcriptions
from ...alignment.tokens import SegmentKind
from ...config.reflexes import ReflexParameters
from ...wordlist.segments import normalize_segment
from ...wordlist.transcription import Transcriber

# The gap and the morpheme boundary have the same indices as in `alignment.tokens`.
RESERVED_NAMES = ("-", "+", "#")
WORD_EDGE = 2
TONE_DIGITS = "⁰¹²³⁴⁵"
TONE_MARKS = "\u0301\u0300\u0304\u0302\u030c"  # acute, grave, macron, circumflex, caron

type Word = tuple[int, ...]  # segment indices


@dataclass(frozen=True)
class Inventory:
    """Segments as transcribed, beginning with the `RESERVED_NAMES`."""

    names: tuple[str, ...]
    kinds: NDArray[np.int64]  # (segment_count,), values of SegmentKind
    features: NDArray[np.float32]  # (segment_count, feature_count)
    similarities: NDArray[np.float32]  # (segment_count, segment_count), positive definite

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def encode_word(self, segments: Iterable[str]) -> Word:
        return tuple(self.index_by_name[name] for name in segments)

    def format_word(self, word: Word) -> str:
        return " ".join(self.names[index] for index in word)


def build_inventory(
    segment_names: Iterable[str], transcriber: Transcriber, parameters: ReflexParameters
) -> Inventory:
    """Build an inventory in order of first occurrence, so that appending names keeps indices."""
    names = tuple(dict.fromkeys([*RESERVED_NAMES, *segment_names]))
    tokens = tokenize_transcriptions(names, transcriber)
    segments = tokens.to_segments().values
    kinds = tokens.segment_kinds[segments]
    features = np.hstack(
        [
            tokens.segment_features[segments],
            [_compute_tone_features(normalize_segment(name)) for name in names],
            2 * (kinds == SegmentKind.TONE)[:, None],
            4 * np.eye(len(names), len(RESERVED_NAMES)),
        ],
        dtype=np.float32,
    )
    # Features range from -1 to 1, so one opposite feature has a Manhattan distance of 2.
    similarities = np.exp(-cdist(features, features, "cityblock") / 2 / parameters.feature_scale)
    similarities *= (1 - parameters.identity_weight) * (kinds[:, None] == kinds)
    np.fill_diagonal(similarities, 1)
    return Inventory(names, kinds, features, similarities.astype(np.float32))


def _compute_tone_features(name: str) -> list[float]:
    """Encode the first, middle and last pitch of a tone number, its length, and any tone marks."""
    pitches = [TONE_DIGITS.index(digit) - 3 for digit in name if digit in TONE_DIGITS]
    contour = [pitches[0], pitches[len(pitches) // 2], pitches[-1]] if pitches else [0, 0, 0]
    decomposed = unicodedata.normalize("NFD", name)
    return [*contour, len(pitches), *(2 * (mark in decomposed) for mark in TONE_MARKS)]
