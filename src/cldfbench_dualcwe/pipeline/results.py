"""The return type of the commands that detect cognates and loans."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DetectionResult[Artifact]:
    """The detected artifact, and notes for the user."""

    found: Artifact
    notes: list[str]
