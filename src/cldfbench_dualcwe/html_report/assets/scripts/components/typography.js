// Text elements.
import { createElement } from "#report/util/dom.js";

export function createParagraph(...children) {
  return createElement("p", {}, children);
}

export function createHeading(level, ...children) {
  return createElement(`h${level}`, {}, children);
}

export function createMutedParagraph(...children) {
  return createElement("p", { class: "muted" }, children);
}

export function createMutedSpan(...children) {
  return createElement("span", { class: "muted" }, children);
}

/** Create usage instructions, which are hidden in print and in an exported SVG. */
export function createHint(...children) {
  return createElement("p", { class: "muted hint" }, children);
}

export function createNotice(...children) {
  return createElement("p", { class: "notice" }, children);
}

export function createCommand(name) {
  return createElement("code", {}, `cldfbench dualcwe.${name} RUN`);
}

/** `variant` is "positive", "negative", "warning" or "neutral". */
export function createBadge(variant, text) {
  return createElement("span", { class: `badge ${variant}` }, text);
}

export function createSwatch(color) {
  return createElement("span", { class: "swatch", style: `background: ${color}` });
}

export function createDetails(summary, ...children) {
  return createElement("details", {}, createElement("summary", {}, summary), children);
}

/** Create a word or segment, isolated so that a right-to-left script cannot reorder its context. */
export function createWord(text) {
  return createElement("bdi", { class: "word" }, text);
}
