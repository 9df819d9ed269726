"""The files in model/. They are JSON or safetensors, so that loading never executes code."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ..errors import UserError
from ..util.files import write_text
from ..util.string_column import decode_strings, encode_strings
from .checksums import is_unedited, read_checksums

type NamedArrays = dict[str, NDArray[Any]]


def write_model_file(path: Path, content: Any) -> None:
    """Write JSON data or named arrays, according to the suffix of `path`."""
    if path.suffix == ".json":
        write_text(path, json.dumps(content, ensure_ascii=False, indent=1) + "\n")
        return
    try:
        save_file({name: np.ascontiguousarray(array) for name, array in content.items()}, path)
    except SafetensorError as error:
        raise OSError(str(error)) from error
    path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors creates files with mode 0o600


def read_model_file(directory: Path, file_name: str) -> Any:
    """Read a file in the model/ of a run `directory`, after verifying its checksum."""
    name = f"model/{file_name}"
    if not is_unedited(directory, name, read_checksums(directory)):
        raise UserError(f"The run {directory} is damaged: {name} is missing or has changed.")
    path = directory / name
    return json.loads(path.read_bytes()) if path.suffix == ".json" else load_file(path)


def read_optional_model_file(directory: Path, file_name: str) -> Any:
    exists = (directory / "model" / file_name).exists()
    return read_model_file(directory, file_name) if exists else None


def pack_strings(strings: Sequence[str] | NDArray[np.object_]) -> NDArray[np.uint8]:
    return np.frombuffer(encode_strings(strings), np.uint8)


def unpack_strings(data: NDArray[np.uint8]) -> list[str]:
    return decode_strings(data.tobytes())


def unpack_string_array(data: NDArray[np.uint8]) -> NDArray[np.object_]:
    if (data == 0xFF).all():  # only separators: a fast path for the many empty columns
        return np.full(len(data) + 1, "", object)
    strings = unpack_strings(data)
    return np.fromiter(strings, object, len(strings))


def pack_json(value: Mapping[str, Any]) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), np.uint8)


def unpack_json(data: NDArray[np.uint8]) -> dict[str, Any]:
    return json.loads(data.tobytes())
