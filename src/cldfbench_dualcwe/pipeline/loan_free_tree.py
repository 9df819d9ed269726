"""Inference of a run's tree without its loans."""

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..methods.pretrained import PretrainedEmbedder, create_permutation_test
from ..run import Run, TreeRecord
from .inference import infer_phylogeny, label_known_families
from .trees import create_tree_record


def infer_loan_free_tree(run: Run, is_loan: NDArray[np.bool_], device: str) -> TreeRecord:
    """Infer a tree without the forms in `is_loan`.

    The run's method is not refitted, so the loans are the only difference from the main tree.
    """
    if not is_loan.any():
        return run.unconstrained_record
    remaining_counts = np.bincount(run.wordlist.forms.language, ~is_loan)
    if not remaining_counts.all():
        name = run.wordlist.languages[remaining_counts.argmin()].name
        raise UserError(f"Without the loans, {name} has no words left for a tree.")
    words = run.create_lexicon().transcribe_words().sort_by_content()
    words = words.select_rows(np.flatnonzero(~is_loan[words.form_indices]))
    embedder = PretrainedEmbedder.from_method(run.method, device)
    result = infer_phylogeny(
        run.method,
        words,
        permutation_test=create_permutation_test(words, run.wordlist.concepts, embedder),
        provenance=run.provenance,
        known_families=label_known_families(run.wordlist, run.provenance),
    )
    return create_tree_record(
        run,
        result.tree,
        clusters=result.distance_result.cluster_labels,
        is_likelihood=result.provenance.tree_search is not None,
    )
