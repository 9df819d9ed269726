"""The rates of the augmentations, against the paper's values."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support.encoder import PAPER_PARAMETERS, generate_random_words

from cldfbench_dualcwe.encoder.augmentation import Augmenter


def create_augmenter(**overrides):
    parameters = replace(PAPER_PARAMETERS, **overrides)
    return Augmenter(parameters, np.random.default_rng(0), torch.device("cpu"))


def test_duplication_rate_matches_paper():
    rng = np.random.default_rng(0)
    original = generate_random_words(rng, language_count=100, concept_count=100).sequences
    edited, source_indices = create_augmenter().edit_sequences(original)
    assert set(edited.lengths - original.lengths) == {0, 1}
    assert (edited.lengths > original.lengths).mean() == pytest.approx(0.1, abs=0.01)
    assert np.array_equal(edited.values, original.values[source_indices])


def test_noise_matches_paper():
    noise = create_augmenter().perturb_states(torch.zeros(5000, 256), np.arange(5000))
    is_noisy = noise.any(1)
    assert is_noisy.float().mean() == pytest.approx(0.5, abs=0.03)
    assert noise[is_noisy].std() == pytest.approx(0.3, abs=0.01)


def test_dropout_rates_match_paper():
    augmenter = create_augmenter(noise_std=0.0)
    state_mask = augmenter.perturb_states(torch.ones(500, 256), np.arange(500))
    for mask in state_mask, augmenter.draw_attention_dropout(50, 16):
        assert (mask == 0).float().mean() == pytest.approx(0.1, abs=0.01)
        assert mask.mean() == pytest.approx(1, abs=0.02)
