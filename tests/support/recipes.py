"""Recipes that train an encoder in about a second."""

from dataclasses import replace

from cldfbench_dualcwe import get_recipe

TINY_RECIPE = replace(get_recipe("default"), warmup_steps=5, kin_rounds=2, kin_steps=10)
TINY_PAPER_RECIPE = replace(get_recipe("paper"), width=32, feed_forward=64, epochs=4)
