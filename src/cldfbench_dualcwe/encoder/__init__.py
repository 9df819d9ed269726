"""The DualCWE word encoder, its training and its pretrained weights. Only it imports torch."""

import os

# Huge pages avoid most page faults on large temporaries. torch reads this at its first allocation.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# oneDNN builds a bfloat16 primitive for each shape. By default it caches a thousand, in 0.5 GB.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
# cuBLAS is deterministic only with a fixed workspace.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
