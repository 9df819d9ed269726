"""The wordlist data model, which every reader returns and every later stage takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..util.string_column import StringColumn

LOAN_REASON = "flagged as a loan"  # the `Omission.reason` of forms that --drop-loans removes

type Mask = Sequence[bool] | NDArray[np.bool_]


class VarietyKey(NamedTuple):
    """Identifies a variety, whether its dataset is read alone or as part of a collection."""

    dataset: str
    local_id: str


@dataclass(frozen=True)
class Language:
    id: str
    name: str
    input: str  # the ID of the `InputDataset` that it was read from
    dataset: str  # equal to `input`, unless that is a collection of datasets
    glottocode: str = ""
    family: str = ""
    latitude: float | None = None
    longitude: float | None = None
    attributes: tuple[tuple[str, str], ...] = ()  # (column name, value), for all other columns

    def __post_init__(self) -> None:
        # JSON gives lists, which are not hashable.
        object.__setattr__(self, "attributes", tuple(map(tuple, self.attributes)))

    @property
    def origin(self) -> VarietyKey:
        return VarietyKey(self.dataset, self.id.removeprefix(f"{self.dataset}-"))

    @property
    def is_proto(self) -> bool:
        """Whether the name or ID denotes a proto-language. CLDF has no property for this."""
        return self.name.startswith("*") or bool(
            re.search(r"(?<![a-z])proto", f"{self.name} {self.id}".lower())
        )


class UnsegmentedLanguage(NamedTuple):
    """A language that has no usable forms, but has cognate sets in the input."""

    language: Language
    cognate_sets: tuple[tuple[str, str], ...]  # a concept ID and a set name for each word


@dataclass(frozen=True)
class Concept:
    id: str
    name: str
    concepticon_id: str = ""


@dataclass(frozen=True)
class InputDataset:
    """The provenance and attribution of one input."""

    id: str
    checksum: str
    title: str = ""
    version: str = ""
    license: str = ""
    citation: str = ""
    layout: str = ""  # how a table without metadata was read, as a line for the summary


class Omission(NamedTuple):
    """An item of the input that was excluded or changed."""

    kind: str  # such as "language", "concept", "form", "sound" or "column"
    item: str
    reason: str
    form_count: int = 1  # the number of forms affected
    name: str = ""  # the display name, if `item` is an ID

    @property
    def is_loan(self) -> bool:
        return self.reason == LOAN_REASON


class GlossMapping(NamedTuple):
    """The Concepticon concept set assigned to one gloss of one input."""

    input: str
    gloss: str
    concepticon_id: str = ""  # empty if the mapping is uncertain
    concepticon_gloss: str = ""
    certainty: float = 0.0
    candidates: str = ""


class WordlistShape(NamedTuple):
    language_count: int
    concept_count: int


@dataclass(frozen=True)
class Forms:
    """The form table as read-only columns of shape (form_count,). Text columns hold `str`."""

    id: NDArray[np.object_]
    language: NDArray[np.int32]  # indices into `Wordlist.languages`
    concept: NDArray[np.int32]  # indices into `Wordlist.concepts`
    form: NDArray[np.object_]
    segments: NDArray[np.object_]  # as in the input, separated by spaces
    loan: NDArray[np.bool_]  # the input's loan flag
    cognate_set: NDArray[np.object_]  # the input's cognate set, or ""
    morpheme_sets: NDArray[np.object_]  # one set per morpheme, separated by spaces; "0" for none

    def __post_init__(self) -> None:
        for column in self.get_columns().values():
            column.flags.writeable = False

    def __len__(self) -> int:
        return len(self.id)

    def get_columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def get_text_column(self, name: str) -> StringColumn:
        """Return a text column as UTF-8. The result is cached, since several writers need it."""
        if name not in self._text_columns:
            self._text_columns[name] = StringColumn.from_strings(getattr(self, name))
        return self._text_columns[name]

    @cached_property
    def _text_columns(self) -> dict[str, StringColumn]:
        return {}

    def select_rows(self, rows: NDArray[np.integer] | NDArray[np.bool_] | slice) -> Forms:
        return Forms(**{name: column[rows] for name, column in self.get_columns().items()})

    def append_rows(self, other: Forms) -> Forms:
        columns = {
            name: np.concatenate([column, getattr(other, name)])
            for name, column in self.get_columns().items()
        }
        return Forms(**columns)


@dataclass(frozen=True)
class Wordlist:
    languages: tuple[Language, ...]
    concepts: tuple[Concept, ...]
    forms: Forms
    inputs: tuple[InputDataset, ...]
    omissions: tuple[Omission, ...] = ()
    mappings: tuple[GlossMapping, ...] = ()
    unsegmented: tuple[UnsegmentedLanguage, ...] = ()  # not among `languages`

    @property
    def shape(self) -> WordlistShape:
        return WordlistShape(language_count=len(self.languages), concept_count=len(self.concepts))

    def build_attestation_mask(self) -> NDArray[np.bool_]:
        """Mark the slots that have a form, in an array of shape (language_count, concept_count)."""
        is_attested = np.zeros(self.shape, bool)
        is_attested[self.forms.language, self.forms.concept] = True
        return is_attested

    def count_languages_per_concept(self) -> NDArray[np.intp]:
        return self.build_attestation_mask().sum(axis=0)

    def count_concepts_per_language(self) -> NDArray[np.intp]:
        return self.build_attestation_mask().sum(axis=1)

    def get_coordinates(self) -> NDArray[np.float64]:
        """Return latitude and longitude in degrees, or NaN, with shape (language_count, 2)."""
        coordinates = [(language.latitude, language.longitude) for language in self.languages]
        return np.array(coordinates, float)

    def drop_forms(self, mask: Mask, reason: str) -> Wordlist:
        """Remove the forms where `mask` is true, and record an omission for each."""
        is_dropped = np.asarray(mask, bool)
        if not is_dropped.any():
            return self
        dropped = self.forms.select_rows(is_dropped)
        # A blank reference has the index -1, which selects the final "?".
        language_names = [*(language.name for language in self.languages), "?"]
        concept_names = [*(concept.name for concept in self.concepts), "?"]
        omissions = tuple(
            Omission(
                kind="form",
                item=form_id,
                reason=reason,
                name=f"{language_names[language_index]}: {concept_names[concept_index]}",
            )
            for form_id, language_index, concept_index in zip(
                dropped.id, dropped.language.tolist(), dropped.concept.tolist()
            )
        )
        return replace(
            self, forms=self.forms.select_rows(~is_dropped), omissions=self.omissions + omissions
        )

    def drop_languages(self, mask: Mask, reason: str | None) -> Wordlist:
        """Remove the languages where `mask` is true. If `reason` is None, record no omissions."""
        is_dropped = np.asarray(mask, bool)
        if not is_dropped.any():
            return self
        omissions = _create_omissions(
            "language", self.languages, self.forms.language, is_dropped=is_dropped, reason=reason
        )
        forms = self.forms.select_rows(~is_dropped[self.forms.language])
        return replace(
            self,
            languages=tuple(compress(self.languages, ~is_dropped)),
            forms=replace(forms, language=renumber_indices(forms.language, ~is_dropped)),
            omissions=self.omissions + omissions,
        )

    def drop_concepts(self, mask: Mask, reason: str) -> Wordlist:
        """Remove the concepts where `mask` is true, and record an omission for each."""
        is_dropped = np.asarray(mask, bool)
        if not is_dropped.any():
            return self
        omissions = _create_omissions(
            "concept", self.concepts, self.forms.concept, is_dropped=is_dropped, reason=reason
        )
        forms = self.forms.select_rows(~is_dropped[self.forms.concept])
        return replace(
            self,
            concepts=tuple(compress(self.concepts, ~is_dropped)),
            forms=replace(forms, concept=renumber_indices(forms.concept, ~is_dropped)),
            omissions=self.omissions + omissions,
        )


def renumber_indices(
    indices: NDArray[np.int32], is_retained: NDArray[np.bool_]
) -> NDArray[np.int32]:
    """Convert indices into all items to indices into the items where `is_retained` is true."""
    return (np.cumsum(is_retained, dtype=np.int32) - 1)[indices]


def _create_omissions(
    kind: str,
    items: Sequence[Language | Concept],
    form_references: NDArray[np.int32],
    *,
    is_dropped: NDArray[np.bool_],
    reason: str | None,
) -> tuple[Omission, ...]:
    """Create an omission for each dropped item. `form_references` has each form's item index."""
    if not reason:
        return ()
    form_counts = np.bincount(form_references, minlength=len(items))
    return tuple(
        Omission(
            kind=kind,
            item=items[index].id,
            reason=reason,
            form_count=int(form_counts[index]),
            name=items[index].name,
        )
        for index in np.flatnonzero(is_dropped).tolist()
    )
