"""Tokenization of a run's forms."""

from collections.abc import Sequence

from ..alignment.tokenization import tokenize_transcriptions
from ..alignment.tokens import Tokens
from ..run import Run
from ..wordlist.irregular import find_marked_rows, strip_token_marks
from ..wordlist.segments import normalize_boundaries


def tokenize_forms(run: Run, transcriptions: Sequence[str] | None = None) -> Tokens:
    """Tokenize the run's forms, or else `transcriptions`, with the run's segment features."""
    if transcriptions is None:
        forms = run.wordlist.forms
        transcriptions = normalize_boundaries(forms.segments)
        for row in find_marked_rows(forms.get_text_column("segments")):
            transcriptions[row] = strip_token_marks(transcriptions[row])
    return tokenize_transcriptions(transcriptions, run.create_lexicon().transcriber)
