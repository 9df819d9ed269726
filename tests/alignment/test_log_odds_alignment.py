"""Multiple alignment under given scores, as the recipe msa uses it."""

import numpy as np

from cldfbench_dualcwe.alignment.multiple import align_by_log_odds
from cldfbench_dualcwe.util.sequences import Sequences


def test_alignment_uses_given_log_odds():
    words = Sequences.from_lengths(
        np.array([0, 1, 2, 1, 2, 0, 3, 0, 1, 2, 2]), np.array([3, 2, 2, 3, 1])
    )
    log_odds = np.where(np.eye(4), 2.0, -5.0)
    log_odds[2, 3] = log_odds[3, 2] = 1
    labels = np.array([0, 0, 0, 0, 1])
    columns = align_by_log_odds(words, labels, log_odds=log_odds, gap_costs=np.ones(4))
    assert columns.tolist() == [0, 1, 2, 1, 2, 0, 2, 0, 1, 2, 0]
