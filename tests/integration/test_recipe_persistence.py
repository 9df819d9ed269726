"""Later commands use the recipe, the replicate count and the method state of a run."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from support.trees import generate_random_tree, get_splits

from cldfbench_dualcwe import (
    Selection,
    UserError,
    WordSpace,
    add,
    cognates,
    get_recipe,
    load_run,
    train,
)
from cldfbench_dualcwe.methods.base import FitResult
from cldfbench_dualcwe.methods.levenshtein import Levenshtein
from cldfbench_dualcwe.methods.registry import METHODS


@dataclass(frozen=True)
class RandomTreeMethod(Levenshtein):
    """A method that has a stored state and builds its own tree."""

    seed: np.ndarray

    @classmethod
    def fit_words(cls, recipe, words, options):
        return FitResult(method=cls(recipe, np.array([options.seed])), losses=[])

    def build_tree(self, estimate, split_counter, seed):
        return generate_random_tree(np.random.default_rng(self.seed), split_counter.language_count)

    def to_arrays(self):
        return {"seed": self.seed}

    @classmethod
    def from_arrays(cls, recipe, arrays):
        return cls(recipe, **arrays)


def test_cognates_uses_stored_recipe(dataset, tmp_path):
    recipe = replace(get_recipe("default"), cognate_threshold=99.0)
    run = load_run(train(dataset, tmp_path / "run", recipe=recipe).path)
    assert run.recipe == recipe
    labels = cognates(run, align=False).found.label
    assert len(set(labels)) == len(labels)


@pytest.mark.parametrize("requested_count, expected_count", [(7, 7), (0, 0), (None, 100)])
def test_retraining_preserves_replicate_count(requested_count, expected_count, dataset, tmp_path):
    selection = Selection(exclude_languages=["A0"])
    train(dataset, tmp_path / "old", recipe="ldn", replicates=requested_count, selection=selection)
    run = add(tmp_path / "old", dataset, tmp_path / "new", retrain=True)
    assert run.provenance.requested_replicate_count == requested_count
    assert run.provenance.replicate_count == expected_count
    split_counts = run.tree.support[run.tree.support >= 0] * expected_count
    assert np.allclose(split_counts, split_counts.round())
    assert bool(len(split_counts)) == bool(expected_count)


def test_retraining_restores_custom_method_state(dataset, tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "none", RandomTreeMethod)
    original = train(dataset, tmp_path / "run", recipe="ldn", seed=5)
    reseeded = train(dataset, tmp_path / "reseeded", recipe="ldn", seed=6)
    retrained = add(tmp_path / "run", dataset, tmp_path / "retrained", retrain=True)
    assert get_splits(retrained.tree) == get_splits(original.tree)
    assert get_splits(reseeded.tree) != get_splits(original.tree)
    with pytest.raises(UserError, match="no word vectors"):
        WordSpace(retrained)
