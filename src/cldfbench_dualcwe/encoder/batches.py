"""Sampling of training batches from positive pairs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.encoder import EncoderParameters
from ..wordlist.words import Words


class Batch(NamedTuple):
    word_indices: NDArray[np.integer]  # the first view of all pairs, then the second view
    # The language of each equally long run of pairs; empty if the batch is not grouped.
    language_indices: NDArray[np.integer]


def iter_batches(
    words: Words,
    positive_pairs: NDArray[np.integer],
    parameters: EncoderParameters,
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Yield batches indefinitely. `positive_pairs` has word indices of shape (2, pair_count)."""
    if parameters.language_loss_weight or parameters.epoch_count:
        return _iter_language_batches(words, positive_pairs, parameters, rng)
    return _iter_shuffled_batches(positive_pairs, parameters.batch_size, rng)


def _iter_shuffled_batches(
    positive_pairs: NDArray[np.integer], batch_size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Shuffle the pairs for each pass, and drop the last batch if it is incomplete."""
    pair_count = positive_pairs.shape[1]
    batch_size = min(batch_size, pair_count)
    while True:
        order = rng.permutation(pair_count)
        for start in range(0, pair_count - batch_size + 1, batch_size):
            yield Batch(
                word_indices=positive_pairs[:, order[start : start + batch_size]].ravel(),
                language_indices=np.zeros(0, int),
            )


def _iter_language_batches(
    words: Words,
    positive_pairs: NDArray[np.integer],
    parameters: EncoderParameters,
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Sample languages, then concepts for each language, then one synonym for each concept."""
    # A slot is the (language, concept) of a pair's first word.
    anchors = positive_pairs[0]
    pair_keys = words.language_indices[anchors].astype(np.int64) * words.concept_count
    pair_keys += words.concept_indices[anchors]
    sorted_pairs = positive_pairs[:, np.argsort(pair_keys, kind="stable")]
    slot_keys, slot_sizes = np.unique_counts(pair_keys)
    slot_starts = np.cumsum(slot_sizes) - slot_sizes
    language_indices, first_slots, slot_counts = np.unique(
        slot_keys // words.concept_count, return_index=True, return_counts=True
    )
    language_count = min(parameters.batch_language_count, len(language_indices))
    concept_count = min(parameters.batch_concept_count, int(slot_counts.max()))
    while True:
        sample = rng.choice(len(language_indices), language_count, replace=False)
        slots = np.concatenate(
            [
                first_slot + rng.choice(count, concept_count, replace=count < concept_count)
                for first_slot, count in zip(first_slots[sample], slot_counts[sample])
            ]
        )
        pair_indices = slot_starts[slots] + rng.integers(slot_sizes[slots])
        yield Batch(
            word_indices=sorted_pairs[:, pair_indices].ravel(),
            language_indices=language_indices[sample],
        )
