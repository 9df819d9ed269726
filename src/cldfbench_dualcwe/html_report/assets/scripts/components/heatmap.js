// A heatmap of the distances within a range of rows. The color scale is the same at every zoom.
import { addCellCursor } from "#report/components/heatmap-cursor.js";
import { createHitTarget, enableRovingTabindex } from "#report/components/hit-targets.js";
import { getViewWidth } from "#report/components/layout.js";
import { getDistance, hasExactDistances } from "#report/model/distances.js";
import { findCladeLabels, getLanguageLabel } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getSelectedLanguage, updateState } from "#report/model/state.js";
import { tree } from "#report/model/tree.js";
import { createElement, createSvgElement } from "#report/util/dom.js";
import { createRange, findMax, roundToTenth } from "#report/util/math.js";
import {
  COLORS,
  createRect,
  createSvg,
  createText,
  measureTextWidth,
  truncateToWidth,
} from "#report/util/svg.js";

export const MAX_LABELED_ROWS = 150;
const MAX_SAMPLED_ROWS = 400;
const MAX_UNLABELED_SIZE = 860;
// If labeled cells would be smaller than MIN_CELL_SIZE pixels, the heatmap scrolls horizontally.
const MIN_CELL_SIZE = 8.5;
const SCROLLING_CELL_SIZE = 12;
const COLOR_STOPS = [
  { offset: 0, rgb: [8, 29, 88] },
  { offset: 0.3, rgb: [34, 94, 168] },
  { offset: 0.55, rgb: [65, 182, 196] },
  { offset: 0.8, rgb: [199, 233, 180] },
  { offset: 1, rgb: [255, 255, 229] },
];

/** Interpolate linearly between the color stops. A `fraction` above 1 gets the last color. */
function interpolateColor(fraction) {
  const position = Math.min(fraction, 1);
  const upperIndex = COLOR_STOPS.findIndex(({ offset }, index) => index > 0 && offset >= position);
  const lower = COLOR_STOPS[upperIndex - 1];
  const upper = COLOR_STOPS[upperIndex];
  return lower.rgb.map((value, channel) => {
    const change = (upper.rgb[channel] - value) * (position - lower.offset);
    return Math.round(value + change / (upper.offset - lower.offset));
  });
}

export function createColorBar(maxDistance) {
  const stepCount = 50;
  const stepWidth = 4;
  const textStyle = { y: 11, fontSize: 12, fill: COLORS.muted };
  return createSvg(
    {
      width: 330,
      height: 22,
      id: "color-bar",
      role: "img",
      "aria-label": `Dark is 0, and light is ${maxDistance} or more`,
    },
    createText("Close: 0", { x: 0, ...textStyle }),
    createRange(0, stepCount).map((step) => {
      const fill = `rgb(${interpolateColor(step / (stepCount - 1))})`;
      return createRect({
        x: 56 + step * stepWidth,
        y: 5,
        width: stepWidth + 0.5,
        height: 12,
        fill,
      });
    }),
    createText(`${maxDistance}: far`, { x: 64 + stepCount * stepWidth, ...textStyle }),
  );
}

function createCanvasContext(size) {
  return createElement("canvas", { width: size, height: size }).getContext("2d");
}

/** Rasterize the cells, and return a PNG as a data URL. */
function rasterizeCells(distances, { startRow, rowCount, imageSize }) {
  const isExact = hasExactDistances(distances, rowCount);
  const sampleCount = isExact ? rowCount : Math.min(rowCount, MAX_SAMPLED_ROWS);
  const sampledRows = createRange(0, sampleCount).map(
    (index) => startRow + Math.floor((index * rowCount) / sampleCount),
  );
  const rgbaByHundredths = createRange(0, 256).map((hundredths) => [
    ...interpolateColor(hundredths / 100 / distances.maxDistance),
    255,
  ]);
  const pixels = new ImageData(sampleCount, sampleCount);
  let byteOffset = 0;
  for (const firstRow of sampledRows) {
    for (const secondRow of sampledRows) {
      const distance = getDistance(distances, firstRow, secondRow, isExact);
      pixels.data.set(rgbaByHundredths[Math.round(100 * distance)], byteOffset);
      byteOffset += 4;
    }
  }
  // Upscale by nearest neighbor here, since SVG editors blur a small image.
  const source = createCanvasContext(sampleCount);
  const upscaled = createCanvasContext(sampleCount * Math.ceil(imageSize / sampleCount));
  source.putImageData(pixels, 0, 0);
  upscaled.imageSmoothingEnabled = false;
  upscaled.drawImage(source.canvas, 0, 0, upscaled.canvas.width, upscaled.canvas.height);
  return upscaled.canvas.toDataURL();
}

function chooseCellSize(rowCount, availableWidth) {
  const maxCellSize = availableWidth / rowCount;
  if (rowCount > MAX_LABELED_ROWS) {
    return Math.min(maxCellSize, MAX_UNLABELED_SIZE / rowCount);
  }
  if (maxCellSize < MIN_CELL_SIZE) {
    return SCROLLING_CELL_SIZE;
  }
  return Math.min(maxCellSize, rowCount > 12 ? 20 : 40);
}

/** Compute the heatmap's geometry, in pixels. `left` and `top` are the margins that hold labels. */
function computeHeatmapLayout(startRow, endRow) {
  const rows = createRange(startRow, endRow);
  const hasRowLabels = rows.length <= MAX_LABELED_ROWS;
  const maxFontSize = rows.length > 50 ? 10 : 12;
  const labelWidth = hasRowLabels
    ? findMax(rows.map((row) => measureTextWidth(getLanguageLabel(row), maxFontSize))) + 10
    : Infinity;
  const left = Math.ceil(Math.min(labelWidth, 0.3 * getViewWidth(), 170));
  const cellSize = chooseCellSize(rows.length, getViewWidth() - left - 4);
  return {
    startRow,
    endRow,
    rows,
    rowCount: rows.length,
    hasRowLabels,
    left,
    top: hasRowLabels ? left : 4,
    cellSize,
    imageSize: Math.round(cellSize * rows.length),
    fontSize: Math.min(maxFontSize, roundToTenth(cellSize)),
    getOffset: (row) => (row - startRow) * cellSize,
  };
}

/** Create the label of `node`, which is a tip if the layout has row labels, and else a clade. */
function createAxisTarget({ node, label, changes }, layout) {
  const { hasRowLabels, left, top, getOffset } = layout;
  const startOffset = getOffset(tree.startRows[node]);
  const endOffset = getOffset(tree.endRows[node]);
  const y = top + startOffset;
  const height = endOffset - startOffset;
  const fontSize = hasRowLabels ? layout.fontSize : 11;
  const isSelected = hasRowLabels && node === getSelectedLanguage();
  const target = createHitTarget(
    {
      focusKey: `${hasRowLabels ? "language" : "clade"} ${node}`,
      label,
      onclick: () => updateState(changes, { preventScroll: hasRowLabels }),
    },
    createRect({ x: 0, y, width: left - 2, height, fill: isSelected ? COLORS.highlight : "none" }),
    !hasRowLabels &&
      createRect({ x: left - 4, y: y + 0.5, width: 2, height: height - 1, fill: COLORS.muted }),
    createText(truncateToWidth(label, left - 8, fontSize), {
      x: left - 7,
      y: top + (startOffset + endOffset) / 2,
      fontSize,
      "text-anchor": "end",
    }),
  );
  target.classList.toggle("selected", isSelected);
  return target;
}

function createAxisLabels(layout) {
  const { startRow, endRow, rows, left, top, cellSize, fontSize, getOffset } = layout;
  if (!layout.hasRowLabels) {
    const cladeLabels = findCladeLabels({ startRow, endRow, minTipCount: 12 / cellSize });
    return cladeLabels.map((cladeLabel) => createAxisTarget(cladeLabel, layout));
  }
  const rowLabels = rows.map((row) => {
    const changes = { language: core.languages.ids[row], rows: `${startRow}_${endRow}` };
    return createAxisTarget({ node: row, label: getLanguageLabel(row), changes }, layout);
  });
  const columnLabels = rows.map((row) => {
    const text = truncateToWidth(getLanguageLabel(row), left - 8, fontSize);
    const transform = `translate(${left + getOffset(row) + cellSize / 2} ${top - 6}) rotate(-90)`;
    return createText(text, { x: 0, y: 0, fontSize, transform });
  });
  return [rowLabels, columnLabels];
}

/** Outline the row and the column of the selected language. */
function createSelectionOutlines({ rows, left, top, cellSize, imageSize, getOffset }) {
  const row = getSelectedLanguage();
  const style = {
    class: "selection-outline",
    stroke: "#d9480f",
    "stroke-width": 1.5,
    "pointer-events": "none",
  };
  return (
    rows.includes(row) && [
      createRect({
        x: left,
        y: top + getOffset(row),
        width: imageSize,
        height: cellSize,
        ...style,
      }),
      createRect({
        x: left + getOffset(row),
        y: top,
        width: cellSize,
        height: imageSize,
        ...style,
      }),
    ]
  );
}

/** Create the heatmap. `statusElement` shows the distance of the cell under the cursor. */
export function createHeatmap(distances, { startRow, endRow, statusElement }) {
  const layout = computeHeatmapLayout(startRow, endRow);
  const image = createSvgElement("image", {
    x: layout.left,
    y: layout.top,
    width: layout.imageSize,
    height: layout.imageSize,
    href: rasterizeCells(distances, layout),
  });
  const cells = addCellCursor(image, { distances, layout, statusElement });
  const svg = createSvg(
    {
      width: layout.left + layout.imageSize + 2,
      height: layout.top + layout.imageSize + 2,
      id: "heatmap",
      role: "group",
      "aria-label": "The distances",
    },
    cells,
    createAxisLabels(layout),
    createSelectionOutlines(layout),
  );
  if (svg.width.baseVal.value > getViewWidth()) {
    statusElement.append(" Scroll sideways for the rest.");
  }
  return enableRovingTabindex(svg);
}
