"""The dated tree as BEAST 2, FigTree and ape read it."""

import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import newick
import numpy as np
import pytest
from scipy.linalg import expm
from simulation import simulate_dated_family, write_tsv
from support.dates import write_ages
from support.files import read_rows

from cldfbench_dualcwe import cognates, date, load_run, train, tree
from cldfbench_dualcwe.phylo.characters import UNKNOWN

FIGTREE_JAR = Path("/usr/share/java/figtree.jar")


@pytest.fixture(scope="module")
def dated_run(tmp_path_factory):
    """Six languages with gaps, none of them living, and every kind of calibration."""
    directory = tmp_path_factory.mktemp("dated")
    simulation = simulate_dated_family(1, language_count=6, root_age=3000, concept_count=50)
    rows = [row for row in simulation.rows if row.concept % 20 != int(row.language[1]) // 2]
    run = train(write_tsv(rows, directory / "words.tsv"), directory / "run", replicates=20)
    root = run.newick_node()
    run = tree(run, root.descendants[0].get_leaf_names(), formats=[]).run
    ancestor, descendant = next(
        names for node in root.walk() if len(names := node.get_leaf_names()) == 2
    )
    others = [name for name in run.language_ids if name != ancestor]
    calibrations = [
        [",".join(run.language_ids), 3000, 3000],
        [ancestor, 600, 700, "", descendant],
        [others[0], 300, 400],
        *([name, 200, 200] for name in others[1:]),
    ]
    date(run, write_ages(directory, calibrations))
    cognates(run, align=False)
    return load_run(run.path)


def compute_covarion_log_likelihood(root, run):
    """Prune each concept by itself, with the initial parameters of the XML and the logged rates."""
    frequencies = np.array([0.8, 0.2, 0.8, 0.2]) / 2
    changes = np.kron(np.diag([0.5, 1]), [[-0.2, 0.2], [0.8, -0.8]])
    switches = 0.5 * np.kron([[-1, 1], [1, -1]], np.eye(2))
    generator = (changes + switches) / -(frequencies @ np.diag(changes))
    characters = run.build_characters()
    matrix = characters.to_matrix()
    tip_partials = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 1]])

    def compute_partials(node, states):
        if node.is_leaf:
            return tip_partials[states[run.language_ids.index(node.name)]]
        partials = 1
        for child in node.descendants:
            transitions = expm(generator * child.length * float(child.properties["rate"]))
            partials = partials * (compute_partials(child, states) @ transitions.T)
        return partials

    probabilities = compute_partials(root, matrix) @ frequencies
    absence_probabilities = compute_partials(root, UNKNOWN * (matrix == UNKNOWN)) @ frequencies
    return np.log(probabilities / (1 - absence_probabilities)).sum()


def test_beast_runs_exported_analysis(dated_run, tmp_path):
    if not (program := shutil.which("beast2-mcmc")):
        pytest.skip("needs Debian's BEAST 2")
    xml = (dated_run.path / "nexus" / "beast.xml").read_text("utf-8")
    assert 1 < xml.count("<data ") < 10
    (tmp_path / "beast.xml").write_text(re.sub(r'chainLength="\d+"', 'chainLength="3000"', xml))
    subprocess.run([program, "-seed", "1", "beast.xml"], cwd=tmp_path, check=True)

    log_lines = (tmp_path / "beast.log").read_text().splitlines()
    (tmp_path / "trace.tsv").write_text("\n".join(line for line in log_lines if line[0] != "#"))
    trace = read_rows(tmp_path / "trace.tsv", "\t")
    assert trace[-1]["Sample"] == "3000"
    assert float(trace[-1]["total.posterior"]) > float(trace[0]["total.posterior"])
    for row in trace:  # the youngest language is 200 years old
        assert float(row["tree.dated.height"]) == pytest.approx(2800, abs=0.6)

    trees_text = (tmp_path / "beast.trees").read_text()
    [start] = newick.loads(re.search(r"tree STATE_0 = (.*)", trees_text)[1])
    start.rename(**dict(re.findall(r"(\d) (L\d)", trees_text)))
    expected_root = dated_run.newick_node("dated")
    assert {
        frozenset(node.get_leaf_names()): node.length for node in start.walk()
    } == pytest.approx(
        {frozenset(node.get_leaf_names()): node.length for node in expected_root.walk()}, abs=0.01
    )
    assert float(trace[0]["total.likelihood"]) == pytest.approx(
        compute_covarion_log_likelihood(start, dated_run), abs=0.01
    )


def test_figtree_draws_intervals_on_time_axis(dated_run, tmp_path):
    if not FIGTREE_JAR.exists():
        pytest.skip("needs Debian's FigTree")
    java = ["java", "-Djava.awt.headless=true", f"-Djava.util.prefs.userRoot={tmp_path}"]
    paths = [dated_run.path / "nexus" / "dated.nex", tmp_path / "tree.svg"]
    subprocess.run([*java, "-jar", FIGTREE_JAR, "-graphic", "SVG", *paths], check=True)
    svg = ElementTree.parse(tmp_path / "tree.svg").getroot()
    axis = next(group for group in svg.iterfind(".//{*}g") if group.find("{*}line") is not None)
    ticks = [
        (float(line.get("x1")), -float(label.text))
        for line, label in pairwise(axis)
        if label.tag.endswith("text")
    ]
    to_age = np.polynomial.Polynomial.fit(*np.array(ticks).T, 1)
    bars = [
        to_age(np.array(re.findall(r"[ML](\S+)", group[0].get("d")), float))
        for group in svg.iterfind(".//{*}g")
        if "fill-opacity:0.5" in group.get("style", "")
    ]
    drawn = np.array(sorted([bar.min(), bar.max()] for bar in bars if np.ptp(bar) > 1))
    rows = read_rows(dated_run.path / "cldf" / "ages.csv")[1:]  # the root's age is exact
    expected = sorted([int(row["Min_Age"]), int(row["Max_Age"])] for row in rows)
    assert drawn == pytest.approx(np.array(expected), abs=1)


def test_ape_reads_dated_tree(ape, dated_run):
    script = "cat(max(ape::node.depth.edgelength(ape::read.nexus(commandArgs(TRUE)))))"
    path = dated_run.path / "nexus" / "dated.nex"
    output = subprocess.check_output(["Rscript", "-e", script, path], text=True)
    assert float(output) == pytest.approx(2800)
