// The view state that the URL lacks: scroll positions, focus and expanded lists.
import { getElement } from "#report/util/dom.js";

const SCROLL_CONTAINERS = "aside, .panel, .scroll-container, .scroll-list";

// The position of each expanded "Show more" button among all such buttons at that time.
let expansionLog = [];

function queryView(selector) {
  return [...getElement("view").querySelectorAll(selector)];
}

/** Start logging the `expand` events of paginated lists. */
export function trackExpansions() {
  getElement("view").addEventListener("expand", ({ target }) =>
    expansionLog.push(queryView(".show-more").indexOf(target)),
  );
}

export function resetExpansions() {
  expansionLog = [];
}

/** Identify the focused control by its key, and its index among the controls with that key. */
export function captureFocus() {
  const element = document.activeElement;
  const key = element.dataset.focusKey;
  return {
    element,
    key,
    index: findFocusTargets(key).indexOf(element),
    fallbackKey: element.closest("[data-focus-fallback]")?.dataset.focusFallback,
    isInPanel: Boolean(element.closest(".panel")),
  };
}

function findFocusTargets(key) {
  const controls = key ? [...document.querySelectorAll("[data-focus-key]")] : [];
  return controls.filter((control) => control.dataset.focusKey === key);
}

/** Focus the successor of a removed control, or else its panel, its fallback or the view. */
export function restoreFocus({ key, index, fallbackKey, isInPanel }) {
  const target =
    findFocusTargets(key)[index] ??
    (isInPanel ? document.querySelector(".panel") : null) ??
    findFocusTargets(fallbackKey)[0] ??
    getElement("view");
  target.focus({ preventScroll: true });
  if (target.matches("input[type=text]")) {
    target.select();
  }
}

export function captureViewState() {
  return {
    expansions: [...expansionLog],
    openStates: queryView("details").map(({ open }) => open),
    containerOffsets: queryView(SCROLL_CONTAINERS).map(({ scrollLeft, scrollTop }) => ({
      left: scrollLeft,
      top: scrollTop,
    })),
    pageOffset: scrollY,
    focus: captureFocus(),
  };
}

/** Apply a result of `captureViewState` to a new render of the same state. */
export function restoreViewState({ expansions, openStates, containerOffsets, pageOffset, focus }) {
  for (const index of expansions) {
    queryView(".show-more")[index]?.dispatchEvent(new Event("expand", { bubbles: true }));
  }
  for (const [index, details] of queryView("details").entries()) {
    details.open = openStates[index];
  }
  for (const [index, container] of queryView(SCROLL_CONTAINERS).entries()) {
    container.scrollTo(containerOffsets[index]);
  }
  scrollTo(0, pageOffset);
  if (focus.element !== document.activeElement && focus.key) {
    restoreFocus(focus);
  }
}
