"""`relate`."""

import json

import pytest
from simulation import simulate_families
from support.simulated_runs import train_on_rows

from cldfbench_dualcwe import UserError, relate, train


def test_relate_detects_inheritance_in_nested_groups(run_cli, run):
    relation = json.loads(run_cli("relate", run.path, "A0,A1", "A", "--json").stdout)
    assert relation["second"] == [f"A{index}" for index in range(2, 8)]
    assert relation["pattern"] == "inheritance"
    assert relation["p_value_without_loans"] < 1e-10
    words = [(pair["first_language"], pair["first"]) for pair in relation["word_pairs"]]
    assert len(set(words)) == len(words) > 50
    assert relation["correspondences"][0]["count"] > 10


@pytest.mark.parametrize("families", ["AB", "AC", "BC"])
def test_relate_reports_chance_for_unrelated_families(run, families):
    relation = relate(run, *families)
    assert relation.pattern == "chance"
    assert not relation.correspondences


def test_relate_prints_no_word_pairs_for_chance(run_cli, run):
    output = run_cli("relate", run.path, "A", "C").stdout
    assert " ~ " not in output
    assert "chance." in output


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [("A0,B0", "A0,C0", "Both groups contain"), ("A", "Q", "names 'Q'")],
)
def test_relate_rejects_invalid_groups(run, first, second, message):
    with pytest.raises(UserError, match=message):
        relate(run, first, second)


def test_relate_excludes_simulated_loans(tmp_path):
    """B0 borrows the 80 least stable concepts from the unrelated A0."""
    inherited_rows = simulate_families(2, family_count=2, family_size=8, concept_count=240).rows
    loans = {
        ("B0", row.concept): row.segments
        for row in inherited_rows
        if row.language == "A0" and row.concept >= 160
    }
    rows = [
        (language, concept + 9000, loans.get((language, concept), segments), 0)
        for language, concept, segments, _ in inherited_rows
    ]
    relation = relate(train_on_rows(rows, tmp_path, replicates=0), "A0", "B0")
    assert relation.p_value < 1e-6
    assert relation.p_value_without_loans > 0.01


def test_relate_separates_real_contact_from_inheritance(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "sabor", tmp_path / "run", replicates=0)
    assert relate(run, "Spanish", "Imbabura Quechua").pattern == "contact"
    assert relate(run, "Q'eqchi'", "Mayan").pattern == "inheritance"
