"""Bundling of the report's ES modules into one inline script.

A page opened from file:// cannot import files, and users have no Node.js. Loading the modules as
data URLs would delay the first screen of a large report, so they are concatenated into one scope
(scope hoisting). Hence top-level names are unique across modules, and imports are named and have
no alias.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

ASSET_DIRECTORY = Path(__file__).with_name("assets")
# package.json maps the specifier prefix #report/ to this directory, for development tools.
SCRIPT_DIRECTORY = ASSET_DIRECTORY / "scripts"
IMPORT_STATEMENT = re.compile(r'^import \{[^}]*\} from "#report/([^"]+)";\n', re.MULTILINE)
EXPORT_KEYWORD = re.compile(r"^export ", re.MULTILINE)
# Indentation and whole-line comments. No string literal of the assets spans lines.
COMMENT_OR_INDENTATION = re.compile(r"^\s*(?://[^\n]*|/\*.*?\*/)\n|^\s+", re.MULTILINE | re.DOTALL)


def read_asset(path: Path) -> str:
    """Read a source file without its indentation and whole-line comments."""
    return COMMENT_OR_INDENTATION.sub("", path.read_text("utf-8"))


def bundle_scripts(directory: Path = SCRIPT_DIRECTORY) -> str:
    """Concatenate the modules under `directory`, each after the modules that it imports."""
    paths = {path.relative_to(directory).as_posix(): path for path in directory.rglob("*.js")}
    sources = {name: read_asset(paths[name]) for name in sorted(paths)}
    dependencies = {name: IMPORT_STATEMENT.findall(source) for name, source in sources.items()}
    code = "".join(sources[name] for name in TopologicalSorter(dependencies).static_order())
    code = EXPORT_KEYWORD.sub("", IMPORT_STATEMENT.sub("", code))
    # In a strict-mode block, a duplicate declaration is a syntax error and no name becomes global.
    return f'"use strict";\n{{\n{code}}}'
