// A chart with two linear axes that start at 0.
import { computeTickStep, createRange, roundToTenth } from "#report/util/math.js";
import { COLORS, createPath, createSvg, createText } from "#report/util/svg.js";

const CHART_MARGIN = { left: 46, right: 16, top: 26, bottom: 40 };

function computeTicks(max) {
  const step = computeTickStep(max / 3);
  const tickCount = Math.floor(max / step) + 1;
  return createRange(0, tickCount).map((index) => Number((index * step).toPrecision(3)));
}

function createAxisText(text, anchor, attributes) {
  return createText(text, { ...attributes, fill: COLORS.muted, "text-anchor": anchor });
}

/** Create the axes, and the marks that `renderMarks(scaleX, scaleY)` returns. */
export function createChart({
  width,
  height,
  title,
  xLabel,
  yLabel,
  xMax,
  yMax,
  formatYTick = String,
  renderMarks,
}) {
  const baseline = height - CHART_MARGIN.bottom;
  const plotWidth = width - CHART_MARGIN.left - CHART_MARGIN.right;
  const plotHeight = baseline - CHART_MARGIN.top;
  const scaleX = (value) => roundToTenth(CHART_MARGIN.left + (plotWidth * value) / xMax);
  const scaleY = (value) => roundToTenth(baseline - (plotHeight * value) / yMax);
  return createSvg(
    { width, height, role: "img", "aria-label": title },
    computeTicks(yMax).map((tick) => [
      createPath(`M${CHART_MARGIN.left} ${scaleY(tick)}H${scaleX(xMax)}`, {
        color: COLORS.gridLine,
      }),
      createAxisText(formatYTick(tick), "end", {
        x: CHART_MARGIN.left - 6,
        y: scaleY(tick),
        fontSize: 11,
      }),
    ]),
    computeTicks(xMax).map((tick) =>
      createAxisText(tick, "middle", { x: scaleX(tick), y: baseline + 12, fontSize: 11 }),
    ),
    createAxisText(yLabel, "start", { x: 0, y: 8, fontSize: 12 }),
    createAxisText(xLabel, "middle", { x: scaleX(xMax / 2), y: height - 9, fontSize: 12 }),
    renderMarks(scaleX, scaleY),
  );
}
