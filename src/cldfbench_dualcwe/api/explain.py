"""The API function of the command `explain`."""

from collections.abc import Sequence
from pathlib import Path

from ..pipeline.explanation import Explanation, explain_group
from ..pipeline.loading import open_run
from ..run import Run


def explain(
    run: Run | str | Path, group: str | Sequence[str] = (), *, device: str = "auto"
) -> Explanation:
    """Return the evidence for and against a group, and write that of every branch into the run.

    If the run has no cognates or no loans, they are detected and saved first.

    Args:
        run: A run, or its directory.
        group: IDs, names, Glottocodes or families, as a list or a comma-separated string. It need
            not be a clade of the tree. By default, all languages of the run. For a single
            language, the result has its sound changes.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The cognate sets and sound changes `for_` the group and `against` it, its `rival`, and a
        `verdict`: "borne out", "weak", "disputed", "contradicted" or "none".

    >>> explain("Germanic-dualcwe", "English,Icelandic").is_branch
    False
    """
    return explain_group(open_run(run), group, device)
