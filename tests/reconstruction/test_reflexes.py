"""Reflex prediction on a family whose sound laws are known."""

import random
import re

import numpy as np
import pytest
from simulation import CONSONANTS, VOWELS, generate_word

from cldfbench_dualcwe.alignment.tokens import GAP
from cldfbench_dualcwe.config.reflexes import IRREGULARITY_PARAMETERS, REFLEX_PARAMETERS
from cldfbench_dualcwe.reconstruction.reflexes.inventory import WORD_EDGE, build_inventory
from cldfbench_dualcwe.reconstruction.reflexes.irregularity import (
    measure_deviation,
    predict_held_out_words,
)
from cldfbench_dualcwe.reconstruction.reflexes.network import load_pretrained_weights
from cldfbench_dualcwe.reconstruction.reflexes.predictor import ReflexPredictor
from cldfbench_dualcwe.reconstruction.reflexes.sites import (
    MISSING,
    align_sites,
    assign_reflexes,
    learn_log_odds,
)
from cldfbench_dualcwe.wordlist.clts import load_transcription_system
from cldfbench_dualcwe.wordlist.transcription import Transcriber

# Language 0 is the target. Its laws need the context, an insertion, and two sources at once.
SOUND_LAWS = [
    [("k(?= [ie])", "tʃ"), (" u$", ""), ("^r", "e r"), ("p", "f")],
    [("b", "p"), ("e", "i")],
    [("p", "h"), ("o", "u")],
    [("l", "r"), ("^h ", ""), ("b", "p")],
]
INVENTORY = build_inventory(
    [*CONSONANTS, *VOWELS, "tʃ", "f"],
    Transcriber(load_transcription_system(None)),
    REFLEX_PARAMETERS,
)


def derive_word(word, laws):
    for pattern, replacement in laws:
        word = re.sub(pattern, replacement, word)
    return INVENTORY.encode_word(word.split())


def simulate_sets(count, seed):
    rng = random.Random(seed)
    ancestors = [" ".join(generate_word(rng, rng.choice([2, 3]))) for _ in range(count)]
    return [
        {language: derive_word(word, laws) for language, laws in enumerate(SOUND_LAWS)}
        for word in ancestors
    ]


def fit_predictor(cognate_sets):
    return ReflexPredictor(
        cognate_sets,
        0,
        language_count=len(SOUND_LAWS),
        inventory=INVENTORY,
        log_odds=learn_log_odds(cognate_sets, len(SOUND_LAWS), INVENTORY),
        parameters=REFLEX_PARAMETERS,
    )


def predict_words(predictor, cognate_sets):
    return predictor.predict_words(cognate_sets, INVENTORY, load_pretrained_weights())


def find_irregular_sets(cognate_sets):
    distributions = predict_held_out_words(
        cognate_sets,
        range(len(cognate_sets)),
        fit_predictor,
        load_pretrained_weights(),
        IRREGULARITY_PARAMETERS,
    )
    return {
        index
        for index, distribution in distributions.items()
        if measure_deviation(
            cognate_sets[index][0], distribution, IRREGULARITY_PARAMETERS
        ).is_irregular
    }


def shuffle_target_words(cognate_sets):
    words = [members[0] for members in cognate_sets]
    return [members | {0: word} for members, word in zip(cognate_sets, words[1:] + words[:1])]


@pytest.fixture(scope="module")
def predictor():
    return fit_predictor(simulate_sets(200, seed=1))


def test_regular_reflexes_are_predicted(predictor):
    cognate_sets = simulate_sets(60, seed=2)
    predictions = [item.best_word for item in predict_words(predictor, cognate_sets)]
    assert sum(word == members[0] for word, members in zip(predictions, cognate_sets)) >= 57


@pytest.mark.parametrize(
    ("ancestor", "expected"),
    [
        ("m a k i", "m a tʃ i"),
        ("m a k a", "m a k a"),
        ("s a n u", "s a n"),
        ("r a m a", "e r a m a"),
        ("p a b a", "f a b a"),
    ],
)
def test_conditioned_laws_are_applied(predictor, ancestor, expected):
    sources = {language: derive_word(ancestor, SOUND_LAWS[language]) for language in (1, 2, 3)}
    assert INVENTORY.format_word(predict_words(predictor, [sources])[0].best_word) == expected


def test_merger_in_only_source_gives_both_alternatives(predictor):
    (distribution,) = predict_words(predictor, [{1: derive_word("m a p a", [])}])
    words, probabilities = zip(*distribution.probabilities.items())
    assert set(map(INVENTORY.format_word, words[:2])) == {"m a f a", "m a b a"}
    assert probabilities[1] > 0.15
    assert 0.8 < sum(probabilities) <= 1


def test_prediction_ignores_batch_and_target_word(predictor):
    cognate_sets = simulate_sets(8, seed=3)
    batch = predict_words(predictor, cognate_sets)
    for members, expected in zip(shuffle_target_words(cognate_sets), batch):
        (actual,) = predict_words(predictor, [members])
        assert actual.best_word == expected.best_word
        assert actual.probabilities[actual.best_word] == pytest.approx(
            expected.probabilities[actual.best_word], abs=1e-4
        )


def test_only_replaced_words_are_irregular():
    cognate_sets = simulate_sets(80, seed=4)
    assert not find_irregular_sets(cognate_sets)
    for index, members in zip((5, 30, 61), simulate_sets(3, seed=5)):
        cognate_sets[index][0] = members[0]
    assert find_irregular_sets(cognate_sets) == {5, 30, 61}


def test_added_morpheme_is_not_irregular(predictor):
    (distribution,) = predict_words(predictor, [dict.fromkeys((1, 2, 3), derive_word("m a", []))])
    compound, simplex = (
        measure_deviation(derive_word(word, []), distribution, IRREGULARITY_PARAMETERS)
        for word in ("s u t i + m a", "s u t i m a")
    )
    assert simplex.is_irregular
    assert compound.distance == pytest.approx(5 / 7)
    assert not compound.is_irregular


def test_prediction_confidence_for_unrelated_words():
    cognate_sets = shuffle_target_words(simulate_sets(120, seed=6))
    distributions = predict_words(fit_predictor(cognate_sets[:80]), cognate_sets[80:])
    assert max(max(item.probabilities.values()) for item in distributions) < 0.1
    assert len(find_irregular_sets(cognate_sets[:80])) <= 4


def test_sites_and_reflexes_preserve_all_words():
    rng = random.Random(7)
    segments = range(WORD_EDGE + 1, len(INVENTORY))
    cognate_sets = [
        {
            language: tuple(rng.choices(segments, k=rng.randint(1, 7)))
            for language in rng.sample(range(4), rng.randint(1, 4))
        }
        for _ in range(100)
    ]
    target_words = [tuple(rng.choices(segments, k=rng.randint(1, 9))) for _ in cognate_sets]
    log_odds = learn_log_odds(cognate_sets, 4, INVENTORY)
    sites = align_sites(cognate_sets, 4, INVENTORY, log_odds)
    reflexes = assign_reflexes(
        sites,
        target_words,
        language_weights=np.ones(4, np.float32),
        inventory=INVENTORY,
        log_odds=log_odds,
        parameters=REFLEX_PARAMETERS,
    )
    is_segment = np.arange(len(INVENTORY)) != GAP
    following = sites.find_neighbors(is_segment, 1)
    previous = sites.find_neighbors(is_segment, -1)
    for members, target_word, start, width in zip(
        cognate_sets, target_words, sites.starts, sites.widths
    ):
        rows = slice(start, start + width)
        assert sum(reflexes[rows], ()) == target_word
        for language, column in enumerate(sites.segments[rows].T):
            if language not in members:
                assert set(column) == {MISSING}
                continue
            word = [WORD_EDGE, *members[language], WORD_EDGE]
            assert column[column != GAP].tolist() == word
            assert following[rows, language][column != GAP].tolist() == [*word[1:], WORD_EDGE]
            assert previous[rows, language][column != GAP].tolist() == [WORD_EDGE, *word[:-1]]
