"""A run's references.bib compiles with BibTeX and LaTeX, and biber accepts it."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from cldfbench_dualcwe.export.methods_text import build_bibtex
from cldfbench_dualcwe.export.references import PUBLICATIONS
from cldfbench_dualcwe.wordlist.model import InputDataset

CITATION = "Müller, A. & Šimek, B. (2020). 100% of x_1 #2 {a} <b> ~ ^ \\input{c}. doi:10.1/a_b"
DOCUMENT = r"""\documentclass{article}
\begin{document}\nocite{*}\bibliographystyle{plain}\bibliography{references}\end{document}
"""


@pytest.fixture
def directory(run, tmp_path):
    """A directory whose references.bib has every publication, and a citation with markup."""
    dataset = InputDataset("a_b", "", "A & B", "v1_0", "CC-BY", CITATION)
    inputs = [*run.wordlist.inputs, dataset]
    bibtex = build_bibtex(replace(run, wordlist=replace(run.wordlist, inputs=inputs)))
    uncited = [item.format_bibtex() for item in PUBLICATIONS if f"{{{item.key}," not in bibtex]
    (tmp_path / "references.bib").write_text("\n".join([bibtex, *uncited]), "utf-8")
    return tmp_path


def run_program(directory, name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    result = subprocess.run([name, *arguments], cwd=directory, capture_output=True)
    output = result.stdout.decode(errors="replace")
    assert result.returncode == 0, output
    return output


def test_latex_compiles_bibliography(directory):
    (directory / "paper.tex").write_text(DOCUMENT)
    latex_command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper"]
    run_program(directory, *latex_command)
    assert "Warning" not in run_program(directory, "bibtex", "paper")
    run_program(directory, *latex_command)
    assert (directory / "paper.aux").read_text().count(r"\bibcite") == len(PUBLICATIONS) + 3


def test_biber_reads_all_entries(directory):
    output = run_program(directory, "biber", "--tool", "--output-file=parsed.bib", "references.bib")
    assert "WARN" not in output
    assert (directory / "parsed.bib").read_text("utf-8").count("\n@") == len(PUBLICATIONS) + 2
