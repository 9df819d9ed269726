"""Calibration of branch support, retention intervals and the permutation test against chance."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import parse_arguments, print_row
from numpy.typing import NDArray
from simulation import add_data_defects, simulate_world
lazy from chance_rates import benchmark_chance_rates

from cldfbench_dualcwe import train
from cldfbench_dualcwe.phylo.newick import parse_newick
from cldfbench_dualcwe.phylo.splits import compute_clade_hashes

REPLACEMENT_RATES = np.array([0.2, 0.6, 1.2, 2.4])
CONCEPT_COUNT = 200
LARGEST_FAMILY_FRACTIONS = [0.5, 0.3, 1]  # cycled through by seed
SUPPORT_BINS = [(0, 0.5), (0.5, 0.7), (0.7, 0.95), (0.95, 2)]
# The language count, and the fraction of languages in the largest family.
INTERVAL_WORLD_SIZES = [(8, 1), (30, 1), (100, 1), (150, 0.1)]
MAX_INTERVAL_SEEDS = 10


class SupportSample(NamedTuple):
    """One entry per distinct split of an inferred tree."""

    support: NDArray[np.floating]
    is_true: NDArray[np.bool_]


def measure_support(seed: int, directory: Path, **train_options: Any) -> SupportSample:
    """Train on a simulated world with data defects, and compare each split with the true tree."""
    world = simulate_world(
        40,
        seed=seed,
        concept_count=CONCEPT_COUNT,
        largest_family_fraction=LARGEST_FAMILY_FRACTIONS[seed % len(LARGEST_FAMILY_FRACTIONS)],
    )
    world = add_data_defects(world, seed)
    dataset = world.write_cldf(directory / f"world-{seed}")
    run = train(dataset, directory / f"run-{seed}", **train_options)
    [truth] = parse_newick(world.newick)
    true_tips = np.array([truth.labels.index(language_id) for language_id in run.language_ids])
    true_hashes = compute_clade_hashes(truth.tree.prune_to_nodes(true_tips), rooted=False)
    hashes, nodes = np.unique(compute_clade_hashes(run.tree, rooted=False), return_index=True)
    return SupportSample(support=run.tree.support[nodes], is_true=np.isin(hashes, true_hashes))


def measure_interval_coverage(
    seed: int, directory: Path, *, language_count: int, largest_family_fraction: float = 1
) -> list[float]:
    """Return the coverage of the retention intervals for each of `REPLACEMENT_RATES`.

    The true value is the mean retention of all concepts with that rate.
    """
    rate_indices = np.arange(CONCEPT_COUNT) % len(REPLACEMENT_RATES)
    world = simulate_world(
        language_count,
        seed=seed,
        concept_count=CONCEPT_COUNT,
        largest_family_fraction=largest_family_fraction,
        replacement_rates=REPLACEMENT_RATES[rate_indices],
    )
    name = f"{language_count}-{largest_family_fraction}-{seed}"
    run = train(world.write_cldf(directory / name), directory / f"{name}-run", replicates=0)
    stability = run.stability
    simulated_concepts = [int(concept.id.removeprefix("c")) for concept in run.wordlist.concepts]
    coverages = []
    for rate_index in range(len(REPLACEMENT_RATES)):
        has_rate = rate_indices[simulated_concepts] == rate_index
        truth = np.nanmean(stability.retention[has_rate])
        is_covered = (stability.retention_low <= truth) & (truth <= stability.retention_high)
        coverages.append(is_covered[has_rate & (stability.retention >= 0)].mean())
    return coverages


def benchmark_support(seeds: Sequence[int], directory: Path) -> None:
    for recipe in ("default", "ldn"):
        samples = [measure_support(seed, directory / recipe, recipe=recipe) for seed in seeds]
        support = np.concatenate([sample.support for sample in samples])
        is_true = np.concatenate([sample.is_true for sample in samples])
        for low, high in SUPPORT_BINS:
            is_in_bin = (support >= low) & (support < high)
            true_fraction = float(is_true[is_in_bin].mean())
            print_row(recipe, f"support from {low:.0%}", is_in_bin.sum(), true_fraction)


def benchmark_intervals(seeds: Sequence[int], directory: Path) -> None:
    for language_count, fraction in INTERVAL_WORLD_SIZES:
        coverages = [
            measure_interval_coverage(
                seed, directory, language_count=language_count, largest_family_fraction=fraction
            )
            for seed in seeds[:MAX_INTERVAL_SEEDS]
        ]
        mean_coverages = np.mean(coverages, 0).tolist()
        print_row("languages, largest family", language_count, str(fraction), *mean_coverages)


def main() -> None:
    args = parse_arguments(
        __doc__, parts=["support", "intervals", "chance"], default_seeds=range(30)
    )
    with tempfile.TemporaryDirectory() as directory:
        if "support" in args.only:
            benchmark_support(args.seeds, Path(directory))
        if "intervals" in args.only:
            benchmark_intervals(args.seeds, Path(directory))
    if "chance" in args.only:
        benchmark_chance_rates()


if __name__ == "__main__":
    main()
