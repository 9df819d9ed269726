"""Detect likely loans, and add them to a run."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_lines
from ..util.formatting import format_count
lazy from ..api.borrowings import borrowings


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument(
        "--donor", action="append", default=[], help="find loans from these languages: ID[,ID...]"
    )
    parser.add_argument("--tree", action="store_true", help="also infer the tree without the loans")
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    result = borrowings(args.run_directory, donors=args.donor, tree=args.tree, device=args.device)
    cluster_labels = result.found.cluster[result.found.is_loan]
    forms = format_count(len(cluster_labels), "form")
    clusters = format_count(len(set(cluster_labels)), "cluster")
    relation = "borrowed from the donors" if args.donor else "shared by borrowing"
    print_lines(f"{forms} likely {relation}, in {clusters}")
    print_lines(*result.notes, f"Added to {args.run_directory}")
