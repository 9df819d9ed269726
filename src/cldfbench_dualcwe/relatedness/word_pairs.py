"""Selection of the word pairs that account for the similarity of two groups of languages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.relatedness import (
    PERMUTATION_TEST_PARAMETERS,
    WORD_PAIR_PARAMETERS,
    WordPairParameters,
)
from ..distances.comparers import ComparableWords, find_closest_synonyms
from ..wordlist.model import Forms


class SimilarForms(NamedTuple):
    """Pairs of forms for the same concept, with the form of the first group first."""

    form_indices: NDArray[np.integer]  # (pair_count, 2)
    similarities: NDArray[np.floating]

    def select_rows(self, rows: NDArray[np.integer] | slice) -> SimilarForms:
        return SimilarForms(self.form_indices[rows], self.similarities[rows])


def find_similar_forms(
    words: ComparableWords,
    forms: Forms,
    *,
    first_languages: NDArray[np.integer],
    second_languages: NDArray[np.integer],
    parameters: WordPairParameters = WORD_PAIR_PARAMETERS,
) -> SimilarForms:
    """Find each concept's most similar pair of forms between two groups, best first.

    A pair ranks higher if the groups' other words for its concept are similar too. Pairs below
    `parameters.min_similarity` are dropped, and so are those that repeat a word of a language.
    """
    first_grid, second_grid = np.meshgrid(
        _subsample_languages(first_languages, parameters.max_language_count),
        _subsample_languages(second_languages, parameters.max_language_count),
    )
    shared = words.slots.find_shared_slots(first_grid.ravel(), second_grid.ravel())
    concept_indices = shared.concept_indices
    if not len(concept_indices):
        return SimilarForms(form_indices=np.zeros((0, 2), int), similarities=np.zeros(0))
    word_indices, similarities = find_closest_synonyms(
        words.slots, words.comparer, shared.first_slots, shared.second_slots
    )

    # As in the permutation test, the means of sparsely attested concepts are shrunk towards 0.
    pair_counts = np.bincount(concept_indices)
    pseudo_count = PERMUTATION_TEST_PARAMETERS.half_weight_coverage * pair_counts.max()
    concept_means = np.bincount(concept_indices, similarities) / (pair_counts + pseudo_count)
    scores = similarities + parameters.concept_mean_weight * concept_means[concept_indices]
    order = np.argsort(-scores, kind="stable")
    first_occurrences = np.unique(concept_indices[order], return_index=True)[1]
    best_pairs = order[np.sort(first_occurrences)]

    form_indices = words.form_indices[word_indices.T]
    used_words: set[tuple[int, str]] = set()
    selected_pairs = []
    for pair in best_pairs[similarities[best_pairs] >= parameters.min_similarity]:
        pair_words = {(forms.language[form], forms.segments[form]) for form in form_indices[pair]}
        if used_words.isdisjoint(pair_words):
            used_words |= pair_words
            selected_pairs.append(pair)
    return SimilarForms(
        form_indices=form_indices[selected_pairs], similarities=similarities[selected_pairs]
    )


def _subsample_languages(
    language_indices: NDArray[np.integer], max_count: int
) -> NDArray[np.integer]:
    """Select at most `max_count` evenly spaced languages."""
    return language_indices[:: len(language_indices) // max_count + 1]
