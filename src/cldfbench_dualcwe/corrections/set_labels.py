"""Translation of the set labels in an edited file to those of the run.

A label means "the set of the other words with this label in the file". The run may have
renumbered that set since the export, or may have given the number to another set.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..cognacy.partition import iter_unused_labels

type Labels = NDArray[np.int64]
type Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Members:
    """The words or morphemes of a run and a file, with one entry each. A label of 0 is no set."""

    current_labels: Labels
    file_labels: Labels  # 0 if it is not in the file
    concept_indices: NDArray[np.integer]
    is_edited: Mask
    is_outdated: Mask  # moved by another import since the file was exported
    is_movable: Mask  # placed automatically, so that it may be returned to its set in the file
    is_requested: Mask  # its set must be as in the file, though the member itself is not edited
    is_numbered_freely: Mask  # its label was chosen without knowing the run's labels


@dataclass(frozen=True, kw_only=True)
class Translation:
    labels: Labels  # by member
    affected_labels: list[int]  # of the sets that edits have changed or refer to
    renumbered: dict[int, int]  # the run's label for each new set whose own label was taken
    unwitnessed_members: list[int]  # edited into a label that no unedited row of the file has


def translate_labels(members: Members) -> Translation:
    current, in_file = members.current_labels, members.file_labels
    is_selected = (members.is_edited | members.is_requested) & (in_file > 0)
    groups = _group_members(in_file, np.isin(in_file, in_file[is_selected]))
    targets = _find_referenced_sets(members, groups)
    unwitnessed_members = [
        index
        for label in groups.keys() - targets
        for index in groups[label]
        if members.is_edited[index]
    ]
    labels = np.where(members.is_edited, 0, current)
    for indices in groups.values():
        is_returned = members.is_movable[indices] | members.is_requested[indices]
        labels[np.array(indices)[is_returned & ~members.is_outdated[indices]]] = 0

    remaining = _group_members(labels, np.isin(labels, list(groups.keys() - targets)))
    claimed_labels = set(targets.values())
    unused_labels = iter_unused_labels(np.append(current, in_file), len(current))
    renumbered = {}
    for label in sorted(groups.keys() - targets):
        holders = remaining.get(label, [])
        # A file without any row of a set can still name it, within its concept.
        concepts = set(members.concept_indices[groups[label]].tolist())
        is_named = any(
            not in_file[index] and members.concept_indices[index] in concepts for index in holders
        )
        is_free = members.is_numbered_freely[groups[label]].all()
        targets[label] = label
        if is_free and label not in claimed_labels and members.is_movable[holders].all():
            labels[holders] = next(unused_labels)
        elif label in claimed_labels or (holders and (is_free or not is_named)):
            targets[label] = renumbered[label] = next(unused_labels)
    for label, indices in groups.items():
        labels[indices] = np.where(labels[indices] == 0, targets[label], labels[indices])
    is_left = members.is_edited & (in_file > 0) & ~members.is_numbered_freely
    affected_labels = {*targets.values(), *current[is_left].tolist()}
    return Translation(
        labels=labels,
        affected_labels=sorted(affected_labels - {0}),
        renumbered=renumbered,
        unwitnessed_members=sorted(unwitnessed_members),
    )


def _group_members(labels: Labels, mask: Mask) -> dict[int, list[int]]:
    groups = defaultdict(list)
    for index, label in zip(np.flatnonzero(mask).tolist(), labels[mask].tolist()):
        groups[label].append(index)
    return dict(groups)


def _find_referenced_sets(members: Members, groups: dict[int, list[int]]) -> dict[int, int]:
    """Map each file label to the current set that has most of its unedited members."""
    counts: Counter[tuple[int, int]] = Counter()
    outdated_counts: Counter[tuple[int, int]] = Counter()
    for label, indices in groups.items():
        for index in indices:
            if not members.is_edited[index] and (current := int(members.current_labels[index])):
                (outdated_counts if members.is_outdated[index] else counts)[label, current] += 1
    targets: dict[int, int] = {}
    claimed_labels = set()
    for (label, current), _ in counts.most_common():
        if label not in targets and current not in claimed_labels:
            targets[label] = current
            claimed_labels.add(current)
    # If another import has moved the whole set, the edited words follow it.
    witnessed_labels = {label for label, _ in counts}
    for (label, current), _ in outdated_counts.most_common():
        if label not in witnessed_labels:
            targets.setdefault(label, current)
    return targets
