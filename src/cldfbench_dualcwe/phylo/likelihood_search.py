"""Maximum-likelihood trees from IQ-TREE, which runs locally or on the user's cluster."""

import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError, wrap_write_errors
from ..util.formatting import format_truncated_list
from ..util.parallel import create_thread_pool
from ..util.progress import show_progress
from .characters import BinaryCharacters
from .clades import resolve_polytomies
from .iqtree import SCRIPT_FILE, TREES_FILE, SearchSettings, get_iqtree_labels, write_search_files
from .rooting import root_by_mad
from .search_record import TreeSearch
from .splits import SplitCounter
from .tree import Tree
from .tree_files import read_trees

PROGRAM_NAMES = ("iqtree3", "iqtree2", "iqtree")
MIN_LANGUAGES = 3
# The limits of a local search.
MAX_LANGUAGES = 500
MAX_CELLS = 40_000_000


class SearchResult(NamedTuple):
    tree: Tree  # with support and an arbitrary root
    split_counter: SplitCounter
    search: TreeSearch


@dataclass(frozen=True, kw_only=True)
class LikelihoodSearch:
    """The source of maximum-likelihood trees: IQ-TREE, or the file of a completed search.

    Call `from_options`, `bind_languages` and `infer_tree` in this order.
    """

    program: str = ""  # the absolute path of IQ-TREE
    directory: Path | None = None  # --search-folder, which keeps the files of the search
    tree_file: Path | None = None  # --tree: the main tree, followed by its replicates
    fallback_directory: Path | None = None  # for the files of a search that exceeds the limits
    language_ids: Sequence[str] = ()
    loaded_trees: Sequence[Tree] = ()  # from `tree_file`, with tips in the order of `language_ids`

    @classmethod
    def from_options(
        cls, tree_file: str | Path | None = None, directory: str | Path | None = None
    ) -> LikelihoodSearch:
        """Validate the options and locate IQ-TREE, before any input is read."""
        if tree_file is not None:
            return cls(tree_file=Path(tree_file).expanduser())
        if not (program := next(filter(None, map(shutil.which, PROGRAM_NAMES)), None)):
            raise UserError(
                "The search for the likelihood tree needs IQ-TREE. On Debian or Ubuntu, install it "
                "with `sudo apt install iqtree`. Elsewhere, download it from iqtree.org and put "
                f"its executable on your PATH, under one of the names {', '.join(PROGRAM_NAMES)}."
            )
        search_directory = None
        if directory is not None:
            search_directory = Path(directory).expanduser()
            _require_empty_directory(search_directory)
        return cls(program=str(Path(program).absolute()), directory=search_directory)

    def bind_languages(
        self, language_ids: Sequence[str], run_directory: Path | None = None
    ) -> LikelihoodSearch:
        """Set the languages, and load `tree_file`, whose trees must have exactly these tips."""
        if len(language_ids) < MIN_LANGUAGES:
            raise UserError(
                "The search for the likelihood tree needs three languages or more, "
                f"not {len(language_ids)}."
            )
        loaded_trees = _load_trees(self.tree_file, language_ids) if self.tree_file else ()
        if self.directory and run_directory:
            _require_disjoint_directories(self.directory, run_directory)
        return replace(
            self,
            language_ids=language_ids,
            loaded_trees=loaded_trees,
            fallback_directory=Path(f"{run_directory.resolve()}-search") if run_directory else None,
        )

    def infer_tree(
        self,
        characters: BinaryCharacters,
        language_indices: NDArray[np.integer],
        settings: SearchSettings,
    ) -> SearchResult:
        """Infer the tree, with support from its replicates.

        Row i of `characters` and tip i of the result are `language_ids[language_indices[i]]`.
        """
        if self.tree_file:
            trees = [tree.reorder_tips(language_indices) for tree in self.loaded_trees]
            search = TreeSearch(tree_file_name=self.tree_file.name)
        else:
            language_ids = [self.language_ids[index] for index in language_indices]
            trees = self._run_searches(characters, language_ids, settings)
            search = TreeSearch(
                version=self._get_version(), is_thorough=settings.is_thorough, model=settings.model
            )
        main_tree, *replicates = trees
        counter = SplitCounter(len(language_indices), len(replicates))
        for replicate in replicates:
            counter.add_tree(root_by_mad(replicate).tree, np.arange(len(language_indices)))
        return SearchResult(
            tree=counter.annotate_support(main_tree), split_counter=counter, search=search
        )

    def _run_searches(
        self, characters: BinaryCharacters, language_ids: list[str], settings: SearchSettings
    ) -> list[Tree]:
        """Run the main search and the replicates in parallel, and return their trees.

        A search that exceeds the limits is only written to disk, and raises a `UserError`.
        """
        limit_error = _get_limit_error(len(language_ids), len(characters.concept_indices))
        output_directory = self.directory or (self.fallback_directory if limit_error else None)
        if output_directory:
            _require_empty_directory(output_directory)
        elif limit_error:
            raise UserError(limit_error)
        with nullcontext(output_directory) if output_directory else TemporaryDirectory() as path:
            directory = Path(path)
            with wrap_write_errors(directory):
                directory.mkdir(parents=True, exist_ok=True)
                searches = write_search_files(
                    directory,
                    characters,
                    language_ids=language_ids,
                    program=Path(self.program).name,
                    settings=settings,
                )
            if limit_error:
                raise UserError(
                    f"{limit_error} The matrix is in {directory}. Copy that directory to a cluster "
                    f"and run `sh {SCRIPT_FILE}` in it. Then repeat this command with "
                    f"--tree {directory / TREES_FILE}."
                )
            with create_thread_pool() as pool:
                outputs = pool.map(partial(self._run_program, cwd=directory), searches.values())
                list(show_progress(outputs, "Searching with IQ-TREE", total=len(searches)))
            return [
                _load_trees(directory / f"{prefix}.treefile", language_ids)[0]
                for prefix in searches
            ]

    def _get_version(self) -> str:
        match = re.search(r"version (\S+)", self._run_program(["-version"]))
        return match[1] if match else ""

    def _run_program(self, arguments: list[str], cwd: Path | None = None) -> str:
        """Run IQ-TREE, and return its standard output."""
        process = subprocess.run(
            [self.program, *arguments], cwd=cwd, capture_output=True, text=True, errors="replace"
        )
        if process.returncode:
            match = re.search(r"ERROR: *(\w.*)", process.stderr + process.stdout)
            reason = match[1] if match else f"exit status {process.returncode}"
            raise UserError(f"IQ-TREE failed ({reason}). Use --search-folder to keep its logs.")
        return process.stdout


def prepare_search(
    *,
    is_requested: bool,
    required_option: str,
    tree_file: str | Path | None,
    directory: str | Path | None,
) -> LikelihoodSearch | None:
    """Create a search from a command's options, or return None if none is requested.

    `required_option` names the option that requests a search, for the error message.
    """
    if is_requested:
        return LikelihoodSearch.from_options(tree_file, directory)
    if tree_file is not None or directory is not None:
        raise UserError(f"--tree and --search-folder need {required_option}.")
    return None


def _get_limit_error(language_count: int, character_count: int) -> str | None:
    """Return an error message if the matrix is too large for a local search."""
    if language_count <= MAX_LANGUAGES and language_count * character_count <= MAX_CELLS:
        return None
    return (
        f"{language_count:,} languages with {character_count:,} characters are too many for a "
        f"local search: the limits are {MAX_LANGUAGES} languages and {MAX_CELLS:,} cells."
    )


def _require_empty_directory(directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UserError(
            f"{directory} exists. If it contains a completed search, pass its {TREES_FILE} to "
            "--tree. Otherwise choose another --search-folder."
        )


def _require_disjoint_directories(search_directory: Path, run_directory: Path) -> None:
    search_path = search_directory.resolve()
    run_path = run_directory.resolve()
    if search_path.is_relative_to(run_path) or run_path.is_relative_to(search_path):
        raise UserError(
            f"--search-folder {search_directory} must not contain or be inside {run_directory}."
        )


def _load_trees(path: Path, language_ids: Sequence[str]) -> list[Tree]:
    """Read and validate the trees in `path`, as binary trees whose tip i is `language_ids[i]`."""
    id_by_label = dict(zip(get_iqtree_labels(language_ids), language_ids))
    trees = []
    for labelled in read_trees(path):
        tip_ids = [id_by_label.get(label, label) for label in labelled.tip_labels]
        _validate_tip_ids(path, tip_ids, language_ids)
        lengths = labelled.tree.branch_lengths
        if not (np.isfinite(lengths).all() and lengths.min() >= 0 and lengths[:-1].any()):
            raise UserError(
                f"A tree in {path} has no branch lengths, or one that is negative or not finite."
            )
        tip_by_id = {tip_id: tip for tip, tip_id in enumerate(tip_ids)}
        tips = np.array([tip_by_id[language_id] for language_id in language_ids])
        trees.append(resolve_polytomies(labelled.tree.prune_to_nodes(tips)))
    return trees


def _validate_tip_ids(path: Path, tip_ids: list[str], language_ids: Sequence[str]) -> None:
    actual = Counter(tip_ids)
    expected = Counter(language_ids)
    errors = []
    if missing := expected - actual:
        errors.append(f"lacks {format_truncated_list(list(missing))}")
    if unexpected := actual - expected:
        errors.append(f"has unknown or duplicate tips: {format_truncated_list(list(unexpected))}")
    if errors:
        raise UserError(
            f"{path} does not match the run's languages. A tree in it {' and '.join(errors)}."
        )
