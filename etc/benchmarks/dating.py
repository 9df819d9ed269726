"""Accuracy and speed of `date`.

published  agreement with the clade ages of four published Bayesian trees
simulated  coverage of the true ages in simulated families with uneven rates and old languages
beast      ages and CPU time against a converged BEAST 2 run, on Chapacuran
speed      seconds of the command for 50 and for 500 simulated languages
"""

import csv
import math
import random
import resource
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import SHARED, build_command_line, parse_arguments, print_row, run_command, run_tool
from numpy.typing import NDArray
from simulation import DatedSimulation, simulate_dated_family, write_tsv

import cldfbench_dualcwe as dualcwe
from cldfbench_dualcwe.phylo.newick import parse_newick

SIMULATED_FAMILY_COUNT = 40
FIRST_SIMULATION_SEED = 100  # the seeds below were used to choose the clock's parameters
CALIBRATION_LOG_WIDTH = 0.2
CHAPACURAN = SHARED / "benchmarks" / "ages" / "birchallchapacuran"
BEAST_CHAIN_LENGTH = 1_500_000
BURN_IN_FRACTION = 0.1
MIN_ESS = 200
MIN_CLADE_FREQUENCY = 0.5

type AgeRow = tuple[Sequence[str], float, float]


def write_ages(path: Path, rows: Sequence[AgeRow]) -> Path:
    lines = [f"{','.join(group)}\t{lower:.1f}\t{upper:.1f}\n" for group, lower, upper in rows]
    path.write_text("GROUP\tMIN_AGE\tMAX_AGE\n" + "".join(lines), "utf-8")
    return path


def train_once(words: Path, directory: Path) -> dualcwe.Run:
    return dualcwe.load_run(directory) if directory.exists() else dualcwe.train(words, directory)


def measure_published(output_directory: Path) -> None:
    print_row("Method", "Log error", "Coverage", "Log width")
    for name, options in [("date", []), ("scaled ultrametric tree", ["--baseline"])]:
        scores = run_tool("score_ages.py", *options)
        print_row(name, scores["log_error"], scores["coverage"], scores["log_width"])


def prepare_simulation(
    directory: Path, simulation: DatedSimulation, rng: random.Random, clade_count: int
) -> list[AgeRow]:
    """Train `directory`/run, and write ages.tsv for all old languages and some correct clades."""
    directory.mkdir(exist_ok=True)
    run = train_once(write_tsv(simulation.rows, directory / "words.tsv"), directory / "run")
    tip_ranges = run.tree.compute_tip_ranges()
    clades = [
        sorted(run.language_ids[tip] for tip in tip_ranges.get_tips(node))
        for node in np.flatnonzero(~run.tree.get_no_claim_mask())[run.tree.tip_count :]
    ]
    correct_clades = [clade for clade in clades if frozenset(clade) in simulation.ages]
    rows: list[AgeRow] = [
        (list(clade), age, age) for clade, age in simulation.ages.items() if len(clade) == 1 and age
    ]
    for clade in rng.sample(correct_clades, clade_count):
        lower = simulation.get_mrca_age(clade) * math.exp(-rng.uniform(0, CALIBRATION_LOG_WIDTH))
        rows.append((clade, lower, lower * math.exp(CALIBRATION_LOG_WIDTH)))
    write_ages(directory / "ages.tsv", rows)
    return rows


def score_nodes(
    simulation: DatedSimulation, rows: Sequence[AgeRow], nodes: Sequence
) -> list[float]:
    """Return the log error, coverage and log width of the uncalibrated nodes."""
    calibrated = [set(group) for group, _, _ in rows]
    nodes = [node for node in nodes if set(node.languages) not in calibrated]
    true_ages = np.array([simulation.get_mrca_age(node.languages) for node in nodes])
    ages, lower, upper = np.maximum([[n.age, n.min_age, n.max_age] for n in nodes], 1).T
    return [
        float(np.abs(np.log(ages / true_ages)).mean()),
        float(np.mean((lower <= true_ages) & (true_ages <= upper))),
        float(np.median(np.log(upper / lower))),
    ]


def measure_simulated(output_directory: Path) -> None:
    scores = []
    conflicts = []
    for seed in range(FIRST_SIMULATION_SEED, FIRST_SIMULATION_SEED + SIMULATED_FAMILY_COUNT):
        rng = random.Random(seed)
        simulation = simulate_dated_family(
            seed, language_count=rng.randint(10, 50), root_age=rng.uniform(1000, 7000)
        )
        directory = output_directory / f"dated-{seed}"
        rows = prepare_simulation(directory, simulation, rng, clade_count=3)
        result = dualcwe.date(directory / "run", directory / "ages.tsv")
        scores.append(score_nodes(simulation, rows, result.nodes))
        conflicts += [check.is_consistent is False for check in result.calibrations]
    print_row("Families", "Log error", "Coverage", "Log width", "True calibrations in conflict")
    print_row(len(scores), *np.mean(scores, axis=0), np.mean(conflicts))


def measure_speed(output_directory: Path) -> None:
    print_row(
        "Languages", "Calibrations", "Seconds", "CPU seconds", "Log error", "Coverage", "Width"
    )
    for language_count in (50, 500):
        simulation = simulate_dated_family(
            1, language_count=language_count, root_age=5000, old_fraction=0.06, concept_count=200
        )
        directory = output_directory / f"dated-speed-{language_count}"
        rows = prepare_simulation(directory, simulation, random.Random(1), clade_count=5)
        result = dualcwe.date(
            directory / "run", directory / "ages.tsv"
        )  # also compiles the kernels
        start = get_child_cpu_seconds()
        seconds = run_command("date", directory / "run", directory / "ages.tsv").seconds
        cpu_seconds = get_child_cpu_seconds() - start
        scores = score_nodes(simulation, rows, result.nodes)
        print_row(language_count, len(rows), seconds, cpu_seconds, *scores)


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_cpu_seconds(command_line: Sequence[str], directory: Path) -> float:
    start = get_child_cpu_seconds()
    subprocess.run(command_line, cwd=directory, check=True, capture_output=True)
    return get_child_cpu_seconds() - start


def compute_min_ess(trace: NDArray[np.float64]) -> float:
    """Compute the columns' lowest effective sample size, by Geyer's initial positive sequence."""
    trace = trace[int(BURN_IN_FRACTION * len(trace)) :]
    trace = trace[:, np.ptp(trace, axis=0) > 1e-9]
    spectrum = np.abs(np.fft.rfft(trace - trace.mean(0), 2 * len(trace), axis=0)) ** 2
    covariances = np.fft.irfft(spectrum, axis=0)[: len(trace) // 2 * 2]
    pair_sums = (covariances[::2] + covariances[1::2]) / covariances[0]
    times = 2 * (pair_sums * np.minimum.accumulate(pair_sums > 0)).sum(0) - 1
    return float(len(trace) / times.max())


def read_clade_ages(path: Path) -> tuple[dict[frozenset[str], list[float]], int]:
    """Read the ages of each clade in BEAST's trees after the burn-in, and count those trees."""
    lines = path.read_text("utf-8").splitlines()
    translation = lines[lines.index("\tTranslate") + 1 : lines.index(";")]
    names = dict(line.rstrip(",").split() for line in translation)
    trees = [line.partition(" = ")[2] for line in lines if line.startswith("tree ")]
    trees = trees[int(BURN_IN_FRACTION * len(trees)) :]
    ages: dict[frozenset[str], list[float]] = {}
    for tree, labels in parse_newick("".join(trees)):
        depths = tree.compute_depths()
        tip_ranges = tree.compute_tip_ranges()
        for node in range(tree.tip_count, len(tree)):
            clade = frozenset(names[labels[tip]] for tip in tip_ranges.get_tips(node))
            ages.setdefault(clade, []).append(depths.max() - depths[node])
    return ages, len(trees)


def measure_beast(output_directory: Path) -> None:
    """Give both programs the old languages, and the root's published age within 10%."""
    directory = (output_directory / "chapacuran").resolve()
    directory.mkdir(exist_ok=True)
    with (CHAPACURAN / "ages.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        published = {frozenset(row["GROUP"].split(",")): int(row["AGE"]) for row in rows}
    root = max(published, key=len)
    old_rows = [(list(clade), age, age) for clade, age in published.items() if len(clade) == 1]
    root_row = (sorted(root), 0.9 * published[root], 1.1 * published[root])
    ages_path = write_ages(directory / "ages.tsv", [root_row, *old_rows])
    run = train_once(CHAPACURAN / "words.tsv", directory / "run")
    dualcwe.cognates(run)
    dualcwe.date(run, ages_path)  # compiles the kernels
    start = time.process_time()
    result = dualcwe.date(run, ages_path)
    call_seconds = time.process_time() - start
    command_seconds = measure_cpu_seconds(
        build_command_line("date", run.path, ages_path), directory
    )

    seconds_path = directory / "beast-seconds.txt"
    if not seconds_path.exists():
        xml = (run.path / "nexus" / "beast.xml").read_text("utf-8")
        xml = xml.replace('chainLength="5000000"', f'chainLength="{BEAST_CHAIN_LENGTH}"')
        (directory / "beast.xml").write_text(xml, "utf-8")
        program = shutil.which("beast2-mcmc") or "beast"
        seconds = measure_cpu_seconds([program, "-overwrite", "-seed", "1", "beast.xml"], directory)
        seconds_path.write_text(str(seconds))
    beast_seconds = float(seconds_path.read_text())
    log_lines = (directory / "beast.log").read_text("utf-8").splitlines()
    trace = np.loadtxt([line for line in log_lines if line[0].isdigit()])[:, 1:]
    # BEAST could have stopped at the first tenth of the chain with enough effective samples.
    fractions = [tenths / 10 for tenths in range(1, 11)]
    converged = [f for f in fractions if compute_min_ess(trace[: int(f * len(trace))]) >= MIN_ESS]
    if not converged:
        raise SystemExit(
            f"BEAST has not converged: its lowest ESS is {compute_min_ess(trace):.0f}."
        )
    needed_seconds = beast_seconds * converged[0]
    print_row("Program", "CPU seconds", "BEAST to ESS 200, as a multiple")
    print_row(f"BEAST, lowest ESS {compute_min_ess(trace):.0f}", beast_seconds, "")
    print_row(f"BEAST to ESS {MIN_ESS}", needed_seconds, 1)
    print_row("date, as a command", command_seconds, round(needed_seconds / command_seconds))
    print_row("date, as a call", call_seconds, round(needed_seconds / call_seconds))

    clade_ages, tree_count = read_clade_ages(directory / "beast.trees")
    print_row("Clade", "date", "BEAST", "Published")
    errors = []
    for node in result.nodes[1:]:
        samples = clade_ages.get(frozenset(node.languages), [])
        if len(samples) >= MIN_CLADE_FREQUENCY * tree_count:
            median, lower, upper = np.quantile(samples, [0.5, 0.025, 0.975])
            errors.append(abs(math.log(node.age / median)))
            print_row(
                ", ".join(node.languages),
                f"{node.age} ({node.min_age}-{node.max_age})",
                f"{median:.0f} ({lower:.0f}-{upper:.0f})",
                published.get(frozenset(node.languages), ""),
            )
    print_row("Log error against BEAST", np.mean(errors), "", "")


PARTS = {
    "published": measure_published,
    "simulated": measure_simulated,
    "beast": measure_beast,
    "speed": measure_speed,
}

if __name__ == "__main__":
    args = parse_arguments(__doc__, parts=list(PARTS))
    for part in args.only:
        PARTS[part](args.output_directory)
