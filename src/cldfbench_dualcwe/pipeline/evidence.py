"""The evidence for and against the branches of a tree of a run's languages."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Cognates, Origin
from ..phylo.splits import mark_no_claim_nodes
from ..phylo.tree import Tree
from ..reconstruction.results import FamilyReconstruction, Reconstruction
from ..run import Run
from ..subgrouping.evidence import BranchEvidence, merge_evidence
from ..subgrouping.exclusivity import FormReliability
from ..subgrouping.lexical import find_lexical_evidence
from ..subgrouping.phonological import find_phonological_evidence
from ..subgrouping.state_index import build_state_index
from ..util.arrays import split_indices_by_group
from ..util.parallel import create_thread_pool
from .lexical_root import create_lexical_distances
from .loans import get_loan_flags, get_loan_mask
from .reconstruction import ReconstructionScope, has_alignments, reconstruct_families
from .trees import average_over_roots

# In a larger run the computation takes seconds, so it is deferred until `explain` first needs it.
MAX_LANGUAGES_WITH_AUTOMATIC_EVIDENCE = 1000
MAX_FORMS_WITH_AUTOMATIC_SOUND_LAWS = 15_000
LANGUAGES_PER_BATCH = 200


def compute_branch_evidence(run: Run) -> BranchEvidence | None:
    """Compute the evidence for the main tree. None without cognates, or while it is deferred."""
    is_large = run.tree.tip_count > MAX_LANGUAGES_WITH_AUTOMATIC_EVIDENCE
    if not run.cognates or (is_large and run.branch_evidence is None):
        return None
    is_small = len(run.wordlist.forms) <= MAX_FORMS_WITH_AUTOMATIC_SOUND_LAWS
    include_laws = is_small or has_family_laws(run) or has_sound_laws(run)
    return compute_tree_evidence(run, run.cognates, run.tree, include_laws=include_laws)


def compute_sound_laws(run: Run) -> Reconstruction | None:
    """Find the laws on the main tree, if the evidence needs them after every change of the run."""
    is_small = (
        len(run.wordlist.forms) <= MAX_FORMS_WITH_AUTOMATIC_SOUND_LAWS
        and run.tree.tip_count <= MAX_LANGUAGES_WITH_AUTOMATIC_EVIDENCE
    )
    if not (is_small and has_alignments(run)) or has_family_laws(run):
        return None
    return reconstruct_families(run, ReconstructionScope(), include_forms=False)


def has_family_laws(run: Run) -> bool:
    """Test whether the run has a reconstruction of all families, and not only of a clade."""
    return bool(run.reconstruction and not run.reconstruction.clade)


def has_sound_laws(run: Run) -> bool:
    """Test whether the stored evidence includes the sound laws of every branch."""
    return run.branch_evidence is not None and run.branch_evidence.has_sound_laws.item()


def compute_tree_evidence(
    run: Run,
    cognates: Cognates,
    tree: Tree,
    *,
    selected_clusters: NDArray[np.integer] | None = None,
    include_laws: bool = True,
) -> BranchEvidence:
    """Compute lexical and phonological evidence for any rooted tree of the run's languages.

    Evidence is found within each cluster of related languages, or only within `selected_clusters`.
    It is averaged over the roots that the outgroup and the constraint allow, by their probability
    given the cognate sets.
    """
    forms = run.wordlist.forms
    clusters = run.distance_result.cluster_labels
    is_no_claim = mark_no_claim_nodes(tree, clusters).get_no_claim_mask()
    is_cluster_root = ~is_no_claim & np.append(is_no_claim[tree.parents[:-1]], True)
    clade_probabilities = average_over_roots(run, tree, create_lexical_distances(run, cognates))
    reliability = _assess_forms(run, cognates)

    form_clusters = clusters[forms.language]
    is_selected = cognates.label > 0
    if selected_clusters is not None:
        is_selected &= np.isin(form_clusters, selected_clusters)
    form_indices = np.flatnonzero(is_selected)
    # Each cluster has separate characters, and small clusters share a batch.
    characters = form_clusters * len(run.wordlist.concepts) + forms.concept
    form_batches = (np.cumsum(np.bincount(clusters)) // LANGUAGES_PER_BATCH)[form_clusters]

    def evaluate_cognate_sets(positions: NDArray[np.intp]) -> list[BranchEvidence]:
        rows = form_indices[positions]
        index = build_state_index(
            tree,
            characters=characters[rows],
            values=cognates.label[rows],
            language_indices=forms.language[rows],
            form_indices=rows,
        )
        return find_lexical_evidence(
            index, is_root=is_cluster_root, polarity=clade_probabilities.polarity, forms=reliability
        )

    with create_thread_pool() as pool:
        lexical_results = pool.map(
            evaluate_cognate_sets, split_indices_by_group(form_batches[form_indices])
        )
        families = list_sound_law_families(run, tree, selected_clusters) if include_laws else ()
        phonological = find_phonological_evidence(tree, families)
        strengths = phonological.strengths * clade_probabilities.existence[phonological.nodes]
        phonological = replace(phonological, strengths=strengths.astype(np.float32))
        lexical_parts = [part for parts in lexical_results for part in parts]
    evidence = merge_evidence([*lexical_parts, phonological], phonological.change_names)
    evidence = replace(evidence, has_sound_laws=np.array([include_laws]))
    return evidence.select_items(np.flatnonzero(~is_no_claim[evidence.nodes]))


def _assess_forms(run: Run, cognates: Cognates) -> FormReliability:
    flags = get_loan_flags(run)
    form_count = len(cognates.label)
    return FormReliability(
        is_flagged_loan=flags.is_flagged,
        is_loan=get_loan_mask(run, input_flags="unless_annotated"),
        loan_scores=run.loans.score * ~flags.is_denied if run.loans else np.zeros(form_count),
        is_annotated=cognates.origin != Origin.AUTOMATIC,
        confidence=cognates.confidence,
        near_miss_scores=cognates.get_near_miss_scores(),
    )


def list_sound_law_families(
    run: Run, tree: Tree, selected_clusters: NDArray[np.integer] | None
) -> Sequence[FamilyReconstruction]:
    """Return the stored reconstruction if it is of whole families on `tree`, or else a new one."""
    if not has_alignments(run):
        return ()
    if run.reconstruction and has_family_laws(run) and tree is run.tree:
        return run.reconstruction.families
    if run.sound_laws and tree is run.tree:
        return run.sound_laws.families
    is_selected = None
    if selected_clusters is not None:
        is_selected = np.isin(run.distance_result.cluster_labels, selected_clusters)
    return reconstruct_families(
        run, ReconstructionScope(), tree=tree, is_selected=is_selected, include_forms=False
    ).families
