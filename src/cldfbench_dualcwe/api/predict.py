"""The API function of the command `predict`, and `ReflexModel`."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ..errors import UserError
from ..pipeline.kernel_modules import COGNATE_MODULES
from ..pipeline.loading import open_run
from ..pipeline.reflex_prediction import Prediction, Reflex, list_reflexes, predict_language
from ..pipeline.reflex_sets import ReflexDataset, require_cognates, split_segments
from ..run import Run
from ..util.parallel import limit_blas_threads
from ..util.precompilation import precompile_kernels
from ..wordlist.index import build_language_index
from ..wordlist.limits import MAX_WORD_LENGTH

type CognateWords = Mapping[str, str | Sequence[str]]


@precompile_kernels(COGNATE_MODULES)
def predict(run: Run | str | Path, language: str, *, device: str = "auto") -> Prediction:
    """Predict a language's word for each cognate set, and flag attested words that deviate.

    If the run has no cognates, they are detected and saved first. Nothing else is saved.

    Args:
        run: A run, or its directory.
        language: An ID, a Glottocode or a name.
        device: For the detection of cognates: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The `predictions`, each with `segments`, `probability`, `alternatives`, and the language's
        `attested` words. Those are predicted by cross-validation, which also gives the `accuracy`.

    >>> result = predict("Germanic-dualcwe", "German")
    >>> [item.segments for item in result.predictions if item.concept == "hand"]
    ['h a n t']
    """
    run = open_run(run)
    target = build_language_index(run.wordlist).find_unique_match(language)
    notes = [] if run.cognates else ["The run had no cognates, and has them now."]
    run = require_cognates(run, device)
    with limit_blas_threads():
        return predict_language(run, target, notes)


class ReflexModel:
    """Predicts a language's word from its cognates, by the correspondences in a run's cognate sets.

    If the run has no cognates, they are detected and saved first. A language's correspondences
    are learned when it is first predicted. No call affects the result of another.

    Args:
        run: A run, or its directory.
        device: For the detection of cognates: "auto", "cpu", "cuda" or "cuda:N".

    >>> model = ReflexModel("Germanic-dualcwe")
    >>> model.predict_reflex({"English": "l æ n d", "Dutch": "l ɑ n t"}, "German")
    'l a n t'
    """

    def __init__(self, run: Run | str | Path, *, device: str = "auto") -> None:
        self.run = require_cognates(open_run(run), device)
        self._language_index = build_language_index(self.run.wordlist)
        self._get_dataset = cache(lambda target: ReflexDataset(self.run, target))

    def predict_reflex(self, words: CognateWords, language: str) -> str:
        """Return the expected word, as segments separated by spaces.

        Args:
            words: The cognates by language, each as "h a n t" or ["h", "a", "n", "t"]. Empty words
                and a word of `language` itself are ignored.
            language: The language to predict. Languages are IDs, Glottocodes or names.
        """
        return self.predict_alternatives(words, language)[0].segments

    def predict_alternatives(self, words: CognateWords, language: str) -> list[Reflex]:
        """List the word of `predict_reflex` and its alternatives: `segments` and `probability`."""
        target = self._language_index.find_unique_match(language)
        texts = [word if isinstance(word, str) else " ".join(word) for word in words.values()]
        sources = {}
        for name, segments in zip(words, split_segments(texts)):
            if len(segments) > MAX_WORD_LENGTH:
                raise UserError(f"The word of {name!r} has over {MAX_WORD_LENGTH} segments.")
            source = self._language_index.find_unique_match(name)
            if segments and source != target:
                sources[source] = segments
        if not sources:
            raise UserError(f"words needs the word of a language other than {language!r}.")
        return list_reflexes(*self._get_dataset(target).predict_query(sources))
