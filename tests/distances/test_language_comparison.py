"""`compare_languages` on random vectors, against a direct evaluation of its formulas."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.distance import cosine
from support.recipes import TINY_PAPER_RECIPE

from cldfbench_dualcwe.config.distances import DistanceParameters
from cldfbench_dualcwe.config.recipe import DEFAULT_RECIPE
from cldfbench_dualcwe.distances import language_similarity
from cldfbench_dualcwe.distances.comparers import CosineComparer, find_closest_synonyms
from cldfbench_dualcwe.distances.language_similarity import compare_languages
from cldfbench_dualcwe.distances.scoring import AboveChanceScoring, MeanScoring
from cldfbench_dualcwe.distances.slots import build_slot_index
from cldfbench_dualcwe.distances.vectors import normalize_rows
from cldfbench_dualcwe.methods.dualcwe import DualCWE
from cldfbench_dualcwe.wordlist.words import Words

LANGUAGE_COUNT = 9
CONCEPT_COUNT = 14
LANGUAGE_PAIRS = list(combinations(range(LANGUAGE_COUNT), 2))
DEFAULT_PARAMETERS = DistanceParameters.from_recipe(DEFAULT_RECIPE)


class RandomWords(NamedTuple):
    language_indices: np.ndarray
    concept_indices: np.ndarray
    vectors: np.ndarray

    def get_slot_vectors(self, language, concept):
        return self.vectors[(self.language_indices == language) & (self.concept_indices == concept)]


def generate_words(seed):
    """Generate zero to three synonyms for each slot. Every language has the first concept."""
    rng = np.random.default_rng(seed)
    word_counts = rng.choice([0, 1, 1, 1, 2, 3], (CONCEPT_COUNT, LANGUAGE_COUNT))
    word_counts[0] = 1
    slot_indices = np.repeat(np.arange(word_counts.size), word_counts.ravel())
    concept_indices, language_indices = np.divmod(slot_indices, LANGUAGE_COUNT)
    vectors = rng.normal(size=(len(slot_indices), 4)).astype(np.float32)
    return RandomWords(language_indices, concept_indices, vectors)


@pytest.mark.parametrize("seed", range(4))
def test_mean_scoring_matches_paper_equation_1(seed):
    random_words = generate_words(seed)
    words = Words(
        sequences=None,
        language_indices=random_words.language_indices,
        concept_indices=random_words.concept_indices,
        form_indices=np.arange(len(random_words.vectors)),
        graphemes=(),
        features=None,
        language_count=LANGUAGE_COUNT,
        concept_count=CONCEPT_COUNT,
    )
    method = DualCWE(TINY_PAPER_RECIPE, random_words.vectors, weights={}, centering=None)
    prepared = method.prepare_words(words)
    scoring = MeanScoring(np.ones(CONCEPT_COUNT))
    comparison = compare_languages(prepared.slots, prepared.comparer, scoring)

    word_distances = np.full((len(LANGUAGE_PAIRS), CONCEPT_COUNT), np.nan)
    for pair_index, pair in enumerate(LANGUAGE_PAIRS):
        for concept in range(CONCEPT_COUNT):
            first, second = (random_words.get_slot_vectors(language, concept) for language in pair)
            if len(first) and len(second):
                word_distances[pair_index, concept] = cosine(first.mean(0), second.mean(0))
    distances = scoring.to_distance(comparison.similarities)
    assert np.allclose(distances, np.nanmean(word_distances, 1), atol=1e-5)
    assert np.allclose(comparison.concept_variances, np.nanvar(word_distances, 0), atol=1e-5)
    assert np.array_equal(comparison.shared_concept_counts, np.isfinite(word_distances).sum(1))


@pytest.mark.parametrize("seed", range(4))
def test_above_chance_scoring_matches_formula(seed, monkeypatch):
    monkeypatch.setattr(language_similarity, "MIN_LANGUAGES_FOR_THREADS", 0)
    words = generate_words(seed)
    words = words._replace(vectors=normalize_rows(words.vectors))
    slots = build_slot_index(
        words.language_indices,
        words.concept_indices,
        language_count=LANGUAGE_COUNT,
        concept_count=CONCEPT_COUNT,
    )
    comparer = CosineComparer(words.vectors)
    concept_weights = np.linspace(0.5, 2, CONCEPT_COUNT)
    chance_levels = np.linspace(0.05, 0.1, LANGUAGE_COUNT)
    scoring = AboveChanceScoring.from_parameters(
        DEFAULT_PARAMETERS,
        concept_weights=concept_weights,
        chance_levels=chance_levels,
        mean_chance_level=0.07,
    )
    comparison = compare_languages(slots, comparer, scoring, partition_count=3)

    for similarity, (first, second) in zip(comparison.similarities, LANGUAGE_PAIRS, strict=True):
        shared = slots.find_shared_slots(np.array([first]), np.array([second]))
        max_cosines = np.array(
            [
                np.inner(
                    words.get_slot_vectors(first, concept), words.get_slot_vectors(second, concept)
                ).max()
                for concept in shared.concept_indices
            ]
        )
        closest = find_closest_synonyms(slots, comparer, shared.first_slots, shared.second_slots)
        assert np.allclose(closest.similarities, max_cosines, atol=1e-6)
        weights = concept_weights[shared.concept_indices]
        pair_level = chance_levels[first] * chance_levels[second] / 0.07
        excesses = (scoring.scale.scale_similarities(max_cosines) - pair_level) / (1 - pair_level)
        expected = weights @ excesses / (weights.sum() + DEFAULT_RECIPE.shrinkage)
        assert similarity == pytest.approx(expected, abs=1e-5)
    influence_scale = comparison.create_resampler().influence_scale
    assert np.allclose(comparison.influences.sum(0) * influence_scale, 0, atol=2e-3)


def test_log_distance_scale_is_invertible():
    scoring = AboveChanceScoring.from_parameters(
        DEFAULT_PARAMETERS,
        concept_weights=np.ones(1),
        chance_levels=np.ones(1),
        mean_chance_level=0.05,
    )
    similarities = np.array([1, 0.5, 0], np.float32)
    distances = scoring.to_distance(similarities)
    assert np.allclose(distances[[0, 2]], [0, 1], atol=1e-6)
    assert np.allclose(scoring.to_similarity(distances), similarities, atol=1e-6)
