"""Parsing of the cells that name a form's cognate set."""

import re
from collections import Counter
from typing import NamedTuple

from .loan_flags import NULL_VALUES
from .model import Omission

DOUBT_MARKS = re.compile(r"^[?\s]+|[?\s]+$|\s*\(\?\)")
BRACKETED_LABEL = re.compile(r"[(\[]([^][()]+)[)\]]")
# A label such as "big, large-1" is no list, so each item must be a number or a short code.
CODE = r"[(\[]?(?:[^\s,;/|&]*\d[a-z]?|[A-Za-z]{1,2})[)\]]?"
LIST_SEPARATOR = r"\s*(?:[,;/|&]|\sor\s)\s*"
CODE_LIST = re.compile(rf"({CODE})\??(?:{LIST_SEPARATOR}\??{CODE}\??)+|(\d+)\??(?:\s+\d+\??)+")
# An integer as a data frame or a spreadsheet may format it: 12.0, 1.20E+01 or full-width digits.
FORMATTED_INTEGER = re.compile(r"-?(\d{1,15}\.0+|\d(\.\d+)?[eE]\+\d{1,2}|[０-９]{1,15})")
MAX_LIST_LENGTH = 200  # in characters


class ParsedLabels(NamedTuple):
    labels: list[str]
    omissions: list[Omission]


def parse_cognate_label(cell: str) -> str:
    """Return the first cognate set in a cell, without doubt marks, or "" if it names none."""
    label = cell.strip()
    if len(label) > MAX_LIST_LENGTH:
        return label
    label = DOUBT_MARKS.sub("", label)
    if label.lower() in NULL_VALUES:
        return ""
    if FORMATTED_INTEGER.fullmatch(label):
        label = str(round(float(label)))
    for pattern in (CODE_LIST, BRACKETED_LABEL):
        if (match := pattern.fullmatch(label)) and match.lastindex:
            label = DOUBT_MARKS.sub("", match[match.lastindex])
    # EDICTOR writes 0 for a form without a cognate set.
    is_null = label == "0" or not any(map(str.isalnum, label))
    return "" if is_null else label


def parse_cognate_labels(cells: list[str]) -> ParsedLabels:
    """Parse a column of cognate sets, and record the cells that have a list or a doubt mark."""
    if not any(cells):
        return ParsedLabels(labels=cells, omissions=[])
    form_counts = Counter(cells)
    label_by_cell = {cell: parse_cognate_label(cell) for cell in form_counts}
    reason = "a list or a doubtful cognate set, read as the first set that it names"
    omissions = [
        Omission(kind="label", item=cell, reason=reason, form_count=form_counts[cell])
        for cell, label in sorted(label_by_cell.items())
        if label and label != cell and not FORMATTED_INTEGER.fullmatch(cell)
    ]
    return ParsedLabels(labels=list(map(label_by_cell.__getitem__, cells)), omissions=omissions)


def parse_morpheme_labels(cell: str) -> str:
    """Parse a cell with one cognate set per morpheme, where "0" stands for none."""
    if cell.replace(" ", "").isdecimal():
        return cell
    labels = [parse_cognate_label(label) for label in cell.split()]
    return " ".join(label or "0" for label in labels) if any(labels) else ""
