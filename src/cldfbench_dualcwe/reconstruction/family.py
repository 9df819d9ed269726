"""Proto-forms, sound laws and derivations for one family, all from one model of sound change."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..alignment.tokens import Tokens
from ..config.sound_change import RECONSTRUCTION_PARAMETERS, ReconstructionParameters
from ..phylo.tree import Tree
from .allophones import find_allophones
from .backbone import add_stem, extract_clade, mark_branches_with_relatives, normalize_lengths
from .conditions import ConditionSearch
from .derivations import LawApplier, derive_words
from .direction import DirectionEvidence, compute_direction_probability, weigh_direction
from .estimates import ProtoEstimate
from .examples import ExampleSelector
from .histories import Transitions, infer_transitions
from .laws import LawSearch, RegularChange
from .naturalness import NaturalnessPrior
from .ordering import find_relative_order
from .protoforms import infer_proto_segments
from .results import FamilyReconstruction, SoundLaw
from .site_extraction import extract_sites
from .sites import Indices
from .supervision import learn_from_given_forms
from .witnesses import Witnesses


@dataclass(frozen=True)
class FamilyData:
    """The aligned words of a family. Every cognate set has a word of some tip."""

    aligned: Tokens
    labels: Indices  # by word: its cognate set
    tips: Indices  # by word: its tip of `tree`, or -1 for a given proto-form
    form_indices: Indices  # by word
    tree: Tree
    language_indices: Indices  # by tip
    # By tip: languages with one label are related above chance. A branch has laws only if it has
    # such a relative outside.
    cluster_labels: Indices
    clade_node: int  # the node to reconstruct; languages outside it serve as an outgroup
    has_ancestor: bool = False  # whether the given forms are those of one ancestor of all tips


@dataclass(frozen=True)
class FamilyHistory:
    """The fitted history of the languages below `FamilyData.clade_node`."""

    tree: Tree
    language_indices: Indices
    estimate: ProtoEstimate
    proto_states: Indices
    transitions: Transitions
    changes: list[RegularChange]
    prior: NaturalnessPrior

    def weigh_directions(self) -> list[DirectionEvidence]:
        witnesses = Witnesses(self.estimate.sites, self.tree)
        return [
            weigh_direction(change, self.transitions, self.estimate, witnesses, self.prior)
            for change in self.changes
        ]


def reconstruct_family(
    data: FamilyData,
    parameters: ReconstructionParameters = RECONSTRUCTION_PARAMETERS,
    *,
    include_forms: bool = True,
) -> FamilyReconstruction:
    """Infer the sound laws and, with `include_forms`, describe proto-forms and irregular words."""
    history = infer_history(data, parameters)
    estimate, states = history.estimate, history.proto_states
    inventory = estimate.sites.inventory
    family = FamilyReconstruction(
        parents=tuple(history.tree.parents.tolist()),
        language_indices=tuple(history.language_indices.tolist()),
        protoforms=(),
        laws=tuple(describe_laws(history, parameters)),
        irregular_words=(),
        has_ancestor=data.has_ancestor,
        vowels=tuple(compress(inventory.names, inventory.classes.vowel)),
        tones=tuple(compress(inventory.names, inventory.classes.tone)),
    )
    if not include_forms:
        return family
    set_stages, irregular_words = derive_words(
        estimate.sites,
        LawApplier(family),
        estimate.spell_words(states),
        set_nodes=estimate.set_nodes,
        proto_states=states,
    )
    protoforms = [
        replace(word, stages=stages)
        for word, stages in zip(estimate.build_protoforms(states, parameters.model), set_stages)
    ]
    return replace(family, protoforms=tuple(protoforms), irregular_words=tuple(irregular_words))


def infer_history(
    data: FamilyData, parameters: ReconstructionParameters = RECONSTRUCTION_PARAMETERS
) -> FamilyHistory:
    """Estimate the proto-forms on the backbone, and then the changes on the full tree."""
    sites, given = extract_sites(
        data.aligned, labels=data.labels, tips=data.tips, form_indices=data.form_indices
    )
    tree = normalize_lengths(data.tree)
    prior = NaturalnessPrior(
        sites.inventory, sites.compute_segment_frequencies(), parameters.model.naturalness
    )
    posterior = infer_proto_segments(
        sites,
        tree,
        prior,
        given_states=given.states,
        clade_node=data.clade_node,
        is_ancestor=data.has_ancestor,
        parameters=parameters.model,
    )
    estimate = ProtoEstimate(
        sites,
        posterior.set_nodes,
        given.states[sites.set_offsets[:-1]] >= 0,
        posterior.probabilities,
    )
    if estimate.is_given.any():
        learned = learn_from_given_forms(
            sites, estimate.probabilities, given, parameters.supervision
        )
        estimate = replace(estimate, probabilities=learned.probabilities)
        estimate = estimate.insert_lost_segments(learned.lost_segments)
    tips = np.arange(tree.tip_count)
    if data.clade_node != tree.root:
        tree, source_nodes = extract_clade(tree, data.clade_node)
        estimate = estimate.select_clade(source_nodes, tree.tip_count)
        tips = source_nodes[: tree.tip_count]
    if data.has_ancestor:
        tree = add_stem(tree)
        estimate = replace(estimate, set_nodes=np.full_like(estimate.set_nodes, tree.root))
    has_laws = mark_branches_with_relatives(tree, data.cluster_labels[tips])
    language_indices = data.language_indices[tips]
    search = ConditionSearch(sites.inventory, parameters.laws)

    def create_law_search(proto_states: Indices) -> LawSearch:
        transitions = infer_transitions(
            estimate.sites,
            tree,
            prior,
            set_nodes=estimate.set_nodes,
            proto_states=proto_states,
            parameters=parameters.model,
        )
        return LawSearch(transitions, estimate.sites, tree, conditions=search, has_laws=has_laws)

    states = estimate.choose_states()
    laws = create_law_search(states)
    phonemes = states if data.has_ancestor else find_allophones(laws, states, prior)
    is_revised = (phonemes != states) & ~estimate.is_given[estimate.sites.site_sets]
    if is_revised.any():
        estimate = estimate.transfer_probability(
            np.flatnonzero(is_revised),
            states[is_revised],
            phonemes[is_revised],
            fraction=parameters.laws.split_probability,
        )
        states = estimate.choose_states()
        del laws  # lowers the peak memory
        laws = create_law_search(states)
    return FamilyHistory(
        tree, language_indices, estimate, states, laws.transitions, laws.find_all_changes(), prior
    )


def describe_laws(history: FamilyHistory, parameters: ReconstructionParameters) -> list[SoundLaw]:
    """Name the segments and cognate sets of each regular change, and add direction and order."""
    sites, transitions, changes = history.estimate.sites, history.transitions, history.changes
    names, labels = sites.inventory.names, sites.set_labels[sites.site_sets[transitions.sites]]
    later_laws = find_relative_order(changes, transitions, names, parameters.laws.min_set_count)
    examples = ExampleSelector(sites, history.tree, history.proto_states)
    laws, seen_sources = [], set()
    for change, evidence, later in zip(changes, history.weigh_directions(), later_laws):
        groups = sites.inventory.notation_groups
        is_notational = bool(groups[change.source] == groups[change.target])
        probability = compute_direction_probability(
            evidence, is_notational=is_notational, parameters=parameters.direction
        )
        laws.append(
            SoundLaw(
                node=change.node,
                source=names[change.source],
                target=names[change.target],
                condition=change.condition,
                supporting_labels=tuple(np.unique(labels[change.supporting_rows]).tolist()),
                exception_labels=tuple(np.unique(labels[change.exception_rows]).tolist()),
                direction_probability=round(probability, 3),
                is_directed=probability >= parameters.direction.min_arrow_probability,
                is_notational=is_notational,
                is_elsewhere=(change.node, change.source) in seen_sources,
                later_laws=later,
                examples=examples.select_examples(change, transitions),
            )
        )
        seen_sources.add((change.node, change.source))
    return laws
