"""Detection of changed recipe settings that have no effect."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from ..errors import UserError
from .recipe import (
    ARCHITECTURE_KEYS,
    SCHEDULE_KEYS,
    TRAINING_STEP_KEYS,
    InitialWeights,
    Recipe,
)

FAMILY_SIMILARITY_KEYS = ["family_low", "family_offset", "whitening", "rarity", "rate_correction"]
POSITIVE_PAIR_KEYS = ["kin_neighbours", "kin_cosine"]
PAIR_HMM_KEYS = ["near_distance", "hmm_steps"]
TREE_SEARCH_KEYS = ["rate_categories", "search"]
# A setting has no effect if its prerequisite is 0.
PREREQUISITE_BY_KEY = {
    "language_embedding": "language_loss",
    "noise": "noise_probability",
    "noise_probability": "noise",
}


class UnusedSettings(NamedTuple):
    keys: list[str]
    condition: str  # completes "<key> does nothing"


def validate_effective_settings(recipe: Recipe, from_scratch: bool) -> None:
    """Raise a `UserError` if a setting differs from the base recipe but has no effect.

    The user would otherwise attribute the result to that setting.
    """
    changed_keys = recipe.list_changed_settings()
    for unused in _iter_unused_settings(recipe, recipe.choose_initial_weights(from_scratch)):
        for key in changed_keys:
            if key in unused.keys:
                raise UserError(
                    f"In the recipe {recipe.name}, {key} does nothing {unused.condition}."
                )


def _iter_unused_settings(
    recipe: Recipe, initial_weights: InitialWeights
) -> Iterator[UnusedSettings]:
    """Yield the settings that `recipe` ignores, with the most general condition first."""
    yield from _iter_unused_method_settings(recipe)
    yield from _iter_unused_schedule_settings(recipe, initial_weights)

    if initial_weights == "shipped encoder":
        steps_per_round = step_count = recipe.adapt_steps
    else:
        steps_per_round = recipe.kin_steps
        step_count = recipe.epochs + recipe.warmup_steps + recipe.kin_rounds * steps_per_round
    uses_cognate_pairs = recipe.has_vectors and recipe.kin_rounds and steps_per_round
    if not step_count:
        yield UnusedSettings(TRAINING_STEP_KEYS, "without training steps")
    if not uses_cognate_pairs:
        yield UnusedSettings(POSITIVE_PAIR_KEYS, "without training on likely cognates")

    if recipe.scoring == "mean":
        # Cognate and loan detection use the other above-chance settings under every recipe.
        keys = ["distance_offset"]
        if recipe.family_likeness:
            keys.append("family_likeness")
        if not uses_cognate_pairs:
            keys.append("language_centring")
        yield UnusedSettings(keys, 'with scoring = "mean"')
    if not recipe.uses_family_similarity:
        yield UnusedSettings(FAMILY_SIMILARITY_KEYS, "without family_likeness")
    for key, prerequisite in PREREQUISITE_BY_KEY.items():
        if getattr(recipe, key) and not getattr(recipe, prerequisite):
            yield UnusedSettings([key], f"with {prerequisite} = 0")


def _iter_unused_method_settings(recipe: Recipe) -> Iterator[UnusedSettings]:
    """Yield the settings that belong to another `encoder` or another `tree`."""
    encoder_condition = f'with encoder = "{recipe.encoder}"'
    if not recipe.has_vectors:
        keys = [key for key in ARCHITECTURE_KEYS if key != "encoder"]
        keys += [*TRAINING_STEP_KEYS, *POSITIVE_PAIR_KEYS, *SCHEDULE_KEYS, "synonyms"]
        yield UnusedSettings(keys, encoder_condition)
    if recipe.encoder != "phmm":
        yield UnusedSettings(PAIR_HMM_KEYS, encoder_condition)
    elif not recipe.hmm_steps:
        yield UnusedSettings(["near_distance"], "with hmm_steps = 0")
    tree_keys = ["bagging"] if recipe.uses_likelihood else TREE_SEARCH_KEYS
    yield UnusedSettings(tree_keys, f'with tree = "{recipe.tree}"')


def _iter_unused_schedule_settings(
    recipe: Recipe, initial_weights: InitialWeights
) -> Iterator[UnusedSettings]:
    """Yield the step counts of the training phases that do not run."""
    if initial_weights == "shipped encoder":
        keys = ["warmup_steps", "kin_steps"]
        # kin_rounds = 0 has an effect: fine-tuning uses augmented views, not likely cognates.
        if recipe.kin_rounds:
            keys.append("kin_rounds")
        yield UnusedSettings(keys, "without --from-scratch")
        return
    yield UnusedSettings(["adapt_steps"], "when training from scratch")
    for key, other_key in permutations(["kin_rounds", "kin_steps"]):
        if getattr(recipe, key) and not getattr(recipe, other_key):
            yield UnusedSettings([key], f"with {other_key} = 0")
