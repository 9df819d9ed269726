"""The verdict on a clade, from the evidence for and against it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.subgrouping import SUBGROUPING_PARAMETERS, SubgroupingParameters
from ..reconstruction.ancestral_states import NONE
from .evidence import BranchEvidence, Status

type Verdict = Literal["borne out", "weak", "disputed", "contradicted", "none"]


class EvidenceBalance(NamedTuple):
    """A clade against its strongest alternative. A weight sums the informative items' strengths."""

    verdict: Verdict
    clade_weight: float
    alternative_weight: float
    alternative_clade: tuple[int, int] | None  # as in BranchEvidence.alternative_clades


def is_informative(
    evidence: BranchEvidence, *, parameters: SubgroupingParameters = SUBGROUPING_PARAMETERS
) -> NDArray[np.bool_]:
    """Return a mask of the items that may be innovations and are strong enough to count."""
    is_strong = evidence.strengths >= parameters.min_informative_strength
    return (evidence.statuses <= Status.UNCLEAR) & is_strong


def weigh_evidence(
    evidence: BranchEvidence, *, parameters: SubgroupingParameters = SUBGROUPING_PARAMETERS
) -> EvidenceBalance:
    """Compare a clade with its strongest alternative by a weighted sign test.

    `evidence` must hold the items of that clade only.
    """
    is_counted = is_informative(evidence, parameters=parameters)
    is_for_clade = is_counted & evidence.is_supporting
    clade_strengths = evidence.strengths[is_for_clade]
    alternative_strengths: NDArray[np.floating] = np.zeros(0)
    alternative_clade = None
    is_conflicting = is_counted & (evidence.alternative_clades[:, 0] != NONE)
    if is_conflicting.any():
        alternatives, alternative_indices = np.unique(
            evidence.alternative_clades[is_conflicting], axis=0, return_inverse=True
        )
        strengths = evidence.strengths[is_conflicting]
        strongest = np.bincount(alternative_indices, strengths).argmax()
        first_node, second_node = alternatives[strongest].tolist()
        alternative_clade = (first_node, second_node)
        alternative_strengths = strengths[alternative_indices == strongest]

    clade_weight = float(clade_strengths.sum())
    alternative_weight = float(alternative_strengths.sum())
    standard_deviation = np.linalg.norm(np.append(clade_strengths, alternative_strengths))
    margin = parameters.critical_z_score * standard_deviation
    is_pair_word = (evidence.labels > 0) & (evidence.counts[:, 0] <= 2)
    factors = np.where(is_pair_word[is_for_clade], parameters.pair_likely_factor, 1)
    likely_weight = (factors * clade_strengths)[
        clade_strengths > parameters.min_likely_strength
    ].sum()
    verdict: Verdict
    if clade_weight > alternative_weight + margin and likely_weight >= parameters.min_likely_weight:
        verdict = "borne out"
    elif alternative_weight > clade_weight + margin:
        verdict = "contradicted"
    elif clade_weight < parameters.min_clade_weight:
        verdict = "none"
    elif alternative_weight < parameters.disputed_weight_ratio * clade_weight:
        verdict = "weak"
    else:
        verdict = "disputed"
    return EvidenceBalance(
        verdict=verdict,
        clade_weight=clade_weight,
        alternative_weight=alternative_weight,
        alternative_clade=alternative_clade,
    )
