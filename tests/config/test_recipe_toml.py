"""Recipes from TOML files."""

import pytest
from support.paths import ROOT

from cldfbench_dualcwe import UserError, get_recipe


def test_recipe_file_with_bom_crlf_and_capitalized_key(tmp_path):
    path = tmp_path / "custom.toml"
    path.write_text('\ufeffbase = "paper"\r\nTemperature = 1\r\n', "utf-8")
    recipe = get_recipe(path)
    assert recipe.name == "custom"
    assert recipe.temperature == 1
    assert recipe.width == 256


@pytest.mark.parametrize(
    "text, message",
    [("widht = 3", "mean width"), ("width = 'a'", "integer"), ("a b", "custom.toml")],
)
def test_get_recipe_rejects_invalid_file(tmp_path, text, message):
    path = tmp_path / "custom.toml"
    path.write_text(text)
    with pytest.raises(UserError, match=message):
        get_recipe(path)


def test_get_recipe_loads_example_files():
    paths = list((ROOT / "etc" / "recipes").rglob("*.toml"))
    assert paths
    for path in paths:
        assert get_recipe(path).name == path.stem
