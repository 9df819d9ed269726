"""Derivations of a run's words from their proto-forms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..export.orthography import format_written_forms
from ..export.reconstruction_records import get_concept_name, list_set_segments
from ..run import Run
from ..wordlist.index import NameIndex, build_concept_index


@dataclass(frozen=True, kw_only=True)
class DerivationStep:
    languages: list[str]  # the IDs below the branch
    rules: list[str]
    segments: str  # at the lower end of the branch


@dataclass(frozen=True, kw_only=True)
class Derivation:
    form_id: str
    language: str  # its name
    concept: str
    cognate_set: int
    protoform: str
    steps: list[DerivationStep]
    expected: str
    attested: str
    is_regular: bool  # whether `expected` and `attested` agree, apart from affixes


def find_named_forms(run: Run, names: Sequence[str]) -> list[set[int]]:
    """Find the forms that each name means: a form ID, or else a concept, or else a spelling."""
    if not names:
        return []
    forms, concept_index = run.wordlist.forms, build_concept_index(run.wordlist)
    # "foot" also finds "foot (n.)".
    gloss_index = NameIndex([c.name.partition(" (")[0]] for c in run.wordlist.concepts)
    id_index = NameIndex([form_id] for form_id in forms.id)
    spellings = format_written_forms(forms, np.arange(len(forms)))
    spelling_index = NameIndex(zip(spellings, forms.segments))
    matches = []
    for name in names:
        is_of_concept = np.isin(
            forms.concept, concept_index.find_matches(name) or gloss_index.find_matches(name)
        )
        form_indices = (
            id_index.find_matches(name)
            or np.flatnonzero(is_of_concept).tolist()
            or spelling_index.find_matches(name)
        )
        if not form_indices:
            raise UserError(f"--derive names {name!r}, which is no form ID, concept or word here.")
        matches.append(set(form_indices))
    return matches


def derive_forms(run: Run, form_indices: set[int]) -> list[Derivation]:
    """Derive those of the forms that have a proto-form, set by set."""
    assert run.reconstruction
    language_ids, forms, derivations = run.language_ids, run.wordlist.forms, []
    for family in run.reconstruction.families:
        node_languages = family.list_node_languages()
        irregular = {(word.form_index, word.label) for word in family.irregular_words}
        for word in family.protoforms:
            protoform = " ".join(word.segment_names)
            for form_index in sorted(form_indices.intersection(word.form_indices)):
                language = int(forms.language[form_index])
                steps = [
                    DerivationStep(
                        languages=[language_ids[index] for index in node_languages[stage.node]],
                        rules=[family.laws[index].format_rule() for index in stage.law_indices],
                        segments=stage.segments,
                    )
                    for stage in word.stages
                    if language in node_languages[stage.node]
                ]
                derivations.append(
                    Derivation(
                        form_id=forms.id[form_index],
                        language=run.wordlist.languages[language].name,
                        concept=get_concept_name(run, form_index),
                        cognate_set=word.label,
                        protoform=protoform,
                        steps=steps,
                        expected=steps[-1].segments if steps else protoform,
                        attested=list_set_segments(run, [form_index], [word.label])[0],
                        is_regular=(form_index, word.label) not in irregular,
                    )
                )
    return derivations
