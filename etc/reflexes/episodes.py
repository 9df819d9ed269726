"""Episodes: small prediction tasks drawn from the corpus, and the network's inputs for them."""

from typing import NamedTuple

import numpy as np
from corpus import Matrix
from numpy.typing import NDArray

from cldfbench_dualcwe.config.reflexes import REFLEX_PARAMETERS, ReflexParameters
from cldfbench_dualcwe.reconstruction.reflexes.inventory import Inventory, build_inventory
from cldfbench_dualcwe.reconstruction.reflexes.predictor import (
    ReflexPredictor,
    select_training_sets,
)
from cldfbench_dualcwe.reconstruction.reflexes.sites import (
    CognateSet,
    assign_reflexes,
    learn_log_odds,
)
from cldfbench_dualcwe.wordlist.clts import load_transcription_system
from cldfbench_dualcwe.wordlist.transcription import Transcriber

TRANSCRIBER = Transcriber(load_transcription_system(None))
LANGUAGE_COUNT_RANGE = (3, 28)
TRAINING_SET_COUNT_RANGE = (25, 450)
MIN_SET_COUNT = 20
SPARSE_QUERY_FRACTION = 0.15


class Episode(NamedTuple):
    training_sets: list[CognateSet]
    test_sets: list[CognateSet]
    target: int
    language_count: int
    inventory: Inventory
    log_odds: NDArray[np.float32]

    def fit_predictor(self, parameters: ReflexParameters = REFLEX_PARAMETERS) -> ReflexPredictor:
        return ReflexPredictor(
            self.training_sets,
            self.target,
            language_count=self.language_count,
            inventory=self.inventory,
            log_odds=self.log_odds,
            parameters=parameters,
        )


class Examples(NamedTuple):
    """The four `SiteFeatures`, the prefix features under teacher forcing, and the answers."""

    pairs: NDArray
    sources: NDArray
    candidates: NDArray
    sites: NDArray
    prefixes: NDArray
    answers: NDArray  # the index of the true candidate, or the candidate count if there is none


def draw_episodes(
    matrix: Matrix, generator: np.random.Generator, *, target_count: int, max_test_count: int
) -> list[Episode]:
    """Draw some languages and a split of their cognate sets, and one episode for each target."""

    def draw_log_uniform(bounds: tuple[int, int]) -> int:
        return round(np.exp(generator.uniform(*np.log(bounds))))

    # Languages are drawn by the words that they share with a first one, so that they are related.
    all_languages = [language for members in matrix for language in members]
    first_language = all_languages[generator.integers(len(all_languages))]
    related = [language for members in matrix if first_language in members for language in members]
    names, counts = np.unique(related, return_counts=True)
    size = min(draw_log_uniform(LANGUAGE_COUNT_RANGE), len(names))
    languages = generator.choice(names, size, replace=False, p=counts / counts.sum()).tolist()
    min_size = min(generator.choice([2, 3, 3, 4]), size)
    rows = [
        {index: row[name].split() for index, name in enumerate(languages) if name in row}
        for row in (matrix[index] for index in generator.permutation(len(matrix))[:3000])
    ]
    rows = [row for row in rows if len(row) >= min_size]
    if len(rows) < MIN_SET_COUNT:
        return []
    words_per_set = sum(map(len, rows)) / len(rows)
    training_count = round(draw_log_uniform(TRAINING_SET_COUNT_RANGE) * 1.5 * size / words_per_set)
    training_count = min(training_count, round(generator.uniform(0.5, 0.8) * len(rows)))
    rows = rows[: training_count + 4 * max_test_count]
    segments = (segment for row in rows for word in row.values() for segment in word)
    inventory = build_inventory(segments, TRANSCRIBER, REFLEX_PARAMETERS)
    sets = [{key: inventory.encode_word(word) for key, word in row.items()} for row in rows]
    training_sets, test_sets = sets[:training_count], sets[training_count:]
    log_odds = learn_log_odds(training_sets, size, inventory)
    episodes = []
    for target in generator.permutation(size)[:target_count].tolist():
        tests = [members for members in test_sets if target in members][:max_test_count]
        if len(tests) >= 5 and select_training_sets(training_sets, target):
            episodes.append(Episode(training_sets, tests, target, size, inventory, log_odds))
    return episodes


def remove_sources(episode: Episode, generator: np.random.Generator) -> Episode:
    """Keep only one or two source words in some test sets, as a user's query may have."""
    test_sets = []
    for members in episode.test_sets:
        if generator.random() < SPARSE_QUERY_FRACTION:
            sources = generator.permutation(sorted(members.keys() - {episode.target})).tolist()
            languages = [episode.target, *sources[: generator.integers(1, 3)]]
            members = {language: members[language] for language in languages}
        test_sets.append(members)
    return episode._replace(test_sets=test_sets)


def compute_examples(
    episode: Episode, parameters: ReflexParameters = REFLEX_PARAMETERS
) -> Examples:
    predictor = episode.fit_predictor(parameters)
    model = predictor.create_prefix_model(episode.test_sets, episode.inventory)
    sites, table = model.sites, model.table
    reflexes = assign_reflexes(
        sites,
        [members[episode.target] for members in episode.test_sets],
        language_weights=predictor.language_weights,
        inventory=episode.inventory,
        log_odds=episode.log_odds,
        parameters=parameters,
    )
    true_reflexes = np.array([table.index_by_reflex.get(reflex, -1) for reflex in reflexes])
    is_true = model.evidence.candidates == true_reflexes[:, None]
    answers = np.where(is_true.any(1), is_true.argmax(1), is_true.shape[1])
    for site in np.flatnonzero(true_reflexes < 0):  # its last segment stands in for a new reflex
        true_reflexes[site] = table.segment_reflexes[reflexes[site][-1]]

    prefixes = model.create_prefixes(len(sites.widths))
    current_sites = sites.starts
    visited_sites, prefix_features = [], []
    while len(current_sites):
        visited_sites.append(current_sites)
        prefix_features.append(model.compute_features(prefixes, current_sites))
        prefixes = model.extend_prefixes(prefixes, current_sites, true_reflexes[current_sites])
        is_open = sites.positions[(current_sites + 1) % len(sites)] > 0
        prefixes, current_sites = prefixes.select_rows(is_open), current_sites[is_open] + 1
    order = np.argsort(np.concatenate(visited_sites))

    # An episode with few languages gets padding sources.
    features = model.evidence.features
    padding = (0, parameters.detailed_source_count - features.sources.shape[1])
    return Examples(
        pairs=np.pad(features.pairs, ((0, 0), padding, (0, 0), (0, 0))),
        sources=np.pad(features.sources, ((0, 0), padding, (0, 0))),
        candidates=features.candidates,
        sites=features.sites,
        prefixes=np.concatenate(prefix_features)[order],
        answers=answers,
    )
