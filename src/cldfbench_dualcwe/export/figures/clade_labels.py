"""The layout of brackets that name clades. Lengths are in points."""

from collections.abc import Sequence
from typing import NamedTuple

from ...wordlist.labels import truncate_label
from ..tree_layout import TreeLayout
from ..tree_view import CladeLabel

CLADE_FONT_SIZE = 7.5
MAX_NAME_LENGTH = 40
BRACKET_GAP = 5  # before a bracket
BRACKET_TEXT_GAP = 2.5
BRACKET_LINE_WIDTH = 0.8
BRACKET_OVERHANG = 0.35  # beyond the outermost tips, in rows


class Bracket(NamedTuple):
    name: str
    start_row: float
    end_row: float
    level: int  # 0 if it encloses no other bracket


def arrange_brackets(labels: Sequence[CladeLabel], layout: TreeLayout) -> list[Bracket]:
    """Give each clade the innermost level that lies outside those of its subclades."""
    brackets: list[Bracket] = []
    for label in sorted(labels, key=lambda label: len(label.tips)):
        rows = layout.node_rows[label.tips]
        start_row = rows.min() - BRACKET_OVERHANG
        end_row = rows.max() + BRACKET_OVERHANG
        inner_levels = [
            inner.level for inner in brackets if start_row <= inner.start_row <= end_row
        ]
        level = max(inner_levels, default=-1) + 1
        name = truncate_label(label.name, MAX_NAME_LENGTH)
        brackets.append(Bracket(name=name, start_row=start_row, end_row=end_row, level=level))
    return brackets


def count_levels(brackets: Sequence[Bracket]) -> int:
    return max((bracket.level for bracket in brackets), default=-1) + 1
