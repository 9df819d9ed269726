"""The speed targets, each as a ratio to a peer that is timed in the same run.

standin  `train` on the stand-in, against the plain baseline
paper    the paper's recipe on the world in float32, against the plain baseline
world    the analysis commands on the world, against the last release
add      adding 500 languages to the world, against training the world
family   every command on one family, against the last release

first_run.py has the target for an empty compilation cache, and scale.py those for memory.
"""

import random
import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median

from common import (
    DATASETS,
    LEXIBANK,
    PAPER_CONCEPTS,
    WORLD_ARGUMENTS,
    Measurement,
    extract_release,
    measure_process,
    parse_arguments,
    print_row,
    read_world_languages,
    run_command,
    run_tool,
    score_tree_independently,
)
from speed import INPUTS, build_tasks

from cldfbench_dualcwe.export.delimited import write_tsv
from cldfbench_dualcwe.readers.datasets import read_dataset

WARM_UP_DATASET = DATASETS / "sabor"  # has several families and loans, so it compiles every kernel
ADDED_LANGUAGE_COUNT = 500
FAMILY_REPETITION_COUNT = 3
TO_LINGPY_SCRIPT = "import sys, cldfbench_dualcwe; cldfbench_dualcwe.to_lingpy(sys.argv[1])"
COMMANDS_AFTER_RELEASE = ("reconstruct --clade", "predict", "date")

type Environment = dict[str, str] | None


def print_ratio(
    label: str, measurement: Measurement, *, peer_seconds: float, min_speedup: float
) -> None:
    speedup = peer_seconds / measurement.seconds
    print_row(
        label,
        f"{measurement.seconds:.1f} s",
        f"{measurement.peak_gigabytes:.2f} GB",
        f"{peer_seconds:.1f} s",
        f"{speedup:.2f}",
        min_speedup,
        "met" if speedup >= min_speedup else "missed",
    )


@cache
def time_plain_baseline() -> float:
    return run_tool("plain_baseline.py")["total"]


def train_run(path: Path, *arguments: object, environment: Environment = None) -> Measurement:
    shutil.rmtree(path, ignore_errors=True)
    return run_command("train", *arguments, "--output", path, environment=environment)


def fill_jit_cache(directory: Path, environment: Environment = None) -> None:
    train_run(directory / "warm-up", WARM_UP_DATASET, environment=environment)
    run_command("explain", directory / "warm-up", environment=environment)


def benchmark_standin(directory: Path) -> None:
    measurement = train_run(directory / "standin", LEXIBANK)
    print_ratio("the stand-in", measurement, peer_seconds=time_plain_baseline(), min_speedup=80)
    print_row("", score_tree_independently(directory / "standin"))


def benchmark_paper_recipe(directory: Path) -> None:
    arguments = [*WORLD_ARGUMENTS, "--concepts", PAPER_CONCEPTS, "--recipe", "paper"]
    measurement = train_run(directory / "paper", *arguments, environment={"DUALCWE_BFLOAT16": "0"})
    print_ratio("paper's recipe", measurement, peer_seconds=time_plain_baseline(), min_speedup=6)
    print_row("", score_tree_independently(directory / "paper"))


def measure_analysis(directory: Path, environment: Environment) -> dict[str, Measurement]:
    """Time `explain` on a new run of the world, and the other commands in turn on a copy of it."""
    run, copy = directory / "world", directory / "world-copy"
    measurements = {"train": train_run(run, *WORLD_ARGUMENTS, environment=environment)}
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(run, copy)
    for name in ("cognates", "borrowings"):
        measurements[name] = run_command(name, copy, environment=environment)
    return measurements | {
        "to_lingpy": measure_process([sys.executable, "-c", TO_LINGPY_SCRIPT, copy], environment),
        "explain": run_command("explain", run, "Turkic", environment=environment),
    }


def benchmark_world(directory: Path) -> None:
    environment = extract_release(directory / "release")
    fill_jit_cache(directory / "release", environment)
    release = measure_analysis(directory / "release", environment)
    for name, measurement in measure_analysis(directory, None).items():
        min_speedup = 1 if name == "train" else 2
        print_ratio(name, measurement, peer_seconds=release[name].seconds, min_speedup=min_speedup)


def write_added_languages(path: Path) -> Path:
    """Write the words of random varieties of the stand-in that the world lacks."""
    wordlist = read_dataset(LEXIBANK)
    world_ids = set(read_world_languages())
    candidates = [
        index for index, language in enumerate(wordlist.languages) if language.id not in world_ids
    ]
    is_added = [False] * len(wordlist.languages)
    for index in random.Random(1).sample(candidates, ADDED_LANGUAGE_COUNT):
        is_added[index] = True
    forms = wordlist.forms.select_rows([is_added[index] for index in wordlist.forms.language])
    concepts = [wordlist.concepts[index] for index in forms.concept]
    columns = {
        "DOCULECT": [wordlist.languages[index].id for index in forms.language],
        "CONCEPT": [concept.name for concept in concepts],
        "CONCEPTICON_ID": [concept.concepticon_id for concept in concepts],
        "TOKENS": forms.segments,
    }
    write_tsv(path, columns)
    return path


def benchmark_addition(directory: Path) -> None:
    added = write_added_languages(directory / "added.tsv")
    base, extended = directory / "base", directory / "extended"
    training = train_run(base, *WORLD_ARGUMENTS)
    measurement = run_command("add", base, added, "--output", extended, "--force")
    print_ratio("add", measurement, peer_seconds=training.seconds, min_speedup=3)


def benchmark_family(directory: Path) -> None:
    """Run all commands in order, alternating with the release, and compare the medians."""
    environments = [None, extract_release(directory / "release")]
    fill_jit_cache(directory / "release", environments[1])
    results: dict[str, Sequence[list[Measurement]]] = {}
    for _ in range(FAMILY_REPETITION_COUNT):
        for version, environment in enumerate(environments):
            for name, task in build_tasks(INPUTS["small"], directory / f"family-{version}").items():
                if name not in COMMANDS_AFTER_RELEASE:
                    task.delete_output()
                    measurement = run_command(*task.arguments, environment=environment)
                    results.setdefault(name, ([], []))[version].append(measurement)
    for name, (current, release) in results.items():
        middle = sorted(current, key=lambda item: item.seconds)[len(current) // 2]
        peer_seconds = median(item.seconds for item in release)
        print_ratio(name, middle, peer_seconds=peer_seconds, min_speedup=1)


PARTS = {
    "standin": benchmark_standin,
    "paper": benchmark_paper_recipe,
    "world": benchmark_world,
    "add": benchmark_addition,
    "family": benchmark_family,
}


def main() -> None:
    args = parse_arguments(__doc__, parts=list(PARTS))
    fill_jit_cache(args.output_directory)
    print_row("Job", "Time", "Memory", "Peer's time", "Speed-up", "Target", "Result")
    for name in args.only:
        PARTS[name](args.output_directory)


if __name__ == "__main__":
    main()
