"""A run with its input, and copies of its wordlist that a test edits as a user would."""

from itertools import count

from cldfbench_dualcwe import cognates, load_run, train

from .files import read_rows


class Copy:
    """The rows of a table, by language and concept number."""

    def __init__(self, rows):
        self.rows = rows

    def __getitem__(self, key):
        language, concept = key
        [row] = [
            row
            for row in self.rows
            if (row["DOCULECT"].rpartition("-")[2], row["CONCEPT"])
            == (language, f"gloss {concept}")
        ]
        return row

    def select_concept(self, concept):
        return Copy([row for row in self.rows if row["CONCEPT"] == f"gloss {concept}"])

    def select_columns(self, *names):
        return Copy([{name: row.get(name, "") for name in names} for row in self.rows])

    def drop_columns(self, *names):
        return Copy([{key: row[key] for key in row if key not in names} for row in self.rows])

    def get_column(self, name):
        return [row.get(name, "") for row in self.rows]

    def list_set(self, row):
        return [other for other in self.rows if other["COGID"] == row["COGID"]]

    def find_large_set(self):
        return max(map(self.list_set, self.rows), key=len)

    def write(self, path):
        header = list(dict.fromkeys(name for row in self.rows for name in row))
        lines = [header, *([row.get(name, "") for name in header] for row in self.rows)]
        path.write_text("".join("\t".join(line) + "\n" for line in lines), "utf-8")
        return path


class Project:
    def __init__(self, directory):
        self.directory = directory
        self.source = directory / "words.tsv"
        self.run = directory / "run"
        self.file_numbers = count()

    def export(self, name="wordlist.tsv"):
        return Copy(read_rows(self.run / "lingpy" / name, "\t"))

    def read_source(self):
        return Copy(read_rows(self.source, "\t"))

    def import_copy(self, copy, name=None, **options):
        """Import `copy`, by default from a new path, and return the notes as one string."""
        path = copy.write(self.directory / (name or f"copy-{next(self.file_numbers)}.tsv"))
        return " ".join(cognates(self.run, corrections=path, **options).notes)

    def train(self, **options):
        return train(self.source, self.run, recipe="ldn", replicates=0, force=True, **options)

    def load(self):
        return load_run(self.run)
