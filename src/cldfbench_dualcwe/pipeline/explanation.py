"""The steps of `explain`: the shared innovations for and against a group of languages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Cognates
from ..errors import UserError
from ..export.evidence_text import (
    describe_verdict,
    format_examples,
    format_extents,
    format_statuses,
    format_titles,
)
from ..export.orthography import format_written_forms
from ..phylo.clades import enforce_clade, find_clade_node, find_conflicting_nodes
from ..phylo.splits import mark_no_claim_nodes
from ..phylo.tree import TipRanges, Tree
from ..reconstruction.ancestral_states import NONE
from ..run import Run
from ..subgrouping.evidence import BranchEvidence, add_conflicting_evidence, merge_evidence
from ..subgrouping.phonological import find_phonological_evidence
from ..subgrouping.verdicts import Verdict, is_informative, weigh_evidence
from ..wordlist.index import LanguageGroup, resolve_language_group
from .evidence import compute_tree_evidence, has_sound_laws, list_sound_law_families
from .lexical_root import describe_lexical_root
from .loans import get_loan_mask
from .missing_results import add_missing_results
from .reconstruction import (
    MAX_FAMILY_FORMS,
    ReconstructionScope,
    has_alignments,
    reconstruct_families,
)

MAX_LOCAL_LANGUAGES = 100  # around one group, for its own laws in a run that stores none


@dataclass(frozen=True)
class EvidenceWord:
    language: str  # the language's ID
    name: str  # the language's name
    concept: str
    word: str
    segments: str
    is_inside: bool  # whether the language is in the queried group
    is_loan: bool  # detected, or flagged by the user or the input


@dataclass(frozen=True)
class EvidenceItem:
    kind: str  # "word" or "sound change"
    name: str  # the concept, or the change
    status: str
    strength: float
    cognate_set: int | None
    extent: str
    examples: str
    words: list[EvidenceWord]  # all members of a set, or the examples of a change
    rival: list[str]  # the language IDs of the alternative clade that it supports, if any


@dataclass(frozen=True)
class Rival:
    """The best-supported alternative clade."""

    languages: list[str]  # IDs
    members: list[str]  # the names of its languages inside the queried group
    outsiders: list[str]  # the names of its other languages
    concepts: list[str]  # of its lexical innovations, strongest first
    sound_changes: list[str]


@dataclass(frozen=True)
class Explanation:
    languages: list[str]  # IDs
    names: list[str]
    is_branch: bool  # whether the group is a clade of the run's tree
    support: int | None  # of that clade, in percent
    verdict: Verdict
    summary: str
    for_: list[EvidenceItem]  # strongest first
    against: list[EvidenceItem]
    rival: Rival | None
    notes: list[str]


def explain_group(run: Run, group: LanguageGroup, device: str) -> Explanation:
    """Weigh the evidence for `group`, after saving any missing cognates, loans and evidence."""
    is_member = _build_member_mask(run, group)
    update = add_missing_results(run, device)
    run = update.run
    notes = update.notes
    assert run.cognates and run.branch_evidence is not None
    if not run.cognates.patterns:
        notes.append("For sound changes, run cognates again, and without --no-align.")

    notes += describe_lexical_root(run, run.cognates)

    if is_member.sum() == 1:
        return _explain_language(run, is_member, notes)

    tree = run.tree
    node = find_clade_node(tree, is_member)
    is_branch = node is not None
    support = np.nan if node is None else tree.support[node]
    if node is not None:
        evidence = run.branch_evidence.select_node(node)
    else:
        cluster_labels = run.distance_result.cluster_labels
        tree = mark_no_claim_nodes(enforce_clade(run.tree, is_member), cluster_labels)
        node = find_clade_node(tree, is_member)
        assert node is not None
        constrained_evidence = compute_tree_evidence(
            run,
            run.cognates,
            tree,
            selected_clusters=cluster_labels[is_member],
            include_laws=has_sound_laws(run),
        )
        evidence = add_conflicting_evidence(
            constrained_evidence.select_node(node),
            run.branch_evidence,
            find_conflicting_nodes(run.tree, is_member),
        )
        if find_clade_node(run.tree, ~is_member) is not None:
            notes.append("The root lies inside this group. tree --outgroup can put it outside.")

    if not (has_sound_laws(run) or tree.get_no_claim_mask()[node]):
        laws = _find_local_laws(run, tree, node, notes)
        words = evidence.select_items(evidence.labels > 0)
        parts = [replace(part, nodes=np.zeros_like(part.nodes)) for part in (words, laws)]
        evidence = merge_evidence(parts, laws.change_names)

    balance = weigh_evidence(evidence)
    items = _build_items(run, run.cognates, evidence, is_member)
    rival = None
    if clade := balance.alternative_clade:
        is_for_rival = (evidence.alternative_clades == clade).all(1) & is_informative(evidence)
        rival_items = [items[row] for row in np.flatnonzero(is_for_rival)]
        rival = _build_rival(
            run, _get_clade_tips(run.tree.compute_tip_ranges(), clade), rival_items, is_member
        )
    supporting_count = evidence.is_supporting.sum()
    return Explanation(
        languages=_get_language_ids(run, np.flatnonzero(is_member)),
        names=_get_language_names(run, np.flatnonzero(is_member)),
        is_branch=is_branch,
        support=round(100 * support) if support >= 0 else None,
        verdict=balance.verdict,
        summary=describe_verdict(tree, node, balance),
        for_=items[:supporting_count],
        against=items[supporting_count:],
        rival=rival,
        notes=notes,
    )


def _explain_language(run: Run, is_member: NDArray[np.bool_], notes: list[str]) -> Explanation:
    """List the sound laws on the branch of one language, which needs no verdict."""
    assert run.cognates
    tips = np.flatnonzero(is_member)
    evidence = _find_local_laws(run, run.tree, int(tips[0]), notes)
    return Explanation(
        languages=_get_language_ids(run, tips),
        names=_get_language_names(run, tips),
        is_branch=True,
        support=None,
        verdict="none",
        summary="A single language needs no verdict. These changes set it apart from its sister.",
        for_=_build_items(run, run.cognates, evidence, is_member),
        against=[],
        rival=None,
        notes=notes,
    )


def _find_local_laws(run: Run, tree: Tree, node: int, notes: list[str]) -> BranchEvidence:
    """Find the sound laws for and against one node, from the languages around it in a large run."""
    tip_ranges, sizes = tree.compute_tip_ranges(), tree.count_clade_tips()
    if has_sound_laws(run):
        clusters = run.distance_result.cluster_labels[tip_ranges.get_tips(node)]
        families = list_sound_law_families(run, tree, clusters)
    elif has_alignments(run) and node != tree.root:
        top_node = tree.parents[node]
        while top_node != tree.root and sizes[tree.parents[top_node]] <= MAX_LOCAL_LANGUAGES:
            top_node = tree.parents[top_node]
        is_near = np.isin(np.arange(tree.tip_count), tip_ranges.get_tips(top_node))
        clusters = run.distance_result.cluster_labels
        is_near &= np.isin(clusters, clusters[tip_ranges.get_tips(node)])
        if is_near[run.wordlist.forms.language].sum() > MAX_FAMILY_FORMS:
            notes.append(
                f"No sound changes are sought, since the group and its sister have over "
                f"{MAX_FAMILY_FORMS:,} forms."
            )
            is_near[:] = False
        families = reconstruct_families(
            run, ReconstructionScope(), tree=tree, is_selected=is_near, include_forms=False
        ).families
    else:
        families = ()
    evidence = find_phonological_evidence(tree, families, include_tips=True)
    return merge_evidence([evidence], evidence.change_names).select_node(node)


def _build_member_mask(run: Run, group: LanguageGroup) -> NDArray[np.bool_]:
    """Mark the languages of `group`. The empty tuple stands for all languages."""
    is_member = np.full(run.tree.tip_count, group == ())
    is_member[resolve_language_group(run.wordlist, group, "The GROUP")] = True
    if not is_member.any():
        raise UserError("GROUP matches no language.")
    return is_member


def _build_items(
    run: Run, cognates: Cognates, evidence: BranchEvidence, is_member: NDArray[np.bool_]
) -> list[EvidenceItem]:
    """Convert each row of `evidence` to an item with its words."""
    wordlist = run.wordlist
    forms = wordlist.forms
    is_loan = get_loan_mask(run, input_flags="all")
    candidate_forms = np.flatnonzero(np.isin(cognates.label, evidence.labels))

    def build_words(form_indices: NDArray[np.integer]) -> list[EvidenceWord]:
        language_indices = forms.language[form_indices].tolist()
        written_forms = format_written_forms(forms, form_indices)
        return [
            EvidenceWord(
                language=wordlist.languages[language_index].id,
                name=wordlist.languages[language_index].name,
                concept=wordlist.concepts[forms.concept[form_index]].name,
                word=word,
                segments=forms.segments[form_index],
                is_inside=bool(is_member[language_index]),
                is_loan=bool(is_loan[form_index]),
            )
            for form_index, language_index, word in zip(
                form_indices, language_indices, written_forms
            )
        ]

    texts = zip(
        format_titles(run, evidence),
        format_statuses(evidence),
        format_extents(evidence),
        format_examples(run, evidence),
    )
    items, tip_ranges = [], run.tree.compute_tip_ranges()
    for row, (title, status, extent, examples) in enumerate(texts):
        label = int(evidence.labels[row])  # 0 for a sound change
        if label:
            form_indices = candidate_forms[cognates.label[candidate_forms] == label]
        else:
            example_forms = evidence.examples[row].ravel()
            form_indices = example_forms[example_forms != NONE]
        rival_tips = _get_clade_tips(tip_ranges, evidence.alternative_clades[row])
        items.append(
            EvidenceItem(
                kind="word" if label else "sound change",
                name=title,
                status=status,
                strength=round(float(evidence.strengths[row]), 2),
                cognate_set=label or None,
                extent=extent,
                examples=examples,
                words=build_words(form_indices),
                rival=_get_language_ids(run, rival_tips),
            )
        )
    return items


def _build_rival(
    run: Run, tips: NDArray[np.intp], items: list[EvidenceItem], is_member: NDArray[np.bool_]
) -> Rival:
    return Rival(
        languages=_get_language_ids(run, tips),
        members=_get_language_names(run, tips[is_member[tips]]),
        outsiders=_get_language_names(run, tips[~is_member[tips]]),
        concepts=[item.name for item in items if item.cognate_set],
        sound_changes=[item.name for item in items if not item.cognate_set],
    )


def _get_clade_tips(
    tip_ranges: TipRanges, nodes: Sequence[int] | NDArray[np.integer]
) -> NDArray[np.intp]:
    """Return the sorted tips below `nodes`, skipping the sentinel `NONE`."""
    tips = [tip for node in nodes if node != NONE for tip in tip_ranges.get_tips(node)]
    return np.unique(tips).astype(np.intp)


def _get_language_ids(run: Run, language_indices: NDArray[np.intp]) -> list[str]:
    return [run.wordlist.languages[index].id for index in language_indices.tolist()]


def _get_language_names(run: Run, language_indices: NDArray[np.intp]) -> list[str]:
    return [run.wordlist.languages[index].name for index in language_indices.tolist()]
