"""Batched inference of word vectors."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray

from ..util.parallel import create_thread_pool
from ..util.progress import show_progress
from ..util.sequences import Sequences
from .devices import (
    convert_memory_errors,
    enable_determinism,
    enable_mixed_precision,
    use_single_thread,
)
from .network import WordEncoder

# A CPU is fastest on chunks that fit in its cache. A GPU needs larger ones to be saturated.
STATE_VALUES_PER_CHUNK = {"cpu": 2**19, "cuda": 2**24}
CONCEPT_HASH_MULTIPLIER = 0xD6E8FEB86659FD93


@convert_memory_errors()
def embed_sequences(
    encoder: WordEncoder,
    sequences: Sequences,
    features: NDArray[np.integer],
    concept_indices: NDArray[np.integer],
) -> NDArray[np.float16]:
    """Compute word vectors of shape (word_count, width). Equal inputs are encoded once.

    `features` has one row for each segment ID in `sequences`.
    """
    device = encoder.norm.weight.device
    width = len(encoder.norm.weight)
    sequences, features = sequences.merge_equal_features(features)
    hashes = sequences.compute_hashes()
    if encoder.concepts is not None:
        hashes ^= concept_indices.astype(np.uint64) * np.uint64(CONCEPT_HASH_MULTIPLIER)
    _, distinct_words, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    lengths = sequences.lengths[distinct_words]
    chunks = _split_by_length(lengths, STATE_VALUES_PER_CHUNK[device.type] // width)
    vectors = np.empty((len(distinct_words), width), np.float16)
    operation_count = int(lengths.sum()) * width**2
    with torch.no_grad(), enable_mixed_precision(device, operation_count):
        segment_states = encoder.embed_segments(features)

    def encode_chunk(chunk: NDArray[np.intp]) -> None:
        rows = distinct_words[chunk]
        # Both contexts are thread-local.
        with torch.inference_mode(), enable_mixed_precision(device, operation_count):
            output = encoder.encode_equal_length_words(
                segment_states, sequences.select_rows(rows), concept_indices[rows]
            )
            vectors[chunk] = output.half().cpu().numpy()

    with enable_determinism(device), _create_chunk_mapper(device) as map_chunks:
        list(show_progress(map_chunks(encode_chunk, chunks), "Embedding words", total=len(chunks)))
    return vectors[inverse]


def _split_by_length(lengths: NDArray[np.integer], chunk_size: int) -> list[NDArray[np.intp]]:
    """Split word indices into chunks of about `chunk_size` segments and one word length.

    Words of equal length need neither padding nor an attention mask.
    """
    chunks = []
    for length in np.unique(lengths).tolist():
        word_indices = np.flatnonzero(lengths == length)
        chunks += np.array_split(word_indices, math.ceil(len(word_indices) * length / chunk_size))
    return chunks


@contextmanager
def _create_chunk_mapper(device: torch.device) -> Iterator[Callable]:
    """Yield a `map` function. On a CPU, it gives each thread whole chunks."""
    if device.type != "cpu":
        yield map
        return
    with use_single_thread(), create_thread_pool() as pool:
        yield pool.map
