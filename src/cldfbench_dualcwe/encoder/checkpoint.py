"""Checkpoints of the training state between phases."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..errors import wrap_write_errors


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint file. Its name has a hash of all inputs, so only the same job resumes it."""

    path: Path

    @classmethod
    def from_inputs(
        cls, stem: Path, settings: object, arrays: Iterable[NDArray[Any]]
    ) -> Checkpoint:
        """Append the SHA-256 hash of `repr(settings)`, `arrays` and torch's version to `stem`."""
        digest = hashlib.sha256(repr((settings, torch.__version__)).encode())
        for values in arrays:
            digest.update(np.ascontiguousarray(values).data)
        return cls(stem.with_name(stem.name + digest.hexdigest()[:16]))

    def save_state(
        self, tensors: list[Tensor], rng: np.random.Generator, losses: list[float]
    ) -> None:
        """Write the checkpoint atomically."""
        tensor_by_key = {str(index): tensor for index, tensor in enumerate(tensors)}
        progress = json.dumps({"rng": rng.bit_generator.state, "losses": losses})
        temporary_path = self.path.with_name(f"{self.path.name}-{uuid.uuid4().hex[:8]}")
        try:
            with wrap_write_errors(self.path):
                temporary_path.write_bytes(save(tensor_by_key, {"progress": progress}))
                os.replace(temporary_path, self.path)
        finally:
            temporary_path.unlink(missing_ok=True)

    def restore_state(self, tensors: list[Tensor], rng: np.random.Generator) -> list[float]:
        """Restore `tensors` and `rng` in place, and return the losses of the completed steps.

        The list is empty if the file is missing or corrupt.
        """
        try:
            with safe_open(self.path, "pt") as file:
                progress = json.loads(file.metadata()["progress"])
                for index, tensor in enumerate(tensors):
                    tensor.copy_(file.get_tensor(str(index)))
        except FileNotFoundError, SafetensorError:
            return []
        rng.bit_generator.state = progress["rng"]
        return progress["losses"]
