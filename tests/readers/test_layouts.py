import pytest
from support.files import list_wordlist_entries
from support.wordlists import (
    EXPECTED_ENTRIES,
    FIELD_ENTRIES,
    FIELD_LONG_ROWS,
    FIELD_ROWS,
    GLOSSES,
    LONG_ROWS,
    WIDE_ROWS,
    load_wordlist,
    transpose_rows,
    write_table,
)

from cldfbench_dualcwe import UserError

LAYOUTS = {
    "long": LONG_ROWS,
    "long_header_aliases": [["Variety", "Meaning", "Transcription"], *LONG_ROWS[1:]],
    "long_row_numbers": [[str(index or "#"), *row] for index, row in enumerate(LONG_ROWS)],
    "long_orthography": [[*row, "xx" if index else "Form"] for index, row in enumerate(LONG_ROWS)],
    "wide": WIDE_ROWS,
    "wide_title_and_notes": [
        ["Gloss"],
        [],
        *([*row, note] for row, note in zip(WIDE_ROWS, ["Notes", "", "?", "ask"])),
    ],
    "wide_english_header": [
        ["No.", "English", *WIDE_ROWS[0][1:]],
        *([str(number), *row] for number, row in enumerate(WIDE_ROWS[1:], 1)),
    ],
    "wide_transposed": transpose_rows([["Language", *WIDE_ROWS[0][1:]], *WIDE_ROWS[1:]]),
    "empty_corner": [["", *WIDE_ROWS[0][1:]], *WIDE_ROWS[1:]],
    "unnamed_glosses_after_numbers": [
        ["No.", "", *WIDE_ROWS[0][1:]],
        *(["1", *row] for row in WIDE_ROWS[1:]),
    ],
    "empty_corner_transposed": transpose_rows([["", *WIDE_ROWS[0][1:]], *WIDE_ROWS[1:]]),
}


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".ods"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_detection(tmp_path, layout, suffix):
    path = write_table(LAYOUTS[layout], tmp_path / f"words{suffix}")
    assert list_wordlist_entries(load_wordlist(path)) == EXPECTED_ENTRIES


def test_single_language_uses_file_name(tmp_path):
    path = write_table([row[1:] for row in LONG_ROWS[:4]], tmp_path / "Abui.xlsx")
    assert list_wordlist_entries(load_wordlist(path)) == EXPECTED_ENTRIES[:3]


def test_unknown_header_requires_column_assignment(tmp_path):
    path = write_table([["Village", "Concept", "IPA"], *LONG_ROWS[1:]], tmp_path / "words.tsv")
    with pytest.raises(UserError, match="for the language. Its columns are Village, Concept, IPA"):
        load_wordlist(path)
    wordlist = load_wordlist(path, columns=["language=village"])
    assert list_wordlist_entries(wordlist) == EXPECTED_ENTRIES
    with pytest.raises(UserError, match="no column 'Entry'"):
        load_wordlist(path, columns=["language=Village", "form=Entry"])


def test_varieties_with_shared_language_id(tmp_path):
    rows = [["Language", "Concept", "IPA", "Language_ID"]]
    rows += [[*row, "abcd1234"] for row in LONG_ROWS[1:]]
    assert len(load_wordlist(write_table(rows, tmp_path / "words.tsv")).languages) == 2


def load_rows(rows, tmp_path, **options):
    return load_wordlist(write_table(rows, tmp_path / "words.tsv"), **options)


@pytest.mark.parametrize(
    "corner, columns", [("Language", []), ("", []), ("Site", ["language=Site"])]
)
def test_english_row_is_no_header(tmp_path, corner, columns):
    rows = transpose_rows([[corner, "English", *FIELD_ROWS[0][2:]], *FIELD_ROWS[1:]])
    wordlist = load_rows(rows, tmp_path, columns=columns)
    assert [language.id for language in wordlist.languages] == ["English", "Kui", "Sawila", "Teiwa"]
    assert len(wordlist.forms) == len(FIELD_ENTRIES)


@pytest.mark.parametrize(
    "rows, option",
    [
        ([["Language", *FIELD_ROWS[0][1:]], *FIELD_ROWS[1:]], "concept=Language"),
        (transpose_rows(FIELD_ROWS), "language=Gloss"),
        (transpose_rows([["English", *FIELD_ROWS[0][1:]], *FIELD_ROWS[1:]]), "language=English"),
    ],
)
def test_contradicted_corner_requires_assignment(tmp_path, rows, option):
    with pytest.raises(UserError, match=f"--column '{option}' if so"):
        load_rows(rows, tmp_path)
    assert list_wordlist_entries(load_rows(rows, tmp_path, columns=[option])) == FIELD_ENTRIES


def test_empty_corner_with_unknown_glosses(tmp_path):
    rows = transpose_rows(FIELD_ROWS)
    rows[0] = ["", *(f"{gloss}-sg" for gloss in GLOSSES)]
    with pytest.raises(UserError, match="Language or Concept in the top left cell.*language=1"):
        load_rows(rows, tmp_path)
    assert load_rows(rows, tmp_path, columns=["language=1"]).shape == (4, 12)
    assert load_rows(rows, tmp_path, columns=["concept=1"]).shape == (12, 4)


@pytest.mark.parametrize("suffix", ["", "-sg"])
def test_swapped_word_and_gloss_columns(tmp_path, suffix):
    rows = [["Language", "Word", "Gloss"]]
    rows += [[language, gloss + suffix, word] for language, gloss, word in FIELD_LONG_ROWS]
    with pytest.raises(UserError, match="--column 'concept=Word' --column 'form=Gloss'"):
        load_rows(rows, tmp_path)
    assert load_rows(rows, tmp_path, columns=["concept=Word", "form=Gloss"]).shape == (4, 12)


def test_id_column_with_concept_numbers(tmp_path):
    rows = [["ID", "Language", "English", "Form"]]
    rows += [[GLOSSES.index(row[1]), *row] for row in FIELD_LONG_ROWS]
    assert list_wordlist_entries(load_rows(rows, tmp_path)) == FIELD_ENTRIES


def test_duplicate_id_error_names_option(tmp_path):
    rows = [["ID", "Language", "Gloss", "Form"]]
    rows += [[max(index, 1), *row] for index, row in enumerate(FIELD_LONG_ROWS)]
    with pytest.raises(UserError, match="occurs twice.*--column ignore=ID"):
        load_rows(rows, tmp_path)
    assert list_wordlist_entries(load_rows(rows, tmp_path, columns=["ignore=ID"])) == FIELD_ENTRIES


def test_gloss_rows_in_long_table_are_no_language(tmp_path):
    rows = [LONG_ROWS[0], *FIELD_LONG_ROWS, *(["English", gloss, gloss] for gloss in GLOSSES)]
    assert list_wordlist_entries(load_rows(rows, tmp_path)) == FIELD_ENTRIES
    assert load_rows(rows, tmp_path, columns=["keep=English"]).shape == (5, 12)


def test_constant_columns_become_language_attributes(tmp_path):
    rows = [[*LONG_ROWS[0], "Clade", "Remark"]]
    rows += [[*row, row[0][0], row[2]] for row in FIELD_LONG_ROWS]
    assert load_rows(rows, tmp_path).languages[1].attributes == (("Clade", "K"),)


def test_summary_describes_layout(tmp_path, run_cli):
    path = write_table(FIELD_ROWS, tmp_path / "words.tsv")
    options = ["--assume-ipa", "--min-concepts", 5, "--recipe", "ldn", "--output", tmp_path / "run"]
    assert (
        "Read words.tsv as one column for each language. Languages: Abui, Kui, Teiwa and 1 more. "
        "Concepts: hand, foot, eye and 9 more."
    ) in run_cli("train", path, *options).stdout
