"""A family that evolves in continuous time, with uneven rates and old languages.

The process shares no code with the clock, and differs from its model: lineages also go extinct,
rates are lognormal, and words change by replacement, regular sound change and sporadic change.
"""

import itertools
import math
import random
from dataclasses import dataclass, field

from .families import CONSONANTS, VOWELS, Lexeme, WordRow, generate_word

# Per 1,000 years, for a lineage and a concept of rate 1.
REPLACEMENT_RATE = 0.16
SOUND_SHIFT_RATE = 2.0
SPORADIC_CHANGE_RATE = 0.1
CONCEPT_RATE_SHAPE = 1.5
MAX_EXTINCTION_FRACTION = 0.5  # the ratio of the death rate to the birth rate
# Each segment changes into one that is adjacent to it in one of these series.
SEGMENT_SERIES = (
    *("p f h", "p b v w", "t s h", "t d ð z r l n m", "k x h", "k tʃ ʃ s", "k g ɣ j", "n ŋ"),
    *("i e ɛ a ɔ o u", "a ə e", "u y i"),
)


@dataclass(frozen=True, kw_only=True)
class DatedSimulation:
    rows: list[WordRow]
    ages: dict[frozenset[str], float]  # of each clade and each language, in years

    def get_mrca_age(self, languages: list[str]) -> float:
        return min(age for clade, age in self.ages.items() if clade.issuperset(languages))


@dataclass
class _Node:
    age: float
    children: list[_Node] = field(default_factory=list)


def simulate_dated_family(
    seed: int,
    *,
    language_count: int,
    root_age: float,
    old_fraction: float = 0.15,
    concept_count: int = 150,
    branch_rate_sd: float = 0.4,
    inherited_rate_sd: float = 0.3,
) -> DatedSimulation:
    """Simulate the languages "L0", "L1" and so on.

    The log rate of a branch is the sum of an independent term with `branch_rate_sd`, and of a
    Brownian motion that has `inherited_rate_sd` at the present.
    """
    rng = random.Random(seed)
    cognate_set_ids = itertools.count(1)
    language_numbers = itertools.count()
    concept_rates = [
        rng.gammavariate(CONCEPT_RATE_SHAPE, 1 / CONCEPT_RATE_SHAPE) for _ in range(concept_count)
    ]
    targets: dict[str, list[str]] = {segment: [] for segment in CONSONANTS + VOWELS}
    for series in SEGMENT_SERIES:
        for first, second in itertools.pairwise(series.split()):
            targets.setdefault(first, []).append(second)
            targets.setdefault(second, []).append(first)
    simulation = DatedSimulation(rows=[], ages={})

    def generate_lexeme() -> Lexeme:
        return Lexeme(generate_word(rng, rng.choice([2, 2, 3])), next(cognate_set_ids))

    def evolve_lexicon(ancestor: list[Lexeme], millennia: float) -> list[Lexeme]:
        reflexes = {segment: segment for segment in targets}
        time = rng.expovariate(SOUND_SHIFT_RATE)
        while time < millennia:
            source = rng.choice(list(targets))
            target = rng.choice(targets[source])
            reflexes = {
                key: target if value == source else value for key, value in reflexes.items()
            }
            time += rng.expovariate(SOUND_SHIFT_RATE)
        lexicon = []
        for lexeme, rate in zip(ancestor, concept_rates):
            if rng.expovariate(REPLACEMENT_RATE * rate) < millennia:
                lexicon.append(generate_lexeme())
                continue
            segments = [reflexes[segment] for segment in lexeme.segments]
            if rng.expovariate(SPORADIC_CHANGE_RATE) < millennia:
                position = rng.randrange(len(segments))
                segments[position] = rng.choice(targets[segments[position]])
            lexicon.append(lexeme._replace(segments=segments))
        return lexicon

    def simulate_clade(node: _Node, lexicon: list[Lexeme], log_rate: float) -> frozenset[str]:
        clade: frozenset[str] = frozenset()
        if not node.children:
            language = f"L{next(language_numbers)}"
            clade = frozenset([language])
            simulation.rows.extend(
                WordRow(language, concept, " ".join(lexeme.segments), lexeme.cognate_set)
                for concept, lexeme in enumerate(lexicon)
            )
        for child in node.children:
            if not child.children and rng.random() < old_fraction:
                child.age = min(round(rng.uniform(0.3, 0.95) * node.age), math.floor(node.age))
            years = node.age - child.age
            child_log_rate = rng.gauss(log_rate, inherited_rate_sd * math.sqrt(years / root_age))
            rate = rng.lognormvariate((log_rate + child_log_rate) / 2, branch_rate_sd)
            child_lexicon = evolve_lexicon(lexicon, rate * years / 1000)
            clade |= simulate_clade(child, child_lexicon, child_log_rate)
        simulation.ages[clade] = node.age
        return clade

    root = _draw_birth_death_tree(rng, language_count, root_age)
    simulate_clade(root, [generate_lexeme() for _ in range(concept_count)], 0.0)
    return simulation


def _draw_birth_death_tree(rng: random.Random, tip_count: int, root_age: float) -> _Node:
    """Draw the surviving lineages of a birth-death process, as a coalescent point process."""
    extinction = rng.uniform(0, MAX_EXTINCTION_FRACTION)
    odds = [1 / rng.random() - 1 for _ in range(tip_count - 1)]
    split_ages = sorted(math.log1p((1 - extinction) * value) for value in odds)
    lineages = [_Node(0.0) for _ in range(tip_count)]
    for age in split_ages:
        children = [lineages.pop(rng.randrange(len(lineages))) for _ in range(2)]
        lineages.append(_Node(age / split_ages[-1] * root_age, children))
    return lineages[0]
