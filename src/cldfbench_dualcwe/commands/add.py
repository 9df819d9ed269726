"""Extend a run with new datasets, and write the result as a new run."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import groupby

from ..cli import options
from ..cli.output import handle_errors, print_lines
from ..util.formatting import format_truncated_list
lazy from ..api.add import add
lazy from ..cli.summary import print_summary
lazy from ..pipeline.loading import load_run
lazy from ..run import Change, Run

MAX_LINES_PER_CATEGORY = 12
MAX_IDS_PER_LIST = 2
MAX_WORD_PAIRS = 2
# The attributes of a run that `add` does not transfer, and the commands that recompute them.
COMMAND_BY_ARTIFACT = {
    "cognates": "cognates",
    "loans": "borrowings",
    "reconstruction": "reconstruct",
    "dates": "date",
    "evaluation": "evaluate",
}


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    options.add_dataset_arguments(parser)
    parser.add_argument("--output", metavar="DIR", required=True, help="the new run's directory")
    parser.add_argument(
        "--retrain", action="store_true", help="continue training, and rebuild all results"
    )
    options.add_search_options(parser, "the recipe msa")
    options.add_selection_options(parser)
    options.add_new_run_options(parser)


@handle_errors
def run(args: Namespace) -> None:
    base_run = load_run(args.run_directory)
    new_run = add(
        base_run,
        args.datasets,
        args.output,
        retrain=args.retrain,
        selection=options.get_selection(args),
        tree=args.tree,
        search_folder=args.search_folder,
        **options.get_new_run_options(args),
    )
    if not new_run.changes:
        print_lines("The run has this data already.")
    _print_changes(new_run.changes)
    print_summary(new_run, known_omissions=base_run.wordlist.omissions)
    _print_dropped_artifacts(base_run, new_run)


def _print_changes(changes: Sequence[Change]) -> None:
    """Print one line per language or clade, starting with the languages without a relative."""
    unrelated_lines = []
    language_lines = []
    moved_lines = []
    for (kind, languages), group in groupby(changes, lambda row: (row.kind, row.languages)):
        rows = list(group)
        subject = f"{kind.capitalize()} {_format_ids(languages)}"
        nearest_relative = next((row for row in rows if row.is_above_chance), None)
        if kind == "moved":
            old_sisters = _format_ids(rows[0].was_beside)
            new_sisters = _format_ids(rows[0].beside)
            moved_lines.append(f"{subject}: from {old_sisters} to {new_sisters}")
        elif kind == "removed":
            language_lines.append(subject)
        elif nearest_relative:
            word_pairs = "; ".join(nearest_relative.evidence.split("; ")[:MAX_WORD_PAIRS])
            language_lines.append(f"{subject}: near {nearest_relative.beside[0]} ({word_pairs})")
        else:
            unrelated_lines.append(f"{subject}: no relative above chance")
    for lines in (unrelated_lines, language_lines, moved_lines):
        print_lines(*lines[:MAX_LINES_PER_CATEGORY])
        if len(lines) > MAX_LINES_PER_CATEGORY:
            print_lines(f"... and {len(lines) - MAX_LINES_PER_CATEGORY} more in cldf/changes.csv")


def _format_ids(language_ids: list[str]) -> str:
    return format_truncated_list(language_ids, MAX_IDS_PER_LIST)


def _print_dropped_artifacts(base_run: Run, new_run: Run) -> None:
    commands = [
        f"dualcwe.{command}"
        for artifact, command in COMMAND_BY_ARTIFACT.items()
        if getattr(base_run, artifact) and not getattr(new_run, artifact)
    ]
    if commands:
        print_lines(
            f"These results are not carried over. To make them again: {', '.join(commands)}"
        )
