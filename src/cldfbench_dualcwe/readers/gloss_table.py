"""Reading of the user's table of Concepticon IDs for glosses."""

from pathlib import Path

from ..errors import UserError
from .assembly import parse_concepticon_id
from .tables import read_table

COLUMN_ALIASES = {
    "gloss": ["GLOSS", "CONCEPT", "ENGLISH"],
    "concepticon": ["CONCEPTICON_ID"],
    "input": ["DATASET"],
}


def read_gloss_table(path: Path, input_id: str) -> dict[str, str]:
    """Read the Concepticon ID of each gloss. A row for `input_id` overrides all other rows."""
    table = read_table(path, COLUMN_ALIASES, ["gloss", "concepticon"])
    if table is None:
        raise UserError(
            f"{path} has no columns GLOSS and CONCEPTICON_ID. Edit a run's glosses.tsv."
        )
    for row_index, cell in enumerate(table.columns["concepticon"]):
        if cell not in ("", "0") and not parse_concepticon_id(cell):
            location = table.locate_row(row_index)
            raise UserError(f"{location}: CONCEPTICON_ID {cell!r} is not a number.")
    rows = sorted(table.get_rows(), key=lambda row: row.get("input") == input_id)
    return {row["gloss"]: parse_concepticon_id(row["concepticon"]) for row in rows}
