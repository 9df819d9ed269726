"""A table without metadata gives either the same wordlist as its clean copy or a `UserError`."""

import unicodedata
import zipfile

import pytest
from support.files import edit_file, list_wordlist_entries
from support.paths import GERMANIC
from support.wordlists import EXPECTED_ENTRIES, LONG_ROWS, load_wordlist, shuffle_rows, write_table

from cldfbench_dualcwe import UserError
from cldfbench_dualcwe.readers import files
from cldfbench_dualcwe.readers.datasets import read_dataset


@pytest.mark.parametrize(
    "lines, message",
    [
        ('2,German,hand,"h a n t\n3,Dutch,hand,h a n t', "w.csv, line 4: a quotation mark"),
        ('2,German,"hand,h a n t\n3,Dutch,"hand,h a n t', "w.csv, line 4: a quotation mark"),
        ("\n2,Greek, Ancient,hand,", "w.csv, line 5: more cells"),
        ("1,German,hand,h a n t", "w.csv, line 4: the form ID '1' occurs twice"),
        ("#N/A,A,hand,a\n#N/A,B,hand,a", "w.csv, line 5: the form ID '#N/A' occurs twice"),
        (",German,hand,h a n t", "w.csv, line 4: the form has no ID"),
        ("2," + "x" * 20_000 + ",hand,a", "w.csv, line 4: a cell has over 10,000"),
        ("2,German,hand," + "x" * 11**7, "w.csv, line 4: a cell has over 10,000,000"),
    ],
    ids=range(8),
)
def test_malformed_table_errors(tmp_path, lines, message):
    path = tmp_path / "w.csv"
    path.write_text(f"Title\nID,DOCULECT,CONCEPT,TOKENS\n1,English,hand,a\n{lines}\n")
    with pytest.raises(UserError, match=message):
        read_dataset(path)


def test_line_numbers_with_multiline_cells(tmp_path):
    path = tmp_path / "w.tsv"
    path.write_text(
        'ID\tNOTE\tDOCULECT\tCONCEPT\tTOKENS\n1\t"a\nb\n#c"\tA\tx\t"a\nb"\n#\n1\t\tA\ty\ta\n'
    )
    with pytest.raises(UserError, match="line 7: the form ID"):
        read_dataset(path)
    edit_file(path, lambda text: text.replace("1\t\t", "2\t\t"))
    assert list_wordlist_entries(read_dataset(path)) == [("A", "x", "a b"), ("A", "y", "a")]


@pytest.mark.parametrize(
    "file_name, message", [("w.xlsx", "not a readable spreadsheet"), ("w.zip", "Unpack it")]
)
def test_unsupported_archive(tmp_path, file_name, message):
    with zipfile.ZipFile(tmp_path / file_name, "w") as archive:
        archive.writestr("a", "b")
    with pytest.raises(UserError, match=message):
        read_dataset(tmp_path / file_name)


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", ";"),
        lambda text: (
            "My wordlist\n\n@author: me\n<dst>\nID\tx\n</dst>\n" + text.replace("\n", "\n#\n\t\t\n")
        ),
        lambda text: text.replace("DOCULECT\tCONCEPT", " Doculect \tconcept"),
        lambda text: "\n".join(
            '"' + line.replace("\t", '"\t"') + '"' for line in text.splitlines()
        ),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("\ta l\n", '\t"a\nl"\n'),
        lambda text: text.replace("\tall\tal\t", '\tall\t"a\tl"\t'),
        shuffle_rows,
    ],
)
def test_formatting_invariance(transform, tmp_path):
    path = tmp_path / "w.tsv"
    path.write_bytes(transform(GERMANIC.read_text("utf-8")).encode())
    expected = list_wordlist_entries(read_dataset(GERMANIC))
    assert list_wordlist_entries(read_dataset(path)) == expected


def test_non_utf8_encoding_error(tmp_path):
    (tmp_path / "w.tsv").write_text(GERMANIC.read_text("utf-8"), "utf-16")
    with pytest.raises(UserError, match="not UTF-8"):
        read_dataset(tmp_path / "w.tsv")


def test_reader_propagates_internal_errors(monkeypatch):
    def raise_internal_error(*arguments):
        raise RuntimeError("internal")

    monkeypatch.setattr(files, "check_form_count", raise_internal_error)
    with pytest.raises(RuntimeError, match="internal"):
        read_dataset(GERMANIC)


def test_unpaired_quotes_in_tsv(tmp_path):
    lines = ['A\t"big\ta', 'B\tbig"\ta', 'C\t"a" b\ta', 'D\t"x\ta"']
    (tmp_path / "w.tsv").write_text("\n".join(["DOCULECT\tCONCEPT\tTOKENS", *lines]))
    expected = [tuple(line.split("\t")) for line in lines]
    assert list_wordlist_entries(read_dataset(tmp_path / "w.tsv")) == expected


def test_long_lingpy_scorer_block(tmp_path):
    path = write_table(LONG_ROWS, tmp_path / "w.qlc")
    block = '<scorer id="bscorer">\n' + "1.A.C\t0.1\t0.2\n" * 3000 + "</scorer>\n"
    path.write_text(f"# Wordlist\n@taxa:Abui,Kui\n{block}\n# DATA\n{path.read_text()}")
    assert list_wordlist_entries(load_wordlist(path)) == EXPECTED_ENTRIES


def test_synonyms_and_placeholders_in_segments(tmp_path):
    cells = ["k a , t u", "n/a", "n a", "a/e t (small one)"]
    rows = [["Doculect", "Concept", "Tokens"]]
    rows += [["A", str(index), cell] for index, cell in enumerate(cells)]
    wordlist = load_wordlist(write_table(rows, tmp_path / "w.tsv"))
    assert wordlist.forms.segments.tolist() == ["k a", "t u", "n a", "a/e t"]
    assert [omission.name for omission in wordlist.omissions if omission.kind == "form"] == ["A: 1"]


def test_metadata_free_cldf(dataset, cldf_directory):
    expected = read_dataset(dataset)
    (cldf_directory / "Wordlist-metadata.json").unlink()
    for locator in (cldf_directory.parent, cldf_directory, cldf_directory / "forms.csv"):
        wordlist = read_dataset(locator)
        assert wordlist.languages == expected.languages
        assert wordlist.concepts == expected.concepts
        assert list_wordlist_entries(wordlist) == list_wordlist_entries(expected)
    (cldf_directory / "languages.csv").unlink()
    languages = read_dataset(cldf_directory).languages
    assert [language.name for language in languages[:2]] == ["A0", "A1"]


def test_lines_of_csv_cell_are_synonyms(tmp_path):
    (tmp_path / "Abui.csv").write_text('Gloss,IPA\nstone,"ka\n\ntu"\n')
    assert load_wordlist(tmp_path / "Abui.csv").forms.segments.tolist() == ["k a", "t u"]
