"""Small language families with a fixed topology and known cognate sets."""

import itertools
import random
from dataclasses import dataclass
from typing import NamedTuple

CONSONANTS = ["p", "t", "k", "b", "d", "g", "m", "n", "ŋ", "s", "ʃ", "h", "l", "r", "w", "j"]
VOWELS = ["a", "e", "i", "o", "u"]
# Each is a source segment and a target segment.
SOUND_SHIFTS = ["p f", "t d", "k x", "b v", "d ð", "s z", "l r", "e i", "o u", "a ə", "g ɣ", "ʃ s"]
FAMILY_NAMES = "ABCDEFGH"
MAX_REPLACEMENT_PROBABILITY = 0.3  # per branch, approached by the last concept
STAR_STABLE_CONCEPT_COUNT = 42  # the first concepts of a star phylogeny are never replaced


class WordRow(NamedTuple):
    language: str
    concept: int
    segments: str  # separated by spaces
    cognate_set: int | str  # "" if unknown


class Lexeme(NamedTuple):
    segments: list[str]
    cognate_set: int


@dataclass(frozen=True)
class FamilySimulation:
    rows: list[WordRow]
    newick: str


class StarSimulation(NamedTuple):
    words: dict[str, list[list[str]]]  # by language, the segments of each concept's word
    rng: random.Random  # in its state after the simulation, for further draws


def generate_word(rng: random.Random, syllable_count: int = 3) -> list[str]:
    """Draw the segments of a word of CV syllables."""
    return [
        rng.choice(inventory) for _ in range(syllable_count) for inventory in (CONSONANTS, VOWELS)
    ]


def simulate_families(
    seed: int, *, family_count: int, family_size: int, concept_count: int
) -> FamilySimulation:
    """Simulate unrelated families on balanced trees, with one regular sound shift per branch.

    The replacement probability grows linearly with the concept index. Language IDs are the
    family's letter and an index, as in "B3".
    """
    rng = random.Random(seed)
    cognate_set_ids = itertools.count(1)
    rows: list[WordRow] = []

    def generate_lexeme() -> Lexeme:
        segments = generate_word(rng, syllable_count=rng.choice([2, 2, 3]))
        return Lexeme(segments=segments, cognate_set=next(cognate_set_ids))

    def evolve_lexicon(ancestor: list[Lexeme]) -> list[Lexeme]:
        source, target = rng.choice(SOUND_SHIFTS).split()
        lexicon = []
        for concept, lexeme in enumerate(ancestor):
            if rng.random() < MAX_REPLACEMENT_PROBABILITY * concept / concept_count:
                lexicon.append(generate_lexeme())
            else:
                shifted = [target if segment == source else segment for segment in lexeme.segments]
                lexicon.append(lexeme._replace(segments=shifted))
        return lexicon

    def simulate_clade(ancestor: list[Lexeme], languages: list[str]) -> str:
        """Append the words of `languages` to `rows`, and return their subtree as Newick."""
        lexicon = evolve_lexicon(ancestor)
        if len(languages) == 1:
            rows.extend(
                WordRow(languages[0], concept, " ".join(lexeme.segments), lexeme.cognate_set)
                for concept, lexeme in enumerate(lexicon)
            )
            return languages[0]
        middle = len(languages) // 2
        left = simulate_clade(lexicon, languages[:middle])
        right = simulate_clade(lexicon, languages[middle:])
        return f"({left},{right})"

    subtrees = []
    for family in FAMILY_NAMES[:family_count]:
        proto_lexicon = [generate_lexeme() for _ in range(concept_count)]
        languages = [f"{family}{index}" for index in range(family_size)]
        subtrees.append(simulate_clade(proto_lexicon, languages))
    return FamilySimulation(rows=rows, newick=f"({','.join(subtrees)});")


def simulate_star_phylogeny(
    seed: int,
    *,
    language_count: int,
    concept_count: int = 120,
    replacement_probability: float = 0.2,
) -> StarSimulation:
    """Simulate one family whose languages evolve independently, so that it has no subgroup."""
    rng = random.Random(seed)
    ancestor = [generate_word(rng) for _ in range(concept_count)]
    words = {}
    for index in range(language_count):
        source, target = SOUND_SHIFTS[index].split()
        words[f"A{index}"] = [
            generate_word(rng)
            if concept >= STAR_STABLE_CONCEPT_COUNT and rng.random() < replacement_probability
            else [target if segment == source else segment for segment in word]
            for concept, word in enumerate(ancestor)
        ]
    return StarSimulation(words=words, rng=rng)


def convert_to_rows(words: dict[str, list[list[str]]]) -> list[WordRow]:
    """Convert each language's words, in concept order, to rows without cognate sets."""
    return [
        WordRow(language, concept, " ".join(segments), cognate_set="")
        for language, lexicon in words.items()
        for concept, segments in enumerate(lexicon)
    ]
