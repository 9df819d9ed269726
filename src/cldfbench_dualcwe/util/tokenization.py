"""Whitespace tokenization of a string column into sequences of token IDs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import ReadOnlyBytes
from .jit import compile_kernel
from .sequences import Sequences
from .string_column import TERMINATOR_BYTE, StringColumn

SPACE_BYTE = 0x20
HASH_SEED = 0x1F83D9ABFB41BD6B
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
INITIAL_TABLE_SIZE = 1024


class Tokenization(NamedTuple):
    sequences: Sequences  # the token IDs of each string
    vocabulary: list[str]  # indexed by token ID


def tokenize_strings(column: StringColumn, reserved_tokens: Sequence[str] = ()) -> Tokenization:
    """Split each string as `str.split` does, and assign an ID to each distinct token.

    The vocabulary has `reserved_tokens`, then the other tokens in order of first occurrence.
    `column` must have one entry per row, as `StringColumn.from_strings` creates it.
    """
    # A field is the byte range between two delimiters. Only distinct fields are decoded.
    data = np.frombuffer(column.data, np.uint8)
    field_ends = np.flatnonzero((data == SPACE_BYTE) | (data == TERMINATOR_BYTE))
    field_ids = np.empty(len(field_ends), np.int32)
    first_fields = np.empty(len(field_ends), np.int64)
    max_table_size = 1 << (len(field_ends).bit_length() + 1)
    hash_table = np.zeros(max_table_size, np.int32)  # most of its pages are never touched
    hashes = np.empty(len(field_ends), np.int64)
    distinct_count = _intern_fields(data, field_ends, hash_table, hashes, field_ids, first_fields)
    first_fields = first_fields[:distinct_count]

    # A field may be empty or contain other whitespace, so it has any number of tokens.
    starts = np.where(first_fields, field_ends[first_fields - 1] + 1, 0).tolist()
    ends = field_ends[first_fields].tolist()
    field_tokens = [column.data[start:end].decode().split() for start, end in zip(starts, ends)]
    id_by_token = defaultdict(count(len(reserved_tokens)).__next__, zip(reserved_tokens, count()))
    distinct_fields = Sequences.from_lengths(
        np.array([id_by_token[token] for token in chain(*field_tokens)], np.int32),
        np.array(list(map(len, field_tokens)), np.int32),
    )
    fields = distinct_fields.select_rows(field_ids)

    field_counts = np.diff(field_ends.searchsorted(column.offsets))[: len(column)]
    token_counts = Sequences.from_lengths(field_ids, field_counts).sum_per_sequence(fields.lengths)
    return Tokenization(
        sequences=Sequences.from_lengths(fields.values, token_counts), vocabulary=list(id_by_token)
    )


@compile_kernel(can_allocate=False)
def _intern_fields(
    data: ReadOnlyBytes,
    field_ends: NDArray[np.intp],
    hash_table: NDArray[np.int32],
    hashes: NDArray[np.int64],
    field_ids: NDArray[np.int32],
    first_fields: NDArray[np.int64],
) -> int:
    """Assign one ID to all fields with the same 64-bit hash, and return the number of IDs.

    Fills `field_ids`, and `first_fields` and `hashes` with the first field and the hash of each ID.
    `hash_table` stores ID + 1 with linear probing. Its used part doubles when it is half full.
    """
    distinct_count = 0
    table_size = min(INITIAL_TABLE_SIZE, len(hash_table))
    start = 0
    for field in range(len(field_ends)):
        field_hash = HASH_SEED
        for offset in range(start, field_ends[field]):
            field_hash = (field_hash ^ data[offset]) * HASH_MULTIPLIER
            field_hash ^= field_hash >> 29
        slot = field_hash & (table_size - 1)
        while hash_table[slot] and hashes[hash_table[slot] - 1] != field_hash:
            slot = (slot + 1) & (table_size - 1)
        if not hash_table[slot]:
            hashes[distinct_count] = field_hash
            first_fields[distinct_count] = field
            distinct_count += 1
            hash_table[slot] = distinct_count
        field_ids[field] = hash_table[slot] - 1
        start = field_ends[field] + 1
        if 2 * distinct_count > table_size:
            for slot in range(table_size):
                hash_table[slot] = 0
            table_size *= 2
            for field_id in range(distinct_count):
                slot = hashes[field_id] & (table_size - 1)
                while hash_table[slot]:
                    slot = (slot + 1) & (table_size - 1)
                hash_table[slot] = field_id + 1
    return distinct_count
