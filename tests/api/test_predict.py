import json
import shutil
import unicodedata

import pytest
from simulation import write_tsv

from cldfbench_dualcwe import ReflexModel, UserError, cognates, load_run, predict, train

MISSING_CONCEPTS = (0, 1, 2)
REPLACED_CONCEPT = 3


@pytest.fixture(scope="module")
def rows(simulation):
    """Family A, one unrelated language, and a word of A0 that does not belong in its set."""
    return [
        row._replace(segments="ŋ ũ ŋ ũ ŋ") if row[:2] == ("A0", REPLACED_CONCEPT) else row
        for row in simulation.rows
        if row.concept < 70 and row.language in ("A0", "A1", "A2", "A4", "B0")
    ]


@pytest.fixture(scope="module")
def plain_run(rows, tmp_path_factory):
    directory = tmp_path_factory.mktemp("predict")
    kept = [row for row in rows if row.language != "A0" or row.concept not in MISSING_CONCEPTS]
    return train(write_tsv(kept, directory / "words.tsv"), directory / "plain").path


@pytest.fixture(scope="module")
def expert_run(plain_run):
    path = shutil.copytree(plain_run, plain_run.with_name("expert"))
    cognates(path, expert=True)
    return path


@pytest.fixture(scope="module")
def result(expert_run):
    return predict(expert_run, "A0")


@pytest.fixture(scope="module")
def model(expert_run):
    return ReflexModel(expert_run)


def get_words(rows, concept):
    return {row.language: row.segments for row in rows if row.concept == concept}


def test_missing_words_are_predicted(rows, result):
    expected = {f"gloss {index}": get_words(rows, index)["A0"] for index in MISSING_CONCEPTS}
    missing = [item for item in result.predictions if item.status == "missing"]
    assert {item.concept: item.segments for item in missing} == expected
    assert all(item.probability > 0.5 and not item.attested for item in missing)


def test_unrelated_language_is_no_source(result):
    assert "B0" not in {word.language for item in result.predictions for word in item.sources}


def test_only_replaced_word_is_flagged(rows, result):
    (item,) = (item for item in result.predictions if any(w.is_irregular for w in item.attested))
    assert item.concept == f"gloss {REPLACED_CONCEPT}"
    assert item.attested[0].segments == "ŋ ũ ŋ ũ ŋ"
    assert 0.9 < result.accuracy < 1


def test_language_without_cognates_is_refused(expert_run, model):
    with pytest.raises(UserError, match="B0 shares no cognate set"):
        predict(expert_run, "B0")
    with pytest.raises(UserError, match="B0 shares no cognate set"):
        model.predict_reflex({"A0": "m a"}, "B0")


def test_model_ignores_target_word_and_earlier_calls(rows, model):
    words = get_words(rows, 0)
    del words["B0"]
    expected = model.predict_alternatives(words | {"A0": "", "A4": words["A4"].split()}, "A0")
    assert expected[0].segments == model.predict_reflex(words, "A0") == words["A0"]
    model.predict_reflex({"A1": "ʘ a ?! a"}, "A0")
    assert model.predict_alternatives(words | {"A0": "s u s u"}, "A0") == expected


def test_model_copies_unseen_segment_of_all_sources(model):
    assert model.predict_reflex(dict.fromkeys(["A1", "A2", "A4"], "m i ɬ i"), "A0") == "m i ɬ i"


def test_model_accepts_any_normal_form(model):
    decomposed = unicodedata.normalize("NFD", "m ũ")
    expected = model.predict_alternatives({"A1": "m ũ"}, "A0")
    assert model.predict_alternatives({"A1": decomposed}, "A0") == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({}, "needs the word of a language other than 'A0'"),
        ({"A0": "m a", "A1": " - + "}, "needs the word"),
        ({"Latin": "m a"}, "'Latin' names 0 languages"),
        ({"A1": "a " * 101}, "over 100 segments"),
    ],
)
def test_model_rejects_invalid_words(model, words, message):
    with pytest.raises(UserError, match=message):
        model.predict_reflex(words, "A0")


def test_command_detects_cognates_and_prints_json(plain_run, tmp_path, run_cli):
    path = shutil.copytree(plain_run, tmp_path / "run")
    output = json.loads(run_cli("predict", path, "A0", "--json").stdout)
    assert output["notes"]
    assert load_run(path).cognates
    assert {"segments", "probability", "alternatives"} <= output["predictions"][0].keys()


def test_command_prints_sections(expert_run, result, run_cli):
    output = run_cli("predict", expert_run, "A0", "--all").stdout
    assert "has [ŋ ũ ŋ ũ ŋ]; expected" in output.partition("Far from the prediction")[2]
    assert output.count("(set ") == len(result.predictions)


def test_morphemes_are_predicted_in_run_of_compounds(rows, tmp_path):
    words = {row[:2]: row for row in rows if row.concept != REPLACED_CONCEPT}
    compounds = [
        row._replace(segments=f"{row.segments} + {words[language, concept + 30].segments}")
        for (language, concept), row in words.items()
        if concept < 30 and (language, concept) != ("A0", 0)
    ]
    run = train(write_tsv(compounds, tmp_path / "words.tsv"), tmp_path / "run")
    cognates(run, by_morpheme=True)
    result = predict(run.path, "A0")
    assert result.by_morpheme
    missing = {item.segments for item in result.predictions if item.status == "missing"}
    assert {words["A0", 0].segments, words["A0", 30].segments} <= missing
