"""One family on a random tree, with conditioned sound changes and without borrowing."""

import itertools
import math
import random
from typing import NamedTuple

from .families import CONSONANTS, VOWELS, Lexeme, WordRow, generate_word

MAX_SOUND_CHANGE_COUNT = 16  # on a path from the root to a tip, at the average rate


class RandomFamily(NamedTuple):
    rows: list[WordRow]
    clades: list[frozenset[str]]  # of the true tree, in postorder


def simulate_random_family(seed: int, *, language_count: int, concept_count: int) -> RandomFamily:
    """Simulate a family without borrowing.

    The seed also determines the family's depth, its rate of sound change, and how much the rates
    of branches and of concepts vary.
    """
    rng = random.Random(seed)
    cognate_set_ids = itertools.count(1)
    depth = rng.uniform(0.3, 1.2)  # replacements per concept from the root to a tip
    change_count = rng.uniform(3, MAX_SOUND_CHANGE_COUNT)
    rate_shape = rng.choice([1, 2, 50])
    branch_rate_deviation = rng.choice([0.2, 0.6])
    concept_rates = [rng.gammavariate(rate_shape, depth / rate_shape) for _ in range(concept_count)]
    simulation = RandomFamily(rows=[], clades=[])

    def generate_lexeme() -> Lexeme:
        segments = generate_word(rng, syllable_count=rng.choice([2, 2, 3]))
        return Lexeme(segments[: len(segments) - rng.randrange(2)], next(cognate_set_ids))

    def evolve_lexicon(lexicon: list[Lexeme], duration: float) -> list[Lexeme]:
        for _ in range(int(duration * change_count + rng.random())):
            lexicon = _apply_random_sound_change(lexicon, rng)
        duration *= rng.lognormvariate(0, branch_rate_deviation)
        return [
            lexeme if rng.random() < math.exp(-rate * duration) else generate_lexeme()
            for lexeme, rate in zip(lexicon, concept_rates)
        ]

    def simulate_clade(lexicon: list[Lexeme], languages: list[str], age: float) -> None:
        if len(languages) == 1:
            simulation.rows.extend(
                WordRow(languages[0], concept, " ".join(lexeme.segments), lexeme.cognate_set)
                for concept, lexeme in enumerate(lexicon)
            )
            return
        split = rng.randrange(1, len(languages))
        for part in (languages[:split], languages[split:]):
            child_age = age * rng.uniform(0.5, 0.9) * (len(part) > 1)
            simulate_clade(evolve_lexicon(lexicon, age - child_age), part, child_age)
        simulation.clades.append(frozenset(languages))

    proto_lexicon = [generate_lexeme() for _ in range(concept_count)]
    simulate_clade(proto_lexicon, [f"A{index}" for index in range(language_count)], age=1)
    return simulation


def _apply_random_sound_change(lexicon: list[Lexeme], rng: random.Random) -> list[Lexeme]:
    """Replace one segment by another of its class, everywhere or only before some segments."""
    source, target = rng.sample(rng.choice([CONSONANTS, CONSONANTS, VOWELS]), 2)
    followers = [*CONSONANTS, *VOWELS, ""]
    context = set(rng.sample(followers, len(followers) // rng.choice([1, 2])))
    return [
        lexeme._replace(
            segments=[
                target if segment == source and follower in context else segment
                for segment, follower in zip(lexeme.segments, [*lexeme.segments[1:], ""])
            ]
        )
        for lexeme in lexicon
    ]
