import random

import numpy as np
import pytest
from simulation import CONSONANTS, VOWELS

from cldfbench_dualcwe.alignment.multiple import align_cognate_sets
from cldfbench_dualcwe.pipeline.tokens import tokenize_forms

TONES = ["⁵⁵", "²¹"]


def classify_token(token):
    if token == "+":
        return "boundary"
    return "tone" if token in TONES else "segment"


@pytest.mark.parametrize("seed", range(5))
def test_alignment_preserves_words_and_separates_kinds(run, seed):
    rng = random.Random(seed)
    tokens = [*CONSONANTS, *VOWELS, *TONES, "%", "o/u", "k.j"]

    def generate_morpheme():
        return " ".join(rng.choices(tokens, k=rng.randint(1, 6)))

    words = [
        " + ".join(generate_morpheme() for _ in range(morpheme_count))
        for morpheme_count in rng.choices([1, 1, 2, 12], k=200)
    ]
    labels = np.array([rng.randint(1, 30) for _ in words])
    aligned = align_cognate_sets(tokenize_forms(run, words), labels)
    rows = [row.split() for row in aligned.format_rows()]
    assert [" ".join(cell for cell in row if cell != "-") for row in rows] == words
    for label in set(labels):
        set_rows = [rows[index] for index in np.flatnonzero(labels == label)]
        for column in zip(*set_rows, strict=True):
            assert len({classify_token(cell) for cell in column if cell != "-"}) == 1


def test_alignment_preserves_fixed_rows(run):
    fixed_rows = ["t a ( n ) -", "t - ( - ) a"]
    aligned = align_cognate_sets(
        tokenize_forms(run, [*fixed_rows, "s t a n"]),
        np.ones(3, int),
        is_fixed=np.array([True, True, False]),
    )
    assert aligned.format_rows() == [*(f"- {row}" for row in fixed_rows), "s t a ( n ) -"]
