"""Cognate sets and sound changes as evidence for and against a clade."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pycldf import Dataset
from simulation import (
    convert_to_rows,
    generate_word,
    simulate_star_phylogeny,
    write_cldf,
    write_tsv,
)
from support.lingpy_wordlists import read_wordlist_rows, write_wordlist_rows

from cldfbench_dualcwe import cognates, explain, load_run, train
from cldfbench_dualcwe.subgrouping.verdicts import weigh_evidence

CLADE = ["A0", "A1", "A2", "A3"]
SOUND_CHANGE = "m > ɲ"
INNOVATED_CONCEPTS = range(12)
CONFLICTING_CONCEPTS = range(21, 24)
BORROWED_CONCEPT = 29
RETAINED_CONCEPT = 41


@pytest.fixture(scope="module")
def planted_directory(tmp_path_factory):
    """A run whose outgroup is A11, with innovations for A0-A10, A0-A5, A0-A3 and three pairs."""
    words, rng = simulate_star_phylogeny(1, language_count=12)

    def plant_innovations(language_numbers, concepts):
        for concept in concepts:
            word = generate_word(rng)
            for number in language_numbers:
                words[f"A{number}"][concept] = word

    plant_innovations(range(4), INNOVATED_CONCEPTS)
    plant_innovations([4, 5], [RETAINED_CONCEPT])
    plant_innovations([6, 7, 8, 9], [RETAINED_CONCEPT])
    plant_innovations([0, 1, 4, 5], CONFLICTING_CONCEPTS)
    plant_innovations([0, 1], range(12, 16))
    plant_innovations([2, 3], range(16, 21))
    plant_innovations([4, 5], range(24, 29))
    plant_innovations(range(6), range(31, 36))
    plant_innovations(range(11), range(36, 41))
    plant_innovations([3, 10], [BORROWED_CONCEPT])
    for language in CLADE:
        words[language] = [
            ["ɲ" if segment == "m" else segment for segment in word] for word in words[language]
        ]
    directory = tmp_path_factory.mktemp("planted")
    dataset = write_cldf(convert_to_rows(words), directory / "data")
    run = train(dataset, directory / "run", outgroup="A11")
    explain(run.path)
    return run.path


def get_concept_names(concepts):
    return {f"gloss {concept}" for concept in concepts}


def get_item_names(items):
    return {item.name for item in items}


INNOVATION_NAMES = get_concept_names(INNOVATED_CONCEPTS) | {SOUND_CHANGE}


def test_explain_ranks_planted_innovations_first(planted_directory):
    explanation = explain(planted_directory, CLADE)
    assert explanation.is_branch
    assert explanation.verdict == "borne out"
    assert explanation.support > 90

    innovations = [item for item in explanation.for_ if item.status == "innovation"]
    assert innovations == explanation.for_[: len(innovations)]
    assert len(innovations) > 10  # a generated word may resemble the one that it replaces
    assert {SOUND_CHANGE} < get_item_names(innovations) <= INNOVATION_NAMES
    strengths = [item.strength for item in explanation.for_]
    assert strengths == sorted(strengths, reverse=True)

    strongest_set = next(item for item in explanation.for_ if item.kind == "word")
    assert [word.language for word in strongest_set.words] == CLADE
    assert "; replacing " in strongest_set.examples


def test_flagged_loan_is_no_innovation(planted_directory):
    items = explain(planted_directory, CLADE).for_
    assert [item.status for item in items if item.name == "gloss 9"] == ["loan"]


def test_uncertain_root_lowers_strength_and_support(tmp_path):
    """The two pairs are far from the other languages, so the root may lie beside either."""
    words, rng = simulate_star_phylogeny(2, language_count=8)
    for pair, concepts in [(("A0", "A1"), range(18)), (("A2", "A3"), range(18, 36))]:
        for concept in concepts:
            words[pair[0]][concept] = words[pair[1]][concept] = generate_word(rng)
    source = write_tsv(convert_to_rows(words), tmp_path / "words.tsv")
    uncertain = explain(train(source, tmp_path / "uncertain"), "A0,A1")
    rooted = explain(train(source, tmp_path / "rooted", outgroup="A7"), "A0,A1")
    assert rooted.for_[0].strength > 0.8
    assert uncertain.for_[0].strength < rooted.for_[0].strength - 0.05
    assert uncertain.support <= rooted.support


def test_explain_distinguishes_retentions(planted_directory):
    explanation = explain(planted_directory, CLADE)
    other_items = {
        item.name: item for item in explanation.for_ if item.name not in INNOVATION_NAMES
    }
    assert other_items[f"gloss {RETAINED_CONCEPT}"].status != "innovation"
    assert other_items["gloss 31"].status == "retention"
    assert all(item.strength < 0.4 for item in other_items.values())


def test_explain_reports_alternative_clade(planted_directory):
    explanation = explain(planted_directory, CLADE)
    expected_concepts = get_concept_names(CONFLICTING_CONCEPTS)
    assert explanation.rival.languages == ["A0", "A1", "A4", "A5"]
    assert set(explanation.rival.concepts) == expected_concepts
    assert get_item_names(explanation.against[:3]) == expected_concepts


def test_explain_clade_absent_from_tree(planted_directory):
    explanation = explain(planted_directory, "A0,A1,A4,A5")
    assert not explanation.is_branch
    assert explanation.verdict != "borne out"
    assert explanation.rival.languages == CLADE
    assert get_item_names(explanation.for_[:3]) == get_concept_names(CONFLICTING_CONCEPTS)
    assert {SOUND_CHANGE, "gloss 0"} <= get_item_names(explanation.against)


def test_explain_contradicts_arbitrary_clade(planted_directory):
    explanation = explain(planted_directory, "A0,A8")
    assert explanation.verdict == "contradicted"
    assert all(item.strength < 0.3 for item in explanation.for_)


def test_explain_marks_annotated_loan(planted_directory, tmp_path):
    directory = shutil.copytree(planted_directory, tmp_path / "run")
    concept_name = f"gloss {BORROWED_CONCEPT}"
    rows = read_wordlist_rows(directory)
    for row in rows:
        is_loan = (row["DOCULECT"], row["CONCEPT"]) == ("A3", concept_name)
        row["LOAN"] = "1" if is_loan else ""
    cognates(directory, corrections=write_wordlist_rows(rows, tmp_path / "edited.tsv"))
    items = explain(directory, CLADE).against
    assert [item.status for item in items if item.name == concept_name] == ["loan"]


def test_evidence_table_matches_explanation(planted_directory):
    dataset = Dataset.from_metadata(planted_directory / "cldf" / "cldf-metadata.json")
    assert dataset.validate()
    [branch_id] = [row["ID"] for row in dataset["branches.csv"] if row["Languages"] == CLADE]
    actual = [
        (row["Name"], row["Side"], row["Examples"])
        for row in dataset["evidence.csv"]
        if row["Branch_ID"] == branch_id
    ]
    explanation = explain(planted_directory, CLADE)
    expected = [
        (item.name, side, item.examples)
        for side, items in [("for", explanation.for_), ("against", explanation.against)]
        for item in items
    ]
    assert actual == expected


def test_explain_command_json_output(planted_directory, run_cli):
    result = run_cli("explain", planted_directory, "Lect A0,A1,aaaa1002,A3", "--json")
    assert result.status == 0
    explanation = json.loads(result.stdout)
    assert explanation["for"][0]["words"]
    assert explanation["against"]


def test_explain_command_text_output(planted_directory, run_cli):
    result = run_cli("explain", planted_directory, ",".join(CLADE))
    assert f"{SOUND_CHANGE} (innovation)" in result.stdout


@pytest.mark.parametrize("group, message", [("A0,Klingon", "Klingon"), ("", "''")])
def test_explain_command_rejects_invalid_group(planted_directory, run_cli, group, message):
    result = run_cli("explain", planted_directory, group)
    assert result.status == 1
    assert message in result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_no_supported_clades_in_star_phylogeny(seed, tmp_path):
    simulation = simulate_star_phylogeny(
        seed, language_count=10, concept_count=150, replacement_probability=0.4
    )
    rows = convert_to_rows(simulation.words)
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    cognates(run)
    evidence = load_run(run.path).branch_evidence
    internal_nodes = range(run.tree.tip_count, run.tree.root)
    verdicts = {weigh_evidence(evidence.select_node(node)).verdict for node in internal_nodes}
    assert verdicts <= {"none", "weak", "disputed"}


@pytest.mark.parametrize("language_count, expected", [(2, "weak"), (3, "borne out")])
def test_pair_needs_more_likely_innovations(planted_directory, language_count, expected):
    evidence = load_run(planted_directory).branch_evidence
    is_innovation = evidence.is_supporting & (evidence.labels > 0) & (evidence.strengths > 0.7)
    evidence = replace(
        evidence.select_items(np.flatnonzero(is_innovation)[:10]),
        strengths=np.array([0.65] * 2 + [0.4] * 8, np.float32),
        counts=np.full((10, 4), language_count),
    )
    assert weigh_evidence(evidence).verdict == expected


def test_no_evidence_across_or_above_families(run_copy):
    unrelated = explain(run_copy, "A,B")
    assert not unrelated.for_
    assert unrelated.verdict == "none"
    assert "not shown to be one family" in unrelated.summary

    family = explain(run_copy, "A")
    assert {item.status for item in family.for_} == {"innovation or retention", "loan"}
    assert not family.against
    assert "innovations cannot be distinguished" in family.summary


def test_explain_accepts_single_language(planted_directory):
    explanation = explain(planted_directory, "A0")
    assert explanation.languages == ["A0"]
    assert explanation.verdict == "none"
    assert SOUND_CHANGE not in get_item_names(explanation.for_)  # it belongs to the clade
