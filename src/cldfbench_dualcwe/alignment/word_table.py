"""The words of a cluster of languages, laid out for the pair scoring kernels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.arrays import Matrix, renumber_values, sort_distinct
from .pairwise import MAX_ALIGNED_LENGTH

MAX_TONE_COUNT = 24  # per language; further tones are ignored


@dataclass(frozen=True)
class EmbeddedWords:
    """Words with their segments and embedding vectors, sorted by concept and then by language.

    Arrays have shape (word_count,) unless another is given.
    """

    segments: NDArray[np.integer]  # row indices of `features`, concatenated over all words
    starts: NDArray[np.integer]
    lengths: NDArray[np.integer]
    features: NDArray[np.int8]  # (segment_count, feature_count)
    vectors: Matrix[np.float32]  # (word_count, dimension), of unit length
    language_indices: NDArray[np.integer]
    concept_indices: NDArray[np.integer]
    tones: NDArray[np.int32]  # an ID of the first tone, or 0
    annotated_labels: NDArray[np.int64]  # the annotated cognate set, or 0
    # (language_count,). Two sets are known to differ only if they have the same source.
    annotation_sources: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.language_indices)


class WordTable(NamedTuple):
    """The words of a cluster of languages, sorted by language and then by concept.

    A local segment index refers to the inventory of one language. Indices are unsigned, which
    spares numba's check for negative ones.
    """

    segments: NDArray[np.uint32]  # local indices, concatenated over all words
    starts: NDArray[np.uint32]  # (word_count,)
    lengths: NDArray[np.uint8]  # (word_count,), at most MAX_ALIGNED_LENGTH
    vectors: Matrix[np.float32]  # (word_count, dimension)
    tones: NDArray[np.uint8]  # (word_count,), numbered from 1 within each language, or 0
    annotated_labels: NDArray[np.int64]  # (word_count,)
    annotation_sources: NDArray[np.int64]  # (language_count,)
    slot_starts: Matrix[np.uint32]  # (language_count, concept_count): index of the first word
    slot_sizes: Matrix[np.uint32]  # (language_count, concept_count): number of words
    attested_concepts: NDArray[np.uint32]  # of each language, concatenated
    attested_offsets: NDArray[np.intp]  # (language_count + 1,), into `attested_concepts`
    inventories: Matrix[np.uint32]  # (language_count, max_inventory_size): cluster-wide indices
    frequencies: Matrix[np.float64]  # (language_count, max_inventory_size)
    inventory_sizes: NDArray[np.uint32]  # (language_count,)
    # Scores are stored as one lower triangle per concept. The score of word i with an earlier
    # word j has the index score_row_offsets[i] + score_columns[j].
    score_row_offsets: NDArray[np.uint64]
    score_columns: NDArray[np.uint32]


@dataclass(frozen=True)
class ClusterWords:
    """A word table with the segments that occur in it, by cluster-wide index."""

    table: WordTable
    segment_features: NDArray[np.int8]
    segment_frequencies: NDArray[np.float64]


def build_word_table(
    words: EmbeddedWords,
    word_indices: NDArray[np.intp],
    *,
    language_indices: NDArray[np.intp],
    concept_indices: NDArray[np.intp],
) -> ClusterWords:
    """Build the table of the words at `word_indices`.

    `language_indices` and `concept_indices` have one entry for each of those words, and are
    renumbered without gaps.
    """
    language_count = language_indices.max() + 1
    concept_count = concept_indices.max() + 1
    score_columns = np.arange(len(word_indices)) - np.searchsorted(concept_indices, concept_indices)

    # The kernels traverse two languages at a time, so each language's words must be contiguous.
    order = np.argsort(language_indices, kind="stable")
    word_indices = word_indices[order]
    language_indices = language_indices[order]
    concept_indices = concept_indices[order]

    lengths = np.minimum(words.lengths[word_indices], MAX_ALIGNED_LENGTH).astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    sources = np.repeat(words.starts[word_indices] - starts, lengths) + np.arange(lengths.sum())
    used_segments, segments = renumber_values(words.segments[sources])
    segment_languages = np.repeat(language_indices, lengths)
    segment_counts = np.bincount(
        segment_languages * len(used_segments) + segments,
        minlength=language_count * len(used_segments),
    ).reshape(language_count, len(used_segments))
    is_in_inventory = segment_counts > 0
    inventory_sizes = is_in_inventory.sum(1)
    inventories = np.argsort(~is_in_inventory, axis=1, kind="stable")
    inventories = inventories[:, : inventory_sizes.max()]
    local_indices = is_in_inventory.cumsum(1) - 1
    frequencies = segment_counts / segment_counts.sum(1, keepdims=True)

    slot_sizes = np.bincount(
        language_indices * concept_count + concept_indices, minlength=language_count * concept_count
    )
    slot_starts = np.cumsum(slot_sizes) - slot_sizes
    attested_slots = np.flatnonzero(slot_sizes)
    table = WordTable(
        segments=local_indices[segment_languages, segments].astype(np.uint32),
        starts=starts.astype(np.uint32),
        lengths=lengths.astype(np.uint8),
        vectors=words.vectors.take(word_indices, 0),
        tones=_renumber_tones(words.tones[word_indices], language_indices),
        annotated_labels=words.annotated_labels[word_indices],
        annotation_sources=words.annotation_sources[
            sort_distinct(words.language_indices[word_indices])
        ],
        slot_starts=slot_starts.astype(np.uint32).reshape(language_count, concept_count),
        slot_sizes=slot_sizes.astype(np.uint32).reshape(language_count, concept_count),
        attested_concepts=(attested_slots % concept_count).astype(np.uint32),
        attested_offsets=np.searchsorted(
            attested_slots, concept_count * np.arange(language_count + 1)
        ),
        inventories=inventories.astype(np.uint32),
        frequencies=np.take_along_axis(frequencies, inventories, 1),
        inventory_sizes=inventory_sizes.astype(np.uint32),
        score_row_offsets=(np.cumsum(score_columns) - score_columns)[order].astype(np.uint64),
        score_columns=score_columns[order].astype(np.uint32),
    )
    return ClusterWords(
        table=table,
        segment_features=words.features[used_segments],
        segment_frequencies=segment_counts.sum(0) / segment_counts.sum(),
    )


def _renumber_tones(
    tones: NDArray[np.int32], language_indices: NDArray[np.intp]
) -> NDArray[np.uint8]:
    """Renumber the tones from 1 within each language, keeping 0. `language_indices` is sorted."""
    if not tones.any():
        return tones.astype(np.uint8)
    keys = language_indices.astype(np.int64) << 32 | tones
    _, ranks = np.unique(keys, return_inverse=True)
    _, language_starts = np.unique(language_indices, return_index=True)
    ranks += 1 - np.minimum.reduceat(ranks, language_starts)[language_indices]
    return np.where((tones > 0) & (ranks < MAX_TONE_COUNT), ranks, 0).astype(np.uint8)
