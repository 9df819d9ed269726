from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

from cldfbench_dualcwe.evaluation.geography import run_mantel_test


def compute_great_circle_distances(coordinates):
    def compute_haversine(first, second):
        weights = [1, np.cos(first[0]) * np.cos(second[0])]
        return np.arcsin(np.sqrt(np.sin((first - second) / 2) ** 2 @ weights).clip(0, 1))

    return pdist(np.radians(coordinates), compute_haversine)


@pytest.mark.parametrize("seed", range(4))
def test_mantel_test_matches_exhaustive_permutation(seed):
    rng = np.random.default_rng(seed)
    coordinates = rng.uniform([-80, -180], [80, 180], (7, 2))
    coordinates[1] = coordinates[2]
    geographic_distances = compute_great_circle_distances(coordinates[1:])
    distances = squareform(rng.integers(6, size=21)).astype(np.float32)
    distances[1:, 1:] += squareform(geographic_distances).round()
    coordinates[0] = np.nan

    result = run_mantel_test(distances, coordinates, rng)
    correlations = np.array(
        [
            spearmanr(geographic_distances, squareform(distances[np.ix_(order, order)])).statistic
            for order in permutations(range(1, 7))
        ]
    )
    assert result.language_count == 6
    assert result.correlation == pytest.approx(correlations[0], abs=1e-5)
    expected_p_value = np.mean(correlations >= correlations[0] - 1e-9)
    assert result.p_value == pytest.approx(expected_p_value, abs=0.05)


def test_mantel_test_skips_identical_coordinates():
    distances = squareform(np.arange(21, dtype=np.float32))
    assert run_mantel_test(distances, np.zeros((7, 2)), np.random.default_rng(0)) is None
