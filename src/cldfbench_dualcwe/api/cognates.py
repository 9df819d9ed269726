"""The API function of the command `cognates`."""

from pathlib import Path

from ..cognacy.cognates import Cognates
from ..errors import UserError
from ..phylo.likelihood_search import prepare_search
from ..pipeline.cognate_detection import CognateOptions, add_cognates
from ..pipeline.kernel_modules import COGNATE_MODULES
from ..pipeline.loading import open_run
from ..pipeline.results import DetectionResult
from ..run import Run
from ..util.precompilation import precompile_kernels
lazy from ..corrections.cell_merge import Preference
lazy from ..corrections.merge import MergeOptions
lazy from ..pipeline.corrections import import_corrections


@precompile_kernels(COGNATE_MODULES)
def cognates(
    run: Run | str | Path,
    *,
    corrections: str | Path | None = None,
    confirm: bool = False,
    delete_missing: bool = False,
    prefer: Preference | None = None,
    expert: bool = False,
    align: bool | None = None,
    by_morpheme: bool | None = None,
    ascertainment: bool | None = None,
    likelihood: bool = False,
    tree: str | Path | None = None,
    search_folder: str | Path | None = None,
    discard_judgements: bool = False,
    device: str = "auto",
) -> DetectionResult[Cognates]:
    """Detect cognate sets for the words that the user has not annotated, and add them to the run.

    Args:
        run: A run, or its directory.
        corrections: A copy of the run's `lingpy/wordlist.tsv` to import. The cells that differ
            from its export are applied, and the run is retrained if words have changed. `expert`,
            `align`, `by_morpheme` and `ascertainment` then default to their previous values.
        confirm: With `corrections`, also take the unchanged sets of its rows as the user's.
        delete_missing: With `corrections`, delete the words whose rows were removed from it.
        prefer: With `corrections`, "file" or "run": the side that wins a conflict.
        expert: Start from the datasets' own cognate sets.
        align: Align each set, and find the correspondence patterns. This is the default.
        by_morpheme: Base the characters and the tree on morpheme sets. By default, they are if
            many words are compounds.
        ascertainment: Begin each concept's binary characters with a column of zeros.
        likelihood: Infer the cognate tree by maximum likelihood with IQ-TREE, and not by BIONJ.
        tree: With `likelihood`, a file with the trees of a search that was run elsewhere.
        search_folder: With `likelihood`, a new directory that keeps the matrix and IQ-TREE's files.
        discard_judgements: Delete all annotations that earlier corrections added to the run.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        `found` has `label`, `origin`, `confidence`, `parts` and `alignment`, each by form in the
        order of the run's wordlist. `notes` are for the user.

    >>> cognates("Germanic-dualcwe").found.label.shape
    (814,)
    """
    if prefer not in (None, "file", "run"):
        raise UserError(f"--prefer must be file or run, not {prefer!r}.")
    if corrections is None and (confirm or delete_missing or prefer):
        raise UserError("--confirm, --delete-missing and --prefer need --from.")
    options = CognateOptions(
        device=device,
        discard_annotations=discard_judgements,
        use_dataset_sets=expert,
        align=align,
        by_morpheme=by_morpheme,
        has_ascertainment_columns=ascertainment,
        search=prepare_search(
            is_requested=likelihood,
            required_option="--likelihood",
            tree_file=tree,
            directory=search_folder,
        ),
    )
    run = open_run(run)
    if corrections is None:
        update = add_cognates(run, options)
    else:
        merge_options = MergeOptions(
            confirm=confirm, delete_missing=delete_missing, preference=prefer
        )
        update = import_corrections(run, Path(corrections).expanduser(), options, merge_options)
    assert update.run.cognates
    return DetectionResult(found=update.run.cognates, notes=update.notes)
