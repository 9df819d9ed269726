// Entries of the legend of a tree figure.
import { core } from "#report/model/payload.js";
import { createElement } from "#report/util/dom.js";
import { createPath, createSvg } from "#report/util/svg.js";

export function createLegendEntry(text, symbol) {
  return createElement(
    "span",
    {},
    createSvg({ width: 26, height: 14, viewBox: "0 -2 26 14", "aria-hidden": "true" }, symbol),
    text,
  );
}

export function createLineEntry(text, style) {
  return createLegendEntry(text, createPath("M0 5H22", { color: core.neutralColor, ...style }));
}
