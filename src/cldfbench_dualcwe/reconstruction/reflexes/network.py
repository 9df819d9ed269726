"""The pretrained network that weighs the evidence for each candidate reflex.

The functions take numpy arrays here, and torch tensors in `etc/reflexes/train.py`.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load

from .features import SiteFeatures

type Array = Any  # a numpy array or a torch tensor
type Weights = Mapping[str, Array]


class SiteEncoding(NamedTuple):
    candidates: Array  # (site, candidate, hidden)
    logits: Array  # (site, candidate), before the prefix is known
    other_logits: Array  # (site, 1), for a reflex that is not among the candidates


@cache
def load_pretrained_weights() -> Weights:
    stored = load((files(__package__) / "pretrained" / "network.safetensors").read_bytes())
    return {name: values.astype(np.float32) for name, values in stored.items()}


def encode_sites(features: SiteFeatures, weights: Weights, xp: ModuleType = np) -> SiteEncoding:
    """Pool the sources by attention, then let the candidates of each site compete."""

    def apply_layer(name: str, values: Array) -> Array:
        return _apply_layer(weights, name, values)

    def apply_relu(values: Array) -> Array:
        return values.clip(min=0)

    sources = apply_relu(apply_layer("source", features.sources))
    pairs = apply_relu(
        apply_layer("pair", features.pairs) + apply_layer("gate", sources)[:, :, None]
    )
    attention = xp.exp(apply_layer("attention", sources).clip(-15, 15)) * features.sources[..., :1]
    attention = attention / attention.sum(1)[:, None]  # (site, source, head)
    site_count, source_count, candidate_count, width = pairs.shape
    pooled = attention.swapaxes(1, 2) @ pairs.reshape(site_count, source_count, -1)
    pooled = pooled.reshape(site_count, -1, candidate_count, width).swapaxes(1, 2)

    sites = apply_relu(apply_layer("site", features.sites))
    hidden = apply_relu(
        apply_layer("pooled", pooled.reshape(site_count, candidate_count, -1))
        + apply_layer("candidate", features.candidates)
        + apply_layer("site_bias", sites)[:, None]
    )
    logits = apply_layer("first_logit", hidden)
    competition = xp.exp(logits.clip(-30, 30))
    summary = (competition * hidden).sum(1) / competition.sum(1)
    summary = apply_relu(apply_layer("summary", summary) + sites)
    update = apply_layer("hidden", hidden) + apply_layer("summary_bias", summary)[:, None]
    hidden = hidden + apply_relu(update)
    return SiteEncoding(
        candidates=apply_layer("output", hidden),
        logits=(logits + apply_layer("second_logit", hidden))[..., 0],
        other_logits=apply_layer("other_logit", summary),
    )


def compute_logits(
    encoding: SiteEncoding, prefix_features: Array, weights: Weights, xp: ModuleType = np
) -> Array:
    """Return the logits of the candidates after each prefix, followed by that of any other."""
    hidden = (encoding.candidates + _apply_layer(weights, "prefix", prefix_features)).clip(min=0)
    logits = encoding.logits + _apply_layer(weights, "prefix_logit", hidden)[..., 0]
    return xp.concatenate([logits, encoding.other_logits], 1)


def _apply_layer(weights: Weights, name: str, values: Array) -> Array:
    outputs = values.reshape(-1, values.shape[-1]) @ weights[f"{name}.weight"]
    return (outputs + weights[f"{name}.bias"]).reshape(*values.shape[:-1], -1)
