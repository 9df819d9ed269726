"""The tree of a run's cognate sets, by BIONJ or by maximum likelihood."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Cognates
from ..cognacy.distance_tree import build_cognate_tree
from ..config.pipeline import PIPELINE_PARAMETERS
from ..config.recipe import DEFAULT_RECIPE
from ..phylo.iqtree import SearchSettings
from ..phylo.likelihood_search import LikelihoodSearch
from ..phylo.resampling import get_default_replicate_count
from ..phylo.tree import Tree
from ..run import Run, TreeRecord
from .trees import create_tree_record


class CognateAnalysis(NamedTuple):
    cognates: Cognates
    tree: TreeRecord


def build_distance_tree(run: Run, cognates: Cognates) -> TreeRecord:
    """Build the BIONJ tree of the languages that have cognate observations."""
    observations = cognates.list_observations(run.wordlist)
    language_indices, tip_indices = np.unique_inverse(observations.language_indices)
    tree = build_cognate_tree(
        language_indices=tip_indices,
        concept_indices=observations.concept_indices,
        word_indices=observations.word_indices,
        labels=observations.labels,
        shape=(len(language_indices), len(run.wordlist.concepts)),
        seed=run.provenance.seed,
    )
    run = replace(run, cognates=cognates)
    return _create_record(run, tree, language_indices.astype(np.intp), is_likelihood=False)


def infer_likelihood_tree(
    run: Run, cognates: Cognates, search: LikelihoodSearch
) -> CognateAnalysis:
    """Infer the maximum-likelihood tree of the binary characters, and record the search."""
    characters = replace(cognates, has_ascertainment_columns=False).build_characters(run.wordlist)
    language_indices = np.flatnonzero(characters.is_known.any(1))
    tip_count = len(language_indices)
    replicate_count = run.provenance.requested_replicate_count
    if replicate_count is None:
        replicate_count = get_default_replicate_count(tip_count)
    settings = SearchSettings(
        rate_categories=DEFAULT_RECIPE.rate_categories,
        is_thorough=tip_count <= PIPELINE_PARAMETERS.max_languages_for_thorough_search,
        replicate_count=replicate_count,
        seed=run.provenance.seed,
    )
    run = replace(run, cognates=cognates)
    language_ids = run.taxon_ids
    search = search.bind_languages([language_ids[index] for index in language_indices], run.path)
    result = search.infer_tree(
        characters.drop_unattested_languages(), np.arange(tip_count), settings
    )
    return CognateAnalysis(
        cognates=replace(
            cognates,
            tree_search=result.search,
            tree_replicate_count=result.split_counter.replicate_count,
        ),
        tree=_create_record(run, result.tree, language_indices, is_likelihood=True),
    )


def _get_taxon_clusters(run: Run) -> NDArray[np.integer]:
    """Put each unsegmented language into the cluster with which it shares the most words."""
    cluster_labels = run.distance_result.cluster_labels
    language_count = len(cluster_labels)
    taxon_clusters = np.arange(len(run.taxa.languages), dtype=cluster_labels.dtype)
    taxon_clusters[:language_count] = cluster_labels
    if run.cognates and len(taxon_clusters) > language_count:
        languages, _, _, labels = run.cognates.list_observations(run.wordlist)
        for taxon in range(language_count, len(taxon_clusters)):
            is_shared = np.isin(labels, labels[languages == taxon]) & (languages < language_count)
            if is_shared.any():
                taxon_clusters[taxon] = np.bincount(cluster_labels[languages[is_shared]]).argmax()
    return taxon_clusters


def _create_record(
    run: Run, tree: Tree, language_indices: NDArray[np.intp], *, is_likelihood: bool
) -> TreeRecord:
    return create_tree_record(
        run,
        tree,
        clusters=_get_taxon_clusters(run)[language_indices],
        is_likelihood=is_likelihood,
        language_indices=language_indices,
    )
