"""A run's loans: the masks of flagged and detected ones, and the search for them."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.contact import LoanDetectionParameters
from ..contact.loans import NO_SOURCE, LanguageContext, Loans
from ..distances.comparers import ComparableWords, CosineComparer
from ..distances.stability import is_widespread
from ..phylo.condensed import condense_matrix
from ..relatedness.clustering import UNKNOWN_FAMILY
from ..run import Run
from ..wordlist.annotations import LOAN_COLUMN, Annotations
from ..wordlist.loan_flags import parse_loan_denials, parse_loan_flags
lazy from ..contact.detection import detect_loanwords
lazy from ..contact.family_pairs import assess_family_pairs
lazy from ..encoder.pretrained import load_retention_rates
lazy from .inference import label_known_families
lazy from .search_inputs import SearchInputs

# Which of the loan flags in the run's input count.
type InputFlagPolicy = Literal["none", "unless_annotated", "all"]


class LoanFlags(NamedTuple):
    """Masks with one entry per form."""

    is_flagged: NDArray[np.bool_]  # by the user or, without an annotation, by the input
    is_denied: NDArray[np.bool_]  # by the user


def get_loan_flags(run: Run) -> LoanFlags:
    """Return what the user's annotations and the input say about loans, ignoring detection."""
    return LoanFlags(
        is_flagged=_get_flagged_mask(run, "unless_annotated"),
        is_denied=parse_loan_denials(_get_loan_annotations(run)),
    )


def get_loan_mask(run: Run, *, input_flags: InputFlagPolicy) -> NDArray[np.bool_]:
    """Return a mask of the forms that were detected as loans or that the user has flagged.

    `input_flags` adds the loans that the input flags: "none" of them, "all", or those without a
    loan annotation by the user ("unless_annotated").
    """
    is_flagged = _get_flagged_mask(run, input_flags)
    return is_flagged | run.loans.is_loan if run.loans else is_flagged


def _get_flagged_mask(run: Run, input_flags: InputFlagPolicy) -> NDArray[np.bool_]:
    annotations = _get_loan_annotations(run)
    is_annotated = annotations != ""
    is_user_flagged = np.zeros(len(annotations), bool)
    is_user_flagged[is_annotated] = parse_loan_flags(annotations[is_annotated])
    match input_flags:
        case "none":
            return is_user_flagged
        case "unless_annotated":
            return np.where(is_annotated, is_user_flagged, run.wordlist.forms.loan)
        case "all":
            return is_user_flagged | run.wordlist.forms.loan


def _get_loan_annotations(run: Run) -> NDArray[np.object_]:
    annotations = run.annotations or Annotations.create_empty(len(run.wordlist.forms))
    return annotations.get_column(LOAN_COLUMN)


def remove_denied_loans(run: Run) -> Loans | None:
    """Remove the loans that the user denies. Returns `run.loans` itself if there are none."""
    if run.loans is None:
        return None
    is_denied = parse_loan_denials(_get_loan_annotations(run))
    if not (run.loans.is_loan & is_denied).any():
        return run.loans
    return run.loans.remove_denied(is_denied)


def _get_retention_rates(run: Run) -> NDArray[np.float64]:
    """Return each concept's pretrained global rate. Only basic concepts have one; others get 0."""
    rate_by_id = load_retention_rates()
    return np.array([rate_by_id.get(item.concepticon_id, 0.0) for item in run.wordlist.concepts])


def select_stable_concepts(run: Run, is_candidate: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return a mask of the most stable concepts, with those in `is_candidate` ranked first.

    Within the run, loans resemble retentions. The ranking therefore follows the pretrained global
    retention rates, and the run's own concept weights only break ties.
    """
    parameters = LoanDetectionParameters.from_recipe(run.recipe)
    global_rates = _get_retention_rates(run)
    run_weights = run.distance_result.scoring.concept_weights
    scores = np.where(is_candidate, global_rates + parameters.run_weight_factor * run_weights, -1)
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return ranks < parameters.stable_concept_count


def search_loans(
    run: Run, *, areas: NDArray[np.integer], is_donor: NDArray[np.bool_], inputs: SearchInputs
) -> Loans:
    """Detect loans within each area or, if `is_donor` marks languages, from those into each area.

    `areas` and `is_donor` have shape (language_count,). A negative area is not searched.
    The result includes the loans that the user denies.
    """
    parameters = LoanDetectionParameters.from_recipe(run.recipe)
    clusters = run.distance_result.cluster_labels
    is_stable = select_stable_concepts(run, is_widespread(inputs.slots.coverage, len(clusters)))
    family_pairs = assess_family_pairs(
        ComparableWords(
            slots=inputs.slots,
            comparer=CosineComparer(inputs.embedded_words.vectors),
            form_indices=inputs.words.form_indices,
        ),
        inputs.select_similarity(),
        families=clusters,
        links=run.distance_result.links.cluster_pairs,
        is_stable=is_stable | (_get_retention_rates(run) > 0),  # for the power of the test
        is_contact_assumed=_mark_assumed_contact(run, is_donor),
        parameters=parameters.contact_evidence,
    )
    languages = LanguageContext(
        select_similarity=inputs.select_similarity,
        stable_similarity=condense_matrix(inputs.compute_similarity(is_stable)),
        shared_concept_counts=run.distance_result.shared_concept_counts,
        families=clusters,
        family_pairs=family_pairs,
        areas=areas,
        is_donor=is_donor,
    )
    zones = [] if is_donor.any() else _list_contact_zones(run, areas, parameters.contact_zone_size)
    word_loans = detect_loanwords(
        inputs.embedded_words, languages, parameters, zones, inputs.score_cache
    )
    source_forms = inputs.words.form_indices[word_loans.source]
    return Loans(
        score=inputs.to_form_order(word_loans.score),
        is_loan=inputs.to_form_order(word_loans.is_loan),
        cluster=inputs.to_form_order(word_loans.cluster),
        source=inputs.to_form_order(np.where(word_loans.source >= 0, source_forms, NO_SOURCE)),
        is_open_search=word_loans.is_open_search,
    )


def _mark_assumed_contact(run: Run, is_donor: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the pairs of clusters with a named donor, or with two values of the family column."""
    clusters = run.distance_result.cluster_labels
    has_donor = np.bincount(clusters, is_donor) > 0
    families = np.full(len(has_donor), UNKNOWN_FAMILY)
    if (known_families := label_known_families(run.wordlist, run.provenance)) is not None:
        np.maximum.at(families, clusters, known_families)
    is_known = families != UNKNOWN_FAMILY
    is_unrelated = np.outer(is_known, is_known) & np.not_equal.outer(families, families)
    return is_unrelated | np.logical_or.outer(has_donor, has_donor)


def _list_contact_zones(run: Run, areas: NDArray[np.integer], size: int) -> list[NDArray[np.intp]]:
    """For each link between areas, list the `size` languages of each side nearest to the other."""
    clusters = run.distance_result.cluster_labels
    zones = []
    for pair in run.distance_result.links.cluster_pairs:
        first, second = (np.flatnonzero(clusters == label) for label in pair)
        if areas[first[0]] != areas[second[0]] and min(areas[first[0]], areas[second[0]]) >= 0:
            distances = run.distances[np.ix_(first, second)]
            first = first[distances.min(1).argsort(kind="stable")[:size]]
            second = second[distances.min(0).argsort(kind="stable")[:size]]
            zones.append(np.union1d(first, second))
    return zones
