"""The API function of the command `train`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..config.recipe import Recipe, get_recipe
from ..config.recipe_validation import validate_effective_settings
from ..errors import UserError
from ..phylo.constraint_files import read_constraint
from ..phylo.likelihood_search import prepare_search
from ..pipeline.annotations import (
    attach_input_columns,
    inherit_edits,
    load_replaced_run,
)
from ..pipeline.corrections import is_imported_wordlist
from ..pipeline.kernel_modules import TRAINING_MODULES
from ..pipeline.retraining import (
    describe_dropped_results,
    inherit_constraint,
    inherit_outgroup,
    replace_training_wordlist,
)
from ..pipeline.training import Catalogs, RunOptions, read_training_data, train_run
from ..pipeline.updates import preview_update, save_run
from ..readers.datasets import Locators
from ..run import Run
from ..storage.directory import reserve_run_directory
from ..util.precompilation import precompile_kernels
from ..wordlist.selection import Selection


@precompile_kernels(TRAINING_MODULES)
def train(
    datasets: Locators,
    output: str | Path | None = None,
    *,
    recipe: str | Path | Recipe = "default",
    seed: int = 1,
    seeds: int = 1,
    selection: Selection | None = None,
    outgroup: str | Sequence[str] = (),
    constraint: str | Path | None = None,
    family_column: str | None = None,
    replicates: int | None = None,
    upgma: bool = False,
    from_scratch: bool = False,
    tree: str | Path | None = None,
    search_folder: str | Path | None = None,
    clts: str | Path | None = None,
    concepticon: str | Path | None = None,
    glottolog: str | Path | None = None,
    device: str = "auto",
    force: bool = False,
    discard_judgements: bool = False,
) -> Run:
    """Train on wordlists, and write distances, trees and concept stability into a run directory.

    Args:
        datasets: One or more paths, Lexibank names, URLs or Zenodo DOIs.
        output: The run directory. By default, the first dataset's ID followed by "-dualcwe".
        recipe: "default", "paper", "ldn", "phmm", "msa", a TOML file or a `Recipe`.
        seed: The random seed. The same seed reproduces a run.
        seeds: The number of consecutive seeds, from `seed` on. Several give a consensus tree.
        selection: The languages, concepts and forms to use.
        outgroup: The languages to root the tree on, by ID, Glottocode, name or column value.
            By default, those of the run that `force` replaces.
        constraint: A Newick or NEXUS file with a tree whose clades the run's tree must have.
        family_column: A column of the language table. Languages with different values in it are
            unrelated.
        replicates: The number of bootstrap replicates. The default depends on the language count.
        upgma: Also build a UPGMA tree.
        from_scratch: Start from random weights, and not from the pretrained encoder.
        tree: For "msa", a file with the trees of a search that was run elsewhere.
        search_folder: For "msa", a new directory that keeps the matrix and IQ-TREE's files.
        clts: A CLTS clone. By default, the configured one or else the table included in linse.
        concepticon: A Concepticon clone, for a concept list that `selection` names.
        glottolog: A Newick file, glottolog-cldf dataset or clone, for the clade of `selection`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        force: Replace a run in `output`, unless the user has edited its files.
        discard_judgements: Do not transfer the user's annotations from the replaced run.

    Returns:
        The run, as `load_run` would return it.

    Raises:
        UserError: If the input or an option is invalid.

    >>> run = train("Germanic.tsv", "by-edit-distance", recipe="ldn")
    >>> run.nearest_languages("German", 1)[0][0]
    'Dutch'
    """
    recipe = get_recipe(recipe)
    validate_effective_settings(recipe, from_scratch=from_scratch)
    options = RunOptions(
        seed=seed,
        seed_count=seeds,
        replicate_count=replicates,
        outgroup=outgroup,
        has_upgma=upgma,
        from_scratch=from_scratch,
        device=device,
        family_column=family_column,
    )
    search = prepare_search(
        is_requested=recipe.uses_likelihood,
        required_option="the recipe msa",
        tree_file=tree,
        directory=search_folder,
    )
    if search and seeds > 1 and (search.tree_file or search.directory):
        raise UserError(
            f"--tree and --search-folder are for one search, and so for one seed, not {seeds}."
        )
    catalogs = Catalogs(clts=clts, concepticon=concepticon, glottolog=glottolog)
    with ExitStack() as stack:

        def reserve_directory(path: Path) -> Path:
            can_keep = partial(is_imported_wordlist, path)
            stack.enter_context(reserve_run_directory(path, force=force, can_keep=can_keep))
            return path

        # An explicit directory is reserved before reading; the default depends on the data.
        if output:
            path = reserve_directory(Path(output).expanduser())
        data = read_training_data(datasets, selection or Selection(), catalogs)
        if not output:
            path = reserve_directory(Path(f"{data.wordlist.inputs[0].id}-dualcwe"))
        inheritance = constraint_tree = None
        notes: list[str] = []
        if replaced_run := load_replaced_run(path, discard_annotations=discard_judgements):
            inheritance = inherit_edits(replaced_run, data.wordlist)
            data = replace_training_wordlist(data, inheritance.transfer.wordlist)
            if not outgroup:
                outgroup, notes = inherit_outgroup(replaced_run, data.wordlist)
                options = replace(options, outgroup=outgroup)
            if constraint is None:
                constraint_tree, constraint_notes = inherit_constraint(replaced_run, data.wordlist)
                notes += constraint_notes
            notes += describe_dropped_results(replaced_run)
        if constraint is not None:
            constraint_tree = read_constraint(constraint, data.wordlist)
        run = train_run(path, data, recipe=recipe, options=options, search=search)
        run = preview_update(run, constraint=constraint_tree)
        run = attach_input_columns(replace(run, notes=tuple(notes)), datasets)
        if inheritance:
            run = inheritance.attach_to(run, device)
        return save_run(run, force=force, can_keep=partial(is_imported_wordlist, path))
