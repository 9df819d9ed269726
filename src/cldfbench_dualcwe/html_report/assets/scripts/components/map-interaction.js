// Pointer, keyboard and button input of the map.
// `actions` has `findNearestRow(point)`, `selectLanguage(row)`, `panBy({ dx, dy })` in pixels, and
// `zoomBy(spanFactor)`.
import { createButton, createToolbar } from "#report/components/controls.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { updateState } from "#report/model/state.js";
import { getPointerPosition, hasModifierKey, setAttributes } from "#report/util/dom.js";

const DOUBLE_CLICK_TIMEOUT_MS = 400;
const DRAG_THRESHOLD = 5;
const KEY_PAN_DISTANCE = 80;
const ZOOM_FACTORS = { "+": 0.5, "-": 2 };
const DIRECTIONS = {
  ArrowLeft: { symbol: "←", name: "west", x: -1, y: 0 },
  ArrowRight: { symbol: "→", name: "east", x: 1, y: 0 },
  ArrowUp: { symbol: "↑", name: "north", x: 0, y: -1 },
  ArrowDown: { symbol: "↓", name: "south", x: 0, y: 1 },
};

function showWholeMap() {
  updateState({ box: "all" }, { preventScroll: true });
}

/** Add the map's event listeners. Only a mouse pans by dragging; a swipe scrolls the page. */
export function addMapListeners(svg, { findNearestRow, selectLanguage, panBy, zoomBy }) {
  let dragOrigin = null;
  let hasDragged = false;
  let clickTimeoutId;

  function getDragOffset(event) {
    const { x, y } = getPointerPosition(svg, event);
    return { dx: x - dragOrigin.x, dy: y - dragOrigin.y };
  }

  function handlePointerDown(event) {
    hasDragged = false;
    dragOrigin = null;
    if (event.pointerType === "mouse" && event.button === 0) {
      dragOrigin = getPointerPosition(svg, event);
      svg.setPointerCapture(event.pointerId);
    }
  }

  function handlePointerMove(event) {
    const row = findNearestRow(getPointerPosition(svg, event));
    svg.querySelector("title").textContent = row === null ? "" : getLanguageLabel(row);
    svg.style.cursor = row === null ? "grab" : "pointer";
    if (!dragOrigin) {
      return;
    }
    const { dx, dy } = getDragOffset(event);
    hasDragged ||= Math.hypot(dx, dy) > DRAG_THRESHOLD;
    if (hasDragged) {
      svg.querySelector(".map-content").setAttribute("transform", `translate(${dx},${dy})`);
    }
  }

  function handlePointerUp(event) {
    if (dragOrigin && hasDragged) {
      const { dx, dy } = getDragOffset(event);
      panBy({ dx: -dx, dy: -dy });
    }
    dragOrigin = null;
  }

  // Selection is delayed, so that the first click of a double click selects nothing.
  function handleClick(event) {
    clearTimeout(clickTimeoutId);
    const row = hasDragged ? null : findNearestRow(getPointerPosition(svg, event));
    if (event.detail > 1) {
      showWholeMap();
    } else if (row !== null) {
      clickTimeoutId = setTimeout(() => selectLanguage(row), DOUBLE_CLICK_TIMEOUT_MS);
    }
  }

  function handleKeyDown(event) {
    if (hasModifierKey(event)) {
      return;
    }
    const direction = DIRECTIONS[event.key];
    if (direction) {
      event.preventDefault();
      panBy({ dx: KEY_PAN_DISTANCE * direction.x, dy: KEY_PAN_DISTANCE * direction.y });
    } else if (ZOOM_FACTORS[event.key]) {
      event.preventDefault();
      zoomBy(ZOOM_FACTORS[event.key]);
    }
  }

  return setAttributes(svg, {
    onpointerdown: handlePointerDown,
    onpointermove: handlePointerMove,
    onpointerup: handlePointerUp,
    onclick: handleClick,
    onkeydown: handleKeyDown,
  });
}

export function createMapToolbar({ panBy, zoomBy }, { width, height, isFullSize }) {
  const createPanButton = ({ symbol, name, x, y }) =>
    createButton(symbol, () => panBy({ dx: (x * width) / 3, dy: (y * height) / 3 }), {
      "aria-label": `Move ${name}`,
    });
  return createToolbar(
    createButton("+", () => zoomBy(ZOOM_FACTORS["+"]), { "aria-label": "Zoom in" }),
    createButton("−", () => zoomBy(ZOOM_FACTORS["-"]), { "aria-label": "Zoom out" }),
    isFullSize && Object.values(DIRECTIONS).map(createPanButton),
    isFullSize && createButton("Whole map", showWholeMap),
  );
}
