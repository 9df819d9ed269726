"""Small wordlists in several file formats, and a helper that reads and selects them."""

import csv
import random

import openpyxl
from odf import opendocument, table, text

from cldfbench_dualcwe import Selection
from cldfbench_dualcwe.readers.datasets import load_datasets
from cldfbench_dualcwe.readers.selection import apply_selection
from cldfbench_dualcwe.wordlist.clts import load_transcription_system
from cldfbench_dualcwe.wordlist.transcription import Transcriber

WIDE_ROWS = [
    ["Gloss", "Abui", "Kui"],
    ["stone", "kara", "kala"],
    ["water", "nomi", "nome"],
    ["moon", "selu", "selo"],
]
LONG_ROWS = [["Doculect", "Concept", "IPA"]] + [
    [WIDE_ROWS[0][column], row[0], row[column]] for column in (1, 2) for row in WIDE_ROWS[1:]
]
EXPECTED_ENTRIES = sorted(
    (language, gloss, " ".join(word)) for language, gloss, word in LONG_ROWS[1:]
)

# A table that is large enough for its content to decide how it is read.
GLOSSES = [
    *("hand", "foot", "eye", "ear", "nose", "tooth"),
    *("tongue", "water", "fire", "stone", "sun", "moon"),
]
FIELD_ROWS = [["Gloss", "Abui", "Kui", "Teiwa", "Sawila"]] + [
    [gloss, *(f"{consonant}{vowel}kum{vowel}" for vowel in "aeio")]
    for gloss, consonant in zip(GLOSSES, "pbtdkmnslrwh")
]
FIELD_ENTRIES = sorted(
    (language, row[0], " ".join(word))
    for row in FIELD_ROWS[1:]
    for language, word in zip(FIELD_ROWS[0][1:], row[1:])
)
FIELD_LONG_ROWS = [
    [language, gloss, word.replace(" ", "")] for language, gloss, word in FIELD_ENTRIES
]


def transpose_rows(rows):
    return [list(row) for row in zip(*rows)]


def write_table(rows, path):
    """Write `rows` as XLSX, ODS or TSV, depending on the suffix of `path`."""
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    elif path.suffix == ".ods":
        sheet = table.Table(name="Words")
        for row in rows:
            sheet.addElement(row_element := table.TableRow())
            for value in row:
                row_element.addElement(cell := table.TableCell(valuetype="string"))
                cell.addElement(text.P(text=value))
        document = opendocument.OpenDocumentSpreadsheet()
        document.spreadsheet.addElement(sheet)
        document.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(rows)
    return path


def create_transcriber():
    return Transcriber(load_transcription_system(None))


def load_wordlist(path, **options):
    """Read and select a wordlist of any size. Without a profile, forms are segmented as IPA."""
    selection = Selection(**{"min_concepts": 1, "assume_ipa": "profile" not in options} | options)
    [wordlist] = load_datasets(path, selection)
    return apply_selection(wordlist, selection, create_transcriber()).wordlist


def list_ids(items):
    return [item.id for item in items]


def shuffle_rows(table_text):
    """Shuffle the lines below the header with a fixed seed."""
    header, *rows = table_text.splitlines()
    random.Random(0).shuffle(rows)
    return "\n".join([header, *rows])
