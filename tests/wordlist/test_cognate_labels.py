import pytest
from support.wordlists import load_wordlist, write_table

from cldfbench_dualcwe.wordlist.cognate_labels import parse_cognate_label


@pytest.mark.parametrize(
    "cell, expected",
    [
        *((cell, "") for cell in ("?", "??", "-", "*", "NA", "n/a", "0", "0.0", "(?)")),
        *(
            (cell, "1")
            for cell in ("1?", "?1", "(1)", "1 (?)", "1,2", "1?, 2", "1/2", "1 2", "1.0")
        ),
        *((cell, "12") for cell in ("1.20E+01", "１２")),
        ("A; B", "A"),
        ("hand-1, hand-2", "hand-1"),
        *((cell, cell) for cell in ("-3", "big, large-1", "hand A", "1.2", "what?-1")),
    ],
)
def test_parse_cognate_label(cell, expected):
    assert parse_cognate_label(cell) == expected


def test_table_reports_changed_labels(tmp_path):
    rows = [["Doculect", "Concept", "Tokens", "Cognacy", "COGIDS"]]
    rows += [[name, "hand", "m a", label, "4 ?"] for name, label in zip("ABC", ["1", "1?", "?"])]
    wordlist = load_wordlist(write_table(rows, tmp_path / "words.tsv"))
    assert wordlist.forms.cognate_set.tolist() == ["1", "1", ""]
    assert wordlist.forms.morpheme_sets[0] == "4 0"
    assert [(omission.kind, omission.item) for omission in wordlist.omissions] == [("label", "1?")]
