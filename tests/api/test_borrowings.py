"""Loan detection with and without contact, and the tree without loans."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pycldf
import pytest
from numpy.typing import NDArray
from simulation import (
    SOUND_SHIFTS,
    WordRow,
    generate_word,
    simulate_families,
    simulate_random_family,
    write_tsv,
)
from support.files import read_rows
from support.paths import GERMANIC, SHARED

from cldfbench_dualcwe import Run, Selection, UserError, borrowings, cognates, load_run, train
from cldfbench_dualcwe.config.pipeline import PIPELINE_PARAMETERS


class ContactRun(NamedTuple):
    run: Run
    is_true_loan: NDArray[np.bool_]  # by form


def open_cldf(run_directory):
    return pycldf.Dataset.from_metadata(run_directory / "cldf" / "cldf-metadata.json")


def simulate_deep_family(seed, *, branch_names="ABCD", replacement=0.6, shift_count=5):
    """Simulate distantly related branches of three languages each."""
    rng = random.Random(seed)

    def evolve_words(words, *, replacement_probability, shift_count):
        shifts = dict(shift.split() for shift in rng.sample(SOUND_SHIFTS, shift_count))
        return [
            generate_word(rng)
            if rng.random() < replacement_probability
            else [shifts.get(segment, segment) for segment in word]
            for word in words
        ]

    proto_words = [generate_word(rng) for _ in range(200)]
    branches = {
        name: evolve_words(
            proto_words, replacement_probability=replacement, shift_count=shift_count
        )
        for name in branch_names
    }
    return [
        WordRow(f"{name}{index}", concept, " ".join(word), cognate_set=0)
        for name, words in branches.items()
        for index in range(3)
        for concept, word in enumerate(
            evolve_words(words, replacement_probability=0.12, shift_count=1)
        )
    ]


def get_donor_words(rows, donor, first_concept):
    return {
        row.concept: row.segments
        for row in rows
        if row.language == donor and row.concept >= first_concept
    }


def train_with_loans(rows, directory, *, donor, recipients, first_concept):
    """Train on `rows` after `recipients` borrow the donor's words from `first_concept` on."""
    donor_words = get_donor_words(rows, donor, first_concept)
    is_loan = [
        row.language in recipients and donor_words.get(row.concept, row.segments) != row.segments
        for row in rows
    ]
    rows = [
        row._replace(segments=donor_words[row.concept]) if is_borrowed else row
        for row, is_borrowed in zip(rows, is_loan)
    ]
    run = train(write_tsv(rows, directory / "words.tsv"), directory / "run")
    return ContactRun(run=run, is_true_loan=np.array(is_loan))


@pytest.fixture(scope="module")
def contact(simulation, tmp_path_factory):
    directory = tmp_path_factory.mktemp("contact")
    return train_with_loans(
        simulation.rows, directory, donor="A0", recipients=("B0", "B1"), first_concept=95
    )


def test_borrowings_with_donor(contact):
    run, is_true_loan = contact
    is_loan = borrowings(run, donors="A0").found.is_loan
    assert is_loan[is_true_loan].mean() > 0.95
    assert is_loan[~is_true_loan].mean() < 0.01
    dataset = open_cldf(run.path)
    forms = run.wordlist.forms
    donor_form_ids = set(forms.id[forms.language == 0])
    assert dataset.validate()
    assert all(row["Source_Form_ID"] in donor_form_ids for row in dataset["BorrowingTable"])


def test_borrowings_rejects_unknown_donor(contact):
    with pytest.raises(UserError, match="--donor names 'Q'"):
        borrowings(contact.run, donors="Q")


def test_borrowings_without_donor_links_both_words(contact):
    run, is_true_loan = contact
    loans = borrowings(run).found
    is_inherited = np.array(
        [int(concept.concepticon_id) <= 95 for concept in run.wordlist.concepts]
    )
    assert loans.is_loan[is_true_loan].mean() > 0.9
    assert loans.is_loan[is_inherited[run.wordlist.forms.concept]].mean() < 0.02
    # Where a direction is stated, it is the true one.
    has_source = loans.source >= 0
    assert is_true_loan[has_source].all()
    assert (run.wordlist.forms.language[loans.source[has_source]] < 8).all()
    assert "named beforehand" not in (run.path / "methods.md").read_text("utf-8")
    donor_form = 119  # the last concept of A0
    recipient_form = 8 * 120 + 119  # and of B0
    assert loans.cluster[donor_form] > 0
    assert loans.cluster[donor_form] == loans.cluster[recipient_form]


@pytest.mark.parametrize("seed", range(4))
def test_false_positive_rate_without_contact(tmp_path, seed):
    if seed % 2:
        rows = simulate_deep_family(seed)
    else:
        rows = simulate_families(seed, family_count=2, family_size=16, concept_count=200).rows
    rng = random.Random(seed)
    rows += [
        WordRow("Z0", concept, " ".join(generate_word(rng, syllable_count=2)), cognate_set=0)
        for concept in range(200)
    ]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run", replicates=0)
    for donors, max_rate in [((), 0.001), ("Z0", 0), ("A0", 0.005)]:
        assert borrowings(run, donors=donors).found.is_loan.mean() <= max_rate


@pytest.mark.parametrize("seed, language_count", [(6, 14), (11, 12), (20, 20)])
def test_no_loans_in_family_without_borrowing(tmp_path, seed, language_count):
    rows = simulate_random_family(seed, language_count=language_count, concept_count=250).rows
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run", replicates=0)
    assert not borrowings(run).found.is_loan.any()


def test_no_loans_across_link_of_split_family(tmp_path):
    rows = simulate_deep_family(5, branch_names="AB", replacement=0.76, shift_count=2)
    source = tmp_path / "words.tsv"
    lines = [f"{row.language}\t{row.language[0]}\t{row.concept}\t{row.segments}" for row in rows]
    source.write_text("\n".join(["DOCULECT\tFAMILY\tCONCEPT\tTOKENS", *lines]), "utf-8")
    run = train(source, tmp_path / "run", replicates=0)
    assert len(run.distance_result.links) == 1
    result = borrowings(run)
    assert not result.found.is_loan.any()
    assert "shared words may be inherited" in result.notes[0]
    assert "some may be inherited" in borrowings(run, donors="A0").notes[0]

    # If the user declares the branches unrelated, only borrowing explains their shared words.
    run = train(source, tmp_path / "declared", replicates=0, family_column="Family")
    assert borrowings(run).found.is_loan.sum() >= 10


def test_direction_between_families(tmp_path):
    rows = simulate_families(3, family_count=2, family_size=8, concept_count=160).rows
    source = {row.concept: row.segments for row in rows if row.language == "A0"}
    borrowed_concepts = range(1, 60, 2)  # stable ones, which most languages of A retain
    is_true_loan = np.array(
        [row.language == "B0" and row.concept in borrowed_concepts for row in rows]
    )
    rows = [
        row._replace(segments=source[row.concept]) if is_borrowed else row
        for row, is_borrowed in zip(rows, is_true_loan)
    ]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run", replicates=0)
    loans = borrowings(run).found
    assert (loans.source[is_true_loan] >= 0).mean() > 0.6
    assert is_true_loan[loans.source >= 0].all()


def test_loans_within_family_and_loan_free_tree(run_cli, tmp_path):
    run, is_true_loan = train_with_loans(
        simulate_deep_family(2), tmp_path, donor="A0", recipients=("D0",), first_concept=170
    )
    for donors in ((), "A0"):
        loans = borrowings(run, donors=donors).found
        assert loans.is_loan[is_true_loan].mean() > 0.7
        assert is_true_loan[loans.is_loan].mean() > 0.8
        source_languages = run.wordlist.forms.language[loans.source[loans.is_loan & is_true_loan]]
        assert {run.language_ids[index][0] for index in source_languages} == {"A"}

    result = run_cli("borrowings", run.path, "--tree")
    assert result.status == 0
    assert "loan-effects.csv" in result.stdout
    assert open_cldf(run.path).validate()
    differences = load_run(run.path).compare_loan_free_tree()
    assert len(read_rows(run.path / "cldf/loan-effects.csv")) == len(differences)

    borrowings(run)
    assert not list(run.path.rglob("loan-*"))
    assert open_cldf(run.path).validate()


def test_loan_free_tree_recovers_true_clade(tmp_path):
    rows = simulate_families(1, family_count=1, family_size=8, concept_count=200).rows
    donor_words = get_donor_words(rows, "A0", first_concept=60)
    lines = ["DOCULECT\tCONCEPT\tTOKENS\tBORROWING"]
    for row in rows:
        if row.language == "A7" and row.concept in donor_words:
            lines.append(f"{row.language}\t{row.concept}\t{donor_words[row.concept]}\tA0")
        else:
            lines.append(f"{row.language}\t{row.concept}\t{row.segments}\t")
    source = tmp_path / "words.tsv"
    source.write_text("\n".join(lines), "utf-8")
    run = train(source, tmp_path / "run")
    borrowings(run, tree=True)

    split_sides = {"gained": [], "lost": []}
    for row in read_rows(run.path / "cldf/loan-effects.csv"):
        side = set(row["Languages"].split())
        split_sides[row["Change"]] += [side, set(run.language_ids) - side]
    assert {"A6", "A7"} in split_sides["gained"]
    assert any({"A0", "A7"} <= side for side in split_sides["lost"] if len(side) < 4)


def test_drop_loans_excludes_detected_loans(contact, tmp_path):
    is_loan = borrowings(contact.run, donors="A0").found.is_loan
    for index, name in enumerate(["cldf", "lingpy/wordlist.tsv"]):
        source = contact.run.path / name
        run = train(source, tmp_path / f"run-{index}", selection=Selection(drop_loans=True))
        assert len(run.wordlist.forms) == (~is_loan).sum()


def test_drop_loans_reports_missing_flags(run_cli, tmp_path):
    result = run_cli("train", GERMANIC, "--drop-loans", "--output", tmp_path / "run")
    assert "--drop-loans left nothing out" in result.stdout


def test_annotation_overrides_detected_loan(contact, tmp_path):
    run = contact.run
    is_loan = borrowings(run, donors="A0").found.is_loan
    form_index = is_loan.argmax()
    corrections = tmp_path / "corrections.tsv"
    corrections.write_text(
        f"FORM_ID\tCOGID\tBORROWED\n{run.wordlist.forms.id[form_index]}\t1\tno\n"
    )
    cognates(run, corrections=corrections)
    assert not load_run(run.path).loans.is_loan[form_index]
    assert borrowings(run, donors="A0").found.is_loan.sum() == is_loan.sum() - 1


def test_french_loans_in_english(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "kesslersignificance", tmp_path / "run")
    is_loan = borrowings(run, donors="French").found.is_loan
    forms = run.wordlist.forms
    is_english = forms.language == run.language_ids.index("English")
    assert (is_loan & is_english & forms.loan).sum() >= 6
    assert forms.loan[is_loan].mean() >= 0.7


@pytest.mark.usefixtures("data_directory")
def test_false_positives_with_one_random_language(tmp_path):
    run = train(SHARED / "cases/claims/one-random-language.tsv", tmp_path / "run")
    assert borrowings(run).found.is_loan.sum() <= 10


@pytest.mark.usefixtures("data_directory")
def test_no_loans_in_shared_case_without_borrowing(tmp_path):
    run = train(SHARED / "cases/claims/no-borrowing.tsv", tmp_path / "run", replicates=0)
    assert not borrowings(run).found.is_loan.any()


def test_large_run_searches_linked_families(data_directory, tmp_path, monkeypatch):
    run = train(data_directory / "datasets" / "seabor", tmp_path / "run", replicates=0)
    expected = borrowings(run).found.is_loan
    parameters = replace(PIPELINE_PARAMETERS, max_languages_in_one_area=10)
    monkeypatch.setattr("cldfbench_dualcwe.pipeline.loan_detection.PIPELINE_PARAMETERS", parameters)
    actual = borrowings(run).found.is_loan
    assert actual[expected].mean() > 0.6
    assert expected[actual].mean() > 0.8
