"""Tables of calibrations."""

HEADER = ["GROUP", "MIN_AGE", "MAX_AGE", "NAME", "ANCESTOR_OF"]


def write_ages(directory, rows):
    """Write ages.tsv. None is an empty cell, and a row may omit its last cells."""
    padded_rows = [[*row, *[None] * (len(HEADER) - len(row))] for row in [HEADER, *rows]]
    lines = ["\t".join("" if cell is None else str(cell) for cell in row) for row in padded_rows]
    path = directory / "ages.tsv"
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def list_old_language_rows(simulation):
    """List a row with the exact age of each old language of a `DatedSimulation`."""
    return [[*clade, age, age] for clade, age in simulation.ages.items() if len(clade) == 1 and age]
