"""Random inputs for the word encoder."""

import numpy as np

from cldfbench_dualcwe import get_recipe
from cldfbench_dualcwe.config.encoder import EncoderParameters
from cldfbench_dualcwe.util.sequences import Sequences
from cldfbench_dualcwe.wordlist.segments import FEATURE_COUNT
from cldfbench_dualcwe.wordlist.words import Words

PAPER_PARAMETERS = EncoderParameters.from_recipe(get_recipe("paper"))
SEGMENT_COUNT = 30


def generate_random_words(rng, *, language_count, concept_count, max_length=20):
    """Generate one word for each language and concept."""
    word_count = language_count * concept_count
    lengths = rng.integers(1, max_length + 1, word_count)
    return Words(
        sequences=Sequences.from_lengths(rng.integers(SEGMENT_COUNT, size=lengths.sum()), lengths),
        language_indices=np.tile(np.arange(language_count), concept_count),
        concept_indices=np.repeat(np.arange(concept_count), language_count),
        form_indices=np.arange(word_count),
        graphemes=tuple(map(str, range(SEGMENT_COUNT))),
        features=rng.integers(-1, 2, (SEGMENT_COUNT, FEATURE_COUNT)).astype(np.int8),
        language_count=language_count,
        concept_count=concept_count,
    )
