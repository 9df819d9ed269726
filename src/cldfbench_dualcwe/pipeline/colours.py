"""The categories that determine the colours of a tree figure's tips."""

from pathlib import Path

import numpy as np

from ..errors import UserError
from ..readers.language_values import read_language_values
from ..run import Run
from ..wordlist.index import get_language_column, list_language_columns


def get_colour_values(run: Run, column: str, table: str | Path | None) -> list[str]:
    """Return each language's value in `column`, from `table` or else from the run.

    A language with an empty value gets no colour.
    """
    if table is not None:
        return read_language_values(Path(table).expanduser(), column, run.taxa)
    cluster_labels = run.distance_result.cluster_labels
    cluster_sizes = np.bincount(cluster_labels)
    columns = {
        "Group": [
            f"Group {label + 1}" if cluster_sizes[label] > 1 else "" for label in cluster_labels
        ],
        "None": [""] * len(cluster_labels),
    }
    if values := columns.get(column.title()) or get_language_column(run.taxa, column):
        return values + [""] * (len(run.taxa.languages) - len(values))
    names = ", ".join([*list_language_columns(run.taxa), *columns])
    raise UserError(
        f"--colour must be one of {names}, not {column!r}. For any other column, name its table "
        "with --colour-table."
    )
