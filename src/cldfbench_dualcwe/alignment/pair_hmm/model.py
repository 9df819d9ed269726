"""The probabilities of the pair HMM, and its odds against a null model of unrelated words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# In linse's notation, where I and H stand for ASJP's 3 and 5. "?" is for all other segments.
VOWEL_CLASSES = "ieEIauo"
SOUND_CLASSES = VOWEL_CLASSES + "pbfvmw8tdszcnrlSZCjTHykgxNqGh7L!?"
CLASS_COUNT = len(SOUND_CLASSES)
# The states emit a segment of both words, of one word, or of the other word. END emits nothing.
MATCH, GAP, OTHER_GAP, END = range(4)
# The rows of a transition matrix. Both gap states share one.
FROM_MATCH, FROM_GAP = range(2)


class Odds(NamedTuple):
    """The model's probabilities, divided by those of the null model."""

    match: NDArray[np.float64]  # (CLASS_COUNT, CLASS_COUNT)
    gap: NDArray[np.float64]  # (CLASS_COUNT,)
    transitions: NDArray[np.float64]  # as in `PairHMMModel`


@dataclass(frozen=True)
class PairHMMModel:
    """A model that is symmetric in the two words, and starts in the state MATCH."""

    match_emissions: NDArray[np.float64]  # (CLASS_COUNT, CLASS_COUNT), symmetric
    gap_emissions: NDArray[np.float64]  # (CLASS_COUNT,)
    # Shape (2, 4). In the row FROM_GAP, the column GAP continues the gap in the same word.
    transitions: NDArray[np.float64]
    # (CLASS_COUNT + 1,): the null model emits each class, or ends the word (the last entry).
    null_frequencies: NDArray[np.float64]
    regression: NDArray[np.float64]  # the slope and bias that turn log odds into a probability

    def predict_probability[Float: np.floating](self, log_odds: NDArray[Float]) -> NDArray[Float]:
        """Predict that two words are synonyms from similar languages, and not a random pair."""
        slope, bias = self.regression.astype(log_odds.dtype)
        return (1 + np.tanh((slope * log_odds + bias) / 2)) / 2

    def compute_odds(self) -> Odds:
        class_frequencies = self.null_frequencies[:-1]
        end_frequency = self.null_frequencies[-1]
        transitions = self.transitions.copy()
        transitions[:, END] /= end_frequency**2
        return Odds(
            match=self.match_emissions / np.outer(class_frequencies, class_frequencies),
            gap=self.gap_emissions / class_frequencies,
            transitions=transitions,
        )
