"""Reroot or constrain a run, and write a tree for print and for other programs."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_lines, print_written_files
from ..errors import UserError
lazy from ..api.tree import tree


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)

    group = parser.add_argument_group("the root and the constraint, which are saved in the run")
    group.add_argument(
        "--outgroup",
        metavar="GROUP",
        action="append",
        help="root on these: IDs, names, Glottocodes or column values, separated by commas",
    )
    group.add_argument("--auto-root", action="store_true", help="restore the automatic root")
    group.add_argument(
        "--constraint", metavar="FILE", help="a Newick tree whose clades the tree must have"
    )
    group.add_argument("--no-constraint", action="store_true", help="remove the constraint")

    group = parser.add_argument_group("the output")
    group.add_argument(
        "--tree", metavar="ID", default="tree", help="such as ultrametric or cognate-tree"
    )
    group.add_argument(
        "--clade", metavar="GROUP", action="append", help="only the smallest clade with these"
    )
    group.add_argument(
        "--collapse",
        metavar="N",
        type=float,
        default=0,
        help="collapse branches with support under N",
    )
    group.add_argument("--ids", action="store_true", help="label tips by ID, and not by name")

    group = parser.add_argument_group("the figure")
    group.add_argument(
        "--colour",
        "--color",
        metavar="COLUMN",
        default="Family",
        help="Family, Dataset, Group, None, or any column of the languages or of --colour-table",
    )
    group.add_argument(
        "--colour-table", "--color-table", metavar="FILE", help="with a row for each language"
    )
    group.add_argument(
        "--label",
        metavar="NAME=GROUP",
        action="append",
        default=[],
        help="name the smallest clade with these languages",
    )
    group.add_argument(
        "--shape", default="auto", help="rectangular or circular; by default, by the tree's size"
    )
    options.add_format_option(group)


@handle_errors
def run(args: Namespace) -> None:
    update = tree(
        args.run_directory,
        args.outgroup,
        auto_root=args.auto_root,
        constraint=args.constraint,
        no_constraint=args.no_constraint,
        collapse=args.collapse,
        tree=args.tree,
        clade=args.clade,
        ids=args.ids,
        colour=args.colour,
        colour_table=args.colour_table,
        labels=dict(map(_parse_label, args.label)),
        shape=args.shape,
        formats=options.get_formats(args),
    )
    print_lines(*update.notes)
    print_written_files(sorted(update.files))


def _parse_label(text: str) -> list[str]:
    name, _, group = map(str.strip, text.partition("="))
    if not (name and group):
        raise UserError(f"--label must have the form NAME=GROUP, but is {text!r}.")
    return [name, group]
