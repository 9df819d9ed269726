"""Recurring sound correspondences between two languages."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..alignment.sites import Position, extract_reflexes
from ..errors import UserError
from ..run import Run
from ..wordlist.index import build_language_index
from .tokens import tokenize_forms


class CorrespondenceExample(NamedTuple):
    concept: str
    first: str  # the aligned segments of the first language's form
    second: str
    cognate_set: int


@dataclass(frozen=True)
class Correspondence:
    first: str  # a segment, or "-" for a gap
    second: str
    count: int
    expected: float  # the count if the segments of the two languages were independent
    positions: dict[str, int]  # the counts for "initial", "medial" and "final"
    examples: list[CorrespondenceExample]
    # Word pairs in which `first` is aligned with a segment that it has in no other pair.
    exceptions: list[CorrespondenceExample]


class SegmentPair(NamedTuple):
    first: str
    second: str


class Occurrence(NamedTuple):
    example: CorrespondenceExample
    position: int  # a value of `Position`


def find_language_correspondences(run: Run, first: str, second: str) -> list[Correspondence]:
    """Find the recurring correspondences in the aligned cognate sets of two named languages."""
    if not (run.cognates and run.cognates.alignment):
        raise UserError(f"{run.path} has no alignments yet. Run dualcwe.cognates on it.")
    language_index = build_language_index(run.wordlist)
    first_language = language_index.find_unique_match(first)
    second_language = language_index.find_unique_match(second)
    if first_language == second_language:
        raise UserError(
            f"Correspondences need two different languages, but {first!r} and {second!r} are one."
        )
    labels = run.cognates.label
    alignments = run.cognates.alignment
    form_languages = run.wordlist.forms.language
    is_aligned = (labels > 0) & (np.array(alignments, object) != "")
    first_forms = np.flatnonzero((form_languages == first_language) & is_aligned)
    second_forms = np.flatnonzero((form_languages == second_language) & is_aligned)
    # Of several synonyms in one cognate set, only the first is counted.
    _, first_matches, second_matches = np.intersect1d(
        labels[first_forms], labels[second_forms], return_indices=True
    )
    form_indices = np.concatenate([first_forms[first_matches], second_forms[second_matches]])
    if not len(form_indices):
        return []
    return find_recurring_correspondences(
        run,
        form_indices=form_indices,
        alignments=[alignments[index] for index in form_indices],
        cognate_sets=labels[form_indices],
    )


def find_recurring_correspondences(
    run: Run,
    *,
    form_indices: NDArray[np.integer],
    alignments: list[str],
    cognate_sets: NDArray[np.integer],
) -> list[Correspondence]:
    """Find the segment pairs that occur in two or more aligned word pairs, most frequent first.

    Each argument has the length 2 * pair_count: the first language's forms, then the second's.
    """
    occurrences = _collect_occurrences(
        run, form_indices=form_indices, alignments=alignments, cognate_sets=cognate_sets
    )
    pair_counts = Counter({pair: len(items) for pair, items in occurrences.items()})
    first_counts = Counter(pair.first for pair in pair_counts.elements())
    second_counts = Counter(pair.second for pair in pair_counts.elements())

    recurring_examples = {}
    exceptions: dict[str, list[CorrespondenceExample]] = defaultdict(list)
    for pair, _ in pair_counts.most_common():
        examples = list(dict.fromkeys(occurrence.example for occurrence in occurrences[pair]))
        if len(examples) > 1:
            recurring_examples[pair] = examples
        else:
            exceptions[pair.first] += examples
    return [
        Correspondence(
            first=pair.first,
            second=pair.second,
            count=pair_counts[pair],
            expected=first_counts[pair.first] * second_counts[pair.second] / pair_counts.total(),
            positions=_count_positions(occurrences[pair]),
            examples=examples,
            # Popping assigns the exceptions to the segment's most frequent correspondence.
            exceptions=exceptions.pop(pair.first, []),
        )
        for pair, examples in recurring_examples.items()
    ]


def _count_positions(occurrences: list[Occurrence]) -> dict[str, int]:
    counts = Counter(occurrence.position for occurrence in occurrences)
    return {position.name.lower(): counts[position] for position in Position}


def _collect_occurrences(
    run: Run,
    *,
    form_indices: NDArray[np.integer],
    alignments: list[str],
    cognate_sets: NDArray[np.integer],
) -> dict[SegmentPair, list[Occurrence]]:
    """Group the alignment sites that both languages attest by their pair of segments."""
    form_concepts = run.wordlist.forms.concept
    sides, pair_indices = np.divmod(np.arange(len(form_indices)), len(form_indices) // 2)
    reflexes = extract_reflexes(
        tokenize_forms(run, alignments), pair_indices, sides, min_language_count=1
    )
    occurrences = defaultdict(list)
    # Reflexes are sorted by site, so a site that both languages attest has two adjacent rows.
    for row in np.flatnonzero(np.diff(reflexes.site_indices) == 0).tolist():
        first_word, second_word = reflexes.form_indices[row : row + 2]
        example = CorrespondenceExample(
            concept=run.wordlist.concepts[form_concepts[form_indices[first_word]]].name,
            first=alignments[first_word],
            second=alignments[second_word],
            cognate_set=int(cognate_sets[first_word]),
        )
        pair = SegmentPair(*reflexes.segment_names[reflexes.segments[row : row + 2]])
        position = int(reflexes.sites.positions[reflexes.site_indices[row]])
        occurrences[pair].append(Occurrence(example=example, position=position))
    return occurrences
