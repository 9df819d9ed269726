"""Segmentation of the forms that have no segments in the input."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from .cell_parsing import is_placeholder, parse_word_cell
from .identifiers import normalize_text
from .ipa import has_numbered_tones, segment_ipa
from .model import Wordlist
from .profiles import ProfileRules, ProfileSegmenter
from .synonyms import NO_WORD_REASON, Synonym, expand_synonyms


def drop_unsegmented_forms(wordlist: Wordlist) -> Wordlist:
    return wordlist.drop_forms(
        wordlist.forms.segments == "", "no segments (use --profile or --assume-ipa)"
    )


def segment_forms_as_ipa(wordlist: Wordlist) -> Wordlist:
    """Segment the unsegmented forms as IPA."""
    unsegmented = wordlist.forms.select_rows(wordlist.forms.segments == "")
    cells_by_language = defaultdict(list)
    for language_index, cell in zip(unsegmented.language.tolist(), unsegmented.form):
        cells_by_language[language_index].append(cell)
    is_tonal = {index: has_numbered_tones(cells) for index, cells in cells_by_language.items()}

    def parse_cell(cell: str, language_index: int) -> list[Synonym]:
        parsed = parse_word_cell(normalize_text(cell))
        synonyms = []
        for word in parsed.words:
            segments, changes = segment_ipa(word, is_seven_a_tone=is_tonal[language_index])
            synonyms.append(Synonym(form=word, segments=segments, changes=changes | parsed.changes))
        return synonyms

    return _segment_forms(wordlist, parse_cell, failure_reason=NO_WORD_REASON)


def segment_forms_by_profile(wordlist: Wordlist, rules: ProfileRules) -> Wordlist:
    """Segment the unsegmented forms by an orthography profile."""
    segmenter = ProfileSegmenter(rules)

    def parse_cell(cell: str, language_index: int) -> list[Synonym]:
        text = normalize_text(cell)
        # Try the whole cell first, since a profile may define brackets and slashes as graphemes.
        if not is_placeholder(text) and (segments := segmenter.segment_form(text, language_index)):
            return [Synonym(form=cell, segments=segments)]
        words, changes = parse_word_cell(text)
        return [
            Synonym(word, segmenter.segment_form(word, language_index), changes) for word in words
        ]

    return _segment_forms(wordlist, parse_cell, failure_reason="not covered by the profile")


def _segment_forms(
    wordlist: Wordlist, parse_cell: Callable[[str, int], list[Synonym]], *, failure_reason: str
) -> Wordlist:
    """Apply `parse_cell` to each unsegmented form, and drop the forms that remain unsegmented."""
    forms = wordlist.forms
    synonyms = {
        row: parse_cell(forms.form[row], int(forms.language[row]))
        for row in np.flatnonzero(forms.segments == "").tolist()
    }
    wordlist = expand_synonyms(wordlist, synonyms)
    return wordlist.drop_forms(wordlist.forms.segments == "", failure_reason)
