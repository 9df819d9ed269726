"""Paths, measurement and output that the benchmarks share. docs/benchmarks.md lists their data."""

import argparse
import contextlib
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import psutil  # the tests import this module without having psutil installed

ROOT = Path(__file__).resolve().parents[2]
RELEASE_COMMIT = "2f634df"  # 0.3.0
SHARED = Path(os.environ.get("DUALCWE_SHARED", ROOT.parent / "shared"))
LEXIBANK = SHARED / "data" / "lexibank-analysed"
DATASETS = SHARED / "data" / "datasets"
GLOTTOLOG = SHARED / "data" / "catalogs" / "glottolog-5.3.nwk"
CONCEPTICON = SHARED / "data" / "catalogs" / "concepticon"
FAMILY_BENCHMARK = SHARED / "benchmarks" / "families"
WORLD_LANGUAGES = SHARED / "benchmarks" / "world-languages.txt"
PAPER_CONCEPTS = SHARED / "benchmarks" / "concepts-210.tsv"
WORLD_ARGUMENTS = [LEXIBANK, "--languages", WORLD_LANGUAGES]
FAMILY_DATASET_NAMES = [
    "dunnielex",
    "saenkoromance",
    "walworthpolynesian",
    "robinsonap",
    "gerarditupi",
    "savelyevturkic",
]
ADDED_DATASETS = [DATASETS / name for name in FAMILY_DATASET_NAMES[2:]]  # to the world, by `add`
MEMORY_POLL_SECONDS = 0.02
SAMPLE_SEED = 1


@dataclass(frozen=True)
class Measurement:
    seconds: float  # wall-clock time
    peak_gigabytes: float  # resident memory
    stdout: str


def parse_arguments(
    description: str | None,
    *,
    parts: Sequence[str],
    default_seeds: Sequence[int] = (1,),
    add_options: Callable[[argparse.ArgumentParser], None] | None = None,
) -> argparse.Namespace:
    """Parse the options of a benchmark with the given `parts`, and create its run directory."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if add_options:
        add_options(parser)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=default_seeds)
    parser.add_argument(
        "--keep",
        dest="output_directory",
        metavar="DIR",
        type=Path,
        default=Path("benchmark-runs"),
        help="directory for the runs",
    )
    args = parser.parse_args()
    args.output_directory.mkdir(exist_ok=True)
    return args


def measure_process(
    command_line: Sequence[object], environment: dict[str, str] | None = None
) -> Measurement:
    """Run a program and poll its memory. Exit if it fails."""
    start = time.perf_counter()
    peak_bytes = 0
    with tempfile.TemporaryFile("w+") as stdout:
        process = psutil.Popen(
            list(map(str, command_line)), stdout=stdout, env=os.environ | (environment or {})
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(MEMORY_POLL_SECONDS)
        if process.returncode:
            raise SystemExit(f"Exit status {process.returncode} from {command_line}")
        seconds = time.perf_counter() - start
        stdout.seek(0)
        return Measurement(seconds=seconds, peak_gigabytes=peak_bytes / 1e9, stdout=stdout.read())


def build_command_line(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", "cldfbench", f"dualcwe.{name}", *map(str, arguments)]


def run_command(
    name: str, *arguments: object, environment: dict[str, str] | None = None
) -> Measurement:
    """Run and measure the plugin's command `name` in a new process."""
    return measure_process(build_command_line(name, *arguments), environment)


def time_call(function: Callable[..., object], *arguments: object) -> float:
    """Return the wall-clock seconds of one call."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def get_world_run(output_directory: Path) -> Path:
    """Return the directory of the world run with seed 1, training it if it is missing."""
    path = output_directory / "world-1"
    if not path.exists():
        run_command("train", *WORLD_ARGUMENTS, "--from-scratch", "--output", path)
    return path


def extract_release(directory: Path) -> dict[str, str]:
    """Extract `RELEASE_COMMIT` from git, and return the environment that runs it."""
    if not (directory / "src").exists():
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE_COMMIT, "src"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(directory, filter="data")
    return {"PYTHONPATH": str(directory.resolve() / "src")}


def measure_megabytes(directory: Path) -> int:
    return round(sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 1e6)


def read_world_languages() -> list[str]:
    return WORLD_LANGUAGES.read_text("utf-8").split()


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("\n".join(lines), "utf-8")
    return path


def write_language_sample(size: int, directory: Path) -> Path:
    """Write a random sample of the world's languages, which is a prefix of every larger one."""
    language_ids = read_world_languages()
    random.Random(SAMPLE_SEED).shuffle(language_ids)
    return write_lines(directory / f"sample-{size}.txt", language_ids[:size])


def run_tool(name: str, *arguments: str | Path) -> Any:
    """Run a script of the shared tools, and parse its JSON output."""
    return json.loads(
        subprocess.check_output([sys.executable, SHARED / "tools" / name, *arguments])
    )


def score_tree_independently(run_directory: Path) -> dict[str, float]:
    """Score a run's tree against Glottolog with the shared scorer, and not with `evaluate`."""
    return run_tool(
        "score_tree.py",
        run_directory / "lingpy" / "tree.nwk",
        run_directory / "cldf" / "languages.csv",
    )


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)
