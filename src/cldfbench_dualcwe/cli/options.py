"""Command-line arguments that several commands have."""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from dataclasses import fields
from typing import Any

lazy from ..wordlist.selection import Selection


def add_run_argument(parser: ArgumentParser) -> None:
    parser.add_argument("run_directory", metavar="RUN")


def add_dataset_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "datasets",
        metavar="DATASET",
        nargs="+",
        help="CLDF metadata file or directory, table or spreadsheet, installed dataset, URL, "
        "Zenodo DOI, Lexibank name ([OWNER/]NAME[@TAG]), or the word example",
    )


def add_selection_options(parser: ArgumentParser) -> None:
    """Add one option for each field of `Selection`."""
    group = parser.add_argument_group("selection")
    group.add_argument(
        "--languages", metavar="FILE", help="keep these: IDs, Glottocodes or names, one per line"
    )
    group.add_argument("--exclude-languages", metavar="FILE", help="exclude these")
    group.add_argument("--clade", metavar="GLOTTOCODE", help="keep this clade of Glottolog")
    group.add_argument(
        "--concepts", metavar="FILE_OR_LIST", help="keep these; or a Concepticon list's ID"
    )
    group.add_argument(
        "--top-concepts", metavar="N", type=int, help="the list's first N, or the N best attested"
    )
    group.add_argument(
        "--min-concepts", metavar="N", type=int, default=20, help="minimum per language"
    )
    group.add_argument(
        "--one-per-glottocode", action="store_true", help="keep the variety with most concepts"
    )
    group.add_argument(
        "--drop-loans", action="store_true", help="exclude forms that the data flags as loans"
    )

    group = parser.add_argument_group("reading")
    group.add_argument(
        "--column",
        dest="columns",
        metavar="ROLE=HEADER",
        action="append",
        default=[],
        help="as in concept=Item",
    )
    group.add_argument(
        "--glosses", metavar="TSV", help="your Concepticon IDs: a corrected glosses.tsv"
    )
    group.add_argument(
        "--gloss-language", metavar="CODE", help="such as en or es; none maps no gloss"
    )
    group.add_argument("--asjp", action="store_true", help="the words are in ASJP code")
    group.add_argument(
        "--profile", metavar="TSV", help="segment forms with this profile, or directory of profiles"
    )
    group.add_argument(
        "--assume-ipa", action="store_true", help="segment forms that have no segments as IPA"
    )


def get_selection(args: Namespace) -> Selection:
    return Selection(**{field.name: getattr(args, field.name) for field in fields(Selection)})


def add_device_option(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_catalog_option(parser: _ActionsContainer, name: str, description: str) -> None:
    """Add `--NAME` as `NAME_path`: cldfbench requires a catalog for an argument named after it."""
    parser.add_argument(f"--{name}", dest=f"{name}_path", metavar="PATH", help=description)


def add_discard_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--discard-judgements", action="store_true", help="delete what cognates --from imported"
    )


def add_new_run_options(parser: ArgumentParser) -> None:
    """Add the options for catalogs, device and overwriting that `train` and `add` share."""
    group = parser.add_argument_group("catalogs")
    add_catalog_option(group, "clts", "CLTS clone; by default, the table included in linse")
    add_catalog_option(group, "concepticon", "Concepticon clone, for --concepts")
    add_catalog_option(
        group, "glottolog", "Newick file, glottolog-cldf dataset or clone, for --clade"
    )
    add_device_option(parser)
    parser.add_argument("--force", action="store_true", help="replace an unedited run directory")
    add_discard_option(parser)


def get_new_run_options(args: Namespace) -> dict[str, Any]:
    """Return the values of `add_new_run_options` as keyword arguments."""
    return {
        "clts": args.clts_path,
        "concepticon": args.concepticon_path,
        "glottolog": args.glottolog_path,
        "device": args.device,
        "force": args.force,
        "discard_judgements": args.discard_judgements,
    }


def add_search_options(parser: ArgumentParser, required_option: str) -> None:
    group = parser.add_argument_group(f"the maximum-likelihood search, with {required_option}")
    group.add_argument(
        "--search-folder", metavar="DIR", help="keep the matrix and IQ-TREE's files here"
    )
    group.add_argument(
        "--tree", metavar="FILE", help="read the trees of a search that was run elsewhere"
    )


def add_format_option(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--format", action="append", help="of the figures: svg (the default), pdf, png, or a,b"
    )


def get_formats(args: Namespace) -> list[str]:
    return ",".join(args.format or ["svg"]).split(",")
