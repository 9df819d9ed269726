"""Listing the word pairs of two languages, with their cosines and their likely cognates.

The later steps loop over these lists, and so avoid branches that the CPU cannot predict.
Indices are unsigned, which spares numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.jit import compile_subroutine
from .word_table import WordTable

# For an annotated pair; negated if it is not cognate. It is outside the range of cosines.
ANNOTATED_COSINE = np.float32(2)


class WordPairs(NamedTuple):
    """Buffers for the pairs of each shared concept, followed by the null sample."""

    first_words: NDArray[np.uint32]
    second_words: NDArray[np.uint32]
    concepts: NDArray[np.uint32]  # of the first word
    cosines: NDArray[np.float32]
    likely_cognates: NDArray[np.uint32]  # indices of pairs, at most one for each concept
    shared_concepts: NDArray[np.uint32]


class PairCounts(NamedTuple):
    same_concept: np.uint64
    total: np.uint64  # with the null sample
    likely_cognates: np.uint64


def allocate_word_pairs(table: WordTable) -> WordPairs:
    sizes = table.slot_sizes
    # By the Cauchy-Schwarz inequality, this bounds the null sample too.
    capacity = 2 * int(np.einsum("lc,lc->l", sizes, sizes).max())
    return WordPairs(
        first_words=np.empty(capacity, np.uint32),
        second_words=np.empty(capacity, np.uint32),
        concepts=np.empty(capacity, np.uint32),
        cosines=np.empty(capacity, np.float32),
        likely_cognates=np.empty(sizes.shape[1] + 1, np.uint32),
        shared_concepts=np.empty(sizes.shape[1], np.uint32),
    )


@compile_subroutine(fastmath=True, inline="always")
def list_word_pairs(
    table: WordTable,
    first_language: int,
    second_language: int,
    null_interval: int,
    min_training_cosine: float,
    pairs: WordPairs,
) -> PairCounts:
    """Fill `pairs`. One in `null_interval` shared concepts is also paired with another concept.

    A concept's likely cognates are its most similar pair, if that exceeds `min_training_cosine`.
    """
    first_words, second_words, concepts, cosines, likely_cognates, shared_concepts = pairs
    vectors, labels, sources = table.vectors, table.annotated_labels, table.annotation_sources
    first_starts, first_sizes = table.slot_starts[first_language], table.slot_sizes[first_language]
    second_starts = table.slot_starts[second_language]
    second_sizes = table.slot_sizes[second_language]
    is_same_source = sources[first_language] == sources[second_language]
    is_same_language = first_language == second_language
    one = np.uint64(1)

    shared_count = 0
    offsets = table.attested_offsets
    for concept in table.attested_concepts[offsets[first_language] : offsets[first_language + 1]]:
        shared_concepts[np.uint64(shared_count)] = concept
        shared_count += second_sizes[concept] > 0

    count = same_concept_count = cognate_count = np.uint64(0)
    null_phase = (first_language + second_language) % null_interval
    null_count = 0 if is_same_language else (shared_count + null_phase) // null_interval
    for iteration in range(shared_count + null_count):
        is_null = iteration >= shared_count
        index = second_index = iteration
        if is_null:
            index = null_interval * (iteration - shared_count + 1) - null_phase - 1
            second_index = (index + shared_count // 2) % shared_count
        concept = shared_concepts[np.uint64(index)]
        second_concept = shared_concepts[np.uint64(second_index)]
        best_cosine = min_training_cosine
        best_pair = count
        first_word = np.uint64(first_starts[concept])
        first_end = first_word + first_sizes[concept]
        while first_word < first_end:
            second_word = np.uint64(second_starts[second_concept])
            # Each pair of synonyms is listed once.
            second_end = (
                first_word if is_same_language else second_word + second_sizes[second_concept]
            )
            while second_word < second_end:
                is_cognate = labels[first_word] == labels[second_word]
                is_annotated = (labels[first_word] > 0) & (labels[second_word] > 0) & ~is_null
                cosine = ANNOTATED_COSINE if is_cognate else -ANNOTATED_COSINE
                if not is_annotated & (is_same_source | is_cognate):
                    cosine = np.float32(0)
                    for dimension in range(np.uint64(vectors.shape[1])):
                        cosine += vectors[first_word, dimension] * vectors[second_word, dimension]
                first_words[count] = first_word
                second_words[count] = second_word
                concepts[count] = concept
                cosines[count] = cosine
                best_pair = count if cosine > best_cosine else best_pair
                best_cosine = max(float(cosine), best_cosine)
                count += one
                second_word += one
            first_word += one
        if not is_null:
            same_concept_count = count
            likely_cognates[cognate_count] = best_pair
            cognate_count += np.uint64((best_cosine > min_training_cosine) & ~is_same_language)
    return PairCounts(same_concept_count, count, cognate_count)
