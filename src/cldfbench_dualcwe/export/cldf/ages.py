"""The CLDF tables of the dated tree's ages, and of its calibrations."""

from collections.abc import Iterable

import numpy as np

from ...run import Run
from ..ages import list_calibration_checks, list_dated_nodes
from .schema import (
    Column,
    Table,
    declare_booleans,
    declare_integers,
    declare_row_ids,
    declare_strings,
)

AGE_DESCRIPTION = "In years before 2000."


def declare_age_tables(run: Run) -> dict[str, Table]:
    if not run.dates:
        return {}
    return {
        "ages.csv": _declare_age_table(run),
        "calibrations.csv": _declare_calibration_table(run),
    }


def _declare_age_table(run: Run) -> Table:
    nodes = list_dated_nodes(run)
    columns = {
        "ID": declare_row_ids(len(nodes)),
        "Languages": _declare_languages((node.languages for node in nodes), "Its clade."),
        "Age": _declare_ages(node.age for node in nodes),
        "Min_Age": _declare_ages((node.min_age for node in nodes), "Of the 95% interval."),
        "Max_Age": _declare_ages((node.max_age for node in nodes), "Of the 95% interval."),
    }
    return Table(columns=columns, description="The nodes of the dated tree, larger clades first.")


def _declare_calibration_table(run: Run) -> Table:
    checks = list_calibration_checks(run)
    descendants = (calibration.ancestor_of for calibration in run.calibrations or ())
    columns = {
        "ID": declare_row_ids(len(checks)),
        "Name": declare_strings([check.name for check in checks]),
        "Languages": _declare_languages((check.languages for check in checks), "Its group."),
        "Ancestor_Of": _declare_languages(descendants, "The declared descendants."),
        "Min_Age": _declare_ages(check.min_age for check in checks),
        "Max_Age": _declare_ages(check.max_age for check in checks),
        "Predicted_Age": _declare_ages(
            (check.predicted_age for check in checks), "From the other calibrations alone."
        ),
        "Predicted_Min_Age": _declare_ages(check.predicted_min_age for check in checks),
        "Predicted_Max_Age": _declare_ages(check.predicted_max_age for check in checks),
        "Is_Consistent": declare_booleans(
            [check.is_consistent for check in checks],
            description="Whether the range overlaps the 95% interval of the prediction.",
        ),
    }
    return Table(columns=columns, description="The calibrations of the dated tree.")


def _declare_languages(groups: Iterable[list[str]], description: str) -> Column:
    return declare_strings(map(" ".join, groups), description=description, separator=" ")


def _declare_ages(ages: Iterable[float | None], description: str = AGE_DESCRIPTION) -> Column:
    return declare_integers(np.array(list(ages), float), description=description)
