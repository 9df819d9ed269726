"""Training on forms that are not segmented."""

import pytest

from cldfbench_dualcwe import Selection, load_run, train


@pytest.fixture
def unsegmented_path(tmp_path):
    path = tmp_path / "unsegmented.csv"
    path.write_text("Language,Concept,Form\nA,x,tʃaŋ\nB,x,tʃa ŋa\nB,y,q\n", "utf-8")
    return path


def train_and_load_segments(source, run_directory, **selection_options):
    selection = Selection(min_concepts=1, **selection_options)
    train(source, run_directory, recipe="ldn", selection=selection)
    return list(load_run(run_directory).wordlist.forms.segments)


def test_segmentation_requires_option(run_cli, unsegmented_path, tmp_path):
    result = run_cli("train", unsegmented_path, "--output", tmp_path / "run")
    assert result.status == 1
    assert "--profile or --assume-ipa" in result.stderr


def test_segmentation_as_ipa(unsegmented_path, tmp_path):
    segments = train_and_load_segments(unsegmented_path, tmp_path / "run", assume_ipa=True)
    assert segments == ["tʃ a ŋ", "tʃ a + ŋ a", "q"]


def test_segmentation_by_profile(unsegmented_path, tmp_path):
    profile = tmp_path / "profile.tsv"
    profile.write_text("Grapheme\tIPA\ntʃ\tʃ\na\ta\na$\tə\nŋ\tn g\n", "utf-8")
    segments = train_and_load_segments(unsegmented_path, tmp_path / "run", profile=profile)
    assert segments == ["ʃ a n g", "ʃ a + n g ə"]


def test_segmentation_with_overlapping_graphemes(tmp_path):
    """Enumerating all segmentations of the long form would take exponential time."""
    source = tmp_path / "words.csv"
    source.write_text(f"Language,Concept,Form\nA,x,{'a' * 99}\nB,x,aaa\n")
    profile = tmp_path / "profile.tsv"
    profile.write_text("Grapheme\tIPA\na\ta\naa\to\n")
    segments = train_and_load_segments(source, tmp_path / "run", profile=profile)
    assert segments == ["o " * 49 + "a", "o a"]
