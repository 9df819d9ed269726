"""The user's constraint tree: reading it, and matching its labels to languages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..util.formatting import format_truncated_list
from ..wordlist.index import GroupIndex
from ..wordlist.labels import map_labels_to_ids
from ..wordlist.model import Wordlist
from .constraints import Backbone
from .tree_files import read_tree

# A Glottocode, alone or in brackets as in Glottolog's own trees.
GLOTTOCODE_PATTERN = re.compile(r"(?:.*\[)?([a-z0-9]{4}\d{4})(?:\].*)?")


class LabelMatch(NamedTuple):
    node: int
    language_indices: list[int]


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """A tree in topological order. It keeps its labels, since they may name later languages."""

    file_name: str
    parents: list[int]
    labels: list[str]  # one for each node
    tip_count: int

    def iter_matches(self, wordlist: Wordlist) -> Iterator[LabelMatch]:
        """Match each tip to a GROUP, and each internal node to the languages of its Glottocode."""
        index = GroupIndex(wordlist)
        id_by_label = map_labels_to_ids(wordlist.languages)
        for node, label in enumerate(self.labels):
            is_tip = node < self.tip_count
            names = [id_by_label.get(label, label), label.replace("_", " ")] if is_tip else []
            if match := GLOTTOCODE_PATTERN.fullmatch(label):
                names.append(match[1])
            yield LabelMatch(node, next(filter(None, map(index.find_matches, names)), []))

    def list_unknown_tips(self, wordlist: Wordlist) -> list[str]:
        return [
            self.labels[match.node]
            for match in self.iter_matches(wordlist)
            if match.node < self.tip_count and not match.language_indices
        ]

    def build_backbone(self, wordlist: Wordlist) -> Backbone:
        """Convert to language indices. Of several labels for a language, the narrowest counts."""
        language_nodes = np.full(len(wordlist.languages), -1)
        matches = self.iter_matches(wordlist)
        for match in sorted(matches, key=lambda match: -len(match.language_indices)):
            language_nodes[match.language_indices] = match.node
        is_listed = language_nodes >= 0
        listed_count = int(is_listed.sum())

        members: list[list[int]] = [[] for _ in self.parents]
        for language_index in np.flatnonzero(is_listed).tolist():
            members[language_nodes[language_index]].append(language_index)
        clades = {}  # a chain of nodes with the same members is one clade
        for node, parent in enumerate(self.parents[:-1]):
            members[parent] += members[node]
            if 1 < (size := len(members[node])) < listed_count:
                clades[size, min(members[node])] = np.sort(members[node])
        return Backbone(is_listed=is_listed, clades=list(clades.values()))


def read_constraint(path: str | Path, wordlist: Wordlist) -> Constraint:
    """Read a Newick or NEXUS tree, which must constrain some languages of `wordlist`.

    A plain list such as "(A,B);" is one clade against all other languages of `wordlist`.
    """
    path = Path(path).expanduser()
    tree, labels = read_tree(path)
    constraint = Constraint(
        file_name=path.name, parents=tree.parents.tolist(), labels=labels, tip_count=tree.tip_count
    )
    _require_distinct_tips(constraint, wordlist)
    backbone = constraint.build_backbone(wordlist)
    if not backbone.clades and (tree.count_clade_tips()[tree.tip_count :] == tree.tip_count).all():
        other_indices = np.flatnonzero(~backbone.is_listed)
        other_ids = [wordlist.languages[index].id for index in other_indices]
        constraint = _add_outer_tips(constraint, other_ids)
    if not constraint.build_backbone(wordlist).clades:
        message = f"--constraint {path} has no clade of two or more, but not all, of its languages."
        if unknown_tips := constraint.list_unknown_tips(wordlist):
            message += f" These tips are not in the run: {format_truncated_list(unknown_tips)}."
        raise UserError(message)
    return constraint


def _require_distinct_tips(constraint: Constraint, wordlist: Wordlist) -> None:
    label_by_languages: dict[tuple[int, ...], str] = {}
    for node, language_indices in constraint.iter_matches(wordlist):
        if not language_indices:
            continue
        label = constraint.labels[node]
        if (other := label_by_languages.setdefault(tuple(language_indices), label)) != label:
            name = wordlist.languages[language_indices[0]].name
            raise UserError(f"{constraint.file_name}: both {other!r} and {label!r} name {name}.")


def _add_outer_tips(constraint: Constraint, labels: list[str]) -> Constraint:
    """Add a new root, whose children are the old root and a tip for each of `labels`."""
    new_root = len(labels) + len(constraint.parents)
    shifted_parents = [parent + len(labels) for parent in constraint.parents[:-1]]
    return replace(
        constraint,
        parents=[*[new_root] * len(labels), *shifted_parents, new_root, -1],
        labels=[*labels, *constraint.labels, ""],
        tip_count=len(labels) + constraint.tip_count,
    )
