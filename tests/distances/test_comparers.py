"""The comparison of slots with many synonyms."""

import tracemalloc

import numpy as np
import pytest
from simulation import simulate_families
from support.simulated_runs import select_first_family, train_on_rows

from cldfbench_dualcwe.distances import comparers
from cldfbench_dualcwe.distances.slots import build_slot_index
from cldfbench_dualcwe.distances.vectors import normalize_rows


def test_closest_synonyms_match_brute_force(monkeypatch):
    """The slots are large enough for both enumeration and comparison in several blocks."""
    monkeypatch.setattr(comparers, "MAX_WORD_PAIRS_PER_BATCH", 100)
    languages = np.repeat(np.arange(4), [1, 3, 60, 70])
    slots = build_slot_index(languages, np.zeros_like(languages), language_count=4, concept_count=1)
    vectors = np.random.default_rng(0).normal(size=(len(languages), 8)).astype(np.float32)
    cosines = normalize_rows(vectors) @ vectors.T
    first_slots, second_slots = np.triu_indices(4, 1)
    closest = comparers.find_closest_synonyms(
        slots, comparers.CosineComparer(vectors), first_slots, second_slots
    )
    expected = [
        cosines[np.ix_(languages == first, languages == second)].max()
        for first, second in zip(first_slots, second_slots)
    ]
    assert closest.similarities == pytest.approx(expected, abs=1e-6)
    assert cosines[*closest.word_indices] == pytest.approx(expected, abs=1e-6)


def test_peak_memory_with_thousands_of_synonyms(simulation, tmp_path, monkeypatch):
    """Runs of older formats, which had no limit on synonyms, are compared by the same code."""
    monkeypatch.setattr("cldfbench_dualcwe.wordlist.synonyms.MAX_SYNONYMS", 10_000)
    synonyms = simulate_families(8, family_count=1, family_size=1, concept_count=3000).rows
    family_rows = select_first_family(simulation)
    rows = family_rows + [(f"A{i}", 0, row.segments, 0) for i in range(4) for row in synonyms]
    train_on_rows(family_rows, tmp_path, "warmup")  # keeps imports out of the measurement
    tracemalloc.start()
    try:
        assert len(train_on_rows(rows, tmp_path).groups) == 1
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 150e6
