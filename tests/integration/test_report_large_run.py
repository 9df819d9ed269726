"""report.html in Chromium, for a run with too many languages to label at first."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from simulation import simulate_families, write_cldf
from support.files import read_rows
from support.report_page import BOTTOM, LEFT, MOBILE, RIGHT, TOP, manage_report_pages

from cldfbench_dualcwe import train

FAMILY_SIZE = 69
LANGUAGE_COUNT = 8 * FAMILY_SIZE + 1
ISOLATE = "I0"
OUTLIERS = ["Lect H0", "Lect H1"]


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    """A run without cognates, in which the `OUTLIERS` are assigned to the wrong family."""
    directory = tmp_path_factory.mktemp("large")
    rows = simulate_families(2, family_count=8, family_size=FAMILY_SIZE, concept_count=40).rows
    other_rows = simulate_families(3, family_count=1, family_size=2, concept_count=40).rows
    rows += [row._replace(language=ISOLATE) for row in other_rows if row.language == "A0"]
    family_names = {"A": "Turkic", "B": "Uralic", "C": "Indo-European"}
    metadata = {}
    for language in {row.language for row in rows}:
        family, number = language[0], int(language[1:])
        metadata[language] = {
            "Family": family_names.get(family, family),
            "Longitude": 15 * (ord(family) - ord("A")) + number % 9,
            "Latitude": 30 + number // 9,
        }
    metadata["H0"]["Family"] = metadata["H1"]["Family"] = "Uralic"
    metadata[ISOLATE] |= {"Name": "Basque", "Family": "Basque"}
    dataset = write_cldf(rows, directory / "world", metadata)
    return train(dataset, directory / "run", recipe="ldn", replicates=10)


@pytest.fixture
def open_report(browser):
    with manage_report_pages(browser) as open_page:
        yield open_page


def get_language_names(family, count=FAMILY_SIZE):
    return {f"Lect {family}{number}" for number in range(count)}


def get_markers(page, layer="foreground"):
    """Return the pixel positions of the map's markers, of shape (marker_count, 2)."""
    path_data = page.get_path_data(f"#map-figure .{layer}-markers")
    return np.array(re.findall(r"M([\d.]+),([\d.]+)h", path_data), float)


def get_origin(page, selector):
    return page.get_boxes(selector)[0, [LEFT, TOP]]


def test_outline_opens_family_with_tip_labels(open_report, large_run):
    page = open_report(large_run)
    assert not page.get_tip_labels()
    assert "Turkic" in page.get_texts("#tree-figure text")
    page.click_element(page.get_by_role("button", name="Turkic: show"))
    assert set(page.get_tip_labels()) == get_language_names("A")
    page.click_control("All languages")
    page.click_control("All names", "checkbox")
    assert len(page.get_tip_labels()) == LANGUAGE_COUNT


def test_family_scope_lists_outliers(open_report, large_run):
    page = open_report(large_run)
    page.enter_text("#search", "uralic", "Enter")
    assert set(page.get_tip_labels()) == get_language_names("B")
    assert sorted(page.get_texts("#outliers a")) == OUTLIERS
    assert "69 of the family's 71" in page.inner_text("main")
    page.click_control(OUTLIERS[0], "link")
    assert page.inner_text(".panel h2") == OUTLIERS[0]
    assert OUTLIERS[0] in page.get_tip_labels()
    assert 0 < page.get_boxes(".hit-target.selected")[0, TOP] < 900


def test_map_viewport_and_pointer_input(open_report, large_run):
    page = open_report(large_run)
    all_markers = get_markers(page)
    page.enter_text("#search", "turkic", "Enter")
    family_markers = get_markers(page)
    assert len(all_markers) == LANGUAGE_COUNT
    assert len(family_markers) == FAMILY_SIZE
    assert np.ptp(family_markers[:, 1]) > 3 * np.ptp(all_markers[:, 1])
    page.select_clade(get_language_names("A", 8))
    assert len(get_markers(page)) == 8
    page.click_control("Show only this clade")
    page.click_control("Close")
    assert len(get_markers(page)) == 8
    assert len(get_markers(page, "background")) < FAMILY_SIZE - 8

    # A double click on a marker resets the viewport, and neither selects nor scrolls.
    page.mouse.wheel(0, 40)
    scroll_y = page.evaluate("scrollY")
    page.mouse.dblclick(*(get_origin(page, "#map-figure") + get_markers(page)[0] + 2), delay=30)
    page.wait_for_timeout(600)  # longer than DOUBLE_CLICK_TIMEOUT_MS
    page.wait_until_rendered()
    assert len(get_markers(page)) + len(get_markers(page, "background")) == LANGUAGE_COUNT
    assert "language=" not in page.url
    assert abs(page.evaluate("scrollY") - scroll_y) <= 40

    # A single click selects, and a drag pans.
    page.click_control("Map", "link")
    initial_markers = get_markers(page)
    position = get_origin(page, "#map-figure") + initial_markers[0]
    page.mouse.click(*position)
    page.wait_for_selector("#map-figure .selection-outline")
    assert "language=A" in page.url
    assert page.evaluate("scrollY") == 0
    page.mouse.down()
    page.mouse.move(*(position + [30, 0]), steps=3)
    page.mouse.up()
    page.wait_until_rendered()
    assert np.allclose(get_markers(page), initial_markers + [30, 0], atol=0.3)


def test_search_keyboard_navigation(open_report, large_run):
    page = open_report(large_run)
    page.enter_text("#search", "Basque")
    details = page.get_texts("#search-list li .muted")
    assert details == ["iiii1000 · Basque"]
    page.press_keys("Enter")
    assert page.inner_text(".panel h2") == "Basque"
    assert page.get_focused_name() == "search"
    page.enter_text("#search", "Indo European", "Enter")
    assert page.inner_text("#scope") == "Indo-European, 69 languages"
    page.enter_text("#search", "lect", "Escape")
    assert page.is_hidden("#search-list")
    assert page.input_value("#search") == "lect"
    page.press_keys("ArrowDown", *["PageDown"] * 70, "ArrowUp", "Enter")
    assert page.inner_text(".panel h2") == "Lect H67"
    assert page.get_focused_name() == "search"
    page.enter_text("#search", "klingon", "Enter")
    assert "No language or family matches “klingon”" in page.inner_text("#search-region")
    page.press_keys("Tab")
    assert page.is_hidden("#search-region .popup")
    assert page.get_focused_name() != "search"


def read_heatmap_colors(page, run):
    """Map each distance in hundredths to its RGB color, in a heatmap with row labels."""
    png_base64 = page.get_attribute("#heatmap image", "href").partition(",")[2]
    image = Image.open(io.BytesIO(base64.b64decode(png_base64)))
    labels = page.get_texts(".hit-target text")
    indices = [run.language_ids.index(label.removeprefix("Lect ")) for label in labels]
    cell_size = image.width // len(indices)
    colors = np.array(image, int)[::cell_size, ::cell_size, :3].reshape(-1, 3)
    hundredths = np.rint(100 * run.distances[np.ix_(indices, indices)]).ravel()
    pairs = set(zip(hundredths, map(tuple, colors)))
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


def test_heatmap_zoom_keeps_color_scale_and_selection(open_report, large_run):
    page = open_report(large_run, "#distances")
    color_bar = page.inner_html("#color-bar")
    assert "mean of 2 by 2" in page.inner_text("main")
    page.enter_text("#search", "lect a20", "Enter")
    assert page.is_in_viewport(".hit-target.selected")
    page.click_control("Zoom out")
    wide_colors = read_heatmap_colors(page, large_run)
    page.click_control("Zoom in")
    page.click_control("Zoom in")
    assert read_heatmap_colors(page, large_run).items() < wide_colors.items()
    assert page.inner_html("#color-bar") == color_bar
    brightness = [sum(wide_colors[distance]) for distance in sorted(wide_colors)]
    assert brightness == sorted(brightness)

    label = page.locator(".hit-target text").get_by_text("Lect A20", exact=True).bounding_box()
    row_outline, column_outline = page.get_boxes("#heatmap .selection-outline")
    assert row_outline[TOP] < label["y"] + label["height"] / 2 < row_outline[BOTTOM]
    page.mouse.click(column_outline[LEFT] + 8, page.get_boxes("#heatmap image")[0, TOP] + 5)
    page.wait_until_rendered()
    assert page.inner_text("#word-pairs h2").endswith("and Lect A20")


def test_tip_labels_fit_at_mobile_width(open_report, large_run):
    page = open_report(large_run, "#tree?family=Turkic", **MOBILE)
    labels = page.get_boxes("#tree-figure .tip-label")
    assert len(labels) == FAMILY_SIZE
    assert (labels[1:, TOP] >= labels[:-1, BOTTOM]).all()
    assert labels[:, RIGHT].max() < 400


def test_swipe_on_figure_scrolls_page(open_report, large_run):
    page = open_report(large_run, "#tree?family=Turkic", **MOBILE)
    session = page.context.new_cdp_session(page.main_frame)
    for view in ("tree", "map", "distances"):
        page.evaluate("view => { location.hash = `#${view}?family=Turkic` }", view)
        page.set_viewport_size({"width": 400, "height": 600})
        page.wait_until_rendered()
        tag_count = page.inner_html("#view").count("<")
        for step, event_type in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
            points = [] if event_type == "touchEnd" else [{"x": 200, "y": 590 - 25 * step}]
            session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
        page.wait_for_function("() => scrollY > 30")
        assert page.url.endswith("family=Turkic")
        assert page.inner_html("#view").count("<") == tag_count


@pytest.mark.parametrize("width", [400, 1300])
def test_support_labels_have_no_overlap(open_report, large_run, width):
    page = open_report(large_run, "#tree?family=Turkic", viewport={"width": width, "height": 900})
    # Digits are less tall than their line box.
    labels = page.get_boxes("#tree-figure .support-label") + [0, 2, 0, -2]
    left, top = get_origin(page, "#tree-figure")
    branches = re.findall(r"M([\d.]+) ([\d.]+)V([\d.]+)H([\d.]+)", page.get_path_data(".branches"))
    parent_x, parent_y, child_y, child_x = (np.array(branches, float) + [left, top, top, left]).T
    assert len(labels) == 68
    assert len(branches) == 137
    assert (child_x - parent_x < 30).sum() > 5

    vertical_lines = np.column_stack(
        [parent_x, np.minimum(parent_y, child_y), parent_x, np.maximum(parent_y, child_y)]
    )
    horizontal_lines = np.column_stack([parent_x, child_y, child_x, child_y])
    tip_labels = page.get_boxes("#tree-figure .tip-label")
    boxes = np.vstack([vertical_lines, horizontal_lines, tip_labels, labels])
    overlaps = (labels[:, None, :2] < boxes[:, 2:]) & (boxes[:, :2] < labels[:, None, 2:])
    # Each label overlaps only itself.
    assert overlaps.all(axis=2).sum(axis=1).tolist() == [1] * 68


def test_conflicting_split_matches_branches_csv(open_report, large_run):
    def get_linked_ids(selector):
        return sorted(name.split()[1] for name in page.get_texts(f"{selector} a"))

    page = open_report(large_run, "#tree?family=Turkic")
    page.click_element(page.locator("#contested-branches a"))
    member_ids = get_linked_ids("#members")
    conflict_ids = get_linked_ids("#conflicting-split")
    rows = read_rows(large_run.path / "cldf" / "branches.csv")
    row = next(row for row in rows if sorted(row["Languages"].split()) == member_ids)
    assert sorted(row["Rival"].split()) == conflict_ids
    assert page.locator(".conflict-column circle").count() == len(conflict_ids)
    assert f" {row['Rival_Support']}% set these apart" in page.inner_text("#conflicting-split")
    assert "dualcwe.explain RUN" in page.inner_text(".panel")
    page.click_control("Conflicting splits", "checkbox")
    assert page.locator(".conflict-column").count() > 1


def test_clade_label_excludes_unrelated_languages(open_report, large_run):
    assert [ISOLATE] in large_run.groups
    page = open_report(large_run)
    page.enter_text("#search", "Basque", "Enter")
    assert "No demonstrated relative" in page.inner_text(".panel")
    page.click_control("Map", "link")
    assert not page.get_texts("#scope")
    assert "Basque has no demonstrated relative" in page.inner_text("#scope-controls")
    assert page.is_in_viewport("#map-figure .selection-outline")

    page.click_control("Tree", "link")
    page.enter_text("#search", "lect a20", "Enter")
    while page.get_by_role("button", name="Wider").count():
        page.click_control("Wider")
    assert set(page.get_tip_labels()) == get_language_names("A")
    assert "no wider clade" in page.inner_text("#scope-controls")

    page.click_control("All languages")
    page.click("#tree-figure", position={"x": 3, "y": 300})
    page.wait_until_rendered()
    assert len(page.get_tip_labels()) > FAMILY_SIZE
    assert page.inner_text("#scope").endswith("no claim, not a clade")


@pytest.mark.parametrize("device", [{}, MOBILE], ids=["desktop", "mobile"])
def test_search_brings_language_into_view(open_report, large_run, device):
    page = open_report(large_run, **device)
    selectors = {
        "words?": "tr.selected",
        "map?box=0_30_5&": "#map-figure .selection-outline",
        "distances?rows=0_20&": ".hit-target.selected",
    }
    last_name = page.get_texts("#tree-figure .hit-target text")[-1]
    member = next(item for item in large_run.wordlist.languages if item.family == last_name)
    for fragment, selector in selectors.items():
        page.open_fragment(f"{fragment}language={ISOLATE}")
        page.enter_text("#search", member.glottocode, "Enter")
        assert f"language={member.id}" in page.url
        assert page.is_in_viewport(selector), fragment


def test_svg_export_expands_table(open_report, large_run):
    page = open_report(large_run, "#words")
    assert f"Showing 300 of {LANGUAGE_COUNT}." in page.inner_text("#concept-words")
    texts = list(page.export_svg().itertext())
    assert sum(text.startswith("Lect ") for text in texts) == LANGUAGE_COUNT - 1
    assert not any(text.startswith("Showing") for text in texts)


def test_comparison_estimates_distance_of_remote_rows(open_report, large_run):
    page = open_report(large_run)
    names = page.get_texts("#tree-figure .hit-target text")
    languages = large_run.wordlist.languages
    first, second = (
        next(index for index, language in enumerate(languages) if language.family == name)
        for name in (names[0], names[-1])
    )
    page.open_fragment(f"compare?language={languages[first].id}&other={languages[second].id}")
    estimate = re.search(r"distance is about (\d\.\d+), the mean of", page.inner_text("main"))
    assert float(estimate[1]) == pytest.approx(large_run.distances[first, second], abs=0.1)
