"""The results of an evaluation. Field names are JSON keys, defined in docs/evaluation.md."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace

# Metric values by key. A value is None where there is nothing to compare with.
type Metrics = dict[str, float | None]

TREE_FIELDS = (
    "tips",
    "gqd",
    "family_f1",
    "family_gqd",
    "family_gqd_reinferred",
    "quartets",
    "quartets_different",
    "quartets_unresolved",
    "unscored",
    "families",
    "seeds",
)
RANKING_FIELDS = ("rankings", "disagreements")


@dataclass(frozen=True)
class Agreement:
    """The rank correlation between a run's concept stability and a reference ranking."""

    ranking: str
    size: int  # the number of concepts in the reference ranking
    overlap: int  # the number of concepts in both rankings
    r: float | None  # Spearman's; positive where the two agree
    p: float | None


@dataclass(frozen=True)
class Disagreement:
    """The differences between a concept's rank in a run and its ranks in reference rankings."""

    concept: str
    rank: int
    deviations: dict[str, float]  # by ranking; negative where it ranks the concept as more stable
    mean: float | None


@dataclass(frozen=True)
class FamilyScore:
    """The fit of a tree to one top-level family of the reference classification."""

    family: str  # its label in the reference
    name: str  # its name in the run's input
    tips: int
    f1: float
    gqd: float | None
    gqd_reinferred: float | None
    missing: tuple[str, ...]  # false negatives: members outside its best-matching clade
    intruders: tuple[str, ...]  # false positives: other languages inside that clade


@dataclass(frozen=True)
class Scores:
    """The scores of one run or tree. A score is None where there is nothing to compare with."""

    tips: int = 0
    gqd: float | None = None
    family_f1: float | None = None
    family_gqd: float | None = None
    family_gqd_reinferred: float | None = None
    quartets: int = 0
    quartets_different: int = 0
    quartets_unresolved: int = 0
    unscored: tuple[str, ...] = ()
    geography_languages: int | None = None
    geography_r: float | None = None
    mantel_p: float | None = None
    mantel_permutations: int | None = None
    bcubed_precision: float | None = None
    bcubed_recall: float | None = None
    bcubed_f: float | None = None
    families: tuple[FamilyScore, ...] = ()
    rankings: tuple[Agreement, ...] = ()
    disagreements: tuple[Disagreement, ...] = ()
    # One entry for each seed's tree, then "mean", "sd" and "consensus".
    seeds: dict[str, Metrics] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def get_scalar_metrics(self) -> dict[str, float]:
        """Return the numeric fields that have a value, with `unscored` as a count."""
        values = {score_field.name: getattr(self, score_field.name) for score_field in fields(self)}
        values["unscored"] = len(self.unscored)
        return {key: value for key, value in values.items() if isinstance(value, int | float)}

    def get_comparison_metrics(self) -> Metrics:
        """Return the scalar metrics and the correlation with each ranking."""
        correlations = {f"r with {agreement.ranking}": agreement.r for agreement in self.rankings}
        return {**self.get_scalar_metrics(), **correlations}

    def copy_fields(self, source: Scores, field_names: Iterable[str]) -> Scores:
        """Return a copy in which `field_names` have the values of `source`."""
        return replace(self, **{name: getattr(source, name) for name in field_names})


@dataclass(frozen=True)
class Branch:
    languages: list[str]  # the language IDs in its clade
    names: list[str]
    support: int | None  # in percent


@dataclass(frozen=True)
class UniqueBranches:
    """The branches that one tree has and another lacks, in descending order of support."""

    common_languages: int
    branches: list[Branch] | None  # None if the trees share too few languages


@dataclass(frozen=True, kw_only=True)
class Comparison(Scores):
    """The scores of one of several trees, on the languages that all of them have."""

    # By the other tree's name. The first tree is compared with all others, and they with it.
    not_in: dict[str, UniqueBranches]


@dataclass(frozen=True)
class Evaluation:
    """The scores that are stored in a run."""

    scores: Scores
    reference: str  # the file name of the reference classification
    # From the last comparison: the metrics of each run or tree on the common languages.
    side_by_side: dict[str, Metrics]
