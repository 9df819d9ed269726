"""`identify`: find the relatives of a wordlist among the languages of a run."""

from pathlib import Path

from ..errors import UserError
from ..pipeline.identification import Identification, identify_languages
from ..pipeline.loading import open_run_for_lookup
from ..readers.datasets import Locators, load_datasets
from ..readers.locators import find_catalog
from ..readers.selection import apply_selection
from ..run import Run
from ..util.parallel import limit_small_job_threads
from ..wordlist.clts import load_transcription_system
from ..wordlist.selection import Selection
from ..wordlist.transcription import Transcriber


def identify(
    run: Run | str | Path,
    datasets: Locators,
    *,
    selection: Selection | None = None,
    clts: str | Path | None = None,
    concepticon: str | Path | None = None,
    device: str = "auto",
) -> Identification:
    """Find the nearest languages of a run for each language of some wordlists. Nothing is saved.

    Args:
        run: A run, or its directory.
        datasets: One or more paths, Lexibank names, URLs or Zenodo DOIs.
        selection: How to read the datasets, and which of their languages and concepts to use.
        clts: A CLTS clone. The default is the configured one, or else linse's built-in table.
        concepticon: A Concepticon clone, for a concept list that `selection` names.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        `languages` has each query language's `relatives`, and its sisters in `beside`.
        `notes` are messages for the user.

    >>> rest = train("Germanic.tsv", "no-dutch", selection=Selection(exclude_languages=["Dutch"]))
    >>> result = identify(rest, "Germanic.tsv", selection=Selection(languages=["Dutch"]))
    >>> result.languages[0].relatives[0].name
    'German'
    """
    run = open_run_for_lookup(run)
    selection = selection or Selection()
    if selection.clade:
        raise UserError("identify does not support --clade. Name the languages with --languages.")
    system = load_transcription_system(find_catalog("clts", clts))
    transcriber = Transcriber(system, run.segment_features)
    queries = [
        apply_selection(wordlist, selection, transcriber, concepticon=concepticon).wordlist
        for wordlist in load_datasets(datasets, selection)
    ]
    form_count = sum(len(wordlist.forms) for wordlist in (run.wordlist, *queries))
    with limit_small_job_threads(form_count):
        return identify_languages(run, queries, transcriber, device)
