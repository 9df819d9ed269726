"""Cognate detection: clustering the words for each concept within each cluster of languages."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..alignment.word_scores import ScoreCache, ScoreConsumer, process_clusters, score_concepts
from ..alignment.word_table import EmbeddedWords
from ..config.cognacy import CognateDetectionParameters
from ..util.arrays import sort_distinct, split_indices_by_group
from .b_cubed import compute_b_cubed
from .linkage import cluster_words
from .margins import compute_margins


@dataclass(frozen=True)
class CognatePartition:
    """The result of cognate detection, with one entry per word."""

    labels: NDArray[np.int64]  # from 1
    # That the word belongs to its set and to no other. NaN if it keeps its annotated label, and
    # otherwise 1 for a morpheme.
    confidence: NDArray[np.float64]
    near_miss_scores: NDArray[np.float32] | None = None  # as in `Cognates`


def detect_cognate_sets(
    words: EmbeddedWords,
    *,
    similarity: NDArray[np.floating],
    clusters: NDArray[np.integer],
    parameters: CognateDetectionParameters,
    word_indices: NDArray[np.intp] | None = None,
    score_cache: ScoreCache | None = None,
) -> CognatePartition:
    """Partition `words` into cognate sets by agglomerative clustering of their pair z-scores.

    `similarity` has shape (language_count, language_count), and `clusters` (language_count,).
    If `words` are morphemes, `word_indices` gives the word that contains each; two morphemes of
    one word then score 0, unless both are annotated. Annotated sets keep their words, and may gain
    further ones.
    """
    representatives = np.arange(len(words))
    margins = np.full(len(words), np.inf, np.float32)
    near_miss_scores = np.zeros(len(words), np.float32)

    def cluster_concept(rows: NDArray[np.intp], scores: NDArray[np.float32]) -> None:
        languages = words.language_indices[rows]
        local_representatives = cluster_words(
            scores, languages, threshold=parameters.threshold, weights=parameters.linkage
        )
        representatives[rows] = rows[local_representatives]
        if word_indices is None:
            margins[rows], near_miss_scores[rows] = compute_margins(
                local_representatives,
                scores,
                languages,
                threshold=parameters.threshold,
                weights=parameters.linkage,
            )

    _score_language_clusters(
        words,
        cluster_concept,
        similarity=similarity,
        clusters=clusters,
        parameters=parameters,
        source_words=word_indices,
        score_cache=score_cache,
    )
    labels = _assign_labels(words, representatives)
    confidence = expit(parameters.confidence_slope * margins).astype(float)
    return CognatePartition(
        labels=labels,
        confidence=np.where(words.annotated_labels == labels, np.nan, confidence),
        near_miss_scores=near_miss_scores,
    )


def fit_threshold(
    words: EmbeddedWords,
    *,
    similarity: NDArray[np.floating],
    clusters: NDArray[np.integer],
    parameters: CognateDetectionParameters,
) -> float:
    """Fit the threshold that maximizes the B-cubed F-score against the annotated sets.

    Linguists differ in how much they merge, so only the source with the most annotations counts.
    With few annotated concepts, the result is shrunk towards `parameters.threshold`.
    """
    is_annotated = words.annotated_labels > 0
    annotated_concepts = sort_distinct(words.concept_indices[is_annotated])
    concept_count = len(annotated_concepts)
    if concept_count < parameters.min_annotated_concept_count:
        return parameters.threshold
    sources = words.annotation_sources[words.language_indices]
    is_reference = is_annotated & (sources == np.bincount(sources[is_annotated]).argmax())
    max_shift = parameters.max_threshold_shift
    shifts = np.linspace(-max_shift, max_shift, parameters.threshold_shift_count)
    partitions = np.tile(np.arange(len(words)), (len(shifts), 1))

    def cluster_concept(rows: NDArray[np.intp], scores: NDArray[np.float32]) -> None:
        positions = np.flatnonzero(is_reference[rows])
        if len(positions) < 2:
            return
        rows = rows[positions]
        scores = scores[np.ix_(positions, positions)]
        for representatives, shift in zip(partitions, shifts):
            local_representatives = cluster_words(
                scores,
                words.language_indices[rows],
                threshold=parameters.threshold + shift,
                weights=parameters.linkage,
            )
            representatives[rows] = rows[local_representatives]

    _score_language_clusters(
        replace(words, annotated_labels=np.zeros_like(words.annotated_labels)),
        cluster_concept,
        similarity=similarity,
        clusters=clusters,
        parameters=parameters,
    )
    # An annotated set may span concepts, but a detected one cannot.
    reference = words.annotated_labels * (annotated_concepts.max() + 1) + words.concept_indices
    f_scores = [
        compute_b_cubed(partition[is_reference], reference[is_reference]).f_score
        for partition in partitions
    ]
    parabola = np.polyfit(shifts, f_scores, 2)
    candidates = np.linspace(-max_shift, max_shift, parameters.interpolated_shift_count)
    best_shift = float(candidates[np.polyval(parabola, candidates).argmax()])
    shrinkage_weight = concept_count / (concept_count + parameters.shrinkage_concept_count)
    return parameters.threshold + shrinkage_weight * best_shift


def _assign_labels(words: EmbeddedWords, representatives: NDArray[np.intp]) -> NDArray[np.int64]:
    """Label each cluster with the annotated label of its members, or else with a new one.

    Where the sets of several annotation sources have merged, the first source's label is kept.
    """
    annotated_labels = words.annotated_labels
    annotated_words = np.flatnonzero(annotated_labels)
    sources = words.annotation_sources[words.language_indices[annotated_words]]
    annotated_words = annotated_words[np.lexsort((annotated_labels[annotated_words], sources))]
    annotated_sets, first_members = np.unique(representatives[annotated_words], return_index=True)
    set_labels = np.zeros(len(words), np.int64)
    set_labels[annotated_sets] = annotated_labels[annotated_words[first_members]]
    new_sets = sort_distinct(representatives[set_labels[representatives] == 0])
    set_labels[new_sets] = annotated_labels.max() + 1 + np.arange(len(new_sets))
    return set_labels[representatives]


def _score_language_clusters(
    words: EmbeddedWords,
    consume_scores: ScoreConsumer,
    *,
    similarity: NDArray[np.floating],
    clusters: NDArray[np.integer],
    parameters: CognateDetectionParameters,
    source_words: NDArray[np.intp] | None = None,
    score_cache: ScoreCache | None = None,
) -> None:
    """Call `consume_scores` for each concept of each cluster of languages."""
    large_cluster_options = (
        parameters.large_cluster_morpheme_options
        if source_words is not None
        else parameters.large_cluster_word_options
    )

    def score_cluster(rows: NDArray[np.intp]) -> None:
        languages = sort_distinct(words.language_indices[rows])
        scoring = parameters.word_scoring
        if len(languages) >= parameters.large_cluster_language_count:
            scoring = replace(scoring, options=large_cluster_options)
        bonus = _compute_language_bonus(similarity[np.ix_(languages, languages)], parameters)
        score_concepts(
            words,
            rows,
            consume_scores,
            language_bonus=bonus,
            parameters=scoring,
            cache=score_cache,
            source_words=source_words,
        )

    cluster_rows = split_indices_by_group(clusters[words.language_indices])
    process_clusters(score_cluster, cluster_rows, description="Finding cognates")


def _compute_language_bonus(
    similarity: NDArray[np.floating], parameters: CognateDetectionParameters
) -> NDArray[np.float32]:
    """Compute the score bonus of each language pair of a cluster, which rises with `similarity`."""
    language_count = len(similarity)
    similarity = np.clip(similarity, parameters.min_similarity, parameters.max_similarity)
    np.fill_diagonal(similarity, 0)
    mean_similarity = parameters.single_language_similarity
    if language_count > 1:
        mean_similarity = similarity.sum() / (similarity.size - language_count)
    np.fill_diagonal(similarity, mean_similarity)
    mean_logit = logit(mean_similarity)
    pair_bonus = parameters.pair_similarity_weight * (logit(similarity) - mean_logit)
    bonus = pair_bonus + parameters.mean_similarity_weight * mean_logit
    synonym_bonus = parameters.synonym_bonus * np.eye(language_count)
    return (bonus + synonym_bonus + parameters.base_bonus).astype(np.float32)
