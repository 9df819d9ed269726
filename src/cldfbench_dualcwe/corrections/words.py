"""The identity of a word, and the matching of words between two versions of a wordlist."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.formatting import format_truncated_list
from ..wordlist.identifiers import normalize_text
from ..wordlist.index import NameIndex
from ..wordlist.irregular import strip_token_marks
from ..wordlist.labels import create_concept_labels
from ..wordlist.model import Wordlist
from ..wordlist.segments import normalize_boundaries

WORD_COLUMNS = ("DOCULECT", "CONCEPT", "FORM", "TOKENS")
UNMATCHED = -1
# A changed word is taken for a correction of an earlier one if this fraction of it is the same.
MIN_CORRECTION_SIMILARITY = 0.5


class Word(NamedTuple):
    """The cells of `WORD_COLUMNS`, normalized."""

    language: str
    concept: str
    form: str
    tokens: str

    def describe(self) -> str:
        return f"{self.language} '{self.concept}' {self.form or self.tokens}".strip()


def describe_words(words: Iterable[Word]) -> str:
    return format_truncated_list([word.describe() for word in words])


def list_words(wordlist: Wordlist) -> list[Word]:
    forms = wordlist.forms
    language_ids = [language.id for language in wordlist.languages]
    concept_labels = list(map(normalize_text, create_concept_labels(wordlist.concepts)))
    return list(
        map(
            Word,
            map(language_ids.__getitem__, forms.language.tolist()),
            map(concept_labels.__getitem__, forms.concept.tolist()),
            map(normalize_text, forms.form),
            map(normalize_text, map(strip_token_marks, normalize_boundaries(forms.segments))),
        )
    )


class NameResolver:
    """Converts names of languages and concepts to those that a wordlist exports."""

    def __init__(self, wordlist: Wordlist, earlier: Wordlist | None = None) -> None:
        """`earlier` is a version of `wordlist`, whose names are resolved by their attributes."""
        languages = wordlist.languages
        self._language_ids = [language.id for language in languages]
        self.concept_labels = list(map(normalize_text, create_concept_labels(wordlist.concepts)))
        # IDs gain and lose the prefix of their dataset as other datasets come and go.
        self._language_index = NameIndex(
            [language.id, "-".join(language.origin), language.origin.local_id, language.name]
            for language in languages
        )
        self._concept_index = NameIndex([label] for label in self.concept_labels)
        self._languages: dict[str, str] = {}
        self._concepts: dict[str, str] = {}
        if earlier:
            self._resolve_earlier_names(wordlist, earlier)

    def _resolve_earlier_names(self, wordlist: Wordlist, earlier: Wordlist) -> None:
        """Match languages by origin or, as a file may have been renamed, by local ID alone."""
        id_by_origin = {language.origin: language.id for language in wordlist.languages}
        earlier_origins = {language.origin for language in earlier.languages}
        id_by_local_id = {
            origin.local_id: language_id
            for origin, language_id in reversed(id_by_origin.items())
            if origin not in earlier_origins
        }
        for language in earlier.languages:
            origin = language.origin
            if match := id_by_origin.get(origin) or id_by_local_id.pop(origin.local_id, None):
                self._languages[language.id] = match
        label_by_concepticon_id = {
            concept.concepticon_id: label
            for concept, label in zip(wordlist.concepts, self.concept_labels)
            if concept.concepticon_id
        }
        for concept, label in zip(earlier.concepts, create_concept_labels(earlier.concepts)):
            label = normalize_text(label)
            if not self._concept_index.find_matches(label):
                self._concepts[label] = label_by_concepticon_id.get(concept.concepticon_id, label)

    def resolve_language(self, name: str) -> str:
        return _resolve_name(name, self._languages, self._language_index, self._language_ids)

    def resolve_concept(self, name: str) -> str:
        return _resolve_name(name, self._concepts, self._concept_index, self.concept_labels)

    def resolve_word(self, word: Word) -> Word:
        names = self.resolve_language(word.language), self.resolve_concept(word.concept)
        return word if names == word[:2] else Word(*names, *word[2:])


def _resolve_name(name: str, cache: dict[str, str], index: NameIndex, names: list[str]) -> str:
    """Return the exported name for `name`, or `name` itself unless it has exactly one match."""
    if name not in cache:
        matches = index.find_matches(name)
        cache[name] = names[matches[0]] if len(matches) == 1 else name
    return cache[name]


class WordMatcher:
    """Matches words one to one with `targets`, in passes that each see only what is left."""

    def __init__(self, words: Sequence[Word], targets: Sequence[Word]) -> None:
        self.words = words
        self.targets = targets
        self.matches = np.full(len(words), UNMATCHED)  # indices into `targets`
        self.is_target_matched = np.zeros(len(targets), bool)

    def add_match(self, index: int, target_index: int) -> None:
        self.matches[index] = target_index
        self.is_target_matched[target_index] = True

    def match_keys(
        self,
        keys: Sequence[Hashable],
        target_keys: Sequence[Hashable],
        *,
        mask: NDArray[np.bool_] | bool = True,
        require_unique: bool = False,
    ) -> None:
        """Match the words in `mask` by key, and those with the same key in their order."""
        for indices, target_indices in self._group_unmatched(
            keys.__getitem__, target_keys.__getitem__, mask
        ):
            if not require_unique or len(indices) == len(target_indices) == 1:
                for index, target_index in zip(indices, target_indices):
                    self.add_match(index, target_index)

    def match_corrections(self, mask: NDArray[np.bool_] | bool = True) -> None:
        """Match the words in `mask` that were respelled, or moved to another concept."""
        if not ((self.matches == UNMATCHED) & mask).any():
            return
        for positions in [(0, 1, 3), (0, 1, 2)]:  # all but FORM, and all but TOKENS
            self._match_fields(positions, mask)
        slots = self._group_unmatched(
            lambda i: self.words[i][:2], lambda i: self.targets[i][:2], mask
        )
        for indices, target_indices in slots:
            self._match_similar(indices, target_indices)
        self._match_fields((0, 2, 3), mask)

    def _match_fields(self, positions: tuple[int, ...], mask: NDArray[np.bool_] | bool) -> None:
        def get_key(word: Word) -> tuple[str, ...]:
            return tuple(word[position] for position in positions)

        groups = self._group_unmatched(
            lambda i: get_key(self.words[i]), lambda i: get_key(self.targets[i]), mask
        )
        for indices, target_indices in groups:
            has_spelling = self.words[indices[0]][positions[-1]]
            if has_spelling and len(indices) == len(target_indices) == 1:
                self.add_match(indices[0], target_indices[0])

    def _match_similar(self, indices: list[int], target_indices: list[int]) -> None:
        """Match the synonyms of one slot that are each other's only best match."""
        similarity = np.array(
            [
                [_compute_similarity(self.words[i], self.targets[j]) for j in target_indices]
                for i in indices
            ]
        )
        is_row_best = similarity == similarity.max(1, keepdims=True)
        is_column_best = similarity == similarity.max(0)
        is_match = is_row_best & is_column_best & (similarity >= MIN_CORRECTION_SIMILARITY)
        is_match &= (is_row_best.sum(1, keepdims=True) == 1) & (is_column_best.sum(0) == 1)
        for row, column in zip(*np.nonzero(is_match)):
            self.add_match(indices[row], target_indices[column])

    def _group_unmatched(
        self,
        get_key: Callable[[int], Hashable],
        get_target_key: Callable[[int], Hashable],
        mask: NDArray[np.bool_] | bool,
    ) -> list[tuple[list[int], list[int]]]:
        """List the unmatched words and targets for each key that occurs in both."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index in np.flatnonzero((self.matches == UNMATCHED) & mask).tolist():
            groups[get_key(index)][0].append(index)
        for index in np.flatnonzero(~self.is_target_matched).tolist() if groups else []:
            if group := groups.get(get_target_key(index)):
                group[1].append(index)
        return [group for group in groups.values() if group[1]]


def _compute_similarity(first: Word, second: Word) -> float:
    return SequenceMatcher(None, first.tokens.split(), second.tokens.split()).ratio()
