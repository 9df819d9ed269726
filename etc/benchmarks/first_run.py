"""The time of a first run on one family, which compiles the kernels, against that of a later one.

`train` starts with an empty JIT cache. Every other command starts from the new run, and from the
cache as `train` left it.
"""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import DATASETS, parse_arguments, print_row, run_command

INPUTS = {
    "example": "example",
    "walworthpolynesian": DATASETS / "walworthpolynesian",
    "savelyevturkic": DATASETS / "savelyevturkic",
}
COMMANDS = ["explain", "cognates", "borrowings", "reconstruct"]


class Timing(NamedTuple):
    first_seconds: float
    later_seconds: float


def time_training(dataset: Path | str, directory: Path) -> Timing:
    """Train twice, and leave the run in `run` and the cache in `cache` below `directory`."""
    environment = {"NUMBA_CACHE_DIR": str(directory / "cache")}
    return Timing._make(
        run_command("train", dataset, "--output", directory / name, environment=environment).seconds
        for name in ("first-run", "run")
    )


def time_command(command: str, directory: Path) -> Timing:
    """Run `command` on two copies of the run, with one copy of the cache."""
    cache = shutil.copytree(directory / "cache", directory / f"{command}-cache")
    runs = [shutil.copytree(directory / "run", directory / f"{command}-{name}") for name in "ab"]
    return Timing._make(
        run_command(command, run, environment={"NUMBA_CACHE_DIR": str(cache)}).seconds
        for run in runs
    )


def print_timing(input_name: str, label: str, timing: Timing) -> None:
    ratio = timing.first_seconds / timing.later_seconds
    print_row(input_name, label, *(f"{value:.1f}" for value in (*timing, ratio)))


def main() -> None:
    args = parse_arguments(__doc__, parts=list(INPUTS))
    print_row("Input", "Command", "First (s)", "Later (s)", "Ratio")
    for name in args.only:
        with tempfile.TemporaryDirectory(dir=args.output_directory) as directory_name:
            directory = Path(directory_name).resolve()
            timings = {"train": time_training(INPUTS[name], directory)}
            timings |= {command: time_command(command, directory) for command in COMMANDS}
        timings["train and explain"] = Timing._make(
            map(sum, zip(timings["train"], timings["explain"]))
        )
        for label, timing in timings.items():
            print_timing(name, label, timing)


if __name__ == "__main__":
    main()
