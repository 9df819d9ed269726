"""Changing the words of a wordlist, and adapting the annotations that depend on their segments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..wordlist.annotations import (
    ALIGNMENT_COLUMNS,
    MARKS_COLUMN,
    PATTERN_SEPARATOR,
    PATTERNS_COLUMN,
    Annotations,
)
from ..wordlist.identifiers import resolve_id_collisions, sanitize_id
from ..wordlist.irregular import BRACKETS, GAP, strip_marks
from ..wordlist.model import Concept, Forms, Language, Wordlist
from .words import NameResolver, Word, list_words

DELETION_REASON = "deleted in the edited wordlist"


def edit_words(
    wordlist: Wordlist,
    *,
    changed: Mapping[int, Word],
    added: Sequence[Word],
    is_deleted: NDArray[np.bool_],
) -> Wordlist:
    """Change forms by index, append others, and then drop those in the mask `is_deleted`.

    An unknown name creates a language or a concept. If all words of one move to the new name, it
    is renamed and keeps its attributes.
    """
    old_words = list_words(wordlist)
    form_count = len(old_words)
    edits = {**changed, **dict(enumerate(added, form_count))}
    columns = {
        name: np.append(
            column, np.full(len(added), "" if column.dtype == object else 0, column.dtype)
        )
        for name, column in wordlist.forms.get_columns().items()
    }
    added_ids = [f"added-{form_count + number + 1}" for number in range(len(added))]
    columns["id"][form_count:] = resolve_id_collisions(added_ids, wordlist.forms.id)
    languages = list(wordlist.languages)
    concepts = list(wordlist.concepts)
    resolver = NameResolver(wordlist)
    edits = {index: resolver.resolve_word(word) for index, word in edits.items()}
    language_indices = {language.id: index for index, language in enumerate(languages)}
    concept_indices = dict(zip(resolver.concept_labels, range(len(concepts))))

    for index, word in edits.items():
        old_word = old_words[index] if index < form_count else None
        if word.language not in language_indices:
            language_indices[word.language] = len(languages)
            is_renamed = _is_renamed(0, old_word, word, old_words, edits)
            template = languages[columns["language"][index]]
            languages.append(_create_language(word.language, template, languages, is_renamed))
        if word.concept not in concept_indices:
            concept_indices[word.concept] = len(concepts)
            concept = concepts[columns["concept"][index]]
            if _is_renamed(1, old_word, word, old_words, edits):
                concept_indices[word.concept] = columns["concept"][index]
                concepts[columns["concept"][index]] = replace(concept, name=word.concept)
            else:
                used_ids = [concept.id for concept in concepts]
                [concept_id] = resolve_id_collisions([sanitize_id(word.concept)], used_ids)
                concepts.append(Concept(id=concept_id, name=word.concept))
        if columns["concept"][index] != concept_indices[word.concept]:
            # The input's sets are valid only within their concept.
            columns["cognate_set"][index] = columns["morpheme_sets"][index] = ""
        columns["language"][index] = language_indices[word.language]
        columns["concept"][index] = concept_indices[word.concept]
        columns["form"][index] = word.form or (old_word is None) * word.tokens.replace(" ", "")
        if old_word is None or old_word.tokens != word.tokens:
            columns["segments"][index] = word.tokens

    edited = replace(
        wordlist, languages=tuple(languages), concepts=tuple(concepts), forms=Forms(**columns)
    ).drop_forms(np.append(is_deleted, np.zeros(len(added), bool)), DELETION_REASON)
    return edited.drop_languages(edited.count_concepts_per_language() == 0, None)


def _is_renamed(
    position: int,
    old_word: Word | None,
    word: Word,
    old_words: list[Word],
    edits: Mapping[int, Word],
) -> bool:
    """Test whether all words with `old_word`'s value at `position` receive that of `word`."""
    return old_word is not None and all(
        edits.get(index, other)[position] == word[position]
        for index, other in enumerate(old_words)
        if other[position] == old_word[position]
    )


def _create_language(
    name: str, template: Language, languages: list[Language], is_renamed: bool
) -> Language:
    used_ids = [language.id for language in languages]
    [language_id] = resolve_id_collisions([sanitize_id(name)], used_ids)
    if is_renamed:
        return replace(template, id=language_id, name=name)
    return Language(id=language_id, name=name, input=template.input, dataset=template.dataset)


def adapt_annotations(annotations: Annotations, form_index: int, tokens: str) -> bool:
    """Put the corrected `tokens` of a word into its alignments and marks, in place.

    A cell is cleared if the number of segments has changed. Returns whether one of the user's was.
    """
    is_lost = False
    for columns in (annotations.columns, annotations.anchors):
        for name in columns.keys() & {*ALIGNMENT_COLUMNS, MARKS_COLUMN, PATTERNS_COLUMN}:
            if cell := columns[name][form_index]:
                end = cell.rindex(PATTERN_SEPARATOR) if name == PATTERNS_COLUMN else len(cell)
                text = _substitute_segments(cell[:end], tokens)
                columns[name][form_index] = text and text + cell[end:]
                is_lost |= not text and columns is annotations.columns
    return is_lost


def _substitute_segments(text: str, tokens: str) -> str:
    cells = text.split()
    positions = [i for i, cell in enumerate(cells) if strip_marks(cell) not in (GAP, *BRACKETS)]
    segments = tokens.split()
    if len(positions) != len(segments):
        return ""
    for position, segment in zip(positions, segments):
        is_marked = strip_marks(cells[position]) != cells[position]
        cells[position] = f"!{segment}/Ø" if is_marked else segment
    return " ".join(cells)
