from dataclasses import replace

import pytest
import simplepybtex.database

from cldfbench_dualcwe.export.citations import parse_citation
from cldfbench_dualcwe.export.methods_text import build_bibtex, build_methods_paragraph


@pytest.mark.parametrize(
    "text, authors, year",
    [
        ("Roe, Ann (2012): Words. Kiel.", "Roe, Ann", "2012"),
        ("Roe, Ann C. & Poe, Bo 2024. Words", "Roe, Ann C. and Poe, Bo", "2024"),
        (
            "Roe, A.J., Poe, B., & de Wit, C. (2008). Words",
            "Roe, A.J. and Poe, B. and de Wit, C.",
            "2008",
        ),
        (
            "Roe, Ann; Poe, Bo and Ó Sé, Cy (eds.) (2020) Words",
            "Roe, Ann and Poe, Bo and Ó Sé, Cy",
            "2020",
        ),
        ("Ann Roe, Bo Poe and Cy Doe. 2019. Words", "Roe, Ann and Poe, Bo and Doe, Cy", "2019"),
        ("Roe, Ann, Bo Poe, and Cy Doe. 2019. Words", "Roe, Ann and Poe, Bo and Doe, Cy", "2019"),
        ("Roe AJ, Poe B (2015) Words", "Roe, AJ and Poe, B", "2015"),
        ("Roe, Ann et al. (2021): Words", "Roe, Ann and others", "2021"),
        ("Roe, Ann. Words of the hills. Kiel, 1999.", "Roe, Ann", "1999"),
        ("Roe, Ann. Words. MA thesis.", "Roe, Ann", ""),
        ("A survey of the hills (2004). Kiel.", "", "2004"),
        ("See https://doi.org/10.1075/2018", "", ""),
    ],
)
def test_parse_citation(text, authors, year):
    assert parse_citation(text)[:2] == (authors, year)


def test_dataset_is_cited_with_author_and_year(run):
    citation = "Roe, Ann and Poe, Bo (2012): Words. Kiel."
    inputs = (replace(run.wordlist.inputs[0], citation=citation, version="v1"),)
    cited_run = replace(run, wordlist=replace(run.wordlist, inputs=inputs))
    assert "from toy (Roe and Poe 2012; version v1)." in build_methods_paragraph(cited_run)
    entry = simplepybtex.database.parse_string(build_bibtex(cited_run), "bibtex").entries[
        "data-toy"
    ]
    assert [person.last_names for person in entry.persons["author"]] == [["Roe"], ["Poe"]]
    assert entry.fields["year"] == "2012"
