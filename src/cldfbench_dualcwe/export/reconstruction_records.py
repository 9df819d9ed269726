"""A run's reconstruction in terms of IDs and names, for the API, the tables and the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from ..reconstruction.inventory import BOUNDARY_NAME
from ..reconstruction.results import FamilyReconstruction
from ..run import Run
from ..wordlist.identifiers import resolve_id_collisions, sanitize_id
from ..wordlist.segments import normalize_boundaries

PROTO_LANGUAGE_PREFIX = "Proto"
MIN_NAMING_FRACTION = 0.8  # of the descendants, for the input's family to name a proto-language


@dataclass(frozen=True, kw_only=True)
class ProtoLanguage:
    id: str
    languages: list[str]  # the IDs of its descendants
    inventory: dict[str, int]  # each segment's count in the proto-forms, most frequent first
    word_count: int  # of the words that have a proto-form
    regular_count: int  # of those that the laws derive


@dataclass(frozen=True, kw_only=True)
class Protoform:
    proto_language: str
    cognate_set: int  # the COGID or, if the sets are of morphemes, one of the COGIDS
    concept: str
    form_ids: list[str]
    segments: str
    notation: str  # with close runners-up: `*p|f a (ʔ) u`
    probability: float
    segment_probabilities: list[float]
    is_given: bool  # by the ancestor or the user
    # False if only a subgroup has the set, so that the form is that subgroup's.
    is_at_root: bool


@dataclass(frozen=True, kw_only=True)
class SoundChange:
    proto_language: str
    languages: list[str]  # the IDs below its branch
    source: str
    target: str
    context: str
    count: int  # of the cognate sets that show it
    direction_probability: float
    rule: str
    is_notational: bool
    cognate_sets: list[int]
    exceptions: list[int]  # the cognate sets that meet the condition and do not show it
    examples: list[str]
    precedes: list[str]  # the rules of the same branch that must have followed it


@dataclass(frozen=True, kw_only=True)
class Irregularity:
    """A word that the laws do not derive from its proto-form."""

    form_id: str
    language: str
    concept: str
    cognate_set: int
    protoform: str
    expected: str
    attested: str
    mismatch_count: int


def format_proto_doculect(run: Run, clade: Sequence[int]) -> str:
    """Name the proto-language of `clade`, or that of every family, in the LingPy wordlist."""
    language_ids, name = run.language_ids, PROTO_LANGUAGE_PREFIX
    if member_ids := sorted(language_ids[index] for index in clade):
        name += f"-{member_ids[0]}-{member_ids[-1]}-{len(member_ids)}"
    return resolve_id_collisions([name], language_ids)[0]


def iter_families(run: Run) -> Iterator[tuple[str, FamilyReconstruction]]:
    """Yield each family with the ID of its proto-language, which no language of the run has."""
    if not run.reconstruction:
        return
    families, used_ids = run.reconstruction.families, set(run.language_ids)
    doculect = format_proto_doculect(run, run.reconstruction.clade)
    for family in families:
        stem = doculect
        if len(families) > 1:
            members = [run.wordlist.languages[index] for index in family.language_indices]
            [(name, count)] = Counter(member.family for member in members).most_common(1)
            is_named = name and count >= MIN_NAMING_FRACTION * len(members)
            stem += "-" + sanitize_id(name if is_named else members[0].id)
        [proto_id] = resolve_id_collisions([stem], used_ids)
        used_ids.add(proto_id)
        yield proto_id, family


def list_proto_languages(run: Run) -> list[ProtoLanguage]:
    language_ids, records = run.language_ids, []
    for proto_id, family in iter_families(run):
        counts = Counter(name for word in family.protoforms for name in word.segment_names)
        del counts[BOUNDARY_NAME]
        word_count = sum(len(word.form_indices) for word in family.protoforms)
        records.append(
            ProtoLanguage(
                id=proto_id,
                languages=[language_ids[index] for index in family.language_indices],
                inventory=dict(counts.most_common()),
                word_count=word_count,
                regular_count=word_count - len(family.irregular_words),
            )
        )
    return records


def get_concept_name(run: Run, form_index: int) -> str:
    return run.wordlist.concepts[run.wordlist.forms.concept[form_index]].name


def list_protoforms(run: Run) -> list[Protoform]:
    form_ids = run.wordlist.forms.id
    return [
        Protoform(
            proto_language=proto_id,
            cognate_set=word.label,
            concept=get_concept_name(run, word.form_indices[0]),
            form_ids=form_ids[list(word.form_indices)].tolist(),
            segments=" ".join(word.segment_names),
            notation=word.format_notation(),
            probability=word.probability,
            segment_probabilities=[s.probability for s in word.segments if s.name != "-"],
            is_given=word.is_given,
            is_at_root=word.node == len(family.parents) - 1,
        )
        for proto_id, family in iter_families(run)
        for word in family.protoforms
    ]


def list_set_segments(run: Run, form_indices: list[int], labels: list[int]) -> list[str]:
    """List each form's segments or, if the sets are of morphemes, of the one with its label."""
    cells = normalize_boundaries(run.wordlist.forms.segments[form_indices])
    is_morpheme_based = run.reconstruction and run.reconstruction.is_morpheme_based
    if not (is_morpheme_based and run.cognates and (parts := run.cognates.parts)):
        return cells
    return [
        cell.split(" + ")[parts[form_index].split().index(str(label))]
        for cell, form_index, label in zip(cells, form_indices, labels)
    ]


def list_sound_changes(run: Run) -> list[SoundChange]:
    """List the laws from the largest branch down, and probable differences of notation last."""
    language_ids, records = run.language_ids, []
    languages, forms = run.wordlist.languages, run.wordlist.forms

    def format_word(form_index: int) -> str:
        return f"{languages[forms.language[form_index]].name} {forms.segments[form_index]}"

    for proto_id, family in iter_families(run):
        node_languages = family.list_node_languages()
        for law in sorted(family.laws, key=lambda law: -len(node_languages[law.node])):
            records.append(
                SoundChange(
                    proto_language=proto_id,
                    languages=[language_ids[index] for index in node_languages[law.node]],
                    source=law.source,
                    target=law.target,
                    context=law.format_context(),
                    count=len(law.supporting_labels),
                    direction_probability=law.direction_probability,
                    rule=law.format_rule(),
                    is_notational=law.is_notational,
                    cognate_sets=list(law.supporting_labels),
                    exceptions=list(law.exception_labels),
                    examples=[
                        f"{get_concept_name(run, inner)}: {format_word(inner)}"
                        + (f", cf. {format_word(outer)}" if outer >= 0 else "")
                        for inner, outer in law.examples
                    ],
                    precedes=[family.laws[index].format_rule() for index in law.later_laws],
                )
            )
    return sorted(records, key=lambda record: record.is_notational)


def list_irregularities(run: Run) -> list[Irregularity]:
    """List the irregular words, the least regular first."""
    language_ids, forms, records = run.language_ids, run.wordlist.forms, []
    concept_names = [concept.name for concept in run.wordlist.concepts]
    for family in run.reconstruction.families if run.reconstruction else ():
        protoforms = {word.label: " ".join(word.segment_names) for word in family.protoforms}
        words = family.irregular_words
        rows = [word.form_index for word in words]
        records += [
            Irregularity(
                form_id=form_id,
                language=language_ids[language],
                concept=concept_names[concept],
                cognate_set=word.label,
                protoform=protoforms[word.label],
                expected=word.expected,
                attested=attested,
                mismatch_count=word.mismatch_count,
            )
            for word, form_id, language, concept, attested in zip(
                words,
                forms.id[rows],
                forms.language[rows].tolist(),
                forms.concept[rows].tolist(),
                list_set_segments(run, rows, [word.label for word in words]),
            )
        ]
    return sorted(records, key=attrgetter("mismatch_count"), reverse=True)
