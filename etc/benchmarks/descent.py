"""The root and the verdicts against Glottolog, and false loans in simulated families."""

import csv
import logging
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from classification import load_glottolog
from common import FAMILY_BENCHMARK, parse_arguments, print_row
from numpy.typing import NDArray
from simulation import simulate_random_family, write_tsv

from cldfbench_dualcwe import Run, borrowings, cognates, explain, load_run, train
from cldfbench_dualcwe.phylo.rooting import root_by_mad, root_on_outgroup
from cldfbench_dualcwe.phylo.tree import Tree
from cldfbench_dualcwe.pipeline.lexical_root import find_lexical_root
from cldfbench_dualcwe.subgrouping.verdicts import weigh_evidence

SIMULATED_SHAPES = [(30, 500), (8, 200), (20, 300), (14, 500)]  # languages and concepts
SIMULATION_SEEDS = range(100, 120)  # the thresholds were chosen on lower ones


class BranchVerdict(NamedTuple):
    verdict: str
    contradicts_glottolog: bool


def build_clade_masks(tree: Tree) -> NDArray[np.bool_]:
    return tree.sum_over_clades(np.eye(tree.tip_count, dtype=int)) > 0


def build_glottolog_masks(run: Run) -> NDArray[np.bool_]:
    """Return Glottolog's clades, with one row per clade. Language IDs must be Glottocodes."""
    glottolog = load_glottolog()
    nodes = {label: node for node, label in enumerate(glottolog.labels)}
    masks: dict[int, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(run.tree.tip_count, bool))
    for index, language in enumerate(run.language_ids):
        node = nodes[language]
        while node >= 0:
            masks[node][index] = True
            node = int(glottolog.tree.parents[node])
    return np.array(list(masks.values()))


def compute_triplet_error(tree: Tree, reference_masks: NDArray[np.bool_]) -> float:
    """Compute the fraction of the reference's rooted triplets that `tree` resolves otherwise."""

    def find_triplets(masks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        depths = masks.T.astype(int) @ masks
        return depths[:, :, None] > depths[:, None, :]

    is_resolved = find_triplets(reference_masks) & ~np.eye(tree.tip_count, dtype=bool)[..., None]
    return float(1 - find_triplets(build_clade_masks(tree))[is_resolved].mean())


def benchmark_root(output_directory: Path) -> None:
    errors = []
    for path in sorted(FAMILY_BENCHMARK.glob("*.tsv")):
        run = train(path, output_directory / path.stem, force=True, replicates=0)
        masks = build_glottolog_masks(run)
        lexical_tree = run.tree
        if lexical_root := find_lexical_root(run, cognates(run, align=False).found):
            lexical_tree = root_on_outgroup(run.tree, lexical_root.is_outgroup).tree
        trees = (root_by_mad(run.tree).tree, run.tree, lexical_tree)
        errors.append([compute_triplet_error(tree, masks) for tree in trees])
    print_row("Triplet error of MAD's root, train's and explain's", *np.mean(errors, 0).tolist())


def list_verdicts(run: Run) -> list[BranchVerdict]:
    """List the verdict of each internal branch, and whether it contradicts Glottolog."""
    assert run.branch_evidence is not None
    masks = build_glottolog_masks(run)
    verdicts = []
    for node, clade in enumerate(build_clade_masks(run.tree)):
        if run.tree.tip_count <= node < run.tree.root:
            conflicts = (masks & clade).any(1) & (masks & ~clade).any(1) & (~masks & clade).any(1)
            balance = weigh_evidence(run.branch_evidence.select_node(node))
            verdicts.append(BranchVerdict(balance.verdict, bool(conflicts.any())))
    return verdicts


def benchmark_verdicts(output_directory: Path) -> None:
    conflicts = defaultdict(list)
    for path in sorted(FAMILY_BENCHMARK.glob("*.tsv")):
        with path.open(encoding="utf-8") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            if not any(row["COGID"] for row in rows):
                continue
        run = train(path, output_directory / path.stem, force=True, replicates=0)
        explain(run)
        for verdict, is_conflicting in list_verdicts(load_run(run.path)):
            conflicts[verdict].append(is_conflicting)
    for verdict, values in conflicts.items():
        print_row(verdict, len(values), float(np.mean(values)))


def benchmark_false_loans(output_directory: Path) -> None:
    counts = []
    for seed in SIMULATION_SEEDS:
        language_count, concept_count = SIMULATED_SHAPES[seed % len(SIMULATED_SHAPES)]
        rows, _ = simulate_random_family(
            seed, language_count=language_count, concept_count=concept_count
        )
        source = write_tsv(rows, output_directory / "simulated.tsv")
        run = train(source, output_directory / "simulated", force=True, replicates=0)
        counts.append(int(borrowings(run).found.is_loan.sum()))
    print_row("Loans in each family without borrowing", *counts)


PARTS = {"root": benchmark_root, "verdicts": benchmark_verdicts, "loans": benchmark_false_loans}


def main() -> None:
    args = parse_arguments(__doc__, parts=list(PARTS))
    logging.disable(logging.INFO)
    for name, run_part in PARTS.items():
        if name in args.only:
            run_part(args.output_directory)


if __name__ == "__main__":
    main()
