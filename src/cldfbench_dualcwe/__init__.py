"""Language distances, trees and concept stability from wordlists, with DualCWE."""

# cldfbench imports this package at every start, so the API loads on first use.
from .errors import UserError
lazy from .api.add import add
lazy from .api.borrowings import borrowings
lazy from .api.cognates import cognates
lazy from .api.correspondences import correspondences
lazy from .api.date import date
lazy from .api.distances import write_distances
lazy from .api.evaluate import compare, evaluate
lazy from .api.explain import explain
lazy from .api.identify import identify
lazy from .api.predict import ReflexModel, predict
lazy from .api.reconstruct import reconstruct
lazy from .api.relate import relate
lazy from .api.report import report
lazy from .api.to_lingpy import to_lingpy
lazy from .api.train import train
lazy from .api.tree import tree
lazy from .api.word_space import WordSpace
lazy from .config.recipe import Recipe, get_recipe
lazy from .pipeline.loading import load_run
lazy from .run import Run
lazy from .wordlist.selection import Selection

__all__ = [
    "Recipe",
    "ReflexModel",
    "Run",
    "Selection",
    "UserError",
    "WordSpace",
    "add",
    "borrowings",
    "cognates",
    "compare",
    "correspondences",
    "date",
    "evaluate",
    "explain",
    "get_recipe",
    "identify",
    "load_run",
    "predict",
    "reconstruct",
    "relate",
    "report",
    "to_lingpy",
    "train",
    "tree",
    "write_distances",
]
