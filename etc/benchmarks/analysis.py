"""Rooting and dating on a world run, compared with ape, and the size and speed of the report."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
from browser import launch_chromium
from common import (
    LEXIBANK,
    get_world_run,
    parse_arguments,
    print_row,
    run_command,
    time_call,
)
from playwright.sync_api import Browser

from cldfbench_dualcwe import load_run
from cldfbench_dualcwe.html_report.page import write_report
from cldfbench_dualcwe.phylo.dating import date_tree
from cldfbench_dualcwe.phylo.newick import format_newick
from cldfbench_dualcwe.phylo.rooting import root_by_mad
from cldfbench_dualcwe.phylo.tree import Tree

APE_TIP_COUNTS = (20, 200)
SMOOTHING = 10
PAGE_LOAD_COUNT = 5
# The report sets data-ready once the tree and the search work. The next frame then shows them.
TIMER_SCRIPT = """const stopTimer = () => { window.readyAfter ??= performance.now() / 1000; };
new MutationObserver(() => requestAnimationFrame(() => setTimeout(stopTimer)))
  .observe(document, { subtree: true, attributeFilter: ["data-ready"] });"""


def benchmark_rooting_and_dating(tree: Tree) -> None:
    print_row("MAD", tree.tip_count, f"{time_call(root_by_mad, tree):.2f} s")
    print_row("Dating", tree.tip_count, f"{time_call(date_tree, tree, SMOOTHING):.2f} s")
    for tip_count in APE_TIP_COUNTS:
        tips = np.random.default_rng(1).choice(tree.tip_count, tip_count, replace=False)
        compare_dating_with_ape(tree.prune_to_nodes(tips))


def compare_dating_with_ape(tree: Tree) -> None:
    """Print the speed-up over ape's `chronopl`, and both penalised log-likelihoods."""
    # ape collapses or rejects branches of length 0.
    branch_lengths = (tree.branch_lengths / tree.compute_depths().max()).clip(1e-4).round(6)
    tree = replace(tree, branch_lengths=branch_lengths)
    newick = format_newick(tree, [f"t{index}" for index in range(tree.tip_count)])
    script = (
        f'library(ape); t <- read.tree(text = "{newick}");'
        f's <- system.time(d <- chronopl(t, {SMOOTHING}))[3]; cat(s, attr(d, "ploglik"))'
    )
    output = subprocess.check_output(["Rscript", "-"], input=script, text=True)
    ape_seconds, ape_objective = map(float, output.split())
    speedup = ape_seconds / time_call(date_tree, tree, SMOOTHING)
    objective = date_tree(tree, SMOOTHING).objective
    print_row("Dating", tree.tip_count, f"{speedup:.0f} x ape", objective, ape_objective)


def time_first_screen(browser: Browser, path: Path) -> float:
    """Return the seconds from navigation to the first interactive frame."""
    page = browser.new_page()
    page.add_init_script(TIMER_SCRIPT)
    page.wait_for_timeout(1000)
    page.goto(path.resolve().as_uri())
    seconds = page.wait_for_function("() => window.readyAfter").json_value()
    page.close()
    return seconds


def benchmark_report(output_directory: Path) -> None:
    """Time the report for all of Lexibank: as trained, then with cognates, loans and evidence."""
    run_directory = output_directory / "world-report"
    reports: dict[str, Path] = {}
    print_row("train", run_command("train", LEXIBANK, "--output", run_directory, "--force").seconds)
    for stage in ("trained", "explained"):
        if stage == "explained":
            measurement = run_command("explain", run_directory)
            print_row("explain", measurement.seconds, measurement.peak_gigabytes)
        report_directory = output_directory / f"report-{stage}"
        report_directory.mkdir(exist_ok=True)
        seconds = time_call(write_report, load_run(run_directory), report_directory)
        print_row("Writing the report", stage, seconds)
        reports[stage] = report_directory / "report.html"

    load_times: dict[str, list[float]] = {name: [] for name in reports}
    with launch_chromium() as browser:
        for _ in range(PAGE_LOAD_COUNT):
            for name, path in reports.items():
                load_times[name].append(time_first_screen(browser, path))
    for name, path in reports.items():
        size = f"{path.stat().st_size / 1e6:.1f} MB"
        percentiles = np.percentile(load_times[name], [0, 50, 100])
        print_row("First screen: min, median, max", name, size, *percentiles)


def main() -> None:
    args = parse_arguments(__doc__, parts=["trees", "report"])
    if "trees" in args.only:
        benchmark_rooting_and_dating(load_run(get_world_run(args.output_directory)).tree)
    if "report" in args.only:
        benchmark_report(args.output_directory)


if __name__ == "__main__":
    main()
