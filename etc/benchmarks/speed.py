"""Time and peak memory of every command and API call, on a small, a middle and a world input.

"First" starts with an empty JIT cache, as after installation. "Python" is the call alone, in a
process that has made it before. The peer is the start of cldfbench with torch, which is a lower
bound for any training.
"""

import json
import math
import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import (
    ADDED_DATASETS,
    CONCEPTICON,
    DATASETS,
    GLOTTOLOG,
    LEXIBANK,
    WORLD_LANGUAGES,
    measure_process,
    parse_arguments,
    print_row,
    run_command,
    time_call,
    write_lines,
)

import cldfbench_dualcwe as dualcwe

PEER_SCRIPT = "import torch; from cldfbench.__main__ import main; main(['-h'])"
PEER_REPETITION_COUNT = 3
AGES_HEADER = "GROUP\tMIN_AGE\tMAX_AGE"


@dataclass(frozen=True, kw_only=True)
class BenchmarkInput:
    dataset: Path
    added_datasets: list[Path]
    first_group: str  # for `relate` and `explain`
    second_group: str
    clade: str  # for `reconstruct` and `date`
    language: str  # for `predict`
    language_file: Path | None = None
    reference: Path = GLOTTOLOG


@dataclass(frozen=True)
class Task:
    arguments: list[Any]  # the command's name, then its arguments
    call_api: Callable[[], object]  # the equivalent in Python

    def delete_output(self) -> None:
        if "--output" in self.arguments:
            shutil.rmtree(self.arguments[self.arguments.index("--output") + 1], ignore_errors=True)


INPUTS = {
    "small": BenchmarkInput(
        dataset=DATASETS / "kesslersignificance",
        added_datasets=[DATASETS / "sabor"],
        first_group="English,German",
        second_group="French",
        clade="English,German",
        language="English",
    ),
    "middle": BenchmarkInput(
        dataset=DATASETS / "iecor",
        added_datasets=[DATASETS / "dunnielex"],
        first_group="Latin,Italian,French",
        second_group="Gothic",
        clade="Germanic",
        language="Italian",
    ),
    "world": BenchmarkInput(
        dataset=LEXIBANK,
        language_file=WORLD_LANGUAGES,
        added_datasets=ADDED_DATASETS,
        first_group="Turkic",
        second_group="Uralic",
        clade="Turkic",
        language="nucl1301",
    ),
}
CALLS_WITHOUT_COMMAND = {
    "load_run": lambda run: dualcwe.load_run(run),
    "WordSpace.embed": lambda run: dualcwe.WordSpace(run).embed(["h a n t"]),
    "WordSpace.nearest_words": lambda run: dualcwe.WordSpace(run).nearest_words("h a n t"),
    "to_lingpy": lambda run: dualcwe.to_lingpy(run),
}


def build_tasks(inputs: BenchmarkInput, directory: Path) -> dict[str, Task]:
    """Build the task of each command, in an order in which they can run."""
    run = directory / "run"
    extended_run = directory / "extended"
    added = inputs.added_datasets
    groups = [inputs.first_group, inputs.second_group]
    corrections = run / "lingpy" / "wordlist.tsv"
    selection_options = ["--languages", inputs.language_file] if inputs.language_file else []
    catalog_options = ["--reference", inputs.reference, "--concepticon", CONCEPTICON]
    directory.mkdir(exist_ok=True)
    ages = write_lines(directory / "ages.tsv", [AGES_HEADER, f"{inputs.clade}\t1500\t2500"])
    return {
        "train": Task(
            ["train", inputs.dataset, *selection_options, "--output", run],
            lambda: dualcwe.train(
                inputs.dataset, run, selection=dualcwe.Selection(languages=inputs.language_file)
            ),
        ),
        "add": Task(
            ["add", run, *added, "--output", extended_run],
            lambda: dualcwe.add(run, added, extended_run),
        ),
        "add --retrain": Task(
            ["add", run, *added, "--output", extended_run, "--retrain"],
            lambda: dualcwe.add(run, added, extended_run, retrain=True),
        ),
        "identify": Task(["identify", run, added[0]], lambda: dualcwe.identify(run, added[0])),
        "relate": Task(["relate", run, *groups], lambda: dualcwe.relate(run, *groups)),
        "evaluate": Task(
            ["evaluate", run, *catalog_options],
            lambda: dualcwe.evaluate(run, inputs.reference, concepticon=CONCEPTICON),
        ),
        "evaluate two runs": Task(
            ["evaluate", run, extended_run, *catalog_options],
            lambda: dualcwe.compare([run, extended_run], inputs.reference, concepticon=CONCEPTICON),
        ),
        "report": Task(["report", run], lambda: dualcwe.report(run)),
        "tree": Task(["tree", run, "--collapse", 70], lambda: dualcwe.tree(run, collapse=70)),
        "distances": Task(["distances", run], lambda: dualcwe.write_distances(run)),
        "cognates": Task(["cognates", run], lambda: dualcwe.cognates(run)),
        "cognates --from": Task(
            ["cognates", run, "--from", corrections],
            lambda: dualcwe.cognates(run, corrections=corrections),
        ),
        "borrowings": Task(["borrowings", run], lambda: dualcwe.borrowings(run)),
        "explain": Task(
            ["explain", run, inputs.first_group], lambda: dualcwe.explain(run, inputs.first_group)
        ),
        "predict": Task(
            ["predict", run, inputs.language], lambda: dualcwe.predict(run, inputs.language)
        ),
        "reconstruct --clade": Task(
            ["reconstruct", run, "--clade", inputs.clade],
            lambda: dualcwe.reconstruct(run, clade=inputs.clade),
        ),
        "date": Task(["date", run, ages], lambda: dualcwe.date(run, ages)),
    }


def format_cells(*values: float) -> list[str]:
    return [f"{value:.1f}" for value in values]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--no-first", action="store_true", help="skip the runs that compile")


def benchmark_task(name: str, task: Task, peer_seconds: float, *, include_first: bool) -> None:
    """Time a task, always from the state in which the previous task left the run."""
    with tempfile.TemporaryDirectory() as directory:
        run, backup = task.arguments[1], Path(directory, "run")
        modifies_run = "--output" not in task.arguments
        if modifies_run:
            run.copy(backup)

        def restore_state() -> None:
            task.delete_output()
            if modifies_run:
                shutil.rmtree(run)
                backup.copy(run)

        first_seconds = math.nan
        if include_first:
            restore_state()
            environment = {"NUMBA_CACHE_DIR": str(Path(directory, "cache"))}
            first_seconds = run_command(*task.arguments, environment=environment).seconds
        restore_state()
        warm = run_command(*task.arguments)
        restore_state()
    api_seconds = time_call(task.call_api)
    cells = format_cells(
        first_seconds, warm.seconds, warm.seconds / peer_seconds, warm.peak_gigabytes, api_seconds
    )
    print_row(f"`{name}`", *cells)


def benchmark_api_call(name: str, run_directory: Path, peer_seconds: float) -> None:
    """Make a call twice in a new process: once to time the start, and once to time the call."""
    script = (
        "import sys, speed\n"
        "call = speed.CALLS_WITHOUT_COMMAND[sys.argv[1]]\n"
        "print([speed.time_call(call, sys.argv[2]) for _ in range(2)])"
    )
    environment = {"PYTHONPATH": os.pathsep.join(sys.path)}
    measurement = measure_process([sys.executable, "-c", script, name, run_directory], environment)
    _, repeat_seconds = json.loads(measurement.stdout)
    process_seconds = measurement.seconds - repeat_seconds
    cells = format_cells(
        process_seconds, process_seconds / peer_seconds, measurement.peak_gigabytes, repeat_seconds
    )
    print_row(f"`{name}`", "", *cells)


def warm_up_process() -> None:
    """Make every API call once, so that this process has loaded all modules and kernels."""
    with tempfile.TemporaryDirectory() as directory:
        for task in build_tasks(INPUTS["small"], Path(directory)).values():
            task.delete_output()
            task.call_api()


def main() -> None:
    args = parse_arguments(__doc__, parts=list(INPUTS), add_options=add_options)
    warm_up_process()
    peer_seconds = min(
        measure_process([sys.executable, "-c", PEER_SCRIPT]).seconds
        for _ in range(PEER_REPETITION_COUNT)
    )
    print(f"The peer takes {peer_seconds:.1f} s.")
    for size in args.only:
        directory = args.output_directory / size
        print_row(size, "First, s", "Later, s", "Times the peer", "GB", "Python, s")
        for name, task in build_tasks(INPUTS[size], directory).items():
            benchmark_task(name, task, peer_seconds, include_first=not args.no_first)
        for name in CALLS_WITHOUT_COMMAND:
            benchmark_api_call(name, directory / "run", peer_seconds)


if __name__ == "__main__":
    main()
