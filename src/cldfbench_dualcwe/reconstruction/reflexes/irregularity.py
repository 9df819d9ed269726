"""Cross-validated predictions of attested words, and the test for irregular ones."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from ...alignment.tokens import BOUNDARY
from ...config.reflexes import IrregularityParameters
from ...util.progress import show_progress
from .decoding import WordDistribution, compute_edit_distances
from .inventory import Word
from .network import Weights
from .predictor import ReflexPredictor
from .sites import CognateSet


class Deviation(NamedTuple):
    """How far an attested word is from its prediction."""

    distance: float  # normalized edit distance
    tail_probability: float  # that a word drawn from the model is at least as far
    is_irregular: bool


def predict_held_out_words(
    cognate_sets: Sequence[CognateSet],
    set_indices: Sequence[int],
    fit_predictor: Callable[[list[CognateSet]], ReflexPredictor],
    weights: Weights,
    parameters: IrregularityParameters,
) -> dict[int, WordDistribution]:
    """Predict the sets `set_indices`, each by a predictor that was fitted without its fold."""
    distributions: dict[int, WordDistribution] = {}
    for fold_index in show_progress(
        range(min(parameters.fold_count, len(set_indices))), "Cross-validating"
    ):
        fold = {
            index: cognate_sets[index] for index in set_indices[fold_index :: parameters.fold_count]
        }
        predictor = fit_predictor(
            [members for index, members in enumerate(cognate_sets) if index not in fold]
        )
        predictions = predictor.predict_words(list(fold.values()), predictor.inventory, weights)
        distributions.update(zip(fold, predictions))
    return distributions


def measure_deviation(
    word: Word, distribution: WordDistribution, parameters: IrregularityParameters
) -> Deviation:
    """Test `word` against the distances that the model itself expects from its prediction."""
    distances = compute_edit_distances([distribution.best_word], [word, *distribution.samples])[0]
    tail_probability = float((distances >= distances[0]).mean())
    # An added or missing morpheme explains a large distance.
    min_distance = min(
        distances[0],
        compute_edit_distances(_split_morphemes(word), [distribution.best_word]).min(),
        compute_edit_distances([word], _split_morphemes(distribution.best_word)).min(),
    )
    return Deviation(
        distance=float(distances[0]),
        tail_probability=tail_probability,
        is_irregular=bool(min_distance >= parameters.min_distance)
        and tail_probability <= parameters.max_tail_probability,
    )


def _split_morphemes(word: Word) -> list[Word]:
    groups = groupby(word, lambda segment: segment == BOUNDARY)
    return [tuple(segments) for is_boundary, segments in groups if not is_boundary]
