"""Reconstruct proto-forms and sound laws, and add them to a run."""

from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from pathlib import Path

from ..cli import options
from ..cli.output import handle_errors, print_json, print_lines
from ..util.formatting import format_count, format_truncated_list
lazy from ..api.reconstruct import reconstruct
lazy from ..export.reconstruction_records import ProtoLanguage, SoundChange
lazy from ..pipeline.derivation import Derivation
lazy from ..pipeline.loading import open_run
lazy from ..pipeline.reconstruction_command import ReconstructionResult

# Without --all:
MAX_FAMILIES = 5
MAX_PROTOFORMS = 12
MAX_BRANCHES = 40
MAX_CHANGES_PER_BRANCH = 8
MAX_SEGMENTS = 60


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument(
        "--clade",
        action="append",
        default=[],
        metavar="GROUP",
        help="reconstruct only the ancestor of these languages: ID[,ID...]",
    )
    parser.add_argument(
        "--ancestor",
        metavar="LANGUAGE",
        help="take this language's words as proto-forms, and learn the others from them",
    )
    parser.add_argument(
        "--derive",
        action="append",
        default=[],
        metavar="WORD",
        help="show how the laws derive a word: a form ID, a concept or a spelling",
    )
    parser.add_argument(
        "--irregular", action="store_true", help="list the words that the laws fail to derive"
    )
    parser.add_argument("--all", action="store_true", help="list every proto-form and sound law")
    options.add_json_option(parser)
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    opened_run = open_run(args.run_directory)
    result = reconstruct(
        opened_run, clade=args.clade, ancestor=args.ancestor, derive=args.derive, device=args.device
    )
    if args.json:
        print_json(result)
        return
    names = {language.id: language.name for language in opened_run.wordlist.languages}
    print_lines(*result.notes)
    for derivation in result.derivations:
        _print_derivation(derivation, names)
    if args.irregular:
        for word in result.irregular_words:
            print_lines(
                f"{names[word.language]} '{word.concept}': *{word.protoform} should give "
                f"{word.expected}, not {word.attested}"
            )
    if args.derive or args.irregular:
        return
    families = sorted(result.proto_languages, key=lambda family: -len(family.languages))
    for family in families[: None if args.all else MAX_FAMILIES]:
        _print_family(family, result, names, show_all=args.all)
    if families:
        directory = Path(args.run_directory) / "cldf"
        print_lines(
            "",
            f"{format_count(len(result.protoforms), 'proto-form')} and "
            f"{format_count(len(result.sound_changes), 'sound law')} are in {directory}, as "
            "protoforms.csv and sound-changes.csv." + " --all lists them here." * (not args.all),
        )


def _format_branch(language_ids: list[str], names: dict[str, str]) -> str:
    return format_truncated_list([names[language_id] for language_id in language_ids])


def _print_family(
    family: ProtoLanguage, result: ReconstructionResult, names: dict[str, str], *, show_all: bool
) -> None:
    protoforms = [form for form in result.protoforms if form.proto_language == family.id]
    given_count = sum(form.is_given for form in protoforms)
    inventory = [f"{name} {count}" for name, count in family.inventory.items()]
    print_lines(
        "",
        f"{family.id}: {format_count(len(protoforms), 'proto-form')}"
        + (f" ({given_count:,} given)" if given_count else "")
        + f" from {format_count(len(family.languages), 'language')}. The laws derive "
        f"{family.regular_count:,} of {format_count(family.word_count, 'word')}.",
        "Inventory: "
        + format_truncated_list(inventory, len(inventory) if show_all else MAX_SEGMENTS),
        "",
    )
    if not show_all:
        protoforms.sort(key=lambda form: (form.is_given, -len(form.form_ids)))
    for form in protoforms[: None if show_all else MAX_PROTOFORMS]:
        probability = "given" if form.is_given else f"{form.probability:.2f}"
        print_lines(f"  {probability:>5}  {form.notation}  '{form.concept}'")

    branches: dict[tuple[str, ...], list[SoundChange]] = defaultdict(list)
    for change in result.sound_changes:
        if change.proto_language == family.id:
            branches[tuple(change.languages)].append(change)
    print_lines(
        "",
        "Sound laws, after the probability of their direction:" if branches else "No sound laws.",
    )
    for languages, changes in list(branches.items())[: None if show_all else MAX_BRANCHES]:
        print_lines(_format_branch(list(languages), names))
        # The laws of one source stay together, in the order in which they apply.
        totals = Counter[str]()
        for change in changes:
            totals[change.source] += change.count
        changes.sort(
            key=lambda change: (change.is_notational, -totals[change.source], change.source)
        )
        shown = changes[: None if show_all else MAX_CHANGES_PER_BRANCH]
        print_lines(*map(_format_change, shown))
        if len(shown) < len(changes):
            print_lines(f"        and {len(changes) - len(shown)} more")


def _format_change(change: SoundChange) -> str:
    details = [format_count(change.count, "set")]
    if change.exceptions:
        details.append(format_count(len(change.exceptions), "exception"))
    if change.precedes:
        details.append(f"before {' and '.join(change.precedes)}")
    if change.is_notational:
        details.append("perhaps only notation")
    return f"  {change.direction_probability:.2f}  {change.rule}  ({'; '.join(details)})"


def _print_derivation(derivation: Derivation, names: dict[str, str]) -> None:
    print_lines(f"{derivation.language} '{derivation.concept}': *{derivation.protoform}")
    for step in derivation.steps:
        print_lines(
            f"  > {step.segments}  by {'; '.join(step.rules)}"
            f"  ({_format_branch(step.languages, names)})"
        )
    verdict = "regular" if derivation.is_regular else "irregular"
    print_lines(f"  attested: {derivation.attested}  ({verdict})")
