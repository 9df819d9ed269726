"""The accuracy and the time with which `add` places new languages."""

from pathlib import Path

import numpy as np
from classification import UNCLASSIFIED, get_family_nodes
from common import (
    ADDED_DATASETS,
    LEXIBANK,
    WORLD_ARGUMENTS,
    parse_arguments,
    print_row,
    read_world_languages,
    run_command,
    score_tree_independently,
    write_lines,
)

from cldfbench_dualcwe import Run, load_run
from cldfbench_dualcwe.readers.datasets import read_dataset

HELD_OUT_LANGUAGE_COUNT = 200


def sample_held_out_languages(seed: int) -> list[str]:
    shuffled_ids = np.random.default_rng(seed).permutation(read_world_languages())
    return shuffled_ids[:HELD_OUT_LANGUAGE_COUNT].tolist()


def train_base_run(path: Path, *, exclusion_file: Path, seed: int) -> Path:
    options = ["--exclude-languages", exclusion_file, "--seed", seed, "--from-scratch"]
    run_command("train", *WORLD_ARGUMENTS, *options, "--output", path, "--force")
    return path


def count_base_languages(run: Run) -> int:
    """Count the languages that the run had before `add`, which come first."""
    added_ids = {change.languages[0] for change in run.changes if change.kind == "added"}
    return len(run.wordlist.languages) - len(added_ids)


def benchmark_added_datasets(output_directory: Path) -> None:
    """Add four datasets to the world, and count the languages placed next to their family."""
    glottocodes = {
        language.glottocode for path in ADDED_DATASETS for language in read_dataset(path).languages
    }
    exclusion_file = write_lines(output_directory / "four.txt", sorted(glottocodes - {""}))
    base_path = train_base_run(
        output_directory / "base-four", exclusion_file=exclusion_file, seed=1
    )
    path = output_directory / "four"
    measurement = run_command("add", base_path, *ADDED_DATASETS, "--output", path, "--force")

    run = load_run(path)
    families = get_family_nodes(run.wordlist.languages)
    base_count = count_base_languages(run)
    tip_ranges = run.tree.compute_tip_ranges()
    sister_hits = []
    base_hits = []
    for tip in base_count + np.flatnonzero(families[base_count:] != UNCLASSIFIED):
        node = run.tree.parents[tip]
        sisters = np.setdiff1d(tip_ranges.get_tips(node), tip)
        sister_hits.append((families[sisters] == families[tip]).mean() > 0.5)
        while tip_ranges.get_tips(node).min() >= base_count:
            node = run.tree.parents[node]
        if families[tip] in families[:base_count]:
            tips = tip_ranges.get_tips(node)
            base_hits.append((families[tips[tips < base_count]] == families[tip]).mean() > 0.5)
    print_row(
        "four datasets", f"{measurement.seconds:.1f} s", f"{measurement.peak_gigabytes:.2f} GB"
    )
    print_row("", f"sister to their own family: {sum(sister_hits)} of {len(sister_hits)}")
    print_row("", f"among the base run's languages: {sum(base_hits)} of {len(base_hits)}")


def benchmark_held_out_languages(output_directory: Path, seed: int) -> None:
    """Add random held-out languages to the world, by placement and then by retraining."""
    held_out_file = write_lines(
        output_directory / f"held-{seed}.txt", sample_held_out_languages(seed)
    )
    base_path = train_base_run(
        output_directory / f"base-{seed}", exclusion_file=held_out_file, seed=seed
    )
    path = output_directory / f"extended-{seed}"
    arguments = [base_path, LEXIBANK, "--languages", held_out_file, "--output", path, "--force"]
    run_command("add", *arguments)

    run = load_run(path)
    families = get_family_nodes(run.wordlist.languages)
    base_count = count_base_languages(run)
    has_relative = np.isin(families[base_count:], families[:base_count])
    nearest_families = families[run.distances[base_count:, :base_count].argmin(1)]
    accuracy = (nearest_families == families[base_count:])[has_relative].mean()
    significant_ids = [change.languages[0] for change in run.changes if change.is_above_chance]
    is_significant = np.isin(run.language_ids[base_count:], significant_ids)
    print_row(
        f"{HELD_OUT_LANGUAGE_COUNT} held out, seed {seed}",
        f"nearest in own family {accuracy:.3f}",
        f"above chance: {is_significant[has_relative].sum()} of {has_relative.sum()} with family "
        f"in the run, {is_significant[~has_relative].sum()} of {(~has_relative).sum()} without",
        *score_tree_independently(path).values(),
    )

    seconds = run_command("add", *arguments, "--retrain").seconds
    base_step_count = len(load_run(base_path).provenance.losses)
    added_step_count = len(load_run(path).provenance.losses) - base_step_count
    print_row(
        "retrained",
        f"{seconds:.0f} s",
        f"{added_step_count} of {base_step_count} steps",
        *score_tree_independently(path).values(),
    )


def main() -> None:
    args = parse_arguments(__doc__, parts=["four", "held-out"], default_seeds=[1, 2, 3])
    if "four" in args.only:
        benchmark_added_datasets(args.output_directory)
    if "held-out" in args.only:
        for seed in args.seeds:
            benchmark_held_out_languages(args.output_directory, seed)


if __name__ == "__main__":
    main()
