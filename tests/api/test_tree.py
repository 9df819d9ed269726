"""Rerooting a run, collapsing branches and selecting clades."""

import re
import shutil
from dataclasses import replace

import newick
import numpy as np
import pytest
from simulation import write_cldf
from support.files import snapshot_directory
from support.paths import FIXTURES
from support.trees import generate_random_tree

from cldfbench_dualcwe import UserError, borrowings, cognates, load_run, train, tree
from cldfbench_dualcwe.export.tree_view import create_tree_view
from cldfbench_dualcwe.phylo.clades import collapse_weak_branches, extract_subtree
from cldfbench_dualcwe.phylo.newick import format_newick, parse_newick
from cldfbench_dualcwe.pipeline.updates import preview_update
from cldfbench_dualcwe.run import Root


def parse_clades(text):
    """Parse Newick text with the newick package, into its nodes by their set of tips."""
    return {frozenset(node.get_leaf_names()): node for node in newick.loads(text)[0].walk()}


def parse_clade_properties(text):
    return {tips: node.properties for tips, node in parse_clades(text).items()}


def parse_branch_lengths(text):
    return {tips: node.length for tips, node in parse_clades(text).items()}


def assert_trees_equal(actual_run, expected_run):
    assert sorted(actual_run.trees) == sorted(expected_run.trees)
    for tree_id in actual_run.trees:
        actual = actual_run.newick(tree_id)
        expected = expected_run.newick(tree_id)
        assert parse_clade_properties(actual) == parse_clade_properties(expected), tree_id
        expected_lengths = pytest.approx(parse_branch_lengths(expected), abs=2e-4)
        assert parse_branch_lengths(actual) == expected_lengths, tree_id


def train_with_all_trees(dataset, path, **options):
    run = train(dataset, path, recipe="ldn", seeds=2, upgma=True, **options)
    cognates(run, align=False)
    return load_run(run.path)


def read_sorted_lines(path):
    return sorted(path.read_text().splitlines())


def list_file_names(directory):
    """List a run's files by relative path, without the content hashes in the names in model/."""
    paths = snapshot_directory(directory)
    return sorted(re.sub(r"-[0-9a-f]{16}\.", ".", path.as_posix()) for path in paths)


def get_root_child_names(run, tree_id="tree"):
    return [node.name for node in run.newick_node(tree_id).descendants]


def test_reroot_matches_training_and_reverts(dataset, tmp_path):
    # The root moves into a family, which changes the no-claim nodes, and then moves back.
    original = train_with_all_trees(dataset, tmp_path / "original")
    expected = train_with_all_trees(dataset, tmp_path / "expected", outgroup="B3")
    original_files = list_file_names(original.path)

    tree(original, "Lect B3", formats=())
    rerooted = load_run(original.path)
    assert_trees_equal(rerooted, expected)
    assert rerooted.root.rooting == "outgroup"
    assert rerooted.root.outgroup == ["B3"]
    for name in ("cldf/trees.csv", "cldf/media.csv", "methods.md", "references.bib"):
        assert read_sorted_lines(rerooted.path / name) == read_sorted_lines(expected.path / name)
    assert (rerooted.path / "lingpy" / "tree.nwk").read_text() == rerooted.newick() + "\n"
    assert len(rerooted.branch_evidence) == len(expected.branch_evidence)

    tree(original, auto_root=True, formats=())
    reverted = load_run(original.path)
    assert_trees_equal(reverted, original)
    assert reverted.root.outgroup == []
    assert reverted.root.mad_score == pytest.approx(original.root.mad_score)
    expected_files = sorted([*original_files, "print/tree.nex", "print/tree.nwk"])
    assert list_file_names(reverted.path) == expected_files


def test_reroot_updates_root_support_and_derived_trees(simulation, tmp_path):
    rows = [row for row in simulation.rows if row.language.startswith("A")]
    run = train(write_cldf(rows, tmp_path / "toy"), tmp_path / "run", recipe="ldn")
    cognates(run, align=False)
    borrowings(run, tree=True)
    run = load_run(run.path)
    assert run.root.support > 0.5

    rerooted = preview_update(run, outgroup=["A7"])
    assert rerooted.root.support < 0.5
    assert preview_update(rerooted, outgroup=[]).root.support == run.root.support
    for tree_id in ("tree", "ultrametric", "cognate-tree", "loan-free-tree"):
        assert "A7" in get_root_child_names(rerooted, tree_id)


def test_reroot_deletes_only_unedited_stale_files(run_cli, run_copy):
    print_directory = run_copy / "print"
    tree(run_copy, tree="ultrametric", formats=())
    (print_directory / "ultrametric.nwk").write_text("edited")
    result = run_cli("tree", run_copy, "--outgroup", "C", "--outgroup", "A1", "--clade", "B")
    assert result.status == 0
    assert "On the wrong side of the root: Lect A1." in result.stdout
    assert "since you edited them: print/ultrametric.nwk" in result.stdout
    file_names = sorted(path.name for path in print_directory.iterdir())
    assert file_names == ["tree-B.nex", "tree-B.nwk", "tree-B.svg", "ultrametric.nwk"]
    tip_names = newick.read(print_directory / "tree-B.nwk")[0].get_leaf_names()
    assert sorted(tip_names) == [f"Lect_B{index}" for index in range(8)]


def test_invalid_options_leave_run_unchanged(run_copy):
    before = snapshot_directory(run_copy)
    for options, message in [
        ({"outgroup": "A,B,C"}, "cannot be all"),
        ({"outgroup": "Klingon"}, "names 'Klingon'"),
        ({"outgroup": ""}, "names ''"),
        ({"auto_root": True}, "either"),
        ({"collapse": 101}, "percentage"),
        ({"collapse": float("nan")}, "percentage"),
        ({"tree": "../x"}, "no tree '../x', only tree"),
        ({"clade": "A1"}, "two or more"),
        ({"colour": "Area"}, "--colour-table"),
        ({"shape": "oval"}, "--shape"),
        ({"formats": "gif"}, "--format"),
    ]:
        with pytest.raises(UserError, match=message):
            tree(run_copy, **{"outgroup": "A"} | options)
    assert snapshot_directory(run_copy) == before


def test_collapse_leaves_run_unchanged(run_copy):
    before = snapshot_directory(run_copy)
    tree(run_copy, collapse=100, ids=True, formats=())
    after = snapshot_directory(run_copy)
    changed_names = sorted(path.name for path in before if before[path] != after[path])
    assert changed_names == ["files.json", "manifest.json"]


def test_collapse_keeps_family_clades(run, run_copy):
    tree(run_copy, collapse=100, ids=True, formats=())
    root = newick.read(run_copy / "print" / "tree-collapsed-100.nwk")[0]
    families = [{name[0] for name in child.get_leaf_names()} for child in root.descendants]
    assert sorted(map(sorted, families)) == [["A"], ["B"], ["C"]]

    unsupported_tree = replace(run.tree, support=run.tree.support * 0)
    clade_sizes = collapse_weak_branches(unsupported_tree, 50).count_clade_tips()
    assert sorted(clade_sizes[run.tree.tip_count :]) == [8, 8, 8, 24]


def test_collapse_treats_root_dependent_clade_as_weak(run):
    full_tree = parse_newick("(A:1,((B:1,C:1)[&support=95]:1,D:1):1);")[0].tree

    def get_clade_supports(rooting, tree_id, min_support):
        record = replace(
            run.trees["tree"], tree=full_tree, language_indices=np.arange(4), rooting=rooting
        )
        root = Root(rooting=rooting, probability=0.61)
        view = create_tree_view(replace(run, root=root, trees={tree_id: record}), tree_id)
        collapsed_tree = view.collapse_branches(min_support).tree
        return np.sort(collapsed_tree.support[4:-1]).tolist()

    assert get_clade_supports("most_probable", "tree", 60) == pytest.approx([0.61, 0.95])
    assert get_clade_supports("most_probable", "tree", 90) == pytest.approx([0.95])
    assert get_clade_supports("mad", "loan-free-tree", 10) == pytest.approx([0.95])
    assert get_clade_supports("outgroup", "tree", 90) == pytest.approx([0.95, np.nan], nan_ok=True)


@pytest.mark.parametrize("seed", range(8))
def test_collapse_and_subtree_preserve_support_and_depths(seed):
    rng = np.random.default_rng(seed)
    tip_count = 20
    labels = [f"t{index}" for index in range(tip_count)]
    full_tree = generate_random_tree(rng, tip_count)
    full_tree.support[tip_count:-1] = rng.integers(0, 101, tip_count - 2) / 100
    properties = parse_clade_properties(format_newick(full_tree, labels))
    depths = full_tree.compute_depths()

    collapsed_tree = collapse_weak_branches(full_tree, 60)
    assert parse_clade_properties(format_newick(collapsed_tree, labels)) == {
        tips: values for tips, values in properties.items() if int(values.get("support", 100)) >= 60
    }
    assert np.allclose(collapsed_tree.compute_depths()[:tip_count], depths[:tip_count])

    node = rng.integers(tip_count, full_tree.root)
    subtree, tip_indices = extract_subtree(full_tree, node)
    subtree_labels = [labels[index] for index in tip_indices]
    assert parse_clade_properties(format_newick(subtree, subtree_labels)) == {
        tips: values for tips, values in properties.items() if tips <= set(subtree_labels)
    }
    expected_depths = (depths - depths[node])[tip_indices]
    assert np.allclose(subtree.compute_depths()[: len(tip_indices)], expected_depths)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_reroot_older_format(name, tmp_path):
    shutil.unpack_archive(FIXTURES / f"{name}.zip", tmp_path)
    original = load_run(tmp_path / name)
    outgroup = original.language_ids[0]
    tree(original, outgroup, formats=())
    rerooted = load_run(original.path)
    assert set(original.trees) <= set(rerooted.trees)
    assert outgroup in get_root_child_names(rerooted)
