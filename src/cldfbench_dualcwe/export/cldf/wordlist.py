"""The CLDF tables of a run's languages, concepts, forms and provenance."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...distances.neighbors import find_closest_pair
from ...run import Change, Run
from ...util.arrays import split_indices_by_group
from ...wordlist.model import InputDataset, Omission, Wordlist
from .schema import (
    Column,
    Table,
    declare_booleans,
    declare_categories,
    declare_decimals,
    declare_foreign_key,
    declare_integers,
    declare_row_ids,
    declare_strings,
)

LANGUAGE_TABLE_FILE = "languages.csv"
P_DECIMALS = 10


def declare_wordlist_tables(run: Run) -> dict[str, Table]:
    tables = {
        LANGUAGE_TABLE_FILE: _declare_language_table(run),
        "parameters.csv": _declare_concept_table(run),
        "forms.csv": _declare_form_table(run.wordlist),
        "inputs.csv": _declare_input_table(run.wordlist.inputs),
        "omissions.csv": _declare_omission_table(run.wordlist.omissions),
    }
    if run.distance_result.links:
        tables["links.csv"] = _declare_link_table(run)
    if run.changes:
        tables["changes.csv"] = _declare_change_table(run.changes)
    return tables


def _declare_language_table(run: Run) -> Table:
    taxa = run.taxa
    languages = taxa.languages
    result = run.distance_result

    def pad_values(values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Leave the cells of unsegmented languages empty."""
        return np.pad(values, (0, len(languages) - len(values)), constant_values=np.nan)

    columns = {
        "ID": declare_strings([language.id for language in languages], term="id"),
        "Name": declare_strings([language.name for language in languages], term="name"),
        "Glottocode": declare_strings(
            [language.glottocode for language in languages], term="glottocode"
        ),
        "Latitude": declare_decimals(
            [language.latitude for language in languages], term="latitude"
        ),
        "Longitude": declare_decimals(
            [language.longitude for language in languages], term="longitude"
        ),
        "Family": declare_strings(
            [language.family for language in languages], description="As in the input."
        ),
        "Dataset": declare_strings([language.dataset for language in languages]),
        "Is_Proto": declare_booleans([language.is_proto for language in languages]),
        "Concepts": declare_integers(taxa.count_concepts_per_language),
        "Group": declare_integers(
            pad_values(_number_groups(run)),
            description="Of related languages. Empty for one with no relative.",
        ),
        "Delta": declare_decimals(
            pad_values(result.delta_scores),
            description="Conflict with a tree within its group, 0 to 1.",
        ),
        "Q_Residual": declare_decimals(
            pad_values(result.q_residuals), description="The same, less by its branch length."
        ),
    }
    return Table(columns=columns, component="LanguageTable")


def _number_groups(run: Run) -> NDArray[np.float64]:
    """Return each language's group number, from 1, or NaN if it has no relative."""
    labels = run.distance_result.cluster_labels
    return np.where(np.bincount(labels)[labels] > 1, labels + 1, np.nan)


def _declare_link_table(run: Run) -> Table:
    """Declare one row for each link, which names the closest two languages across it."""
    links = run.distance_result.links
    clusters = split_indices_by_group(run.distance_result.cluster_labels)
    first, second = np.array(
        [
            find_closest_pair(run.distances, clusters[first_label], clusters[second_label])
            for first_label, second_label in links.cluster_pairs
        ]
    ).T
    language_ids = np.array(run.language_ids, object)
    group_numbers = _number_groups(run)
    group_description = "Empty for a language with no relative."
    columns = {
        "ID": declare_row_ids(len(links)),
        "Group": declare_integers(group_numbers[first], description=group_description),
        "Other_Group": declare_integers(group_numbers[second], description=group_description),
        "Language_ID": declare_foreign_key(language_ids[first], table=LANGUAGE_TABLE_FILE),
        "Other_Language_ID": declare_foreign_key(language_ids[second], table=LANGUAGE_TABLE_FILE),
        "Similarity": declare_decimals(
            links.similarities, description="The mean over both groups' languages, above chance."
        ),
        "P": declare_decimals(
            links.p_values, description="For these two groups alone.", decimal_places=P_DECIMALS
        ),
        "P_Stable": declare_decimals(
            links.stable_p_values,
            description="The same in the most stable concepts.",
            decimal_places=P_DECIMALS,
        ),
    }
    return Table(
        columns=columns,
        description="Groups that are similar by descent or contact, and their closest languages.",
    )


def _declare_concept_table(run: Run) -> Table:
    concepts = run.wordlist.concepts
    stability = run.stability
    columns = {
        "ID": declare_strings([concept.id for concept in concepts], term="id"),
        "Name": declare_strings([concept.name for concept in concepts], term="name"),
        "Concepticon_ID": declare_strings(
            [concept.concepticon_id for concept in concepts], term="concepticonReference"
        ),
        "Languages": declare_integers(stability.language_counts),
        "Stability_Rank": declare_integers(
            stability.rank, description="1 is most stable. Tied concepts have the same."
        ),
        "Retention": declare_decimals(
            stability.retention, description="Similarity kept between relatives."
        ),
        "Retention_Low": declare_decimals(
            stability.retention_low, description="Of a 95% interval."
        ),
        "Retention_High": declare_decimals(
            stability.retention_high, description="Of a 95% interval."
        ),
        "Variance": declare_decimals(
            stability.variance, description="Of the distances between its words."
        ),
    }
    if statistics := run.seed_statistics:
        description = "Over the seeds."
        columns |= {
            "Stability_Rank_Mean": declare_decimals(statistics.rank_mean, description=description),
            "Stability_Rank_SD": declare_decimals(statistics.rank_sd, description=description),
        }
    return Table(columns=columns, component="ParameterTable")


def _declare_form_table(wordlist: Wordlist) -> Table:
    forms = wordlist.forms
    language_ids = [language.id for language in wordlist.languages]
    concept_ids = [concept.id for concept in wordlist.concepts]

    def fill_empty_forms() -> Iterable[str]:
        """Use the segments where the form is empty, because CLDF requires a Form."""
        column = forms.get_text_column("form")
        is_empty = np.diff(column.offsets) == 1  # only the terminator byte
        return np.where(is_empty, forms.segments, forms.form) if is_empty.any() else column

    columns = {
        "ID": declare_strings(lambda: forms.get_text_column("id"), term="id"),
        "Language_ID": declare_categories(language_ids, forms.language, term="languageReference"),
        "Parameter_ID": declare_categories(concept_ids, forms.concept, term="parameterReference"),
        "Form": declare_strings(fill_empty_forms, term="form"),
        "Segments": declare_strings(
            lambda: forms.get_text_column("segments"), term="segments", separator=" "
        ),
        "Loan": declare_booleans(forms.loan, description="Whether the input flags a loan."),
        "Cognacy": declare_strings(
            lambda: forms.get_text_column("cognate_set"),
            description="The form's first cognate set in the input.",
        ),
    }
    return Table(columns=columns, component="FormTable")


def _declare_input_table(datasets: Sequence[InputDataset]) -> Table:
    columns = {
        "ID": declare_strings([dataset.id for dataset in datasets], term="id"),
        "Name": declare_strings([dataset.title for dataset in datasets], term="name"),
        "Version": declare_strings([dataset.version for dataset in datasets]),
        "Checksum": declare_strings([dataset.checksum for dataset in datasets]),
        "License": declare_strings([dataset.license for dataset in datasets]),
        "Citation": declare_strings([dataset.citation for dataset in datasets], term="citation"),
    }
    return Table(
        columns=columns, component="ContributionTable", description="The datasets of this run."
    )


def _declare_omission_table(omissions: Sequence[Omission]) -> Table:
    columns = {
        "ID": declare_row_ids(len(omissions)),
        "Kind": declare_strings(omission.kind for omission in omissions),
        "Item": declare_strings(omission.item for omission in omissions),
        "Name": declare_strings(omission.name for omission in omissions),
        "Reason": declare_strings(omission.reason for omission in omissions),
        "Forms": declare_integers(
            (omission.form_count for omission in omissions),
            description="How many forms this touches.",
        ),
    }
    return Table(columns=columns, description="What was left out, and why.")


def _declare_change_table(changes: Sequence[Change]) -> Table:
    def declare_id_lists(id_lists: list[list[str]], description: str) -> Column:
        return declare_strings(map(" ".join, id_lists), description=description, separator=" ")

    columns = {
        "ID": declare_row_ids(len(changes)),
        "Change": declare_strings(
            [change.kind for change in changes], description="added, replaced, removed or moved"
        ),
        "Languages": declare_id_lists(
            [change.languages for change in changes], "One, or a group that moved."
        ),
        "Beside": declare_id_lists(
            [change.beside for change in changes], "A relative, or the group's new sister."
        ),
        "Was_Beside": declare_id_lists(
            [change.was_beside for change in changes], "The group's old sister."
        ),
        "Excess": declare_decimals(
            [change.excess for change in changes], description="Similarity above chance, up to 1."
        ),
        "Z": declare_decimals(
            [change.z for change in changes], description="The same in standard errors."
        ),
        "P": declare_decimals(
            [change.p for change in changes], description="For these two languages alone."
        ),
        "Above_Chance": declare_booleans(
            [change.is_above_chance for change in changes],
            description="Whether they are in one group.",
        ),
        "Evidence": declare_strings(
            [change.evidence for change in changes], description="The most similar word pairs."
        ),
    }
    return Table(columns=columns, description="What adding datasets changed.")
