"""The three-way decision, its links and --family-column, in all commands that use them."""

import random

import pycldf
import pytest
from simulation import simulate_families, write_cldf, write_tsv
from support.files import read_rows
from support.simulated_runs import train_on_rows

from cldfbench_dualcwe import Selection, UserError, add, identify, load_run, relate, train
from cldfbench_dualcwe.encoder.pretrained import load_retention_rates
from cldfbench_dualcwe.export.findings import summarize_findings

CONCEPT_COUNT = 150
STABLE_CONCEPT_COUNT = 40
A_LANGUAGES = ["A0", "A1", "A2", "A3"]
B_LANGUAGES = ["B0", "B1", "B2", "B3"]
C_LANGUAGES = ["C0", "C1", "C2", "C3"]


def simulate_contact(seed, *, stable_loan_rate, other_loan_rate):
    """Simulate the families A, B and C on real concepts. All of B has the same loans from A0."""
    rate_by_id = load_retention_rates()
    concepticon_ids = [*sorted(rate_by_id, key=rate_by_id.get, reverse=True), *range(9000, 9200)]
    rows = simulate_families(seed, family_count=3, family_size=4, concept_count=CONCEPT_COUNT).rows
    rng = random.Random(seed)
    loans = {
        row.concept: row.segments
        for row in rows
        if row.language == "A0"
        and rng.random()
        < (stable_loan_rate if row.concept < STABLE_CONCEPT_COUNT else other_loan_rate)
    }
    return [
        row._replace(
            concept=int(concepticon_ids[row.concept]) - 1,
            segments=loans.get(row.concept, row.segments) if "B" in row.language else row.segments,
        )
        for row in rows
    ]


def sort_pairs(pairs):
    return sorted(map(sorted, pairs))


@pytest.fixture(scope="module")
def contact_rows():
    return simulate_contact(1, stable_loan_rate=0.08, other_loan_rate=0.4)


@pytest.fixture(scope="module")
def contact_run(contact_rows, tmp_path_factory):
    directory = tmp_path_factory.mktemp("contact")
    return train(write_cldf(contact_rows, directory / "toy"), directory / "run", replicates=0)


def test_contact_gives_link_and_no_family(contact_run):
    run = load_run(contact_run.path)
    assert sorted(run.groups) == [A_LANGUAGES, B_LANGUAGES, C_LANGUAGES]
    assert sort_pairs(run.links) == [[A_LANGUAGES, B_LANGUAGES]]
    [row] = read_rows(run.path / "cldf" / "links.csv")
    assert sorted(row[key][0] for key in ("Language_ID", "Other_Language_ID")) == ["A", "B"]
    assert pycldf.Dataset.from_metadata(run.path / "cldf/cldf-metadata.json").validate()
    findings = " ".join(summarize_findings(run))
    assert "by descent or by contact: group" in findings
    assert "differ from the input" not in findings


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("A0", "A3", "related"), ("A", "B", "similar"), ("A0", "B0", "similar"), ("B", "C", "chance")],
)
def test_relate_agrees_with_train(first, second, expected, contact_run):
    relation = relate(contact_run, first, second)
    assert relation.decision == expected
    assert (relation.pattern == "inheritance") == (expected == "related")


def test_identify_and_add_agree_with_train(contact_rows, tmp_path):
    base_rows = [row for row in contact_rows if row.language in ("A0", "A1", "A2", *C_LANGUAGES)]
    base_run = train_on_rows(base_rows, tmp_path, replicates=0)
    new_rows = [row for row in contact_rows if row.language in ("A3", "B0")]
    path = write_tsv(new_rows, tmp_path / "new.tsv")
    decisions = [item.relatives[0].decision for item in identify(base_run, path).languages]
    assert decisions == ["related", "similar"]
    run = add(base_run, path, tmp_path / "added")
    assert sort_pairs(run.links) == [[["A0", "A1", "A2", "new-A3"], ["new-B0"]]]


def test_similarity_in_stable_concepts_gives_family(tmp_path):
    rows = simulate_contact(2, stable_loan_rate=0.4, other_loan_rate=0.08)
    run = train(write_cldf(rows, tmp_path / "toy"), tmp_path / "run", replicates=0)
    assert run.groups == [A_LANGUAGES + B_LANGUAGES, C_LANGUAGES]
    assert any("Joined: A + B." in finding for finding in summarize_findings(run))


@pytest.mark.parametrize("seed", range(3, 7))
def test_no_link_without_contact(seed, tmp_path):
    rows = simulate_contact(seed, stable_loan_rate=0, other_loan_rate=0)
    run = train_on_rows(rows, tmp_path, replicates=0)
    assert len(run.groups) == 3
    assert not run.links
    assert not (run.path / "cldf" / "links.csv").exists()


@pytest.mark.parametrize("retrain", [False, True])
def test_family_column_divides_and_joins(retrain, contact_rows, tmp_path):
    """The user takes A and B for one family, and C for two. C1 has no value."""
    families = dict.fromkeys(A_LANGUAGES + B_LANGUAGES, "AB")
    families |= {"C0": "X", "C1": "", "C2": "Y", "C3": "Z"}
    metadata = {language: {"Family": family} for language, family in families.items()}
    rows = [row for row in contact_rows if row.language != "C3"]
    dataset = write_cldf(rows, tmp_path / "toy", metadata)
    run = train(dataset, tmp_path / "run", recipe="ldn", family_column="family", replicates=0)
    assert run.groups == [A_LANGUAGES + B_LANGUAGES, ["C0", "C1"], ["C2"]]
    assert run.links == [(["C0", "C1"], ["C2"])]
    assert relate(run, "C0", "C2").decision == "similar"
    assert relate(run, "A0,A1", "B0,B1").decision == "related"

    new_rows = [row for row in contact_rows if row.language == "C3"]
    addition = write_cldf(new_rows, tmp_path / "new", metadata)
    added = add(run.path, addition, tmp_path / "added", retrain=retrain)
    assert sorted(map(len, added.groups)) == [1, 1, 2, 8]
    assert len(added.links) == 3


def test_unknown_family_column_is_refused(dataset, tmp_path):
    with pytest.raises(UserError, match=r"'Clan'.*columns are Family"):
        train(dataset, tmp_path / "run", family_column="Clan")
    assert not (tmp_path / "run").exists()


def test_contact_area_has_its_three_families(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "seabor", tmp_path / "run", replicates=0)
    families = {language.id: language.family for language in run.wordlist.languages}
    assert [len({families[item] for item in group}) for group in run.groups] == [1, 1, 1]
    assert len(run.links) == 3


def test_small_deep_branch_stays_in_its_family(data_directory, tmp_path):
    dataset = data_directory / "datasets" / "iecor"
    rows = read_rows(dataset / "cldf" / "languages.csv")
    selection = Selection(languages=[row["ID"] for row in rows if row["historical"] == "false"])
    run = train(dataset, tmp_path / "run", selection=selection, replicates=0)
    assert len(run.groups) == 1
    assert relate(run, "Celtic", "Indo-European").decision == "related"
