"""The interface of a method of comparing words."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..config.recipe import InitialWeights, Recipe
from ..distances.comparers import ComparableWords
from ..distances.results import DistanceEstimate
from ..errors import UserError
from ..phylo.bionj import build_bionj_tree
from ..phylo.characters import BinaryCharacters
from ..phylo.distance_trees import build_bagged_tree, join_cluster_trees
from ..phylo.resampling import get_default_replicate_count
from ..phylo.splits import SplitCounter
from ..phylo.support import count_between_cluster_splits, count_within_cluster_splits
from ..phylo.tree import Tree
from ..wordlist.words import Lexicon, Words
from .descriptions import MethodDescription, describe_method

type NamedArrays = Mapping[str, NDArray]


class TrainingOptions(NamedTuple):
    seed: int
    device: str = "auto"
    start: InitialWeights | None = "scratch"  # None uses the weights without training
    checkpoint_stem: Path | None = None


class RetainedMasks(NamedTuple):
    """The languages and forms of a wordlist that its extension retains. They come first in it."""

    language_mask: NDArray[np.bool_]
    form_mask: NDArray[np.bool_]


class FitResult[FittedMethod](NamedTuple):
    method: FittedMethod
    losses: list[float]  # one for each training step


@dataclass(frozen=True)
class Method(ABC):
    """A method, fitted to the forms of one wordlist.

    A subclass that learns nothing only has to implement `prepare_words`.
    """

    recipe: Recipe

    @classmethod
    def fit_words(cls, recipe: Recipe, words: Words, options: TrainingOptions) -> FitResult[Self]:
        """Fit the method to all words of a wordlist."""
        return FitResult(method=cls(recipe), losses=[])

    def refit_words(
        self, words: Words, retained: RetainedMasks, options: TrainingOptions
    ) -> FitResult[Self]:
        """Fit the method to all words of an extended wordlist, starting from its current state."""
        return FitResult(method=self, losses=[])

    def extend_wordlist(
        self, lexicon: Lexicon, retained: RetainedMasks, options: TrainingOptions
    ) -> Self:
        """Cover an extended wordlist without training. Retained words compare exactly as before."""
        return self

    @abstractmethod
    def prepare_words(self, words: Words) -> ComparableWords:
        """Prepare any words of the wordlist for comparison."""

    def prepare_forms(self, lexicon: Lexicon, form_indices: NDArray[np.intp]) -> ComparableWords:
        """Prepare some rows of the wordlist's forms for comparison."""
        return self.prepare_words(lexicon.transcribe_words(form_indices))

    def get_pretrained_vectors(self) -> NDArray[np.float16] | None:
        """Return the vectors of all forms, if the unadapted pretrained encoder computed them."""
        return None

    def build_characters(self, words: Words) -> BinaryCharacters | None:
        """Build characters for a maximum-likelihood search, which then replaces `build_tree`."""
        return None

    @classmethod
    def get_default_replicate_count(cls, language_count: int) -> int:
        return get_default_replicate_count(language_count)

    def build_tree(
        self, estimate: DistanceEstimate, split_counter: SplitCounter, seed: int
    ) -> Tree:
        """Build a BIONJ tree for each cluster and join them. The root is arbitrary.

        The replicate trees are added to `split_counter`; the result must not depend on them.
        """
        clusters = estimate.clusters
        members = [cluster.language_indices for cluster in clusters]
        rng = np.random.default_rng([seed, 1])
        for cluster in clusters:
            count_within_cluster_splits(split_counter, cluster, rng)
        if len(clusters) > 1:
            count_between_cluster_splits(split_counter, members, estimate.between_clusters, rng)
        if self.recipe.bagging:
            trees = [build_bagged_tree(cluster) for cluster in clusters]
        else:
            trees = [build_bionj_tree(cluster.distances) for cluster in clusters]
        preferred_pairs = estimate.links.select_preferred_pairs()
        return join_cluster_trees(members, trees, estimate.distances, preferred_pairs)

    def describe_recipe(self, start: InitialWeights) -> MethodDescription:
        return describe_method(self.recipe, start)

    def to_arrays(self) -> NamedArrays:
        """Return the state from which `from_arrays` restores the method."""
        return {}

    @classmethod
    def from_arrays(cls, recipe: Recipe, arrays: NamedArrays) -> Self:
        return cls(recipe)

    def get_word_encoder(self) -> WordEncoder:
        """Return the method as a `WordEncoder`, or raise a `UserError` if it is none."""
        raise UserError(
            f"The recipe {self.recipe.name} has no word vectors: its encoder is "
            f'"{self.recipe.encoder}".'
        )


@dataclass(frozen=True)
class WordEncoder(Method):
    """A method that maps any word to a vector."""

    vectors: NDArray[np.float16]  # (form_count, width), in the order of the wordlist's forms

    @abstractmethod
    def embed_words(self, words: Words, device: str) -> NDArray[np.float16]:
        """Compute vectors like `self.vectors`, in ascending order of `words.form_indices`."""

    @abstractmethod
    def to_unit_vectors(
        self, vectors: NDArray[np.floating], language_indices: NDArray[np.integer] | None = None
    ) -> NDArray[np.float32]:
        """Center `vectors`, if the method does so, and normalize them.

        Language means are subtracted only if `language_indices` is given.
        """

    def get_word_encoder(self) -> WordEncoder:
        return self
