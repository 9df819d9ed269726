"""The permutation test of whether two languages, or two groups, are more similar than chance.

Each group has a mean word vector for each concept. The test asks whether the vectors for the same
concept agree better than under a random permutation of the concepts. Words for MOTHER or BLOW are
similar all over the world, so each concept's global mean is subtracted first.
"""

from dataclasses import dataclass
from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincc

from ..config.relatedness import PERMUTATION_TEST_PARAMETERS, PermutationTestParameters
from ..distances.slots import SlotIndex
from ..distances.vectors import normalize_rows, sum_rows_by_label

MIN_SKEWNESS = 0.01  # a gamma distribution needs a positive skewness
MAX_FACTORIAL_ARGUMENT = 100  # keeps the lower bound of a p-value within the range of a float


class GlobalConceptMeans(NamedTuple):
    """The mean word vector of each concept over the world's languages."""

    means: NDArray[np.float32]  # (concept_count, width)
    # By concept: the dot product still expected of unrelated words, since the mean is inexact
    # or unknown.
    errors: NDArray[np.floating]


class ConceptProfile(NamedTuple):
    """The word vectors of a language or a group of languages, summed by concept."""

    sums: NDArray[np.float32]  # (concept_count, width), after subtracting the global means
    coverage: NDArray[np.float32]  # the number of languages that attest each concept
    language_count: int

    def restrict_concepts(self, concept_mask: NDArray[np.bool_]) -> ConceptProfile:
        """Exclude the concepts outside `concept_mask` from tests."""
        return self._replace(coverage=self.coverage * concept_mask)

    def merge_profile(self, other: ConceptProfile) -> ConceptProfile:
        """Return the profile of the union of two disjoint groups."""
        return ConceptProfile(
            sums=self.sums + other.sums,
            coverage=self.coverage + other.coverage,
            language_count=self.language_count + other.language_count,
        )


class TraceSignificance(NamedTuple):
    p_value: float
    z_score: float


class PermutationResult(NamedTuple):
    p_value: float
    z_score: float  # the agreement above chance, in standard errors
    excess_cosine: float  # the mean cosine for the same concept, minus that for any two concepts
    concept_count: int


class StratifiedResult(NamedTuple):
    """The test on all concepts, and on the most stable ones alone."""

    overall: PermutationResult
    stable: PermutationResult | None  # None if too few shared concepts have a known stability
    smaller_size: int  # the number of languages in the smaller group


class _Agreement(NamedTuple):
    """Each concept of one group against each of another, as square matrices."""

    scores: NDArray[np.float32]
    cosines: NDArray[np.float32]


@dataclass(frozen=True)
class PermutationTest:
    """Tests any groups of a wordlist's languages, on the concepts of `global_means`."""

    slots: SlotIndex
    vectors: NDArray[np.float16]  # (slot_count, width): the mean of each slot's words
    global_means: GlobalConceptMeans
    retention_rates: NDArray[np.floating]  # worldwide, by concept; 0 if unknown
    parameters: PermutationTestParameters = PERMUTATION_TEST_PARAMETERS

    def build_profile(self, language_indices: NDArray[np.integer]) -> ConceptProfile:
        sums = np.zeros_like(self.global_means.means)
        for language_slots in self.slots.slot_table[language_indices]:
            is_attested = language_slots >= 0
            sums[is_attested] += self.vectors[language_slots[is_attested]]
        coverage = self.slots.is_attested[language_indices].sum(axis=0, dtype=np.float32)
        return ConceptProfile(
            sums=sums - coverage[:, None] * self.global_means.means,
            coverage=coverage,
            language_count=len(language_indices),
        )

    def compare_groups(
        self, first_languages: NDArray[np.integer], second_languages: NDArray[np.integer]
    ) -> PermutationResult:
        """Test two groups of language indices against each other."""
        return self.compare_profiles(
            self.build_profile(first_languages), self.build_profile(second_languages)
        )

    def compare_profiles(self, first: ConceptProfile, second: ConceptProfile) -> PermutationResult:
        """Test the agreement of two profiles on their shared concepts, one-sided."""
        shared = np.flatnonzero((first.coverage > 0) & (second.coverage > 0))
        return self._test_agreement(self._compute_agreement(first, second, shared))

    def compare_by_stability(
        self, first: ConceptProfile, second: ConceptProfile
    ) -> StratifiedResult:
        """Test two profiles like `compare_profiles`, and again on the most stable concepts."""
        parameters = self.parameters
        coverage = np.minimum(*(item.coverage / item.language_count for item in (first, second)))
        shared = np.flatnonzero(coverage)
        agreement = self._compute_agreement(first, second, shared)
        result = StratifiedResult(
            overall=self._test_agreement(agreement),
            stable=None,
            smaller_size=min(first.language_count, second.language_count),
        )
        rates = self.retention_rates[shared]
        stable_count = min(int(np.count_nonzero(rates)), parameters.stable_concept_count)
        if stable_count < parameters.min_stable_concept_count:
            return result

        weights = coverage[shared]
        is_widespread = (weights >= parameters.widespread_coverage) & (rates > 0)
        stable = np.lexsort((-rates, ~is_widespread))[:stable_count]
        excess = agreement.cosines.diagonal() - agreement.cosines.mean()
        significance = compute_trace_significance(agreement.scores[np.ix_(stable, stable)])
        return result._replace(
            stable=PermutationResult(
                p_value=significance.p_value,
                z_score=significance.z_score,
                excess_cosine=float(np.average(excess[stable], weights=weights[stable])),
                concept_count=len(stable),
            )
        )

    def _compute_agreement(
        self, first: ConceptProfile, second: ConceptProfile, shared: NDArray[np.intp]
    ) -> _Agreement:
        # The means are shrunk towards 0, so that sparsely attested concepts count for less.
        means = []
        errors = self.global_means.errors[shared]
        for profile in (first, second):
            pseudo_count = self.parameters.half_weight_coverage * profile.language_count
            divisors = (profile.coverage[shared] + pseudo_count).astype(np.float32)
            means.append(profile.sums[shared] / divisors[:, None])
            errors = errors * profile.coverage[shared] / divisors
        first_means, second_means = means

        agreement = first_means @ second_means.T
        agreement[np.diag_indices(len(shared))] -= errors
        norms = np.outer(np.linalg.norm(first_means, axis=1), np.linalg.norm(second_means, axis=1))
        cosines = agreement / (norms + 1e-9)
        agreement *= 1 + self.parameters.close_match_weight * np.maximum(cosines, 0)
        return _Agreement(scores=agreement, cosines=cosines)

    def _test_agreement(self, agreement: _Agreement) -> PermutationResult:
        scores, cosines = agreement
        concept_count = len(scores)
        if concept_count < self.parameters.min_concept_count:
            return PermutationResult(
                p_value=1.0, z_score=0.0, excess_cosine=0.0, concept_count=concept_count
            )
        significance = compute_trace_significance(scores)
        return PermutationResult(
            p_value=significance.p_value,
            z_score=significance.z_score,
            excess_cosine=float(cosines.diagonal().mean() - cosines.mean()),
            concept_count=concept_count,
        )


def build_permutation_test(
    slots: SlotIndex,
    word_vectors: NDArray[np.floating],
    global_means: GlobalConceptMeans,
    retention_rates: NDArray[np.floating] | None = None,
) -> PermutationTest:
    """Average `word_vectors`, centered unit vectors of shape (word_count, width), in each slot."""
    word_slots = np.repeat(np.arange(len(slots)), slots.word_counts)
    means = sum_rows_by_label(word_vectors, word_slots, len(slots))
    means /= slots.word_counts[:, None]
    if retention_rates is None:
        retention_rates = np.zeros(slots.concept_count)
    return PermutationTest(
        slots=slots.collapse_synonyms(),
        vectors=means.astype(np.float16),
        global_means=global_means,
        retention_rates=retention_rates,
    )


def compute_concept_cosines(first: ConceptProfile, second: ConceptProfile) -> NDArray[np.float32]:
    """Compute the cosine of two profiles' mean vectors for each concept."""
    first_units = normalize_rows(first.sums.copy())
    second_units = normalize_rows(second.sums.copy())
    return np.einsum("ij,ij->i", first_units, second_units)


def compute_trace_significance(matrix: NDArray[np.floating]) -> TraceSignificance:
    """Compare a square matrix's trace with its distribution over all column permutations.

    The first three moments of that distribution are exact, and the p-value is the upper tail of
    the gamma (Pearson type III) distribution with the same moments.
    """
    size = len(matrix)
    centered = matrix - matrix.mean(axis=0)
    centered -= centered.mean(axis=1)[:, None]
    squares = centered * centered
    variance = float(squares.sum()) / (size - 1)
    if variance < 1e-12:
        return TraceSignificance(p_value=1.0, z_score=0.0)
    third_moment = float(np.vdot(squares, centered)) * size / (size - 1) / (size - 2)
    skewness = third_moment / variance**1.5
    z_score = float(centered.trace()) / variance**0.5
    gamma_shape = 4 / max(skewness, MIN_SKEWNESS) ** 2
    p_value = float(gammaincc(gamma_shape, max(gamma_shape + z_score * gamma_shape**0.5, 0)))
    min_p_value = 1 / factorial(min(size, MAX_FACTORIAL_ARGUMENT))
    return TraceSignificance(p_value=max(p_value, min_p_value), z_score=z_score)
