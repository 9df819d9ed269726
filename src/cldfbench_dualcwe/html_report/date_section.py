"""The payload of the dated tree and its calibrations. Ages are in years before 2000."""

import numpy as np
from numpy.typing import NDArray

from ..export.ages import describe_dates, list_calibration_checks
from ..export.tree_descriptions import describe_tree
from ..run import DATED_TREE, Run
from ..util.formatting import format_age_range
from .payload import Section, round_for_json


def build_dates_section(run: Run, language_rows: NDArray[np.intp]) -> Section | None:
    """Build the dated nodes. Each is the common ancestor of its first and its last row."""
    if not (dates := run.dates):
        return None
    record = run.trees[DATED_TREE]
    tip_order, starts, ends = record.tree.compute_tip_ranges()
    rows = language_rows[record.language_indices[tip_order]]
    clade_rows = (rows[start:end] for start, end in zip(starts, ends))
    row_bounds = np.array([(members.min(), members.max()) for members in clade_rows])
    is_dated = ~np.isnan(dates.ages)
    ages = np.column_stack([dates.ages, dates.min_ages, dates.max_ages])
    return {
        "rowBounds": row_bounds[is_dated].tolist(),
        "ages": round_for_json(ages[is_dated], 0),
        "calibrations": [
            {
                "name": check.name,
                "rowBounds": row_bounds[node].tolist(),
                "range": format_age_range(check.min_age, check.max_age),
                "prediction": [
                    check.predicted_age,
                    check.predicted_min_age,
                    check.predicted_max_age,
                ],
                "isConsistent": check.is_consistent,
            }
            for check, node in zip(list_calibration_checks(run), dates.calibration_nodes)
        ],
        "description": describe_tree(run, DATED_TREE, is_standalone=True),
        "notes": describe_dates(run),
    }
