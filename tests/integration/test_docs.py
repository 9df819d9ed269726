"""The examples, links, options and recipe keys in the documentation."""

import doctest
import inspect
import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest
from cldfbench.__main__ import main
from support.paths import GERMANIC, ROOT

import cldfbench_dualcwe as dualcwe
from cldfbench_dualcwe import Recipe, commands, get_recipe, train

ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
OPTIONS_OF_OTHER_PROGRAMS = {
    "--index-url",
    "--tree-dataset",
    "--tree-id",
    "--only",
    "--sample",
    "--keep",
    "--cognates",
}
PUBLIC_DATA_TYPES = {"UserError", "Recipe", "Run", "Selection"}
MARKDOWN_FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]
PAGES_WITH_EXAMPLES = [
    path.stem
    for path in sorted((ROOT / "docs").glob("*.md"))
    if re.search("```(shell|python|toml)", path.read_text("utf-8"))
]


def run_shell(command, directory):
    subprocess.run(command, shell=True, check=True, cwd=directory, env=os.environ | ENVIRONMENT)


def run_example_line(line, directory):
    """Run our own commands in this process, which saves seconds of imports on each."""
    if line.startswith("cldfbench dualcwe."):
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    else:
        run_shell(line, directory)


def list_anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_readme_first_command(tmp_path):
    command = re.search(r"\.venv/bin/(cldfbench .*)", (ROOT / "README.md").read_text("utf-8"))[1]
    run_shell(command.replace(".venv/bin/", ""), tmp_path)
    assert (tmp_path / "Germanic-dualcwe" / "lingpy" / "tree.nwk").exists()


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES)
def test_page_examples(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page == "walk-through":  # a local directory with the dataset's name avoids the download
        name = "walworthpolynesian"
        shutil.copytree(request.getfixturevalue("data_directory") / "datasets" / name, name)
    train(GERMANIC)
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    examples = re.findall(r"(?s)```(shell|python|toml)\n(.*?)```", text)
    assert examples
    for language, code in examples:
        if language == "python":
            exec(code, {})
        elif language == "toml":
            Path("example.toml").write_text(code)
            assert get_recipe("example.toml").name == "example"
        elif not code.startswith("iqtree2") or shutil.which("iqtree2"):
            for line in code.replace("\\\n", " ").splitlines():
                run_example_line(line, tmp_path)


@pytest.mark.parametrize("name", sorted(set(dualcwe.__all__) - PUBLIC_DATA_TYPES))
def test_api_docstring_lists_all_parameters(name):
    function = getattr(dualcwe, name)
    docstring = inspect.getdoc(function)
    for parameter in inspect.signature(function).parameters:
        assert f"\n    {parameter}: " in docstring


def test_api_docstring_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(shutil.copy(GERMANIC, tmp_path))
    Path("classes.nwk").write_text("((English,Dutch,German),(Icelandic,Norwegian,Danish,Swedish));")
    namespace = {name: getattr(dualcwe, name) for name in dualcwe.__all__}
    for name in sorted(set(namespace) - PUBLIC_DATA_TYPES):
        docstring = inspect.getdoc(namespace[name])
        example = doctest.DocTestParser().get_doctest(docstring, dict(namespace), name, None, None)
        result = doctest.DocTestRunner().run(example)
        assert result.attempted, name
        assert not result.failed, name


def test_internal_links_resolve():
    for page in MARKDOWN_FILES:
        links = re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8"))
        for relative_path, anchor in links:
            target = page.parent / relative_path if relative_path else page
            assert target.exists(), (page, relative_path)
            if anchor:
                assert anchor in list_anchors(target), page


def test_documented_options_match_commands():
    options = set()
    for module in pkgutil.iter_modules(commands.__path__):
        parser = ArgumentParser()
        import_module(f"{commands.__name__}.{module.name}").register(parser)
        options |= set(re.findall(r"--[a-z-]+", parser.format_usage()))
    text = " ".join(path.read_text("utf-8") for path in MARKDOWN_FILES)
    documented_options = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))
    assert documented_options - OPTIONS_OF_OTHER_PROGRAMS == options


def test_recipes_page_lists_all_keys():
    text = (ROOT / "docs" / "recipes.md").read_text("utf-8")
    keys = {field.name for field in fields(Recipe)} - {"name"}
    assert not [key for key in keys if f"`{key}`" not in text]
