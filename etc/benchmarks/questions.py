"""The accuracy and the time with which `identify` finds a language's family."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from classification import get_family_nodes
from common import LEXIBANK, WORLD_ARGUMENTS, parse_arguments, print_row, run_command, write_lines
from growth import sample_held_out_languages

from cldfbench_dualcwe import identify, load_run
from cldfbench_dualcwe.encoder.pretrained import load_world_statistics
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.wordlist.model import Wordlist

QUERY_CONCEPT_COUNTS = (100, 40)


def write_query_lists(
    path: Path, wordlist: Wordlist, *, language_ids: Collection[str], concept_count: int
) -> Path:
    """Write each language's most basic concepts like field data: lower-case glosses, no IDs."""
    cluster_counts = load_world_statistics().get_cluster_counts(wordlist.concepts)
    forms = wordlist.forms
    lines = ["Language\tGloss\tSegments"]
    for language_index, language in enumerate(wordlist.languages):
        if language.id not in language_ids:
            continue
        form_indices = np.flatnonzero(forms.language == language_index)
        concepts = np.unique(forms.concept[form_indices])
        basic_concepts = concepts[np.argsort(-cluster_counts[concepts], kind="stable")]
        is_selected = np.isin(forms.concept[form_indices], basic_concepts[:concept_count])
        for index in form_indices[is_selected]:
            gloss = wordlist.concepts[forms.concept[index]].name.lower()
            lines.append(f"{language.id}\t{gloss}\t{forms.segments[index]}")
    return write_lines(path, lines)


def benchmark_held_out_languages(output_directory: Path, seed: int) -> None:
    held_out_ids = sample_held_out_languages(seed)
    path = output_directory / f"without-200-{seed}"
    if not path.exists():
        exclusion_file = write_lines(output_directory / f"held-{seed}.txt", held_out_ids)
        options = ["--exclude-languages", exclusion_file, "--replicates", 0, "--from-scratch"]
        run_command("train", *WORLD_ARGUMENTS, *options, "--output", path)
    run = load_run(path)
    lexibank = read_dataset(LEXIBANK)
    language_ids = [language.id for language in lexibank.languages]
    family_by_id = dict(zip(language_ids, get_family_nodes(lexibank.languages).tolist()))
    run_families = [family_by_id[language_id] for language_id in run.language_ids]
    for concept_count in QUERY_CONCEPT_COUNTS:
        query_file = write_query_lists(
            output_directory / "lists.tsv",
            lexibank,
            language_ids=set(held_out_ids),
            concept_count=concept_count,
        )
        queries = identify(run, query_file).languages
        best_matches = [query.relatives[0] for query in queries]
        true_families = np.array([family_by_id[query.id] for query in queries])
        has_relative = np.isin(true_families, run_families)
        is_correct = true_families == [family_by_id[match.id] for match in best_matches]
        is_significant = np.array([match.above_chance for match in best_matches])
        print_row(
            f"seed {seed}, {concept_count} words",
            f"best is of its family: {is_correct[has_relative].sum()} of {has_relative.sum()}",
            f"and above chance: {(is_correct & is_significant).sum()}",
            f"without family, above chance: {is_significant[~has_relative].sum()} "
            f"of {(~has_relative).sum()}",
        )


def benchmark_single_query(output_directory: Path) -> None:
    """Time `identify` and `add` for one list of 100 concepts, against all of Lexibank."""
    path = output_directory / "lexibank"
    if not path.exists():
        run_command("train", LEXIBANK, "--output", path)
    lexibank = read_dataset(LEXIBANK)
    query_file = write_query_lists(
        output_directory / "one.tsv",
        lexibank,
        language_ids={lexibank.languages[0].id},
        concept_count=100,
    )
    commands = {"identify": [], "add": ["--output", output_directory / "added", "--force"]}
    for name, options in commands.items():
        measurement = run_command(name, path, query_file, *options)
        print_row(name, f"{measurement.seconds:.1f} s, {measurement.peak_gigabytes:.1f} GB")


def main() -> None:
    args = parse_arguments(__doc__, parts=["held-out", "time"], default_seeds=[6, 7, 8])
    if "held-out" in args.only:
        for seed in args.seeds:
            benchmark_held_out_languages(args.output_directory, seed)
    if "time" in args.only:
        benchmark_single_query(args.output_directory)


if __name__ == "__main__":
    main()
