"""The packed network and its custom gradient, against a textbook padded implementation."""

import numpy as np
import pytest
import torch
from support.encoder import generate_random_words
from torch.nn import functional as F

from cldfbench_dualcwe import get_recipe
from cldfbench_dualcwe.config.encoder import EncoderParameters
from cldfbench_dualcwe.encoder import devices
from cldfbench_dualcwe.encoder.embedding import embed_sequences
from cldfbench_dualcwe.encoder.packing import pack_sequences
from cldfbench_dualcwe.encoder.training import build_model


def apply_reference_layer(layer, states, is_token):
    """Apply `layer` to a padded batch, and average the states of each row."""
    row_count, length, width = states.shape
    head_width = width // layer.head_count
    rotary_width = head_width // 2

    def project_heads(linear):
        return linear(states).view(row_count, length, layer.head_count, head_width).transpose(1, 2)

    def rotate_heads(heads):
        exponents = torch.arange(0, rotary_width, 2) / rotary_width
        angles = torch.arange(length)[:, None] / 10_000**exponents
        real = heads[..., 0:rotary_width:2]
        imaginary = heads[..., 1:rotary_width:2]
        rotated_real = real * angles.cos() - imaginary * angles.sin()
        rotated_imaginary = real * angles.sin() + imaginary * angles.cos()
        return torch.cat([rotated_real, rotated_imaginary, heads[..., rotary_width:]], -1)

    attended = F.scaled_dot_product_attention(
        rotate_heads(project_heads(layer.query)),
        rotate_heads(project_heads(layer.key)),
        project_heads(layer.value),
        attn_mask=is_token[:, None, None],
    )
    attended = attended.transpose(1, 2).reshape(states.shape)
    states = layer.attention_norm(states + layer.output(attended))
    states = layer.final_norm(states + layer.contract(F.gelu(layer.expand(states))))
    return (states * is_token[..., None]).sum(1) / is_token.sum(1, keepdim=True)


def compute_reference_vectors(encoder, words):
    lengths = torch.tensor(words.sequences.lengths)
    positions = torch.arange(lengths.max())
    is_token = positions < lengths[:, None]
    features = torch.zeros(*is_token.shape, words.features.shape[1])
    features[is_token] = torch.tensor(words.features[words.sequences.values] + 1.0).float()
    states = encoder.norm(encoder.project(features))
    if encoder.concepts is not None:
        states = states + encoder.concepts(torch.tensor(words.concept_indices))[:, None]
    if encoder.places is not None:
        end_offsets = (lengths[:, None] - 1 - positions).clamp(0, 3)
        states = states + encoder.places(4 * positions.clamp(max=7) + end_offsets)
    vectors = apply_reference_layer(encoder.layer, states, is_token)
    return vectors + encoder.word_network(vectors) if encoder.word_network else vectors


def compute_reference_nt_xent(views, temperature):
    unit_vectors = F.normalize(views, dim=1)
    logits = unit_vectors @ unit_vectors.T / temperature
    logits = logits.masked_fill(torch.eye(len(views), dtype=torch.bool), -torch.inf)
    return F.cross_entropy(logits, torch.arange(len(views)).roll(len(views) // 2))


@pytest.mark.parametrize("recipe_name", ["paper", "default"])
def test_packed_model_matches_padded_reference(recipe_name, monkeypatch):
    monkeypatch.setattr(devices, "has_native_bfloat16", lambda device: False)
    parameters = EncoderParameters.from_recipe(get_recipe(recipe_name))
    words = generate_random_words(np.random.default_rng(0), language_count=6, concept_count=10)
    model = build_model(parameters, language_count=6, concept_count=10, seed=0)
    encoder = model.encoder

    def compute_gradients(loss):
        return torch.autograd.grad(loss, list(model.parameters()))

    segment_states = encoder.embed_segments(words.features)
    vectors = encoder(segment_states, words.sequences, words.concept_indices)
    loss = model.compute_loss(vectors, np.array([2, 0, 1]), None)

    expected_vectors = compute_reference_vectors(encoder, words)
    projected = model.word_head(expected_vectors)
    expected_loss = compute_reference_nt_xent(projected, parameters.temperature)
    if recipe_name == "paper":
        language_embeddings = model.languages(torch.tensor([2, 0, 1, 2, 0, 1]))
        states = expected_vectors.view(6, 10, -1) + language_embeddings[:, None]
        is_token = torch.ones(6, 10, dtype=torch.bool)
        pooled = apply_reference_layer(model.language_layer, states, is_token)
        language_loss = compute_reference_nt_xent(model.language_head(pooled), 0.3)
        expected_loss = expected_loss + 0.2 * language_loss

    torch.testing.assert_close(vectors, expected_vectors, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(loss, expected_loss, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        compute_gradients(loss), compute_gradients(expected_loss), atol=2e-5, rtol=1e-3
    )
    embedded = embed_sequences(encoder, words.sequences, words.features, words.concept_indices)
    assert np.allclose(embedded, expected_vectors.detach(), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_packing_stores_each_word_contiguously(seed):
    sequences = generate_random_words(
        np.random.default_rng(seed), language_count=20, concept_count=10, max_length=1 + 8 * seed
    ).sequences
    packing = pack_sequences(sequences)
    for word in range(len(sequences)):
        rows, slots = np.nonzero(packing.word_indices == word)
        assert len(set(rows)) == 1
        assert (np.diff(slots) == 1).all()
        expected_tokens = sequences.starts[word] + np.arange(sequences.lengths[word])
        assert np.array_equal(packing.token_indices[rows, slots], expected_tokens)
