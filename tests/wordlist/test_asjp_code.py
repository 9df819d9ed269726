import itertools

import pytest
from support.wordlists import create_transcriber

from cldfbench_dualcwe.wordlist.asjp_code import LETTERS, convert_asjp_to_ipa


@pytest.mark.parametrize(
    "form, expected",
    [
        ("ny~anw~ahw~a", "nʲ a nʷ a hʷ a"),
        ("nd~akh~a", "ⁿd a kʰ a"),
        ("ka-ta_pa+ma na", "k a + t a + p a + m a + n a"),
        ("ks~a", "k s a"),
        ('!"~a', "ǃʼ a"),
        ("ka?", ""),
    ],
)
def test_convert_asjp_to_ipa(form, expected):
    assert convert_asjp_to_ipa(form).segments == expected


def test_no_juxtaposed_consonant_vanishes():
    transcriber = create_transcriber()
    consonants = sorted(set(LETTERS) - set("ieE3auo"))
    for first, second in itertools.permutations(consonants, 2):
        forms = [
            convert_asjp_to_ipa(code).segments for code in (f"{first}{second}~", first, second)
        ]
        transcription = transcriber.transcribe_forms(forms)
        assert not transcription.unknown_counts and not transcription.inexact_counts, forms
        *joined, first_vector, second_vector = transcription.features[
            transcription.sequences.values
        ].tolist()
        assert joined not in ([first_vector], [second_vector]), forms
