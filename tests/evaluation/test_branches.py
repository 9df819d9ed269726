"""The branches in which two trees differ."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from cldfbench_dualcwe.evaluation.branches import compare_branches
from cldfbench_dualcwe.evaluation.scores import UniqueBranches
from cldfbench_dualcwe.evaluation.subjects import Subject
from cldfbench_dualcwe.phylo.newick import parse_newick
from cldfbench_dualcwe.phylo.splits import mark_no_claim_nodes
from cldfbench_dualcwe.pipeline.evaluation import create_subject
from cldfbench_dualcwe.pipeline.updates import preview_update


def assert_same_branches(first, second, *, common_count):
    comparison = compare_branches(first, second)
    expected = UniqueBranches(common_languages=common_count, branches=[])
    assert comparison.only_in_first == expected
    assert comparison.only_in_second == expected


def create_subject_with_pair_clusters(newick_text):
    """Create a subject in which a and b are related, c and d are related, and so on."""
    [labelled_tree] = parse_newick(newick_text)
    tip_ids = labelled_tree.tip_labels
    clusters = np.array([(ord(tip_id) - ord("a")) // 2 for tip_id in tip_ids])
    tree = mark_no_claim_nodes(labelled_tree.tree, clusters)
    return Subject(path=Path("tree.nwk"), tree=tree, tip_ids=tip_ids)


def test_evaluate_lists_differing_branches_without_reference(run_cli, tmp_path):
    first_file = tmp_path / "a.nwk"
    second_file = tmp_path / "b.nwk"
    first_file.write_text("(((a,b)90,c)40,((d,e)80,(f,only)70)60);")
    # This tree has another root, and support as fractions.
    second_file.write_text("(f,((d,e)1.0,((a,c)0.55,b)0.3)0.9);")
    result = run_cli("evaluate", first_file, second_file)
    assert result.status == 0
    assert "Branches of a.nwk that b.nwk lacks, on the 6 languages" in result.stdout
    lines = result.stdout.splitlines()
    branch_rows = [line.split() for line in lines if "," in line and "lacks" not in line]
    assert branch_rows == [["90", "a,", "b"], ["55", "a,", "c"]]

    output = json.loads(run_cli("evaluate", first_file, second_file, "--json").stdout)
    branches = output["b.nwk"]["not_in"]["a.nwk"]["branches"]
    assert [branch["languages"] for branch in branches] == [["a", "c"]]


def test_comparison_ignores_root(run):
    rerooted_run = preview_update(run, outgroup=["B3"])
    assert_same_branches(create_subject(run), create_subject(rerooted_run), common_count=24)


def test_comparison_matches_tips_by_glottocode(run):
    languages = tuple(
        replace(language, id=f"x{language.id}") for language in run.wordlist.languages
    )
    renamed_run = replace(run, wordlist=replace(run.wordlist, languages=languages))
    assert_same_branches(create_subject(run), create_subject(renamed_run), common_count=24)


def test_comparison_ignores_no_claim_branches():
    first = create_subject_with_pair_clusters("(((a,b),(c,d)),((e,f),(g,h)));")
    second = create_subject_with_pair_clusters("(((a,b),(e,f)),((c,d),(g,h)));")
    assert_same_branches(first, second, common_count=8)
