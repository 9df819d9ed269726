"""`date` on simulated families with known ages."""

import json
import shutil
from xml.etree import ElementTree

import newick
import numpy as np
import openpyxl
import pytest
from simulation import simulate_dated_family, write_tsv
from support.consistency import assert_matches_fresh_export
from support.dates import list_old_language_rows, write_ages
from support.exports import is_valid_cldf
from support.files import read_rows, snapshot_directory

from cldfbench_dualcwe import UserError, date, load_run, train, tree
from cldfbench_dualcwe.pipeline.updates import update_run

ROOT_AGE = 4000


@pytest.fixture(scope="module")
def family():
    return simulate_dated_family(3, language_count=14, root_age=ROOT_AGE, old_fraction=0.25)


@pytest.fixture(scope="module")
def undated_run(family, tmp_path_factory):
    directory = tmp_path_factory.mktemp("undated")
    return train(write_tsv(family.rows, directory / "words.tsv"), directory / "run", replicates=20)


@pytest.fixture
def directory(undated_run, tmp_path):
    return shutil.copytree(undated_run.path, tmp_path / "run")


@pytest.fixture(scope="module")
def root_row(undated_run):
    return [",".join(undated_run.language_ids), 3600, 4400, "Proto-<L>"]


@pytest.fixture(scope="module")
def dated(family, undated_run, root_row, tmp_path_factory):
    """The directory of a dated run, and the result."""
    directory = shutil.copytree(undated_run.path, tmp_path_factory.mktemp("dated") / "run")
    ages = write_ages(directory.parent, [root_row, *list_old_language_rows(family)])
    return directory, date(directory, ages)


@pytest.fixture(scope="module")
def cherry(family, undated_run):
    """The IDs of two living sister languages."""
    for node in undated_run.newick_node().walk():
        names = node.get_leaf_names()
        if len(names) == 2 and not any(family.get_mrca_age([name]) for name in names):
            return names
    raise AssertionError("the simulated tree has no living cherry")


def test_intervals_cover_true_ages(family, dated):
    _, result = dated
    assert len(result.nodes) == 13
    true_ages = np.array([family.get_mrca_age(node.languages) for node in result.nodes])
    ages, lower, upper = np.array([[n.age, n.min_age, n.max_age] for n in result.nodes]).T
    assert np.mean((lower <= true_ages) & (true_ages <= upper)) > 0.8
    assert np.abs(np.log(ages / true_ages)).mean() < 0.4
    assert np.median(np.log(upper / lower)) < 1.5


def test_true_calibrations_are_consistent(dated):
    _, result = dated
    assert len(result.calibrations) > 2
    assert all(check.is_consistent for check in result.calibrations)


def test_wrong_calibration_is_reported(directory, root_row, cherry, tmp_path):
    result = date(directory, write_ages(tmp_path, [root_row, [",".join(cherry), 1, 2, "Pair"]]))
    assert result.calibrations[1].is_consistent is False
    assert any("conflict" in note and "Pair" in note for note in result.notes)


def test_cldf_has_tree_in_years(family, dated):
    directory, result = dated
    assert is_valid_cldf(directory)
    trees = read_rows(directory / "cldf" / "trees.csv")
    assert {row["ID"] for row in trees if row["Tree_Branch_Length_Unit"] == "years"} == {"dated"}
    [root] = newick.loads((directory / "cldf" / "dated.nwk").read_text().strip())
    for tip in root.get_leaves():
        age = result.nodes[0].age
        node = tip
        while node.ancestor:
            age -= node.length
            node = node.ancestor
        assert age == pytest.approx(family.get_mrca_age([tip.name]), abs=1)
    rows = read_rows(directory / "cldf" / "ages.csv")
    assert [(row["Languages"].split(), int(row["Max_Age"])) for row in rows] == [
        (node.languages, node.max_age) for node in result.nodes
    ]


def test_methods_list_calibrations(family, dated):
    text = (dated[0] / "methods.md").read_text("utf-8")
    assert "3,600 to 4,400" in text
    for language, age, _ in list_old_language_rows(family):
        assert f"{language}: {age:,}" in text


@pytest.mark.parametrize("shape", ["rectangular", "circular"])
def test_figure_has_axis_bars_and_clade_labels(dated, cherry, shape):
    directory, _ = dated
    tree(directory, tree="dated", shape=shape, labels={"Pair\0": cherry})
    svg = ElementTree.parse(directory / "print" / "dated.svg").getroot()
    assert {"2,000", "4,000", "Pair", "Proto-<L>"} <= {text.strip() for text in svg.itertext()}
    assert len(svg.find(".//*[@id='intervals']")) == 13


@pytest.mark.parametrize(
    ("label", "message"), [("L0,L1", "form NAME=GROUP"), ("Pair=Elvish", "--label names 'Elvish'")]
)
def test_bad_label_is_refused(run_cli, undated_run, label, message):
    assert message in run_cli("tree", undated_run.path, "--label", label).stderr


def test_collapsed_clade_keeps_its_ages(dated):
    directory, result = dated
    clade = result.nodes[1]
    files = tree(directory, tree="dated", clade=clade.languages, collapse=100, formats=[]).files
    text = next(path for path in files if path.suffix == ".nwk").read_text()
    [expected_root] = newick.loads(text.strip())
    text = next(path for path in files if path.suffix == ".nex").read_text()
    ages = [round(float(part.partition(",")[0])) for part in text.split("age=")[1:] if "," in part]
    assert len(ages) == len(list(expected_root.walk()))
    assert ages[-1] == pytest.approx(clade.age, abs=1)


def test_ancestor_has_branch_of_length_zero(directory, cherry, tmp_path):
    ancestor, descendant = cherry
    result = date(directory, write_ages(tmp_path, [[ancestor, 500, 600, "", descendant]]))
    [node] = [node for node in result.nodes if set(node.languages) == set(cherry)]
    assert 500 <= node.min_age < node.max_age <= 600
    assert load_run(directory).newick_node("dated").get_node(ancestor).length == 0


def test_weak_calibration_is_reported(directory, dated, cherry, tmp_path):
    result = date(directory, write_ages(tmp_path, [[cherry[0], 50, 50]]))
    assert "hardly determine" in result.notes[0]
    assert not any("Add a range" in note for note in dated[1].notes)


def test_old_name_without_age_is_reported(tmp_path):
    rows = simulate_dated_family(1, language_count=4, root_age=1000, concept_count=60).rows
    names = {"L0": "Old Norse", "L1": "Greek: Ancient", "L2": "Goldi", "L3": "Middle Dutch"}
    words = write_tsv(
        [row._replace(language=names[row.language]) for row in rows], tmp_path / "w.tsv"
    )
    run = train(words, tmp_path / "run", recipe="ldn", replicates=0)
    notes = date(run, write_ages(tmp_path, [["Middle Dutch", 700, 800]])).notes
    assert "Taken as living, since they have no calibration: Greek: Ancient, Old Norse." in notes


def test_rerooting_recomputes_or_removes_dates(directory, root_row, cherry, tmp_path):
    original = date(directory, write_ages(tmp_path, [root_row, [",".join(cherry), 100, None]]))
    tree(directory, tree="dated", formats=[])

    rerooted = tree(directory, cherry, formats=[]).run
    root_clades = [
        set(child.get_leaf_names()) for child in rerooted.newick_node("dated").descendants
    ]
    assert set(cherry) in root_clades
    assert rerooted.dates.root_probabilities[-1] == 1
    assert not (directory / "print" / "dated.nex").exists()

    update = tree(directory, cherry[0], formats=[])
    assert any("dates are removed" in note and "Calibration 2" in note for note in update.notes)
    assert not (directory / "cldf" / "ages.csv").exists()
    assert_matches_fresh_export(directory)

    restored = tree(directory, auto_root=True, formats=[]).run
    assert restored.dates.ages[-1] == pytest.approx(original.nodes[0].age, rel=0.05)


def test_constraint_makes_group_datable(directory, root_row, cherry, tmp_path):
    group = [cherry[0], next(name for name in root_row[0].split(",") if name not in cherry)]
    ages = write_ages(tmp_path, [root_row, [",".join(group), 3000, 3500]])
    with pytest.raises(UserError, match="--constraint"):
        date(directory, ages)
    (tmp_path / "clade.nwk").write_text(f"({','.join(group)});")
    tree(directory, constraint=tmp_path / "clade.nwk", formats=[])
    [node] = [node for node in date(directory, ages).nodes if set(node.languages) == set(group)]
    assert 3000 <= node.min_age < node.max_age <= 3500
    assert load_run(directory).dates.is_imposed.sum() == 1


def test_concurrent_rerooting_reaches_dates(directory, dated, cherry):
    base = load_run(directory)
    tree(directory, cherry, formats=[])  # while `date` is still computing
    run = update_run(base, calibrations=load_run(dated[0]).calibrations).run
    assert set(cherry) in [
        set(node.get_leaf_names()) for node in run.newick_node("dated").descendants
    ]


def test_families_are_dated_separately(run_cli, run_copy, tmp_path):
    """The run has the unrelated families A, B and C."""
    rows = [["A", 900, 1100], ["B", 4500, 5500]]
    output = run_cli("date", run_copy, write_ages(tmp_path, rows), "--json")
    result = json.loads(output.stdout)
    assert len(result["nodes"]) == 14
    assert {"".join({name[0] for name in node["languages"]}) for node in result["nodes"]} == {*"AB"}
    assert [check["predicted_age"] for check in result["calibrations"]] == [None, None]
    assert any("Not dated" in note and "8 languages" in note for note in result["notes"])
    root = load_run(run_copy).newick_node("dated")
    assert len(root.get_leaves()) == 16

    rows[1] = ["B", 2000, 3000]
    output = run_cli("date", run_copy, write_ages(tmp_path, rows))
    assert "900 to 1,100; the others are not enough" in output.stdout
    rows = read_rows(run_copy / "cldf" / "ages.csv")
    assert [int(row["Age"]) for row in rows if row["Languages"][0] == "A"] == [
        node["age"] for node in result["nodes"] if node["languages"][0][0] == "A"
    ]


def test_spreadsheet_is_read(directory, root_row, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["Ages of L"], ["max_age", "Group", "min_age"], [4000, root_row[0], 4000]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "ages.xlsx")
    assert date(directory, tmp_path / "ages.xlsx").nodes[0].age == 4000


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no calibration"),
        ([["A", 1, 2], ["Elvish", 1, 2]], "line 3: GROUP names 'Elvish'"),
        ([["A0,A7", 100, 200]], "line 2: GROUP is no clade.*--constraint"),
        ([["A,B", 100, 200]], "line 2: .*claim nothing.*--constraint"),
        ([["A", 100, 200], ["A0,A1", 300, 400]], "line 3: MIN_AGE 300 .*MAX_AGE 200 in .*line 2"),
        ([["A0", 200, 200], ["A", 100, 200]], "line 2: MIN_AGE 200 .*line 3"),
        ([["A0", 500, 600, "", "A1"], ["A0,A1", 700, 800]], "line 3: MIN_AGE 700 .*line 2"),
        ([["A0", 100, 200, "", "A7"]], "line 2: .*cannot be the ancestor.*--constraint"),
        ([["A", 100, 200, "", "A7"]], "line 2: ANCESTOR_OF needs a GROUP of one"),
        ([["A0", 100, 200, "", "A0"]], "line 2: ANCESTOR_OF names only"),
        ([["A", 200, 100]], "line 2: MIN_AGE 200 is greater"),
        ([["A", None, None]], "line 2: .*both empty"),
        ([["", 1, 2]], "line 2: GROUP is empty"),
        ([["A", 1, 2], ["A", 1, 3]], "line 3: .*same languages.*line 2"),
        ([["A", "500 BC", 3000]], "line 2: MIN_AGE '500 BC' is not a number"),
        ([["A", "2,500", 3000]], "line 2: MIN_AGE '2,500' is ambiguous"),
        ([["A", -500, 3000]], "line 2: MIN_AGE must be from 0"),
        ([["A", None, 0]], "line 2: MAX_AGE must be greater than 0"),
        ([["A", 1000, None]], "line 2: .*no rate of change"),
        ([["A", 1, 2], ["B", None, 1000]], "line 3: .*no rate of change"),
    ],
)
def test_bad_calibrations_are_refused(run, rows, message, tmp_path):
    before = snapshot_directory(run.path)
    with pytest.raises(UserError, match=message):
        date(run, write_ages(tmp_path, rows))
    assert snapshot_directory(run.path) == before


def test_missing_columns_are_named(run, tmp_path):
    (tmp_path / "ages.csv").write_text("GROUP,AGE\nA,1000\n")
    with pytest.raises(UserError, match="needs the columns GROUP, MIN_AGE and MAX_AGE"):
        date(run, tmp_path / "ages.csv")
