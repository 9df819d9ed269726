"""A run's methods as a paragraph for a publication, with its references.

Sentences cite a key of `REFERENCES` as `[@key]` for a parenthetical citation, and as `[key]` for a
narrative one.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..cognacy.cognates import Origin
from ..run import COGNATE_TREE, LOAN_FREE_TREE, ROOTING_DESCRIPTIONS, Provenance, Run
from ..util.files import write_text
from ..util.formatting import (
    format_count,
    format_list,
    format_truncated_list,
    replace_control_characters,
)
from .ages import describe_dating_method
from .references import (
    REFERENCES,
    Reference,
    cite_datasets,
    create_dataset_references,
    create_software_reference,
)

CITATION_PATTERN = re.compile(rf"\[(?P<parenthetical>@?)(?P<key>{'|'.join(REFERENCES)})\]")
IQTREE_CITATION = "[@Minh2020]"
MAX_OUTGROUP_NAMES = 8
ADDITION_CLAUSES = {
    "placed": "placed on the existing tree, without further training",
    "rebuilt": "and distances and tree were built again, without further training",
    "retrained": "after which training went on, and distances and tree were built again",
}
ORIGIN_CLAUSES = {
    Origin.DATASET: "taken from the data",
    Origin.USER: "judged by the authors",
    Origin.AUTOMATIC: "found automatically, within each concept and group, from word vectors and "
    "the regularity of sound correspondences,",
}


def build_methods_paragraph(run: Run) -> str:
    """Build the paragraph as plain text, with author-year citations."""

    def format_citation(match: re.Match[str]) -> str:
        reference = REFERENCES[match["key"]]
        return reference.format_citation(is_parenthetical=bool(match["parenthetical"]))

    return CITATION_PATTERN.sub(format_citation, _build_paragraph_template(run))


def build_bibtex(run: Run) -> str:
    """Build the BibTeX entries for this software, the cited publications and the datasets."""
    return "\n".join(reference.format_bibtex() for reference in _collect_references(run))


def write_methods(run: Run, directory: Path) -> None:
    """Write methods.md and references.bib."""
    paragraph = _escape_markdown(build_methods_paragraph(run))
    reference_list = "".join(
        f"- {_escape_markdown(reference.format_list_entry())}\n"
        for reference in _collect_references(run)
    )
    write_text(
        directory / "methods.md", f"# Methods\n\n{paragraph}\n\n## References\n\n{reference_list}"
    )
    write_text(directory / "references.bib", build_bibtex(run))


def _escape_markdown(text: str) -> str:
    """Escape markup, as in `*Proto` or `<x>`. An underscore inside a word is not markup."""
    text = re.sub(r"[<$~]|&(?=\S)", lambda match: f"&#{ord(match[0])};", text)
    return re.sub(r"[\\`*\[\]]|^[#>]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _collect_references(run: Run) -> list[Reference]:
    citations = CITATION_PATTERN.finditer(_build_paragraph_template(run))
    cited_keys = sorted({citation["key"] for citation in citations})
    return [
        create_software_reference(_get_software_version(run)),
        *(REFERENCES[key] for key in cited_keys),
        *create_dataset_references(run.wordlist),
    ]


def _get_software_version(run: Run) -> str:
    return run.provenance.versions["cldfbench_dualcwe"]


def _build_paragraph_template(run: Run) -> str:
    """Join all sentences, with their citation keys unresolved."""
    method = run.method.describe_recipe(run.provenance.start)
    sentences = [*_describe_data(run), _describe_recipe(run), *method.sentences]
    if method.untrained_note and not run.provenance.losses:
        sentences.append(method.untrained_note)
    if search := run.provenance.tree_search:
        sentences.append(
            f"The maximum-likelihood tree was found by {search.describe(IQTREE_CITATION)}."
        )
    sentences += [
        *_describe_additions(run),
        *_describe_relatedness_test(run),
        *_describe_support(run.provenance),
        *_describe_rooting(run),
        *describe_dating_method(run),
        *_describe_stability(run),
        *_describe_cognates(run),
        *_describe_loans(run),
        *_describe_reconstruction(run),
        *_describe_departures(run, method.departures),
    ]
    return replace_control_characters(" ".join(sentences))


def _describe_data(run: Run) -> Iterator[str]:
    wordlist = run.wordlist
    selection = run.provenance.selection
    sources = cite_datasets(wordlist)
    yield (
        f"The data are {format_count(len(wordlist.forms), 'word')} for "
        f"{format_count(len(wordlist.concepts), 'concept')} in "
        f"{format_count(len(wordlist.languages), 'language')}, from {format_list(sources)}."
    )
    # By option of the selection. {} stands for the option's value.
    criterion_templates = {
        "clade": "languages of the Glottolog clade {}",
        "languages": "the languages of a given list",
        "exclude_languages": "languages that are not on a list of exclusions",
        "min_concepts": "languages with {} or more concepts",
        "one_per_glottocode": "one variety for each Glottocode",
        "concepts": "the concepts of a given list",
        "top_concepts": "the list's first {} concepts"
        if selection.get("concepts")
        else "the {} best attested concepts",
        "drop_loans": "words that the data do not flag as loans",
    }
    criteria = [
        template.format(selection[option])
        for option, template in criterion_templates.items()
        if selection.get(option)
    ]
    is_extended = run.provenance.additions or run.changes
    subject = "The original selection" if is_extended else "The selection"
    yield f"{subject} kept only {format_list(criteria)}."
    if selection.get("asjp"):
        yield "Words in ASJP code were converted to IPA."
    if selection.get("profile"):
        yield "Words were segmented with an orthography profile."
    if selection.get("assume_ipa"):
        yield "Words without segments were read as IPA."


def _describe_recipe(run: Run) -> str:
    recipe = run.recipe
    settings = [
        f"{key} = {json.dumps(getattr(recipe, key))}" for key in recipe.list_changed_settings()
    ]
    changes = f", changed to {format_list(settings)}," if settings else ""
    return (
        f"They were analysed with cldfbench_dualcwe {_get_software_version(run)}, with the recipe "
        f'"{recipe.base}"{changes} and seed {run.provenance.seed}.'
    )


def _describe_additions(run: Run) -> Iterator[str]:
    additions = run.provenance.additions
    for index, mode in enumerate(additions):
        subject = "Further data" if index else "Some of the data"
        yield f"{subject} were added later, {ADDITION_CLAUSES[mode]}."
    if run.changes and not additions:
        yield "Some of the data were added later."


def _describe_relatedness_test(run: Run) -> Iterator[str]:
    cluster_count = int(run.distance_result.cluster_labels.max()) + 1
    if cluster_count == 1:
        outcome = "joined all languages into one group"
    else:
        outcome = (
            f"left {cluster_count:,} groups, counting languages with no relative; branches that "
            "only join such groups make no claim"
        )
    yield (
        f"A test against chance resemblance (level {run.recipe.significance:g}), which permutes "
        f"the concepts and uses the software's pretrained encoder, {outcome}."
    )
    if column := run.provenance.family_column:
        yield f"Languages with different values in the column {column} were taken to be unrelated."
    if links := run.distance_result.links:
        yield (
            f"For {format_count(len(links), 'pair')} of groups, similarity was above chance, but "
            "was not taken to show descent."
        )
    if run.provenance.is_from_older_format:
        yield "That test was made afterwards, by a later release, and did not shape the tree."


def _describe_support(provenance: Provenance) -> Iterator[str]:
    if provenance.replicate_count:
        replicates = format_count(provenance.replicate_count, "replicate")
        yield (
            f"Branch support is the percentage of {replicates} that have the branch; these "
            f"{_describe_resampling(provenance)}."
        )
    if provenance.seed_count > 1:
        yield (
            f"The analysis was made with {provenance.seed_count} consecutive seeds; the main tree "
            "is that of the first, and the majority-rule consensus is that of all."
        )


def _describe_resampling(provenance: Provenance) -> str:
    """Return a predicate whose subject is the replicates."""
    if provenance.is_tree_from_file:
        return "are the further trees of that file"
    if provenance.tree_search:
        return "are fast searches under a single rate, each on a random third of the concepts"
    if provenance.is_from_older_format:
        return "resample the concepts"
    return "weight the concepts at random, with about twice the variance of a bootstrap"


def _describe_rooting(run: Run) -> Iterator[str]:
    root = run.root
    rooting = ROOTING_DESCRIPTIONS[root.rooting]
    if root.rooting == "mad":
        rooting += " [@Tria2017]"
        if root.mad_ambiguity is not None:
            rooting += f", with an ambiguity index of {root.mad_ambiguity:.2f} (1 is a tie)"
    elif root.rooting == "most_probable":
        rooting += (
            f" ({root.probability:.0%}) under a log-linear model of the variance of root-to-tip "
            "distances, the similarity of the two sides and their balance, and each clade's "
            "support was multiplied by the probability that the root lies outside it"
        )
    elif root.outgroup and root.rooting in ("outgroup", "near_outgroup"):
        names = [
            language.name for language in run.wordlist.languages if language.id in root.outgroup
        ]
        rooting = f"on the outgroup ({format_truncated_list(names, MAX_OUTGROUP_NAMES)})"
        if root.rooting == "near_outgroup":
            rooting += ", as nearly as it forms a clade"
    if run.constraint:
        yield (
            "Subtrees were then pruned and regrafted to give the tree the clades of the constraint "
            f"tree {run.constraint.file_name}. Support values are from unconstrained replicates."
        )
    yield f"The tree was rooted {rooting}."
    yield (
        "Its ultrametric form was estimated by penalised likelihood [@Sanderson2002], with "
        f"smoothing {run.recipe.smoothing:g} and no calibration, so its ages are relative."
    )
    if run.provenance.has_upgma:
        yield "A UPGMA tree was also built from the distances."


def _describe_stability(run: Run) -> Iterator[str]:
    if not len(run.stability.sort_ranked_concepts()):
        return
    if run.stability.is_by_retention:
        measure = "the similarity of their words in related languages"
    else:
        measure = "the variance of the distances between their words"
    yield f"Concepts were ranked for stability by {measure}."


def _describe_cognates(run: Run) -> Iterator[str]:
    if not (cognates := run.cognates):
        return
    form_counts = np.bincount(cognates.origin, minlength=len(Origin))
    origins = [
        f"{clause} for {format_count(form_counts[origin], 'word')}"
        for origin, clause in ORIGIN_CLAUSES.items()
        if form_counts[origin]
    ]
    yield f"Cognate sets were {format_list(origins)}; they play no part in the main tree."
    if COGNATE_TREE in run.trees:
        units = "sets of morphemes" if cognates.is_morpheme_based else "sets"
        method = "BIONJ [@Gascuel1997] on the proportion of concepts without a shared cognate"
        if cognates.tree_search:
            method = f"maximum likelihood, in {cognates.tree_search.describe(IQTREE_CITATION)}"
        if replicate_count := cognates.tree_replicate_count:
            method += f", with support from {format_count(replicate_count, 'replicate')}"
        yield f"A second tree was built from these {units}, by {method}."


def _describe_loans(run: Run) -> Iterator[str]:
    if not (loans := run.loans):
        return
    donor_indices = np.unique(run.wordlist.forms.language[loans.source[loans.source >= 0]])
    donor_names = [run.wordlist.languages[index].name for index in donor_indices]
    outcome = format_count(int(loans.is_loan.sum()), "likely loan")
    if donor_names and not loans.is_open_search.item():
        outcome += f" from {format_truncated_list(donor_names)}, named beforehand as the source"
    yield (
        f"A search for words that are more similar than inheritance explains marked {outcome}; "
        "none was removed for the main tree."
    )
    if LOAN_FREE_TREE in run.trees:
        yield "The tree was also built again without the likely and the flagged loans."


def _describe_reconstruction(run: Run) -> Iterator[str]:
    if not (reconstruction := run.reconstruction):
        return
    languages, families = run.wordlist.languages, reconstruction.families
    protoforms = [word for family in families for word in family.protoforms]
    scope = ""
    if reconstruction.clade:
        names = format_truncated_list([languages[index].name for index in reconstruction.clade])
        scope = f" for the common ancestor of {names}"
    yield (
        f"We reconstructed {format_count(len(protoforms), 'proto-form')}{scope} from the aligned "
        "cognates without likely loans, under a model in which each branch has its own "
        "probabilities of sound change, estimated by expectation maximisation from a prior of "
        "phonetic naturalness."
    )
    if given_count := sum(word.is_given for word in protoforms):
        source = "the authors"
        if reconstruction.ancestor is not None:
            source = f"{languages[reconstruction.ancestor].name} or by {source}"
        yield f"Of these, {given_count:,} were given by {source}, and trained the model."
    law_count = sum(len(family.laws) for family in families)
    yield (
        f"The regular changes were stated as {format_count(law_count, 'sound law')}, with "
        "conditions chosen by minimum description length."
    )


def _describe_departures(run: Run, method_departures: list[str]) -> Iterator[str]:
    departures = list(method_departures)
    if len(run.stability.sort_ranked_concepts()) and run.stability.is_by_retention:
        departures.append("stability is measured by retention, and not by variance")
    if run.root.rooting != "mad":
        departures.append("the root is not found by minimal ancestor deviation")
    paper = "the paper that describes DualCWE [@Wientzek2026]"
    if departures:
        yield f"The analysis departs from {paper} as follows: {'; '.join(departures)}."
    else:
        yield f"The analysis follows {paper}."

    extensions = ["test against chance"]
    if run.provenance.replicate_count:
        extensions.append("branch support")
    if run.cognates:
        extensions.append("cognate sets")
    if run.loans:
        extensions.append("search for loans")
    if run.reconstruction:
        extensions.append("reconstruction")
    if run.dates:
        extensions.append("dates")
    yield f"That paper has no {format_list(extensions, 'or')}."
