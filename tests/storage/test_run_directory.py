"""Loading moved and damaged runs, and replacing a run with `force`."""

import json

import numpy as np
import pytest

from cldfbench_dualcwe import UserError, load_run, train


def test_moved_run_loads_completely(run, run_copy):
    loaded = load_run(run_copy)
    assert loaded.recipe == run.recipe
    assert loaded.provenance == run.provenance
    assert loaded.root == run.root
    assert loaded.segment_features == run.segment_features
    assert loaded.newick() == run.newick()
    assert loaded.wordlist.languages == run.wordlist.languages
    loaded_columns = loaded.wordlist.forms.get_columns()
    for name, expected_column in run.wordlist.forms.get_columns().items():
        assert np.array_equal(loaded_columns[name], expected_column)
    assert np.array_equal(loaded.distances, run.distances)
    assert np.array_equal(loaded.method.vectors, run.method.vectors)
    assert np.array_equal(loaded.stability.retention, run.stability.retention)


def test_model_files_are_portable(run):
    for path in (run.path / "model").iterdir():
        assert path.suffix in (".json", ".safetensors")
        assert str(run.path.parent).encode() not in path.read_bytes()


def test_load_rejects_truncated_model_file(run_copy):
    [method_file] = (run_copy / "model").glob("method*.safetensors")
    method_file.write_bytes(b"")
    with pytest.raises(UserError, match="damaged: model/method"):
        load_run(run_copy)


@pytest.mark.parametrize(
    "description, message",
    [(json.dumps({"format_version": 99}), "format 99.*Upgrade"), ("{", "damaged")],
    ids=["newer_format", "invalid_json"],
)
def test_load_rejects_unreadable_description(run_copy, description, message):
    (run_copy / "model" / "run.json").write_text(description)
    with pytest.raises(UserError, match=message):
        load_run(run_copy)


def test_force_replaces_only_unedited_run(dataset, run_copy, tmp_path):
    def retrain_run(output=run_copy, force=True):
        return train(dataset, output, recipe="ldn", force=force)

    with pytest.raises(UserError, match="--force"):
        retrain_run(force=False)
    for name in ("notes.txt", "lingpy/wordlist.tsv"):
        path = run_copy / name
        original_content = path.read_bytes() if path.exists() else None
        path.write_text("user content")
        with pytest.raises(UserError, match=name):
            retrain_run()
        assert path.read_text() == "user content"
        if original_content is None:
            path.unlink()
        else:
            path.write_bytes(original_content)
    with pytest.raises(UserError, match="not a run directory"):
        retrain_run(tmp_path)
    assert load_run(retrain_run().path).recipe.name == "ldn"
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
