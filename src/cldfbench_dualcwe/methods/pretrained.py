"""Uses of the pretrained encoder under any method: the permutation test and centered vectors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ..config.recipe import DEFAULT_RECIPE
from ..config.relatedness import PERMUTATION_TEST_PARAMETERS, PermutationTestParameters
from ..distances.slots import SlotIndex, index_word_slots
from ..distances.vectors import Centering, gather_as_float32
from ..encoder.pretrained import load_retention_rates, load_weights, load_world_statistics
from ..relatedness.permutation import GlobalConceptMeans, PermutationTest, build_permutation_test
from ..wordlist.model import Concept
from ..wordlist.words import Lexicon, Words
from .base import Method, WordEncoder
from .dualcwe import DualCWE, compute_word_vectors


class PretrainedEmbedder(NamedTuple):
    """The source of the pretrained encoder's vectors for the forms of one wordlist."""

    device: str
    stored_vectors: NDArray[np.float16] | None = None  # of all forms, if they exist already

    @classmethod
    def from_method(cls, method: Method, device: str) -> Self:
        return cls(device=device, stored_vectors=method.get_pretrained_vectors())

    def build_words(self, lexicon: Lexicon, form_indices: NDArray[np.intp]) -> Words:
        """Build the input of `embed_words`, which needs no transcription if vectors are stored."""
        if self.stored_vectors is None:
            return lexicon.transcribe_words(form_indices)
        return lexicon.build_untranscribed_words(form_indices)

    def embed_words(self, words: Words) -> NDArray[np.float32]:
        """Return the vectors of `words`, in their own order."""
        if self.stored_vectors is None:
            vectors = compute_word_vectors(DEFAULT_RECIPE, load_weights(), words, self.device)
            return vectors.astype(np.float32)
        return gather_as_float32(self.stored_vectors, words.form_indices)


def get_centered_encoder(method: Method, words: Words, device: str) -> WordEncoder:
    """Return `method` if its vectors are centered, and else the pretrained encoder for `words`.

    The detection of cognates and of loans needs centered vectors.
    """
    if is_centered_encoder(method):
        return method
    return DualCWE.from_pretrained(words, device)


def is_centered_encoder(method: Method) -> TypeGuard[DualCWE]:
    return isinstance(method, DualCWE) and method.centering is not None


def select_tested_concepts(
    slots: SlotIndex,
    concepts: Sequence[Concept],
    parameters: PermutationTestParameters = PERMUTATION_TEST_PARAMETERS,
) -> NDArray[np.bool_]:
    """Select widespread concepts, basic vocabulary first, and enough of each language's own.

    Basic vocabulary is what most of the world's wordlists include, and is seldom borrowed.
    Returns a concept mask.
    """
    coverage = slots.coverage
    global_coverage = load_world_statistics().get_cluster_counts(concepts)
    attested_language_count = np.count_nonzero(np.bincount(slots.language_indices))
    is_widespread = coverage >= parameters.widespread_coverage * attested_language_count
    order = np.lexsort((-coverage, -global_coverage * is_widespread, ~is_widespread))
    is_selected = slots.select_best_attested(parameters.min_concepts_per_language, order)
    is_selected[order[: parameters.tested_concept_count]] = True
    return is_selected


def create_permutation_test(
    words: Words, concepts: Sequence[Concept], embedder: PretrainedEmbedder
) -> PermutationTest:
    """Create the test on the tested concepts of `words`. `concepts` are in the wordlist's order."""
    concepts = [concepts[index] for index in words.wordlist_indices.concepts]
    is_tested = select_tested_concepts(index_word_slots(words), concepts)
    tested_words = words.select_rows(np.flatnonzero(is_tested[words.concept_indices]))
    return _create_compact_test(tested_words, concepts, embedder)


def create_permutation_test_for_forms(
    lexicon: Lexicon, form_indices: NDArray[np.intp], embedder: PretrainedEmbedder
) -> PermutationTest:
    """Create the test for some forms of a wordlist. Only those it uses are transcribed."""
    wordlist = lexicon.wordlist
    slots = index_word_slots(lexicon.build_untranscribed_words(form_indices))
    is_tested = select_tested_concepts(slots, wordlist.concepts)
    tested_forms = form_indices[is_tested[wordlist.forms.concept[form_indices]]]
    return _create_compact_test(
        embedder.build_words(lexicon, tested_forms), wordlist.concepts, embedder
    )


def _create_compact_test(
    words: Words, concepts: Sequence[Concept], embedder: PretrainedEmbedder
) -> PermutationTest:
    """Create a test that has only the concepts attested in `words`, indexed consecutively."""
    attested_concepts, dense_indices = np.unique(words.concept_indices, return_inverse=True)
    compact_words = replace(
        words,
        concept_indices=dense_indices.astype(np.int32),
        concept_count=len(attested_concepts),
        permutation=None,
    )
    return create_permutation_test_for_all_concepts(
        compact_words, [concepts[index] for index in attested_concepts], embedder
    )


def create_permutation_test_for_all_concepts(
    words: Words, concepts: Sequence[Concept], embedder: PretrainedEmbedder
) -> PermutationTest:
    """Create a test on all `concepts`, which keep their indices."""
    statistics = load_world_statistics()
    vectors = compute_centered_vectors(words, statistics.centre, embedder)
    means, squared_errors = statistics.get_concept_means(concepts)
    global_means = GlobalConceptMeans(means=means, errors=squared_errors)
    rate_by_id = load_retention_rates()
    rates = np.array([rate_by_id.get(concept.concepticon_id, 0.0) for concept in concepts])
    return build_permutation_test(index_word_slots(words), vectors, global_means, rates)


def compute_centered_vectors(
    words: Words, center: NDArray[np.float32], embedder: PretrainedEmbedder
) -> NDArray[np.float32]:
    """Embed `words` with the pretrained encoder, and subtract `center` and the language means."""
    vectors = embedder.embed_words(words)
    centering = Centering.from_center(center).add_languages(
        vectors, words.language_indices, by_language=True
    )
    return centering.center_vectors(vectors, words.language_indices)
