"""String columns, against the csv module and `str.split`."""

import csv
import random

import pytest

from cldfbench_dualcwe.export import delimited
from cldfbench_dualcwe.util.string_column import StringColumn
from cldfbench_dualcwe.util.tokenization import tokenize_strings

ALPHABET = 'ab ,"\n\r\t\xa0\u2028\0=ɨ語😀ÿ'


def generate_strings(seed, count, max_length=5):
    rng = random.Random(seed)
    return ["".join(rng.choices(ALPHABET, k=rng.randint(0, max_length))) for _ in range(count)]


@pytest.mark.parametrize("row_count", [0, 1, 300])
def test_csv_round_trip(row_count, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "ROWS_PER_CHUNK", 7)
    columns = {name: generate_strings(name, row_count) for name in "ABC"}
    delimited.write_csv(tmp_path / "table.csv", columns)
    with (tmp_path / "table.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [list(columns), *map(list, zip(*columns.values()))]


@pytest.mark.parametrize("row_count", [0, 1, 20_000])
def test_tokenization_matches_str_split(row_count):
    strings = generate_strings(row_count, row_count, max_length=11)
    sequences, vocabulary = tokenize_strings(StringColumn.from_strings(strings), ["b", "x"])
    assert vocabulary[:2] == ["b", "x"]
    assert len(set(vocabulary)) == len(vocabulary)
    assert len(sequences) == row_count
    for string, start, length in zip(strings, sequences.starts, sequences.lengths):
        token_ids = sequences.values[start : start + length]
        assert [vocabulary[token_id] for token_id in token_ids] == string.split()
