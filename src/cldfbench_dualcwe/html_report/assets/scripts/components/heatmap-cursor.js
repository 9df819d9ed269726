// The heatmap's cell cursor, which follows the pointer and the arrow keys.
import { getDistance, hasExactDistances } from "#report/model/distances.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getSelectedLanguage, updateState } from "#report/model/state.js";
import { getPointerPosition, hasModifierKey, setAttributes } from "#report/util/dom.js";
import { clampValue } from "#report/util/math.js";
import { createRect } from "#report/util/svg.js";

const CURSOR_PAGE_STEP = 10;
const MIN_CURSOR_SIZE = 5;
const CURSOR_MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-CURSOR_PAGE_STEP, 0],
  PageDown: [CURSOR_PAGE_STEP, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

// The cell that was last opened in Compare, where the cursor resumes after Back.
let lastOpenedCell = null;

function openComparison(cell) {
  const { ids } = core.languages;
  if (cell.row !== cell.column) {
    lastOpenedCell = cell;
    updateState({ view: "compare", language: ids[cell.row], other: ids[cell.column] });
  }
}

/** Make the heatmap's `image` interactive, and return it with its cursor. */
export function addCellCursor(image, { distances, layout, statusElement }) {
  const { startRow, endRow, rowCount, left, top, cellSize, getOffset } = layout;
  const isExact = hasExactDistances(distances, rowCount);
  const clampRow = (row) => clampValue(row, startRow, endRow - 1);
  const size = Math.max(cellSize, MIN_CURSOR_SIZE);
  const cursor = createRect({ x: left, y: top, width: size, height: size, class: "cell-cursor" });
  const initialRow = getSelectedLanguage() ?? startRow;
  let cell = lastOpenedCell ?? { row: initialRow, column: initialRow };

  function moveCursor(row, column) {
    cell = { row: clampRow(row), column: clampRow(column) };
    setAttributes(cursor, { x: left + getOffset(cell.column), y: top + getOffset(cell.row) });
    const distance = getDistance(distances, cell.row, cell.column, isExact).toFixed(2);
    const pair = `${getLanguageLabel(cell.row)} and ${getLanguageLabel(cell.column)}`;
    statusElement.textContent = `${pair}: ${isExact ? "" : "about "}${distance}`;
  }

  function followPointer(event) {
    const { x, y } = getPointerPosition(image, event);
    moveCursor(startRow + Math.floor(y / cellSize), startRow + Math.floor(x / cellSize));
  }

  function handleKeyDown(event) {
    const move = CURSOR_MOVES[event.key];
    if (move && !hasModifierKey(event)) {
      event.preventDefault();
      moveCursor(cell.row + move[0], cell.column + move[1]);
      cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (event.key === "Enter") {
      openComparison(cell);
    }
  }

  setAttributes(image, {
    id: "heatmap-cells",
    tabindex: 0,
    role: "application",
    "aria-label": "The cells. Arrows move, and Enter compares the two languages.",
    "data-focus-key": "heatmap-cells",
    onfocus: () => moveCursor(cell.row, cell.column),
    onkeydown: handleKeyDown,
    onpointermove: followPointer,
    onclick(event) {
      followPointer(event);
      openComparison(cell);
    },
  });
  return [image, cursor];
}
