"""The cognate sets that detection starts from: the user's and, on request, the datasets'."""

from collections import Counter
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Origin
from ..cognacy.partition import SetAssignment
from ..errors import UserError
from ..wordlist.annotations import (
    COGNATE_COLUMN,
    MORPHEME_SETS_COLUMN,
    Annotations,
    MorphemeSets,
    parse_morpheme_sets,
)
from ..wordlist.model import Forms, Wordlist

USER_SOURCE = 0
UNASSIGNED_NAME = "0"  # in a dataset's list of morpheme sets


@dataclass(frozen=True)
class SeedSets:
    """Annotated sets, laid out as in `Cognates`. The label 0 leaves a word to detection."""

    labels: NDArray[np.int64]
    origins: NDArray[np.int8]
    morpheme_counts: NDArray[np.integer]
    morpheme_labels: NDArray[np.int64]
    # (language_count,). Two sets are known to differ only if they have the same source.
    annotation_sources: NDArray[np.int64]

    @classmethod
    def from_annotations(cls, wordlist: Wordlist, annotations: Annotations) -> SeedSets:
        """Seed the user's sets, with the automatic members that anchor them."""
        is_judged = annotations.cognate_ids > 0
        labels = annotations.cognate_ids.copy()
        anchors = annotations.get_anchors(COGNATE_COLUMN)
        is_anchor = (anchors != "") & ~is_judged
        labels[is_anchor] = anchors[is_anchor].astype(np.int64)
        assignment = SetAssignment(
            labels=labels,
            origins=np.select([is_judged, is_anchor], [Origin.USER, Origin.AUTOMATIC]).astype(
                np.int8
            ),
            confidence=np.full(len(labels), np.nan),
            near_miss_scores=np.full(len(labels), np.nan, np.float32),
            morpheme_cells=annotations.get_constant_cells(MORPHEME_SETS_COLUMN),
        )
        return cls.from_assignment(wordlist, assignment)

    @classmethod
    def from_assignment(cls, wordlist: Wordlist, assignment: SetAssignment) -> SeedSets:
        morpheme_sets = parse_morpheme_sets(assignment.morpheme_cells.tolist())
        return cls(
            labels=assignment.labels,
            origins=assignment.origins,
            morpheme_counts=morpheme_sets.counts,
            morpheme_labels=morpheme_sets.set_ids,
            annotation_sources=np.full(len(wordlist.languages), USER_SOURCE, np.int64),
        )

    def merge_dataset_sets(
        self,
        wordlist: Wordlist,
        morpheme_counts: NDArray[np.integer],
        previous: SetAssignment | None = None,
    ) -> SeedSets:
        """Add the datasets' sets for the words and morphemes that the user has not annotated.

        `morpheme_counts` has the number of morphemes in each form's transcription. Each dataset is
        a separate annotation source, unless any of its forms is seeded. Sets of different datasets
        then stay joined as in `previous`.
        """
        forms = wordlist.forms
        if not has_dataset_sets(forms):
            raise UserError("--expert needs cognate sets in the run's input, and it has none.")
        datasets = [language.input for language in wordlist.languages]
        _, dataset_indices = np.unique(datasets, return_inverse=True)
        known_labels = self.labels
        if previous and self.labels.any():
            is_known = (self.labels == 0) & (previous.origins == Origin.DATASET)
            known_labels = np.where(is_known, previous.labels, self.labels)
        is_fixed = (self.labels > 0) & (self.origins != Origin.AUTOMATIC)
        labels = _label_named_sets(
            forms.concept,
            forms.cognate_set,
            known_labels,
            is_judged=self.origins == Origin.USER,
            dataset_indices=dataset_indices[forms.language],
        )
        is_from_dataset = ~is_fixed & (labels > 0)
        morpheme_sets = self._merge_morpheme_sets(forms, morpheme_counts)
        is_user_source = np.isin(dataset_indices, dataset_indices[forms.language[known_labels > 0]])
        return SeedSets(
            labels=np.where(is_from_dataset, labels, self.labels),
            origins=np.where(is_from_dataset, np.int8(Origin.DATASET), self.origins),
            morpheme_counts=morpheme_sets.counts,
            morpheme_labels=morpheme_sets.set_ids,
            annotation_sources=np.where(is_user_source, USER_SOURCE, dataset_indices + 1),
        )

    def _merge_morpheme_sets(
        self, forms: Forms, morpheme_counts: NDArray[np.integer]
    ) -> MorphemeSets:
        """Merge the datasets' morpheme sets into the user's, whose segmentation has precedence."""
        labels_by_form = np.split(self.morpheme_labels, np.cumsum(self.morpheme_counts)[:-1])
        form_indices: list[int] = []
        set_names: list[str] = []
        user_labels: list[int] = []
        has_sets = (forms.morpheme_sets != "") | (self.morpheme_counts > 0)
        for form_index in np.flatnonzero(has_sets).tolist():
            names = forms.morpheme_sets[form_index].split()
            names += [UNASSIGNED_NAME] * (morpheme_counts[form_index] - len(names))
            labels = labels_by_form[form_index].tolist() or [0] * len(names)
            if len(names) != len(labels):
                names = [UNASSIGNED_NAME] * len(labels)
            form_indices += [form_index] * len(labels)
            set_names += ["" if name == UNASSIGNED_NAME else name for name in names]
            user_labels += labels
        known_labels = np.array(user_labels, np.int64)
        dataset_labels = _label_named_sets(
            forms.concept[form_indices],
            np.array(set_names, object),
            known_labels,
            is_judged=known_labels > 0,
            dataset_indices=np.zeros(len(known_labels), np.intp),
        )
        return MorphemeSets(
            counts=np.bincount(form_indices, minlength=len(forms)).astype(np.int32),
            set_ids=np.where(known_labels > 0, known_labels, dataset_labels),
        )


def has_dataset_sets(forms: Forms) -> bool:
    return bool(((forms.cognate_set != "") | (forms.morpheme_sets != "")).any())


def _label_named_sets(
    concept_indices: NDArray[np.integer],
    set_names: NDArray[np.object_],
    known_labels: NDArray[np.int64],
    *,
    is_judged: NDArray[np.bool_],
    dataset_indices: NDArray[np.integer],
) -> NDArray[np.int64]:
    """Give each (concept, set name) pair one label, and an empty name the label 0.

    A set takes the most frequent of `known_labels` among its members. Those that the user has
    judged count last, since a word that is taken out of a set must not take the set along. Only
    they can join two sets of one dataset.
    """
    keys = list(zip(concept_indices.tolist(), set_names))
    label_by_key: dict[tuple[int, str], int] = {}
    claimed_labels = set()
    for mask in (~is_judged, is_judged):
        rows = np.flatnonzero(mask & (known_labels > 0) & (set_names != ""))
        members = zip(
            map(keys.__getitem__, rows), known_labels[rows].tolist(), dataset_indices[rows].tolist()
        )
        for (key, label, dataset), _ in Counter(members).most_common():
            if key not in label_by_key and (
                mask is is_judged or (label, dataset) not in claimed_labels
            ):
                label_by_key[key] = label
                claimed_labels.add((label, dataset))
    new_keys = sorted(set(keys) - set(label_by_key))
    label_by_key |= zip(new_keys, count(int(known_labels.max(initial=0)) + 1))
    return np.array(
        [label_by_key[concept, name] if name else 0 for concept, name in keys], np.int64
    )
