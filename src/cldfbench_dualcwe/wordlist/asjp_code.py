"""Detection of ASJP code, and its conversion to IPA segments."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, partial

lazy import asjp

from ..config.readers import ASJP_DETECTION_PARAMETERS, AsjpDetectionParameters
from .clts import load_transcription_system
from .ipa import SegmentedForm
from .respelling import SymbolChange

LETTERS = "pbmfv84tdszcnSZCjT5kgxNqGX7hlLwyr!ieE3auo"
ASJP_WORD = re.compile(f'[{LETTERS}~$*" +]*')
# A digit before the first vowel cannot be a tone, and IPA has no upper-case letters.
ASJP_DIAGNOSTIC = re.compile(r"^[^aeiouE]*[34578]|[a-z] ?[ESZCTNGXL]|[78] ?[aeiouE]|[~$]")
BOUNDARY = re.compile(r"[-\s+_#=]+")
# A letter with its marks of nasalization and glottalization, or a juxtaposition mark.
SYMBOL = re.compile(f'[{LETTERS}][*"]*|[~$][*"]*')
JUXTAPOSED_COUNTS = {"~": 2, "$": 3}  # the number of preceding letters that form one sound
SECONDARY_ARTICULATIONS = {"h": "ʰ", "w": "ʷ", "y": "ʲ"}
SEPARATE_SOUNDS_REASON = "no single sound in CLTS, so read as one sound for each letter"


def is_asjp_code(
    words: Sequence[str], parameters: AsjpDetectionParameters = ASJP_DETECTION_PARAMETERS
) -> bool:
    """Test whether `words`, segmented or not, are ASJP code that would be misread as IPA."""
    valid_words = list(filter(ASJP_WORD.fullmatch, words))
    diagnostic_count = sum(1 for word in valid_words if ASJP_DIAGNOSTIC.search(word))
    is_asjp_alphabet = len(valid_words) > parameters.min_alphabet_fraction * len(words)
    return is_asjp_alphabet and diagnostic_count > parameters.min_diagnostic_fraction * len(words)


def convert_asjp_to_ipa(form: str) -> SegmentedForm:
    """Convert a form to IPA segments, which are empty if it is not valid ASJP code."""
    words = list(filter(None, BOUNDARY.split(form)))
    if any(SYMBOL.sub("", word) for word in words):
        return SegmentedForm(segments="", changes=frozenset())
    converted_words = [list(map(_convert_sound, _split_sounds(word))) for word in words]
    return SegmentedForm(
        segments=" + ".join(
            " ".join(sound.segments for sound in sounds) for sounds in converted_words if sounds
        ),
        changes=frozenset().union(*(sound.changes for word in converted_words for sound in word)),
    )


def _split_sounds(word: str) -> list[tuple[str, ...]]:
    """Group a word's letters by sound. A mark with too few letters before it joins those."""
    sounds: list[tuple[str, ...]] = []
    for symbol in SYMBOL.findall(word):
        if not (count := JUXTAPOSED_COUNTS.get(symbol[0])):
            sounds.append((symbol,))
        elif sounds:
            *first_letters, last_letter = sum(sounds[-count:], ())
            sounds[-count:] = [(*first_letters, last_letter + symbol[1:])]
    return sounds


@cache
def _convert_sound(letters: tuple[str, ...]) -> SegmentedForm:
    """Convert juxtaposed letters to one segment or, if CLTS has no such sound, to several."""
    separate_segments = asjp.asjp2ipa(list(letters))
    if len(letters) == 1:
        return SegmentedForm(segments=separate_segments[0], changes=frozenset())
    code = "".join(letters) + ("~" if len(letters) == 2 else "$")
    # The library turns every h, w, y and n into a modifier, even where no consonant remains.
    with_initial_consonant = separate_segments[0] + "".join(
        SECONDARY_ARTICULATIONS.get(letter, segment)
        for letter, segment in zip(letters[1:], separate_segments[1:])
    )
    system = load_transcription_system(None)
    decompose = partial(unicodedata.normalize, "NFD")
    letter_features = [system.get_features(decompose(segment)) for segment in separate_segments]
    for segment in (asjp.asjp2ipa([code])[0], with_initial_consonant):
        grapheme = decompose(segment)
        if (
            system.is_single_sound(grapheme)
            and system.get_features(grapheme) not in letter_features
        ):
            return SegmentedForm(segments=segment, changes=frozenset())
    return SegmentedForm(
        segments=" ".join(separate_segments),
        changes=frozenset({SymbolChange(code, SEPARATE_SOUNDS_REASON)}),
    )
