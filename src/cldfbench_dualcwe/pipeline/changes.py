"""The rows of cldf/changes.csv: how an extended run differs from its base run."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ..config.pipeline import PIPELINE_PARAMETERS
from ..distances.neighbors import rank_nearest_languages
from ..phylo.comparison import find_moved_clades
from ..relatedness.permutation import PermutationTest
from ..run import Change, Run
from ..wordlist.model import Wordlist

MIN_TIPS_FOR_SPLIT = 4


def list_language_changes(
    run: Run,
    *,
    base_run: Run,
    permutation_test: PermutationTest,
    test_indices: NDArray[np.intp],
    first_new_language: int,
) -> list[Change]:
    """List the removed languages, and test each new language against its nearest languages.

    The new languages have the indices from `first_new_language` on. `test_indices`, of shape
    (language_count,), maps the run's language indices to those of `permutation_test`.
    """
    language_ids = run.language_ids
    base_ids = set(base_run.language_ids)
    changes = [
        Change(kind="removed", languages=[language_id], beside=[], was_beside=[])
        for language_id in sorted(base_ids - set(language_ids))
    ]

    form_pairs = _select_evidence_pairs(run, first_new_language)
    language_pairs = run.wordlist.forms.language[form_pairs]
    rows_by_language_pair = defaultdict(list)
    for row, language_pair in enumerate(language_pairs.tolist()):
        rows_by_language_pair[frozenset(language_pair)].append(row)
    cluster_labels = run.distance_result.cluster_labels
    nearest_languages = rank_nearest_languages(
        run.distances, cluster_labels, PIPELINE_PARAMETERS.tested_relative_count
    )
    for language in range(first_new_language, len(language_ids)):
        for relative in nearest_languages[language].tolist():
            result = permutation_test.compare_groups(
                test_indices[[language]], test_indices[[relative]]
            )
            shared_pairs = form_pairs[rows_by_language_pair[frozenset((language, relative))]]
            if relative <= language:
                shared_pairs = shared_pairs[:, ::-1]  # the new language's form comes first
            changes.append(
                Change(
                    kind="replaced" if language_ids[language] in base_ids else "added",
                    languages=[language_ids[language]],
                    beside=[language_ids[relative]],
                    was_beside=[],
                    excess=result.excess_cosine,
                    z=result.z_score,
                    is_above_chance=bool(cluster_labels[language] == cluster_labels[relative]),
                    evidence=_format_form_pairs(run.wordlist, shared_pairs),
                    p=result.p_value,
                )
            )
    return changes


def list_moved_clades(run: Run, *, base_run: Run) -> list[Change]:
    """List the clades whose sister differs between the two trees, pruned to common languages."""
    common_ids, base_tips, tips = np.intersect1d(
        base_run.language_ids, run.language_ids, return_indices=True
    )
    if len(common_ids) < MIN_TIPS_FOR_SPLIT:
        return []
    clades = find_moved_clades(
        base_run.tree.prune_to_nodes(base_tips), run.tree.prune_to_nodes(tips)
    )
    return [
        Change(
            kind="moved",
            languages=common_ids[clade.tips].tolist(),
            beside=common_ids[clade.new_sisters].tolist(),
            was_beside=common_ids[clade.old_sisters].tolist(),
        )
        for clade in clades
    ]


def _select_evidence_pairs(run: Run, first_new_language: int) -> NDArray[np.integer]:
    """Select the stored word pairs that involve a new language.

    Returns form indices of shape (pair_count, 2), each row in ascending order of language index.
    """
    form_languages = run.wordlist.forms.language
    form_pairs = run.distance_result.evidence.form_indices
    form_pairs = np.take_along_axis(form_pairs, form_languages[form_pairs].argsort(1), 1)
    return form_pairs[form_languages[form_pairs[:, 1]] >= first_new_language]


def _format_form_pairs(wordlist: Wordlist, form_pairs: NDArray[np.integer]) -> str:
    forms = wordlist.forms
    return "; ".join(
        f"{wordlist.concepts[forms.concept[first]].name}: "
        f"{forms.segments[first]} ~ {forms.segments[second]}"
        for first, second in form_pairs
    )
