"""List the words and sound changes for and against a group of a run's languages."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from ..cli import options
from ..cli.output import handle_errors, print_json, print_lines
from ..util.formatting import format_count, format_truncated_list
lazy from ..api.explain import explain
lazy from ..pipeline.explanation import Explanation, Rival

MAX_NAMES = 12


class Section(NamedTuple):
    heading: str
    is_supporting: bool
    kind: str
    max_items: int  # without --all


SECTIONS = [
    Section("Words for it", is_supporting=True, kind="word", max_items=15),
    Section("Sound changes for it", is_supporting=True, kind="sound change", max_items=10),
    Section("Words against it", is_supporting=False, kind="word", max_items=8),
    Section("Sound changes against it", is_supporting=False, kind="sound change", max_items=4),
]
SINGLE_LANGUAGE_SECTION = Section(
    "Its sound changes", is_supporting=True, kind="sound change", max_items=20
)


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument(
        "group",
        metavar="GROUP",
        nargs="?",
        help="IDs, names, Glottocodes or families, with commas; without it, only write the table",
    )
    parser.add_argument(
        "--all", action="store_true", help="list every item, and not only the strongest"
    )
    options.add_json_option(parser)
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    group = () if args.group is None else args.group
    explanation = explain(args.run_directory, group, device=args.device)
    if args.json:
        # The attribute `for_` has the JSON key "for".
        print_json({key.rstrip("_"): value for key, value in asdict(explanation).items()})
        return
    print_lines(*explanation.notes)
    if args.group is not None:
        _print_explanation(explanation, show_all=args.all)
    report_path = Path(args.run_directory) / "report.html"
    print_lines(
        f"The evidence for every branch is in the table cldf/evidence.csv, and in {report_path}"
    )


def _print_explanation(explanation: Explanation, *, show_all: bool) -> None:
    names = explanation.names
    support = "" if explanation.support is None else f", with a support of {explanation.support}"
    print_lines(
        f"{format_count(len(names), 'language')}: {format_truncated_list(names, MAX_NAMES)}",
        f"This is a branch of the tree{support}."
        if explanation.is_branch
        else "This is not a clade of the tree.",
        explanation.summary,
    )
    for section in SECTIONS if len(names) > 1 else [SINGLE_LANGUAGE_SECTION]:
        _print_section(explanation, section, show_all=show_all)
    if explanation.rival:
        _print_rival(explanation.rival)
    print_lines("")


def _print_section(explanation: Explanation, section: Section, *, show_all: bool) -> None:
    candidates = explanation.for_ if section.is_supporting else explanation.against
    items = [item for item in candidates if item.kind == section.kind]
    print_lines(
        "", f"{section.heading}, strongest first:" if items else f"{section.heading}: none."
    )
    shown_items = items if show_all else items[: section.max_items]
    for item in shown_items:
        print_lines(
            f"  {item.strength:.2f}  {item.name} ({item.status}), {item.extent}",
            f"        {item.examples}",
        )
    if hidden_count := len(items) - len(shown_items):
        print_lines(f"  --all lists {hidden_count} more.")


def _print_rival(rival: Rival) -> None:
    innovations = [*rival.sound_changes, *(f"'{concept}'" for concept in rival.concepts)]
    print_lines(
        "",
        f"The strongest alternative clade joins {format_truncated_list(rival.members)}",
        f"with {format_truncated_list(rival.outsiders)}.",
        f"Its evidence is {format_truncated_list(innovations, MAX_NAMES)}.",
    )
