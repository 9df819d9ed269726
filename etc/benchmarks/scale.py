"""Simulated worlds beyond Lexibank's size, and input over the limits under a memory cap."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
lazy import resource  # not available on Windows

from common import build_command_line, measure_megabytes, parse_arguments, print_row, run_command
from simulation import simulate_world
from speed import BenchmarkInput, build_tasks

from cldfbench_dualcwe import evaluate
from cldfbench_dualcwe.wordlist import limits

# The length of the longest lists, by language count. The first has the size of lexibank-analysed.
CONCEPT_COUNTS = {5501: 1380, 12000: 1200, limits.MAX_LANGUAGES: 200}
LANGUAGE_COUNT_FOR_ALL_COMMANDS = 12000
ADDED_LANGUAGE_COUNT = 20
SMALL_FAMILY = "F40"  # about 60 of 12,000 languages
MEMORY_CAP_BYTES = 2_000_000_000


def get_simulated_dataset(
    directory: Path, *, language_count: int, seed: int, concept_count: int = 1200
) -> Path:
    """Return `directory`, after simulating a world into it if it is missing."""
    if not directory.exists():
        simulate_world(language_count, seed=seed, concept_count=concept_count).write_cldf(directory)
    return directory


def benchmark_world(language_count: int, seed: int, output_directory: Path) -> None:
    dataset = get_simulated_dataset(
        output_directory / f"simulated-{language_count}-{seed}",
        language_count=language_count,
        seed=seed,
        concept_count=CONCEPT_COUNTS[language_count],
    )
    added_dataset = get_simulated_dataset(
        output_directory / f"added-{seed}", language_count=ADDED_LANGUAGE_COUNT, seed=seed + 1
    )
    benchmark_input = BenchmarkInput(
        dataset=dataset,
        added_datasets=[added_dataset],
        first_group="F9",
        second_group="F10",
        clade=SMALL_FAMILY,
        language="L0",
        reference=dataset / "truth.nwk",
    )
    with (dataset / "forms.csv").open("rb") as file:
        form_count = sum(1 for _ in file) - 1
    print_row(f"{language_count} languages", f"{form_count} forms", "Memory")

    run_directory = output_directory / f"scale-{language_count}-{seed}" / "run"
    tasks = build_tasks(benchmark_input, run_directory.parent)
    del tasks["distances"]  # exceeds that command's limit
    if language_count != LANGUAGE_COUNT_FOR_ALL_COMMANDS:
        tasks = {"train": tasks["train"]}
    for name, task in tasks.items():
        task.delete_output()
        measurement = run_command(*task.arguments)
        print_row(
            f"`{name}`",
            f"{measurement.seconds:.0f} s",
            f"{measurement.peak_gigabytes:.1f} GB",
            f"{measure_megabytes(run_directory)} MB",
        )
    if "cognates" in tasks:
        benchmark_refusal("reconstruct", ["reconstruct", run_directory])
    scores = evaluate(run_directory / "lingpy" / "tree.nwk", benchmark_input.reference)
    print_row("", "GQD", scores.gqd, "F1", scores.family_f1, "family GQD", scores.family_gqd)


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))


def benchmark_refusal(
    label: str, arguments: list[Any], prepare_process: Callable[[], None] | None = None
) -> None:
    """Time a command that exceeds a limit, and exit unless the error names that limit."""
    start = time.perf_counter()
    result = subprocess.run(
        build_command_line(*arguments),
        preexec_fn=prepare_process,
        stderr=subprocess.PIPE,
        text=True,
    )
    seconds = time.perf_counter() - start
    print_row(label, f"{seconds:.1f} s", result.returncode, result.stderr.strip())
    if "which is the limit" not in result.stderr:
        sys.exit(f"The input over the limit on {label} was not rejected with that limit's error.")


def benchmark_large_wordlist(
    label: str, concepts_by_language: Iterable[range], output_directory: Path
) -> None:
    """Time `train` on a wordlist over a limit."""
    path = output_directory / "too-large.tsv"
    with path.open("w") as file:
        file.write("DOCULECT\tCONCEPT\tTOKENS\n")
        for language, concepts in enumerate(concepts_by_language):
            file.writelines(f"L{language}\tc{concept}\tt a k\n" for concept in concepts)
    benchmark_refusal(label, ["train", path, "--output", output_directory / "rejected"], cap_memory)
    path.unlink()


def benchmark_limits(output_directory: Path) -> None:
    benchmark_large_wordlist(
        "languages", [range(100)] * (limits.MAX_LANGUAGES + 1), output_directory
    )
    benchmark_large_wordlist(
        "forms", [range(1000)] * (limits.MAX_FORMS // 1000 + 1), output_directory
    )
    sparse_lists = (range(language, language + 20) for language in range(20_000))
    benchmark_large_wordlist("cells", sparse_lists, output_directory)


def main() -> None:
    args = parse_arguments(__doc__, parts=[*map(str, CONCEPT_COUNTS), "limits"])
    for language_count in CONCEPT_COUNTS:
        if str(language_count) in args.only:
            for seed in args.seeds:
                benchmark_world(language_count, seed, args.output_directory)
    if "limits" in args.only:
        benchmark_limits(args.output_directory)


if __name__ == "__main__":
    main()
