"""The user's options for reading a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import UserError

COLUMN_ROLES = (
    *("id", "language", "concept", "form", "segments", "concepticon", "glottocode", "family"),
    *("latitude", "longitude", "loan", "cognate_set", "keep", "ignore"),
)


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    # The headers assigned to each role. In each row, the first non-empty cell is used.
    headers_by_role: dict[str, list[str]] = field(default_factory=dict)
    prefers_ipa: bool = False  # over the orthographic form, if a table has both
    is_asjp: bool = False
    # The columns, or rows of a wide table, to read as words, and those not to read at all.
    kept_names: Sequence[str] = ()
    ignored_names: Sequence[str] = ()


def parse_column_assignments(assignments: Sequence[str]) -> dict[str, list[str]]:
    """Parse `ROLE=HEADER` strings into the headers of each role."""
    headers_by_role: dict[str, list[str]] = {}
    for assignment in [assignments] if isinstance(assignments, str) else assignments:
        role, _, header = (part.strip() for part in assignment.partition("="))
        if role.lower() not in COLUMN_ROLES or not header:
            raise UserError(
                f"--column {assignment!r} must be ROLE=HEADER. Roles: {', '.join(COLUMN_ROLES)}."
            )
        headers_by_role.setdefault(role.lower(), []).append(header)
    return headers_by_role


def assign_column_keys(headers_by_role: Mapping[str, list[str]]) -> dict[str, str]:
    """Give each assigned header a unique key, so that it is read as a separate column."""
    return {
        f"{role} {index}": header
        for role, headers in headers_by_role.items()
        for index, header in enumerate(headers)
    }


def merge_assigned_columns(
    columns: Mapping[str, list[str]], headers_by_role: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Coalesce the columns under the keys of `assign_column_keys` into one column per role."""
    merged = dict(columns)
    for role, headers in headers_by_role.items():
        keys = assign_column_keys({role: headers})
        merged[role] = coalesce_columns([merged.pop(key) for key in keys])
    return merged


def coalesce_columns(columns: Sequence[list[str]]) -> list[str]:
    """Select the first non-empty cell of each row."""
    if len(columns) == 1:
        return columns[0]
    return [next(filter(None, cells), "") for cells in zip(*columns)]
