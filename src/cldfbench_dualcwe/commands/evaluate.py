"""Score runs or Newick trees against Glottolog, geography and published stability rankings."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import asdict
from textwrap import shorten

from ..cli import options
from ..cli.output import handle_errors, print_lines
from ..util.formatting import format_truncated_list
lazy from ..api.evaluate import compare
lazy from ..evaluation.scores import Comparison, UniqueBranches
lazy from ..export.score_tables import DisplayTable, tabulate_scores

MAX_ROWS = 25
MAX_CELL_WIDTH = 56
MAX_NAMES = 12


def register(parser: ArgumentParser) -> None:
    parser.add_argument(
        "subjects", metavar="RUN_OR_NEWICK", nargs="+", help="several are compared side by side"
    )
    parser.add_argument(
        "--reference", metavar="GLOTTOLOG", help="Newick file, glottolog-cldf dataset or clone"
    )
    parser.add_argument(
        "--languages", metavar="CSV", help="table with ID and Glottocode, for a tree's tips"
    )
    parser.add_argument(
        "--ranking",
        metavar="LIST[:+COLUMN]",
        action="append",
        default=[],
        help="a Concepticon list or a file to compare stability with; + if higher is more stable",
    )
    options.add_catalog_option(
        parser, "concepticon", "Concepticon clone; gives all the paper's rankings"
    )
    parser.add_argument("--no-save", action="store_true", help="do not save the scores in the run")
    options.add_json_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    scores_by_name = compare(
        args.subjects,
        args.reference,
        args.languages,
        rankings=args.ranking,
        concepticon=args.concepticon_path,
        save=not args.no_save,
    )
    if args.json:
        _print_scores_as_json(scores_by_name)
    else:
        for table in tabulate_scores(scores_by_name):
            _print_table(table)
        _print_branch_differences(scores_by_name)
    notes = dict.fromkeys(note for scores in scores_by_name.values() for note in scores.notes)
    print_lines(*notes, file=sys.stderr)


def _print_scores_as_json(scores_by_name: Mapping[str, Comparison]) -> None:
    """Print a single subject's scores as one object, and several as an object by name."""
    objects = {name: asdict(scores) for name, scores in scores_by_name.items()}
    print_lines(json.dumps(objects if len(objects) > 1 else next(iter(objects.values()))))


def _print_table(table: DisplayTable) -> None:
    columns = [
        [header, *(shorten(cell, MAX_CELL_WIDTH, placeholder=" ...") for cell in cells[:MAX_ROWS])]
        for header, cells in table.columns.items()
        if any(cells)
    ]
    widths = [max(map(len, column)) for column in columns]
    print_lines(table.title)
    for row in zip(*columns):
        print_lines("  ".join(map(str.ljust, row, widths)).rstrip())
    row_count = max(map(len, table.columns.values()))
    if row_count > MAX_ROWS:
        print_lines(f"... and {row_count - MAX_ROWS} more")
    print_lines("")


def _print_branch_differences(scores_by_name: Mapping[str, Comparison]) -> None:
    """Print the branches in which the first subject and each other subject differ."""
    first_name = next(iter(scores_by_name))
    for other_name, unique in scores_by_name[first_name].not_in.items():
        _print_unique_branches(first_name, other_name, unique)
        if unique.branches is not None:
            reverse = scores_by_name[other_name].not_in[first_name]
            _print_unique_branches(other_name, first_name, reverse)


def _print_unique_branches(name: str, other_name: str, unique: UniqueBranches) -> None:
    branches = unique.branches
    if branches is None:
        print_lines(f"{name} and {other_name} share too few languages to compare their branches.")
        return
    print_lines(
        f"Branches of {name} that {other_name} lacks, on the {unique.common_languages:,} "
        f"languages that both have: {len(branches):,}"
    )
    if branches:
        print_lines("Support  Languages")
    for branch in branches[:MAX_ROWS]:
        support = "" if branch.support is None else branch.support
        print_lines(f"{support:>7}  {format_truncated_list(branch.names, MAX_NAMES)}")
    if len(branches) > MAX_ROWS:
        print_lines(f"... and {len(branches) - MAX_ROWS} more, which --json lists")
    print_lines("")
