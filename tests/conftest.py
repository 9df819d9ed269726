import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import lingpy  # noqa: F401 - its first import fills a cache, over which parallel workers would race
import pytest
from cldfbench.__main__ import main
from cldfcatalog import Config
from simulation import simulate_families, write_cldf
from support.paths import SHARED
lazy from playwright.sync_api import sync_playwright

lazy from cldfbench_dualcwe import train

# Test processes share the cores, so their threads must not spin while they wait.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture(scope="session", autouse=True)
def isolated_home(tmp_path_factory):
    """Keep the user's cache and catalogs out of the tests."""
    directory = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DUALCWE_CACHE", str(directory / "cache"))
        patch.setattr(Config, "dir", staticmethod(lambda: directory))
        yield


@pytest.fixture(scope="session")
def data_directory():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def ape():
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(ape)"]).returncode:
        pytest.skip("needs R with ape")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("needs chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def run_cli(capsys):
    def run_command(command, *arguments):
        status = main([f"dualcwe.{command}", *map(str, arguments)])
        return CommandResult(status, *capsys.readouterr())

    return run_command


@pytest.fixture(scope="session")
def simulation():
    """Three unrelated families of eight languages."""
    return simulate_families(seed=1, family_count=3, family_size=8, concept_count=120)


@pytest.fixture(scope="session")
def dataset(simulation, tmp_path_factory):
    return write_cldf(simulation.rows, tmp_path_factory.mktemp("data") / "toy")


@pytest.fixture(scope="session")
def run(dataset, tmp_path_factory):
    """Shared between tests: copy it before changing it."""
    return train(dataset, tmp_path_factory.mktemp("runs") / "toy")


@pytest.fixture
def run_copy(run, tmp_path):
    return Path(shutil.copytree(run.path, tmp_path / "copy"))


@pytest.fixture
def cldf_directory(dataset, tmp_path):
    return shutil.copytree(dataset, tmp_path / "toy") / "cldf"


@pytest.fixture(scope="session")
def small_project(simulation, tmp_path_factory):
    """A directory with a dataset `toy` of six languages, its `run`, and the tree `truth.nwk`."""
    directory = tmp_path_factory.mktemp("small")
    rows = [row for row in simulation.rows if row.language[1] in "01" and row.concept < 25]
    (directory / "truth.nwk").write_text(simulation.newick)
    train(write_cldf(rows, directory / "toy"), directory / "run")
    return directory


@pytest.fixture
def small_run(small_project, tmp_path):
    """The path of a copy of that run, alone in its parent directory."""
    return shutil.copytree(small_project / "run", tmp_path / "work" / "run")
