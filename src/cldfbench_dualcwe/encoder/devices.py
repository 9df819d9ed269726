"""Selection of the torch device and precision, and handling of device errors."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from ..errors import UserError

# A job's operation count is its segment count times the squared width.
MIN_OPERATIONS_FOR_BFLOAT16 = 2_000_000_000
MIN_OPERATIONS_FOR_THREADS = 2_000_000_000
MIN_OPERATIONS_FOR_GPU = 20_000_000_000  # a CPU finishes a smaller job before CUDA has started
MIN_CUDA_CAPABILITY_FOR_BFLOAT16 = 8


def choose_device(name: str, operation_count: int) -> torch.device:
    """Resolve the value of --device for a job. Raises a `UserError` if it is not usable."""
    if name == "auto":
        is_large = operation_count >= MIN_OPERATIONS_FOR_GPU
        return _detect_device() if is_large else torch.device("cpu")
    if name != "cpu":
        device_type, _, index = name.partition(":")
        if device_type != "cuda" or not (index or "0").isdecimal():
            raise UserError(f"--device must be auto, cpu, cuda or cuda:N, not {name!r}.")
        if int(index or 0) >= torch.cuda.device_count():
            raise UserError(f"torch finds no device {name}. Use --device cpu.")
        if error := _get_device_error(name):
            raise UserError(f"torch cannot use the device {name} ({error}). Use --device cpu.")
    return torch.device(name)


@cache  # logs the warning once
def _detect_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    if error := _get_device_error("cuda"):
        logging.getLogger(__name__).warning(f"Using the CPU: torch cannot use the GPU ({error}).")
        return torch.device("cpu")
    return torch.device("cuda")


def _get_device_error(name: str) -> str | None:
    """Run a matrix product on the device, and return the first line of the error if it fails.

    torch lists a GPU even if it has no kernels for it, or if another process has exclusive use.
    """
    try:
        ones = torch.ones(2, 2, device=name)
        (ones @ ones).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def has_native_bfloat16(device: torch.device) -> bool:
    """Check for bfloat16 instructions. Emulated bfloat16 is far slower than float32."""
    if os.environ.get("DUALCWE_BFLOAT16") == "0":
        return False
    if device.type == "cuda":
        major_version, _ = torch.cuda.get_device_capability(device)
        return major_version >= MIN_CUDA_CAPABILITY_FOR_BFLOAT16
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))


def enable_mixed_precision(device: torch.device, operation_count: int) -> torch.autocast:
    """Autocast to bfloat16 if `operation_count` amortizes the setup cost of each tensor shape."""
    is_enabled = operation_count >= MIN_OPERATIONS_FOR_BFLOAT16 and has_native_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=is_enabled)


@contextmanager
def use_single_thread() -> Iterator[None]:
    """Disable intra-op parallelism, whose threads mostly wait if the operations are small."""
    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_thread_count)


@contextmanager
def convert_memory_errors() -> Iterator[None]:
    """Convert torch's allocation failures to a `UserError` (GPU) or a `MemoryError` (CPU)."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise UserError("The GPU is out of memory. Use --device cpu.") from error
    except RuntimeError as error:
        if "DefaultCPUAllocator" in str(error):
            raise MemoryError from error
        raise


@contextmanager
def enable_determinism(device: torch.device) -> Iterator[None]:
    """Fix the order of CUDA reductions. The CPU operations in use are always deterministic."""
    if device.type == "cpu" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
