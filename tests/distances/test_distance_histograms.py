import numpy as np
import pytest
from scipy.spatial.distance import pdist

from cldfbench_dualcwe.distances.comparers import ComparableWords, CosineComparer
from cldfbench_dualcwe.distances.slots import build_slot_index
from cldfbench_dualcwe.distances.stability import compute_distance_histograms
from cldfbench_dualcwe.distances.vectors import normalize_rows


@pytest.mark.parametrize("language_count, tolerance", [(9, 1e-9), (300, 0.02)])
def test_histograms_match_all_pairs(language_count, tolerance):
    rng = np.random.default_rng(1)
    vectors = normalize_rows(rng.normal(size=(language_count, 4)).astype(np.float32))
    slots = build_slot_index(
        np.arange(language_count),
        np.ones(language_count, int),
        language_count=language_count,
        concept_count=2,
    )
    words = ComparableWords(slots=slots, comparer=CosineComparer(vectors), form_indices=None)
    unattested, attested = compute_distance_histograms(words, np.ones(2, bool))
    counts, _ = np.histogram(pdist(vectors, "cosine"), np.linspace(0, 2, 41))
    assert not unattested.any()
    assert np.allclose(attested, counts / counts.sum(), atol=tolerance)
