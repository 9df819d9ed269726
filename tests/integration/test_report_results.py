"""Sound laws, derivations, dates and links in report.html, compared with the API's results."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.dates import write_ages
from support.report_page import LEFT, MOBILE, RIGHT, manage_report_pages, write_modified_report

from cldfbench_dualcwe import date, explain, load_run, reconstruct
from cldfbench_dualcwe.export.ages import list_dated_nodes
from cldfbench_dualcwe.export.reconstruction_records import list_protoforms, list_sound_changes
from cldfbench_dualcwe.html_report import word_sections
from cldfbench_dualcwe.pipeline.derivation import derive_forms
from cldfbench_dualcwe.relatedness.links import ClusterLinks


@pytest.fixture(scope="module")
def result_run(run, tmp_path_factory):
    """A run with a reconstruction, evidence, dates for family A, and a link between A and B."""
    directory = tmp_path_factory.mktemp("results")
    path = shutil.copytree(run.path, directory / "run")
    reconstruct(path)
    explain(path)
    date(path, write_ages(directory, [["A", 3900, 4100], ["A0,A1", 1000, 1600]]))
    run = load_run(path)
    labels = run.distance_result.cluster_labels
    cluster_pair = [labels[run.language_ids.index(language)] for language in ("A0", "B0")]
    links = ClusterLinks(np.array([cluster_pair]), *np.array([[0.061], [0.0004], [0.2]]))
    distance_result = replace(run.distance_result, links=links)
    return write_modified_report(run, path, distance_result=distance_result)


@pytest.fixture(scope="module")
def open_report(browser):
    with manage_report_pages(browser) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def page(open_report, result_run):
    return open_report(result_run)


def get_names(language_ids):
    return [f"Lect {language_id}" for language_id in language_ids]


def test_branch_leads_to_law_and_its_words(page, result_run):
    changes = list_sound_changes(result_run)
    change = max(
        (item for item in changes if 1 < len(item.languages) < 8),
        key=lambda item: len(item.exceptions),
    )
    page.open_fragment("tree")
    page.select_clade(get_names(change.languages))
    branch_rules = [item.rule for item in changes if item.languages == change.languages]
    assert sorted(page.get_texts("#node-laws td a")) == sorted(branch_rules)

    page.locator("#node-laws").get_by_role("link", name=change.rule, exact=True).press("Enter")
    page.wait_until_rendered()
    assert page.inner_text("#law h2") == change.rule
    page.expand_all("#law")
    protoforms = {item.cognate_set: item for item in list_protoforms(result_run)}
    sets_by_section = {"#law-examples": change.cognate_sets, "#law-exceptions": change.exceptions}
    for section, set_ids in sets_by_section.items():
        rows = page.get_table_rows(section)
        expected = [[protoforms[set_id].concept, protoforms[set_id].notation] for set_id in set_ids]
        assert sorted(row[:2] for row in rows) == sorted(expected)
        languages = set(re.findall(r"Lect (\w+)", " ".join(row[2] for row in rows)))
        assert languages <= set(change.languages)

    page.click_element(page.locator("#law-examples td:last-child a"))
    assert change.rule in page.get_texts(".derivation td a")
    word = page.get_focused_text()
    page.press_keys("Escape")
    assert not page.locator(".panel").count()
    assert page.get_focused_text() == word


def test_word_leads_to_protoform_and_derivation(page, result_run):
    wordlist = result_run.wordlist
    form_indices = {form_id: index for index, form_id in enumerate(wordlist.forms.id)}
    derivations = derive_forms(result_run, set(form_indices.values()))
    protoforms = {item.cognate_set: item for item in list_protoforms(result_run)}
    longest = max(derivations, key=lambda item: (item.is_regular, len(item.steps)))
    irregular = next(item for item in derivations if not item.is_regular)
    assert len(longest.steps) > 1
    for derivation in (longest, irregular):
        concept = wordlist.concepts[wordlist.forms.concept[form_indices[derivation.form_id]]]
        page.open_fragment(f"words?concept={concept.id}")
        notation = protoforms[derivation.cognate_set].notation
        assert notation in page.get_texts(".cognate-set .protoform .word")
        page.click_element(page.locator(f".cognate-set tr:has-text('{derivation.language}') a"))
        assert page.inner_text(".panel .protoform .word") == notation
        assert [row[1:] for row in page.get_table_rows(".derivation")] == [
            ["".join(step.rules), step.segments] for step in derivation.steps
        ]
        is_called_regular = page.get_texts(".derivation p .badge") == ["regular"]
        assert is_called_regular == derivation.is_regular
    assert f"The laws predict {irregular.expected}." in page.inner_text(".derivation")


def test_law_overview_filters(page, result_run):
    def get_rules():
        return sorted(page.get_texts(".branch-laws td a"))

    changes = list_sound_changes(result_run)
    page.open_fragment("laws")
    assert get_rules() == sorted(item.rule for item in changes)
    assert sorted(page.get_texts(".proto-language h3")) == ["Proto-A", "Proto-B", "Proto-C"]
    page.enter_text("#search", "lect b5", "Enter")
    own_changes = [item for item in changes if "B5" in item.languages]
    assert get_rules() == sorted(item.rule for item in own_changes)
    segment = own_changes[0].source
    page.enter_text("#segment-filter", segment, "Enter")
    matches = [item.rule for item in own_changes if segment in (item.source, item.target)]
    assert get_rules() == sorted(matches)
    page.open_fragment("laws?law=99999")
    assert "no sound law “99999”" in page.inner_text("#view")


def test_proto_language_name_tolerates_outlier(open_report, result_run, tmp_path):
    languages = tuple(
        replace(language, family="Other") if language.id == "A0" else language
        for language in result_run.wordlist.languages
    )
    wordlist = replace(result_run.wordlist, languages=languages)
    page = open_report(write_modified_report(result_run, tmp_path, wordlist=wordlist), "#laws")
    assert "Proto-A" in page.get_texts(".proto-language h3")


def test_reconstruction_size_limit(open_report, result_run, tmp_path, monkeypatch):
    monkeypatch.setattr(word_sections, "MAX_WORDS", 30)
    page = open_report(write_modified_report(result_run, tmp_path), "#words")
    assert page.get_texts(".protoform")
    assert "has the words for 1 of the 120 concepts" in page.inner_text("#view")
    page.click_control("Sound laws", "link")
    page.click_element(page.locator(".branch-laws td a"))
    assert "has no proto-form for" in page.inner_text("#law-examples")


def test_dated_tree_matches_api(page, result_run):
    nodes = list_dated_nodes(result_run)
    page.open_fragment("dates")
    assert sorted(page.get_texts(".tip-label")) == get_names(sorted(nodes[0].languages))
    assert sorted(page.get_texts(".age-label")) == sorted(f"{node.age:,}" for node in nodes)
    assert page.locator(".calibration").count() == 2

    # Read the ends of the interval bars off the time axis.
    ticks = page.locator(".tick-label").evaluate_all(
        "ticks => ticks.map(tick => [tick.getAttribute('x'), tick.textContent.replace(',', '')])"
    )
    get_age = np.polynomial.Polynomial.fit(*np.array(ticks, float).T, 1)
    bars = re.findall(r"M([\d.]+) [\d.]+H([\d.]+)", page.get_path_data(".intervals"))
    expected_bounds = np.array([(node.max_age, node.min_age) for node in nodes])
    bounds = get_age(np.array(bars, float))
    assert np.sort(bounds, axis=0) == pytest.approx(np.sort(expected_bounds, axis=0), abs=5)

    page.locator(".hit-target").first.press("ArrowDown")
    page.press_keys("Enter")
    members = sorted(name.removeprefix("Lect ") for name in page.get_texts("#members a"))
    node = next(node for node in nodes if sorted(node.languages) == members)
    interval = f"(95% interval {node.min_age:,} to {node.max_age:,})"
    assert f"{node.age:,} years before 2000 {interval}" in page.inner_text("#age")


def test_undated_family_has_no_age(page):
    page.open_fragment("dates?family=B")
    assert "No clade in view is dated" in page.inner_text("#view")
    page.click_control("Tree", "link")
    page.select_clade(get_names(["B0", "B1"]))
    assert page.locator(".panel").count()
    assert not page.locator("#age").count()


def test_link_is_shown_only_for_its_families(page):
    page.open_fragment("tree")
    [(groups, *numbers, _)] = page.get_table_rows("#cluster-links")
    assert re.fullmatch(r"Lect A\d and 7 relatives ALect B\d and 7 relatives B", groups)
    assert numbers == ["0.061", "0.0004"]
    page.click_element(page.locator("#cluster-links").get_by_role("link", name="Compare"))
    assert "by descent or by contact" in page.inner_text("#word-pairs .notice")
    page.enter_text("#second-language", "lect c0", "Enter")
    assert "chance resemblances" in page.inner_text("#word-pairs .notice")
    for language_id, link_count in [("B3", 1), ("C3", 0)]:
        page.open_fragment(f"tree?language={language_id}")
        assert page.locator(".panel #cluster-links").count() == link_count


def test_new_results_fit_mobile_width(open_report, result_run):
    def assert_no_overflow():
        page.wait_until_rendered()
        boxes = page.get_boxes("#view :is(table, svg)")
        assert boxes[:, LEFT].min() >= 0
        assert boxes[:, RIGHT].max() <= 400

    page = open_report(result_run, "#dates", **MOBILE)
    assert_no_overflow()
    page.get_by_role("link", name="Sound laws").tap()
    assert_no_overflow()
    page.locator(".branch-laws td a").first.tap()
    assert_no_overflow()
    page.locator("#law-examples td:last-child a").nth(8).tap()
    assert_no_overflow()
    assert page.is_in_viewport("#law a[aria-current]")
