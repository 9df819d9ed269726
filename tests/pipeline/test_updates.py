"""No command leaves a stale file."""

import csv
import random
import shutil
from contextlib import suppress

import pytest
from simulation import write_tsv
from support.consistency import assert_matches_fresh_export
from support.dates import write_ages
from support.faults import interrupt_at_change
from support.files import read_rows

from cldfbench_dualcwe import (
    UserError,
    borrowings,
    cognates,
    date,
    evaluate,
    explain,
    load_run,
    reconstruct,
    relate,
    report,
    train,
    tree,
    write_distances,
)
from cldfbench_dualcwe.pipeline.artifact_table import build_artifact_table
from cldfbench_dualcwe.pipeline.exports import EXPORTERS
from cldfbench_dualcwe.pipeline.updates import update_run


@pytest.fixture(scope="module")
def project(simulation, tmp_path_factory):
    """A run of one family, with two seeds and a UPGMA tree, and the true tree."""
    directory = tmp_path_factory.mktemp("family")
    rows = [row for row in simulation.rows if row.language[0] == "A" and row.concept < 30]
    (directory / "truth.nwk").write_text(simulation.newick)
    train(write_tsv(rows, directory / "words.tsv"), directory / "run", seeds=2, upgma=True)
    return directory


@pytest.fixture
def directory(project, tmp_path):
    return shutil.copytree(project / "run", tmp_path / "run")


def list_root_children(run, tree_id):
    return [child.name for child in run.newick_node(tree_id).descendants]


def edit_random_word(directory, rng):
    """Import a copy of the wordlist with one changed cognate set and one loan flag."""
    if not load_run(directory).cognates:
        cognates(directory)
    explain(directory)  # repairs the wordlist before it is read
    rows = read_rows(directory / "lingpy" / "wordlist.tsv", "\t")
    rng.choice(rows)["COGID"] = rng.randrange(9000, 9999)
    rng.choice(rows)["LOAN"] = "yes"
    path = directory.with_name("edited.tsv")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({**rows[0], "LOAN": ""}), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    cognates(directory, corrections=path)


def reconstruct_random_clade(directory, rng):
    clade = rng.sample(load_run(directory).language_ids, rng.choice([0, 0, 3]))
    with suppress(UserError):  # after cognates without alignments
        reconstruct(directory, clade=clade)


def print_random_tree(directory, rng):
    tree(directory, tree=rng.choice(list(load_run(directory).trees)), formats=[])


def constrain_random_clade(directory, rng):
    path = directory.with_name("constraint.nwk")
    path.write_text(f"({','.join(rng.sample(load_run(directory).language_ids, 3))});")
    tree(directory, constraint=path, formats=[])


def test_table_is_topologically_sorted(run):
    table = build_artifact_table(run.recipe, run.provenance)
    positions = {name: position for position, name in enumerate(table)}
    for name, artifact in table.items():
        assert all(positions[item.name] < positions[name] for item in artifact.dependencies)
        assert all(positions[item] > positions[name] for item in artifact.by_products)
        assert set(artifact.exporters) <= set(EXPORTERS)


@pytest.mark.parametrize("seed", range(5))
def test_random_commands_match_fresh_export(seed, project, directory):
    rng = random.Random(seed)
    language_ids = load_run(directory).language_ids
    commands = [
        lambda: cognates(directory, align=rng.random() < 0.7, ascertainment=rng.random() < 0.5),
        lambda: edit_random_word(directory, rng),
        lambda: cognates(directory, discard_judgements=True),
        lambda: borrowings(directory, tree=True),
        lambda: borrowings(directory, donors=rng.choice(language_ids)),
        lambda: tree(directory, rng.choice(language_ids), formats=[]),
        lambda: tree(directory, auto_root=True, formats=[]),
        lambda: constrain_random_clade(directory, rng),
        lambda: tree(directory, no_constraint=True, formats=[]),
        lambda: print_random_tree(directory, rng),
        lambda: print_random_tree(directory, rng),
        lambda: date(
            directory, write_ages(directory.parent, [[",".join(language_ids), 900, 1100]])
        ),
        lambda: evaluate(directory, project / "truth.nwk"),
        lambda: explain(directory),
        lambda: reconstruct_random_clade(directory, rng),
        lambda: report(directory, ()),
        lambda: write_distances(directory),
    ]
    for command in rng.choices(commands, k=12):
        if rng.random() < 0.4:
            with suppress(KeyboardInterrupt), interrupt_at_change(directory, rng.randrange(40)):
                command()
        else:
            command()
            assert_matches_fresh_export(directory)
    relate(directory, *language_ids[:2])  # a command that stores nothing repairs too
    assert_matches_fresh_export(directory)


@pytest.mark.parametrize("change_index", [0, 7, 20, 35, 45])
def test_repeated_rerooting_repairs_interruption(change_index, directory):
    cognates(directory)
    with pytest.raises(KeyboardInterrupt), interrupt_at_change(directory, change_index):
        tree(directory, "A1", formats=[])
    rerooted = tree(directory, "A1", formats=[]).run
    assert "A1" in list_root_children(rerooted, "tree")
    assert "rooted on" in (directory / "methods.md").read_text("utf-8")
    assert_matches_fresh_export(directory)


def test_new_loans_delete_printed_loan_free_tree(directory):
    borrowings(directory, tree=True)
    tree(directory, tree="loan-free-tree")
    tree(directory, formats=[])
    notes = borrowings(directory, donors="A0").notes
    assert sorted(path.name for path in (directory / "print").iterdir()) == ["tree.nex", "tree.nwk"]
    assert any("print/loan-free-tree.svg" in note for note in notes)
    assert_matches_fresh_export(directory)


def test_rerooting_keeps_rootless_files(directory):
    tree(directory, tree="upgma", formats=[])
    report(directory)
    tree(directory, "A1", formats=[])
    assert (directory / "print" / "upgma.nwk").exists()
    assert [path.name for path in (directory / "figures").iterdir()] == ["stability.svg"]


def test_concurrent_rerooting_reaches_cognate_tree(project, directory, tmp_path):
    base = load_run(directory)
    cognates(other := shutil.copytree(directory, tmp_path / "other"))
    computed = load_run(other)
    assert "A1" not in list_root_children(computed, "cognate-tree")
    tree(directory, "A1", formats=[])  # while `cognates` is still computing
    update_run(base, cognates=computed.cognates, cognate_tree=computed.trees["cognate-tree"])
    assert "A1" in list_root_children(load_run(directory), "cognate-tree")
    assert_matches_fresh_export(directory)


def test_concurrent_annotation_change_is_refused(directory):
    base = load_run(directory)
    edit_random_word(directory, random.Random(0))
    with pytest.raises(UserError, match="Another command changed"):
        update_run(base, annotations=None)
    assert load_run(directory).annotations
