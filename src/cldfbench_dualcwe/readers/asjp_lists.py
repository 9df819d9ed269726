"""The text format of the ASJP database. A line like `ENGLISH{IE.GERMANIC|...}` starts a list."""

import re
from collections import Counter
from pathlib import Path

from ..wordlist.model import Omission
from .files import check_table_size, open_binary, require_text_file
from .raw_wordlist import RawWordlist

# In the published file, the closing brace may be followed by a comment.
LANGUAGE_LINE = re.compile(
    r"\s*(?P<name>[^\s{][^\t{]*?)\s*\{(?P<wals_classification>[^|}@]*)(?:\|(?P<family>[^,@}]*))?.*"
)
# The list's status, followed by coordinates, a population and codes, all of which are optional.
STATUS_LINE = re.compile(
    r"\s*[0-3](?:\s+(?P<latitude>-?\d*\.\d+)\s*(?P<longitude>-?\d*\.\d+))?(?:\s[^/]*)?"
)
ENTRY_LINE = re.compile(
    r"\s*(?P<number>\d+)\.?(?=\s)(?: +(?P<gloss>[^\t]*)\t| +(?P<short_gloss>\S+) |\t[^\t]*\t|\t)"
    r"(?P<words>.*?)(?://.*|\s/\s*)?"
)
ROLES = ("language", "family", "latitude", "longitude", "concept", "asjp", "loan")
# ASJP numbers its concepts. These names give the concept sets that lexibank/asjp has for them.
GLOSS_OVERRIDES = {
    2: "THOU",
    27: "BARK",
    44: "TONGUE",
    45: "CLAW",
    59: "KNOW",
    64: "FLY (MOVE THROUGH AIR)",
    76: "RAINING OR RAIN",
}
LOAN_PREFIX = "%"
DETECTION_BYTES = 50_000
MAX_ENTRY_TABS = 2
MAX_QUOTED_LENGTH = 40


def _decode_lines(data: bytes) -> list[str]:
    """Decode the text. The published file is cp1252, but ASCII apart from its comments."""
    return re.split(r"\r\n?|\n", data.decode("utf-8-sig", "replace"))


def is_asjp_list(path: Path) -> bool:
    require_text_file(path)
    with open_binary(path) as file:
        lines = _decode_lines(file.read(DETECTION_BYTES))
    # A table may have braces in its metadata and "//" in a cell, but has more columns.
    has_header = any(
        "{" in line and line[0] not in "#@" and LANGUAGE_LINE.fullmatch(line) for line in lines
    )
    return has_header and any(
        "//" in line and line.rstrip().count("\t") <= MAX_ENTRY_TABS and ENTRY_LINE.fullmatch(line)
        for line in lines
    )


def read_asjp_list(path: Path) -> RawWordlist:
    with open_binary(path) as file:
        check_table_size(path, file)
        file.seek(0)
        lines = _decode_lines(file.read())
    columns: dict[str, list[str]] = {role: [] for role in ROLES}
    line_numbers = []
    omissions = []
    language: dict[str, str] = {}  # the current list's cells, by role
    name_counts = Counter[str]()
    gloss_by_number = dict(GLOSS_OVERRIDES)
    expects_status = False
    for line_number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        entry = ENTRY_LINE.fullmatch(line)
        if (not entry or "{" in line.partition("\t")[0].partition("//")[0]) and (
            match := LANGUAGE_LINE.fullmatch(line)
        ):
            language = _parse_language(match, name_counts)
            expects_status = True
            continue
        if expects_status and (match := STATUS_LINE.fullmatch(line)):
            language |= match.groupdict("")
        elif language and entry:
            gloss = (entry["gloss"] or entry["short_gloss"] or entry["number"]).strip()
            gloss = gloss_by_number.setdefault(int(entry["number"]), gloss)
            for word in map(str.strip, entry["words"].split(",")):
                for role, cell in language.items():
                    columns[role].append(cell)
                columns["concept"].append(gloss)
                columns["asjp"].append(word.lstrip(LOAN_PREFIX))
                columns["loan"].append("true" if word.startswith(LOAN_PREFIX) else "")
                line_numbers.append(line_number)
        elif language:
            reason = "neither a language's header nor an entry"
            name = f"line {line_number}: {line.strip()[:MAX_QUOTED_LENGTH]}"
            omissions.append(Omission("line", str(line_number), reason, form_count=0, name=name))
        expects_status = False
    reason = "several lists have it, so the later ones are numbered"
    omissions += [
        Omission(kind="name", item=name, reason=reason, form_count=0)
        for name, count in name_counts.items()
        if count > 1
    ]
    return RawWordlist(
        columns=columns,
        locate_row=lambda form_index: f"{path}, line {line_numbers[form_index]}",
        omissions=omissions,
        layout="ASJP lists",
    )


def _parse_language(match: re.Match[str], name_counts: Counter[str]) -> dict[str, str]:
    """Parse a list's header, and count its name in `name_counts`."""
    name = match["name"]
    name_counts[name] += 1
    return {
        "language": name if name_counts[name] == 1 else f"{name} ({name_counts[name]})",
        "family": (match["family"] or match["wals_classification"].partition(".")[0]).strip(),
        "latitude": "",
        "longitude": "",
    }
