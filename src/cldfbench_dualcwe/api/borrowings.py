"""The API function of the command `borrowings`."""

from collections.abc import Sequence
from pathlib import Path

from ..contact.loans import Loans
from ..pipeline.kernel_modules import LOAN_MODULES
from ..pipeline.loading import open_run
from ..pipeline.loan_detection import add_loans
from ..pipeline.results import DetectionResult
from ..run import Run
from ..util.precompilation import precompile_kernels


@precompile_kernels(LOAN_MODULES)
def borrowings(
    run: Run | str | Path,
    *,
    donors: str | Sequence[str] = (),
    tree: bool = False,
    device: str = "auto",
) -> DetectionResult[Loans]:
    """Detect likely loans, and add them to the run.

    Args:
        run: A run, or its directory.
        donors: Detect only loans from these languages, given by ID, Glottocode or name.
        tree: Also infer the tree without the loans, as "loan-free-tree".
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        `found` has `is_loan`, `score`, `cluster` and `source`, each by form in the order of the
        run's wordlist. `source` is -1 where the direction is unknown. `notes` are for the user.

    >>> borrowings("Germanic-dualcwe").found.is_loan.shape
    (814,)
    """
    donor_names = [donors] if isinstance(donors, str) else donors
    update = add_loans(open_run(run), donors=donor_names, include_tree=tree, device=device)
    assert update.run.loans
    return DetectionResult(found=update.run.loans, notes=update.notes)
