"""Stability ranks and retention intervals, against simulated replacement rates."""

import numpy as np
import pytest
from claims import measure_interval_coverage
from scipy.stats import spearmanr
from simulation import simulate_families
from support.simulated_runs import parametrize_recipes, train_on_rows


@pytest.mark.parametrize("language_count", [8, 40])
def test_retention_interval_coverage_in_one_family(language_count, tmp_path):
    coverages = [
        measure_interval_coverage(seed, tmp_path, language_count=language_count)
        for seed in range(3)
    ]
    coverage_by_rate = np.mean(coverages, axis=0)
    assert coverage_by_rate.min() > 0.88
    assert coverage_by_rate.mean() > 0.94


@parametrize_recipes
def test_rank_correlation_with_rates_in_one_family(recipe, tmp_path):
    rows = simulate_families(3, family_count=1, family_size=16, concept_count=100).rows
    run = train_on_rows(rows, tmp_path, recipe=recipe)
    # The simulated replacement rate is proportional to the Concepticon ID.
    rates = [int(concept.concepticon_id) for concept in run.wordlist.concepts]
    assert spearmanr(rates, run.stability.rank).statistic > 0.4
    assert np.median(run.stability.retention_high - run.stability.retention_low) < 0.6
