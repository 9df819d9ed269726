"""Parsing of free-text cells, which may hold synonyms, notes or a placeholder for missing data."""

import re
from typing import NamedTuple

from .glosses import is_english_gloss
from .respelling import SymbolChange

# Partly case-sensitive, since "na", "nan" and "none" are words in many languages.
PLACEHOLDER = re.compile(
    r"NA|NaN|None|NONE|NULL|[Ø∅0]|x{3,}|X{2,}|[^\w#]*|#+|#[A-Z/0]+[!?]?"
    r"|(?i:n/a|n\.a\.?|n\.d\.?|no (entry|data|word|form)"
    r"|not (attested|known|given|found|recorded|available)|unknown|missing|unattested)"
)
# Brackets around a whole synonym mark a transcription, not a note: "[kara], <tulo>".
BRACKETED_SYNONYM = re.compile(
    r"(^|[,;~/]\s*)(?:\[([^][]+)\]|[<⟨‹]([^<>⟨⟩‹›]+)[>⟩›])(?=\s*(?:$|[,;~/(])|\s+[<⟨\"“‘'])"
)
ENCLOSED_CELL = re.compile(
    r"/([^/]+)/|\[([^][]+|\[[^][]+\])\]|\(([^()]+)\)|\{([^{}]+)\}|[\"“]([^\"“”]+)[\"”]"
)
BRACKETED_TEXT = re.compile(
    r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|<[^<>]*>|⟨[^⟨⟩]*⟩|（[^（）]*）|[\"“][^\"“”]+[\"”]"
)
QUOTED_TEXT = re.compile(r"\s['‘]+([^'‘’]+)['’](?=\s*(?:$|[,;/~]))")
NON_WORD_CHARACTER = re.compile(r"[\s\u2e80-\uffff]")  # a space, or East Asian script
# An unclosed bracket, an etymology as in "kara < *kala", or a null among synonyms.
UNCLOSED_NOTE_OR_NULL = re.compile(r"\s[(\[].*|\s<[^,;]*|(?i:\bn/a\b)")
GRAMMATICAL_NOTE = re.compile(r"[\s.]|^(sg|pl|adj|n|v)$")
SYNONYM_SEPARATOR = re.compile(r"[,;/~，；、⪤]|\s\|\s")
# In segmented forms, "a/b" is slash notation, and brackets may belong to an alignment.
SEGMENTED_SYNONYM_SEPARATOR = re.compile(r"\s*[,;]\s+|\s[/~]\s")
SEGMENTED_NOTE = re.compile(r"\s[(\[][^()\[\]]*[a-z]{3}[^()\[\]]*[)\]]")
MAX_NOTE_DEPTH = 2
MAX_OPTIONAL_LETTERS = 3
NOTE_CHANGE = SymbolChange("(…)", "text in brackets or quotation marks, removed as a note")


class ParsedCell(NamedTuple):
    words: list[str]
    changes: frozenset[SymbolChange]


def is_placeholder(cell: str) -> bool:
    return PLACEHOLDER.fullmatch(cell) is not None


def parse_word_cell(cell: str) -> ParsedCell:
    """Split a cell into its distinct forms, without notes and placeholders."""
    if is_placeholder(cell):
        return ParsedCell(words=[], changes=frozenset())
    while (enclosed := ENCLOSED_CELL.fullmatch(cell)) and enclosed.lastindex:
        cell = enclosed[enclosed.lastindex].strip()
    text = cell = BRACKETED_SYNONYM.sub(r"\1\2\3", cell)
    for _ in range(MAX_NOTE_DEPTH):
        text = BRACKETED_TEXT.sub(_resolve_brackets, text)
    text = QUOTED_TEXT.sub(_remove_quoted_gloss, text)
    text = UNCLOSED_NOTE_OR_NULL.sub("", text)
    words = (" ".join(word.split()) for word in SYNONYM_SEPARATOR.split(text))
    has_note = sum(map(str.isalpha, text)) < sum(map(str.isalpha, cell))
    return ParsedCell(
        words=list(dict.fromkeys(word for word in words if not is_placeholder(word))),
        changes=frozenset({NOTE_CHANGE} if has_note else ()),
    )


def _remove_quoted_gloss(match: re.Match[str]) -> str:
    """Remove a gloss in single quotes, but keep a word between two glottal stops, as in 'ana'."""
    text = match[1]
    return "" if NON_WORD_CHARACTER.search(text) or is_english_gloss(text) else match[0]


def _resolve_brackets(match: re.Match[str]) -> str:
    """Keep bracketed letters that belong to the word, as in "ka(r)a", and blank out a note."""
    content = match[0][1:-1]
    context = match.string[max(match.start() - 1, 0) : match.end() + 1]
    has_letter_before = context[0].isalpha()
    has_letter_after = context[-1].isalpha()
    is_optional_part = (
        (has_letter_before or has_letter_after)
        and len(content) <= MAX_OPTIONAL_LETTERS
        and not GRAMMATICAL_NOTE.search(content)
    )
    is_word_internal = has_letter_before and has_letter_after and " " not in content
    # Of alternatives, as in "[k/g]ara", the first is read.
    return content.partition("/")[0] if is_optional_part or is_word_internal else " "


def split_segmented_synonyms(cell: str) -> list[str]:
    """Split a cell of segments into its forms, without notes and alphanumeric placeholders."""
    words = SEGMENTED_SYNONYM_SEPARATOR.split(SEGMENTED_NOTE.sub("", cell))
    return [
        word for word in words if word and not (is_placeholder(word) and re.search(r"\w", word))
    ]
