import pytest
from support.wordlists import load_wordlist, write_table

from cldfbench_dualcwe import UserError


def test_asjp_code_requires_option(tmp_path):
    rows = [["Doculect", "Concept", "Tokens"], ["A", "stone", "k 3 5 a"], ["B", "stone", "y a N"]]
    path = write_table(rows, tmp_path / "w.tsv")
    with pytest.raises(UserError, match="--asjp"):
        load_wordlist(path)
    assert load_wordlist(path, asjp=True).forms.segments.tolist() == ["k ə ɲ a", "j a ŋ"]


def test_asjp_list_format(tmp_path):
    path = tmp_path / "lists.txt"
    path.write_text(
        "     2    28  1700     1    92    72\n(I4,20X,10A1)\n   1                    I\n\n"
        "NORTH{X.Y|Family,Branch@Other,Sub}\n 1   52.00    0.00     1000   eng   eng\n"
        "1 I\tEi, %kw~a //\n2 you\tXXX //\n3 we\tni 7o // a note\n"
    )
    wordlist = load_wordlist(path, assume_ipa=False)
    assert wordlist.forms.segments.tolist() == ["ɛ i", "kʷ a", "n i + ʔ o"]
    assert wordlist.forms.loan.tolist() == [False, True, False]
    assert wordlist.languages[0].latitude == 52
    assert [concept.concepticon_id for concept in wordlist.concepts] == ["1209", "1212"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_asjp_list_as_published(tmp_path, encoding):
    lines = [
        "NORTH{X.Y|Family,Branch}",
        " 3  -22.67   21.75        2500         gwj",
        "1 I\tkere // lit. ‘snake’ {rare}",
        "76          rain\tNaN//  ",
        "SOUTH{X.Y|Family,Branch} a comment",
        " 1                           0",
        "1 I\tXXX /",
        "76 rain pa //",
        "stray text",
        "NORTH{X.Y|Family,Bran",
        "59 know\tsi //",
    ]
    path = tmp_path / "lists.txt"
    path.write_text("\n".join(lines), encoding, newline="\r\n")
    wordlist = load_wordlist(path, assume_ipa=False)
    assert wordlist.forms.segments.tolist() == ["k e r e", "ŋ a ŋ", "p a", "s i"]
    assert [language.id for language in wordlist.languages] == ["NORTH", "NORTH_2", "SOUTH"]
    assert wordlist.forms.language.tolist() == [0, 0, 2, 1]
    assert [concept.concepticon_id for concept in wordlist.concepts] == ["1209", "3626", "2108"]
    assert [omission.kind for omission in wordlist.omissions] == ["line", "name", "form"]


def test_asjp_detection_rejects_braced_table(tmp_path):
    rows = [["Survey {draft}"], ["No", "Gloss", "Abui", "Kui"], ["1", "hand", "ta // ka", "to"]]
    assert load_wordlist(write_table(rows, tmp_path / "w.tsv")).shape == (2, 1)
