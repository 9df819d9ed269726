"""Applying sound laws to a proto-form."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

lazy from rapidfuzz import distance

from .inventory import ABSENT, BOUNDARY_NAME, FIRST_SEGMENT, GAP_NAME, WORD_EDGE_NAME
from .results import DerivationStage, FamilyReconstruction, IrregularWord
from .sites import CognateSites, Indices

type Word = tuple[tuple[str, int], ...]  # each segment with the site that it continues


class BranchOutcome(NamedTuple):
    law_indices: tuple[int, ...]
    word: Word


class FamilyDerivations(NamedTuple):
    set_stages: list[tuple[DerivationStage, ...]]
    irregular_words: list[IrregularWord]


class LawApplier:
    """Derives words down a family's tree."""

    def __init__(self, family: FamilyReconstruction) -> None:
        self.laws, self.parents = family.laws, family.parents
        self.vowels, self.tones = set(family.vowels), set(family.tones)
        self._branch_laws: dict[int, dict[str, list[int]]] = defaultdict(dict)
        for index, law in enumerate(self.laws):
            self._branch_laws[law.node].setdefault(law.source, []).append(index)

    def apply_branch(self, word: Word, node: int) -> BranchOutcome:
        laws = self._branch_laws.get(node)
        if not laws or (GAP_NAME not in laws and not any(name in laws for name, _ in word)):
            return BranchOutcome((), word)
        names = [name for name, _ in word if name not in self.tones]
        names = [WORD_EDGE_NAME, *names, WORD_EDGE_NAME]
        output: list[tuple[str, int]] = []
        applied: dict[int, None] = {}

        def emit_segment(source: str, site: int, left: int, right: int) -> None:
            target = source
            for index in laws.get(source, ()):
                condition, next_vowel = self.laws[index].condition, ""
                if condition.next_vowel:
                    next_vowel = next(filter(self._ends_vowel_search, names[right:]))
                if condition.holds_in_context(names[left], names[right], next_vowel):
                    target, applied[index] = self.laws[index].target, None
                    break
            if target != GAP_NAME:
                output.append((target, site))

        position = 0  # in `names`, of the last segment that was read
        for name, site in word:
            if name in self.tones:
                emit_segment(name, site, position, position + 1)
                continue
            position += 1
            can_insert = GAP_NAME in laws and name != BOUNDARY_NAME
            if can_insert and names[position - 1] in (WORD_EDGE_NAME, BOUNDARY_NAME):
                emit_segment(GAP_NAME, site, position - 1, position)
            if name in laws:
                emit_segment(name, site, position - 1, position + 1)
            else:
                output.append((name, site))
            if can_insert:
                emit_segment(GAP_NAME, site, position, position + 1)
        return BranchOutcome(tuple(applied), tuple(output))

    def _ends_vowel_search(self, name: str) -> bool:
        return name in self.vowels or name in (WORD_EDGE_NAME, BOUNDARY_NAME)


def derive_words(
    sites: CognateSites,
    applier: LawApplier,
    protoforms: Sequence[Word],
    *,
    set_nodes: Indices,
    proto_states: Indices,
) -> FamilyDerivations:
    """Derive every word, and list those that differ. An affix on one side only is ignored."""
    names, reflexes = sites.inventory.names, sites.reflexes
    attested: list[list[str]] = [[] for _ in sites.word_forms]
    absent_sites: list[set[int]] = [set() for _ in sites.word_forms]
    is_affix = (proto_states == ABSENT).tolist()
    for site, word, state in zip(*(column.tolist() for column in vars(reflexes).values())):
        if state == ABSENT:
            absent_sites[word].add(site)
        elif state >= FIRST_SEGMENT and not is_affix[site]:
            attested[word].append(names[state])

    irregular: list[IrregularWord] = []
    derived: dict[int, Word] = {}
    stages: list[list[DerivationStage]] = [[] for _ in protoforms]
    previous_set = -1
    for word, (set_index, tip) in enumerate(
        zip(sites.word_sets.tolist(), sites.word_tips.tolist())
    ):
        if set_index != previous_set:
            previous_set, derived = set_index, {int(set_nodes[set_index]): protoforms[set_index]}
        path = [tip]
        while path[-1] not in derived:
            path.append(applier.parents[path[-1]])
        for node in reversed(path[:-1]):
            law_indices, derived[node] = applier.apply_branch(derived[applier.parents[node]], node)
            if law_indices:
                stages[set_index].append(
                    DerivationStage(node, law_indices, _join_segments(derived[node]))
                )
        shared = [
            name
            for name, site in derived[tip]
            if site not in absent_sites[word] and name != BOUNDARY_NAME
        ]
        if mismatch_count := distance.Levenshtein.distance(shared, attested[word]):
            expected = _join_segments(derived[tip])
            form_index, label = int(sites.word_forms[word]), int(sites.set_labels[set_index])
            irregular.append(IrregularWord(form_index, label, expected, mismatch_count))
    return FamilyDerivations([tuple(sorted(own, reverse=True)) for own in stages], irregular)


def _join_segments(word: Word) -> str:
    return " ".join(name for name, _ in word)
