// The layout and the branches of a rectangular phylogram.
import { getFamilyColor } from "#report/model/labels.js";
import { state } from "#report/model/state.js";
import { countTips, hasWeakSupport, isNoClaim, isTip, tree } from "#report/model/tree.js";
import { computeTickStep, findMax, roundToTenth } from "#report/util/math.js";
import { COLORS, createPath, createText } from "#report/util/svg.js";

export const TOP_MARGIN = 34;
export const WEAK_DASH_ARRAY = "5 3";
export const NO_CLAIM_DASH_ARRAY = "1 3";
export const LEFT_MARGIN = 12;
const NO_CLAIM_STYLE = { color: COLORS.noClaim, widthFactor: 0.8, dashArray: NO_CLAIM_DASH_ARRAY };

/** Return the selected kind of branch lengths, with its `name`, `description` and `nodeDepths`. */
export function getSelectedLengths() {
  return state.lengths ? tree.lengths.ultrametric : tree.lengths.distances;
}

function isCollapsed(node, minSupport) {
  return minSupport > 0 && (isNoClaim(node) || hasWeakSupport(node, minSupport));
}

/** List the children of `node` from top to bottom, with collapsed nodes replaced by theirs. */
function listVisibleChildren(node, minSupport) {
  const visibleChildren = [];
  const stack = tree.children[node].toReversed();
  while (stack.length > 0) {
    const child = stack.pop();
    if (isCollapsed(child, minSupport)) {
      stack.push(...tree.children[child].toReversed());
    } else {
      visibleChildren.push(child);
    }
  }
  return visibleChildren;
}

/**
 * Compute a node's vertical position, in rows. An internal node lies on the most central boundary
 * between its subclades, so that no branch or node crosses the support label to its right.
 */
function computeNodeRow(node, children) {
  const center = tree.startRows[node] + countTips(node) / 2;
  const boundaries = children.slice(1).map((child) => tree.startRows[child]);
  boundaries.sort((first, second) => Math.abs(first - center) - Math.abs(second - center));
  return boundaries[0] ?? center;
}

/**
 * Lay out the nodes of `clade` that remain after collapsing, in breadth-first order.
 * Each of `vertices` has `node`, `x`, `y` and its `parent` vertex. `scale` is in pixels per unit of
 * branch length, and `maxDepth` in those units. A `timeScale` replaces the selected lengths: it has
 * `getDepth(node)` and `maxDepth`.
 */
export function computeTreeLayout(clade, { width, rowHeight, timeScale }) {
  const minSupport = (!timeScale && Number(state.collapse)) || 0;
  const vertices = [{ node: clade }];
  for (const vertex of vertices) {
    const children = listVisibleChildren(vertex.node, minSupport);
    const row = computeNodeRow(vertex.node, children) - tree.startRows[clade];
    vertex.y = roundToTenth(TOP_MARGIN + row * rowHeight);
    for (const node of children) {
      vertices.push({ node, parent: vertex });
    }
  }
  const { nodeDepths } = getSelectedLengths();
  const getDepth = timeScale?.getDepth ?? ((node) => nodeDepths[node] - nodeDepths[clade]);
  const maxDepth = timeScale?.maxDepth ?? findMax(vertices.map(({ node }) => getDepth(node)));
  const scale = maxDepth > 0 ? (width - LEFT_MARGIN) / maxDepth : 0;
  for (const vertex of vertices) {
    vertex.x = roundToTenth(LEFT_MARGIN + getDepth(vertex.node) * scale);
  }
  return { vertices, scale, maxDepth };
}

/** Return the style of the horizontal line that leads to a vertex. */
function getBranchStyle({ node, parent }) {
  if (isNoClaim(node) || (isTip(node) && isNoClaim(parent?.node))) {
    return NO_CLAIM_STYLE;
  }
  const color = getFamilyColor(tree.families[node]);
  if (hasWeakSupport(node)) {
    return { color, widthFactor: 0.6, dashArray: WEAK_DASH_ARRAY };
  }
  return { color, widthFactor: 1, dashArray: null };
}

export function createScaleBar({ scale, maxDepth }) {
  const length = scale ? computeTickStep(maxDepth / 4) : 0;
  const width = length * scale;
  return (
    length > 0 && [
      createPath(`M${LEFT_MARGIN} 10v4h${roundToTenth(width)}v-4`, { color: COLORS.muted }),
      createText(length, { x: LEFT_MARGIN + 6 + width, y: 12, fontSize: 11, fill: COLORS.muted }),
    ]
  );
}

/** Draw the branches of `layout`, as one path per style. */
export function createBranches(layout, strokeWidth) {
  const pathsByStyle = new Map();

  function addLine(style, pathData) {
    const key = `${style.color} ${style.dashArray}`;
    if (!pathsByStyle.has(key)) {
      pathsByStyle.set(key, { ...style, pathData: "" });
    }
    pathsByStyle.get(key).pathData += pathData;
  }

  for (const vertex of layout.vertices) {
    const { x, y, parent } = vertex;
    const style = getBranchStyle(vertex);
    const startX = parent?.x ?? x - 10;
    let startY = parent?.y ?? y;
    // A family's own branch makes a claim, unlike the vertical line that joins it to the others.
    if (style !== NO_CLAIM_STYLE && isNoClaim(parent?.node)) {
      addLine(NO_CLAIM_STYLE, `M${startX} ${startY}V${y}`);
      startY = y;
    }
    addLine(style, `M${startX} ${startY}V${y}H${x}`);
  }
  return [...pathsByStyle.values()].map(({ pathData, color, widthFactor, dashArray }) =>
    createPath(pathData, {
      color,
      width: widthFactor * strokeWidth,
      class: "branches",
      "stroke-dasharray": dashArray,
      "stroke-linecap": dashArray ? null : "square",
    }),
  );
}
