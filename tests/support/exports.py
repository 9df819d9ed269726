"""Helpers for tests that read a run's exported files."""

import pycldf
from simulation import write_tsv

from cldfbench_dualcwe import train

SPECIAL_LANGUAGE_NAMES = [
    "Old High (German), 2",
    "Old_High_German_2",
    "a-very-long-name-1",
    "a-very-long-name-2",
    "100",
    "Ñandéva",
    "=1+1",
    "-x",
]
SPECIAL_CONCEPT_NAME = '@cmd, "x"'


def open_cldf(run_directory):
    return pycldf.Dataset.from_metadata(run_directory / "cldf" / "cldf-metadata.json")


def is_valid_cldf(run_directory):
    return open_cldf(run_directory).validate()


def train_with_special_names(simulation, directory):
    """Train on family A, with names that need quoting and one form with stray boundary markers."""
    rows = [
        row._replace(language=SPECIAL_LANGUAGE_NAMES[int(row.language[1])])
        for row in simulation.rows
        if row.language.startswith("A")
    ]
    rows[0] = rows[0]._replace(segments="+ a b+ + c _", cognate_set=1)
    source = write_tsv(rows, directory / "special.tsv")
    text = source.read_text("utf-8").replace("gloss 3\t", f"{SPECIAL_CONCEPT_NAME}\t")
    source.write_text(text, "utf-8")
    return train(source, directory / "run", recipe="ldn")
