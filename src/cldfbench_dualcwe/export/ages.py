"""A dated run's ages and calibration checks as records, in whole years before 2000."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..config.clock import CLOCK_PARAMETERS
from ..run import DATED_TREE, Run
from ..util.formatting import format_age_range, format_count, format_truncated_list

MIN_CERTAIN_ROOT_PROBABILITY = 0.8
OLD_NAME_PATTERN = re.compile(r"\b(Old|Middle|Ancient|Classical|Early|Proto)\b")


@dataclass(frozen=True, kw_only=True)
class DatedNode:
    """The most recent common ancestor of `languages`, with its median age and 95% interval."""

    languages: list[str]  # IDs
    age: int
    min_age: int
    max_age: int


@dataclass(frozen=True, kw_only=True)
class CalibrationCheck:
    """A calibration, and its age as predicted from the others; None where they cannot."""

    name: str
    languages: list[str]  # IDs
    min_age: float | None
    max_age: float | None
    predicted_age: int | None
    predicted_min_age: int | None
    predicted_max_age: int | None
    is_consistent: bool | None  # whether the range overlaps the 95% interval of the prediction


def list_dated_nodes(run: Run) -> list[DatedNode]:
    """List the internal nodes that have an age, larger clades first."""
    if not (dates := run.dates):
        return []
    tree = run.trees[DATED_TREE].tree
    tip_ids = np.array(run.get_tip_ids(DATED_TREE), object)
    tip_ranges = tree.compute_tip_ranges()
    nodes = [
        DatedNode(
            languages=tip_ids[np.sort(tip_ranges.get_tips(node))].tolist(),
            age=round(dates.ages[node]),
            min_age=round(dates.min_ages[node]),
            max_age=round(dates.max_ages[node]),
        )
        for node in reversed(range(tree.tip_count, len(tree)))
        if dates.ages[node] >= 0
    ]
    return sorted(nodes, key=lambda node: -len(node.languages))


def list_calibration_checks(run: Run) -> list[CalibrationCheck]:
    if not (dates := run.dates):
        return []
    checks = []
    for index, calibration in enumerate(run.calibrations or ()):
        lower = _round_age(dates.predicted_min_ages[index])
        upper = _round_age(dates.predicted_max_ages[index])
        is_consistent = None
        if lower is not None and upper is not None:
            is_too_young = calibration.max_age is not None and calibration.max_age < lower
            is_consistent = not is_too_young and (calibration.min_age or 0) <= upper
        checks.append(
            CalibrationCheck(
                name=calibration.format_label(run.wordlist),
                languages=calibration.languages,
                min_age=calibration.min_age,
                max_age=calibration.max_age,
                predicted_age=_round_age(dates.predicted_ages[index]),
                predicted_min_age=lower,
                predicted_max_age=upper,
                is_consistent=is_consistent,
            )
        )
    return checks


def _round_age(age: float) -> int | None:
    return None if np.isnan(age) else round(age)


def describe_dates(run: Run) -> list[str]:
    """State each family's root age, and what the user should know before trusting it."""
    if not (dates := run.dates):
        return []
    record = run.trees[DATED_TREE]
    languages = run.wordlist.languages
    tip_ranges = record.tree.compute_tip_ranges()
    notes = []
    for root in dates.find_family_roots():
        members = record.language_indices[np.sort(tip_ranges.get_tips(root))]
        names = format_truncated_list([languages[index].name for index in members], 2)
        note = (
            f"The common ancestor of {names} lies {dates.ages[root]:,.0f} years before 2000 "
            f"(95% interval {dates.min_ages[root]:,.0f} to {dates.max_ages[root]:,.0f})."
        )
        note += _describe_weak_calibrations(run, root)
        if (probability := dates.root_probabilities[root]) < MIN_CERTAIN_ROOT_PROBABILITY:
            note += (
                f" The clock gives this position of the root a probability of {probability:.0%}. "
                "The ages allow for the other positions; if you know the first split, give "
                "`dualcwe.tree --outgroup`."
            )
        notes.append(note)
    if undated_count := len(languages) - record.tree.tip_count:
        undated = format_count(undated_count, "language")
        notes.append(f"Not dated, for lack of a calibration among their relatives: {undated}.")
    old_names = [
        languages[index].name
        for tip, index in enumerate(record.language_indices)
        if tip not in dates.calibration_nodes and OLD_NAME_PATTERN.search(languages[index].name)
    ]
    if old_names:
        names = format_truncated_list(sorted(old_names))
        notes.append(f"Taken as living, since they have no calibration: {names}.")
    checks = list_calibration_checks(run)
    if conflicts := [check.name for check in checks if check.is_consistent is False]:
        notes.append(f"In conflict with the other calibrations: {'; '.join(conflicts)}.")
    return notes


def _describe_weak_calibrations(run: Run, root: int) -> str:
    """Return a warning if the calibrations do not bound the age of the family at `root`."""
    assert run.dates
    dates = run.dates
    advice = "Add a range for a deep clade, or declare an old language an ancestor."
    max_determined_age = min(
        CLOCK_PARAMETERS.max_interval_ratio * dates.min_ages[root],
        CLOCK_PARAMETERS.max_determined_age,
    )
    if dates.max_ages[root] > max_determined_age:
        return f" The calibrations hardly determine this age, so do not quote it. {advice}"
    family_nodes = run.trees[DATED_TREE].tree.compute_tip_ranges().find_clade_nodes(root)
    has_bounded_clade = any(
        node in family_nodes and row.max_age and (len(row.languages) > 1 or row.ancestor_of)
        for row, node in zip(run.calibrations or (), dates.calibration_nodes)
    )
    if not has_bounded_clade:
        return f" Only old languages limit this age, and they are weak evidence of a rate. {advice}"
    return ""


def describe_dating_method(run: Run) -> Iterator[str]:
    """Yield the sentences of the methods paragraph, which list every calibration."""
    if not run.dates:
        return
    yield (
        "A dated tree was estimated by Markov chain Monte Carlo, for each calibrated family by "
        "itself and on the fixed topology. The data were branch lengths fitted to the default "
        "recipe's distances, corrected for saturation, with sampling variances from "
        f"{CLOCK_PARAMETERS.replicate_count} replicates of the concepts. The model had a Yule "
        "prior with sampling of old languages, "
        "and a relaxed clock with both independent and inherited variation in rate, and the "
        "root could move to any branch that the calibrations, outgroup and constraints allow. Ages "
        "are posterior medians with equal-tailed 95% intervals."
    )
    names = {language.id: language.name for language in run.wordlist.languages}
    entries = []
    for calibration in run.calibrations or ():
        entry = calibration.format_label(run.wordlist)
        if calibration.ancestor_of:
            descendants = format_truncated_list([names[key] for key in calibration.ancestor_of], 3)
            entry += f" (as the ancestor of {descendants})"
        entries.append(f"{entry}: {format_age_range(calibration.min_age, calibration.max_age)}")
    yield f"The calibrations were uniform, in years before 2000 ({'; '.join(entries)})."
    checks = [check for check in list_calibration_checks(run) if check.is_consistent is not None]
    if checks:
        yield (
            f"When each was left out in turn, {sum(bool(check.is_consistent) for check in checks)} "
            f"of the {len(checks)} that the others could predict overlapped the 95% interval of "
            "the prediction."
        )
