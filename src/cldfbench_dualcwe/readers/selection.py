"""Application of a `Selection`, including the lists and profiles that it refers to."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from ..wordlist.index import build_concept_index, build_language_index
from ..wordlist.model import LOAN_REASON, Wordlist
from ..wordlist.segmentation import (
    drop_unsegmented_forms,
    segment_forms_as_ipa,
    segment_forms_by_profile,
)
from ..wordlist.selection import (
    SelectedWords,
    Selection,
    filter_concepts,
    filter_languages,
    select_usable_words,
)
from ..wordlist.transcription import Transcriber
from ..wordlist.unsegmented import extract_unsegmented
from .lists import read_concept_list, read_language_list, resolve_concept_list
from .profiles import read_profile_rules


def apply_selection(
    wordlist: Wordlist,
    selection: Selection,
    transcriber: Transcriber,
    *,
    concepticon: str | Path | None = None,
    clade_glottocodes: Container[str] = (),
) -> SelectedWords:
    """Filter, segment and transcribe a wordlist, and record everything that is excluded.

    `concepticon` is the path of the catalog, and `clade_glottocodes` has the Glottocodes within
    `selection.clade`.
    """
    wordlist = filter_languages(
        wordlist,
        included=_load_language_entries(selection.languages, wordlist),
        excluded=_load_language_entries(selection.exclude_languages, wordlist),
    )
    if selection.clade:
        wordlist = wordlist.drop_languages(
            [language.glottocode not in clade_glottocodes for language in wordlist.languages],
            f"not in the clade {selection.clade}",
        )
    concepts = selection.concepts
    if isinstance(concepts, str | Path):
        path = resolve_concept_list(concepts, concepticon)
        concepts = read_concept_list(path, build_concept_index(wordlist))
    wordlist = filter_concepts(wordlist, included=concepts, max_count=selection.top_concepts)
    if selection.drop_loans:
        wordlist = wordlist.drop_forms(wordlist.forms.loan, LOAN_REASON)
    wordlist = _segment_forms(wordlist, selection)
    return select_usable_words(
        wordlist,
        transcriber,
        min_concepts=selection.min_concepts,
        one_per_glottocode=selection.one_per_glottocode,
    )


def _load_language_entries(
    source: str | Path | Sequence[str] | None, wordlist: Wordlist
) -> Sequence[str] | None:
    """Read the entries if `source` is a path, and else return it unchanged."""
    if isinstance(source, str | Path):
        return read_language_list(Path(source).expanduser(), build_language_index(wordlist))
    return source


def _segment_forms(wordlist: Wordlist, selection: Selection) -> Wordlist:
    """Segment the unsegmented forms as `selection` specifies, or drop them."""
    if selection.profile is None:
        if selection.assume_ipa:
            return segment_forms_as_ipa(wordlist)
        return _drop_depleted_languages(
            wordlist,
            drop_unsegmented_forms(wordlist),
            min_concepts=selection.min_concepts,
            reason="Segments are empty for all or most forms (use --profile or --assume-ipa)",
        )
    if selection.assume_ipa:
        raise UserError("Pass either --profile or --assume-ipa, not both.")
    rules = read_profile_rules(Path(selection.profile).expanduser(), build_language_index(wordlist))
    return _drop_depleted_languages(
        wordlist,
        segment_forms_by_profile(wordlist, rules),
        min_concepts=selection.min_concepts,
        reason="the profile covers too few of the forms",
    )


def _drop_depleted_languages(
    original: Wordlist, segmented: Wordlist, *, min_concepts: int, reason: str
) -> Wordlist:
    """Drop the languages that have `min_concepts` concepts in `original` but not in `segmented`."""
    if segmented is original:
        return segmented
    had_enough = original.count_concepts_per_language() >= min_concepts
    has_enough = segmented.count_concepts_per_language() >= min_concepts
    is_depleted = had_enough & ~has_enough
    unsegmented = extract_unsegmented(original, is_depleted, min_concepts=min_concepts)
    return replace(segmented.drop_languages(is_depleted, reason), unsegmented=unsegmented)
