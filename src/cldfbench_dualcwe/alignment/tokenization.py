"""Tokenization of segmented transcriptions, with the kind and the features of each segment."""

from collections.abc import Sequence

import numpy as np

from ..util.sequences import Sequences
from ..util.string_column import StringColumn
from ..util.tokenization import tokenize_strings
from ..wordlist.segments import FEATURE_COUNT, normalize_segment, split_graphemes
from ..wordlist.transcription import Transcriber
from .tokens import MARKERS, SegmentKind, Tokens

SYLLABIC_FEATURE_INDEX = 1


def tokenize_transcriptions(transcriptions: Sequence[str], transcriber: Transcriber) -> Tokens:
    """Tokenize strings of space-separated segments, which may contain the `MARKERS`."""
    sequences, token_names = tokenize_strings(StringColumn.from_strings(transcriptions), MARKERS)
    return create_tokens(sequences, token_names, transcriber)


def create_tokens(
    sequences: Sequences, token_names: Sequence[str], transcriber: Transcriber
) -> Tokens:
    """Find the segment, kind and features of each of `token_names`, which start with `MARKERS`.

    A segment takes the features of its first known grapheme. An unknown one is a consonant.
    """
    normalized_tokens = [normalize_segment(name) for name in token_names]
    segment_names = [*MARKERS, *sorted(set(normalized_tokens) - set(MARKERS))]
    index_by_name = {name: index for index, name in enumerate(segment_names)}

    kinds = np.full(len(segment_names), SegmentKind.MARKER)
    features = np.zeros((len(segment_names), FEATURE_COUNT), np.int8)
    for index, name in enumerate(segment_names):
        # The feature vector of a tone is empty, and that of an unknown grapheme is None.
        vectors = [
            transcriber.get_features(part)
            for grapheme in split_graphemes(name)
            for part in transcriber.split_unknown_grapheme(grapheme)
        ]
        if vector := next(filter(None, vectors), None):
            features[index] = vector
            is_syllabic = vector[SYLLABIC_FEATURE_INDEX] > 0
            kinds[index] = SegmentKind.VOWEL if is_syllabic else SegmentKind.CONSONANT
        elif vectors:
            kinds[index] = SegmentKind.TONE if () in vectors else SegmentKind.CONSONANT
    return Tokens(
        sequences=sequences,
        token_names=np.array(token_names, object),
        token_segments=np.array([index_by_name[name] for name in normalized_tokens], np.int32),
        segment_names=np.array(segment_names, object),
        segment_kinds=kinds,
        segment_features=features,
    )
