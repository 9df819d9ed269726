"""`evaluate` and `compare` on simulated data, and the scores that they store."""

import json
import shutil

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from simulation import get_glottocode, write_cldf
from support.exports import is_valid_cldf
from support.files import read_rows, snapshot_directory

from cldfbench_dualcwe import Selection, UserError, cognates, compare, evaluate, load_run, train


@pytest.fixture
def reference_file(simulation, tmp_path):
    path = tmp_path / "truth.nwk"
    path.write_text(simulation.newick)
    return path


def read_column(path, name):
    return [float(row[name]) for row in read_rows(path)]


def test_evaluate_against_glottolog_clone(run_cli, run_copy, tmp_path):
    for language_id in load_run(run_copy).language_ids:
        family_letter, member_number = language_id.lower()
        family = f"{family_letter}fam1234"
        subgroup = f"{family_letter}sub123{int(member_number) // 4}"
        languoid = tmp_path / "languoids" / "tree" / family / subgroup / get_glottocode(language_id)
        languoid.mkdir(parents=True)
    language_option = ["--languages", run_copy / "cldf" / "languages.csv"]
    for arguments in [
        [run_copy],
        [run_copy / "lingpy" / "tree.nwk", *language_option],
        [run_copy / "nexus" / "tree.nex", *language_option],
    ]:
        result = run_cli("evaluate", *arguments, "--reference", tmp_path, "--json")
        assert result.status == 0
        scores = json.loads(result.stdout)
        assert scores["tips"] == 24
        assert scores["gqd"] == 0
        assert scores["family_f1"] == 1


def test_evaluate_fails_with_nothing_to_score(run_cli, run_copy):
    assert run_cli("evaluate", run_copy).status == 1


def test_family_table_lists_misplaced_languages(run_cli, run_copy, simulation, reference_file):
    reference_file.write_text(simulation.newick.replace("(A0,A1)", "A1").replace("B0", "(B0,A0)"))
    result = run_cli("evaluate", run_copy, "--reference", reference_file)
    assert result.status == 0
    assert "Intruders" in result.stdout
    assert is_valid_cldf(run_copy)
    rows = {row["Name"]: row for row in read_rows(run_copy / "cldf" / "families.csv")}
    assert {name: (row["Missing"], row["Intruders"], row["F1"]) for name, row in rows.items()} == {
        "A": ("", "A0", f"{14 / 15:.5f}"),
        "B": ("A0", "", f"{16 / 17:.5f}"),
        "C": ("", "", "1.00000"),
    }
    assert rows["C"]["GQD"] == "0.00000"
    assert rows["C"]["GQD_Reinferred"] == "0.00000"
    assert rows["B"]["GQD"] != "0.00000"
    assert load_run(run_copy).newick() == (run_copy / "lingpy" / "tree.nwk").read_text().strip()


def test_geography_without_reference(simulation, tmp_path):
    coordinates = {
        f"{family}{member}": {"Latitude": 20 * family_index + member, "Longitude": 178 - member}
        for family_index, family in enumerate("ABC")
        for member in range(8)
    }
    dataset = write_cldf(simulation.rows, tmp_path / "dataset", coordinates)
    run = train(dataset, tmp_path / "run", recipe="ldn")
    scores = evaluate(run)
    assert scores.geography_r > 0.5
    assert scores.mantel_p == 0.001
    assert scores.gqd is None
    assert "pass --reference" in scores.notes[0]

    # An explicit reference must match, even if geography can be scored.
    unrelated_reference = tmp_path / "unrelated.nwk"
    unrelated_reference.write_text("((a,b),(c,d));")
    with pytest.raises(UserError, match="finds 0"):
        evaluate(run, unrelated_reference)


def test_compare_scores_common_languages(
    run_cli, run_copy, dataset, reference_file, simulation, tmp_path
):
    selection = Selection(exclude_languages=["A0"])
    smaller_run = train(dataset, tmp_path / "other" / "copy", recipe="ldn", selection=selection)
    tree_file = tmp_path / "swapped.nwk"
    tree_file.write_text(
        simulation.newick.replace("A1", "X").replace("B1", "A1").replace("X", "B1")
    )
    comparisons = compare([run_copy, smaller_run, tree_file], reference_file)
    assert [name.partition("/")[2] for name in comparisons] == ["copy", "copy", "swapped.nwk"]
    assert [scores.tips for scores in comparisons.values()] == [23, 23, 23]
    assert [scores.gqd > 0.05 for scores in comparisons.values()] == [False, False, True]

    # A run stores the scores on all of its own languages, beside the comparison.
    stored = {row["Score"]: row["Value"] for row in read_rows(run_copy / "cldf" / "scores.csv")}
    assert stored["tips"] == "24"
    assert is_valid_cldf(run_copy)
    _, *cells = read_rows(smaller_run.path / "cldf" / "comparison.csv")[0].values()
    assert cells == ["tips", "23", "23", "23"]

    result = run_cli("evaluate", run_copy, tree_file, "--reference", reference_file, "--json")
    assert json.loads(result.stdout)["copy"]["gqd"] == 0


def test_compare_rejects_duplicate_subject(run_cli, reference_file):
    result = run_cli("evaluate", reference_file, reference_file, "--reference", reference_file)
    assert "named twice" in result.stderr


def test_evaluate_without_save_writes_nothing(run_copy, reference_file):
    snapshot = snapshot_directory(run_copy)
    assert evaluate(run_copy, reference_file, save=False).gqd == 0
    assert snapshot_directory(run_copy) == snapshot


def test_evaluate_scores_deleted_run(run_copy, reference_file):
    run = load_run(run_copy)
    shutil.rmtree(run_copy)
    scores = evaluate(run, reference_file)
    assert scores.gqd == 0
    assert "not saved" in scores.notes[0]
    assert not run_copy.exists()


def test_corrections_update_cognate_scores(run_copy, reference_file, tmp_path):
    def read_f_scores(file_name):
        """Read the first value column of the bcubed_f rows."""
        rows = (list(row.values()) for row in read_rows(run_copy / "cldf" / file_name))
        return [value for _, key, value, *_ in rows if key == "bcubed_f"]

    run = load_run(run_copy)
    cognates(run, align=False)
    compare([run, reference_file], reference_file)
    assert read_f_scores("scores.csv") == read_f_scores("comparison.csv")
    assert read_f_scores("scores.csv") != ["1.00000"]

    wordlist_text = (run_copy / "lingpy" / "wordlist.tsv").read_text("utf-8")
    expert_text = wordlist_text.replace("\tCOGID", "\tOLD").replace("EXPERT_COGID", "COGID")
    corrections = tmp_path / "corrections.tsv"
    corrections.write_text(expert_text, "utf-8")
    previous_report = (run_copy / "report.html").read_bytes()
    cognates(run, corrections=corrections, align=False)
    assert read_f_scores("scores.csv") == ["1.00000"]
    assert read_f_scores("comparison.csv") == []
    scores = load_run(run_copy).evaluation.scores
    assert scores.bcubed_f == 1
    assert scores.gqd == 0
    assert len(scores.families) == 3
    assert (run_copy / "report.html").read_bytes() != previous_report
    assert is_valid_cldf(run_copy)


def test_evaluate_merges_with_stored_scores(run_copy, reference_file, tmp_path):
    ranking_file = tmp_path / "ranking.csv"
    ranking_file.write_text("CONCEPTICON_ID,RANK\n1,1\n2,2\n3,3\n90,4\n")
    tree_scores = evaluate(run_copy, reference_file)
    evaluate(run_copy, rankings=ranking_file)
    stored = load_run(run_copy).evaluation
    assert stored.scores.families == tree_scores.families
    assert stored.reference == "truth.nwk"
    assert stored.scores.rankings != ()

    reference_file.write_text("((A0,A1),(B0,B1));")
    evaluate(run_copy, reference_file)
    assert load_run(run_copy).evaluation.scores.rankings == stored.scores.rankings
    assert not (run_copy / "cldf" / "families.csv").exists()
    assert is_valid_cldf(run_copy)


def test_evaluate_reads_beast_tree(reference_file, tmp_path):
    path = tmp_path / "beast.trees"
    path.write_text(
        "#NEXUS\nBegin trees;\n Translate 1 A0, 2 'A1', 3 B0, 4 B1\n;\n"
        "tree STATE_0 [&lnP=-12.5,joint=-3] = [&R] ((1[&rate=1.0]:1e-2,2:1):1,(3:1,4:1):1);\nEnd;"
    )
    scores = evaluate(path, reference_file)
    assert scores.tips == 4
    assert scores.gqd == 0


@pytest.mark.parametrize(
    "content", ["#NEXUS", "#NEXUS begin trees; tree a; end;", "#NEXUS begin trees; tree 'a"]
)
def test_evaluate_rejects_malformed_nexus(reference_file, tmp_path, content):
    path = tmp_path / "malformed.trees"
    path.write_text(content)
    with pytest.raises(UserError, match="not a Newick or NEXUS tree"):
        evaluate(path, reference_file)


def test_multiple_seeds_match_separate_runs(run_cli, dataset, reference_file, tmp_path):
    directory = tmp_path / "run"
    options = ["--seed", 4, "--seeds", 3, "--upgma", "--outgroup", "C0"]
    result = run_cli("train", dataset, *options, "--output", directory)
    assert result.status == 0
    assert "3 seeds" in result.stdout
    assert is_valid_cldf(directory)

    run = load_run(directory)
    seed_runs = {
        f"seed-{seed}": train(dataset, tmp_path / str(seed), seed=seed, outgroup="C0")
        for seed in (4, 5, 6)
    }
    for tree_id, seed_run in seed_runs.items():
        assert run.newick(tree_id) == seed_run.newick()
    assert np.array_equal(run.distances, seed_runs["seed-4"].distances)

    distances = np.array([squareform(seed_run.distances) for seed_run in seed_runs.values()])
    distance_table = directory / "cldf" / "distances.csv"
    assert np.allclose(read_column(distance_table, "Mean"), distances.mean(0), atol=1e-5)
    assert np.allclose(read_column(distance_table, "SD"), distances.std(0, ddof=1), atol=1e-5)
    ranks = [seed_run.stability.rank for seed_run in seed_runs.values()]
    rank_deviations = read_column(directory / "cldf" / "parameters.csv", "Stability_Rank_SD")
    assert np.allclose(rank_deviations, np.std(ranks, 0, ddof=1), atol=1e-5)

    tree_ids = ["tree", "ultrametric", "mad", "upgma", "consensus", *seed_runs]
    assert [row["ID"] for row in read_rows(directory / "cldf" / "trees.csv")] == tree_ids
    for tree_id in tree_ids:
        assert run.newick(tree_id) == (directory / "cldf" / f"{tree_id}.nwk").read_text().strip()

    seed_scores = evaluate(run, reference_file).seeds
    assert list(seed_scores) == [*seed_runs, "mean", "sd", "consensus"]
    assert seed_scores["consensus"]["family_f1"] == 1
    assert seed_scores["mean"]["family_f1"] == 1
