"""The steps of `reconstruct`: resolving its options, saving its result, and describing it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..export.reconstruction_records import (
    Irregularity,
    Protoform,
    ProtoLanguage,
    SoundChange,
    list_irregularities,
    list_proto_languages,
    list_protoforms,
    list_sound_changes,
)
from ..phylo.clades import find_clade_node
from ..run import Run
from ..util.formatting import format_count, format_truncated_list
from ..util.garbage_collection import disable_gc
from ..wordlist.index import LanguageGroup, build_language_index, resolve_language_group
from .cognate_detection import CognateOptions, add_cognates
from .derivation import Derivation, derive_forms, find_named_forms
from .reconstruction import (
    ReconstructionScope,
    check_reconstruction_size,
    has_alignments,
    reconstruct_families,
)
from .updates import update_run


@dataclass(frozen=True, kw_only=True)
class ReconstructionResult:
    proto_languages: list[ProtoLanguage]
    protoforms: list[Protoform]
    sound_changes: list[SoundChange]
    irregular_words: list[Irregularity]
    derivations: list[Derivation]  # of the requested words
    notes: list[str]


@disable_gc()
def add_reconstruction(
    run: Run, *, clade: LanguageGroup, ancestor: str | None, derive: Sequence[str], device: str
) -> ReconstructionResult:
    """Reconstruct and save, unless the run already has the reconstruction with these options."""
    scope = _resolve_scope(run, clade, ancestor)
    check_reconstruction_size(run, scope)
    named_forms = find_named_forms(run, derive)
    notes = []
    if not run.cognates:
        update = add_cognates(run, CognateOptions(device=device))
        run, notes = update.run, ["The run had no cognates, and has them now.", *update.notes]
    if not has_alignments(run):
        raise UserError(f"{run.path} has no alignments. Run dualcwe.cognates without --no-align.")
    stored = run.reconstruction
    if not stored or (stored.clade, stored.ancestor) != (scope.clade, scope.ancestor):
        reconstruction = reconstruct_families(run, scope)
        is_ancestor_used = any(
            word.is_given and family.has_ancestor
            for family in reconstruction.families
            for word in family.protoforms
        )
        if scope.ancestor is not None and not is_ancestor_used:
            raise UserError(
                f"--ancestor names {ancestor!r}, which needs two descendants and cognates in them."
            )
        if stored and (stored.clade or stored.ancestor is not None):
            notes.append("This replaces a reconstruction with another --clade or --ancestor.")
        update = update_run(run, reconstruction=reconstruction)
        run, notes = update.run, notes + update.notes
    derivations = []
    for name, form_indices in zip(derive, named_forms):
        found = derive_forms(run, form_indices)
        derivations += found
        if not found:
            notes.append(f"{name!r} has no proto-form: it has no cognates, or is a likely loan.")
    return ReconstructionResult(
        proto_languages=list_proto_languages(run),
        protoforms=list_protoforms(run),
        sound_changes=list_sound_changes(run),
        irregular_words=list_irregularities(run),
        derivations=derivations,
        notes=[*notes, *_describe_scope(run, scope)],
    )


def _resolve_scope(run: Run, clade: LanguageGroup, ancestor: str | None) -> ReconstructionScope:
    ancestor_index = None
    if ancestor is not None:
        ancestor_index = build_language_index(run.wordlist).find_unique_match(ancestor)
    members = resolve_language_group(run.wordlist, clade, "--clade")
    descendants = tuple(index for index in members if index != ancestor_index)
    if members and len(descendants) < 2:
        raise UserError(
            f"--clade needs two languages or more besides any ancestor, but has {len(descendants)}."
        )
    return ReconstructionScope(clade=descendants, ancestor=ancestor_index)


def _describe_scope(run: Run, scope: ReconstructionScope) -> list[str]:
    """Tell the user what the result assumes."""
    assert run.reconstruction
    languages, families, notes = run.wordlist.languages, run.reconstruction.families, []
    if not families:
        return ["No two languages share a cognate set, so there is nothing to reconstruct."]
    if scope.ancestor is not None and not scope.clade:
        notes += [
            f"{languages[scope.ancestor].name} is taken as the ancestor of all "
            f"{len(family.language_indices)} of its relatives. --clade names fewer."
            for family in families
            if family.has_ancestor
        ]
    is_in_clade = np.isin(np.arange(len(languages)), scope.clade)
    if scope.clade and scope.ancestor is None and find_clade_node(run.tree, is_in_clade) is None:
        notes.append("The tree lacks this clade, so its languages were first moved together.")
    members = [index for family in families for index in family.language_indices]
    if names := [languages[index].name for index in members if languages[index].is_proto]:
        notes.append(
            f"{format_truncated_list(names)} is treated as a daughter language. "
            "--ancestor learns from a proto-language."
        )
    clusters = run.distance_result.cluster_labels
    is_isolate = np.bincount(clusters)[clusters] == 1
    if names := [languages[index].name for index in members if is_isolate[index]]:
        notes.append(
            f"No sound laws are sought for {format_count(len(names), 'language')} without a "
            f"relative above chance: {format_truncated_list(names)}."
        )
    return notes
