// An equirectangular projection, and the coastlines drawn in it.
// A viewport has the `longitude` and `latitude` of its center and its `span` across, in degrees.
import { clampValue, findMax, findMin, roundToTenth } from "#report/util/math.js";

// The span of a viewport around a single location.
const DEFAULT_SPAN = 12;
// Consecutive coastline vertices closer than this Manhattan distance, in pixels, are merged.
const MIN_VERTEX_DISTANCE = 1.2;

/** Return the ratio of the vertical to the horizontal scale that preserves shapes at `latitude`. */
function getAspectCorrection(latitude) {
  return 1 / Math.max(Math.cos((latitude * Math.PI) / 180), 0.3);
}

function computeBounds(longitudes, latitudes) {
  return {
    west: findMin(longitudes),
    east: findMax(longitudes),
    south: findMin(latitudes),
    north: findMax(latitudes),
  };
}

/** Fit a viewport with a margin around `coordinates`, which are [longitude, latitude] pairs. */
export function fitViewport(coordinates, { width, height }) {
  const { west, east, south, north } = computeBounds(
    coordinates.map(([longitude]) => longitude),
    coordinates.map(([, latitude]) => latitude),
  );
  const centerLatitude = (south + north) / 2;
  const spanForHeight = ((north - south) * getAspectCorrection(centerLatitude) * width) / height;
  const span = Math.max(east - west, spanForHeight) || DEFAULT_SPAN;
  return {
    longitude: (west + east) / 2,
    latitude: centerLatitude,
    span: span + clampValue(0.35 * span, 1.5, 40),
  };
}

/** Create the mapping from degrees to pixels. The scales are in pixels per degree. */
export function createProjection(viewport, { width, height }) {
  const xScale = width / viewport.span;
  const yScale = xScale * getAspectCorrection(viewport.latitude);
  return {
    width,
    height,
    xScale,
    yScale,
    projectPoint: (longitude, latitude) => ({
      x: width / 2 + (longitude - viewport.longitude) * xScale,
      y: height / 2 - (latitude - viewport.latitude) * yScale,
    }),
  };
}

function isRingVisible(ring, { projectPoint, width, height }) {
  ring.bounds ??= computeBounds(ring.longitudes, ring.latitudes);
  const topLeft = projectPoint(ring.bounds.west, ring.bounds.north);
  const bottomRight = projectPoint(ring.bounds.east, ring.bounds.south);
  return bottomRight.x >= 0 && topLeft.x <= width && bottomRight.y >= 0 && topLeft.y <= height;
}

function formatRingPath({ longitudes, latitudes }, { projectPoint, width, height }) {
  const vertices = [];
  let previous = { x: Infinity, y: Infinity };
  for (let index = 0; index < longitudes.length; index++) {
    const point = projectPoint(longitudes[index], latitudes[index]);
    const x = clampValue(point.x, -2, width + 2);
    const y = clampValue(point.y, -2, height + 2);
    if (Math.abs(x - previous.x) + Math.abs(y - previous.y) >= MIN_VERTEX_DISTANCE) {
      vertices.push(`${roundToTenth(x)} ${roundToTenth(y)}`);
      previous = { x, y };
    }
  }
  return vertices.length > 2 ? `M${vertices.join(" ")}Z` : "";
}

/** Format the visible coastline rings as SVG path data, clipped and simplified. */
export function formatCoastlinePath(rings, projection) {
  return rings
    .filter((ring) => isRingVisible(ring, projection))
    .map((ring) => formatRingPath(ring, projection))
    .join("");
}
