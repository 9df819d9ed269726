from cldfbench_dualcwe import load_run, tree
from cldfbench_dualcwe.html_report.sections import iter_sections


def list_imposed_clades(directory):
    run = load_run(directory)
    nodes = dict(iter_sections(run))["core"]["tree"]["imposedNodes"]
    tip_ranges = run.tree.compute_tip_ranges()
    return [{run.language_ids[tip] for tip in tip_ranges.get_tips(node)} for node in nodes]


def test_imposed_clades_exclude_inferred_clades(run_copy, tmp_path):
    path = tmp_path / "constraint.nwk"
    assert list_imposed_clades(run_copy) == []
    path.write_text("((B0,B1),(A0,A2),A1,A3,C0);")
    tree(run_copy, constraint=path, formats=[])
    clades = list_imposed_clades(run_copy)
    assert {"A0", "A2"} in clades
    assert {"B0", "B1"} not in clades
