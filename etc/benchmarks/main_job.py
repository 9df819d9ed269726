"""Accuracy, time and memory of `train`, and its BIONJ compared with ape's."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from classification import get_family_nodes, get_glottolog_nodes, load_glottolog
from common import (
    CONCEPTICON,
    DATASETS,
    FAMILY_DATASET_NAMES,
    LEXIBANK,
    WORLD_ARGUMENTS,
    parse_arguments,
    print_row,
    run_command,
    score_tree_independently,
    time_call,
)

from cldfbench_dualcwe import Run, evaluate, load_run
from cldfbench_dualcwe.phylo.bionj import run_bionj
from cldfbench_dualcwe.readers.datasets import read_dataset

RANKING_NAMES = ["Holman-2008-100", "Pagel-2007-200"]
SUPPORT_BINS = [(0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01)]


def benchmark_training(label: str, path: Path, *arguments: object) -> None:
    shutil.rmtree(path, ignore_errors=True)
    measurement = run_command("train", *arguments, "--output", path)
    print_row(
        label,
        f"{measurement.seconds:.1f} s",
        f"{measurement.peak_gigabytes:.2f} GB",
        *score_tree_independently(path).values(),
    )


def print_ranking_correlations(run: Run) -> None:
    scores = evaluate(run, rankings=RANKING_NAMES, concepticon=CONCEPTICON, save=False)
    for agreement in scores.rankings:
        print_row("", f"Spearman with {agreement.ranking}", agreement.r)


def print_conflicts_by_support(run: Run) -> None:
    """Print how often a clade conflicts with one of Glottolog's, for each bin of support."""
    tree = run.tree
    reference = load_glottolog().tree.prune_to_nodes(get_glottolog_nodes(run.wordlist.languages))
    tip_indicators = np.eye(tree.tip_count, dtype=np.float32)
    clades = tree.sum_over_clades(tip_indicators)
    reference_clades = reference.sum_over_clades(tip_indicators)
    overlaps = clades @ reference_clades.T
    min_sizes = np.minimum(clades.sum(1)[:, None], reference_clades.sum(1))
    has_conflict = ((overlaps > 0) & (overlaps < min_sizes)).any(1)
    families = get_family_nodes(run.wordlist.languages)
    has_several_families = np.array([len(set(families[clade > 0])) > 1 for clade in clades])
    print_row("Support", "Branches", "Contradict Glottolog", "Join several families")
    for low, high in SUPPORT_BINS:
        is_in_bin = (tree.support >= low) & (tree.support < high) & ~tree.get_no_claim_mask()
        print_row(
            f"from {low:.0%}",
            is_in_bin.sum(),
            float(has_conflict[is_in_bin].mean()),
            (is_in_bin & has_several_families).sum(),
        )


def compare_bionj_with_ape(run: Run, directory: Path) -> None:
    run.distances.astype(np.float64).tofile(directory / "distances.bin")
    size = len(run.distances)
    script = (
        f'd <- as.dist(matrix(readBin("distances.bin", "double", {size**2}), {size}));'
        "library(ape); cat(system.time(bionj(d))[3])"
    )
    ape_seconds = float(subprocess.check_output(["Rscript", "-e", script], cwd=directory))
    seconds = time_call(run_bionj, run.distances)
    print_row(
        "BIONJ", f"{seconds:.2f} s", f"{ape_seconds / seconds:.0f} x ape ({ape_seconds:.0f} s)"
    )


def time_command_imports() -> float:
    """Return the seconds that importing the plugin's commands adds to cldfbench's start."""
    script = (
        "import cldfbench.__main__, time; start = time.perf_counter();"
        "import importlib, pkgutil, cldfbench_dualcwe.commands as commands;"
        "modules = pkgutil.iter_modules(commands.__path__, commands.__name__ + '.');"
        "[importlib.import_module(module.name) for module in modules];"
        "print(time.perf_counter() - start)"
    )
    return float(subprocess.check_output([sys.executable, "-c", script]))


def main() -> None:
    args = parse_arguments(
        __doc__, parts=["world", "lexibank", "six", "parts"], default_seeds=[1, 2, 3, 4, 5]
    )
    directory = args.output_directory
    if "world" in args.only:
        for seed in args.seeds:
            path = directory / f"world-{seed}"
            arguments = [*WORLD_ARGUMENTS, "--from-scratch", "--seed", seed]
            label = f"world, seed {seed}"
            benchmark_training(label, path, *arguments)
            print_ranking_correlations(load_run(path))
    if "lexibank" in args.only:
        benchmark_training("the stand-in", directory / "lexibank", LEXIBANK)
    if "six" in args.only:
        for name in FAMILY_DATASET_NAMES:
            benchmark_training(name, directory / name, DATASETS / name)
    if "parts" in args.only:
        world_run = load_run(directory / f"world-{args.seeds[0]}")
        print_conflicts_by_support(world_run)
        print_row("reading the stand-in", f"{time_call(read_dataset, LEXIBANK):.1f} s")
        print_row("added to cldfbench -h", f"{time_command_imports():.3f} s")
        compare_bionj_with_ape(world_run, directory)


if __name__ == "__main__":
    main()
