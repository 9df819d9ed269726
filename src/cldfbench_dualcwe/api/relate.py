"""`relate`: test whether two groups of a run's languages are more similar than chance."""

from collections.abc import Sequence
from pathlib import Path

from ..pipeline.loading import open_run
from ..pipeline.relation import Relation, relate_groups, resolve_group_pair
from ..run import Run
from ..util.parallel import limit_small_job_threads


def relate(
    run: Run | str | Path,
    first: str | Sequence[str],
    second: str | Sequence[str],
    *,
    device: str = "auto",
) -> Relation:
    """Test two groups of languages against each other. Nothing is saved.

    Args:
        run: A run, or its directory.
        first: IDs, names, Glottocodes or families, as a list or separated by commas.
        second: The other group. If one group is a subset of the other, it is tested against the
            remaining languages of that group.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The p-values, a verdict in words, and the supporting word pairs and correspondences.

    >>> relate("Germanic-dualcwe", "English,Dutch", "Icelandic").pattern
    'inheritance'
    """
    run = open_run(run)
    with limit_small_job_threads(len(run.wordlist.forms)):
        return relate_groups(run, resolve_group_pair(run.wordlist, first, second), device)
