"""Aligned cognate sets as sites, each with the state of every word of its set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from ..alignment.tokens import GAP
from .inventory import ABSENT, Mask, SegmentInventory
from .naturalness import Neighbor

type Indices = NDArray[np.intp]

# For two spellings of one sound, as fractions of the rarer one:
MAX_OVERLAP = 0.3  # its occurrences that are matched by the other in the same language
MIN_CORRESPONDENCE = 0.4  # its sites that also have the other


def expand_ranges(starts: Indices, lengths: Indices) -> Indices:
    """Concatenate `range(start, start + length)` for each start and length."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def find_adjacent_indices(is_eligible: Mask, groups: Indices, *, step: int) -> Indices:
    """Find the nearest eligible index before (`step` -1) or after (1) each one in its group.

    `groups` is sorted. The result is -1 where there is none.
    """
    eligible = np.append(np.flatnonzero(is_eligible), -1)
    ranks = np.cumsum(is_eligible)
    adjacent = eligible[ranks if step > 0 else ranks - is_eligible - 1]
    return np.where(groups[adjacent] == groups, adjacent, -1)


@dataclass(frozen=True)
class Reflexes:
    """The state of each word at each site of its set, ordered by site and word."""

    sites: Indices
    words: Indices
    states: Indices


@dataclass(frozen=True)
class CognateSites:
    """The alignment columns of a family. Sites and words are both ordered by cognate set."""

    inventory: SegmentInventory
    set_labels: Indices
    set_widths: Indices  # of the input alignments
    word_sets: Indices
    word_forms: Indices
    word_tips: Indices
    site_sets: Indices
    site_columns: Indices  # in the input; -1 for a segment that no descendant has
    follows_boundary: Mask  # by site
    reflexes: Reflexes

    def __len__(self) -> int:
        return len(self.site_sets)

    @cached_property
    def set_offsets(self) -> Indices:
        """The first site of each set, and then the number of sites."""
        return np.searchsorted(self.site_sets, np.arange(len(self.set_labels) + 1))

    @cached_property
    def observations(self) -> Reflexes:
        """The reflexes that the model sees: of synonyms in one set, only the first."""
        is_first = (np.diff(self.word_sets, prepend=-1) != 0) | (
            np.diff(self.word_tips, prepend=-1) != 0
        )
        is_kept = is_first[self.reflexes.words]
        return Reflexes(*(column[is_kept] for column in vars(self.reflexes).values()))

    @cached_property
    def state_fractions(self) -> csr_array:
        """The fraction of languages with each state, of shape (site_count, state_count)."""
        sites, states = self.observations.sites, self.observations.states
        weights = 1 / np.bincount(sites)[sites]
        return csr_array((weights, (sites, states)), (len(self), len(self.inventory)))

    @cached_property
    def canonical_states(self) -> Indices:
        """By state: itself, or the more frequent spelling of the same sound, such as t for t̪.

        Two similar segments are one sound if they correspond, and few of the languages that use the
        rarer one also use the other. Internal nodes have canonical states only.
        """
        observations, groups = self.observations, self.inventory.notation_groups
        counts = np.zeros((len(groups), self.word_tips.max() + 1))
        np.add.at(counts, (observations.states, self.word_tips[observations.words]), 1)
        is_attested = (self.state_fractions > 0).astype(float)
        shared = (is_attested.T @ is_attested).toarray()
        canonical = np.arange(len(groups))
        group_members: dict[int, list[int]] = {}
        for state in np.argsort(-counts.sum(axis=1), kind="stable").tolist():
            members, total = group_members.setdefault(groups[state], []), counts[state].sum()
            for other in members:
                overlap = np.minimum(counts[state], counts[other]).sum()
                is_corresponding = shared[state, other] > MIN_CORRESPONDENCE * shared[state, state]
                if is_corresponding and overlap < MAX_OVERLAP * total:
                    canonical[state] = other
                    counts[other] += counts[state]
                    break
            else:
                members.append(state)
        return canonical

    @cached_property
    def canonical_fractions(self) -> csr_array:
        """`state_fractions`, summed over the spellings of each sound."""
        fractions = self.state_fractions.tocoo()
        columns = self.canonical_states[fractions.col]
        return csr_array((fractions.data, (fractions.row, columns)), fractions.shape)

    def compute_segment_frequencies(self) -> NDArray[np.float64]:
        weights = self.state_fractions.sum(axis=0) * self.inventory.classes.segment
        weights = np.maximum(weights, np.bincount(self.canonical_states, weights, len(weights)))
        return (weights + 1e-3) / weights.sum()

    @cached_property
    def environments(self) -> Indices:
        """Each site's environment, from the adjacent sites at which most words have a segment."""
        classes, fractions = self.inventory.classes, self.state_fractions
        occupancy = fractions @ (classes.vowel | classes.consonant)
        is_vowel = fractions @ classes.vowel > occupancy / 2
        is_front = fractions @ classes.palatalizing > occupancy / 2
        left = np.where(is_vowel, Neighbor.VOWEL, Neighbor.CONSONANT)
        right = np.where(is_front, Neighbor.FRONT_VOWEL, left)
        before, after = (
            find_adjacent_indices(occupancy > 0.499, self.site_sets, step=step) for step in (-1, 1)
        )
        left, right = np.append(left, Neighbor.EDGE), np.append(right, Neighbor.EDGE)
        return left[before] * len(Neighbor) + right[after]

    def repeat_sites(self, sites: Indices, *, is_empty: Mask) -> CognateSites:
        """Keep `sites`, which are sorted and may repeat. Those marked `is_empty` get gaps only."""
        counts = np.bincount(self.reflexes.sites, minlength=len(self))
        rows = expand_ranges((np.cumsum(counts) - counts)[sites], counts[sites])
        new_sites = np.repeat(np.arange(len(sites)), counts[sites])
        states = self.reflexes.states[rows]
        states[is_empty[new_sites] & (states != ABSENT)] = GAP
        return replace(
            self,
            site_sets=self.site_sets[sites],
            site_columns=np.where(is_empty, -1, self.site_columns[sites]),
            follows_boundary=self.follows_boundary[sites] & (np.diff(sites, prepend=-1) != 0),
            reflexes=Reflexes(new_sites, self.reflexes.words[rows], states),
        )

    def select_tips(self, tips: Indices) -> CognateSites:
        """Keep the words of the sorted `tips`, which are renumbered, and the sets with any."""
        is_word = np.isin(self.word_tips, tips)
        is_set = np.bincount(self.word_sets, is_word) > 0
        is_site, is_reflex = is_set[self.site_sets], is_word[self.reflexes.words]
        new_sets, new_sites, new_words = (np.cumsum(m) - 1 for m in (is_set, is_site, is_word))
        return CognateSites(
            inventory=self.inventory,
            set_labels=self.set_labels[is_set],
            set_widths=self.set_widths[is_set],
            word_sets=new_sets[self.word_sets[is_word]],
            word_forms=self.word_forms[is_word],
            word_tips=np.searchsorted(tips, self.word_tips[is_word]),
            site_sets=new_sets[self.site_sets[is_site]],
            site_columns=self.site_columns[is_site],
            follows_boundary=self.follows_boundary[is_site],
            reflexes=Reflexes(
                new_sites[self.reflexes.sites[is_reflex]],
                new_words[self.reflexes.words[is_reflex]],
                self.reflexes.states[is_reflex],
            ),
        )
