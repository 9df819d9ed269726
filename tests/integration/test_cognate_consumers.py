"""External programs read the exported cognate sets, alignments and characters."""

import os
import shutil
import subprocess
import threading
from dataclasses import replace
from http.server import HTTPServer
from pathlib import Path

import lingpy
import numpy as np
import pytest
from lingrex.copar import CoPaR
from lingrex.util import add_structure
from support.lingpy_wordlists import read_wordlist_rows
from support.paths import FIXTURES, GERMANIC
from support.trees import get_splits
lazy from edictor.server import Handler

from cldfbench_dualcwe import cognates, to_lingpy, train
from cldfbench_dualcwe.export.characters import write_character_matrices
from cldfbench_dualcwe.export.lingpy_cells import parse_column
from cldfbench_dualcwe.phylo.characters import BinaryCharacters
from cldfbench_dualcwe.phylo.newick import parse_newick
from cldfbench_dualcwe.phylo.tree_files import read_trees
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.util.string_column import StringColumn
from cldfbench_dualcwe.wordlist.labels import map_labels_to_ids
from cldfbench_dualcwe.wordlist.model import Language

BEAST_DIRECTORY = Path("/usr/share/beast2-mcmc")


@pytest.fixture(scope="module")
def cognate_run_directory(run, tmp_path_factory):
    directory = shutil.copytree(run.path, tmp_path_factory.mktemp("cognates") / "run")
    cognates(directory)
    return directory


@pytest.fixture
def germanic_run(tmp_path):
    run = train(GERMANIC, tmp_path / "run")
    cognates(run)
    return run


@pytest.fixture
def edictor_url(germanic_run, monkeypatch):
    """The URL of a local EDICTOR server that serves the run's lingpy/ directory."""
    monkeypatch.chdir(germanic_run.path / "lingpy")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def edictor_page(browser, edictor_url):
    """A browser page that can reach only the EDICTOR server."""
    page = browser.new_page()
    page.route(lambda url: not url.startswith(edictor_url), lambda route: route.abort())
    yield page
    page.close()


def parse_splits(newick_text, language_ids):
    [(tree, labels)] = parse_newick(newick_text)
    nodes = np.array([labels.index(language_id) for language_id in language_ids])
    return get_splits(tree.prune_to_nodes(nodes))


@pytest.mark.parametrize("file_name", ["characters.phy", "characters.nex"])
def test_iqtree_recovers_simulated_tree(
    cognate_run_directory, run, simulation, tmp_path, file_name
):
    if not (program := shutil.which("iqtree2")):
        pytest.skip("needs iqtree2")
    matrix_path = cognate_run_directory / "nexus" / file_name
    options = ["-st", "BIN", "-m", "GTR2+FO", "-fast", "-seed", "1", "-quiet"]
    subprocess.run([program, "-s", matrix_path, *options, "-pre", tmp_path / "search"], check=True)
    expected = parse_splits(simulation.newick, run.language_ids)
    actual = parse_splits((tmp_path / "search.treefile").read_text(), run.language_ids)
    assert len(expected & actual) >= 18


def test_mrbayes_runs_chain(cognate_run_directory, tmp_path):
    if not (program := shutil.which("mb")):
        pytest.skip("needs MrBayes")
    shutil.copy(cognate_run_directory / "nexus" / "mrbayes.nex", tmp_path)
    commands = "set autoclose=yes\nexecute mrbayes.nex\nmcmc ngen=200 nruns=1 nchains=1\nquit\n"
    output = subprocess.check_output([program], input=commands, cwd=tmp_path, text=True)
    assert "Enabling Coding Noabsencesites" in output
    assert "Error" not in output
    assert "tree gen.0" in (tmp_path / "mrbayes.nex.t").read_text()


def test_mrbayes_accepts_non_ascii_ids(tmp_path):
    if not (program := shutil.which("mb")):
        pytest.skip("needs MrBayes")
    ids = ["Māori", "Maori", "maori", "русский", "汉语", "１", "Kâte-é", "x" * 120]
    languages = tuple(Language(id=name, name=name, input="toy", dataset="toy") for name in ids)
    wordlist = replace(read_dataset(GERMANIC), languages=languages)
    characters = BinaryCharacters.from_observations(
        np.arange(8), np.zeros(8, int), np.arange(8) % 3 + 1, shape=wordlist.shape
    )
    write_character_matrices(tmp_path, wordlist, characters)
    commands = "set autoclose=yes\nexecute mrbayes.nex\nmcmc ngen=100 nruns=1 nchains=1\nquit\n"
    subprocess.run(
        [program], input=commands.encode(), cwd=tmp_path, capture_output=True, check=True
    )
    tip_labels = read_trees(tmp_path / "mrbayes.nex.t")[0].tip_labels
    assert sorted(map(map_labels_to_ids(languages).get, tip_labels)) == sorted(ids)


def test_beast_runs_chain(tmp_path):
    if not (program := shutil.which("beast2-mcmc")):
        pytest.skip("needs Debian's BEAST 2")
    run = train(GERMANIC, tmp_path / "run")
    cognates(run, ascertainment=True)
    import_command = [
        "java",
        "-cp",
        f"{BEAST_DIRECTORY}/*",
        FIXTURES / "beast" / "ReadNexus.java",
        run.path / "nexus" / "characters.nex",
        BEAST_DIRECTORY / "version.xml",
    ]
    alignment_xml = subprocess.check_output(import_command, text=True).splitlines()[-1]
    assert f"<!-- {len(run.wordlist.concepts)} sets" in alignment_xml
    assert alignment_xml.count("<sequence") == 7

    template = (FIXTURES / "beast" / "chain.xml").read_text()
    (tmp_path / "chain.xml").write_text(template.replace("DATA", alignment_xml))
    subprocess.run([program, "-java", "chain.xml"], cwd=tmp_path, check=True)
    step, log_likelihood = (tmp_path / "chain.log").read_text().splitlines()[-1].split()
    assert step == "2000"
    assert -2000 < float(log_likelihood) < 0


def test_lingrex_clusters_exported_alignments(cognate_run_directory):
    path = str(cognate_run_directory / "lingpy" / "wordlist.tsv")
    alignments = lingpy.Alignments(path, ref="cogid", transcription="form")
    assert len(alignments.msa["cogid"]) > 300
    add_structure(alignments, model="cv", ref="cogid")
    patterns = CoPaR(alignments, ref="cogid", structure="structure", transcription="form")
    patterns.get_sites()
    patterns.cluster_sites()
    assert len(patterns.clusters) > 20


def test_to_lingpy_matches_exported_wordlist(cognate_run_directory, run):
    wordlist = to_lingpy(cognate_run_directory)
    assert sorted(wordlist.tree.taxa) == wordlist.cols == run.language_ids
    assert np.allclose(wordlist.distances, run.distances)
    expected = lingpy.Wordlist(str(cognate_run_directory / "lingpy" / "wordlist.tsv"))
    assert wordlist.columns == expected.columns
    assert len(wordlist) == len(expected)
    for row_id in expected:
        assert wordlist[row_id] == expected[row_id]
        assert list(map(type, wordlist[row_id])) == list(map(type, expected[row_id]))
    assert vars(wordlist).keys() == vars(expected).keys()
    for name in ("rows", "cols", "height", "width", "_idx", "_dict", "cogid"):
        assert getattr(wordlist, name) == getattr(expected, name), name


def test_segment_lists_match_lingpy():
    cells = ["a b", "a + b c + d", "", " - + + a", "+ a +"]
    parsed = parse_column(lingpy.basictypes.lists, StringColumn.from_strings(cells))
    for word, cell in zip(parsed, cells, strict=True):
        expected = lingpy.basictypes.lists(cell.strip())
        for actual, oracle in zip([word, *word.n], [expected, *expected.n], strict=True):
            assert (type(actual), actual, vars(actual)) == (type(oracle), oracle, vars(oracle))


def test_edictor_round_trip(edictor_page, edictor_url, germanic_run, tmp_path):
    page = edictor_page
    columns = "DOCULECT|CONCEPT|TOKENS|COGID|ALIGNMENT"
    page.goto(f"{edictor_url}/edictor.html?file=wordlist.tsv&basics={columns}")
    cell = page.locator("#L_2 td.COGID")
    assert cell.inner_text().startswith(read_wordlist_rows(germanic_run.path)[1]["COGID"])
    assert page.locator("#L_2 td.ALIGNMENT .residue").count() == 4
    if screenshot_path := os.environ.get("EDICTOR_SCREENSHOT"):
        page.screenshot(path=screenshot_path)
    cell.click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("9999")
    page.keyboard.press("Enter")
    with page.expect_response("**/download.py"):
        page.click("#save-python")

    labels = cognates(germanic_run, corrections="wordlist.tsv").found.label
    assert np.flatnonzero(labels == 9999).tolist() == [1]
    retrained = train("wordlist.tsv", tmp_path / "retrained")
    assert np.array_equal(retrained.distances, germanic_run.distances)


def test_edictor_displays_exported_patterns(edictor_page, edictor_url, germanic_run):
    page = edictor_page
    page.goto(f"{edictor_url}/edictor.html?file=wordlist.tsv")
    page.wait_for_selector("#L_2")
    page.locator("a.dropdown-toggle", has_text="Edit").first.click()
    page.click("#toggle_patterns")
    page.locator("#patterns button", has_text="SUBMIT").first.click()
    page.wait_for_function("PATS.matrix.length > 0")
    displayed_sites = page.evaluate("PATS.matrix.map(row => row[0])")

    rows = read_wordlist_rows(germanic_run.path)
    patterns_by_label = {row["COGID"]: row["PATTERNS"].split() for row in rows}
    assert len(displayed_sites) > 300
    for label, column, pattern in displayed_sites:
        assert int(patterns_by_label[label][column]) == pattern
