"""The steps of `add`: extending a run's wordlist, then placing the new languages or rebuilding."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..config.recipe import InitialWeights
from ..distances.comparers import ComparableWords
from ..evaluation.glottolog import find_clade_members
from ..methods.base import RetainedMasks, TrainingOptions
from ..methods.pretrained import (
    PretrainedEmbedder,
    create_permutation_test,
    create_permutation_test_for_forms,
)
from ..phylo.likelihood_search import LikelihoodSearch
from ..readers.datasets import Locators, load_datasets
from ..readers.locators import find_catalog
from ..readers.selection import apply_selection
from ..relatedness.extension import extend_distances
from ..relatedness.permutation import PermutationTest
from ..run import Root, Run
from ..storage.directory import get_checkpoint_stem
from ..util.parallel import limit_blas_threads
from ..wordlist.clts import load_transcription_system
from ..wordlist.merge import deduplicate_wordlists, extend_wordlist
from ..wordlist.model import Wordlist
from ..wordlist.selection import Selection, require_comparable_languages
from ..wordlist.transcription import Transcriber
from ..wordlist.words import Lexicon
from .changes import list_language_changes, list_moved_clades
from .inference import infer_phylogeny, label_known_families
from .placement import place_new_languages
from .training import Catalogs
from .trees import attach_main_tree
from .versions import get_package_versions


@dataclass(frozen=True, kw_only=True)
class ExtendedData:
    """A wordlist that starts with the retained languages and forms of a base run."""

    wordlist: Wordlist
    transcriber: Transcriber
    retained: RetainedMasks  # over the languages and forms of the base run

    @property
    def retained_language_count(self) -> int:
        return int(self.retained.language_mask.sum())

    @property
    def has_new_languages(self) -> bool:
        return self.retained_language_count < len(self.wordlist.languages)

    @property
    def is_unchanged(self) -> bool:
        return bool(self.retained.language_mask.all()) and not self.has_new_languages


def read_extended_data(
    base_run: Run, datasets: Locators, selection: Selection, catalogs: Catalogs
) -> ExtendedData:
    """Read `datasets`, apply `selection` to each, and merge them into the run's wordlist."""
    system = load_transcription_system(find_catalog("clts", catalogs.clts))
    transcriber = Transcriber(system, base_run.segment_features)
    clade_glottocodes = find_clade_members(selection.clade, catalogs.glottolog)
    additions = [
        apply_selection(
            addition,
            _inherit_selection(selection, base_run, addition),
            transcriber,
            concepticon=catalogs.concepticon,
            clade_glottocodes=clade_glottocodes,
        ).wordlist
        for addition in deduplicate_wordlists(load_datasets(datasets, selection))
    ]
    extension = extend_wordlist(base_run.wordlist, additions)
    require_comparable_languages(extension.wordlist)
    retained = RetainedMasks(
        language_mask=extension.is_retained,
        form_mask=extension.is_retained[base_run.wordlist.forms.language],
    )
    return ExtendedData(wordlist=extension.wordlist, transcriber=transcriber, retained=retained)


def extend_run(
    base_run: Run,
    path: Path,
    data: ExtendedData,
    *,
    retrain: bool,
    search: LikelihoodSearch | None,
    device: str,
) -> Run:
    """Compute the run for `data`, by placement if possible and else by rebuilding. Not saved."""
    lexicon = Lexicon(data.wordlist, data.transcriber)
    # An encoder that started from the pretrained weights has seen the worldwide data already,
    # and is fine-tuned from those weights again.
    initial_weights: InitialWeights = (
        "run" if base_run.provenance.start == "scratch" else "shipped encoder"
    )
    options = TrainingOptions(
        seed=base_run.provenance.seed,
        device=device,
        start=initial_weights if retrain else None,
        checkpoint_stem=get_checkpoint_stem(path),
    )
    if not retrain and data.retained_language_count >= 2 and data.has_new_languages:
        run = _derive_run(base_run, path, lexicon, mode="placed")
        with limit_blas_threads():
            return _extend_by_placement(
                run, base_run=base_run, lexicon=lexicon, retained=data.retained, options=options
            )
    run = _derive_run(base_run, path, lexicon, mode="retrained" if retrain else "rebuilt")
    return _extend_by_rebuilding(
        run,
        base_run=base_run,
        lexicon=lexicon,
        retained=data.retained,
        options=options,
        search=search.bind_languages(run.language_ids, path) if search else None,
    )


def _derive_run(base_run: Run, path: Path, lexicon: Lexicon, *, mode: str) -> Run:
    """Create a run with the extended wordlist, and without trees or derived artifacts.

    Its method and distances are still those of `base_run`, for the caller to replace.
    """
    previous = base_run.provenance
    systems = {*previous.transcription_systems, lexicon.transcriber.system.description}
    provenance = replace(
        previous,
        seed_count=1,
        transcription_systems=sorted(systems),
        versions=get_package_versions(),
        additions=[*previous.additions, mode],
        is_from_older_format=previous.is_from_older_format and mode == "placed",
    )
    return Run(
        path=path,
        wordlist=lexicon.wordlist,
        recipe=base_run.recipe,
        provenance=provenance,
        method=base_run.method,
        segment_features=lexicon.transcriber.feature_cache,
        distance_result=base_run.distance_result,
        root=Root(outgroup=base_run.root.outgroup),
        constraint=base_run.constraint,
    )


def _extend_by_placement(
    run: Run, *, base_run: Run, lexicon: Lexicon, retained: RetainedMasks, options: TrainingOptions
) -> Run:
    """Compute the new languages' distances and place them in the tree. All else is unchanged."""
    forms = run.wordlist.forms
    retained_indices = np.flatnonzero(retained.language_mask)
    method = base_run.method.extend_wordlist(lexicon, retained, options)

    def prepare_words(
        language_mask: NDArray[np.bool_], concept_mask: NDArray[np.bool_]
    ) -> ComparableWords:
        form_indices = np.flatnonzero(language_mask[forms.language] & concept_mask[forms.concept])
        return method.prepare_forms(lexicon, form_indices)

    def create_test(language_mask: NDArray[np.bool_]) -> PermutationTest:
        form_indices = np.flatnonzero(language_mask[forms.language])
        embedder = PretrainedEmbedder.from_method(method, options.device)
        return create_permutation_test_for_forms(lexicon, form_indices, embedder)

    previous_result = base_run.distance_result
    if not retained.language_mask.all():
        all_concepts = np.arange(len(base_run.wordlist.concepts))
        previous_result = previous_result.select_subset(
            retained_indices, all_concepts, retained.form_mask
        )
    extended = extend_distances(
        previous_result,
        prepare_words=prepare_words,
        create_test=create_test,
        is_attested=run.wordlist.build_attestation_mask(),
        recipe=run.recipe,
        known_families=label_known_families(run.wordlist, run.provenance),
    )
    run = replace(run, method=method, distance_result=extended.result)
    placement = place_new_languages(
        run,
        base_run=base_run,
        is_retained=retained.language_mask,
        extended_clusters=extended.clusters,
    )
    run = attach_main_tree(run, placement.tree, placement.frequent_splits)
    changes = list_language_changes(
        run,
        base_run=base_run,
        permutation_test=extended.permutation_test,
        test_indices=np.arange(len(run.distances)),
        first_new_language=len(retained_indices),
    )
    return replace(run, changes=tuple(changes))


def _extend_by_rebuilding(
    run: Run,
    *,
    base_run: Run,
    lexicon: Lexicon,
    retained: RetainedMasks,
    options: TrainingOptions,
    search: LikelihoodSearch | None,
) -> Run:
    """Refit the method, and infer the distances and the tree of all languages again."""
    words = lexicon.transcribe_words().sort_by_content()
    replicate_count = base_run.provenance.requested_replicate_count
    if replicate_count is None:
        replicate_count = base_run.method.get_default_replicate_count(words.language_count)
    fit = base_run.method.refit_words(words, retained, options)
    embedder = PretrainedEmbedder.from_method(fit.method, options.device)
    permutation_test = create_permutation_test(words, run.wordlist.concepts, embedder)
    provenance = replace(
        run.provenance, replicate_count=replicate_count, losses=run.provenance.losses + fit.losses
    )
    inferred = infer_phylogeny(
        fit.method,
        words,
        permutation_test=permutation_test,
        provenance=provenance,
        search=search,
        known_families=label_known_families(run.wordlist, provenance),
    )
    run = replace(
        run,
        provenance=inferred.provenance,
        method=fit.method,
        distance_result=inferred.distance_result,
    )
    run = attach_main_tree(run, inferred.tree, inferred.frequent_splits, inferred.root_splits)
    changes = list_language_changes(
        run,
        base_run=base_run,
        permutation_test=permutation_test,
        test_indices=words.wordlist_indices.invert_permutation().languages,
        first_new_language=int(retained.language_mask.sum()),
    )
    return replace(run, changes=(*changes, *list_moved_clades(run, base_run=base_run)))


def _inherit_selection(selection: Selection, base_run: Run, addition: Wordlist) -> Selection:
    """Apply the base run's concept list and loan filter, so that all languages are comparable."""
    previous = base_run.provenance.selection
    selection = replace(selection, drop_loans=selection.drop_loans or previous["drop_loans"])
    if (previous["concepts"] or previous["top_concepts"]) and selection.concepts is None:
        base_concepts = _get_concept_keys(base_run.wordlist)
        shared_concepts = base_concepts & _get_concept_keys(addition)
        return replace(selection, concepts=sorted(shared_concepts or base_concepts))
    return selection


def _get_concept_keys(wordlist: Wordlist) -> set[str]:
    return {concept.concepticon_id or concept.name for concept in wordlist.concepts}
