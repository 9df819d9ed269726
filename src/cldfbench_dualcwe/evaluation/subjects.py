"""The trees under evaluation, and the matching of their tips to a reference classification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..phylo.tree import Tree
from ..wordlist.labels import map_labels_to_ids
from ..wordlist.model import Language


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A tree under evaluation. For a tree file, the fields after `tip_ids` are empty."""

    path: Path
    tree: Tree
    tip_ids: list[str]
    languages: Sequence[Language] = ()  # by tip
    distances: NDArray[np.float32] | None = None  # (tip_count, tip_count)
    seed_trees: Mapping[str, Tree] = field(default_factory=dict)  # by tree ID
    consensus_tree: Tree | None = None


def resolve_tip_ids(subjects: Sequence[Subject], glottocodes: Mapping[str, str]) -> list[Subject]:
    """Replace the tip labels of tree files with language IDs, where that keeps them unique.

    In the tree files that a run exports, a tip label may be a language name, or a name followed
    by a numeric ID. `glottocodes` is the user's table, by language ID.
    """
    id_by_label: dict[str, str] = {}
    for subject in reversed(subjects):
        if subject.languages:
            id_by_label |= map_labels_to_ids(subject.languages)

    def resolve_label(label: str) -> str:
        if label in glottocodes:
            return label
        if label in id_by_label:
            return id_by_label[label]
        suffix = label.rpartition("_")[2]
        return suffix if suffix.isdigit() and suffix in glottocodes else label

    def relabel_tips(subject: Subject) -> Subject:
        if subject.languages:
            return subject
        tip_ids = list(map(resolve_label, subject.tip_ids))
        return replace(subject, tip_ids=tip_ids) if len(set(tip_ids)) == len(tip_ids) else subject

    return list(map(relabel_tips, subjects))


def create_subject_names(subjects: Sequence[Subject]) -> list[str]:
    """Name the subjects by the shortest path suffixes that are all distinct."""
    paths = [subject.path.resolve().parts for subject in subjects]
    if len(set(paths)) < len(paths):
        duplicate = next(parts for parts in paths if paths.count(parts) > 1)
        raise UserError(f"A run or tree is named twice: {PurePath(*duplicate)}.")
    suffix_length = next(
        length for length in count(1) if len({parts[-length:] for parts in paths}) == len(paths)
    )
    return [PurePath(*parts[-suffix_length:]).as_posix() for parts in paths]


def match_reference_nodes(
    subjects: Sequence[Subject], reference_labels: Sequence[str], glottocodes: Mapping[str, str]
) -> list[dict[int, int]]:
    """Map reference nodes to the tips of each subject, by Glottocode or else by ID.

    If several tips match one node, the first in ID order represents it. The tips of a tree file
    take their Glottocodes from the runs among `subjects`. `glottocodes` overrides both.
    """
    node_by_label = {
        label: node for node, label in reversed(list(enumerate(reference_labels))) if label
    }
    glottocodes_by_subject = [
        {language.id: language.glottocode for language in subject.languages} for subject in subjects
    ]
    run_glottocodes: dict[str, str] = {}
    for subject_glottocodes in reversed(glottocodes_by_subject):
        run_glottocodes |= subject_glottocodes

    matches = []
    for subject, subject_glottocodes in zip(subjects, glottocodes_by_subject):
        glottocode_by_id = {**(subject_glottocodes or run_glottocodes), **glottocodes}
        tip_by_node: dict[int, int] = {}
        for tip in sorted(range(len(subject.tip_ids)), key=subject.tip_ids.__getitem__):
            tip_id = subject.tip_ids[tip]
            node = node_by_label.get(glottocode_by_id.get(tip_id, ""), node_by_label.get(tip_id))
            if node is not None:
                tip_by_node.setdefault(node, tip)
        matches.append(tip_by_node)
    return matches
