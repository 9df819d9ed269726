"""The direction of the loans between families."""

import numpy as np
from numpy.typing import NDArray

from ..alignment.word_table import EmbeddedWords
from ..config.contact import DirectionParameters
from ..util.arrays import split_indices_by_group
from .loans import NO_SOURCE


def find_donor_words(
    words: EmbeddedWords,
    clusters: NDArray[np.integer],
    families: NDArray[np.integer],
    parameters: DirectionParameters,
) -> NDArray[np.intp]:
    """For each word, find the most similar word of the family that gave it, or `NO_SOURCE`.

    A family gave a word if most of its languages have it, and few of every other family's do.
    `clusters` has the loan cluster of each word, or 0, and `families` one label per language.
    """
    donor_words = np.full(len(words), NO_SOURCE)
    clustered_words = np.flatnonzero(clusters)
    if not len(clustered_words):
        return donor_words
    concept_starts = np.flatnonzero(np.diff(words.concept_indices, prepend=-1, append=-1))

    def count_languages(rows: NDArray[np.intp] | slice) -> NDArray[np.intp]:
        return np.bincount(families[np.unique(words.language_indices[rows])])

    for positions in split_indices_by_group(clusters[clustered_words]):
        rows = clustered_words[positions]
        word_families = families[words.language_indices[rows]]
        if not np.ptp(word_families):
            continue
        concept = concept_starts.searchsorted(rows[0], "right") - 1
        counts = count_languages(rows)
        totals = count_languages(slice(*concept_starts[concept : concept + 2]))[: len(counts)]
        fractions = counts / totals.clip(1)
        donor_family = fractions.argmax()
        if (
            counts[donor_family] >= parameters.min_donor_language_count
            and fractions[donor_family] >= parameters.min_donor_fraction
            and np.delete(fractions, donor_family).max() <= parameters.max_recipient_fraction
        ):
            sources = rows[word_families == donor_family]
            donor_words[rows] = sources[(words.vectors[rows] @ words.vectors[sources].T).argmax(1)]
    return donor_words
