"""Device selection and mixed precision."""

from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from support.recipes import TINY_PAPER_RECIPE

from cldfbench_dualcwe import UserError, train
from cldfbench_dualcwe.encoder import devices


@pytest.mark.parametrize("name", ["tpu", "cuda:99", "cuda:x"])
def test_choose_device_rejects_invalid_name(name):
    with pytest.raises(UserError, match="device"):
        devices.choose_device(name, 0)


def test_unusable_gpu_falls_back_to_cpu(dataset, tmp_path, monkeypatch, caplog, request):
    create_ones = torch.ones

    def fail_on_cuda(*shape, device=None, **options):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
        return create_ones(*shape, device=device, **options)

    monkeypatch.setattr(devices, "MIN_OPERATIONS_FOR_GPU", 0)
    monkeypatch.setattr(torch, "ones", fail_on_cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    devices._detect_device.cache_clear()
    request.addfinalizer(devices._detect_device.cache_clear)
    train(dataset, tmp_path / "run", replicates=0)
    [warning] = [message for message in caplog.messages if "CPU" in message]
    assert warning.endswith("(CUDA error: no kernel image is available).")
    with pytest.raises(UserError, match="no kernel image.*--device cpu"):
        devices.choose_device("cuda", 0)


def test_small_run_does_not_start_gpu(dataset, tmp_path, monkeypatch):
    detect_device = Mock(return_value=torch.device("cpu"))
    monkeypatch.setattr(devices, "_detect_device", detect_device)
    thread_count = torch.get_num_threads()
    train(dataset, tmp_path / "run", replicates=0)
    assert torch.get_num_threads() == thread_count
    detect_device.assert_not_called()
    devices.choose_device("auto", devices.MIN_OPERATIONS_FOR_GPU)
    detect_device.assert_called_once()


def test_bfloat16_detection_matches_cpuinfo(monkeypatch):
    cpuinfo = Path("/proc/cpuinfo")
    if not cpuinfo.exists():
        pytest.skip("needs Linux")
    monkeypatch.delenv("DUALCWE_BFLOAT16", raising=False)
    has_cpu_flag = bool({"amx_bf16", "avx512_bf16"} & set(cpuinfo.read_text().split()))
    assert devices.has_native_bfloat16(torch.device("cpu")) == has_cpu_flag


@pytest.mark.parametrize("recipe", ["default", TINY_PAPER_RECIPE], ids=["default", "paper"])
def test_bfloat16_approximates_float32(recipe, dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "MIN_OPERATIONS_FOR_BFLOAT16", 0)
    monkeypatch.setattr(devices, "has_native_bfloat16", lambda device: False)
    float32_run = train(dataset, tmp_path / "float32", recipe=recipe, replicates=0)
    monkeypatch.setattr(devices, "has_native_bfloat16", lambda device: True)
    bfloat16_run = train(dataset, tmp_path / "bfloat16", recipe=recipe, replicates=0)
    assert 0 < np.abs(float32_run.distances - bfloat16_run.distances).max() < 0.08


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_determinism_and_cpu_agreement(dataset, tmp_path):
    first, repeated, cpu_run = (
        train(dataset, tmp_path / str(index), device=device)
        for index, device in enumerate(["cuda", "cuda", "cpu"])
    )
    assert np.array_equal(first.distances, repeated.distances)
    assert np.abs(first.distances - cpu_run.distances).max() < 0.08
