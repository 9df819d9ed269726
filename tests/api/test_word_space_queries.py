"""Embedding words and searching a run's forms with `WordSpace`."""

import numpy as np
import pytest

from cldfbench_dualcwe import UserError, WordSpace


@pytest.fixture(scope="module")
def word_space(run):
    return WordSpace(run.path)


def test_embed_returns_unit_vectors_reflecting_similarity(word_space):
    vectors = word_space.embed(["h a n t", ["h", "a", "n", "d"], "k u l i m o"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > 0.7
    assert vectors[0] @ vectors[2] < 0.3


def test_nearest_words_within_concept(run, word_space):
    word = run.wordlist.forms.segments[5]
    neighbours = word_space.nearest_words(word, concept="gloss 5")
    assert neighbours[0].segments == word
    assert {neighbour.concept for neighbour in neighbours} == {"gloss 5"}


@pytest.mark.parametrize(
    "words, message", [(["h % t"], "Unknown sounds: %"), (["+"], "1 to 100"), ("a", "list")]
)
def test_embed_rejects_invalid_words(word_space, words, message):
    with pytest.raises(UserError, match=message):
        word_space.embed(words)
