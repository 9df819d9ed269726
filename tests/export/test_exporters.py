"""The exported files, as pycldf, cldfviz, LingPy, commonnexus and ape read them."""

import subprocess
import sys

import lingpy
import newick
import numpy as np
import pytest
from commonnexus import Nexus
from lingpy.read.phylip import read_dst
from pycldf.trees import TreeTable
from support.exports import (
    SPECIAL_CONCEPT_NAME,
    SPECIAL_LANGUAGE_NAMES,
    is_valid_cldf,
    open_cldf,
    train_with_special_names,
)
from support.files import read_rows

from cldfbench_dualcwe import load_run, train
from cldfbench_dualcwe.export import delimited, exporters
from cldfbench_dualcwe.export.cldf import distances as cldf_distances

ROUNDING_TOLERANCE = 6e-6


@pytest.fixture(scope="module")
def special_run(simulation, tmp_path_factory):
    return train_with_special_names(simulation, tmp_path_factory.mktemp("special"))


def test_cldf_passes_validation(run, special_run):
    for directory in (run.path, special_run.path):
        metadata = directory / "cldf" / "cldf-metadata.json"
        command = [sys.executable, "-m", "pycldf", "validate", metadata]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0
        assert result.stdout + result.stderr == ""


def test_cldf_preserves_names(special_run):
    dataset = open_cldf(special_run.path)
    assert sorted(row["Name"] for row in dataset["LanguageTable"]) == sorted(SPECIAL_LANGUAGE_NAMES)
    assert SPECIAL_CONCEPT_NAME in [row["Name"] for row in dataset["ParameterTable"]]
    main_tree = next(iter(TreeTable(dataset))).newick()
    assert sorted(main_tree.get_leaf_names()) == sorted(special_run.language_ids)


def test_cldf_distances_match_matrix(special_run):
    get_index = special_run.language_ids.index
    rows = list(open_cldf(special_run.path)["distances.csv"])
    assert len(rows) == 28
    for row in rows:
        pair = get_index(row["Language_ID"]), get_index(row["Other_Language_ID"])
        expected = special_run.distances[pair]
        assert float(row["Distance"]) == pytest.approx(expected, abs=ROUNDING_TOLERANCE)
        assert row["Shared_Concepts"] == 120


def test_tables_escape_formulas(special_run):
    tables = [read_rows(path) for path in (special_run.path / "cldf").glob("*.csv")]
    tables.append(read_rows(special_run.path / "lingpy" / "wordlist.tsv", "\t"))
    cells = [cell for table in tables for row in table for cell in row.values()]
    assert " =1+1" in cells
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []


def test_cldfviz_draws_tree(run, tmp_path):
    metadata = run.path / "cldf" / "cldf-metadata.json"
    figure_path = tmp_path / "tree.svg"
    options = ["--tree-dataset", metadata, "--tree-id", "tree", "--output", figure_path]
    subprocess.run([sys.executable, "-m", "cldfbench", "cldfviz.tree", *options], check=True)
    svg = figure_path.read_text("utf-8")
    for language_id in run.language_ids:
        assert language_id in svg


def test_lingpy_reads_wordlist(special_run):
    wordlist = lingpy.LexStat(str(special_run.path / "lingpy" / "wordlist.tsv"))
    assert len(set(special_run.language_ids)) == 8
    assert sorted(wordlist.cols) == sorted(special_run.language_ids)
    assert len(wordlist) == 960
    assert SPECIAL_CONCEPT_NAME in wordlist.rows
    assert str(wordlist[1, "tokens"]) == "a b + c"


def test_lingpy_reads_distances(special_run):
    taxa, matrix = read_dst(str(special_run.path / "lingpy" / "distances.dst"), taxlen=0)
    assert taxa == special_run.language_ids
    assert np.allclose(matrix, special_run.distances, atol=ROUNDING_TOLERANCE)


def test_lingpy_reads_tree(special_run):
    tree = lingpy.Tree(str(special_run.path / "lingpy" / "tree.nwk"))
    assert sorted(tree.taxa) == sorted(special_run.language_ids)


def test_commonnexus_reads_distances_and_trees(special_run):
    directory = special_run.path / "nexus"
    expected_taxa = ["Language_100" if key == "100" else key for key in special_run.language_ids]
    matrix = Nexus.from_file(directory / "distances.nex").DISTANCES.get_matrix()
    assert list(matrix) == expected_taxa
    values = [[float(value) for value in row.values()] for row in matrix.values()]
    assert np.allclose(values, special_run.distances, atol=ROUNDING_TOLERANCE)

    tree_block = Nexus.from_file(directory / "tree.nex").TREES
    tips = tree_block.translate(tree_block.TREE).get_leaves()
    assert sorted(tip.unquoted_name for tip in tips) == sorted(expected_taxa)
    all_trees = Nexus.from_file(directory / "trees.nex").TREES.trees
    assert [tree.name for tree in all_trees] == ["dualcwe", "ultrametric"]


def test_ape_reads_all_trees(ape, dataset, tmp_path):
    run = train(dataset, tmp_path / "run", recipe="ldn", upgma=True, seeds=2)
    script = (
        'library(ape); trees <- read.nexus("trees.nex");'
        "is_ultrametric <- sapply(trees, is.ultrametric, tol = 1e-4);"
        "cat(paste(names(trees), is_ultrametric, sapply(trees, is.rooted)), sep = ';')"
    )
    stdout = subprocess.check_output(["Rscript", "-e", script], cwd=run.path / "nexus", text=True)
    assert stdout.split(";")[:4] == [
        "dualcwe FALSE TRUE",
        "ultrametric TRUE TRUE",
        "upgma TRUE TRUE",
        "consensus FALSE TRUE",
    ]


def test_newick_package_round_trips_trees(run):
    for tree_id in run.trees:
        text = run.newick(tree_id)
        root = run.newick_node(tree_id)
        assert root.newick + ";" == text
        assert newick.dumps(newick.loads(text)) == text
        assert "100" in {node.properties.get("support") for node in root.walk()}


def test_large_run_zips_tables_and_limits_pairs(dataset, tmp_path, monkeypatch, run_cli):
    monkeypatch.setattr(exporters, "MAX_LANGUAGES_WITH_ALL_PAIRS", 10)
    monkeypatch.setattr(cldf_distances, "NEAREST_NEIGHBOR_COUNT", 2)
    monkeypatch.setattr(delimited, "MAX_UNZIPPED_ROWS", 100)
    run = train(dataset, tmp_path / "run", recipe="ldn")
    assert (run.path / "cldf" / "forms.csv.zip").exists()
    assert is_valid_cldf(run.path)
    pairs = [
        frozenset([row["Language_ID"], row["Other_Language_ID"]])
        for row in open_cldf(run.path)["distances.csv"]
    ]
    expected_pairs = {
        frozenset([language_id, neighbor_id])
        for language_id in run.language_ids
        for neighbor_id, _ in run.nearest_languages(language_id, 2)
    }
    assert set(pairs) == expected_pairs
    assert len(pairs) == len(expected_pairs)
    assert np.array_equal(load_run(run.path).distances, run.distances)
    assert list(run.path.glob("*/distances.[dn]*")) == []

    assert run_cli("distances", run.path).status == 0
    assert is_valid_cldf(run.path)
    assert len(list(open_cldf(run.path)["distances.csv"])) == 24 * 23 // 2
    _, matrix = read_dst(str(run.path / "lingpy" / "distances.dst"), taxlen=0)
    assert np.allclose(matrix, run.distances, atol=1e-5)
