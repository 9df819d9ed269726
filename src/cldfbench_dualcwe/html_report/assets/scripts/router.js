// Renders the view that the URL fragment names, and scrolls to its selection.
import { createLink } from "#report/components/controls.js";
import { getViewWidth, isNarrowViewport } from "#report/components/layout.js";
import { createScopeControls } from "#report/components/scope-controls.js";
import { consumePreventScroll, parseFragment, state } from "#report/model/state.js";
import { createElement, getElement, replaceContent, setAttributes } from "#report/util/dom.js";
import {
  captureFocus,
  captureViewState,
  resetExpansions,
  restoreFocus,
  restoreViewState,
  trackExpansions,
} from "#report/view-state.js";

// For each URL parameter, in order of precedence, the element that shows its value.
const SELECTION_SELECTORS = {
  section: "section.prose.selected",
  word: ".figure a[aria-current]",
  loan: ".loan-cluster.selected",
  set: ".cognate-set.selected",
  branch: ".hit-target.selected",
  language:
    ".hit-target.selected, .outline .highlight, #concept-words tr.selected, #view > .figure .selection-outline",
  concept: ".columns:not(.stacked) #ranking tr.selected",
};
const SELECTION_PARAMETERS = Object.keys(SELECTION_SELECTORS);

// The view state of each history entry that has been left, by `history.state`.
const viewStates = new Map();
let lastRender = { state: {} };
let latestRenderId = 0;

/** Test whether any of `parameters` differs from the state that was last rendered. */
function hasChanged(...parameters) {
  return parameters.some((parameter) => lastRender.state[parameter] !== state[parameter]);
}

/** Scroll to the selection of the first of `parameters` that the view shows. */
function revealSelection(parameters) {
  const selection = parameters
    .filter((parameter) => state[parameter])
    .map((parameter) => getElement("view").querySelector(SELECTION_SELECTORS[parameter]))
    .find(Boolean);
  if (!selection) {
    return;
  }
  if (selection.matches("section")) {
    selection.scrollIntoView();
    return;
  }
  // In a narrow viewport, a panel covers the lower part.
  const isCovered = isNarrowViewport() && document.querySelector(".panel");
  const { top } = selection.getBoundingClientRect();
  const minTop = Math.max(0, getElement("navbar").getBoundingClientRect().bottom);
  if (top < minTop || top > innerHeight * (isCovered ? 0.4 : 0.95)) {
    scrollBy(0, top - innerHeight * 0.25);
  }
}

/** Scroll a new view to its top, and then a new selection into view. */
function updateScrollPosition() {
  const isNewView = hasChanged("view", "family", "clade", "law");
  const view = getElement("view");
  const hasNewContent =
    hasChanged("sound", "pattern") || (isNarrowViewport() && hasChanged("concept"));
  if (isNewView) {
    scrollTo(0, 0);
  } else if (hasNewContent && scrollY > view.offsetTop) {
    view.scrollIntoView();
  }
  const changedParameters = SELECTION_PARAMETERS.filter((parameter) => hasChanged(parameter));
  const isReset = isNewView || hasChanged("box", "rows");
  revealSelection(isReset ? [...changedParameters, ...SELECTION_PARAMETERS] : changedParameters);
}

function createViewLinks(views) {
  return Object.entries(views).map(([name, { title }]) =>
    setAttributes(createLink({ view: name }, title), {
      "aria-current": name === state.view && "page",
    }),
  );
}

function createUnknownReferenceNotice(references, viewTitle) {
  const descriptions = references.map(({ noun, value }) => `no ${noun} “${value}”`);
  return createElement(
    "p",
    { id: "unknown-reference", class: "notice negative", role: "alert" },
    `This run has ${descriptions.join(" and ")}. The link may be for another run. `,
    createLink({}, `Continue to ${viewTitle}`),
  );
}

function replaceView(views, content) {
  const { title, isScoped } = views[state.view];
  const focus = captureFocus();
  const pageOffset = scrollY;
  const getLists = () => [...document.querySelectorAll("aside, .panel, .scroll-list")];
  const listOffsets = getLists().map(({ scrollTop }) => scrollTop);
  replaceContent(getElement("view-links"), createViewLinks(views));
  replaceContent(getElement("scope-controls"), isScoped && createScopeControls());
  replaceContent(getElement("view"), content);
  resetExpansions();
  document.title = `${title} · ${document.querySelector("h1").textContent}`;
  scrollTo(0, pageOffset);
  if (!hasChanged("view", "language", "branch", "word")) {
    for (const [index, list] of getLists().entries()) {
      list.scrollTop = listOffsets[index];
    }
  }
  if (!focus.element.isConnected) {
    restoreFocus(focus);
  }
}

async function renderPage(views) {
  const renderId = ++latestRenderId;
  const isScrollPrevented = consumePreventScroll();
  document.body.setAttribute("aria-busy", "true");
  viewStates.set(lastRender.entryId, captureViewState());
  if (history.state === null) {
    history.replaceState(Math.random(), "");
  }
  const unknownReferences = parseFragment(Object.keys(views));
  const { title, render } = views[state.view];
  const width = getViewWidth();
  const content =
    unknownReferences.length > 0
      ? createUnknownReferenceNotice(unknownReferences, title)
      : await render();
  if (renderId !== latestRenderId) {
    return; // A later navigation has superseded this one.
  }
  replaceView(views, content);
  if (viewStates.has(history.state)) {
    restoreViewState(viewStates.get(history.state));
  } else if (!isScrollPrevented) {
    updateScrollPosition();
  }
  lastRender = { state, width, entryId: history.state };
  document.body.dataset.ready = location.hash;
  document.body.removeAttribute("aria-busy");
}

/** Render now, and whenever the fragment or the width changes. `views` is keyed by view name. */
export function startRouter(views) {
  history.scrollRestoration = "manual";
  trackExpansions();
  addEventListener("hashchange", () => renderPage(views));
  addEventListener("resize", () => getViewWidth() !== lastRender.width && renderPage(views));
  addEventListener("reselect", () => revealSelection(["language", "concept"]));
  return renderPage(views);
}
