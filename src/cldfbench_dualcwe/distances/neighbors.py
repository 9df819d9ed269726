"""Nearest-neighbor languages, and the similar words that they share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..config.distances import EVIDENCE_PARAMETERS, DistanceParameters, EvidenceParameters
from .comparers import ComparableWords, WordComparer, find_closest_synonyms
from .language_similarity import estimate_coarse_similarity
from .slots import SlotIndex

# Returns a writable copy of some rows of a matrix that is lower for nearer languages.
type DistanceRowGetter = Callable[[slice], NDArray[np.floating]]

ROWS_PER_BATCH = 512
LANGUAGE_PAIRS_PER_BATCH = 1000
SAME_CLUSTER_OFFSET = np.float32(10)  # exceeds any distance
PAIR_KEY_STRIDE = 4  # exceeds the range of word pair scores, so a sort key can hold both


@dataclass(frozen=True)
class WordPairEvidence:
    """The most similar word pairs of some pairs of languages."""

    form_indices: NDArray[np.int32]  # (word_pair_count, 2): rows of the wordlist's forms
    similarities: NDArray[np.float32]

    def select_forms(self, form_mask: NDArray[np.bool_]) -> WordPairEvidence:
        """Keep the pairs with both forms in `form_mask`, and index them among those forms."""
        is_retained = form_mask[self.form_indices].all(axis=1)
        new_indices = np.cumsum(form_mask, dtype=np.int32) - 1
        return WordPairEvidence(
            form_indices=new_indices[self.form_indices[is_retained]],
            similarities=self.similarities[is_retained],
        )

    def append_pairs(self, other: WordPairEvidence) -> WordPairEvidence:
        return WordPairEvidence(
            form_indices=np.concatenate([self.form_indices, other.form_indices]),
            similarities=np.concatenate([self.similarities, other.similarities]),
        )


def sample_languages(language_count: int, max_count: int, seed: int = 0) -> NDArray[np.intp]:
    """Draw up to `max_count` language indices without replacement, and sort them."""
    return np.sort(np.random.default_rng(seed).permutation(language_count)[:max_count])


def deduplicate_pairs(
    first_languages: NDArray[np.integer], second_languages: NDArray[np.integer]
) -> NDArray[np.intp]:
    """Return the distinct unordered pairs, of shape (2, pair_count), lower index first."""
    return np.unique(np.sort(np.stack([first_languages, second_languages]), axis=0), axis=1)


def find_closest_pair(
    distances: NDArray[np.floating], first: NDArray[np.intp], second: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Find the closest two languages, one from each array of language indices."""
    row, column = divmod(int(distances[np.ix_(first, second)].argmin()), len(second))
    return np.array([first[row], second[column]])


def find_nearest_neighbors(
    get_distance_rows: DistanceRowGetter, language_count: int, neighbor_count: int
) -> NDArray[np.intp]:
    """Find each language's nearest other languages, unordered, in shape (language_count, k).

    k is at most `neighbor_count`. Rows are requested in batches, since a copy of the whole matrix
    may not fit into memory.
    """
    neighbor_count = min(neighbor_count, language_count - 1)
    batches = []
    for start in range(0, language_count, ROWS_PER_BATCH):
        rows = get_distance_rows(slice(start, start + ROWS_PER_BATCH))
        np.fill_diagonal(rows[:, start:], np.inf)
        batches.append(np.argpartition(rows, neighbor_count - 1, axis=1)[:, :neighbor_count].copy())
    return np.concatenate(batches)


def rank_nearest_languages(
    distances: NDArray[np.floating],
    cluster_labels: NDArray[np.integer],
    neighbor_count: int = EVIDENCE_PARAMETERS.neighbor_count,
) -> NDArray[np.intp]:
    """Rank each language's neighbors: its own cluster first, and then by distance.

    Returns language indices of shape (language_count, k), with k at most `neighbor_count`.
    """

    def get_distance_rows(rows: slice) -> NDArray[np.floating]:
        is_same_cluster = cluster_labels[rows, None] == cluster_labels
        return distances[rows] - is_same_cluster * SAME_CLUSTER_OFFSET

    neighbors = find_nearest_neighbors(get_distance_rows, len(cluster_labels), neighbor_count)
    neighbors.sort(axis=1)
    is_other_cluster = cluster_labels[neighbors] != cluster_labels[:, None]
    order = np.lexsort((np.take_along_axis(distances, neighbors, axis=1), is_other_cluster))
    return np.take_along_axis(neighbors, order, axis=1)


def find_word_pair_evidence(
    words: ComparableWords,
    neighbors: NDArray[np.intp],
    concept_weights: NDArray[np.float64],
    *,
    first_new_language: int = 0,
    parameters: EvidenceParameters = EVIDENCE_PARAMETERS,
) -> WordPairEvidence:
    """Find the most similar word pairs of each language and each of its `neighbors`.

    Only language pairs with a member from `first_new_language` on are included. Among nearly equal
    similarities, concepts with a high weight come first.
    """
    languages = np.repeat(np.arange(len(neighbors)), neighbors.shape[1])
    first_languages, second_languages = deduplicate_pairs(languages, neighbors.ravel())
    is_included = second_languages >= first_new_language
    first_languages = first_languages[is_included]
    second_languages = second_languages[is_included]
    capped_weights = np.minimum(concept_weights, parameters.max_concept_weight)
    concept_factors = 1 + parameters.concept_weight_bonus * capped_weights

    form_indices = [np.zeros((0, 2), np.int32)]
    similarities = [np.zeros(0, np.float32)]
    for start in range(0, len(first_languages), LANGUAGE_PAIRS_PER_BATCH):
        batch = slice(start, start + LANGUAGE_PAIRS_PER_BATCH)
        shared = words.slots.find_shared_slots(first_languages[batch], second_languages[batch])
        closest = find_closest_synonyms(
            words.slots, words.comparer, shared.first_slots, shared.second_slots
        )
        pair_indices = shared.pair_indices
        scores = closest.similarities * concept_factors[shared.concept_indices]
        order = np.argsort(PAIR_KEY_STRIDE * pair_indices - scores)
        ranks = np.arange(len(pair_indices)) - np.searchsorted(pair_indices, pair_indices)
        selected = order[ranks < parameters.word_pair_count]
        word_indices = closest.word_indices[:, selected].T
        form_indices.append(words.form_indices[word_indices].astype(np.int32))
        similarities.append(closest.similarities[selected])
    return WordPairEvidence(
        form_indices=np.concatenate(form_indices), similarities=np.concatenate(similarities)
    )


def sample_likely_cognates(
    slots: SlotIndex,
    comparer: WordComparer,
    parameters: DistanceParameters,
    *,
    pair_count: int,
    rng: np.random.Generator,
) -> NDArray[np.intp]:
    """Sample similar but not identical words for one concept in neighboring languages.

    No labels are used. Returns word indices of shape (2, n), where n can be more or less than
    `pair_count`.
    """
    is_core = slots.select_best_attested(parameters.min_core_concept_count)
    similarity_matrix = estimate_coarse_similarity(slots, comparer, is_core, parameters)
    neighbors = find_nearest_neighbors(
        lambda rows: -similarity_matrix[rows],
        slots.language_count,
        parameters.cognate_neighbor_count,
    )
    first_slots = rng.integers(len(slots), size=parameters.cognate_oversampling * pair_count)
    neighbor_columns = rng.integers(neighbors.shape[1], size=len(first_slots))
    second_languages = neighbors[slots.language_indices[first_slots], neighbor_columns]
    second_slots = slots.slot_table[second_languages, slots.concept_indices[first_slots]]
    slot_pairs = np.stack([first_slots, second_slots])[:, second_slots >= 0]
    word_pairs = slots.sample_words(slot_pairs, rng)
    cosines = comparer.compare_pairs(*word_pairs)
    is_likely = (cosines > parameters.min_cognate_cosine) & (
        cosines < parameters.max_cognate_cosine
    )
    return word_pairs[:, is_likely]
