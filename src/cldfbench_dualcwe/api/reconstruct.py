"""The API function of the command `reconstruct`."""

from collections.abc import Sequence
from pathlib import Path

from ..pipeline.kernel_modules import COGNATE_MODULES
from ..pipeline.loading import open_run
from ..pipeline.reconstruction_command import ReconstructionResult, add_reconstruction
from ..run import Run
from ..util.precompilation import precompile_kernels


@precompile_kernels(COGNATE_MODULES)
def reconstruct(
    run: Run | str | Path,
    *,
    clade: str | Sequence[str] = (),
    ancestor: str | None = None,
    derive: str | Sequence[str] = (),
    device: str = "auto",
) -> ReconstructionResult:
    """Reconstruct proto-forms and sound laws, and add them to the run.

    If the run has no cognates, they are detected and saved first.

    Args:
        run: A run, or its directory.
        clade: Reconstruct only the ancestor of these languages, with their relatives as an
            outgroup. IDs, names, Glottocodes or families, as a list or a comma-separated string.
        ancestor: A language of the run that is the ancestor of `clade`, or else of all its
            relatives. Its words are taken as proto-forms, and the others are learned from them.
        derive: Form IDs, concepts or spellings of the words to derive from their proto-forms.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        `protoforms`, each with `form_ids`, `segments` and `probability`; `sound_changes`, each with
        `languages`, `source`, `target`, `context`, `count` and `direction_probability`;
        `proto_languages` with their inventories; `irregular_words`; `derivations`; and `notes`.

    >>> result = reconstruct("Germanic-dualcwe", derive="hand")
    >>> result.derivations[0].protoform[0]
    'h'
    """
    return add_reconstruction(
        open_run(run),
        clade=clade,
        ancestor=ancestor,
        derive=[derive] if isinstance(derive, str) else derive,
        device=device,
    )
