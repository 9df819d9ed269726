"""Parameters of ancestral state reconstruction."""

from typing import NamedTuple


class AncestralStateParameters(NamedTuple):
    """A NamedTuple, so that a numba kernel can take it as one argument."""

    # This fraction of the mean length is added to each branch, so that any can have a change.
    branch_length_offset: float = 0.1
    # A character with k states has k minus this many expected changes on its tree.
    change_count_offset: float = 0.5
    # At a child of the root, only branch lengths distinguish an innovation from a retention.
    # There, the probability of an innovation is scaled and then capped.
    root_innovation_scale: float = 4.0
    max_root_innovation_probability: float = 0.5
    # A clade attests a state if its normalized partial likelihood exceeds this value.
    min_attested_likelihood: float = 0.5


ANCESTRAL_STATE_PARAMETERS = AncestralStateParameters()
