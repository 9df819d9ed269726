"""Descriptions of a recipe's method, in prose for a publication.

`[@key]` cites an entry of the bibliography in parentheses, and `[key]` cites it in the sentence.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..config.phylo import DISTANCE_TREE_PARAMETERS
from ..config.recipe import (
    ARCHITECTURE_KEYS,
    PAPER_RECIPE,
    TRAINING_STEP_KEYS,
    InitialWeights,
    Recipe,
)
from ..util.formatting import format_count, format_list

INPUT_DESCRIPTIONS = {
    "features": "phonetic feature vectors [@Rubehn2024]",
    "asjp": "ASJP sound classes",
    "ipa": "IPA symbols",
}
NETWORK_SHAPE_KEYS = ARCHITECTURE_KEYS[ARCHITECTURE_KEYS.index("width") :]


class MethodDescription(NamedTuple):
    sentences: list[str]  # the steps from the words to the unrooted tree
    departures: list[str]  # one clause for each difference from the paper's method
    untrained_note: str = ""  # applies if the data had no examples for the described training


def describe_method(recipe: Recipe, start: InitialWeights) -> MethodDescription:
    """Describe how `recipe` compares words and builds the tree, after training from `start`."""
    match recipe.encoder:
        case "dualcwe":
            description = _describe_dualcwe(recipe, start)
        case "phmm":
            description = _describe_pair_hmm(recipe)
        case _:
            description = _describe_levenshtein()
    description.sentences.append(_describe_tree_inference(recipe))
    if recipe.tree == "clustered":
        description.departures.append("each group of relatives gets a tree of its own")
    if recipe.bagging:
        description.departures.append("the tree is built from a mean over resampled concepts")
    return description


def _describe_dualcwe(recipe: Recipe, start: InitialWeights) -> MethodDescription:
    return MethodDescription(
        sentences=[*_describe_encoder(recipe, start), *_describe_cosine_distances(recipe)],
        departures=[*_iter_encoder_departures(recipe, start), *_iter_distance_departures(recipe)],
    )


def _describe_levenshtein() -> MethodDescription:
    sentence = (
        "Words were converted to ASJP sound classes and compared by their edit distance "
        "[@Levenshtein1965], divided by the length of the longer word. The distance of two "
        "languages is the mean over their shared concepts, taking the closest synonyms "
        "[@Mueller2009]."
    )
    return MethodDescription(
        sentences=[sentence], departures=["it uses that paper's LDN baseline instead of DualCWE"]
    )


def _describe_pair_hmm(recipe: Recipe) -> MethodDescription:
    model_sentence = (
        "Words were converted to ASJP sound classes and compared by a pair hidden Markov model "
        "[@Durbin1998], as proposed for wordlists by [Jaeger2025]."
    )
    steps = format_count(recipe.hmm_steps, "step")
    training_sentence = (
        f"The model learns for {steps}, without cognate judgements, to "
        "tell random pairs of words from words for one concept in near languages, which are those "
        f"with a mean normalised edit distance under {recipe.near_distance:g}."
        if recipe.hmm_steps
        else "The model was not trained."
    )
    distance_sentence = (
        "The distance of two languages is 1 minus the mean similarity of their words over their "
        "shared concepts, taking the closest synonyms."
    )
    baseline = "MSA" if recipe.uses_likelihood else "pHMM"
    departure = (
        f"it uses that paper's {baseline} baseline instead of DualCWE, rebuilt from its published "
        "outline and so not an exact replication"
    )
    untrained_note = "No two languages were near, so the model kept its starting values."
    return MethodDescription(
        sentences=[model_sentence, training_sentence, distance_sentence],
        departures=[departure],
        untrained_note=untrained_note if recipe.hmm_steps else "",
    )


def _describe_encoder(recipe: Recipe, start: InitialWeights) -> Iterator[str]:
    encoder_input = INPUT_DESCRIPTIONS[recipe.sounds]
    concept_clause = ", together with its concept," if recipe.concept_embedding else ""
    yield (
        f"Each word was read as a sequence of {encoder_input} and{concept_clause} turned into a "
        f"vector by a one-layer transformer of width {recipe.width}, following DualCWE "
        "[@Wientzek2026]."
    )
    if start == "shipped encoder":
        yield _describe_adaptation(recipe)
    else:
        yield _describe_training(recipe, start)


def _describe_adaptation(recipe: Recipe) -> str:
    steps = format_count(recipe.adapt_steps, "step")
    adaptation = f"adapted to the data for {steps}" if recipe.adapt_steps else "used as it was"
    return (
        "This encoder had been trained beforehand, without cognate judgements, on varieties "
        f"from the source datasets of Lexibank [@Blum2025], and was {adaptation}."
    )


def _describe_training(recipe: Recipe, start: InitialWeights) -> str:
    augmentation = "on randomly altered copies of the words"
    stages = []
    if recipe.epochs:
        # Epochs use the paper's batches, which shrink for a small dataset.
        epochs = format_count(recipe.epochs, "epoch")
        languages = format_count(recipe.batch_languages, "language")
        concepts = format_count(recipe.batch_concepts, "concept")
        stages.append(f"{epochs} {augmentation} (in batches of up to {languages} and {concepts})")
    if recipe.warmup_steps:
        stages.append(f"{format_count(recipe.warmup_steps, 'step')} {augmentation}")
    if _uses_likely_cognates(recipe, start):
        rounds = format_count(recipe.kin_rounds, "round")
        steps = format_count(recipe.kin_steps, "step")
        stages.append(f"{rounds} of {steps} on similar words for one concept in similar languages")
    if not stages:
        return "The encoder was not trained, and kept its random weights."
    loss_targets = "on words"
    if recipe.language_loss:
        loss_targets += f" and, with a weight of {recipe.language_loss:g}, on languages"
    return (
        f"The encoder was trained on the data alone, with a contrastive loss {loss_targets}, for "
        f"{format_list(stages)}."
    )


def _uses_likely_cognates(recipe: Recipe, start: InitialWeights) -> bool:
    return bool(recipe.kin_rounds and (recipe.kin_steps or start == "shipped encoder"))


def _describe_cosine_distances(recipe: Recipe) -> Iterator[str]:
    synonyms = "averaging synonyms" if recipe.averages_synonyms else "taking the closest synonyms"
    if recipe.scoring == "mean":
        yield (
            "The distance of two languages is the mean cosine distance of their words over their "
            f"shared concepts, {synonyms}."
        )
        return
    centering = "centred for each language" if recipe.language_centring else "centred"
    weighting = ", with more weight on stable concepts" if recipe.concept_weights else ""
    yield (
        f"Words for the same concept were compared by the cosine of their vectors, {centering} "
        f"and {synonyms}. The similarity of two languages is the mean similarity of these words "
        f"above that of their words for different concepts{weighting}, and was turned into a "
        "distance on a logarithmic scale."
    )
    if recipe.uses_family_similarity:
        corrections = {
            "for each language's common word shapes": recipe.whitening,
            "for how widespread a word is": recipe.rarity,
            "for how fast the shared concepts change": recipe.rate_correction,
        }
        applied = [phrase for phrase, strength in corrections.items() if strength]
        correction_clause = f", with corrections {format_list(applied)}" if applied else ""
        yield (
            "Related languages were compared again on a finer scale, which tells close cognates "
            f"from distant ones{correction_clause}."
        )


def _describe_tree_inference(recipe: Recipe) -> str:
    if recipe.uses_likelihood:
        return (
            "The tree does not rest on these distances. Following [Jaeger2026], all words for a "
            "concept were aligned with the model's scores, and each column gave binary characters "
            "for the presence of any sound and of each sound class."
        )
    source = "the distances"
    if recipe.bagging:
        replicate_count = DISTANCE_TREE_PARAMETERS.bagging_replicate_count
        source = f"the mean number of branches between tips in {replicate_count} replicate trees"
    if recipe.tree == "clustered":
        return (
            "Each group of related languages was given a tree by BIONJ [@Gascuel1997] on "
            f"{source}; separate groups are joined by average linkage."
        )
    return f"The tree was built by BIONJ [@Gascuel1997] on {source}."


def _iter_encoder_departures(recipe: Recipe, start: InitialWeights) -> Iterator[str]:
    def has_changed_setting(keys: list[str]) -> bool:
        return any(getattr(recipe, key) != getattr(PAPER_RECIPE, key) for key in keys)

    if recipe.sounds != PAPER_RECIPE.sounds:
        yield f"the encoder reads {INPUT_DESCRIPTIONS[recipe.sounds]} instead of feature vectors"
    if has_changed_setting(NETWORK_SHAPE_KEYS):
        size = "is smaller" if recipe.width < PAPER_RECIPE.width else "has another shape"
        yield f"the encoder {size}" + ("" if recipe.concept_embedding else " and sees no concepts")
    if recipe.concept_embedding:
        yield "concept embeddings start small (SD 0.02), a point that the paper leaves open"
    if start == "shipped encoder":
        yield "training starts from a pretrained encoder"
    if _uses_likely_cognates(recipe, start):
        yield "the encoder also learns from likely cognates that it finds itself"
    if not recipe.language_loss:
        yield "there is no language-level loss"
    if has_changed_setting([*TRAINING_STEP_KEYS, "epochs", "warmup_steps"]):
        yield "the settings of training differ"


def _iter_distance_departures(recipe: Recipe) -> Iterator[str]:
    if recipe.scoring != PAPER_RECIPE.scoring:
        yield "distances measure similarity above chance, and not the mean cosine distance"
    if not recipe.averages_synonyms:
        yield "synonyms are not averaged"
