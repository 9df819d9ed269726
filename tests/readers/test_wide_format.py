"""Rows and columns that hold no words are left out, in both orientations of a wide table."""

import pytest
from support.files import list_wordlist_entries
from support.wordlists import (
    FIELD_ENTRIES,
    FIELD_ROWS,
    GLOSSES,
    load_wordlist,
    transpose_rows,
    write_table,
)

HEADER, *ROWS = FIELD_ROWS
SPANISH = [
    *("mano", "pie", "ojo", "oreja", "nariz", "diente"),
    *("lengua", "agua", "fuego", "piedra", "sol", "luna"),
]


@pytest.fixture(params=["concept_rows", "language_rows"])
def load_rows(request, tmp_path):
    """Load a table that is given with one row per concept, in each orientation."""

    def load_oriented_rows(rows, **options):
        if request.param == "language_rows":
            rows = transpose_rows([["Language", *rows[0][1:]], *rows[1:]])
        return load_wordlist(write_table(rows, tmp_path / "words.tsv"), **options)

    return load_oriented_rows


def append_column(name, cells):
    return [[*row, cell] for row, cell in zip(FIELD_ROWS, [name, *cells], strict=True)]


def list_omitted_lines(wordlist):
    return [item.item for item in wordlist.omissions if item.kind in ("row", "column")]


@pytest.mark.parametrize(
    "label, cells",
    [
        ("*{}", ["a", "a", "b", "*"]),
        ("{}", ["A", "B", "B, C", "A?"]),
        ("", ["1", "1", "2", ""]),
        ("cognacy", ["1", "1", "2", "NA"]),
        ("{} set", ["a", "a", "b", "c"]),
        ("{} (gloss)", ["arm", "arm", "leg", "leg"]),
        ("{}", ["'arm'", "arm", "leg", "leg"]),
    ],
)
def test_annotation_after_each_concept_is_omitted(load_rows, label, cells):
    rows = [HEADER, *(line for row in ROWS for line in (row, [label.format(row[0]), *cells]))]
    wordlist = load_rows(rows)
    assert list_wordlist_entries(wordlist) == FIELD_ENTRIES
    assert list_omitted_lines(wordlist)


def test_one_letter_words_and_alias_concepts(load_rows):
    extra_rows = [["I", "a", "a", "e", "a"], ["word", "sa", "sa", "se", "so"]]
    extra_rows += [[name, "lu", "lo", "li", "la"] for name in ("language", "meaning", "village")]
    wordlist = load_rows([*FIELD_ROWS, *extra_rows])
    assert wordlist.shape == (4, len(ROWS) + 5)
    assert not wordlist.omissions


@pytest.mark.parametrize(
    "name, cells",
    [
        ("Spanish", SPANISH),
        ("Español", [*SPANISH[:7], *(f"el {word} grande" for word in SPANISH[7:])]),
        ("English", GLOSSES),
        ("Translation", [f"the {gloss}" for gloss in GLOSSES]),
        ("Abui sets", list("abcdefghijkl")),
        ("Type", ["noun"] * 12),
    ],
)
def test_glosses_and_codes_are_no_language(load_rows, name, cells):
    wordlist = load_rows(append_column(name, cells))
    assert list_wordlist_entries(wordlist) == FIELD_ENTRIES
    assert list_omitted_lines(wordlist) == [name]


def test_keep_and_ignore_override_classification(load_rows):
    wordlist = load_rows(append_column("Spanish", SPANISH), columns=["keep=spanish", "ignore=Kui"])
    names = [language.name for language in wordlist.languages]
    assert names == ["Abui", "Sawila", "Spanish", "Teiwa"]


@pytest.mark.parametrize("filler", ["", "NA", "no entry", "0", "?", "nd", "x"])
def test_sparse_language_is_kept(load_rows, filler):
    rows = append_column("Wersing (field notes)", ["ta1", "mo2", "pe3", *[filler] * 9])
    rows += [[f"thing {letter}", *[f"{letter}ata"] * 4, filler] for letter in "bdgklmnps"]
    entries = list_wordlist_entries(load_rows(rows))
    assert [gloss for name, gloss, _ in entries if "Wersing" in name] == ["eye", "foot", "hand"]


def test_language_metadata_becomes_attributes(load_rows):
    metadata = [
        ["Glottocode", "abui1241", "kuii1253", "teiw1235", "sawi1256"],
        ["Family", *["Alor-Pantar"] * 4],
        ["Village", "Takalelang", "Moru", "Madar", "Lalamana"],
    ]
    wordlist = load_rows([HEADER, *metadata, *ROWS])
    assert list_wordlist_entries(wordlist) == FIELD_ENTRIES
    language = wordlist.languages[0]
    assert (language.glottocode, language.family) == ("abui1241", "Alor-Pantar")
    assert language.attributes == (("Village", "Takalelang"),)


def test_stacked_blocks_with_new_concepts(tmp_path):
    blocks = [[["Language", *HEADER[1:]], *rows] for rows in (ROWS[:4], ROWS[4:8], ROWS[8:])]
    rows = [row for block in blocks for row in transpose_rows(block)]
    wordlist = load_wordlist(write_table(rows, tmp_path / "words.tsv"))
    assert list_wordlist_entries(wordlist) == FIELD_ENTRIES


@pytest.mark.parametrize("order", [(0, 3, 1, 2, 4), (0, 4, 3, 2, 1)])
def test_stacked_blocks_with_reordered_languages(tmp_path, order):
    second_block = [[row[index] for index in order] for row in [HEADER, *ROWS[6:]]]
    wordlist = load_wordlist(write_table([HEADER, *ROWS[:6], *second_block], tmp_path / "w.tsv"))
    assert list_wordlist_entries(wordlist) == FIELD_ENTRIES


@pytest.mark.parametrize("corners", [("Gloss", ""), ("", "Gloss"), ("Gloss", "Gloss")])
def test_two_line_header(tmp_path, corners):
    rows = [
        [corners[0], *(cell for name in HEADER[1:] for cell in (name, "", ""))],
        [corners[1], *["Spelling", "IPA", "Set"] * 4],
        *([row[0], *(cell for word in row[1:] for cell in ("qq", word, "a"))] for row in ROWS),
    ]
    wordlist = load_wordlist(write_table(rows, tmp_path / "words.tsv"))
    assert list_wordlist_entries(wordlist) == FIELD_ENTRIES
