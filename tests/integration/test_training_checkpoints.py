"""Resumption of a killed training process from its checkpoint."""

import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from support import recipes
from support.paths import ROOT

from cldfbench_dualcwe import load_run, train
from cldfbench_dualcwe.encoder import training

KILL_SCRIPT = """
import itertools, os, sys
from support import recipes
from cldfbench_dualcwe import train
from cldfbench_dualcwe.encoder import training

dataset, output, recipe_name, kill_step = sys.argv[1:]
compute_batch_loss = training._compute_batch_loss
step_counter = itertools.count(1)

def kill_at_step(*arguments):
    if next(step_counter) == int(kill_step):
        os.kill(os.getpid(), 9)
    return compute_batch_loss(*arguments)

training._compute_batch_loss = kill_at_step
train(dataset, output, recipe=getattr(recipes, recipe_name), from_scratch=True)
"""


@pytest.mark.parametrize(
    "recipe_name, kill_step, remaining_steps",
    [("TINY_RECIPE", 19, 10), ("TINY_PAPER_RECIPE", 3, 2)],
)
def test_training_resumes_after_kill(
    recipe_name, kill_step, remaining_steps, dataset, tmp_path, monkeypatch
):
    recipe = getattr(recipes, recipe_name)
    expected = train(dataset, tmp_path / "uninterrupted", recipe=recipe, from_scratch=True)
    output = tmp_path / "run"
    command = [sys.executable, "-c", KILL_SCRIPT, dataset, output, recipe_name, str(kill_step)]
    assert subprocess.run(command, cwd=ROOT / "tests").returncode != 0
    assert not output.exists()

    loss_spy = Mock(wraps=training._compute_batch_loss)
    monkeypatch.setattr(training, "_compute_batch_loss", loss_spy)
    train(dataset, output, recipe=recipe, from_scratch=True)
    resumed = load_run(output)
    assert loss_spy.call_count == remaining_steps
    assert np.array_equal(resumed.distances, expected.distances)
    assert resumed.provenance.losses == expected.provenance.losses
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "uninterrupted"]
