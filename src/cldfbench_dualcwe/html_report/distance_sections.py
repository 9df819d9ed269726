"""The payload of the distance matrix, and of each language's nearest relatives."""

import base64
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..distances.neighbors import find_closest_pair, rank_nearest_languages
from ..export.orthography import format_written_forms
from ..phylo.condensed import get_pair_indices
from ..run import Run
from ..util.arrays import split_indices_by_group
from .payload import Section, compute_offsets, round_for_json

MAX_BLOCK_COUNT = 400
# The band has about this many cells, within the limits on its width.
TARGET_BAND_CELLS = 1_500_000
MIN_BAND_WIDTH = 150
MAX_BAND_WIDTH = 400


def build_distances_section(
    distances: NDArray[np.floating], tip_order: NDArray[np.intp]
) -> Section:
    """Downsample the square `distances`, in tip order, for the heatmap.

    `blockMeans` is a square matrix of the means over blocks of `blockSize` rows. If that is more
    than 1, `band`, of shape (language_count, bandWidth), has the exact distances from each row to
    itself and to the rows that follow it.
    """
    language_count = len(tip_order)
    rows = np.arange(language_count)
    block_size = ceil(language_count / MAX_BLOCK_COUNT)
    block_indices = rows // block_size
    weights = (1 / np.bincount(block_indices)[block_indices]).astype(np.float32)
    averaging_matrix = csr_array((weights, (block_indices, tip_order)))
    block_means = averaging_matrix @ (averaging_matrix @ distances).T

    band_width = 0
    if block_size > 1:
        band_width = min(MAX_BAND_WIDTH, max(MIN_BAND_WIDTH, TARGET_BAND_CELLS // language_count))
    band_rows = np.minimum(rows[:, None] + np.arange(band_width), language_count - 1)
    return {
        "maxDistance": max(1, int(np.ceil(10 * block_means.max()))) / 10,
        "blockSize": block_size,
        "blockMeans": _encode_hundredths(block_means),
        "bandWidth": band_width,
        "band": _encode_hundredths(distances[tip_order[:, None], tip_order[band_rows]]),
    }


def _encode_hundredths(distances: NDArray[np.floating]) -> str:
    """Quantize each distance to one byte, in hundredths, and encode the bytes as base64."""
    quantized = np.rint(100 * distances).clip(0, 255).astype(np.uint8)
    return base64.b64encode(quantized.data).decode()


def build_relatives_section(run: Run, language_rows: NDArray[np.intp]) -> Section:
    """Build, for each row, the nearest neighbors that are related to it."""
    result = run.distance_result
    clusters = result.cluster_labels
    tip_order = language_rows.argsort()
    languages = tip_order[:, None]
    neighbors = rank_nearest_languages(run.distances, clusters)[tip_order]
    # The neighbors in a language's own cluster are ranked first.
    relative_counts = (clusters[neighbors] == clusters[languages]).sum(axis=1).tolist()
    pair_indices = get_pair_indices(languages, neighbors, len(tip_order))

    def keep_relatives(table: list[list]) -> list[list]:
        return [values[:count] for values, count in zip(table, relative_counts)]

    return {
        "neighborRows": keep_relatives(language_rows[neighbors].tolist()),
        "distances": keep_relatives(round_for_json(run.distances[languages, neighbors], 3)),
        "sharedConceptCounts": keep_relatives(result.shared_concept_counts[pair_indices].tolist()),
        "deltaScores": round_for_json(result.delta_scores[tip_order], 2),
        "wordPairs": _build_word_pairs(run, language_rows),
    }


def build_links_section(run: Run, language_rows: NDArray[np.intp]) -> list[Section]:
    """Build the links between clusters, strongest first, each with its closest two rows."""
    links = run.distance_result.links
    clusters = split_indices_by_group(run.distance_result.cluster_labels)
    return [
        {
            "rows": language_rows[
                find_closest_pair(run.distances, clusters[first_label], clusters[second_label])
            ].tolist(),
            "similarity": similarity,
            "pValue": p_value,
        }
        for (first_label, second_label), similarity, p_value in zip(
            links.cluster_pairs, round_for_json(links.similarities, 3), links.p_values.tolist()
        )
    ]


def _build_word_pairs(run: Run, language_rows: NDArray[np.intp]) -> Section:
    """Build the most similar word pairs, grouped by `lower_row * language_count + upper_row`."""
    forms = run.wordlist.forms
    evidence = run.distance_result.evidence
    row_pairs = language_rows[forms.language[evidence.form_indices]]
    pair_keys = row_pairs.min(axis=1) * len(language_rows) + row_pairs.max(axis=1)
    order = pair_keys.argsort(kind="stable")
    unique_keys = np.unique(pair_keys)
    form_pairs = np.take_along_axis(evidence.form_indices, row_pairs.argsort(axis=1), axis=1)
    lower_forms, upper_forms = form_pairs[order].T
    return {
        "pairKeys": unique_keys.tolist(),
        "offsets": compute_offsets(pair_keys[order], unique_keys),
        "concepts": forms.concept[lower_forms].tolist(),
        "lowerSpellings": format_written_forms(forms, lower_forms),
        "upperSpellings": format_written_forms(forms, upper_forms),
        "similarityPercents": np.rint(100 * evidence.similarities[order]).astype(int).tolist(),
    }
