"""The API function of the command `date`."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..export.ages import (
    CalibrationCheck,
    DatedNode,
    describe_dates,
    list_calibration_checks,
    list_dated_nodes,
)
from ..pipeline.dating import date_families
from ..pipeline.loading import open_run
from ..pipeline.updates import preview_update, update_run
from ..readers.calibrations import read_calibrations
from ..run import Run


@dataclass(frozen=True, kw_only=True)
class DatingResult:
    nodes: list[DatedNode]
    calibrations: list[CalibrationCheck]
    notes: list[str]


def date(run: Run | str | Path, ages: str | Path) -> DatingResult:
    """Date the run's tree in years with a relaxed clock, and add it to the run as "dated".

    Args:
        run: A run, or its directory.
        ages: A table or spreadsheet of calibrations, with the columns GROUP, MIN_AGE and MAX_AGE
            in years before 2000, and optionally NAME and ANCESTOR_OF.

    Returns:
        `nodes` has each internal node's `languages`, `age`, and 95% interval from `min_age` to
        `max_age`. `calibrations` has each row of `ages`, with its age as the other rows predict it.
        `notes` are for the user.

    >>> with open("ages.csv", "w") as file:
    ...     print("GROUP,MIN_AGE,MAX_AGE", '"Dutch,German",1200,1500', sep="\\n", file=file)
    >>> nodes = date("Germanic-dualcwe", "ages.csv").nodes
    >>> nodes[0].min_age < nodes[0].age < nodes[0].max_age
    True
    """
    run = open_run(run)
    calibrations, table = read_calibrations(Path(ages).expanduser(), run.wordlist)
    result = date_families(run, calibrations, table.locate_row)
    preview = preview_update(run, calibrations=calibrations, dates=result.dates, dated=result.tree)
    update = update_run(run, preview=preview, calibrations=calibrations)
    if not update.run.dates:
        raise UserError(f"Another command changed the tree of {run.path}. Try again.")
    notes = describe_dates(update.run) + update.notes
    if not update.run.cognates:
        notes.append("For a BEAST 2 analysis in nexus/beast.xml, also give `dualcwe.cognates`.")
    return DatingResult(
        nodes=list_dated_nodes(update.run),
        calibrations=list_calibration_checks(update.run),
        notes=notes,
    )
