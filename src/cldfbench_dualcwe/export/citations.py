"""Extraction of the authors and the year from a dataset's citation, which is free text."""

import re
from typing import NamedTuple

YEAR = r"(?P<year>1[5-9]\d\d|20\d\d)[a-z]?"
YEAR_SUFFIX = r"(?:[-–/]\d{0,4})?(?:, [\w ]+(?=\)))?"  # the end of a range, or a month
# As in "Authors (2012): Title" and "Authors. 2012. Title".
LEADING_YEAR = re.compile(
    rf"(?P<authors>\D+?)[\s,]*[(\[]?{YEAR}{YEAR_SUFFIX}[)\]]?[\s.,:]+(?P<rest>.*)"
)
# As in "Authors. Title. 2012." The period after an initial does not end the authors.
LEADING_AUTHORS = re.compile(r"(?P<authors>[^,.\d]+,\D+?\w\w)\.\s+(?P<rest>.*)")
ANY_YEAR = re.compile(rf"(?<![\w./-]){YEAR}(?![\w/]|\.\d)")
EDITOR_NOTE = re.compile(r"(?i)[\s,]*\(?\b(eds?|editors?|hrsg)\b\.?\)?")
ET_AL = re.compile(r",? et al\.?")
AUTHOR_SEPARATOR = re.compile(r"\s*;\s*(?:(?:and|&)\s+)?|,?\s+(?:and|&)\s+")
TRAILING_INITIALS = re.compile(r"(?P<surname>.+?) (?P<initials>(?:[A-Z]\.?){1,3})")
# A word of a personal name: capitalized, or a particle such as "van".
NAME_WORD = re.compile(
    r"[^\W\d_a-z][\w.'’-]*|(?:d[aeiou]s?|v[ao]n|de[lnr]|te[nr]|la|le|y|e)|(?:al-|el-|d['’])\w+"
)
MAX_NAME_WORDS = 6
MAX_CITATION_LENGTH = 5_000


class Citation(NamedTuple):
    authors: str  # in BibTeX's form "Surname, Given and ...", or empty if unknown
    year: str
    remainder: str  # the text without a leading list of authors and year


def parse_citation(text: str) -> Citation:
    """Parse a citation. Text that does not begin with personal names has no authors."""
    if len(text) > MAX_CITATION_LENGTH:
        return Citation(authors="", year="", remainder=text)
    year = year_match["year"] if (year_match := ANY_YEAR.search(text)) else ""
    for pattern in (LEADING_YEAR, LEADING_AUTHORS):
        if (match := pattern.fullmatch(text)) and (authors := _parse_authors(match["authors"])):
            return Citation(
                authors=" and ".join(authors),
                year=match.groupdict().get("year", year),
                remainder=match["rest"],
            )
    return Citation(authors="", year=year, remainder=text)


def _parse_authors(text: str) -> list[str]:
    """Split a list of names into "Surname, Given" items. Returns none if any is not a name."""
    text, other_count = ET_AL.subn("", EDITOR_NOTE.sub("", text))
    text = re.sub(r"(?<=\w\w)\.$|(?<=\.)\.$", "", text.strip(" ,:"))
    groups = AUTHOR_SEPARATOR.split(text)
    authors = [
        name for group in groups for name in _split_names(group, is_inverted="," in groups[-1])
    ]
    word_lists = [author.replace(",", " ").split() for author in authors]
    are_names = not re.search(r"\w{3}\. ", text) and all(
        0 < len(words) <= MAX_NAME_WORDS and all(map(NAME_WORD.fullmatch, words))
        for words in word_lists
    )
    return [*authors, *["others"] * other_count] if are_names else []


def _split_names(group: str, *, is_inverted: bool) -> list[str]:
    """Split at commas, each of which separates either two names or a surname from given names.

    `is_inverted` says whether the list's last name has its surname first.
    """
    parts = [part.strip() for part in group.split(",") if part.strip()]
    names: list[str] = []
    while parts:
        first, *others = parts
        is_surname = (
            others
            and not TRAILING_INITIALS.fullmatch(first)
            and (
                " " not in first
                or " " not in others[0]
                or others[0].endswith(".")
                or (is_inverted and len(parts) == 2 and not names)
            )
        )
        if is_surname:
            names.append(f"{first}, {others.pop(0)}")
        elif match := TRAILING_INITIALS.fullmatch(first):
            names.append(f"{match['surname']}, {match['initials']}")
        else:
            given_names, _, surname = first.rpartition(" ")
            names.append(f"{surname}, {given_names}" if given_names else surname)
        parts = others
    return names
