"""Parsing of the cells that flag a form as a loan."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

NULL_VALUES = frozenset({"none", "na", "n/a", "nan", "null", "unknown"})
FALSE_VALUES = frozenset(
    {"false", "no", "n", "f", "inherited", "native"}
    # Localized spreadsheet programs translate FALSE.
    | {"falsch", "faux", "falso", "onwaar", "ложь", "nein", "non"}
)

type Cells = Sequence[str] | NDArray[np.object_]


def parse_loan_flags(cells: Cells) -> NDArray[np.bool_]:
    """Mark the cells that flag a loan: a number over 0.5, or a word that is not false or null.

    Any other word counts as true, since a cell may name the donor language.
    """
    return _evaluate_predicate(_is_loan, cells)


def parse_loan_denials(cells: Cells) -> NDArray[np.bool_]:
    """Mark the cells that are explicitly false, as opposed to empty or null."""
    return _evaluate_predicate(lambda cell: _has_value(cell) and not _is_loan(cell), cells)


def is_loan_cognate_id(cell: str) -> bool:
    """Test for a negative COGID, which in LingPy flags a loan without changing its cognate set."""
    return bool(re.fullmatch(r"-0*[1-9]\d*(\.0)?", cell))


def _evaluate_predicate(predicate: Callable[[str], bool], cells: Cells) -> NDArray[np.bool_]:
    """Apply `predicate` to each cell in lower case, once per distinct value."""
    result_by_cell = {cell: predicate(cell.lower()) for cell in set(cells)}
    return np.fromiter(map(result_by_cell.get, cells), bool, len(cells))


def _has_value(cell: str) -> bool:
    return cell not in NULL_VALUES and any(map(str.isalnum, cell))


def _is_loan(cell: str) -> bool:
    if re.fullmatch(r"-?\d+([.,]\d*)?", cell):
        return float(cell.replace(",", ".")) > 0.5
    return cell not in FALSE_VALUES and _has_value(cell)
