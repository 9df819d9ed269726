"""DualCWE: the cosines of word vectors. torch takes seconds to load, so it loads on first use."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..config.distances import DistanceParameters
from ..config.encoder import EncoderParameters
from ..config.methods import METHOD_PARAMETERS
from ..config.recipe import DEFAULT_RECIPE, Recipe
from ..distances.comparers import ComparableWords, CosineComparer
from ..distances.neighbors import sample_languages, sample_likely_cognates
from ..distances.slots import build_slot_index, index_word_slots
from ..distances.vectors import Centering, fit_centering, gather_as_float32, normalize_rows
from ..encoder import pretrained
from ..util.arrays import add_key_prefix, select_key_prefix
from ..wordlist.segments import get_asjp_class, hash_symbols
from ..wordlist.words import IndexPermutation, Lexicon, Words
from .base import FitResult, NamedArrays, RetainedMasks, TrainingOptions, WordEncoder
lazy from ..encoder.devices import choose_device
lazy from ..encoder.embedding import embed_sequences
lazy from ..encoder.training import build_model, estimate_operation_count, get_weights, train_model

LANGUAGE_EMBEDDING_KEY = "languages.weight"
CONCEPT_EMBEDDING_KEY = "encoder.concepts.weight"


@dataclass(frozen=True)
class DualCWE(WordEncoder):
    """A contrastively trained word encoder (Wientzek 2026)."""

    weights: NamedArrays  # the torch model's state dict
    centering: Centering | None  # None if the recipe scores by the plain mean, as the paper does

    @classmethod
    def fit_words(cls, recipe: Recipe, words: Words, options: TrainingOptions) -> FitResult[Self]:
        weights = pretrained.load_weights() if options.start == "shipped encoder" else {}
        return cls._fit_from_weights(recipe, words, options, weights)

    @classmethod
    def from_pretrained(cls, words: Words, device: str) -> Self:
        """Embed `words` with the pretrained encoder, without adapting it."""
        options = TrainingOptions(seed=0, device=device, start=None)
        weights = pretrained.load_weights()
        return cls._fit_from_weights(DEFAULT_RECIPE, words, options, weights).method

    def refit_words(
        self, words: Words, retained: RetainedMasks, options: TrainingOptions
    ) -> FitResult[Self]:
        weights = self._resize_embeddings(words, retained, options.seed)
        return self._fit_from_weights(self.recipe, words, options, weights)

    @classmethod
    def _fit_from_weights(
        cls, recipe: Recipe, words: Words, options: TrainingOptions, weights: NamedArrays
    ) -> FitResult[Self]:
        """Train from `weights`, unless `options.start` is None, and embed `words`."""
        losses: list[float] = []
        if options.start:
            weights, losses = _train_weights(recipe, words, options, weights)
        vectors = compute_word_vectors(recipe, weights, words, options.device)
        centering = None
        if recipe.scoring == "above_chance":
            centering = fit_centering(
                vectors, _get_wordlist_languages(words), by_language=recipe.language_centring
            )
        method = cls(
            recipe=recipe,
            vectors=vectors[words.form_indices.argsort()],
            weights=weights,
            centering=centering,
        )
        return FitResult(method=method, losses=losses)

    def extend_wordlist(
        self, lexicon: Lexicon, retained: RetainedMasks, options: TrainingOptions
    ) -> Self:
        first_new_form = retained.form_mask.sum()
        new_forms = np.arange(first_new_form, len(lexicon.wordlist.forms))
        words = lexicon.transcribe_words(new_forms)
        resized = replace(self, weights=self._resize_embeddings(words, retained, options.seed))
        new_vectors = resized.embed_words(words, options.device)
        centering = self.centering
        if centering:
            words = lexicon.build_untranscribed_words(new_forms)
            retained_means = centering.language_means[retained.language_mask]
            centering = replace(centering, language_means=retained_means).add_languages(
                new_vectors[words.form_indices - first_new_form],
                words.language_indices,
                by_language=self.recipe.language_centring,
            )
        vectors = np.vstack([self.vectors[retained.form_mask], new_vectors])
        return replace(resized, vectors=vectors, centering=centering)

    def _resize_embeddings(self, words: Words, retained: RetainedMasks, seed: int) -> NamedArrays:
        """Return weights with embeddings for the languages and concepts of an extended wordlist."""
        if not (self.recipe.concept_embedding or self.recipe.language_loss):
            return self.weights
        retained_weights = {
            key: values[retained.language_mask] if key == LANGUAGE_EMBEDDING_KEY else values
            for key, values in self.weights.items()
        }
        model = build_model(
            EncoderParameters.from_recipe(self.recipe),
            language_count=words.language_count,
            concept_count=words.concept_count,
            seed=seed,
            weights=retained_weights,
        )
        return get_weights(model)

    def prepare_words(self, words: Words) -> ComparableWords:
        vectors = gather_as_float32(self.vectors, words.form_indices)
        prepared = ComparableWords(
            slots=index_word_slots(words),
            comparer=CosineComparer(vectors),
            form_indices=words.form_indices,
        )
        if self.centering:
            self.centering.center_vectors(vectors, _get_wordlist_languages(words))
        elif self.recipe.synonyms == "mean":
            return prepared.average_synonyms()  # the paper's equation 1 averages before normalizing
        else:
            normalize_rows(vectors)
        return prepared

    def prepare_forms(self, lexicon: Lexicon, form_indices: NDArray[np.intp]) -> ComparableWords:
        return self.prepare_words(lexicon.build_untranscribed_words(form_indices))

    def get_pretrained_vectors(self) -> NDArray[np.float16] | None:
        is_pretrained = all(
            key in self.weights and np.array_equal(self.weights[key], values)
            for key, values in pretrained.load_weights().items()
        )
        return self.vectors if is_pretrained else None

    def to_arrays(self) -> NamedArrays:
        arrays = {"vectors": self.vectors} | add_key_prefix("weights", self.weights)
        if self.centering:
            arrays["centring.centre"] = self.centering.center
            arrays["centring.language_means"] = self.centering.language_means
        return arrays

    @classmethod
    def from_arrays(cls, recipe: Recipe, arrays: NamedArrays) -> Self:
        centering = None
        if "centring.centre" in arrays:
            centering = Centering(
                center=arrays["centring.centre"], language_means=arrays["centring.language_means"]
            )
        return cls(
            recipe=recipe,
            vectors=arrays["vectors"],
            weights=select_key_prefix("weights", arrays),
            centering=centering,
        )

    def embed_words(self, words: Words, device: str) -> NDArray[np.float16]:
        vectors = compute_word_vectors(self.recipe, self.weights, words, device)
        return vectors[words.form_indices.argsort()]

    def to_unit_vectors(
        self, vectors: NDArray[np.floating], language_indices: NDArray[np.integer] | None = None
    ) -> NDArray[np.float32]:
        converted = vectors.astype(np.float32)
        if not self.centering:
            return normalize_rows(converted)
        if language_indices is not None:
            return self.centering.center_vectors(converted, language_indices)
        converted -= self.centering.center
        return normalize_rows(converted)


def compute_word_vectors(
    recipe: Recipe, weights: NamedArrays, words: Words, device: str
) -> NDArray[np.float16]:
    """Embed `words`, in their own order, with the encoder that has `weights`."""
    if not len(words):
        return np.zeros((0, recipe.width), np.float16)
    model = build_model(
        EncoderParameters.from_recipe(recipe),
        language_count=0,
        concept_count=words.concept_count,
        seed=0,
        weights={key: values for key, values in weights.items() if key.startswith("encoder.")},
    )
    operation_count = len(words.sequences.values) * recipe.width**2
    encoder = model.encoder.to(choose_device(device, operation_count))
    features = _select_input_features(words, recipe).features
    concept_indices = words.wordlist_indices.concepts[words.concept_indices]
    return embed_sequences(encoder, words.sequences, features, concept_indices)


class _TrainedWeights(NamedTuple):
    weights: NamedArrays
    losses: list[float]


def _train_weights(
    recipe: Recipe, words: Words, options: TrainingOptions, weights: NamedArrays
) -> _TrainedWeights:
    """Train the encoder. Both sets of weights have their embeddings in the wordlist's order."""
    model = build_model(
        EncoderParameters.from_recipe(recipe),
        language_count=words.language_count,
        concept_count=words.concept_count,
        seed=options.seed,
        weights=_permute_embeddings(weights, words.wordlist_indices),
    )
    # A recipe that counts steps instead of epochs would see only part of a large dataset anyway.
    if not (recipe.epochs or recipe.concept_embedding):
        words = _select_training_words(words, DistanceParameters.from_recipe(recipe), options)
    initial_weights = options.start or "scratch"
    operation_count = estimate_operation_count(model.hyperparameters, words, initial_weights)
    losses = train_model(
        model,
        _select_input_features(words, recipe),
        partial(_find_positive_pairs, recipe),
        seed=options.seed,
        device=choose_device(options.device, operation_count),
        initial_weights=initial_weights,
        checkpoint_stem=options.checkpoint_stem,
    )
    inverse_permutation = words.wordlist_indices.invert_permutation()
    return _TrainedWeights(
        weights=_permute_embeddings(get_weights(model), inverse_permutation),
        losses=[round(loss, 4) for loss in losses],
    )


def _select_training_words(
    words: Words, parameters: DistanceParameters, options: TrainingOptions
) -> Words:
    """Select the core concepts and, to adapt the pretrained encoder, a sample of the languages."""
    is_core = index_word_slots(words).select_core_concepts(
        parameters.core_word_count, parameters.min_core_concept_count
    )
    is_selected = is_core[words.concept_indices]
    if options.start == "shipped encoder":
        languages = sample_languages(
            words.language_count, METHOD_PARAMETERS.max_adaptation_language_count, options.seed
        )
        is_selected &= np.isin(words.language_indices, languages)
    return words.select_rows(np.flatnonzero(is_selected))


def _permute_embeddings(weights: NamedArrays, permutation: IndexPermutation) -> NamedArrays:
    orders = {
        LANGUAGE_EMBEDDING_KEY: permutation.languages,
        CONCEPT_EMBEDDING_KEY: permutation.concepts,
    }
    return {
        key: values[orders[key]] if key in orders else values for key, values in weights.items()
    }


def _find_positive_pairs(
    recipe: Recipe,
    words: Words,
    vectors: NDArray[np.float32],
    pair_count: int,
    rng: np.random.Generator,
) -> NDArray[np.intp]:
    """Sample likely cognates by the current `vectors`, which are centered in place."""
    centering = fit_centering(vectors, words.language_indices, by_language=recipe.language_centring)
    comparer = CosineComparer(centering.center_vectors(vectors, words.language_indices))
    present_languages, dense_indices = np.unique(words.language_indices, return_inverse=True)
    slots = build_slot_index(
        dense_indices.astype(np.int32),
        words.concept_indices,
        language_count=len(present_languages),
        concept_count=words.concept_count,
    )
    parameters = DistanceParameters.from_recipe(recipe)
    return sample_likely_cognates(slots, comparer, parameters, pair_count=pair_count, rng=rng)


def _select_input_features(words: Words, recipe: Recipe) -> Words:
    """Replace the phonetic features by hashed symbols, if the recipe's encoder reads symbols."""
    if recipe.sounds == "features":
        return words
    symbols = map(get_asjp_class, words.graphemes) if recipe.sounds == "asjp" else words.graphemes
    return replace(words, features=hash_symbols(symbols))


def _get_wordlist_languages(words: Words) -> NDArray[np.integer]:
    """Return each word's language index in the wordlist, even if `words` are permuted."""
    return words.wordlist_indices.languages[words.language_indices]
