import pytest

from cldfbench_dualcwe.wordlist.segments import split_graphemes


@pytest.mark.parametrize(
    "segment, expected",
    [
        ("a", "a"),
        ("+", ""),
        ("∼/+", ""),
        ("/h", "h"),
        ("⁵/eː", "eː"),
        ("!o/Ø", "o"),
        ("!á/a/Ø", "a"),
        ("!-/Ø", ""),
        ("o/Ø", ""),
        ("o./o", "o"),
        ("k.j", "k j"),
        ("a+", "a"),
    ],
)
def test_split_graphemes(segment, expected):
    assert split_graphemes(segment) == expected.split()
