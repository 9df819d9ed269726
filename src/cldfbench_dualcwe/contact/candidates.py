"""Candidate loans: words that resemble a distant relative's, but not those of closer relatives."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.contact import CandidateThresholds, LoanDetectionParameters
from ..util.arrays import Array3D, Matrix
from ..util.jit import compile_kernel

NO_WORD = -1
# Sums over concepts are in fixed point, so that they do not depend on the order of the threads.
FIXED_POINT_SCALE = 2**16
# Over a word's ranked neighbours: prefix sums of the weights of those with a similar word and with
# any word, and prefix maxima of the scores.
SIMILAR, ATTESTED, MAX_SCORE = range(3)


class NeighborRanking(NamedTuple):
    """The relatives of each language of a lineage, ranked by similarity."""

    neighbors: Matrix[np.uint32]  # (language_count, language_count - 1), nearest first
    ranks: Matrix[np.int32]  # entry [a, b] is the position of b in `neighbors[a]`, or -1 for a
    # (language_count, language_count): entry [a, b] counts those clearly closer to a than b is.
    closer_counts: Matrix[np.int32]
    weights: NDArray[np.float32]  # (language_count,), lower for each of many similar dialects


def rank_neighbors(
    similarity: NDArray[np.floating], parameters: LoanDetectionParameters
) -> NeighborRanking:
    """Rank the languages of one lineage by their square matrix of `similarity`."""
    similarity = similarity.clip(0, 1)
    np.fill_diagonal(similarity, 0)
    weights = 1 / (1 + (similarity**parameters.redundancy_exponent).sum(1))
    np.fill_diagonal(similarity, 2)  # each language sorts before all its neighbours
    order = np.argsort(-similarity, 1, kind="stable")
    neighbors = order[:, 1:].astype(np.uint32)
    closer_counts = [
        np.searchsorted(-row[ranked], -row - parameters.closer_relative_margin)
        for row, ranked in zip(similarity, neighbors)
    ]
    return NeighborRanking(
        neighbors=neighbors,
        ranks=(order.argsort(1) - 1).astype(np.int32),
        closer_counts=np.array(closer_counts, np.int32),
        weights=weights.astype(np.float32),
    )


class Candidates(NamedTuple):
    """Pairs of a possible loan and a possible source. Languages count by their weight."""

    word_indices: NDArray[np.integer]
    source_indices: NDArray[np.integer]
    scores: NDArray[np.float32]  # the z-score of the pair
    # Of the recipient's closer relatives: how many have a similar word, their fraction, and the
    # highest score of their words.
    relative_counts: NDArray[np.float32]
    relative_fractions: NDArray[np.float32]
    relative_scores: NDArray[np.float32]
    donor_branch_sizes: NDArray[np.float32]  # the donor's closer relatives that attest the concept
    other_fractions: NDArray[np.float32]  # of all other languages, those with a similar word

    def select_rows(self, rows: slice) -> Candidates:
        return Candidates._make(column[rows] for column in self)


def find_candidates(
    scores: NDArray[np.float32],
    language_indices: NDArray[np.intp],
    *,
    ranking: NeighborRanking,
    thresholds: CandidateThresholds,
    inherited_sums: NDArray[np.int64],
) -> Candidates:
    """Find the candidates among the words for one concept. `scores` is square by word.

    The word pairs that are probably inherited are added to `inherited_sums`, which has the shape
    (2, language_count, language_count): their weights, and their weighted scores.
    """
    capacity = np.count_nonzero(scores > thresholds.min_score)
    pairs = np.empty((2, capacity), np.int32)
    values = np.empty((len(Candidates._fields) - 2, capacity), np.float32)
    language_count = len(ranking.weights)
    count = _fill_candidates(
        scores,
        language_indices,
        ranking,
        thresholds,
        inherited_sums,
        np.empty((len(scores), language_count, 3), np.float32),
        np.zeros((2, language_count), np.float32),
        pairs,
        values,
    )
    return Candidates(*pairs[:, :count].copy(), *values[:, :count].copy())


@compile_kernel(can_allocate=False, fastmath={"arcp", "nnan", "nsz"}, error_model="numpy")
def _fill_candidates(
    scores: Matrix[np.float32],
    language_indices: NDArray[np.intp],
    ranking: NeighborRanking,
    thresholds: CandidateThresholds,
    inherited_sums: Array3D[np.int64],
    prefixes: Array3D[np.float32],
    language_buffers: Matrix[np.float32],
    pairs: Matrix[np.int32],
    values: Matrix[np.float32],
) -> int:
    """Write one column of `pairs` and of `values` per candidate, and return their number.

    `language_indices` is sorted, and `language_buffers` is filled with zeros.
    """
    neighbors, _, closer_counts, weights = ranking
    word_count = len(scores)
    best_scores, attested_weights = language_buffers[0], language_buffers[1]
    zero, one = np.float32(0), np.float32(1)
    dissimilar_score = np.float32(thresholds.dissimilar_score)
    slope = np.float32(1 / (thresholds.similar_score - thresholds.dissimilar_score))
    for language in language_indices:
        attested_weights[language] = weights[language]
    for word in range(word_count):
        best_score, previous_language = zero, -1
        for other_word in range(word_count):
            language = language_indices[other_word]
            best_score = best_score if language == previous_language else zero
            best_score = max(best_score, scores[word, other_word])
            best_scores[np.uint64(language)], previous_language = best_score, language
        similar = attested = max_score = zero
        word_neighbors, word_prefixes = neighbors[language_indices[word]], prefixes[word]
        for rank in range(len(weights)):
            word_prefixes[rank, SIMILAR] = similar
            word_prefixes[rank, ATTESTED] = attested
            word_prefixes[rank, MAX_SCORE] = max_score
            if rank < len(word_neighbors):
                weight, score = (
                    attested_weights[word_neighbors[rank]],
                    best_scores[word_neighbors[rank]],
                )
                similar += weight * min(max((score - dissimilar_score) * slope, zero), one)
                attested += weight
                max_score = max(max_score, score)

    count = 0
    for word in range(word_count):
        recipient, source = language_indices[word], NO_WORD
        for other_word in range(word_count):
            # `source` is the best match so far among the words of the language `donor`.
            if scores[word, other_word] > thresholds.min_score and (
                source == NO_WORD or scores[word, other_word] > scores[word, source]
            ):
                source = other_word
            if source == NO_WORD:
                continue
            donor = language_indices[other_word]
            if other_word + 1 < word_count and language_indices[other_word + 1] == donor:
                continue
            match, source = source, NO_WORD
            if recipient == donor:
                continue
            recipient_rank = closer_counts[recipient, donor]
            donor_rank = closer_counts[donor, recipient]
            similar_relatives = prefixes[word, recipient_rank, SIMILAR]
            attested_relatives = prefixes[word, recipient_rank, ATTESTED]
            similar_branch = prefixes[match, donor_rank, SIMILAR]
            attested_branch = prefixes[match, donor_rank, ATTESTED]
            # Each fraction has a pseudocount of half a language.
            relative_fraction = (similar_relatives + 0.25) / (attested_relatives + 0.5)
            branch_fraction = (similar_branch + 0.25) / (attested_branch + 0.5)
            if scores[word, match] > thresholds.clear_score:
                weight = FIXED_POINT_SCALE * min(relative_fraction, branch_fraction) ** 2
                inherited_sums[0, recipient, donor] += int(weight)
                inherited_sums[1, recipient, donor] += int(weight * scores[word, match])

            similar_others = prefixes[word, -1, SIMILAR] - similar_relatives - similar_branch
            attested_others = prefixes[word, -1, ATTESTED] - attested_relatives - attested_branch
            other_fraction = (max(similar_others - weights[donor], 0) + 0.1) / (
                max(attested_others - weights[donor], 0) + 0.5
            )
            if (
                attested_relatives > 0
                and relative_fraction < thresholds.max_relative_fraction
                and other_fraction < thresholds.max_other_fraction
            ):
                pairs[0, count] = word
                pairs[1, count] = match
                values[0, count] = scores[word, match]
                values[1, count] = similar_relatives
                values[2, count] = relative_fraction
                values[3, count] = prefixes[word, recipient_rank, MAX_SCORE]
                values[4, count] = attested_branch
                values[5, count] = other_fraction
                count += 1
    return count
