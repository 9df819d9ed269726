"""A run's cognate sets, encoded for the prediction of one language's reflexes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..config.reflexes import REFLEX_PARAMETERS
from ..errors import UserError
from ..reconstruction.reflexes.decoding import WordDistribution
from ..reconstruction.reflexes.inventory import Inventory, build_inventory
from ..reconstruction.reflexes.network import load_pretrained_weights
from ..reconstruction.reflexes.predictor import ReflexPredictor, select_training_sets
from ..reconstruction.reflexes.sites import CognateSet, learn_log_odds
from ..run import Run
from ..wordlist.identifiers import normalize_nfc
from ..wordlist.segments import normalize_boundaries
lazy from .cognate_detection import CognateOptions, add_cognates

TARGET = 0  # the target's index among the languages of a `ReflexDataset`


class Member(NamedTuple):
    """A word or morpheme of a cognate set."""

    form_index: int
    language: int  # an index into the languages of the `ReflexDataset`
    segments: list[str]


class QueryPrediction(NamedTuple):
    distribution: WordDistribution
    inventory: Inventory  # also has the segments that occur only in the query


def require_cognates(run: Run, device: str) -> Run:
    """Return the run with cognate sets, detecting and saving them if it has none."""
    return run if run.cognates else add_cognates(run, CognateOptions(device=device)).run


def split_segments(transcriptions: Sequence[str]) -> list[list[str]]:
    """Split transcriptions into segments and morpheme boundaries, without alignment gaps."""
    words = ([item for item in text.split() if item != "-"] for text in transcriptions)
    return [text.split() for text in normalize_boundaries(list(map(" ".join, words)))]


class ReflexDataset:
    """The cognate sets of a target language and of those that share the most sets with it."""

    def __init__(self, run: Run, target: int, *, by_morpheme: bool = False) -> None:
        assert run.cognates
        self.run = run
        forms, labels = run.wordlist.forms, run.cognates.label
        language_count = len(run.wordlist.languages)
        label_forms = np.arange(len(forms))
        if by_morpheme:
            labels = run.cognates.morpheme_labels
            label_forms = np.repeat(label_forms, run.cognates.morpheme_counts)
        label_languages = forms.language[label_forms]
        is_shared = (labels > 0) & np.isin(labels, labels[label_languages == target])
        pairs = np.unique(labels[is_shared] * language_count + label_languages[is_shared])
        shared_counts = np.bincount(pairs % language_count, minlength=language_count)
        order = np.lexsort((-shared_counts, np.arange(language_count) != target))
        self.languages: list[int] = order[: REFLEX_PARAMETERS.max_language_count].tolist()
        self.shared_set_counts = shared_counts[self.languages]
        self.local_indices = {language: index for index, language in enumerate(self.languages)}

        rows = np.flatnonzero((labels > 0) & np.isin(label_languages, self.languages))
        positions = rows - label_forms.searchsorted(label_forms[rows])
        self.members: dict[int, list[Member]] = defaultdict(list)  # by cognate set
        words = split_segments(forms.segments[label_forms[rows]].tolist())
        for row, position, segments in zip(rows.tolist(), positions.tolist(), words):
            if by_morpheme:
                segments = "".join(" ".join(segments).split(" + ")[position : position + 1]).split()
            if segments:
                language = self.local_indices[label_languages[row]]
                member = Member(int(label_forms[row]), language, segments)
                self.members[int(labels[row])].append(member)

        self.transcriber = run.create_lexicon().transcriber
        self.inventory = self._build_inventory(
            [name for member in chain(*self.members.values()) for name in member.segments]
        )
        # Of several words of one language in a set, the first is used.
        self.cognate_sets: list[CognateSet] = [
            {item.language: self.inventory.encode_word(item.segments) for item in members[::-1]}
            for members in self.members.values()
        ]
        self.training_sets = select_training_sets(self.cognate_sets, TARGET)
        if not self.training_sets:
            raise UserError(
                f"{run.wordlist.languages[target].name} shares no cognate set with another "
                "language of this run, so its words cannot be predicted."
            )

    @cached_property
    def log_odds(self) -> np.ndarray:
        return learn_log_odds(self.training_sets, len(self.languages), self.inventory)

    @cached_property
    def predictor(self) -> ReflexPredictor:
        return self.fit_predictor(self.cognate_sets)

    def fit_predictor(self, cognate_sets: list[CognateSet]) -> ReflexPredictor:
        return ReflexPredictor(
            cognate_sets,
            TARGET,
            language_count=len(self.languages),
            inventory=self.inventory,
            log_odds=self.log_odds,
            parameters=REFLEX_PARAMETERS,
        )

    def predict_query(self, words: Mapping[int, list[str]]) -> QueryPrediction:
        """Predict the target's cognate of `words`, keyed by the run's language indices."""
        sources = {
            self.local_indices[language]: [self._find_spelling(name) for name in segments]
            for language, segments in words.items()
            if language in self.local_indices
        }
        if not sources:
            raise UserError(
                f"words has none of the {len(self.languages) - 1} languages that share the most "
                "cognate sets with the predicted one."
            )
        inventory = self.inventory
        if new_names := sorted(set(chain(*sources.values())) - inventory.index_by_name.keys()):
            inventory = self._build_inventory([*inventory.names, *new_names])
        query = {language: inventory.encode_word(word) for language, word in sources.items()}
        weights = load_pretrained_weights()
        [distribution] = self.predictor.predict_words([query], inventory, weights)
        return QueryPrediction(distribution, inventory)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {normalize_nfc(name): name for name in self.inventory.names}

    def _find_spelling(self, name: str) -> str:
        """Return the run's spelling of a segment, which may have another Unicode normal form."""
        if name in self.inventory.index_by_name:
            return name
        return self._spellings.get(normalize_nfc(name), name)

    def _build_inventory(self, segment_names: list[str]) -> Inventory:
        if len(set(segment_names)) > (limit := REFLEX_PARAMETERS.max_segment_count):
            raise UserError(f"The words have over {limit:,} distinct segments, which is the limit.")
        return build_inventory(segment_names, self.transcriber, REFLEX_PARAMETERS)
