"""The CLDF table of pairwise distances, which is written in chunks as it has millions of rows."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...distances.neighbors import find_nearest_neighbors
from ...phylo.condensed import get_pair_indices
from ...run import Run
from ...util.progress import show_progress
from ...util.string_column import StringColumn, join_columns
from ..delimited import (
    build_distance_lookup,
    escape_formulas,
    open_table_file,
    quantize_distances,
    write_chunks,
)
from .schema import Table, declare_decimals, declare_foreign_key, declare_integers, declare_strings
from .wordlist import LANGUAGE_TABLE_FILE

DISTANCE_TABLE_FILE = "distances.csv"
NEAREST_NEIGHBOR_COUNT = 100
LANGUAGES_PER_CHUNK = 128


def declare_distance_table(run: Run) -> Table:
    """Declare the schema alone. `write_distance_table` writes the rows."""
    columns = {
        "ID": declare_strings([], term="id"),
        "Language_ID": declare_foreign_key([], table=LANGUAGE_TABLE_FILE),
        "Other_Language_ID": declare_foreign_key([], table=LANGUAGE_TABLE_FILE),
        "Distance": declare_decimals([]),
    }
    if run.seed_statistics:
        for name in ("Mean", "SD"):
            columns[name] = declare_decimals([], description="Of the seeds' distances.")
    columns["Shared_Concepts"] = declare_integers(
        [], description="If 0, the distance is estimated through other languages."
    )
    return Table(columns=columns, description="One row for each pair.")


def write_distance_table(run: Run, directory: Path, *, include_all_pairs: bool) -> None:
    """Write one row for each pair of languages, or else only for nearest neighbours.

    A row's ID joins the two languages' row numbers in the language table with a hyphen.
    """
    language_count = len(run.distances)
    shared_counts = run.distance_result.shared_concept_counts
    statistics = run.seed_statistics
    condensed_statistics = [statistics.distance_mean, statistics.distance_sd] if statistics else []
    max_distance = max(values.max() for values in [run.distances, *condensed_statistics])
    distance_strings = StringColumn.from_strings(build_distance_lookup(max_distance).astype(str))
    max_integer = max(language_count, int(shared_counts.max()))
    integer_strings = StringColumn.from_strings(map(str, range(max_integer + 1)))
    language_ids = escape_formulas(run.language_ids)
    partners_by_language = (
        (np.arange(index + 1, language_count) for index in range(language_count))
        if include_all_pairs
        else _iter_neighbor_partners(run.distances)
    )

    def format_chunk(chunk_start: int) -> NDArray[np.uint8]:
        partners = list(islice(partners_by_language, LANGUAGES_PER_CHUNK))
        first_languages = np.repeat(
            chunk_start + np.arange(len(partners)), list(map(len, partners))
        )
        second_languages = np.concatenate(partners)
        pair_indices = get_pair_indices(first_languages, second_languages, language_count)
        distance_columns = [run.distances[first_languages, second_languages]]
        distance_columns += [values[pair_indices] for values in condensed_statistics]
        columns = [
            integer_strings.select_rows(first_languages + 1),
            integer_strings.select_rows(second_languages + 1),
            language_ids.select_rows(first_languages),
            language_ids.select_rows(second_languages),
            *map(distance_strings.select_rows, map(quantize_distances, distance_columns)),
            integer_strings.select_rows(shared_counts[pair_indices]),
        ]
        delimiters = "-" + "," * (len(columns) - 2)  # the first two columns form the ID
        return join_columns(columns, delimiters, "\r\n")

    pair_count = language_count * (language_count - 1) // 2
    with open_table_file(directory / DISTANCE_TABLE_FILE, row_count=pair_count) as file:
        file.write(",".join(declare_distance_table(run).columns).encode() + b"\r\n")
        chunk_starts = range(0, language_count, LANGUAGES_PER_CHUNK)
        write_chunks(file, map(format_chunk, show_progress(chunk_starts, "Writing distances")))


def _iter_neighbor_partners(distances: NDArray[np.float32]) -> Iterator[NDArray[np.intp]]:
    """Yield, for each language, the later languages with which it forms a pair of neighbours.

    Two languages form a pair if either is among the NEAREST_NEIGHBOR_COUNT nearest of the other.
    """
    language_count = len(distances)
    neighbors = find_nearest_neighbors(
        lambda rows: distances[rows].copy(), language_count, NEAREST_NEIGHBOR_COUNT
    )
    languages = np.arange(language_count)[:, None]
    pair_keys = np.minimum(languages, neighbors) * language_count + np.maximum(languages, neighbors)
    first_languages, second_languages = np.divmod(np.unique(pair_keys), language_count)
    offsets = np.searchsorted(first_languages, np.arange(1, language_count))
    yield from np.split(second_languages, offsets)
