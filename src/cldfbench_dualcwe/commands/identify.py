"""Find the relatives of a wordlist among the languages of a run. Nothing is written."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_json, print_lines
from ..util.formatting import format_count, format_truncated_list
lazy from ..api.identify import identify
lazy from ..pipeline.identification import IdentifiedLanguage


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    options.add_dataset_arguments(parser)
    options.add_json_option(parser)
    options.add_selection_options(parser)
    options.add_catalog_option(parser, "clts", "CLTS clone")
    options.add_catalog_option(parser, "concepticon", "Concepticon clone, for --concepts")
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    identification = identify(
        args.run_directory,
        args.datasets,
        selection=options.get_selection(args),
        clts=args.clts_path,
        concepticon=args.concepticon_path,
        device=args.device,
    )
    if args.json:
        print_json(identification)
        return
    for language in identification.languages:
        _print_language(language)
        print_lines("")
    print_lines(*identification.notes)


def _print_language(language: IdentifiedLanguage) -> None:
    print_lines(
        f"{language.name}: {format_count(language.concepts, 'concept')} in common with the run"
    )
    relatives = [candidate for candidate in language.relatives if candidate.above_chance]
    if not relatives:
        _print_weak_matches(language)
        return
    for relative in relatives:
        family = f" ({relative.family})" if relative.family else ""
        print_lines(
            f"  {relative.name}{family}: similarity {relative.similarity:.2f} "
            f"on {format_count(relative.shared_concepts, 'concept')}, p = {relative.p_value:.1g}"
        )
    nearest = relatives[0]
    print_lines(
        f"  In the tree, it would be the sister of {format_truncated_list(language.beside)}.",
        f"  Its words most similar to those of {nearest.name}:",
        *(f"    {pair.concept}: {pair.first} ~ {pair.second}" for pair in nearest.word_pairs),
    )


def _print_weak_matches(language: IdentifiedLanguage) -> None:
    if names := [candidate.name for candidate in language.relatives if candidate.is_faint]:
        print_lines(
            f"  No relative. It is similar to {format_truncated_list(names)}, "
            "by descent or by contact."
        )
    else:
        print_lines("  No language of the run is similar to it above chance.")
