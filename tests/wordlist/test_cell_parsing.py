import pytest

from cldfbench_dualcwe.wordlist.cell_parsing import NOTE_CHANGE, parse_word_cell


@pytest.mark.parametrize(
    "cell, expected",
    [
        *((f"kara{separator}tulo", ["kara", "tulo"]) for separator in (", ", ";", "/", " ~ ")),
        ("kara (small, round), tulo [rare]", ["kara", "tulo"]),
        *(
            (cell, ["kara", "tulo"])
            for cell in ("[kara], [tulo]", "<kara>, ⟨tulo⟩", "[[kara, tulo]]")
        ),
        *((cell, ["kara", "tulo"]) for cell in ("kara | tulo", "kara 'small one'; tulo ‘shell’")),
        *((cell, ["kara"]) for cell in ("<kara>", "[kara] <cara>", "kara < *kala", "kara '石'")),
        ("[k/g]ara", ["kara"]),
        *((cell, [cell]) for cell in ("a|muki|", "kai 'umu'")),
        *((cell, ["kara"]) for cell in ("/kara/", "[kara]", "ka(r)a", "kara(pl.)", "kara, n/a")),
        *((cell, []) for cell in ("---", "n/a", "N/A", "NA", "?", "no entry", "–", "#N/A")),
        *((cell, [cell]) for cell in ("na", "nan", "none", "no", "ø", "a")),
    ],
)
def test_parse_word_cell(cell, expected):
    assert parse_word_cell(cell).words == expected


@pytest.mark.parametrize("cell, has_note", [("kara (big)", True), ("<kara>, ka(r)a", False)])
def test_removed_note_is_recorded(cell, has_note):
    assert (NOTE_CHANGE in parse_word_cell(cell).changes) == has_note
