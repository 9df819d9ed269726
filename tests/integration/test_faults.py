"""Killed processes, full disks, read-only directories and concurrent commands."""

import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pycldf
import pytest
from support.consistency import assert_matches_fresh_export
from support.faults import hold_file_open, intercept_changes
from support.files import snapshot_directory

from cldfbench_dualcwe import (
    UserError,
    add,
    borrowings,
    cognates,
    evaluate,
    load_run,
    report,
    train,
    tree,
)
from cldfbench_dualcwe.methods.levenshtein import Levenshtein
from cldfbench_dualcwe.storage.directory import require_replaceable_directory
from cldfbench_dualcwe.storage.locking import lock_directory

TRAIN_COMMAND = [sys.executable, "-m", "cldfbench", "dualcwe.train"]
COMMANDS = {
    "train": lambda project, run: train(project / "toy", run, recipe="ldn", force=True),
    "add": lambda project, run: add(
        project / "run", project / "toy", run, retrain=True, force=True
    ),
    "cognates": lambda project, run: cognates(run),
    "evaluate": lambda project, run: evaluate(run, project / "truth.nwk"),
    "report": lambda project, run: report(run, ()),
}


def assert_run_intact(directory):
    """The run loads, has every table that it declares, and has no file that counts as edited."""
    assert len(load_run(directory).language_ids) == 6
    require_replaceable_directory(directory, force=True)
    dataset = pycldf.Dataset.from_metadata(directory / "cldf" / "cldf-metadata.json")
    assert all((directory / "cldf" / str(table.url)).exists() for table in dataset.tables)


@pytest.mark.parametrize(
    "name, is_working_directory", [*((name, False) for name in COMMANDS), ("train", True)]
)
def test_kill_leaves_run_intact(
    name, is_working_directory, small_project, small_run, tmp_path, monkeypatch
):
    """A snapshot of the disk before a change is what a kill at that change would leave."""
    snapshots, staging_changes = [], count()
    if is_working_directory:
        cognates(small_run)  # so that the new run lacks some of the old files
        monkeypatch.chdir(small_run)

    def take_snapshot(event, source, target):
        is_probe = event in ("open", "os.rename") and source == target and os.path.isfile(target)
        # Changes inside the staging directory are many and alike, so they are sampled.
        if (
            is_probe
            or (f".partial{os.sep}" in target or not os.path.isabs(target))
            and next(staging_changes) % 16
        ):
            return
        copy = tmp_path / str(len(snapshots))
        snapshots.append(shutil.copytree(small_run.parent, copy, copy_function=os.link))

    with intercept_changes(take_snapshot):
        COMMANDS[name](small_project, small_run)
    assert len(snapshots) > 10
    for snapshot in snapshots:
        assert_run_intact(snapshot / "run")
        with lock_directory(snapshot / "run"):
            pass
        assert [name for name in os.listdir(snapshot) if "checkpoint" not in name] == ["run"]
    COMMANDS[name](small_project, snapshots[len(snapshots) // 2] / "run")


@pytest.mark.parametrize("name, stride", [("train", 11), ("cognates", 7), ("report", 1)])
def test_full_disk_leaves_run_unchanged(name, stride, small_project, small_run):
    before = snapshot_directory(small_run)
    for capacity in count(step=stride):
        creations = count()

        def fill_disk(event, source, target, capacity=capacity, creations=creations):
            is_new = target.startswith(str(small_run.parent)) and not os.path.exists(target)
            if event in ("open", "os.mkdir") and is_new and next(creations) >= capacity:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        try:
            with intercept_changes(fill_disk):
                COMMANDS[name](small_project, small_run)
            break
        except UserError as error:
            assert "No space left" in str(error)
        assert snapshot_directory(small_run) == before
        assert os.listdir(small_run.parent) == ["run"]
    assert capacity > 5
    assert_run_intact(small_run)


@pytest.mark.parametrize("max_bytes", [20_000, 100_000])
def test_file_size_limit_leaves_run_unchanged(small_project, small_run, max_bytes):
    resource = pytest.importorskip("resource")
    before = snapshot_directory(small_run)
    result = subprocess.run(
        [*TRAIN_COMMAND, small_project / "toy", "--output", small_run, "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.startswith("ERROR: Cannot write")
    assert result.stderr.count("\n") == 1
    assert snapshot_directory(small_run) == before


@pytest.mark.parametrize("name", COMMANDS)
def test_read_only_file_system_is_reported(name, small_project, small_run):
    def refuse_change(event, source, target):
        if target.startswith(str(small_run.parent)) and event != "os.mkdir":
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    before = snapshot_directory(small_run.parent)
    with intercept_changes(refuse_change):
        try:
            message = COMMANDS[name](small_project, small_run).notes[0]
        except UserError as error:
            message = str(error)
    assert "Read-only" in message
    assert snapshot_directory(small_run.parent) == before


@pytest.mark.parametrize("name", ["cldf/tree.nwk", "methods.md", "print/tree.nex"])
def test_open_file_aborts_rerooting(name, small_run):
    cognates(small_run)
    tree(small_run, formats=[])
    before = snapshot_directory(small_run)
    with hold_file_open(small_run / name), pytest.raises(UserError, match=f"{name}: .*close it"):
        tree(small_run, "A0", formats=[])
    after = snapshot_directory(small_run)
    assert [file for file in before | after if before.get(file) != after.get(file)] == []


def test_open_table_aborts_cognates(small_run):
    cognates(small_run)
    expected_labels = load_run(small_run).cognates.label.tolist()
    with (
        hold_file_open(small_run / "cldf" / "cognates.csv"),
        pytest.raises(UserError, match=r"cognates\.csv"),
    ):
        cognates(small_run, align=False)
    assert load_run(small_run).cognates.label.tolist() == expected_labels
    assert load_run(small_run).cognates.alignment
    assert_matches_fresh_export(small_run)


def test_open_file_is_detected_before_training(small_project, small_run, monkeypatch):
    monkeypatch.setattr(Levenshtein, "fit_words", lambda *arguments: pytest.fail("It trained."))
    with (
        hold_file_open(small_run / "cldf" / "forms.csv"),
        pytest.raises(UserError, match=r"forms\.csv: .*close it"),
    ):
        COMMANDS["train"](small_project, small_run)


def test_output_in_working_directory(small_project, tmp_path, monkeypatch, run_cli):
    """A shell stays in its directory even if another directory takes that name."""
    directory, dataset = tmp_path / "here", small_project / "toy"
    directory.mkdir()
    (directory / ".DS_Store").touch()
    monkeypatch.chdir(directory)

    def list_exports():
        return sorted(
            name for name in map(str, snapshot_directory(directory)) if "model" not in name
        )

    result = run_cli("train", dataset, "--output", ".", "--recipe", "ldn")
    assert result.status == 0
    assert f"Wrote {directory.resolve()}." in result.stdout
    expected_names = list_exports()
    model_file_count = len(os.listdir("model"))
    for command, *options in [
        ("cognates",),
        ("borrowings",),
        ("evaluate", "--reference", small_project / "truth.nwk"),
        ("identify", dataset),
    ]:
        assert run_cli(command, ".", *options).status == 0
    assert run_cli("add", small_project / "run", dataset, "--output", ".", "--force").status == 0
    assert load_run(".").recipe.name == "default"
    assert list_exports() == expected_names
    assert len(os.listdir("model")) == model_file_count
    monkeypatch.chdir("cldf")
    train(dataset, "..", recipe="ldn", force=True)
    assert "forms.csv" in os.listdir()
    assert os.path.samefile(".", directory / "cldf")
    assert load_run("..").recipe.name == "ldn"
    assert os.listdir(tmp_path) == ["here"]
    assert_run_intact(directory)


def test_train_rejects_read_only_working_directory(small_project, small_run, monkeypatch):
    monkeypatch.chdir(small_run)
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("nexus"))
    before = snapshot_directory(small_run.parent)
    with pytest.raises(UserError, match="nexus: it is read-only"):
        COMMANDS["train"](small_project, small_run)
    assert snapshot_directory(small_run.parent) == before


def test_train_rejects_locked_directory(small_project, tmp_path, monkeypatch):
    command = [*TRAIN_COMMAND, small_project / "toy", "--force", "--output", tmp_path / "run"]
    results, fit_words = [], Levenshtein.fit_words

    def fit_during_second_command(*arguments):
        results.append(subprocess.run(command, capture_output=True))
        return fit_words(*arguments)

    monkeypatch.setattr(Levenshtein, "fit_words", fit_during_second_command)
    train(small_project / "toy", tmp_path / "run", recipe="ldn")
    assert results[0].returncode == 1
    assert b"Another command is writing" in results[0].stderr
    assert load_run(tmp_path / "run").recipe.name == "ldn"
    assert os.listdir(tmp_path) == ["run"]


def test_concurrent_updates_are_all_stored(small_project, small_run):
    run = load_run(small_run)
    commands = [cognates, borrowings, lambda run: evaluate(run, small_project / "truth.nwk")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda command: command(run), commands))
    dataset = pycldf.Dataset.from_metadata(small_run / "cldf" / "cldf-metadata.json")
    assert all(name in dataset for name in ("CognateTable", "BorrowingTable", "scores.csv"))
    assert dataset.validate()
    header = (small_run / "lingpy" / "wordlist.tsv").read_text("utf-8").partition("\n")[0]
    assert {"COGID", "BORID"} <= set(header.split())
    assert_matches_fresh_export(small_run)


def test_update_rejects_replaced_run(small_project, small_run):
    replaced_run = load_run(small_run)
    COMMANDS["train"](small_project, small_run)
    before = snapshot_directory(small_run)
    with pytest.raises(UserError, match="Another run has taken the place"):
        cognates(replaced_run)
    assert snapshot_directory(small_run) == before


def test_update_rejects_symlink_out_of_run(small_run, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (small_run / "figures").symlink_to(outside, target_is_directory=True)
    with pytest.raises(UserError, match="links out of the run"):
        report(small_run)
    assert not os.listdir(outside)


def test_checksum_entry_cannot_delete_outside_run(small_run):
    (outside := small_run.parent / "thesis.txt").write_text("text")
    path = small_run / "model" / "files.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"model/../../thesis.txt": ["0"]}))
    with pytest.raises(UserError, match="out of the run"):
        report(small_run, ())
    assert outside.exists()


def test_dataset_id_cannot_redirect_output(small_project, tmp_path, monkeypatch):
    source = shutil.copytree(small_project / "toy", tmp_path / "in" / "toy")
    dataset = pycldf.Dataset.from_metadata(source / "cldf" / "Wordlist-metadata.json")
    dataset.properties["rdf:ID"] = "../../elsewhere"
    dataset.write_metadata()
    monkeypatch.chdir(tmp_path / "in")
    assert train(source, recipe="ldn").path.resolve() == tmp_path / "in" / "elsewhere-dualcwe"


def test_summary_escapes_unencodable_names(small_project, tmp_path):
    command = [*TRAIN_COMMAND, small_project / "toy", "--recipe", "ldn", "--output", tmp_path / "ŋ"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"\\u014b" in output
