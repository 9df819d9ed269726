"""The strings of segments that the target language may have at a site."""

from collections.abc import Sequence

import numpy as np

from ...alignment.tokens import GAP, SegmentKind
from .inventory import RESERVED_NAMES, WORD_EDGE, Inventory, Word
from .sites import concatenate_words

EMPTY_REFLEX = 0


class ReflexTable:
    """The empty reflex, the attested reflexes, and then every other segment of the inventory.

    Arrays are indexed by reflex, except `segment_reflexes`, which maps a segment to its reflex.
    """

    def __init__(self, attested_reflexes: Sequence[Word], inventory: Inventory) -> None:
        self.inventory = inventory
        self.attested_reflexes = list(dict.fromkeys([(), *attested_reflexes]))
        segment_reflexes = [
            () if segment in (GAP, WORD_EDGE) else (segment,) for segment in range(len(inventory))
        ]
        self.reflexes = list(dict.fromkeys([*self.attested_reflexes, *segment_reflexes]))
        self.index_by_reflex = {reflex: index for index, reflex in enumerate(self.reflexes)}
        self.segment_reflexes = np.array([self.index_by_reflex[key] for key in segment_reflexes])
        self.lengths = np.array([len(reflex) for reflex in self.reflexes])

        words = concatenate_words([reflex or (GAP,) for reflex in self.reflexes])
        ends = words.starts + words.lengths - 1
        self.first_segments = words.values[words.starts]
        self.last_segments = words.values[ends]
        self.penultimate_segments = words.values[np.maximum(ends - 1, words.starts)]
        is_vowel = inventory.kinds[words.values] == SegmentKind.VOWEL
        self.vowels = np.maximum.reduceat(is_vowel * words.values, words.starts)  # GAP for none

        weights = np.zeros((len(self.reflexes), len(inventory)), np.float32)
        np.add.at(weights, (words.get_sequence_indices(), words.values), 1)
        self.has_segment = weights > 0
        weights /= words.lengths[:, None]
        self.features = weights @ inventory.features
        self.segment_similarities = weights @ inventory.similarities  # (reflex, segment)
        self.segment_similarities[EMPTY_REFLEX, : len(RESERVED_NAMES)] = 1, 0, 1
        # (attested reflex, reflex)
        self.similarities = weights[: self.attested_count] @ self.segment_similarities.T

    def __len__(self) -> int:
        return len(self.reflexes)

    @property
    def attested_count(self) -> int:
        return len(self.attested_reflexes)
