"""The assignment of forms to sets, as it is carried from one analysis to the next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..config.alignment import CORRESPONDENCE_PARAMETERS
from ..wordlist.annotations import parse_morpheme_sets
from .cognates import Cognates, Origin


@dataclass(frozen=True, kw_only=True)
class SetAssignment:
    """Arrays of shape (form_count,). A form with the label 0 has yet to be assigned."""

    labels: NDArray[np.int64]
    origins: NDArray[np.int8]
    confidence: NDArray[np.float64]  # of detection, without the penalty for irregular segments
    near_miss_scores: NDArray[np.float32]
    morpheme_cells: NDArray[np.object_]  # as in COGIDS

    @classmethod
    def from_cognates(cls, cognates: Cognates) -> SetAssignment:
        return cls(
            labels=cognates.label.astype(np.int64),
            origins=cognates.origin,
            confidence=shift_confidence(cognates, sign=1),
            near_miss_scores=cognates.get_near_miss_scores(),
            morpheme_cells=np.array(cognates.parts or [""] * len(cognates.label), object),
        )

    def select_rows(self, rows: NDArray[np.integer]) -> SetAssignment:
        """Copy and reindex the forms. A row of -1 yields an unassigned form."""
        is_missing = rows < 0
        return SetAssignment(
            labels=np.where(is_missing, 0, self.labels[rows]),
            origins=np.where(is_missing, np.int8(Origin.NONE), self.origins[rows]),
            confidence=np.where(is_missing, np.nan, self.confidence[rows]),
            near_miss_scores=np.where(is_missing, np.nan, self.near_miss_scores[rows]),
            morpheme_cells=np.where(is_missing, "", self.morpheme_cells[rows]),
        )


def shift_confidence(cognates: Cognates, *, sign: int) -> NDArray[np.float64]:
    """Subtract (`sign` -1) or restore (+1) the penalty for each irregular segment, in log odds."""
    if cognates.patterns is None:
        return cognates.confidence
    exception_counts = np.bincount(cognates.patterns.exception_forms, minlength=len(cognates.label))
    penalties = exception_counts * np.log(CORRESPONDENCE_PARAMETERS.exception_odds_ratio)
    shifted = expit(logit(cognates.confidence) + sign * penalties)
    return np.where(exception_counts > 0, shifted, cognates.confidence)


def continue_assignment(
    cognates: Cognates,
    previous: SetAssignment,
    *,
    fixed_labels: NDArray[np.int64],
    fixed_morpheme_labels: NDArray[np.int64],
) -> Cognates:
    """Give new `cognates` the labels of `previous`, and its confidence for the seeded words."""
    previous_morphemes = parse_morpheme_sets(previous.morpheme_cells.tolist())
    previous_morpheme_labels = replace(
        cognates,
        morpheme_counts=previous_morphemes.counts,
        morpheme_labels=previous_morphemes.set_ids,
    ).get_morpheme_labels(cognates.morpheme_counts)
    is_seeded = np.isnan(cognates.confidence) & (cognates.origin == Origin.AUTOMATIC)
    return replace(
        cognates,
        label=_reuse_labels(cognates.label, previous.labels, fixed_labels),
        confidence=np.where(is_seeded, previous.confidence, cognates.confidence),
        near_miss_scores=np.where(
            is_seeded, previous.near_miss_scores, cognates.get_near_miss_scores()
        ),
        morpheme_labels=_reuse_labels(
            cognates.morpheme_labels, previous_morpheme_labels, fixed_morpheme_labels
        ),
    )


def _reuse_labels(
    labels: NDArray[np.int64], previous_labels: NDArray[np.int64], fixed_labels: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Renumber the sets that are not in `fixed_labels`, so that they keep their previous labels.

    A previous label goes to the set that has most of its members, and no new set receives one.
    """
    new_labels = {label: label for label in [0, *np.unique(fixed_labels).tolist()]}
    used_labels = set(new_labels)
    is_free = ~np.isin(labels, list(new_labels))
    pair_counts = Counter(zip(labels[is_free].tolist(), previous_labels[is_free].tolist()))
    for (label, previous), _ in pair_counts.most_common():
        if label not in new_labels and previous not in used_labels:
            new_labels[label] = previous
            used_labels.add(previous)
    unused_labels = iter_unused_labels(np.append(previous_labels, list(used_labels)), len(labels))
    distinct_labels, set_indices = np.unique(labels, return_inverse=True)
    return np.array(
        [
            new_labels[label] if label in new_labels else next(unused_labels)
            for label in distinct_labels.tolist()
        ],
        np.int64,
    )[set_indices]


def iter_unused_labels(used_labels: NDArray[np.integer], member_count: int) -> Iterator[int]:
    """Yield the unused labels after the automatic ones, which do not exceed `member_count`."""
    start = int(used_labels[used_labels <= member_count].max(initial=0)) + 1
    reserved = set(used_labels[used_labels >= start].tolist())
    return (label for label in count(start) if label not in reserved)
