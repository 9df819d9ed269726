// The words section. A word is identified by its index; words are sorted by concept and row.
import { core, loadSection } from "#report/model/payload.js";
import { createRange } from "#report/util/math.js";

export const GAP = "-";

export function loadWords() {
  return loadSection("words", (section) => ({
    ...section,
    lowConfidenceWords: new Set(section.lowConfidenceWords),
  }));
}

export function hasOmittedWords(words) {
  return words.spellings.length < core.formCount;
}

export function getConceptWords(words, concept) {
  return createRange(words.conceptOffsets[concept], words.conceptOffsets[concept + 1]);
}

export function findWordConcept(words, word) {
  return words.conceptOffsets.findIndex((offset) => offset > word) - 1;
}

function splitAlignment(words, word) {
  const alignment = words.alignments?.[word];
  return alignment ? alignment.split(" ") : [];
}

/** Return a word's segment or gap in each column of its alignment; empty if it is not aligned. */
export function getAlignedSegments(words, word) {
  return splitAlignment(words, word).map((cell) => cell.replace(words.exclusionPrefix, ""));
}

/** Return, for each column of a word's alignment, whether it counts toward correspondences. */
export function getComparableMask(words, word) {
  return splitAlignment(words, word).map((cell) => !cell.startsWith(words.exclusionPrefix));
}

/** Return the segments by which a word deviates from the correspondence pattern `patternId`. */
export function getExceptionSegments(words, word, patternId) {
  return (words.exceptions[word] ?? [])
    .filter(([violatedId]) => violatedId === patternId)
    .map(([, segment]) => segment);
}
