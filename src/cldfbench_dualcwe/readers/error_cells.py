"""The error values of spreadsheets, such as #N/A, which CSV exports have too."""

import re
from collections import Counter
from collections.abc import Callable

from ..wordlist.model import Omission

MISSING_FORMULA_VALUE = "#NOVALUE!"  # stands for a formula that was saved without its result
ERROR_VALUE = re.compile(r"#(?:N/A|NV|[A-Z_/0]+[!?])|Err:5\d\d")
ERROR_REASON = "a spreadsheet error in place of a value"
MISSING_VALUE_REASON = (
    "a formula without a value. Open the file in a spreadsheet program, and save it again"
)


def clear_error_cells(
    cells: list[str], column_name: str, locate_row: Callable[[int], str]
) -> list[Omission]:
    """Empty the error cells of a column in place, and return an omission for each error value."""
    if not ERROR_VALUE.search("\n".join(cells)):
        return []
    counts = Counter(filter(ERROR_VALUE.fullmatch, cells))
    omissions = [
        Omission(
            kind="value",
            item=value,
            reason=MISSING_VALUE_REASON if value == MISSING_FORMULA_VALUE else ERROR_REASON,
            form_count=count,
            name=f"{value} under {column_name}, first in {locate_row(cells.index(value))}",
        )
        for value, count in counts.items()
    ]
    cells[:] = ["" if cell in counts else cell for cell in cells]
    return omissions
