"""A page object for report.html, which tests drive with real keys, clicks and touches."""

from contextlib import contextmanager
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from cldfbench_dualcwe.html_report.page import write_report

DESKTOP = {"viewport": {"width": 1300, "height": 900}}
MOBILE = {"viewport": {"width": 400, "height": 800}, "has_touch": True, "is_mobile": True}
# The columns of `ReportPage.get_boxes`.
LEFT, TOP, RIGHT, BOTTOM = range(4)


class ReportPage:
    """Adds helpers to a Playwright page, and delegates all other attributes to it."""

    def __init__(self, page):
        self._page = page

    def __getattr__(self, name):
        return getattr(self._page, name)

    def wait_until_rendered(self):
        self.wait_for_function(
            "() => document.body.dataset.ready === location.hash && !document.body.ariaBusy"
        )

    def click_element(self, locator):
        locator.first.click()
        self.wait_until_rendered()

    def click_control(self, name, role="button"):
        self.click_element(self.get_by_role(role, name=name, exact=True))

    def press_keys(self, *keys):
        for key in keys:
            self.keyboard.press(key)
        self.wait_until_rendered()

    def enter_text(self, selector, text, *keys):
        """Replace the content of an input with `text`, and then press `keys`."""
        self.click(selector)
        self.keyboard.press("ControlOrMeta+A")
        self.keyboard.type(text)
        self.press_keys(*keys)

    def select_clade(self, names):
        """Click the internal node that has exactly the tip labels `names`."""
        first, second, *others = (label for label in self.get_tip_labels() if label in names)
        suffix = f", {second} and {len(others)} others" if others else f" and {second},"
        self.click_element(self.get_by_role("button", name=f"The branch of {first}{suffix}"))

    def open_fragment(self, fragment):
        self.evaluate("fragment => { location.hash = fragment }", fragment)
        self.wait_until_rendered()

    def expand_all(self, selector):
        """Open the collapsed lists in `selector`, and click each "Show more" until it is gone."""
        collapsed = self.locator(f"{selector} :is(details:not([open]) > summary, .show-more)")
        while (controls := collapsed.filter(visible=True)).count():
            controls.first.click()

    def export_svg(self):
        """Click "Save as SVG", and parse the file."""
        with self.expect_download() as download:
            self.click("#export-button")
        return ElementTree.parse(download.value.path()).getroot()

    def is_in_viewport(self, selector):
        """Test whether the first match is in the viewport, and not covered by a bar or panel."""
        script = """element => {
          const { left, top, width, height } = element.getBoundingClientRect();
          const x = left + Math.min(width, 40) / 2;
          const topmost = document.elementFromPoint(x, top + height / 2);
          return Boolean(topmost?.closest(".figure, .table"))
            && topmost.closest(".panel") === element.closest(".panel");
        }"""
        return self.locator(selector).first.evaluate(script)

    def get_focused_text(self):
        return self.evaluate("document.activeElement.textContent")

    def get_texts(self, selector):
        return self.locator(selector).all_text_contents()

    def get_tip_labels(self):
        return self.get_texts("#tree-figure .tip-label")

    def get_table_rows(self, selector):
        script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        return self.eval_on_selector_all(f"{selector} tbody tr", script)

    def get_boxes(self, selector):
        """Return the bounding boxes of the matching elements, of shape (element_count, 4)."""
        script = """elements => elements
          .map(element => element.getBoundingClientRect())
          .map(rect => [rect.left, rect.top, rect.right, rect.bottom])"""
        return np.array(self.eval_on_selector_all(selector, script))

    def get_path_data(self, selector):
        """Concatenate the `d` attributes of the matching SVG paths."""
        script = "paths => paths.map(path => path.getAttribute('d')).join('')"
        return self.eval_on_selector_all(selector, script)

    def get_focused_name(self):
        return self.evaluate("document.activeElement.id || document.activeElement.ariaLabel")


@contextmanager
def manage_report_pages(browser):
    """Yield a function that opens a run's report.

    On exit, fail if any page logged a message, raised an error, opened a dialog or made a request.
    """
    pages = []
    problems = []

    def record_request(request):
        if "report.html" not in request.url and not request.url.startswith(("data:", "blob:")):
            problems.append(request.url)

    def open_report(run, fragment="", **device):
        page = ReportPage(browser.new_page(**(DESKTOP | device)))
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on("request", record_request)
        page.goto((run.path / "report.html").as_uri() + fragment)
        page.wait_until_rendered()
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not problems, problems


def write_modified_report(run, directory, **changes):
    """Write the report of `run` with replaced fields to `directory`, and return that run."""
    modified_run = replace(run, path=directory, **changes)
    write_report(modified_run, directory)
    return modified_run
