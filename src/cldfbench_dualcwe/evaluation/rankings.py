"""Reference rankings of concept stability, from Concepticon's lists or a user's table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..readers.assembly import parse_concepticon_id
from ..readers.headers import normalize_header
from ..readers.lists import CONCEPT_LIST_DIRECTORY, resolve_concept_list
from ..readers.locators import find_catalog
from ..readers.tables import read_table


class RankingSpecification(NamedTuple):
    """The parts of `LIST:+COLUMN`."""

    source: str  # the name of a Concepticon list, or a path
    sign: str  # "+" if a higher value means more stable, "-" if a lower one does
    column: str


class ReferenceRankings(NamedTuple):
    rankings: dict[str, dict[str, float]]  # by name, then by Concepticon ID; lower is more stable
    notes: list[str]  # one for each ranking that could not be read


# The rankings of the paper's Table 3.
PUBLISHED_RANKINGS = (
    RankingSpecification("Holman-2008-100", "+", "STABILITY_SCORE"),
    RankingSpecification("Pagel-2007-200", "-", "MEAN_RATE"),
    RankingSpecification("Petroni-2010-100", "+", "INDO_EUROPEAN_STABILITY_SCORE"),
    RankingSpecification("Peust-2013-54", "-", "STABILITY"),
    RankingSpecification("Tadmor-2009-100", "+", "COMPOSITE_SCORE"),
    RankingSpecification("Haspelmath-2009-1460", "+", "AGE_SCORE"),
    RankingSpecification("Haspelmath-2009-1460", "-", "BORROWING_SCORE"),
    RankingSpecification("Haspelmath-2009-1460", "+", "SIMPLICITY_SCORE"),
    RankingSpecification("Dellert-2018-1016", "-", "INF"),
)
# Concepticon has renamed these columns between releases.
COLUMN_ALIASES = {
    "Holman-2008-100": ["STABILITY_SCORE", "STABILITY"],
    "Petroni-2010-100": ["INDO_EUROPEAN_STABILITY_SCORE", "S_I"],
}
SPECIFICATION_PATTERN = re.compile(r"(?s)(.*?)(?::([+-]?)(\w[\w ]*))?")


def read_rankings(
    arguments: Sequence[str | Path], concepticon: str | Path | None
) -> ReferenceRankings:
    """Read the rankings in `arguments`, each of the form `LIST[:+COLUMN]`.

    Without arguments, read the published rankings that the Concepticon catalog has, if there is
    one. Raises `UserError` if `arguments` are given and none of them can be read.
    """
    if arguments:
        specifications = [
            specification
            for argument in arguments
            for specification in _expand_specification(_parse_specification(str(argument)))
        ]
    else:
        specifications = _find_published_rankings(concepticon)

    rankings: dict[str, dict[str, float]] = {}
    errors = []
    notes = []
    for specification in specifications:
        name = f"{Path(specification.source).stem}:{specification.sign}{specification.column}"
        while name in rankings:
            name += "'"
        try:
            path = resolve_concept_list(specification.source, concepticon)
            rankings[name] = _read_ranking(path, specification)
        except UserError as error:
            errors.append(error)
            notes.append(f"The ranking {name} is left out. {error}")
    if arguments and not rankings:
        raise errors[0]
    return ReferenceRankings(rankings=rankings, notes=notes)


def _find_published_rankings(concepticon: str | Path | None) -> list[RankingSpecification]:
    if not (catalog := find_catalog("concepticon", concepticon)):
        return []
    list_names = {path.stem for path in (catalog / CONCEPT_LIST_DIRECTORY).glob("*.tsv")}
    return [published for published in PUBLISHED_RANKINGS if published.source in list_names]


def _parse_specification(argument: str) -> RankingSpecification:
    """Split `LIST[:+COLUMN]`. The sign and the column are empty where they are omitted."""
    match = SPECIFICATION_PATTERN.fullmatch(argument)
    assert match, "SPECIFICATION_PATTERN matches every string"
    return RankingSpecification(*match.groups(""))


def _expand_specification(specification: RankingSpecification) -> list[RankingSpecification]:
    """Fill in an omitted sign and column: from the published rankings, or else as `-RANK`."""
    if specification.sign:
        return [specification]
    source, column = specification.source, specification.column
    header = normalize_header(column)
    matches = [
        published._replace(source=source)
        for published in PUBLISHED_RANKINGS
        if published.source == Path(source).stem
        and header in ("", *map(normalize_header, _list_column_names(source, published.column)))
    ]
    if not matches and header not in ("", "rank"):
        raise UserError(
            f"Write {source}:+{column} if a higher value means more stable, "
            f"or {source}:-{column} if a lower one does."
        )
    return matches or [RankingSpecification(source=source, sign="-", column="RANK")]


def _list_column_names(source: str | Path, column: str) -> list[str]:
    """Return `column`, followed by its aliases in the list `source`."""
    aliases = COLUMN_ALIASES.get(Path(source).stem, [])
    has_aliases = normalize_header(column) in map(normalize_header, aliases)
    return [column, *aliases] if has_aliases else [column]


def _read_ranking(path: Path, specification: RankingSpecification) -> dict[str, float]:
    """Read the mean value of each Concepticon ID, signed so that lower is more stable."""
    column = specification.column
    columns = {"id": ["CONCEPTICON_ID"], "value": _list_column_names(path, column)}
    table = read_table(path, columns, list(columns))
    if table is None:
        raise UserError(
            f"{path} has no columns CONCEPTICON_ID and {column}. "
            "Specify the column as LIST:+COLUMN or LIST:-COLUMN."
        )
    factor = -1 if specification.sign == "+" else 1
    values_by_id: dict[str, list[float]] = {}
    for row_index, row in enumerate(table.get_rows()):
        if (concepticon_id := parse_concepticon_id(row["id"])) and row["value"]:
            value = factor * table.parse_number("value", row_index, column)
            values_by_id.setdefault(concepticon_id, []).append(value)
    if not values_by_id:
        raise UserError(f"{path} has no row with both a CONCEPTICON_ID and a {column}.")
    return {
        concepticon_id: sum(values) / len(values) for concepticon_id, values in values_by_id.items()
    }
