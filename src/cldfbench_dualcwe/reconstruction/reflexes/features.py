"""The network's input features. Any change here needs a new run of `etc/reflexes/train.py`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ...alignment.tokens import GAP
from ...config.reflexes import ReflexParameters
from .correspondences import CountTable
from .inventory import WORD_EDGE
from .reflex_table import EMPTY_REFLEX, ReflexTable
from .regression import RegressionScores, SiteDescription
from .sites import MISSING

type Features = NDArray[np.float32]


class SiteFeatures(NamedTuple):
    """The input of the network. The last axis of each array holds the features."""

    pairs: Features  # (site, source, candidate, feature)
    sources: Features  # (site, source, feature); the first feature is 0 for padding
    candidates: Features  # (site, candidate, feature)
    sites: Features  # (site, feature)


@dataclass(kw_only=True)
class SiteStatistics:
    """Pools the statistics of some sites over their source words, and chooses the candidates."""

    description: SiteDescription
    table: ReflexTable
    reflex_counts: Features  # by attested reflex
    language_weights: Features
    language_features: Features  # (language, feature)
    count_tables: list[CountTable]  # by field of `ContextKeys`
    count_rows: list[NDArray[np.intp]]  # likewise, each of shape (site, language)
    analogies: Features
    analogy_rows: NDArray[np.intp]  # (site, language)
    regression: RegressionScores
    parameters: ReflexParameters

    def __post_init__(self) -> None:
        table, sites, profiles = self.table, self.description.sites, self.description.profiles
        weights = (sites.segments != MISSING) * self.language_weights
        self.total_weights = weights.sum(1)
        self.weights = weights / self.total_weights[:, None]
        self.sources = np.argsort(-weights, 1, stable=True)
        self.sources = self.sources[:, : self.parameters.detailed_source_count]
        self.source_segments = self._select_sources(sites.segments)
        self.source_reflexes = np.where(
            self.source_segments == MISSING, MISSING, table.segment_reflexes[self.source_segments]
        )

        # Each estimate has the shape (site, reflex).
        self.frequencies = self._pad_reflexes(self.reflex_counts[None])[0]
        self.ridge = self._pad_reflexes(self.regression.ridge)
        self.smoothed_ridge = self.ridge[:, : table.attested_count] @ table.similarities
        self.phonetic = profiles.current @ table.segment_similarities.T
        self.masses = list(map(self._pad_reflexes, self.regression.neighbor_masses))
        copies = profiles.current @ np.eye(len(table), dtype=np.float32)[table.segment_reflexes]
        means = [
            self._pool_rows(counts.counts, rows, self.weights / (counts.totals + 1)[rows])
            for counts, rows in zip(self.count_tables[:-1], self.count_rows)
        ]
        neighbors = [mass / mass.sum(1, keepdims=True) for mass in self.masses]
        analogies = self._pool_rows(self.analogies, self.analogy_rows, self.weights)
        self.distributions = [copies, *means, *neighbors, analogies]

        scores = self.ridge.clip(0) + 0.4 * (means[0] + neighbors[0] + copies)
        scores += 0.1 * (means[-1] + analogies)
        familiarity = self.frequencies / (self.frequencies + 2)
        scores += 0.04 * (self.smoothed_ridge.clip(0) + self.phonetic) * familiarity
        ranking = -scores
        ranking[:, EMPTY_REFLEX] = -np.inf  # always the first candidate
        self.candidates = np.argsort(ranking, 1)[:, : self.parameters.candidate_count]
        squares = (self._select_candidates(scores) + 1e-3) ** 2
        self.priors = squares / squares.sum(1, keepdims=True)

    def compute_features(self) -> SiteFeatures:
        pairs = self._describe_pairs()
        return SiteFeatures(
            pairs=pairs,
            sources=self._describe_sources(pairs),
            candidates=self._describe_candidates(),
            sites=self._describe_sites(),
        )

    def _describe_pairs(self) -> Features:
        """Describe how each source segment corresponds to each candidate in the training data."""
        reflexes, segments = self.candidates[:, None], self.source_segments[..., None]
        counts, fractions = [], []
        for count_table, language_rows in zip(self.count_tables, self.count_rows):
            rows = self._select_sources(language_rows)[..., None]
            counts.append(count_table.get_counts(rows, reflexes))
            fractions.append(counts[-1] / (count_table.totals[rows] + 1))
        analogy_rows = self._select_sources(self.analogy_rows)[..., None]
        return stack_features(
            *fractions[:-1],
            *map(scale_counts, counts[:-2]),
            scale_probabilities(fractions[0]),
            scale_probabilities(counts[0] / (counts[-1] + 1)),  # of the source given the reflex
            self.analogies[analogy_rows, np.minimum(reflexes, self.analogies.shape[1] - 1)],
            self.table.segment_reflexes[segments] == reflexes,
            self.table.segment_similarities[reflexes, segments],
        )

    def _describe_sources(self, pairs: Features) -> Features:
        sites = self.description.sites
        # How well each source word agrees with the others, at this site and over the whole word.
        agreements = np.einsum("skcf,sc->skf", pairs[..., [0, -1]], self.priors)
        word_agreements = np.add.reduceat(agreements, sites.starts) / sites.widths[:, None, None]
        columns = stack_features(
            self.source_segments != MISSING,
            self._select_sources(self.weights),
            self.source_segments == GAP,
            scale_counts(self.frequencies[self.source_reflexes]),
            self._select_sources(self.description.previous_segments) == WORD_EDGE,
            self._select_sources(self.description.following_segments) == WORD_EDGE,
            *(
                scale_counts(counts.totals[self._select_sources(rows)])
                for counts, rows in zip(self.count_tables, self.count_rows)
            ),
        )
        return _join_features(
            columns,
            self.language_features[self.sources],
            agreements,
            word_agreements[sites.set_indices],
        )

    def _describe_candidates(self) -> Features:
        table, candidates, profiles = self.table, self.candidates, self.description.profiles
        distributions = [*map(self._select_candidates, self.distributions), self.priors]
        scores = [*map(self._select_candidates, (self.ridge, self.smoothed_ridge, self.phonetic))]
        phonetic_features = table.features[candidates]
        expected_features = np.einsum("sc,scf->sf", self.priors, phonetic_features)
        source_features = profiles.current @ table.inventory.features
        columns = stack_features(
            *distributions,
            *map(scale_probabilities, (*distributions, scores[0].clip(0))),
            *(2 * values for values in scores),
            *(scale_counts(self._select_candidates(mass)) for mass in self.masses),
            scale_counts(self.frequencies[candidates]),
            self.frequencies[candidates] == 0,
            scale_counts(table.lengths[candidates]),
            table.lengths[candidates] > 1,
            self._compare_segments(profiles.current, table.has_segment),
            *(
                self._compare_segments(context, table.segment_similarities)
                for context in profiles[1:5]
            ),
            *(
                scale_counts(np.abs(phonetic_features - values[:, None]).sum(2))
                for values in (expected_features, source_features)
            ),
        )
        return _join_features(columns, phonetic_features / 2)

    def _describe_sites(self) -> Features:
        sites, profiles = self.description.sites, self.description.profiles
        remaining_counts = sites.widths[sites.set_indices] - sites.positions
        is_first, is_last = sites.positions == 0, remaining_counts == 1
        columns = stack_features(
            is_first,
            is_last,
            scale_counts(sites.positions),
            scale_counts(remaining_counts),
            scale_counts((self.weights > 0).sum(1)),
            scale_counts(self.total_weights),
            scale_counts(self.reflex_counts.sum(keepdims=True)) - 2,
            self.regression.max_similarities,
            self.ridge.sum(1),
            *(scale_counts(mass.sum(1)) for mass in self.masses),
        )
        gaps = stack_features(profiles.current[:, GAP], self.priors[:, 0], self.priors.max(1))
        return _join_features(
            columns,
            self.weights @ self.language_features,
            gaps,
            np.roll(gaps, 1, 0) * ~is_first[:, None],
            np.roll(gaps, -1, 0) * ~is_last[:, None],
            *(context @ self.table.inventory.features / 2 for context in profiles[:3]),
        )

    def _select_sources(self, values: NDArray) -> NDArray:
        return values[np.arange(len(values))[:, None], self.sources]

    def _select_candidates(self, values: NDArray) -> NDArray:
        return values[np.arange(len(values))[:, None], self.candidates]

    def _compare_segments(self, profiles: Features, reflex_values: NDArray) -> Features:
        """Average `reflex_values`, of shape (reflex, segment), over each site's profile."""
        return np.einsum("sv,scv->sc", profiles, reflex_values[self.candidates])

    def _pad_reflexes(self, values: NDArray) -> Features:
        padded = np.zeros((len(values), len(self.table)), np.float32)
        padded[:, : values.shape[1]] = values[:, : len(self.table)]
        return padded

    def _pool_rows(self, values: Features, rows: NDArray[np.intp], weights: NDArray) -> Features:
        """Compute the weighted sum of `values[rows]` over the languages."""
        offsets = np.arange(len(rows) + 1) * rows.shape[1]
        selection = (weights.ravel(), rows.ravel() % len(values), offsets)
        return self._pad_reflexes(csr_array(selection, (len(rows), len(values))) @ values)


def scale_counts(counts: NDArray) -> NDArray:
    return np.log1p(counts, dtype=np.float32) / 2


def scale_probabilities(probabilities: NDArray) -> NDArray:
    return np.log1p(300 * probabilities, dtype=np.float32) / 3


def stack_features(*columns: NDArray) -> Features:
    """Stack along a new last axis. The other columns are broadcast to the shape of the first."""
    features = np.empty((*columns[0].shape, len(columns)), np.float32)
    for index, column in enumerate(columns):
        features[..., index] = column
    return features


def _join_features(*groups: NDArray) -> Features:
    return np.concatenate(groups, -1, dtype=np.float32)
