"""Evaluation of runs and tree files, alone or side by side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from ..evaluation.glottolog import read_glottocodes
from ..evaluation.rankings import read_rankings
from ..evaluation.scores import Comparison, Evaluation, Scores
from ..pipeline.evaluation import evaluate_subjects
from ..pipeline.loading import open_run
from ..pipeline.updates import update_run
from ..readers.locators import find_catalog
from ..run import Run

type RankingArguments = str | Path | Sequence[str | Path]


def evaluate(
    subject: Run | str | Path,
    reference: str | Path | None = None,
    languages: str | Path | None = None,
    *,
    rankings: RankingArguments = (),
    concepticon: str | Path | None = None,
    save: bool = True,
) -> Scores:
    """Score a run or a tree against Glottolog, geography, rankings and the input's cognates.

    Args:
        subject: A run, its directory, or a file with one tree.
        reference: Glottolog, as a tree file, a glottolog-cldf dataset or a clone. Defaults to the
            configured catalog.
        languages: A table with the columns ID and Glottocode, for the tips of a tree file.
        rankings: Concepticon lists or files to compare stability with, as `LIST[:+COLUMN]`.
        concepticon: A Concepticon clone. Without `rankings`, it supplies those of the paper.
        save: Whether to store the scores in the run, as tables and in its report.

    Returns:
        The scores. A score is None where there is nothing to compare with.

    >>> evaluate("Germanic-dualcwe", "classes.nwk", save=False).tips
    7
    """
    [scores] = compare(
        [subject], reference, languages, rankings=rankings, concepticon=concepticon, save=save
    ).values()
    return scores


def compare(
    subjects: Sequence[Run | str | Path],
    reference: str | Path | None = None,
    languages: str | Path | None = None,
    *,
    rankings: RankingArguments = (),
    concepticon: str | Path | None = None,
    save: bool = True,
) -> dict[str, Comparison]:
    """Score several runs or trees side by side, on the languages that all of them have.

    Args:
        subjects: Runs, their directories, or files with one tree each.
        reference: Glottolog, as a tree file, a glottolog-cldf dataset or a clone. Defaults to the
            configured catalog.
        languages: A table with the columns ID and Glottocode, for the tips of a tree file.
        rankings: Concepticon lists or files to compare stability with, as `LIST[:+COLUMN]`.
        concepticon: A Concepticon clone. Without `rankings`, it supplies those of the paper.
        save: Whether to store the scores in each run, as tables and in its report.

    Returns:
        The scores of each subject, under the shortest suffix of its path that is unique. Their
        `not_in` has the branches in which the first subject differs from each of the others,
        which need no reference.

    >>> list(compare(["Germanic-dualcwe", "classes.nwk"], "classes.nwk", save=False))
    ['Germanic-dualcwe', 'classes.nwk']
    """
    if isinstance(subjects, Run | str | Path) or not subjects:
        raise UserError("compare: `subjects` must be a non-empty list of runs or tree files.")
    reference_path = find_catalog("glottolog", reference)
    ranking_arguments = [rankings] if isinstance(rankings, str | Path) else rankings
    reference_rankings = read_rankings(ranking_arguments, concepticon)
    glottocodes = read_glottocodes(languages) if languages else {}
    sources = list(map(_open_subject, subjects))
    results = evaluate_subjects(
        sources,
        reference_path=reference_path,
        is_reference_required=bool(reference),
        glottocodes=glottocodes,
        rankings=reference_rankings.rankings,
        include_evaluations=save,
    )

    comparisons = {}
    for source, (name, result) in zip(sources, results.items()):
        notes = [*reference_rankings.notes, *result.comparison.notes]
        if isinstance(source, Run) and result.evaluation:
            notes += _save_evaluation(source, result.evaluation)
        comparisons[name] = replace(result.comparison, notes=tuple(notes))
    return comparisons


def _open_subject(subject: Run | str | Path) -> Run | Path:
    """Open a run, or return the path of a tree file."""
    if isinstance(subject, Run):
        return open_run(subject)
    path = Path(subject).expanduser()
    return open_run(path) if path.is_dir() else path


def _save_evaluation(run: Run, evaluation: Evaluation) -> list[str]:
    """Store `evaluation` and return notes. A run that is not writable only causes a note."""
    try:
        return update_run(run, evaluation=evaluation).notes
    except UserError as error:
        return [f"The scores are not saved in the run. {error}"]
