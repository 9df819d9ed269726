"""The steps of `borrowings`: loan detection, and optionally the tree without the loans."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..config.pipeline import PIPELINE_PARAMETERS
from ..contact.loans import Loans
from ..errors import UserError
from ..export.family_findings import describe_loans_across_links
from ..phylo.likelihood_search import LikelihoodSearch
from ..run import LOAN_FREE_TREE, Run, TreeRecord
from ..util.formatting import format_count
from ..wordlist.index import build_language_index
from .loan_free_tree import infer_loan_free_tree
from .loans import get_loan_flags, get_loan_mask, search_loans
from .search_inputs import SearchInputs
from .synchronization import RunUpdate
from .updates import update_run


class LoanAnalysis(NamedTuple):
    loans: Loans
    notes: list[str]


def find_loans(run: Run, inputs: SearchInputs, donors: Sequence[str] = ()) -> LoanAnalysis:
    """Detect loans, other than those that the user denies."""
    language_count = len(run.distances)
    is_donor = np.zeros(language_count, bool)
    is_donor[build_language_index(run.wordlist).resolve_names(donors, "--donor")] = True

    notes = []
    areas = np.zeros(language_count, int)
    if language_count > PIPELINE_PARAMETERS.max_languages_in_one_area:
        areas = run.distance_result.cluster_labels
        if not is_donor.any():
            notes.append("In a run this large, only linked families are compared with each other.")
    loans = search_loans(run, areas=areas, is_donor=is_donor, inputs=inputs)
    loans = loans.remove_denied(get_loan_flags(run).is_denied)
    return LoanAnalysis(loans, notes + describe_loans_across_links(run, loans))


def add_loans(
    run: Run, *, device: str, donors: Sequence[str] = (), include_tree: bool = False
) -> RunUpdate:
    """Detect loans and save them into the run, with the loan-free tree if `include_tree`.

    `donors` are IDs, Glottocodes or names. If there are any, only loans from them are detected.
    """
    if include_tree:
        _require_repeatable_inference(run)
    loans, notes = find_loans(run, SearchInputs(run, device), donors)

    if include_tree:
        is_loan = get_loan_mask(replace(run, loans=loans), input_flags="unless_annotated")
        loan_free_tree = infer_loan_free_tree(run, is_loan, device)
        notes.append(_describe_loan_effect(run, loan_free_tree, int(is_loan.sum())))
        update = update_run(run, loans=loans, loan_free_tree=loan_free_tree)
    else:
        update = update_run(run, loans=loans)
    return RunUpdate(run=update.run, files=update.files, notes=notes + update.notes)


def _require_repeatable_inference(run: Run) -> None:
    """Raise a `UserError`, before any computation, if the tree cannot be inferred again."""
    if run.provenance.is_tree_from_file:
        raise UserError(
            "--tree has to repeat the search for the run's tree, and that was run elsewhere. "
            "Find the loans without --tree."
        )
    if run.recipe.uses_likelihood:
        LikelihoodSearch.from_options()  # raises if IQ-TREE is not installed


def _describe_loan_effect(run: Run, loan_free_tree: TreeRecord, loan_count: int) -> str:
    run = replace(run, trees={**run.trees, LOAN_FREE_TREE: loan_free_tree})
    lost_count = sum(difference.is_lost for difference in run.compare_loan_free_tree())
    return (
        f"Without {format_count(loan_count, 'form')}, found here or flagged, the tree loses "
        f"{lost_count} of its branches: see cldf/loan-effects.csv."
    )
