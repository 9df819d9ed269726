"""Complete analyses of simulated or tiny wordlists, whose correct result is known."""

import pytest
from scipy.spatial.distance import squareform
from scipy.stats import spearmanr
from simulation import simulate_families, write_tsv
from support.recipes import TINY_PAPER_RECIPE

from cldfbench_dualcwe import Selection, evaluate, train


@pytest.mark.parametrize(
    "recipe", ["default", "ldn", TINY_PAPER_RECIPE], ids=["default", "ldn", "paper"]
)
def test_pair_without_shared_concepts(recipe, simulation, tmp_path):
    # A0 keeps the even concepts, and A1 the odd ones.
    omitted_parities = {("A0", 1), ("A1", 0)}
    rows = [
        row for row in simulation.rows if (row.language, row.concept % 2) not in omitted_parities
    ]
    run = train(write_tsv(rows, tmp_path / "gaps.tsv"), tmp_path / "run", recipe=recipe)
    assert run.shared_concepts()[0, 1] == 0
    assert (squareform(run.distances) > 0).all()
    assert run.distances[0, 1] < run.distances[0, 8:].min()
    _, first_row, *_ = (run.path / "cldf" / "distances.csv").read_text().splitlines()
    assert first_row.startswith("1-2,A0,A1,")
    assert first_row.endswith(",0")


def test_ldn_matches_manual_calculation(tmp_path):
    rows = [
        ("X1", 0, "h a n t", 1),
        ("X2", 0, "h a n d ə", 1),
        ("X1", 1, "pʰ aː", 2),
        ("X2", 1, "p a", 2),
    ]
    source = write_tsv(rows, tmp_path / "pair.tsv")
    run = train(source, tmp_path / "run", recipe="ldn", selection=Selection(min_concepts=1))
    assert run.distances[0, 1] == pytest.approx((2 / 5 + 0) / 2)


def test_default_recipe_recovers_families(run, simulation, tmp_path):
    reference_file = tmp_path / "truth.nwk"
    reference_file.write_text(simulation.newick)
    scores = evaluate(run, reference_file, save=False)
    assert scores.tips == 24
    assert scores.gqd == 0
    assert scores.family_f1 == 1


def test_branches_between_unrelated_families_lack_support(tmp_path):
    rows = simulate_families(2, family_count=8, family_size=4, concept_count=150).rows
    tree = train(write_tsv(rows, tmp_path / "wordlist.tsv"), tmp_path / "run").tree
    clade_sizes = tree.count_clade_tips()[:-1]
    support = tree.support[:-1]
    assert (clade_sizes == 4).sum() == 8
    assert (support[clade_sizes == 4] > 0.95).all()
    assert support[clade_sizes > 4].mean() < 0.5


@pytest.mark.parametrize("family_count, min_correlation", [(1, 0.5), (8, 0.85)])
def test_retention_follows_simulated_rates(family_count, min_correlation, tmp_path):
    rows = simulate_families(3, family_count=family_count, family_size=16, concept_count=100).rows
    run = train(write_tsv(rows, tmp_path / "wordlist.tsv"), tmp_path / "run")
    # The simulated replacement rate increases with the Concepticon ID.
    rate_ranks = [int(concept.concepticon_id) for concept in run.wordlist.concepts]
    stability = run.stability
    assert spearmanr(rate_ranks, stability.rank).statistic > min_correlation
    assert (stability.retention_low <= stability.retention).all()
    assert (stability.retention <= stability.retention_high).all()
    assert (stability.retention_low < stability.retention_high).all()
