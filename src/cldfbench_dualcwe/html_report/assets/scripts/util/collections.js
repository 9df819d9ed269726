// Helpers for arrays and maps.

/** Group `items` by key, into a Map ordered by descending group size. Ties keep their order. */
export function groupLargestFirst(items, getKey) {
  const groups = new Map();
  for (const item of items) {
    const key = getKey(item);
    if (groups.has(key)) {
      groups.get(key).push(item);
    } else {
      groups.set(key, [item]);
    }
  }
  return new Map([...groups].sort(([, first], [, second]) => second.length - first.length));
}

/** Return the distinct `values`, most frequent first. */
export function rankByFrequency(values) {
  return [...groupLargestFirst(values, (value) => value).keys()];
}

export function removeDuplicates(values) {
  return [...new Set(values)];
}

/** Return the index of `value` in `values`, or null if it is absent. */
export function findIndexOrNull(values, value) {
  const index = values.indexOf(value);
  return index < 0 ? null : index;
}

/** Return `items` with `createSeparator()` between each adjacent pair. */
export function insertSeparators(items, createSeparator = () => ", ") {
  return items.flatMap((item, index) => (index > 0 ? [createSeparator(), item] : [item]));
}
