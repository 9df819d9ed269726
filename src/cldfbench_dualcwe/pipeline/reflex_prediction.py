"""The expected word of one language for each cognate set of a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..config.reflexes import IRREGULARITY_PARAMETERS, REFLEX_PARAMETERS
from ..errors import UserError
from ..reconstruction.reflexes.decoding import WordDistribution
from ..reconstruction.reflexes.inventory import Inventory
from ..reconstruction.reflexes.irregularity import measure_deviation, predict_held_out_words
from ..reconstruction.reflexes.network import load_pretrained_weights
from ..run import Run
from .reflex_sets import TARGET, Member, ReflexDataset

DECIMAL_COUNT = 4


class Reflex(NamedTuple):
    segments: str
    probability: float  # that the language's cognate is exactly this


class AttestedWord(NamedTuple):
    form_id: str
    segments: str
    distance: float  # normalized edit distance from the prediction
    p: float  # that a word drawn from the model is at least as far from the prediction
    is_irregular: bool


class SourceWord(NamedTuple):
    language: str
    segments: str


@dataclass(frozen=True)
class SetPrediction:
    cognate_set: int
    concept: str  # the most frequent one in the set
    status: str  # "attested"; "other_word" if the concept has only non-cognates; or "missing"
    segments: str
    probability: float
    alternatives: list[Reflex]
    sources: list[SourceWord]  # nearest language first
    attested: list[AttestedWord]


@dataclass(frozen=True)
class Prediction:
    language: str
    name: str
    by_morpheme: bool
    # Of the attested words under cross-validation:
    accuracy: float  # the fraction that is predicted exactly
    mean_distance: float
    predictions: list[SetPrediction]
    notes: list[str]


def list_reflexes(distribution: WordDistribution, inventory: Inventory) -> list[Reflex]:
    """List the best word, and then the most probable alternatives."""
    best_word, probabilities = distribution.best_word, distribution.probabilities
    alternatives = [
        word
        for word, probability in probabilities.items()
        if word != best_word and probability >= REFLEX_PARAMETERS.min_alternative_probability
    ]
    return [
        Reflex(inventory.format_word(word), round(probabilities[word], DECIMAL_COUNT))
        for word in [best_word, *alternatives[: REFLEX_PARAMETERS.alternative_count]]
    ]


def predict_language(run: Run, target: int, notes: list[str]) -> Prediction:
    """Predict the words of the language `target`: the attested ones by cross-validation."""
    assert run.cognates
    language, forms = run.wordlist.languages[target], run.wordlist.forms
    dataset = ReflexDataset(run, target, by_morpheme=run.cognates.is_morpheme_based)
    is_source = dataset.shared_set_counts >= REFLEX_PARAMETERS.min_shared_set_count
    is_source[TARGET] = False
    if not is_source.any():
        raise UserError(
            f"{language.name} shares fewer than {REFLEX_PARAMETERS.min_shared_set_count} cognate "
            "sets with every other language, which is too few to learn sound correspondences."
        )

    attested_concepts = set(forms.concept[forms.language == target].tolist())
    labels, member_lists = list(dataset.members), list(dataset.members.values())
    concepts, statuses = {}, {}  # by set index
    for index, (members, words) in enumerate(zip(member_lists, dataset.cognate_sets)):
        concept = Counter(forms.concept[item.form_index] for item in members).most_common(1)[0][0]
        status = "other_word" if concept in attested_concepts else "missing"
        # One language's word is worth predicting from only where the target has no word at all.
        if is_source[list(words)].any() and (len(words) > 1 or status == "missing"):
            concepts[index] = concept
            statuses[index] = "attested" if TARGET in words else status

    weights = load_pretrained_weights()
    distributions = predict_held_out_words(
        dataset.cognate_sets,
        [index for index, status in statuses.items() if status == "attested"],
        dataset.fit_predictor,
        weights,
        IRREGULARITY_PARAMETERS,
    )
    unattested = {index: dataset.cognate_sets[index] for index in statuses.keys() - distributions}
    distributions.update(
        zip(
            unattested,
            dataset.predictor.predict_words(list(unattested.values()), dataset.inventory, weights),
        )
    )

    predictions = []
    for index in sorted(statuses, key=lambda index: (concepts[index], labels[index])):
        best, *alternatives = list_reflexes(distributions[index], dataset.inventory)
        predictions.append(
            SetPrediction(
                cognate_set=labels[index],
                concept=run.wordlist.concepts[concepts[index]].name,
                status=statuses[index],
                segments=best.segments,
                probability=best.probability,
                alternatives=alternatives,
                sources=_list_sources(dataset, member_lists[index]),
                attested=list(_test_words(dataset, member_lists[index], distributions[index])),
            )
        )
    distances = np.array([word.distance for item in predictions for word in item.attested])
    return Prediction(
        language=language.id,
        name=language.name,
        by_morpheme=run.cognates.is_morpheme_based,
        accuracy=round(float((distances == 0).mean()), DECIMAL_COUNT),
        mean_distance=round(float(distances.mean()), DECIMAL_COUNT),
        predictions=predictions,
        notes=notes,
    )


def _list_sources(dataset: ReflexDataset, members: list[Member]) -> list[SourceWord]:
    language_weights = dataset.predictor.language_weights
    languages = dataset.run.wordlist.languages
    return [
        SourceWord(languages[dataset.languages[item.language]].id, " ".join(item.segments))
        for item in sorted(members, key=lambda item: -language_weights[item.language])
        if item.language != TARGET
    ]


def _test_words(
    dataset: ReflexDataset, members: list[Member], distribution: WordDistribution
) -> Iterator[AttestedWord]:
    for item in members:
        if item.language == TARGET:
            word = dataset.inventory.encode_word(item.segments)
            deviation = measure_deviation(word, distribution, IRREGULARITY_PARAMETERS)
            yield AttestedWord(
                form_id=dataset.run.wordlist.forms.id[item.form_index],
                segments=" ".join(item.segments),
                distance=round(deviation.distance, DECIMAL_COUNT),
                p=round(deviation.tail_probability, DECIMAL_COUNT),
                is_irregular=deviation.is_irregular,
            )
