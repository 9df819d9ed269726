// Formatting, sorting and normalization of text.

const collator = new Intl.Collator("en", { numeric: true });

export function formatNumber(value) {
  return value.toLocaleString("en");
}

/** Format a count with its noun: "1 language", "2 families". */
export function formatCount(count, noun) {
  const plural = `${noun.replace(/y$/, "ie")}s`;
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** Compare two labels in natural order, so that "Lect 2" precedes "Lect 10". */
export function compareLabels(first, second) {
  return collator.compare(first, second);
}

/** Remove case, diacritics and punctuation, so that "nandeva" matches "Ñandéva". */
export function normalizeSearchText(text) {
  const decomposed = text.normalize("NFD").toLowerCase();
  return decomposed.replace(/[^\p{L}\p{N}]/gu, "") || text.trim();
}
