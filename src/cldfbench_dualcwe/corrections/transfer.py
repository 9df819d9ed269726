"""Carrying the user's work over to a new reading of the input, in `add` and `train --force`."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.formatting import format_count
from ..wordlist.annotations import Annotations
from ..wordlist.model import Wordlist
from .history import DELETED, EditHistory, FormerWord
from .word_edits import adapt_annotations, edit_words
from .words import UNMATCHED, NameResolver, Word, WordMatcher, describe_words, list_words


@dataclass(frozen=True, kw_only=True)
class Transfer:
    wordlist: Wordlist  # the new reading, with the user's edits of words
    source_rows: NDArray[np.intp]  # for each of its forms the earlier one, or UNMATCHED
    annotations: Annotations | None
    history: EditHistory | None
    lost_words: list[Word]  # annotated or corrected, and without a counterpart
    notes: list[str]


def transfer_edits(
    old: Wordlist,
    new: Wordlist,
    *,
    annotations: Annotations | None,
    history: EditHistory | None,
    retained_rows: NDArray[np.intp] | None = None,
) -> Transfer:
    """Map `annotations` and `history` from `old` to `new`, and repeat the user's edits of words.

    `retained_rows` are the forms of `old` with which `new` is known to begin.
    """
    previous = history or EditHistory.create_empty(len(old.forms))
    if retained_rows is None and not previous.has_word_edits and _have_equal_words(old, new):
        retained_rows = np.arange(len(old.forms))
    if retained_rows is not None and len(retained_rows) == len(old.forms):
        return _extend_edits(old, new, annotations, history)
    resolver = NameResolver(new, earlier=old)
    old_words = list_words(old)
    replay = _Replay(
        words=list(map(resolver.resolve_word, old_words)),
        originals=[
            former._replace(word=resolver.resolve_word(former.word))
            for former in previous.former_words
            if former.is_in_input
        ],
        is_added=previous.is_added,
        new=new,
        retained_rows=np.zeros(0, np.intp) if retained_rows is None else retained_rows,
    )
    wordlist, source_rows = replay.build_wordlist()
    is_matched = source_rows >= 0
    is_lost = ~np.isin(np.arange(len(old_words)), source_rows)
    is_valued = replay.is_corrected | previous.is_added
    if annotations:
        is_valued = is_valued | annotations.build_annotated_mask()
    lost_forms = sorted({*np.flatnonzero(is_lost & is_valued).tolist(), *replay.conflicting_forms})

    new_words = list_words(wordlist) if replay.has_edits else list(replay.matcher.targets)
    respelled = {
        index: row
        for index, row in enumerate(source_rows.tolist())
        if row >= 0 and new_words[index] != replay.words[row]
    }
    notes = replay.describe_edits()
    if annotations:
        annotations = annotations.select_rows(source_rows)
        is_annotated = annotations.build_annotated_mask()
        if words := [new_words[index] for index in respelled if is_annotated[index]]:
            notes.append(f"Changed in the input, and still annotated: {describe_words(words)}.")
        if words := [
            new_words[i]
            for i in respelled
            if adapt_annotations(annotations, i, new_words[i].tokens)
        ]:
            notes.append(
                f"Aligned anew, since they have other sounds now: {describe_words(words)}."
            )

    is_identical = not respelled and np.array_equal(source_rows, np.arange(len(old_words)))
    if is_matched.any() and (history or not is_identical):
        history = previous if is_identical else previous.add_revision(repr(wordlist.inputs))
        former_words = [word._replace(is_in_input=False) for word in previous.former_words]
        former_words += [
            FormerWord(old_words[row], row, is_in_input=False) for row in respelled.values()
        ]
        former_words += replay.pending_originals
        history = replace(history, former_words=tuple(dict.fromkeys(former_words))).select_rows(
            source_rows
        )
        old_rows_by_id = {form_id: row for row, form_id in enumerate(old.forms.id)}
        id_rows = np.array(
            [old_rows_by_id.get(form_id, UNMATCHED) for form_id in wordlist.forms.id]
        )
        history = replace(
            history,
            is_added=history.is_added & ~np.isin(source_rows, replay.adopted_forms),
            has_reused_id=history.has_reused_id | ((id_rows >= 0) & (id_rows != source_rows)),
        )
    else:
        history = None
    return Transfer(
        wordlist=wordlist,
        source_rows=source_rows,
        annotations=annotations,
        history=history,
        lost_words=[old_words[index] for index in lost_forms],
        notes=notes,
    )


def _have_equal_words(first: Wordlist, second: Wordlist) -> bool:
    return (first.languages, first.concepts) == (second.languages, second.concepts) and all(
        np.array_equal(getattr(first.forms, name), getattr(second.forms, name))
        for name in ("id", "language", "concept", "form", "segments")
    )


def _extend_edits(
    old: Wordlist, new: Wordlist, annotations: Annotations | None, history: EditHistory | None
) -> Transfer:
    """Transfer to a wordlist that begins with all forms of `old`, which needs no matching."""
    source_rows = np.arange(len(new.forms))
    source_rows[len(old.forms) :] = UNMATCHED
    if len(new.forms) > len(old.forms):
        history = history or EditHistory.create_empty(len(old.forms))
        history = history.add_revision(repr(new.inputs)).select_rows(source_rows)
    return Transfer(
        wordlist=new,
        source_rows=source_rows,
        annotations=annotations and annotations.select_rows(source_rows),
        history=history,
        lost_words=[],
        notes=[],
    )


class _EditedWordlist(NamedTuple):
    wordlist: Wordlist
    source_rows: NDArray[np.intp]  # for each form, its row in the earlier wordlist


class _Replay:
    """Matches the earlier forms with the new ones, by their words before and after any edit."""

    def __init__(
        self,
        *,
        words: list[Word],
        originals: list[FormerWord],
        is_added: NDArray[np.bool_],
        new: Wordlist,
        retained_rows: NDArray[np.intp],
    ) -> None:
        self.words = words
        self.new = new
        form_count = len(words)
        self.is_corrected = np.isin(np.arange(form_count), [item.form_index for item in originals])
        self.matcher = matcher = WordMatcher(
            [*words, *(item.word for item in originals)], list_words(new)
        )
        matcher.matches[retained_rows] = np.arange(len(retained_rows))
        matcher.is_target_matched[: len(retained_rows)] = True
        self._match_words(originals, is_added, is_retained=matcher.matches >= 0)

        self.changed: dict[int, Word] = {}
        self.is_deleted = np.zeros(len(new.forms), bool)
        self.conflicting_forms: list[int] = []
        self.pending_originals: list[FormerWord] = []  # the input's words that are still replaced
        self.targets = matcher.matches[:form_count].copy()
        for original, target in zip(originals, matcher.matches[form_count:].tolist()):
            self._repeat_edit(original, target, is_retained=original.form_index in retained_rows)
        is_new_match = self.targets >= len(retained_rows)
        self.adopted_forms = np.flatnonzero(is_added & is_new_match)  # the input has them now
        language_ids = {language.id for language in new.languages}
        own_languages = {word.language for word in words} - {
            word.language
            for word, is_edited in zip(words, is_added | self.is_corrected)
            if not is_edited
        }
        self.added_forms = [
            index
            for index in np.flatnonzero(is_added & (self.targets == UNMATCHED)).tolist()
            if words[index].language in language_ids or words[index].language in own_languages
        ]
        self.has_edits = bool(self.changed or self.added_forms or self.is_deleted.any())

    def _match_words(
        self,
        originals: list[FormerWord],
        is_added: NDArray[np.bool_],
        is_retained: NDArray[np.bool_],
    ) -> None:
        matcher = self.matcher
        form_count = len(self.words)
        is_form = np.arange(len(matcher.words)) < form_count
        is_plain = np.append(~self.is_corrected & ~is_added, np.zeros(len(originals), bool))
        for mask in (is_plain, ~is_form, is_form):
            matcher.match_keys(matcher.words, matcher.targets, mask=mask)
        is_open = [
            item.form_index == DELETED or matcher.matches[item.form_index] == UNMATCHED
            for item in originals
        ]
        matcher.match_corrections(
            is_plain | np.append(np.zeros(form_count, bool), np.array(is_open, bool))
        )

    def _repeat_edit(self, original: FormerWord, target: int, *, is_retained: bool) -> None:
        index = original.form_index
        if target == UNMATCHED:
            # The input no longer has the word, or this part of the input was not read again.
            if index == DELETED or is_retained:
                self.pending_originals.append(original)
            return
        word = self.matcher.targets[target]
        self.pending_originals.append(original._replace(word=word))
        if index == DELETED or self.targets[index] != UNMATCHED:
            self.is_deleted[target] = True
            return
        self.targets[index] = target
        versions = list(zip(original.word, self.words[index], word))
        if any(len({*version}) == len(version) for version in versions):
            self.conflicting_forms.append(index)
        self.changed[target] = Word(
            *(read if edited == base else edited for base, edited, read in versions)
        )

    def build_wordlist(self) -> _EditedWordlist:
        source_rows = np.full(len(self.new.forms), UNMATCHED)
        matched_forms = np.flatnonzero(self.targets >= 0)
        source_rows[self.targets[matched_forms]] = matched_forms
        if not self.has_edits:
            return _EditedWordlist(wordlist=self.new, source_rows=source_rows)
        wordlist = edit_words(
            self.new,
            changed=self.changed,
            added=[self.words[index] for index in self.added_forms],
            is_deleted=self.is_deleted,
        )
        source_rows = np.append(source_rows[~self.is_deleted], np.array(self.added_forms, np.intp))
        return _EditedWordlist(wordlist=wordlist, source_rows=source_rows)

    def describe_edits(self) -> list[str]:
        if not self.has_edits:
            return []
        return [
            f"The input lacks your edits of words, which are applied again: "
            f"{format_count(len(self.changed), 'word')} changed, {len(self.added_forms):,} added, "
            f"{self.is_deleted.sum():,} deleted."
        ]
