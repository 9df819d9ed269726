"""Walking the artifact table, to bring everything that depends on a change up to date."""

from collections.abc import Mapping
from typing import Any

from ..run import Run
from .artifact_table import Artifact, Proposal, build_artifact_table


def propagate_changes(base: Run, current: Run, values: Mapping[str, Any]) -> Run:
    """Set artifacts of `current` to `values`, and recompute or delete those that become stale.

    `values` were computed from `base`, which another command may since have changed to `current`.
    Runs are immutable, so an artifact has changed if its value is another object.
    """
    table = build_artifact_table(current.recipe, current.provenance)
    # The state that `values` are consistent with.
    consistent = base
    for name, value in values.items():
        consistent = table[name].set_value(consistent, value)

    run = current
    for artifact in table.values():
        if artifact.name in values:
            proposal = Proposal(value=values[artifact.name], base=base, current=current)
            run = artifact.set_value(run, artifact.merge(proposal))
        before = consistent if artifact.name in values else current
        for dependency in artifact.dependencies:
            is_changed = has_changed(table[dependency.name], before, run)
            if not (is_changed and dependency.is_relevant(before, run)):
                continue
            result = dependency.recompute(run) if dependency.recompute else None
            results = (result or {}) if artifact.by_products else {artifact.name: result}
            for name in (artifact.name, *artifact.by_products):
                run = table[name].set_value(run, results.get(name))
            break
    return run


def has_changed(artifact: Artifact, before: Run, after: Run) -> bool:
    return artifact.get_value(before) is not artifact.get_value(after)
