"""Detect and align cognate sets, or import your corrections, and add them to a run."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_lines
from ..util.formatting import LOW_CONFIDENCE_THRESHOLD, format_count
lazy from ..api.cognates import cognates
lazy from ..cognacy.cognates import Cognates


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument(
        "--from",
        dest="corrections",
        metavar="EDITED_TSV",
        help="import the cells that you changed in this copy of lingpy/wordlist.tsv",
    )
    parser.add_argument(
        "--confirm", action="store_true", help="with --from: its unchanged sets are yours too"
    )
    parser.add_argument(
        "--delete-missing", action="store_true", help="with --from: delete the words that it lacks"
    )
    parser.add_argument("--prefer", choices=["file", "run"], help="with --from: settle conflicts")
    parser.add_argument(
        "--expert", action="store_true", help="start from the dataset's own cognate sets"
    )
    parser.add_argument(
        "--align", action=BooleanOptionalAction, help="with correspondence patterns"
    )
    parser.add_argument(
        "--by-morpheme", action=BooleanOptionalAction, help="characters and tree from COGIDS"
    )
    parser.add_argument(
        "--ascertainment",
        action=BooleanOptionalAction,
        help="begin each concept with a column of zeros",
    )
    parser.add_argument(
        "--likelihood", action="store_true", help="the tree by maximum likelihood, with IQ-TREE"
    )
    options.add_search_options(parser, "--likelihood")
    options.add_discard_option(parser)
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    result = cognates(
        args.run_directory,
        corrections=args.corrections,
        confirm=args.confirm,
        delete_missing=args.delete_missing,
        prefer=args.prefer,
        expert=args.expert,
        align=args.align,
        by_morpheme=args.by_morpheme,
        ascertainment=args.ascertainment,
        likelihood=args.likelihood,
        tree=args.tree,
        search_folder=args.search_folder,
        discard_judgements=args.discard_judgements,
        device=args.device,
    )
    _print_counts(result.found)
    print_lines(*result.notes, f"Added to {args.run_directory}")


def _print_counts(detected: Cognates) -> None:
    labels = detected.label[detected.label > 0]
    print_lines(
        f"{format_count(len(labels), 'form')} in {format_count(len(set(labels)), 'cognate set')}"
    )
    if uncertain_count := int((detected.confidence < LOW_CONFIDENCE_THRESHOLD).sum()):
        print_lines(
            f"Check first: {format_count(uncertain_count, 'form')} "
            f"with CONFIDENCE under {LOW_CONFIDENCE_THRESHOLD}"
        )
    if patterns := detected.patterns:
        irregular_count = len(set(patterns.exception_forms.tolist()))
        print_lines(
            f"{format_count(len(patterns.site_counts), 'pattern')} in cldf/correspondences.csv; "
            f"marked as IRREGULAR: {format_count(irregular_count, 'form')}"
        )
