"""The stored result of dating. Ages are in years before 2000."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Dates:
    """Posterior medians and 95% intervals for the dated tree, and checks of the calibrations."""

    # By node of the dated tree; NaN for a node that only joins unrelated families.
    ages: NDArray[np.float64]
    min_ages: NDArray[np.float64]
    max_ages: NDArray[np.float64]
    # For the root of each family, the posterior probability of its position; otherwise NaN.
    root_probabilities: NDArray[np.float64]
    is_imposed: NDArray[np.bool_]  # whether the outgroup or a constraint imposes the node's clade
    # By calibration: its node, and its age as predicted from the others, or NaN if they cannot.
    calibration_nodes: NDArray[np.intp]
    predicted_ages: NDArray[np.float64]
    predicted_min_ages: NDArray[np.float64]
    predicted_max_ages: NDArray[np.float64]

    def find_family_roots(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.root_probabilities >= 0)
