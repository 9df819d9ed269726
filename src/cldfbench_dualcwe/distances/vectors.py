"""Normalization, centering and whitening of word vectors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..config.distances import SIMILARITY_PARAMETERS
from ..util.arrays import split_indices_by_group
from ..util.parallel import map_chunks

CHUNK_SIZE = 8192  # rows


def normalize_rows[Float: np.floating](vectors: NDArray[Float]) -> NDArray[Float]:
    """Scale each row to length 1 in place, and return `vectors`."""
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-20))[:, None]
    return vectors


def gather_as_float32(
    vectors: NDArray[np.floating], row_indices: NDArray[np.integer]
) -> NDArray[np.float32]:
    """Convert `vectors[row_indices]` to float32 in chunks, without a full intermediate copy."""
    gathered = np.empty((len(row_indices), vectors.shape[1]), np.float32)

    def gather_chunk(chunk: slice) -> None:
        gathered[chunk] = vectors.take(row_indices[chunk], axis=0)

    map_chunks(gather_chunk, len(row_indices), CHUNK_SIZE)
    return gathered


def sum_rows_by_label(
    vectors: NDArray[np.floating], labels: NDArray[np.integer], label_count: int
) -> NDArray[np.float32]:
    """Sum the rows that have the same label, into shape (label_count, width)."""
    row_count = len(labels)
    entries = np.ones(row_count, np.float32), (labels, np.arange(row_count))
    return csr_array(entries, shape=(label_count, row_count)) @ vectors


@dataclass(frozen=True)
class Centering:
    """The means to subtract from word vectors: that of all words, then that of their language.

    A language's mean reflects its phonology, its affixes and its transcriber's conventions, which
    neighboring languages share whether they are related or not.
    """

    center: NDArray[np.float32]  # (width,)
    language_means: NDArray[np.float32]  # (language_count, width)

    @classmethod
    def from_center(cls, center: NDArray[np.float32]) -> Self:
        """Create a centering that has no languages yet."""
        return cls(center=center, language_means=np.zeros((0, len(center)), np.float32))

    def add_languages(
        self,
        vectors: NDArray[np.floating],
        language_indices: NDArray[np.integer],
        *,
        by_language: bool,
    ) -> Centering:
        """Estimate the means of new languages, shrunk towards the center. Existing means stay.

        Without `by_language`, the new means are 0.
        """
        known_count = len(self.language_means)
        word_counts = np.bincount(language_indices, minlength=known_count)

        def sum_chunk(chunk: slice) -> NDArray[np.float32]:
            unit_vectors = normalize_rows(vectors[chunk] - self.center)
            return sum_rows_by_label(unit_vectors, language_indices[chunk], len(word_counts))

        means = np.sum(map_chunks(sum_chunk, len(vectors), 8 * CHUNK_SIZE), axis=0)
        divisors = (word_counts + SIMILARITY_PARAMETERS.language_mean_prior).astype(np.float32)
        means *= by_language / divisors[:, None]
        means[:known_count] = self.language_means
        return replace(self, language_means=means)

    def center_vectors(
        self, vectors: NDArray[np.float32], language_indices: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Subtract both means and normalize, in place, and return `vectors`."""

        def center_chunk(chunk: slice) -> None:
            rows = vectors[chunk]
            rows -= self.center
            normalize_rows(rows)
            rows -= self.language_means[language_indices[chunk]]
            normalize_rows(rows)

        map_chunks(center_chunk, len(vectors), CHUNK_SIZE)
        return vectors


def fit_centering(
    vectors: NDArray[np.floating], language_indices: NDArray[np.integer], *, by_language: bool
) -> Centering:
    """Estimate the mean of all `vectors` and, with `by_language`, that of each language."""
    chunk_sums = map_chunks(
        lambda chunk: vectors[chunk].sum(axis=0, dtype=np.float64), len(vectors), CHUNK_SIZE
    )
    center = (np.sum(chunk_sums, axis=0) / len(vectors)).astype(np.float32)
    centering = Centering.from_center(center)
    return centering.add_languages(vectors, language_indices, by_language=by_language)


def whiten_by_language(
    vectors: NDArray[np.float32], language_indices: NDArray[np.integer], strength: float
) -> NDArray[np.float32]:
    """Damp the directions in which each language's vectors vary most, and return unit vectors.

    Those directions encode its most frequent affixes and word shapes, which say little about any
    one word. Each vector is multiplied by the inverse of I + `strength` * width * covariance.
    """
    whitened = np.empty_like(vectors)
    width = vectors.shape[1]
    identity = np.eye(width, dtype=np.float32)
    for word_indices in split_indices_by_group(language_indices):
        language_vectors = vectors[word_indices]
        sample_size = len(word_indices) + SIMILARITY_PARAMETERS.language_mean_prior
        scale = np.float32(strength * width / sample_size)
        scaled_covariance = language_vectors.T @ language_vectors * scale
        whitened[word_indices] = language_vectors @ np.linalg.inv(identity + scaled_covariance)
    return normalize_rows(whitened)
