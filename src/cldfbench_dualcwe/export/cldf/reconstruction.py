"""The CLDF tables of proto-forms, sound changes and irregular words."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from ...run import Run
from ..reconstruction_records import list_irregularities, list_protoforms, list_sound_changes
from .schema import (
    Table,
    declare_booleans,
    declare_decimals,
    declare_integers,
    declare_row_ids,
    declare_strings,
)

type ColumnGetter = Callable[..., Callable[[], list]]


def declare_reconstruction_tables(run: Run) -> dict[str, Table]:
    if not run.reconstruction:
        return {}
    families = run.reconstruction.families
    return {
        "protoforms.csv": _declare_protoform_table(
            _create_getter(partial(list_protoforms, run)),
            sum(len(family.protoforms) for family in families),
        ),
        "sound-changes.csv": _declare_sound_change_table(
            _create_getter(partial(list_sound_changes, run)),
            sum(len(family.laws) for family in families),
        ),
        "irregular-words.csv": _declare_irregularity_table(
            _create_getter(partial(list_irregularities, run)),
            sum(len(family.irregular_words) for family in families),
        ),
    }


def _create_getter(list_records: Callable[[], list]) -> ColumnGetter:
    """Return a function that gives one attribute of all records, computed only when written."""
    list_once = cache(list_records)

    def get_column(attribute: str, separator: str = "") -> Callable[[], list]:
        def iter_values() -> Iterator[Any]:
            for record in list_once():
                value = getattr(record, attribute)
                yield separator.join(map(str, value)) if separator else value

        return lambda: list(iter_values())

    return get_column


def _declare_protoform_table(get_column: ColumnGetter, row_count: int) -> Table:
    columns = {
        "ID": declare_row_ids(row_count),
        "Proto_Language": declare_strings(get_column("proto_language")),
        "COGID": declare_integers(get_column("cognate_set"), description="The cognate set."),
        "Concept": declare_strings(get_column("concept")),
        "Segments": declare_strings(get_column("segments"), term="segments", separator=" "),
        "Notation": declare_strings(
            get_column("notation"),
            description="With close runners-up: p|f is p or f, and (h) may be absent.",
        ),
        "Probability": declare_decimals(get_column("probability"), decimal_places=3),
        "Segment_Probabilities": declare_strings(
            get_column("segment_probabilities", " "), separator=" ", datatype="decimal"
        ),
        "Given": declare_booleans(
            get_column("is_given"), description="Whether the ancestor or the user supplied it."
        ),
        "At_Root": declare_booleans(
            get_column("is_at_root"),
            description="False if only a subgroup has the set; the form is then that subgroup's.",
        ),
        "Form_IDs": declare_strings(
            get_column("form_ids", "\t"), term="formReference", separator="\t"
        ),
    }
    return Table(columns=columns, description="The oldest form of each cognate set.")


def _declare_sound_change_table(get_column: ColumnGetter, row_count: int) -> Table:
    columns = {
        "ID": declare_row_ids(row_count),
        "Proto_Language": declare_strings(get_column("proto_language")),
        "Languages": declare_strings(
            get_column("languages", " "),
            term="languageReference",
            separator=" ",
            description="The languages below the branch.",
        ),
        "Rule": declare_strings(
            get_column("rule"), description="With a colon if the direction cannot be told."
        ),
        "Source_Segment": declare_strings(get_column("source")),
        "Target_Segment": declare_strings(get_column("target")),
        "Context": declare_strings(get_column("context")),
        "Count": declare_integers(
            get_column("count"), description="How many cognate sets show the change."
        ),
        "Direction_Probability": declare_decimals(
            get_column("direction_probability"), decimal_places=3
        ),
        "Notational": declare_booleans(
            get_column("is_notational"),
            description="Whether it may be a mere difference of transcription.",
        ),
        "COGIDs": declare_strings(get_column("cognate_sets", " "), separator=" "),
        "Exceptions": declare_strings(
            get_column("exceptions", " "),
            separator=" ",
            description="The cognate sets that meet the condition and do not show the change.",
        ),
        "Examples": declare_strings(get_column("examples", "; ")),
        "Precedes": declare_strings(
            get_column("precedes", "; "),
            description="The changes on the same branch that must have followed it.",
        ),
    }
    return Table(columns=columns, description="The sound laws of each branch.", allow_zip=False)


def _declare_irregularity_table(get_column: ColumnGetter, row_count: int) -> Table:
    columns = {
        "ID": declare_row_ids(row_count),
        "Form_ID": declare_strings(get_column("form_id"), term="formReference"),
        "Language_ID": declare_strings(get_column("language"), term="languageReference"),
        "Concept": declare_strings(get_column("concept")),
        "COGID": declare_integers(get_column("cognate_set")),
        "Protoform": declare_strings(get_column("protoform")),
        "Expected": declare_strings(get_column("expected"), description="What the laws derive."),
        "Attested": declare_strings(get_column("attested")),
        "Mismatches": declare_integers(
            get_column("mismatch_count"), description="The edit distance, without affixes."
        ),
    }
    return Table(columns=columns, description="The words that the sound laws fail to derive.")
