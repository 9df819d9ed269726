"""Conversion of a reconstruction to and from named arrays, each of them one family as JSON."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..reconstruction.results import (
    Condition,
    Context,
    DerivationStage,
    FamilyReconstruction,
    IrregularWord,
    ProtoSegment,
    ProtoWord,
    Reconstruction,
    SoundLaw,
)
from ..util.garbage_collection import disable_gc
from .codecs import METADATA_KEY, Codec
from .model_files import NamedArrays, pack_json, unpack_json

type Record = dict[str, Any]


def _encode_reconstruction(reconstruction: Reconstruction) -> NamedArrays:
    options = vars(reconstruction).copy()
    arrays = {str(index): _encode_family(f) for index, f in enumerate(options.pop("families"))}
    return arrays | {METADATA_KEY: pack_json(options)}


def _encode_family(family: FamilyReconstruction) -> NDArray[np.uint8]:
    """Store each distinct context and proto-segment once, and refer to it by its index."""
    contexts: dict[Context | None, int] = {}
    segments: dict[ProtoSegment, int] = {}

    def encode_protoform(word: ProtoWord) -> Record:
        return vars(word) | {
            "segments": [segments.setdefault(s, len(segments)) for s in word.segments]
        }

    def encode_law(law: SoundLaw) -> Record:
        sides = law.condition.left, law.condition.right, law.condition.next_vowel
        indices = [contexts.setdefault(side, len(contexts)) for side in sides]
        return vars(law) | {"condition": [*indices, law.condition.is_negated]}

    parts = {
        "protoforms": list(map(encode_protoform, family.protoforms)),
        "laws": list(map(encode_law, family.laws)),
    }
    return pack_json(vars(family) | parts | {"contexts": [*contexts], "segments": [*segments]})


@disable_gc()
def _decode_reconstruction(arrays: NamedArrays) -> Reconstruction:
    families = tuple(_decode_family(arrays[str(index)]) for index in range(len(arrays) - 1))
    return Reconstruction(families=families, **_convert_lists(unpack_json(arrays[METADATA_KEY])))


def _convert_lists(record: Record) -> Record:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
    }


def _decode_family(data: NDArray[np.uint8]) -> FamilyReconstruction:
    stored = unpack_json(data)
    contexts = [side and Context(side[0], tuple(side[1])) for side in stored.pop("contexts")]
    segments = list(map(ProtoSegment._make, stored.pop("segments")))

    def decode_protoform(word: Record) -> ProtoWord:
        word["form_indices"] = tuple(word["form_indices"])
        word["segments"] = tuple(map(segments.__getitem__, word["segments"]))
        word["stages"] = tuple(
            DerivationStage(node, tuple(laws), form) for node, laws, form in word["stages"]
        )
        return ProtoWord(**word)

    def decode_law(law: Record) -> SoundLaw:
        left, right, next_vowel, is_negated = law["condition"]
        law["condition"] = Condition(
            contexts[left], contexts[right], contexts[next_vowel], is_negated
        )
        law["examples"] = tuple(map(tuple, law["examples"]))
        return SoundLaw(**_convert_lists(law))

    stored["protoforms"] = tuple(map(decode_protoform, stored["protoforms"]))
    stored["laws"] = tuple(map(decode_law, stored["laws"]))
    stored["irregular_words"] = tuple(map(IrregularWord._make, stored["irregular_words"]))
    return FamilyReconstruction(**_convert_lists(stored))


RECONSTRUCTION_CODEC = Codec(encode=_encode_reconstruction, decode=_decode_reconstruction)
