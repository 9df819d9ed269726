"""The inputs that cognate detection and loan detection have in common."""

import hashlib
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..alignment.tokens import Tokens
from ..alignment.word_table import EmbeddedWords
from ..config.distances import DistanceParameters
from ..distances.comparers import CosineComparer
from ..distances.language_similarity import estimate_coarse_similarity
from ..distances.slots import SlotIndex, index_word_slots
from ..distances.vectors import CHUNK_SIZE
from ..methods.base import WordEncoder
from ..methods.pretrained import get_centered_encoder, is_centered_encoder
from ..run import MorphemeVectors, Run
from ..util.parallel import map_chunks
from ..util.string_column import encode_strings
from ..wordlist.transcription import Transcription
from ..wordlist.words import Words, build_words, sort_words
from .tokens import tokenize_forms
lazy from ..alignment.word_scores import ScoreCache


class EmbeddedMorphemes(NamedTuple):
    """The morphemes that have at least one known segment."""

    embedded_words: EmbeddedWords
    morpheme_indices: NDArray[np.intp]  # of each among the morphemes of all forms
    form_indices: NDArray[np.intp]


class _Morphemes(NamedTuple):
    """The morphemes with a known segment. `words.form_indices` indexes the other fields."""

    words: Words
    morpheme_indices: NDArray[np.intp]
    form_indices: NDArray[np.intp]
    is_in_compound: NDArray[np.bool_]
    tones: NDArray[np.int32]


class SearchInputs:
    """A run's words with centered vectors, and the similarity of its languages above chance.

    Each part is computed when it is first needed. With a `score_cache`, the searches that share
    these inputs also share the scores of the word pairs.
    """

    def __init__(self, run: Run, device: str, *, score_cache: ScoreCache | None = None) -> None:
        self.score_cache = score_cache
        self._run = run
        self._device = device
        self._transcriber = run.create_lexicon().transcriber
        self._parameters = DistanceParameters.from_recipe(run.recipe)

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize_forms(self._run)

    @cached_property
    def words(self) -> Words:
        return build_words(self._run.wordlist, self._transcribe_tokens(self.tokens))

    @cached_property
    def _encoder(self) -> WordEncoder:
        return get_centered_encoder(self._run.method, self.words, self._device)

    @cached_property
    def embedded_words(self) -> EmbeddedWords:
        tones = self.tokens.find_first_tones()
        return self._attach_vectors(self.words, vectors=self._encoder.vectors, tones=tones)

    @cached_property
    def slots(self) -> SlotIndex:
        return index_word_slots(self.words)

    def select_similarity(
        self, languages: NDArray[np.integer] | slice = slice(None)
    ) -> NDArray[np.floating]:
        """Return the square matrix of the similarity above chance of `languages`."""
        pairs = languages if isinstance(languages, slice) else np.ix_(languages, languages)
        if self._parameters.is_above_chance:
            return self._run.distance_result.scoring.to_similarity(self._run.distances[pairs])
        return self._core_similarity[pairs]

    @cached_property
    def _core_similarity(self) -> NDArray[np.floating]:
        is_core_concept = self.slots.select_core_concepts(
            self._parameters.core_word_count, self._parameters.min_core_concept_count
        )
        return self.compute_similarity(is_core_concept)

    def compute_similarity(self, concept_mask: NDArray[np.bool_]) -> NDArray[np.floating]:
        """Compute the square matrix of language similarities over the selected concepts."""
        comparer = CosineComparer(self.embedded_words.vectors)
        return estimate_coarse_similarity(self.slots, comparer, concept_mask, self._parameters)

    def to_form_order[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        """Reorder one value per word into the order of the wordlist's forms."""
        ordered = np.empty_like(values)
        ordered[self.words.form_indices] = values
        return ordered

    def embed_morphemes(self) -> EmbeddedMorphemes:
        """Embed each morpheme as if it were a word for its form's concept."""
        morphemes = self._split_morphemes()
        # A form of one morpheme already has its vector.
        vectors = self._encoder.vectors.take(morphemes.form_indices, 0)
        vectors[morphemes.is_in_compound] = self._embed_compound_parts(morphemes)
        sort_order = morphemes.words.form_indices
        return EmbeddedMorphemes(
            embedded_words=self._attach_vectors(
                morphemes.words, vectors=vectors, tones=morphemes.tones
            ),
            morpheme_indices=morphemes.morpheme_indices[sort_order],
            form_indices=morphemes.form_indices[sort_order],
        )

    def prepare_morpheme_vectors(self) -> MorphemeVectors | None:
        """Compute what `embed_morphemes` needs of the run's own encoder, if it needs anything."""
        if not is_centered_encoder(self._run.method) or self.tokens.count_morphemes().max() <= 1:
            return None
        return MorphemeVectors(
            vectors=self._embed_compound_parts(self._split_morphemes()),
            input_digest=self._compute_input_digest(),
        )

    def _split_morphemes(self) -> _Morphemes:
        forms = self._run.wordlist.forms
        morpheme_counts = self.tokens.count_morphemes()
        morpheme_tokens = self.tokens.split_morphemes()
        transcription = self._transcribe_tokens(morpheme_tokens)
        known_indices = np.flatnonzero(transcription.sequences.lengths)
        form_indices = np.repeat(np.arange(len(forms)), morpheme_counts)[known_indices]
        return _Morphemes(
            words=sort_words(
                transcription.select_rows(known_indices),
                language_indices=forms.language[form_indices],
                concept_indices=forms.concept[form_indices],
                shape=self._run.wordlist.shape,
            ),
            morpheme_indices=known_indices,
            form_indices=form_indices,
            is_in_compound=morpheme_counts[form_indices] > 1,
            tones=morpheme_tokens.find_first_tones()[known_indices],
        )

    def _embed_compound_parts(self, morphemes: _Morphemes) -> NDArray[np.float16]:
        stored = self._run.morpheme_vectors
        if stored and np.array_equal(stored.input_digest, self._compute_input_digest()):
            return stored.vectors
        rows = np.flatnonzero(morphemes.is_in_compound[morphemes.words.form_indices])
        return self._encoder.embed_words(morphemes.words.select_rows(rows), self._device)

    def _compute_input_digest(self) -> NDArray[np.uint8]:
        """Hash the segments, and the forms' vectors, which change with the encoder's weights."""
        digest = hashlib.sha256(encode_strings(self._run.wordlist.forms.segments))
        digest.update(self._encoder.vectors.tobytes())
        return np.frombuffer(digest.digest(), np.uint8)

    def _transcribe_tokens(self, tokens: Tokens) -> Transcription:
        return self._transcriber.transcribe_tokens(tokens.sequences, tokens.token_names.tolist())

    def _attach_vectors(
        self, words: Words, *, vectors: NDArray[np.floating], tones: NDArray[np.int32]
    ) -> EmbeddedWords:
        """Combine `words` with `vectors` and `tones`, which `words.form_indices` indexes."""
        sequences, features = words.sequences.merge_equal_features(words.features)
        unit_vectors = np.empty((len(words), vectors.shape[1]), np.float32)

        def convert_chunk(chunk: slice) -> None:
            unit_vectors[chunk] = self._encoder.to_unit_vectors(
                vectors.take(words.form_indices[chunk], 0), words.language_indices[chunk]
            )

        map_chunks(convert_chunk, len(words), CHUNK_SIZE)
        return EmbeddedWords(
            segments=sequences.values,
            starts=sequences.starts,
            lengths=sequences.lengths,
            features=features,
            vectors=unit_vectors,
            language_indices=words.language_indices,
            concept_indices=words.concept_indices,
            tones=tones[words.form_indices],
            annotated_labels=np.zeros(len(words), np.int64),
            annotation_sources=np.zeros(words.language_count, np.int64),
        )
