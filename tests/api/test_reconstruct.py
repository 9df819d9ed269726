"""The command `reconstruct`, and the files that it adds to a run."""

import json
import shutil

import pycldf
import pytest
from simulation.sound_laws import simulate_sound_laws
from support.consistency import assert_matches_fresh_export
from support.editing import Copy
from support.files import read_rows

from cldfbench_dualcwe import (
    UserError,
    borrowings,
    cognates,
    explain,
    load_run,
    reconstruct,
    to_lingpy,
    train,
    tree,
)
from cldfbench_dualcwe.pipeline.updates import update_run
from cldfbench_dualcwe.util.lingpy_logging import import_lingpy, suppress_logging

PIPELINE = "cldfbench_dualcwe.pipeline"
FAMILY = simulate_sound_laws(language_count=6, concept_count=120, seed=3)
CLADE = sorted(f"L{language}" for language in FAMILY.get_languages(FAMILY.language_count))


def train_with_true_sets(family, directory):
    run = train(family.write_wordlist(directory / "words.tsv"), directory / "run")
    cognates(run, expert=True)
    return run.path


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    path = train_with_true_sets(FAMILY, tmp_path_factory.mktemp("laws"))
    return path, reconstruct(path)


@pytest.fixture
def directory(project, tmp_path):
    return shutil.copytree(project[0], tmp_path / "run")


def test_json_has_documented_keys(project, run_cli):
    result = json.loads(run_cli("reconstruct", project[0], "--json").stdout)
    assert {"form_ids", "segments", "probability"} <= set(result["protoforms"][0])
    change_keys = {"languages", "source", "target", "context", "count", "direction_probability"}
    assert change_keys <= set(result["sound_changes"][0])
    assert len(result["protoforms"]) == len(project[1].protoforms)


def test_to_lingpy_omits_proto_languages(project):
    assert sorted(to_lingpy(project[0]).cols) == sorted(load_run(project[0]).language_ids)


def test_summary_and_derivation(project, run_cli):
    path, result = project
    assert result.sound_changes[0].rule in run_cli("reconstruct", path, "--all").stdout
    irregular = result.irregular_words[0]
    assert f"not {irregular.attested}" in run_cli("reconstruct", path, "--irregular").stdout
    output = run_cli("reconstruct", path, "--derive", irregular.form_id).stdout
    assert f"attested: {irregular.attested}  (irregular)" in output


def test_derivations_agree_with_irregular_words(project):
    path, result = project
    derivations = reconstruct(path, derive=[f"concept{k}" for k in range(40)]).derivations
    expected_by_id = {word.form_id: word.expected for word in result.irregular_words}
    assert sum(bool(item.steps) for item in derivations) > 50
    for item in derivations:
        assert item.is_regular == (item.form_id not in expected_by_id)
        assert item.expected == expected_by_id.get(item.form_id, item.attested)


def test_tables_are_valid_cldf(project):
    path, result = project
    dataset = pycldf.Dataset.from_metadata(path / "cldf" / "cldf-metadata.json")
    assert dataset.validate()
    assert [row["Form_IDs"] for row in dataset["protoforms.csv"]] == [
        form.form_ids for form in result.protoforms
    ]
    assert [row["Rule"] for row in dataset["sound-changes.csv"]] == [
        change.rule for change in result.sound_changes
    ]
    assert f"{len(result.protoforms)} proto-forms" in (path / "methods.md").read_text("utf-8")


def test_lingpy_reads_proto_language(project):
    path, result = project
    with suppress_logging():
        alignments = import_lingpy().Alignments(
            str(path / "lingpy" / "wordlist.tsv"), ref="cogid", transcription="form"
        )
    assert "Proto" in alignments.cols
    rows = read_rows(path / "lingpy" / "wordlist.tsv", "\t")
    proto_rows = [row for row in rows if row["DOCULECT"] == "Proto"]
    assert [row["TOKENS"] for row in proto_rows] == [form.segments for form in result.protoforms]
    widths = {(row["COGID"], len(row["ALIGNMENT"].split())) for row in rows}
    assert len(widths) == len({row["COGID"] for row in rows})


def test_corrected_protoform_lasts(directory, tmp_path):
    copy = Copy(read_rows(directory / "lingpy" / "wordlist.tsv", "\t"))
    row = copy.rows[-1]
    row["TOKENS"] = expected = f"ʕ {row['TOKENS']} h"
    cognates(directory, corrections=copy.write(tmp_path / "edited.tsv"))

    def list_given_forms(**options):
        protoforms = reconstruct(directory, **options).protoforms
        return [(str(form.cognate_set), form.segments) for form in protoforms if form.is_given]

    assert list_given_forms() == [(row["COGID"], expected)]
    assert list_given_forms(clade=CLADE) == []  # that is another proto-language
    cognates(directory, expert=True)
    assert list_given_forms() == [(row["COGID"], expected)]


def test_explain_matches_reconstructed_laws(directory, project):
    changes = [change for change in project[1].sound_changes if len(change.languages) == 1]
    [language] = changes[0].languages
    expected = {c.rule.removeprefix("*") for c in changes if c.languages == [language]}
    assert {item.name for item in explain(directory, language).for_} == expected


def test_explain_finds_local_laws_in_large_run(directory, monkeypatch):
    def list_changes(explanation):
        return [item.name for item in explanation.for_ if item.kind == "sound change"]

    expected = list_changes(explain(directory, CLADE))
    monkeypatch.setattr(f"{PIPELINE}.evidence.MAX_FORMS_WITH_AUTOMATIC_SOUND_LAWS", 0)
    monkeypatch.setattr(f"{PIPELINE}.missing_results.MAX_FORMS_WITH_STORED_LAWS", 0)
    cognates(directory, align=False)  # drops the reconstruction
    update_run(load_run(directory), branch_evidence=None)
    cognates(directory)
    assert expected
    assert list_changes(explain(directory, CLADE)) == expected
    assert {row["Kind"] for row in read_rows(directory / "cldf" / "evidence.csv")} == {"word"}

    reconstruct(directory, clade=CLADE)  # must not trigger the laws of all families
    assert not load_run(directory).branch_evidence.has_sound_laws.item()
    monkeypatch.setattr(f"{PIPELINE}.explanation.MAX_FAMILY_FORMS", 10)
    explanation = explain(directory, CLADE)
    assert not list_changes(explanation)
    assert "over 10 forms" in explanation.notes[-1]


@pytest.mark.parametrize("limit", ["MAX_FORMS", "MAX_FAMILY_FORMS"])
def test_size_limit_precedes_cognate_detection(run_copy, monkeypatch, limit):
    monkeypatch.setattr(f"{PIPELINE}.reconstruction.{limit}", 10)
    with pytest.raises(UserError, match="over 10 forms, which is the limit"):
        reconstruct(run_copy)
    assert load_run(run_copy).cognates is None


def test_explain_stores_results_of_separate_commands(run_copy, tmp_path):
    separate = shutil.copytree(run_copy, tmp_path / "separate")
    cognates(separate)
    borrowings(separate)
    explain(run_copy)
    assert load_run(run_copy).artifact_versions == load_run(separate).artifact_versions


def test_reconstruction_refresh_after_update(directory):
    before = load_run(directory).reconstruction
    tree(directory, CLADE[0], formats=[])
    assert load_run(directory).reconstruction.families[0].parents != before.families[0].parents
    assert_matches_fresh_export(directory)
    cognates(directory, align=False)
    assert not (directory / "cldf" / "protoforms.csv").exists()
    with pytest.raises(UserError, match="no alignments"):
        reconstruct(directory)


def test_clade_uses_outgroup(directory):
    result = reconstruct(directory, clade=CLADE)
    assert result.proto_languages[0].languages == CLADE
    assert all(set(change.languages) < set(CLADE) for change in result.sound_changes)
    # A word of one member has a proto-form if a language outside has a cognate.
    assert any(len(form.form_ids) == 1 for form in result.protoforms)
    assert len(read_rows(directory / "cldf" / "protoforms.csv")) == len(result.protoforms)


def test_ancestor_words_are_given(directory):
    result = reconstruct(directory, ancestor="L0")
    expected = {segments for language, _, _, segments in FAMILY.words if language == 0}
    given = {form.segments for form in result.protoforms if form.is_given}
    assert len(given) > 80
    assert given <= expected
    assert "L0" not in result.proto_languages[0].languages
    assert "ancestor of all 5" in result.notes[-1]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"clade": "L0"}, "two languages"),
        ({"clade": "L0,L1", "ancestor": "L0"}, "two languages"),
        ({"clade": "L0,Klingon"}, "Klingon"),
        ({"ancestor": "Klingon"}, "Klingon"),
        ({"derive": "qapla"}, "qapla"),
    ],
)
def test_rejects_invalid_option(project, options, message):
    with pytest.raises(UserError, match=message):
        reconstruct(project[0], **options)


def test_shuffled_words_give_no_law(tmp_path):
    result = reconstruct(train_with_true_sets(FAMILY.shuffle_words(), tmp_path))
    assert result.protoforms
    assert not result.sound_changes


def test_unrelated_families_are_separate(run_copy):
    result = reconstruct(run_copy)
    families = [{language[0] for language in item.languages} for item in result.proto_languages]
    assert sorted(map(sorted, families)) == [["A"], ["B"], ["C"]]


def test_polynesian_laws_from_automatic_cognates(data_directory, tmp_path):
    run = train(data_directory / "datasets" / "walworthpolynesian", tmp_path / "run")
    changes = reconstruct(run).sound_changes

    def list_arrows(language):
        return {(c.source, c.target) for c in changes if language in c.languages and ">" in c.rule}

    assert {("t", "k"), ("k", "ʔ")} <= list_arrows("Hawaiian")
    assert ("k", "ʔ") in list_arrows("Tahitian")
    assert not {("ʔ", "k"), ("k", "t"), ("h", "f")} & {(c.source, c.target) for c in changes}
