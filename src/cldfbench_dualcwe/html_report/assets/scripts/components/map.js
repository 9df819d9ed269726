// The map. It shows the languages in scope, unless the `box` parameter of the URL sets a viewport.
import { addMapListeners, createMapToolbar } from "#report/components/map-interaction.js";
import {
  createProjection,
  fitViewport,
  formatCoastlinePath,
} from "#report/components/map-projection.js";
import { getFamilyColor } from "#report/model/labels.js";
import { core, loadSection } from "#report/model/payload.js";
import { getScope } from "#report/model/scope.js";
import { getNumberList, getSelectedLanguage, state, updateState } from "#report/model/state.js";
import { getCladeRows, tree } from "#report/model/tree.js";
import { groupLargestFirst } from "#report/util/collections.js";
import { createElement, createSvgElement } from "#report/util/dom.js";
import { clampValue, findMin, roundToTenth } from "#report/util/math.js";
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

export const LINK_LINE_STYLE = { color: COLORS.conflict, width: 1.2, "stroke-dasharray": "4 3" };
const MAX_LABELED_MARKERS = 150;
const LABEL_FONT_SIZE = 11;
const LABEL_HEIGHT = 12;
const MIN_SPAN_DEGREES = 0.2;
const MAX_CENTER_LATITUDE = 80;
// The largest distance between the pointer and a marker that it selects, in pixels.
const HIT_RADIUS = 14;

/** Parse the viewport from the URL, or fit it to `focusCoordinates`, and limit its zoom. */
function resolveViewport(focusCoordinates, allCoordinates, size) {
  const wholeViewport = fitViewport(allCoordinates, size);
  const boxValues = getNumberList("box", 3);
  let viewport = wholeViewport;
  if (boxValues) {
    const [longitude, latitude, span] = boxValues;
    viewport = { longitude, latitude, span };
  } else if (state.box !== "all" && focusCoordinates.length > 0) {
    viewport = fitViewport(focusCoordinates, size);
  }
  return {
    ...viewport,
    span: clampValue(viewport.span, MIN_SPAN_DEGREES, 1.25 * wholeViewport.span),
  };
}

/** List the rows to fit the viewport to. In a crowded full-size map, that is the selected one. */
function listFocusRows({ scopeRows, selectedRow, isFullSize }) {
  if (selectedRow === null) {
    return scopeRows;
  }
  const isCrowded = isFullSize && scopeRows.length > MAX_LABELED_MARKERS;
  return isCrowded ? [selectedRow] : [...scopeRows, selectedRow];
}

function setViewport({ longitude, latitude, span }, changes = {}) {
  const box = [longitude, latitude, span].map((degrees) => degrees.toFixed(3)).join("_");
  updateState({ box, ...changes }, { preventScroll: true });
}

function areDisjoint(first, second) {
  return (
    first.x > second.x + second.width ||
    second.x > first.x + first.width ||
    first.y > second.y + second.height ||
    second.y > first.y + first.height
  );
}

/** Place labels greedily, skipping those that would overlap a marker or an earlier label. */
function createMarkerLabels(rows, points, mapWidth) {
  const occupiedRects = rows.map((row) => ({
    x: points[row].x - 3,
    y: points[row].y - 3,
    width: 6,
    height: 6,
  }));
  const isAvailable = (rect) =>
    rect.x > 0 &&
    rect.x + rect.width < mapWidth &&
    rect.y > 0 &&
    occupiedRects.every((other) => areDisjoint(rect, other));
  const labels = [];
  for (const [name, [firstRow]] of groupLargestFirst(rows, (row) => core.languages.names[row])) {
    const { x, y } = points[firstRow];
    const text = truncateToWidth(name, 160, LABEL_FONT_SIZE);
    const width = measureTextWidth(text, LABEL_FONT_SIZE);
    const corners = [
      { x: x + 8, y: y - 6 },
      { x: x - 8 - width, y: y - 6 },
      { x: x - width / 2, y: y - 20 },
      { x: x - width / 2, y: y + 8 },
    ];
    const rect = corners
      .map((corner) => ({ ...corner, width, height: LABEL_HEIGHT }))
      .find(isAvailable);
    if (rect) {
      occupiedRects.push(rect);
      labels.push(
        createText(text, { x: rect.x, y: rect.y + LABEL_HEIGHT / 2, fontSize: LABEL_FONT_SIZE }),
      );
    }
  }
  return labels;
}

/** Draw markers as the round caps of one path, which is faster than thousands of circles. */
function createMarkers(points, { diameter, ...attributes }) {
  const pathData = points.map(({ x, y }) => `M${roundToTenth(x)},${roundToTenth(y)}h.01`).join("");
  return createPath(pathData, {
    width: roundToTenth(diameter),
    "stroke-linecap": "round",
    ...attributes,
  });
}

function createLinkLines(links, points) {
  const formatPoint = (row) => `${roundToTenth(points[row].x)} ${roundToTenth(points[row].y)}`;
  const locatedLinks = links.filter(({ rows }) => rows.every((row) => points[row]));
  const linksByColor = Map.groupBy(locatedLinks, ({ color }) => color ?? LINK_LINE_STYLE.color);
  return [...linksByColor].map(([color, group]) => {
    const pathData = group.map(({ rows }) => `M${rows.map(formatPoint).join("L")}`).join("");
    return createPath(pathData, { ...LINK_LINE_STYLE, color, class: "link-lines" });
  });
}

function createMarkerLayers({
  points,
  visibleRows,
  foregroundRows,
  selectedRow,
  getColor,
  size,
  isFullSize,
  links,
}) {
  const getPoints = (rows) => rows.map((row) => points[row]);
  const computeDiameter = (rows, maxDiameter) =>
    clampValue(Math.sqrt((size.width * size.height) / (rows.length + 1)) / 4, 2.2, maxDiameter);
  const diameter = computeDiameter(foregroundRows, isFullSize ? 9 : 7);
  const foregroundSet = new Set(foregroundRows);
  const backgroundRows = visibleRows.filter((row) => !foregroundSet.has(row));
  let labeledRows =
    isFullSize && foregroundRows.length <= MAX_LABELED_MARKERS ? foregroundRows : [];
  if (selectedRow !== null) {
    labeledRows = [selectedRow, ...labeledRows.filter((row) => row !== selectedRow)];
  }
  return [
    createMarkers(getPoints(backgroundRows), {
      color: "#b9bdc4",
      diameter: computeDiameter(visibleRows, 4),
      class: "background-markers",
    }),
    createLinkLines(links, points),
    diameter > 5 &&
      createMarkers(getPoints(foregroundRows), { color: "#fff", diameter: diameter + 2 }),
    [...groupLargestFirst(foregroundRows, getColor)].map(([color, rows]) =>
      createMarkers(getPoints(rows), { color, diameter, class: "foreground-markers" }),
    ),
    selectedRow !== null &&
      createCircle({
        ...points[selectedRow],
        radius: 9,
        fill: "none",
        class: "selection-outline",
        stroke: COLORS.text,
        "stroke-width": 2,
      }),
    createMarkerLabels(labeledRows, points, size.width),
  ];
}

function createMapSvg({ id, coastlines, projection, markerLayers, markerCount }) {
  const { width, height } = projection;
  const land = createSvgElement("path", {
    d: formatCoastlinePath(coastlines, projection),
    fill: "#fcfbf7",
    stroke: "#b4bfc7",
    "stroke-width": 0.6,
    "stroke-linejoin": "round",
  });
  return createSvg(
    {
      width,
      height,
      id,
      tabindex: 0,
      role: "img",
      "data-focus-key": id,
      "aria-label": `Map with ${formatCount(markerCount, "language")} marked. Arrows move it, and plus and minus zoom.`,
    },
    createSvgElement("title"),
    createRect({ x: 0, y: 0, width, height, fill: "#e3edf3" }),
    createSvgElement("g", { class: "map-content" }, land, markerLayers),
  );
}

/** `zoomCenter` is the [longitude, latitude] to zoom in on, or null for the viewport's center. */
function createMapActions({ viewport, projection, points, visibleRows, zoomCenter }) {
  return {
    findNearestRow({ x, y }) {
      const distances = visibleRows.map((row) => Math.hypot(points[row].x - x, points[row].y - y));
      const minDistance = findMin(distances);
      return minDistance < HIT_RADIUS ? visibleRows[distances.indexOf(minDistance)] : null;
    },
    selectLanguage(row) {
      setViewport(viewport, { language: core.languages.ids[row], branch: null });
    },
    panBy({ dx, dy }) {
      const latitude = viewport.latitude - dy / projection.yScale;
      setViewport({
        longitude: viewport.longitude + dx / projection.xScale,
        latitude: clampValue(latitude, -MAX_CENTER_LATITUDE, MAX_CENTER_LATITUDE),
        span: viewport.span,
      });
    },
    zoomBy(spanFactor) {
      const [longitude, latitude] =
        spanFactor < 1 && zoomCenter ? zoomCenter : [viewport.longitude, viewport.latitude];
      setViewport({ longitude, latitude, span: viewport.span * spanFactor });
    },
  };
}

/**
 * Create the map, or return null if no language has coordinates. `highlightedRows`, by default the
 * scope, are drawn in `getColor(row)`. A full-size map also has labels and buttons for panning.
 * Each of `links` is a line between its two `rows`, with an optional `color`.
 */
export async function createMap({
  id = "map-figure",
  width,
  height,
  highlightedRows,
  getColor = (row) => getFamilyColor(tree.families[row]),
  isFullSize = false,
  links = [],
}) {
  const section = await loadSection("map");
  if (!section) {
    return null;
  }
  const { coordinates, coastlines } = section;
  const size = { width, height };
  const scopeRows = getScope().rows;
  const selectedRow = coordinates[getSelectedLanguage()] ? getSelectedLanguage() : null;
  const viewport = resolveViewport(
    listFocusRows({ scopeRows, selectedRow, isFullSize })
      .map((row) => coordinates[row])
      .filter(Boolean),
    coordinates.filter(Boolean),
    size,
  );
  const projection = createProjection(viewport, size);
  const points = coordinates.map((degrees) => degrees && projection.projectPoint(...degrees));
  const isVisible = (row) => {
    const point = points[row];
    return Boolean(point) && point.x > 0 && point.x < width && point.y > 0 && point.y < height;
  };
  const visibleRows = getCladeRows(tree.root).filter(isVisible);
  const foregroundRows = (highlightedRows ?? scopeRows).filter(isVisible);
  const zoomCenter = isVisible(selectedRow) ? coordinates[selectedRow] : null;

  const markerLayers = createMarkerLayers({
    points,
    visibleRows,
    foregroundRows,
    selectedRow,
    getColor,
    size,
    isFullSize,
    links,
  });
  const svg = createMapSvg({
    id,
    coastlines,
    projection,
    markerLayers,
    markerCount: foregroundRows.length,
  });
  const actions = createMapActions({ viewport, projection, points, visibleRows, zoomCenter });
  const toolbar = createMapToolbar(actions, { ...size, isFullSize });
  return createElement(
    "div",
    { class: isFullSize ? "map" : "map small" },
    addMapListeners(svg, actions),
    toolbar,
  );
}
