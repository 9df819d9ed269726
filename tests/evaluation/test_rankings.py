"""Reference rankings, from the releases of Concepticon and from a user's table."""

import pytest
from scipy.stats import spearmanr
from support.exports import is_valid_cldf
from support.files import read_rows

from cldfbench_dualcwe import UserError, evaluate, load_run, train

PETRONI_RANKING = "Petroni-2010-100:+INDO_EUROPEAN_STABILITY_SCORE"


def write_concept_list(catalog, name, column):
    """Write descending values. In the simulation, the first concepts are the most stable."""
    directory = catalog / "concepticondata" / "conceptlists"
    directory.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"{concept_id}\t{1 / concept_id}\n" for concept_id in range(1, 101))
    (directory / f"{name}.tsv").write_text(f"CONCEPTICON_ID\t{column}\n{rows}")


@pytest.fixture
def ranking_file(tmp_path):
    """A table with semicolons and decimal commas, in the order of the simulated stability."""
    path = tmp_path / "ranking.csv"
    rows = [f"{index + 1};{index + 1};{-index / 10}".replace(".", ",") for index in range(100)]
    path.write_text("Concepticon ID;Rank;Score\n;;\n" + "\n".join(rows))
    return path


@pytest.mark.parametrize("column", ["S_I", "INDO_EUROPEAN_STABILITY_SCORE"])
@pytest.mark.parametrize(
    "rankings", [(), "Petroni-2010-100", "Petroni-2010-100:S_I", PETRONI_RANKING]
)
def test_renamed_concepticon_column(run, tmp_path, column, rankings):
    write_concept_list(tmp_path, "Petroni-2010-100", column)
    [agreement] = evaluate(run, rankings=rankings, concepticon=tmp_path, save=False).rankings
    assert agreement.ranking == PETRONI_RANKING
    assert agreement.r > 0.5


@pytest.mark.parametrize("rankings", [(), ["Peust-2013-54", "Holman-2008-100"]])
def test_unreadable_ranking_is_skipped(run, tmp_path, rankings):
    write_concept_list(tmp_path, "Holman-2008-100", "STABILITY")
    write_concept_list(tmp_path, "Peust-2013-54", "NUMBER")
    scores = evaluate(run, rankings=rankings, concepticon=tmp_path, save=False)
    [agreement] = scores.rankings
    assert agreement.ranking == "Holman-2008-100:+STABILITY_SCORE"
    assert "Peust-2013-54:-STABILITY is left out" in scores.notes[0]


def test_only_ranking_unreadable_raises(run, tmp_path):
    write_concept_list(tmp_path, "Peust-2013-54", "NUMBER")
    with pytest.raises(UserError, match="no columns"):
        evaluate(run, rankings="Peust-2013-54", concepticon=tmp_path, save=False)


def test_user_ranking_matches_scipy(run_copy, ranking_file):
    run = load_run(run_copy)
    rank_by_id = {
        int(concept.concepticon_id): rank
        for concept, rank in zip(run.wordlist.concepts, run.stability.rank)
    }
    expected = spearmanr([rank_by_id[index + 1] for index in range(100)], range(100)).statistic
    rankings = [ranking_file, f"{ranking_file}:+score", f"{ranking_file}:-score"]
    scores = evaluate(run, rankings=rankings)
    correlations = [agreement.r for agreement in scores.rankings]
    assert correlations == pytest.approx([expected, expected, -expected])
    assert expected > 0.5
    assert scores.rankings[0].overlap == 100
    assert is_valid_cldf(run_copy)
    assert len(read_rows(run_copy / "cldf" / "disagreements.csv")) == 20


@pytest.mark.parametrize(
    "column, message", [("score", "if a higher value"), ("+age", "no columns")]
)
def test_invalid_column_specification_raises(run, ranking_file, column, message):
    with pytest.raises(UserError, match=message):
        evaluate(run, rankings=f"{ranking_file}:{column}", save=False)


def test_non_numeric_rank_raises(run, ranking_file):
    ranking_file.write_text("CONCEPTICON_ID,RANK\n1,first\n")
    with pytest.raises(UserError, match="line 2: RANK 'first'"):
        evaluate(run, rankings=ranking_file, save=False)


def test_published_rankings_correlate_positively(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "dunnielex", tmp_path / "run")
    scores = evaluate(run, concepticon=data_directory / "catalogs" / "concepticon")
    correlation_by_author = {
        agreement.ranking.partition("-")[0]: agreement.r for agreement in scores.rankings
    }
    assert len(scores.rankings) == 9
    assert min(correlation_by_author.values()) > 0
