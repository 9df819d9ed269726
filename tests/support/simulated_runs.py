"""Helpers for tests that train on simulated rows and inspect the support of clades."""

import pytest
from simulation import write_tsv

from cldfbench_dualcwe import load_run, train
from support.recipes import TINY_PAPER_RECIPE

parametrize_recipes = pytest.mark.parametrize(
    "recipe", ["default", "ldn", TINY_PAPER_RECIPE], ids=["default", "ldn", "paper"]
)


def train_on_rows(rows, directory, name="run", **options):
    return train(write_tsv(rows, directory / f"{name}.tsv"), directory / name, **options)


def select_first_family(simulation):
    """Return the rows of the languages A0 to A7."""
    return [row for row in simulation.rows if row.language.startswith("A")]


def get_clade_support(run, tree_id="tree"):
    """Map each clade to its support in percent, after checking the exported Newick file."""
    root = run.newick_node(tree_id)
    assert root.newick + ";" == (run.path / "cldf" / f"{tree_id}.nwk").read_text("utf-8").strip()
    return {
        frozenset(node.get_leaf_names()): int(node.properties["support"])
        for node in root.walk()
        if "support" in node.properties
    }


def get_max_support(run_directory):
    """Return the highest support in any tree of the saved run."""
    run = load_run(run_directory)
    return max(max(get_clade_support(run, tree_id).values(), default=0) for tree_id in run.trees)
