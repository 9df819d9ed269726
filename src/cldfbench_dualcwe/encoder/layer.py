"""The transformer layer of the word encoder and the language encoder."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ROTARY_BASE = 10_000
MIN_VECTORIZED_LENGTH = 16
MAX_HIDDEN_VALUES_PER_CHUNK = 2**21  # stays in the CPU's cache


class _Heads(NamedTuple):
    """Each has the shape (row_count, head_count, slot_count, head_width)."""

    queries: Tensor
    keys: Tensor
    values: Tensor


class TransformerLayer(nn.Module):
    """A post-norm layer with rotary position embeddings on the first half of each head."""

    def __init__(self, width: int, head_count: int, feed_forward_width: int) -> None:
        super().__init__()
        self.head_count = head_count
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width, bias=False)
        self.attention_norm = nn.LayerNorm(width, bias=False)
        self.expand = nn.Linear(width, feed_forward_width)
        self.contract = nn.Linear(feed_forward_width, width)
        self.final_norm = nn.LayerNorm(width, bias=False)

    def forward(
        self,
        states: Tensor,
        *,
        attention_bias: Tensor | None = None,
        dropout_mask: Tensor | None = None,
    ) -> Tensor:
        """Transform `states` of shape (row_count, slot_count, width).

        `attention_bias` is added to the logits, of shape (row_count, head_count, slot_count,
        slot_count), and `dropout_mask` multiplies the attention weights. Rotary positions are
        relative, so the result for a word does not depend on its offset in the row.
        """
        queries, keys, values = self._project_heads(states)
        logits = queries @ keys.transpose(2, 3)
        weights = _compute_softmax(logits if attention_bias is None else logits + attention_bias)
        if dropout_mask is not None:
            weights = weights * dropout_mask
        return self._apply_sublayers(states, (weights @ values).transpose(1, 2).flatten(2))

    def transform_indexed_states(self, table: Tensor, indices: Tensor) -> Tensor:
        """Compute `forward` for rows whose slot j has the state `table[indices[row, j], j]`.

        Each entry of `table`, of shape (entry_count, slot_count, width), is projected only once.
        """
        row_count, slot_count = indices.shape
        slots = torch.arange(slot_count, device=indices.device)
        heads = torch.arange(self.head_count, device=indices.device)
        # Into the flattened heads of the table, of shape (row_count, head_count, slot_count).
        head_indices = (indices[:, None] * self.head_count + heads[:, None]) * slot_count + slots
        queries, keys, values = (vectors.flatten(0, 2) for vectors in self._project_heads(table))
        logits = F.embedding(head_indices, queries) @ F.embedding(head_indices, keys).mT
        weights = _compute_softmax(logits).transpose(1, 2)
        attended = F.embedding_bag(
            head_indices[:, None].expand_as(weights).reshape(-1, slot_count),
            values,
            mode="sum",
            per_sample_weights=weights.reshape(-1, slot_count).to(values.dtype),
        )
        states = F.embedding(indices * slot_count + slots, table.flatten(0, 1))
        return self._apply_sublayers(states, attended.view(row_count, slot_count, -1))

    def _project_heads(self, states: Tensor) -> _Heads:
        row_count, slot_count, width = states.shape
        head_width = width // self.head_count
        rotations = _compute_rotations(slot_count, head_width, states.device)
        queries, keys, values = (
            projection(states).view(row_count, slot_count, -1, head_width).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        return _Heads(
            queries=_rotate_heads(queries, rotations * head_width**-0.5),
            keys=_rotate_heads(keys, rotations),
            values=values,
        )

    def _apply_sublayers(self, states: Tensor, attended: Tensor) -> Tensor:
        """Apply the attention's output projection and the feed-forward network."""
        states = self.attention_norm(states + self.output(attended))
        hidden_count = states.shape[:2].numel() * self.expand.out_features
        if states.is_cuda or hidden_count <= MAX_HIDDEN_VALUES_PER_CHUNK:
            return self._apply_feed_forward(states)
        chunks = states.chunk(math.ceil(hidden_count / MAX_HIDDEN_VALUES_PER_CHUNK))
        return torch.cat(list(map(self._apply_feed_forward, chunks)))

    def _apply_feed_forward(self, states: Tensor) -> Tensor:
        return self.final_norm(states + self.contract(F.gelu(self.expand(states))))


def _compute_softmax(logits: Tensor) -> Tensor:
    """Normalize the last dimension. A CPU vectorizes a short one only if it is moved first."""
    if logits.shape[-1] >= MIN_VECTORIZED_LENGTH or logits.is_cuda:
        return logits.softmax(-1)
    return logits.movedim(-1, 0).softmax(0).movedim(0, -1)


def _compute_rotations(slot_count: int, head_width: int, device: torch.device) -> Tensor:
    """Compute unit complex numbers of shape (slot_count, head_width / 2); the second half is 1."""
    rotated_count = head_width // 4
    frequencies = torch.zeros(head_width // 2, device=device)
    exponents = torch.arange(rotated_count, device=device) / rotated_count
    frequencies[:rotated_count] = ROTARY_BASE**-exponents
    angles = torch.arange(slot_count, device=device)[:, None] * frequencies
    return torch.polar(torch.ones_like(angles), angles)


def _rotate_heads(heads: Tensor, rotations: Tensor) -> Tensor:
    """Multiply each pair of adjacent dimensions, as a complex number, by its rotation."""
    complex_heads = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(complex_heads * rotations).flatten(-2)
