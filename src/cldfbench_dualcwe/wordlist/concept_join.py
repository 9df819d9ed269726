"""Matching of the concepts of two datasets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .identifiers import resolve_id_collisions
from .model import Concept


class JoinedConcepts(NamedTuple):
    concepts: tuple[Concept, ...]
    indices: NDArray[np.int32]  # into `concepts`, for each added concept


def join_concepts(
    base_concepts: Sequence[Concept], added_concepts: Sequence[Concept], input_id: str
) -> JoinedConcepts:
    """Join concepts on Concepticon ID or, if one side has none, on an identical name."""
    concepts = list(base_concepts)
    used_ids = {concept.id for concept in base_concepts}
    index_by_concept = {concept: index for index, concept in enumerate(base_concepts)}
    index_by_id_and_name: dict[tuple[str, str], int] = {}
    index_by_concepticon_id: dict[str, int] = {}
    index_by_name: dict[str, int] = {}
    for base_index, concept in enumerate(base_concepts):
        index_by_id_and_name.setdefault((concept.concepticon_id, concept.name), base_index)
        index_by_name.setdefault(concept.name, base_index)
        if concept.concepticon_id:
            index_by_concepticon_id.setdefault(concept.concepticon_id, base_index)

    def find_match(concept: Concept) -> int | None:
        candidates = [
            index_by_concept.get(concept),
            index_by_id_and_name.get((concept.concepticon_id, concept.name)),
            index_by_concepticon_id.get(concept.concepticon_id),
            # The gloss may have been too ambiguous to map on one side.
            index_by_id_and_name.get(("", concept.name))
            if concept.concepticon_id
            else index_by_name.get(concept.name),
        ]
        return next((index for index in candidates if index is not None), None)

    indices = []
    for concept in added_concepts:
        if (index := find_match(concept)) is None:
            index = len(concepts)
            new_id = concept.concepticon_id
            if not new_id or new_id in used_ids:
                new_id = f"{input_id}-{concept.id}"
            [new_id] = resolve_id_collisions([new_id], used_ids & {new_id})
            concepts.append(replace(concept, id=new_id))
            used_ids.add(new_id)
            if concept.concepticon_id:
                index_by_concepticon_id[concept.concepticon_id] = index
        indices.append(index)
    return JoinedConcepts(concepts=tuple(concepts), indices=np.array(indices, np.int32))
