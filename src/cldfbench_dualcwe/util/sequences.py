"""A ragged array of integer sequences, such as the segment IDs of words."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

HASH_BASE = 0x9E3779B97F4A7C15


class MergedSequences(NamedTuple):
    """Sequences in which values with equal feature vectors have one ID."""

    sequences: Sequences
    features: NDArray[Any]  # (distinct_count, feature_count), indexed by the new IDs


@dataclass(frozen=True)
class Sequences:
    """Variable-length integer sequences, concatenated into one array."""

    values: NDArray[np.integer]  # (value_count,)
    lengths: NDArray[np.integer]  # (sequence_count,)
    starts: NDArray[np.integer]  # (sequence_count,) offsets into `values`

    @classmethod
    def from_lengths(cls, values: NDArray[np.integer], lengths: NDArray[np.integer]) -> Sequences:
        return cls(values=values, lengths=lengths, starts=np.cumsum(lengths) - lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def get_sequence_indices(self) -> NDArray[np.int32]:
        """Return the index of the sequence that contains each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def get_positions(self) -> NDArray[np.intp]:
        """Return the position of each value within its sequence."""
        return np.arange(len(self.values)) - np.repeat(self.starts, self.lengths)

    def get_value_indices(self, rows: NDArray[Any]) -> NDArray[np.int32]:
        """Return the indices into `values` of the sequences `rows`, concatenated."""
        lengths = self.lengths[rows]
        offsets = self.starts[rows] - np.cumsum(lengths) + lengths
        value_indices = np.repeat(offsets.astype(np.int32), lengths)
        value_indices += np.arange(len(value_indices), dtype=np.int32)
        return value_indices

    def select_rows(self, rows: NDArray[Any]) -> Sequences:
        return Sequences.from_lengths(self.values[self.get_value_indices(rows)], self.lengths[rows])

    def sum_per_sequence(self, values: NDArray[Any]) -> NDArray[np.int32]:
        """Sum integer or boolean `values` of shape (value_count,) within each sequence."""
        cumulative_sums = np.zeros(len(values) + 1, np.int32)
        np.cumsum(values, dtype=np.int32, out=cumulative_sums[1:])
        return cumulative_sums[self.starts + self.lengths] - cumulative_sums[self.starts]

    def format_strings(self, names: NDArray[Any]) -> list[str]:
        """Format each sequence as the space-separated `names` of its values.

        No sequence may be empty.
        """
        # The last value of each sequence selects a name that ends with a newline.
        terminated_names = np.concatenate([names + " ", names + "\n"])
        name_indices = self.values.copy()
        name_indices[self.starts + self.lengths - 1] += len(names)
        return "".join(terminated_names[name_indices].tolist()).split("\n")[:-1]

    def merge_equal_features(self, features: NDArray[Any]) -> MergedSequences:
        """Renumber the values so that those with equal rows in `features` have one ID."""
        distinct_features, new_ids = np.unique(features, axis=0, return_inverse=True)
        return MergedSequences(
            sequences=replace(self, values=new_ids.astype(np.int32)[self.values]),
            features=distinct_features,
        )

    def compute_hashes(self) -> NDArray[np.uint64]:
        """Compute a 64-bit polynomial hash of each sequence. No sequence may be empty."""
        powers = np.cumprod(np.full(int(self.lengths.max()), HASH_BASE, np.uint64))
        terms = powers[self.get_positions()]
        terms *= self.values.astype(np.uint64) + np.uint64(1)
        return np.add.reduceat(terms, self.starts)
