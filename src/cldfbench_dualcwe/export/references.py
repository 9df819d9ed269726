"""Bibliographic references for the methods, the software and the datasets of a run."""

import re
from dataclasses import dataclass

from ..util.formatting import format_list, replace_control_characters
from ..wordlist.identifiers import sanitize_ids
from ..wordlist.model import InputDataset, Wordlist
from .citations import parse_citation

# A table for `str.translate`. BibTeX counts braces even after a backslash, so they need commands.
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
    }
)


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A BibTeX entry."""

    key: str
    entry_type: str
    fields: dict[str, str]  # unescaped; authors as "Surname, Initials and ..."

    def format_citation(self, *, is_parenthetical: bool) -> str:
        """Format an author-year citation: `(Author 2020)`, or else `Author (2020)`."""
        surnames = [author.partition(",")[0] for author in self.fields["author"].split(" and ")]
        has_others = len(surnames) > 2 or surnames[-1] == "others"
        authors = f"{surnames[0]} et al." if has_others else format_list(surnames)
        year = self.fields.get("year", "n.d.")
        return f"({authors} {year})" if is_parenthetical else f"{authors} ({year})"

    def format_list_entry(self) -> str:
        """Format the entry as plain text, for a list of references."""
        fields = {name: value for name, value in self.fields.items() if name != "key"}
        if "author" in fields:
            fields["author"] = re.sub(
                "; others$", " et al.", fields["author"].replace(" and ", "; ")
            )
        if "journal" in fields and "volume" in fields:
            fields["journal"] += f" {fields.pop('volume')}"
        if "journal" in fields and "number" in fields:
            fields["journal"] += f"({fields.pop('number')})"
        if "pages" in fields:
            fields["pages"] = fields["pages"].replace("--", "–")
        return " ".join(value.removesuffix(".") + "." for value in fields.values())

    def format_bibtex(self) -> str:
        fields = {name: value.translate(LATEX_ESCAPES) for name, value in self.fields.items()}
        # A second pair of braces preserves the title's capitalization.
        fields["title"] = f"{{{fields['title']}}}"
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        return f"@{self.entry_type}{{{self.key},\n{lines}}}\n"


def create_software_reference(version: str) -> Reference:
    fields = {
        "key": "cldfbench_dualcwe",
        "title": "cldfbench_dualcwe",
        "note": f"Software, version {version}",
    }
    return Reference(key="dualcwe", entry_type="misc", fields=fields)


def create_dataset_references(wordlist: Wordlist) -> list[Reference]:
    """Create one reference for each input. The authors and the year come from its citation."""
    keys = sanitize_ids(
        re.sub(r"[^A-Za-z0-9]+", "-", f"data-{dataset.id}") for dataset in wordlist.inputs
    )
    return [
        Reference(key=key, entry_type="misc", fields=_build_dataset_fields(wordlist, dataset))
        for key, dataset in zip(keys, wordlist.inputs)
    ]


def cite_datasets(wordlist: Wordlist) -> list[str]:
    """Name each input for running text, as in "dunnielex (Dunn 2012; version v1.1)"."""
    texts = []
    for dataset, reference in zip(wordlist.inputs, create_dataset_references(wordlist)):
        details = []
        if "author" in reference.fields:
            details.append(reference.format_citation(is_parenthetical=True)[1:-1])
        if dataset.version:
            details.append(f"version {dataset.version}")
        texts.append(f"{dataset.id} ({'; '.join(details)})" if details else dataset.id)
    return texts


def _build_dataset_fields(wordlist: Wordlist, dataset: InputDataset) -> dict[str, str]:
    source_ids = {
        language.dataset for language in wordlist.languages if language.input == dataset.id
    }
    notes = {
        "Version": dataset.version,
        "Licence": dataset.license,
        "The words used here come from": format_list(sorted(source_ids - {dataset.id})),
    }
    citation = parse_citation(" ".join(replace_control_characters(dataset.citation).split()))
    fields = {
        "key": dataset.id,  # BibTeX sorts by this field where there is no author
        "author": citation.authors,
        "year": citation.year,
        "title": dataset.title or dataset.id,
        "howpublished": citation.remainder,
        "note": ". ".join(f"{label} {value}" for label, value in notes.items() if value),
    }
    return {
        name: " ".join(replace_control_characters(value).split())
        for name, value in fields.items()
        if value
    }


def _create_reference(key: str, entry_type: str, *, author: str, **other_fields: str) -> Reference:
    """Create a reference whose year is the last four characters of `key`."""
    fields = {"author": author, "year": key[-4:], **other_fields}
    return Reference(key=key, entry_type=entry_type, fields=fields)


PUBLICATIONS = (
    _create_reference(
        "Blum2025",
        "misc",
        author="Blum, F. and Barrientos, C. and Englisch, J. and Forkel, R. and Gray, R. D. and "
        "Greenhill, S. J. and Rzymski, C. and List, J.-M.",
        title="Lexibank²: Precomputed Features for Large-Scale Lexical Data",
        howpublished="Leipzig: Max Planck Institute for Evolutionary Anthropology",
        note="Dataset, Version 2.0",
    ),
    _create_reference(
        "Durbin1998",
        "book",
        author="Durbin, R. and Eddy, S. and Krogh, A. and Mitchison, G.",
        title="Biological sequence analysis: probabilistic models of proteins and nucleic acids",
        publisher="Cambridge University Press",
    ),
    _create_reference(
        "Gascuel1997",
        "article",
        author="Gascuel, O.",
        title="BIONJ: an improved version of the NJ algorithm based on a simple model of sequence "
        "data",
        journal="Molecular Biology and Evolution",
        volume="14",
        number="7",
        pages="685--695",
    ),
    _create_reference(
        "Jaeger2025",
        "inproceedings",
        author="Jäger, G.",
        title="Beyond cognacy",
        booktitle="Proceedings of the Workshop on Computational Typology and Multilingual NLP "
        "(SIGTYP 2025)",
    ),
    _create_reference(
        "Jaeger2026",
        "misc",
        author="Jäger, G.",
        title="A phylogenetic tree of 3,397 world languages via multiple sequence alignment",
        note="Preprint",
    ),
    _create_reference(
        "Levenshtein1965",
        "article",
        author="Levenshtein, V.",
        title="Binary codes capable of correcting deletions, insertions, and reversals",
        journal="Soviet Physics Doklady",
    ),
    _create_reference(
        "Minh2020",
        "article",
        author="Minh, B. Q. and Schmidt, H. A. and Chernomor, O. and Schrempf, D. and Woodhams, "
        "M. D. and von Haeseler, A. and Lanfear, R.",
        title="IQ-TREE 2: new models and efficient methods for phylogenetic inference in the "
        "genomic era",
        journal="Molecular Biology and Evolution",
        volume="37",
        number="5",
        pages="1530--1534",
    ),
    _create_reference(
        "Mueller2009",
        "techreport",
        author="Müller, A. and Velupillai, V. and Wichmann, S. and Brown, C. and Brown, P. and "
        "Holman, E. and Bakker, D. and Belyaev, O. and Egorov, D. and Mailhammer, R.",
        title="ASJP world language tree of lexical similarity: version 2 (April 2009)",
        institution="Max Planck Institute for Evolutionary Anthropology",
    ),
    _create_reference(
        "Rubehn2024",
        "misc",
        author="Rubehn, A. and Nieder, J. and Forkel, R. and List, J.-M.",
        title="Generating feature vectors from phonetic transcriptions in Cross-Linguistic Data "
        "Formats",
        howpublished="arXiv:2405.04271",
    ),
    _create_reference(
        "Sanderson2002",
        "article",
        author="Sanderson, M. J.",
        title="Estimating absolute rates of molecular evolution and divergence times: a penalized "
        "likelihood approach",
        journal="Molecular Biology and Evolution",
        volume="19",
        number="1",
        pages="101--109",
    ),
    _create_reference(
        "Tria2017",
        "article",
        author="Tria, F. D. K. and Landan, G. and Dagan, T.",
        title="Phylogenetic rooting using minimal ancestor deviation",
        journal="Nature Ecology & Evolution",
        volume="1",
        pages="193",
    ),
    _create_reference(
        "Wientzek2026",
        "misc",
        author="Wientzek, T.",
        title="Self-Supervised Lexical Representation Learning for Fast, Large-Scale Phylogenetic "
        "Inference",
        howpublished="arXiv:2609.05262",
    ),
)
REFERENCES = {reference.key: reference for reference in PUBLICATIONS}
