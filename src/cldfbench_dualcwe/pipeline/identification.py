"""Identification of query wordlists among the languages of a run."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.distances import DistanceParameters
from ..config.relatedness import RelatednessParameters
from ..distances.comparers import ComparableWords, resolve_synonyms
from ..errors import UserError
from ..methods.base import RetainedMasks, TrainingOptions
from ..methods.pretrained import PretrainedEmbedder, create_permutation_test_for_forms
from ..relatedness.decision import Relatedness
from ..relatedness.identification import (
    Candidate,
    compare_queries,
    find_sister_languages,
    fit_query_scoring,
    rank_candidates,
)
from ..relatedness.word_pairs import find_similar_forms
from ..run import Run
from ..util.formatting import format_count, format_truncated_list
from ..wordlist.merge import extend_wordlist
from ..wordlist.model import Wordlist
from ..wordlist.omissions import describe_omissions
from ..wordlist.transcription import Transcriber
from ..wordlist.words import Lexicon
from .word_pairs import WordPair, format_word_pairs


@dataclass(frozen=True, kw_only=True)
class Relative:
    """A language of the run, as a candidate relative of a query language."""

    id: str
    name: str
    family: str  # as in the run's input
    similarity: float  # above chance, from 0 to 1
    shared_concepts: int
    p_value: float  # not corrected for multiple testing
    decision: Relatedness  # corrected for all languages of the run
    above_chance: bool  # whether `decision` is "related"
    is_faint: bool  # whether `decision` is "similar"
    word_pairs: list[WordPair]


@dataclass(frozen=True, kw_only=True)
class IdentifiedLanguage:
    id: str
    name: str
    concepts: int  # the number of its concepts that the run has too
    relatives: list[Relative]  # best first, whether above chance or not
    beside: list[str]  # the names of its sisters in the tree; empty without a relative


@dataclass(frozen=True, kw_only=True)
class Identification:
    languages: list[IdentifiedLanguage]
    notes: list[str]


class _CombinedWordlist(NamedTuple):
    wordlist: Wordlist  # the run's languages, followed by the query languages
    retained: RetainedMasks


def identify_languages(
    run: Run, queries: list[Wordlist], transcriber: Transcriber, device: str
) -> Identification:
    """Rank the run's languages as relatives of each language in `queries`."""
    distance_parameters = DistanceParameters.from_recipe(run.recipe)
    parameters = RelatednessParameters.from_recipe(run.recipe)
    wordlist, retained = _append_queries(run, queries)
    lexicon = Lexicon(wordlist, transcriber)
    options = TrainingOptions(seed=run.provenance.seed, device=device, start=None)
    method = run.method.extend_wordlist(lexicon, retained, options)
    reference_count = len(run.distances)

    all_forms = np.arange(len(wordlist.forms))
    words = resolve_synonyms(method.prepare_forms(lexicon, all_forms), distance_parameters)
    scoring = fit_query_scoring(
        run.distance_result.scoring,
        words,
        reference_count,
        distance_parameters=distance_parameters,
        parameters=parameters,
    )
    comparison = compare_queries(words, scoring, reference_count)
    candidate_table = comparison.select_candidates(parameters.tested_candidate_count)

    form_languages = wordlist.forms.language
    is_tested = np.isin(form_languages, candidate_table) | (form_languages >= reference_count)
    tested_forms = np.flatnonzero(is_tested)
    embedder = PretrainedEmbedder.from_method(method, device)
    permutation_test = create_permutation_test_for_forms(lexicon, tested_forms, embedder)
    tested_words = method.prepare_forms(lexicon, tested_forms)
    is_reference_concept = words.slots.is_attested[:reference_count].any(axis=0)

    identified = []
    for row, query in enumerate(language for part in queries for language in part.languages):
        query_language = reference_count + row
        similarities = comparison.similarities[row]
        shared_counts = comparison.shared_concept_counts[row]
        candidates = rank_candidates(
            permutation_test,
            parameters,
            query_language=query_language,
            candidate_languages=candidate_table[row, shared_counts[candidate_table[row]] > 0],
            similarities=similarities,
        )
        relatives = [
            _build_relative(
                candidate,
                wordlist,
                tested_words,
                query_language=query_language,
                shared_concept_count=int(shared_counts[candidate.language_index]),
                max_word_pair_count=parameters.reported_word_pair_count,
            )
            for candidate in candidates[: parameters.reported_candidate_count]
        ]
        sister_names = []
        if candidates and candidates[0].is_related:
            cluster = _rank_cluster_members(run, candidates[0].language_index, similarities)
            nearest = cluster[: parameters.placement_language_count]
            sisters = find_sister_languages(
                words,
                scoring,
                distance_parameters,
                query_language=query_language,
                related_languages=nearest[shared_counts[nearest] > 0],
            )
            sister_names = [wordlist.languages[index].name for index in sisters]
        is_shared = words.slots.is_attested[query_language] & is_reference_concept
        identified.append(
            IdentifiedLanguage(
                id=query.id,
                name=query.name,
                concepts=int(is_shared.sum()),
                relatives=relatives,
                beside=sister_names,
            )
        )
    return Identification(languages=identified, notes=_collect_notes(queries))


def _append_queries(run: Run, queries: list[Wordlist]) -> _CombinedWordlist:
    """Combine the queries with the run's forms for the concepts that the queries have."""
    reference = run.wordlist
    without_forms = replace(reference, forms=reference.forms.select_rows(slice(0)), omissions=())
    renamed = [_rename_input(query, f"query {index}") for index, query in enumerate(queries)]
    extended = extend_wordlist(without_forms, renamed).wordlist
    is_retained = np.isin(reference.forms.concept, extended.forms.concept)
    if not is_retained.any():
        raise UserError(
            f"The query wordlist and the run {run.path} share no concept. Glosses are matched by "
            "Concepticon ID: see --gloss-language and --glosses."
        )
    forms = reference.forms.select_rows(is_retained).append_rows(extended.forms)
    retained = RetainedMasks(
        language_mask=np.ones(len(reference.languages), bool), form_mask=is_retained
    )
    return _CombinedWordlist(wordlist=replace(extended, forms=forms), retained=retained)


def _rename_input(query: Wordlist, input_id: str) -> Wordlist:
    """Give `query` a new input ID and checksum, so that it replaces no language of the run."""
    languages = [replace(item, input=input_id, dataset=input_id) for item in query.languages]
    renamed_input = replace(query.inputs[0], id=input_id, checksum=input_id)
    return replace(query, inputs=(renamed_input,), languages=tuple(languages))


def _build_relative(
    candidate: Candidate,
    wordlist: Wordlist,
    words: ComparableWords,
    *,
    query_language: int,
    shared_concept_count: int,
    max_word_pair_count: int,
) -> Relative:
    language = wordlist.languages[candidate.language_index]
    similar_forms = find_similar_forms(
        words,
        wordlist.forms,
        first_languages=np.array([query_language]),
        second_languages=np.array([candidate.language_index]),
    )
    reported_forms = similar_forms.select_rows(slice(max_word_pair_count))
    return Relative(
        id=language.id,
        name=language.name,
        family=language.family,
        similarity=round(candidate.similarity, 3),
        shared_concepts=shared_concept_count,
        p_value=candidate.test_result.p_value,
        decision=candidate.decision,
        above_chance=candidate.is_related,
        is_faint=candidate.decision == "similar",
        word_pairs=format_word_pairs(wordlist, reported_forms),
    )


def _rank_cluster_members(
    run: Run, language_index: int, similarities: NDArray[np.floating]
) -> NDArray[np.intp]:
    """Return the members of a language's cluster, in descending order of `similarities`."""
    labels = run.distance_result.cluster_labels
    members = np.flatnonzero(labels == labels[language_index])
    return members[np.argsort(-similarities[members], kind="stable")]


def _collect_notes(queries: list[Wordlist]) -> list[str]:
    """Report the omitted forms and the unmapped glosses of `queries`."""
    notes = [line for query in queries for line in describe_omissions(query.omissions)]
    unmapped_glosses = [
        mapping.gloss
        for query in queries
        for mapping in query.mappings
        if not mapping.concepticon_id
    ]
    if unmapped_glosses:
        count = format_count(len(unmapped_glosses), "gloss")
        examples = format_truncated_list(unmapped_glosses, max_items=10)
        notes.append(f"{count} without a Concepticon ID (see --glosses): {examples}")
    return notes
