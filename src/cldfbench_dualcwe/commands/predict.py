"""Predict a language's word for each cognate set, and flag attested words that deviate."""

from argparse import ArgumentParser, Namespace

from ..cli import options
from ..cli.output import handle_errors, print_json, print_lines
from ..util.formatting import format_count
lazy from ..api.predict import predict
lazy from ..pipeline.reflex_prediction import Prediction, SetPrediction

MAX_ITEMS = 15  # in each section, without --all
MAX_SOURCES = 2


def register(parser: ArgumentParser) -> None:
    options.add_run_argument(parser)
    parser.add_argument("language", metavar="LANGUAGE", help="an ID, a Glottocode or a name")
    parser.add_argument("--all", action="store_true", help="list every cognate set")
    options.add_json_option(parser)
    options.add_device_option(parser)


@handle_errors
def run(args: Namespace) -> None:
    result = predict(args.run_directory, args.language, device=args.device)
    if args.json:
        print_json(result)
    else:
        _print_prediction(result, show_all=args.all)


def _print_prediction(result: Prediction, *, show_all: bool) -> None:
    sections: dict[str, list[SetPrediction]] = {
        status: [] for status in ("missing", "other_word", "irregular", "attested")
    }
    for item in sorted(result.predictions, key=lambda item: -item.probability):
        is_irregular = any(word.is_irregular for word in item.attested)
        sections["irregular" if is_irregular else item.status].append(item)
    attested_count = sum(len(item.attested) for item in result.predictions)
    noun = "morpheme" if result.by_morpheme else "word"
    print_lines(
        *result.notes,
        f"{result.name} has {format_count(attested_count, noun)} with cognates. Held out in turn, "
        f"{result.accuracy:.0%} are predicted exactly,",
        f"and {result.mean_distance:.0%} of the segments are wrong. "
        "A number is the probability of exactly that form.",
    )
    headings = {
        "missing": "Concepts without a word",
        "other_word": "Cognates to look for, where the concept has another word",
        "irregular": "Far from the prediction: possible errors or loans",
    }
    if show_all:
        headings["attested"] = f"Other attested {noun}s"
    for status, heading in headings.items():
        items = sections[status]
        shown_items = items if show_all else items[:MAX_ITEMS]
        print_lines("", f"{heading}:" if items else f"{heading}: none.")
        for item in shown_items:
            _print_item(item)
        if hidden_count := len(items) - len(shown_items):
            print_lines(f"  --all lists {hidden_count:,} more.")


def _print_item(item: SetPrediction) -> None:
    reflexes = [(item.segments, item.probability), *item.alternatives]
    expected = ", ".join(f"[{segments}] {probability:.2f}" for segments, probability in reflexes)
    if item.attested:
        attested = ", ".join(f"[{word.segments}]" for word in item.attested)
        expected = f"has {attested}; expected {expected}"
    sources = ", ".join(f"{word.language} [{word.segments}]" for word in item.sources[:MAX_SOURCES])
    if len(item.sources) > MAX_SOURCES:
        sources += f" and {len(item.sources) - MAX_SOURCES} more"
    print_lines(
        f"  {item.concept} (set {item.cognate_set}): {expected}",
        f"      from {sources}",
    )
