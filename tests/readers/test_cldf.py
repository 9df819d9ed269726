"""A CLDF dataset gives either the wordlist that pycldf reads or a `UserError`."""

import json

import pycldf
import pytest
from simulation import write_cldf
from support.files import edit_file, list_wordlist_entries
from support.wordlists import load_wordlist

from cldfbench_dualcwe import UserError
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.storage.codecs import WORDLIST_CODEC

METADATA_FILE = "Wordlist-metadata.json"


def read_entries(locator):
    return list_wordlist_entries(read_dataset(locator))


def insert_line(line_number, line):
    """Return a text transform that inserts `line` after line `line_number`."""

    def transform_text(text):
        lines = text.splitlines(keepends=True)
        return "".join([*lines[:line_number], line + "\n", *lines[line_number:]])

    return transform_text


def replace_text(old, new):
    return lambda text: text.replace(old, new)


def test_reader_matches_pycldf(data_directory):
    directory = data_directory / "datasets" / "gerarditupi"
    reference = pycldf.Dataset.from_metadata(directory / "cldf" / "cldf-metadata.json")
    expected = [
        (row["ID"], row["Form"], " ".join(row["Segments"])) for row in reference["FormTable"]
    ]
    forms = read_dataset(directory).forms
    assert list(zip(forms.id, forms.form, forms.segments)) == expected


def test_custom_schema_and_dialect(dataset, cldf_directory):
    def transform_metadata(text):
        metadata = json.loads(text.replace('"Segments"', '"Sounds"'))
        metadata["tables"][0]["dialect"] = {"delimiter": ";", "skipRows": 1}
        for column in metadata["tables"][0]["tableSchema"]["columns"]:
            if column["name"] == "Sounds":
                column.update(separator="|", null=["?"])
        return json.dumps(metadata)

    def transform_forms(text):
        text = text.replace("Segments", "Sounds").replace(",", ";").replace(" ", "|")
        return f"\ufeffA title\n{text}\n;;;\nextra;A0;c0;x;?\n"

    edit_file(cldf_directory / METADATA_FILE, transform_metadata)
    edit_file(cldf_directory / "forms.csv", transform_forms)
    assert read_entries(cldf_directory) == sorted([*read_entries(dataset), ("A0", "gloss 0", "")])


def test_virtual_multivalued_and_extra_segment_columns(tmp_path):
    dataset = pycldf.Wordlist.in_dir(tmp_path)
    dataset["FormTable", "parameterReference"].separator = ";"
    dataset.add_columns("FormTable", {"name": "Phonemic_Segments", "separator": " "})
    dataset.write(FormTable=[])
    path = tmp_path / METADATA_FILE
    metadata = json.loads(path.read_text())
    metadata.pop("dialect", None)
    columns = metadata["tables"][0]["tableSchema"]["columns"]
    columns.append(columns.pop(1) | {"virtual": True, "required": False, "valueUrl": "north"})
    path.write_text(json.dumps(metadata))
    (tmp_path / "forms.csv").write_text(
        "ID,Parameter_ID,Form,Segments,Comment,Source,Phonemic_Segments\n"
        "1,moon;month,x,s e,,,\n2,rain,x,,,,n o\n"
    )
    reference_rows = pycldf.Dataset.from_metadata(path)["FormTable"]
    assert [row["Language_ID"] for row in reference_rows] == ["north", "north"]

    wordlist = load_wordlist(path, assume_ipa=False)
    assert list_wordlist_entries(wordlist) == [("north", "month", "s e"), ("north", "moon", "s e")]
    hint = "--column segments=Segments --column segments=Phonemic_Segments"
    assert hint in wordlist.omissions[0].reason
    wordlist = load_wordlist(path, columns=["segments=Segments", "segments=Phonemic_Segments"])
    assert len(wordlist.forms) == 3


def test_comment_prefix_matches_pycldf(simulation, tmp_path):
    directory = write_cldf(simulation.rows[:3], tmp_path / "data") / "cldf"
    edit_file(directory / "forms.csv", replace_text("\nA0-0", "\n#A0-0"))
    path = directory / METADATA_FILE
    metadata = json.loads(path.read_text())
    metadata.pop("dialect", None)
    metadata["tables"][0]["tableSchema"]["columns"][0].pop("datatype")
    for dialect in ({}, {"dialect": {"trim": True}}, {"dialect": {"commentPrefix": "#"}}):
        path.write_text(json.dumps(metadata | dialect))
        reference_rows = list(pycldf.Dataset.from_metadata(path)["FormTable"])
        assert len(load_wordlist(path).forms) == len(reference_rows)


@pytest.mark.filterwarnings("ignore:Invalid")
@pytest.mark.parametrize(
    "file_name, transform, message",
    [
        ("forms.csv", insert_line(4, "\n\nx,Z9,c0,a,a"), "forms.csv, line 7: .* language 'Z9'"),
        ("forms.csv", insert_line(4, 'x,A0,?,"a\nb",a'), "forms.csv, line 5: .* concept '\\?'"),
        ("forms.csv", insert_line(9, "A0-0-0,A0,c0,a,a"), "line 10: the form ID 'A0-0-0' occurs"),
        ("forms.csv", insert_line(2, ",A0,c0,a,a"), "line 3: the form has no ID"),
        ("forms.csv", insert_line(2, "x,A0,c0,a,a,,,,,,,b"), "line 3: more cells than the header"),
        ("forms.csv", insert_line(3, 'x,A0,c0,"a,a'), "forms.csv, line 4: a quotation mark"),
        ("forms.csv", insert_line(3, 'x,A0,c0,"a,a\ny,A0,c0,"b,b'), "line 4: a quotation mark"),
        ("forms.csv", insert_line(3, "x,A0,c0,a,a," + "x" * 11**7), "line 4: a cell has over"),
        ("forms.csv", replace_text("Language_ID", "L"), "no column for the CLDF property"),
        ("forms.csv", replace_text("Comment", "Segments"), "two columns are named Segments"),
        ("forms.csv", lambda text: text.splitlines()[0], "no forms"),
        ("forms.csv", lambda text: "", "forms.csv has no column"),
        (
            "languages.csv",
            lambda text: text.replace("Lect A1", "Lect, A1").replace(",A\r", ",\r"),
            "languages.csv, line 3: more cells",
        ),
        (
            "languages.csv",
            insert_line(5, "A0,Again"),
            "languages.csv, line 6: .* 'A0' occurs twice",
        ),
        ("parameters.csv", insert_line(1, "c," + "x" * 20_000), "parameters.csv, line 2: a cell"),
        (METADATA_FILE, lambda text: text[:200], "Wordlist-metadata.json is not valid .* line"),
        (METADATA_FILE, replace_text('"url"', '"URL"'), "Wordlist-metadata.json is not valid"),
        (METADATA_FILE, replace_text("#LanguageTable", "#FormTable"), "more than one FormTable"),
    ],
)
def test_malformed_cldf_errors(cldf_directory, file_name, transform, message):
    edit_file(cldf_directory / file_name, transform)
    with pytest.raises(UserError, match=message):
        read_dataset(cldf_directory)


def test_corrupt_zipped_table(simulation, tmp_path):
    directory = write_cldf(simulation.rows, tmp_path / "toy", zipped=["FormTable"])
    path = directory / "cldf" / "forms.csv.zip"
    original = path.read_bytes()
    for corrupt in (original[:5000], original[:60] + bytes(200) + original[260:]):
        path.write_bytes(corrupt)
        with pytest.raises(UserError, match="Cannot read .*forms.csv.zip"):
            read_dataset(directory)


def test_encrypted_zipped_table(simulation, tmp_path):
    directory = write_cldf(simulation.rows, tmp_path / "toy", zipped=["FormTable"])
    path = directory / "cldf" / "forms.csv.zip"
    data = bytearray(path.read_bytes())
    data[data.rindex(b"PK\x01\x02") + 8] |= 1  # the encryption flag in the central directory
    path.write_bytes(data)
    with pytest.raises(UserError, match="forms.csv.zip: it is encrypted"):
        read_dataset(directory)


def test_metadata_with_bom_and_crlf(dataset, cldf_directory):
    edit_file(cldf_directory / METADATA_FILE, lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    (cldf_directory / "other.json").write_text("[1")
    assert read_entries(cldf_directory) == read_entries(dataset)


def test_references_in_mixed_unicode_normal_forms(dataset, cldf_directory):
    edit_file(cldf_directory / "languages.csv", replace_text("A0,", "\u00c10,"))
    edit_file(cldf_directory / "forms.csv", replace_text(",A0,", ",A\u03010,"))
    expected = [
        (language.replace("A0", "Á0"), gloss, segments)
        for language, gloss, segments in read_entries(dataset)
    ]
    assert read_entries(cldf_directory) == sorted(expected)


def test_omissions_for_blank_references_and_long_forms(cldf_directory):
    lines = f"x,,c0,a,a\ny,A0,,a,a\nz,A0,c0,{'a' * 200_000},a"
    edit_file(cldf_directory / "forms.csv", insert_line(1, lines))
    assert [omission.item for omission in read_dataset(cldf_directory).omissions] == ["x", "y", "z"]


@pytest.mark.parametrize(
    "transform",
    [
        replace_text(",", ";"),
        lambda text: "My forms\n\n" + text.replace(",", "\t"),
        lambda text: text.replace("Language_ID", "LANGUAGE_ID").replace("\n", "\n  \n , \n"),
        lambda text: text.replace(",,", "," + "x" * 200_000 + ",", 1),
    ],
)
def test_form_table_formatting_invariance(dataset, cldf_directory, transform):
    edit_file(cldf_directory / "forms.csv", transform)
    assert read_entries(cldf_directory) == read_entries(dataset)


def test_missing_table_file(cldf_directory):
    (cldf_directory / "languages.csv").unlink()
    with pytest.raises(UserError, match="languages.csv"):
        read_dataset(cldf_directory)


def test_dataset_without_form_table(tmp_path):
    pycldf.StructureDataset.in_dir(tmp_path / "other").write(ValueTable=[])
    with pytest.raises(UserError, match="StructureDataset without a FormTable"):
        read_dataset(tmp_path / "other")


def test_language_attributes_are_stored(cldf_directory):
    dataset = pycldf.Dataset.from_metadata(cldf_directory / "Wordlist-metadata.json")
    rows = [row | {"Clade": f"clade {row['ID'][0]}"} for row in dataset["LanguageTable"]]
    dataset.add_columns("LanguageTable", "Clade")
    dataset.write(LanguageTable=rows)
    wordlist = read_dataset(cldf_directory)
    assert dict(wordlist.languages[0].attributes)["Clade"] == "clade A"
    assert "Name" not in dict(wordlist.languages[0].attributes)
    assert WORDLIST_CODEC.decode(WORDLIST_CODEC.encode(wordlist)).languages == wordlist.languages


def test_borrowing_column_and_cognacy_marks(tmp_path):
    dataset = pycldf.Wordlist.in_dir(tmp_path)
    dataset.add_columns("FormTable", "Borrowing", "Cognacy")
    cells = [("Latin", "1"), ("", "1, 2"), ("no", "?")]
    form = {"Language_ID": "A", "Parameter_ID": "hand", "Form": "ma", "Segments": ["m", "a"]}
    rows = [
        form | {"ID": str(index), "Borrowing": borrowing, "Cognacy": cognacy}
        for index, (borrowing, cognacy) in enumerate(cells)
    ]
    dataset.write(FormTable=rows)
    forms = read_dataset(tmp_path).forms
    assert forms.loan.tolist() == [True, False, False]
    assert forms.cognate_set.tolist() == ["1", "1", ""]
