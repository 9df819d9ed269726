"""The accuracy and time of the five recipes, and ablations of the default recipe.

families     the family benchmark, in one process
world        the world benchmark with the paper's 210 concepts; it exceeds the limit of msa
sample       a random sample of those languages, on which all recipes can be compared
all-concepts the world benchmark with every concept
ingredients  the default recipe with one setting changed, on the families

The paper's recipe takes 4 to 12 minutes per seed on the world; exclude it with --recipes.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import (
    FAMILY_BENCHMARK,
    LEXIBANK,
    PAPER_CONCEPTS,
    ROOT,
    SHARED,
    WORLD_ARGUMENTS,
    measure_process,
    parse_arguments,
    print_row,
    run_command,
    score_tree_independently,
    write_language_sample,
)

RECIPES = ["default", "paper", "ldn", "phmm", "msa"]
PARTS = ["families", "world", "sample", "all-concepts", "ingredients"]
# The ablations that affect a single family, whose run starts from the pretrained encoder.
ABLATION_NAMES = [
    "no-family-likeness",
    "no-rarity",
    "no-whitening",
    "no-rate-correction",
    "no-language-centring",
    "with-bagging",
]
FAMILY_METRICS = ("gqd", "gqd_judged", "sure_share", "sure_wrong")  # keys of score_families.py


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES)
    parser.add_argument("--families", type=Path, default=FAMILY_BENCHMARK, help="their directory")
    parser.add_argument("--sample", type=int, default=450, help="the sample's language count")


def score_on_families(recipe: str | Path, seed: int, family_directory: Path) -> list[float]:
    """Return `FAMILY_METRICS` and the seconds, as a table row."""
    scorer = [sys.executable, SHARED / "tools" / "score_families.py", family_directory]
    measurement = measure_process([*scorer, "--recipe", recipe, "--seed", seed])
    metrics = json.loads(measurement.stdout)
    return [*map(metrics.get, FAMILY_METRICS), measurement.seconds]


def score_on_world(
    data_arguments: Sequence[object], *, recipe: str, seed: int, path: Path
) -> list[float]:
    """Return the tree's scores and the seconds, as a table row.

    Training starts from scratch, since the pretrained encoder has seen these languages.
    """
    options = ["--recipe", recipe, "--seed", seed, "--from-scratch", "--output", path, "--force"]
    measurement = run_command("train", *data_arguments, *options)
    return [*score_tree_independently(path).values(), measurement.seconds]


def average_rows(rows: list[list[float]]) -> list[float]:
    return np.array(rows, float).mean(0).tolist()


def select_seeds(recipe: str | Path, seeds: Sequence[int]) -> Sequence[int]:
    return seeds[:1] if recipe == "ldn" else seeds  # ldn is deterministic


def print_family_table(
    title: str, recipes: Sequence[str | Path], *, seeds: Sequence[int], family_directory: Path
) -> None:
    print_row(title, *FAMILY_METRICS, "Seconds")
    for recipe in recipes:
        rows = [
            score_on_families(recipe, seed, family_directory)
            for seed in select_seeds(recipe, seeds)
        ]
        print_row(Path(recipe).stem, *average_rows(rows))


def print_world_table(part: str, args: Namespace) -> None:
    data_arguments = WORLD_ARGUMENTS
    recipes = args.recipes
    if part == "sample":
        sample_file = write_language_sample(args.sample, args.output_directory)
        data_arguments = [LEXIBANK, "--languages", sample_file]
    else:
        recipes = [recipe for recipe in recipes if recipe != "msa"]
    if part != "all-concepts":
        data_arguments = [*data_arguments, "--concepts", PAPER_CONCEPTS]
    print_row(part, "Languages", "GQD", "Family F1", "Family GQD", "Seconds")
    for recipe in recipes:
        path = args.output_directory / f"{part}-{recipe}"
        rows = [
            score_on_world(data_arguments, recipe=recipe, seed=seed, path=path)
            for seed in select_seeds(recipe, args.seeds)
        ]
        language_count, *scores = average_rows(rows)
        print_row(recipe, round(language_count), *scores)


def main() -> None:
    args = parse_arguments(__doc__, parts=PARTS, default_seeds=[1, 2, 3], add_options=add_options)
    for part in args.only:
        if part == "families":
            print_family_table(part, args.recipes, seeds=args.seeds, family_directory=args.families)
        elif part == "ingredients":
            paths = [ROOT / "etc" / "recipes" / f"{name}.toml" for name in ABLATION_NAMES]
            print_family_table(part, paths, seeds=args.seeds[:1], family_directory=args.families)
        else:
            print_world_table(part, args)


if __name__ == "__main__":
    main()
