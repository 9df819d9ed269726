// The scope is the set of languages in view: all, a clade, or a family with its main clade.
// The `get*Changes` functions return arguments for `updateState` and `createLink`.
import { core } from "#report/model/payload.js";
import { getSelectedFamily, getSelectedNode, state } from "#report/model/state.js";
import {
  countTips,
  findHighestAncestor,
  findMainClade,
  getCladeRows,
  getFamilyRows,
  isInClade,
  isNoClaim,
  isTip,
  tree,
} from "#report/model/tree.js";

export const MAX_LABELED_TIPS = 400;
export const CLEARED_SCOPE = { family: null, clade: null, box: null, rows: null };
// The largest clade that is opened to show a selected node in a tree without tip labels.
const MAX_CONTEXT_TIPS = 80;

export function getScopeClade() {
  const family = getSelectedFamily();
  return family === null ? (getSelectedNode("clade") ?? tree.root) : findMainClade(family);
}

export function getScope() {
  const family = getSelectedFamily();
  const clade = getScopeClade();
  const rows = family === null ? getCladeRows(clade) : getFamilyRows(family);
  const rowSet = new Set(rows);
  return {
    family,
    clade,
    rows,
    hasRow: (row) => rowSet.has(row),
    isWholeTree: family === null && clade === tree.root,
  };
}

/** Test whether the tree view labels each tip, by default in the current scope. */
export function hasTipLabels(clade = getScopeClade(), family = getSelectedFamily()) {
  return family !== null || countTips(clade) <= MAX_LABELED_TIPS || Boolean(state.names);
}

export function getCladeChanges(clade) {
  return { ...CLEARED_SCOPE, clade: clade < tree.root ? clade : null };
}

export function getFamilyChanges(family) {
  return { ...CLEARED_SCOPE, family: core.familyNames[family], branch: null, language: null };
}

/**
 * Find a scope in which the tree labels `node`. It is a clade of related languages, or the whole
 * tree if that has tip labels or there is no such clade.
 */
function findContextClade(node) {
  if (hasTipLabels(tree.root, null)) {
    return tree.root;
  }
  const findClade = (maxTipCount) =>
    findHighestAncestor(
      node,
      (ancestor) => !isNoClaim(ancestor) && countTips(ancestor) <= maxTipCount,
    );
  const candidates = [findClade(MAX_CONTEXT_TIPS), findClade(MAX_LABELED_TIPS)];
  return candidates.find((clade) => !isTip(clade)) ?? tree.root;
}

function isRowShown(row, view) {
  if (view === "tree") {
    return isInClade(row, getScopeClade()) && hasTipLabels();
  }
  if (view === "distances" || view === "dates") {
    return isInClade(row, getScopeClade());
  }
  const family = getSelectedFamily();
  return family === null ? isInClade(row, getScopeClade()) : tree.families[row] === family;
}

/** Select a language, and change the scope if `view` would not show it. */
export function getLanguageChanges(row, view = "tree") {
  const changes = { language: core.languages.ids[row], branch: null };
  if (view !== state.view) {
    changes.view = view;
  }
  return isRowShown(row, view)
    ? changes
    : { ...changes, ...getCladeChanges(findContextClade(row)) };
}

/** Select a branch in `view`, and change the scope if the tree would not label it. */
export function getBranchChanges(node, view = "tree") {
  if (isTip(node)) {
    return getLanguageChanges(node, view);
  }
  const changes = { branch: node, language: null, ...(state.view !== view && { view }) };
  if (isInClade(node, getScopeClade()) && (view !== "tree" || hasTipLabels())) {
    return changes;
  }
  return { ...changes, ...getCladeChanges(findContextClade(node)) };
}
