"""The proto-segment of each site."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array

from ..config.sound_change import SoundChangeModelParameters
from ..phylo.tree import Tree
from .backbone import build_backbone, find_top_nodes
from .lattice import Lattice
from .model import KnownStates, SoundChangeModel
from .naturalness import NaturalnessPrior
from .sites import CognateSites, Indices


@dataclass(frozen=True)
class ProtoPosterior:
    """Posterior probabilities of shape (site_count, state_count), and the node they are for."""

    set_nodes: Indices  # in the full tree
    probabilities: csr_array  # a site's own given state does not enter them


def infer_proto_segments(
    sites: CognateSites,
    tree: Tree,
    prior: NaturalnessPrior,
    *,
    given_states: Indices,
    clade_node: int,
    is_ancestor: bool,
    parameters: SoundChangeModelParameters,
) -> ProtoPosterior:
    """Reconstruct each set at the common ancestor of its languages, or at `clade_node` if lower.

    With `is_ancestor`, every set is reconstructed at the root. `given_states` is -1 where the
    proto-segment is unknown. A set without a word in the clade informs the model, and its result
    has no meaning.
    """
    backbone = build_backbone(
        tree, min_length=parameters.min_backbone_branch_length, kept_nodes=[clade_node]
    )
    top_nodes = find_top_nodes(backbone.tree, sites)
    if is_ancestor:
        top_nodes[:] = backbone.tree.root
    clade = int(np.searchsorted(backbone.source_nodes, clade_node))
    is_member = np.isin(sites.word_tips, backbone.tree.compute_tip_ranges().get_tips(clade))
    has_member = np.bincount(sites.word_sets, is_member) > 0
    set_nodes = np.where(has_member, np.minimum(top_nodes, clade), top_nodes)

    site_indices, given_sites = np.arange(len(sites)), np.flatnonzero(given_states >= 0)
    shape = sites.state_fractions.shape
    candidates = keep_largest(
        sites.canonical_fractions, parameters.max_shared_candidates
    ) + csr_array((np.ones(len(given_sites)), (given_sites, given_states[given_sites])), shape)
    for is_final in (False, True):
        lattice = Lattice(backbone.tree, sites, top_nodes[sites.site_sets], candidates)
        entries = lattice.find_entries(set_nodes[sites.site_sets], site_indices)
        model = SoundChangeModel(lattice, sites, prior, parameters)
        fit = model.fit_transitions(
            KnownStates(entries[given_sites], given_states[given_sites]), parameters.iteration_count
        )
        if not is_final:
            posterior = lattice.gather_entries(fit.fitted.slots, entries)
            candidates += _propose_unattested_states(sites, posterior, parameters)
            del lattice, model, fit  # lowers the peak memory
    prior_slots, slots = fit.prior_slots, fit.fitted.slots
    if len(given_sites):
        prior_slots, slots = (
            lattice.compute_marginals(transitions, model.root_log_weights).slots
            for transitions in (model.list_prior_transitions(), fit.transitions)
        )
    mixture = slots + parameters.prior_weight * (prior_slots - slots)
    return ProtoPosterior(
        backbone.source_nodes[set_nodes], lattice.gather_entries(mixture, entries)
    )


def keep_largest(matrix: csr_array, count: int) -> csr_array:
    """Keep the `count` largest values of each row."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.data, rows))
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < count]
    return csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)


def encode_observations(sites: CognateSites) -> csr_array:
    """Return a binary matrix of sites by attested (language, state) pairs."""
    observations = sites.observations
    keys = sites.word_tips[observations.words] * len(sites.inventory) + observations.states
    columns = np.unique(keys, return_inverse=True)[1]
    return csr_array((np.ones(len(keys)), (observations.sites, columns)))


def normalize_rows(matrix: csr_array) -> csr_array:
    return csr_array(matrix * (1 / matrix.sum(axis=1).clip(1e-300))[:, None])


def _propose_unattested_states(
    sites: CognateSites, posterior: csr_array, parameters: SoundChangeModelParameters
) -> csr_array:
    """Find the proto-segments that a site's reflexes commonly continue in other words."""
    observations = encode_observations(sites)
    origins = keep_largest(normalize_rows(csr_array(observations.T @ posterior)), 3)
    support = csr_array(normalize_rows(observations) @ origins)
    return csr_array(support * (support >= parameters.min_unattested_support))
