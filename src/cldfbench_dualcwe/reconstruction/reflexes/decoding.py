"""Beam search and sampling over the sites of words, and minimum Bayes risk selection."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from rapidfuzz import distance, process

from ...alignment.tokens import BOUNDARY
from ...config.reflexes import ReflexParameters
from .inventory import Word
from .network import SiteEncoding, Weights, compute_logits, encode_sites
from .prefixes import PrefixModel


@dataclass(frozen=True)
class WordDistribution:
    """The model's distribution over the target's word in one cognate set."""

    best_word: Word  # has the least expected edit distance; it need not be the most probable
    probabilities: dict[Word, float]  # of the words that were visited, in descending order
    samples: list[Word]


def compute_edit_distances(first: list[Word], second: list[Word]) -> NDArray[np.float32]:
    """Compute Levenshtein distances over the length of the longer word."""
    return process.cdist(first, second, scorer=distance.Levenshtein.normalized_distance)


def decode_words(
    model: PrefixModel, weights: Weights, parameters: ReflexParameters
) -> list[WordDistribution]:
    """Decode each cognate set. The result for one does not depend on the others."""
    encoding = encode_sites(model.evidence.features, weights)
    return [
        _decode_word(model, encoding, range(start, start + width), weights, parameters)
        for start, width in zip(model.sites.starts, model.sites.widths)
    ]


def _decode_word(
    model: PrefixModel,
    encoding: SiteEncoding,
    sites: range,
    weights: Weights,
    parameters: ReflexParameters,
) -> WordDistribution:
    """Extend the beam and the samples together. Equal paths share one hypothesis."""
    generator = np.random.default_rng(0)
    prefixes = model.create_prefixes(1)
    path_probabilities = np.ones(1)
    sample_paths = np.zeros(parameters.sample_count, np.intp)
    for site in sites:
        site_encoding = SiteEncoding(*(values[site, None] for values in encoding))
        other_logits = site_encoding.other_logits.repeat(len(path_probabilities), 0)
        features = model.compute_features(prefixes, np.full(len(path_probabilities), site))
        logits = compute_logits(
            site_encoding._replace(other_logits=other_logits), features, weights
        )
        odds = np.exp(logits - logits.max(1, keepdims=True), dtype=float)
        probabilities = (odds / odds.sum(1, keepdims=True))[:, :-1]
        candidate_count = probabilities.shape[1]

        # Stratified sampling, among the candidates alone.
        cumulative = probabilities.cumsum(1)[sample_paths]
        quantiles = (generator.permutation(len(sample_paths)) + 0.5) / len(sample_paths)
        choices = (cumulative < quantiles[:, None] * cumulative[:, -1:]).sum(1)
        sampled = sample_paths * candidate_count + choices
        extended_probabilities = (path_probabilities[:, None] * probabilities).ravel()
        beam = np.argsort(-extended_probabilities)[: parameters.beam_width]
        kept = np.union1d(beam, sampled)
        sample_paths = kept.searchsorted(sampled)
        path_probabilities = extended_probabilities[kept]
        parents, choices = np.divmod(kept, candidate_count)
        prefixes = model.extend_prefixes(
            prefixes.select_rows(parents),
            np.full(len(kept), site),
            model.evidence.candidates[site, choices],
        )

    words = [_join_reflexes(path, model.table.reflexes) for path in prefixes.reflexes.tolist()]
    word_probabilities: dict[Word, float] = {}
    for word, probability in zip(words, path_probabilities.tolist()):
        if word:
            word_probabilities[word] = word_probabilities.get(word, 0) + probability
    ranking = sorted(word_probabilities, key=word_probabilities.__getitem__, reverse=True)
    samples = [words[path] for path in sample_paths]
    sample_counts = Counter(samples)
    hypotheses = ranking[: 2 * parameters.beam_width]
    risks = compute_edit_distances(hypotheses, list(sample_counts)) @ list(sample_counts.values())
    return WordDistribution(
        best_word=hypotheses[risks.argmin()],
        probabilities={word: word_probabilities[word] for word in ranking},
        samples=samples,
    )


def _join_reflexes(path: list[int], reflexes: list[Word]) -> Word:
    """Concatenate the reflexes, without the morpheme boundaries that separate nothing."""
    word = [BOUNDARY]
    for index in path:
        for segment in reflexes[index]:
            if segment != BOUNDARY or word[-1] != BOUNDARY:
                word.append(segment)
    return tuple(word[1 : -1 if word[-1] == BOUNDARY else None])
