"""Reading of wordlists without metadata: LingPy files, CSV, spreadsheets and metadata-free CLDF."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..config.readers import LAYOUT_PARAMETERS
from ..util.garbage_collection import disable_gc
from ..wordlist.annotations import PROTO_TAG
from ..wordlist.cell_parsing import split_segmented_synonyms
from ..wordlist.cognate_labels import parse_cognate_labels, parse_morpheme_labels
from ..wordlist.identifiers import sanitize_id
from ..wordlist.limits import check_language_count
from ..wordlist.loan_flags import is_loan_cognate_id
from ..wordlist.model import InputDataset, Wordlist
from ..wordlist.synonyms import Synonym, expand_synonyms
from .asjp_lists import is_asjp_list, read_asjp_list
from .assembly import (
    ATTRIBUTE_PREFIX,
    assemble_wordlist,
    compute_checksum,
    infer_dataset_name,
    parse_concept,
    parse_language,
)
from .column_aliases import ATTRIBUTE_ROLES, DEFAULT_ALIASES, WORD_ROLES
from .headers import ColumnAliases, normalize_header
from .layouts import has_wordlist_header, read_raw_wordlist
from .options import ReaderOptions, coalesce_columns
from .spelling_variants import merge_spelling_variants
from .spreadsheets import find_workbook, list_sheets
from .tables import TableFile, read_table
from .transcriptions import ensure_ipa, fill_form_column
from .wide_blocks import KEEP_HINT
from .wide_lines import GLOSSES_REASON

CLDF_FORMS_FILE = "forms.csv"
CLDF_ITEM_FILES = {"language": "languages.csv", "concept": "parameters.csv"}
# A fast prefilter for cells of segments that may hold synonyms, a note or a placeholder.
FREE_TEXT_INDICATOR = re.compile("[,;/~(NX#0]|^[a-z.]{3}|^no ")


@disable_gc()
def read_plain_wordlist(path: Path, options: ReaderOptions) -> Wordlist:
    path = _select_sheet(path, options)
    if is_asjp_list(path):
        raw = read_asjp_list(path)
    else:
        raw = read_raw_wordlist(path, options, default_language=_infer_name(path))
    check_language_count(path, len(set(raw.columns["language"]) - {""}))
    omissions = list(raw.omissions)
    if "cognate_set" in raw.columns:
        raw.columns["cognate_set"], label_omissions = parse_cognate_labels(
            raw.columns["cognate_set"]
        )
        omissions += label_omissions
    columns = _complete_columns(raw.columns, options)
    item_files = _find_item_files(path)
    source = _describe_input(path, item_files.values())
    source = replace(source, layout=raw.describe_layout(source.title))

    item_rows = {}
    for kind, paired_role, catalog_role in [
        ("language", "concept", "glottocode"),
        ("concept", "language", "concepticon"),
    ]:
        merged = merge_spelling_variants(
            columns[kind],
            paired_names=columns[paired_role],
            catalog_ids=columns[catalog_role],
            kind=kind,
        )
        columns[kind] = merged.names
        omissions += merged.omissions
        item_rows[kind] = _collect_item_rows(
            raw.columns | {kind: merged.names}, kind, item_files.get(kind)
        )

    def locate_item(kind: str, index: int) -> str:
        row_index = index if kind == "form" else columns[kind].index(item_rows[kind][index]["id"])
        return raw.locate_row(row_index)

    wordlist = assemble_wordlist(
        columns,
        languages=[parse_language(row, source.id) for row in item_rows["language"]],
        concepts=[parse_concept(row) for row in item_rows["concept"]],
        source=source,
        omissions=omissions,
        path=path,
        locate_item=locate_item,
    )
    if options.prefers_ipa:
        wordlist = _drop_gloss_languages(wordlist, options)
    if raw.columns.keys() & WORD_ROLES == {"asjp"}:
        options = replace(options, is_asjp=True)
    if "merge_base" in raw.columns:
        wordlist = _drop_reconstructed_languages(wordlist, columns)
    return ensure_ipa(path, _expand_segmented_synonyms(wordlist), options)


def _drop_reconstructed_languages(wordlist: Wordlist, columns: Mapping[str, list[str]]) -> Wordlist:
    """Drop the proto-languages of a run's own wordlist.tsv, which are results and not data."""
    rows = zip(columns["language"], columns["merge_base"])
    proto_ids = {sanitize_id(name) for name, base in rows if base.startswith(PROTO_TAG)}
    is_proto = [language.id in proto_ids for language in wordlist.languages]
    return wordlist.drop_languages(is_proto, "reconstructed by an earlier run")


def _select_sheet(path: Path, options: ReaderOptions) -> Path:
    """Select a workbook's sheet if it is the only one with a wordlist, and else return `path`."""
    sheets = list_sheets(path)
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if has_wordlist_header(sheet, options)]
    return sheets[0] if len(sheets) == 1 else path


def _is_cldf_form_table(path: Path) -> bool:
    return path.name.lower() == CLDF_FORMS_FILE


def _infer_name(path: Path) -> str:
    """Name a dataset after its file or, since every CLDF dataset has a forms.csv, its directory."""
    name = infer_dataset_name(path.parent) if _is_cldf_form_table(path) else path.stem
    return _decode_file_name(name)


def _decode_file_name(name: str) -> str:
    """Decode the bytes of a file name as UTF-8, regardless of the locale."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _find_item_files(path: Path) -> dict[str, Path]:
    """Find the language and concept tables of metadata-free CLDF, by kind."""
    if not _is_cldf_form_table(path):
        return {}
    candidates = {kind: path.with_name(name) for kind, name in CLDF_ITEM_FILES.items()}
    return {kind: candidate for kind, candidate in candidates.items() if candidate.exists()}


def _describe_input(path: Path, item_files: Iterable[Path]) -> InputDataset:
    workbook = find_workbook(path)
    name = _infer_name(path)
    checksum = compute_checksum([workbook or path, *item_files])
    if workbook not in (None, path):  # `path` denotes one sheet
        name = f"{_decode_file_name(path.parent.stem)}_{path.name}"
        checksum = f"{checksum}/{path.name}"
    return InputDataset(id=sanitize_id(name), checksum=checksum, title=_decode_file_name(path.name))


def _complete_columns(
    raw_columns: dict[str, list[str]], options: ReaderOptions
) -> dict[str, list[str]]:
    """Add a column for every role, and derive form IDs, forms, loan flags and cognate sets."""
    form_count = len(raw_columns["language"])
    columns = dict.fromkeys(DEFAULT_ALIASES, [""] * form_count) | raw_columns
    fill_form_column(columns, raw_columns, options)
    if "id" not in raw_columns:
        columns["id"] = list(map(str, range(1, form_count + 1)))
    if "borrowing" in raw_columns or "detected" in raw_columns:
        columns["loan"] = coalesce_columns(
            [columns["loan"], columns["borrowing"], columns["detected"]]
        )
    if "cognate_set" in raw_columns:
        labels = raw_columns["cognate_set"]
        columns["loan"] = [
            "true" if is_loan_cognate_id(label) else flag
            for label, flag in zip(labels, columns["loan"])
        ]
        columns["cognate_set"] = [label.removeprefix("-") for label in labels]
    if "morpheme_sets" in raw_columns:
        columns["morpheme_sets"] = list(map(parse_morpheme_labels, raw_columns["morpheme_sets"]))
    return columns


def _collect_item_rows(
    columns: Mapping[str, list[str]], kind: str, item_file: Path | None
) -> list[dict[str, str]]:
    """Collect the attributes of each language or concept from `item_file` and the form columns.

    The first non-empty value in a form column applies to the whole item.
    """
    rows = {item_id: {"id": item_id} for item_id in dict.fromkeys(columns[kind]) if item_id}
    aliases = {role: DEFAULT_ALIASES[role] for role in ATTRIBUTE_ROLES[kind]}
    aliases |= {"id": ["ID"], "name": ["NAME"]}
    if item_file and kind == "language":
        aliases |= _find_attribute_columns(item_file, aliases)
    if item_file and (table := read_table(item_file, aliases, ["id"])):
        for row in table.get_rows():
            if row["id"] in rows:
                rows[row["id"]].update(row)
    attribute_keys = [
        key
        for key in columns
        if key in ATTRIBUTE_ROLES[kind] or (kind == "language" and key.startswith(ATTRIBUTE_PREFIX))
    ]
    for role in attribute_keys:
        for item_id, value in reversed(dict.fromkeys(zip(columns[kind], columns[role]))):
            if item_id and value:
                rows[item_id][role] = value
    return list(rows.values())


def _find_attribute_columns(path: Path, aliases: ColumnAliases) -> dict[str, list[str]]:
    """Find the uniquely named columns of a language table that have none of `aliases`."""
    header = TableFile(path=path, required_aliases=[aliases["id"]]).read_header()
    all_names = [*header, *(alias for names in aliases.values() for alias in names)]
    name_counts = Counter(map(normalize_header, all_names))
    return {
        ATTRIBUTE_PREFIX + name: [name]
        for name in header
        if name and name_counts[normalize_header(name)] == 1
    }


def _drop_gloss_languages(wordlist: Wordlist, options: ReaderOptions) -> Wordlist:
    """Drop the languages whose unsegmented forms are the names of their concepts."""
    forms = wordlist.forms
    names = [concept.name.lower() for concept in wordlist.concepts]
    is_copy = [
        not segments and form.lower() == names[concept_index]
        for form, segments, concept_index in zip(forms.form, forms.segments, forms.concept.tolist())
    ]
    language_count = len(wordlist.languages)
    copy_counts = np.bincount(forms.language, is_copy, language_count)
    min_counts = LAYOUT_PARAMETERS.min_line_fraction * np.bincount(
        forms.language, None, language_count
    )
    is_kept = [language.name in options.kept_names for language in wordlist.languages]
    is_gloss = copy_counts >= np.maximum(min_counts, LAYOUT_PARAMETERS.min_translation_cells)
    return wordlist.drop_languages(is_gloss & ~np.array(is_kept), GLOSSES_REASON + KEEP_HINT)


def _expand_segmented_synonyms(wordlist: Wordlist) -> Wordlist:
    """Split the cells of segments that hold several words, and drop placeholders."""
    forms = wordlist.forms
    synonyms = {
        row: [
            Synonym(form=forms.form[row], segments=segments)
            for segments in split_segmented_synonyms(cell)
        ]
        for row, cell in enumerate(forms.segments.tolist())
        if FREE_TEXT_INDICATOR.search(cell)
    }
    return expand_synonyms(wordlist, synonyms)
