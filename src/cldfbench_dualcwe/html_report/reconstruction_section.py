"""The payload of the proto-languages, with their sound laws, proto-forms and derivations.

Each family has its own tree, whose nodes the payload numbers consecutively across families and
calls branches. Laws are numbered likewise. Word indices are those of the words section.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..export.reconstruction_records import list_proto_languages
from ..reconstruction.results import FamilyReconstruction, ProtoWord, SoundLaw
from ..run import Run
from .payload import Section


class IndexOffsets(NamedTuple):
    """The payload indices of a family's first branch and first law."""

    branch: int
    law: int


def build_reconstruction_section(
    run: Run, language_rows: NDArray[np.intp], form_indices: NDArray[np.intp]
) -> Section | None:
    """Build all laws, and the proto-forms of the concepts in the words section.

    `form_indices` has the form of each word of the words section.
    """
    if run.reconstruction is None:
        return None
    families = run.reconstruction.families
    word_by_form = {form_index: index for index, form_index in enumerate(form_indices.tolist())}
    section: Section = {
        "unit": "morpheme" if run.reconstruction.is_morpheme_based else "word",
        "protoLanguages": [],
        "branchParents": [],
        "branchRows": [],
        "laws": [],
        "protoforms": [],
    }
    for record, family in zip(list_proto_languages(run), families):
        offsets = IndexOffsets(branch=len(section["branchParents"]), law=len(section["laws"]))
        words = [word for word in family.protoforms if word.form_indices[0] in word_by_form]
        labels = {word.label for word in words}
        internal_count = len(family.parents) - len(family.language_indices)
        section["branchParents"] += [offsets.branch + node for node in family.parents[:-1]] + [-1]
        section["branchRows"] += language_rows[list(family.language_indices)].tolist()
        section["branchRows"] += [-1] * internal_count
        section["laws"] += [_build_law(law, offsets, labels) for law in family.laws]
        section["protoforms"] += _build_protoforms(family, words, offsets, word_by_form)
        section["protoLanguages"].append(
            {
                "id": record.id,
                "branch": len(section["branchParents"]) - 1,
                "inventory": list(record.inventory.items()),
                "wordCount": record.word_count,
                "regularCount": record.regular_count,
            }
        )
    return section


def _build_law(law: SoundLaw, offsets: IndexOffsets, included_labels: set[int]) -> Section:
    return {
        "branch": offsets.branch + law.node,
        "rule": law.format_rule(),
        "segments": [law.source, law.target],
        "count": len(law.supporting_labels),
        "exceptionCount": len(law.exception_labels),
        "supportingSets": [label for label in law.supporting_labels if label in included_labels],
        "exceptionSets": [label for label in law.exception_labels if label in included_labels],
        "directionProbability": round(law.direction_probability, 2),
        "isDirected": law.is_directed,
        "isNotational": law.is_notational,
        "laterLaws": [offsets.law + index for index in law.later_laws],
    }


def _build_protoforms(
    family: FamilyReconstruction,
    words: Iterable[ProtoWord],
    offsets: IndexOffsets,
    word_by_form: dict[int, int],
) -> list[Section]:
    """Build proto-forms. A stage is [branch, law indices, segments at the end of the branch]."""
    irregular_words = {(word.form_index, word.label): word for word in family.irregular_words}
    protoforms = []
    for word in words:
        form_indices = [index for index in word.form_indices if index in word_by_form]
        protoforms.append(
            {
                "setId": word.label,
                "branch": offsets.branch + word.node,
                "notation": word.format_notation(),
                "probability": round(word.probability, 2),
                "isGiven": word.is_given,
                "words": sorted(word_by_form[index] for index in form_indices),
                "expectedByWord": {
                    word_by_form[index]: irregular_words[index, word.label].expected
                    for index in form_indices
                    if (index, word.label) in irregular_words
                },
                "stages": [
                    (offsets.branch + node, [offsets.law + index for index in laws], segments)
                    for node, laws, segments in word.stages
                ],
            }
        )
    return protoforms
