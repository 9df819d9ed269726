"""Rejection of recipe settings that have no effect."""

import pytest

from cldfbench_dualcwe import UserError, get_recipe, train
from cldfbench_dualcwe.config.recipe_validation import validate_effective_settings


@pytest.mark.parametrize(
    "text, from_scratch, message",
    [
        ('base = "ldn"\nsounds = "ipa"', False, 'sounds does nothing with encoder = "none"'),
        ('base = "ldn"\nwidth = 64', False, "width does nothing"),
        ('base = "phmm"\nepochs = 4', False, 'epochs does nothing with encoder = "phmm"'),
        ('base = "phmm"\nsearch = "thorough"', False, 'search does nothing with tree = "bionj"'),
        ('base = "phmm"\nhmm_steps = 0\nnear_distance = 1', False, "with hmm_steps = 0"),
        ('base = "msa"\nbagging = true', False, 'bagging does nothing with tree = "likelihood"'),
        ("hmm_steps = 9", False, 'hmm_steps does nothing with encoder = "dualcwe"'),
        ('tree = "likelihood"', False, 'needs encoder = "phmm"'),
        ('encoder = "phmm"', False, 'needs scoring = "mean"'),
        ("kin_steps = 9", False, "kin_steps does nothing without --from-scratch"),
        ("kin_rounds = 0\nkin_steps = 9", True, "kin_steps does nothing with kin_rounds = 0"),
        ("adapt_steps = 9", True, "adapt_steps does nothing"),
        ("adapt_steps = 0\ntemperature = 1", False, "temperature does nothing"),
        ("language_embedding = true", False, "with language_loss = 0"),
        ("noise_probability = 1", False, "with noise = 0"),
        ('base = "paper"\nlanguage_centring = true', False, 'with scoring = "mean"'),
    ],
)
def test_train_rejects_unused_setting(text, from_scratch, message, dataset, tmp_path):
    path = tmp_path / "custom.toml"
    path.write_text(text)
    with pytest.raises(UserError, match=message):
        train(dataset, tmp_path / "run", recipe=path, from_scratch=from_scratch)


@pytest.mark.parametrize(
    "text, from_scratch",
    [
        ('base = "phmm"\nbagging = true\nhmm_steps = 9', False),
        ('base = "msa"\nsearch = "thorough"\nrate_categories = 1', False),
        ("kin_steps = 9", True),
        ("kin_steps = 9\nwidth = 32", False),
        ("kin_rounds = 0", False),
        ('base = "paper"\nlanguage_loss = 0\nlanguage_embedding = false', False),
    ],
)
def test_validation_accepts_effective_setting(text, from_scratch, tmp_path):
    path = tmp_path / "custom.toml"
    path.write_text(text)
    recipe = get_recipe(path)
    assert recipe.list_changed_settings()
    validate_effective_settings(recipe, from_scratch=from_scratch)
