"""Forms as sequences of segments, which are the only input to inference."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.sequences import Sequences
from .model import Wordlist, WordlistShape
from .segments import FEATURE_COUNT
from .transcription import Transcriber, Transcription


class IndexPermutation(NamedTuple):
    """A permutation of the language indices and one of the concept indices."""

    languages: NDArray[np.intp]
    concepts: NDArray[np.intp]

    def invert_permutation(self) -> IndexPermutation:
        return IndexPermutation(
            languages=self.languages.argsort(), concepts=self.concepts.argsort()
        )


@dataclass(frozen=True)
class Words:
    """One row per form, sorted by concept, language and segments regardless of the input order."""

    sequences: Sequences  # indices into `graphemes`
    language_indices: NDArray[np.int32]
    concept_indices: NDArray[np.int32]
    form_indices: NDArray[np.intp]  # rows of `Wordlist.forms`
    graphemes: tuple[str, ...]
    features: NDArray[np.integer]  # shape (grapheme_count, FEATURE_COUNT), or hashed symbols
    language_count: int
    concept_count: int
    permutation: IndexPermutation | None = None  # set by `sort_by_content`

    def __len__(self) -> int:
        return len(self.form_indices)

    @property
    def wordlist_indices(self) -> IndexPermutation:
        """The wordlist's index for each language index and concept index of these words."""
        return self.permutation or IndexPermutation(
            languages=np.arange(self.language_count), concepts=np.arange(self.concept_count)
        )

    def sort_by_content(self) -> Words:
        """Renumber languages and concepts in the order of a hash of their words.

        Sampling, tie-breaking and rounding depend on the indices, so this makes results
        independent of IDs and names.
        """
        word_hashes = self.sequences.compute_hashes()
        language_hashes = _combine_hashes(word_hashes, self.language_indices, self.language_count)
        concept_hashes = _combine_hashes(
            word_hashes + language_hashes[self.language_indices],
            self.concept_indices,
            self.concept_count,
        )
        # A second pass separates languages that have the same words for different concepts.
        language_hashes = _combine_hashes(
            word_hashes + concept_hashes[self.concept_indices],
            self.language_indices,
            self.language_count,
        )
        permutation = IndexPermutation(
            languages=language_hashes.argsort(kind="stable"),
            concepts=concept_hashes.argsort(kind="stable"),
        )
        inverse = permutation.invert_permutation()
        language_indices = inverse.languages.astype(np.int32)[self.language_indices]
        concept_indices = inverse.concepts.astype(np.int32)[self.concept_indices]
        order = np.argsort(
            concept_indices.astype(np.int64) * self.language_count + language_indices, kind="stable"
        )
        renumbered = replace(
            self,
            language_indices=language_indices,
            concept_indices=concept_indices,
            permutation=permutation,
        )
        return renumbered.select_rows(order)

    def select_rows(self, rows: NDArray[np.integer]) -> Words:
        """Select words. The caller must order `rows` so that the result is sorted."""
        return replace(
            self,
            sequences=self.sequences.select_rows(rows),
            language_indices=self.language_indices[rows],
            concept_indices=self.concept_indices[rows],
            form_indices=self.form_indices[rows],
        )


def _mix_bits(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Apply one xorshift-multiply round, with a multiplier from SplitMix64."""
    return (hashes ^ (hashes >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def _combine_hashes(
    hashes: NDArray[np.uint64], group_indices: NDArray[np.int32], group_count: int
) -> NDArray[np.uint64]:
    """Compute an order-independent hash of each group, as the sum of its mixed hashes."""
    group_hashes = np.zeros(group_count, np.uint64)
    np.add.at(group_hashes, group_indices, _mix_bits(_mix_bits(hashes)))
    return group_hashes


def build_words(wordlist: Wordlist, transcription: Transcription) -> Words:
    """Build the words of a wordlist. `transcription` has one non-empty sequence per form."""
    return sort_words(
        transcription,
        language_indices=wordlist.forms.language,
        concept_indices=wordlist.forms.concept,
        shape=wordlist.shape,
    )


def sort_words(
    transcription: Transcription,
    *,
    language_indices: NDArray[np.int32],
    concept_indices: NDArray[np.int32],
    shape: WordlistShape,
) -> Words:
    """Sort sequences by concept, language and hash. Both index arrays have one value for each."""
    sequences = transcription.sequences
    order = np.lexsort((sequences.compute_hashes(), language_indices, concept_indices))
    return Words(
        sequences=sequences.select_rows(order),
        language_indices=language_indices[order],
        concept_indices=concept_indices[order],
        form_indices=order,
        graphemes=transcription.graphemes,
        features=transcription.features,
        language_count=shape.language_count,
        concept_count=shape.concept_count,
    )


@dataclass(frozen=True)
class Lexicon:
    """A wordlist whose forms can all be transcribed, and the transcriber for them."""

    wordlist: Wordlist
    transcriber: Transcriber

    def transcribe_words(self, form_indices: NDArray[np.intp] | None = None) -> Words:
        """Transcribe the forms at `form_indices`, or all forms."""
        wordlist = self.wordlist
        if form_indices is not None:
            wordlist = replace(wordlist, forms=wordlist.forms.select_rows(form_indices))
        words = build_words(wordlist, self.transcriber.transcribe_forms(wordlist.forms.segments))
        if form_indices is None:
            return words
        return replace(words, form_indices=form_indices[words.form_indices])

    def build_untranscribed_words(self, form_indices: NDArray[np.intp]) -> Words:
        """Build words with empty sequences, for forms that are compared by stored embeddings."""
        forms = self.wordlist.forms
        order = np.lexsort((forms.language[form_indices], forms.concept[form_indices]))
        form_indices = form_indices[order]
        lengths = np.zeros(len(form_indices), np.int32)
        return Words(
            sequences=Sequences.from_lengths(np.zeros(0, np.int32), lengths),
            language_indices=forms.language[form_indices],
            concept_indices=forms.concept[form_indices],
            form_indices=form_indices,
            graphemes=(),
            features=np.zeros((0, FEATURE_COUNT), np.int8),
            language_count=len(self.wordlist.languages),
            concept_count=len(self.wordlist.concepts),
        )
