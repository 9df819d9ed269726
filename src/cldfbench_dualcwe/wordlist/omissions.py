"""Summaries of the input that was excluded or changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..util.formatting import format_count, format_truncated_list
from .model import Omission
from .respelling import SymbolChange

CHANGED_KINDS = ("name", "spelling", "symbol", "label")  # changed, not excluded
MAX_EXAMPLES = 3


def create_change_omissions(form_counts: Mapping[SymbolChange, int]) -> tuple[Omission, ...]:
    return tuple(
        Omission(kind="symbol", item=change.symbol, reason=change.reason, form_count=form_count)
        for change, form_count in sorted(form_counts.items())
    )


def describe_omissions(omissions: Iterable[Omission]) -> list[str]:
    """Summarize omissions, with one line for each combination of kind and reason."""
    groups: dict[tuple[str, str], list[Omission]] = defaultdict(list)
    for omission in omissions:
        groups[omission.kind, omission.reason].append(omission)
    return [_format_summary(kind, reason, group) for (kind, reason), group in groups.items()]


def _format_summary(kind: str, reason: str, omissions: list[Omission]) -> str:
    verb = "Changed" if kind in CHANGED_KINDS else "Left out"
    counts = format_count(len(omissions), kind)
    form_count = sum(omission.form_count for omission in omissions)
    if kind != "form" and form_count:
        counts += f" ({format_count(form_count, 'form')})"
    names = [omission.name or omission.item for omission in omissions]
    return f"{verb} {counts}: {reason} [{format_truncated_list(names, MAX_EXAMPLES)}]"
