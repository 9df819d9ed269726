"""Every edit ends on its own word or the command stops, and no other annotation appears."""

import os
import random
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

import pytest
from support.consistency import assert_matches_fresh_export
from support.editing import Copy

from cldfbench_dualcwe import UserError, add, borrowings, cognates

SEED_COUNT = int(os.environ.get("RANDOM_EDIT_SEEDS", "3"))
STEP_COUNT = 22
SYLLABLES = [f"{consonant} {vowel}" for consonant in "ptkmnls" for vowel in "aiu"]


@dataclass
class EditedCopy:
    table: Copy
    clock: int  # when it was exported
    edits: dict = field(default_factory=dict)  # the value by word name and column


class Session:
    """A user's actions, and a model of their result. FORM is a word's unique, constant name."""

    def __init__(self, project, seed):
        self.project = project
        self.rng = random.Random(seed)
        self.numbers = count(9000)
        self.copies = []
        self.expected = {}  # the value by word name and column
        self.edit_clocks = {}  # when each of these was last imported
        self.imported = set()
        self.clock = 0
        self.source = project.read_source().drop_columns("ID")
        for row in self.source.rows:
            row["FORM"] = f"word{next(self.numbers)}"
        self.source.write(project.source)
        project.train()
        # Words are edited from a small pool, so that edits meet.
        self.pool = [row["FORM"] for row in self.rng.sample(self.source.rows, 5)]

    def create_tokens(self):
        return " ".join(self.rng.choices(SYLLABLES, k=4))

    def edit_copy(self):
        if not self.project.load().cognates:
            cognates(self.project.run)
        copy = EditedCopy(self.project.export(), self.clock)
        rows = {row["FORM"]: row for row in copy.table.rows}
        for name in self.rng.sample(self.pool, 2):
            column = self.rng.choice(["NOTE", "NOTE", "LOAN", "COGID", "COGID", "TOKENS"])
            number = next(self.numbers)
            value = {"COGID": str(number), "TOKENS": self.create_tokens()}.get(column, f"x{number}")
            rows[name][column] = copy.edits[name, column] = value
        if self.rng.random() < 0.2:
            name = f"word{next(self.numbers)}"
            row = {"DOCULECT": rows[self.pool[0]]["DOCULECT"], "CONCEPT": "gloss 0", "FORM": name}
            copy.table.rows.append(row | {"TOKENS": self.create_tokens()})
            copy.edits[name, "TOKENS"] = copy.table.rows[-1]["TOKENS"]
        elif self.rng.random() < 0.3:
            copy.table.rows = [row for row in copy.table.rows if row["FORM"] in self.pool]
        self.rng.shuffle(copy.table.rows)
        self.copies.append(copy)
        if self.rng.random() < 0.6:
            self.import_copy(copy)

    def import_copy(self, copy=None):
        if not self.copies:
            return
        copy = copy or self.rng.choice(self.copies)
        fresh = {
            key: value for key, value in copy.edits.items() if (key, value) not in self.imported
        }
        if any(self.edit_clocks.get(key, -1) > copy.clock for key in fresh):
            with pytest.raises(UserError, match="conflicts with the run in line"):
                self.project.import_copy(copy.table)
            return
        self.project.import_copy(copy.table)
        self.clock += 1
        self.expected |= fresh
        self.edit_clocks |= dict.fromkeys(fresh, self.clock)
        self.imported |= set(fresh.items())

    def change_source(self):
        """Insert a row, which shifts the IDs, and respell a word that no copy has respelled."""
        row = deepcopy(self.rng.choice(self.source.rows))
        row.update(FORM=f"word{next(self.numbers)}", TOKENS=self.create_tokens())
        self.source.rows.insert(self.rng.randrange(len(self.source.rows)), row)
        name = self.rng.choice(self.pool)
        if not any((name, "TOKENS") in copy.edits for copy in self.copies):
            next(row for row in self.source.rows if row["FORM"] == name)["TOKENS"] += " a"
        self.source.write(self.project.source)

    def add_new_version(self):
        self.change_source()
        output = self.project.directory / f"run-{next(self.numbers)}"
        self.project.run = add(self.project.run, self.project.source, output).path

    def train_again(self):
        if self.rng.random() < 0.7:
            self.change_source()
        self.project.train()

    def assert_matches_model(self):
        table = self.project.export()
        input_tokens = {row["FORM"]: row["TOKENS"] for row in self.source.rows}
        assert sorted(table.get_column("FORM")) == sorted(
            {*input_tokens, *(key[0] for key in self.expected)}
        )
        for row in table.rows:
            name = row["FORM"]
            assert row["TOKENS"] == self.expected.get((name, "TOKENS"), input_tokens.get(name))
            for column in ("NOTE", "LOAN"):
                assert row.get(column, "") == self.expected.get((name, column), "")
            if (name, "COGID") in self.expected:
                assert (row["COGID"], row["CHECK"]) == (self.expected[name, "COGID"], "")
            else:
                assert row.get("CHECK", "yes") == "yes"


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_random_session_matches_model(project, seed):
    session = Session(project, seed)
    actions = [
        *[session.edit_copy, session.import_copy] * 3,
        session.add_new_version,
        session.train_again,
        lambda: borrowings(project.run),
        lambda: cognates(project.run),
    ]
    for action in session.rng.choices(actions, k=STEP_COUNT):
        action()
        session.assert_matches_model()
    assert session.expected
    assert_matches_fresh_export(project.run)
