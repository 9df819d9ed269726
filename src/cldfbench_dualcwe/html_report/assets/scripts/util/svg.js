// SVG primitives. Styles are presentation attributes, so that an exported SVG keeps them.
import { createSvgElement } from "#report/util/dom.js";
import { roundToTenth } from "#report/util/math.js";

export const COLORS = {
  text: "#22272e",
  muted: "#5b6470",
  gridLine: "#e4e2dc",
  noClaim: "#8d949e",
  weakSupport: "#b3261e",
  accent: "#17568c",
  highlight: "#fdf3cd",
  conflict: "#9a4a00",
};
const FONT_FAMILY = "system-ui, 'Segoe UI', 'Noto Sans', sans-serif";
const DEFAULT_FONT_SIZE = 13;
const measurementContext = document.createElement("canvas").getContext("2d");

export function createSvg({ width, height, ...attributes }, ...children) {
  const defaults = {
    viewBox: `0 0 ${width} ${height}`,
    "font-family": FONT_FAMILY,
    "font-size": DEFAULT_FONT_SIZE,
    fill: COLORS.text,
  };
  return createSvgElement("svg", { width, height, ...defaults, ...attributes }, children);
}

/** Create an unfilled path. */
export function createPath(pathData, { color, width = 1, ...attributes }) {
  const stroke = { stroke: color, "stroke-width": width };
  return createSvgElement("path", { d: pathData, fill: "none", ...stroke, ...attributes });
}

export function createRect({ x, y, width, height, fill = "none", ...attributes }) {
  return createSvgElement("rect", {
    x: roundToTenth(x),
    y: roundToTenth(y),
    width: roundToTenth(width),
    height: roundToTenth(height),
    fill,
    ...attributes,
  });
}

export function createCircle({ x, y, radius, ...attributes }) {
  const geometry = { cx: roundToTenth(x), cy: roundToTenth(y), r: radius };
  return createSvgElement("circle", { ...geometry, ...attributes });
}

/** Create a text element whose glyphs are vertically centered on `y`. */
export function createText(text, { x, y, fontSize = DEFAULT_FONT_SIZE, ...attributes }) {
  const position = { x: roundToTenth(x), y: roundToTenth(y + 0.35 * fontSize) };
  return createSvgElement("text", { ...position, "font-size": fontSize, ...attributes }, text);
}

export function measureTextWidth(text, fontSize = DEFAULT_FONT_SIZE) {
  measurementContext.font = `${fontSize}px ${FONT_FAMILY}`;
  return measurementContext.measureText(text).width;
}

/** Truncate `text` in the middle, since the names of dialects often differ only at the end. */
export function truncateToWidth(text, maxWidth, fontSize = DEFAULT_FONT_SIZE) {
  const characters = [...text];
  let truncated = text;
  let length = characters.length - 1;
  while (length > 2 && measureTextWidth(truncated, fontSize) > maxWidth) {
    const prefix = characters.slice(0, Math.ceil(length / 2)).join("");
    const suffix = characters.slice(-Math.floor(length / 2)).join("");
    truncated = `${prefix}…${suffix}`;
    length--;
  }
  return truncated;
}
