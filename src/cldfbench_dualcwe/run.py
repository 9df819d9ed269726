"""`Run`: a read-only view of a run's wordlist, provenance and artifacts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import newick
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from .cognacy.cognates import Cognates
from .config.recipe import InitialWeights, Recipe
from .contact.loans import Loans
from .corrections.history import EditHistory
from .distances.results import DistanceResult, SeedStatistics
from .distances.stability import Stability
from .errors import UserError
from .evaluation.scores import Evaluation
from .methods.base import Method
from .phylo.characters import BinaryCharacters
from .phylo.clock.dates import Dates
from .phylo.comparison import SplitDifference, find_split_differences
from .phylo.constraint_files import Constraint
from .phylo.newick import build_newick_node, format_newick
from .phylo.rooting import Rooting
from .phylo.search_record import TreeSearch
from .phylo.splits import Splits
from .phylo.tree import Tree
from .reconstruction.results import Reconstruction
from .subgrouping.evidence import BranchEvidence
from .util.arrays import split_indices_by_group
from .wordlist.annotations import Annotations
from .wordlist.calibrations import Calibration
from .wordlist.clts import load_transcription_system
from .wordlist.index import build_language_index
from .wordlist.model import Wordlist
from .wordlist.segments import FeatureVector
from .wordlist.transcription import Transcriber
from .wordlist.words import Lexicon

MAIN_TREE = "tree"
COGNATE_TREE = "cognate-tree"
LOAN_FREE_TREE = "loan-free-tree"
DATED_TREE = "dated"
UNCONSTRAINED_TREE = "unconstrained"
ROOTING_DESCRIPTIONS = {
    "most_probable": "on the most probable branch",
    "mad": "by minimal ancestor deviation",
    "outgroup": "on the outgroup",
    "near_outgroup": "on the outgroup, as nearly as it forms a clade",
    "constraint": "as the constraint requires",
    "midpoint": "at the midpoint",
    "weakest_link": "at the weakest link",
}
IMPOSED_ROOTINGS = ("outgroup", "near_outgroup", "constraint")  # set by the user, not inferred
DERIVED_TREE_FIELDS: dict[str, dict[str, Any]] = {
    "ultrametric": {"method": "penalised_likelihood", "length_unit": "relative_age"},
    "mad": {"rooting": "mad"},
    "upgma": {"method": "upgma", "rooting": None, "length_unit": "distance"},
    "consensus": {"method": "consensus"},
}

type TreeMethod = Literal[
    "distance", "likelihood", "penalised_likelihood", "upgma", "consensus", "relaxed_clock"
]
type LengthUnit = Literal["distance", "changes_per_character", "relative_age", "years"]


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The options and software versions that a run was trained with, apart from its recipe."""

    seed: int
    seed_count: int  # consecutive seeds, starting at `seed`
    replicate_count: int
    requested_replicate_count: int | None  # None derives the count from the number of languages
    transcription_systems: list[str]
    start: InitialWeights
    losses: list[float]  # one for each training step
    has_upgma: bool
    selection: dict[str, Any]
    versions: dict[str, str]  # by package name
    additions: list[str] = field(default_factory=list)  # each `add`: placed, rebuilt or retrained
    tree_search: TreeSearch | None = None  # set if the tree is by maximum likelihood
    is_tree_from_file: bool = False  # whether that search was run elsewhere
    is_from_older_format: bool = False  # whether the methods of format 1 or 2 made the results
    family_column: str | None = None  # languages with different values in it are unrelated

    @property
    def seed_tree_ids(self) -> list[str]:
        """The IDs of the per-seed trees; empty for a run with one seed."""
        if self.seed_count == 1:
            return []
        return [f"seed-{seed}" for seed in range(self.seed, self.seed + self.seed_count)]

    def describe_transcription_systems(self) -> str:
        return " and ".join(self.transcription_systems)


@dataclass(frozen=True, kw_only=True)
class Root:
    """How the main tree is rooted, with the statistics of minimal ancestor deviation (MAD)."""

    outgroup: list[str] = field(default_factory=list)  # language IDs
    rooting: Rooting = "mad"
    mad_score: float | None = None  # None in format 1
    mad_ambiguity: float | None = None
    support: float | None = None  # the fraction of replicates in which MAD finds this root
    probability: float | None = None  # of the root's branch, if all languages are one family

    @property
    def confidence(self) -> float | None:
        """The root's probability or, without a root model, its support. Both are fractions."""
        return self.support if self.probability is None else self.probability

    def describe_rooting(self, rooting: Rooting | None = None) -> str:
        """Complete the phrase "rooted ..." for the main tree, or for another `rooting` of it."""
        rooting = rooting or self.rooting
        metrics = []
        if rooting == "mad" and self.mad_score is not None:
            metrics.append(f"score {self.mad_score:.3f}, ambiguity index {self.mad_ambiguity:.3f}")
        if rooting == self.rooting and self.probability is not None:
            percentage = "under 1%" if self.probability < 0.01 else f"{self.probability:.0%}"
            metrics.append(f"the tree gives this root a probability of {percentage}")
        elif rooting == self.rooting and self.support is not None:
            metrics.append(f"{self.support:.0%} of the replicates choose this root")
        return ROOTING_DESCRIPTIONS[rooting] + (f" ({'; '.join(metrics)})" if metrics else "")


@dataclass(frozen=True, kw_only=True)
class MorphemeVectors:
    """The vectors of the morphemes of compounds, which spare cognate detection the encoder."""

    vectors: NDArray[np.float16]
    input_digest: NDArray[np.uint8]  # of the forms and the encoder; stale if either has changed


@dataclass(frozen=True, kw_only=True)
class TreeRecord:
    """A tree with its tips, inference method, rooting and branch length unit."""

    tree: Tree
    language_indices: NDArray[np.intp]  # (tip_count,): each tip's index among the run's `taxa`
    method: TreeMethod
    rooting: Rooting | None  # None if the method itself determines the root
    length_unit: LengthUnit

    @classmethod
    def from_inference(
        cls,
        tree: Tree,
        *,
        rooting: Rooting,
        is_likelihood: bool,
        language_indices: NDArray[np.intp] | None = None,
    ) -> Self:
        """Describe a tree inferred by likelihood or from distances, by default of all languages."""
        if language_indices is None:
            language_indices = np.arange(tree.tip_count)
        return cls(
            tree=tree,
            language_indices=language_indices,
            method="likelihood" if is_likelihood else "distance",
            rooting=rooting,
            length_unit="changes_per_character" if is_likelihood else "distance",
        )

    def apply_derivation(self, tree_id: str) -> Self:
        """Set the fields in which the derived tree `tree_id` differs from the inferred tree."""
        return replace(self, **DERIVED_TREE_FIELDS.get(tree_id, {}))


@dataclass(frozen=True)
class Change:
    """A change made by `add`: a new language with one of its relatives, or a moved clade."""

    kind: str  # added, replaced, removed or moved
    languages: list[str]
    beside: list[str]  # the relative, or the clade's new sisters
    was_beside: list[str]  # the clade's previous sisters
    excess: float | None = None
    z: float | None = None
    is_above_chance: bool | None = None
    evidence: str = ""
    p: float | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    """A trained run, with the results that later commands have added to it."""

    path: Path
    wordlist: Wordlist
    recipe: Recipe
    provenance: Provenance
    method: Method
    segment_features: Mapping[str, FeatureVector]  # by grapheme, as read for training
    distance_result: DistanceResult
    root: Root
    morpheme_vectors: MorphemeVectors | None = None  # of a small run
    constraint: Constraint | None = None  # the clades that the user requires of the main tree
    trees: Mapping[str, TreeRecord] = field(default_factory=dict)  # by tree ID
    frequent_splits: Splits | None = None  # the splits that many replicates have
    root_splits: Splits | None = None  # the splits at the roots of the replicates
    # For each node of the main tree, its most frequent conflict in `frequent_splits`, or -1.
    conflicting_split_indices: NDArray[np.intp] | None = None
    seed_statistics: SeedStatistics | None = None
    changes: tuple[Change, ...] = ()
    cognates: Cognates | None = None
    annotations: Annotations | None = None
    edit_history: EditHistory | None = None
    input_columns: Annotations | None = None  # alignments and notes of the input's tables
    loans: Loans | None = None
    reconstruction: Reconstruction | None = None
    sound_laws: Reconstruction | None = None  # of a small run without a `reconstruction`
    branch_evidence: BranchEvidence | None = None  # for the main tree
    calibrations: tuple[Calibration, ...] | None = None
    dates: Dates | None = None  # None also if the calibrations do not fit the current tree
    evaluation: Evaluation | None = None
    fingerprint: str = ""  # identifies the training; updates leave it unchanged
    artifact_versions: Mapping[str, str] = field(default_factory=dict)  # as loaded or last saved
    notes: tuple[str, ...] = ()  # for the user, from the command that created the run; not stored
    is_read_only: bool = False  # if so, updates are made in memory only

    @property
    def language_ids(self) -> list[str]:
        return [language.id for language in self.wordlist.languages]

    @property
    def taxa(self) -> Wordlist:
        """The wordlist, with any languages that only the characters and the cognate tree have."""
        languages = self.cognates.list_taxa(self.wordlist) if self.cognates else None
        return replace(self.wordlist, languages=languages) if languages else self.wordlist

    @property
    def taxon_ids(self) -> list[str]:
        return [language.id for language in self.taxa.languages]

    @property
    def distances(self) -> NDArray[np.float32]:
        return self.distance_result.distances

    @property
    def tree(self) -> Tree:
        return self.trees[MAIN_TREE].tree

    @property
    def unconstrained_record(self) -> TreeRecord:
        """The main tree as it was inferred, before any constraint."""
        return self.trees.get(UNCONSTRAINED_TREE) or self.trees[MAIN_TREE]

    @property
    def stability(self) -> Stability:
        return self.distance_result.stability

    @property
    def groups(self) -> list[list[str]]:
        """The language IDs of each cluster of languages that are related."""
        language_ids = self.language_ids
        clusters = split_indices_by_group(self.distance_result.cluster_labels)
        return [[language_ids[index] for index in cluster] for cluster in clusters]

    @property
    def links(self) -> list[tuple[list[str], list[str]]]:
        """The pairs of `groups` that are similar by descent or by contact, strongest first."""
        groups = self.groups
        pairs = self.distance_result.links.cluster_pairs
        return [(groups[first], groups[second]) for first, second in pairs]

    def create_lexicon(self) -> Lexicon:
        """Pair the wordlist with the segment features that the run was trained on."""
        transcriber = Transcriber(load_transcription_system(None), self.segment_features)
        return Lexicon(self.wordlist, transcriber)

    def build_characters(self) -> BinaryCharacters | None:
        """Code the cognate sets as binary characters; None for a run without cognates."""
        return self.cognates.build_characters(self.wordlist) if self.cognates else None

    def compare_loan_free_tree(self) -> list[SplitDifference]:
        """Find the splits that the unconstrained tree loses or gains without the loans."""
        loan_free_tree = self.get_tree_record(LOAN_FREE_TREE).tree
        return find_split_differences(self.unconstrained_record.tree, loan_free_tree)

    def shared_concepts(self) -> NDArray[np.int32]:
        """Count the concepts that each pair of languages shares, as a square matrix.

        Where a count off the diagonal is 0, the pair's distance is imputed.
        """
        return squareform(self.distance_result.shared_concept_counts).astype(np.int32)

    def newick_node(self, tree: str = MAIN_TREE) -> newick.Node:
        """Convert the tree with the ID `tree` to a `newick.Node`.

        Tips are named by language ID, and `node.properties["support"]` is a percentage.
        """
        return build_newick_node(self.get_tree_record(tree).tree, self.get_tip_ids(tree))

    def newick(self, tree: str = MAIN_TREE) -> str:
        """Format the tree with the ID `tree` as Newick text, with support values."""
        return format_newick(self.get_tree_record(tree).tree, self.get_tip_ids(tree))

    def get_tip_ids(self, tree_id: str) -> list[str]:
        languages = self.taxa.languages
        indices = self.get_tree_record(tree_id).language_indices
        return [languages[index].id for index in indices.tolist()]

    def get_tree_record(self, tree_id: str) -> TreeRecord:
        if tree_id not in self.trees:
            raise UserError(f"The run has no tree {tree_id!r}, only {', '.join(self.trees)}.")
        return self.trees[tree_id]

    def nearest_languages(self, language: str, count: int = 5) -> list[tuple[str, float]]:
        """List the IDs and distances of the `count` nearest languages, nearest first.

        `language` is an ID, a Glottocode or a name.
        """
        language_index = build_language_index(self.wordlist).find_unique_match(language)
        distances = self.distances[language_index]
        order = distances.argsort(kind="stable")
        language_ids = self.language_ids
        neighbors = order[order != language_index][:count]
        return [(language_ids[index], float(distances[index])) for index in neighbors]
