"""The API function of the command `report`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..export.figures.writing import (
    get_overview_tree_id,
    validate_formats,
    write_overview_figure,
    write_stability_figure,
)
from ..pipeline.loading import open_run
from ..pipeline.synchronization import RunUpdate
from ..pipeline.updates import export_on_request, rewrite_report
from ..run import Run


def report(run: Run | str | Path, formats: str | Sequence[str] = "svg") -> RunUpdate:
    """Rewrite the run's report.html, and write its figures for print.

    Args:
        run: A run, or its directory.
        formats: Any of "svg", "pdf" and "png". If empty, only the report is written.

    Returns:
        The written `files`, and `notes` for the user.

    >>> sorted(path.name for path in report("Germanic-dualcwe", "pdf").files)
    ['report.html', 'stability.pdf', 'tree.pdf']
    """
    formats = validate_formats(formats)
    page = rewrite_report(open_run(run))
    if not formats:
        return page
    overview = export_on_request(
        page.run,
        partial(write_overview_figure, formats=formats),
        tree_ids=[get_overview_tree_id(page.run)],
    )
    stability = export_on_request(overview.run, partial(write_stability_figure, formats=formats))
    return RunUpdate(
        run=stability.run,
        files=sorted(page.files + overview.files + stability.files),
        notes=list(dict.fromkeys(page.notes + overview.notes + stability.notes)),
    )
