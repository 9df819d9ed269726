"""The API function `correspondences`."""

from pathlib import Path

from ..pipeline.correspondences import Correspondence, find_language_correspondences
from ..pipeline.loading import open_run
from ..run import Run


def correspondences(run: Run | str | Path, first: str, second: str) -> list[Correspondence]:
    """Find the segment pairs that are aligned in two or more cognate sets of two languages.

    Args:
        run: A run with aligned cognates, or its directory.
        first: A language's ID, Glottocode or name.
        second: A different language, given like `first`.

    Returns:
        The correspondences, most frequent first. A segment's exceptions are listed under its most
        frequent correspondence.

    >>> _ = cognates("Germanic-dualcwe")
    >>> found = correspondences("Germanic-dualcwe", "English", "German")
    >>> [item.second for item in found if item.first == "θ"][0]
    'd'
    """
    return find_language_correspondences(open_run(run), first, second)
