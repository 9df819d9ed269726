"""The input and the result of loan detection."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial.distance import squareform

from ..phylo.condensed import get_pair_indices

NO_SOURCE = -1


class FamilyPairs(NamedTuple):
    """What descent may explain between two families. Matrices are square by family."""

    max_inherited_similarity: NDArray[np.floating]  # of two languages; 0 for families in contact
    is_contact: NDArray[np.bool_]  # contact explains the similarity of the families as a whole


@dataclass(frozen=True)
class AreaContext:
    """A `LanguageContext` for some of the languages, in which all matrices are square."""

    similarity: NDArray[np.floating]
    stable_similarity: NDArray[np.floating]
    shared_concept_counts: NDArray[np.int32]
    families: NDArray[np.integer]
    family_pairs: FamilyPairs
    is_donor: NDArray[np.bool_]


@dataclass(frozen=True)
class LanguageContext:
    """What loan detection knows about the languages."""

    # Returns the square matrix of the similarity above chance of some languages.
    select_similarity: Callable[[NDArray[np.integer]], NDArray[np.floating]]
    stable_similarity: NDArray[np.floating]  # likewise, in the most stable concepts; condensed
    shared_concept_counts: NDArray[np.integer]  # condensed
    families: NDArray[np.integer]
    family_pairs: FamilyPairs
    areas: NDArray[np.integer]  # each is searched separately, with all donors; negative for none
    is_donor: NDArray[np.bool_]

    def select_languages(self, language_indices: NDArray[np.integer]) -> AreaContext:
        first, second = np.triu_indices(len(language_indices), 1)
        pairs = get_pair_indices(language_indices[first], language_indices[second], len(self.areas))
        return AreaContext(
            similarity=self.select_similarity(language_indices),
            stable_similarity=squareform(self.stable_similarity[pairs]),
            shared_concept_counts=squareform(self.shared_concept_counts[pairs]).astype(np.int32),
            families=self.families[language_indices],
            family_pairs=self.family_pairs,
            is_donor=self.is_donor[language_indices],
        )


@dataclass(frozen=True)
class Loans:
    """Likely loans. Each field but the last has one entry per word or, in a run, per form."""

    score: NDArray[np.float64]  # from 0 to 1
    is_loan: NDArray[np.bool_]
    cluster: NDArray[np.integer]  # from 1 for words that are connected by borrowing; otherwise 0
    source: NDArray[np.integer]  # the index of the donor's word, or NO_SOURCE
    # Of shape (1,): no donor was named. Older formats have sources only from named donors.
    is_open_search: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, bool))

    def remove_denied(self, is_denied: NDArray[np.bool_]) -> Loans:
        """Return a copy without the loans in `is_denied`, and without clusters that lose all."""
        is_loan = self.is_loan & ~is_denied
        is_clustered = np.isin(self.cluster, self.cluster[is_loan]) & ~(self.is_loan & is_denied)
        return replace(
            self,
            is_loan=is_loan,
            cluster=self.cluster * is_clustered,
            source=np.where(is_loan, self.source, NO_SOURCE),
        )
