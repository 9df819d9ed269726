"""The part "chance" of claims.py: the permutation test's rejection rates on real families."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from classification import UNCLASSIFIED, get_family_nodes, get_glottolog_nodes, load_glottolog
from common import LEXIBANK, print_row
from numpy.typing import NDArray

from cldfbench_dualcwe.distances.slots import SlotIndex, build_slot_index
from cldfbench_dualcwe.distances.vectors import normalize_rows
from cldfbench_dualcwe.encoder.pretrained import load_world_statistics
from cldfbench_dualcwe.methods.pretrained import select_tested_concepts
from cldfbench_dualcwe.relatedness.permutation import (
    ConceptProfile,
    GlobalConceptMeans,
    PermutationResult,
    PermutationTest,
    build_permutation_test,
)
from cldfbench_dualcwe.util.arrays import split_indices_by_group
from cldfbench_dualcwe.wordlist.model import Concept, Wordlist

sys.path.append(str(Path(__file__).parents[1]))
from measure_world import EmbeddedWorld, embed_world, estimate_concept_statistics

FOLD_COUNT = 5
TESTED_CONCEPT_COUNT = 1000
MIN_SHARED_CONCEPTS = 20
SIGNIFICANCE_LEVEL = 0.01
EARTH_RADIUS_KM = 6371
MAX_NEAR_KM = 300
MIN_FAR_KM = 6000


@dataclass(frozen=True)
class WordSample:
    """The words of the best-attested concepts."""

    language_indices: NDArray[np.integer]  # (word_count,)
    concept_indices: NDArray[np.integer]  # (word_count,), into `concepts`
    vectors: NDArray[np.float32]  # (word_count, width)
    concepts: list[Concept]
    language_count: int

    def index_slots(self, word_selector: NDArray[np.bool_] | slice = slice(None)) -> SlotIndex:
        return build_slot_index(
            self.language_indices[word_selector],
            self.concept_indices[word_selector],
            language_count=self.language_count,
            concept_count=len(self.concepts),
        )


@dataclass(frozen=True)
class ProfiledGroup:
    language_indices: NDArray[np.intp]
    profile: ConceptProfile


@dataclass(frozen=True)
class HeldOutTest:
    """A permutation test whose worldwide means exclude the languages that it is applied to."""

    test: PermutationTest
    slots: SlotIndex
    concepts: list[Concept]

    def profile_group(self, language_indices: NDArray[np.intp]) -> ProfiledGroup:
        return ProfiledGroup(language_indices, self.test.build_profile(language_indices))

    def compare_groups(self, first: ProfiledGroup, second: ProfiledGroup) -> PermutationResult:
        """Test two groups on the concepts that `relate` would select."""
        is_shared = (first.profile.coverage > 0) & (second.profile.coverage > 0)
        languages = np.append(first.language_indices, second.language_indices)
        concept_indices, language_indices = np.nonzero(
            (self.slots.is_attested[languages] & is_shared).T
        )
        shared_slots = build_slot_index(
            language_indices,
            concept_indices,
            language_count=len(languages),
            concept_count=len(self.concepts),
        )
        is_tested = select_tested_concepts(shared_slots, self.concepts) & is_shared
        return self.test.compare_profiles(
            first.profile.restrict_concepts(is_tested), second.profile.restrict_concepts(is_tested)
        )


def sample_words(world: EmbeddedWorld) -> WordSample:
    concepts = world.wordlist.concepts
    cluster_counts = load_world_statistics().get_cluster_counts(concepts)
    tested_concepts = np.argsort(-cluster_counts)[:TESTED_CONCEPT_COUNT]
    slots = world.words.slots
    language_indices = np.repeat(slots.language_indices, slots.word_counts)
    concept_indices = np.repeat(slots.concept_indices, slots.word_counts)
    word_indices = np.flatnonzero(np.isin(concept_indices, tested_concepts))
    return WordSample(
        language_indices=language_indices[word_indices],
        concept_indices=np.unique(concept_indices[word_indices], return_inverse=True)[1],
        vectors=world.words.vectors[word_indices],
        concepts=[concepts[index] for index in np.sort(tested_concepts)],
        language_count=len(world.wordlist.languages),
    )


def create_held_out_test(
    sample: WordSample, held_out_languages: NDArray[np.intp], cluster_labels: NDArray[np.integer]
) -> HeldOutTest:
    is_training = ~np.isin(sample.language_indices, held_out_languages)
    statistics = estimate_concept_statistics(
        sample.index_slots(is_training), sample.vectors[is_training], cluster_labels
    )
    means = GlobalConceptMeans(
        means=statistics.means[:-1].astype(np.float32), errors=statistics.squared_errors[:-1]
    )
    slots = sample.index_slots()
    test = build_permutation_test(slots, sample.vectors, means)
    return HeldOutTest(test=test, slots=slots, concepts=sample.concepts)


def compute_centroids(wordlist: Wordlist, families: list[NDArray[np.intp]]) -> NDArray[np.floating]:
    """Return each family's centroid on the unit sphere, or zeros if it has no coordinates."""
    latitude, longitude = np.radians(wordlist.get_coordinates()).T
    points = np.column_stack(
        [
            np.cos(latitude) * np.cos(longitude),
            np.cos(latitude) * np.sin(longitude),
            np.sin(latitude),
        ]
    )
    return normalize_rows(np.array([np.nansum(points[members], 0) for members in families]))


def iter_primary_branches(nodes: NDArray[np.intp], family_node: int) -> Iterator[NDArray[np.bool_]]:
    """Yield a mask over Glottolog's `nodes` for each primary branch, if there are several."""
    parents = load_glottolog().tree.parents
    branches = nodes.copy()
    while (is_nested := (branches != family_node) & (parents[branches] != family_node)).any():
        branches[is_nested] = parents[branches[is_nested]]
    if len(set(branches)) > 1:
        for branch in set(branches):
            yield branches == branch


def benchmark_chance_rates() -> None:
    """Print the rejection rates between families and within them, cross-validated by family."""
    world = embed_world(LEXIBANK)
    sample = sample_words(world)
    glottolog_nodes = get_glottolog_nodes(world.wordlist.languages)
    family_nodes = get_family_nodes(world.wordlist.languages)
    families = [
        members
        for members in split_indices_by_group(family_nodes)
        if family_nodes[members[0]] != UNCLASSIFIED
    ]
    folds = np.random.default_rng(0).integers(FOLD_COUNT, size=len(families))
    centroids = compute_centroids(world.wordlist, families)

    far_results = []
    near_results = []
    branch_results = []
    for fold in range(FOLD_COUNT):
        family_indices = np.flatnonzero(folds == fold)
        held_out_languages = np.concatenate([families[index] for index in family_indices])
        test = create_held_out_test(sample, held_out_languages, world.cluster_labels)
        groups = {index: test.profile_group(families[index]) for index in family_indices}
        located_families = [index for index in family_indices if centroids[index].any()]
        for first, second in combinations(located_families, 2):
            cosine = np.clip(centroids[first] @ centroids[second], -1, 1)
            distance_km = EARTH_RADIUS_KM * np.arccos(cosine)
            if distance_km > MIN_FAR_KM:
                far_results.append(test.compare_groups(groups[first], groups[second]))
            elif distance_km < MAX_NEAR_KM:
                near_results.append(test.compare_groups(groups[first], groups[second]))
        for index in family_indices:
            members = families[index]
            family_node = family_nodes[members[0]]
            for is_in_branch in iter_primary_branches(glottolog_nodes[members], family_node):
                branch = test.profile_group(members[is_in_branch])
                remainder = test.profile_group(members[~is_in_branch])
                branch_results.append(test.compare_groups(branch, remainder))
    print_rejection_rate(f"over {MIN_FAR_KM:,} km apart", far_results)
    print_rejection_rate(f"under {MAX_NEAR_KM} km apart", near_results)
    print_rejection_rate("primary branches", branch_results)


def print_rejection_rate(label: str, results: list[PermutationResult]) -> None:
    p_values = np.array(
        [result.p_value for result in results if result.concept_count >= MIN_SHARED_CONCEPTS]
    )
    print_row(label, len(p_values), float((p_values < SIGNIFICANCE_LEVEL).mean()))
