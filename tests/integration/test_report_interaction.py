"""The claims, focus and history of report.html in Chromium. The tests share one page per device."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.report_page import MOBILE, TOP, manage_report_pages, write_modified_report

from cldfbench_dualcwe import explain, load_run
from cldfbench_dualcwe.cognacy.cognates import Origin
from cldfbench_dualcwe.contact.loans import NO_SOURCE, Loans

FAMILY_B = [f"Lect B{number}" for number in range(8)]
LOAN_CLUSTERS = {1: ["A0", "B0", "C0"], 2: ["A1", "C1"]}
WEAK_BRANCHES = ".branches[stroke-dasharray='5 3']"


def create_loans(run):
    """Create the `LOAN_CLUSTERS` for the first concept, with unknown directions."""
    forms = run.wordlist.forms
    form_language_ids = np.array(run.language_ids)[forms.language]
    cluster = np.zeros(len(forms), int)
    for cluster_id, language_ids in LOAN_CLUSTERS.items():
        cluster[(forms.concept == 0) & np.isin(form_language_ids, language_ids)] = cluster_id
    source = np.full(len(forms), NO_SOURCE)
    return Loans(score=1.0 * (cluster > 0), is_loan=cluster > 0, cluster=cluster, source=source)


@pytest.fixture(scope="module")
def explained_run(run, tmp_path_factory):
    """A run with evidence and loans, in which only the words of B0 are doubtful."""
    directory = shutil.copytree(run.path, tmp_path_factory.mktemp("interaction") / "run")
    explain(directory)
    run = load_run(directory)
    is_doubtful = run.wordlist.forms.language == run.language_ids.index("B0")
    cognates = replace(run.cognates, confidence=np.where(is_doubtful, 0.5, 0.9))
    languages = [
        replace(language, latitude=index, longitude=index)
        for index, language in enumerate(run.wordlist.languages)
    ]
    wordlist = replace(run.wordlist, languages=languages)
    return write_modified_report(
        run, directory, wordlist=wordlist, cognates=cognates, loans=create_loans(run)
    )


@pytest.fixture(scope="module")
def open_report(browser):
    with manage_report_pages(browser) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def page(open_report, explained_run):
    return open_report(explained_run)


def test_clade_at_root_has_root_support(open_report, explained_run, tmp_path):
    tree = explained_run.tree
    ladder_parents = np.array([24, *range(24, 47), *range(25, 47), -1])
    support = np.array([np.nan] * 24 + [1.0] * 21 + [np.nan] * 2)
    ladder = replace(tree.clear_no_claim_mask(), parents=ladder_parents, support=support)
    trees = {name: replace(record, tree=ladder) for name, record in explained_run.trees.items()}
    root = replace(explained_run.root, support=0.61)
    changes = {"trees": trees, "branch_evidence": None, "conflicting_split_indices": None}
    page = open_report(write_modified_report(explained_run, tmp_path, root=root, **changes))
    assert page.get_path_data(WEAK_BRANCHES).count("M") == 1
    page.click_element(page.get_by_role("button", name="21 others, support 61"))
    assert re.match("Weak .* root, which 61% of the replicates", page.inner_text("#support"))
    page.select_option("[data-focus-key=collapse]", "Under 90%")
    page.wait_until_rendered()
    assert page.get_texts(".support-label") == ["100"] * 21
    assert "under 90% are collapsed" in page.inner_text(".figure")

    write_modified_report(explained_run, tmp_path, root=replace(root, probability=0.95), **changes)
    page.reload()
    page.wait_until_rendered()
    assert re.match("Supported .* a probability of 95%", page.inner_text("#support"))

    # The root that the user has set is an assumption, which is neither weak nor supported.
    root = replace(root, outgroup=["C7"], rooting="outgroup")
    write_modified_report(explained_run, tmp_path, root=root, **changes)
    page.reload()
    page.wait_until_rendered()
    assert not page.get_path_data(WEAK_BRANCHES)
    assert re.match("No support value .* by an outgroup", page.inner_text("#support"))


def test_undecided_verdict_is_neutral(page):
    page.open_fragment("tree")
    page.select_clade(FAMILY_B)
    assert "claims no wider clade" in page.inner_text("#support")
    assert page.locator(".notice.neutral #verdict").count() == 1
    page.select_clade(FAMILY_B[:2])
    assert page.locator(".notice.neutral #verdict").count() == 0


def test_evidence_marks_doubtful_words(page):
    page.open_fragment("tree")
    page.select_clade(FAMILY_B[:2])
    examples = " ".join(page.get_texts(".examples"))
    marks = re.findall(r"Lect (\w+) [^\s,;]+?(doubtful)?(?=[\s,;]|$)", examples)
    assert {language for language, mark in marks if mark} == {"B0"}
    assert "B0" not in {language for language, mark in marks if not mark}
    assert any(not mark for _, mark in marks)


def test_dataset_cognates_are_not_called_automatic(open_report, explained_run, tmp_path):
    cognates = explained_run.cognates
    cognates = replace(cognates, origin=np.full_like(cognates.origin, Origin.DATASET))
    page = open_report(write_modified_report(explained_run, tmp_path, cognates=cognates), "#words")
    assert "are those of the dataset" in page.inner_text("aside")


def test_svg_export_row_count_and_caption(page):
    page.open_fragment("tree")
    page.select_clade(FAMILY_B)
    caption = page.get_texts("#supporting-evidence .pagination:not([hidden]) .muted")[0]
    assert caption.startswith("Showing 5 of")
    assert caption in page.export_svg().itertext()

    page.open_fragment("compare?language=B0&other=B7&cognate=yes")
    row_count = len(page.get_table_rows("#word-pairs"))
    assert f"Only the {row_count} concepts with" in "".join(page.export_svg().itertext())


@pytest.mark.parametrize(
    "fragment, description",
    [
        ("words?concept=dragon", "no concept “dragon”"),
        ("compare?language=B0&other=Klingon", "no language “Klingon”"),
        ("map?family=Altaic", "no family “Altaic”"),
        ("tree?branch=0&clade=9999", "no clade “9999” and no branch “0”"),
        ("trees", "no view “trees”"),
    ],
)
def test_unknown_reference_shows_notice(page, fragment, description):
    page.open_fragment(fragment)
    assert description in page.inner_text("#unknown-reference")
    assert page.locator("#view > *").count() == 1


def test_heatmap_cells_by_keyboard(page, explained_run):
    page.open_fragment("distances")
    labels = page.get_texts("#heatmap .hit-target text")
    page.get_by_role("button", name="Move down").focus()
    page.press_keys("Tab", "ArrowDown", "ArrowDown", "End", "ArrowLeft")
    first, second = (explained_run.language_ids.index(labels[row][-2:]) for row in (2, -2))
    pair = f"{labels[2]} and {labels[-2]}"
    status = f"{pair}: {explained_run.distances[first, second]:.2f}"
    assert page.inner_text("#heatmap-status") == status
    page.press_keys("Enter")
    assert page.inner_text("#word-pairs h2") == pair
    page.go_back()
    page.wait_until_rendered()
    assert page.get_focused_name() == "heatmap-cells"
    assert page.inner_text("#heatmap-status") == status


def test_correspondence_by_keyboard_links_to_pattern(page):
    page.open_fragment("compare?language=B0&other=B7")
    page.get_by_role("button", name="Swap").focus()
    page.press_keys("Tab", "ArrowRight")
    label = page.get_focused_text()
    assert label == page.get_texts("#correspondences a")[1]
    page.press_keys("Enter")
    assert page.get_focused_text() == label
    page.get_by_role("button", name="Show all words").press("Enter")
    page.wait_until_rendered()
    assert page.get_focused_text() == label

    page.press_keys("Enter")
    page.click_element(page.locator("#filter-caption a"))
    first_segment, _, second_segment, _ = label.split()
    languages_by_segment = dict(page.get_table_rows(".reflexes"))
    assert "Lect B0" in languages_by_segment[first_segment]
    assert "Lect B7" in languages_by_segment[second_segment]


def test_closing_panel_returns_focus_to_node(page):
    page.open_fragment("tree")
    page.select_clade(FAMILY_B[:2])
    node_label = page.get_focused_name()
    page.get_by_role("button", name="Close").press("Enter")
    page.wait_until_rendered()
    assert page.get_focused_name() == node_label
    page.press_keys("Enter")
    page.locator("#members a").first.press("Enter")
    page.wait_until_rendered()
    language_name = page.get_focused_name()
    assert language_name == page.inner_text(".panel h2")
    page.press_keys("Escape")
    assert not page.locator(".panel").count()
    assert page.get_focused_name() == f"{language_name}, B"


def test_focused_node_stays_above_mobile_panel(open_report, explained_run):
    page = open_report(explained_run, **MOBILE)
    page.locator(".hit-target").first.press("Enter")
    page.wait_until_rendered()
    for key in ["PageDown", *["ArrowDown"] * 3, "End"]:
        page.keyboard.press(key)
        assert page.is_in_viewport(":focus"), key


def test_second_search_by_mouse_replaces_text(page):
    page.open_fragment("stability")
    for number in (110, 117):
        page.click("#concept", position={"x": 20, "y": 15})
        page.keyboard.type(f"gloss {number}")
        assert page.input_value("#concept") == f"gloss {number}"
        page.click_element(page.get_by_role("option"))
        assert f"gloss {number}" in page.inner_text("#ranking tr.selected")
        assert page.is_in_viewport("#ranking tr.selected")


def test_back_restores_position_in_panel(page):
    page.open_fragment("tree")
    page.select_clade(FAMILY_B[:4])
    page.expand_all("#supporting-evidence")
    link = page.locator("#supporting-evidence strong a").last
    link.scroll_into_view_if_needed()
    expected_box = link.bounding_box()
    concept_name = link.text_content()
    assert page.eval_on_selector("aside", "aside => aside.scrollTop") > 0
    page.click_element(link)
    page.go_back()
    page.wait_until_rendered()
    assert link.bounding_box() == pytest.approx(expected_box, abs=1)
    assert page.get_focused_text() == concept_name


def test_evidence_filter_by_kind(page, explained_run):
    evidence = explained_run.branch_evidence
    page.open_fragment(f"tree?branch={evidence.nodes[evidence.labels == 0].max()}")
    for kind, is_sound_change in [("Sound changes", True), ("Cognate sets", False)]:
        page.select_option("[data-focus-key=evidence]", kind)
        page.wait_until_rendered()
        titles = page.get_texts(".evidence-item strong")
        assert {"gloss" not in title for title in titles} == {is_sound_change}


def test_loan_clusters_are_listed_and_mapped(page, explained_run):
    concepts = explained_run.wordlist.concepts
    page.open_fragment(f"words?concept={concepts[0].id}")
    for index, language_ids in enumerate(LOAN_CLUSTERS.values(), 1):
        rows = page.get_table_rows(f".loan-cluster:nth-child({index})")
        assert sorted(name[-2:] for name, _ in rows) == language_ids
    assert "loan cluster with Lect C1" in dict(rows)["Lect A1"]
    assert page.locator("#loan-map .foreground-markers").count() == 2
    assert page.get_path_data("#loan-map .link-lines").count("L") == 3
    page.click_element(page.locator("[data-focus-key='loan 2']"))
    assert page.get_path_data("#loan-map .foreground-markers").count("M") == 2
    assert 0 < page.get_boxes(".loan-cluster.selected")[0, TOP] < 900
    page.click_control("Next concept")
    assert not page.locator("#loans, #loan-map, #concept-words .notice").count()
