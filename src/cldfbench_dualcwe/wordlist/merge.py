"""Merging of several wordlists into one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.wordlist import MERGE_PARAMETERS, MergeParameters
from ..errors import UserError
from .concept_join import join_concepts
from .identifiers import resolve_id_collisions
from .limits import check_form_count, check_language_count
from .model import Forms, InputDataset, Language, Omission, Wordlist
from .unsegmented import merge_unsegmented

MERGED_DATA_LABEL = "The merged data"  # the subject of an error about a limit


class WordlistExtension(NamedTuple):
    wordlist: Wordlist
    is_retained: NDArray[np.bool_]  # for each language of the base wordlist


def merge_wordlists(wordlists: Sequence[Wordlist]) -> Wordlist:
    """Merge wordlists. If there are several, each ID is prefixed with that of its dataset."""
    datasets = deduplicate_wordlists(wordlists)
    if len(datasets) == 1:
        return datasets[0]
    no_forms = datasets[0].forms.select_rows(np.zeros(0, int))
    empty = Wordlist(languages=(), concepts=(), forms=no_forms, inputs=())
    return extend_wordlist(empty, datasets).wordlist


def extend_wordlist(
    base: Wordlist, additions: Sequence[Wordlist], parameters: MergeParameters = MERGE_PARAMETERS
) -> WordlistExtension:
    """Append datasets to `base`. A dataset replaces any other version of itself.

    Retained languages and forms keep their IDs and their order, and every concept its index.
    """
    is_retained = np.ones(len(base.languages), bool)
    for addition in additions:
        extension = _append_dataset(base, addition, parameters)
        base = extension.wordlist
        # The remaining languages of the original base precede all added ones.
        is_retained[is_retained] = extension.is_retained[: is_retained.sum()]
    return WordlistExtension(wordlist=base, is_retained=is_retained)


def deduplicate_wordlists(wordlists: Sequence[Wordlist]) -> list[Wordlist]:
    """Keep one wordlist per checksum, sorted by ID so that the argument order has no effect."""
    by_checksum = {wordlist.inputs[0].checksum: wordlist for wordlist in wordlists}
    by_id: dict[str, Wordlist] = {}
    for wordlist in by_checksum.values():
        input_id = wordlist.inputs[0].id
        if input_id in by_id:
            raise UserError(f"Two different inputs have the ID {input_id}. Rename or omit one.")
        by_id[input_id] = wordlist
    return [by_id[input_id] for input_id in sorted(by_id)]


def _append_dataset(
    base: Wordlist, addition: Wordlist, parameters: MergeParameters
) -> WordlistExtension:
    """Append one dataset, after removing the languages that it replaces or would duplicate."""
    source = addition.inputs[0]
    previous_ids = {language.origin: language.id for language in base.languages}
    # The base may have this very dataset under another file name, or with other languages.
    identical_source = next((old for old in base.inputs if old.checksum == source.checksum), None)
    if identical_source:
        source = identical_source
        addition = _assign_input(addition, source)
        is_replaced = np.zeros(len(base.languages), bool)
        is_present = [language.origin in previous_ids for language in addition.languages]
        addition = addition.drop_languages(is_present, None)
        if not addition.languages:
            return WordlistExtension(wordlist=base, is_retained=~is_replaced)
    else:
        source = replace(source, id=_choose_input_id(base, addition, parameters))
        addition = _assign_input(addition, source)
        is_replaced = np.array(
            [source.id in (language.dataset, language.input) for language in base.languages], bool
        )
        base = base.drop_languages(is_replaced, f"replaced by {source.id} {source.version}".strip())
        unsegmented = [item for item in base.unsegmented if item.language.input != source.id]
        base = replace(base, unsegmented=tuple(unsegmented))

    other_input_ids = {old.id for old in base.inputs} - {source.id}
    addition = addition.drop_languages(
        [language.dataset in other_input_ids for language in addition.languages],
        "its own dataset is an input",
    )
    # The ID of a variety from a collection already begins with its dataset's ID.
    requested_ids = [
        previous_ids.get(
            language.origin,
            language.id if _is_from_collection(language) else f"{source.id}-{language.id}",
        )
        for language in addition.languages
    ]
    return WordlistExtension(
        wordlist=_concatenate_wordlists(base, addition, requested_ids), is_retained=~is_replaced
    )


def _assign_input(wordlist: Wordlist, source: InputDataset) -> Wordlist:
    """Make `source` the input of a single dataset and of its languages."""
    languages = tuple(
        replace(
            language,
            input=source.id,
            dataset=language.dataset if _is_from_collection(language) else source.id,
        )
        for language in wordlist.languages
    )
    return replace(wordlist, languages=languages, inputs=(source,))


def _concatenate_wordlists(
    base: Wordlist, addition: Wordlist, requested_ids: Sequence[str]
) -> Wordlist:
    """Concatenate two wordlists. `requested_ids` has the new ID of each added language."""
    source = addition.inputs[0]
    base_ids = [language.id for language in base.languages]
    added_ids = resolve_id_collisions(requested_ids, base_ids)
    added_languages = tuple(
        replace(language, id=new_id) for language, new_id in zip(addition.languages, added_ids)
    )
    joined = join_concepts(base.concepts, addition.concepts, source.id)
    check_language_count(MERGED_DATA_LABEL, len(base_ids) + len(added_ids), len(joined.concepts))
    check_form_count(MERGED_DATA_LABEL, len(base.forms) + len(addition.forms))
    set_prefix = _choose_cognate_set_prefix(base, source.id)
    added_forms = _reindex_forms(
        base,
        addition,
        requested_ids=requested_ids,
        concept_indices=joined.indices,
        set_prefix=set_prefix,
    )
    present_ids = {*base_ids, *added_ids, *(language.id for language in addition.languages)}
    return Wordlist(
        languages=base.languages + added_languages,
        concepts=joined.concepts,
        forms=base.forms.append_rows(added_forms),
        inputs=(*(old for old in base.inputs if old.id != source.id), source),
        omissions=_merge_omissions(base, addition, present_ids),
        mappings=(
            *(mapping for mapping in base.mappings if mapping.input != source.id),
            *(mapping._replace(input=source.id) for mapping in addition.mappings),
        ),
        unsegmented=merge_unsegmented(
            base,
            addition,
            languages=base.languages + added_languages,
            concept_ids={
                concept.id: joined.concepts[index].id
                for concept, index in zip(addition.concepts, joined.indices)
            },
            set_prefix=set_prefix,
        ),
    )


def _reindex_forms(
    base: Wordlist,
    addition: Wordlist,
    *,
    requested_ids: Sequence[str],
    concept_indices: NDArray[np.int32],
    set_prefix: str,
) -> Forms:
    """Convert the added forms to the IDs, indices and cognate set labels of the merged wordlist."""
    forms = addition.forms
    id_prefixes = np.array(
        [
            new_id.removesuffix(language.id)
            for new_id, language in zip(requested_ids, addition.languages)
        ],
        object,
    )
    form_ids = resolve_id_collisions(id_prefixes[forms.language] + forms.id, base.forms.id)
    morpheme_sets = [_prefix_morpheme_sets(set_prefix, cell) for cell in forms.morpheme_sets]
    return replace(
        forms,
        id=np.array(form_ids, object),
        language=forms.language + np.int32(len(base.languages)),
        concept=concept_indices[forms.concept],
        cognate_set=np.where(forms.cognate_set == "", "", set_prefix + forms.cognate_set),
        morpheme_sets=np.array(morpheme_sets, object),
    )


def _merge_omissions(
    base: Wordlist, addition: Wordlist, present_language_ids: Collection[str]
) -> tuple[Omission, ...]:
    """Concatenate omissions, without duplicates and without languages that are now present."""
    added = tuple(
        omission._replace(reason=f"{omission.reason} (in {addition.inputs[0].id})")
        for omission in addition.omissions
    )
    return tuple(
        omission
        for omission in dict.fromkeys(base.omissions + added)
        if not (omission.kind == "language" and omission.item in present_language_ids)
    )


def _choose_input_id(base: Wordlist, addition: Wordlist, parameters: MergeParameters) -> str:
    """Add a numeric suffix to the dataset's ID until it is unused or denotes an earlier version."""
    input_by_id = {source.id: source for source in base.inputs}
    input_id = addition.inputs[0].id
    suffix = 1
    while input_id in input_by_id and not _is_new_version(
        addition, base, old_source=input_by_id[input_id], parameters=parameters
    ):
        suffix += 1
        input_id = f"{addition.inputs[0].id}_{suffix}"
    return input_id


def _is_new_version(
    addition: Wordlist, base: Wordlist, *, old_source: InputDataset, parameters: MergeParameters
) -> bool:
    """Test whether `addition` is another version of the input `old_source` of `base`.

    Unrelated files often have the same name, so the ID suffices only if both have a citation.
    """
    new_source = addition.inputs[0]
    if old_source.citation and new_source.citation:
        return True
    old_words = _collect_words(base, old_source.id)
    new_words = _collect_words(addition, new_source.id)
    old_languages = {local_id for local_id, _ in old_words}
    new_languages = {local_id for local_id, _ in new_words}
    return _has_overlap(old_words, new_words, parameters.min_shared_word_fraction) and _has_overlap(
        old_languages, new_languages, parameters.min_shared_language_fraction
    )


def _has_overlap[T](first: set[T], second: set[T], min_fraction: float) -> bool:
    return len(first & second) >= min_fraction * min(len(first), len(second))


def _build_input_mask(wordlist: Wordlist, input_id: str) -> NDArray[np.bool_]:
    """Mark the forms that belong to one input."""
    is_from_input = np.array([language.input == input_id for language in wordlist.languages], bool)
    return is_from_input[wordlist.forms.language]


def _collect_words(wordlist: Wordlist, input_id: str) -> set[tuple[str, str]]:
    """Collect the distinct (local language ID, spelling) pairs of one input."""
    forms = wordlist.forms
    mask = _build_input_mask(wordlist, input_id)
    local_ids = [language.origin.local_id for language in wordlist.languages]
    spellings = np.where(forms.form[mask] == "", forms.segments[mask], forms.form[mask])
    return {
        (local_ids[language_index], spelling)
        for language_index, spelling in zip(forms.language[mask].tolist(), spellings)
    }


def _choose_cognate_set_prefix(base: Wordlist, input_id: str) -> str:
    """Choose the prefix for an input's cognate set labels.

    It is empty if `base` has unprefixed labels of this input, from when it was the only one.
    """
    forms = base.forms
    mask = _build_input_mask(base, input_id)
    labels = {*forms.cognate_set[mask], *" ".join(forms.morpheme_sets[mask]).split()} - {"", "0"}
    prefix = f"{input_id}-"
    return prefix if all(label.startswith(prefix) for label in labels) else ""


def _prefix_morpheme_sets(prefix: str, cell: str) -> str:
    return " ".join(label if label == "0" else prefix + label for label in cell.split())


def _is_from_collection(language: Language) -> bool:
    return language.dataset != language.input
