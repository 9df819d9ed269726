"""Reading of wordlists from CLDF datasets."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from pycldf import Dataset

from ..errors import UserError
from ..util.garbage_collection import disable_gc
from ..wordlist.cognate_labels import parse_cognate_labels
from ..wordlist.identifiers import normalize_nfc, sanitize_id
from ..wordlist.limits import check_language_count
from ..wordlist.loan_flags import parse_loan_flags
from ..wordlist.model import InputDataset, Language, Omission, Wordlist
from .assembly import (
    ATTRIBUTE_PREFIX,
    assemble_wordlist,
    compute_checksum,
    infer_dataset_name,
    parse_concept,
    parse_language,
)
from .cldf_metadata import CONCEPT_SEPARATOR, get_table_path, open_dataset, read_component
from .options import ReaderOptions, assign_column_keys, merge_assigned_columns
from .tables import Table
from .transcriptions import ensure_ipa, fill_form_column

# These map a role to a CLDF property or a column name.
FORM_COLUMNS = {
    "id": "id",
    "language": "languageReference",
    "concept": "parameterReference",
    "form": "form",
    "segments": "segments",
    "ipa": "IPA",
    "loan": "Loan",
    "cognate_set": "Cognacy",
}
LANGUAGE_COLUMNS = {
    "id": "id",
    "name": "name",
    "glottocode": "glottocode",
    "latitude": "latitude",
    "longitude": "longitude",
    "family": "Family",
    "family_in_data": "Family_in_Data",
    "dataset": "Dataset",
}
CONCEPT_COLUMNS = {"id": "id", "name": "name", "concepticon": "concepticonReference"}
COGNATE_COLUMNS = {
    "form": "formReference",
    "set": "cognatesetReference",
    "index": "Morpheme_Index",
    "slice": "segmentSlice",
}
CHECKSUM_COMPONENTS = ("FormTable", "LanguageTable", "ParameterTable", "CognateTable")

type _Columns = dict[str, list[str]]


@disable_gc()
def read_cldf_wordlist(path: Path, options: ReaderOptions) -> Wordlist:
    dataset = open_dataset(path, "FormTable")
    # The language and parameter tables are optional in CLDF.
    item_tables = {
        kind: _read_assigned_columns(dataset, component, columns, options=options)
        for kind, component, columns in [
            ("language", "LanguageTable", LANGUAGE_COLUMNS | _find_attribute_columns(dataset)),
            ("concept", "ParameterTable", CONCEPT_COLUMNS),
        ]
        if component in dataset
    }
    check_language_count(path, len(item_tables.get("language", ())))
    form_table = _read_assigned_columns(
        dataset,
        "FormTable",
        FORM_COLUMNS | _find_borrowing_column(dataset, options),
        options=options,
        required=("id", "language", "concept"),
    )
    forms = form_table.columns
    forms_path = form_table.file.path
    has_ipa = ("FormTable", "IPA") in dataset and "form" not in options.headers_by_role
    fill_form_column(forms, ["form", "ipa"] if has_ipa else ["form"], options)
    omissions = []
    if "segments" not in options.headers_by_role:
        omissions = _find_unused_segment_columns(dataset, forms["segments"])
    if "CognateTable" in dataset and "cognate_set" not in options.headers_by_role:
        forms |= _read_cognate_columns(dataset, forms)
    else:
        forms["cognate_set"], label_omissions = parse_cognate_labels(forms["cognate_set"])
        omissions += label_omissions
    if "borrowing" in forms:
        is_borrowed = parse_loan_flags(forms.pop("borrowing"))
        forms["loan"] = ["true" if flag else cell for flag, cell in zip(is_borrowed, forms["loan"])]
    if "BorrowingTable" in dataset:
        forms["loan"] = _read_loan_column(dataset, forms)
    source = _describe_input(dataset)
    source_rows = _expand_concept_references(forms)

    def list_item_rows(kind: str) -> list[dict[str, str]]:
        if kind in item_tables:
            return item_tables[kind].get_rows()
        return [{"id": item_id} for item_id in set(map(normalize_nfc, set(forms[kind]))) - {""}]

    def locate_item(kind: str, index: int) -> str:
        if kind == "form":
            return form_table.locate_row(source_rows[index])
        return item_tables[kind].locate_row(index) if kind in item_tables else str(forms_path)

    wordlist = assemble_wordlist(
        forms,
        languages=[_parse_cldf_language(row, source.id) for row in list_item_rows("language")],
        concepts=[parse_concept(row) for row in list_item_rows("concept")],
        source=source,
        omissions=omissions,
        path=forms_path,
        locate_item=locate_item,
    )
    return ensure_ipa(forms_path, wordlist, options)


def _find_borrowing_column(dataset: Dataset, options: ReaderOptions) -> dict[str, str]:
    """Find the FormTable's column Borrowing, unless the user has named the loan column."""
    headers = [column.header for column in dataset["FormTable"].tableSchema.columns]
    header = next((header for header in headers if header.lower() == "borrowing"), None)
    return {"borrowing": header} if header and "loan" not in options.headers_by_role else {}


def _find_attribute_columns(dataset: Dataset) -> dict[str, str]:
    """Find the columns of the LanguageTable that have no role, by attribute key."""
    if "LanguageTable" not in dataset:
        return {}
    role_columns = [dataset.get(("LanguageTable", term)) for term in LANGUAGE_COLUMNS.values()]
    role_headers = {column.header for column in role_columns if column}
    return {
        ATTRIBUTE_PREFIX + column.header: column.header
        for column in dataset["LanguageTable"].tableSchema.columns
        if column.header not in role_headers
    }


def _read_assigned_columns(
    dataset: Dataset,
    component: str,
    default_columns: dict[str, str],
    *,
    options: ReaderOptions,
    required: Sequence[str] = ("id",),
) -> Table:
    """Read a component, with the user's column assignments overriding `default_columns`."""
    assignable_roles = set(default_columns)
    if component != "FormTable":
        assignable_roles.remove("id")  # `--column id=HEADER` refers to the form ID
    headers_by_role = {
        role: headers
        for role, headers in options.headers_by_role.items()
        if role in assignable_roles
    }
    assigned_columns = assign_column_keys(headers_by_role)
    for header in assigned_columns.values():
        if (component, header) not in dataset:
            names = ", ".join(column.header for column in dataset[component].tableSchema.columns)
            raise UserError(f"The {component} has no column {header!r}. Its columns are {names}.")
    required = [role for role in required if role not in headers_by_role]
    table = read_component(dataset, component, default_columns | assigned_columns, required)
    return replace(table, columns=merge_assigned_columns(table.columns, headers_by_role))


def _find_unused_segment_columns(dataset: Dataset, segments: list[str]) -> list[Omission]:
    """Report other columns that have segments for forms whose `segments` are empty."""
    default_column = dataset.get(("FormTable", "segments"))
    names = [
        column.header
        for column in dataset["FormTable"].tableSchema.columns
        if column is not default_column and re.search("(?i)segments|tokens", column.header)
    ]
    if not names or all(segments):
        return []
    table = read_component(dataset, "FormTable", {"id": "id"} | {name: name for name in names})
    default_option = f"--column segments={default_column.header} " if default_column else ""
    omissions = []
    for name in names:
        cell_pairs = zip(segments, table.columns[name])
        if form_count := sum(1 for default, other in cell_pairs if other and not default):
            reason = (
                "it has segments for forms that lack them. "
                f"To use them, pass {default_option}--column segments={name}"
            )
            omissions.append(
                Omission(kind="column", item=name, reason=reason, form_count=form_count)
            )
    return omissions


def _read_cognate_columns(dataset: Dataset, forms: _Columns) -> _Columns:
    """Read the first cognate set of each form, and its morpheme sets, from the CognateTable."""
    cognates = read_component(dataset, "CognateTable", COGNATE_COLUMNS, ("form", "set")).columns
    first_set_by_form = dict(
        zip(map(normalize_nfc, reversed(cognates["form"])), reversed(cognates["set"]))
    )
    return {
        "cognate_set": [
            first_set_by_form.get(normalize_nfc(form_id), "") for form_id in forms["id"]
        ],
        "morpheme_sets": _collect_morpheme_sets(cognates, forms),
    }


def _collect_morpheme_sets(cognates: _Columns, forms: _Columns) -> list[str]:
    """Build COGIDS cells from rows that give a morpheme's number or its range of segments."""
    if not any(cognates["index"]) and not any(cognates["slice"]):
        return []
    segments_by_form = dict(zip(map(normalize_nfc, forms["id"]), forms["segments"]))
    # Without any range, Segment_Slice holds morpheme numbers, as in some Lexibank datasets.
    has_segment_ranges = any(":" in cell for cell in cognates["slice"])
    sets_by_form: dict[str, dict[int, str]] = defaultdict(dict)
    for form_id, set_id, morpheme_index, segment_slice in zip(
        map(normalize_nfc, cognates["form"]), cognates["set"], cognates["index"], cognates["slice"]
    ):
        match = re.match(r"[0-9]{1,2}\b", morpheme_index or segment_slice)
        position = int(match[0]) if match else 1
        if has_segment_ranges and not morpheme_index:
            morpheme_number = segments_by_form.get(form_id, "").split()[:position].count("+") + 1
        else:
            morpheme_number = position
        sets_by_form[form_id].setdefault(morpheme_number, "_".join(set_id.split()))

    def format_cell(set_by_number: dict[int, str]) -> str:
        numbers = range(1, max(set_by_number, default=0) + 1)
        return " ".join(set_by_number.get(number, "0") for number in numbers)

    return [format_cell(sets_by_form.get(normalize_nfc(form_id), {})) for form_id in forms["id"]]


def _read_loan_column(dataset: Dataset, forms: _Columns) -> list[str]:
    """Combine the loan flags of `forms` with the target forms of the BorrowingTable."""
    table = read_component(dataset, "BorrowingTable", {"form": "targetFormReference"}, ["form"])
    loan_ids = set(map(normalize_nfc, table.columns["form"]))
    return [
        "true" if normalize_nfc(form_id) in loan_ids else flag
        for form_id, flag in zip(forms["id"], forms.get("loan") or repeat(""))
    ]


def _expand_concept_references(forms: _Columns) -> Sequence[int]:
    """Repeat each form once per concept, in place. Returns the source row of each new row."""
    if not any(CONCEPT_SEPARATOR in cell for cell in set(forms["concept"])):
        return range(len(forms["id"]))
    source_rows = []
    form_ids = []
    concept_ids = []
    for row, (form_id, cell) in enumerate(zip(forms["id"], forms["concept"])):
        for position, concept_id in enumerate(map(str.strip, cell.split(CONCEPT_SEPARATOR))):
            source_rows.append(row)
            form_ids.append(f"{form_id}-{concept_id}" if position else form_id)
            concept_ids.append(concept_id)
    forms |= {role: [cells[row] for row in source_rows] for role, cells in forms.items() if cells}
    forms |= {"id": form_ids, "concept": concept_ids}
    return source_rows


def _parse_cldf_language(row: dict[str, str], input_id: str) -> Language:
    # A collection such as lexibank-analysed has each variety's dataset, also as a prefix of its ID.
    dataset_id = row.get("dataset", "")
    if not row["id"].startswith(f"{dataset_id}-"):
        dataset_id = ""
    family = row.get("family") or row.get("family_in_data", "")
    return parse_language(row | {"family": family, "dataset": dataset_id}, input_id)


def _describe_input(dataset: Dataset) -> InputDataset:
    properties = dataset.properties
    name = properties.get("rdf:ID") or infer_dataset_name(Path(dataset.directory))
    origins = properties.get("prov:wasDerivedFrom")
    versions = [
        origin.get("dc:created", "")
        for origin in (origins if isinstance(origins, list) else [])
        if isinstance(origin, dict) and origin.get("dc:title") == "Repository"
    ]
    table_paths = [
        get_table_path(dataset, dataset[component])
        for component in CHECKSUM_COMPONENTS
        if component in dataset
    ]
    return InputDataset(
        id=sanitize_id(str(name)),
        checksum=compute_checksum(table_paths),
        title=str(properties.get("dc:title") or ""),
        version=str(versions[0]) if versions else "",
        license=str(properties.get("dc:license") or ""),
        citation=str(properties.get("dc:bibliographicCitation") or ""),
    )
