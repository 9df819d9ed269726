"""Helpers for the LingPy wordlist that a run exports and that users edit."""

from .files import read_rows


def read_wordlist_rows(run_directory, file_name="wordlist.tsv"):
    return read_rows(run_directory / "lingpy" / file_name, "\t")


def write_wordlist_rows(rows, path):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines), "utf-8")
    return path
