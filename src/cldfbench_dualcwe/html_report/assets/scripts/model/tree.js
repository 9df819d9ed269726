// The tree's topology. A tip's node index is its language's row, and children precede parents.
import { core, loadSection } from "#report/model/payload.js";
import { createRange } from "#report/util/math.js";

/** The payload's tree, with each node's children and row interval. `initializeTree` sets it. */
export let tree;

const mainCladeCache = new Map();

export function initializeTree() {
  const { parents, noClaimNodes } = core.tree;
  const tipCount = core.languages.ids.length;
  const root = parents.length - 1;
  const startRows = parents.map((_, node) => Math.min(node, tipCount));
  const endRows = parents.map((_, node) => (node < tipCount ? node + 1 : 0));
  const children = parents.map(() => []);
  for (let node = 0; node < root; node++) {
    const parent = parents[node];
    children[parent].push(node);
    startRows[parent] = Math.min(startRows[parent], startRows[node]);
    endRows[parent] = Math.max(endRows[parent], endRows[node]);
  }
  for (const siblings of children) {
    siblings.sort((first, second) => startRows[first] - startRows[second]);
  }
  tree = {
    ...core.tree,
    noClaimNodes: new Set(noClaimNodes),
    tipCount,
    root,
    startRows,
    endRows,
    children,
  };
}

export function countTips(node) {
  return tree.endRows[node] - tree.startRows[node];
}

export function getCladeRows(node) {
  return createRange(tree.startRows[node], tree.endRows[node]);
}

export function getFamilyRows(family) {
  return getCladeRows(tree.root).filter((row) => tree.families[row] === family);
}

export function isTip(node) {
  return node < tree.tipCount;
}

/** Test whether `node` is `clade` or one of its descendants. */
export function isInClade(node, clade) {
  return tree.startRows[clade] <= tree.startRows[node] && tree.endRows[node] <= tree.endRows[clade];
}

/** Test whether `node` only joins clusters that are not shown to be related. */
export function isNoClaim(node) {
  return tree.noClaimNodes.has(node);
}

/** Test whether `node` is a child of a root that joins related languages. */
export function isRootChild(node) {
  return tree.parents[node] === tree.root && !isNoClaim(tree.root);
}

/** Test whether `node` makes a claim, and its parent is absent or makes none. */
export function isTopClade(node) {
  return !isNoClaim(node) && (node === tree.root || isNoClaim(tree.parents[node]));
}

/** Test whether no other language is shown to be related to the language of `row`. */
export function isIsolate(row) {
  const { clusters } = core.languages;
  return clusters.indexOf(clusters[row]) === clusters.lastIndexOf(clusters[row]);
}

/**
 * Return the support of a clade in percent, or null. All languages but one are a trivial split,
 * which is a clade only by the position of the root, and so has the support of an inferred root.
 */
export function getSupport(node) {
  if (isTip(node) || isNoClaim(node)) {
    return null;
  }
  return tree.support[node] ?? (isRootChild(node) && !tree.isRootImposed ? tree.rootSupport : null);
}

/** Test whether a clade has weak support, or has none although the run has replicates. */
export function hasWeakSupport(node, minSupport = core.weakSupportThreshold) {
  const support = getSupport(node);
  if (support !== null) {
    return support < minSupport;
  }
  const isAssumed = isTopClade(node) || (isRootChild(node) && tree.isRootImposed);
  return core.replicateCount > 0 && !isTip(node) && !isAssumed;
}

/** Find the clade with the highest F1 score against the members of `family`. */
export function findMainClade(family) {
  if (mainCladeCache.has(family)) {
    return mainCladeCache.get(family);
  }
  const cumulativeCounts = [0];
  for (let row = 0; row < tree.tipCount; row++) {
    cumulativeCounts.push(cumulativeCounts[row] + Number(tree.families[row] === family));
  }
  const familySize = cumulativeCounts[tree.tipCount];
  let bestNode = 0;
  let bestScore = 0;
  for (let node = 0; node <= tree.root; node++) {
    const overlap = cumulativeCounts[tree.endRows[node]] - cumulativeCounts[tree.startRows[node]];
    const score = (2 * overlap) / (countTips(node) + familySize);
    if (score > bestScore) {
      bestNode = node;
      bestScore = score;
    }
  }
  mainCladeCache.set(family, bestNode);
  return bestNode;
}

/** Find the highest ancestor of `node`, or itself, up to which all satisfy `isAllowed`. */
export function findHighestAncestor(node, isAllowed) {
  let ancestor = node;
  while (ancestor < tree.root && isAllowed(tree.parents[ancestor])) {
    ancestor = tree.parents[ancestor];
  }
  return ancestor;
}

/** Find the nodes of `clade` that have a conflicting split, by descending support of that split. */
export function findContestedNodes(clade) {
  const { conflictSupport } = tree;
  return createRange(tree.tipCount, clade + 1)
    .filter((node) => isInClade(node, clade) && conflictSupport[node])
    .sort((first, second) => conflictSupport[second] - conflictSupport[first]);
}

/** Load the most frequent split that conflicts with `node`, or null. `support` is in percent. */
export async function loadConflictingSplit(node) {
  const { splitIndices, rowIntervals } = await loadSection("conflicts");
  const splitIndex = splitIndices[node];
  if (splitIndex < 0) {
    return null;
  }
  return {
    splitIndex,
    support: tree.conflictSupport[node],
    rows: rowIntervals[splitIndex].flatMap(([start, end]) => createRange(start, end)),
  };
}

/** Find the smallest clade that contains the rows from `firstRow` to `lastRow`. */
export function findCommonAncestor(firstRow, lastRow) {
  let node = firstRow;
  while (tree.endRows[node] <= lastRow) {
    node = tree.parents[node];
  }
  return node;
}
