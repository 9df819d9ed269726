from functools import partial

import numpy as np
import pytest

from cldfbench_dualcwe.cognacy.linkage import cluster_words
from cldfbench_dualcwe.cognacy.margins import compute_margins
from cldfbench_dualcwe.config.cognacy import LinkageWeights

WORD_COUNT = 25
THRESHOLD = 2.6
WEIGHTS = LinkageWeights()


def generate_scores(seed):
    points = np.random.default_rng(seed).normal(size=(WORD_COUNT, 3)).astype(np.float32)
    return 4.5 - 1.5 * np.linalg.norm(points[:, None] - points, axis=2)


def compute_linkage_score(scores, language_indices, first, second):
    pair_scores = scores[np.ix_(first, second)]
    min_size, max_size = sorted([len(first), len(second)])
    overlap_count = (language_indices[first, None] == language_indices[second]).sum()
    return (
        np.interp(WEIGHTS.single_linkage_weight, [0, 1], [pair_scores.mean(), pair_scores.max()])
        + WEIGHTS.coverage_bonus * (max_size - 1) / len(scores)
        - WEIGHTS.size_penalty * np.log(min_size)
        - WEIGHTS.overlap_penalty * min(overlap_count / min_size, 1)
    )


def cluster_naively(scores, language_indices):
    """Cluster by recomputing the linkage score of every pair of clusters in each iteration."""
    link_clusters = partial(compute_linkage_score, scores, language_indices)
    clusters = [[word] for word in range(len(scores))]
    while len(clusters) > 1:
        score, source, target = max(
            (link_clusters(clusters[source], clusters[target]), source, target)
            for source in range(len(clusters))
            for target in range(source)
        )
        if score <= THRESHOLD:
            break
        clusters[target] += clusters.pop(source)
    return set(map(frozenset, clusters))


@pytest.mark.parametrize("seed", range(6))
def test_cluster_words_matches_naive_algorithm(seed):
    scores, language_indices = generate_scores(seed), np.arange(WORD_COUNT) // 2
    labels = cluster_words(scores, language_indices, threshold=THRESHOLD, weights=WEIGHTS)
    clusters = {frozenset(np.flatnonzero(labels == label)) for label in labels}
    assert clusters == cluster_naively(scores, language_indices)


@pytest.mark.parametrize("seed", range(3))
def test_margins_match_definition(seed):
    scores, languages = generate_scores(seed), np.arange(WORD_COUNT) // 2
    options = {"threshold": THRESHOLD, "weights": WEIGHTS}
    labels = cluster_words(scores, languages, **options)
    result = compute_margins(labels, scores, languages, **options)
    for word, label in enumerate(labels):
        margins = []
        for other_label in np.unique(np.delete(labels, word)):
            others = [i for i in np.flatnonzero(labels == other_label) if i != word]
            score = compute_linkage_score(scores, languages, [word], others)
            margins.append((score - THRESHOLD) * (1 if other_label == label else -1))
        assert result.margins[word] == pytest.approx(min(margins), abs=1e-4)
        lacks_set = ~np.isin(languages, languages[labels == label])
        near_miss = scores[labels == label].mean(0).max(initial=0, where=lacks_set)
        assert result.near_miss_scores[word] == pytest.approx(near_miss, abs=1e-4)
