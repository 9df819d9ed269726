"""Generate docs/pictures/ from the directory of the Lexibank dataset walworthpolynesian."""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from benchmarks.browser import launch_chromium
from PIL import Image
from playwright.sync_api import Browser, Page

from cldfbench_dualcwe import (
    Run,
    Selection,
    cognates,
    date,
    explain,
    load_run,
    reconstruct,
    train,
    tree,
)

PICTURE_DIRECTORY = Path(__file__).parents[1] / "docs" / "pictures"
VIEWPORT = {"width": 1200, "height": 940}
FIGURE_WIDTH = 900
CLADE = ["Tahitian", "Rurutu", "Raivavae"]
AGES = (
    "NAME\tMIN_AGE\tMAX_AGE\tGROUP\nEast Polynesian\t800\t1100\t"
    "Hawaiian,Mangareva,Maori,NorthMarquesan,Penrhyn,Raivavae,"
    "RakahangaManihiki,Rapanui,Rarotongan,Rurutu,Tahitian,Tuamotuan\n"
)


def build_url_fragments(run: Run) -> dict[str, str]:
    """Return the report's URL fragment for each picture name."""
    is_member = np.isin(run.language_ids, CLADE)
    node = (run.tree.sum_over_clades(is_member.astype(int)) == len(CLADE)).argmax()
    concept_id = next(
        concept.id for concept in run.wordlist.concepts if concept.name.startswith("person")
    )
    return {
        "branch": f"tree?branch={node}",
        "words": f"words?concept={concept_id}",
        "compare": "compare?language=Hawaiian&other=Maori&sound=k+t",
    }


def open_report(browser: Browser, run: Run, fragment: str) -> Page:
    page = browser.new_page(viewport=VIEWPORT)
    page.goto(f"{(run.path / 'report.html').as_uri()}#{fragment}")
    page.wait_for_selector("body[data-ready]")
    return page


def save_screenshot(page: Page, name: str) -> None:
    Image.open(io.BytesIO(page.screenshot())).save(PICTURE_DIRECTORY / f"{name}.png", optimize=True)


def correct_cognates(run: Run) -> None:
    """Move the words tama 'person' to a new cognate set."""
    path = run.path / "lingpy" / "wordlist.tsv"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    set_column = next(row.index("COGID") for row in rows if "COGID" in row)
    for row in rows:
        if {"person/human being", "tama"} <= set(row):
            row[set_column] = "9001"
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    cognates(run.path, corrections=path)


def save_dated_figure(run: Run, ages_path: Path) -> None:
    ages_path.write_text(AGES, "utf-8")
    date(run.path, ages_path)
    files = tree(run.path, tree="dated", formats="png").files
    picture = Image.open(next(path for path in files if path.suffix == ".png"))
    picture.thumbnail((FIGURE_WIDTH, picture.height))
    picture.convert("RGB").save(PICTURE_DIRECTORY / "figure.png", optimize=True)


def main() -> None:
    """Follow the steps of docs/walk-through.md."""
    PICTURE_DIRECTORY.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        run_path = Path(directory, "poly")
        constraint_path = Path(directory, "accepted.nwk")
        constraint_path.write_text("(Tongan,Niuean);")
        train(sys.argv[1], run_path, selection=Selection(exclude_languages=["Polynesian"]))
        tree(run_path, "Tongan,Niuean", constraint=constraint_path, formats=())
        explain(run_path)
        run = load_run(run_path)
        for name, fragment in build_url_fragments(run).items():
            save_screenshot(open_report(browser, run, fragment), name)

        correct_cognates(run)
        reconstruct(run_path)
        page = open_report(browser, run, "tree?language=Hawaiian")
        page.get_by_role("link", name="*t > k", exact=True).first.click()
        page.wait_for_selector("#law-examples")
        save_screenshot(page, "law")
        save_dated_figure(run, Path(directory, "ages.tsv"))


if __name__ == "__main__":
    main()
