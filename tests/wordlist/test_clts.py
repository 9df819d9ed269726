import numpy as np
import pytest

from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.wordlist.clts import load_transcription_system
from cldfbench_dualcwe.wordlist.segments import split_graphemes


@pytest.fixture(scope="module")
def bundled_system():
    return load_transcription_system(None)


@pytest.fixture(scope="module")
def catalog_system(data_directory):
    return load_transcription_system(data_directory / "catalogs" / "clts")


def test_feature_vector_length(bundled_system):
    assert len(bundled_system.get_features("t")) == 39


@pytest.mark.parametrize("tone", ["⁵⁵", "₂₁"])
def test_tone_has_no_features(bundled_system, tone):
    assert bundled_system.get_features(tone) == ()


@pytest.mark.parametrize("grapheme", ["%", "st"])
def test_unknown_grapheme(bundled_system, grapheme):
    assert bundled_system.get_features(grapheme) is None


def test_grapheme_normalization(bundled_system):
    get_features = bundled_system.get_features
    assert get_features("a\u0301") == get_features("a")
    assert get_features("a") != get_features("a:")
    assert get_features("t\u0361s") == get_features("ʦ")


def test_bundled_features_match_catalog(data_directory, bundled_system, catalog_system):
    cells = read_dataset(data_directory / "datasets" / "iecor").forms.segments
    graphemes = [
        grapheme
        for cell in cells
        for segment in cell.split()
        for grapheme in split_graphemes(segment)
    ]
    is_equal = {
        grapheme: bundled_system.get_features(grapheme) == catalog_system.get_features(grapheme)
        for grapheme in set(graphemes)
    }
    assert np.mean([is_equal[grapheme] for grapheme in graphemes]) > 0.995


def test_bundled_diaeresis_matches_catalog(bundled_system, catalog_system):
    for vowel in "uiyaeo":
        grapheme = f"{vowel}\u0308"
        assert bundled_system.get_features(grapheme) == catalog_system.get_features(grapheme)
