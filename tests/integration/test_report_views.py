"""The views of report.html in Chromium, for a small run with cognates, evidence and scores."""

import csv
import re
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from simulation import write_cldf
from support.files import read_rows
from support.report_page import (
    BOTTOM,
    LEFT,
    MOBILE,
    RIGHT,
    TOP,
    manage_report_pages,
    write_modified_report,
)

from cldfbench_dualcwe import (
    correspondences,
    evaluate,
    explain,
    load_run,
    reconstruct,
    report,
    train,
)
from cldfbench_dualcwe.contact.loans import Loans
from cldfbench_dualcwe.evaluation.scores import Scores
from cldfbench_dualcwe.export.score_descriptions import SCORE_DESCRIPTIONS
from cldfbench_dualcwe.html_report import tree_sections, word_sections

SPECIAL_NAMES = {
    "A0": "<script>",
    "A1": "</script><img src=x onerror=alert()>",
    "A2": '<a href="x">$x^$</a> &amp; <b>b',
    "A3": "Ñandéva 中",
}
VIEW_TITLES = [
    *("Tree", "Words", "Compare", "Sounds", "Sound laws", "Distances", "Map", "Stability"),
    *("Scores", "The run", "How to cite"),
]


def vary_segments(row):
    """Drop the first syllable of some words, and write the segment a as `á/a`."""
    lacks_prefix = (row.concept + int(row.language[1])) % 9 == 0
    segments = row.segments[4:] if lacks_prefix else row.segments
    return row._replace(segments=segments.replace(" a", " á/a"))


def add_markup(cldf_directory):
    """Insert HTML tags into the concept names and the written forms."""
    concepts_path = cldf_directory / "parameters.csv"
    concepts_path.write_text(concepts_path.read_text().replace("gloss ", "<u>gloss</u> "))
    forms_path = cldf_directory / "forms.csv"
    forms = read_rows(forms_path)
    with forms_path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, forms[0])
        writer.writeheader()
        writer.writerows(row | {"Form": f"<s>{row['Form'].replace('/a', '')}"} for row in forms)


@pytest.fixture(scope="module")
def full_run(simulation, tmp_path_factory):
    """A run with every artifact, and with markup in its names, concepts and words."""
    directory = tmp_path_factory.mktemp("report")
    metadata = {
        language: {
            "Name": name,
            "Family": "<i>A</i>",
            "Latitude": index,
            "Longitude": 179 * (-1) ** index,
        }
        for index, (language, name) in enumerate(SPECIAL_NAMES.items())
    }
    dataset = write_cldf(list(map(vary_segments, simulation.rows)), directory / "toy", metadata)
    add_markup(dataset / "cldf")
    run = train(dataset, directory / "run")
    (directory / "truth.nwk").write_text(simulation.newick)
    explain(run)
    reconstruct(run.path)
    evaluate(run.path, directory / "truth.nwk")
    return load_run(run.path)


@pytest.fixture
def open_report(browser):
    with manage_report_pages(browser) as open_page:
        yield open_page


@pytest.mark.parametrize("view, container", [("words", "#concept-words"), ("stability", "aside")])
def test_concept_combobox(open_report, full_run, view, container):
    page = open_report(full_run, f"#{view}")
    page.enter_text("#concept", "</u> 117", "Enter")
    assert page.inner_text(f"{container} h2") == "<u>gloss</u> 117"
    assert page.get_focused_name() == "concept"
    page.enter_text("#concept", "dragon", "Enter")
    assert page.inner_text("main [role=status]") == "No concept matches “dragon”."


def test_report_layout_at_mobile_width(open_report, full_run):
    page = open_report(full_run, **MOBILE)
    page.get_by_role("button", name="Lect C5, C").tap()
    page.wait_until_rendered()
    assert 0 < page.get_boxes(".panel h2")[0, TOP] < 800
    assert page.get_boxes(".hit-target.selected")[0, BOTTOM] < page.get_boxes(".panel")[0, TOP]
    page.get_by_role("button", name="Close").tap()
    page.wait_until_rendered()
    for title in VIEW_TITLES:
        page.get_by_role("link", name=title, exact=True).tap()
        page.wait_until_rendered()
        assert page.evaluate("document.documentElement.scrollWidth") == 400, title
        if title == "Stability":
            bars = page.get_boxes(".bar .value")
            assert bars[:, RIGHT].max() <= 384
            assert bars[0, RIGHT] - bars[0, LEFT] > 50


def test_weak_branch_style_and_collapse(open_report, full_run, tmp_path):
    def count_branches(dash_array):
        return page.get_path_data(f".branches[stroke-dasharray='{dash_array}']").count("M")

    tree = full_run.tree
    tip_counts = tree.count_clade_tips()
    support = np.where(tree.support > 0, 1.0, tree.support)
    support[np.flatnonzero(tip_counts == 4)[:3]] = 0.4, 0.6, 0.7
    support[tip_counts == 8] = 1
    record = replace(full_run.trees["tree"], tree=replace(tree, support=support))
    trees = {**full_run.trees, "tree": record}
    page = open_report(write_modified_report(full_run, tmp_path, trees=trees))
    assert count_branches("5 3") == 2
    # Two no-claim nodes, and the vertical lines that lead to the three families.
    assert count_branches("1 3") == 5
    assert page.get_path_data(".branches[stroke-dasharray='1 3']").count("H") == 2
    page.click_element(page.get_by_role("button", name="no claim"))
    assert "only joins groups" in page.inner_text(".panel")
    assert not page.get_texts(".evidence-item")

    page.get_by_label("Collapse").focus()
    page.press_keys("ArrowDown")
    assert set(page.get_texts(".support-label")) == {"60", "70", "100"}
    page.press_keys("ArrowDown")
    assert set(page.get_texts(".support-label")) == {"70", "100"}
    assert len(page.get_tip_labels()) == 24
    page.select_option("[data-focus-key=lengths]", "Ultrametric")
    page.wait_until_rendered()
    assert "penalised likelihood" in page.inner_text(".figure")


def is_counted(item):
    return item.status.startswith("innovation") and item.strength >= 0.1


def test_branch_evidence_matches_explain(open_report, full_run):
    page = open_report(full_run)
    explanation = explain(full_run, "B0,B1,B2,B3")
    supporting = explanation.for_
    page.select_clade(explanation.names)
    assert page.inner_text("#verdict") == explanation.summary
    assert len(supporting) > 5
    counts = Counter(item.status for item in supporting if is_counted(item))
    assert re.findall(r"\d+", page.inner_text("#supporting-evidence h3")) == [
        str(counts["innovation"]),
        str(counts["innovation or retention"]),
    ]
    page.expand_all("#supporting-evidence")
    items = sorted(supporting, key=lambda item: not is_counted(item))
    assert page.get_texts("#supporting-evidence strong") == [item.name for item in items]
    statuses = page.get_texts("#supporting-evidence .evidence-header .badge")
    assert statuses == [item.status for item in items]
    examples = page.get_texts("#supporting-evidence .examples")
    assert [text.replace("doubtful", "") for text in examples] == [item.examples for item in items]
    page.expand_all("#contradicting-evidence")
    contradicting_names = page.get_texts("#contradicting-evidence strong")
    assert sorted(contradicting_names) == sorted(item.name for item in explanation.against)
    assert "The cognate sets are automatic" in page.inner_text(".panel")
    page.get_by_text("Key to the terms").click()
    assert set(statuses) <= set(page.get_texts(".glossary dt"))

    lexical_item = next(item for item in items if item.cognate_set)
    page.click_control(lexical_item.name, "link")
    displayed_words = page.get_texts(".cognate-set.selected td .word")
    assert sorted(displayed_words) == sorted(word.word for word in lexical_item.words)


def test_alternative_clade_matches_explain(open_report, full_run):
    tip_ranges = full_run.tree.compute_tip_ranges()
    cherries = np.flatnonzero(full_run.tree.count_clade_tips() == 2)
    explanations = (
        explain(full_run, [full_run.language_ids[tip] for tip in tip_ranges.get_tips(node)])
        for node in cherries
    )
    explanation = next(candidate for candidate in explanations if candidate.rival)
    alternative = explanation.rival
    page = open_report(full_run)
    page.select_clade(explanation.names)
    linked_names = page.get_texts("#alternative-clade a")
    assert sorted(linked_names) == sorted(alternative.members + alternative.outsiders)
    first_title = (alternative.concepts + alternative.sound_changes)[0]
    assert first_title in page.inner_text(".panel .notice")


def test_words_view_spellings_alignments_and_badges(open_report, full_run, tmp_path):
    forms = full_run.wordlist.forms
    cognates = full_run.cognates
    patterns = cognates.patterns
    exception_form = patterns.exception_forms[0]
    concept_index = forms.concept[exception_form]
    concept_forms = np.flatnonzero(forms.concept == concept_index)
    loan, source, uncertain_form = concept_forms[concept_forms != exception_form][[0, -1, 5]]
    form_indices = np.arange(len(forms))
    is_loan = form_indices == loan
    loans = Loans(
        score=1.0 * is_loan,
        is_loan=is_loan,
        cluster=1 * is_loan,
        source=np.where(is_loan, source, -1),
    )
    confidence = np.where(form_indices == uncertain_form, 0.55, 0.65)
    run = write_modified_report(
        full_run, tmp_path, loans=loans, cognates=replace(cognates, confidence=confidence)
    )
    page = open_report(run, f"#words?concept={run.wordlist.concepts[concept_index].id}")
    rows = page.get_table_rows(":is(.cognate-set, .singletons)")
    cells_by_language = {name: cells for name, *cells in rows if name}
    assert len(cells_by_language) == len(concept_forms)

    def get_language_name(form_index):
        return run.wordlist.languages[forms.language[form_index]].name

    segment = patterns.segment_names[patterns.exception_segments[0]]
    expected_segment = patterns.segment_names[patterns.exception_expected_segments[0]]
    badges = {
        loan: f"loan from {get_language_name(source)}",
        uncertain_form: "doubtful",
        exception_form: f"{segment} for {expected_segment}",
    }
    law_badges = {
        word.form_index: f"expected {word.expected.replace(' ', '')}"
        for family in run.reconstruction.families
        for word in family.irregular_words
    }
    for form_index in concept_forms:
        word_cell, *alignment_cells = cells_by_language[get_language_name(form_index)]
        if form_index in badges:
            assert word_cell.startswith(f"{forms.form[form_index]} {badges[form_index]}")
        elif form_index not in patterns.exception_forms:
            assert word_cell == f"{forms.form[form_index]} {law_badges.get(form_index, '')}"
        alignment = cognates.alignment[form_index]
        expected_text = alignment.replace("á/", "").replace(" ", "").replace("-", "–")
        is_singleton = (cognates.label == cognates.label[form_index]).sum() == 1
        assert alignment_cells == ([] if is_singleton else [expected_text])
    assert segment in page.get_texts("#concept-words .exception")

    set_sizes = [size for size in Counter(cognates.label[concept_forms]).values() if size > 1]
    displayed_sizes = [int(heading.split()[-2]) for heading in page.get_texts(".cognate-set h3")]
    assert displayed_sizes == sorted(set_sizes, reverse=True)


def test_exception_marks_only_deviating_segment(open_report, full_run, tmp_path):
    cognates = full_run.cognates
    patterns = cognates.patterns
    form_index = patterns.exception_forms[0]
    # All sites of the word's cognate set get the pattern that the word breaks at one site.
    is_in_set = patterns.site_labels == cognates.label[form_index]
    assert is_in_set.sum() > 1
    site_patterns = np.where(is_in_set, patterns.exception_patterns[0], patterns.site_patterns)
    run = write_modified_report(
        full_run,
        tmp_path,
        cognates=replace(cognates, patterns=replace(patterns, site_patterns=site_patterns)),
    )
    forms = run.wordlist.forms
    page = open_report(run, f"#words?concept={run.wordlist.concepts[forms.concept[form_index]].id}")
    language_name = run.wordlist.languages[forms.language[form_index]].name
    cells = page.locator(".cognate-set tr", has_text=language_name).locator(".exception")
    assert set(cells.all_text_contents()) == {
        patterns.segment_names[patterns.exception_segments[0]]
    }


def test_comparison_matches_correspondences_api(open_report, full_run):
    page = open_report(full_run, "#compare")
    page.enter_text("#first-language", "lect b0", "Enter")
    page.enter_text("#second-language", "bbbb1007", "Enter")
    expected = {
        f"{item.first} : {item.second} ×{item.count}".replace("-", "–"): item
        for item in correspondences(full_run, "B0", "B7")
    }
    assert sorted(page.get_texts("#correspondences a")) == sorted(expected)
    assert len(expected) > 15
    assert len(page.get_table_rows("#word-pairs")) == 120

    label = next(label for label, item in expected.items() if item.first != item.second)
    page.click_control(label, "link")
    displayed_concepts = {concept for concept, *_ in page.get_table_rows("#word-pairs")}
    assert displayed_concepts == {example.concept for example in expected[label].examples}

    page.enter_text("#second-language", "lect c1", "Enter")
    assert "not shown to be related" in page.inner_text("#word-pairs")
    assert not page.get_texts("#correspondences a")
    assert not page.get_texts(".pair-alignment")


def test_pattern_matches_correspondences_csv(open_report, full_run):
    page = open_report(full_run, "#words?family=B")
    page.click_element(page.locator(".segments a"))
    pattern_id = int(re.search(r"pattern (\d+)", page.inner_text("#pattern h2"))[1])
    row = read_rows(full_run.path / "cldf" / "correspondences.csv")[pattern_id - 1]
    reflexes = []
    for segment, entries in page.get_table_rows(".reflexes"):
        for entry in entries.split(", "):
            language, fraction = entry.removeprefix("Lect ").split()
            reflexes.append(f"{language} {segment} {fraction}")
    assert sorted(reflexes) == sorted(row["Reflexes"].replace(" - ", " none ").split("; "))
    assert f"at {row['Count']} alignment sites" in page.inner_text("#pattern")
    assert page.get_texts("#pattern .segments .highlighted")

    page.enter_text("#segment-filter", "m", "Enter")
    labels = [label for label, *_ in page.get_table_rows("aside #pattern-list")]
    assert labels
    assert all("m" in label for label in labels)


def test_language_panel_lists_relatives(open_report, full_run):
    page = open_report(full_run)
    page.enter_text("#search", "<script>", "Enter")
    assert page.inner_text(".panel h2") == "<script>"
    nearest_id, distance = full_run.nearest_languages("A0")[0]
    assert nearest_id == "A1"
    assert f"{distance:.3f}" in page.inner_text(".relative")

    concept_name, *spellings, _ = page.get_table_rows(".relative")[0]
    forms = full_run.wordlist.forms
    concept_names = [concept.name for concept in full_run.wordlist.concepts]
    has_concept = forms.concept == concept_names.index(concept_name)
    assert spellings == [forms.form[has_concept & (forms.language == index)][0] for index in (0, 1)]

    page.click_element(page.locator(".relative h3 a"))
    assert page.inner_text(".panel h2") == SPECIAL_NAMES["A1"]
    page.enter_text("#search", "nandeva", "Enter")
    assert page.inner_text(".panel h2") == SPECIAL_NAMES["A3"]


def assert_rendered_as_text(page, *expected_texts):
    """Assert that markup creates no element in the page or in its SVG export."""
    assert not page.locator("main, #navbar").locator("script, img, u, b, i, s, svg a").count()
    assert not page.locator("main a:not([href^='#'])").count()
    svg = page.export_svg()
    tags = {element.tag.removeprefix("{http://www.w3.org/2000/svg}") for element in svg.iter()}
    assert tags <= {"svg", "g", "rect", "path", "circle", "text", "title", "image"}
    svg_text = "".join(element.text or "" for element in svg.findall(".//{*}text"))
    for text in expected_texts:
        assert text in page.text_content("main")
        assert text in svg_text


def test_markup_escaped_in_page_and_svg_export(open_report, full_run):
    page = open_report(full_run, "#tree?language=A0&other=A2")
    expected_texts = {
        "Tree": [*SPECIAL_NAMES.values(), "<i>A</i>"],
        "Words": ["<script>", "<u>gloss</u>", "<s>"],
        "Compare": ["<script>", SPECIAL_NAMES["A2"], "<u>gloss</u>", "<s>"],
        "Distances": ["<script>"],
        "Map": ["<script>", "<i>A</i>"],
        "Stability": ["<u>gloss</u>"],
        "Scores": ["<i>A</i>", "Quartet distance (GQD)"],
        "How to cite": ["DualCWE", "@"],
    }
    for title in VIEW_TITLES:
        page.click_control(title, "link")
        assert_rendered_as_text(page, *expected_texts.get(title, []))
    page.click_control("Sounds", "link")
    page.enter_text("#search", "<i>A", "Enter")
    assert_rendered_as_text(page, "<script>", "<s>")
    page.click_control("Sound laws", "link")
    page.click_element(page.locator(".branch-laws td a"))
    page.click_element(page.locator(".law-sets td:last-child a"))
    assert_rendered_as_text(page, "<s>", "<u>gloss</u>", "attested as")
    page.click_control("Tree", "link")
    branch_label = re.compile("The branch of.*<script>.*support")
    page.click_element(page.get_by_role("button", name=branch_label))
    assert "<s>" in page.inner_text("#supporting-evidence")
    assert "<script>" in page.inner_text("#members")
    assert_rendered_as_text(page, "For this branch", "<s>")


def test_invalid_fragment_parameters(open_report, full_run):
    page = open_report(full_run)
    parameters = "family clade branch language other concept set pattern sound box rows"
    query = "".join(f"{name}=<img src=x>&" for name in parameters.split()) + "collapse=1e99"
    for view in ("tree", "words", "compare", "sounds", "distances", "map", "constructor"):
        page.open_fragment(f"{view}?{query}")
        assert "no concept “<img src=x>”" in page.inner_text("#unknown-reference")
        page.click_element(page.locator("#unknown-reference a"))
        assert page.locator("#view .toolbar").count()
        assert not page.locator("img").count()


def test_content_security_policy_blocks_other_inline_scripts(browser, full_run):
    with browser.new_page() as page:
        page.goto((full_run.path / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        has_run = page.evaluate("""() => {
          const script = document.createElement("script");
          script.textContent = "window.hasRun = true";
          document.body.append(script);
          return Boolean(window.hasRun);
        }""")
    assert not has_run


def test_fragment_restores_view_on_reload_and_back(open_report, full_run):
    page = open_report(full_run)
    page.enter_text("#search", "lect c5", "Enter")
    tree_text = page.inner_text("main")
    page.click_control("Words", "link")
    page.click_control("Next concept")
    words_text = page.inner_text("main")
    assert words_text != tree_text
    page.reload()
    page.wait_until_rendered()
    assert page.inner_text("main") == words_text
    page.go_back()
    page.go_back()
    page.wait_until_rendered()
    assert page.inner_text("main") == tree_text


def test_section_fragment_scrolls_to_heading(open_report, full_run):
    page = open_report(full_run, "#run?section=training", viewport={"width": 900, "height": 400})
    assert page.evaluate("scrollY") > 0
    assert 0 < page.get_boxes("section.selected h2")[0, TOP] < 200


def test_tab_order_covers_every_control(open_report, full_run, tmp_path, monkeypatch):
    track_tab_stops = """() => {
      window.tabStops = [
        ...document.querySelectorAll("a, button, input, select, summary, [tabindex]"),
      ].filter(element => element.tabIndex >= 0 && element.checkVisibility());
      window.visited = new Set([document.getElementById("skip-button")]);
      document.onkeyup = () => visited.add(document.activeElement);
      return tabStops.length;
    }"""
    list_unvisited = "tabStops.filter(stop => !visited.has(stop)).map(stop => stop.outerHTML)"
    count_unlabeled = (
        "tabStops.filter(stop => !(stop.ariaLabel || stop.textContent || stop.labels.length))"
        ".length"
    )
    # Truncate the long lists of equivalent links, which are slow to traverse.
    monkeypatch.setattr(word_sections, "MAX_WORDS", 100)
    monkeypatch.setattr(word_sections, "MAX_REFLEXES", 100)
    stability = full_run.stability
    stability = replace(stability, rank=np.where(stability.rank < 5, stability.rank, np.nan))
    result = replace(full_run.distance_result, stability=stability)
    run = write_modified_report(full_run, tmp_path, distance_result=result)
    page = open_report(run, "#tree?family=B&language=B1")
    for title in VIEW_TITLES:
        page.get_by_role("link", name=title, exact=True).focus()
        page.press_keys("Enter")
        assert page.evaluate("document.activeElement.textContent") == title
        page.click("h1")
        for _ in range(page.evaluate(track_tab_stops) + 3):
            page.keyboard.press("Tab")
        assert page.evaluate(list_unvisited) == [], title
        assert page.evaluate(count_unlabeled) == 0, title


def test_tree_keyboard_navigation(open_report, full_run):
    page = open_report(full_run, "#tree?family=B")
    page.press_keys("Tab", "Enter")
    while not (page.get_focused_name() or "").startswith("Lect B"):
        page.press_keys("Tab")
    page.press_keys("ArrowDown", "Enter")
    assert page.inner_text(".panel h2") == "A branch of 2 languages"
    assert page.get_focused_name().startswith("The branch of")
    page.press_keys("End", " ")
    assert page.inner_text(".panel h2") == page.get_tip_labels()[-1]


def test_score_descriptions_cover_scalar_metrics():
    fields = Scores.__annotations__
    scalar_names = {name for name, annotation in fields.items() if "[" not in str(annotation)}
    assert set(SCORE_DESCRIPTIONS) == scalar_names | {"unscored"}


def test_scores_view_matches_scores_csv(open_report, full_run):
    displayed_rows = open_report(full_run, "#scores").get_table_rows(".scores")
    csv_rows = read_rows(full_run.path / "cldf" / "scores.csv")
    assert len(displayed_rows) == len(csv_rows)
    assert len(csv_rows) > 10
    for row in csv_rows:
        heading = f"{row['Name']} {row['Score']}"
        text, value = next(cells for cells in displayed_rows if heading in cells[0])
        assert text.endswith(row["What_Is_Good"])
        assert float(value.replace(",", "")) == pytest.approx(float(row["Value"]), abs=6e-4)


def test_size_limit_notices(open_report, full_run, tmp_path, monkeypatch):
    monkeypatch.setattr(word_sections, "MAX_WORDS", 250)
    monkeypatch.setattr(word_sections, "MAX_REFLEXES", 50)
    monkeypatch.setattr(tree_sections, "MAX_EVIDENCE_ITEMS", 60)
    page = open_report(write_modified_report(full_run, tmp_path), "#words")
    concepts = full_run.wordlist.concepts
    ranked_names = [concepts[index].name for index in full_run.stability.sort_ranked_concepts()]
    assert "10 of the 120 concepts, the most stable first: 240 of 2,880" in page.inner_text("main")
    assert page.inner_text("#concept-words h2") == ranked_names[0]
    page.enter_text("#concept", ranked_names[-1], "Enter")
    assert "Its words were left out" in page.inner_text("main")

    page.click_control("Sounds", "link")
    assert len(page.get_table_rows("#pattern-list")) == 6
    assert "has 6 of the" in page.inner_text("main")

    page.click_control("Tree", "link")
    explanation = explain(full_run, "B0,B1,B2,B3")
    page.select_clade(explanation.names)
    titles = page.get_texts("#supporting-evidence strong")
    assert 0 < len(titles) < 5
    assert sorted(titles) == sorted(item.name for item in explanation.for_[: len(titles)])
    assert f"the strongest {len(titles)} of" in page.inner_text("#supporting-evidence")
    assert page.inner_text("#verdict") == explanation.summary


def test_empty_states_for_two_unrelated_languages(open_report, simulation, tmp_path):
    rows = [row for row in simulation.rows if row.language in ("A0", "B0")]
    page = open_report(train(write_cldf(rows, tmp_path / "two"), tmp_path / "run", recipe="ldn"))
    assert "makes no claim" in page.inner_text("#findings")
    assert "Map" not in page.get_texts("nav a")
    page.enter_text("#search", "a0", "Enter")
    assert "No demonstrated relative" in page.inner_text(".panel")
    assert not page.get_texts(".relative")
    expected_texts = {
        "Stability": "no ranking",
        "Scores": "Not evaluated",
        "The run": "no encoder",
        "Words": "dualcwe.explain RUN",
        "Compare": "dualcwe.explain RUN",
        "Sounds": "dualcwe.explain RUN",
        "Sound laws": "dualcwe.reconstruct RUN",
        "Distances": "2 languages",
    }
    expected_word_counts = {"Words": 2, "Compare": 240}
    for title, text in expected_texts.items():
        page.click_control(title, "link")
        assert text in page.inner_text("main")
        assert len(page.get_texts("main .word")) == expected_word_counts.get(title, 0)


def test_report_determinism(full_run, tmp_path):
    directory = shutil.copytree(full_run.path, tmp_path / "run")
    report(directory, ())
    assert (directory / "report.html").read_bytes() == (full_run.path / "report.html").read_bytes()
