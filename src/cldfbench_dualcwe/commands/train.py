"""Train DualCWE on wordlists, and write distances, a tree and concept stability."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors
lazy from ..api.train import train
lazy from ..cli.summary import print_summary


def register(parser: ArgumentParser) -> None:
    options.add_dataset_arguments(parser)
    parser.add_argument(
        "--output", metavar="DIR", help="run directory; by default, DATASET-dualcwe"
    )
    parser.add_argument(
        "--recipe",
        metavar="NAME_OR_TOML",
        default="default",
        help="default, paper, ldn, phmm, msa or a file",
    )
    parser.add_argument("--seed", type=int, default=1, help="the same seed reproduces a run")
    parser.add_argument(
        "--seeds", metavar="N", type=int, default=1, help="N seeds from --seed on, and a consensus"
    )
    parser.add_argument("--upgma", action="store_true", help="also write a UPGMA tree")
    parser.add_argument(
        "--outgroup", action="append", default=[], help="root on these languages: ID[,ID...]"
    )
    parser.add_argument(
        "--constraint", metavar="FILE", help="a Newick tree whose clades the tree must have"
    )
    parser.add_argument(
        "--family-column",
        metavar="NAME",
        help="languages with different values in it are unrelated",
    )
    parser.add_argument(
        "--replicates", metavar="N", type=int, help="for branch support; by default, by size"
    )
    parser.add_argument(
        "--from-scratch", action="store_true", help="do not start from the pretrained encoder"
    )
    options.add_search_options(parser, "the recipe msa")
    options.add_selection_options(parser)
    options.add_new_run_options(parser)


@handle_errors
def run(args: Namespace) -> None:
    new_run = train(
        args.datasets,
        args.output,
        recipe=args.recipe,
        seed=args.seed,
        seeds=args.seeds,
        upgma=args.upgma,
        selection=options.get_selection(args),
        outgroup=args.outgroup,
        constraint=args.constraint,
        family_column=args.family_column,
        replicates=args.replicates,
        from_scratch=args.from_scratch,
        tree=args.tree,
        search_folder=args.search_folder,
        **options.get_new_run_options(args),
    )
    print_summary(new_run)
