"""Tree scores on real data, against published values and independent tools."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support.paths import SHARED

from cldfbench_dualcwe import evaluate, train


def test_gqd_matches_published_dravidian_value(data_directory):
    directory = data_directory / "published-trees"
    scores = evaluate(directory / "dravidian-dualcwe.nwk", directory / "dravidian-glottolog.nwk")
    assert round(scores.gqd, 5) == 0.22864


def test_scores_match_independent_tool(run_cli, data_directory, tmp_path):
    dataset_names = ("seabor", "saenkoromance", "chaconcolumbian")
    datasets = [data_directory / "datasets" / name for name in dataset_names]
    directory = tmp_path / "run"
    assert run_cli("train", *datasets, "--recipe", "ldn", "--output", directory).status == 0
    files = [directory / "lingpy" / "tree.nwk", directory / "cldf" / "languages.csv"]
    command = [sys.executable, SHARED / "tools" / "score_tree.py", *files]
    expected = json.loads(subprocess.check_output(command))
    scores = evaluate(directory, data_directory / "catalogs" / "glottolog-5.3.nwk")
    assert {key: getattr(scores, key) for key in expected} == pytest.approx(expected)

    cldf_scores = evaluate(directory, data_directory / "catalogs" / "glottolog-cldf")
    assert cldf_scores.gqd == pytest.approx(scores.gqd, abs=0.02)
    assert cldf_scores.tips > 100


def test_reinferred_gqd_matches_ape(ape, data_directory, tmp_path):
    run = train(data_directory / "datasets" / "savelyevturkic", tmp_path / "run", recipe="ldn")
    glottolog = data_directory / "catalogs" / "glottolog-5.3.nwk"
    scores = evaluate(run, glottolog)
    scored_ids = [key for key in run.language_ids if key not in scores.unscored]
    indices = list(map(run.language_ids.index, scored_ids))
    np.savetxt(tmp_path / "distances.txt", run.distances[np.ix_(indices, indices)])
    (tmp_path / "ids.txt").write_text("\n".join(scored_ids) + "\n")
    script = (
        'library(ape); distances <- as.matrix(read.table("distances.txt"));'
        'rownames(distances) <- readLines("ids.txt");'
        'write.tree(bionj(as.dist(distances)), "ape.nwk")'
    )
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    ape_scores = evaluate(tmp_path / "ape.nwk", glottolog, run.path / "cldf" / "languages.csv")
    assert scores.families[0].gqd_reinferred == pytest.approx(ape_scores.family_gqd)
