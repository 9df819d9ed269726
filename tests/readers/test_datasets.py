"""Fuzz tests: a corrupt input gives either a wordlist or a `UserError` that names the file."""

import json
import random

import pytest
from simulation import write_cldf, write_tsv

from cldfbench_dualcwe import UserError
from cldfbench_dualcwe.readers.datasets import read_dataset


def corrupt_json(data, rng):
    """Replace a random node, usually one below "tables", with a value of a random type."""
    root = node = json.loads(data)
    while isinstance(node, dict | list) and node and (node is root or rng.random() < 0.85):
        parent = node
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if node is root and rng.random() < 0.8:
            key = "tables"
        node = parent[key]
    parent[key] = rng.choice([None, 1, "x", [], {}, ["x"], True])
    return json.dumps(root).encode()


def corrupt_table(data, rng):
    """Replace up to eight bytes at a random offset with one that affects parsing."""
    offset = rng.randrange(len(data))
    replacement = rng.choice(b'",;\t\r\n\0\xff #')
    return data[:offset] + bytes([replacement]) + data[offset + rng.randrange(9) :]


@pytest.mark.filterwarnings("ignore:Invalid")
@pytest.mark.parametrize("seed", range(4))
def test_random_file_corruption(simulation, tmp_path, seed):
    rng = random.Random(seed)
    rows = [
        row for row in simulation.rows if row.language in ("A0", "A1", "B0") and row.concept < 4
    ]
    directory = write_cldf(rows, tmp_path / "toy") / "cldf"
    paths = sorted([*directory.iterdir(), write_tsv(rows, tmp_path / "w.tsv")])
    outcomes = set()
    for _ in range(150):
        path = rng.choice(paths)
        original = path.read_bytes()
        corrupt_data = corrupt_json if path.suffix == ".json" else corrupt_table
        path.write_bytes(corrupt_data(original, rng))
        try:
            wordlist = read_dataset(directory if path.parent == directory else path)
            outcomes.add("wordlist" if wordlist.languages else "empty wordlist")
        except UserError as error:
            outcomes.add("error with path" if str(tmp_path) in str(error) else str(error))
        path.write_bytes(original)
    assert outcomes == {"wordlist", "error with path"}
