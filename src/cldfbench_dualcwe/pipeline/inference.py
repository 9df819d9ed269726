"""Inference of distances, a tree and its support from a fitted method."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..distances.results import DistanceResult
from ..methods.base import Method
from ..phylo.iqtree import SearchSettings
from ..phylo.likelihood_search import LikelihoodSearch
from ..phylo.splits import SplitCounter, Splits
from ..phylo.tree import Tree
from ..relatedness.clustering import UNKNOWN_FAMILY
from ..relatedness.estimation import estimate_distances
from ..relatedness.permutation import PermutationTest
from ..run import Provenance
from ..util.parallel import create_thread_pool
from ..wordlist.index import get_language_column
from ..wordlist.model import Wordlist
from ..wordlist.words import Words


@dataclass(frozen=True)
class InferenceResult:
    """Languages and concepts are in the wordlist's order."""

    distance_result: DistanceResult
    tree: Tree
    frequent_splits: Splits
    root_splits: Splits  # the root positions in replicates that include all languages
    provenance: Provenance  # with the record of the likelihood search, if there was one


def label_known_families(wordlist: Wordlist, provenance: Provenance) -> NDArray[np.intp] | None:
    """Number each language's value in the run's family column; None if there is no such column."""
    column = provenance.family_column
    if not (values := column and get_language_column(wordlist, column)):
        return None
    # The empty value sorts first.
    return np.unique_inverse(["", *values]).inverse_indices[1:] + UNKNOWN_FAMILY


def infer_phylogeny(
    method: Method,
    words: Words,
    *,
    permutation_test: PermutationTest,
    provenance: Provenance,
    search: LikelihoodSearch | None = None,
    known_families: NDArray[np.integer] | None = None,
) -> InferenceResult:
    """Estimate the distances, and infer a tree with bootstrap support.

    A character-based method infers the tree by maximum likelihood, with `search` or else with a
    search that keeps no files. Any other method builds it from the distances. `known_families`
    is the result of `label_known_families`.
    """
    recipe = method.recipe
    split_counter = SplitCounter(words.language_count, provenance.replicate_count)
    tree = None
    if characters := method.build_characters(words):
        if search is None:
            placeholder_ids = [f"L{index}" for index in range(words.language_count)]
            search = LikelihoodSearch.from_options().bind_languages(placeholder_ids)
        settings = SearchSettings(
            rate_categories=recipe.rate_categories,
            is_thorough=recipe.search == "thorough",
            replicate_count=provenance.replicate_count,
            seed=provenance.seed,
        )
        search_result = search.infer_tree(characters, words.wordlist_indices.languages, settings)
        tree = search_result.tree
        split_counter = search_result.split_counter
        provenance = replace(
            provenance,
            replicate_count=split_counter.replicate_count,
            tree_search=search_result.search,
            is_tree_from_file=bool(search.tree_file),
        )

    if known_families is not None:
        known_families = known_families[words.wordlist_indices.languages]
    estimate = estimate_distances(
        lambda: method.prepare_words(words),
        permutation_test,
        recipe,
        resample=tree is None and provenance.replicate_count > 0,
        known_families=known_families,
    )
    # Building trees mostly holds the GIL, and the rest of the result mostly does not.
    with create_thread_pool() as pool:
        result_future = pool.submit(estimate.compute_result)
        if tree is None:
            tree = method.build_tree(estimate, split_counter, provenance.seed)
            tree = split_counter.annotate_support(tree)
        distance_result = result_future.result()
    del estimate  # frees the resampling data before the distances are copied

    wordlist_order = words.wordlist_indices.invert_permutation()
    all_forms = np.ones(words.form_indices.max() + 1, bool)
    return InferenceResult(
        frequent_splits=_map_to_wordlist_indices(split_counter.get_frequent_splits(), words),
        root_splits=_map_to_wordlist_indices(split_counter.get_root_splits(), words),
        distance_result=distance_result.select_subset(
            wordlist_order.languages, wordlist_order.concepts, all_forms
        ),
        tree=tree.reorder_tips(wordlist_order.languages),
        provenance=provenance,
    )


def _map_to_wordlist_indices(splits: Splits, words: Words) -> Splits:
    wordlist_indices = words.wordlist_indices.languages.astype(np.int32)
    return replace(splits, language_indices=wordlist_indices[splits.language_indices])
