from dataclasses import replace

import numpy as np
import pytest

from cldfbench_dualcwe.cognacy.cognates import Cognates, Origin
from cldfbench_dualcwe.html_report.word_sections import EXCLUSION_PREFIX, build_words_section


@pytest.mark.parametrize(
    "alignment, expected",
    [
        pytest.param("- á/a t -", "- a t -", id="single-gaps"),
        pytest.param("- - t a", "*- *- t a", id="missing-prefix"),
        pytest.param("t a - - ⁵⁵", "t a *- *- ⁵⁵", id="missing-suffix-before-tone"),
        pytest.param("t - - a", "t - - a", id="medial-gaps"),
        pytest.param("t a + - - k", "t a *+ *- *- k", id="morpheme-boundary"),
        pytest.param("t ( a ) k", "t *( *a *) k", id="brackets"),
        pytest.param("", "", id="unaligned"),
    ],
)
def test_alignments_mark_excluded_cells(run, alignment, expected):
    forms = run.wordlist.forms
    cognates = Cognates(
        label=forms.concept + 1,
        origin=np.full(len(forms), Origin.USER),
        confidence=np.full(len(forms), np.nan),
        morpheme_counts=np.zeros(len(forms), int),
        morpheme_labels=np.zeros(0, int),
        alignment=[alignment] * len(forms),
    )
    section = build_words_section(
        replace(run, cognates=cognates),
        language_rows=np.arange(len(run.language_ids)),
        form_indices=forms.concept.argsort(kind="stable"),
    )
    assert set(section["alignments"]) == {expected.replace("*", EXCLUSION_PREFIX)}
