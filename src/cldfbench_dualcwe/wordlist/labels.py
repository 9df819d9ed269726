"""Unique labels for languages and concepts, within the limits of the programs that parse them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, count

from ..util.formatting import replace_control_characters
from .model import Concept, Language

# Java's syntax for numbers. SplitsTree rejects a taxon label that matches it.
NUMERIC_LABEL = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[dDfF]?|NaN|Infinity)")
MAX_MRBAYES_LABEL_LENGTH = 90  # MrBayes allows 99 characters, which leaves some for a suffix
# The R package ape misparses these characters even in a quoted label.
PUNCTUATION_SUBSTITUTES = str.maketrans("'\";[]", "’”,()")


def disambiguate_names(
    names: Sequence[str],
    qualify: Callable[[str, int], str],
    *,
    key: Callable[[str], str] = str,
    is_invalid: Callable[[str], bool] = lambda label: False,
) -> list[str]:
    """Qualify each repeated or invalid name until it is unique and valid.

    `qualify(label, index)` returns a longer label for `names[index]`. Two labels collide if
    their `key` is equal.
    """
    labels = list(names)
    key_counts = Counter(map(key, names))
    used_keys = set(key_counts)
    for index, label in enumerate(names):
        if key_counts[key(label)] > 1 or is_invalid(label):
            while key(label) in used_keys or is_invalid(label):
                label = qualify(label, index)
            labels[index] = label
            used_keys.add(key(label))
    return labels


def truncate_label(text: str, max_length: int) -> str:
    """Collapse whitespace, and truncate to `max_length` characters with an ellipsis."""
    text = " ".join(replace_control_characters(text).split())
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def create_display_labels(languages: Sequence[Language], max_length: int = 36) -> list[str]:
    """Label languages in figures and the report by name, with the ID if the name repeats."""
    return disambiguate_names(
        [truncate_label(language.name, max_length) for language in languages],
        lambda label, index: f"{label} [{truncate_label(languages[index].id, max_length)}]",
    )


def create_concept_labels(concepts: Sequence[Concept]) -> list[str]:
    """Label concepts by name, with the ID if the name repeats. LingPy identifies them by name."""
    return disambiguate_names(
        [concept.name for concept in concepts],
        lambda label, index: f"{label} ({concepts[index].id})",
    )


def create_nexus_ids(languages: Sequence[Language]) -> list[str]:
    """Return the IDs, with the name before a numeric one, which NEXUS reads as a taxon index."""
    used_ids = {language.id.casefold() for language in languages}

    def prefix_name(language: Language) -> str:
        decomposed_name = unicodedata.normalize("NFKD", language.name)
        ascii_name = decomposed_name.encode("ascii", "ignore").decode()
        prefix = "_".join(re.findall(r"[A-Za-z][A-Za-z0-9]*", ascii_name)) or "Language"
        while (label := f"{prefix}_{language.id}").casefold() in used_ids:
            prefix += "_"
        return label

    return [
        prefix_name(language) if NUMERIC_LABEL.fullmatch(language.id) else language.id
        for language in languages
    ]


def create_ascii_ids(languages: Sequence[Language]) -> list[str]:
    """Return NEXUS IDs that MrBayes accepts: in ASCII, short, and unique regardless of case.

    An ID that already qualifies is unchanged. `Māori` becomes `Maori`.
    """
    ids = create_nexus_ids(languages)

    def convert_to_ascii(label: str) -> str:
        decomposed = unicodedata.normalize("NFKD", label)
        letters = (letter for letter in decomposed if not unicodedata.combining(letter))
        text = "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in letters)
        text = re.sub(r"[^\w-]", "_", text)[:MAX_MRBAYES_LABEL_LENGTH]
        return f"Language_{text}" if not text or NUMERIC_LABEL.fullmatch(text) else text

    labels = list(map(convert_to_ascii, ids))
    used_keys = set()
    for index in sorted(
        range(len(ids)), key=lambda index: (labels[index] != ids[index], ids[index])
    ):
        candidates = chain([labels[index]], (f"{labels[index]}_{suffix}" for suffix in count(2)))
        labels[index] = next(label for label in candidates if label.lower() not in used_keys)
        used_keys.add(labels[index].lower())
    return labels


def create_nexus_names(languages: Sequence[Language]) -> list[str]:
    """Create unique names for use as quoted NEXUS labels."""

    def format_label(text: str) -> str:
        return " ".join(text.translate(PUNCTUATION_SUBSTITUTES).split())

    return _create_taxon_labels(languages, format_label)


def create_newick_names(languages: Sequence[Language]) -> list[str]:
    """Create unique names that need no quoting, which few Newick parsers support."""

    def format_label(text: str) -> str:
        return "_".join(re.findall(r"[^\s(),:]+", text.translate(PUNCTUATION_SUBSTITUTES)))

    return _create_taxon_labels(languages, format_label)


def _create_taxon_labels(
    languages: Sequence[Language], format_label: Callable[[str], str]
) -> list[str]:
    """Format each name, and append the ID to one that is repeated, empty or numeric."""
    return disambiguate_names(
        [format_label(replace_control_characters(language.name)) for language in languages],
        lambda label, index: format_label(f"{label or 'Language'} ({languages[index].id})"),
        key=lambda label: label.casefold().replace(",", ""),  # ape removes commas
        is_invalid=lambda label: not label or bool(NUMERIC_LABEL.fullmatch(label)),
    )


def map_labels_to_ids(languages: Sequence[Language]) -> dict[str, str]:
    """Map every taxon label that an exported file can contain to its language ID."""
    ids = [language.id for language in languages]
    label_lists = [
        create_newick_names(languages),
        create_nexus_names(languages),
        create_ascii_ids(languages),
        create_nexus_ids(languages),
        ids,
    ]
    return {label: language_id for labels in label_lists for label, language_id in zip(labels, ids)}
