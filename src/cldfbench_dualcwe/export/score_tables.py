"""Evaluation scores as tables, for CLDF, the report and the terminal."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..evaluation.scores import Agreement, Evaluation, FamilyScore, Metrics, Scores
from .cldf.schema import (
    Column,
    Table,
    declare_decimals,
    declare_integers,
    declare_row_ids,
    declare_strings,
)
from .delimited import format_decimals
from .score_descriptions import SCORE_DESCRIPTIONS, SCORE_GROUPS, get_score_name


@dataclass(frozen=True, kw_only=True)
class DisplayTable:
    title: str
    description: str
    columns: dict[str, list[str]]  # formatted cells, by header


@dataclass(frozen=True, kw_only=True)
class DisplayScore:
    key: str
    value: str
    name: str
    description: str
    interpretation: str


@dataclass(frozen=True, kw_only=True)
class ScoreGroup:
    title: str
    scores: list[DisplayScore]


@dataclass(frozen=True, kw_only=True)
class ScoreTable:
    title: str
    description: str
    columns: dict[str, Column]

    def count_rows(self) -> int:
        return len(next(iter(self.columns.values())).format_cells())

    def format_for_display(self) -> DisplayTable:
        """Format the cells. A Score column gets readable names, and its keys move to the end."""
        columns = {
            name: [cell.strip() for cell in column.format_cells()]
            for name, column in self.columns.items()
        }
        if keys := columns.get("Score"):
            columns.pop("Name", None)
            if interpretations := columns.pop("What_Is_Good", None):
                columns["What is good"] = interpretations
            columns["Score"] = list(map(get_score_name, keys))
            columns["Key"] = keys
        return DisplayTable(title=self.title, description=self.description, columns=columns)


def tabulate_scores(scores_by_name: Mapping[str, Scores]) -> list[DisplayTable]:
    """Format all tables of a single subject, or the comparison table of several."""
    if len(scores_by_name) > 1:
        metrics = {name: scores.get_comparison_metrics() for name, scores in scores_by_name.items()}
        return [_build_comparison_table(metrics).format_for_display()]
    [scores] = scores_by_name.values()
    return [table.format_for_display() for table in _build_score_tables(scores, "").values()]


def build_evaluation_tables(evaluation: Evaluation | None) -> dict[str, ScoreTable]:
    """Build the non-empty tables of a stored evaluation, by file name."""
    if evaluation is None:
        return {}
    tables = _build_score_tables(evaluation.scores, evaluation.reference)
    if evaluation.side_by_side:
        tables["comparison.csv"] = _build_comparison_table(evaluation.side_by_side)
    return tables


def declare_score_tables(evaluation: Evaluation | None) -> dict[str, Table]:
    """Declare the tables of a stored evaluation for CLDF, which needs an ID column."""
    return {
        file_name: Table(
            columns={"ID": declare_row_ids(table.count_rows())} | table.columns,
            description=table.description,
        )
        for file_name, table in build_evaluation_tables(evaluation).items()
    }


def build_score_groups(evaluation: Evaluation) -> list[ScoreGroup]:
    """Group the scalar metrics under headings, each with its description."""
    formatted_values = {
        key: f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
        for key, value in evaluation.scores.get_scalar_metrics().items()
    }
    groups = []
    for title_template, descriptions in SCORE_GROUPS.items():
        scores = [
            DisplayScore(key=key, value=formatted_values[key], **description._asdict())
            for key, description in descriptions.items()
            if key in formatted_values
        ]
        if scores:
            title = title_template.format(reference=evaluation.reference or "a reference")
            groups.append(ScoreGroup(title=title, scores=scores))
    return groups


def _build_score_tables(scores: Scores, reference_name: str) -> dict[str, ScoreTable]:
    reference_note = f"Against {reference_name}. " if scores.tips else ""
    tables = {
        "scores.csv": _build_metric_table(scores.get_scalar_metrics(), reference_note),
        "families.csv": _build_family_table(scores.families, reference_note),
        "seeds.csv": _build_seed_table(scores.seeds, reference_note),
        "rankings.csv": _build_ranking_table(scores.rankings),
        "disagreements.csv": _build_disagreement_table(scores),
    }
    return {file_name: table for file_name, table in tables.items() if table.count_rows()}


def _build_metric_table(metrics: Mapping[str, float], reference_note: str) -> ScoreTable:
    descriptions = [SCORE_DESCRIPTIONS[key] for key in metrics]
    return ScoreTable(
        title="Scores",
        description=f"{reference_note}The run's scalar metrics.",
        columns={
            "Score": declare_strings(list(metrics)),
            "Value": _declare_metric_values(list(metrics.values())),
            "Name": declare_strings([description.name for description in descriptions]),
            "What_Is_Good": declare_strings(
                [description.interpretation for description in descriptions]
            ),
        },
    )


def _build_family_table(families: Sequence[FamilyScore], reference_note: str) -> ScoreTable:
    false_negatives = [" ".join(family.missing) for family in families]
    false_positives = [" ".join(family.intruders) for family in families]
    return ScoreTable(
        title="Families",
        description=f"{reference_note}F1 is 1 where a family is one clade, and GQD is 0 where its "
        "subgroups are right. Missing members lie outside the family's best clade, and intruders "
        "inside.",
        columns={
            "Family": declare_strings([family.family for family in families]),
            "Name": declare_strings([family.name for family in families]),
            "Tips": declare_integers([family.tips for family in families]),
            "F1": declare_decimals([family.f1 for family in families]),
            "GQD": declare_decimals([family.gqd for family in families]),
            "GQD_Reinferred": declare_decimals([family.gqd_reinferred for family in families]),
            "Missing": declare_strings(false_negatives, separator=" "),
            "Intruders": declare_strings(false_positives, separator=" "),
        },
    )


def _build_seed_table(metrics_by_tree: Mapping[str, Metrics], reference_note: str) -> ScoreTable:
    columns = {"Tree": declare_strings(list(metrics_by_tree))}
    for name in ("GQD", "Family_F1", "Family_GQD"):
        values = [metrics[name.lower()] for metrics in metrics_by_tree.values()]
        columns[name] = declare_decimals(values)
    return ScoreTable(
        title="Seeds",
        description=f"{reference_note}What the consensus leaves unresolved counts against it.",
        columns=columns,
    )


def _build_ranking_table(agreements: Sequence[Agreement]) -> ScoreTable:
    return ScoreTable(
        title="Stability against other rankings",
        description="Spearman's r is positive where the two agree.",
        columns={
            "Ranking": declare_strings([agreement.ranking for agreement in agreements]),
            "Size": declare_integers([agreement.size for agreement in agreements]),
            "Overlap": declare_integers([agreement.overlap for agreement in agreements]),
            "R": declare_decimals([agreement.r for agreement in agreements]),
            "P": declare_decimals([agreement.p for agreement in agreements]),
        },
    )


def _build_disagreement_table(scores: Scores) -> ScoreTable:
    rows = scores.disagreements
    ranking_names = [agreement.ranking for agreement in scores.rankings]
    headers = _create_headers(
        _abbreviate_ranking_names(ranking_names), reserved_headers=["Concept", "Rank", "Mean"]
    )
    columns = {
        "Concept": declare_strings([row.concept for row in rows]),
        "Rank": declare_integers([row.rank for row in rows]),
    }
    for header, ranking_name in zip(headers, ranking_names):
        deviations = [row.deviations.get(ranking_name) for row in rows]
        columns[header] = declare_decimals(deviations, decimal_places=1)
    columns["Mean"] = declare_decimals([row.mean for row in rows], decimal_places=1)
    return ScoreTable(
        title="Where the rankings disagree",
        description="The most stable concepts, and how many ranks lower each other ranking has "
        "them.",
        columns=columns,
    )


def _build_comparison_table(metrics_by_name: Mapping[str, Metrics]) -> ScoreTable:
    """Build a table with one row for each metric, and one column for each run or tree."""
    keys = list(dict.fromkeys(key for metrics in metrics_by_name.values() for key in metrics))
    headers = _create_headers(metrics_by_name, reserved_headers=["Score"])
    columns = {"Score": declare_strings(keys)}
    for header, metrics in zip(headers, metrics_by_name.values()):
        columns[header] = _declare_metric_values([metrics.get(key) for key in keys])
    return ScoreTable(
        title="Side by side",
        description="The trees are scored on the languages that all of them have.",
        columns=columns,
    )


def _declare_metric_values(values: Sequence[float | None]) -> Column:
    """Declare a decimal column in which integer counts have no decimal places."""
    return Column(datatype="decimal", values=values, formatter=_format_metric_values)


def _format_metric_values(values: Iterable[float | None]) -> list[str]:
    return [
        str(value) if isinstance(value, int) else format_decimals([value])[0] for value in values
    ]


def _abbreviate_ranking_names(names: list[str]) -> list[str]:
    """Shorten `Author-Year-Size:+COLUMN` to the author, with the column if the author repeats."""
    authors = [name.partition("-")[0].partition(":")[0] for name in names]
    column_names = [name.rpartition(":")[2][1:] for name in names]
    return [
        author if authors.count(author) == 1 else f"{author} {column_name}"
        for author, column_name in zip(authors, column_names)
    ]


def _create_headers(names: Iterable[str], *, reserved_headers: list[str]) -> list[str]:
    """Convert user-supplied names to unique CSVW column names."""
    headers: list[str] = []
    for name in names:
        header = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "unnamed"
        while header in ["ID", *reserved_headers, *headers]:
            header += "_"
        headers.append(header)
    return headers
