"""Recipes: the public, immutable settings that determine the result of a run."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from ..errors import UserError

# The source of the weights from which training starts.
type InitialWeights = Literal["scratch", "shipped encoder", "run"]


@dataclass(frozen=True)
class Recipe:
    """The settings of a run. The defaults are the paper's; docs/recipes.md describes each field."""

    name: str = "paper"
    encoder: str = "dualcwe"
    sounds: str = "features"

    # Encoder architecture
    width: int = 256
    heads: int = 4
    feed_forward: int = 1024
    concept_embedding: bool = True
    position_embedding: bool = False
    word_network: bool = False
    projection_head: bool = True

    # Loss and augmentation
    language_loss: float = 0.2
    language_embedding: bool = True
    temperature: float = 0.3
    dropout: float = 0.1
    attention_dropout: float = 0.1
    duplication: float = 0.1
    deletion: float = 0.0
    noise: float = 0.3
    noise_probability: float = 0.5

    # Batches and training schedule
    batch_languages: int = 32
    batch_concepts: int = 30
    learning_rate: float = 1e-3
    decay: bool = False
    epochs: int = 15
    warmup_steps: int = 0
    kin_rounds: int = 0
    kin_steps: int = 0
    adapt_steps: int = 0

    # Distances and tree inference
    scoring: str = "mean"
    language_centring: bool = False
    concept_weights: bool = False
    tree: str = "bionj"
    bagging: bool = False

    # Limits and thresholds
    training_words: int = 120_000
    kin_neighbours: int = 20
    kin_cosine: float = 0.3
    likeness_low: float = 0.2
    likeness_high: float = 0.65
    shrinkage: float = 5.0
    distance_offset: float = 0.6
    cluster_similarity: float = 0.05
    smoothing: float = 10.0
    cognate_threshold: float = 2.6
    loan_threshold: float = 1.2

    # Synonyms, similarity within families, and clustering
    synonyms: str = "mean"
    family_likeness: bool = False
    family_low: float = 0.05
    family_offset: float = 0.03
    whitening: float = 0.12
    rarity: float = 0.25
    rate_correction: float = 0.7
    link_similarity: float = 0.025
    significance: float = 0.01

    # Pair HMM and likelihood search
    near_distance: float = 0.7
    hmm_steps: int = 30
    rate_categories: int = 4
    search: str = "fast"

    base: str = "paper"  # the built-in recipe from which this one is derived

    def __post_init__(self) -> None:
        for field in fields(self):
            _validate_setting(field.name, getattr(self, field.name), type(field.default))
        if self.width % (4 * self.heads):
            raise UserError("In a recipe, width must be a multiple of 4 times heads.")
        if self.likeness_low >= self.likeness_high:
            raise UserError("In a recipe, likeness_low must be less than likeness_high.")
        if self.scoring == "mean" and (self.concept_weights or self.tree == "clustered"):
            raise UserError('concept_weights and tree = "clustered" need scoring = "above_chance".')
        if self.uses_family_similarity and not self.averages_synonyms and self.has_vectors:
            raise UserError('family_likeness needs synonyms = "mean".')
        if not self.has_vectors and self.scoring != "mean":
            raise UserError(f'encoder = "{self.encoder}" needs scoring = "mean".')
        if self.uses_likelihood and self.encoder != "phmm":
            raise UserError('tree = "likelihood" needs encoder = "phmm".')

    @property
    def has_vectors(self) -> bool:
        """Whether the method embeds words as vectors."""
        return self.encoder == "dualcwe"

    @property
    def uses_likelihood(self) -> bool:
        """Whether the tree is inferred from characters by maximum likelihood."""
        return self.tree == "likelihood"

    @property
    def averages_synonyms(self) -> bool:
        return self.synonyms == "mean" and self.has_vectors

    @property
    def uses_family_similarity(self) -> bool:
        """Whether the distances within each cluster of related languages are re-estimated."""
        return self.family_likeness and self.scoring == "above_chance"

    def list_changed_settings(self) -> list[str]:
        """List the keys whose values differ from those of the base recipe."""
        base_recipe = RECIPES[self.base]
        return [key for key in SETTING_KEYS if getattr(self, key) != getattr(base_recipe, key)]

    def choose_initial_weights(self, from_scratch: bool) -> InitialWeights:
        """Choose the pretrained weights if the architecture matches and `epochs` is 0."""
        is_compatible = all(
            getattr(self, key) == getattr(DEFAULT_RECIPE, key) for key in ARCHITECTURE_KEYS
        )
        if is_compatible and not self.epochs and not from_scratch:
            return "shipped encoder"
        return "scratch"


SETTING_KEYS = [field.name for field in fields(Recipe) if field.name not in ("name", "base")]
# The settings that determine the shape of the word encoder's weights.
ARCHITECTURE_KEYS = SETTING_KEYS[: SETTING_KEYS.index("projection_head")]
# The settings that affect one training step, and those that set the number of steps.
TRAINING_STEP_KEYS = SETTING_KEYS[len(ARCHITECTURE_KEYS) : SETTING_KEYS.index("epochs")]
SCHEDULE_KEYS = ["epochs", "warmup_steps", "kin_rounds", "kin_steps", "adapt_steps"]

TYPE_DESCRIPTIONS = {bool: "true or false", int: "an integer", float: "a number", str: "a string"}
ALLOWED_VALUES = {
    "base": ("default", "paper", "ldn", "phmm", "msa"),
    "encoder": ("dualcwe", "none", "phmm"),
    "sounds": ("features", "asjp", "ipa"),
    "scoring": ("mean", "above_chance"),
    "synonyms": ("mean", "closest"),
    "tree": ("bionj", "clustered", "likelihood"),
    "search": ("fast", "thorough"),
}
DEFAULT_RANGE = (0, 1e6)
ALLOWED_RANGES = {
    "width": (4, 2048),
    "heads": (1, 64),
    "feed_forward": (1, 8192),
    "temperature": (0.03, 100),
    "learning_rate": (1e-8, 1),
    "batch_languages": (2, 256),
    "batch_concepts": (1, 64),
    "dropout": (0, 0.9),
    "attention_dropout": (0, 0.9),
    "duplication": (0, 1),
    "deletion": (0, 1),
    "noise_probability": (0, 1),
    "training_words": (1, 10_000_000),
    "kin_neighbours": (1, 1000),
    "kin_cosine": (0, 0.9),
    "likeness_low": (0, 1),
    "likeness_high": (0, 1),
    "distance_offset": (0.01, 10),
    "cluster_similarity": (0, 1),
    "family_low": (0, 0.9),
    "family_offset": (0.01, 10),
    "whitening": (0, 10),
    "rarity": (0, 1),
    "rate_correction": (0, 1),
    "link_similarity": (0, 1),
    "significance": (1e-12, 1),
    "smoothing": (0.001, 1e6),
    "near_distance": (0, 1),
    "rate_categories": (1, 16),
    "hmm_steps": (0, 10_000),
}


def _validate_setting(key: str, value: Any, expected_type: type) -> None:
    """Raise a `UserError` if `value` has the wrong type or is not allowed for `key`."""
    accepted_types = (float, int) if expected_type is float else (expected_type,)
    if type(value) not in accepted_types:
        description = TYPE_DESCRIPTIONS[expected_type]
        raise UserError(f"In a recipe, {key} must be {description}, not {value!r}.")
    if key in ALLOWED_VALUES and value not in ALLOWED_VALUES[key]:
        choices = ", ".join(ALLOWED_VALUES[key])
        raise UserError(f"In a recipe, {key} must be one of {choices}, not {value!r}.")
    minimum, maximum = ALLOWED_RANGES.get(key, DEFAULT_RANGE)
    if expected_type in (int, float) and not (math.isfinite(value) and minimum <= value <= maximum):
        raise UserError(f"In a recipe, {key} must be from {minimum:g} to {maximum:g}, not {value}.")


PAPER_RECIPE = Recipe()
DEFAULT_RECIPE = Recipe(
    name="default",
    base="default",
    width=64,
    feed_forward=64,
    concept_embedding=False,
    position_embedding=True,
    word_network=True,
    projection_head=False,
    language_loss=0.0,
    language_embedding=False,
    temperature=0.07,
    dropout=0.0,
    attention_dropout=0.0,
    deletion=0.2,
    noise=0.0,
    batch_languages=32,
    batch_concepts=12,
    learning_rate=1e-2,
    decay=True,
    epochs=0,
    warmup_steps=50,
    kin_rounds=4,
    kin_steps=150,
    adapt_steps=20,
    scoring="above_chance",
    language_centring=True,
    concept_weights=True,
    tree="clustered",
    family_likeness=True,
)
RECIPES = {
    "default": DEFAULT_RECIPE,
    "paper": PAPER_RECIPE,
    "ldn": Recipe(name="ldn", base="ldn", encoder="none", synonyms="closest"),
    "phmm": Recipe(name="phmm", base="phmm", encoder="phmm", synonyms="closest"),
    "msa": Recipe(name="msa", base="msa", encoder="phmm", synonyms="closest", tree="likelihood"),
}


def get_recipe(recipe: str | Path | Recipe) -> Recipe:
    """Return a built-in recipe, or load a TOML file that overrides the settings of its `base`.

    Args:
        recipe: "default", "paper", "ldn", "phmm", "msa", the path of a TOML file, or a `Recipe`,
            which is returned unchanged.

    Returns:
        The frozen recipe. `dataclasses.replace` creates a modified copy.

    Raises:
        UserError: The recipe does not exist, or the file has an invalid setting.

    >>> get_recipe("paper").epochs
    15
    """
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, str) and recipe.lower() in RECIPES:
        return RECIPES[recipe.lower()]
    path = Path(recipe).expanduser()
    if not path.is_file():
        raise UserError(f"The recipe {recipe} is neither a file nor one of {', '.join(RECIPES)}.")
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        return _create_recipe({"name": path.stem} | settings)
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (tomllib.TOMLDecodeError, UserError) as error:
        raise UserError(f"{path}: {error}") from error


def _create_recipe(settings: Mapping[str, Any]) -> Recipe:
    """Apply `settings` to the recipe that their key `base` names. Keys are case-insensitive."""
    overrides = {key.lower().replace("-", "_"): value for key, value in settings.items()}
    base = str(overrides.pop("base", "default")).lower()
    if base not in RECIPES:
        raise UserError(f"base must be one of {', '.join(RECIPES)}, not {base!r}.")
    valid_keys = ["name", *SETTING_KEYS]
    for key in overrides:
        if key not in valid_keys:
            matches = get_close_matches(key, valid_keys, n=1)
            suggestion = f" Did you mean {matches[0]}?" if matches else ""
            raise UserError(f"A recipe has no setting {key}.{suggestion}")
    return replace(RECIPES[base], **overrides)
