"""Parsing the scores of format 2, which stored the text of their tables."""

from typing import Any

from ...evaluation.scores import Agreement, Disagreement, Evaluation, FamilyScore, Scores


def parse_score_tables(tables: dict[str, Any]) -> Evaluation:
    def get_rows(table_name: str) -> list[dict[str, str]]:
        columns = tables.get(f"{table_name}.csv", {}).get("columns", {})
        return [dict(zip(columns, cells)) for cells in zip(*columns.values())]

    metrics = {row["Score"]: _parse_number(row["Value"]) for row in get_rows("scores")}
    metrics["unscored"] = ("?",) * metrics["unscored"]  # only the count was stored
    rankings = tuple(map(_parse_agreement, get_rows("rankings")))
    scores = Scores(
        **metrics,
        families=tuple(map(_parse_family_score, get_rows("families"))),
        rankings=rankings,
        disagreements=tuple(
            _parse_disagreement(row, rankings) for row in get_rows("disagreements")
        ),
        seeds={row["Tree"]: _parse_seed_scores(row) for row in get_rows("seeds")},
    )
    comparison_rows = get_rows("comparison")
    run_names = list(comparison_rows[0])[1:] if comparison_rows else []
    return Evaluation(
        scores=scores,
        reference=tables["scores.csv"]["about"].rpartition(". GQD")[0].removeprefix("Against "),
        side_by_side={
            name: {row["Score"]: _parse_number(row[name]) for row in comparison_rows}
            for name in run_names
        },
    )


def _parse_number(cell: str) -> Any:
    if not cell:
        return None
    return int(cell) if cell.isdecimal() else float(cell)


def _parse_seed_scores(row: dict[str, str]) -> dict[str, float | None]:
    return {key.lower(): _parse_number(cell) for key, cell in row.items() if key != "Tree"}


def _parse_agreement(row: dict[str, str]) -> Agreement:
    return Agreement(
        ranking=row["Ranking"],
        size=_parse_number(row["Size"]),
        overlap=_parse_number(row["Overlap"]),
        r=_parse_number(row["R"]),
        p=_parse_number(row["P"]),
    )


def _parse_family_score(row: dict[str, str]) -> FamilyScore:
    return FamilyScore(
        family=row["Family"],
        name=row["Name"],
        tips=_parse_number(row["Tips"]),
        f1=_parse_number(row["F1"]),
        gqd=_parse_number(row["GQD"]),
        gqd_reinferred=_parse_number(row["GQD_Reinferred"]),
        missing=tuple(row["Missing"].split()),
        intruders=tuple(row["Intruders"].split()),
    )


def _parse_disagreement(row: dict[str, str], rankings: tuple[Agreement, ...]) -> Disagreement:
    concept, rank, *cells, mean = row.values()
    return Disagreement(
        concept=concept,
        rank=int(rank),
        deviations={item.ranking: float(cell) for item, cell in zip(rankings, cells) if cell},
        mean=_parse_number(mean),
    )
