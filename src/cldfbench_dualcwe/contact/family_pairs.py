"""How much of the similarity between two families may be inherited.

Two families may be distant relatives, so a word that they share is no evidence of a loan by
itself. Contact shows in two ways. The similarity lies outside the most stable concepts, or it is
concentrated in a few pairs of languages.
"""

import numpy as np
from numpy.typing import NDArray

from ..config.contact import ContactEvidenceParameters
from ..distances.comparers import ComparableWords
from ..phylo.linkage import compute_cluster_means
from ..util.arrays import split_indices_by_group
from .loans import FamilyPairs

MIN_VARIANCE = 1e-12


def assess_family_pairs(
    words: ComparableWords,
    similarity: NDArray[np.floating],
    *,
    families: NDArray[np.integer],
    links: NDArray[np.integer],
    is_stable: NDArray[np.bool_],
    is_contact_assumed: NDArray[np.bool_],
    parameters: ContactEvidenceParameters,
) -> FamilyPairs:
    """Test the similar families, and those of `links` of shape (link_count, 2), for contact.

    `similarity` is square by language, and `is_stable` is a concept mask. `is_contact_assumed` is
    square by family, and marks the pairs whose similarity the user attributes to contact.
    """
    members = split_indices_by_group(families)
    mean_similarity = compute_cluster_means(similarity, members).clip(0)
    is_linked = np.zeros_like(is_contact_assumed)
    is_linked[*np.sort(links).T] = True
    is_tested = is_linked | np.triu(mean_similarity >= parameters.min_unlinked_similarity, 1)
    critical_z_scores = np.where(is_linked, parameters.linked_z_score, parameters.unlinked_z_score)
    is_contact = is_contact_assumed.copy()
    for first, second in np.argwhere(is_tested & ~is_contact_assumed).tolist():
        pairs = _select_closest_pairs(similarity, members[first], members[second], parameters)
        z_score = _compute_stable_deficit(words, pairs, is_stable)
        is_contact[first, second] = z_score > critical_z_scores[first, second]
    is_contact |= is_contact.T
    return FamilyPairs(
        max_inherited_similarity=parameters.max_inherited_ratio * mean_similarity * ~is_contact,
        is_contact=is_contact,
    )


def _select_closest_pairs(
    similarity: NDArray[np.floating],
    first_languages: NDArray[np.intp],
    second_languages: NDArray[np.intp],
    parameters: ContactEvidenceParameters,
) -> NDArray[np.intp]:
    """Sample the most similar language pairs of two families, in the shape (2, pair_count)."""
    block = similarity[np.ix_(first_languages, second_languages)]
    rows, columns = np.nonzero(block >= np.quantile(block, parameters.closest_pair_quantile))
    stride = len(rows) // parameters.max_pair_count + 1
    return np.array([first_languages[rows[::stride]], second_languages[columns[::stride]]])


def _compute_stable_deficit(
    words: ComparableWords, language_pairs: NDArray[np.intp], is_stable: NDArray[np.bool_]
) -> float:
    """Compute the z-score by which stable concepts have less similar words than the others."""
    shared = words.slots.find_shared_slots(*language_pairs)
    is_stable = is_stable[shared.concept_indices]
    if is_stable.all() or not is_stable.any():
        return 0.0
    offsets = words.slots.word_offsets
    cosines = words.comparer.compare_pairs(
        offsets[shared.first_slots], offsets[shared.second_slots]
    )
    matches = cosines.clip(0) ** 2  # close matches outweigh the noise of unrelated words
    variance = MIN_VARIANCE
    for mask in (is_stable, ~is_stable):
        # The words for one concept are not independent, so their residuals are summed first.
        residuals = np.bincount(shared.concept_indices[mask], matches[mask] - matches[mask].mean())
        variance += np.sum(residuals**2) / mask.sum() ** 2
    return float((matches[~is_stable].mean() - matches[is_stable].mean()) / np.sqrt(variance))
