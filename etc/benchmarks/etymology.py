"""Cognates, alignments and loans against expert annotations, and compared with LingPy.

LingPy's Infomap clustering needs igraph.
"""

import csv
import logging
import random
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import (
    DATASETS,
    FAMILY_BENCHMARK,
    FAMILY_DATASET_NAMES,
    get_world_run,
    parse_arguments,
    print_row,
    run_command,
    time_call,
)
from numpy.typing import NDArray

from cldfbench_dualcwe import Run, borrowings, train
from cldfbench_dualcwe.alignment.multiple import align_cognate_sets
from cldfbench_dualcwe.cognacy.b_cubed import compute_b_cubed
from cldfbench_dualcwe.cognacy.detection import detect_cognate_sets, fit_threshold
from cldfbench_dualcwe.config.cognacy import CognateDetectionParameters
from cldfbench_dualcwe.pipeline.search_inputs import SearchInputs
from cldfbench_dualcwe.pipeline.tokens import tokenize_forms
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.util.arrays import split_indices_by_group
from cldfbench_dualcwe.util.lingpy_logging import import_lingpy

OTHER_DATASET_NAMES = ["iecor", "chaconcolumbian", "kesslersignificance", "mannburmish"]

type Labels = NDArray[np.int64]  # one cognate set per form, and 0 for none
type Alignment = list[str]  # the segments and gaps of one word


class DetectionScore(NamedTuple):
    f_score: float
    seconds: float


def read_cldf_table(dataset_name: str, file_name: str) -> list[dict[str, str]]:
    with (DATASETS / dataset_name / "cldf" / file_name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def train_dataset(name: str, output_directory: Path) -> Run:
    return train(DATASETS / name, output_directory / name, force=True)


def get_expert_labels(run: Run) -> Labels:
    """Number the input's cognate sets, split by concept."""
    forms = run.wordlist.forms
    set_numbers = np.unique(forms.cognate_set, return_inverse=True)[1] + 1
    return (set_numbers * len(run.wordlist.concepts) + forms.concept) * (forms.cognate_set != "")


def compute_f_score(run: Run, labels: Labels, form_mask: NDArray[np.bool_] | bool = True) -> float:
    """Compute the B-cubed F-score on the expert-annotated forms in `form_mask`."""
    expert_labels = get_expert_labels(run)
    labels = labels * len(run.wordlist.concepts) + run.wordlist.forms.concept
    is_scored = (expert_labels > 0) & form_mask
    return compute_b_cubed(labels[is_scored], expert_labels[is_scored]).f_score


def detect_with_dualcwe(
    run: Run, *, annotated_labels: Labels | None = None, use_tones: bool = True
) -> Labels:
    inputs = SearchInputs(run, "auto")
    words = inputs.embedded_words
    if annotated_labels is not None:
        words = replace(words, annotated_labels=annotated_labels[inputs.words.form_indices])
    if not use_tones:
        words = replace(words, tones=np.zeros_like(words.tones))
    clusters = run.distance_result.cluster_labels
    parameters = CognateDetectionParameters.from_recipe(run.recipe)
    threshold = fit_threshold(
        words, similarity=inputs.select_similarity(), clusters=clusters, parameters=parameters
    )
    partition = detect_cognate_sets(
        words,
        similarity=inputs.select_similarity(),
        clusters=clusters,
        parameters=replace(parameters, threshold=threshold),
    )
    return inputs.to_form_order(partition.labels)


def detect_with_lexstat(run: Run) -> Labels:
    random.seed(1)
    lexstat = import_lingpy().LexStat(str(run.path / "lingpy" / "wordlist.tsv"))
    lexstat.get_scorer(runs=1000)
    lexstat.cluster("lexstat", "infomap", threshold=0.55, ref="detected")
    return np.array([lexstat[index + 1, "detected"] for index in range(len(lexstat))])


def score_detector(detect_sets: Callable[[Run], Labels], run: Run) -> DetectionScore:
    start = time.perf_counter()
    labels = detect_sets(run)
    return DetectionScore(f_score=compute_f_score(run, labels), seconds=time.perf_counter() - start)


def compare_with_lexstat(output_directory: Path) -> None:
    print_row("Dataset", "F", "Seconds", "LexStat F", "LexStat seconds")
    rows = []
    for name in FAMILY_DATASET_NAMES:
        run = train_dataset(name, output_directory)
        row = [*score_detector(detect_with_dualcwe, run), *score_detector(detect_with_lexstat, run)]
        rows.append(row)
        print_row(name, *row)
    print_row("mean", *np.mean(rows, 0).tolist())


def benchmark_other_datasets(output_directory: Path) -> None:
    for name in OTHER_DATASET_NAMES:
        print_row(name, *score_detector(detect_with_dualcwe, train_dataset(name, output_directory)))


def benchmark_evidence_sources(output_directory: Path) -> None:
    """Measure the gain from tones, and that from annotating the other half of the concepts."""
    tone_scores = []
    annotation_scores = []
    for path in sorted(FAMILY_BENCHMARK.glob("*.tsv")):
        if not (read_dataset(path).forms.cognate_set != "").any():
            continue
        run = train(path, output_directory / path.stem, force=True, replicates=0)
        labels = detect_with_dualcwe(run)
        if tokenize_forms(run).find_first_tones().any():
            toneless_labels = detect_with_dualcwe(run, use_tones=False)
            tone_scores.append(
                [compute_f_score(run, toneless_labels), compute_f_score(run, labels)]
            )
        is_even_concept = run.wordlist.forms.concept % 2 == 0
        for is_annotated in (is_even_concept, ~is_even_concept):
            annotations = get_expert_labels(run) * is_annotated
            supervised_labels = detect_with_dualcwe(run, annotated_labels=annotations)
            annotation_scores.append(
                [
                    compute_f_score(run, labels, ~is_annotated),
                    compute_f_score(run, supervised_labels, ~is_annotated),
                ]
            )
    print_row(
        f"{len(tone_scores)} families without and with tones", *np.mean(tone_scores, 0).tolist()
    )
    improved_count = sum(after > before for before, after in annotation_scores)
    print_row(
        "Without and with the other half annotated",
        *np.mean(annotation_scores, 0).tolist(),
        f"higher in {improved_count} of {len(annotation_scores)}",
    )


def align_with_dualcwe(run: Run, words: Sequence[str], labels: Labels) -> list[Alignment]:
    aligned = align_cognate_sets(tokenize_forms(run, words), labels)
    return [row.split() for row in aligned.format_rows()]


def align_with_lingpy(run: Run, words: Sequence[str], labels: Labels) -> list[Alignment]:
    alignments: dict[int, Alignment] = {}
    for members in split_indices_by_group(labels):
        distinct_words = sorted({words[index] for index in members})
        matrix = [word.split() for word in distinct_words]
        if len(distinct_words) > 1:
            multiple = import_lingpy().Multiple(matrix)
            multiple.prog_align()
            matrix = multiple.alm_matrix
        alignments |= {index: matrix[distinct_words.index(words[index])] for index in members}
    return [alignments[index] for index in range(len(words))]


def list_sites(labels: Labels, alignments: Sequence[Alignment]) -> list[Hashable]:
    """List the cognate set and the column of every segment."""
    return [
        (label, column)
        for label, alignment in zip(labels, alignments)
        for column, cell in enumerate(alignment)
        if cell != "-"
    ]


def count_equal_pairs(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) for count in Counter(keys).values())


def benchmark_alignments(output_directory: Path) -> None:
    """Align the expert's cognate sets, and print the F-score of segment pairs in one column."""
    name = "savelyevturkic"
    run = train_dataset(name, output_directory)
    segments_by_form = {row["ID"]: row["Segments"] for row in read_cldf_table(name, "forms.csv")}
    words = []
    set_ids = []
    expert_alignments = []
    for row in read_cldf_table(name, "cognates.csv"):
        cells = [cell for cell in row["Alignment"].split() if cell not in "()"]
        word = segments_by_form[row["Form_ID"]]
        if cells and len(cells) - cells.count("-") == len(word.split()):
            words.append(word)
            set_ids.append(row["Cognateset_ID"])
            expert_alignments.append(cells)
    labels = np.unique(set_ids, return_inverse=True)[1]
    expert_sites = list_sites(labels, expert_alignments)
    for aligner, align_words in {
        "DualCWE": align_with_dualcwe,
        "LingPy": align_with_lingpy,
    }.items():
        sites = list_sites(labels, align_words(run, words, labels))
        shared_pair_count = count_equal_pairs(zip(sites, expert_sites))
        total_pair_count = count_equal_pairs(sites) + count_equal_pairs(expert_sites)
        seconds = time_call(align_words, run, words, labels)
        print_row(aligner, len(words), 2 * shared_pair_count / total_pair_count, seconds)


def benchmark_loans(output_directory: Path) -> None:
    run = train_dataset("sabor", output_directory)
    is_loan = borrowings(run, donors="Spanish").found.is_loan
    donors = {row["ID"]: row["Donor_Language"] for row in read_cldf_table("sabor", "forms.csv")}
    is_true = np.array([donors[form_id].startswith("Spanish") for form_id in run.wordlist.forms.id])
    print_row("sabor", "F1", float(2 * (is_loan & is_true).sum() / (is_loan.sum() + is_true.sum())))

    run = train_dataset("kesslersignificance", output_directory)
    is_loan = borrowings(run, donors="French").found.is_loan
    true_count = (is_loan & run.wordlist.forms.loan).sum()
    print_row("kesslersignificance", "detected and true", is_loan.sum(), true_count)

    run = train_dataset("seabor", output_directory)
    clusters = borrowings(run).found.cluster
    expert_clusters = {
        row["Target_Form_ID"]: row["Xenolog_Cluster_ID"]
        for row in read_cldf_table("seabor", "borrowings.csv")
        if row["Xenolog_Cluster_ID"].startswith("expert-")
    }
    # On both sides, a form without a cluster is a singleton.
    expert_names = [expert_clusters.get(form_id, form_id) for form_id in run.wordlist.forms.id]
    expert_labels = np.unique(expert_names, return_inverse=True)[1]
    labels = np.where(clusters, clusters, -1 - np.arange(len(clusters)))
    print_row("seabor", "B-cubed F", compute_b_cubed(labels, expert_labels).f_score)


def benchmark_world(output_directory: Path) -> None:
    run_directory = get_world_run(output_directory)
    for name in ("cognates", "borrowings"):
        measurement = run_command(name, run_directory)
        print_row(
            f"world {name}", f"{measurement.seconds:.0f} s, {measurement.peak_gigabytes:.2f} GB"
        )


PARTS = {
    "six": compare_with_lexstat,
    "others": benchmark_other_datasets,
    "evidence": benchmark_evidence_sources,
    "alignments": benchmark_alignments,
    "loans": benchmark_loans,
    "world": benchmark_world,
}


def main() -> None:
    args = parse_arguments(__doc__, parts=list(PARTS))
    logging.disable(logging.INFO)
    for name, run_part in PARTS.items():
        if name in args.only:
            run_part(args.output_directory)


if __name__ == "__main__":
    main()
