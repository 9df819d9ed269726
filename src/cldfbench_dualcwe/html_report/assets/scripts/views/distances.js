// The Distances view: a heatmap of a window of rows, which the `rows` parameter of the URL sets.
import { createButton, createToolbar } from "#report/components/controls.js";
import { createColorBar, createHeatmap, MAX_LABELED_ROWS } from "#report/components/heatmap.js";
import { createOutlierNotice } from "#report/components/scope-controls.js";
import { createMutedSpan } from "#report/components/typography.js";
import { hasExactDistances, loadDistances } from "#report/model/distances.js";
import { getScopeClade } from "#report/model/scope.js";
import { getNumberList, getSelectedLanguage, updateState } from "#report/model/state.js";
import { countTips, isInClade, tree } from "#report/model/tree.js";
import { createElement } from "#report/util/dom.js";
import { clampValue } from "#report/util/math.js";
import { formatCount } from "#report/util/text.js";

const MIN_ROW_COUNT = 4;
const SELECTION_ROW_COUNT = 40;

/** Create a window of about `rowCount` rows around `center`, within the rows of `clade`. */
function createRowWindow(clade, { center, rowCount }) {
  const size = Math.min(Math.max(Math.round(rowCount), MIN_ROW_COUNT), countTips(clade));
  const startRow = clampValue(
    Math.round(center - size / 2),
    tree.startRows[clade],
    tree.endRows[clade] - size,
  );
  return { startRow, endRow: startRow + size };
}

/** Parse the row window from the URL. The default is `clade`, or shows the selected label. */
function getRowWindow(clade) {
  const bounds = getNumberList("rows", 2);
  if (bounds) {
    const [start, end] = bounds;
    return createRowWindow(clade, { center: (start + end) / 2, rowCount: end - start });
  }
  const row = getSelectedLanguage();
  if (row !== null && isInClade(row, clade) && countTips(clade) > MAX_LABELED_ROWS) {
    return createRowWindow(clade, { center: row, rowCount: SELECTION_ROW_COUNT });
  }
  return { startRow: tree.startRows[clade], endRow: tree.endRows[clade] };
}

function setRowWindow(clade, target) {
  const { startRow, endRow } = createRowWindow(clade, target);
  updateState({ rows: `${startRow}_${endRow}` }, { preventScroll: true });
}

function createWindowButtons(clade, { startRow, endRow }) {
  const rowCount = endRow - startRow;
  const center = (startRow + endRow) / 2;
  const selectedRow = getSelectedLanguage();
  const isSelectionVisible =
    selectedRow !== null && selectedRow >= startRow && selectedRow < endRow;
  const buttons = [
    {
      symbol: "+",
      label: "Zoom in",
      target: { center: isSelectionVisible ? selectedRow + 0.5 : center, rowCount: rowCount / 2 },
      isDisabled: rowCount <= MIN_ROW_COUNT,
    },
    {
      symbol: "−",
      label: "Zoom out",
      target: { center, rowCount: 2 * rowCount },
      isDisabled: rowCount === countTips(clade),
    },
    {
      symbol: "↑",
      label: "Move up",
      target: { center: center - rowCount / 2, rowCount },
      isDisabled: startRow === tree.startRows[clade],
    },
    {
      symbol: "↓",
      label: "Move down",
      target: { center: center + rowCount / 2, rowCount },
      isDisabled: endRow === tree.endRows[clade],
    },
  ];
  return buttons.map(({ symbol, label, target, isDisabled }) =>
    createButton(symbol, () => setRowWindow(clade, target), {
      "aria-label": label,
      "aria-disabled": isDisabled && "true",
    }),
  );
}

function createCaption(distances, rowCount) {
  const { blockSize } = distances;
  return createMutedSpan(
    `${formatCount(rowCount, "language")}, in the order of the tree.`,
    !hasExactDistances(distances, rowCount) &&
      ` A cell is the mean of ${blockSize} by ${blockSize}.`,
    rowCount > MAX_LABELED_ROWS && " Zoom in for names.",
  );
}

export async function renderDistancesView() {
  const distances = await loadDistances();
  const clade = getScopeClade();
  const rowWindow = getRowWindow(clade);
  const statusElement = createElement(
    "p",
    { id: "heatmap-status", class: "hint", role: "status" },
    "Choose a cell to compare the words of its two languages.",
  );
  const heatmap = createHeatmap(distances, { ...rowWindow, statusElement });
  return [
    createToolbar(
      createWindowButtons(clade, rowWindow),
      createCaption(distances, rowWindow.endRow - rowWindow.startRow),
    ),
    createOutlierNotice(),
    statusElement,
    createElement(
      "div",
      { class: "figure" },
      createColorBar(distances.maxDistance),
      createElement("div", { class: "scroll-container" }, heatmap),
    ),
  ];
}
