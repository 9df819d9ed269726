"""Classification of the lines of a wide table, where a line is either a row or a column.

A language line holds one language's words, and a concept line one concept's. The rules are the
same for both orientations of the table.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..config.readers import LayoutParameters
from ..wordlist.cell_parsing import is_placeholder
from ..wordlist.glosses import compute_gloss_fraction, is_english_gloss
from .headers import normalize_header

ANNOTATION_WORDS = r"gloss(es)?|translations?|cogids?|cognates?|cognacy|comments?|remarks?|notes"
# Names of lines that describe each concept, and so lie among the languages.
CONCEPT_METADATA_NAME = re.compile(
    r"(?i)^(#|no\.?|nr\.?|num(ber)?|pos|part of speech|category|page|rank|iso(\W.*|code|\d.*)?)$"
    rf"|(^|[\W_])({ANNOTATION_WORDS}|id|note|sources?|field|domain|loans?|meanings?|concepts?"
    r"|concepticon|swadesh|definitions?|descriptions?|examples?|etymology|references?)($|[\W_])"
)
BRACKETED_NAME = re.compile(r"\s*[(\[]([^][()]*)[)\]]")
# Names of lines that describe each language or annotate a concept, and so lie among the concepts.
LANGUAGE_METADATA_NAME = re.compile(
    rf"(?i)(id|iso\W*(code|[\d-]*)|glottocode|glottolog|latitude|longitude|informant|subgroup"
    rf"|doculect|(.*[\W_])?({ANNOTATION_WORDS})([\W_]+(id|set|class|code)s?)?\W*)"
)
# These are concepts too. They are metadata if their cells are capitalized or numbers.
AMBIGUOUS_METADATA_NAME = re.compile(
    "name|language(name)?|dialect|variety|family|branch|group|clade|classification|region|area"
    "|country|village|location|place|date|year|speakers?|sources?|references?|note|no|nr|number"
)
METADATA_COLUMN_NAME = re.compile("note|sources?|date|speaker|region")  # whatever the cells are
GLOSS_LANGUAGE_NAME = re.compile(
    r"(?i)(english|spanish|espa[nñ]ol|castellano|portuguese|portugu[eê]s|french|fran[cç]ais|german"
    r"|deutsch|dutch|italian|russian|swedish|polish|turkish|latin|chinese|japanese|arabic|greek)\b"
)
COGNATE_CODE = r"[(\[]?(?:[A-Za-z]|\d+[a-z]?|[A-Z]+\d+)[)\]?]*"
COGNATE_CODES = re.compile(rf"{COGNATE_CODE}(?:\s*[,;/]\s*{COGNATE_CODE})*")
PHONETIC_LETTER = re.compile("[\u0250-\u02ffŋθðβχ]")
NO_WORDS_REASON = "it seems to hold no words"
CODES_REASON = "it seems to hold numbers or cognate codes"
GLOSSES_REASON = "it seems to hold glosses, and not IPA"


class Line(NamedTuple):
    name: str
    cells: list[str]

    @property
    def values(self) -> list[str]:
        """The cells that are neither empty nor a placeholder."""
        return [cell for cell in self.cells if cell and not is_placeholder(cell)]


def is_gloss_language(name: str) -> bool:
    """Test for the name of a language that wordlists are commonly glossed in."""
    return GLOSS_LANGUAGE_NAME.match(name) is not None


def has_concept_metadata_name(name: str) -> bool:
    """Test a language line's name. Brackets, as in "Kui (field notes)", mostly cite a source."""
    return bool(CONCEPT_METADATA_NAME.search(BRACKETED_NAME.sub("", name))) or any(
        re.fullmatch(ANNOTATION_WORDS, text.lower()) for text in BRACKETED_NAME.findall(name)
    )


def _compute_fraction(values: list[str], predicate: Callable[[str], object]) -> float:
    return sum(1 for value in values if predicate(value)) / max(len(values), 1)


def _is_numeric(value: str) -> bool:
    return not any(map(str.isalpha, value))


def _is_capitalized(value: str) -> bool:
    return value[0].isupper() or value[0].isdigit()


def classify_concept_lines(
    lines: list[Line], *, are_columns: bool, parameters: LayoutParameters
) -> list[str]:
    """Give the reason why each line is no concept, or "" if it is one."""
    line_values = [line.values for line in lines]

    def mark_lines(predicate: Callable[[str], object]) -> list[bool]:
        threshold = parameters.min_line_fraction
        return [_compute_fraction(values, predicate) >= threshold for values in line_values]

    is_numeric = mark_lines(_is_numeric)
    has_codes = mark_lines(COGNATE_CODES.fullmatch)
    is_capitalized = mark_lines(_is_capitalized)
    # Words of one letter look like codes, so a few such lines prove nothing by themselves.
    min_code_count = max(2, parameters.min_code_line_fraction * len(lines))
    are_codes_regular = min_code_count <= sum(has_codes) < len(lines)
    are_words_capitalized = 2 * sum(is_capitalized) > len(lines)
    reasons = []
    previous_key = None
    for index, line in enumerate(lines):
        key = normalize_header(line.name)
        is_subordinate = key in ("", previous_key, "meaning") or line.name.startswith("*")
        previous_key = key
        if is_numeric[index] or (has_codes[index] and (are_codes_regular or is_subordinate)):
            reasons.append(CODES_REASON)
        elif (
            LANGUAGE_METADATA_NAME.fullmatch(line.name)
            or (are_columns and METADATA_COLUMN_NAME.fullmatch(key))
            or (
                AMBIGUOUS_METADATA_NAME.fullmatch(key)
                and is_capitalized[index]
                and not are_words_capitalized
            )
        ):
            reasons.append(NO_WORDS_REASON)
        elif is_subordinate and _are_english_glosses(line_values[index], parameters):
            reasons.append(GLOSSES_REASON)
        else:
            reasons.append("")
    return reasons


def _are_english_glosses(values: list[str], parameters: LayoutParameters) -> bool:
    fraction = _compute_fraction(values, lambda value: is_english_gloss(value.strip("'‘’\"“”")))
    return len(values) > 1 and fraction >= parameters.min_line_fraction


def find_filler_value(values: list[str], parameters: LayoutParameters) -> str | None:
    """Find a value, such as "x" or "nd", that one language has for too many concepts for a word."""
    [(filler, count)] = Counter(values).most_common(1) or [("", 0)]
    is_frequent = count >= max(
        parameters.min_category_cells, parameters.min_filler_fraction * len(values)
    )
    others = [value for value in values if value != filler]
    are_others_words = len(others) >= parameters.min_label_count and (
        len(set(others)) >= parameters.min_line_fraction * len(others)
    )
    return filler if is_frequent and are_others_words else None


def classify_language_line(
    line: Line, concept_names: list[str], *, is_phonetic: bool, parameters: LayoutParameters
) -> str:
    """Give the reason why a line is no language, or "" if it is one.

    `is_phonetic` says whether the table's words are transcriptions, which no gloss can be.
    """
    values = line.values
    has_codes = len(values) >= parameters.min_label_count and (
        _compute_fraction(values, COGNATE_CODES.fullmatch) >= parameters.min_line_fraction
    )
    if has_codes or _compute_fraction(values, _is_numeric) > 0.5:
        return CODES_REASON
    if len(values) >= max(
        parameters.min_category_cells, parameters.min_cells_per_category * len(set(values))
    ):
        return NO_WORDS_REASON
    if is_phonetic and is_translation(line, concept_names, parameters):
        return GLOSSES_REASON
    return ""


def is_translation(line: Line, concept_names: list[str], parameters: LayoutParameters) -> bool:
    """Test whether a language line repeats the concepts' names, or translates them."""
    values = line.values
    copy_count = sum(
        1 for cell, name in zip(line.cells, concept_names) if cell and cell.lower() == name.lower()
    )
    if values and copy_count >= max(2, parameters.min_line_fraction * len(values)):
        return True
    if len(values) < parameters.min_translation_cells:
        return False
    is_orthographic = is_gloss_language(line.name) and not PHONETIC_LETTER.search("".join(values))
    threshold = (
        parameters.min_named_translation_fraction
        if is_orthographic
        else parameters.min_translation_fraction
    )
    return compute_gloss_fraction(values[: parameters.gloss_sample_size]) > threshold
