import shutil

import pytest
from simulation import write_tsv
from support.editing import Project

from cldfbench_dualcwe import cognates, train


@pytest.fixture(scope="package")
def template_directory(simulation, tmp_path_factory):
    """Five related languages in `words.tsv`, whose forms are numbered by row, and their `run`."""
    directory = tmp_path_factory.mktemp("template")
    rows = [row for row in simulation.rows if "A0" <= row.language < "A5" and row.concept < 22]
    source = write_tsv(rows, directory / "words.tsv")
    cognates(train(source, directory / "run", recipe="ldn", replicates=0))
    return directory


@pytest.fixture
def project(template_directory, tmp_path):
    return Project(shutil.copytree(template_directory, tmp_path / "project"))
