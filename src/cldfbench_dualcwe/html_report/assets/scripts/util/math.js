// Numeric helpers.

/** Return the integers from `start` up to, but excluding, `end`. */
export function createRange(start, end) {
  return Array.from({ length: end - start }, (_, offset) => start + offset);
}

export function clampValue(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

// `Math.max(...values)` would overflow the stack on long arrays.
export function findMax(values) {
  return values.reduce((max, value) => Math.max(max, value), -Infinity);
}

export function findMin(values) {
  return values.reduce((min, value) => Math.min(min, value), Infinity);
}

export function roundToTenth(value) {
  return Math.round(value * 10) / 10;
}

/** Return the largest of ..., 0.5, 1, 2, 5, 10, ... that does not exceed `maxStep`. */
export function computeTickStep(maxStep) {
  const magnitude = 10 ** Math.floor(Math.log10(maxStep));
  const factor = [5, 2, 1].find((candidate) => candidate * magnitude <= maxStep * 1.000001);
  return Number((magnitude * factor).toPrecision(1));
}
