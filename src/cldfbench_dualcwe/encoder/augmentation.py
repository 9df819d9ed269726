"""Data augmentation: the random edits, dropout and noise that create two views of a word."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..config.encoder import EncoderParameters
from ..util.sequences import Sequences

POOL_ROW_COUNT = 4096


class EditedSequences(NamedTuple):
    sequences: Sequences
    source_indices: NDArray[np.intp]  # the index of each segment in the unedited sequences


class Augmenter:
    """Augments words with dropout masks and noise from precomputed pools.

    Drawing millions of random numbers per step would cost as much as the matrix products. So the
    pools are drawn once, and each step reads random rows at a random offset.
    """

    def __init__(
        self, parameters: EncoderParameters, rng: np.random.Generator, device: torch.device
    ) -> None:
        self.parameters = parameters
        self.rng = rng
        self.device = device
        pool_size = 2 * POOL_ROW_COUNT * parameters.width
        self._noise_pool = self._to_tensor(parameters.noise_std * rng.standard_normal(pool_size))
        self._dropout_pool = self._draw_dropout_mask(pool_size, parameters.dropout)
        self._attention_dropout_pool = self._draw_dropout_mask(
            pool_size, parameters.attention_dropout
        )

    def edit_sequences(self, words: Sequences) -> EditedSequences:
        """Duplicate one random segment in some words, and delete one in some words."""
        parameters = self.parameters
        repeat_counts = np.ones(len(words.values), np.int64)
        duplicated = self._sample_segments(words, parameters.duplication_probability, min_length=1)
        repeat_counts[duplicated] = 2
        deleted = self._sample_segments(
            words, parameters.deletion_probability, min_length=parameters.min_length_for_deletion
        )
        repeat_counts[deleted] = 0
        source_indices = np.repeat(np.arange(len(repeat_counts)), repeat_counts)
        lengths = np.add.reduceat(repeat_counts, words.starts)
        return EditedSequences(
            sequences=Sequences.from_lengths(words.values[source_indices], lengths),
            source_indices=source_indices,
        )

    def perturb_states(self, states: Tensor, source_indices: NDArray[np.intp]) -> Tensor:
        """Apply dropout and Gaussian noise to `states` of shape (slot_count, width).

        Slots with equal `source_indices`, which are duplicated segments, share a dropout mask.
        """
        if self.parameters.dropout:
            source_count = int(source_indices.max()) + 1
            states = states * self._sample_rows(self._dropout_pool, source_count, source_indices)
        if self.parameters.noise_std:
            is_noisy = self.rng.random((len(states), 1)) < self.parameters.noise_probability
            noise = self._sample_rows(self._noise_pool, len(states))
            states = states.addcmul(noise, self._to_tensor(is_noisy))
        return states

    def draw_attention_dropout(self, row_count: int, slot_count: int) -> Tensor | None:
        """Draw a scaled dropout mask of shape (row_count, head_count, slot_count, slot_count)."""
        if not self.parameters.attention_dropout:
            return None
        shape = (row_count, self.parameters.head_count, slot_count, slot_count)
        size = math.prod(shape)
        values = self._sample_rows(self._attention_dropout_pool, size // self.parameters.width + 1)
        return values.view(-1)[:size].view(shape)

    def _sample_segments(
        self, words: Sequences, probability: float, *, min_length: int
    ) -> NDArray[np.intp]:
        """Select each word with `probability`, and return the index of one of its segments."""
        is_selected = (self.rng.random(len(words)) < probability) & (words.lengths >= min_length)
        return words.starts[is_selected] + self.rng.integers(words.lengths[is_selected])

    def _sample_rows(
        self, pool: Tensor, row_count: int, selection: NDArray[np.intp] | slice = slice(None)
    ) -> Tensor:
        """Sample `row_count` rows of length `width` from `pool`, and index them by `selection`."""
        window_size = len(pool) // 2
        offset = int(self.rng.integers(window_size))
        rows = self.rng.integers(POOL_ROW_COUNT, size=row_count)[selection]
        window = pool[offset : offset + window_size].view(POOL_ROW_COUNT, -1)
        return window.index_select(0, torch.as_tensor(rows, device=self.device))

    def _draw_dropout_mask(self, size: int, rate: float) -> Tensor:
        return self._to_tensor((self.rng.random(size) >= rate) / (1 - rate))

    def _to_tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)
