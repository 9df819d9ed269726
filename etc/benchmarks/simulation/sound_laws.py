"""A simulated family with known proto-forms and conditioned sound laws.

The laws are applied by regular expressions, independently of the package's own derivations.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

CONSONANTS, VOWELS = "ptkbdgmnslrw", "aeiou"
ANY_VOWEL = "[aeiouəy]"
ANY_CONSONANT = "[^aeiouəy#]"


@dataclass(frozen=True)
class Law:
    """`source > target / left _ right`. The sides are character classes, and "#" is a word edge."""

    source: str
    target: str
    left: str = "."
    right: str = "."

    def find_positions(self, word):
        pattern = f"(?<={self.left}){self.source}(?={self.right})"
        return [match.start() - 1 for match in re.finditer(pattern, f"#{word}#")]

    def matches(self, left, right):
        return bool(re.fullmatch(self.left, left) and re.fullmatch(self.right, right))


LAWS = [
    Law("k", "ʃ", right="[ie]"),
    Law("g", "ʒ", right="[ie]"),
    Law("t", "s", right="i"),
    Law("d", "z", right="i"),
    Law("s", "ʃ", right="i"),
    Law("n", "ɲ", right="i"),
    Law("p", "b", ANY_VOWEL, ANY_VOWEL),
    Law("t", "d", ANY_VOWEL, ANY_VOWEL),
    Law("k", "g", ANY_VOWEL, ANY_VOWEL),
    Law("s", "r", ANY_VOWEL, ANY_VOWEL),
    Law("d", "r", ANY_VOWEL, ANY_VOWEL),
    Law("b", "v", ANY_VOWEL, ANY_VOWEL),
    Law("g", "", ANY_VOWEL, ANY_VOWEL),
    Law("p", "f", left="#"),
    Law("s", "h", left="#"),
    Law("k", "x", left="#"),
    Law("r", "l", left="#"),
    Law("w", "b", left="#"),
    Law("l", "n", left="#"),
    Law("b", "p", right="#"),
    Law("d", "t", right="#"),
    Law("m", "n", right="#"),
    Law("n", "ŋ", right="#"),
    Law("t", "ʔ", right="#"),
    Law("l", "w", right=f"(?:#|{ANY_CONSONANT})"),
    Law("w", "", right="[ou]"),
    Law("e", "i", right="#"),
    Law("o", "u", right="#"),
    Law("a", "ə", right="#"),
    Law("i", "", right="#"),
    Law("a", "o", left="[pbmw]"),
    Law("e", "i", right="[mnŋɲ]"),
    Law("u", "y", left="[tdnslr]"),
]


@dataclass
class BranchLaw:
    node: int
    law: Law
    # The neighbours of the source, in the sets that have words inside and outside the branch.
    contexts: Counter = field(default_factory=Counter)

    @property
    def example_count(self):
        return sum(count for sides, count in self.contexts.items() if self.law.matches(*sides))

    def is_recovered_by(self, source, target, matches):
        """Tell whether a reported law has these segments and, in 95% of the words, this condition.

        `matches(left, right)` is the reported condition.
        """
        agreement = sum(
            count
            for sides, count in self.contexts.items()
            if matches(*sides) == self.law.matches(*sides)
        )
        is_same_change = (source, target) == (self.law.source, self.law.target or "-")
        return is_same_change and agreement >= 0.95 * self.contexts.total()


@dataclass
class SimulatedFamily:
    parents: list  # tips first, and the root last
    language_count: int
    protoforms: dict  # by cognate set; segments are separated by spaces
    words: list  # (language, concept, cognate set, segments)
    laws: list

    def get_languages(self, node):
        if node < self.language_count:
            return {node}
        children = (child for child, parent in enumerate(self.parents) if parent == node)
        return set().union(*map(self.get_languages, children))

    def shuffle_words(self, seed=0):
        """Give each language's words to other concepts and sets, which leaves no cognates."""
        rng, words = random.Random(seed), []
        for language in range(self.language_count):
            own = [word for word in self.words if word[0] == language]
            forms = rng.sample([word[3] for word in own], len(own))
            words += [(*word[:3], form) for word, form in zip(own, forms)]
        return SimulatedFamily(self.parents, self.language_count, {}, words, [])

    def write_wordlist(self, path):
        """Write a LingPy wordlist with the true cognate sets."""
        lines = ["ID\tDOCULECT\tCONCEPT\tTOKENS\tCOGID"] + [
            f"{row}\tL{language}\tconcept{concept}\t{segments}\t{label}"
            for row, (language, concept, label, segments) in enumerate(self.words, 1)
        ]
        path.write_text("\n".join(lines) + "\n", "utf8")
        return path


def draw_word(rng):
    syllables = [rng.choice(CONSONANTS) + rng.choice(VOWELS) for _ in range(rng.choice((2, 2, 3)))]
    codas = [rng.choice(CONSONANTS) * (rng.random() < 0.25) for _ in syllables]
    return "".join(map(str.__add__, syllables, codas))


def simulate_sound_laws(
    *,
    language_count=8,
    concept_count=200,
    laws_per_branch=2,
    replacement_rate=0.06,
    sporadic_rate=0.005,
    seed=0,
):
    """Evolve words down a random tree. Rates are per branch, and per word or segment."""
    rng = random.Random(seed)
    parents, lineages = [-1] * (2 * language_count - 1), list(range(language_count))
    for node in range(language_count, len(parents)):
        for _ in range(2):
            parents[lineages.pop(rng.randrange(len(lineages)))] = node
        lineages.append(node)
    protoforms = {label: draw_word(rng) for label in range(1, concept_count + 1)}
    lexicons, laws = {len(parents) - 1: list(protoforms.items())}, []
    for node in reversed(range(len(parents) - 1)):
        own = {law.source: law for law in rng.sample(LAWS, laws_per_branch)}.values()
        laws += [BranchLaw(node, law) for law in own]
        lexicons[node] = []
        for label, word in lexicons[parents[node]]:
            segments = list(word)
            for law in own:
                for position in law.find_positions(word):
                    segments[position] = law.target
            for position, segment in enumerate(word):
                if rng.random() < sporadic_rate:
                    segments[position] = rng.choice(VOWELS if segment in VOWELS else CONSONANTS)
            if rng.random() < replacement_rate:
                label = len(protoforms) + 1
                protoforms[label] = segments = draw_word(rng)
            lexicons[node].append((label, "".join(segments)))
    words = [
        (language, concept, label, " ".join(word))
        for language in range(language_count)
        for concept, (label, word) in enumerate(lexicons[language])
    ]
    spaced = {label: " ".join(word) for label, word in protoforms.items()}
    family = SimulatedFamily(parents, language_count, spaced, words, laws)
    for item in laws:
        inside = family.get_languages(item.node)
        inner, outer = ({w[2] for w in words if (w[0] in inside) == side} for side in (True, False))
        for label, word in lexicons[parents[item.node]]:
            if label in inner and label in outer:
                padded, positions = f"#{word}#", Law(item.law.source, "").find_positions(word)
                item.contexts.update((padded[k], padded[k + 2]) for k in positions)
    return family
