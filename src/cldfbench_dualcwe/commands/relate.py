"""Test whether two groups of a run's languages are more similar than chance. Nothing is written."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_json, print_lines
from ..util.formatting import format_count
lazy from ..api.relate import relate
lazy from ..pipeline.relation import Relation

MAX_ROWS = 15


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument(
        "groups", metavar="GROUP", nargs=2, help="IDs, names, Glottocodes or families, with commas"
    )
    options.add_json_option(parser)
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    first_group, second_group = args.groups
    relation = relate(args.run_directory, first_group, second_group, device=args.device)
    if args.json:
        print_json(relation)
        return
    _print_tests(relation)
    if relation.pattern != "chance":
        _print_word_pairs(relation)
    if relation.correspondences:
        _print_correspondences(relation)


def _print_tests(relation: Relation) -> None:
    print_lines(
        f"{format_count(len(relation.first), 'language')} against "
        f"{format_count(len(relation.second), 'language')}",
        f"p = {relation.p_value:.2g} on all words for {format_count(relation.concepts, 'concept')}",
    )
    if relation.p_value_every_concept != relation.p_value:
        print_lines(f"p = {relation.p_value_every_concept:.2g} with the less basic concepts too")
    loans = format_count(relation.loans_left_out, "likely loan")
    print_lines(
        f"p = {relation.p_value_stable:.2g} on the {relation.stable_concepts} most stable concepts",
        f"p = {relation.p_value_without_loans:.2g} without {loans}",
        relation.verdict,
    )
    if relation.is_same_family and relation.decision != "related":
        print_lines("The run has them in one family, on the evidence of other languages.")


def _print_word_pairs(relation: Relation) -> None:
    print_lines("", f"The most similar of {format_count(len(relation.word_pairs), 'word pair')}:")
    for pair in relation.word_pairs[:MAX_ROWS]:
        print_lines(
            f"  {pair.concept}: {pair.first_language} {pair.first} "
            f"~ {pair.second_language} {pair.second}"
        )


def _print_correspondences(relation: Relation) -> None:
    first_language, second_language = relation.closest_languages
    print_lines(
        "",
        f"Recurring correspondences in the similar words of {first_language} and "
        f"{second_language}:",
    )
    for correspondence in relation.correspondences[:MAX_ROWS]:
        print_lines(
            f"  {correspondence.first} ~ {correspondence.second}: {correspondence.count} times, "
            f"{correspondence.expected:.1f} expected by chance"
        )
