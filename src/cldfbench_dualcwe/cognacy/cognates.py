"""The cognate sets of a wordlist, with their alignments and correspondence patterns."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..alignment.patterns import Patterns
from ..phylo.characters import BinaryCharacters
from ..phylo.search_record import TreeSearch
from ..wordlist.model import Forms, Language, Wordlist
from ..wordlist.unsegmented import CognateObservations, list_unsegmented_observations


class Origin(IntEnum):
    """The source of a form's assignment to its cognate set."""

    NONE = 0
    AUTOMATIC = 1
    DATASET = 2
    USER = 3


class SetMemberships(NamedTuple):
    """Pairs of a form and a cognate set to which the form, or one of its roots, belongs."""

    form_indices: NDArray[np.intp]
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class Cognates:
    """Cognate sets. Unless noted, each field has one entry per form, in the wordlist's order."""

    label: NDArray[np.int64]  # the COGID; 0 for a form that is in no set
    origin: NDArray[np.int8]  # values of Origin
    confidence: NDArray[np.float64]  # NaN unless the origin is automatic
    morpheme_counts: NDArray[np.integer]  # 0 for a form without morpheme sets
    morpheme_labels: NDArray[np.int64]  # the COGIDS, concatenated over all forms
    # The z-score of the form's set with the most similar word in a language that lacks the set.
    near_miss_scores: NDArray[np.float32] | None = None
    alignment: list[str] | None = None  # segments and gaps, separated by spaces
    morpheme_alignment: list[str] | None = None  # likewise, each morpheme within its own set
    patterns: Patterns | None = None
    # If the characters and the tree are built from morphemes: the sets that they exclude.
    affix_labels: NDArray[np.int64] | None = None
    # By language, if the characters and the tree exclude some languages.
    is_language_included: NDArray[np.bool_] | None = None
    has_ascertainment_columns: bool = False  # a column of zeros before each concept's characters
    tree_search: TreeSearch | None = None  # if the cognate tree is a maximum-likelihood tree
    tree_replicate_count: int = 0  # of that search

    @property
    def is_morpheme_based(self) -> bool:
        return self.affix_labels is not None

    @cached_property
    def parts(self) -> list[str] | None:
        """The morpheme sets of each form, separated by spaces, or None if no form has any."""
        labels = list(map(str, self.morpheme_labels.tolist()))
        if not labels:
            return None
        offsets = [0, *np.cumsum(self.morpheme_counts).tolist()]
        return [" ".join(labels[start:end]) for start, end in pairwise(offsets)]

    def get_near_miss_scores(self) -> NDArray[np.float32]:
        """Return `near_miss_scores`, or NaN for every form if no set was detected."""
        if self.near_miss_scores is None:
            return np.full(len(self.label), np.nan, np.float32)
        return self.near_miss_scores

    def get_morpheme_labels(self, morpheme_counts: NDArray[np.integer]) -> NDArray[np.int64]:
        """Return one label per morpheme, for forms that are split into `morpheme_counts` parts.

        The morphemes of a form that has a different number of morpheme sets get 0.
        """
        is_matching = morpheme_counts == self.morpheme_counts
        matching_labels = self.morpheme_labels[np.repeat(is_matching, self.morpheme_counts)]
        labels = np.zeros(morpheme_counts.sum(), np.int64)
        labels[np.repeat(is_matching, morpheme_counts)] = matching_labels
        return labels

    def select_observations(self, forms: Forms) -> SetMemberships:
        """Select the words or roots from which the characters and the tree are built."""
        form_indices = np.arange(len(forms))
        labels = self.label
        if self.affix_labels is not None:
            form_indices = np.repeat(form_indices, self.morpheme_counts)
            is_root = ~np.isin(self.morpheme_labels, self.affix_labels)
            has_only_affixes = np.bincount(form_indices, is_root) == 0
            labels = self.morpheme_labels * (is_root | has_only_affixes[form_indices])
        is_selected = labels > 0
        if self.is_language_included is not None:
            is_selected &= self.is_language_included[forms.language[form_indices]]
        return SetMemberships(form_indices=form_indices[is_selected], labels=labels[is_selected])

    def list_taxa(self, wordlist: Wordlist) -> tuple[Language, ...]:
        """List the languages, and then the unsegmented ones if the input's word sets are used."""
        if not wordlist.unsegmented or self.is_morpheme_based or Origin.DATASET not in self.origin:
            return wordlist.languages
        return (*wordlist.languages, *(entry.language for entry in wordlist.unsegmented))

    def list_observations(self, wordlist: Wordlist) -> CognateObservations:
        """List the data of the characters and the tree, with language indices into `list_taxa`."""
        forms = wordlist.forms
        form_indices, labels = self.select_observations(forms)
        observations = CognateObservations(
            forms.language[form_indices], forms.concept[form_indices], form_indices, labels
        )
        if self.list_taxa(wordlist) is wordlist.languages:
            return observations
        unsegmented = list_unsegmented_observations(wordlist, self.label)
        return CognateObservations(*map(np.concatenate, zip(observations, unsegmented)))

    def build_characters(self, wordlist: Wordlist) -> BinaryCharacters:
        """Encode each cognate set as a binary presence/absence character of `list_taxa`."""
        observations = self.list_observations(wordlist)
        return BinaryCharacters.from_observations(
            observations.language_indices,
            observations.concept_indices,
            observations.labels,
            shape=(len(self.list_taxa(wordlist)), len(wordlist.concepts)),
            ascertainment=self.has_ascertainment_columns,
        )
