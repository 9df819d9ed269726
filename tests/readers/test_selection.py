import pytest
from simulation import write_tsv
from support.files import edit_file
from support.paths import GERMANIC
from support.wordlists import create_transcriber, list_ids, load_wordlist, write_table

from cldfbench_dualcwe import Selection, UserError
from cldfbench_dualcwe.evaluation.glottolog import find_clade_members
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.readers.selection import apply_selection


def select_wordlist(locator, *, glottolog=None, concepticon=None, **options):
    return apply_selection(
        read_dataset(locator),
        Selection(**options),
        create_transcriber(),
        concepticon=concepticon,
        clade_glottocodes=find_clade_members(options.get("clade"), glottolog),
    ).wordlist


def test_selection_records_all_omissions(simulation, tmp_path):
    defective_rows = [("A0", 0, segments, 0) for segments in ["", "+ ⁵⁵", "a % %", "a " * 101]]
    rows = [*defective_rows, ("Z1", 0, "a", 0), *simulation.rows]
    wordlist = select_wordlist(write_tsv(rows, tmp_path / "w.tsv"))
    assert {(item.kind, item.item, item.form_count) for item in wordlist.omissions} == {
        ("form", "1", 1),
        ("form", "2", 1),
        ("form", "4", 1),
        ("sound", "%", 1),
        ("language", "Z1", 1),
    }
    assert len(wordlist.forms) == len(simulation.rows) + 1


@pytest.mark.parametrize(
    "text",
    [
        "A0\nB1\nC2\n",
        "Some languages\n\nID;Note\nA0;x\nb1;\nC2;y\n",
        "aaaa1000\r\nLect B1\r\nC2,\r\n",
    ],
)
def test_language_list_formats(dataset, tmp_path, text):
    path = tmp_path / "list.txt"
    path.write_bytes(text.encode())
    assert list_ids(select_wordlist(dataset, languages=path).languages) == ["A0", "B1", "C2"]
    assert len(select_wordlist(dataset, exclude_languages=path).languages) == 21


def test_clade_selection(dataset, tmp_path):
    path = tmp_path / "tree.nwk"
    path.write_text("(((aaaa1000,aaaa1001)aaaa1002,aaaa1003)fami1234,bbbb1000);")
    wordlist = select_wordlist(dataset, glottolog=path, clade="aaaa1002")
    assert list_ids(wordlist.languages) == ["A0", "A1", "A2"]


def test_drop_loans(dataset):
    assert len(select_wordlist(dataset, drop_loans=True).concepts) == 108


def test_top_concepts(dataset):
    assert len(select_wordlist(dataset, top_concepts=30).concepts) == 30


def test_unmatched_language_entries(dataset):
    omissions = select_wordlist(dataset, languages=["A0", "Q7"]).omissions
    assert ("entry", "Q7") in [(omission.kind, omission.item) for omission in omissions]
    with pytest.raises(UserError, match="No entry of --languages"):
        select_wordlist(dataset, languages=["Q7"])


def test_concepticon_list_ranks(dataset, tmp_path):
    directory = tmp_path / "concepticondata" / "conceptlists"
    directory.mkdir(parents=True)
    (directory / "Me-2020-4.tsv").write_text(
        "ID\tRANK\tCONCEPTICON_ID\na\t10\t1\nb\t1\t\nc\t9\t5\nd\t2\t7\n"
    )
    wordlist = select_wordlist(
        dataset, concepticon=tmp_path, concepts="Me-2020-4", top_concepts=2, min_concepts=1
    )
    assert list_ids(wordlist.concepts) == ["c4", "c6"]


@pytest.mark.parametrize(
    "text", ["name\nall\neye\n", "all\nname\neye\n", "Concept\nall\nname\neye\n"]
)
def test_concept_list_with_header_like_entry(tmp_path, text):
    path = tmp_path / "list.txt"
    path.write_text(text)
    wordlist = select_wordlist(GERMANIC, concepts=path, min_concepts=1)
    assert list_ids(wordlist.concepts) == ["all", "eye", "name"]


def test_one_per_glottocode_prefers_coverage(cldf_directory):
    edit_file(cldf_directory / "languages.csv", lambda text: text.replace("aaaa1001", "aaaa1000"))
    edit_file(
        cldf_directory / "forms.csv", lambda text: text.replace("A0-0-0,A0,c0", "A0-0-0,A0,c1")
    )
    wordlist = select_wordlist(cldf_directory, one_per_glottocode=True)
    assert list_ids(wordlist.languages)[:2] == ["A1", "A2"]


def test_concepticon_list_matches_published_concepts(data_directory):
    dataset = data_directory / "datasets" / "sabor"
    actual = select_wordlist(
        dataset,
        concepticon=data_directory / "catalogs" / "concepticon",
        concepts="Dellert-2018-1016",
        top_concepts=210,
    )
    expected = select_wordlist(
        dataset, concepts=data_directory.parent / "benchmarks/concepts-210.tsv"
    )
    assert actual.concepts == expected.concepts
    assert len(actual.concepts) > 150


def test_omission_reason_for_empty_segments(tmp_path):
    rows = [["Doculect", "Concept", "Form", "Tokens"], ["Short", "hand", "ma", ""]]
    for name, segments in [("Full", "m a"), ("Unsegmented", "")]:
        rows += [[name, concept, "ma", segments] for concept in ("hand", "foot")]
    wordlist = load_wordlist(
        write_table(rows, tmp_path / "w.tsv"), assume_ipa=False, min_concepts=2
    )
    reasons = {item.item: item.reason for item in wordlist.omissions if item.kind == "language"}
    assert reasons["Unsegmented"].startswith("Segments are empty")
    assert reasons["Short"].startswith("fewer than 2 concepts")
