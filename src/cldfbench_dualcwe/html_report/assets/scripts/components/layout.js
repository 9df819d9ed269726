// The page layout: two columns, and the detail panel.
import { createButton, createLink } from "#report/components/controls.js";
import { createHeading } from "#report/components/typography.js";
import { state, updateState } from "#report/model/state.js";
import { createElement, getElement } from "#report/util/dom.js";

const COLUMN_GAP = 32;

export function getViewWidth() {
  return getElement("view").clientWidth;
}

/** Test for the single-column layout. The breakpoint is the same as in page.css. */
export function isNarrowViewport() {
  return matchMedia("(max-width: 860px)").matches;
}

/**
 * Create a main column and a sidebar. Each render function receives its width in pixels.
 * `isSidebarFirst` sets the tab order and the stacking order; `isSidebarLeft`, the side.
 */
export async function createColumns({
  renderMain,
  renderSidebar,
  sidebarFraction = 0.4,
  isSidebarFirst = false,
  isSidebarLeft = false,
}) {
  const viewWidth = getViewWidth();
  const isStacked = isNarrowViewport();
  const sidebarWidth = isStacked ? viewWidth : Math.round(sidebarFraction * viewWidth);
  const mainWidth = isStacked ? viewWidth : viewWidth - sidebarWidth - COLUMN_GAP;
  const [mainContent, sidebarContent] = await Promise.all([
    renderMain(mainWidth),
    renderSidebar(sidebarWidth),
  ]);
  const main = createElement("div", { class: "main-column" }, mainContent);
  const sidebar = createElement("aside", {}, sidebarContent);
  return createElement(
    "div",
    {
      class: ["columns", isSidebarLeft && "sidebar-left", isStacked && "stacked"]
        .filter(Boolean)
        .join(" "),
      style: `--sidebar-width: ${sidebarWidth}px; --column-gap: ${COLUMN_GAP}px`,
    },
    isSidebarFirst ? [sidebar, main] : [main, sidebar],
  );
}

export function closePanelOnEscape({ key, defaultPrevented }) {
  if (key === "Escape" && !defaultPrevented) {
    document.querySelector(".panel .close-button")?.click();
  }
}

/**
 * Create the detail panel of the URL's `parameter`, which is a bottom sheet in a narrow viewport.
 * Closing it returns the focus to the control whose focus key is `openerKey`.
 */
export function createPanel({ title, parameter, openerKey }, ...children) {
  const closePanel = () => updateState({ [parameter]: null });
  return createElement(
    "section",
    { class: "panel", tabindex: -1, "aria-label": title, "data-focus-fallback": openerKey },
    createButton("×", closePanel, { class: "close-button", "aria-label": "Close" }),
    createHeading(2, title),
    children,
  );
}

/** Create a section whose heading is a permalink with the `section` parameter `name`. */
export function createLinkedSection(name, title, ...children) {
  return createElement(
    "section",
    { class: state.section === name ? "prose selected" : "prose" },
    createHeading(2, createLink({ section: name }, title)),
    children,
  );
}
