"""The steps of `train`: reading the wordlists, and fitting a method with one or more seeds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..config.recipe import Recipe
from ..distances.results import MAX_SEED_COUNT, DistanceResult, compute_seed_statistics
from ..errors import UserError
from ..evaluation.glottolog import find_clade_members
from ..methods.base import TrainingOptions
from ..methods.pretrained import PretrainedEmbedder, create_permutation_test
from ..methods.registry import get_method_class
from ..phylo.likelihood_search import LikelihoodSearch
from ..readers.datasets import Locators, load_datasets
from ..readers.locators import find_catalog
from ..readers.selection import apply_selection
from ..relatedness.permutation import PermutationTest
from ..run import MAIN_TREE, Provenance, Root, Run
from ..storage.directory import get_checkpoint_stem
from ..wordlist.clts import load_transcription_system
from ..wordlist.index import get_language_column, list_language_columns
from ..wordlist.merge import merge_wordlists
from ..wordlist.model import Wordlist
from ..wordlist.selection import Selection, require_comparable_languages
from ..wordlist.transcription import Transcriber
from ..wordlist.words import Words
from .inference import infer_phylogeny, label_known_families
from .trees import attach_main_tree, attach_seed_trees, resolve_outgroup
from .versions import get_package_versions

MAX_REPLICATE_COUNT = 1000


@dataclass(frozen=True, kw_only=True)
class Catalogs:
    """The paths of the reference catalogs. None selects the configured one."""

    clts: str | Path | None
    concepticon: str | Path | None
    glottolog: str | Path | None


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options of `train` that are not part of the recipe. Construction validates them."""

    seed: int
    seed_count: int
    replicate_count: int | None  # None selects the method's default for the language count
    outgroup: str | Sequence[str]
    has_upgma: bool
    from_scratch: bool
    device: str
    family_column: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**63 - MAX_SEED_COUNT:
            raise UserError(
                f"--seed must be 0 or more and have at most 18 digits, but is {self.seed}."
            )
        if not 1 <= self.seed_count <= MAX_SEED_COUNT:
            raise UserError(
                f"--seeds must be from 1 to {MAX_SEED_COUNT}, but is {self.seed_count}."
            )
        replicate_count = self.replicate_count
        if replicate_count is not None and not 0 <= replicate_count <= MAX_REPLICATE_COUNT:
            raise UserError(
                f"--replicates must be from 0 to {MAX_REPLICATE_COUNT}, but is {replicate_count}."
            )


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    wordlist: Wordlist
    words: Words  # sorted by content, so that results do not depend on the input's order
    transcriber: Transcriber
    selection: Selection


def read_training_data(
    datasets: Locators, selection: Selection, catalogs: Catalogs
) -> TrainingData:
    """Read and merge `datasets`, apply `selection`, and transcribe the remaining forms."""
    transcriber = Transcriber(load_transcription_system(find_catalog("clts", catalogs.clts)))
    clade_glottocodes = find_clade_members(selection.clade, catalogs.glottolog)
    selected = apply_selection(
        merge_wordlists(load_datasets(datasets, selection)),
        selection,
        transcriber,
        concepticon=catalogs.concepticon,
        clade_glottocodes=clade_glottocodes,
    )
    require_comparable_languages(selected.wordlist)
    return TrainingData(
        wordlist=selected.wordlist,
        words=selected.words.sort_by_content(),
        transcriber=transcriber,
        selection=selection,
    )


def train_run(
    path: Path,
    data: TrainingData,
    *,
    recipe: Recipe,
    options: RunOptions,
    search: LikelihoodSearch | None,
) -> Run:
    """Fit the recipe's method and infer a rooted tree for each seed. The run is not saved."""
    wordlist = data.wordlist
    if search:
        search = search.bind_languages([language.id for language in wordlist.languages], path)
    root = Root(outgroup=resolve_outgroup(wordlist, options.outgroup))
    if options.family_column is not None:
        _require_family_column(wordlist, options.family_column)
    provenance = _create_provenance(data, recipe, options)
    permutation_test: PermutationTest | None = None

    def train_seed(seed: int) -> Run:
        nonlocal permutation_test
        training_options = TrainingOptions(
            seed=seed,
            device=options.device,
            start=provenance.start,
            checkpoint_stem=get_checkpoint_stem(path),
        )
        fit = get_method_class(recipe).fit_words(recipe, data.words, training_options)
        if permutation_test is None:  # it is the same for all seeds
            embedder = PretrainedEmbedder.from_method(fit.method, options.device)
            permutation_test = create_permutation_test(data.words, wordlist.concepts, embedder)
        inferred = infer_phylogeny(
            fit.method,
            data.words,
            permutation_test=permutation_test,
            provenance=replace(provenance, seed=seed, losses=fit.losses),
            search=search,
            known_families=label_known_families(wordlist, provenance),
        )
        run = Run(
            path=path,
            wordlist=wordlist,
            recipe=recipe,
            provenance=inferred.provenance,
            method=fit.method,
            segment_features=data.transcriber.feature_cache,
            distance_result=inferred.distance_result,
            root=root,
        )
        return attach_main_tree(run, inferred.tree, inferred.frequent_splits, inferred.root_splits)

    run = train_seed(options.seed)
    if options.seed_count > 1:
        run = _train_remaining_seeds(run, options.seed_count, train_seed)
    return run


def _require_family_column(wordlist: Wordlist, name: str) -> None:
    if not any(get_language_column(wordlist, name) or ()):
        names = [key for key, values in list_language_columns(wordlist).items() if any(values)]
        raise UserError(
            f"--family-column: no language has a value in a column {name!r}. The languages' "
            f"columns are {', '.join(names)}."
        )


def _create_provenance(data: TrainingData, recipe: Recipe, options: RunOptions) -> Provenance:
    replicate_count = options.replicate_count
    if replicate_count is None:
        language_count = len(data.wordlist.languages)
        replicate_count = get_method_class(recipe).get_default_replicate_count(language_count)
    return Provenance(
        seed=options.seed,
        seed_count=1,
        replicate_count=replicate_count,
        requested_replicate_count=options.replicate_count,
        transcription_systems=[data.transcriber.system.description],
        start=recipe.choose_initial_weights(from_scratch=options.from_scratch),
        losses=[],
        has_upgma=options.has_upgma,
        selection=_serialize_selection(data.selection),
        versions=get_package_versions(),
        family_column=options.family_column,
    )


def _train_remaining_seeds(run: Run, seed_count: int, train_seed: Callable[[int], Run]) -> Run:
    """Add the trees of the following seeds, their consensus and the statistics across seeds."""
    tree_records = [run.trees[MAIN_TREE]]

    def iter_distance_results() -> Iterator[DistanceResult]:
        """Train on demand, so that the seeds' distance matrices are not all in memory at once."""
        yield run.distance_result
        for offset in range(1, seed_count):
            seed_run = train_seed(run.provenance.seed + offset)
            tree_records.append(seed_run.trees[MAIN_TREE])
            yield seed_run.distance_result

    seed_statistics = compute_seed_statistics(iter_distance_results())
    return attach_seed_trees(replace(run, seed_statistics=seed_statistics), tree_records)


def _serialize_selection(selection: Selection) -> dict[str, Any]:
    """Convert `selection` to JSON values.

    Paths are reduced to file names, since runs are shared and the user's directories are private.
    """
    values = asdict(selection)
    for key, value in values.items():
        if isinstance(value, str | Path):
            values[key] = Path(value).name
        elif isinstance(value, tuple):
            values[key] = list(value)
    return values
