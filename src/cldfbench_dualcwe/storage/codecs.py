"""Conversion of each artifact to and from JSON data or named arrays."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from ..alignment.patterns import Patterns
from ..cognacy.cognates import Cognates
from ..config.distances import DistanceParameters
from ..config.recipe import Recipe
from ..contact.loans import Loans
from ..distances.neighbors import WordPairEvidence
from ..distances.results import ClusterLinks, DistanceResult, SeedStatistics
from ..distances.scoring import load_scoring
from ..distances.stability import Stability
from ..evaluation.scores import Agreement, Disagreement, Evaluation, FamilyScore, Scores
from ..methods.registry import get_method_class
from ..phylo.clock.dates import Dates
from ..phylo.condensed import condense_matrix
from ..phylo.constraint_files import Constraint
from ..phylo.search_record import TreeSearch
from ..phylo.splits import Splits
from ..phylo.tree import Tree
from ..run import Change, MorphemeVectors, Root, TreeRecord
from ..subgrouping.evidence import BranchEvidence
from ..util.arrays import add_key_prefix, select_key_prefix
from ..wordlist.annotations import Annotations
from ..wordlist.calibrations import Calibration
from ..wordlist.model import (
    Concept,
    Forms,
    GlossMapping,
    InputDataset,
    Language,
    Omission,
    UnsegmentedLanguage,
    Wordlist,
)
from ..wordlist.segments import FeatureVector
from .model_files import (
    NamedArrays,
    pack_json,
    pack_strings,
    unpack_json,
    unpack_string_array,
    unpack_strings,
)

METADATA_KEY = "metadata"  # the array that holds an artifact's scalar fields as JSON
PLAIN_DISTANCE_FIELDS = (
    "shared_concept_counts",
    "cluster_labels",
    "delta_scores",
    "q_residuals",
    "histograms",
)
ALIGNMENT_FIELDS = ("alignment", "morpheme_alignment")
COGNATE_METADATA_FIELDS = ("has_ascertainment_columns", "tree_search", "tree_replicate_count")


@dataclass(frozen=True, kw_only=True)
class Codec[Value]:
    encode: Callable[[Value], Any]
    decode: Callable[[Any], Value]
    suffix: str = ".safetensors"


def create_array_codec[Value](record_type: type[Value], *string_fields: str) -> Codec[Value]:
    """Create a codec for a dataclass of numeric arrays and, in `string_fields`, string arrays."""

    def encode_record(record: Any) -> NamedArrays:
        arrays = {field.name: getattr(record, field.name) for field in fields(record)}
        return arrays | {name: pack_strings(arrays[name]) for name in string_fields}

    def decode_record(arrays: NamedArrays) -> Value:
        strings = {name: unpack_string_array(arrays[name]) for name in string_fields}
        return record_type(**arrays | strings)

    return Codec(encode=encode_record, decode=decode_record)


def create_method_codec(recipe: Recipe) -> Codec:
    method_class = get_method_class(recipe)
    return Codec(encode=method_class.to_arrays, decode=partial(method_class.from_arrays, recipe))


def create_distance_codec(recipe: Recipe) -> Codec[DistanceResult]:
    return Codec(encode=_encode_distance_result, decode=partial(_decode_distance_result, recipe))


def _encode_distance_result(result: DistanceResult) -> NamedArrays:
    return {
        "distances": condense_matrix(result.distances),
        **{name: getattr(result, name) for name in PLAIN_DISTANCE_FIELDS},
        **add_key_prefix("stability", vars(result.stability)),
        **add_key_prefix("evidence", vars(result.evidence)),
        **add_key_prefix("links", vars(result.links)),
        **add_key_prefix("scoring", result.scoring.to_arrays()),
    }


def _decode_distance_result(recipe: Recipe, arrays: NamedArrays) -> DistanceResult:
    stability = select_key_prefix("stability", arrays)
    stability["is_by_retention"] = stability["is_by_retention"].item()
    parameters = DistanceParameters.from_recipe(recipe)
    links = select_key_prefix("links", arrays)
    return DistanceResult(
        distances=squareform(arrays["distances"]),
        **{name: arrays[name] for name in PLAIN_DISTANCE_FIELDS},
        stability=Stability(**stability),
        evidence=WordPairEvidence(**select_key_prefix("evidence", arrays)),
        scoring=load_scoring(select_key_prefix("scoring", arrays), parameters),
        links=ClusterLinks(**links) if links else ClusterLinks.create_empty(),
    )


def _encode_wordlist(wordlist: Wordlist) -> NamedArrays:
    forms = wordlist.forms
    arrays = forms.get_columns()
    for name, column in arrays.items():
        if column.dtype == object:  # without the last string's terminator
            arrays[name] = np.frombuffer(forms.get_text_column(name).data, np.uint8)[:-1]
    metadata = {
        "languages": [vars(language) for language in wordlist.languages],
        "concepts": [vars(concept) for concept in wordlist.concepts],
        "inputs": [asdict(dataset) for dataset in wordlist.inputs],
        "omissions": wordlist.omissions,
        "mappings": wordlist.mappings,
        "unsegmented": [(vars(language), sets) for language, sets in wordlist.unsegmented],
    }
    return arrays | {METADATA_KEY: pack_json(metadata)}


def _decode_wordlist(arrays: NamedArrays) -> Wordlist:
    metadata = unpack_json(arrays[METADATA_KEY])
    columns: NamedArrays = {
        name: unpack_string_array(array) if array.dtype == np.uint8 else array
        for name, array in arrays.items()
        if name != METADATA_KEY
    }
    return Wordlist(
        languages=tuple(Language(**language) for language in metadata["languages"]),
        concepts=tuple(Concept(**concept) for concept in metadata["concepts"]),
        forms=Forms(**columns),
        inputs=tuple(InputDataset(**dataset) for dataset in metadata["inputs"]),
        omissions=tuple(Omission(*row) for row in metadata["omissions"]),
        mappings=tuple(GlossMapping(*row) for row in metadata["mappings"]),
        unsegmented=tuple(
            UnsegmentedLanguage(Language(**language), tuple(map(tuple, sets)))
            for language, sets in metadata.get("unsegmented", ())
        ),
    )


def decode_wordlist_segments(arrays: NamedArrays) -> Wordlist:
    """Decode a wordlist faster, by leaving all string columns but `segments` empty."""
    empty_column = pack_strings([""] * len(arrays["language"]))
    skipped_columns = ("id", "form", "cognate_set", "morpheme_sets")
    return _decode_wordlist(arrays | dict.fromkeys(skipped_columns, empty_column))


def _decode_segment_features(stored: Mapping[str, list[int] | None]) -> dict[str, FeatureVector]:
    return {key: None if vector is None else tuple(vector) for key, vector in stored.items()}


def _encode_tree_record(record: TreeRecord) -> NamedArrays:
    tree_arrays = {name: value for name, value in vars(record.tree).items() if value is not None}
    metadata = {name: getattr(record, name) for name in ("method", "rooting", "length_unit")}
    return add_key_prefix("tree", tree_arrays) | {
        "language_indices": record.language_indices,
        METADATA_KEY: pack_json(metadata),
    }


def _decode_tree_record(arrays: NamedArrays) -> TreeRecord:
    return TreeRecord(
        tree=decode_tree(select_key_prefix("tree", arrays)),
        language_indices=arrays["language_indices"],
        **unpack_json(arrays[METADATA_KEY]),
    )


def decode_tree(arrays: dict[str, Any]) -> Tree:
    return Tree(**arrays | {"tip_count": arrays["tip_count"].item()})


def _encode_cognates(cognates: Cognates) -> NamedArrays:
    values = {field.name: getattr(cognates, field.name) for field in fields(cognates)}
    metadata = {name: values.pop(name) for name in COGNATE_METADATA_FIELDS}
    metadata["tree_search"] = cognates.tree_search and asdict(cognates.tree_search)
    if patterns := values.pop("patterns"):
        values |= add_key_prefix("patterns", PATTERNS_CODEC.encode(patterns))
    values |= {name: pack_strings(values[name]) for name in ALIGNMENT_FIELDS if values[name]}
    arrays = {name: value for name, value in values.items() if value is not None}
    return arrays | {METADATA_KEY: pack_json(metadata)}


def _decode_cognates(arrays: NamedArrays) -> Cognates:
    values: dict[str, Any] = {name: array for name, array in arrays.items() if "." not in name}
    values |= unpack_json(values.pop(METADATA_KEY))
    values |= {name: unpack_strings(arrays[name]) for name in ALIGNMENT_FIELDS if name in arrays}
    values["tree_search"] = values["tree_search"] and TreeSearch(**values["tree_search"])
    if patterns := select_key_prefix("patterns", arrays):
        values["patterns"] = PATTERNS_CODEC.decode(patterns)
    return Cognates(**values)


def _encode_annotations(annotations: Annotations) -> NamedArrays:
    """Store the columns under their positions, since safetensors does not keep the key order."""
    columns = enumerate(annotations.columns.values())
    return {str(position): pack_strings(cells) for position, cells in columns} | {
        "cognate_ids": annotations.cognate_ids,
        "names": pack_strings(["", *annotations.columns]),
        "is_by_word": np.array([annotations.is_by_word]),
        **{f"anchors.{name}": pack_strings(cells) for name, cells in annotations.anchors.items()},
    }


def _decode_annotations(arrays: NamedArrays) -> Annotations:
    names = enumerate(unpack_strings(arrays["names"])[1:])
    return Annotations(
        cognate_ids=arrays["cognate_ids"],
        columns={name: unpack_string_array(arrays[str(position)]) for position, name in names},
        is_by_word=arrays["is_by_word"].item(),
        anchors={
            name: unpack_string_array(data)
            for name, data in select_key_prefix("anchors", arrays).items()
        },
    )


def _decode_evaluation(stored: dict[str, Any]) -> Evaluation:
    def convert_lists(values: dict[str, Any]) -> dict[str, Any]:
        return {
            k: tuple(value) if isinstance(value, list) else value for k, value in values.items()
        }

    scores = convert_lists(stored["scores"])
    row_types = {"families": FamilyScore, "rankings": Agreement, "disagreements": Disagreement}
    for key, row_type in row_types.items():
        scores[key] = tuple(row_type(**convert_lists(row)) for row in scores[key])
    return Evaluation(
        scores=Scores(**scores), reference=stored["reference"], side_by_side=stored["side_by_side"]
    )


WORDLIST_CODEC = Codec(encode=_encode_wordlist, decode=_decode_wordlist)
SEGMENT_FEATURES_CODEC: Codec[Mapping[str, FeatureVector]] = Codec(
    encode=lambda features: dict(sorted(features.items())),
    decode=_decode_segment_features,
    suffix=".json",
)
CHANGES_CODEC: Codec[tuple[Change, ...]] = Codec(
    encode=lambda changes: [vars(change) for change in changes],
    decode=lambda rows: tuple(Change(**row) for row in rows),
    suffix=".json",
)
ROOT_CODEC: Codec[Root] = Codec(encode=asdict, decode=lambda stored: Root(**stored), suffix=".json")
CONSTRAINT_CODEC: Codec[Constraint] = Codec(
    encode=vars, decode=lambda stored: Constraint(**stored), suffix=".json"
)
FLAG_CODEC: Codec[bool] = Codec(encode=bool, decode=bool, suffix=".json")
TREE_CODEC = Codec(encode=_encode_tree_record, decode=_decode_tree_record)
INDICES_CODEC: Codec = Codec(
    encode=lambda indices: {"indices": indices}, decode=itemgetter("indices")
)
SPLITS_CODEC = create_array_codec(Splits)
SEED_STATISTICS_CODEC = create_array_codec(SeedStatistics)
PATTERNS_CODEC = create_array_codec(Patterns, "segment_names")
COGNATES_CODEC = Codec(encode=_encode_cognates, decode=_decode_cognates)
ANNOTATIONS_CODEC = Codec(encode=_encode_annotations, decode=_decode_annotations)
MORPHEME_VECTORS_CODEC = create_array_codec(MorphemeVectors)
LOANS_CODEC = create_array_codec(Loans)
EVIDENCE_CODEC = create_array_codec(BranchEvidence, "change_names")
CALIBRATIONS_CODEC: Codec[tuple[Calibration, ...]] = Codec(
    encode=lambda calibrations: [vars(calibration) for calibration in calibrations],
    decode=lambda rows: tuple(Calibration(**row) for row in rows),
    suffix=".json",
)
DATES_CODEC = create_array_codec(Dates)
EVALUATION_CODEC: Codec[Evaluation] = Codec(
    encode=asdict, decode=_decode_evaluation, suffix=".json"
)
