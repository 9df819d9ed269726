"""Language similarity above chance, against a direct implementation of its formula."""

import numpy as np
import pytest

from cldfbench_dualcwe.config.distances import DistanceParameters
from cldfbench_dualcwe.config.recipe import DEFAULT_RECIPE
from cldfbench_dualcwe.distances.comparers import CosineComparer
from cldfbench_dualcwe.distances.language_similarity import INFLUENCE_SCALE, compare_languages
from cldfbench_dualcwe.distances.scoring import AboveChanceScoring, MeanScoring
from cldfbench_dualcwe.distances.slots import build_slot_index
from cldfbench_dualcwe.distances.vectors import normalize_rows

CONCEPT_COUNT = 12


@pytest.mark.parametrize("language_count", [2, 63, 64, 65, 150])
def test_compare_languages_matches_formula(language_count):
    rng = np.random.default_rng(language_count)
    is_attested = rng.random((CONCEPT_COUNT, language_count)) < 0.8
    is_attested[:2] = True
    concepts, languages = np.nonzero(is_attested)
    vectors = normalize_rows(rng.normal(size=(len(concepts), 3)).astype(np.float32))
    chance_levels = rng.uniform(0.05, 0.2, language_count)
    concept_weights = rng.uniform(0.2, 2, CONCEPT_COUNT)
    scoring = AboveChanceScoring.from_parameters(
        DistanceParameters.from_recipe(DEFAULT_RECIPE),
        concept_weights=concept_weights,
        chance_levels=chance_levels,
        mean_chance_level=chance_levels.mean(),
    )
    slots = build_slot_index(
        languages.astype(np.int32),
        concepts,
        language_count=language_count,
        concept_count=CONCEPT_COUNT,
    )
    comparison = compare_languages(slots, CosineComparer(vectors), scoring, partition_count=3)

    table = np.zeros((CONCEPT_COUNT, language_count, 3))
    table[concepts, languages] = vectors
    first, second = np.triu_indices(language_count, 1)
    is_shared = is_attested[:, first] & is_attested[:, second]
    weights = concept_weights[:, None] * is_shared
    scaled = scoring.scale.scale_similarities((table[:, first] * table[:, second]).sum(axis=2))
    pair_levels = chance_levels[first] * chance_levels[second] / chance_levels.mean()
    excess = (weights * (scaled - pair_levels)).sum(axis=0) / (1 - pair_levels)
    expected = excess / (weights.sum(axis=0) + DEFAULT_RECIPE.shrinkage)
    assert np.allclose(comparison.similarities, expected, atol=1e-5)
    assert np.array_equal(comparison.shared_concept_counts, is_shared.sum(axis=0))
    assert np.abs(comparison.influences.sum(axis=0)).max() * INFLUENCE_SCALE < 2e-3
    assert comparison.influences.any()

    plain = compare_languages(slots, CosineComparer(vectors), MeanScoring(concept_weights))
    assert np.abs(plain.similarities).max() <= 1
