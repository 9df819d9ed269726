"""EDICTOR's mark for an irregular segment: `!æ/Ø` in place of `æ`, and `!-/Ø` for a gap."""

from collections.abc import Iterable

import numpy as np

from ..util.string_column import StringColumn
from .segments import strip_irregular_mark

GAP = "-"
BRACKETS = ("(", ")")


def strip_marks(text: str) -> str:
    return " ".join(map(strip_irregular_mark, text.split(" "))) if "!" in text else text


def strip_token_marks(tokens: str) -> str:
    """Remove the marks from a TOKENS cell, into which EDICTOR also copies marked gaps."""
    if strip_marks(tokens) == tokens:
        return tokens
    return " ".join(token for token in strip_marks(tokens).split() if token != GAP)


def find_marked_rows(cells: Iterable[str]) -> list[int]:
    column = StringColumn.from_strings(cells)
    rows = np.flatnonzero(np.isin(column.entry_indices, column.find_entries_containing("!")))
    return [row for row in rows.tolist() if strip_marks(column[row]) != column[row]]


def extract_marked_tokens(alignment: str) -> str:
    """Reduce an alignment to its segments and marked gaps. Empty if it has no mark."""
    if strip_marks(alignment) == alignment:
        return ""
    return " ".join(token for token in alignment.split() if token not in (GAP, *BRACKETS))


def mark_alignment(alignment: str, marked_tokens: str) -> str:
    """Copy the marks of a word into its alignment. A gap that no longer exists loses its mark."""
    pending = marked_tokens.split()[::-1]
    tokens = alignment.split()
    for column, token in enumerate(tokens):
        while token not in (GAP, *BRACKETS) and pending and strip_marks(pending[-1]) == GAP:
            pending.pop()
        is_segment = token not in (GAP, *BRACKETS)
        if pending and (is_segment or token == strip_marks(pending[-1])):
            tokens[column] = pending.pop()
    return " ".join(tokens)
