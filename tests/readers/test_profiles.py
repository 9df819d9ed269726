import pytest
from support.wordlists import LONG_ROWS, load_wordlist, write_table

from cldfbench_dualcwe import UserError

PROFILE_ROWS = [
    ["Language_ID", "Grapheme", "IPA"],
    ["Abui", "x", "x"],
    ["Kui", "x", "ʃ"],
    ["", "a", "a"],
]


@pytest.fixture
def wordlist_path(tmp_path):
    return write_table([LONG_ROWS[0], ["Abui", "a", "xa"], ["Kui", "a", "xa"]], tmp_path / "w.tsv")


def test_profile_with_language_column(wordlist_path, tmp_path):
    profile = write_table(PROFILE_ROWS, tmp_path / "profile.tsv")
    assert load_wordlist(wordlist_path, profile=profile).forms.segments.tolist() == ["x a", "ʃ a"]


def test_profile_directory(wordlist_path, tmp_path):
    directory = tmp_path / "profiles"
    directory.mkdir()
    for language, *rule in PROFILE_ROWS[1:]:
        write_table([["Grapheme", "IPA"], rule], directory / f"{language or 'default'}.tsv")
    assert load_wordlist(wordlist_path, profile=directory).forms.segments.tolist() == ["x a", "ʃ a"]


def test_profile_rejects_conflicting_rules(wordlist_path, tmp_path):
    profile = write_table([row[1:] for row in PROFILE_ROWS], tmp_path / "profile.tsv")
    with pytest.raises(UserError, match="line 3: the grapheme 'x' is given twice"):
        load_wordlist(wordlist_path, profile=profile)
