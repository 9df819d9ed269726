import numpy as np
import pytest
from support.wordlists import create_transcriber, load_wordlist, write_table

from cldfbench_dualcwe.wordlist.ipa import segment_ipa


@pytest.mark.parametrize(
    "form, expected",
    [
        ("k'ara", "kʼ a r a"),
        ("ma'u", "m a ʔ u"),
        ("ʻtulo", "ʔ t u l o"),
        ("ˈtulo", "t u l o"),
        ("kaia", "k a i a"),
        ("taⁿda", "t a ⁿd a"),
        ("Ka:ra", "k aː r a"),
        ("ʦʰaʨʰiʧ'u", "tsʰ a tɕʰ i tʃʼ u"),
        ("kɩtɷɁ", "k ɪ t ʊ ʔ"),
        ("ｋａ：", "k aː"),
        ("mu·ki", "m uː k i"),
        ("a|muki|", "a + m u k i"),
        ("|am n||a", "ǀ a m + n ǁ a"),
        ("*mu³³-³¹ki⁷", "m u ³³⁻³¹ k i ⁷"),
    ],
)
def test_segment_ipa(form, expected):
    assert segment_ipa(form).segments == expected


def load_cells(cells, tmp_path, header="IPA"):
    """Load one language for each list of cells."""
    rows = [["Doculect", "Concept", header]]
    for index, language_cells in enumerate(cells):
        rows += [[f"L{index}", f"c{number}", cell] for number, cell in enumerate(language_cells)]
    return load_wordlist(write_table(rows, tmp_path / "words.tsv"))


def count_changes(wordlist):
    assert {omission.kind for omission in wordlist.omissions} <= {"symbol"}
    return {omission.item: omission.form_count for omission in wordlist.omissions}


def test_changed_symbols_are_counted_by_form(tmp_path):
    cells = ["mu'ki'", "a'u", "ʦʰa", "kɩ", "mu·", "a|mu|", "Ka", "ˈka", "mu⁵⁵⁻²¹ki⁷"]
    expected = {"'": 2, "ʦ": 1, "ɩ": 1, "·": 1, "|": 1, "K": 1}
    assert count_changes(load_cells([cells], tmp_path)) == expected


def test_seven_is_tone_only_beside_other_numbered_tones(tmp_path):
    wordlist = load_cells([["sat7", "pa1"], ["sa7a", "pa"]], tmp_path)
    assert wordlist.forms.segments.tolist() == ["s a t ⁷", "p a 1", "s a ʔ a", "p a"]
    assert len(wordlist.omissions) == 2


@pytest.mark.parametrize(
    "segments, equivalent",
    [("ʦʰ a", "tsʰ a"), ("k ɩ", "k ɪ"), ("m u·", "m uː"), ("ks a", "k s a"), ("a dt", "a d t")],
)
def test_changed_segments_keep_features_and_are_counted(tmp_path, segments, equivalent):
    transcription = create_transcriber().transcribe_forms([segments, equivalent])
    first, second = np.split(transcription.features[transcription.sequences.values], 2)
    assert np.array_equal(first, second)
    assert list(count_changes(load_cells([[segments]], tmp_path, "Tokens")).values()) == [1]


def test_resegmentation_preserves_polynesian_graphemes(data_directory, tmp_path):
    original = load_wordlist(data_directory / "datasets" / "walworthpolynesian")
    transcriber = create_transcriber()

    def join_graphemes(wordlist):
        transcription = transcriber.transcribe_forms(wordlist.forms.segments)
        words = transcription.sequences.format_strings(np.array(transcription.graphemes, object))
        return [word.replace(" ", "") for word in words]

    rows = [["Doculect", "Concept", "IPA"]]
    for index, cell in enumerate(original.forms.segments):
        form = "".join(segment.rpartition("/")[2] for segment in cell.split())
        rows.append(["A", str(index), form])
    resegmented = load_wordlist(write_table(rows, tmp_path / "unsegmented.tsv"))
    assert join_graphemes(resegmented) == join_graphemes(original)
