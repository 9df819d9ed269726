"""Date a run's tree in years, from the known ages of some clades or old languages."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_json, print_lines
from ..util.formatting import format_age_range
lazy from ..api.date import date
lazy from ..export.ages import CalibrationCheck


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument(
        "ages",
        metavar="AGES",
        help="a table with the columns GROUP, MIN_AGE and MAX_AGE, in years before 2000",
    )
    options.add_json_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    result = date(args.run_directory, args.ages)
    if args.json:
        print_json(result)
        return
    print_lines("Each calibration, and its age as the others predict it (95% interval):")
    print_lines(*map(_format_check, result.calibrations), *result.notes)
    print_lines(
        f"Added to {args.run_directory}: cldf/ages.csv has all ages, and "
        "`dualcwe.tree --tree dated` draws them."
    )


def _format_check(check: CalibrationCheck) -> str:
    line = f"  {check.name}: {format_age_range(check.min_age, check.max_age)}; "
    if check.predicted_age is None:
        return f"{line}the others are not enough to predict it"
    interval = format_age_range(check.predicted_min_age, check.predicted_max_age)
    line += f"predicted {check.predicted_age:,} ({interval})"
    return line if check.is_consistent else f"{line}, which conflicts"
