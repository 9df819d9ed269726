"""The written form of words, for display."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..wordlist.identifiers import normalize_nfc
from ..wordlist.model import Forms
from ..wordlist.segments import normalize_boundaries, split_graphemes


def format_written_forms(forms: Forms, form_indices: NDArray[np.integer]) -> list[str]:
    """Return each form's orthography or, if the input has only segments, their concatenation."""
    written_forms = forms.form[form_indices]
    segment_strings = forms.segments[form_indices]
    lacks_orthography = (written_forms == "") | (written_forms == segment_strings)
    normalized_strings = normalize_boundaries(segment_strings[lacks_orthography])
    written_forms[lacks_orthography] = list(map(_join_segments, normalized_strings))
    return written_forms.tolist()


def format_distinct_segments(forms: Forms, form_indices: NDArray[np.integer]) -> list[str]:
    """Return each form's segments, or "" where its written form shows the same."""
    segment_strings = normalize_boundaries(forms.segments[form_indices])
    return [
        "" if _join_segments(segments) == normalize_nfc(written) else segments
        for written, segments in zip(format_written_forms(forms, form_indices), segment_strings)
    ]


def _join_segments(segment_string: str) -> str:
    """Concatenate segments, with hyphens between morphemes: `t á/a + n` gives `ta-n`."""
    morphemes = (
        "".join(map(_join_graphemes, morpheme.split())) for morpheme in segment_string.split(" + ")
    )
    return normalize_nfc("-".join(morphemes))


@cache
def _join_graphemes(segment: str) -> str:
    return "".join(split_graphemes(segment))
