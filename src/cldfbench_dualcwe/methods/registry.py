"""The method that each recipe selects."""

from ..config.recipe import Recipe
from .base import Method
from .dualcwe import DualCWE
from .levenshtein import Levenshtein
from .msa import MSA
from .phmm import PairHMM

# By the recipe's `encoder`.
METHODS: dict[str, type[Method]] = {"dualcwe": DualCWE, "none": Levenshtein, "phmm": PairHMM}


def get_method_class(recipe: Recipe) -> type[Method]:
    return MSA if recipe.uses_likelihood else METHODS[recipe.encoder]
