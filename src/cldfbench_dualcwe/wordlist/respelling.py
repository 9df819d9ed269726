"""Symbols that stand for other IPA symbols, and the record of each such change to a form."""

import re
from string import ascii_letters, digits
from typing import NamedTuple

LIGATURES = {
    **{"ʦ": "ts", "ʣ": "dz", "ǳ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ǆ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ"},
    **{"ꭧ": "tʂ", "ꭦ": "dʐ", "ƛ": "t͡ɬ", "ʪ": "ls", "ʫ": "lz", "ʩ": "fŋ", "ﬀ": "ff"},
    **{"ﬁ": "fi", "ﬂ": "fl"},
}
# Letters that the IPA has withdrawn, and homoglyphs from other scripts.
NONSTANDARD_LETTERS = {
    **{"ɩ": "ɪ", "ι": "ɪ", "ɷ": "ʊ", "ᴜ": "ʊ", "ᵻ": "ɨ", "ᵿ": "ʉ", "ⱺ": "o̞", "ɼ": "r̝"},
    **{"ʇ": "ǀ", "ʗ": "ǃ", "ʖ": "ǁ", "Ɂ": "ʔ", "ß": "β", "α": "ɑ", "φ": "ɸ", "∫": "ʃ"},
    **{"ә": "ə"},
}
# East Asian input methods type these for ASCII letters, digits and the colon.
FULLWIDTH_SYMBOLS = {chr(ord(symbol) + 0xFEE0): symbol for symbol in f"{ascii_letters}{digits}:"}
RESPELLINGS = LIGATURES | NONSTANDARD_LETTERS | FULLWIDTH_SYMBOLS
RESPELLED_SYMBOL = re.compile(f"[{''.join(RESPELLINGS)}]")
RESPELLING_REASON = "a ligature or a letter outside today's IPA, read as its IPA equivalent"
RAISED_DOTS = "·‧∙⋅ꞏ"


class SymbolChange(NamedTuple):
    """A symbol of the input that was not read literally."""

    symbol: str
    reason: str


def respell_symbols(text: str) -> str:
    return RESPELLED_SYMBOL.sub(lambda match: RESPELLINGS[match[0]], text)
