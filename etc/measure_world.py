"""Estimate each concept's worldwide mean vector, for the permutation test against chance.

python etc/measure_world.py PATH/TO/lexibank-analysed
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cldfbench_dualcwe import Selection, get_recipe
from cldfbench_dualcwe.config.distances import DistanceParameters
from cldfbench_dualcwe.distances.comparers import ComparableWords
from cldfbench_dualcwe.distances.language_similarity import estimate_coarse_similarity
from cldfbench_dualcwe.distances.slots import SlotIndex
from cldfbench_dualcwe.distances.vectors import sum_rows_by_label
from cldfbench_dualcwe.encoder.pretrained import PRETRAINED_DIRECTORY
from cldfbench_dualcwe.methods.dualcwe import DualCWE
from cldfbench_dualcwe.phylo.condensed import condense_matrix
from cldfbench_dualcwe.phylo.linkage import cluster_by_similarity
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.readers.selection import apply_selection
from cldfbench_dualcwe.storage.model_files import write_model_file
from cldfbench_dualcwe.wordlist.clts import load_transcription_system
from cldfbench_dualcwe.wordlist.model import Wordlist
from cldfbench_dualcwe.wordlist.transcription import Transcriber

MIN_CLUSTER_COUNT = 20  # for a concept's mean to be stored
BASIC_CONCEPT_COUNT = 200
CORE_WORD_COUNT = 500_000  # for clustering the languages
# Without this inflation of the errors, too many pairs of distant families pass the test.
ERROR_INFLATION = 1.5
ERROR_INFLATION_WITHOUT_MEAN = 1.35


@dataclass(frozen=True)
class EmbeddedWorld:
    wordlist: Wordlist
    encoder: DualCWE
    words: ComparableWords
    cluster_labels: NDArray[np.integer]  # (language_count,)


@dataclass(frozen=True)
class ConceptStatistics:
    """One row per concept, and a last row for any concept that has no mean."""

    means: NDArray[np.floating]  # (concept_count + 1, width)
    squared_errors: NDArray[np.floating]
    cluster_counts: NDArray[np.integer]


def average_rows_by_key(
    vectors: NDArray[np.float32], keys: NDArray[np.integer]
) -> NDArray[np.float32]:
    """Return the mean row for each distinct key, in ascending order of keys."""
    _, labels, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return sum_rows_by_label(vectors, labels, len(counts)) / counts[:, None].astype(np.float32)


def estimate_concept_statistics(
    slots: SlotIndex, vectors: NDArray[np.float32], cluster_labels: NDArray[np.integer]
) -> ConceptStatistics:
    """Estimate each concept's mean from centred word vectors, with empirical Bayes shrinkage.

    Every cluster of related languages has the same weight.
    """
    language_count = len(cluster_labels)
    slot_means = average_rows_by_key(vectors, np.repeat(np.arange(len(slots)), slots.word_counts))
    keys = slots.concept_indices * np.int64(language_count) + cluster_labels[slots.language_indices]
    cluster_means = average_rows_by_key(slot_means, keys)
    concept_indices = np.unique(keys) // language_count
    cluster_counts = np.bincount(concept_indices)
    means = average_rows_by_key(cluster_means, concept_indices)

    squared_norms = (means**2).sum(1)
    second_moments = np.bincount(concept_indices, (cluster_means**2).sum(1)) / cluster_counts
    noise = (second_moments - squared_norms) / (cluster_counts - 1).clip(1)
    basic_concepts = np.argsort(-cluster_counts)[:BASIC_CONCEPT_COUNT]
    min_signal = np.median((squared_norms - noise)[basic_concepts]) / 4
    signal = np.maximum(squared_norms - noise, min_signal)
    shrinkage_weights = signal / (signal + noise)
    return ConceptStatistics(
        means=np.vstack([means * shrinkage_weights[:, None], 0 * means[0]]),
        squared_errors=np.append(
            ERROR_INFLATION * shrinkage_weights * noise,
            ERROR_INFLATION_WITHOUT_MEAN * signal[basic_concepts].mean(),
        ),
        cluster_counts=np.append(cluster_counts, 0),
    )


def embed_world(dataset: str | Path) -> EmbeddedWorld:
    """Embed a dataset with the pretrained encoder, and cluster its languages by similarity."""
    transcriber = Transcriber(load_transcription_system(None))
    selected = apply_selection(read_dataset(dataset), Selection(), transcriber)
    encoder = DualCWE.from_pretrained(selected.words, "auto")
    recipe = get_recipe("default")
    parameters = DistanceParameters.from_recipe(recipe)
    averaged = encoder.prepare_words(selected.words).average_synonyms()
    is_core = averaged.slots.select_core_concepts(
        CORE_WORD_COUNT, parameters.min_core_concept_count
    )
    similarity = estimate_coarse_similarity(averaged.slots, averaged.comparer, is_core, parameters)
    return EmbeddedWorld(
        wordlist=selected.wordlist,
        encoder=encoder,
        words=encoder.prepare_words(selected.words),
        cluster_labels=cluster_by_similarity(
            condense_matrix(similarity), recipe.cluster_similarity
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    world = embed_world(parser.parse_args().dataset)
    statistics = estimate_concept_statistics(
        world.words.slots, world.words.vectors, world.cluster_labels
    )
    concept_indices = np.flatnonzero(statistics.cluster_counts >= MIN_CLUSTER_COUNT)
    concepticon_ids = [world.wordlist.concepts[index].concepticon_id for index in concept_indices]
    rows = np.append(concept_indices, -1)
    assert world.encoder.centering
    arrays = {
        "concepticon_id": np.array(concepticon_ids, np.int32),
        "centre": world.encoder.centering.center,
        "mean": statistics.means[rows].astype(np.float16),
        "error": statistics.squared_errors[rows].astype(np.float32),
        "groups": statistics.cluster_counts[rows].astype(np.int32),
    }
    write_model_file(PRETRAINED_DIRECTORY / "world.safetensors", arrays)


if __name__ == "__main__":
    main()
