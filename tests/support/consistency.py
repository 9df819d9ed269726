"""An oracle for stale files: a fresh export of the stored run."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cldfbench_dualcwe import load_run, report, tree
from cldfbench_dualcwe.pipeline.updates import save_run
from cldfbench_dualcwe.storage.checksums import list_files

REQUESTED_DIRECTORIES = ("print/", "figures/")


def assert_matches_fresh_export(directory):
    """Compare every file with that of a copy of the run that is saved from scratch.

    Saving recomputes the evidence. Files in print/ must have been written with default options.
    """
    run = load_run(directory)
    names = list_files(directory)
    with TemporaryDirectory() as scratch:
        fresh = save_run(replace(run, path=Path(scratch, directory.name)), force=False)
        printed_ids = {Path(name).stem for name in names if name.startswith("print/")}
        for tree_id in printed_ids:
            tree(fresh, tree=tree_id, formats=["svg"] * (f"print/{tree_id}.svg" in names))
        if any(name.startswith("figures/") for name in names):
            report(fresh)
        expected_names = {
            name
            for name in list_files(fresh.path)
            if name in names or not name.startswith(REQUESTED_DIRECTORIES)
        }
        assert set(names) == expected_names
        different_names = [
            name
            for name in names
            if (directory / name).read_bytes() != (fresh.path / name).read_bytes()
        ]
        assert different_names == []
