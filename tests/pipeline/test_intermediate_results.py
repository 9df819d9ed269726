"""Results that a small run stores only to spare later commands their computation."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from simulation import write_tsv

from cldfbench_dualcwe import cognates, load_run, train, tree
from cldfbench_dualcwe.methods.dualcwe import DualCWE
from cldfbench_dualcwe.pipeline.evidence import compute_sound_laws
from cldfbench_dualcwe.pipeline.loan_detection import find_loans
from cldfbench_dualcwe.pipeline.search_inputs import SearchInputs
from cldfbench_dualcwe.pipeline.updates import preview_update


@pytest.fixture(scope="module")
def compound_run(simulation, tmp_path_factory):
    """One family, in which every third concept has a suffix."""
    directory = tmp_path_factory.mktemp("compounds")
    rows = [
        row._replace(segments=f"{row.segments} + k a") if row.concept % 3 == 0 else row
        for row in simulation.rows
        if row.language[0] == "A" and row.concept < 60
    ]
    cognates(train(write_tsv(rows, directory / "words.tsv"), directory / "run"))
    return load_run(directory / "run")


def embed_morphemes(run):
    return SearchInputs(run, "cpu").embed_morphemes().embedded_words.vectors


def test_stored_morpheme_vectors_replace_encoder(compound_run, monkeypatch):
    expected = embed_morphemes(replace(compound_run, morpheme_vectors=None))
    monkeypatch.setattr(DualCWE, "embed_words", None)
    assert np.array_equal(embed_morphemes(compound_run), expected)


def test_morpheme_vectors_of_another_encoder_are_ignored(compound_run):
    stored, method = compound_run.morpheme_vectors, compound_run.method
    run = replace(compound_run, method=replace(method, vectors=-method.vectors))
    stale_run = replace(run, morpheme_vectors=replace(stored, vectors=-stored.vectors))
    expected = embed_morphemes(replace(run, morpheme_vectors=None))
    assert np.array_equal(embed_morphemes(stale_run), expected)


def test_sound_laws_are_recomputed_only_for_another_loan_mask(compound_run):
    loans = find_loans(compound_run, SearchInputs(compound_run, "cpu"))[0]
    without_loans = replace(loans, is_loan=np.zeros_like(loans.is_loan))
    assert preview_update(compound_run, loans=without_loans).sound_laws is compound_run.sound_laws
    is_loan = compound_run.wordlist.forms.concept % 2 == 0
    updated = preview_update(compound_run, loans=replace(loans, is_loan=is_loan))
    assert updated.sound_laws == compute_sound_laws(updated) != compound_run.sound_laws


def test_sound_laws_follow_root(compound_run, tmp_path):
    directory = shutil.copytree(compound_run.path, tmp_path / "run")
    tree(directory, "A1", formats=[])
    rerooted = load_run(directory)
    assert rerooted.sound_laws == compute_sound_laws(rerooted) != compound_run.sound_laws
