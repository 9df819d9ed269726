"""The CLDF table of sound correspondence patterns."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...alignment.patterns import Patterns
from ...alignment.sites import Position
from ...run import Run
from ...wordlist.model import Wordlist
from ..delimited import format_integers
from .schema import Table, declare_integers, declare_strings

MAX_EXAMPLE_SETS = 10
MAX_LISTED_SEGMENTS = 4
# Subtracted from each reflex count, so that a reflex that does not recur only breaks ties.
SINGLE_OCCURRENCE_DISCOUNT = 0.999


def declare_correspondence_tables(run: Run) -> dict[str, Table]:
    """Declare one row for each pattern. Pattern IDs begin at 1, and 0 means no pattern."""
    if not (run.cognates and (patterns := run.cognates.patterns)):
        return {}
    cognate_labels = run.cognates.label
    columns = {
        "ID": declare_strings(lambda: format_integers(patterns.exported_ids), term="id"),
        "Sounds": declare_strings(
            lambda: _format_frequent_segments(patterns),
            description="Its most frequent reflexes; - is none.",
        ),
        "Count": declare_integers(
            patterns.site_counts, description="How many columns of alignments show the pattern."
        ),
    }
    for position in Position:
        columns[position.name.title()] = declare_integers(
            np.bincount(patterns.site_patterns, patterns.site_positions == position)[1:],
            description=f"How many of them are {position.name.lower()} in their word or morpheme.",
        )
    columns |= {
        "Reflexes": declare_strings(
            lambda: _format_reflexes(patterns, run.language_ids),
            description="Each language's regular reflex, and in how many of its words it has it.",
        ),
        "Examples": declare_strings(
            lambda: _format_example_sets(patterns, run.wordlist, cognate_labels),
            description="Cognate sets, with their concepts.",
        ),
        "Exceptions": declare_strings(
            lambda: _format_exceptions(patterns, run.wordlist),
            description="The forms that break the pattern, with their sound.",
        ),
    }
    table = Table(columns=columns, description="Recurring sound correspondences.", allow_zip=False)
    return {"correspondences.csv": table}


def _format_frequent_segments(patterns: Patterns) -> Iterator[str]:
    """Format each pattern's segments that recur in some language, by descending frequency."""
    segment_count = len(patterns.segment_names)
    keys, key_indices = np.unique(
        patterns.reflex_patterns * segment_count + patterns.reflex_segments, return_inverse=True
    )
    pattern_ids, segments = np.divmod(keys, segment_count)
    weights = np.bincount(key_indices, patterns.reflex_counts - SINGLE_OCCURRENCE_DISCOUNT)
    order = np.lexsort((-weights, pattern_ids))
    segment_names = patterns.segment_names[segments[order]]
    is_recurring = weights[order] >= 1
    for start, end in _find_pattern_ranges(patterns, pattern_ids[order]):
        listed_count = max(1, min(MAX_LISTED_SEGMENTS, int(is_recurring[start:end].sum())))
        yield " : ".join(segment_names[start : start + listed_count])


def _format_reflexes(patterns: Patterns, language_ids: list[str]) -> Iterator[str]:
    reflexes = [
        f"{language_id} {segment} {count}/{total}"
        for language_id, segment, count, total in zip(
            np.array(language_ids, object)[patterns.reflex_languages],
            patterns.segment_names[patterns.reflex_segments],
            patterns.reflex_counts.tolist(),
            patterns.reflex_totals.tolist(),
        )
    ]
    return _join_by_pattern(patterns, patterns.reflex_patterns, np.array(reflexes, object))


def _format_example_sets(
    patterns: Patterns, wordlist: Wordlist, cognate_labels: NDArray[np.integer]
) -> Iterator[str]:
    set_labels, first_forms = np.unique(cognate_labels, return_index=True)
    concept_indices = wordlist.forms.concept[first_forms]
    set_names = [
        f"{label} ({wordlist.concepts[concept_index].name})"
        for label, concept_index in zip(set_labels.tolist(), concept_indices.tolist())
    ]
    site_names = np.array(set_names, object)[np.searchsorted(set_labels, patterns.site_labels)]
    return _join_by_pattern(
        patterns, patterns.site_patterns, site_names, max_items=MAX_EXAMPLE_SETS
    )


def _format_exceptions(patterns: Patterns, wordlist: Wordlist) -> Iterator[str]:
    form_ids = wordlist.forms.id[patterns.exception_forms]
    segments = patterns.segment_names[patterns.exception_segments]
    return _join_by_pattern(patterns, patterns.exception_patterns, form_ids + " " + segments)


def _join_by_pattern(
    patterns: Patterns,
    pattern_ids: NDArray[np.integer],
    strings: NDArray[np.object_],
    *,
    max_items: int | None = None,
) -> Iterator[str]:
    """Join the distinct `strings` of each pattern. `pattern_ids` has one entry for each string."""
    order = np.argsort(pattern_ids, kind="stable")
    sorted_strings = strings[order].tolist()
    for start, end in _find_pattern_ranges(patterns, pattern_ids[order]):
        yield "; ".join(list(dict.fromkeys(sorted_strings[start:end]))[:max_items])


def _find_pattern_ranges(
    patterns: Patterns, sorted_ids: NDArray[np.integer]
) -> Iterator[tuple[int, int]]:
    """Iterate over the start and end index of each pattern in `sorted_ids`."""
    offsets = np.searchsorted(sorted_ids, 1 + np.arange(len(patterns.site_counts) + 1))
    return pairwise(offsets.tolist())
