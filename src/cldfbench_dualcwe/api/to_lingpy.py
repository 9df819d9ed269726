"""Conversion of a run to LingPy's objects."""

from pathlib import Path
from typing import Any

from ..export.lingpy_objects import create_lingpy_wordlist
from ..pipeline.loading import open_run
from ..run import Run
from ..util.garbage_collection import disable_gc


@disable_gc()
def to_lingpy(run: Run | str | Path) -> Any:
    """Convert a run to a LingPy wordlist, with its cognates and loans if it has any.

    Args:
        run: A run, or its directory.

    Returns:
        A `lingpy.Wordlist` with `distances`, in the order of its `cols`, and `tree`.

    >>> to_lingpy("Germanic-dualcwe").width
    7
    """
    return create_lingpy_wordlist(open_run(run))
