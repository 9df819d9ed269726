"""Reading of the long format, which has one row per form."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..config.readers import LayoutParameters
from ..errors import UserError
from ..wordlist.glosses import compute_gloss_fraction
from ..wordlist.model import Omission
from .assembly import ATTRIBUTE_PREFIX
from .column_aliases import WORD_ROLES
from .error_cells import clear_error_cells
from .header_candidates import HeaderCandidate
from .headers import ColumnAliases, normalize_header
from .options import ReaderOptions, assign_column_keys, merge_assigned_columns
from .raw_wordlist import (
    MAX_LISTED_ITEMS,
    RawWordlist,
    create_missing_column_error,
    describe_header,
    format_names,
)

type _Columns = dict[str, list[str]]


def read_long_table(
    header: HeaderCandidate,
    aliases: ColumnAliases,
    options: ReaderOptions,
    *,
    default_language: str,
    parameters: LayoutParameters,
) -> RawWordlist:
    """Read the table below `header`. Without a language column, it is `default_language`'s list."""
    path = header.path
    assigned_headers = assign_column_keys(options.headers_by_role)
    assigned_aliases = {key: [name] for key, name in assigned_headers.items()}
    all_aliases = {**aliases, **assigned_aliases}
    table = header.file.read_columns(all_aliases | _find_attribute_columns(header, aliases))
    assert table is not None
    for key, name in assigned_headers.items():
        if key not in table.columns:
            raise UserError(f"{path} has no column {name!r}. {describe_header(table.header)}")
    omissions = []
    for key, cells in table.columns.items():
        # An ID column stays as it is, and an assigned role is read under its own keys.
        if key in all_aliases and key != "id" and key not in options.headers_by_role:
            name = _get_column_name(header, all_aliases[key])
            omissions += clear_error_cells(cells, name, table.locate_row)
    columns = merge_assigned_columns(table.columns, options.headers_by_role)
    if columns.keys().isdisjoint(WORD_ROLES):
        raise create_missing_column_error(path, aliases, table.header)
    if options.headers_by_role.keys().isdisjoint({"concept", *WORD_ROLES}):
        _reject_swapped_columns(columns, header, aliases, parameters)

    layout = "one row for each word"
    if "language" not in columns:
        concepts = list(filter(None, columns["concept"]))
        if len(concepts) >= parameters.max_rows_per_label * max(len(set(concepts)), 1):
            raise create_missing_column_error(path, aliases, table.header)  # several languages
        columns["language"] = [default_language] * len(table)
        layout = "one language's list"
    elif "language" not in options.headers_by_role:
        for role in ("label", "variety"):
            omissions += _split_varieties(columns, columns.get(role, []))
    if "id" in columns and "id" not in options.headers_by_role:
        omissions += _drop_shared_ids(columns)
    columns = {
        key: cells
        for key, cells in columns.items()
        if not key.startswith(ATTRIBUTE_PREFIX) or _is_constant_per_key(columns["language"], cells)
    }
    return RawWordlist(
        columns=columns, locate_row=table.locate_row, omissions=omissions, layout=layout
    )


def _get_column_name(header: HeaderCandidate, aliases: Sequence[str]) -> str:
    return header.cells[header.find_column(aliases) or 0]


def _is_constant_per_key(keys: list[str], values: list[str]) -> bool:
    return len(set(zip(keys, values))) == len(set(keys))


def _find_attribute_columns(header: HeaderCandidate, aliases: ColumnAliases) -> _Columns:
    """Find the columns without a role that are constant per language in the first rows."""
    if (language_index := header.find_column(aliases["language"])) is None:
        return {}
    role_names = {normalize_header(alias) for names in aliases.values() for alias in names}
    languages = header.get_cells_below(language_index)
    name_counts = Counter(header.names)
    return {
        ATTRIBUTE_PREFIX + header.cells[index]: [name]
        for index, name in enumerate(header.names)
        if name
        and name not in role_names
        and name_counts[name] == 1
        and _is_constant_per_key(languages, header.get_cells_below(index))
    }


def _reject_swapped_columns(
    columns: _Columns, header: HeaderCandidate, aliases: ColumnAliases, parameters: LayoutParameters
) -> None:
    """Raise a `UserError` if the only word column holds the glosses, as under Word and Gloss."""
    if columns.keys() & WORD_ROLES != {"form"}:
        return
    forms, concepts = (list(dict.fromkeys(columns[role])) for role in ("form", "concept"))
    if len(forms) < parameters.min_translation_cells:
        return
    # Languages share their concepts, and differ in their forms.
    has_shared_forms = len(concepts) >= parameters.min_swapped_ratio * len(forms)
    sample_size = parameters.gloss_sample_size
    has_gloss_forms = not any(map(str.isdigit, "".join(concepts[:sample_size]))) and (
        compute_gloss_fraction(forms[:sample_size]) - compute_gloss_fraction(concepts[:sample_size])
        >= parameters.min_contradicting_difference
    )
    if has_shared_forms or has_gloss_forms:
        form_name = _get_column_name(header, aliases["form"])
        concept_name = _get_column_name(header, aliases["concept"])
        examples = format_names(forms[:MAX_LISTED_ITEMS], MAX_LISTED_ITEMS)
        raise UserError(
            f"{header.path}: the column {form_name!r} seems to hold the concepts ({examples}), and "
            f"{concept_name!r} the forms. Pass --column 'concept={form_name}' "
            f"--column 'form={concept_name}' if so, and else --column 'form={form_name}'."
        )


def _drop_shared_ids(columns: _Columns) -> list[Omission]:
    """Remove an ID column that numbers the concepts or the languages, and not the forms."""
    ids = columns["id"]
    id_count = len(set(ids))
    if id_count == len(ids) or id_count < 2:
        return []
    is_numbering = 2 * id_count <= len(ids) or (
        len(set(columns["concept"])) == id_count and _is_constant_per_key(ids, columns["concept"])
    )
    if not is_numbering:
        return []
    del columns["id"]
    reason = "its values repeat, so the forms are numbered by row instead"
    return [Omission(kind="column", item="ID", reason=reason, form_count=0)]


def _split_varieties(columns: _Columns, variety_names: list[str]) -> list[Omission]:
    """Split each language whose varieties have separate wordlists, in `columns["language"]`.

    Wordlists are separate if one has over half of the concepts of the largest.
    """
    languages = columns["language"]
    if len(set(zip(languages, variety_names))) <= len(set(languages)):
        return []
    concept_sets: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for language, variety, concept in zip(languages, variety_names, columns["concept"]):
        concept_sets[language][variety].add(concept)
    split_languages = set()
    for language, concepts_by_variety in concept_sets.items():
        largest, *others = sorted(concepts_by_variety.values(), key=len, reverse=True)
        if language and any(2 * len(largest & other) > len(largest) for other in others):
            split_languages.add(language)
    columns["language"] = [
        f"{variety} ({language})" if language in split_languages and variety else language
        for language, variety in zip(languages, variety_names)
    ]
    reason = "read as several varieties, which another column tells apart"
    return [
        Omission(kind="name", item=language, reason=reason, form_count=0)
        for language in sorted(split_languages)
    ]
