"""Tree files with difficult labels, as commonnexus, ape, FigTree and `compare` read them."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commonnexus import Nexus
from simulation import write_cldf

from cldfbench_dualcwe import cognates, compare, train, tree
from cldfbench_dualcwe.wordlist.labels import (
    create_newick_names,
    create_nexus_ids,
    create_nexus_names,
)
from cldfbench_dualcwe.wordlist.model import Language

NAMES = ["O'odham; [old]", "Greek, Ancient (B)", "Twin", "twin", "1e5", "Ñandéva", "a: b", "Lect"]
FIGTREE_JAR = Path("/usr/share/java/figtree.jar")


@pytest.fixture(scope="module")
def numeric_id_run(simulation, tmp_path_factory):
    """One family with numeric IDs, and names with characters that Newick and NEXUS reserve."""
    directory = tmp_path_factory.mktemp("numeric-ids")
    rows = [
        row._replace(language=str(8 - int(row.language[1])))
        for row in simulation.rows
        if row.language.startswith("A")
    ]
    metadata = {
        str(number): {"Name": name, "Family": "A", "Glottocode": f"abcd123{number}"}
        for number, name in enumerate(NAMES, 1)
    }
    run = train(write_cldf(rows, directory / "toy", metadata), directory / "run", recipe="ldn")
    cognates(run, align=False)
    return tree(run, formats=()).run


def get_support_percentages(run):
    return sorted(round(100 * support) for support in run.tree.support if support >= 0)


def test_nexus_labels_non_numeric(numeric_id_run):
    run_directory = numeric_id_run.path
    taxa = {}
    for path in [*(run_directory / "nexus").glob("*.nex"), run_directory / "print" / "tree.nex"]:
        # The data type RESTRICTION is specific to MrBayes.
        nexus = Nexus(path.read_text("utf-8").replace("RESTRICTION", "STANDARD"))
        nexus.validate()
        taxa[f"{path.parent.name}/{path.stem}"] = list(map(str, nexus.taxa))
        if nexus.TREES:  # a support value must not be translated as a taxon number
            root = nexus.TREES.translate(nexus.TREES.TREE)
            assert all(float(node.name or 0) <= 100 for node in root.walk() if not node.is_leaf)
    assert taxa["nexus/tree"][:2] == ["O_odham_old_1", "Greek_Ancient_B_2"]
    for name in ("trees", "distances", "cognate-tree", "characters", "mrbayes"):
        assert taxa[f"nexus/{name}"] == taxa["nexus/tree"]
    assert taxa["print/tree"] == taxa["nexus/tree-with-names"]
    assert taxa["print/tree"][:5] == ["O’odham, (old)", NAMES[1], "Twin (3)", "twin (4)", "1e5 (5)"]


@pytest.mark.parametrize(
    "create_labels", [create_nexus_ids, create_nexus_names, create_newick_names]
)
def test_labels_distinct_and_non_numeric(create_labels):
    language_ids = ["1", "2", "3", "a_1", "5", "6", "7", "8d"]
    names = ["a", "a", "a (1)", "a_1", "", "()", "1", "a,"]
    labels = create_labels(
        [Language(language_id, name, "", "") for language_id, name in zip(language_ids, names)]
    )
    assert len(set(labels)) == 8
    assert all(labels)
    assert not any(label.isdigit() for label in labels)


def test_ape_reads_names_and_support(ape, numeric_id_run):
    script = (
        'library(ape); for (t in list(read.tree("print/tree.nwk"), read.nexus("print/tree.nex"), '
        'read.nexus("nexus/tree.nex"), read.nexus("nexus/trees.nex")[[2]])) '
        'cat(sum(grepl("odham|Greek|win", unique(t$tip.label))), '
        'sort(as.numeric(t$node.label)), "\\n")'
    )
    output = subprocess.check_output(["Rscript", "-e", script], cwd=numeric_id_run.path, text=True)
    rows = [list(map(int, line.split())) for line in output.splitlines()]
    assert rows == [[4, *get_support_percentages(numeric_id_run)]] * 4


def test_figtree_renders_names_and_support(numeric_id_run, tmp_path):
    if not FIGTREE_JAR.exists():
        pytest.skip("needs Debian's FigTree")
    java = ["java", "-Djava.awt.headless=true", f"-Djava.util.prefs.userRoot={tmp_path}"]
    tree_path = numeric_id_run.path / "print" / "tree.nex"
    svg_path = tmp_path / "tree.svg"
    subprocess.run([*java, "-jar", FIGTREE_JAR, "-graphic", "SVG", tree_path, svg_path], check=True)
    texts = [text.strip() for text in ElementTree.parse(svg_path).getroot().itertext()]
    numbers = sorted(int(text) for text in texts if text.isdigit())
    assert numbers == get_support_percentages(numeric_id_run)
    assert {"Greek, Ancient (B)", "Twin (3)", "a: b"} <= set(texts)


def test_compare_matches_exported_trees_to_run(numeric_id_run):
    names = ("print/tree.nwk", "print/tree.nex", "nexus/tree.nex")
    tree_paths = [numeric_id_run.path / name for name in names]
    run_scores, *_ = compare([numeric_id_run, *tree_paths], save=False).values()
    assert len(run_scores.not_in) == 3
    for unique in run_scores.not_in.values():
        assert unique.common_languages == 8
        assert unique.branches == []


def test_compare_maps_nexus_labels_to_glottocodes(numeric_id_run, tmp_path):
    reference = tmp_path / "reference.nwk"
    reference.write_text("((abcd1231,abcd1232),(abcd1233,abcd1234));")
    language_table = numeric_id_run.path / "cldf" / "languages.csv"
    [scores] = compare([numeric_id_run.path / "nexus/tree.nex"], reference, language_table).values()
    assert scores.tips == 4
