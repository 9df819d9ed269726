"""Languages that have cognate sets but no segments, under `cognates --expert`."""

import pycldf
import pytest
from simulation import write_cldf
from support.consistency import assert_matches_fresh_export
from support.files import read_rows

from cldfbench_dualcwe import add, cognates, load_run, train, tree


@pytest.fixture
def directory(simulation, tmp_path):
    """A run of A0 to A5, of which A0 has no segments."""
    rows = [row for row in simulation.rows if row.language < "A6" and row.concept < 60]
    dataset = write_cldf(rows, tmp_path / "toy")
    cldf = pycldf.Dataset.from_metadata(next(dataset.glob("cldf/*.json")))
    forms = [
        row | {"Segments": []} if row["Language_ID"] == "A0" else row for row in cldf["FormTable"]
    ]
    cldf["FormTable"].write(forms)
    return train(dataset, tmp_path / "run", recipe="ldn", replicates=0).path


def read_matrix(directory):
    lines = (directory / "nexus" / "characters.phy").read_text().splitlines()
    return dict(line.split() for line in lines[1:])


def get_sister_names(run, name):
    return set(run.newick_node("cognate-tree").get_node(name).ancestor.get_leaf_names()) - {name}


def test_expert_characters_equal_those_with_segments(directory, simulation, tmp_path):
    notes = cognates(directory, expert=True, align=False).notes
    assert any("Without segments" in note and "Lect A0" in note for note in notes)
    rows = [row for row in simulation.rows if row.language < "A6" and row.concept < 60]
    complete = train(write_cldf(rows, tmp_path / "all"), tmp_path / "complete", recipe="ldn")
    cognates(complete, expert=True, align=False)

    def list_columns(path):
        return sorted(zip(*(row for _, row in sorted(read_matrix(path).items()))))

    assert list_columns(directory) == list_columns(complete.path)
    run = load_run(directory)
    assert "A0" not in run.language_ids
    assert get_sister_names(run, "A0") == {"A1"}
    assert "no_claim" not in run.newick("cognate-tree")
    assert pycldf.Dataset.from_metadata(directory / "cldf/cldf-metadata.json").validate()
    assert_matches_fresh_export(directory)


def test_unsegmented_outgroup_roots_cognate_tree(directory):
    cognates(directory, expert=True, align=False)
    run = tree(directory, "A0", tree="cognate-tree", colour="Group").run
    assert len(get_sister_names(run, "A0")) == 5
    assert "Lect A0" in (directory / "print" / "cognate-tree.svg").read_text("utf-8")
    assert run.root.rooting == "mad"


def test_automatic_sets_exclude_unsegmented_language(directory):
    cognates(directory, expert=True, align=False)
    cognates(directory, align=False)
    assert "A0" not in read_matrix(directory)
    assert "A0" not in [row["ID"] for row in read_rows(directory / "cldf" / "languages.csv")]
    assert_matches_fresh_export(directory)


def test_add_brings_unsegmented_language(directory, simulation, tmp_path):
    rows = [row for row in simulation.rows if row.language in ("B0", "B1") and row.concept < 60]
    base = train(write_cldf(rows, tmp_path / "other"), tmp_path / "base", recipe="ldn")
    added = add(base, tmp_path / "toy", tmp_path / "added")
    cognates(added, expert=True, align=False)
    assert get_sister_names(load_run(added.path), "toy-A0") == {"toy-A1"}
