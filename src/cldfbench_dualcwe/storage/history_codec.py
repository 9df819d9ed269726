"""Conversion of the edit history to and from named arrays."""

from dataclasses import fields

from ..corrections.history import EditHistory, FormerWord
from ..corrections.words import Word
from .codecs import METADATA_KEY, Codec
from .model_files import NamedArrays, pack_json, unpack_json

METADATA_FIELDS = ("revision_ids", "former_words")


def _encode_history(history: EditHistory) -> NamedArrays:
    values = {field.name: getattr(history, field.name) for field in fields(history)}
    metadata = {name: values.pop(name) for name in METADATA_FIELDS}
    return values | {METADATA_KEY: pack_json(metadata)}


def _decode_history(arrays: NamedArrays) -> EditHistory:
    metadata = unpack_json(arrays.pop(METADATA_KEY))
    return EditHistory(
        revision_ids=tuple(metadata["revision_ids"]),
        former_words=tuple(
            FormerWord(Word(*word), form_index, is_in_input)
            for word, form_index, is_in_input in metadata["former_words"]
        ),
        **arrays,
    )


HISTORY_CODEC = Codec(encode=_encode_history, decode=_decode_history)
