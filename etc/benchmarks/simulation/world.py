"""A vectorised simulation of many families on random trees, up to the size of Lexibank."""

import csv
import re
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CONSONANTS = np.array([*"ptkbdgmnŋsʃhlrwjfvzxθðɣʔ"])
VOWELS = np.array([*"aeiouəɛɔ"])
SEGMENTS = np.concatenate([CONSONANTS, VOWELS, [""]])
PADDING_INDEX = len(SEGMENTS) - 1
# A sound change replaces a segment with another of the same class.
SEGMENT_CLASSES = "pbfv tdθð kgxɣ szʃh mnŋ lr wv jʃ kʔh eiɛ ouɔ aəɛɔ"
MAX_WORD_LENGTH = 6
CORE_CONCEPT_COUNT = 200
# Expected counts over a family's whole depth.
REPLACEMENTS_PER_WORD = 0.6
SOUND_CHANGES_PER_LINEAGE = 10
SHARED_CONCEPT_COUNT = 10  # between the lists of even and of odd concepts


class DataDefect(IntEnum):
    NONE = 0
    DUPLICATES = 1
    RANDOM_SYNONYMS = 2
    ODD_CONCEPTS_ONLY = 3
    EVEN_CONCEPTS_ONLY = 4


DEFECT_PROBABILITIES = [0.4, 0.1, 0.15, 0.175, 0.175]


@dataclass(frozen=True)
class SimulatedLanguage:
    id: str
    family: str
    latitude: float
    longitude: float
    concept_indices: NDArray[np.intp]  # (word_count,)
    segment_indices: NDArray[np.integer]  # (word_count, MAX_WORD_LENGTH), into SEGMENTS


@dataclass(frozen=True)
class WorldSimulation:
    languages: list[SimulatedLanguage]
    newick: str

    def write_cldf(self, directory: Path) -> Path:
        """Write the wordlist as metadata-free CLDF, and the true tree as truth.nwk."""
        directory.mkdir(parents=True)
        (directory / "truth.nwk").write_text(self.newick)
        with (directory / "languages.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["ID", "Family", "Latitude", "Longitude"])
            writer.writerows(
                (language.id, language.family, language.latitude, language.longitude)
                for language in self.languages
            )
        with (directory / "forms.csv").open("w", encoding="utf-8") as file:
            file.write("ID,Language_ID,Parameter_ID,Form,Segments\n")
            for language in self.languages:
                words = map("".join, SEGMENTS[language.segment_indices].tolist())
                entries = zip(language.concept_indices.tolist(), words)
                file.writelines(
                    f"{language.id}-{index},{language.id},c{concept},{word},{' '.join(word)}\n"
                    for index, (concept, word) in enumerate(entries)
                )
        return directory


def generate_words(rng: np.random.Generator, word_count: int) -> NDArray[np.integer]:
    """Draw words of 3 to 6 segments, as padded indices of shape (word_count, MAX_WORD_LENGTH)."""
    segments = rng.integers(len(CONSONANTS), size=(word_count, MAX_WORD_LENGTH), dtype=np.uint8)
    vowels = rng.integers(len(VOWELS), size=(word_count, MAX_WORD_LENGTH // 2))
    segments[:, 1::2] = len(CONSONANTS) + vowels
    lengths = rng.integers(3, MAX_WORD_LENGTH + 1, (word_count, 1))
    return np.where(np.arange(MAX_WORD_LENGTH) < lengths, segments, PADDING_INDEX)


def simulate_world(
    language_count: int,
    *,
    seed: int = 1,
    concept_count: int = 1200,
    largest_family_fraction: float = 0.2,
    replacement_rates: NDArray[np.float64] | None = None,
) -> WorldSimulation:
    """Simulate unrelated families whose sizes follow Zipf's law, as in Lexibank.

    Topologies are random, branch rates are lognormal, and wordlists differ in length and have
    gaps. `replacement_rates` are relative rates of shape (concept_count,), by default drawn from a
    gamma distribution with a mean of 1.
    """
    rng = np.random.default_rng(seed)
    if replacement_rates is None:
        replacement_rates = rng.gamma(3, 1 / 3, concept_count)
    segment_index = {segment: index for index, segment in enumerate(SEGMENTS)}
    segment_classes = [
        [segment_index[segment] for segment in members] for members in SEGMENT_CLASSES.split()
    ]
    languages: list[SimulatedLanguage] = []

    def evolve_words(ancestor: NDArray[np.integer], branch_length: float) -> NDArray[np.integer]:
        words = ancestor.copy()
        for _ in range(rng.poisson(SOUND_CHANGES_PER_LINEAGE * branch_length)):
            members = segment_classes[rng.integers(len(segment_classes))]
            source, target = rng.choice(members, 2, replace=False)
            words[words == source] = target
        retention = np.exp(-REPLACEMENTS_PER_WORD * branch_length * replacement_rates)
        is_replaced = rng.random(concept_count) > retention
        words[is_replaced] = generate_words(rng, int(is_replaced.sum()))
        return words

    def sample_language(
        words: NDArray[np.integer], location: NDArray[np.float64], family: str
    ) -> SimulatedLanguage:
        list_length = rng.choice(
            [CORE_CONCEPT_COUNT // 2, CORE_CONCEPT_COUNT, concept_count], p=[0.25, 0.6, 0.15]
        )
        attested_concepts = np.flatnonzero(rng.random(list_length) < 0.9)
        latitude, longitude = location.round(3)
        return SimulatedLanguage(
            id=f"L{len(languages)}",
            family=family,
            latitude=latitude,
            longitude=longitude,
            concept_indices=attested_concepts,
            segment_indices=words[attested_concepts].astype(np.uint8),
        )

    def simulate_clade(
        ancestor: NDArray[np.integer],
        *,
        size: int,
        age: float,
        location: NDArray[np.float64],
        family: str,
    ) -> str:
        """Append `size` languages to `languages`, and return their subtree as Newick."""
        duration = age if size == 1 else age * rng.beta(1, 1 + np.log2(size))
        words = evolve_words(ancestor, duration * rng.lognormal(0, 0.3))
        displacement = rng.normal(0, 6 * np.sqrt(duration), 2)
        location = np.clip(location + displacement, [-80, -180], [80, 180])
        if size == 1:
            languages.append(sample_language(words, location, family))
            return languages[-1].id
        left_size = int(rng.integers(1, size))
        left, right = (
            simulate_clade(
                words, size=child_size, age=age - duration, location=location, family=family
            )
            for child_size in (left_size, size - left_size)
        )
        return f"({left},{right})"

    subtrees: list[str] = []
    while remaining_count := language_count - len(languages):
        zipf_size = round(largest_family_fraction * language_count / (1 + len(subtrees)))
        homeland = rng.uniform([-40, -170], [60, 170])
        subtree = simulate_clade(
            generate_words(rng, concept_count),
            size=min(remaining_count, max(1, zipf_size)),
            age=1,
            location=homeland,
            family=f"F{len(subtrees)}",
        )
        subtrees.append(subtree)
    return WorldSimulation(languages=languages, newick=f"({','.join(subtrees)});")


def add_data_defects(world: WorldSimulation, seed: int) -> WorldSimulation:
    """Give random languages exact duplicates, unrelated synonyms or low mutual coverage."""
    rng = np.random.default_rng(seed)
    defects = rng.choice(len(DataDefect), len(world.languages), p=DEFECT_PROBABILITIES)
    languages = []
    duplicates = []
    newick = world.newick
    for language, defect in zip(world.languages, defects):
        concepts = language.concept_indices
        segments = language.segment_indices
        if defect == DataDefect.DUPLICATES:
            duplicate_ids = [f"{language.id}{letter}" for letter in "abc"]
            duplicates += [replace(language, id=duplicate_id) for duplicate_id in duplicate_ids]
            clade = f"({language.id},{','.join(duplicate_ids)})"
            newick = re.sub(rf"\b{language.id}\b", clade, newick)
        elif defect == DataDefect.RANDOM_SYNONYMS:
            synonym_concepts = np.repeat(concepts, rng.integers(4, size=len(concepts)))
            concepts = np.append(concepts, synonym_concepts)
            segments = np.vstack([segments, generate_words(rng, len(synonym_concepts))])
        elif defect != DataDefect.NONE:
            parity = int(defect == DataDefect.ODD_CONCEPTS_ONLY)
            is_kept = (concepts % 2 == parity) | (concepts < SHARED_CONCEPT_COUNT)
            concepts = concepts[is_kept]
            segments = segments[is_kept]
        languages.append(replace(language, concept_indices=concepts, segment_indices=segments))
    return WorldSimulation(languages=languages + duplicates, newick=newick)
