"""The branches in which two trees differ, on the languages that both have."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phylo.comparison import SplitDifference, find_split_differences
from .quartets import QUARTET_SIZE
from .scores import Branch, UniqueBranches
from .subjects import Subject


class BranchComparison(NamedTuple):
    only_in_first: UniqueBranches
    only_in_second: UniqueBranches


def compare_with_first_subject(
    subjects: Mapping[str, Subject],
) -> dict[str, dict[str, UniqueBranches]]:
    """Compare the first subject with each other one, and return `Comparison.not_in` by name."""
    first_name, *other_names = subjects
    unique_branches: dict[str, dict[str, UniqueBranches]] = {name: {} for name in subjects}
    for name in other_names:
        comparison = compare_branches(subjects[first_name], subjects[name])
        unique_branches[first_name][name] = comparison.only_in_first
        unique_branches[name][first_name] = comparison.only_in_second
    return unique_branches


def compare_branches(first: Subject, second: Subject) -> BranchComparison:
    """Find the splits that only one of two trees has, after pruning both to their common tips."""
    tip_pairs = sorted(_match_tips(first, second).items())
    common_count = len(tip_pairs)
    if common_count < QUARTET_SIZE:
        incomparable = UniqueBranches(common_languages=common_count, branches=None)
        return BranchComparison(only_in_first=incomparable, only_in_second=incomparable)

    first_tips, second_tips = np.array(tip_pairs, int).T
    first_branches, second_branches = [], []
    for difference in find_split_differences(
        first.tree.prune_to_nodes(first_tips), second.tree.prune_to_nodes(second_tips)
    ):
        if difference.is_lost:
            first_branches.append(_create_branch(first, first_tips, difference))
        else:
            second_branches.append(_create_branch(second, second_tips, difference))
    return BranchComparison(
        only_in_first=UniqueBranches(common_languages=common_count, branches=first_branches),
        only_in_second=UniqueBranches(common_languages=common_count, branches=second_branches),
    )


def _create_branch(
    subject: Subject, common_tips: NDArray[np.intp], difference: SplitDifference
) -> Branch:
    """Convert a split of the pruned tree, whose tips are `common_tips` of `subject`."""
    tips = common_tips[difference.tips]
    language_ids = [subject.tip_ids[tip] for tip in tips]
    return Branch(
        languages=language_ids,
        names=[subject.languages[tip].name for tip in tips] if subject.languages else language_ids,
        support=round(100 * difference.support) if difference.support >= 0 else None,
    )


def _match_tips(first: Subject, second: Subject) -> dict[int, int]:
    """Map tips of `first` to tips of `second`: by ID, then by an unambiguous Glottocode."""
    first_glottocodes = _get_glottocodes(first)
    second_glottocodes = _get_glottocodes(second)
    second_tip_by_id = {tip_id: tip for tip, tip_id in enumerate(second.tip_ids)}
    matches = {
        tip: second_tip_by_id[tip_id]
        for tip, tip_id in enumerate(first.tip_ids)
        if tip_id in second_tip_by_id
    }
    if first.languages and second.languages:
        # Many datasets number their languages from 1, so conflicting Glottocodes veto a match.
        matches = {
            first_tip: second_tip
            for first_tip, second_tip in matches.items()
            if len({first_glottocodes[first_tip], second_glottocodes[second_tip]} - {""}) < 2
        }
    first_unmatched = _index_unmatched_tips(first_glottocodes, matches.keys())
    second_unmatched = _index_unmatched_tips(second_glottocodes, set(matches.values()))
    for glottocode in first_unmatched.keys() & second_unmatched:
        matches[first_unmatched[glottocode]] = second_unmatched[glottocode]
    return matches


def _index_unmatched_tips(glottocodes: list[str], matched_tips: Collection[int]) -> dict[str, int]:
    """Map each Glottocode that exactly one unmatched tip has to that tip."""
    tips = [tip for tip, code in enumerate(glottocodes) if code and tip not in matched_tips]
    tip_counts = Counter(glottocodes[tip] for tip in tips)
    return {glottocodes[tip]: tip for tip in tips if tip_counts[glottocodes[tip]] == 1}


def _get_glottocodes(subject: Subject) -> list[str]:
    """Return the Glottocode of each tip. In a tree file, the labels may be Glottocodes."""
    return [language.glottocode for language in subject.languages] or subject.tip_ids
