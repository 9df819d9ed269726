"""A run without adaptation embeds each word once."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from cldfbench_dualcwe import get_recipe, relate, train
from cldfbench_dualcwe.methods import dualcwe
from cldfbench_dualcwe.methods.pretrained import (
    PretrainedEmbedder,
    create_permutation_test_for_forms,
)


@pytest.fixture
def train_unadapted_run(small_project, tmp_path):
    recipe = replace(get_recipe("default"), adapt_steps=0)
    return lambda: train(small_project / "toy", tmp_path / "run", recipe=recipe, replicates=0)


def test_unadapted_run_embeds_once(train_unadapted_run, monkeypatch):
    embed_sequences = Mock(wraps=dualcwe.embed_sequences)
    monkeypatch.setattr(dualcwe, "embed_sequences", embed_sequences)
    run = train_unadapted_run()
    relate(run, *run.language_ids[:2])
    embed_sequences.assert_called_once()
    assert run.provenance.losses == []
    assert "used as it was" in (run.path / "methods.md").read_text("utf-8")


def test_adapted_run_has_no_pretrained_vectors(run):
    assert run.method.get_pretrained_vectors() is None


def test_stored_vectors_match_new_embedding(train_unadapted_run):
    run = train_unadapted_run()
    form_indices = np.arange(3, len(run.wordlist.forms))
    stored, computed = (
        create_permutation_test_for_forms(run.create_lexicon(), form_indices, embedder)
        for embedder in (
            PretrainedEmbedder.from_method(run.method, "cpu"),
            PretrainedEmbedder("cpu"),
        )
    )
    assert np.allclose(stored.vectors, computed.vectors, atol=2e-3)
