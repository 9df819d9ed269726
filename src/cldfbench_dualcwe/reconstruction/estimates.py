"""From posterior probabilities to proto-forms."""

from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.sparse import csr_array, vstack

from ..alignment.tokens import GAP
from ..config.sound_change import SoundChangeModelParameters
from ..util.arrays import find_group_maxima, sort_distinct, split_indices_by_group
from .derivations import Word
from .inventory import ABSENT, BOUNDARY_NAME, FIRST_SEGMENT, GAP_NAME, Mask
from .lattice import Floats
from .protoforms import normalize_rows
from .results import ProtoSegment, ProtoWord
from .sites import CognateSites, Indices, expand_ranges
from .supervision import LostSegments


@dataclass(frozen=True)
class ProtoEstimate:
    """The proto-segments of some sites."""

    sites: CognateSites
    set_nodes: Indices
    is_given: Mask  # by set
    probabilities: csr_array  # (site_count, state_count)

    def choose_states(self) -> Indices:
        """Choose a site's best segment if it more probably has a segment than none.

        Every set keeps at least one segment.
        """
        is_segment = self.sites.inventory.classes.segment
        segment_probabilities = csr_array(self.probabilities * is_segment)
        occupancy = segment_probabilities.sum(axis=1)
        is_kept = occupancy > 0.5
        is_kept[find_group_maxima(occupancy, self.sites.set_offsets)] = True
        gaps = self.probabilities[:, [GAP, ABSENT]].toarray()
        empty_states = np.where(gaps[:, 1] > gaps[:, 0], ABSENT, GAP)
        return np.where(is_kept, _find_row_maxima(segment_probabilities), empty_states)

    def gather_probabilities(self, sites: Indices, states: list[int]) -> Floats:
        """Return a matrix of `sites` by `states`. An absent morpheme counts as a gap."""
        matrix = self.probabilities
        counts = matrix.indptr[sites + 1] - matrix.indptr[sites]
        indices = expand_ranges(matrix.indptr[sites], counts)
        rows, columns = np.repeat(np.arange(len(sites)), counts), matrix.indices[indices]
        columns[columns == ABSENT] = GAP
        values = matrix.data[indices]
        return np.transpose([np.bincount(rows, values * (columns == state)) for state in states])

    def insert_lost_segments(self, lost_segments: list[LostSegments]) -> ProtoEstimate:
        """Add a site, with gaps in all words, for each segment that no descendant has."""
        if not lost_segments:
            return self
        added = [(lost, state) for lost in lost_segments for state in lost.states]
        site_count, rows = len(self.sites), np.arange(len(added))
        neighbors = np.append(np.arange(site_count), [lost.site for lost, _ in added])
        sides = np.append(np.zeros(site_count), [-1 if lost.is_before else 1 for lost, _ in added])
        order = np.lexsort((sides, neighbors))
        present = np.array([lost.probability for lost, _ in added])
        columns = [state for _, state in added] + [GAP] * len(added)
        block = csr_array(
            (np.append(present, 1 - present), (np.tile(rows, 2), columns)),
            (len(added), len(self.sites.inventory)),
        )
        return replace(
            self,
            sites=self.sites.repeat_sites(neighbors[order], is_empty=order >= site_count),
            probabilities=vstack([self.probabilities, block], format="csr")[order],
        )

    def transfer_probability(
        self, sites: Indices, old_states: Indices, new_states: Indices, *, fraction: float
    ) -> ProtoEstimate:
        """At each of `sites`, move this `fraction` of the old state's probability to the new."""
        moved = fraction * self.probabilities[sites, old_states]
        coordinates = np.tile(sites, 2), np.append(old_states, new_states)
        transfer = csr_array((np.append(-moved, moved), coordinates), self.probabilities.shape)
        return replace(self, probabilities=self.probabilities + transfer)

    def select_clade(self, nodes: Indices, tip_count: int) -> ProtoEstimate:
        """Keep the subtree with these sorted `nodes`, of which the first are its tips."""
        sites = self.sites.select_tips(nodes[:tip_count])
        is_set = np.isin(self.sites.set_labels, sites.set_labels)
        is_site = is_set[self.sites.site_sets]
        return ProtoEstimate(
            sites,
            np.searchsorted(nodes, self.set_nodes[is_set]),
            self.is_given[is_set],
            self.probabilities[is_site],
        )

    def spell_words(self, states: Indices) -> list[Word]:
        """Return each set's proto-form, with its morpheme boundaries."""
        sites = self.sites
        morphemes = np.cumsum(sites.follows_boundary).tolist()
        words: list[list[tuple[str, int]]] = [[] for _ in sites.set_labels]
        for site in np.flatnonzero(states >= FIRST_SEGMENT).tolist():
            word = words[sites.site_sets[site]]
            if word and morphemes[word[-1][1]] != morphemes[site]:
                word.append((BOUNDARY_NAME, site))
            word.append((sites.inventory.names[states[site]], site))
        return list(map(tuple, words))

    def build_protoforms(
        self, states: Indices, parameters: SoundChangeModelParameters
    ) -> list[ProtoWord]:
        """Describe each set's proto-form, with calibrated probabilities and runners-up."""
        sites, names = self.sites, self.sites.inventory.names
        merged = self.probabilities.tocoo()
        merged.col[merged.col == ABSENT] = GAP
        probabilities = normalize_rows(merged.tocsr() ** parameters.posterior_exponent)
        rows, states = np.arange(len(sites)), np.where(states == ABSENT, GAP, states)
        chosen = probabilities[rows, states]
        others = probabilities - csr_array((chosen, (rows, states)), probabilities.shape)
        runners_up = _find_row_maxima(others)
        is_close = others[rows, runners_up] >= parameters.min_runner_up_ratio * chosen
        is_inferred = ~self.is_given[sites.site_sets]
        chosen *= 1 - parameters.unseen_state_probability * is_inferred * (states != GAP)

        protoforms = []
        word_groups = split_indices_by_group(sites.word_sets)
        for set_index, word in enumerate(self.spell_words(states)):
            boundaries = {site for name, site in word if name == BOUNDARY_NAME}
            own_sites, segments = range(*sites.set_offsets[set_index : set_index + 2]), []
            for site in own_sites:
                if site in boundaries:
                    segments.append(ProtoSegment(BOUNDARY_NAME, 1.0, ""))
                name, runner_up = (
                    names[states[site]],
                    names[runners_up[site]] * bool(is_close[site]),
                )
                if name != GAP_NAME or runner_up:
                    segments.append(ProtoSegment(name, round(float(chosen[site]), 3), runner_up))
            protoforms.append(
                ProtoWord(
                    label=int(sites.set_labels[set_index]),
                    node=int(self.set_nodes[set_index]),
                    form_indices=tuple(sites.word_forms[word_groups[set_index]].tolist()),
                    segments=tuple(segments),
                    alignment=self._align_word(word, set_index),
                    probability=round(float(chosen[own_sites].prod()), 4),
                    is_given=bool(self.is_given[set_index]),
                )
            )
        return protoforms

    def _align_word(self, word: Word, set_index: int) -> str:
        """Put each segment in its column. One without a column takes the next free one."""
        cells, column = [GAP_NAME] * self.sites.set_widths[set_index], -1
        for name, site in word:
            own_column = -1 if name == BOUNDARY_NAME else self.sites.site_columns[site]
            column = max(column + 1, own_column)
            cells[column : column + 1] = [name]
        return " ".join(cells)


def _find_row_maxima(matrix: csr_array) -> Indices:
    """Compute `argmax(axis=1)` of a non-negative matrix, which SciPy does in a Python loop."""
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    columns, has_values = np.zeros(matrix.shape[0], np.intp), np.diff(matrix.indptr) > 0
    columns[has_values] = matrix.indices[
        find_group_maxima(matrix.data, sort_distinct(matrix.indptr))
    ]
    return columns
