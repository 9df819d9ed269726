from dataclasses import replace

import numpy as np
import pytest

from cldfbench_dualcwe.contact.loans import NO_SOURCE, Loans
from cldfbench_dualcwe.pipeline.loans import get_loan_flags, get_loan_mask, remove_denied_loans
from cldfbench_dualcwe.wordlist.annotations import LOAN_COLUMN, Annotations

DETECTED, USER_FLAGGED, INPUT_FLAGGED, INPUT_FLAGGED_AND_DENIED = range(4)


def add_detected_loans(run, form_indices):
    is_loan = np.isin(np.arange(len(run.wordlist.forms)), form_indices)
    loans = Loans(
        score=is_loan.astype(float),
        is_loan=is_loan,
        cluster=np.cumsum(is_loan) * is_loan,
        source=np.full(len(is_loan), NO_SOURCE),
    )
    return replace(run, loans=loans)


@pytest.fixture
def flagged_run(run):
    forms = run.wordlist.forms
    is_input_loan = np.isin(np.arange(len(forms)), [INPUT_FLAGGED, INPUT_FLAGGED_AND_DENIED])
    cells = np.full(len(forms), "", object)
    cells[USER_FLAGGED] = "yes"
    cells[INPUT_FLAGGED_AND_DENIED] = "no"
    return replace(
        add_detected_loans(run, [DETECTED]),
        wordlist=replace(run.wordlist, forms=replace(forms, loan=is_input_loan)),
        annotations=replace(Annotations.create_empty(len(forms)), columns={LOAN_COLUMN: cells}),
    )


@pytest.mark.parametrize(
    "input_flags, expected",
    [
        ("none", [DETECTED, USER_FLAGGED]),
        ("unless_annotated", [DETECTED, USER_FLAGGED, INPUT_FLAGGED]),
        ("all", [DETECTED, USER_FLAGGED, INPUT_FLAGGED, INPUT_FLAGGED_AND_DENIED]),
    ],
)
def test_loan_mask_input_flag_policy(flagged_run, input_flags, expected):
    assert np.flatnonzero(get_loan_mask(flagged_run, input_flags=input_flags)).tolist() == expected


def test_loan_flags_ignore_detection(flagged_run):
    flags = get_loan_flags(flagged_run)
    assert np.flatnonzero(flags.is_flagged).tolist() == [USER_FLAGGED, INPUT_FLAGGED]
    assert np.flatnonzero(flags.is_denied).tolist() == [INPUT_FLAGGED_AND_DENIED]


def test_remove_denied_loans(flagged_run):
    assert remove_denied_loans(flagged_run) is flagged_run.loans
    loans = remove_denied_loans(
        add_detected_loans(flagged_run, [DETECTED, INPUT_FLAGGED_AND_DENIED])
    )
    assert np.flatnonzero(loans.is_loan).tolist() == [DETECTED]
    assert np.flatnonzero(loans.cluster).tolist() == [DETECTED]
