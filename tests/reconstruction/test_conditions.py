"""The search for conditions, and their notation."""

import numpy as np
import pytest
from support.reconstruction import tokenize

from cldfbench_dualcwe.config.sound_change import SoundLawParameters
from cldfbench_dualcwe.reconstruction.conditions import ConditionSearch, Neighbors
from cldfbench_dualcwe.reconstruction.inventory import SegmentInventory

SEGMENTS = ["p", "t", "k", "s", "m", "n", "a", "e", "i", "o", "u"]


@pytest.fixture(scope="module")
def inventory():
    return SegmentInventory.from_tokens(tokenize([" ".join(SEGMENTS)]))


def find_context(inventory, rule, seed=0):
    """Search 120 random occurrences, of which `rule(left, right, next_vowel, rng)` changed."""
    rng = np.random.default_rng(seed)
    sides = [rng.choice(pool, 120) for pool in ([*SEGMENTS, "#"], [*SEGMENTS, "#"], [*"aeiou#"])]
    search = ConditionSearch(inventory, SoundLawParameters())
    neighbors = Neighbors(*(np.array(list(map(inventory.names.index, side))) for side in sides))
    fit = search.find_condition(
        search.tabulate_contexts(neighbors, is_vowel=True),
        np.array([rule(*context, rng) for context in zip(*sides)]),
        is_in_use=np.ones(len(inventory), bool),
    )
    return fit and fit.condition.format_context()


@pytest.mark.parametrize(
    "rule, expected",
    [
        (lambda left, right, vowel, rng: right in "ei", "_ e, i"),
        (lambda left, right, vowel, rng: left == "#", "# _"),
        (lambda left, right, vowel, rng: left in "aeiou" and right in "aeiou", "V _ V"),
        (lambda left, right, vowel, rng: left != "s", "except s _"),
        (lambda left, right, vowel, rng: vowel == "i", "_ C₀ i"),
        (lambda left, right, vowel, rng: right in "mn" and rng.random() < 0.9, "_ m, n"),
    ],
)
def test_finds_planted_condition(inventory, rule, expected):
    assert find_context(inventory, rule) == expected


def test_sporadic_change_seldom_gets_condition(inventory):
    contexts = [
        find_context(inventory, lambda left, right, vowel, rng: rng.random() < 0.3, seed)
        for seed in range(40)
    ]
    assert sum(map(bool, contexts)) <= 4


@pytest.mark.parametrize(
    "pair, expected",
    [("r ɾ", True), ("e ɛ", True), ("t t̪", True), ("l r", False), ("s θ", False), ("t k", False)],
)
def test_notational_differences(pair, expected):
    inventory = SegmentInventory.from_tokens(tokenize([pair]))
    first, second = inventory.notation_groups[-2:]
    assert (first == second) == expected
