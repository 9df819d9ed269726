"""Kernel ridge regression from whole alignment sites, with their contexts, to reflexes."""

import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack

from ...alignment.tokens import GAP, SegmentKind
from ...config.reflexes import SiteKernelParameters
from .inventory import Inventory
from .sites import MISSING, Sites

# Inverse temperatures of the nearest-neighbor estimates.
KERNEL_SHARPNESSES = (6, 16)
PATTERN_SHARPNESS = 2.5


class _SiteKernel(NamedTuple):
    """Matrices of shape (training site, query site)."""

    values: NDArray[np.float32]
    match_counts: NDArray[np.float32]  # the weighted count of equal segments


class SiteProfiles(NamedTuple):
    """Distributions over the source words' segments, each of shape (site_count, segment_count)."""

    current: NDArray[np.float32]
    previous: NDArray[np.float32]
    following: NDArray[np.float32]
    previous_vowel: NDArray[np.float32]
    following_vowel: NDArray[np.float32]
    initial: NDArray[np.float32]


class SiteDescription(NamedTuple):
    sites: Sites
    previous_segments: NDArray[np.int64]  # (site_count, language_count), skipping gaps
    following_segments: NDArray[np.int64]
    profiles: SiteProfiles


class RegressionScores(NamedTuple):
    ridge: NDArray[np.float32]  # (site_count, attested reflex count)
    neighbor_masses: list[NDArray[np.float32]]  # each like `ridge`: weighted counts of sites
    max_similarities: NDArray[np.float32]  # (site_count,), to any training site


def describe_sites(
    sites: Sites, language_weights: NDArray[np.float32], inventory: Inventory
) -> SiteDescription:
    is_segment = np.arange(len(inventory)) != GAP
    is_vowel = inventory.kinds == SegmentKind.VOWEL
    previous, following, previous_vowel, following_vowel = (
        sites.find_neighbors(mask, step) for mask in (is_segment, is_vowel) for step in (-1, 1)
    )
    initial = following[sites.starts[sites.set_indices]]
    tiers = (sites.segments, previous, following, previous_vowel, following_vowel, initial)
    profiles = (sites.compute_profiles(tier, language_weights, len(inventory)) for tier in tiers)
    return SiteDescription(sites, previous, following, SiteProfiles(*profiles))


class SiteRegression:
    """Scores each reflex by the training sites that resemble a site in all languages at once."""

    def __init__(
        self,
        training: SiteDescription,
        reflex_indices: NDArray[np.int64],
        *,
        language_weights: NDArray[np.float32],
        inventory: Inventory,
        parameters: SiteKernelParameters,
    ) -> None:
        """Fit on the first `len(reflex_indices)` sites of `training`."""
        self.parameters = parameters
        self.language_weights = language_weights
        site_count = len(reflex_indices)
        segments = training.sites.segments[:site_count]
        self.positions = training.sites.positions[:site_count]
        rows, languages = np.nonzero(segments != MISSING)
        keys = languages * len(inventory) + segments[rows, languages]
        distinct_keys, columns = np.unique(keys, return_inverse=True)
        self.key_languages, self.key_segments = np.divmod(distinct_keys, len(inventory))
        self.site_keys = csr_array((language_weights[languages], (rows, columns)))
        self.site_weights = (segments != MISSING) * language_weights
        self.segment_count = len(inventory)
        current, *contexts = (
            csr_array(_normalize_profiles(profiles[:site_count], inventory)[0])
            for profiles in training.profiles
        )
        tier_weights = 2 * [parameters.context_weight] + 3 * [parameters.nucleus_weight]
        self.current_profiles = parameters.profile_weight * current
        self.context_profiles = hstack(list(map(operator.mul, tier_weights, contexts)), "csr")
        self.targets = np.eye(reflex_indices.max() + 1, dtype=np.float32)[reflex_indices]

        kernel, _ = self._compute_kernel(training, site_count, inventory)
        self.self_similarity = kernel.diagonal().mean()
        kernel[np.diag_indices(site_count)] += parameters.ridge
        factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
        self.coefficients = cho_solve(factor, self.targets, check_finite=False)

    def score_sites(self, query: SiteDescription, inventory: Inventory) -> RegressionScores:
        segments = query.sites.segments
        kernel, matches = self._compute_kernel(query, len(segments), inventory)
        similarities = kernel / self.self_similarity
        max_similarities = similarities.max(0)
        similarities -= max_similarities
        # Unlike the kernel, a correspondence pattern is indifferent to missing words.
        overlaps = self.site_weights @ (segments != MISSING).T.astype(np.float32)
        pattern_scores = matches - 2 * (overlaps - matches) + 2 * similarities
        pattern_scores -= pattern_scores.max(0)
        exponents = [sharpness * similarities for sharpness in KERNEL_SHARPNESSES]
        exponents.append(PATTERN_SHARPNESS * pattern_scores)
        return RegressionScores(
            ridge=kernel.T @ self.coefficients,
            neighbor_masses=[np.exp(values.clip(-30)).T @ self.targets for values in exponents],
            max_similarities=max_similarities,
        )

    def _compute_kernel(
        self, query: SiteDescription, site_count: int, inventory: Inventory
    ) -> _SiteKernel:
        parameters = self.parameters
        segments = query.sites.segments[:site_count]
        query_segments = segments.T[self.key_languages]
        key_similarities = inventory.similarities[self.key_segments[:, None], query_segments]
        matches = self.site_keys @ (key_similarities * (query_segments != MISSING))
        shared = matches / np.sqrt(self.site_weights.sum(1, keepdims=True))
        shared /= np.sqrt((segments != MISSING) @ self.language_weights)

        smoothed = np.hstack(
            [
                _normalize_profiles(profiles[:site_count], inventory).smoothed[
                    :, : self.segment_count
                ]
                for profiles in query.profiles
            ]
        ).T.copy()
        context = self.context_profiles @ smoothed[self.segment_count :]
        context += parameters.neighbor_weight * _sum_adjacent(
            shared, self.positions, query.sites.positions[:site_count]
        )
        kernel = shared * (1 + parameters.interaction_weight * shared)
        kernel += self.current_profiles @ smoothed[: self.segment_count]
        return _SiteKernel(kernel * (1 + context) + parameters.context_offset * context, matches)


class _UnitProfiles(NamedTuple):
    profiles: NDArray[np.floating]
    smoothed: NDArray[np.floating]  # their product with the segment similarities


def _normalize_profiles(profiles: NDArray[np.float32], inventory: Inventory) -> _UnitProfiles:
    """Scale to unit norm under the segment similarities."""
    segments = np.flatnonzero(profiles.any(0))  # a few sites have few of a large inventory
    smoothed = profiles[:, segments] @ inventory.similarities[segments]
    norms = np.sqrt((profiles * smoothed).sum(1, keepdims=True))
    return _UnitProfiles(profiles / norms, smoothed / norms)


def _sum_adjacent(
    kernel: NDArray[np.float32],
    row_positions: NDArray[np.int64],
    column_positions: NDArray[np.int64],
) -> NDArray[np.float32]:
    """Add the kernel of the two previous sites to that of the two following ones, within words."""
    is_inner = (row_positions[1:, None] > 0) & (column_positions[1:] > 0)
    sums = np.zeros_like(kernel)
    sums[1:, 1:] = kernel[:-1, :-1] * is_inner
    sums[:-1, :-1] += kernel[1:, 1:] * is_inner
    return sums
