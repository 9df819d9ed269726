from simulation import write_cldf, write_tsv
from support.wordlists import list_ids

from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.wordlist.merge import merge_wordlists


def test_merge_joins_concepts_and_prefixes_ids(simulation, tmp_path):
    first = read_dataset(write_tsv(simulation.rows[:240], tmp_path / "one.tsv"))
    second = read_dataset(write_cldf(simulation.rows[:360], tmp_path / "two"))
    merged = merge_wordlists([second, first, second])
    assert list_ids(merged.languages) == ["one-A0", "one-A1", "two-A0", "two-A1", "two-A2"]
    assert len(merged.concepts) == 120
    assert len(set(merged.forms.id)) == 600
