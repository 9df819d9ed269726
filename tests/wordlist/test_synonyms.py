import pytest
from support.wordlists import LONG_ROWS, load_wordlist, write_table

from cldfbench_dualcwe import UserError
from cldfbench_dualcwe.wordlist.limits import MAX_SYNONYMS


def test_synonym_limit(tmp_path):
    rows = [*LONG_ROWS, *[["Kui", "dog", "ko"]] * MAX_SYNONYMS]
    assert len(load_wordlist(write_table(rows, tmp_path / "w.tsv")).forms) == len(rows) - 1
    path = write_table([*rows, ["Kui", "dog", "ka"]], tmp_path / "w.tsv")
    with pytest.raises(UserError, match="Kui has 101 forms for the concept 'dog'.*limit is 100"):
        load_wordlist(path)
    assert len(load_wordlist(path, concepts=["stone"]).forms) == 2
