"""The DualCWE network: a word encoder, and the heads and losses that only training uses.

The attribute names of the submodules are the keys of the stored weights.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from ..config.encoder import EncoderParameters
from ..util.sequences import Sequences
from ..wordlist.segments import FEATURE_COUNT, SYMBOL_TABLE_SIZE
from .augmentation import Augmenter
from .layer import TransformerLayer
from .packing import pack_sequences

# A position ID encodes the clipped offsets from the start and from the end of the word.
START_OFFSET_COUNT = 8
END_OFFSET_COUNT = 4


class WordEncoder(nn.Module):
    """One transformer layer over the segments of a word, followed by mean pooling."""

    def __init__(self, parameters: EncoderParameters, concept_count: int) -> None:
        super().__init__()
        width = parameters.width
        self.uses_features = parameters.uses_features
        if self.uses_features:
            self.project = nn.Linear(FEATURE_COUNT, width)
        else:
            self.symbols = nn.Embedding(SYMBOL_TABLE_SIZE, width)
        self.norm = nn.LayerNorm(width)
        self.layer = TransformerLayer(width, parameters.head_count, parameters.feed_forward_width)
        self.concepts = self.places = self.word_network = None
        if parameters.has_concept_embedding:
            self.concepts = nn.Embedding(concept_count, width)
            nn.init.normal_(self.concepts.weight, std=parameters.concept_embedding_std)
        if parameters.has_position_embedding:
            self.places = nn.Embedding(START_OFFSET_COUNT * END_OFFSET_COUNT, width)
            nn.init.normal_(self.places.weight, std=parameters.position_embedding_std)
        if parameters.has_word_network:
            hidden_width = 2 * width
            self.word_network = nn.Sequential(
                nn.Linear(width, hidden_width), nn.GELU(), nn.Linear(hidden_width, width)
            )

    def embed_segments(self, features: NDArray[np.integer]) -> Tensor:
        """Embed each segment of the inventory once. The result is (segment_count, width)."""
        values = torch.tensor(features, device=self.norm.weight.device)
        if self.uses_features:
            return self.norm(self.project(values.float() + 1).float())
        return self.norm(self.symbols(values).sum(1))

    def forward(
        self,
        segment_states: Tensor,
        words: Sequences,
        concept_indices: NDArray[np.integer],
        augmenter: Augmenter | None = None,
    ) -> Tensor:
        """Encode `words` as vectors of shape (word_count, width).

        `segment_states` is the result of `embed_segments`.
        """

        def to_index_tensor(values: NDArray[np.integer]) -> Tensor:
            return torch.as_tensor(values, device=segment_states.device).long()

        if augmenter:
            words, source_indices = augmenter.edit_sequences(words)
        packing = pack_sequences(words)
        row_count, slot_count = packing.word_indices.shape
        token_indices = packing.token_indices.ravel()
        word_indices = to_index_tensor(packing.word_indices)

        states = segment_states.index_select(0, to_index_tensor(words.values[token_indices]))
        if augmenter:
            states = augmenter.perturb_states(states, source_indices[token_indices])
        if self.concepts is not None:
            # Padding takes the concept 0.
            slot_concepts = np.append(concept_indices, 0)[packing.word_indices.ravel()]
            states = states + self.concepts.weight.index_select(0, to_index_tensor(slot_concepts))
        if self.places is not None:
            position_ids = _compute_position_ids(words)[token_indices]
            states = states + self.places.weight.index_select(0, to_index_tensor(position_ids))

        # Unless each row is exactly one word, attention must be masked to stay within words.
        attention_bias = None
        if row_count != len(words) or len(words.values) < len(token_indices):
            is_same_word = word_indices[:, None, :, None] == word_indices[:, None, None, :]
            attention_bias = torch.where(is_same_word, 0.0, -torch.inf)
        states = self.layer(
            states.view(row_count, slot_count, -1),
            attention_bias=attention_bias,
            dropout_mask=augmenter.draw_attention_dropout(row_count, slot_count)
            if augmenter
            else None,
        )

        # The extra last row collects the padding.
        states = states.flatten(0, 1).float()
        sums = states.new_zeros(len(words) + 1, states.shape[1])
        sums = sums.index_add(0, word_indices.ravel(), states)
        return self._apply_word_network(sums[:-1] / to_index_tensor(words.lengths)[:, None])

    def encode_equal_length_words(
        self, segment_states: Tensor, words: Sequences, concept_indices: NDArray[np.integer]
    ) -> Tensor:
        """Compute `forward` without augmentation, for `words` that all have one length.

        Without concept embeddings, a slot's input depends only on its segment and its position.
        """
        if self.concepts is not None:
            return self(segment_states, words, concept_indices)
        device = segment_states.device
        length = int(words.lengths[0])
        is_used = np.bincount(words.values, minlength=len(segment_states)) > 0
        indices = (is_used.cumsum() - 1)[words.values].reshape(-1, length)
        table = segment_states[torch.as_tensor(is_used, device=device), None].expand(-1, length, -1)
        if self.places is not None:
            position_ids = _compute_position_ids(words.select_rows(np.arange(1)))
            table = table + self.places(torch.as_tensor(position_ids, device=device))
        states = self.layer.transform_indexed_states(table, torch.as_tensor(indices, device=device))
        return self._apply_word_network(states.float().mean(1))

    def _apply_word_network(self, vectors: Tensor) -> Tensor:
        return vectors if self.word_network is None else vectors + self.word_network(vectors)


def _compute_position_ids(words: Sequences) -> NDArray[np.intp]:
    start_offsets = words.get_positions()
    end_offsets = np.repeat(words.lengths - 1, words.lengths) - start_offsets
    start_ids = np.minimum(start_offsets, START_OFFSET_COUNT - 1)
    end_ids = np.minimum(end_offsets, END_OFFSET_COUNT - 1)
    return start_ids * END_OFFSET_COUNT + end_ids


class DualCWE(nn.Module):
    """The word encoder with a word-level and an optional language-level contrastive loss."""

    def __init__(
        self, parameters: EncoderParameters, *, language_count: int, concept_count: int
    ) -> None:
        super().__init__()
        self.hyperparameters = parameters
        width = parameters.width
        self.encoder = WordEncoder(parameters, concept_count)
        self.word_head = (
            _create_projection_head(width) if parameters.has_projection_head else nn.Identity()
        )
        if parameters.language_loss_weight:
            self.language_layer = TransformerLayer(
                width, parameters.head_count, parameters.feed_forward_width
            )
            self.language_head = _create_projection_head(width)
            if parameters.has_language_embedding:
                self.languages = nn.Embedding(language_count, width)

    def compute_loss(
        self, vectors: Tensor, language_indices: NDArray[np.integer], augmenter: Augmenter | None
    ) -> Tensor:
        """Compute the weighted sum of both NT-Xent losses.

        `vectors` has the first view of a batch and then the second, each grouped by language.
        """
        parameters = self.hyperparameters
        word_loss = compute_nt_xent_loss(self.word_head(vectors), parameters.temperature)
        if not parameters.language_loss_weight:
            return word_loss
        states = vectors.view(2 * len(language_indices), -1, parameters.width)
        if parameters.has_language_embedding:
            row_languages = torch.as_tensor(np.tile(language_indices, 2), device=vectors.device)
            states = states + self.languages(row_languages.long())[:, None]
        dropout_mask = augmenter.draw_attention_dropout(*states.shape[:2]) if augmenter else None
        language_vectors = self.language_layer(states, dropout_mask=dropout_mask).mean(1)
        language_loss = compute_nt_xent_loss(
            self.language_head(language_vectors), parameters.temperature
        )
        return word_loss + parameters.language_loss_weight * language_loss


def _create_projection_head(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.Tanh())


def compute_nt_xent_loss(views: Tensor, temperature: float) -> Tensor:
    """Compute the NT-Xent loss of 2 n rows, in which the rows i and i + n are a positive pair."""
    unit_vectors = F.normalize(views.float(), dim=1)
    positive_cosines = (unit_vectors * unit_vectors.roll(len(unit_vectors) // 2, 0)).sum(1)
    return _MeanLogSumExp.apply(unit_vectors, temperature) - positive_cosines.mean() / temperature


class _MeanLogSumExp(torch.autograd.Function):
    """The mean over i of log sum_{j != i} exp(u_i . u_j / t), for unit vectors u.

    The matrix E of exponentials is symmetric. So the gradient (P + P^T) u / (n t), with
    P = E / rowsum, needs one matrix product instead of autograd's two, and few passes over E.
    """

    @staticmethod
    def forward(context: Any, unit_vectors: Tensor, temperature: float) -> Tensor:
        logits = ((unit_vectors / temperature) @ unit_vectors.T).float()
        # No cosine exceeds 1, so subtracting 1 / temperature prevents overflow.
        exponentials = logits.sub_(1 / temperature).exp_().fill_diagonal_(0)
        row_sums = exponentials.sum(1)
        weights = exponentials.mul_(1 / row_sums + 1 / row_sums[:, None])
        gradient = (weights @ unit_vectors).float() / (len(unit_vectors) * temperature)
        context.save_for_backward(gradient)
        return row_sums.log().mean() + 1 / temperature

    @staticmethod
    def backward(context: Any, output_gradient: Tensor) -> tuple[Tensor, None]:
        (gradient,) = context.saved_tensors
        return output_gradient * gradient, None
