// Paginated lists and tables.
import { enableRovingTabindex } from "#report/components/hit-targets.js";
import { createMutedSpan } from "#report/components/typography.js";
import { appendChildren, createElement, setAttributes } from "#report/util/dom.js";
import { formatNumber } from "#report/util/text.js";

const TABLE_PAGE_SIZE = 300;

/**
 * Render the first `initialCount` items into `container`, and return the controls for the rest.
 * An `expand` event on the "Show more" button appends the next page.
 */
function paginateItems(container, { items, renderItem, pageSize, initialCount = pageSize }) {
  let renderedCount = 0;
  const caption = createMutedSpan();
  const button = createElement(
    "button",
    {
      type: "button",
      class: "show-more",
      onclick: showNextPage,
      onexpand: () => appendItems(pageSize),
    },
    "Show more",
  );
  const controls = createElement("div", { class: "pagination" }, caption, button);

  function appendItems(count) {
    const page = items.slice(renderedCount, renderedCount + count);
    appendChildren(container, page.map(renderItem));
    renderedCount += page.length;
    caption.textContent = `Showing ${formatNumber(renderedCount)} of ${formatNumber(items.length)}.`;
    controls.hidden = renderedCount === items.length;
  }

  function showNextPage() {
    const previousLast = container.lastElementChild;
    button.dispatchEvent(new Event("expand", { bubbles: true }));
    const firstItem = previousLast.nextElementSibling;
    (firstItem.querySelector("a") ?? setAttributes(firstItem, { tabindex: -1 })).focus();
  }

  appendItems(initialCount);
  return controls;
}

/** Create a list of elements. `options` are those of `paginateItems`. */
export function createPaginatedList(options) {
  const list = createElement("div");
  return [list, paginateItems(list, options)];
}

/** Declare a right-aligned column for `createTable`. */
export function defineNumericColumn(title) {
  return { title, className: "numeric" };
}

/**
 * Create a paginated table with one row per item, whose cells `renderCells(item)` returns.
 * Each of `columns` is a title or a numeric column. Without titles, the table has no header.
 * The first page extends to the first item that `isSelected`. With `isOneTabStop`, arrow keys move
 * among the links.
 */
export function createTable({
  columns = [],
  items,
  renderCells,
  isSelected = () => false,
  className,
  pageSize = TABLE_PAGE_SIZE,
  initialCount = pageSize,
  isOneTabStop = false,
}) {
  const definitions = columns.map((column) =>
    typeof column === "string" ? { title: column } : column,
  );

  function renderRow(item) {
    const cells = renderCells(item).map((content, index) =>
      createElement("td", { class: definitions[index]?.className }, content),
    );
    return createElement("tr", { class: isSelected(item) && "selected" }, cells);
  }

  const headerCells = definitions.map((column) =>
    createElement("th", { class: column.className, scope: "col" }, column.title),
  );
  const hasHeader = definitions.some(({ title }) => title);
  const header = hasHeader && createElement("thead", {}, createElement("tr", {}, headerCells));
  const body = createElement("tbody");
  const table = createElement("table", { class: className }, header, body);
  const controls = paginateItems(body, {
    items,
    renderItem: renderRow,
    pageSize,
    initialCount: Math.max(initialCount, items.findIndex(isSelected) + 1),
  });
  const container = createElement("div", { class: "scroll-container" }, table);
  return createElement(
    "div",
    { class: "table" },
    isOneTabStop ? enableRovingTabindex(container, "a") : container,
    controls,
  );
}
