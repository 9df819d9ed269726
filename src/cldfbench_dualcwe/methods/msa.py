"""Jäger's method: characters from a multiple sequence alignment (MSA) of each concept's words."""

import numpy as np

from ..alignment.multiple import align_by_log_odds
from ..alignment.pair_hmm.model import CLASS_COUNT, FROM_GAP, FROM_MATCH, GAP, MATCH
from ..config.methods import METHOD_PARAMETERS
from ..phylo.characters import BinaryCharacters
from ..wordlist.words import Words
from .phmm import PairHMM, encode_sound_classes


class MSA(PairHMM):
    """The distances are those of the pair HMM. Only the tree comes from the characters."""

    @classmethod
    def get_default_replicate_count(cls, language_count: int) -> int:
        if language_count <= METHOD_PARAMETERS.msa_small_language_count:
            return METHOD_PARAMETERS.msa_small_replicate_count
        return METHOD_PARAMETERS.msa_large_replicate_count

    def build_characters(self, words: Words) -> BinaryCharacters:
        """Code each alignment column for the presence of any segment, and of each sound class."""
        sequences = encode_sound_classes(words)
        odds = self.model.compute_odds()
        transitions = odds.transitions
        # The aligner has a linear gap cost, for which this is the cost per segment of a gap of two.
        gap_transition_odds = np.sqrt(
            transitions[FROM_MATCH, GAP]
            * transitions[FROM_GAP, GAP]
            * transitions[FROM_GAP, MATCH]
            / transitions[FROM_MATCH, MATCH]
        )
        columns = align_by_log_odds(
            sequences,
            words.concept_indices,
            log_odds=np.log(odds.match * transitions[FROM_MATCH, MATCH]),
            gap_costs=-np.log(odds.gap * gap_transition_odds),
        )
        # Each column has one state for any segment, followed by one for each class.
        presence_states = columns * (CLASS_COUNT + 1) + 1
        class_states = presence_states + 1 + sequences.values
        word_indices = np.tile(sequences.get_sequence_indices(), 2)
        return BinaryCharacters.from_observations(
            words.language_indices[word_indices],
            words.concept_indices[word_indices],
            np.append(presence_states, class_states),
            shape=(words.language_count, words.concept_count),
        )
