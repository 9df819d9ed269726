"""The API function of the command `distances`."""

from pathlib import Path

from ..errors import UserError
from ..pipeline.loading import open_run
from ..pipeline.synchronization import RunUpdate
from ..pipeline.updates import write_all_distances
from ..run import Run

MAX_LANGUAGE_COUNT = 8000


def write_distances(run: Run | str | Path) -> RunUpdate:
    """Write the distances of all pairs as a CLDF table, and as matrices for LingPy and SplitsTree.

    A run of up to 3,000 languages has these files already.

    Args:
        run: A run, or its directory.

    Returns:
        The written `files`, and `notes` for the user.

    >>> sorted(path.name for path in write_distances("Germanic-dualcwe").files)
    ['distances.csv', 'distances.dst', 'distances.nex']
    """
    run = open_run(run)
    if len(run.distances) > MAX_LANGUAGE_COUNT:
        raise UserError(
            f"The run has {len(run.distances):,} languages. The distances of over "
            f"{MAX_LANGUAGE_COUNT:,} languages would fill gigabytes as text. "
            "In Python, load_run(RUN).distances returns the whole matrix."
        )
    return write_all_distances(run)
