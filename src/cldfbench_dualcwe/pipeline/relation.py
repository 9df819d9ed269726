"""Whether two groups of a run's languages are more similar than chance, and why."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from ..alignment.multiple import align_cognate_sets
from ..config.distances import DistanceParameters
from ..config.relatedness import CONTACT_TEST_PARAMETERS, RelatednessParameters
from ..distances.comparers import resolve_synonyms
from ..distances.language_similarity import compare_languages
from ..distances.neighbors import find_closest_pair, sample_languages
from ..distances.slots import index_word_slots
from ..errors import UserError
from ..methods.pretrained import (
    PretrainedEmbedder,
    create_permutation_test_for_all_concepts,
    select_tested_concepts,
)
from ..relatedness.clustering import UNKNOWN_FAMILY
from ..relatedness.decision import Relatedness, decide_relatedness
from ..relatedness.permutation import PermutationTest, StratifiedResult, compute_concept_cosines
from ..relatedness.similarity_source import SimilaritySource, classify_similarity_source
from ..relatedness.word_pairs import SimilarForms, find_similar_forms
from ..run import Run
from ..util.formatting import format_truncated_list
from ..wordlist.index import LanguageGroup, resolve_language_group
from ..wordlist.model import Wordlist
from ..wordlist.segments import normalize_boundaries
from .correspondences import Correspondence, find_recurring_correspondences
from .inference import label_known_families
from .loans import get_loan_flags, get_loan_mask, search_loans, select_stable_concepts
from .search_inputs import SearchInputs
from .tokens import tokenize_forms
from .word_pairs import WordPair, format_word_pairs

MAX_SAMPLED_LANGUAGES = 60
# By the source of the similarity, and by whether that is clear.
VERDICTS: dict[tuple[SimilaritySource, bool], str] = {
    ("chance", True): "The two are no more similar than chance.",
    ("chance", False): "The two are somewhat similar, but not enough to rule out chance.",
    ("inheritance", True): "This looks clearly like inheritance: stable words are very similar.",
    ("inheritance", False): "This looks more like inheritance than like contact, but is not sure: "
    "stable words are not much more similar than the others.",
    ("contact", True): "This looks clearly like contact: the stable words are not similar.",
    ("contact", False): "This looks more like contact than like inheritance, but is not sure: "
    "stable words are less similar than the others.",
    ("unclear", False): "The two are similar above chance, but the words do not show whether by "
    "inheritance or by contact.",
}


@dataclass(frozen=True, kw_only=True)
class Relation:
    """The tests of two groups of languages against each other, and their evidence."""

    first: list[str]  # language IDs
    second: list[str]
    p_value: float  # of the permutation test, on up to 200 concepts
    concepts: int
    p_value_every_concept: float
    p_value_stable: float
    stable_concepts: int
    p_value_without_loans: float
    loans_left_out: int
    decision: Relatedness
    is_same_family: bool  # whether one of the run's families has languages of both groups
    pattern: SimilaritySource
    is_clear: bool
    verdict: str
    word_pairs: list[WordPair]  # best first, with the concepts of `p_value` before the others
    closest_languages: list[str]  # the names of the two languages that `correspondences` compares
    correspondences: list[Correspondence]  # empty if `pattern` is "chance"


class GroupPair(NamedTuple):
    """Two disjoint arrays of sorted language indices."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]


def resolve_group_pair(
    wordlist: Wordlist, first: LanguageGroup, second: LanguageGroup
) -> GroupPair:
    """Resolve two groups. If one is a proper subset of the other, it is removed from the other."""
    first_members = set(resolve_language_group(wordlist, first, "A GROUP"))
    second_members = set(resolve_language_group(wordlist, second, "A GROUP"))
    if first_members < second_members:
        second_members -= first_members
    elif second_members < first_members:
        first_members -= second_members
    if not (first_members and second_members):
        raise UserError("A GROUP is empty. Name at least one language for each group.")
    if overlap := sorted(first_members & second_members):
        names = format_truncated_list([wordlist.languages[index].name for index in overlap])
        raise UserError(f"Both groups contain {names}. They must be disjoint or nested.")
    return GroupPair(first=np.array(sorted(first_members)), second=np.array(sorted(second_members)))


def relate_groups(run: Run, groups: GroupPair, device: str) -> Relation:
    """Run the permutation test on several sets of concepts, and classify the similarity."""
    wordlist = run.wordlist
    forms = wordlist.forms
    lexicon = run.create_lexicon()
    members = np.concatenate(groups)
    is_attested = wordlist.build_attestation_mask()
    is_shared = is_attested[groups.first].any(axis=0) & is_attested[groups.second].any(axis=0)
    form_indices = np.flatnonzero(np.isin(forms.language, members) & is_shared[forms.concept])
    if not len(form_indices):
        raise UserError("The two groups share no concept.")
    embedder = PretrainedEmbedder.from_method(run.method, device)
    words = embedder.build_words(lexicon, form_indices)
    is_tested = select_tested_concepts(index_word_slots(words), wordlist.concepts) & is_shared
    is_stable = select_stable_concepts(run, is_shared)

    permutation_test = create_permutation_test_for_all_concepts(words, wordlist.concepts, embedder)
    stratified = _compare_on_concepts(permutation_test, groups, is_tested)
    default_result = stratified.overall
    stable_result = (
        stratified.stable or _compare_on_concepts(permutation_test, groups, is_stable).overall
    )
    full_result = _compare_on_concepts(permutation_test, groups, is_shared).overall
    cosines = compute_concept_cosines(*map(permutation_test.build_profile, groups))
    # Loans may lie outside the default concepts. The test on all concepts is a second test,
    # so its p-value is corrected.
    corrected_p_value = CONTACT_TEST_PARAMETERS.retest_correction * full_result.p_value
    p_value = min(default_result.p_value, corrected_p_value)
    decision = _decide_on_groups(run, groups, stratified, p_value=p_value)
    source, is_clear = classify_similarity_source(
        decision,
        cosines[is_shared],
        is_stable[is_shared],
        p_value=p_value,
        stable_p_value=stable_result.p_value,
        significance=run.recipe.significance,
    )
    is_above_chance = source != "chance"

    is_loan = get_loan_mask(run, input_flags="unless_annotated")
    if is_above_chance:
        is_loan = is_loan | _detect_loans_among(run, members, device)
    inherited_forms = form_indices[~is_loan[form_indices]]
    loan_count = len(form_indices) - len(inherited_forms)
    if not loan_count:
        loan_free_p_value = default_result.p_value
    elif not len(inherited_forms):
        loan_free_p_value = 1.0
    else:
        loan_free_test = create_permutation_test_for_all_concepts(
            embedder.build_words(lexicon, inherited_forms), wordlist.concepts, embedder
        )
        loan_free_p_value = _compare_on_concepts(loan_free_test, groups, is_tested).overall.p_value

    comparable_words = run.method.prepare_forms(lexicon, form_indices)

    def find_forms(pair: GroupPair) -> SimilarForms:
        return find_similar_forms(
            comparable_words, forms, first_languages=pair.first, second_languages=pair.second
        )

    similar_forms = find_forms(groups)
    pair_concepts = forms.concept[similar_forms.form_indices[:, 0]]
    tested_first = np.argsort(~is_tested[pair_concepts], kind="stable")
    closest = GroupPair(*find_closest_pair(run.distances, *groups)[:, None])
    correspondences = _find_correspondences(run, find_forms(closest)) if is_above_chance else []
    return Relation(
        first=[wordlist.languages[index].id for index in groups.first],
        second=[wordlist.languages[index].id for index in groups.second],
        p_value=default_result.p_value,
        concepts=default_result.concept_count,
        p_value_every_concept=full_result.p_value,
        p_value_stable=stable_result.p_value,
        stable_concepts=stable_result.concept_count,
        p_value_without_loans=loan_free_p_value,
        loans_left_out=loan_count,
        decision=decision,
        is_same_family=_share_label(run.distance_result.cluster_labels, groups),
        pattern=source,
        is_clear=is_clear,
        verdict=VERDICTS[source, is_clear],
        word_pairs=format_word_pairs(wordlist, similar_forms.select_rows(tested_first)),
        closest_languages=[wordlist.languages[index].name for index in np.concatenate(closest)],
        correspondences=correspondences,
    )


def _decide_on_groups(
    run: Run, groups: GroupPair, result: StratifiedResult, *, p_value: float
) -> Relatedness:
    """Decide as `train` does, for a pair that was chosen beforehand and has the given `p_value`.

    Languages of different families are at most similar, since `train` has tested those families.
    """
    if p_value > run.recipe.significance:
        return "chance"
    if not _share_label(run.distance_result.cluster_labels, groups):
        return "similar"
    known_families = label_known_families(run.wordlist, run.provenance)
    decision = decide_relatedness(
        result,
        RelatednessParameters.from_recipe(run.recipe),
        similarity=_compute_mean_similarity(run, groups, fallback=result.overall.excess_cosine),
        candidate_count=1,
        is_known_family=known_families is not None and _share_label(known_families, groups),
    )
    return "related" if decision == "related" else "similar"


def _compute_mean_similarity(run: Run, groups: GroupPair, *, fallback: float) -> float:
    """Compute the similarity above chance that clustering uses, from a sample of each group.

    The stored distances are on a finer scale. A recipe without that similarity gives `fallback`.
    """
    parameters = DistanceParameters.from_recipe(run.recipe)
    if not parameters.is_above_chance:
        return fallback
    first, second = (item[sample_languages(len(item), MAX_SAMPLED_LANGUAGES)] for item in groups)
    members = np.union1d(first, second)
    form_indices = np.flatnonzero(np.isin(run.wordlist.forms.language, members))
    words = run.method.prepare_forms(run.create_lexicon(), form_indices)
    words = resolve_synonyms(words, parameters).select_languages(members)
    scoring = run.distance_result.scoring.select_subset(members)
    matrix = squareform(compare_languages(words.slots, words.comparer, scoring).similarities)
    return float(matrix[np.ix_(np.isin(members, first), np.isin(members, second))].mean())


def _share_label(labels: NDArray[np.integer], groups: GroupPair) -> bool:
    return bool(set(labels[groups.first]) & set(labels[groups.second]) - {UNKNOWN_FAMILY})


def _compare_on_concepts(
    permutation_test: PermutationTest, groups: GroupPair, concept_mask: NDArray[np.bool_]
) -> StratifiedResult:
    return permutation_test.compare_by_stability(
        permutation_test.build_profile(groups.first).restrict_concepts(concept_mask),
        permutation_test.build_profile(groups.second).restrict_concepts(concept_mask),
    )


def _detect_loans_among(
    run: Run, language_indices: NDArray[np.intp], device: str
) -> NDArray[np.bool_]:
    """Return a form mask of the loans between these languages that the user has not denied."""
    language_count = len(run.distances)
    areas = np.full(language_count, -1)  # a language outside any area is not searched
    areas[language_indices] = 0
    is_donor = np.zeros(language_count, bool)
    loans = search_loans(run, areas=areas, is_donor=is_donor, inputs=SearchInputs(run, device))
    return loans.is_loan & ~get_loan_flags(run).is_denied


def _find_correspondences(run: Run, pairs: SimilarForms) -> list[Correspondence]:
    """Align each pair of forms, and find the recurring sound correspondences."""
    pair_count = len(pairs.form_indices)
    if not pair_count:
        return []
    form_indices = pairs.form_indices.T.ravel()
    pair_labels = np.tile(np.arange(pair_count), 2)
    tokens = tokenize_forms(run, normalize_boundaries(run.wordlist.forms.segments[form_indices]))
    return find_recurring_correspondences(
        run,
        form_indices=form_indices,
        alignments=align_cognate_sets(tokens, pair_labels).format_rows(),
        cognate_sets=np.zeros_like(pair_labels),
    )
