"""The pair HMM's forward algorithm and gradient, against enumeration and finite differences."""

import numpy as np
import pytest

from cldfbench_dualcwe.alignment.pair_hmm import training
from cldfbench_dualcwe.alignment.pair_hmm.forward import (
    LANE_COUNT,
    MAX_STRING_LENGTH,
    compute_block_odds,
    compute_pair_log_odds,
    intern_words,
)
from cldfbench_dualcwe.alignment.pair_hmm.model import (
    CLASS_COUNT,
    END,
    FROM_GAP,
    FROM_MATCH,
    GAP,
    MATCH,
    OTHER_GAP,
    SOUND_CLASSES,
)
from cldfbench_dualcwe.util.sequences import Sequences
from cldfbench_dualcwe.wordlist.segments import get_asjp_class


def create_random_trainer(rng, word_lengths):
    words = Sequences.from_lengths(rng.integers(CLASS_COUNT, size=word_lengths.sum()), word_lengths)
    strings = intern_words(words).strings
    first_strings, second_strings = rng.integers(len(strings.lengths), size=(2, 40))
    return training.PairHMMTrainer(
        initial_model=training.create_initial_model(words),
        strings=strings,
        first_strings=first_strings,
        second_strings=second_strings,
        is_related=rng.random(40) < 0.5,
    )


def enumerate_alignments(first, second):
    """Yield each alignment as a list of columns, with None for a gap."""
    if not (first or second):
        yield []
    for i, j in [(1, 1), (1, 0), (0, 1)]:
        if len(first) >= i and len(second) >= j:
            column = first[0] if i else None, second[0] if j else None
            yield from ([column, *rest] for rest in enumerate_alignments(first[i:], second[j:]))


def compute_alignment_probability(model, columns):
    probability = 1.0
    row = FROM_MATCH
    previous_gap_side = None
    for x, y in columns:
        gap_side = "first" if x is None else "second" if y is None else None
        if gap_side is None:
            probability *= model.transitions[row, MATCH] * model.match_emissions[x, y]
        else:
            target = GAP if previous_gap_side in (None, gap_side) else OTHER_GAP
            emission = model.gap_emissions[y if x is None else x]
            probability *= model.transitions[row, target] * emission
        row = FROM_MATCH if gap_side is None else FROM_GAP
        previous_gap_side = gap_side
    return probability * model.transitions[row, END]


def compute_all_pair_log_odds(strings, odds):
    count = len(strings.lengths)
    first_strings, second_strings = np.divmod(np.arange(count**2), count)
    return compute_pair_log_odds(strings, first_strings, second_strings, odds).reshape(count, count)


def test_alignment_enumeration_count():
    assert len(list(enumerate_alignments("abc", "def"))) == 63  # the Delannoy number D(3, 3)


@pytest.mark.parametrize("seed", range(3))
def test_forward_odds_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    trainer = create_random_trainer(rng, np.repeat([1, 2, 3, 4], 3))
    model = trainer.build_model(rng.normal(size=training.PARAMETER_COUNT))
    for distribution in (model.match_emissions, model.gap_emissions, model.null_frequencies):
        assert distribution.sum() == pytest.approx(1)
    assert np.allclose(model.transitions.sum(axis=1), 1)

    def sum_alignments(first, second):
        alignments = enumerate_alignments(first, second)
        return sum(compute_alignment_probability(model, columns) for columns in alignments)

    strings = trainer.strings
    words = [row[:length].tolist() for row, length in zip(strings.classes, strings.lengths)]
    joint = [[sum_alignments(first, second) for second in words] for first in words]
    null = np.array([model.null_frequencies[[*word, -1]].prod() for word in words])
    expected = joint / np.outer(null, null)
    indices = np.arange(len(words))
    odds = model.compute_odds()
    assert np.allclose(compute_block_odds(strings, indices, indices, odds), expected, 1e-9, 0)
    assert np.allclose(compute_all_pair_log_odds(strings, odds), np.log(expected))
    assert np.allclose(expected, expected.T, rtol=1e-9, atol=0)


def test_block_and_pair_kernels_agree_at_size_limits():
    rng = np.random.default_rng(0)
    lengths = np.append(np.full(2 * LANE_COUNT + 5, 5), [1, MAX_STRING_LENGTH, 100])
    trainer = create_random_trainer(rng, lengths)
    odds = trainer.build_model(rng.normal(size=training.PARAMETER_COUNT)).compute_odds()
    indices = np.arange(len(lengths))
    pairwise = compute_all_pair_log_odds(trainer.strings, odds)
    assert np.isfinite(pairwise).all()
    assert np.allclose(
        np.log(compute_block_odds(trainer.strings, indices, indices, odds)), pairwise
    )


@pytest.mark.parametrize(
    "name", ["MATCH_OFFSETS", "GAP_OFFSETS", "TRANSITION_OFFSETS", "REGRESSION"]
)
def test_gradient_matches_finite_differences(name):
    rng = np.random.default_rng(0)
    trainer = create_random_trainer(rng, rng.integers(1, 7, 30))
    vector = rng.normal(size=training.PARAMETER_COUNT)
    components = getattr(training, name)
    step = np.zeros_like(vector)
    step[components] = 1e-6 * rng.normal(size=len(step[components]))
    difference = trainer.compute_loss(vector + step).loss - trainer.compute_loss(vector - step).loss
    assert difference / 2 == pytest.approx(trainer.compute_loss(vector).gradient @ step, rel=1e-4)


def test_sound_classes_cover_asjp():
    segments = "iɪeɛæəɨaɐuoɔpɸbβfvmwθðtdszʦʣnrɾlʃʒʧʤcɟɲjkgxɣŋqɢχʁħʕhɦʔɬʎǃ"
    assert set(map(get_asjp_class, segments)) == set(SOUND_CLASSES[:-1])
