// The UI state, which is stored in the URL fragment, as in #words?concept=hand&family=Turkic.
// Users share these URLs, so the names of views and parameters are a public interface.
import { core } from "#report/model/payload.js";
import { isTip, tree } from "#report/model/tree.js";
import { findIndexOrNull } from "#report/util/collections.js";

const DEFAULT_VIEW = "tree";
// These parameters are cleared by every link that names a view.
const VIEW_LOCAL_PARAMETERS = {
  set: null,
  loan: null,
  law: null,
  word: null,
  sound: null,
  section: null,
  box: null,
  rows: null,
};

/** The fragment's parameters as strings, and `view`. `parseFragment` replaces the object. */
export let state = {};

let isScrollPrevented = false;

/** The parameters that name something in the run, each with its noun and its getter. */
const REFERENCE_PARAMETERS = {
  language: { noun: "language", resolve: getSelectedLanguage },
  other: { noun: "language", resolve: getSelectedLanguage },
  concept: { noun: "concept", resolve: getSelectedConcept },
  family: { noun: "family", resolve: getSelectedFamily },
  clade: { noun: "clade", resolve: getSelectedNode },
  branch: { noun: "branch", resolve: getSelectedBranch },
};

/**
 * Set `state` from the URL, without the parameters that name nothing in the run.
 * Return those, each as `noun` and `value`.
 */
export function parseFragment(viewNames) {
  const [view, query] = location.hash.slice(1).split("?");
  const isKnownView = viewNames.includes(view);
  state = {
    ...Object.fromEntries(new URLSearchParams(query)),
    view: isKnownView ? view : DEFAULT_VIEW,
  };
  const unknownReferences = view && !isKnownView ? [{ noun: "view", value: view }] : [];
  for (const [parameter, { noun, resolve }] of Object.entries(REFERENCE_PARAMETERS)) {
    if (state[parameter] && resolve(parameter) === null) {
      unknownReferences.push({ noun, value: state[parameter] });
      delete state[parameter];
    }
  }
  return unknownReferences;
}

/** Format the fragment of the state with `changes`. Null, false or "" clears a parameter. */
export function formatFragment(changes) {
  const { view, ...parameters } = {
    ...state,
    ...(changes.view && VIEW_LOCAL_PARAMETERS),
    ...changes,
  };
  const entries = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return entries.length > 0 ? `#${view}?${new URLSearchParams(entries)}` : `#${view}`;
}

/** Navigate to the changed state. With `preventScroll`, the selection is not scrolled into view. */
export function updateState(changes, { preventScroll = false } = {}) {
  const fragment = formatFragment(changes);
  if (fragment === location.hash) {
    if (!preventScroll) {
      dispatchEvent(new Event("reselect"));
    }
    return;
  }
  isScrollPrevented = preventScroll;
  document.body.setAttribute("aria-busy", "true");
  location.hash = fragment;
}

/** Return the `preventScroll` option of the last `updateState` call, and reset it. */
export function consumePreventScroll() {
  const wasPrevented = isScrollPrevented;
  isScrollPrevented = false;
  return wasPrevented;
}

// Each getter returns null if its parameter is absent or names nothing in the run.

export function getSelectedLanguage(parameter = "language") {
  return findIndexOrNull(core.languages.ids, state[parameter]);
}

export function getSelectedConcept() {
  return findIndexOrNull(core.concepts.ids, state.concept);
}

export function getSelectedFamily() {
  return findIndexOrNull(core.familyNames, state.family);
}

export function getSelectedNode(parameter) {
  const node = Number(state[parameter]);
  return /^\d+$/.test(state[parameter]) && node <= tree.root ? node : null;
}

export function getSelectedBranch() {
  const node = getSelectedNode("branch");
  return node === null || isTip(node) ? null : node;
}

/** Parse a parameter that holds exactly `count` finite numbers, separated by underscores. */
export function getNumberList(parameter, count) {
  const values = (state[parameter] ?? "").split("_").map(parseFloat);
  return values.length === count && values.every(Number.isFinite) ? values : null;
}
