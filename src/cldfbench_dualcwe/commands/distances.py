"""Write the distances of all pairs as text, which a run of over 3,000 languages lacks."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_lines, print_written_files
lazy from ..api.distances import write_distances


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)


@handle_errors
def run(args: Namespace) -> None:
    update = write_distances(args.run_directory)
    print_lines(*update.notes)
    print_written_files(update.files)
