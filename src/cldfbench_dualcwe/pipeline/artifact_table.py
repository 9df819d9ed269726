"""The artifact table: each result of a run, with its dependencies, codec and exporters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..config.recipe import Recipe
from ..corrections.history import EditHistory
from ..errors import UserError
from ..run import (
    COGNATE_TREE,
    DATED_TREE,
    LOAN_FREE_TREE,
    MAIN_TREE,
    UNCONSTRAINED_TREE,
    Provenance,
    Run,
)
from ..storage import codecs
from ..storage.history_codec import HISTORY_CODEC
from ..storage.reconstruction_codec import RECONSTRUCTION_CODEC
from ..wordlist.annotations import Annotations, are_annotations_equal
lazy from .dating import recompute_dates
lazy from .evaluation import merge_evaluations, rescore_cognates
lazy from .evidence import compute_branch_evidence, compute_sound_laws
lazy from .loans import get_loan_flags, get_loan_mask, remove_denied_loans
lazy from .reconstruction import refresh_reconstruction
lazy from .trees import find_main_tree_conflicts, reroot_main_tree, reroot_seed_trees, reroot_tree

DELETE = None  # as `Dependency.recompute`: the stale artifact is deleted


class Dependency(NamedTuple):
    """What happens to an artifact when the artifact `name` changes."""

    name: str
    recompute: Callable[[Run], Any] | None
    # Given the run before and after the change; by default every change is relevant.
    is_relevant: Callable[[Run, Run], bool] = lambda before, after: True


class Proposal(NamedTuple):
    """A value that a command computed from `base`, while the directory now holds `current`."""

    value: Any
    base: Run
    current: Run


@dataclass(frozen=True, kw_only=True)
class Artifact:
    """A result that is stored in the field `name` of `Run`. A value of None means absent."""

    name: str
    codec: codecs.Codec | None  # None if it is stored as a part of another artifact
    exporters: tuple[str, ...] = ()  # keys of `pipeline.exports.EXPORTERS` that read it
    dependencies: tuple[Dependency, ...] = ()
    # Artifacts that its `recompute` also yields; that then returns all values by artifact name.
    by_products: tuple[str, ...] = ()
    merge: Callable[[Proposal], Any] = lambda proposal: proposal.value

    def get_value(self, run: Run) -> Any:
        return getattr(run, self.name)

    def set_value(self, run: Run, value: Any) -> Run:
        return replace(run, **{self.name: value})


class TreeArtifact(Artifact):
    """A tree, stored in `Run.trees` under the ID `name`."""

    def get_value(self, run: Run) -> Any:
        return run.trees.get(self.name)

    def set_value(self, run: Run, value: Any) -> Run:
        trees = {**run.trees, self.name: value}
        order = build_artifact_table(run.recipe, run.provenance)
        return replace(run, trees={name: trees[name] for name in order if trees.get(name)})


class OutgroupArtifact(Artifact):
    """The user's outgroup, stored in `Run.root`."""

    def get_value(self, run: Run) -> Any:
        return run.root.outgroup

    def set_value(self, run: Run, value: Any) -> Run:
        return replace(run, root=replace(run.root, outgroup=value))


class UnsegmentedTaxaArtifact(Artifact):
    """Whether the language table lists unsegmented languages. It follows from the cognates."""

    def get_value(self, run: Run) -> Any:
        return len(run.taxa.languages) > len(run.wordlist.languages) or None

    def set_value(self, run: Run, value: Any) -> Run:
        return run


def build_artifact_table(recipe: Recipe, provenance: Provenance) -> Mapping[str, Artifact]:
    """Declare the artifacts of a run, in topological order of their dependencies.

    The lambdas defer each algorithm's import until an artifact is recomputed.
    """
    artifacts = [
        # The results of training, which never change.
        Artifact(
            name="wordlist",
            codec=codecs.WORDLIST_CODEC,
            exporters=("wordlist", "lingpy_wordlist"),
        ),
        Artifact(name="segment_features", codec=codecs.SEGMENT_FEATURES_CODEC),
        Artifact(name="method", codec=codecs.create_method_codec(recipe)),
        Artifact(name="morpheme_vectors", codec=codecs.MORPHEME_VECTORS_CODEC),
        Artifact(
            name="distance_result",
            codec=codecs.create_distance_codec(recipe),
            exporters=("wordlist", "distances"),
        ),
        Artifact(
            name="seed_statistics",
            codec=codecs.SEED_STATISTICS_CODEC,
            exporters=("wordlist", "distances"),
        ),
        Artifact(name="changes", codec=codecs.CHANGES_CODEC, exporters=("wordlist",)),
        Artifact(name="frequent_splits", codec=codecs.SPLITS_CODEC, exporters=("trees",)),
        Artifact(name="root_splits", codec=codecs.SPLITS_CODEC),
        # The user's decisions.
        OutgroupArtifact(name="outgroup", codec=None, merge=_merge_outgroup),
        Artifact(name="constraint", codec=codecs.CONSTRAINT_CODEC, exporters=("trees",)),
        Artifact(
            name="annotations",
            codec=codecs.ANNOTATIONS_CODEC,
            exporters=("lingpy_wordlist",),
            merge=_merge_annotations,
        ),
        Artifact(
            name="edit_history",
            codec=HISTORY_CODEC,
            exporters=("lingpy_wordlist",),
            merge=_merge_edit_history,
        ),
        Artifact(
            name="input_columns", codec=codecs.ANNOTATIONS_CODEC, exporters=("lingpy_wordlist",)
        ),
        # The main tree and what follows from its root.
        _declare_tree(
            MAIN_TREE,
            Dependency("outgroup", lambda run: reroot_main_tree(run)),
            Dependency("constraint", lambda run: reroot_main_tree(run)),
            by_products=("root", "ultrametric", "mad", UNCONSTRAINED_TREE),
        ),
        Artifact(name="root", codec=codecs.ROOT_CODEC, exporters=("trees", "description")),
        _declare_tree("ultrametric"),
        _declare_tree("mad"),
        _declare_tree("upgma"),
        _declare_tree(UNCONSTRAINED_TREE),
        Artifact(
            name="conflicting_split_indices",
            codec=codecs.INDICES_CODEC,
            exporters=("trees",),
            dependencies=(Dependency(MAIN_TREE, lambda run: find_main_tree_conflicts(run)),),
        ),
        _declare_tree(
            "consensus",
            Dependency("outgroup", lambda run: reroot_seed_trees(run)),
            by_products=tuple(provenance.seed_tree_ids),
        ),
        *map(_declare_tree, provenance.seed_tree_ids),
        # The results of later commands. Cognates change only together with the annotations.
        Artifact(
            name="cognates",
            codec=codecs.COGNATES_CODEC,
            exporters=("cognates", "beast", "lingpy_wordlist", "trees"),
        ),
        UnsegmentedTaxaArtifact(
            name="unsegmented_taxa", codec=codecs.FLAG_CODEC, exporters=("wordlist",)
        ),
        _declare_rerooted_tree(COGNATE_TREE),
        Artifact(
            name="loans",
            codec=codecs.LOANS_CODEC,
            exporters=("loans", "lingpy_wordlist"),
            dependencies=(Dependency("annotations", lambda run: remove_denied_loans(run)),),
        ),
        _declare_rerooted_tree(
            LOAN_FREE_TREE,
            Dependency("loans", DELETE),
            Dependency("annotations", DELETE, is_relevant=_have_loan_flags_changed),
        ),
        Artifact(
            name="reconstruction",
            codec=RECONSTRUCTION_CODEC,
            exporters=("reconstruction", "lingpy_wordlist"),
            dependencies=tuple(
                Dependency(name, lambda run: refresh_reconstruction(run))
                for name in (MAIN_TREE, "annotations", "cognates", "loans")
            ),
        ),
        # An intermediate result of the evidence, which depends on all that this does.
        Artifact(
            name="sound_laws",
            codec=RECONSTRUCTION_CODEC,
            dependencies=(
                *(
                    Dependency(name, lambda run: compute_sound_laws(run))
                    for name in (MAIN_TREE, "annotations", "cognates", "reconstruction")
                ),
                Dependency("loans", lambda run: compute_sound_laws(run), _has_loan_mask_changed),
            ),
        ),
        Artifact(
            name="branch_evidence",
            codec=codecs.EVIDENCE_CODEC,
            exporters=("evidence",),
            dependencies=tuple(
                Dependency(name, lambda run: compute_branch_evidence(run))
                for name in (MAIN_TREE, "annotations", "cognates", "loans", "reconstruction")
            ),
        ),
        Artifact(
            name="calibrations",
            codec=codecs.CALIBRATIONS_CODEC,
            exporters=("ages", "beast", "trees"),
        ),
        Artifact(
            name="dates",
            codec=codecs.DATES_CODEC,
            exporters=("ages", "beast", "trees"),
            dependencies=tuple(
                Dependency(name, lambda run: recompute_dates(run))
                for name in (MAIN_TREE, "calibrations")
            ),
            by_products=(DATED_TREE,),
        ),
        TreeArtifact(
            name=DATED_TREE, codec=codecs.TREE_CODEC, exporters=("ages", "beast", "trees")
        ),
        Artifact(
            name="evaluation",
            codec=codecs.EVALUATION_CODEC,
            exporters=("scores",),
            dependencies=(Dependency("cognates", lambda run: rescore_cognates(run)),),
            merge=lambda proposal: merge_evaluations(proposal.current.evaluation, proposal.value),
        ),
    ]
    return {artifact.name: artifact for artifact in artifacts}


def _declare_tree(
    tree_id: str, *dependencies: Dependency, by_products: tuple[str, ...] = ()
) -> TreeArtifact:
    return TreeArtifact(
        name=tree_id,
        codec=codecs.TREE_CODEC,
        exporters=("trees", "evidence") if tree_id == MAIN_TREE else ("trees",),
        dependencies=dependencies,
        by_products=by_products,
    )


def _declare_rerooted_tree(tree_id: str, *dependencies: Dependency) -> TreeArtifact:
    """Declare a separately inferred tree, which follows the outgroup."""
    rerooting = Dependency("outgroup", lambda run: reroot_tree(run, tree_id))
    return _declare_tree(tree_id, *dependencies, rerooting)


def _merge_outgroup(proposal: Proposal) -> list[str]:
    """Keep the current outgroup if it is equal, unless format 1 rooted without one or MAD."""
    root = proposal.current.root
    is_equal = set(proposal.value) == set(root.outgroup)
    is_applied = bool(root.outgroup) or root.rooting in ("most_probable", "mad")
    return root.outgroup if is_equal and is_applied else list(proposal.value)


def _merge_annotations(proposal: Proposal) -> Annotations | None:
    if not are_annotations_equal(proposal.base.annotations, proposal.current.annotations):
        raise UserError(
            f"Another command changed the judgements in {proposal.base.path}. Try again."
        )
    return proposal.value


def _merge_edit_history(proposal: Proposal) -> EditHistory | None:
    is_unchanged = proposal.value is proposal.base.edit_history
    return proposal.current.edit_history if is_unchanged else proposal.value


def _have_loan_flags_changed(before: Run, after: Run) -> bool:
    if LOAN_FREE_TREE not in after.trees:  # avoids parsing the flags
        return False
    return not np.array_equal(get_loan_flags(before), get_loan_flags(after))


def _has_loan_mask_changed(before: Run, after: Run) -> bool:
    masks = [get_loan_mask(run, input_flags="none") for run in (before, after)]
    return not np.array_equal(masks[0], masks[1])
