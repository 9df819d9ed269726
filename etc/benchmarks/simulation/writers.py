"""Writers of simulated word rows as input files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

lazy from pycldf import Wordlist

from .families import WordRow


def get_glottocode(language: str) -> str:
    """Return the artificial Glottocode of a simulated language: "bbbb1003" for "B3"."""
    return f"{language[0].lower() * 4}{1000 + int(language[1:])}"


def write_cldf(
    rows: Sequence[WordRow],
    directory: Path,
    language_metadata: Mapping[str, dict[str, Any]] | None = None,
    **write_options: Any,
) -> Path:
    """Write a CLDF Wordlist into `directory`/cldf, with every tenth concept flagged as a loan.

    `language_metadata` overrides columns of the LanguageTable, by language ID.
    """
    directory.mkdir()
    dataset = Wordlist.in_dir(directory / "cldf")
    dataset.add_component("LanguageTable", "Family")
    dataset.add_component(
        "ParameterTable", "http://cldf.clld.org/v1.0/terms.rdf#concepticonReference"
    )
    dataset.add_columns("FormTable", "Cognacy", {"name": "Loan", "datatype": "boolean"})
    dataset.write(
        FormTable=[
            {
                "ID": f"{language}-{concept}-{index}",
                "Language_ID": language,
                "Parameter_ID": f"c{concept}",
                "Form": segments.replace(" ", ""),
                "Segments": segments.split(),
                "Cognacy": cognate_set,
                "Loan": concept % 10 == 9,
            }
            for index, (language, concept, segments, cognate_set) in enumerate(rows)
        ],
        LanguageTable=[
            _build_language_row(language, (language_metadata or {}).get(language, {}))
            for language in sorted({language for language, *_ in rows})
        ],
        ParameterTable=[
            {"ID": f"c{concept}", "Name": f"gloss {concept}", "Concepticon_ID": concept + 1}
            for concept in sorted({concept for _, concept, *_ in rows})
        ],
        **write_options,
    )
    return directory


def _build_language_row(language: str, overrides: dict[str, Any]) -> dict[str, Any]:
    row = {"ID": language, "Name": f"Lect {language}", "Family": language[0]} | overrides
    if "Glottocode" not in row:
        row["Glottocode"] = get_glottocode(language)
    return row


def write_tsv(rows: Sequence[WordRow], path: Path) -> Path:
    """Write a wordlist in LingPy's TSV format."""
    lines = ["ID\tDOCULECT\tCONCEPT\tTOKENS\tCOGID\tCONCEPTICON_ID"] + [
        f"{form_id}\t{language}\tgloss {concept}\t{segments}\t{cognate_set}\t{concept + 1}"
        for form_id, (language, concept, segments, cognate_set) in enumerate(rows, 1)
    ]
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path
