// The figure of a dated clade, with a time axis, interval bars and marks for its calibrations.
import { enableRovingTabindex } from "#report/components/hit-targets.js";
import {
  BRANCH_STROKE_WIDTH,
  computeLabelWidth,
  createHighlight,
  createNodeTargets,
  ROW_HEIGHT,
} from "#report/components/tree-figure.js";
import {
  computeTreeLayout,
  createBranches,
  LEFT_MARGIN,
  TOP_MARGIN,
} from "#report/components/tree-layout.js";
import { formatAge } from "#report/model/dates.js";
import { countTips } from "#report/model/tree.js";
import { computeTickStep, createRange, roundToTenth } from "#report/util/math.js";
import { COLORS, createCircle, createPath, createSvg, createText } from "#report/util/svg.js";
import { formatNumber } from "#report/util/text.js";

export const INTERVAL_STYLE = { color: COLORS.accent, width: 8, opacity: 0.22 };
export const CALIBRATION_STYLE = {
  radius: 5.5,
  fill: "none",
  stroke: COLORS.conflict,
  "stroke-width": 1.5,
};
const MIN_TICK_SPACING = 56;
const AGE_LABEL_MARGIN = 30;
const AXIS_HEIGHT = 24;

/** Draw grid lines, with tick labels above and below. `getX(age)` is in pixels. */
function createTimeAxis({ maxAge, scale, getX, bottom }) {
  const step = computeTickStep((2.5 * MIN_TICK_SPACING) / scale);
  const ticks = createRange(0, Math.floor(maxAge / step) + 1).map((index) => index * step);
  const style = { fontSize: 11, fill: COLORS.muted };
  const createTickLabel = (age, y) =>
    createText(formatNumber(age), {
      x: getX(age),
      y,
      "text-anchor": getX(age) < 20 ? "start" : "middle",
      class: "tick-label",
      ...style,
    });
  return [
    createText("Years before 2000", { x: 0, y: 7, ...style }),
    createPath(ticks.map((age) => `M${getX(age)} ${TOP_MARGIN - 2}V${bottom}`).join(""), {
      color: COLORS.gridLine,
    }),
    ticks.map((age) => [createTickLabel(age, TOP_MARGIN - 10), createTickLabel(age, bottom + 10)]),
  ];
}

export function createDatedTree({ agesByNode, calibrations }, clade, width) {
  const labelWidth = computeLabelWidth(clade, width);
  const labelX = width - labelWidth;
  const maxAge = Math.max(1, agesByNode.get(clade).maxAge);
  const layout = computeTreeLayout(clade, {
    width: labelX - AGE_LABEL_MARGIN,
    rowHeight: ROW_HEIGHT,
    timeScale: { maxDepth: maxAge, getDepth: (node) => maxAge - agesByNode.get(node).age },
  });
  const getX = (age) => roundToTenth(LEFT_MARGIN + (maxAge - age) * layout.scale);
  const bottom = TOP_MARGIN + countTips(clade) * ROW_HEIGHT;
  const intervals = layout.vertices
    .map(({ node, y }) => ({ y, ...agesByNode.get(node) }))
    .filter((interval) => interval.minAge < interval.maxAge)
    .map((interval) => `M${getX(interval.maxAge)} ${interval.y}H${getX(interval.minAge)}`);
  const calibratedNodes = new Set(calibrations.map(({ node }) => node));
  const getAgeLabel = (node) => ({
    text: formatNumber(agesByNode.get(node).age),
    description: formatAge(agesByNode.get(node)),
  });
  const svg = createSvg(
    {
      width,
      height: bottom + AXIS_HEIGHT,
      class: "dated-tree",
      role: "group",
      "aria-label": "The dated tree. Up and down move, and Enter chooses.",
    },
    createHighlight(clade, { width, rowHeight: ROW_HEIGHT }),
    createTimeAxis({ maxAge, scale: layout.scale, getX, bottom }),
    createPath(intervals.join(""), { ...INTERVAL_STYLE, class: "intervals" }),
    createBranches(layout, BRANCH_STROKE_WIDTH),
    layout.vertices
      .filter(({ node }) => calibratedNodes.has(node))
      .map(({ x, y }) => createCircle({ x, y, ...CALIBRATION_STYLE, class: "calibration" })),
    createNodeTargets(layout, { labelX, labelWidth, getAgeLabel }),
  );
  return enableRovingTabindex(svg);
}
