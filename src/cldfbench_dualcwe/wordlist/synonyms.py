"""Expansion of forms whose cell holds several synonyms, or no word."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from .limits import MAX_SYNONYMS
from .model import Forms, Wordlist
from .omissions import create_change_omissions
from .respelling import SymbolChange

NO_WORD_REASON = "empty, or a placeholder such as --- or NA"


class Synonym(NamedTuple):
    form: str
    segments: str
    changes: frozenset[SymbolChange] = frozenset()


def check_synonym_count(wordlist: Wordlist) -> None:
    """Raise a `UserError` if a language has over MAX_SYNONYMS forms for one concept."""
    concept_count = len(wordlist.concepts)
    slots = np.sort(wordlist.forms.language * np.int64(concept_count) + wordlist.forms.concept)
    is_over_limit = slots[MAX_SYNONYMS:] == slots[:-MAX_SYNONYMS]
    if is_over_limit.any():
        slot = slots[is_over_limit.argmax()]
        language_index, concept_index = divmod(int(slot), concept_count)
        raise UserError(
            f"{wordlist.languages[language_index].name} has {(slots == slot).sum():,} forms for "
            f"the concept {wordlist.concepts[concept_index].name!r}, and the limit is "
            f"{MAX_SYNONYMS}. Check that the right columns are read as languages and concepts "
            "(--column), or exclude the concept (--concepts)."
        )


def expand_synonyms(wordlist: Wordlist, synonyms: Mapping[int, Sequence[Synonym]]) -> Wordlist:
    """Replace each form row in `synonyms` with one row per synonym, or drop it if it has none."""
    row_counts = np.ones(len(wordlist.forms), int)
    row_counts[list(synonyms)] = list(map(len, synonyms.values()))
    has_no_word = row_counts == 0
    row_counts[has_no_word] = 1  # `drop_forms` removes these rows, and records them as omissions
    source_rows = np.repeat(np.arange(len(row_counts)), row_counts)
    forms = _repeat_forms(wordlist.forms, source_rows)

    spellings = forms.form.copy()
    segments = forms.segments.copy()
    first_rows = row_counts.cumsum() - row_counts
    for source_row, row_synonyms in synonyms.items():
        for row, synonym in enumerate(row_synonyms, first_rows[source_row]):
            spellings[row] = synonym.form
            segments[row] = synonym.segments
    change_counts = Counter(
        change for row in synonyms.values() for synonym in row for change in synonym.changes
    )
    expanded = replace(
        wordlist,
        forms=replace(forms, form=spellings, segments=segments),
        omissions=wordlist.omissions + create_change_omissions(change_counts),
    )
    return expanded.drop_forms(has_no_word[source_rows], NO_WORD_REASON)


def _repeat_forms(forms: Forms, source_rows: NDArray[np.intp]) -> Forms:
    """Select the sorted `source_rows`, and add a numeric suffix to the ID of each repetition."""
    ids = forms.id[source_rows]
    used_ids = set(forms.id) if len(source_rows) > len(forms) else set()
    for row in np.flatnonzero(np.diff(source_rows) == 0) + 1:
        candidates = (f"{ids[row]}-{suffix}" for suffix in count(2))
        ids[row] = next(candidate for candidate in candidates if candidate not in used_ids)
        used_ids.add(ids[row])
    return replace(forms.select_rows(source_rows), id=ids)
