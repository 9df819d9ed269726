"""The states of an alignment site, and their natural classes."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy from soundvectors import FeatureBundle

from ..alignment.tokens import (
    BOUNDARY,
    CLOSING_BRACKET,
    GAP,
    MARKERS,
    OPENING_BRACKET,
    SegmentKind,
    Tokens,
)

# Brackets never occur at a site, so their indices are free for two other uses.
ABSENT = OPENING_BRACKET  # a word lacks the whole morpheme, which is not a sound change
WORD_EDGE = CLOSING_BRACKET
FIRST_SEGMENT = len(MARKERS)
GAP_NAME, BOUNDARY_NAME, WORD_EDGE_NAME = MARKERS[GAP], MARKERS[BOUNDARY], "#"

type Mask = NDArray[np.bool_]

# Features in which transcribers of one sound commonly differ, as in e : ɛ, t : t̪ and ɸ : f.
_NOTATIONAL_FEATURES = ("tense", "distr", "strid")


@dataclass(frozen=True)
class SegmentInventory:
    """The segments of a family, indexed by state. States below FIRST_SEGMENT are markers."""

    names: list[str]
    kinds: NDArray[np.integer]
    features: NDArray[np.int8]  # (state_count, 39), the values of soundvectors

    @classmethod
    def from_tokens(cls, tokens: Tokens) -> SegmentInventory:
        names = tokens.segment_names.tolist()
        names[ABSENT], names[WORD_EDGE] = GAP_NAME, WORD_EDGE_NAME
        return cls(names, tokens.segment_kinds, tokens.segment_features)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def classes(self) -> SegmentClasses:
        return SegmentClasses(self.kinds, self.features)

    @cached_property
    def notation_groups(self) -> NDArray[np.intp]:
        """By state: a label shared by segments so similar that transcribers may mean one sound."""
        classes, features = self.classes, self.features.copy()
        is_comparable = (classes.vowel | classes.consonant) & features.any(axis=1)
        ignored = [
            (~classes.dental_or_alveolar_fricative, _NOTATIONAL_FEATURES),  # but not s : θ
            (classes.liquid & ~classes.lateral, ("cons", "cont")),  # r : ɾ : ɹ
            (classes.low_vowel, ("front", "back")),  # a : ɐ : ɑ
        ]
        for mask, feature_names in ignored:
            features[np.ix_(mask, np.isin(get_feature_names(), feature_names))] = 0
        keys = np.column_stack([features, np.where(is_comparable, -1, np.arange(len(self)))])
        return np.unique(keys, axis=0, return_inverse=True)[1]


def get_feature_names() -> list[str]:
    return [field.name for field in fields(FeatureBundle)]


class SegmentClasses:
    """Natural classes as boolean masks over states."""

    def __init__(self, kinds: NDArray[np.integer], features: NDArray[np.int8]) -> None:
        values = dict(zip(get_feature_names(), features.T))
        has = {name: column > 0 for name, column in values.items()}
        self.segment = kinds != SegmentKind.MARKER
        self.tone = kinds == SegmentKind.TONE
        self.vowel = vowel = kinds == SegmentKind.VOWEL
        self.consonant = consonant = kinds == SegmentKind.CONSONANT
        self.voiced, self.long, self.nasalized = has["voi"], has["long"], has["nas"]

        self.glottal = consonant & has["laryngeal"]
        self.glide = consonant & ~has["cons"] & (has["dorsal"] | has["lab"])
        self.obstruent = consonant & ~has["son"] & ~self.glottal
        self.affricate = self.obstruent & has["delrel"]
        self.fricative = self.obstruent & has["cont"] & ~self.affricate
        self.stop = self.obstruent & ~self.affricate & ~self.fricative
        self.nasal = consonant & has["son"] & has["nas"]
        self.liquid = consonant & has["son"] & ~self.nasal & ~self.glide
        self.lateral = has["lat"]

        self.labial = consonant & (has["lab"] | self.glide & has["round"] & ~has["cor"])
        self.coronal = consonant & (values["ant"] != 0) & ~self.labial
        self.dorsal = consonant & ~self.labial & ~self.coronal & ~self.glottal
        self.anterior = self.coronal & has["ant"]
        self.retroflex = self.coronal & ~has["ant"] & ~has["distr"]
        self.uvular = self.dorsal & has["lo"]
        self.palatal = self.coronal & ~has["ant"] & has["distr"] | self.dorsal & has["cor"]
        self.dental_or_alveolar_fricative = self.anterior & self.fricative
        self.dental_fricative = self.dental_or_alveolar_fricative & ~has["strid"] & ~has["lat"]
        self.sibilant = self.coronal & (self.affricate | self.fricative)  # in a wide sense
        self.secondary_articulation = (consonant & ~self.glide) & (
            has["round"]
            | self.dorsal & has["cor"]
            | self.anterior & has["dorsal"]
            | self.obstruent & has["nas"]
        )

        self.high_vowel, self.low_vowel = vowel & has["hi"], vowel & has["lo"]
        self.front_vowel = vowel & has["front"] & ~has["lo"]
        self.back_vowel, self.rounded_vowel = vowel & has["back"], vowel & has["round"]
        self.central_vowel = vowel & ~has["front"] & ~has["back"] & ~has["lo"]
        self.diphthong = vowel & (values["backshift"] != 0)
        self.palatalizing = self.front_vowel | self.glide & self.palatal
