from dataclasses import astuple

import pytest
from pysem.glosses import Match
from support.files import read_rows
from support.wordlists import WIDE_ROWS, load_wordlist, write_table

from cldfbench_dualcwe import Selection, train

GLOSSES = ["stone", "to fly", "fly", "bark (of a dog)", "1. water", "blorf"]
EXPECTED_IDS = dict.fromkeys(GLOSSES, "") | {"stone": "857", "to fly": "1441", "1. water": "948"}


@pytest.fixture
def wordlist_path(tmp_path):
    rows = [WIDE_ROWS[0], *([gloss, "ka", "ku"] for gloss in GLOSSES)]
    return write_table(rows, tmp_path / "w.tsv")


def test_train_exports_gloss_mappings(wordlist_path, tmp_path):
    selection = Selection(min_concepts=1, assume_ipa=True)
    run = train(wordlist_path, tmp_path / "run", recipe="ldn", selection=selection)
    rows = read_rows(run.path / "glosses.tsv", "\t")
    assert {row["GLOSS"]: row["CONCEPTICON_ID"] for row in rows} == EXPECTED_IDS


def test_gloss_table_overrides_mappings(wordlist_path, tmp_path):
    expected = EXPECTED_IDS | {"fly": "1504", "stone": ""}
    rows = [["GLOSS", "CONCEPTICON_ID"], *expected.items()]
    wordlist = load_wordlist(wordlist_path, glosses=write_table(rows, tmp_path / "glosses.tsv"))
    assert {concept.name: concept.concepticon_id for concept in wordlist.concepts} == expected


def test_gloss_language_none_disables_mapping(wordlist_path):
    wordlist = load_wordlist(wordlist_path, gloss_language="none")
    assert not any(concept.concepticon_id for concept in wordlist.concepts)


def test_gloss_language_detection(tmp_path):
    rows = [WIDE_ROWS[0], ["piedra", "a", "e"], ["agua", "a", "e"]]
    wordlist = load_wordlist(write_table(rows, tmp_path / "es.tsv"))
    assert {concept.concepticon_id for concept in wordlist.concepts} == {"857", "948"}


def test_candidates_do_not_depend_on_set_order(tmp_path, monkeypatch):
    rows = [["Gloss", "IPA"], *([gloss, "ka"] for gloss in ("bark", "fly", "lie", "back", "light"))]
    path = write_table(rows, tmp_path / "Abui.tsv")
    expected = load_wordlist(path).mappings
    for salt in range(3):
        monkeypatch.setattr(
            Match, "__hash__", lambda match, salt=salt: hash((salt, *astuple(match)))
        )
        assert load_wordlist(path).mappings == expected
