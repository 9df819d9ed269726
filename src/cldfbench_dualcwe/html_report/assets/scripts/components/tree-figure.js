// The tree figure: with tip labels and support values, or as an outline if it has too many tips.
import { createHitTarget, enableRovingTabindex } from "#report/components/hit-targets.js";
import {
  computeTreeLayout,
  createBranches,
  createScaleBar,
  TOP_MARGIN,
} from "#report/components/tree-layout.js";
import {
  findCladeLabels,
  getFamilyColor,
  getFamilyName,
  getLanguageLabel,
  summarizeLanguages,
} from "#report/model/labels.js";
import { getCladeChanges, getLanguageChanges, MAX_LABELED_TIPS } from "#report/model/scope.js";
import { getSelectedBranch, getSelectedLanguage, state, updateState } from "#report/model/state.js";
import {
  countTips,
  findHighestAncestor,
  getCladeRows,
  getSupport,
  hasWeakSupport,
  isInClade,
  isNoClaim,
  isTip,
  tree,
} from "#report/model/tree.js";
import { createSvgElement, getPointerPosition } from "#report/util/dom.js";
import { findMax, findMin, roundToTenth } from "#report/util/math.js";
import {
  COLORS,
  createCircle,
  createPath,
  createRect,
  createSvg,
  createText,
  measureTextWidth,
  truncateToWidth,
} from "#report/util/svg.js";
import { formatCount } from "#report/util/text.js";

export const CONFLICT_COLUMN_WIDTH = 24;
export const BRANCH_STROKE_WIDTH = 1.7;
export const ROW_HEIGHT = 22;
const TEXT_HALO = { stroke: "#fff", "stroke-width": 2.5, "paint-order": "stroke" };
const BOTTOM_MARGIN = 6;
const OUTLINE_HEIGHT = 860;
const MAX_LABEL_WIDTH_FRACTION = 0.42;

function getHighlightedNode() {
  return getSelectedBranch() ?? getSelectedLanguage();
}

/** Return the y coordinate of the first row of `node` in a figure of `clade`. */
function getNodeTop(node, clade, rowHeight) {
  return TOP_MARGIN + (tree.startRows[node] - tree.startRows[clade]) * rowHeight;
}

export function createHighlight(clade, { width, rowHeight }) {
  const node = getHighlightedNode();
  if (node === null || !isInClade(node, clade)) {
    return null;
  }
  return createRect({
    x: 0,
    y: getNodeTop(node, clade, rowHeight),
    width,
    height: Math.max(3, countTips(node) * rowHeight),
    fill: COLORS.highlight,
    rx: 4,
    class: "highlight",
  });
}

function createTipTarget({ node, x, y }, { labelX, labelWidth }) {
  const label = getLanguageLabel(node);
  return createHitTarget(
    {
      focusKey: `node ${node}`,
      label: [label, getFamilyName(node)].filter(Boolean).join(", "),
      onclick: () => updateState(getLanguageChanges(node, state.view)),
    },
    createRect({
      x: labelX - 4,
      y: y - ROW_HEIGHT / 2,
      width: labelWidth + 6,
      height: ROW_HEIGHT,
      rx: 4,
    }),
    createPath(`M${x + 4} ${y}H${labelX - 5}`, { color: COLORS.gridLine }),
    createText(truncateToWidth(label, labelWidth), { x: labelX, y, class: "tip-label" }),
  );
}

function describeBranch(node) {
  const subject = `The branch of ${summarizeLanguages(getCladeRows(node))}`;
  if (isNoClaim(node)) {
    return `${subject}, no claim`;
  }
  return getSupport(node) === null ? subject : `${subject}, support ${getSupport(node)}`;
}

/** Create an internal node with its support, or with `ageLabel` if that is given. */
function createBranchTarget({ node, x, y, parent }, ageLabel) {
  const left = Math.max(parent?.x ?? 0, x - 40);
  const supportColor = hasWeakSupport(node) ? COLORS.weakSupport : COLORS.muted;
  const text = ageLabel?.text ?? getSupport(node);
  return createHitTarget(
    {
      focusKey: `node ${node}`,
      label: [describeBranch(node), ageLabel?.description].filter(Boolean).join(", "),
      onclick: () => updateState({ branch: node, language: null }),
    },
    createRect({
      x: left,
      y: y - ROW_HEIGHT / 2 + 1,
      width: x - left + 28,
      height: ROW_HEIGHT - 2,
      rx: 4,
    }),
    createCircle({
      x,
      y,
      radius: node === getSelectedBranch() ? 4.2 : 2.5,
      fill: isNoClaim(node) ? COLORS.noClaim : getFamilyColor(tree.families[node]),
    }),
    text !== null &&
      createText(text, {
        x: x + 6,
        y,
        fontSize: 11,
        class: ageLabel ? "age-label" : "support-label",
        fill: ageLabel ? COLORS.text : supportColor,
        ...(ageLabel && TEXT_HALO),
      }),
  );
}

/** Draw a conflicting split as a column of dots beside its languages, under its support. */
function createConflictColumn({ rows, support }, { clade, x, labelX }) {
  const visibleRows = rows.filter((row) => isInClade(row, clade));
  if (visibleRows.length === 0) {
    return null;
  }
  const dotYs = visibleRows.map((row) => getNodeTop(row, clade, ROW_HEIGHT) + ROW_HEIGHT / 2);
  const leaderLines = visibleRows.map((row, index) => {
    const labelEnd = labelX + measureTextWidth(getLanguageLabel(row)) + 6;
    return `M${roundToTenth(Math.min(x, labelEnd))} ${dotYs[index]}H${x}`;
  });
  const color = COLORS.conflict;
  const title = `Conflicting split: ${summarizeLanguages(rows, 8)}, in ${support}% of the replicates`;
  return createSvgElement(
    "g",
    { class: "conflict-column" },
    createSvgElement("title", {}, title),
    createPath(leaderLines.join(""), { color, opacity: 0.15 }),
    createPath(`M${x} ${findMin(dotYs)}V${findMax(dotYs)}`, { color, opacity: 0.45 }),
    dotYs.map((y) => createCircle({ x, y, radius: 4, fill: color })),
    createText(support, {
      x,
      y: findMin(dotYs) - 13,
      fontSize: 11,
      fill: color,
      "text-anchor": "middle",
    }),
  );
}

export function computeLabelWidth(clade, figureWidth) {
  const textWidths = getCladeRows(clade).map((row) => measureTextWidth(getLanguageLabel(row)));
  return Math.min(findMax(textWidths) + 1, MAX_LABEL_WIDTH_FRACTION * figureWidth);
}

/** Create the targets of all nodes, from top to bottom. `getAgeLabel(node)` is optional. */
export function createNodeTargets({ vertices }, { labelX, labelWidth, getAgeLabel }) {
  const highlightedNode = getHighlightedNode();
  return vertices
    .toSorted((first, second) => first.y - second.y)
    .map((vertex) => {
      const target = isTip(vertex.node)
        ? createTipTarget(vertex, { labelX, labelWidth })
        : createBranchTarget(vertex, getAgeLabel?.(vertex.node));
      target.classList.toggle("selected", vertex.node === highlightedNode);
      return target;
    });
}

export function createLabeledTree(clade, { width, conflictingSplits }) {
  const labelWidth = computeLabelWidth(clade, width);
  const conflictsX = width - Math.max(1, conflictingSplits.length) * CONFLICT_COLUMN_WIDTH;
  const labelX = conflictsX - labelWidth;
  const layout = computeTreeLayout(clade, { width: labelX - 22, rowHeight: ROW_HEIGHT });
  const targets = createNodeTargets(layout, { labelX, labelWidth });
  const conflictColumns = conflictingSplits.map((split, index) => {
    const x = conflictsX + (index + 0.55) * CONFLICT_COLUMN_WIDTH;
    return createConflictColumn(split, { clade, x, labelX });
  });
  const svg = createSvg(
    {
      width,
      height: TOP_MARGIN + countTips(clade) * ROW_HEIGHT + BOTTOM_MARGIN,
      id: "tree-figure",
      role: "group",
      "aria-label": "The tree. Up and down move, and Enter chooses.",
    },
    createHighlight(clade, { width, rowHeight: ROW_HEIGHT }),
    createScaleBar(layout),
    createBranches(layout, BRANCH_STROKE_WIDTH),
    targets,
    conflictColumns,
  );
  return enableRovingTabindex(svg);
}

function createCladeTarget({ node, label, family, changes }, { top, height, labelX, labelWidth }) {
  const fontSize = 12;
  return createHitTarget(
    {
      focusKey: `clade ${node}`,
      label: `${label}: show its ${formatCount(countTips(node), "language")}`,
      onclick: () => updateState(changes),
    },
    createRect({ x: labelX - 10, y: top, width: labelWidth + 10, height }),
    createRect({
      x: labelX - 10,
      y: top + 0.5,
      width: 4,
      height: height - 1,
      fill: getFamilyColor(family),
    }),
    createText(truncateToWidth(label, labelWidth, fontSize), {
      x: labelX,
      y: top + height / 2,
      fontSize,
    }),
  );
}

export function createOutlineTree(clade, { width }) {
  const startRow = tree.startRows[clade];
  const endRow = tree.endRows[clade];
  const rowHeight = OUTLINE_HEIGHT / countTips(clade);
  const labelWidth = Math.min(190, MAX_LABEL_WIDTH_FRACTION * width);
  const labelX = width - labelWidth;
  const layout = computeTreeLayout(clade, { width: labelX - 16, rowHeight });
  const targets = findCladeLabels({ startRow, endRow, minTipCount: 12 / rowHeight }).map(
    (cladeLabel) => {
      const top = getNodeTop(cladeLabel.node, clade, rowHeight);
      const height = countTips(cladeLabel.node) * rowHeight;
      return createCladeTarget(cladeLabel, { top, height, labelX, labelWidth });
    },
  );

  function openClickedClade(event) {
    const { y } = getPointerPosition(event.currentTarget, event);
    const row = startRow + Math.floor((y - TOP_MARGIN) / rowHeight);
    if (!event.target.closest(".hit-target") && row >= startRow && row < endRow) {
      const isSmall = (ancestor) => countTips(ancestor) <= MAX_LABELED_TIPS;
      updateState(getCladeChanges(findHighestAncestor(row, isSmall)));
    }
  }

  const svg = createSvg(
    {
      width,
      height: TOP_MARGIN + OUTLINE_HEIGHT + BOTTOM_MARGIN,
      id: "tree-figure",
      class: "outline",
      role: "group",
      "aria-label": "The tree in outline. Up and down move, and Enter opens a clade.",
      onclick: openClickedClade,
    },
    createHighlight(clade, { width, rowHeight }),
    createScaleBar(layout),
    createBranches(layout, 0.7),
    targets,
  );
  return enableRovingTabindex(svg);
}
