"""Segmentation of unsegmented IPA."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import linse.segment

from ..config.readers import TONE_DETECTION_PARAMETERS, ToneDetectionParameters
from .respelling import (
    RAISED_DOTS,
    RESPELLED_SYMBOL,
    RESPELLING_REASON,
    SymbolChange,
    respell_symbols,
)

VOWEL = "[" + re.escape("".join(sorted(linse.segment.VOWELS))) + "]"
CONSONANT = rf"(?!{VOWEL})[^\W\d_ʰ-˿]"
VOICELESS_OBSTRUENT = "[ptkqcfsθʃxχɬʈɕʂçɸčšṭṣḳł]"
TONE_DIGIT = "[0-9⁰¹²³⁴-⁹˥-˩]"
WORD_BOUNDARY = re.compile("[-=_+#‿]")
THREE_VOWELS = re.compile(rf"({VOWEL}[ː\u0300-\u036f]*){{3}}")
# The space inside an affricate that was written without a tie bar.
AFFRICATE_SPACE = re.compile("(?<=[tʈ]) (?=[sʃɕʂ])|(?<=[dɖ]) (?=[zʒʑʐ])")
# A digit after a letter, other than 7, which may be a glottal stop.
NUMBERED_TONE = re.compile(r"[^\W\d][:\u0300-\u036f]*[1-689]")
GLOTTAL_STOP_REASON = "read as a glottal stop"


class SegmentedForm(NamedTuple):
    segments: str  # separated by spaces, with `+` between words or morphemes
    changes: frozenset[SymbolChange]


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    replacement: str
    reason: str  # empty if the rule changes no sound


def _create_rule(pattern: str, replacement: str, reason: str = "") -> _Rule:
    return _Rule(pattern=re.compile(pattern), replacement=replacement, reason=reason)


# Applied in order to a whole form.
FORM_RULES = [
    _create_rule(r"(?<!\S)[*†]+", "", "read as a mark before the word, and removed"),
    _create_rule(f"(?<={TONE_DIGIT})[-–>](?={TONE_DIGIT})", "⁻"),  # tone sandhi
    # A bar near the start of a word is a click, unless a second bar closes it around a stem.
    *(
        _create_rule(rf"(?:(?<!\S)|(?<=(?<!\S)[nŋgɡkq])){bars}(?=[^\s|]+(?!\S))", click, reason)
        for bars, click, reason in [
            (r"\|\|", "ǁ", "read as a lateral click"),
            (r"\|", "ǀ", "read as a dental click"),
        ]
    ),
    _create_rule(r"\|", "+", "read as a morpheme boundary"),
]
SEVEN = r"(?<![0-9])7(?![0-9])"
SEVEN_AS_TONE = _create_rule(SEVEN, "⁷", "read as a tone, since the language has numbered tones")
SEVEN_AS_GLOTTAL_STOP = _create_rule(SEVEN, "ʔ", GLOTTAL_STOP_REASON)
# Applied in order to each word. A period forces a segment boundary.
WORD_RULES = [
    _create_rule("[ˈˌ]", "."),  # stress
    _create_rule(f"[:{RAISED_DOTS}]", "ː", "read as length"),
    _create_rule(
        f"(?:(?<={VOICELESS_OBSTRUENT})|(?<={VOICELESS_OBSTRUENT}ʷ))['’]",
        "ʼ",
        "read as the mark of an ejective",
    ),
    _create_rule(rf"['’‘ʻ`]|(?<={VOWEL})ʼ|(?<!\w)ʼ", "ʔ", GLOTTAL_STOP_REASON),
    _create_rule("!", "ǃ", "read as an alveolar click"),
    # Prenasalization, preaspiration and preglottalization belong to the following consonant.
    _create_rule(rf"([ⁿᵐᵑᶮᶯᶬᶰ]|(?<={VOWEL})[ʰˀ])(?={CONSONANT})", r".\1"),
]


def has_numbered_tones(
    forms: Sequence[str], parameters: ToneDetectionParameters = TONE_DETECTION_PARAMETERS
) -> bool:
    """Test whether the unsegmented `forms` of one language write tones as plain digits."""
    numbered_count = sum(1 for form in forms if NUMBERED_TONE.search(form))
    return numbered_count > parameters.min_numbered_fraction * len(forms)


def segment_ipa(form: str, *, is_seven_a_tone: bool = False) -> SegmentedForm:
    """Split an IPA string into segments, and record each symbol that is not read literally."""
    changes = {SymbolChange(symbol, RESPELLING_REASON) for symbol in RESPELLED_SYMBOL.findall(form)}
    form = respell_symbols(form)

    def apply_rules(text: str, rules: Sequence[_Rule]) -> str:
        for rule in rules:
            if symbols := rule.pattern.findall(text):
                text = rule.pattern.sub(rule.replacement, text)
                if rule.reason:
                    changes.update(SymbolChange(symbol, rule.reason) for symbol in symbols)
        return text

    seven_rule = SEVEN_AS_TONE if is_seven_a_tone else SEVEN_AS_GLOTTAL_STOP
    segmented_words = []
    for word in WORD_BOUNDARY.sub(" ", apply_rules(form, [*FORM_RULES, seven_rule])).split():
        lowered = word.lower() if word.isupper() else word[0].lower() + word[1:]
        changes.update(
            SymbolChange(original, "a capital, read as the small letter")
            for original, replacement in zip(word, lowered)
            if original != replacement and original.isupper()
        )
        word = apply_rules(lowered, WORD_RULES)
        segments = linse.segment.ipa(word, merge_vowels=not THREE_VOWELS.search(word))
        segmented_words.append(" ".join(segments))
    return SegmentedForm(
        segments=AFFRICATE_SPACE.sub("", " + ".join(filter(None, segmented_words))),
        changes=frozenset(changes),
    )
