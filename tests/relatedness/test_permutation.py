"""The permutation test, against enumeration and on data without relatedness."""

from itertools import combinations, permutations

import numpy as np
import pytest

from cldfbench_dualcwe.distances.slots import build_slot_index
from cldfbench_dualcwe.distances.vectors import normalize_rows
from cldfbench_dualcwe.relatedness.permutation import (
    GlobalConceptMeans,
    build_permutation_test,
    compute_trace_significance,
)


@pytest.mark.parametrize("seed", range(4))
def test_trace_significance_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.exponential(size=(8, 8)) + 0.3 * seed * np.eye(8)
    traces = matrix[np.arange(8), np.array([*permutations(range(8))])].sum(axis=1)
    result = compute_trace_significance(matrix)
    assert result.z_score == pytest.approx((traces[0] - traces.mean()) / traces.std())
    assert result.p_value == pytest.approx(np.mean(traces >= traces[0]), abs=0.03)


def measure_false_positive_rate(*, subtract_means, expected_error):
    """Test all pairs of unrelated languages whose concepts have global means of length 0.2."""
    language_count, concept_count, width = 40, 150, 64
    rng = np.random.default_rng(0)
    means = (0.2 * normalize_rows(rng.normal(size=(concept_count, width)))).astype(np.float32)
    concepts, languages = np.divmod(np.arange(concept_count * language_count), language_count)
    noise = normalize_rows(rng.normal(size=(len(concepts), width)).astype(np.float32))
    slots = build_slot_index(
        languages, concepts, language_count=language_count, concept_count=concept_count
    )
    global_means = GlobalConceptMeans(
        means=means * subtract_means, errors=np.full(concept_count, expected_error)
    )
    test = build_permutation_test(slots, noise + means[concepts], global_means)
    profiles = [test.build_profile(np.array([language])) for language in range(language_count)]
    return np.mean(
        [test.compare_profiles(*pair).p_value < 0.01 for pair in combinations(profiles, 2)]
    )


def test_false_positive_rate_with_known_global_means():
    assert measure_false_positive_rate(subtract_means=True, expected_error=0.0) < 0.025


def test_false_positive_rate_with_known_error():
    assert measure_false_positive_rate(subtract_means=False, expected_error=0.04) < 0.025


def test_false_positive_rate_without_correction():
    assert measure_false_positive_rate(subtract_means=False, expected_error=0.0) > 0.5
