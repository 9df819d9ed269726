from support.wordlists import create_transcriber


def test_transcribe_forms_splits_unknown_graphemes():
    transcription = create_transcriber().transcribe_forms(["bl a kʰj ʎʎ t% N"])
    graphemes = [transcription.graphemes[index] for index in transcription.sequences.values]
    assert " ".join(graphemes) == "b l a kʰ j ʎ ʎ t"
    assert set(transcription.unknown_counts) == {"%", "N"}
