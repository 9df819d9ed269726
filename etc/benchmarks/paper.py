"""Tables 2, 3 and 5 of Wientzek (2026) on the world benchmark, with the published values.

Each run of the paper's recipe takes 4 to 12 minutes on two cores. Runs in --keep are reused.
"""

import statistics
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from common import (
    CONCEPTICON,
    GLOTTOLOG,
    LEXIBANK,
    PAPER_CONCEPTS,
    ROOT,
    WORLD_LANGUAGES,
    parse_arguments,
    print_row,
    run_command,
    write_language_sample,
)

from cldfbench_dualcwe import evaluate
from cldfbench_dualcwe.evaluation.scores import Agreement, Scores

RECIPE_DIRECTORY = ROOT / "etc" / "recipes" / "paper"
# GQD and F1. The paper has no figures for this project's default.
TABLE_2 = {"ldn": (0.0468, 0.9639), "original": (0.0346, 0.955), "default": ("", "")}
# Spearman's r, with signs chosen so that a positive correlation is agreement.
TABLE_3 = {
    "Holman-2008-100:+STABILITY_SCORE": 0.4907,
    "Pagel-2007-200:-MEAN_RATE": 0.3172,
    "Petroni-2010-100:+INDO_EUROPEAN_STABILITY_SCORE": 0.2801,
    "Peust-2013-54:-STABILITY": 0.3449,
    "Tadmor-2009-100:+COMPOSITE_SCORE": 0.1980,
    "Haspelmath-2009-1460:+AGE_SCORE": 0.0324,
    "Haspelmath-2009-1460:-BORROWING_SCORE": -0.1584,
    "Haspelmath-2009-1460:+SIMPLICITY_SCORE": 0.2412,
    "Dellert-2018-1016:-INF": 0.4510,
}
# GQD.
TABLE_5 = {
    "original": 0.0346,
    "no-language-encoder": 0.044,
    "no-language-encoder-4-epochs": 0.071,
    "no-language-embeddings": 0.054,
    "asjp": 0.053,
    "ipa": 0.049,
    "105-concepts": 0.052,
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--sample", type=int, help="use this many random languages of the world")


def score_variant(name: str, args: Namespace) -> list[Scores]:
    """Score a recipe or a variant of Table 5 for each seed, training the missing runs."""
    language_file = WORLD_LANGUAGES
    if args.sample:
        language_file = write_language_sample(args.sample, args.output_directory)
    recipe = RECIPE_DIRECTORY / f"{name}.toml" if name in TABLE_5 else name
    options = ["--languages", language_file, "--concepts", PAPER_CONCEPTS]
    options += ["--recipe", recipe, "--from-scratch"]
    if name == "105-concepts":
        options += ["--top-concepts", "105", "--min-concepts", "1"]
    seeds = args.seeds[:1] if name == "ldn" else args.seeds  # ldn is deterministic
    scores = []
    for seed in seeds:
        path = args.output_directory / f"paper-{language_file.stem}-{name}-{seed}"
        if not path.exists():
            run_command("train", LEXIBANK, *options, "--seed", seed, "--output", path)
        scores.append(evaluate(path, GLOTTOLOG, concepticon=CONCEPTICON, save=False))
    return scores


def average_attributes(records: Sequence[object], *names: str) -> list[float]:
    return [statistics.mean(getattr(record, name) for record in records) for name in names]


def select_agreements(scores_by_seed: Sequence[Scores], ranking: str) -> list[Agreement]:
    return [
        agreement
        for scores in scores_by_seed
        for agreement in scores.rankings
        if agreement.ranking == ranking
    ]


def print_table_2(args: Namespace) -> None:
    print_row("Table 2", "GQD", "F1", "Geography", "Mantel p", "Published GQD", "Published F1")
    for name, published in TABLE_2.items():
        scores = score_variant(name, args)
        means = average_attributes(scores, "gqd", "family_f1", "geography_r", "mantel_p")
        print_row(name, *means, *published)


def print_table_3(args: Namespace) -> None:
    print_row("Table 3", "Overlap", "paper", "p", "default", "Published")
    paper_scores = score_variant("original", args)
    default_scores = score_variant("default", args)
    for ranking, published in TABLE_3.items():
        print_row(
            ranking,
            *average_attributes(select_agreements(paper_scores, ranking), "overlap", "r", "p"),
            *average_attributes(select_agreements(default_scores, ranking), "r"),
            published,
        )


def print_table_5(args: Namespace) -> None:
    print_row("Table 5", "GQD", "F1", "Family GQD", "Published GQD")
    for name, published in TABLE_5.items():
        means = average_attributes(score_variant(name, args), "gqd", "family_f1", "family_gqd")
        print_row(name, *means, published)


PARTS = {"2": print_table_2, "3": print_table_3, "5": print_table_5}


def main() -> None:
    args = parse_arguments(__doc__, parts=list(PARTS), add_options=add_options)
    for number, print_table in PARTS.items():
        if number in args.only:
            print_table(args)


if __name__ == "__main__":
    main()
