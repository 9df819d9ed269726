"""Proto-forms, sound laws and derivations of simulated families."""

import random
from dataclasses import replace

import numpy as np
import pytest
from simulation.sound_laws import draw_word, simulate_sound_laws
from support.reconstruction import GIVEN, build_family_data, convert_simulation

from cldfbench_dualcwe.reconstruction.family import reconstruct_family

STAR = [4, 4, 4, 4, -1]
WORDS = list(map(draw_word, [random.Random(1)] * 150))


def keep_word(word):
    return word


def reconstruct_star(*changes, words=WORDS, given=()):
    """Reconstruct four languages, each of which applies one of `changes` to `words`."""
    changes = [*changes, *[keep_word] * (4 - len(changes))]
    rows = [
        (language, label, " ".join(change(word)))
        for label, word in enumerate(words)
        for language, change in enumerate(changes)
    ]
    rows += [(GIVEN, label, " ".join(word)) for label, word in enumerate(given)]
    return reconstruct_family(build_family_data(rows, STAR))


def list_rules(family):
    return [law.format_rule() for law in family.laws]


def list_forms(family):
    return ["".join(word.segment_names) for word in family.protoforms]


@pytest.fixture(scope="module")
def simulations():
    families = [simulate_sound_laws(seed=seed) for seed in range(4)]
    return [(family, reconstruct_family(convert_simulation(family))) for family in families]


def test_recovers_conditioned_laws(simulations):
    is_recovered = [
        any(
            law.node == expected.node
            and expected.is_recovered_by(
                law.source,
                law.target,
                lambda left, right, law=law: law.condition.holds_in_context(left, right, right),
            )
            for law in result.laws
        )
        for family, result in simulations
        for expected in family.laws
        if expected.example_count >= 10
    ]
    assert len(is_recovered) > 50
    assert np.mean(is_recovered) >= 0.8


def test_probable_protoforms_are_more_often_right(simulations):
    probabilities, is_right = np.array(
        [
            (word.probability, " ".join(word.segment_names) == family.protoforms[word.label])
            for family, result in simulations
            for word in result.protoforms
            if word.node == len(family.parents) - 1
        ]
    ).T
    is_probable = probabilities > np.median(probabilities)
    assert is_right.mean() > 0.75
    assert is_right[is_probable].mean() > is_right[~is_probable].mean() + 0.1


def test_sporadic_changes_give_no_law():
    family = simulate_sound_laws(laws_per_branch=0, sporadic_rate=0.05)
    assert not reconstruct_family(convert_simulation(family)).laws


def test_languages_unrelated_above_chance_get_no_law(simulations):
    data = convert_simulation(simulations[0][0])
    assert not reconstruct_family(replace(data, cluster_labels=np.arange(8))).laws


def test_chain_shift_has_relative_order():
    family = reconstruct_star(lambda word: word.replace("k", "ʔ").replace("t", "k"))
    later_rules = {
        law.format_rule(): [family.laws[index].format_rule() for index in law.later_laws]
        for law in family.laws
    }
    assert later_rules == {"*k > ʔ": ["*t > k"], "*t > k": []}
    assert list_forms(family) == WORDS
    assert not family.irregular_words


def test_change_precedes_loss_of_its_condition():
    family = reconstruct_star(lambda word: word.replace("ki", "ʃi").replace("i", "ə"))
    [palatalization] = (law for law in family.laws if law.source == "k")
    assert [family.laws[index].source for index in palatalization.later_laws] == ["i"]


def test_natural_change_in_majority_is_not_reversed():
    def palatalize(word):
        return word.replace("ki", "ʃi").replace("ke", "ʃe")

    family = reconstruct_star(palatalize, palatalize, palatalize)
    assert list_rules(family) == ["*k > ʃ / _ e, i"] * 3


def test_even_split_yields_correspondence():
    def merge_liquids(word):
        return word.replace("r", "l")

    words = [word.replace("l", "r") for word in WORDS]
    family = reconstruct_star(merge_liquids, merge_liquids, words=words)
    assert set(list_rules(family)) in ({"r : l"}, {"l : r"})
    notation = "".join(word.format_notation() for word in family.protoforms)
    assert "r|l" in notation or "l|r" in notation


def test_exceptions_and_irregular_words_are_listed():
    exception = next(word for word in WORDS if word.count("p") == 1)
    family = reconstruct_star(lambda word: word if word == exception else word.replace("p", "f"))
    [law] = family.laws
    [irregular] = family.irregular_words
    assert law.exception_labels == (WORDS.index(exception),) == (irregular.label,)
    assert irregular.expected == " ".join(exception.replace("p", "f"))


def test_insertion_is_derived():
    family = reconstruct_star(lambda word: "e" * word.startswith("r") + word)
    assert list_rules(family) == ["∅ > e / # _ r"]
    for word, protoform in zip(WORDS, family.protoforms):
        expected = [(0, (0,), " ".join(f"e{word}"))] if word.startswith("r") else []
        assert list(protoform.stages) == expected


def test_sound_changes_ignore_suffix_loss():
    family = reconstruct_star(lambda word: word[:-2], words=[f"{word}+s" for word in WORDS])
    assert not family.laws
    assert not family.irregular_words
    assert list_forms(family)[0] == f"{WORDS[0]}+s"


def test_condition_stops_at_morpheme_boundary():
    words = [*WORDS, *(f"{word}k+in" for word in WORDS[:30])]
    family = reconstruct_star(lambda word: word.replace("ki", "ʃi"), words=words)
    [law] = family.laws
    assert law.format_rule() == "*k > ʃ / _ i"
    assert not law.exception_labels


def test_bracketed_columns_are_ignored():
    words = [(language, 1, f"( {prefix} ) t a") for language, prefix in enumerate("mms-")]
    words += [(language, 2, "( k u )") for language in range(4)]
    family = reconstruct_family(build_family_data(words, STAR, is_aligned=True))
    assert list_forms(family) == ["ta", "ku"]
    assert family.protoforms[0].alignment == "- - - t a"


def test_given_forms_teach_notation_and_lost_segments():
    words = [word for word in WORDS if word[-1] in "aeiou"]
    expected = [word.replace("w", "β") + "m" * word.endswith("u") for word in words]
    family = reconstruct_star(words=words, given=expected[:80])
    assert [word.is_given for word in family.protoforms] == [k < 80 for k in range(len(words))]
    assert list_forms(family) == expected
    assert {"*β > w", "*m > ∅ / _ #"} == set(list_rules(family))
    assert not family.irregular_words


def test_one_given_form_leaves_others_unchanged():
    family = reconstruct_star(given=["x" + WORDS[0][1:] + "h"])
    assert list_forms(family)[1:] == WORDS[1:]
