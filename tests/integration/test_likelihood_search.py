"""Maximum-likelihood trees with IQ-TREE: the recipe msa, and the tree of the cognate sets."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from pycldf import Dataset
from simulation import (
    convert_to_rows,
    simulate_families,
    simulate_star_phylogeny,
    write_cldf,
    write_tsv,
)
from support.files import read_rows, snapshot_directory
from support.newick import parse_sorted_tree
from support.trees import compute_path_lengths, get_splits

from cldfbench_dualcwe import (
    Selection,
    UserError,
    add,
    borrowings,
    cognates,
    get_recipe,
    identify,
    load_run,
    train,
)
from cldfbench_dualcwe.phylo import likelihood_search

requires_iqtree = pytest.mark.skipif(
    not any(map(shutil.which, likelihood_search.PROGRAM_NAMES)), reason="needs IQ-TREE"
)
FAMILY_ROWS = simulate_families(3, family_count=1, family_size=8, concept_count=60).rows
TRUE_NEWICK = "(((A0,A1),(A2,A3)),((A4,A5),(A6,A7)));"
MSA_OPTIONS = {"recipe": "msa", "replicates": 10}


def parse_splits(newick):
    return get_splits(parse_sorted_tree(newick))


def add_unit_lengths(newick):
    return newick.replace(",", ":1,").replace(")", ":1)")


def copy_language_rows(source, target):
    return [row._replace(language=target) for row in FAMILY_ROWS if row.language == source]


@pytest.fixture(scope="module")
def family_dataset(tmp_path_factory):
    return write_cldf(FAMILY_ROWS, tmp_path_factory.mktemp("data") / "family")


@pytest.fixture(scope="module")
def msa_run(family_dataset, tmp_path_factory):
    directory = tmp_path_factory.mktemp("runs")
    return train(
        family_dataset, directory / "msa", search_folder=directory / "search", **MSA_OPTIONS
    )


@pytest.fixture
def msa_run_copy(msa_run, tmp_path):
    return shutil.copytree(msa_run.path, tmp_path / "run")


@pytest.fixture
def duplicate_dataset(tmp_path):
    """A dataset with the language A8, which is a copy of A7."""
    return write_tsv(copy_language_rows("A7", "A8"), tmp_path / "new.tsv")


@requires_iqtree
def test_msa_recovers_simulated_tree(msa_run):
    assert parse_splits(msa_run.newick()) == parse_splits(TRUE_NEWICK)
    assert np.nanmean(msa_run.tree.support) > 0.7


@requires_iqtree
def test_msa_records_search_provenance(msa_run):
    assert load_run(msa_run.path).provenance == msa_run.provenance
    assert msa_run.provenance.replicate_count == 10
    assert Dataset.from_metadata(next(msa_run.path.glob("cldf/*metadata.json"))).validate()
    assert "IQ-TREE" in read_rows(msa_run.path / "cldf" / "trees.csv")[0]["Description"]


@requires_iqtree
def test_msa_encodes_alignment_columns_and_segments(tmp_path):
    synonyms = {"A": ["p a t"], "B": ["p a"], "C": ["p a t", "b a t"], "D": []}
    rows = [(language, 0, word, 1) for language, words in synonyms.items() for word in words]
    rows += [(language, 1, "i", 2) for language in synonyms]
    train(
        write_tsv(rows, tmp_path / "small.tsv"),
        tmp_path / "run",
        recipe=replace(get_recipe("msa"), hmm_steps=0),
        selection=Selection(min_concepts=1),
        replicates=0,
        search_folder=tmp_path / "search",
    )
    lines = sorted((tmp_path / "search" / "characters.phy").read_text().splitlines()[1:])
    characters = sorted(map("".join, zip(*(line.split()[1] for line in lines))))
    # The two alignments have three columns and one, with the segments p, b, a, t and i.
    column_characters = ["111?", "111?", "101?", "1111"]
    segment_characters = ["111?", "001?", "111?", "101?", "1111"]
    assert characters == sorted(column_characters + segment_characters)


@requires_iqtree
def test_msa_ignores_language_names(msa_run, tmp_path):
    names = dict(zip(sorted(msa_run.language_ids), "üöäcb321"))  # in descending order
    rows = [row._replace(language=names[row.language]) for row in FAMILY_ROWS]
    renamed = train(write_tsv(rows, tmp_path / "renamed.tsv"), tmp_path / "run", **MSA_OPTIONS)
    order = np.argsort(renamed.language_ids)[::-1]
    path_lengths = compute_path_lengths(renamed.tree)[np.ix_(order, order)]
    assert np.allclose(path_lengths, compute_path_lengths(msa_run.tree))
    assert np.array_equal(
        np.sort(renamed.tree.support), np.sort(msa_run.tree.support), equal_nan=True
    )


@requires_iqtree
def test_msa_handles_near_identical_languages(tmp_path):
    rows = [row._replace(language=language) for language in "ABCD" for row in FAMILY_ROWS[:60]]
    with pytest.raises(UserError, match="do not differ"):
        train(write_tsv(rows, tmp_path / "identical.tsv"), tmp_path / "run", **MSA_OPTIONS)
    rows.append(("A", 0, "f u f", 0))
    run = train(write_tsv(rows, tmp_path / "similar.tsv"), tmp_path / "run", **MSA_OPTIONS)
    assert np.nanmax(run.tree.support) == 0


@requires_iqtree
def test_likelihood_trees_mask_unrelated_languages(tmp_path):
    rows = simulate_families(2, family_count=6, family_size=1, concept_count=60).rows
    run = train(write_tsv(rows, tmp_path / "unrelated.tsv"), tmp_path / "run", **MSA_OPTIONS)
    assert run.tree.is_no_claim[6:].all()
    assert not (run.tree.support > 0).any()
    assert run.frequent_splits.frequencies.max() < 0.95
    cognates(run, likelihood=True, align=False)
    assert load_run(run.path).trees["cognate-tree"].tree.is_no_claim[6:].all()


@requires_iqtree
def test_commands_accept_msa_run(msa_run_copy, duplicate_dataset, tmp_path, run_cli):
    reference = tmp_path / "true.nwk"
    reference.write_text(TRUE_NEWICK.replace("A", "aaaa100"))
    assert run_cli("evaluate", msa_run_copy, "--reference", reference).status == 0
    assert run_cli("report", msa_run_copy).status == 0
    assert run_cli("cognates", msa_run_copy).status == 0
    assert run_cli("relate", msa_run_copy, "A0", "A7").status == 0
    assert load_run(msa_run_copy).evaluation.scores.gqd == 0
    assert identify(msa_run_copy, duplicate_dataset).languages[0].relatives[0].id == "A7"


@requires_iqtree
def test_add_to_msa_run_requires_retraining(msa_run_copy, duplicate_dataset, tmp_path):
    with pytest.raises(UserError, match="Use --retrain"):
        add(msa_run_copy, duplicate_dataset, tmp_path / "extended")
    extended = add(msa_run_copy, duplicate_dataset, tmp_path / "extended", retrain=True)
    expected_newick = TRUE_NEWICK.replace("A7", "(A7,new-A8)")
    assert parse_splits(extended.newick()) == parse_splits(expected_newick)


@requires_iqtree
def test_msa_infers_loan_free_tree(msa_run, msa_run_copy):
    borrowings(msa_run_copy, tree=True)  # the dataset flags a tenth of the concepts as loans
    newick = load_run(msa_run_copy).newick("loan-free-tree")
    assert parse_splits(newick) == parse_splits(TRUE_NEWICK)
    assert newick != msa_run.newick()


@requires_iqtree
def test_oversized_search_round_trip_through_script(msa_run, family_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(likelihood_search, "MAX_LANGUAGES", 7)
    search_directory = tmp_path / "run-search"
    with pytest.raises(UserError, match=r"limits are 7 languages.*run-search"):
        train(family_dataset, tmp_path / "run", **MSA_OPTIONS)
    assert list(tmp_path.iterdir()) == [search_directory]
    subprocess.run(["sh", "search.sh"], cwd=search_directory, check=True)
    snapshot = snapshot_directory(tmp_path)
    with pytest.raises(UserError, match="run-search exists"):
        train(family_dataset, tmp_path / "run", **MSA_OPTIONS)
    assert snapshot_directory(tmp_path) == snapshot

    monkeypatch.setenv("PATH", "")
    run = train(
        family_dataset, tmp_path / "run", tree=search_directory / "trees.nwk", **MSA_OPTIONS
    )
    assert run.newick() == msa_run.newick()
    assert run.provenance.replicate_count == 10
    with pytest.raises(UserError, match="was run elsewhere"):
        borrowings(run, tree=True)


@pytest.mark.parametrize(
    "newick, message",
    [
        (
            add_unit_lengths(TRUE_NEWICK.replace("A3", "B3")),
            "lacks A3 and has unknown or duplicate tips: B3",
        ),
        (add_unit_lengths(TRUE_NEWICK.replace("A3", "A3,A3")), "duplicate tips: A3"),
        (add_unit_lengths(TRUE_NEWICK + "(A0,A1,A2);"), "lacks A3"),
        (add_unit_lengths(TRUE_NEWICK).replace("A0:1", "A0:nan"), "branch lengths"),
        (TRUE_NEWICK, "no branch lengths"),
        ("((A0,", "not a Newick"),
    ],
)
def test_train_rejects_invalid_tree_file(newick, message, family_dataset, tmp_path):
    path = tmp_path / "trees.nwk"
    path.write_text(newick)
    with pytest.raises(UserError, match=message):
        train(family_dataset, tmp_path / "run", recipe="msa", tree=path)
    assert list(tmp_path.iterdir()) == [path]


def test_train_imports_single_tree_without_support(family_dataset, tmp_path):
    newick = add_unit_lengths("((A0,A1,A2,A3)99,A4,A5,(A6,A7)99);")
    path = tmp_path / "external.nwk"
    path.write_text(newick)
    run = train(family_dataset, tmp_path / "run", recipe="msa", tree=path)
    assert run.provenance.replicate_count == 0
    assert np.isnan(run.tree.support).all()
    assert parse_splits(newick) < parse_splits(run.newick())


@pytest.mark.parametrize(
    "command, options, message",
    [
        ("train", ["--recipe", "msa"], "apt install iqtree"),
        ("cognates", ["--likelihood"], "apt install iqtree"),
        ("train", ["--tree", "x.nwk"], "need the recipe msa"),
        ("cognates", ["--search-folder", "x"], "need --likelihood"),
        ("train", ["--recipe", "msa", "--tree", "x.nwk", "--seeds", 2], "for one seed"),
    ],
)
def test_cli_validates_search_before_reading_input(
    command, options, message, tmp_path, monkeypatch, run_cli
):
    monkeypatch.setenv("PATH", "")
    result = run_cli(command, tmp_path / "missing", *options)
    assert result.status == 1
    assert message in result.stderr


def test_train_reports_iqtree_error(family_dataset, tmp_path, monkeypatch):
    program = tmp_path / "iqtree2"
    program.write_text("#!/bin/sh\necho 'ERROR: No memory' >&2\nexit 2\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"IQ-TREE failed \(No memory\)"):
        train(family_dataset, tmp_path / "run", **MSA_OPTIONS)
    assert list(tmp_path.iterdir()) == [program]


@requires_iqtree
def test_cognates_infers_likelihood_tree(tmp_path):
    unannotated_rows = [row._replace(cognate_set=0) for row in copy_language_rows("A0", "A8")]
    dataset = write_tsv(unannotated_rows + FAMILY_ROWS, tmp_path / "annotated.tsv")
    path = train(dataset, tmp_path / "run", recipe="ldn", replicates=10).path
    with pytest.raises(UserError, match="must not contain or be inside"):
        cognates(path, likelihood=True, search_folder=path / "search")

    search_directory = tmp_path / "search"
    cognates(path, expert=True, likelihood=True, ascertainment=True, search_folder=search_directory)
    run = load_run(path)
    assert parse_splits(run.newick("cognate-tree")) == parse_splits(TRUE_NEWICK)
    assert "IQ-TREE" in run.cognates.tree_search.describe()
    assert run.cognates.tree_replicate_count == 10
    set_count = len({row.cognate_set for row in FAMILY_ROWS})
    assert (search_directory / "characters.phy").read_text().startswith(f"8 {set_count}\n")

    cognates(path, expert=True, likelihood=True, tree=search_directory / "best.treefile")
    assert parse_splits(load_run(path).newick("cognate-tree")) == parse_splits(TRUE_NEWICK)
    assert not cognates(path, expert=True).found.tree_search


@pytest.mark.parametrize("recipe", ["phmm", pytest.param("msa", marks=requires_iqtree)])
def test_star_phylogeny_has_low_support(recipe, tmp_path):
    simulation = simulate_star_phylogeny(
        0, language_count=8, concept_count=150, replacement_probability=0.4
    )
    dataset = write_tsv(convert_to_rows(simulation.words), tmp_path / "star.tsv")
    run = train(dataset, tmp_path / "run", recipe=recipe, replicates=20)
    assert np.nanmax(run.tree.support) < 0.9
