"""Reading format 3, which has fixed file names and other array keys."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...cognacy.cognates import Cognates
from ...phylo.search_record import parse_search_description
from ...phylo.tree import Tree
from ...run import COGNATE_TREE, LOAN_FREE_TREE, Run, TreeRecord
from ...subgrouping.evidence import BranchEvidence
from ...util.arrays import select_key_prefix
from .. import codecs
from ..description import decode_described_root, decode_description
from ..model_files import (
    NamedArrays,
    pack_json,
    read_model_file,
    read_optional_model_file,
    unpack_strings,
)

# Array keys of formats 1 to 3, and their current names.
DISTANCE_KEYS = {
    "shared": "shared_concept_counts",
    "group": "cluster_labels",
    "delta": "delta_scores",
    "q_residual": "q_residuals",
    "stability.languages": "stability.language_counts",
    "evidence.forms": "evidence.form_indices",
    "evidence.similarity": "evidence.similarities",
}
TREE_KEYS = {
    "parent": "parents",
    "length": "branch_lengths",
    "tips": "tip_count",
    "group": "tip_clusters",
    "unmarked_support": "unmasked_support",
}
SPLIT_KEYS = {"share": "frequencies", "languages": "language_indices"}
COGNATE_KEYS = {
    "morpheme_count": "morpheme_counts",
    "morpheme_label": "morpheme_labels",
    "affix_sets": "affix_labels",
    "is_placed": "is_language_included",
    "patterns.site_set": "patterns.site_labels",
    "patterns.site_column": "patterns.site_columns",
    "patterns.site_pattern": "patterns.site_patterns",
    "patterns.site_position": "patterns.site_positions",
    "patterns.reflex_pattern": "patterns.reflex_patterns",
    "patterns.reflex_language": "patterns.reflex_languages",
    "patterns.reflex_sound": "patterns.reflex_segments",
    "patterns.reflex_count": "patterns.reflex_counts",
    "patterns.reflex_total": "patterns.reflex_totals",
    "patterns.exception_form": "patterns.exception_forms",
    "patterns.exception_pattern": "patterns.exception_patterns",
    "patterns.exception_sound": "patterns.exception_segments",
    "patterns.exception_expected": "patterns.exception_expected_segments",
    "patterns.sound_names": "patterns.segment_names",
}
EVIDENCE_KEYS = {
    "node": "nodes",
    "is_for": "is_supporting",
    "rival": "alternative_clades",
    "status": "statuses",
    "strength": "strengths",
    "label": "labels",
}
# By the stored position of a sound change; the last is for -1.
POSITION_PHRASES = (" at the start of words", " inside words", " at the end of words", "")
ANNOTATION_FILE = "judgements.safetensors"
# For each optional field of `Run`: its file, its codec and its renamed keys.
OPTIONAL_FIELDS: dict[str, tuple[str, codecs.Codec, dict[str, str]]] = {
    "frequent_splits": ("splits.safetensors", codecs.SPLITS_CODEC, SPLIT_KEYS),
    "root_splits": ("roots.safetensors", codecs.SPLITS_CODEC, SPLIT_KEYS),
    "conflicting_split_indices": (
        "rivals.safetensors",
        codecs.INDICES_CODEC,
        {"rivals": "indices"},
    ),
    "annotations": (ANNOTATION_FILE, codecs.ANNOTATIONS_CODEC, {"label": "cognate_ids"}),
    "loans": ("loans.safetensors", codecs.LOANS_CODEC, {}),
    "evaluation": ("evaluation.json", codecs.EVALUATION_CODEC, {}),
}


def upgrade_description(stored: dict[str, Any]) -> dict[str, Any]:
    """Convert the contents of model/run.json from format 3 to format 4."""
    search = parse_search_description(stored.get("tree_search", ""))
    return stored | {"tree_search": search and asdict(search)}


def read_run(directory: Path, description: dict[str, Any]) -> Run:
    """Read a run of format 3, given its upgraded model/run.json."""
    values = decode_wordlist_fields(
        description,
        lists=read_model_file(directory, "wordlist.json"),
        form_arrays=read_model_file(directory, "words.safetensors"),
    )
    recipe = values["recipe"]
    values |= decode_distance_fields(values, read_model_file(directory, "distances.safetensors"))
    method_arrays = read_model_file(directory, "method.safetensors")
    for name, (file_name, codec, keys) in OPTIONAL_FIELDS.items():
        if stored := read_optional_model_file(directory, file_name):
            values[name] = codec.decode(rename_keys(stored, keys))
    if cognate_arrays := read_optional_model_file(directory, "cognate-sets.safetensors"):
        values["cognates"] = _decode_cognates(cognate_arrays)
    if evidence_arrays := read_optional_model_file(directory, "evidence.safetensors"):
        values["branch_evidence"] = _decode_evidence(evidence_arrays)
    run = Run(
        path=directory, method=codecs.create_method_codec(recipe).decode(method_arrays), **values
    )
    tree_arrays = read_model_file(directory, "trees.safetensors")
    tree_ids = unpack_strings(tree_arrays["ids"])
    return attach_trees(run, {tree_id: decode_tree(tree_arrays, tree_id) for tree_id in tree_ids})


def _decode_evidence(arrays: NamedArrays) -> BranchEvidence:
    """Decode the evidence, whose sound changes are pairs of segments with a position."""
    values: dict[str, Any] = rename_keys(arrays, EVIDENCE_KEYS)
    names = ["∅", *unpack_strings(values.pop("sound_names"))[1:]]
    changes, positions = values.pop("change"), values.pop("position")
    is_change = changes[:, 0] >= 0
    change_names = [
        f"{names[source]} > {names[target]}{POSITION_PHRASES[position]}"
        for (source, target), position in zip(changes[is_change], positions[is_change])
    ]
    return BranchEvidence(
        **values,
        change_indices=np.where(is_change, np.cumsum(is_change) - 1, -1).astype(np.int32),
        change_names=np.array(change_names, object),
    )


def rename_keys[Value](stored: Mapping[str, Value], keys: Mapping[str, str]) -> dict[str, Value]:
    return {keys.get(key, key): value for key, value in stored.items()}


def decode_wordlist_fields(
    description: dict[str, Any], *, lists: dict[str, Any], form_arrays: NamedArrays
) -> dict[str, Any]:
    """Decode the fields of `Run` that model/run.json, model/wordlist.json and the forms hold."""
    metadata = pack_json(lists | {"inputs": description["inputs"]})
    return decode_description(description)._asdict() | {
        "root": decode_described_root(description),
        "wordlist": codecs.WORDLIST_CODEC.decode(form_arrays | {codecs.METADATA_KEY: metadata}),
        "segment_features": codecs.SEGMENT_FEATURES_CODEC.decode(lists["sounds"]),
        "changes": codecs.CHANGES_CODEC.decode(lists["changes"]),
    }


def decode_distance_fields(values: Mapping[str, Any], arrays: NamedArrays) -> dict[str, Any]:
    codec = codecs.create_distance_codec(values["recipe"])
    seed_arrays = select_key_prefix("seeds", arrays)
    return {
        "distance_result": codec.decode(rename_keys(arrays, DISTANCE_KEYS)),
        "seed_statistics": codecs.SEED_STATISTICS_CODEC.decode(seed_arrays)
        if seed_arrays
        else None,
    }


def decode_tree(arrays: NamedArrays, prefix: str) -> Tree:
    return codecs.decode_tree(rename_keys(select_key_prefix(prefix, arrays), TREE_KEYS))


def _decode_cognates(arrays: NamedArrays) -> Cognates:
    arrays = rename_keys(arrays, COGNATE_KEYS)
    search = None
    if "tree_search" in arrays:
        search = parse_search_description(unpack_strings(arrays.pop("tree_search"))[0])
    metadata = {
        "has_ascertainment_columns": arrays.pop("ascertainment").item(),
        "tree_replicate_count": arrays.pop("tree_replicates").item(),
        "tree_search": search and asdict(search),
    }
    return codecs.COGNATES_CODEC.decode(arrays | {codecs.METADATA_KEY: pack_json(metadata)})


def attach_trees(run: Run, trees: Mapping[str, Tree]) -> Run:
    """Create tree records, from what the older formats implied by a tree's ID."""
    records = {}
    for tree_id, tree in trees.items():
        language_indices = None
        search = run.provenance.tree_search
        if tree_id == COGNATE_TREE and run.cognates:
            search = run.cognates.tree_search
            if run.cognates.is_language_included is not None:
                language_indices = np.flatnonzero(run.cognates.is_language_included)
        records[tree_id] = TreeRecord.from_inference(
            tree,
            rooting=run.root.rooting,
            is_likelihood=search is not None,
            language_indices=language_indices,
        ).apply_derivation(tree_id)
    # Format 3 listed these two in their order of creation.
    for tree_id in (COGNATE_TREE, LOAN_FREE_TREE):
        if tree_id in records:
            records[tree_id] = records.pop(tree_id)
    return replace(run, trees=records)
