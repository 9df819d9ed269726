"""Word similarity by a pair hidden Markov model, trained on the synonyms of similar languages."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..alignment.pair_hmm.forward import (
    StringTable,
    compute_block_odds,
    compute_pair_log_odds,
    intern_words,
)
from ..alignment.pair_hmm.model import SOUND_CLASSES, PairHMMModel
from ..alignment.pair_hmm.training import PairHMMTrainer, create_initial_model
from ..config.distances import DistanceParameters
from ..config.methods import METHOD_PARAMETERS
from ..config.recipe import Recipe
from ..distances.comparers import ComparableWords, WordSelector
from ..distances.language_similarity import compare_languages
from ..distances.scoring import MeanScoring
from ..distances.slots import index_word_slots
from ..util.sequences import Sequences
from ..wordlist.segments import get_asjp_class
from ..wordlist.words import Words
from .base import FitResult, Method, NamedArrays, RetainedMasks, TrainingOptions
from .levenshtein import Levenshtein

# The stored key for each field of `PairHMMModel`.
ARRAY_KEYS = {
    "match_emissions": "match",
    "gap_emissions": "gap",
    "transitions": "moves",
    "null_frequencies": "frequency",
    "regression": "regression",
}


@dataclass(frozen=True)
class PairHMM(Method):
    """The pHMM method of Jäger (2025)."""

    model: PairHMMModel

    @classmethod
    def fit_words(cls, recipe: Recipe, words: Words, options: TrainingOptions) -> FitResult[Self]:
        sequences = encode_sound_classes(words)
        initial_model = create_initial_model(sequences)
        untrained = FitResult(method=cls(recipe, initial_model), losses=[])
        if not recipe.hmm_steps:
            return untrained
        rng = np.random.default_rng(options.seed)
        positive_pairs = _sample_synonym_pairs(recipe, words, rng)
        if not positive_pairs.size:
            return untrained

        # The negative pairs have the same words, so that only the pairing tells the classes apart.
        first_words, second_words = positive_pairs
        pairs = np.hstack([positive_pairs, [first_words, rng.permutation(second_words)]])
        interned = intern_words(sequences.select_rows(pairs.ravel()))
        first_strings, second_strings = interned.string_indices.reshape(2, -1)
        trainer = PairHMMTrainer(
            initial_model=initial_model,
            strings=interned.strings,
            first_strings=first_strings,
            second_strings=second_strings,
            is_related=np.arange(pairs.shape[1]) < len(first_words),
        )
        trained = trainer.train_model(recipe.hmm_steps)
        return FitResult(method=cls(recipe, trained.model), losses=trained.losses)

    def refit_words(
        self, words: Words, retained: RetainedMasks, options: TrainingOptions
    ) -> FitResult[Self]:
        return self.fit_words(self.recipe, words, options)

    def prepare_words(self, words: Words) -> ComparableWords:
        strings, string_indices = intern_words(encode_sound_classes(words))
        all_strings = np.arange(len(strings.lengths))
        odds = self.model.compute_odds()
        self_log_odds = compute_pair_log_odds(strings, all_strings, all_strings, odds)
        comparer = PairHMMComparer(
            model=self.model,
            strings=strings,
            self_probabilities=self.model.predict_probability(self_log_odds).astype(np.float32),
            string_indices=string_indices,
        )
        return ComparableWords(
            slots=index_word_slots(words), comparer=comparer, form_indices=words.form_indices
        )

    def to_arrays(self) -> NamedArrays:
        return {key: getattr(self.model, field) for field, key in ARRAY_KEYS.items()}

    @classmethod
    def from_arrays(cls, recipe: Recipe, arrays: NamedArrays) -> Self:
        # Copies are writable; read-only arrays would make numba compile the kernels again.
        fields = {field: np.array(arrays[key]) for field, key in ARRAY_KEYS.items()}
        return cls(recipe, PairHMMModel(**fields))


def encode_sound_classes(words: Words) -> Sequences:
    """Convert the words' segments to indices into `SOUND_CLASSES`."""
    index_by_class = {name: index for index, name in enumerate(SOUND_CLASSES)}
    class_indices = [
        index_by_class.get(get_asjp_class(grapheme), index_by_class["?"])
        for grapheme in words.graphemes
    ]
    values = np.array(class_indices, np.int32)[words.sequences.values]
    return replace(words.sequences, values=values)


def _sample_synonym_pairs(
    recipe: Recipe, words: Words, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Sample words for one concept from languages with an LDN below `recipe.near_distance`.

    Returns word indices of shape (2, pair_count).
    """
    max_pair_count = METHOD_PARAMETERS.hmm_training_pair_count
    parameters = DistanceParameters.from_recipe(recipe)
    prepared = Levenshtein(recipe).prepare_words(words)
    slots = prepared.slots
    is_core = slots.select_core_concepts(
        parameters.core_word_count, parameters.min_core_concept_count
    )
    scoring = MeanScoring(is_core.astype(float))
    comparison = compare_languages(slots, prepared.comparer, scoring)
    is_near = scoring.to_distance(comparison.similarities) < recipe.near_distance
    is_near &= comparison.shared_concept_counts > 0
    language_pairs = rng.permutation(np.argwhere(np.triu(squareform(is_near))))[:max_pair_count]
    shared = slots.find_shared_slots(*language_pairs.T)
    slot_pairs = np.stack([shared.first_slots, shared.second_slots])
    sample = rng.permutation(slot_pairs.shape[1])[:max_pair_count]
    return slots.sample_words(slot_pairs[:, sample], rng)


@dataclass(frozen=True)
class PairHMMComparer:
    """Similarity is a pair's probability over the mean of each word's with itself, at most 1."""

    model: PairHMMModel
    strings: StringTable
    self_probabilities: NDArray[np.float32]  # by string
    string_indices: NDArray[np.intp]  # by word

    def compare_block(self, rows: WordSelector, columns: WordSelector) -> NDArray[np.float32]:
        row_strings, row_inverse = np.unique(self.string_indices[rows], return_inverse=True)
        column_strings, column_inverse = np.unique(
            self.string_indices[columns], return_inverse=True
        )
        odds = self.model.compute_odds()
        log_odds = np.log(compute_block_odds(self.strings, row_strings, column_strings, odds))
        similarities = self._to_similarities(log_odds, row_strings[:, None], column_strings)
        return similarities.take(row_inverse, axis=0).take(column_inverse, axis=1)

    def compare_pairs(
        self, first_words: NDArray[np.integer], second_words: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        first_strings = self.string_indices[first_words]
        second_strings = self.string_indices[second_words]
        odds = self.model.compute_odds()
        log_odds = compute_pair_log_odds(self.strings, first_strings, second_strings, odds)
        return self._to_similarities(log_odds, first_strings, second_strings)

    def select_words(self, word_indices: NDArray[np.integer]) -> PairHMMComparer:
        return replace(self, string_indices=self.string_indices[word_indices])

    def _to_similarities(
        self,
        log_odds: NDArray[np.float64],
        first_strings: NDArray[np.intp],
        second_strings: NDArray[np.intp],
    ) -> NDArray[np.float32]:
        probabilities = self.model.predict_probability(log_odds.astype(np.float32))
        self_sums = self.self_probabilities[first_strings] + self.self_probabilities[second_strings]
        return np.minimum(2 * probabilities / np.maximum(self_sums, 1e-6), 1)
