"""The candidate reflexes of each site, with features that mean the same in any dataset."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...alignment.tokens import GAP
from ...config.reflexes import ReflexParameters
from .correspondences import build_context_keys, count_correspondences, estimate_by_analogy
from .features import Features, SiteFeatures, SiteStatistics, stack_features
from .inventory import WORD_EDGE, Inventory, Word
from .reflex_table import EMPTY_REFLEX, ReflexTable
from .regression import SiteDescription, SiteRegression, describe_sites
from .sites import MISSING, Sites


class Evidence(NamedTuple):
    description: SiteDescription
    features: SiteFeatures
    candidates: NDArray[np.intp]  # (site, candidate), indices into the reflex table
    priors: Features  # (site, candidate), a rough distribution from the counts alone
    source_reflexes: NDArray[np.intp]  # (site, source), or MISSING


class EvidenceModel:
    """What the training sites say about the reflexes of one target language."""

    def __init__(
        self,
        sites: Sites,
        reflexes: Sequence[Word],
        *,
        language_weights: NDArray[np.float32],
        inventory: Inventory,
        parameters: ReflexParameters,
    ) -> None:
        self.parameters = parameters
        self.language_weights = language_weights
        self.table = ReflexTable(reflexes, inventory)
        reflex_indices = np.array([self.table.index_by_reflex[reflex] for reflex in reflexes])
        self.reflex_counts = np.bincount(reflex_indices).astype(np.float32)
        description = describe_sites(sites, language_weights, inventory)
        self.count_tables = count_correspondences(description, reflex_indices, inventory)
        self.regression = SiteRegression(
            description,
            reflex_indices[: parameters.max_kernel_site_count],
            language_weights=language_weights,
            inventory=inventory,
            parameters=parameters.kernel,
        )
        self.language_features = self._describe_languages(description, reflex_indices)

    def compute_evidence(self, sites: Sites, table: ReflexTable) -> Evidence:
        """Choose and describe the candidates. `table` may extend the inventory of `self.table`."""
        description = describe_sites(sites, self.language_weights, table.inventory)
        keys = build_context_keys(description, table.inventory)
        analogies, analogy_rows = estimate_by_analogy(
            self.count_tables[0], keys.segment, table.inventory
        )
        statistics = SiteStatistics(
            description=description,
            table=table,
            reflex_counts=self.reflex_counts,
            language_weights=self.language_weights,
            language_features=self.language_features,
            count_tables=self.count_tables,
            count_rows=[counts.find_rows(key) for counts, key in zip(self.count_tables, keys)],
            analogies=analogies,
            analogy_rows=analogy_rows,
            regression=self.regression.score_sites(description, table.inventory),
            parameters=self.parameters,
        )
        return Evidence(
            description=description,
            features=statistics.compute_features(),
            candidates=statistics.candidates,
            priors=statistics.priors,
            source_reflexes=statistics.source_reflexes,
        )

    def _describe_languages(
        self, description: SiteDescription, reflex_indices: NDArray[np.int64]
    ) -> Features:
        """Measure how often each source equals the target, and how regularly they correspond."""
        segments = description.sites.segments
        counts = self.count_tables[0]
        rows = counts.find_rows(build_context_keys(description, self.table.inventory).segment)
        reflexes = reflex_indices[:, None]
        held_out_probabilities = (counts.get_counts(rows, reflexes) - 1) / (
            counts.totals[rows].clip(1) - 0.5
        )
        is_equal = self.table.segment_reflexes[segments] == reflexes
        is_segment = ~np.isin(segments, (MISSING, GAP, WORD_EDGE))

        def compute_mean(values: NDArray, mask: NDArray[np.bool_]) -> NDArray:
            return ((values * mask).sum(0) + 1) / (mask.sum(0) + 2)

        return stack_features(
            self.language_weights,
            compute_mean(is_equal, is_segment),
            compute_mean(held_out_probabilities, is_segment),
            compute_mean(is_equal, segments == GAP),
            compute_mean(reflexes == EMPTY_REFLEX, is_segment),
        )
