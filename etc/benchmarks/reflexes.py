"""Reflex prediction: the SIGTYP 2022 task, calibration and flags, and the time of `predict`."""

import random
import shutil
from pathlib import Path

import numpy as np
from common import DATASETS, parse_arguments, print_row, run_command, run_tool, write_lines

from cldfbench_dualcwe import Selection, cognates, load_run, predict, train

PROBABILITY_BOUNDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001)
REPLACED_FRACTION = 0.05
DATASET = DATASETS / "walworthpolynesian"  # the network was not trained on it
LANGUAGES = ("Hawaiian", "Maori", "Samoan", "Tongan", "Tahitian")


def measure_shared_task() -> None:
    for proportion in ("0.10", "0.50"):
        result = run_tool("score_reflexes.py", "--proportion", proportion)
        print_row("Proportion", "NED", *result["datasets"], "Seconds")
        print_row(proportion, result["ned"], *result["datasets"].values(), round(result["seconds"]))


def create_run(directory: Path) -> Path:
    if not directory.exists():
        cognates(train(DATASET, directory), expert=True)
    return directory


def measure_calibration(run_directory: Path) -> None:
    """Compare the stated probabilities with the accuracy under cross-validation."""
    probabilities, is_correct, is_irregular = np.array(
        [
            (item.probability, word.distance == 0, word.is_irregular)
            for language in LANGUAGES
            for item in predict(run_directory, language).predictions
            for word in item.attested[:1]
        ]
    ).T
    print_row("Probability from", "Words", "Mean probability", "Exactly right")
    bins = np.digitize(probabilities, PROBABILITY_BOUNDS) - 1
    for index in np.unique(bins):
        is_selected = bins == index
        means = probabilities[is_selected].mean(), is_correct[is_selected].mean()
        print_row(PROBABILITY_BOUNDS[index], is_selected.sum(), *means)
    print_row("All", len(bins), probabilities.mean(), is_correct.mean())
    print_row("Flagged", int(is_irregular.sum()))


def measure_flags(run_directory: Path, directory: Path, seed: int) -> None:
    """Replace some words by other words of their language, and count those that are flagged."""
    run = load_run(run_directory)
    forms, rng = run.wordlist.forms, random.Random(seed)
    rows, replaced_ids = ["ID\tDOCULECT\tCONCEPT\tTOKENS\tCOGID"], set()
    for index, (language, concept) in enumerate(zip(forms.language, forms.concept)):
        segments = forms.segments[index]
        if rng.random() < REPLACED_FRACTION:
            segments = rng.choice(forms.segments[forms.language == language])
            replaced_ids.add(str(index + 1))
        cells = (index + 1, run.language_ids[language], f"c{concept}", segments)
        rows.append("\t".join(map(str, (*cells, run.cognates.label[index]))))
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    path = write_lines(directory / "words.tsv", rows)
    cognates(
        train(path, directory / "run", selection=Selection(gloss_language="none")), expert=True
    )
    is_replaced, is_irregular = np.array(
        [
            (word.form_id in replaced_ids, word.is_irregular)
            for language in LANGUAGES
            for item in predict(directory / "run", language).predictions
            for word in item.attested
        ]
    ).T
    print_row("Words", "Count", "Flagged")
    for name, mask in (("Replaced", is_replaced), ("Others", ~is_replaced)):
        print_row(name, mask.sum(), is_irregular[mask].mean())


def main() -> None:
    args = parse_arguments(__doc__, parts=["sigtyp", "calibration", "flags", "speed"])
    run_directory = args.output_directory / "reflexes"
    if "sigtyp" in args.only:
        measure_shared_task()
    if "calibration" in args.only:
        measure_calibration(create_run(run_directory))
    if "flags" in args.only:
        for seed in args.seeds:
            directory = args.output_directory / "reflexes-replaced"
            measure_flags(create_run(run_directory), directory, seed)
    if "speed" in args.only:
        arguments = (create_run(run_directory), LANGUAGES[0])
        run_command("predict", *arguments)  # compiles the kernels
        measurement = run_command("predict", *arguments)
        print_row("predict", f"{measurement.seconds:.1f} s", f"{measurement.peak_gigabytes:.1f} GB")


if __name__ == "__main__":
    main()
