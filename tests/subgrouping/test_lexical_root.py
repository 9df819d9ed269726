"""The root by cognate sets, where sound change misleads the root by word similarity."""

import random
from itertools import permutations

import numpy as np
import pytest
from simulation import CONSONANTS, VOWELS, WordRow, generate_word, write_tsv

from cldfbench_dualcwe import cognates, explain, train
from cldfbench_dualcwe.subgrouping.cognate_distances import compute_cognate_distances

CONCEPT_COUNT = 120
TRUE_HALVES = ("A0,A1,B0,B1", "C0,C1,D0,D1")


def explain_simulated_clock(directory, *, shifted_segments):
    """Explain A in ((A, B), (C, D)), whose rate of replacement is constant.

    Each branch has two languages, and those of A permute the `shifted_segments`.
    """
    rng = random.Random(0)

    def replace_words(words, probability):
        return [generate_word(rng) if rng.random() < probability else word for word in words]

    proto_words = [generate_word(rng) for _ in range(CONCEPT_COUNT)]
    shifts = {
        segment: group[index - 1]
        for group in shifted_segments
        for index, segment in enumerate(group)
    }
    rows, set_ids = [], {}
    for half in ("AB", "CD"):
        half_words = replace_words(proto_words, 0.12)
        for branch in half:
            branch_words = replace_words(half_words, 0.1)
            for language in (f"{branch}0", f"{branch}1"):
                for concept, word in enumerate(replace_words(branch_words, 0.05)):
                    set_id = set_ids.setdefault((concept, *word), len(set_ids) + 1)
                    segments = [shifts.get(item, item) for item in word] if branch == "A" else word
                    rows.append(WordRow(language, concept, " ".join(segments), set_id))
    run = train(write_tsv(rows, directory / "words.tsv"), directory / "run", replicates=0)
    cognates(run, expert=True, align=False)
    return explain(run.path, "A0,A1")


def test_cognate_sets_correct_root_beside_innovative_clade(tmp_path):
    explanation = explain_simulated_clock(tmp_path, shifted_segments=[CONSONANTS[:10], VOWELS])
    [note] = [note for note in explanation.notes if "another root" in note]
    assert note.endswith(TRUE_HALVES)
    # The run's root lies on this branch, where the strength would be at most 0.5.
    assert "next to the root" in explanation.summary
    assert explanation.for_[0].strength > 0.7


def test_no_other_root_without_sound_change(tmp_path):
    explanation = explain_simulated_clock(tmp_path, shifted_segments=[])
    assert not any("another root" in note for note in explanation.notes)


@pytest.mark.parametrize("word_count", [0, 10, 150])
def test_cognate_distances_count_each_concept_once(word_count):
    words = np.random.default_rng(0).integers([5, 12, 3], size=(word_count, 3))
    distances = compute_cognate_distances(*words.T, language_count=5)
    sets = [{(concept, label) for _, concept, label in words[words[:, 0] == i]} for i in range(5)]
    concepts = [{concept for concept, _ in language_sets} for language_sets in sets]
    for first, second in permutations(range(5), 2):
        cognate_count = len({concept for concept, _ in sets[first] & sets[second]})
        fraction = (cognate_count + 0.5) / (len(concepts[first] & concepts[second]) + 1)
        assert distances[first, second] == pytest.approx(-np.log(fraction))
