"""Cognate detection for the words and morphemes of a run that no seed set contains."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Cognates, Origin
from ..cognacy.detection import CognatePartition, detect_cognate_sets, fit_threshold
from ..config.cognacy import CognateDetectionParameters
from ..run import Run
from ..util.parallel import create_thread_pool
from ..wordlist.annotations import MorphemeSets
from .search_inputs import EmbeddedMorphemes, SearchInputs
from .seed_sets import SeedSets


def search_cognates(run: Run, inputs: SearchInputs, seed_sets: SeedSets) -> Cognates:
    """Assign every word to a cognate set and, if any form has boundaries, every morpheme too."""
    search = _CognateSearch(run, inputs, seed_sets)
    morphemes = None
    with create_thread_pool() as pool:
        if search.needs_morphemes:
            # Embedding begins with the import of torch, which overlaps with the words' kernels.
            _ = inputs.embedded_words  # needed by both threads
            morphemes = pool.submit(inputs.embed_morphemes)
        partition = search.partition_words()
    morpheme_sets = MorphemeSets(
        counts=seed_sets.morpheme_counts, set_ids=seed_sets.morpheme_labels
    )
    if morphemes:
        morpheme_sets = search.partition_morphemes(morphemes.result(), partition.labels)
    is_seeded = partition.labels == seed_sets.labels
    return Cognates(
        label=partition.labels,
        origin=np.where(is_seeded, seed_sets.origins, np.int8(Origin.AUTOMATIC)),
        confidence=partition.confidence,
        near_miss_scores=partition.near_miss_scores,
        morpheme_counts=morpheme_sets.counts,
        morpheme_labels=morpheme_sets.set_ids,
    )


class _CognateSearch:
    def __init__(self, run: Run, inputs: SearchInputs, seed_sets: SeedSets) -> None:
        self.inputs = inputs
        self.seed_sets = seed_sets
        self.clusters = run.distance_result.cluster_labels
        self.parameters = CognateDetectionParameters.from_recipe(run.recipe)
        self.morpheme_counts = inputs.tokens.count_morphemes()
        self.needs_morphemes = self.morpheme_counts.max() > 1 and not (
            seed_sets.morpheme_counts.all() and self._is_complete(seed_sets.morpheme_labels)
        )

    @cached_property
    def similarity(self) -> NDArray[np.floating]:
        return self.inputs.select_similarity()

    def partition_words(self) -> CognatePartition:
        """Partition the forms, with a threshold that is fitted to the seed sets."""
        seed_labels = self.seed_sets.labels
        if self._is_complete(seed_labels):
            return CognatePartition(
                labels=seed_labels, confidence=np.full(len(seed_labels), np.nan)
            )
        inputs = self.inputs
        words = replace(
            inputs.embedded_words,
            annotated_labels=seed_labels[inputs.words.form_indices],
            annotation_sources=self.seed_sets.annotation_sources,
        )
        threshold = fit_threshold(
            words, similarity=self.similarity, clusters=self.clusters, parameters=self.parameters
        )
        partition = detect_cognate_sets(
            words,
            similarity=self.similarity,
            clusters=self.clusters,
            parameters=replace(self.parameters, threshold=threshold),
            score_cache=inputs.score_cache,
        )
        assert partition.near_miss_scores is not None
        return CognatePartition(
            labels=inputs.to_form_order(partition.labels),
            confidence=inputs.to_form_order(partition.confidence),
            near_miss_scores=inputs.to_form_order(partition.near_miss_scores),
        )

    def partition_morphemes(
        self, morphemes: EmbeddedMorphemes, word_labels: NDArray[np.int64]
    ) -> MorphemeSets:
        """Partition the morphemes. `word_labels` has the cognate set of each form."""
        seed_counts = self.seed_sets.morpheme_counts
        seed_labels = self.seed_sets.morpheme_labels
        counts = self.morpheme_counts

        # An annotation may divide a form into other morphemes than its boundaries do.
        is_resegmented = (seed_counts != counts) & (seed_counts > 0)
        if seed_counts.any():
            labels = np.zeros(counts.sum(), np.int64)
            matching_labels = seed_labels[np.repeat(~is_resegmented, seed_counts)]
            labels[np.repeat(seed_counts == counts, counts)] = matching_labels
        else:  # words of one morpheme keep their sets, and need not be compared again
            labels = np.repeat(word_labels * (counts == 1), counts)
        self._complete_morpheme_labels(morphemes, labels)

        merged_counts = np.where(is_resegmented, seed_counts, counts)
        is_from_seed = np.repeat(is_resegmented, merged_counts)
        merged_labels = np.empty(merged_counts.sum(), np.int64)
        merged_labels[is_from_seed] = seed_labels[np.repeat(is_resegmented, seed_counts)]
        merged_labels[~is_from_seed] = labels[np.repeat(~is_resegmented, counts)]
        return MorphemeSets(counts=merged_counts, set_ids=merged_labels)

    def _complete_morpheme_labels(
        self, morphemes: EmbeddedMorphemes, labels: NDArray[np.int64]
    ) -> None:
        """Detect the sets of the morphemes whose label is 0, and update `labels` in place."""
        words = replace(
            morphemes.embedded_words, annotated_labels=labels[morphemes.morpheme_indices]
        )
        if self.seed_sets.morpheme_counts.any():
            words = replace(words, annotation_sources=self.seed_sets.annotation_sources)
        detected_labels = detect_cognate_sets(
            words,
            similarity=self.similarity,
            clusters=self.clusters,
            parameters=self.parameters,
            word_indices=morphemes.form_indices,
        ).labels

        # New labels must not collide with the seed labels that detection has not seen.
        max_seen_label = words.annotated_labels.max()
        max_used_label = max(labels.max(), self.seed_sets.morpheme_labels.max(initial=0))
        detected_labels[detected_labels > max_seen_label] += max_used_label - max_seen_label
        labels[morphemes.morpheme_indices] = detected_labels

        # Each morpheme without a known segment forms a set of its own.
        unassigned = np.flatnonzero(labels == 0)
        labels[unassigned] = max(labels.max(), max_used_label) + 1 + np.arange(len(unassigned))

    def _is_complete(self, seed_labels: NDArray[np.int64]) -> bool:
        """Return whether a single annotation source has labelled everything."""
        return bool(seed_labels.all() and np.ptp(self.seed_sets.annotation_sources) == 0)
