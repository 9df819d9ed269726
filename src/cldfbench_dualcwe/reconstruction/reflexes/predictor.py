"""The reflex predictor of one target language."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray
lazy from rapidfuzz import distance, process

from ...config.reflexes import ReflexParameters
from ...util.progress import show_progress
from .decoding import WordDistribution, decode_words
from .evidence import EvidenceModel
from .inventory import Inventory
from .network import Weights
from .prefixes import Phonotactics, PrefixModel
from .reflex_table import ReflexTable
from .sites import CognateSet, Sites, align_sites, assign_reflexes

PRIOR_SIMILARITY = 0.3  # of the words of a language that shares no cognate set with the target
PRIOR_WORD_COUNT = 3
WEIGHT_EXPONENT = 2


class ReflexPredictor:
    """Learns from cognate sets how the words of `target` follow from those of other languages."""

    def __init__(
        self,
        cognate_sets: Sequence[CognateSet],
        target: int,
        *,
        language_count: int,
        inventory: Inventory,
        log_odds: NDArray[np.float32],
        parameters: ReflexParameters,
    ) -> None:
        """At least one of `cognate_sets` must have both the target and another language."""
        self.target = target
        self.inventory = inventory
        self.log_odds = log_odds
        self.parameters = parameters
        self.target_words = [members[target] for members in cognate_sets if target in members]
        training_sets = select_training_sets(cognate_sets, target)
        self.language_weights = _compute_language_weights(training_sets, target, language_count)
        sites = self.align_sources(training_sets, inventory)
        reflexes = assign_reflexes(
            sites,
            [members[target] for members in training_sets],
            language_weights=self.language_weights,
            inventory=inventory,
            log_odds=log_odds,
            parameters=parameters,
        )
        self.evidence_model = EvidenceModel(
            sites,
            reflexes,
            language_weights=self.language_weights,
            inventory=inventory,
            parameters=parameters,
        )
        self.phonotactics = Phonotactics(self.target_words, inventory)

    def predict_words(
        self, cognate_sets: Sequence[CognateSet], inventory: Inventory, weights: Weights
    ) -> list[WordDistribution]:
        """Predict the target's word in each set from the other words, of which it needs one.

        `inventory` is the one used in training, or extends it by segments that only occur here.
        """
        distributions = []
        batches = list(batched(cognate_sets, self.parameters.batch_size, strict=False))
        for batch in show_progress(batches, "Predicting") if len(batches) > 1 else batches:
            model = self.create_prefix_model(batch, inventory)
            distributions += decode_words(model, weights, self.parameters)
        return distributions

    def create_prefix_model(
        self, cognate_sets: Sequence[CognateSet], inventory: Inventory
    ) -> PrefixModel:
        table, phonotactics = self.evidence_model.table, self.phonotactics
        if inventory is not self.inventory:
            table = ReflexTable(table.attested_reflexes, inventory)
            phonotactics = Phonotactics(self.target_words, inventory)
        sites = self.align_sources(cognate_sets, inventory)
        return PrefixModel(self.evidence_model.compute_evidence(sites, table), table, phonotactics)

    def align_sources(self, cognate_sets: Sequence[CognateSet], inventory: Inventory) -> Sites:
        """Align the words of the languages nearest to the target, without the target's own."""
        ranks = np.argsort(np.argsort(-self.language_weights, stable=True)).tolist()
        source_sets = []
        for members in cognate_sets:
            sources = sorted(members.keys() - {self.target}, key=ranks.__getitem__)
            del sources[self.parameters.max_source_count :]
            source_sets.append({language: members[language] for language in sources})
        log_odds = self.log_odds
        if inventory is not self.inventory:  # a new segment aligns like the most similar known one
            nearest = inventory.similarities[:, : len(self.inventory)].argmax(1)
            log_odds = log_odds[np.ix_(nearest, nearest)]
        return align_sites(source_sets, len(ranks), inventory, log_odds)


def select_training_sets(cognate_sets: Sequence[CognateSet], target: int) -> list[CognateSet]:
    """Select the sets with the target and another language, the largest first."""
    shared_sets = (members for members in cognate_sets if target in members and len(members) > 1)
    return sorted(shared_sets, key=len, reverse=True)


def _compute_language_weights(
    cognate_sets: Sequence[CognateSet], target: int, language_count: int
) -> NDArray[np.float32]:
    """Weight each language by the similarity of its words to the target's. The maximum is 1."""
    languages = [language for members in cognate_sets for language in members]
    similarities = process.cpdist(
        [word for members in cognate_sets for word in members.values()],
        [members[target] for members in cognate_sets for _ in members],
        scorer=distance.Levenshtein.normalized_similarity,
    )
    sums = np.bincount(languages, similarities, language_count)
    counts = np.bincount(languages, minlength=language_count)
    means = (sums + PRIOR_WORD_COUNT * PRIOR_SIMILARITY) / (counts + PRIOR_WORD_COUNT)
    means[target] = 0
    return ((means / means.max()) ** WEIGHT_EXPONENT).astype(np.float32)
