"""Conversion of segment strings to integer sequences with a feature matrix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ..util.sequences import Sequences
from ..util.string_column import StringColumn
from ..util.tokenization import Tokenization, tokenize_strings
from .clts import TranscriptionSystem
from .identifiers import normalize_nfc
from .model import renumber_indices
from .respelling import RESPELLING_REASON, SymbolChange
from .segments import FEATURE_COUNT, LENGTH_DOT, FeatureVector, split_graphemes, split_letters

MAX_SPLIT_LENGTH = 40  # in characters; a longer unknown grapheme is not split


@dataclass(frozen=True)
class Transcription:
    sequences: Sequences  # indices into `graphemes`, without markers, tones and unknown graphemes
    graphemes: tuple[str, ...]
    features: NDArray[np.int8]  # shape (grapheme_count, FEATURE_COUNT)
    unknown_counts: dict[str, int]  # the number of forms with each unknown grapheme
    inexact_counts: dict[str, int]  # the same for graphemes known only with fewer diacritics
    change_counts: dict[SymbolChange, int]  # the same for segments that are not read literally

    def select_rows(self, rows: NDArray[np.integer]) -> Transcription:
        return replace(self, sequences=self.sequences.select_rows(rows))


class Transcriber:
    """Converts segment strings to a `Transcription`, looking up each distinct grapheme once."""

    def __init__(
        self, system: TranscriptionSystem, feature_cache: Mapping[str, FeatureVector] | None = None
    ) -> None:
        self.system = system
        self.feature_cache = dict(feature_cache or {})

    def get_features(self, grapheme: str) -> FeatureVector:
        if grapheme not in self.feature_cache:
            self.feature_cache[grapheme] = self.system.get_features(grapheme)
        return self.feature_cache[grapheme]

    def split_unknown_grapheme(self, grapheme: str) -> list[str]:
        """Split an unknown grapheme such as `bl` by greedy longest match against known ones.

        The grapheme stays whole if it is known, or if none of its parts has features. A known
        cluster is split if its features would omit a consonant.
        """
        is_known = self.get_features(grapheme) is not None
        if len(grapheme) > MAX_SPLIT_LENGTH or (
            is_known and not self.system.is_lossy_cluster(grapheme)
        ):
            return [grapheme]
        letters = split_letters(grapheme)
        parts = []
        while letters:
            match_lengths = (
                length
                for length in (3, 2)
                if self.system.is_single_sound("".join(letters[:length]))
            )
            letter_count = next(match_lengths, 1)
            parts.append("".join(letters[:letter_count]))
            letters = letters[letter_count:]
        return parts if any(self.get_features(part) for part in parts) else [grapheme]

    def transcribe_forms(self, segment_strings: Iterable[str]) -> Transcription:
        """Transcribe forms whose segments are separated by spaces."""
        tokenization = tokenize_strings(StringColumn.from_strings(segment_strings))
        return self.transcribe_tokens(tokenization.sequences, tokenization.vocabulary)

    def transcribe_tokens(self, token_sequences: Sequences, tokens: list[str]) -> Transcription:
        """Transcribe forms that are given as sequences of indices into `tokens`."""
        sequences, inventory = self._expand_tokens(token_sequences, tokens)
        vectors = [self.get_features(grapheme) for grapheme in inventory]
        is_inexact = [
            bool(vector) and not self.system.is_exact(grapheme)
            for grapheme, vector in zip(inventory, vectors)
        ]
        unknown_counts = _count_forms(sequences, [vector is None for vector in vectors])
        inexact_counts = _count_forms(sequences, is_inexact)
        names = list(map(normalize_nfc, inventory))
        reasons = list(map(self._describe_change, tokens))
        change_counts = _count_forms(token_sequences, list(map(bool, reasons)))

        has_features = np.array([bool(vector) for vector in vectors], bool)
        is_retained = has_features[sequences.values]
        features = np.array([vector for vector in vectors if vector], np.int8)
        return Transcription(
            sequences=Sequences.from_lengths(
                renumber_indices(sequences.values[is_retained], has_features),
                sequences.sum_per_sequence(is_retained),
            ),
            graphemes=tuple(grapheme for grapheme, vector in zip(inventory, vectors) if vector),
            features=features.reshape(-1, FEATURE_COUNT),
            unknown_counts={names[index]: count for index, count in unknown_counts.items()},
            inexact_counts={names[index]: count for index, count in inexact_counts.items()},
            change_counts={
                SymbolChange(tokens[index], reasons[index]): form_count
                for index, form_count in change_counts.items()
            },
        )

    def _describe_change(self, token: str) -> str:
        """Give the reason why a token is not read literally, or "" if it is."""
        graphemes = split_graphemes(token)
        if any(len(self.split_unknown_grapheme(grapheme)) > 1 for grapheme in graphemes):
            return "no single sound in CLTS, so read as several"
        if any(map(self.system.is_respelled, graphemes)):
            return RESPELLING_REASON
        if LENGTH_DOT.search(token):
            return "its raised dot is read as length"
        return "read as a glottal stop; write a tone as ⁷" if token == "7" else ""

    def _expand_tokens(self, token_sequences: Sequences, tokens: list[str]) -> Tokenization:
        """Replace each token with its graphemes, known or not. The new vocabulary is sorted."""
        graphemes_per_token = [
            list(chain.from_iterable(map(self.split_unknown_grapheme, split_graphemes(token))))
            for token in tokens
        ]
        all_graphemes = list(chain.from_iterable(graphemes_per_token))
        inventory = sorted(set(all_graphemes))
        index_by_grapheme = {grapheme: index for index, grapheme in enumerate(inventory)}
        token_expansions = Sequences.from_lengths(
            np.array([index_by_grapheme[grapheme] for grapheme in all_graphemes], np.int32),
            np.array([len(graphemes) for graphemes in graphemes_per_token], np.int32),
        )
        expanded = token_expansions.select_rows(token_sequences.values)
        form_lengths = token_sequences.sum_per_sequence(expanded.lengths)
        return Tokenization(
            sequences=Sequences.from_lengths(expanded.values, form_lengths), vocabulary=inventory
        )


def _count_forms(sequences: Sequences, is_selected: Sequence[bool]) -> dict[int, int]:
    """Count the sequences that contain each selected value, by value."""
    if not any(is_selected):
        return {}
    positions = np.flatnonzero(np.array(is_selected, bool)[sequences.values])
    form_indices = np.searchsorted(sequences.lengths.cumsum(), positions, side="right")
    values, _ = np.unique(np.stack([sequences.values[positions], form_indices]), axis=1)
    return {int(value): int(form_count) for value, form_count in zip(*np.unique_counts(values))}
