"""Word pairs in the form that `identify` and `relate` report."""

from typing import NamedTuple

from ..relatedness.word_pairs import SimilarForms
from ..wordlist.model import Wordlist


class WordPair(NamedTuple):
    concept: str
    first_language: str  # the language's name
    first: str  # the word's segments
    second_language: str
    second: str
    similarity: float


def format_word_pairs(wordlist: Wordlist, pairs: SimilarForms) -> list[WordPair]:
    forms = wordlist.forms
    return [
        WordPair(
            concept=wordlist.concepts[forms.concept[first]].name,
            first_language=wordlist.languages[forms.language[first]].name,
            first=forms.segments[first],
            second_language=wordlist.languages[forms.language[second]].name,
            second=forms.segments[second],
            similarity=round(float(similarity), 2),
        )
        for (first, second), similarity in zip(pairs.form_indices, pairs.similarities)
    ]
