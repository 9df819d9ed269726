"""The root of a family according to its cognate sets, which `train` does not have yet."""

from itertools import compress
from shlex import quote
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..cognacy.cognates import Cognates
from ..config.subgrouping import SUBGROUPING_PARAMETERS
from ..phylo.root_probabilities import LexicalDistances, compute_lexical_root_probabilities
from ..run import Run
from ..subgrouping.cognate_distances import compute_cognate_distances


class LexicalRoot(NamedTuple):
    is_outgroup: NDArray[np.bool_]  # by language: the smaller side of the root
    probability: float
    current_probability: float  # of the run's root


def create_lexical_distances(run: Run, cognates: Cognates) -> LexicalDistances:
    forms = run.wordlist.forms
    # Row i has the forms of language i that are in a set.
    form_indices = np.flatnonzero(cognates.label > 0)
    language_forms = csr_array(
        (np.ones(len(form_indices), bool), (forms.language[form_indices], form_indices)),
        shape=(len(run.distances), len(forms)),
    )

    def compute_distances(languages: NDArray[np.intp]) -> NDArray[np.float32]:
        positions, rows = language_forms[languages].nonzero()
        return compute_cognate_distances(
            positions,
            forms.concept[rows],
            cognates.label[rows],
            language_count=len(languages),
        )

    return compute_distances


def find_lexical_root(run: Run, cognates: Cognates) -> LexicalRoot | None:
    """Find the root that the cognate sets clearly prefer to an automatic root, if there is one."""
    if run.root.rooting != "most_probable" or run.constraint:
        return None
    tree, tips = run.tree, np.arange(run.tree.tip_count)
    distances = create_lexical_distances(run, cognates)(tips)
    probabilities = compute_lexical_root_probabilities(tree, distances)
    node = probabilities.argmax()
    current_probability = probabilities[tree.find_root_children()].sum()
    if probabilities[node] < SUBGROUPING_PARAMETERS.min_lexical_root_odds * current_probability:
        return None
    is_below = np.isin(tips, tree.compute_tip_ranges().get_tips(node))
    return LexicalRoot(
        is_outgroup=min(is_below, ~is_below, key=np.count_nonzero),
        probability=float(probabilities[node]),
        current_probability=float(current_probability),
    )


def describe_lexical_root(run: Run, cognates: Cognates) -> list[str]:
    if not (root := find_lexical_root(run, cognates)):
        return []
    outgroup = ",".join(compress(run.language_ids, root.is_outgroup))
    return [
        f"The cognate sets favour another root, with a probability of {root.probability:.2f} "
        f"against {root.current_probability:.2f}. To use it, run tree --outgroup {quote(outgroup)}"
    ]
