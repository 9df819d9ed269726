"""A BIONJ tree from lexicostatistical distances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..distances.comparers import WordComparer, WordSelector
from ..distances.language_similarity import build_cluster_distances, compare_languages
from ..distances.scoring import MeanScoring
from ..distances.slots import build_slot_index
from ..phylo.bionj import build_bionj_tree
from ..phylo.resampling import get_concept_group_count, get_default_replicate_count
from ..phylo.splits import SplitCounter
from ..phylo.support import count_within_cluster_splits
from ..phylo.tree import Tree

MAX_LANGUAGES_WITH_SUPPORT = 300


def build_cognate_tree(
    *,
    language_indices: NDArray[np.integer],
    concept_indices: NDArray[np.integer],
    word_indices: NDArray[np.integer],
    labels: NDArray[np.integer],
    shape: tuple[int, int],
    seed: int,
) -> Tree:
    """Run BIONJ on the fraction of concepts without a shared cognate, with bootstrap support.

    The arrays have one entry for each cognate set of each word, so compounds may be partly
    cognate. `shape` is (language_count, concept_count).
    """
    language_count, concept_count = shape
    _, first_rows, word_indices = np.unique(word_indices, return_index=True, return_inverse=True)
    set_indices = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    word_order = np.lexsort((language_indices[first_rows], concept_indices[first_rows]))
    rows = first_rows[word_order]

    comparer: WordComparer
    if len(rows) == len(word_indices):
        comparer = CognacyComparer(set_indices[rows])
    else:
        counts = csr_array((np.ones(len(word_indices)), (word_indices, set_indices)))
        memberships = (counts > 0).astype(np.float32)
        normalized = memberships * memberships.sum(1)[:, None] ** -0.5
        comparer = PartialCognacyComparer(normalized.tocsr()[word_order])

    replicate_count = 0
    if language_count <= MAX_LANGUAGES_WITH_SUPPORT:
        replicate_count = get_default_replicate_count(language_count)
    partition_count = get_concept_group_count(language_count) if replicate_count else 0
    slots = build_slot_index(
        language_indices[rows],
        concept_indices[rows],
        language_count=language_count,
        concept_count=concept_count,
    )
    scoring = MeanScoring(np.ones(concept_count))
    comparison = compare_languages(slots, comparer, scoring, partition_count=partition_count)
    cluster = build_cluster_distances(comparison, scoring, np.arange(language_count), adjust=True)
    split_counter = SplitCounter(language_count, replicate_count)
    count_within_cluster_splits(split_counter, cluster, np.random.default_rng(seed))
    return split_counter.annotate_support(build_bionj_tree(cluster.distances))


@dataclass(frozen=True)
class CognacyComparer:
    """A `WordComparer` whose similarity is 1 for two words in one cognate set, and otherwise 0."""

    labels: NDArray[np.int32]

    def compare_block(self, rows: WordSelector, columns: WordSelector) -> NDArray[np.float32]:
        return (self.labels[rows][:, None] == self.labels[columns]).astype(np.float32)

    def compare_pairs(
        self, first_words: NDArray[np.integer], second_words: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        return (self.labels[first_words] == self.labels[second_words]).astype(np.float32)

    def select_words(self, word_indices: NDArray[np.integer]) -> CognacyComparer:
        return CognacyComparer(self.labels[word_indices])


@dataclass(frozen=True)
class PartialCognacyComparer:
    """A `WordComparer` whose similarity is the cosine of two words' morpheme set memberships."""

    memberships: csr_array  # (word_count, set_count), with rows of unit length

    def compare_block(self, rows: WordSelector, columns: WordSelector) -> NDArray[np.float32]:
        return (self.memberships[rows] @ self.memberships[columns].T).toarray()

    def compare_pairs(
        self, first_words: NDArray[np.integer], second_words: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        return (self.memberships[first_words] * self.memberships[second_words]).sum(1)

    def select_words(self, word_indices: NDArray[np.integer]) -> PartialCognacyComparer:
        return PartialCognacyComparer(self.memberships[word_indices])
