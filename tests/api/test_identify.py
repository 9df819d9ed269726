"""`identify`."""

import json
import random

import pytest
from simulation import CONSONANTS, VOWELS, write_tsv
from support.files import snapshot_directory
from support.simulated_runs import train_on_rows

from cldfbench_dualcwe import UserError, identify


def generate_random_rows(languages, concepts):
    rng = random.Random(0)
    inventories = (CONSONANTS, VOWELS) * 2
    return [
        (language, concept, " ".join(map(rng.choice, inventories)), 0)
        for language in languages
        for concept in concepts
    ]


@pytest.fixture(scope="module", params=["default", "ldn"])
def reference_run(request, simulation, tmp_path_factory):
    """A run without the language B3."""
    rows = [row for row in simulation.rows if row.language != "B3"]
    directory = tmp_path_factory.mktemp("identify")
    return train_on_rows(rows, directory, "known", recipe=request.param, replicates=0)


@pytest.fixture(scope="module")
def query_path(reference_run, simulation):
    """B3 and 20 random languages, in a file with the same stem as the run's input."""
    rows = [row for row in simulation.rows if row.language == "B3"]
    rows += generate_random_rows([f"Z{index}" for index in range(20)], range(120))
    return write_tsv(rows, reference_run.path.parent / "known.txt")


def test_identify_ranks_sister_first(run_cli, reference_run, query_path):
    snapshot = snapshot_directory(query_path.parent)
    result = run_cli("identify", reference_run.path, query_path, "--json")
    assert result.status == 0
    assert snapshot_directory(query_path.parent) == snapshot
    query = json.loads(result.stdout)["languages"][0]
    assert query["id"] == "B3"
    assert query["beside"] == ["B2"]
    best = query["relatives"][0]
    assert best["id"] == "B2"
    assert best["above_chance"]
    assert best["p_value"] < 1e-10
    assert len(best["word_pairs"]) == 12
    assert best["word_pairs"][0]["similarity"] > 0.8


def test_identify_rejects_unrelated_query(run_cli, reference_run, query_path):
    for query in identify(reference_run, query_path).languages[1:]:
        assert not query.beside
        assert not any(relative.above_chance for relative in query.relatives)
    output = run_cli("identify", reference_run.path, query_path).stdout
    assert output.count("similar to it above chance") == 20


def test_identify_requires_shared_concepts(run, tmp_path):
    rows = generate_random_rows(["Z0"], range(9000, 9030))
    with pytest.raises(UserError, match="share no concept"):
        identify(run, write_tsv(rows, tmp_path / "query.tsv"))
