"""The command line: start-up, errors, exit statuses and `train` on real and degenerate data."""

import subprocess
import sys

import pytest
from simulation import write_tsv
from support.paths import GERMANIC, SHARED

from cldfbench_dualcwe import load_run
from cldfbench_dualcwe.methods.dualcwe import DualCWE

DATASET_NAMES = sorted(path.name for path in (SHARED / "data" / "datasets").glob("*")) or ["none"]


def test_help_skips_slow_imports():
    script = (
        "import sys; from cldfbench.__main__ import main\n"
        "try: main(['-h'])\n"
        "except SystemExit: print(*sys.modules, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    imported_modules = set(result.stderr.split())
    assert "dualcwe.train" in result.stdout
    assert "cldfbench_dualcwe.commands.train" in imported_modules
    slow_modules = {"torch", "numba", "cldfbench_dualcwe.api", "cldfbench_dualcwe.pipeline"}
    assert not slow_modules & imported_modules


def test_train_on_germanic_with_outgroup(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_cli("train", GERMANIC, "--outgroup", "dutch,German")
    assert result.status == 0
    assert "7 languages" in result.stdout
    assert "rooted on the outgroup (" in result.stdout
    run = load_run(tmp_path / "Germanic-dualcwe")
    assert run.nearest_languages("German")[0][0] == "Dutch"
    assert run.provenance.start == "shipped encoder"
    assert "linse" in run.provenance.describe_transcription_systems()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["no/such/file.tsv"], "no file or directory"),
        ([GERMANIC, "--recipe", "best"], "neither a file nor"),
        ([GERMANIC, "--outgroup", "Klingon"], "Klingon"),
        ([GERMANIC, "--min-concepts", "500"], "at least 2 languages"),
        ([GERMANIC, "--clade", "germ1287"], "--glottolog"),
        ([GERMANIC, "--clts", GERMANIC.parent], "not a CLTS catalog"),
        ([GERMANIC, "--languages", "no/such/list"], "no/such/list"),
        ([GERMANIC, "--seed", "-1"], "--seed"),
    ],
)
def test_train_reports_invalid_argument_in_one_line(run_cli, tmp_path, arguments, message):
    result = run_cli("train", *arguments, "--output", tmp_path / "run")
    assert result.status == 1
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_keyboard_interrupt_exit_status(run_cli, tmp_path, monkeypatch):
    def raise_interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(DualCWE, "fit_words", raise_interrupt)
    assert run_cli("train", GERMANIC, "--output", tmp_path / "run").status == 130


@pytest.mark.parametrize("recipe", ["default", "paper", "ldn"])
@pytest.mark.parametrize(
    "languages", [["A0", "B0"], ["A0", "A0", "A0"], ["A0", "A0", "A0", "A0", "A1"]]
)
def test_train_on_few_or_identical_languages(run_cli, simulation, tmp_path, recipe, languages):
    rows = [
        row._replace(language=f"L{index}")
        for index, language in enumerate(languages)
        for row in simulation.rows
        if row.language == language
    ]
    source = write_tsv(rows, tmp_path / "words.tsv")
    assert run_cli("train", source, "--recipe", recipe, "--output", tmp_path / "run").status == 0
    run = load_run(tmp_path / "run")
    assert len(run.tree) == 2 * len(languages) - 1
    assert (run.tree.branch_lengths >= 0).all()
    assert (run.distances[0, 1] < 0.03) == (languages[0] == languages[1])


def test_summary_counts_proto_languages(run_cli, simulation, tmp_path):
    rows = [row._replace(language=row.language.replace("A0", "Proto-A")) for row in simulation.rows]
    source = write_tsv(rows, tmp_path / "words.tsv")
    result = run_cli("train", source, "--recipe", "ldn", "--output", tmp_path / "run")
    assert "1 proto-language" in result.stdout


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_train_on_real_dataset(run_cli, data_directory, tmp_path, name):
    source = data_directory / "datasets" / name
    clts = data_directory / "catalogs" / "clts"
    result = run_cli("train", source, "--clts", clts, "--output", tmp_path / "run")
    if name == "barlowlote":  # has a single language
        assert result.status == 1
        assert "at least 2 languages, and there is 1" in result.stderr
    else:
        assert result.status == 0
        assert "CLTS catalog" in result.stdout
