"""Cognate detection on simulated wordlists."""

import random

import numpy as np
from simulation import generate_word, write_tsv
from support.lingpy_wordlists import read_wordlist_rows

from cldfbench_dualcwe import cognates, load_run, train


def test_detection_ignores_expert_sets(simulation, tmp_path):
    unlabelled_rows = [row._replace(cognate_set=0) for row in simulation.rows]
    labels = []
    for name, rows in [("labelled", simulation.rows), ("unlabelled", unlabelled_rows)]:
        run = train(write_tsv(rows, tmp_path / f"{name}.tsv"), tmp_path / name, recipe="ldn")
        labels.append(cognates(run, align=False).found.label)
    assert np.array_equal(*labels)


def test_partial_cognates_share_morpheme_set(simulation, tmp_path):
    roots = {row.language: row.segments for row in simulation.rows if row.concept == 0}
    rows = [row for row in simulation.rows if row.language.startswith("A") and row.concept != 0]
    rows += [
        ("A0", 0, f"{roots['A0']} + k u l u m u", 0),
        ("A1", 0, roots["A1"], 0),
        ("A2", 0, f"ʃ i p i t i + {roots['A2']} + ⁵⁵", 0),
    ]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    cognates(run)
    suffixed, simplex, prefixed = (
        row["COGIDS"].split() for row in read_wordlist_rows(run.path)[-3:]
    )
    assert suffixed[0] == simplex[0] == prefixed[1]
    assert len({*suffixed, *prefixed}) == 4


def test_compounds_use_morpheme_characters(tmp_path):
    rng = random.Random(3)
    rows = []
    for concept in range(80):
        first_modifier, head, second_modifier = (
            " ".join([*generate_word(rng, 2), rng.choice(["⁵⁵", "²¹"])]) for _ in range(3)
        )
        words = 2 * [f"{first_modifier} + {head}"] + 2 * [f"{second_modifier} + {head}"] + [head]
        rows += [(language, concept, word, 0) for language, word in zip("ABCDE", words)]
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    assert cognates(run).found.is_morpheme_based
    assert 235 <= len(load_run(run.path).build_characters().states) <= 245

    exported_rows = read_wordlist_rows(run.path)
    width_by_label = {}
    for row in exported_rows:
        alignments = row["MORPHEME_ALIGNMENT"].split(" + ")
        for label, alignment in zip(row["COGIDS"].split(), alignments, strict=True):
            width = len(alignment.split())
            assert width_by_label.setdefault(label, width) == width
    first_concept = {row["DOCULECT"]: row["COGIDS"] for row in exported_rows[:5]}
    assert first_concept["E"] == first_concept["A"].split()[1]
    assert not cognates(run, by_morpheme=False).found.is_morpheme_based


def test_tone_correspondences_reject_lookalikes(tmp_path):
    """In the last ten concepts, B has a synonym that differs from the cognate only in tone."""
    rng = random.Random(4)
    tones = ["⁵⁵", "²¹", "³⁵", "⁵¹"]
    rows = []
    for concept in range(120):
        syllable = " ".join(generate_word(rng, 1))
        tone_index = rng.randrange(len(tones))
        rows.append(("A", concept, f"{syllable} {tones[tone_index]}", 0))
        rows.append(("B", concept, f"{syllable} {tones[tone_index - 1]}", 0))
        if concept >= 110:
            rows.append(("B", concept, f"{syllable} {tones[tone_index]}", 0))
    run = train(write_tsv(rows, tmp_path / "words.tsv"), tmp_path / "run")
    labels, regular_labels, lookalike_labels = cognates(run).found.label[-30:].reshape(10, 3).T
    assert (labels == regular_labels).all()
    assert (labels != lookalike_labels).any()
