"""The CLDF tables of cognates and loans."""

import numpy as np

from ...cognacy.cognates import Origin
from ...run import Run
from ...util.string_column import StringColumn
from ..delimited import format_integer_lists, format_integers
from .schema import Table, declare_categories, declare_decimals, declare_row_ids, declare_strings

# In the order of the values of `Origin`.
DETECTION_METHODS = {
    Origin.NONE: "",
    Origin.AUTOMATIC: "DualCWE",
    Origin.DATASET: "dataset",
    Origin.USER: "edited wordlist",
}


def declare_cognate_tables(run: Run) -> dict[str, Table]:
    """Declare the CognateTable, with one row for each form that is in a cognate set."""
    if not (cognates := run.cognates):
        return {}
    is_in_set = cognates.label > 0

    def select_alignments() -> StringColumn:
        cells = cognates.alignment or [""] * len(is_in_set)
        return StringColumn.from_strings(cells).select_rows(is_in_set)

    def select_morpheme_sets() -> StringColumn:
        cells = format_integer_lists(cognates.morpheme_labels, cognates.morpheme_counts)
        return cells.select_rows(is_in_set)

    def select_form_ids() -> StringColumn:
        return run.wordlist.forms.get_text_column("id").select_rows(is_in_set)

    columns = {
        "ID": declare_strings(select_form_ids, term="id"),
        "Form_ID": declare_strings(select_form_ids, term="formReference"),
        "Cognateset_ID": declare_strings(
            lambda: format_integers(cognates.label[is_in_set]), term="cognatesetReference"
        ),
        "Alignment": declare_strings(select_alignments, term="alignment", separator=" "),
        "Morpheme_Sets": declare_strings(
            select_morpheme_sets, description="One for each morpheme.", separator=" "
        ),
        "Confidence": declare_decimals(cognates.confidence[is_in_set], decimal_places=2),
        "Cognate_Detection_Method": declare_categories(
            DETECTION_METHODS.values(), cognates.origin[is_in_set]
        ),
    }
    return {"cognates.csv": Table(columns=columns, component="CognateTable", allow_zip=False)}


def declare_loan_tables(run: Run) -> dict[str, Table]:
    """Declare the BorrowingTable, with one row for each likely loan."""
    if not (loans := run.loans):
        return {}
    form_ids = run.wordlist.forms.id
    source_forms = loans.source[loans.is_loan]
    columns = {
        "ID": declare_row_ids(len(source_forms)),
        "Target_Form_ID": declare_strings(form_ids[loans.is_loan], term="targetFormReference"),
        "Source_Form_ID": declare_strings(
            np.where(source_forms >= 0, form_ids[source_forms], ""), term="sourceFormReference"
        ),
        "Cluster_ID": declare_strings(
            lambda: format_integers(loans.cluster[loans.is_loan]),
            description="The words that share a loan.",
        ),
        "Score": declare_decimals(loans.score[loans.is_loan]),
    }
    table = Table(
        columns=columns,
        component="BorrowingTable",
        description="Likely loans. Without a source form, the form may be the donor as well as the "
        "recipient.",
        allow_zip=False,
    )
    return {"borrowings.csv": table}
