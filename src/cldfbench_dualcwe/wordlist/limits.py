"""The size limits of the input, which docs/input.md states."""

from ..errors import UserError

MAX_LANGUAGES = 30_000
MAX_FORMS = 10_000_000
MAX_LANGUAGES_TIMES_CONCEPTS = 300_000_000
MAX_SYNONYMS = 100  # forms of one language for one concept
MAX_WORD_LENGTH = 100  # segments
MAX_TEXT_LENGTH = 10_000  # characters in a cell that is used
MAX_CELL_LENGTH = 10_000_000  # characters in any cell
MAX_TABLE_BYTES = 4_000_000_000


def _check_limit(source: object, count: int, *, limit: int, unit: str) -> None:
    """Raise a `UserError` that names `source`, a path or a description, if `count > limit`."""
    if count > limit:
        raise UserError(f"{source} has over {limit:,} {unit}, which is the limit.")


def check_language_count(source: object, language_count: int, concept_count: int = 0) -> None:
    _check_limit(source, language_count, limit=MAX_LANGUAGES, unit="languages")
    _check_limit(
        source,
        language_count * concept_count,
        limit=MAX_LANGUAGES_TIMES_CONCEPTS,
        unit="languages times concepts",
    )


def check_form_count(source: object, form_count: int) -> None:
    _check_limit(source, form_count, limit=MAX_FORMS, unit="rows")


def check_byte_count(source: object, byte_count: int) -> None:
    _check_limit(source, byte_count, limit=MAX_TABLE_BYTES, unit="bytes")
