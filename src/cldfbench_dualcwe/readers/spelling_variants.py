"""Merging of language or concept names that differ only in case, spacing or a final period."""

import unicodedata
from collections import Counter, defaultdict
from typing import NamedTuple

from ..wordlist.model import Omission


class MergedNames(NamedTuple):
    names: list[str]
    omissions: list[Omission]  # one for each replaced variant


def _normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def merge_spelling_variants(
    names: list[str], *, paired_names: list[str], catalog_ids: list[str], kind: str
) -> MergedNames:
    """Replace each variant of a name with the most frequent one.

    The lists have one cell per form. If `kind` is "language", `paired_names` are the concepts and
    `catalog_ids` the Glottocodes; if it is "concept", the languages and the Concepticon IDs.

    Two variants stay distinct if their catalog IDs differ, or if the rarer one occurs with over
    half of the paired names of the other, as do the concepts "may" and "May" or two full wordlists.
    """
    form_counts = Counter(names)
    variants_by_key = defaultdict(list)
    for name in sorted(form_counts, key=lambda name: (-form_counts[name], name)):
        variants_by_key[_normalize_name(name)].append(name)
    variant_groups = [group for key, group in variants_by_key.items() if key and len(group) > 1]
    if not variant_groups:
        return MergedNames(names=names, omissions=[])

    paired_name_sets: dict[str, set[str]] = {
        name: set() for group in variant_groups for name in group
    }
    catalog_id_sets: dict[str, set[str]] = defaultdict(set)
    for name, paired_name, catalog_id in zip(names, paired_names, catalog_ids):
        if name in paired_name_sets:
            paired_name_sets[name].add(_normalize_name(paired_name))
            if catalog_id:
                catalog_id_sets[name].add(catalog_id.lower())

    def is_same_item(canonical: str, variant: str) -> bool:
        catalog_id_count = len(catalog_id_sets[canonical] | catalog_id_sets[variant])
        overlap_count = len(paired_name_sets[canonical] & paired_name_sets[variant])
        return catalog_id_count < 2 and 2 * overlap_count <= len(paired_name_sets[canonical])

    replacements = {
        variant: canonical
        for canonical, *variants in variant_groups
        for variant in variants
        if is_same_item(canonical, variant)
    }
    reason = f"read as a {kind} that differs only in case, spacing or a full stop"
    return MergedNames(
        names=[replacements.get(name, name) for name in names],
        omissions=[
            Omission(kind="spelling", item=variant, reason=reason, form_count=form_counts[variant])
            for variant in replacements
        ],
    )
