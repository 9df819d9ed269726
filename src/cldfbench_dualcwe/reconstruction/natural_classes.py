"""The natural classes that the condition of a sound law may name."""

import numpy as np

from ..alignment.tokens import BOUNDARY
from .inventory import WORD_EDGE, Mask, SegmentInventory


def list_natural_classes(inventory: SegmentInventory) -> dict[str, Mask]:
    """Return the states of each class by its name. Of two that fit equally, the first is taken."""
    classes, states = inventory.classes, np.arange(len(inventory))
    is_word_edge, is_boundary = states == WORD_EDGE, states == BOUNDARY
    return {
        "#": is_word_edge,
        "V": classes.vowel,
        "C": classes.consonant,
        "+": is_boundary,
        "#, +": is_word_edge | is_boundary,
        "V[front]": classes.front_vowel,
        "V[back]": classes.back_vowel,
        "V[high]": classes.high_vowel,
        "V[low]": classes.low_vowel,
        "V[round]": classes.rounded_vowel,
        "V[non-high]": classes.vowel & ~classes.high_vowel,
        "V[non-front]": classes.vowel & ~classes.front_vowel,
        "V[high front]": classes.high_vowel & classes.front_vowel,
        "V[long]": classes.vowel & classes.long,
        "V[nasal]": classes.vowel & classes.nasalized,
        "V[front], j": classes.palatalizing,
        "C, #": classes.consonant | is_word_edge | is_boundary,
        "C[nasal]": classes.nasal,
        "C[liquid]": classes.liquid,
        "C[stop]": classes.stop,
        "C[fricative]": classes.fricative,
        "C[obstruent]": classes.obstruent,
        "C[voiced]": classes.consonant & classes.voiced,
        "C[voiceless]": classes.consonant & ~classes.voiced,
        "C[labial]": classes.labial,
        "C[coronal]": classes.coronal,
        "C[palatal]": classes.palatal,
        "C[dorsal]": classes.dorsal,
        "[sonorant]": classes.vowel | classes.nasal | classes.liquid | classes.glide,
    }
