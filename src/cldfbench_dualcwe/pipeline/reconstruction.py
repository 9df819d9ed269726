"""From a run's cognate sets to the input of `reconstruct_family`, family by family."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..alignment.multiple import align_cognate_sets
from ..cognacy.cognates import Cognates
from ..corrections.proto_forms import get_edited_protoforms
from ..errors import UserError
from ..export.reconstruction_records import format_proto_doculect
from ..phylo.clades import enforce_clade, find_clade_node
from ..phylo.tree import Tree
from ..reconstruction.family import FamilyData, reconstruct_family
from ..reconstruction.results import Reconstruction
from ..run import Run
from ..util.arrays import split_indices_by_group
from ..util.progress import show_progress
from ..wordlist.segments import split_graphemes
from .alignment import MORPHEME_SEPARATOR, merge_linked_clusters
from .loans import get_loan_mask
from .tokens import tokenize_forms

GIVEN_FORM_TIP = -1
# These keep the memory under 8 GB.
MAX_FAMILY_FORMS = 350_000
MAX_FORMS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class ReconstructionScope:
    clade: tuple[int, ...] = ()  # language indices; empty for every family
    ancestor: int | None = None  # of the clade, or else of its own family


class AlignedWords(NamedTuple):
    """The words of a run or, if its sets are of morphemes, their morphemes."""

    form_indices: NDArray[np.intp]
    labels: NDArray[np.intp]
    alignments: NDArray[np.object_]

    def select_rows(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> AlignedWords:
        return AlignedWords(self.form_indices[rows], self.labels[rows], self.alignments[rows])


def has_alignments(run: Run) -> bool:
    return bool(run.cognates and run.cognates.patterns and run.cognates.alignment)


def refresh_reconstruction(run: Run) -> Reconstruction | None:
    """Compute the run's reconstruction again. It is dropped if the alignments are gone."""
    if not (run.reconstruction and has_alignments(run)):
        return None
    previous = run.reconstruction
    return reconstruct_families(
        run, ReconstructionScope(clade=previous.clade, ancestor=previous.ancestor)
    )


def check_reconstruction_size(run: Run, scope: ReconstructionScope) -> None:
    """Raise a `UserError` if the families in `scope` have too many forms."""
    clusters = run.distance_result.cluster_labels
    form_counts = np.bincount(clusters[run.wordlist.forms.language])
    if scope.clade:  # its families are reconstructed as one
        form_counts = form_counts[np.unique(clusters[list(scope.clade)])].sum(keepdims=True)
    if form_counts.sum() > MAX_FORMS and not scope.clade:
        raise UserError(
            f"{run.path} has over {MAX_FORMS:,} forms, which is the limit for reconstructing all "
            "families at once. Name one with --clade."
        )
    if form_counts.max() > MAX_FAMILY_FORMS:
        raise UserError(
            f"A family has over {MAX_FAMILY_FORMS:,} forms, which is the limit for a "
            "reconstruction. Name a smaller one with --clade, or train on fewer of its languages."
        )


def find_family_labels(run: Run) -> NDArray[np.integer]:
    """Label the languages by family: related above chance, or joined by an annotated set."""
    assert run.cognates
    is_in_set = run.cognates.label > 0
    return merge_linked_clusters(
        run.distance_result.cluster_labels,
        run.wordlist.forms.language[is_in_set],
        run.cognates.label[is_in_set],
    )


def reconstruct_families(
    run: Run,
    scope: ReconstructionScope,
    *,
    tree: Tree | None = None,
    is_selected: NDArray[np.bool_] | None = None,
    include_forms: bool = True,
) -> Reconstruction:
    """Reconstruct each family on `tree`, by default the main tree. Likely loans are left out.

    The run must have alignments. `is_selected` restricts the work to these languages.
    Without `include_forms`, the result has only the sound laws.
    """
    assert run.cognates
    family_labels = find_family_labels(run).copy()
    named = [*scope.clade, *([] if scope.ancestor is None else [scope.ancestor])]
    if scope.clade:
        family_labels[np.isin(family_labels, family_labels[named])] = family_labels[named[0]]
        is_selected = family_labels == family_labels[named[0]]
    words = _list_aligned_words(run, run.cognates)
    corrections = _collect_corrections(run, run.cognates, scope)
    word_families = family_labels[run.wordlist.forms.language[words.form_indices]]
    families = []
    groups = [rows for rows in split_indices_by_group(word_families) if len(rows)]
    for rows in show_progress(groups, "Reconstructing", unit="family"):
        is_member = family_labels == word_families[rows[0]]
        if is_selected is not None:
            is_member &= is_selected
        if not is_member.any():
            continue
        has_ancestor = scope.ancestor is not None and is_member[scope.ancestor]
        own_scope = scope if has_ancestor else replace(scope, ancestor=None)
        data = _build_family_data(
            run, tree or run.tree, is_member, words.select_rows(rows), own_scope, corrections
        )
        if data:
            families.append(reconstruct_family(data, include_forms=include_forms))
    return Reconstruction(
        families=tuple(families),
        clade=scope.clade,
        ancestor=scope.ancestor,
        is_morpheme_based=_uses_morphemes(run.cognates),
    )


def _uses_morphemes(cognates: Cognates) -> bool:
    return cognates.is_morpheme_based and bool(cognates.morpheme_alignment)


def _list_aligned_words(run: Run, cognates: Cognates) -> AlignedWords:
    form_indices, labels = np.arange(len(cognates.label)), cognates.label
    alignments = cognates.alignment
    if _uses_morphemes(cognates):
        parts = [cell.split(MORPHEME_SEPARATOR) for cell in cognates.morpheme_alignment or ()]
        counts = np.array(list(map(len, parts)))
        form_indices, labels = np.repeat(form_indices, counts), cognates.get_morpheme_labels(counts)
        alignments = [morpheme for morphemes in parts for morpheme in morphemes]
    words = AlignedWords(form_indices, labels.astype(np.intp), np.array(alignments, object))
    return words.select_rows((labels > 0) & ~get_loan_mask(run, input_flags="none")[form_indices])


def _collect_corrections(
    run: Run, cognates: Cognates, scope: ReconstructionScope
) -> dict[int, str]:
    """Return the proto-forms that the user has edited, by set, without asterisks or gaps."""
    cells = get_edited_protoforms(
        run.annotations,
        cognates,
        format_proto_doculect(run, scope.clade),
        by_morpheme=_uses_morphemes(cognates),
    )
    corrections = {}
    for label, cell in cells.items():
        tokens = [
            token
            for token in cell.strip().removeprefix("*").split()
            if token not in ("-", "(", ")")
        ]
        if any(map(split_graphemes, tokens)):
            corrections[label] = " ".join(tokens)
    return corrections


def _build_family_data(
    run: Run,
    tree: Tree,
    is_member: NDArray[np.bool_],
    words: AlignedWords,
    scope: ReconstructionScope,
    corrections: dict[int, str],
) -> FamilyData | None:
    """Select the family's tree and its usable sets. Return None if there is nothing to compare."""
    is_in_clade = np.isin(np.arange(len(is_member)), scope.clade) if scope.clade else is_member
    if scope.ancestor is not None:  # an attested ancestor needs no outgroup
        is_member = is_in_clade = is_in_clade & (np.arange(len(is_member)) != scope.ancestor)
    language_indices = np.flatnonzero(is_member)
    if is_in_clade.sum() < 2:
        return None
    tree = tree.prune_to_nodes(language_indices)
    is_clade_tip = is_in_clade[language_indices]
    if find_clade_node(tree, is_clade_tip) is None:
        tree = enforce_clade(tree, is_clade_tip)
    clade_node = find_clade_node(tree, is_clade_tip)
    assert clade_node is not None

    languages = run.wordlist.forms.language[words.form_indices]
    given_rows = np.flatnonzero(
        (languages == scope.ancestor) & ~np.isin(words.labels, list(corrections))
    )
    given_rows = given_rows[np.unique(words.labels[given_rows], return_index=True)[1]]
    rows = np.flatnonzero(is_member[languages])
    pairs = np.unique(words.labels[rows] * len(is_member) + languages[rows])
    labels, language_counts = np.unique(pairs // len(is_member), return_counts=True)
    is_given = np.isin(labels, [*words.labels[given_rows], *corrections])
    labels = labels[language_counts + is_given >= 2]
    rows, given_rows = (part[np.isin(words.labels[part], labels)] for part in (rows, given_rows))
    if not is_in_clade[languages[rows]].any():
        return None

    corrected_labels = labels[np.isin(labels, list(corrections))]
    words = words.select_rows(np.append(rows, given_rows))
    tips = np.full(len(words.labels) + len(corrected_labels), GIVEN_FORM_TIP)
    tips[: len(rows)] = np.searchsorted(language_indices, languages[rows])
    word_labels = np.append(words.labels, corrected_labels)
    aligned = tokenize_forms(
        run, [*words.alignments, *(corrections[label] for label in corrected_labels.tolist())]
    )
    if len(corrected_labels):
        is_fixed = np.arange(len(tips)) < len(words.labels)
        aligned = align_cognate_sets(aligned, word_labels, is_fixed=is_fixed)
    return FamilyData(
        aligned=aligned,
        labels=word_labels,
        tips=tips,
        form_indices=np.append(words.form_indices, np.full(len(corrected_labels), -1)),
        tree=tree,
        language_indices=language_indices,
        cluster_labels=run.distance_result.cluster_labels[language_indices].astype(np.intp),
        clade_node=clade_node,
        has_ancestor=scope.ancestor is not None,
    )
