"""Languages that have cognate sets but no segments, such as those known only in a script."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .identifiers import resolve_id_collisions
from .model import Language, UnsegmentedLanguage, Wordlist


class CognateObservations(NamedTuple):
    """One entry for each cognate set of each word."""

    language_indices: NDArray[np.integer]
    concept_indices: NDArray[np.integer]
    word_indices: NDArray[np.integer]
    labels: NDArray[np.integer]


def extract_unsegmented(
    wordlist: Wordlist, is_unsegmented: NDArray[np.bool_], *, min_concepts: int
) -> tuple[UnsegmentedLanguage, ...]:
    """Collect the sets of the masked languages that have sets for `min_concepts` concepts."""
    forms = wordlist.forms
    annotated = forms.select_rows(is_unsegmented[forms.language] & (forms.cognate_set != ""))
    sets_by_language: dict[int, list[tuple[str, str]]] = {}
    for language, concept, name in zip(
        annotated.language.tolist(), annotated.concept.tolist(), annotated.cognate_set
    ):
        sets_by_language.setdefault(language, []).append((wordlist.concepts[concept].id, name))
    return tuple(
        UnsegmentedLanguage(wordlist.languages[index], tuple(sets))
        for index, sets in sorted(sets_by_language.items())
        if len(dict(sets)) >= min_concepts
    )


def merge_unsegmented(
    base: Wordlist,
    addition: Wordlist,
    *,
    languages: Collection[Language],
    concept_ids: Mapping[str, str],
    set_prefix: str,
) -> tuple[UnsegmentedLanguage, ...]:
    """Merge both lists, without the varieties among the merged wordlist's `languages`.

    `concept_ids` and `set_prefix` convert the concepts and sets of `addition`.
    """
    source_id = addition.inputs[0].id
    entries = {entry.language.origin: entry for entry in base.unsegmented}
    for language, sets in addition.unsegmented:
        if language.dataset == language.input:
            language = replace(language, id=f"{source_id}-{language.id}", dataset=source_id)
        converted_sets = tuple(
            (concept_ids[concept_id], set_prefix + name)
            for concept_id, name in sets
            if concept_id in concept_ids
        )
        entry = UnsegmentedLanguage(replace(language, input=source_id), converted_sets)
        entries.setdefault(language.origin, entry)
    for language in languages:
        entries.pop(language.origin, None)
    unique_ids = resolve_id_collisions(
        [entry.language.id for entry in entries.values()], [language.id for language in languages]
    )
    return tuple(
        entry._replace(language=replace(entry.language, id=unique_id))
        for entry, unique_id in zip(entries.values(), unique_ids)
    )


def list_unsegmented_observations(
    wordlist: Wordlist, labels: NDArray[np.integer]
) -> CognateObservations:
    """Give each unsegmented language's sets the commonest of their forms' `labels`, or new ones.

    Their language and word indices follow those of the wordlist's languages and forms.
    """
    forms = wordlist.forms
    label_counts = Counter(zip(forms.concept.tolist(), forms.cognate_set, labels.tolist()))
    label_by_set = {
        (concept, name): label
        for (concept, name, label), _ in reversed(label_counts.most_common())
        if label
    }
    label_offset = int(labels.max()) + 1 - len(label_by_set)
    index_by_id = {concept.id: index for index, concept in enumerate(wordlist.concepts)}
    rows: list[tuple[int, int, int, int]] = []
    for language_index, entry in enumerate(wordlist.unsegmented, len(wordlist.languages)):
        for concept_id, name in entry.cognate_sets:
            if (concept := index_by_id.get(concept_id)) is not None:
                label = label_by_set.setdefault((concept, name), label_offset + len(label_by_set))
                rows.append((language_index, concept, len(forms) + len(rows), label))
    return CognateObservations(*np.array(rows, np.int64).reshape(-1, 4).T)
