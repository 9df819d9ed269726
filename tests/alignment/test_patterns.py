"""Correspondence patterns, on planted sound changes and on real data."""

import random

import pycldf
import pytest
from simulation import CONSONANTS, VOWELS, generate_word, write_tsv
from support.files import read_rows
from support.lingpy_wordlists import read_wordlist_rows

from cldfbench_dualcwe import UserError, cognates, correspondences, load_run, train

SOUND_CHANGES = {
    "A": {},
    "B": {"t": "k", "k": "ʔ"},
    "C": {"p": "f", "s": "h"},
    "D": {"p": "f", "l": "r"},
}


def read_patterns(run):
    """Read the rows of correspondences.csv, with an added key for each language's reflex."""
    rows = read_rows(run.path / "cldf" / "correspondences.csv")
    return [row | dict(item.split()[:2] for item in row["Reflexes"].split("; ")) for row in rows]


@pytest.fixture(scope="module")
def planted_run(tmp_path_factory):
    """The sound changes are regular, except that C retains the p of concept 0."""
    rng = random.Random(1)
    words = [list("panima"), *(generate_word(rng, 3) for _ in range(150))]
    rows = []
    for language, changes in SOUND_CHANGES.items():
        for concept, word in enumerate(words):
            is_exception = (language, concept) == ("C", 0)
            segments = word if is_exception else [changes.get(segment, segment) for segment in word]
            rows.append((language, concept, " ".join(segments), concept + 1))
    directory = tmp_path_factory.mktemp("planted")
    run = train(write_tsv(rows, directory / "words.tsv"), directory / "run")
    cognates(run)
    return load_run(run.path)


def test_patterns_match_planted_changes(planted_run):
    actual = {tuple(row[name] for name in SOUND_CHANGES) for row in read_patterns(planted_run)}
    expected = {
        tuple(changes.get(segment, segment) for changes in SOUND_CHANGES.values())
        for segment in CONSONANTS + VOWELS
    }
    assert actual == expected
    assert pycldf.Dataset.from_metadata(planted_run.path / "cldf/cldf-metadata.json").validate()


def test_exceptions_match_planted_exception(planted_run):
    rows = read_wordlist_rows(planted_run.path)
    [irregular] = [row for row in rows if row["IRREGULAR"]]
    assert irregular["DOCULECT"] == "C"
    assert irregular["CONCEPT"] == "gloss 0"
    assert irregular["IRREGULAR"] == "p for f"

    [pattern] = [row for row in read_patterns(planted_run) if row["Exceptions"]]
    assert pattern["Exceptions"] == f"{irregular['FORM_ID']} p"
    assert pattern["ID"] == irregular["PATTERNS"].split()[0]
    initial_count = sum(row["TOKENS"].startswith("p") for row in rows if row["DOCULECT"] == "A")
    assert int(pattern["Initial"]) == initial_count
    assert pattern["Final"] == "0"


def test_correspondences_of_language_pair(planted_run):
    items = correspondences(planted_run, "A", "C")
    changes = {(item.first, item.second) for item in items if item.first != item.second}
    assert changes == {("p", "f"), ("s", "h")}
    [item] = [item for item in items if item.first == "p"]
    assert [example.concept for example in item.exceptions] == ["gloss 0"]
    assert item.count == sum(item.positions.values())
    assert item.count > 5 * item.expected


def test_correspondences_reject_identical_languages(planted_run):
    with pytest.raises(UserError, match="two different"):
        correspondences(planted_run, "A", "A")


def test_no_patterns_for_unrelated_languages(tmp_path):
    rng = random.Random(2)
    rows = [
        (language, concept, " ".join(generate_word(rng, 2)), 0)
        for language in "ABCDEF"
        for concept in range(200)
    ]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    cognates(run)
    assert not read_patterns(run)
    assert not correspondences(run, "A", "B")


@pytest.mark.parametrize(
    "dataset_name, reflexes",
    [
        ("walworthpolynesian", {"Hawaiian": "k", "Maori": "t"}),
        ("dunnielex", {"english": "f", "italian": "p"}),
    ],
)
def test_textbook_correspondences(data_directory, tmp_path, dataset_name, reflexes):
    run = train(data_directory / "datasets" / dataset_name, tmp_path / "run", replicates=0)
    cognates(run)
    assert any(reflexes.items() <= row.items() for row in read_patterns(run)[:15])
