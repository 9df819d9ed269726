"""Domain-independent utilities: JIT compilation, threads, progress bars and formatting."""
