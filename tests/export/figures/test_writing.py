"""Figure files, as `report` and `tree` write them."""

import shutil
from xml.etree import ElementTree

import pytest
from PIL import Image
from simulation import write_cldf

from cldfbench_dualcwe import UserError, train, tree
from cldfbench_dualcwe.export.figures.writing import resolve_shape
from cldfbench_dualcwe.export.tree_layout import PALETTE
from cldfbench_dualcwe.pipeline.colours import get_colour_values

MARKUP_NAMES = {"A0": "<script>", "A1": '<a href="x">$x^$</a> &amp;', "A2": "Ñandéva 中"}
MARKUP_FAMILY = "_<i>A</i>"


@pytest.fixture(scope="module")
def markup_run(simulation, tmp_path_factory):
    directory = tmp_path_factory.mktemp("figures")
    metadata = {key: {"Name": name, "Family": MARKUP_FAMILY} for key, name in MARKUP_NAMES.items()}
    dataset = write_cldf(simulation.rows, directory / "toy", metadata)
    return train(dataset, directory / "run", recipe="ldn")


def read_text_styles(svg_path):
    """Map the content of each text element to its style attribute."""
    elements = ElementTree.parse(svg_path).iterfind(".//{*}text")
    return {element.text: element.get("style") for element in elements}


def test_report_writes_figures(run_cli, markup_run, tmp_path):
    directory = shutil.copytree(markup_run.path, tmp_path / "run")
    figure_directory = directory / "figures"
    result = run_cli("report", directory, "--format", "svg,PDF", "--format", "png")
    assert result.status == 0
    assert result.stderr == ""
    assert result.stdout.count("Wrote") == 7
    assert result.stdout.count("font lacks") == 1
    original_report = (markup_run.path / "report.html").read_bytes()
    assert (directory / "report.html").read_bytes() == original_report
    labels = set(read_text_styles(figure_directory / "tree.svg"))
    assert {*MARKUP_NAMES.values(), MARKUP_FAMILY, "Lect C7", "100"} <= labels
    for stem in ("tree", "stability"):
        assert (figure_directory / f"{stem}.pdf").read_bytes().startswith(b"%PDF")
        assert 2000 < Image.open(figure_directory / f"{stem}.png").width < 2300

    # Rerooting makes only the tree figure stale.
    assert "figures/tree.png" in tree(directory, "A", formats=()).notes[0]
    assert {path.stem for path in figure_directory.iterdir()} == {"stability"}


def test_report_rejects_unknown_format(run_cli, markup_run):
    assert "--format must be" in run_cli("report", markup_run.path, "--format", "gif").stderr


def test_circular_tree_uses_colour_table(markup_run, tmp_path):
    directory = shutil.copytree(markup_run.path, tmp_path / "run")
    table = tmp_path / "areas.csv"
    table.write_text("id;language;area\n1;Lect B1;Coast\n2;B2;Coast\n3;C1;Hills\n4;Elvish;Wood\n")
    result = tree(
        directory, tree="ultrametric", shape="circular", colour="Area", colour_table=table
    )
    assert "and so grey: <script>" in result.notes[1]
    assert "13 more" in result.notes[1]
    styles = read_text_styles(directory / "print" / "ultrametric.svg")
    assert PALETTE[0] in styles["Lect B1"]
    assert PALETTE[1] in styles["Lect C1"]
    assert PALETTE[0] not in styles["Lect B3"]
    assert {*MARKUP_NAMES.values(), "Coast", "Other", "Support 95 or more"} <= set(styles)
    assert "Wood" not in styles


@pytest.mark.parametrize(
    "content, message",
    [
        ("ID,Region\nB1,x", "no column Area"),
        ("Who,Area\nB1,x", "needs a column for the language"),
        ("ID,Area\nZ1,x", "no language of this run"),
        ("ID,Area\nB1,x\nLect B1,y", "Lect B1 two values in the column Area: x and y"),
    ],
)
def test_invalid_colour_table_raises(run, tmp_path, content, message):
    table = tmp_path / "areas.csv"
    table.write_text(content)
    with pytest.raises(UserError, match=message):
        get_colour_values(run, "Area", table)


@pytest.mark.parametrize("tip_count, expected", [(118, "rectangular"), (4743, "circular")])
def test_resolve_shape_by_tip_count(tip_count, expected):
    assert resolve_shape("auto", tip_count) == expected


def test_resolve_shape_rejects_large_rectangular_tree():
    with pytest.raises(UserError, match="up to 2,000"):
        resolve_shape("rectangular", 4743)
