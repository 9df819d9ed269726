"""cldfbench imports every module here at each start, so each imports the API lazily.

The names `register` and `run`, and the module docstring as help text, are cldfbench's convention.
"""
