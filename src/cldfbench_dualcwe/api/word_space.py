"""`WordSpace`: a run's encoder and word vectors, for use from Python."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..pipeline.loading import open_run
from ..readers.locators import find_catalog
from ..run import Run
from ..wordlist.clts import load_transcription_system
from ..wordlist.index import build_concept_index
from ..wordlist.limits import MAX_WORD_LENGTH
from ..wordlist.transcription import Transcriber, Transcription
from ..wordlist.words import Words

type Segments = str | Sequence[str]  # "h a n t", or ["h", "a", "n", "t"]


class Neighbour(NamedTuple):
    """A form of the run, with the cosine between it and a query word."""

    form_id: str
    language: str
    concept: str
    segments: str
    similarity: float


class WordSpace:
    """Embeds any segmented words, and finds the nearest words of the run.

    Args:
        run: A run, or its directory. Its recipe must have word vectors.
        clts: A CLTS clone, for segments that do not occur in the run.
        device: "auto", "cpu", "cuda" or "cuda:N".

    >>> space = WordSpace("Germanic-dualcwe")
    >>> space.embed(["h a n t", "h æ n d"]).shape
    (2, 64)
    >>> space.nearest_words("h a n t", 1)[0].concept
    'hand'
    """

    def __init__(
        self, run: Run | str | Path, clts: str | Path | None = None, device: str = "auto"
    ) -> None:
        self.run = open_run(run)
        self.device = device
        self._encoder = self.run.method.get_word_encoder()
        system = load_transcription_system(find_catalog("clts", clts))
        self._transcriber = Transcriber(system, self.run.segment_features)

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        """The unit vectors of the run's forms, as `embed` would compute them."""
        return self._encoder.to_unit_vectors(self._encoder.vectors)

    def embed(self, words: Sequence[Segments], concept: str | None = None) -> NDArray[np.float32]:
        """Compute the vectors of words.

        Args:
            words: Each word is a string of space-separated segments, or a list of segments.
            concept: The words' meaning. Only a recipe with concept embeddings requires it.

        Returns:
            Unit vectors of shape (len(words), width).
        """
        if isinstance(words, str) or not len(words):
            raise UserError('`words` must be a non-empty list of words, such as ["h a n t"].')
        if concept is None and self.run.recipe.concept_embedding:
            raise UserError(
                f"`concept` is required: the recipe {self.run.recipe.name} embeds words with "
                "their concept."
            )
        transcription = self._transcribe_words(words)
        concept_index = 0 if concept is None else self._resolve_concept(concept)[0]
        wordlist = self.run.wordlist
        query = Words(
            sequences=transcription.sequences,
            language_indices=np.zeros(len(words), np.int32),
            concept_indices=np.full(len(words), concept_index, np.int32),
            form_indices=np.arange(len(words)),
            graphemes=transcription.graphemes,
            features=transcription.features,
            language_count=len(wordlist.languages),
            concept_count=len(wordlist.concepts),
        )
        return self._encoder.to_unit_vectors(self._encoder.embed_words(query, self.device))

    def nearest_words(
        self, word: Segments, count: int = 10, concept: str | None = None
    ) -> list[Neighbour]:
        """Find the run's forms that are most similar to a word.

        Args:
            word: A string of space-separated segments, or a list of segments.
            count: The maximum number of forms to return.
            concept: Search only the forms for this concept.

        Returns:
            The forms with their cosines, highest first.
        """
        wordlist = self.run.wordlist
        forms = wordlist.forms
        form_indices = np.arange(len(forms))
        if concept is not None:
            form_indices = np.flatnonzero(np.isin(forms.concept, self._resolve_concept(concept)))
        cosines = (self.vectors @ self.embed([word], concept)[0])[form_indices]
        nearest = np.argsort(-cosines, kind="stable")[:count]
        return [
            Neighbour(
                form_id=forms.id[form],
                language=wordlist.languages[forms.language[form]].id,
                concept=wordlist.concepts[forms.concept[form]].name,
                segments=forms.segments[form],
                similarity=float(cosine),
            )
            for form, cosine in zip(form_indices[nearest], cosines[nearest])
        ]

    def _transcribe_words(self, words: Sequence[Segments]) -> Transcription:
        """Transcribe `words`, and reject unknown segments and invalid lengths."""
        strings = [word if isinstance(word, str) else " ".join(word) for word in words]
        transcription = self._transcriber.transcribe_forms(strings)
        if transcription.unknown_counts:
            unknown = ", ".join(transcription.unknown_counts)
            raise UserError(f"Unknown sounds: {unknown}. Separate the segments with spaces.")
        for string, length in zip(strings, transcription.sequences.lengths):
            if not 0 < length <= MAX_WORD_LENGTH:
                raise UserError(
                    f"A word needs 1 to {MAX_WORD_LENGTH} segments, but {string!r} has {length}."
                )
        return transcription

    def _resolve_concept(self, concept: str) -> list[int]:
        """Return the indices of the run's concepts that match the name or ID `concept`."""
        concept_indices = build_concept_index(self.run.wordlist).find_matches(concept)
        if not concept_indices:
            raise UserError(f"The run has no concept {concept!r}.")
        return concept_indices
