"""Commands on input files with defects, unusual names or several sources."""

import csv
import random
import unicodedata

import lingpy
import numpy as np
import pycldf
import pytest
from simulation import write_cldf, write_tsv
from support.paths import GERMANIC
from support.wordlists import shuffle_rows

from cldfbench_dualcwe import Selection, UserError, add, load_run, train
from cldfbench_dualcwe.export.findings import summarize_findings
from cldfbench_dualcwe.wordlist import limits


def select_family(simulation, family):
    return [row for row in simulation.rows if row.language.startswith(family)]


@pytest.mark.parametrize(
    "limit, value",
    [
        ("MAX_LANGUAGES", 23),
        ("MAX_FORMS", 2879),
        ("MAX_LANGUAGES_TIMES_CONCEPTS", 2879),
        ("MAX_TABLE_BYTES", 9999),
    ],
)
def test_train_enforces_limits(run_cli, dataset, simulation, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    input_lists = [[dataset], [write_tsv(simulation.rows, tmp_path / "w.tsv")]]
    if limit != "MAX_TABLE_BYTES":  # each half is within the other limits, but not their union
        first_half = write_tsv(simulation.rows[:1440], tmp_path / "0.tsv")
        second_half = write_tsv(simulation.rows[1440:], tmp_path / "1.tsv")
        input_lists.append([first_half, second_half])
    for inputs in input_lists:
        result = run_cli("train", *inputs, "--output", tmp_path / "run")
        assert result.status == 1
        assert f"has over {value:,} " in result.stderr
        assert result.stderr.count("\n") == 1


def test_train_rejects_disjoint_concepts(run_cli, simulation, tmp_path):
    first_rows = [row for row in select_family(simulation, "A") if row.concept < 60]
    second_rows = [row for row in select_family(simulation, "B") if row.concept >= 60]
    first = write_tsv(first_rows, tmp_path / "a.tsv")
    second = write_tsv(second_rows, tmp_path / "b.tsv")
    result = run_cli("train", first, second, "--output", tmp_path / "run")
    assert result.status == 1
    assert "share no concept, such as those of A0 (a) and of B0 (b)" in result.stderr


def test_train_rejects_unmapped_disjoint_glosses(dataset, tmp_path):
    with pytest.raises(UserError, match="share no concept"):
        train([dataset, GERMANIC], tmp_path / "run", selection=Selection(gloss_language="none"))


def test_add_distinguishes_form_tables_by_directory(simulation, tmp_path):
    first, second = (
        write_cldf(select_family(simulation, family), tmp_path / family) / "cldf/forms.csv"
        for family in "AB"
    )
    run = add(train(first, tmp_path / "one", recipe="ldn"), second, tmp_path / "two")
    assert len(run.language_ids) == 16


def test_add_distinguishes_equal_file_names_by_content(simulation, tmp_path):
    def write_wordlist(directory_name, rows):
        (tmp_path / directory_name).mkdir()
        return write_tsv(rows, tmp_path / directory_name / "wordlist.tsv")

    first_rows = select_family(simulation, "A")
    second_rows = select_family(simulation, "B")
    run = train(write_wordlist("a", first_rows), tmp_path / "one", recipe="ldn")
    run = add(run, write_wordlist("b", second_rows), tmp_path / "two")
    assert len(run.language_ids) == 16
    run = add(run, write_wordlist("b-revised", second_rows[5:]), tmp_path / "three")
    assert len(run.wordlist.forms) == len(first_rows) + len(second_rows) - 5


def test_findings_report_duplicates_and_source_effects(simulation, tmp_path):
    rows = select_family(simulation, "A")
    control_run = train(write_tsv(rows, tmp_path / "a.tsv"), tmp_path / "control")
    control_findings = "\n".join(summarize_findings(control_run))
    assert "Duplicates" not in control_findings
    assert "by source" not in control_findings

    duplicate_rows = [row._replace(language="A9") for row in rows if row.language == "A0"]
    # The second source has other words for half of the concepts.
    replacements = {
        row.concept: row.segments
        for row in simulation.rows
        if row.language == "B0" and row.concept % 2
    }
    second_rows = [
        row._replace(segments=replacements.get(row.concept, row.segments), cognate_set=0)
        for row in rows
    ]
    inputs = [
        write_tsv(rows + duplicate_rows, tmp_path / "a.tsv"),
        write_tsv(second_rows, tmp_path / "b.tsv"),
    ]
    findings = "\n".join(summarize_findings(train(inputs, tmp_path / "run")))
    assert "A0 = A9" in findings
    assert "8 of 8 languages with several sources group by source" in findings


def test_train_row_order_invariance(tmp_path):
    shuffled_path = tmp_path / "w.tsv"
    shuffled_path.write_text(shuffle_rows(GERMANIC.read_text("utf-8")), "utf-8")
    original_run = train(GERMANIC, tmp_path / "original")
    shuffled_run = train(shuffled_path, tmp_path / "shuffled")
    assert np.array_equal(original_run.distances, shuffled_run.distances)


@pytest.mark.parametrize("seed", range(6))
def test_special_characters_round_trip(run_cli, simulation, tmp_path, seed):
    rng = random.Random(seed)
    fragments = [*"ab =+-@,;:()[]{}<>'\"\\/|&$%.éß中\x1b", "😀", "NULL", "e\u0301"]

    def generate_name(number):
        return f"{''.join(rng.choices(fragments, k=rng.randint(1, 5)))}{number}".strip()

    language_names = {f"A{index}": generate_name(index) for index in range(6)}
    concept_names = [generate_name(index) for index in range(30)]
    rows = [
        (language_names[row.language], concept_names[row.concept], row.segments)
        for row in simulation.rows
        if row.language in language_names and row.concept < 30
    ]
    with (tmp_path / "w.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=",;"[seed % 2])
        writer.writerows([("Language", "Concept", "Segments"), *rows])
    run_path = tmp_path / "run"
    result = run_cli("train", tmp_path / "w.csv", "--recipe", "ldn", "--output", run_path)
    assert result.status == 0
    assert "\x1b" not in result.stdout
    assert run_cli("report", run_path).status == 0

    dataset = pycldf.Dataset.from_metadata(run_path / "cldf" / "cldf-metadata.json")
    exported_languages = {row["ID"]: row["Name"] for row in dataset["LanguageTable"]}
    exported_concepts = {row["ID"]: row["Name"] for row in dataset["ParameterTable"]}
    exported_rows = [
        (
            exported_languages[row["Language_ID"]],
            exported_concepts[row["Parameter_ID"]],
            " ".join(row["Segments"]),
        )
        for row in dataset["FormTable"]
    ]
    expected_rows = [tuple(unicodedata.normalize("NFC", cell) for cell in row) for row in rows]
    assert exported_rows == expected_rows
    assert dataset.validate()

    run = load_run(run_path)
    lingpy_path = run_path / "lingpy" / "wordlist.tsv"
    wordlist = lingpy.Wordlist(str(lingpy_path))
    assert sorted(wordlist.rows) == sorted({concept for _, concept, _ in expected_rows})
    assert sorted(wordlist.cols) == sorted(run.language_ids)
    assert sorted(lingpy.Tree(run.newick()).taxa) == sorted(run.language_ids)
    for index, locator in enumerate([run_path, lingpy_path]):
        retrained = train(locator, tmp_path / f"retrained{index}", recipe="ldn")
        assert retrained.language_ids == run.language_ids
        assert np.allclose(retrained.distances, run.distances, atol=1e-6)
