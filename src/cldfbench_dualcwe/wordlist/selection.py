"""Selection of the languages, concepts and forms of a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array
lazy from scipy.sparse.csgraph import connected_components

from ..errors import UserError
from .index import NameIndex, build_concept_index, build_language_index
from .limits import MAX_WORD_LENGTH
from .model import Omission, Wordlist
from .omissions import create_change_omissions
from .synonyms import check_synonym_count
from .transcription import Transcriber, Transcription
from .words import Words, build_words


@dataclass(frozen=True)
class Selection:
    """The part of the data to use, and how to read it.

    A list is either the path of a file or a sequence of its entries.

    Attributes:
        languages: The languages to use, by ID, Glottocode or name.
        exclude_languages: The languages to exclude.
        clade: The Glottolog clade whose languages to use.
        concepts: The concepts to use, or the name of a Concepticon list.
        top_concepts: The number of concepts to use: the first of `concepts`, or the best attested.
        min_concepts: The number of concepts with usable forms that a language must have.
        one_per_glottocode: Whether to keep only the best attested variety of each Glottocode.
        drop_loans: Whether to exclude the forms that the input flags as loans.
        profile: An orthography profile, or a directory of them, for unsegmented forms.
        assume_ipa: Whether to segment unsegmented forms as IPA.
        asjp: Whether the forms are in ASJP code.
        columns: Column assignments, each as `ROLE=HEADER`.
        glosses: A table that assigns Concepticon IDs to glosses.
        gloss_language: The language code of the glosses, or "none" to disable their mapping.
    """

    languages: str | Path | Sequence[str] | None = None
    exclude_languages: str | Path | Sequence[str] | None = None
    clade: str | None = None
    concepts: str | Path | Sequence[str] | None = None
    top_concepts: int | None = None
    min_concepts: int = 20
    one_per_glottocode: bool = False
    drop_loans: bool = False
    profile: str | Path | None = None
    assume_ipa: bool = False
    asjp: bool = False
    columns: Sequence[str] = ()
    glosses: str | Path | None = None
    gloss_language: str | None = None

    def __post_init__(self) -> None:
        counts = {"--top-concepts": self.top_concepts, "--min-concepts": self.min_concepts}
        for option, value in counts.items():
            if value is not None and value < 1:
                raise UserError(f"{option} must be 1 or more, not {value}.")


class SelectedWords(NamedTuple):
    wordlist: Wordlist
    words: Words


class _ListMatch(NamedTuple):
    is_listed: NDArray[np.bool_]  # for each language or concept
    unmatched_entries: tuple[Omission, ...]


def filter_languages(
    wordlist: Wordlist, *, included: Sequence[str] | None, excluded: Sequence[str] | None
) -> Wordlist:
    """Keep the languages that `included` names and `excluded` does not. None disables a list."""
    if included is None and excluded is None:
        return wordlist
    index = build_language_index(wordlist)
    language_count = len(wordlist.languages)
    is_included = np.ones(language_count, bool)
    is_excluded = np.zeros(language_count, bool)
    omissions = wordlist.omissions
    if included is not None:
        match = _match_list(included, index, language_count, kind="language", option="--languages")
        is_included = match.is_listed
        omissions += match.unmatched_entries
    if excluded is not None:
        match = _match_list(
            excluded, index, language_count, kind="language", option="--exclude-languages"
        )
        is_excluded = match.is_listed
        omissions += match.unmatched_entries
    return (
        replace(wordlist, omissions=omissions)
        .drop_languages(is_excluded, "in --exclude-languages")
        .drop_languages(~is_included[~is_excluded], "not in --languages")
    )


def filter_concepts(
    wordlist: Wordlist, *, included: Sequence[str] | None, max_count: int | None
) -> Wordlist:
    """Keep the first `max_count` concepts of `included` or, without a list, the best attested."""
    if included is not None:
        match = _match_list(
            included[:max_count],
            build_concept_index(wordlist),
            len(wordlist.concepts),
            kind="concept",
            option="--concepts",
        )
        wordlist = replace(wordlist, omissions=wordlist.omissions + match.unmatched_entries)
        return wordlist.drop_concepts(~match.is_listed, "not in --concepts")
    if max_count is None:
        return wordlist
    ranks = np.argsort(np.argsort(-wordlist.count_languages_per_concept(), kind="stable"))
    return wordlist.drop_concepts(ranks >= max_count, f"not among the {max_count} best attested")


def _match_list(
    entries: Sequence[str], index: NameIndex, item_count: int, *, kind: str, option: str
) -> _ListMatch:
    """Mark the items that `entries` name. Raises a `UserError` if no entry matches."""
    is_listed = np.zeros(item_count, bool)
    unmatched_entries = []
    for entry in entries:
        if matches := index.find_matches(entry):
            is_listed[matches] = True
        else:
            reason = f"in {option}, but not in the data"
            unmatched_entries.append(
                Omission(kind="entry", item=entry, reason=reason, form_count=0)
            )
    if not is_listed.any():
        example = f" The first is {entries[0]!r}." if entries else ""
        raise UserError(f"No entry of {option} names a {kind} of the data.{example}")
    return _ListMatch(is_listed=is_listed, unmatched_entries=tuple(unmatched_entries))


def select_usable_words(
    wordlist: Wordlist, transcriber: Transcriber, *, min_concepts: int, one_per_glottocode: bool
) -> SelectedWords:
    """Transcribe the forms, and drop those that cannot be encoded.

    Also drops the languages that then have fewer than `min_concepts` concepts, and the concepts
    that have no form.
    """
    check_synonym_count(wordlist)
    transcription = transcriber.transcribe_forms(wordlist.forms.segments)
    lengths = transcription.sequences.lengths
    usable_rows = np.flatnonzero((lengths > 0) & (lengths <= MAX_WORD_LENGTH))
    wordlist = (
        replace(wordlist, omissions=wordlist.omissions + _create_grapheme_omissions(transcription))
        .drop_forms(lengths == 0, "only markers, tones or unknown sounds")
        .drop_forms(lengths[lengths > 0] > MAX_WORD_LENGTH, f"over {MAX_WORD_LENGTH} sounds")
    )
    selected = wordlist.drop_languages(
        wordlist.count_concepts_per_language() < min_concepts,
        f"fewer than {min_concepts} concepts with usable forms (--min-concepts)",
    )
    if one_per_glottocode:
        selected = _deduplicate_glottocodes(selected)
    selected = selected.drop_concepts(selected.count_languages_per_concept() == 0, "no usable form")
    if not selected.languages:
        raise _create_language_count_error(selected)

    selected_ids = {language.id for language in selected.languages}
    is_selected = np.array([language.id in selected_ids for language in wordlist.languages])
    selected_rows = usable_rows[is_selected[wordlist.forms.language]]
    words = build_words(selected, transcription.select_rows(selected_rows))
    return SelectedWords(wordlist=selected, words=words)


def _create_grapheme_omissions(transcription: Transcription) -> tuple[Omission, ...]:
    categories = [
        ("sound", "unknown to CLTS; forms are used without it", transcription.unknown_counts),
        ("diacritic", "the nearest sound in the CLTS table is used", transcription.inexact_counts),
    ]
    return create_change_omissions(transcription.change_counts) + tuple(
        Omission(kind=kind, item=grapheme, reason=reason, form_count=form_count)
        for kind, reason, form_counts in categories
        for grapheme, form_count in form_counts.items()
    )


def _deduplicate_glottocodes(wordlist: Wordlist) -> Wordlist:
    """Keep the variety with the most concepts per Glottocode, and all without a Glottocode."""
    is_duplicate = np.zeros(len(wordlist.languages), bool)
    seen_glottocodes: set[str] = set()
    for index in np.argsort(-wordlist.count_concepts_per_language(), kind="stable"):
        glottocode = wordlist.languages[index].glottocode
        is_duplicate[index] = bool(glottocode) and glottocode in seen_glottocodes
        seen_glottocodes.add(glottocode)
    return wordlist.drop_languages(is_duplicate, "another variety stands for its Glottocode")


def _create_language_count_error(wordlist: Wordlist) -> UserError:
    """Create the error for fewer than two languages, with the reasons for any exclusions."""
    language_count = len(wordlist.languages)
    omission_counts = Counter(
        (omission.kind, omission.reason)
        for omission in wordlist.omissions
        if omission.kind in ("language", "form")
    )
    details = "".join(
        f" Left out {count} {kind}(s): {reason}."
        for (kind, reason), count in omission_counts.items()
    )
    details += "".join(f" {source.layout}" for source in wordlist.inputs if source.layout)
    verb = "is" if language_count else "are"
    return UserError(
        f"A comparison needs at least 2 languages, and there {verb} {language_count}.{details}"
    )


def require_comparable_languages(wordlist: Wordlist) -> None:
    """Raise a `UserError` unless two or more languages are all connected by shared concepts."""
    language_count = len(wordlist.languages)
    if language_count < 2:
        raise _create_language_count_error(wordlist)
    is_attested = csr_array(wordlist.build_attestation_mask())
    bipartite_graph = block_array([[None, is_attested], [is_attested.T, None]])
    _, component_labels = connected_components(bipartite_graph)
    disconnected_indices = np.flatnonzero(component_labels[:language_count])
    if disconnected_indices.size:
        first = wordlist.languages[0]
        second = wordlist.languages[disconnected_indices[0]]
        raise UserError(
            "The languages form groups that share no concept, such as those of "
            f"{first.name} ({first.input}) and of {second.name} ({second.input}). "
            "Datasets are joined on Concepticon IDs: see --glosses."
        )
