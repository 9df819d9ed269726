"""The accuracy and the time of `reconstruct`.

calibration  reported probabilities against the experts' proto-forms
given        with 90% of the proto-forms given, beside LingRex (which needs scikit-learn)
known        textbook laws of Polynesian and Indo-European
simulated    conditioned laws of simulated families, and shuffled words
time         30 simulated languages with 200 and 2,000 concepts
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from common import DATASETS, SHARED, parse_arguments, print_row, run_command
from simulation.sound_laws import SimulatedFamily, simulate_sound_laws

from cldfbench_dualcwe import cognates, load_run, reconstruct, train
from cldfbench_dualcwe.util.lingpy_logging import suppress_logging

sys.path.append(str(SHARED / "tools"))
lazy from cognate_matrix import read_matrix, train_on_matrix
lazy from lingrex.reconstruct import PatternReconstructor, transform_alignment
lazy from score_protoforms import build_sites, compute_ned, is_reversed
lazy from sklearn.svm import SVC

PROTOFORM_BENCHMARK = SHARED / "benchmarks" / "protoforms"
PROTO = "PROTO"
GIVEN_FRACTION = 0.9
MIN_EXAMPLE_COUNT = 10
# By dataset: whether to use its own cognate sets, and (language name, source, target) of each law.
KNOWN_LAWS = {
    "walworthpolynesian": (False, [("Hawai", "t", "k"), ("Tahiti", "k", "ʔ")]),
    "iecor": (
        True,
        [("Gothic", "p", "f"), ("Gothic", "t", "θ"), ("Gothic", "k", "h"), ("Romanian", "k", "tʃ")],
    ),
}

type Matrix = dict[str, dict[str, str]]


def print_calibration(name: str, outcomes: list[tuple[float, bool]], edges: list[float]) -> None:
    probabilities, is_right = np.array(outcomes).T
    bins = np.digitize(probabilities, edges)
    for index in np.unique(bins):
        is_in_bin = bins == index
        print_row(
            name,
            f"n = {is_in_bin.sum()}",
            f"reported {probabilities[is_in_bin].mean():.2f}",
            f"right {is_right[is_in_bin].mean():.2f}",
        )


def benchmark_calibration() -> None:
    form_outcomes, direction_outcomes = [], []
    for path in sorted(PROTOFORM_BENCHMARK.glob("*.tsv")):
        matrix = read_matrix(path)
        expected = {set_id: words.pop(PROTO) for set_id, words in matrix.items()}
        with tempfile.TemporaryDirectory() as directory:
            run, set_ids = train_on_matrix(matrix, Path(directory))
            result = reconstruct(run)
        for form in result.protoforms:
            distance = compute_ned(form.segments, expected[set_ids[form.form_ids[0]]])
            form_outcomes.append((form.probability, distance == 0))
        sites = build_sites(matrix, expected)
        for change in result.sound_changes:
            check = is_reversed(sites, set(change.languages), change.source, change.target)
            if check is not None:
                direction_outcomes.append((change.direction_probability, not check))
    print_calibration("proto-forms", form_outcomes, [0.2, 0.4, 0.6])
    print_calibration("directions", direction_outcomes, [0.6, 0.75, 0.9])


def predict_with_lingrex(training: Matrix, test: Matrix) -> dict[str, str]:
    """Use a linear SVM with prosody and word edges, which beats LingRex's default classifier."""
    rows: list[list] = [["doculect", "concept", "form", "tokens", "cogid"]]
    for label, words in enumerate(training.values(), 1):
        rows += [[name, str(label), word, word.split(), label] for name, word in words.items()]
    with suppress_logging():
        model = PatternReconstructor(dict(enumerate(rows)), PROTO, ref="cogid", fuzzy=False)
        transform = partial(transform_alignment, prosody=True, startend=True)
        model.fit(clf=SVC(kernel="linear"), onehot=True, func=transform)
        return {
            set_id: " ".join(model.predict([word.split() for word in words.values()], list(words)))
            for set_id, words in test.items()
        }


def benchmark_given_forms(seeds: list[int]) -> None:
    family_means = []
    for path in sorted(PROTOFORM_BENCHMARK.glob("*.tsv")):
        distances = []
        for seed in seeds:
            matrix = read_matrix(path)
            test_count = round((1 - GIVEN_FRACTION) * len(matrix))
            test_ids = random.Random(seed).sample(list(matrix), test_count)
            expected = {set_id: matrix[set_id].pop(PROTO) for set_id in test_ids}
            with tempfile.TemporaryDirectory() as directory:
                run, set_ids = train_on_matrix(matrix, Path(directory))
                result = reconstruct(run, ancestor=PROTO)
            actual = {set_ids[form.form_ids[0]]: form.segments for form in result.protoforms}
            peer = predict_with_lingrex(
                {set_id: words for set_id, words in matrix.items() if set_id not in expected},
                {set_id: matrix[set_id] for set_id in test_ids},
            )
            distances += [
                [compute_ned(forms.get(set_id, ""), form) for forms in (actual, peer)]
                for set_id, form in expected.items()
            ]
        family_means.append(np.mean(distances, axis=0))
        print_row(path.stem, "NED {:.3f}, LingRex {:.3f}".format(*family_means[-1]))
    print_row("mean", "NED {:.3f}, LingRex {:.3f}".format(*np.mean(family_means, axis=0)))


def benchmark_known_laws(output_directory: Path) -> None:
    for name, (is_expert, laws) in KNOWN_LAWS.items():
        run = train(DATASETS / name, output_directory / name, force=True)
        cognates(run, expert=is_expert)
        changes = reconstruct(run.path).sound_changes
        for language_name, source, target in laws:
            [language_id] = (
                item.id for item in run.wordlist.languages if language_name in item.name
            )
            found = [
                f"{change.rule} ({change.count} sets, {change.direction_probability:.2f})"
                for change in changes
                if language_id in change.languages
                and {change.source, change.target} == {source, target}
            ]
            print_row(language_name, f"{source} > {target}", "; ".join(found) or "not found")


def train_with_true_sets(family: SimulatedFamily, directory: Path) -> Path:
    directory.mkdir(exist_ok=True)
    run = train(family.write_wordlist(directory / "words.tsv"), directory / "run", force=True)
    cognates(run, expert=True)
    return run.path


def benchmark_simulated_laws(output_directory: Path) -> None:
    """A law counts if it has the right languages, segments and condition, on the inferred tree."""
    is_recovered, shuffled_law_count = [], 0
    for seed in range(10, 20):
        family = simulate_sound_laws(seed=seed)
        path = train_with_true_sets(family, output_directory / "simulated")
        reconstruct(path)
        run = load_run(path)
        [result] = run.reconstruction.families
        node_ids = [
            {run.language_ids[index] for index in indices}
            for indices in result.list_node_languages()
        ]
        is_recovered += [
            any(
                node_ids[law.node] == {f"L{tip}" for tip in family.get_languages(expected.node)}
                and expected.is_recovered_by(
                    law.source,
                    law.target,
                    lambda left, right, law=law: law.condition.holds_in_context(left, right, right),
                )
                for law in result.laws
            )
            for expected in family.laws
            if expected.example_count >= MIN_EXAMPLE_COUNT
        ]
        path = train_with_true_sets(family.shuffle_words(seed), output_directory / "simulated")
        shuffled_law_count += len(reconstruct(path).sound_changes)
    print_row("recovered", f"{mean(is_recovered):.1%} of {len(is_recovered)} laws")
    print_row("shuffled", f"{shuffled_law_count} laws in 10 families")


def benchmark_time(output_directory: Path) -> None:
    for concept_count in (200, 2000):
        family = simulate_sound_laws(language_count=30, concept_count=concept_count)
        path = train_with_true_sets(family, output_directory / f"laws-{concept_count}")
        measurement = run_command("reconstruct", path)
        print_row(
            f"{concept_count} concepts",
            f"{measurement.seconds:.1f} s, {measurement.peak_gigabytes:.1f} GB",
        )


def main() -> None:
    parts = ["calibration", "given", "known", "simulated", "time"]
    args = parse_arguments(__doc__, parts=parts, default_seeds=[1, 2, 3])
    if "calibration" in args.only:
        benchmark_calibration()
    if "given" in args.only:
        benchmark_given_forms(args.seeds)
    if "known" in args.only:
        benchmark_known_laws(args.output_directory)
    if "simulated" in args.only:
        benchmark_simulated_laws(args.output_directory)
    if "time" in args.only:
        benchmark_time(args.output_directory)


if __name__ == "__main__":
    main()
