"""The API function of the command `add`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import UserError
from ..phylo.likelihood_search import prepare_search
from ..pipeline.annotations import attach_input_columns, inherit_edits, require_no_annotation_loss
from ..pipeline.corrections import is_imported_wordlist
from ..pipeline.extension import extend_run, read_extended_data
from ..pipeline.kernel_modules import TRAINING_MODULES
from ..pipeline.loading import open_run
from ..pipeline.training import Catalogs
from ..pipeline.updates import save_run
from ..readers.datasets import Locators
from ..run import Run
from ..storage.directory import reserve_run_directory
from ..util.precompilation import precompile_kernels
from ..wordlist.selection import Selection


@precompile_kernels(TRAINING_MODULES)
def add(
    run: Run | str | Path,
    datasets: Locators,
    output: str | Path,
    *,
    retrain: bool = False,
    selection: Selection | None = None,
    tree: str | Path | None = None,
    search_folder: str | Path | None = None,
    clts: str | Path | None = None,
    concepticon: str | Path | None = None,
    glottolog: str | Path | None = None,
    device: str = "auto",
    force: bool = False,
    discard_judgements: bool = False,
) -> Run:
    """Extend a run with datasets, and write the result as a new run. `run` is not modified.

    Args:
        run: A run, or its directory.
        datasets: One or more paths, Lexibank names, URLs or Zenodo DOIs.
        output: The new run's directory.
        retrain: Continue training, and rebuild all results. By default, the new languages are
            only placed in the tree.
        selection: The languages, concepts and forms of `datasets` to use.
        tree: For "msa", a file with the trees of a search that was run elsewhere.
        search_folder: For "msa", a new directory that keeps the matrix and IQ-TREE's files.
        clts: A CLTS clone. By default, the configured one or else the table included in linse.
        concepticon: A Concepticon clone, for a concept list that `selection` names.
        glottolog: A Newick file, glottolog-cldf dataset or clone, for the clade of `selection`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        force: Replace a run in `output`, unless the user has edited its files.
        discard_judgements: Replace that run even if it has annotations that `run` lacks, and
            drop the annotations of words that a new version of a dataset lacks.

    Returns:
        The new run. Its `changes` name the new languages and their nearest relatives.

    >>> six = train("Germanic.tsv", "six", selection=Selection(exclude_languages=["Dutch"]))
    >>> add(six, "Germanic.tsv", "seven").changes[0].beside
    ['German']
    """
    base_run = open_run(run)
    path = Path(output).expanduser()
    _validate_arguments(base_run, path, retrain=retrain)
    search = prepare_search(
        is_requested=base_run.recipe.uses_likelihood,
        required_option="a run by the recipe msa",
        tree_file=tree,
        directory=search_folder,
    )
    catalogs = Catalogs(clts=clts, concepticon=concepticon, glottolog=glottolog)
    can_keep = partial(is_imported_wordlist, path)
    with reserve_run_directory(path, force=force, can_keep=can_keep):
        data = read_extended_data(base_run, datasets, selection or Selection(), catalogs)
        inheritance = inherit_edits(
            base_run,
            data.wordlist,
            retained_mask=data.retained.form_mask,
            allow_loss=discard_judgements,
            hint="To go on without those, add --discard-judgements.",
        )
        data = replace(data, wordlist=inheritance.transfer.wordlist)
        if not discard_judgements:
            require_no_annotation_loss(path, inheritance)
        if data.is_unchanged and not retrain:
            new_run = replace(base_run, path=path, changes=(), notes=())
        else:
            new_run = extend_run(
                base_run, path, data, retrain=retrain, search=search, device=device
            )
            new_run = attach_input_columns(new_run, datasets, inheritance.select_input_columns())
            new_run = inheritance.attach_to(new_run, device)
        return save_run(new_run, force=force, can_keep=can_keep)


def _validate_arguments(base_run: Run, output: Path, *, retrain: bool) -> None:
    base_directory = base_run.path.resolve()
    output_directory = output.resolve()
    if base_directory.is_relative_to(output_directory) or output_directory.is_relative_to(
        base_directory
    ):
        raise UserError(
            f"--output {output} must not overlap with {base_run.path}, which is never changed."
        )
    if base_run.recipe.uses_likelihood and not retrain:
        raise UserError(
            f"The recipe {base_run.recipe.name} cannot place languages in a finished tree, since "
            "new words change its alignments and so its characters. Use --retrain for a new search."
        )
