"""Mapping of graphemes to CLTS sound names and to feature vectors."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import linse.util
from pyclts import CLTS
lazy from soundvectors import SoundVectors, is_valid_sound

from ..errors import UserError
from .respelling import respell_symbols
from .segments import FeatureVector, is_modifier, split_letters

# Tie bars and tone marks, which do not affect the features.
FEATURELESS_MARKS = re.compile("[\u0361\u035c\u0300-\u0302\u0304\u030b\u030c\u030f↓↑]")
TONE_NUMBERS = re.compile("[⁰¹²³⁴⁵]+")
# Tone categories above 5, and tone sandhi such as ⁵⁵⁻²¹, which CLTS does not list.
TONE_NOTATION = re.compile("[0-9⁰¹²³⁴-⁹₀-₉˥-˩꜀-ꜚ][0-9⁰¹²³⁴-⁹₀-₉˥-˩꜀-ꜚ⁻₋⁽⁾ᴬ-ᵂᵃᵇ]*")
TIE_BARS = re.compile("[\u0361\u035c]")
COMPLEX_SOUND_NAME = re.compile("affricate|-and-")
COMBINING_DIAERESIS = "\u0308"
LENGTH_MARK = "ː"
# The manners of articulation that CLTS allows for the first and second part of a cluster.
CLUSTER_FIRST_MANNERS = ("stop", "implosive", "click", "nasal")
CLUSTER_SECOND_MANNERS = ("stop", "implosive", "affricate", "fricative")

type NameLookup = Callable[[str], str | None]  # from an NFD grapheme to a CLTS sound name


@dataclass(frozen=True, kw_only=True)
class TranscriptionSystem:
    description: str
    find_exact_name: NameLookup
    find_nearest_name: NameLookup = lambda grapheme: None  # used if there is no exact name

    def is_exact(self, grapheme: str) -> bool:
        name = self._find_name(grapheme)
        return name is not None and is_valid_sound(name)

    def is_respelled(self, grapheme: str) -> bool:
        """Test whether the grapheme is looked up with other symbols, as `ʦʰ` is with `tsʰ`."""
        return respell_symbols(grapheme) != grapheme and not self.find_exact_name(grapheme)

    def is_lossy_cluster(self, grapheme: str) -> bool:
        """Test for different consonants with the features of only one, such as `ks` or `dt`."""
        letters = split_letters(grapheme)
        bare_letters = "".join(character for character in grapheme if not is_modifier(character))
        if len(set(bare_letters)) < 2 or TIE_BARS.search(grapheme):
            return False
        # An affricate or a doubly articulated sound stays one sound with any diacritic: tsˤ, kpʷ.
        bare_name = self._find_name(bare_letters) or ""
        if bare_letters != grapheme and COMPLEX_SOUND_NAME.search(bare_name):
            return self.is_lossy_cluster(bare_letters)
        names = [self._find_name(letter) or "" for letter in letters]
        are_consonants = all(name.endswith(" consonant") for name in names)
        return are_consonants and self.get_features(grapheme) in map(self.get_features, letters)

    def is_single_sound(self, grapheme: str) -> bool:
        return self.is_exact(grapheme) and not self.is_lossy_cluster(grapheme)

    def _find_name(self, grapheme: str) -> str | None:
        return self.find_exact_name(grapheme) or self.find_exact_name(respell_symbols(grapheme))

    def get_features(self, grapheme: str) -> FeatureVector:
        name = self._find_name(grapheme) or self.find_nearest_name(respell_symbols(grapheme))
        if name is None or not is_valid_sound(name):
            return () if TONE_NOTATION.fullmatch(grapheme) else None
        return () if name.endswith(" tone") else _compute_feature_vector(name)


@cache
def _compute_feature_vector(sound_name: str) -> tuple[int, ...]:
    return SoundVectors().get_vec(sound_name)


def load_transcription_system(clts_path: Path | None) -> TranscriptionSystem:
    """Load BIPA from a CLTS catalog or, if `clts_path` is None, the table bundled with linse."""
    return _load_catalog_system(clts_path) if clts_path else _load_bundled_system()


def _load_catalog_system(path: Path) -> TranscriptionSystem:
    if not (path / "pkg" / "transcriptionsystems" / "bipa").is_dir():
        raise UserError(f"{path} is not a CLTS catalog: it has no pkg/transcriptionsystems/bipa.")
    bipa = CLTS(path).bipa

    def find_name(grapheme: str) -> str | None:
        try:
            return bipa[grapheme].name
        except ValueError, KeyError:
            return None

    return TranscriptionSystem(description="CLTS catalog", find_exact_name=find_name)


@cache
def _load_bundled_system() -> TranscriptionSystem:
    table = _BundledTable()
    return TranscriptionSystem(
        description="CLTS table of linse",
        find_exact_name=table.find_exact_name,
        find_nearest_name=table.find_nearest_name,
    )


class _BundledTable:
    """The CLTS table of linse. Its own lookup matches substrings, and would read `st` as `s`."""

    def __init__(self) -> None:
        self._names = _load_sound_names()
        lines = linse.util.data_path("normalize.tsv").read_text("utf-8").splitlines()
        self._homoglyphs = dict(line.split("\t") for line in lines if line.count("\t") == 1)

    def find_exact_name(self, grapheme: str) -> str | None:
        if grapheme in self._names:
            return self._names[grapheme]
        grapheme = self._normalize_grapheme(grapheme)
        if TONE_NUMBERS.fullmatch(grapheme):
            return self._names["¹"]
        return self._names.get(grapheme) or self._compose_name(grapheme)

    def find_nearest_name(self, grapheme: str) -> str | None:
        """Remove modifiers from right to left, the length mark last, until the grapheme is known.

        The table cannot list every combination of diacritics.
        """
        grapheme = self._normalize_grapheme(grapheme)
        while positions := [index for index, symbol in enumerate(grapheme) if is_modifier(symbol)]:
            position = max(positions, key=lambda index: (grapheme[index] != LENGTH_MARK, index))
            grapheme = grapheme[:position] + grapheme[position + 1 :]
            if name := self._names.get(grapheme) or self._compose_name(grapheme):
                return name
        return None

    def _normalize_grapheme(self, grapheme: str) -> str:
        characters = (
            character if character.isupper() else self._homoglyphs.get(character, character)
            for character in grapheme
        )
        return FEATURELESS_MARKS.sub("", "".join(characters))

    def _compose_name(self, grapheme: str) -> str | None:
        """Name a diphthong or a consonant cluster by the rules of CLTS."""
        for split_position in range(len(grapheme) - 1, 0, -1):
            first, _, first_type = self._names.get(grapheme[:split_position], "").rpartition(" ")
            second, _, second_type = self._names.get(grapheme[split_position:], "").rpartition(" ")
            if first_type == second_type == "vowel":
                return f"from {first} to {second} diphthong"
            if (
                first_type == second_type == "consonant"
                and first.endswith(CLUSTER_FIRST_MANNERS)
                and second.endswith(CLUSTER_SECOND_MANNERS)
            ):
                return f"from {first} to {second} cluster"
        return None


def _load_sound_names() -> dict[str, str]:
    """Load linse's CLTS sound names, by NFD grapheme."""
    # The upper-case letters in the table belong to alphabets other than IPA.
    names = {
        grapheme: name
        for grapheme, name in linse.util.get_CLTS()[1].items()
        if not re.search("[A-Z]", grapheme)
    }
    decomposed = {grapheme: unicodedata.normalize("NFD", grapheme) for grapheme in names}

    def has_precedence(grapheme: str) -> bool:
        # If a letter is listed both precomposed and decomposed, CLTS uses the precomposed entry
        # for a diaeresis, and the decomposed entry for any other diacritic.
        is_decomposed = grapheme == decomposed[grapheme]
        return is_decomposed != (COMBINING_DIAERESIS in decomposed[grapheme])

    return {decomposed[grapheme]: names[grapheme] for grapheme in sorted(names, key=has_precedence)}
