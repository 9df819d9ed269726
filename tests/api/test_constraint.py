"""The option --constraint of `train` and `tree`."""

import shutil

import newick
import pycldf
import pytest
from simulation import write_tsv
from support.consistency import assert_matches_fresh_export
from support.files import snapshot_directory

from cldfbench_dualcwe import Selection, UserError, add, load_run, train, tree

WHOLE_TREE = "(((A0,A7),(A1,A6)),((A2,A5),A3));"


@pytest.fixture(scope="module")
def project(simulation, tmp_path_factory):
    """A run of one family without A4, and a wordlist of A4."""
    directory = tmp_path_factory.mktemp("constraint")
    rows = [row for row in simulation.rows if row.language[0] == "A" and row.concept < 60]
    write_tsv([row for row in rows if row.language == "A4"], directory / "new.tsv")
    words = write_tsv([row for row in rows if row.language != "A4"], directory / "words.tsv")
    train(words, directory / "run", recipe="ldn")
    return directory


@pytest.fixture
def directory(project, tmp_path):
    return shutil.copytree(project / "run", tmp_path / "run")


def write_constraint(directory, text):
    path = directory.with_name("constraint.nwk")
    path.write_text(text)
    return path


def constrain_run(directory, text, **options):
    return tree(directory, constraint=write_constraint(directory, text), formats=[], **options)


def parse_support(text, ignored_tips=()):
    """Map each clade, as a string of its sorted tips, to its support."""
    support = {}
    for node in newick.loads(text)[0].walk():
        tips = sorted(set(node.get_leaf_names()) - set(ignored_tips))
        if len(tips) > 1:
            support[" ".join(tips)] = node.properties.get("support")
    return support


def test_whole_tree_is_adopted_and_removed(project, directory):
    original = load_run(directory)
    update = constrain_run(directory, WHOLE_TREE)
    run = load_run(directory)
    for tree_id in ("tree", "ultrametric"):
        assert set(parse_support(run.newick(tree_id))) == set(parse_support(WHOLE_TREE))
    assert parse_support(run.newick("unconstrained")) == parse_support(original.newick())
    assert any("The unconstrained tree lacks" in note for note in update.notes)
    assert "constraint.nwk" in (directory / "methods.md").read_text("utf-8")
    assert pycldf.Dataset.from_metadata(directory / "cldf/cldf-metadata.json").validate()
    assert_matches_fresh_export(directory)

    constraint = directory.with_name("constraint.nwk")
    trained = train(
        project / "words.tsv", directory.with_name("trained"), recipe="ldn", constraint=constraint
    )
    assert parse_support(trained.newick()) == parse_support(run.newick())

    restored = tree(directory, no_constraint=True, formats=[]).run
    assert parse_support(restored.newick()) == parse_support(original.newick())
    assert not (directory / "cldf" / "unconstrained.nwk").exists()


def test_imposed_clade_gets_no_support(directory):
    distances = load_run(directory).distances
    first, second = divmod(int(distances.argmax()), len(distances))
    pair = sorted(load_run(directory).language_ids[index] for index in (first, second))
    run = constrain_run(directory, f"({','.join(pair)});").run
    assert int(parse_support(run.newick())[" ".join(pair)]) < 5


def test_satisfied_constraint_changes_nothing(directory):
    original = load_run(directory).newick()
    update = constrain_run(directory, original)
    assert parse_support(update.run.newick()) == parse_support(original)
    assert any("None conflicts" in note for note in update.notes)


def test_constraint_lasts_through_rerooting(directory):
    constrain_run(directory, WHOLE_TREE)
    update = tree(directory, "A0", formats=[])
    expected = "(A0,(A7,((A1,A6),((A2,A5),A3))));"
    assert set(parse_support(update.run.newick())) == set(parse_support(expected))
    assert any("The outgroup puts the root inside" in note for note in update.notes)
    restored = tree(directory, auto_root=True, formats=[]).run
    assert set(parse_support(restored.newick())) == set(parse_support(WHOLE_TREE))


@pytest.mark.parametrize("retrain", [False, True])
def test_constraint_lasts_through_add(retrain, project, directory):
    constrain_run(directory, WHOLE_TREE)
    run = add(directory, project / "new.tsv", directory.with_name("added"), retrain=retrain)
    assert set(parse_support(run.newick(), ["new-A4"])) == set(parse_support(WHOLE_TREE))


def test_unknown_tip_is_reported_and_applies_once_added(project, directory):
    update = constrain_run(directory, "(((A0,A4),A7),A1,A2,A3,A5,A6);")
    assert "Its tips that are not in the run: A4." in update.notes
    run = add(directory, project / "new.tsv", directory.with_name("added"))
    assert {"A0 new-A4", "A0 A7 new-A4"} <= set(parse_support(run.newick()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((A0,A1),A2", "not a Newick"),
        ("((A0,A1),A0);", "occurs 2 times"),
        ("((A0,A1),a0);", "both 'A0' and 'a0'"),
        ("((A0,Klingon),A1);", "not in the run: Klingon"),
        ("(A0,A1,A2,A3,A5,A6,A7);", "has no clade"),
    ],
)
def test_invalid_constraint_changes_nothing(text, message, directory):
    before = snapshot_directory(directory)
    with pytest.raises(UserError, match=message):
        constrain_run(directory, text)
    assert snapshot_directory(directory) == before


def test_column_values_as_tips_and_groups(data_directory, tmp_path):
    path = tmp_path / "constraint.nwk"
    path.write_text("((Germanic,Armenian),Italic,Celtic,Clade=Slavic);")
    selection = Selection(top_concepts=30)
    dataset = data_directory / "datasets" / "iecor"
    run = train(
        dataset, tmp_path / "run", recipe="ldn", replicates=0, selection=selection, constraint=path
    )

    def select_ids(*clades):
        return {
            language.id
            for language in run.wordlist.languages
            if set(clades) & set(dict(language.attributes)["Clade"].split(";"))
        }

    members = select_ids("Germanic", "Armenian")
    unlisted = set(run.language_ids) - members - select_ids("Italic", "Celtic", "Slavic")
    assert len(members) > 10
    assert " ".join(sorted(members)) in parse_support(run.newick(), unlisted)
    assert {*tree(run, "Germanic,Armenian", formats=[]).run.root.outgroup} == members
