"""Batches, the optimizer, the schedule and the reproducibility of training."""

from itertools import islice

import numpy as np
import pytest
import torch
from support.encoder import PAPER_PARAMETERS, generate_random_words
from support.recipes import TINY_PAPER_RECIPE, TINY_RECIPE

from cldfbench_dualcwe import train
from cldfbench_dualcwe.encoder.batches import iter_batches
from cldfbench_dualcwe.encoder.optimizer import ClippedAdamW
from cldfbench_dualcwe.encoder.training import plan_training_phases


@pytest.mark.parametrize("language_count, concept_count", [(70, 50), (5, 50), (70, 12)])
def test_batches_group_distinct_words_by_language(language_count, concept_count):
    rng = np.random.default_rng(0)
    words = generate_random_words(rng, language_count=language_count, concept_count=concept_count)
    pairs = np.tile(np.arange(len(words)), (2, 1))
    view_shape = (min(language_count, 32), min(concept_count, 30))
    for batch in islice(iter_batches(words, pairs, PAPER_PARAMETERS, rng), 3):
        first_view, second_view = batch.word_indices.reshape(2, *view_shape)
        assert np.array_equal(first_view, second_view)
        assert len(np.unique(first_view)) == first_view.size
        assert (words.language_indices[first_view] == batch.language_indices[:, None]).all()


def test_optimizer_matches_torch_adamw():
    actual = torch.linspace(-1, 2, 9, requires_grad=True)
    expected = torch.linspace(-1, 2, 9, requires_grad=True)
    optimizer = ClippedAdamW([actual])
    reference_optimizer = torch.optim.AdamW([expected], lr=0.1)
    for _ in range(5):
        optimizer.update_parameters((actual**4).sum(), 0.1)
        reference_optimizer.zero_grad()
        (expected**4).sum().backward()
        torch.nn.utils.clip_grad_norm_([expected], 1)
        reference_optimizer.step()
    torch.testing.assert_close(actual, expected)


def test_step_count_matches_paper():
    phases = plan_training_phases(PAPER_PARAMETERS, 3399, "scratch")
    assert sum(phase.step_count for phase in phases) == 1590


@pytest.mark.parametrize("recipe", [TINY_RECIPE, TINY_PAPER_RECIPE], ids=["default", "paper"])
def test_seed_determines_result(recipe, dataset, tmp_path):
    first, repeated, reseeded = (
        train(dataset, tmp_path / str(index), recipe=recipe, seed=seed, from_scratch=True)
        for index, seed in enumerate([3, 3, 4])
    )
    assert np.array_equal(first.distances, repeated.distances)
    assert first.newick() == repeated.newick()
    assert not np.array_equal(first.distances, reseeded.distances)
