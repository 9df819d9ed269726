"""The import layers of docs/development.md."""

import ast
import re
from functools import cache
from pathlib import Path

import cldfbench_dualcwe

PACKAGE_DIRECTORY = Path(cldfbench_dualcwe.__file__).parent
ALGORITHM_LAYERS = [
    *("phylo", "encoder", "alignment", "distances", "relatedness", "cognacy", "contact"),
    *("reconstruction", "subgrouping", "methods", "evaluation"),
]
# Each layer imports only from those before it.
LAYERS = [
    *("errors", "util", "config", "wordlist", "readers", *ALGORITHM_LAYERS, "corrections", "run"),
    *("storage", "export", "html_report", "pipeline", "api", "__init__", "cli", "commands"),
]
MODULES = [
    path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts
    for path in PACKAGE_DIRECTORY.rglob("*.py")
]


def read_source(module):
    return PACKAGE_DIRECTORY.joinpath(*module).with_suffix(".py").read_text("utf-8")


@cache
def list_imports(module):
    """List each import as a tuple of names, without the prefix of this package."""
    imports = []
    for node in ast.walk(ast.parse(read_source(module))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            base = [PACKAGE_DIRECTORY.name, *module][:-level] if level else []
            base += filter(None, (getattr(node, "module", "") or "").split("."))
            for alias in node.names:
                names = (*base, *alias.name.split("."), "__init__")
                imports.append(names[1:] if names[0] == PACKAGE_DIRECTORY.name else names)
    return imports


def find_importing_layers(*packages):
    return {
        module[0]
        for module in MODULES
        if any(names[0] in packages for names in list_imports(module))
    }


def test_imports_follow_layer_order():
    assert {module[0] for module in MODULES} == set(LAYERS)
    for module in MODULES:
        for layer in {names[0] for names in list_imports(module)} & set(LAYERS):
            assert LAYERS.index(layer) <= LAYERS.index(module[0]), (module, layer)


def test_only_encoder_imports_torch():
    assert find_importing_layers("torch") == {"encoder"}


def test_exporters_do_not_import_storage():
    assert not {"export", "html_report"} & find_importing_layers("storage")


def test_inference_imports_no_reader():
    inference_layers = set(ALGORITHM_LAYERS) - {"phylo", "evaluation"}
    assert not inference_layers & find_importing_layers("readers", "pycldf", "csv")


def test_command_modules_are_independent():
    for module in MODULES:
        if module[0] in ("api", "commands"):
            assert module[0] not in {names[0] for names in list_imports(module)}, module


def test_only_methods_dispatch_on_encoder():
    dispatch = re.compile(r"recipe\.encoder\b|import .*\b(DualCWE|Levenshtein|PairHMM|MSA)\b")
    layers = {module[0] for module in MODULES if dispatch.search(read_source(module))}
    assert layers <= {"config", "methods", "encoder"}
