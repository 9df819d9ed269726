import os
import subprocess
import sys

import pytest

from cldfbench_dualcwe import explain
from cldfbench_dualcwe.pipeline.kernel_modules import EXPLANATION_MODULES, TRAINING_MODULES
from cldfbench_dualcwe.util import precompilation
from cldfbench_dualcwe.util.precompilation import get_declared_signature, list_kernels

MODULE_NAME = "util.string_column"


def test_annotations_match_called_signatures(run_copy):
    """A worker would otherwise compile code that the main process cannot use."""
    explain(run_copy)
    for module_name in (*TRAINING_MODULES, *EXPLANATION_MODULES):
        kernels = list_kernels(module_name)
        assert kernels, module_name
        for kernel in kernels:
            assert get_declared_signature(kernel) in kernel.signatures, kernel


def test_worker_fills_cache_for_main_process(tmp_path):
    script = f"""
import subprocess
import numpy as np
from cldfbench_dualcwe.util import precompilation, string_column

workers = []
popen = subprocess.Popen
subprocess.Popen = lambda *args, **options: workers.append(popen(*args, **options)) or workers[-1]
precompilation.get_thread_count = lambda: 2
for _ in range(2):  # the second iteration needs no worker
    with precompilation.precompile_kernels([{MODULE_NAME!r}]):
        assert [worker.wait() for worker in workers] == [0]
column = string_column.StringColumn.from_strings(["a", "bc"])
assert string_column.join_columns([column, column], ",", ";").tobytes() == b"a,a;bc,bc;"
[kernel] = precompilation.list_kernels({MODULE_NAME!r})
assert kernel.stats.cache_hits and not kernel.stats.cache_misses
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


@pytest.mark.parametrize("thread_count", [1, 2])
def test_context_runs_without_worker(monkeypatch, tmp_path, thread_count):
    monkeypatch.setattr(precompilation, "get_thread_count", lambda: thread_count)
    monkeypatch.setattr(precompilation, "_needs_compilation", lambda kernel: True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(ZeroDivisionError), precompilation.precompile_kernels([MODULE_NAME]):
        raise ZeroDivisionError
