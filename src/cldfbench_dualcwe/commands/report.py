"""Rewrite a run's report.html, and write its tree and stability figures for print."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_lines, print_written_files
lazy from ..api.report import report


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    options.add_format_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    update = report(args.run_directory, options.get_formats(args))
    print_lines(*update.notes)
    print_written_files(update.files)
