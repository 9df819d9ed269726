"""Mapping of glosses to Concepticon IDs with pysem."""

import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from functools import cache

lazy from pysem.data import get_concepticon
lazy from pysem.glosses import Matcher

from ..config.wordlist import GLOSS_MAPPING_PARAMETERS, GlossMappingParameters
from ..errors import UserError
from .model import GlossMapping, Wordlist

DISABLE_MAPPING = "none"  # the value of --gloss-language


@cache
def _load_gloss_tables() -> dict[str, dict[str, list]]:
    """Load pysem's mappings, by language code and then by gloss."""
    return get_concepticon()


@cache
def _load_concepticon_glosses() -> dict[str, str]:
    """Load the gloss of each Concepticon ID."""
    return {
        concepticon_id: gloss
        for entries in _load_gloss_tables()["en"].values()
        for concepticon_id, gloss, *_ in entries
    }


def _normalize_gloss(gloss: str) -> str:
    """Remove a leading item number, and replace underscores with spaces."""
    return " ".join(re.sub(r"^\d+[\W_]+(?=\w)|_", " ", gloss).split())


def _count_known_glosses(glosses: Sequence[str], language_code: str) -> int:
    table = _load_gloss_tables()[language_code]
    normalized = (_normalize_gloss(gloss) for gloss in glosses if any(map(str.isalpha, gloss)))
    return sum(
        gloss in table or gloss.lower() in table or gloss.split(" (")[0].lower() in table
        for gloss in normalized
    )


def is_english_gloss(text: str) -> bool:
    return _count_known_glosses([text], "en") == 1


def compute_gloss_fraction(texts: Sequence[str]) -> float:
    """Compute the fraction of `texts` that are known glosses in the best matching language."""
    known_count = max(_count_known_glosses(texts, code) for code in _load_gloss_tables())
    return known_count / max(len(texts), 1)


def assign_concepticon_ids(
    wordlist: Wordlist,
    *,
    language_code: str | None,
    overrides: Mapping[str, str],
    parameters: GlossMappingParameters = GLOSS_MAPPING_PARAMETERS,
) -> Wordlist:
    """Map the concepts of one dataset to Concepticon, and record each mapping.

    `language_code` is the language of the glosses, or None to detect it. `overrides` has the
    user's Concepticon IDs by gloss, where "" keeps a gloss unmapped.
    """
    mappings = _map_unmapped_glosses(wordlist, language_code, parameters)
    concept_names = {concept.name for concept in wordlist.concepts}
    user_mappings = {
        gloss: GlossMapping(
            input=wordlist.inputs[0].id,
            gloss=gloss,
            concepticon_id=concepticon_id,
            concepticon_gloss=_load_concepticon_glosses().get(concepticon_id, ""),
            certainty=1.0,
        )
        for gloss, concepticon_id in overrides.items()
        if gloss in concept_names
    }
    # Each Concepticon ID is assigned at most once, to the gloss with the highest certainty.
    used_ids = {concept.concepticon_id for concept in wordlist.concepts}
    used_ids |= {mapping.concepticon_id for mapping in user_mappings.values()}
    for mapping in sorted(mappings.values(), key=lambda mapping: -mapping.certainty):
        if (
            mapping.certainty < parameters.min_certainty
            or mapping.concepticon_id in used_ids
            or mapping.gloss in user_mappings
        ):
            mappings[mapping.gloss] = mapping._replace(concepticon_id="", concepticon_gloss="")
        else:
            used_ids.add(mapping.concepticon_id)
    mappings |= user_mappings
    concepts = tuple(
        replace(concept, concepticon_id=mappings[concept.name].concepticon_id)
        if concept.name in mappings
        else concept
        for concept in wordlist.concepts
    )
    return replace(wordlist, concepts=concepts, mappings=tuple(mappings.values()))


def _map_unmapped_glosses(
    wordlist: Wordlist, language_code: str | None, parameters: GlossMappingParameters
) -> dict[str, GlossMapping]:
    """Find the best mapping for each gloss that has no Concepticon ID."""
    if language_code == DISABLE_MAPPING:
        return {}
    if language_code is not None and language_code not in _load_gloss_tables():
        valid_codes = ", ".join(sorted(_load_gloss_tables()))
        raise UserError(
            f"--gloss-language must be none or one of {valid_codes}, not {language_code!r}."
        )
    glosses = [concept.name for concept in wordlist.concepts if not concept.concepticon_id]
    # If at least half of the concepts have IDs, the others are unmapped intentionally.
    if 2 * len(glosses) <= len(wordlist.concepts):
        return {}
    if language_code is None:
        language_code = max(
            ["en", *_load_gloss_tables()], key=lambda code: _count_known_glosses(glosses, code)
        )
        known_count = _count_known_glosses(glosses, language_code)
        if known_count < parameters.min_known_fraction * len(glosses):
            return {}
    matcher = Matcher(language=language_code, all_mappings=_load_gloss_tables())
    input_id = wordlist.inputs[0].id
    return {
        gloss: _map_gloss(gloss, matcher, input_id=input_id, parameters=parameters)
        for gloss in glosses
    }


def _map_gloss(
    gloss: str, matcher: Matcher, *, input_id: str, parameters: GlossMappingParameters
) -> GlossMapping:
    """Find the concept set that Concepticon's lists most often link to this gloss.

    The certainty is `first / (first + second)`, for the two highest frequencies in those lists.
    """
    text = _normalize_gloss(gloss)
    has_letters = any(map(str.isalpha, text))
    # pysem leaves tied matches in the order of a set, so request all and sort them fully.
    matches = sorted(
        matcher.match(text, "", sys.maxsize) if has_letters else [],
        key=lambda match: (-match.similarity, not match.pos, -match.frequency, astuple(match)),
    )[: parameters.max_matches]
    if not matches or matches[0].similarity < parameters.main_part_similarity:
        return GlossMapping(input=input_id, gloss=gloss)
    best_similarity = matches[0].similarity
    frequencies = Counter[str]()
    for match in matches:
        if match.similarity == best_similarity:
            frequencies[match.concepticon_id] += match.frequency
    top_two = frequencies.most_common(2)
    concepticon_id, best_frequency = top_two[0]
    certainty = best_frequency / max(sum(frequency for _, frequency in top_two), 1)

    verbatim_matches = [match for match in matches if match.concepticon_gloss == text]
    if verbatim_matches and text.isupper():
        concepticon_id = verbatim_matches[0].concepticon_id
        certainty = 1.0
    elif best_similarity < parameters.exact_similarity:
        # The part of the gloss that did not match may be the part that disambiguates it.
        if len(frequencies) > 1 and re.search("[/,;]| or ", text):
            certainty = 0.0
        else:
            certainty = parameters.inexact_scale * certainty**parameters.inexact_exponent

    gloss_by_id = {match.concepticon_id: match.concepticon_gloss for match in matches}
    candidates = [f"{candidate_id} {name}" for candidate_id, name in gloss_by_id.items()]
    return GlossMapping(
        input=input_id,
        gloss=gloss,
        concepticon_id=concepticon_id,
        concepticon_gloss=gloss_by_id[concepticon_id],
        certainty=round(certainty, 2),
        candidates="; ".join(candidates[: parameters.max_candidates]),
    )
