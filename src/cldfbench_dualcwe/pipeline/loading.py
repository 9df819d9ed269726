"""Opening a run, as the first step of every command."""

from pathlib import Path

from ..run import Run
from ..storage.description import DESCRIPTION_FILE
from ..storage.manifest import read_manifest
from ..storage.migrations.dispatch import may_have_older_annotations, read_description
from .reading import read_run
from .synchronization import needs_repair, repair_run


def load_run(path: str | Path) -> Run:
    """Open a run folder of this or any earlier release. Nothing in it is unpickled or executed.

    Args:
        path: The folder that `train` or `add` wrote.

    Returns:
        The run, with the cognates, loans and scores that later commands added.

    >>> load_run("Germanic-dualcwe").language_ids[:2]
    ['Danish', 'Dutch']
    """
    return read_run(Path(path).expanduser())


def open_run(run: Run | str | Path) -> Run:
    """Get the current state of a run, and repair any stale files in its directory.

    A `Run` whose directory is gone, or now holds another run, is returned as it is.
    """
    if not isinstance(run, Run):
        return repair_run(load_run(run))
    has_directory = (run.path / DESCRIPTION_FILE).is_file()
    if has_directory and read_description(run.path)["fingerprint"] == run.fingerprint:
        return repair_run(read_run(run.path, cached=run))
    return run


def open_run_for_lookup(run: Run | str | Path) -> Run:
    """Open a run faster, for a command that only compares words. The result must not be saved.

    It may lack the trees, the results of later commands, and all form strings but the segments.
    """
    if isinstance(run, Run):
        return run
    directory = Path(run).expanduser()
    partial_run = read_run(directory, lookup_only=True)
    return open_run(directory) if needs_repair(directory) else partial_run


def load_annotated_run(path: Path) -> Run | None:
    """Load the run in a directory, if there is one and it has annotations by the user."""
    if "annotations" not in read_manifest(path).versions and not may_have_older_annotations(path):
        return None
    run = load_run(path)
    return run if run.annotations else None
